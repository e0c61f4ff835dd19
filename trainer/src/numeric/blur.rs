//! Noise on everything that is counted from a log.
//!
//! With exact totals, two files that differ by one person would give that person's history away by
//! subtraction. The noise is seeded by a digest of the whole log, so the same log still gives the
//! same file, while any change to it draws all of the noise afresh. One total always gets the same
//! draw, so that the numbers which follow from it cannot be averaged to remove it.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use twox_hash::XxHash64;

use super::Random;

/// The noise of one log, from its digest.
#[derive(Clone, Copy, Debug)]
pub struct Blur(pub u64);

/// What is counted. Items are numbered among those that are learned from.
#[derive(Clone, Copy, Debug)]
pub enum Total {
    /// The people who like an item.
    Fans(usize),
    /// Those who had it lately.
    Recent(usize),
    /// Those who had it again.
    Repeaters(usize),
    /// The sum of its ratings.
    Ratings(usize),
    /// The people who had one item and another.
    Pair(u32, u32),
    /// Whatever one user adds to a sum.
    User(usize),
    /// A fitted model's rows.
    Rows,
}

/// A count n is itself uncertain by about √n, so noise of 1 + √n / 4 costs a list little.
fn deviation(people: f32) -> f32 {
    1.0 + people.sqrt() / 4.0
}

impl Blur {
    /// The generator for one total's noise.
    pub fn random(self, total: Total) -> Random {
        let (kind, key) = match total {
            Total::Fans(item) => (0, item as u64),
            Total::Recent(item) => (1, item as u64),
            Total::Repeaters(item) => (2, item as u64),
            Total::Ratings(item) => (3, item as u64),
            Total::Pair(source, target) => (4, u64::from(source) << 32 | u64::from(target)),
            Total::User(user) => (5, user as u64),
            Total::Rows => (6, 0),
        };
        Random::seed_from_u64(XxHash64::oneshot(self.0.wrapping_add(kind), &key.to_le_bytes()))
    }

    fn noise(self, total: Total, people: f32) -> f32 {
        deviation(people) * self.random(total).sample::<f32, _>(StandardNormal)
    }

    /// A count of people with its noise. A positive count stays positive.
    pub fn count(self, total: Total, people: f32) -> f32 {
        (people + self.noise(total, people)).max(people / 4.0)
    }

    /// The same for every item's count. User noise adds that multiple of the uncertainty of the mean
    /// count to each.
    pub fn counts(self, total: fn(usize) -> Total, people: &[f32], user_noise: f32) -> Vec<f32> {
        let more = user_noise * (people.iter().sum::<f32>() / people.len() as f32).sqrt();
        let blurred = |(item, &people): (usize, &f32)| {
            let draw: f32 = self.random(total(item)).sample(StandardNormal);
            (people + (deviation(people) + more) * draw).max(people / 4.0).max(more / 2.0)
        };
        people.iter().enumerate().map(blurred).collect()
    }

    /// The count with its noise, if something may be stored on the strength of these people. That
    /// takes `min_users` of them. Some totals that only just have as many are refused too, so that
    /// what is new in a file is mostly what the last one happened to refuse.
    pub fn support(self, total: Total, people: u32, min_users: u32) -> Option<f32> {
        let blurred = (people >= min_users).then(|| self.count(total, people as f32))?;
        (blurred + 1.5 > min_users as f32).then_some(blurred)
    }

    /// The mean of `count` ratings on a scale this long. One of them moves it by about
    /// range / (4 × count), and the noise is at least that.
    pub fn mean(self, total: Total, count: f64, sum: f64, range: f32) -> f32 {
        ((sum + f64::from(range / 4.0 * self.noise(total, count as f32))) / count) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_that_differ_beyond_chance_keep_their_order() {
        let blurred = [1000, 900, 30, 3].map(|n| Blur(0).count(Total::Fans(n), n as f32));
        assert!(blurred.is_sorted_by(|a, b| a > b) && blurred[3] > 0.0);
    }

    #[test]
    fn support_needs_the_people_and_at_the_limit_some_luck() {
        let kept = |people| {
            (0..1000).filter_map(|at| Blur(1).support(Total::Pair(at, 0), people, 3)).count()
        };
        assert!(kept(2) == 0 && (800..900).contains(&kept(3)) && kept(10) == 1000);
    }
}
