//! A dataset's totals, in which each person's part has length 1, and the noise that goes on them.

use std::sync::Arc;

use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::{Constants, MOST_OF_A_PERSON, Pairs, Statistics, pair_weight};
use crate::data::{Dataset, Goal, Log};
use crate::numeric::{Blur, Sparse, Stream, Total, keep_top, places, random};

/// With less, two releases could be subtracted to show one person's pairs.
pub(crate) const LEAST_NOISE: f32 = 0.05;
/// An item's total has this many times a pair's noise, since a person's part in it is larger.
const ITEM_NOISE: f32 = 2.5;
const LEAST_ITEM_NOISE: f32 = 0.3;
/// The half-lives of recent popularity: as shares of a log's span, or without a clock in steps.
const HALF_LIVES: [f64; 2] = [0.1, 0.015];
const HALF_LIFE_IN_STEPS: f64 = 4.0;
/// Of a log with more pairs than this to look at, only some people are paired.
const MOST_WORK: usize = 400_000_000;
/// The most pairs that are kept, though any item may keep a few.
const MOST_PAIRS: usize = 12_000_000;
const PAIRS_OF_ANY_ITEM: usize = 64;
/// A model has a repeat term when this share of the likes are of items that were had before.
const REPEAT_SHARE: f64 = 0.01;

/// Exact totals, which never reach a file.
pub(crate) struct Counts {
    repeats: bool,
    /// `[items]`: 0 for an item that too few people like.
    popularity: Vec<f32>,
    recent: Vec<Vec<f32>>,
    rejected: Vec<u32>,
    pairs: Arc<Pairs>,
    digest: u64,
}

/// One of a person's likes: its item, and the steps since it was last had.
type Like = (u32, u32);

impl Counts {
    /// Counts a part of a `whole` dataset, which decides what kinds of total there are.
    pub fn new(dataset: &Dataset, whole: &Dataset) -> Self {
        let (fans, users) = (dataset.popularity(), dataset.users.len());
        let likes_of = |user: usize| {
            let entries = dataset.history(user).entries.into_iter();
            let known = entries.filter(|own| own.liked && fans[own.item as usize] > 0);
            let mut likes: Vec<Like> = known.map(|own| (own.item, own.age)).collect();
            // Among likes of one age, a hash decides which are kept, so that no ids are favoured.
            likes.sort_by_key(|&(item, age)| (age, (item ^ user as u32).wrapping_mul(0x9e37_79b9)));
            likes
        };
        let mut people: Vec<Vec<Like>> = (0..users).into_par_iter().map(likes_of).collect();
        let total = |part: &dyn Fn(usize) -> Vec<(u32, f32)>| {
            let mut totals = vec![0.0; fans.len()];
            for part in (0..users).map(part) {
                let length = part.iter().map(|own| own.1 * own.1).sum::<f32>().sqrt().max(1.0);
                part.iter().for_each(|&(item, weight)| totals[item as usize] += weight / length);
            }
            totals
        };
        let popularity = total(&|user| people[user].iter().map(|own| (own.0, 1.0)).collect());
        let recent = match (clock_span(whole), whole.order()) {
            (Some(of_whole), _) => {
                let span = clock_span(dataset).unwrap_or(of_whole);
                let faded = |share| total(&|user| recent_likes(dataset, &fans, user, span, share));
                HALF_LIVES.map(faded).into()
            }
            (None, Some(_)) => {
                let faded = |&(item, age): &Like| (item, halved(age.into(), HALF_LIFE_IN_STEPS));
                vec![total(&|user| people[user].iter().map(faded).collect())]
            }
            (None, None) => Vec::new(),
        };

        people.iter_mut().for_each(|likes| likes.truncate(MOST_OF_A_PERSON));
        let work: usize = people.iter().map(|likes| likes.len().pow(2)).sum();
        let people: Vec<_> = people.into_iter().step_by(work.div_ceil(MOST_WORK).max(1)).collect();
        let (in_order, least) = (whole.order().is_some(), dataset.limits.min_users);
        let is_supported = |source: u32, target: u32, people: u32| {
            let pair = Total::Pair(source, target);
            people > least || Blur(dataset.digest()).support(pair, people, least).is_some()
        };
        let occurrences = whole.timeline.as_ref().map_or(0, |all| all.occurrences());
        let again = occurrences.saturating_sub(whole.events.len()) as f64;
        Self {
            repeats: again >= (REPEAT_SHARE * occurrences as f64).max(least.into()),
            pairs: Arc::new(pairs(&people, &popularity, in_order, is_supported)),
            rejected: dataset.examples(Goal::Lists).rejected,
            popularity,
            recent,
            digest: dataset.digest(),
        }
    }

    /// The totals with this much noise. Any change to the dataset draws all of it afresh.
    ///
    /// Which items have enough people would tell of them too. So where all items can be ranked by
    /// their text, the others get the same noise and look like any item with few.
    pub fn with_noise(&self, noise: f32, seed: u64, has_text: bool) -> Statistics {
        let (noise, seed) = (noise.max(LEAST_NOISE), seed ^ self.digest);
        let random = &mut random(seed, Stream::Holdout);
        let deviation = (ITEM_NOISE * noise).max(LEAST_ITEM_NOISE);
        let hides = has_text && self.popularity.iter().any(|&own| own > 0.0);
        let floor = if hides { 2.0 * deviation } else { deviation };
        let mut noisy = |totals: &Vec<f32>| {
            let noisy = |(total, &ever): (&f32, &f32)| match hides || ever > deviation / 2.0 {
                true => (total + deviation * random.sample::<f32, _>(StandardNormal)).max(floor),
                // Noise on the rarest alone would mark them out from the items that the file lacks.
                false => floor * f32::from(ever > 0.0),
            };
            totals.iter().zip(&self.popularity).map(noisy).collect()
        };
        Statistics {
            repeats: self.repeats,
            popularity: noisy(&self.popularity),
            recent: self.recent.iter().map(noisy).collect(),
            rejected: self.rejected.clone(),
            pairs: self.pairs.clone(),
            floor,
            noise,
            is_drawn: false,
            seed,
        }
    }
}

fn halved(age: f64, half_life: f64) -> f32 {
    (-age / half_life).exp2() as f32
}

/// The first and last moments of a log whose clock tells some events from others.
fn clock_span(dataset: &Dataset) -> Option<(i64, i64)> {
    let times = dataset.timeline.as_ref()?.known_times();
    times.clone().min().zip(times.max()).filter(|(first, last)| first < last)
}

/// Each of a user's likes, faded by the time since it was last had.
fn recent_likes(
    dataset: &Dataset,
    fans: &[u32],
    user: usize,
    (first, now): (i64, i64),
    half_life: f64,
) -> Vec<(u32, f32)> {
    let timed = dataset.timeline.iter().flat_map(|all| all.timed(user));
    let liked = timed.filter(|(had, time)| {
        *time != Log::NO_TIME && dataset.is_like(had.rating) && fans[had.item as usize] > 0
    });
    let half_life = half_life * now.abs_diff(first) as f64;
    let mut likes: Vec<_> =
        liked.map(|(had, time)| (had.item, halved(now.abs_diff(time) as f64, half_life))).collect();
    likes.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    likes.dedup_by_key(|own| own.0);
    likes
}

/// The pairs that enough people had. Each person's likes run from the latest.
fn pairs(
    people: &[Vec<Like>],
    popularity: &[f32],
    in_order: bool,
    is_supported: impl Fn(u32, u32, u32) -> bool + Sync,
) -> Pairs {
    let weights: Vec<f32> =
        popularity.iter().map(|&own| Constants::USUAL.item_weight(own.max(1.0))).collect();
    // The likes that one of a person's likes leads to, with the pairs' weights.
    let each_from = |likes: &[Like], at: usize, found: &mut dyn FnMut(u32, f32)| {
        let (source, age) = likes[at];
        let end = if in_order { likes.partition_point(|own| own.1 <= age) } else { likes.len() };
        for &(target, target_age) in likes[..end].iter().rev().filter(|own| own.0 != source) {
            let Some(weight) = pair_weight(in_order, age, target_age) else { break };
            found(target, weight * weights[source as usize] * weights[target as usize]);
        }
    };
    let scale = |likes: &Vec<Like>| {
        let mut squares = 0f32;
        (0..likes.len()).for_each(|at| each_from(likes, at, &mut |_, own| squares += own * own));
        squares.max(1e-20).sqrt().recip()
    };
    let scales: Vec<f32> = people.par_iter().map(scale).collect();
    let mut holders = vec![Vec::new(); popularity.len()];
    for (person, likes) in (0u32..).zip(people) {
        (0u32..).zip(likes).for_each(|(at, like)| holders[like.0 as usize].push((person, at)));
    }

    let known = holders.iter().filter(|own| !own.is_empty()).count();
    let most = (MOST_PAIRS / known.max(1)).max(PAIRS_OF_ANY_ITEM);
    let row = |totals: &mut Vec<(f32, u32)>, (source, holders): (usize, &Vec<(u32, u32)>)| {
        let mut met = Vec::new();
        for &(person, at) in holders {
            each_from(&people[person as usize], at as usize, &mut |target, weight| {
                let (total, support) = &mut totals[target as usize];
                met.extend((*support == 0).then_some(target));
                (*total, *support) = (*total + scales[person as usize] * weight, *support + 1);
            });
        }
        let taken = met.into_iter().map(|own| (own, std::mem::take(&mut totals[own as usize])));
        let mut row: Vec<_> = taken
            .filter(|own| is_supported(source as u32, own.0, own.1.1))
            .map(|own| (own.0, own.1.0))
            .collect();
        keep_top(&mut row, most, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        row.sort_unstable_by_key(|own| own.0);
        row.shrink_to_fit();
        row
    };
    let zeros = || vec![(0.0, 0); popularity.len()];
    let rows: Vec<_> =
        holders.par_iter().enumerate().with_min_len(64).map_init(zeros, row).collect();

    let mut is_paired: Vec<bool> = rows.iter().map(|row| !row.is_empty()).collect();
    rows.iter().flatten().for_each(|own| is_paired[own.0 as usize] = true);
    let items: Vec<u32> = (0..rows.len() as u32).filter(|&item| is_paired[item as usize]).collect();
    let (numbers, mut counts) =
        (places(&items, rows.len()), Sparse::with_capacity(items.len(), 0, true));
    for &item in &items {
        let row = rows[item as usize].iter();
        counts
            .push_row(row.filter_map(|&(target, total)| Some((numbers[target as usize]?, total))));
    }
    Pairs::new(items, counts, in_order)
}

#[test]
fn a_person_adds_a_length_of_one_and_a_pair_needs_enough_people() {
    let person = |items: &[u32]| items.iter().copied().zip(0..).collect::<Vec<Like>>();
    let alone = pairs(&[person(&[0, 1, 2, 3])], &[1.0, 5.0, 9.0, 2.0], true, |_, _, _| true);
    let own = alone.in_order.as_ref().unwrap();
    assert!((own.values().unwrap().iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 1e-5);
    assert_eq!([own.row(0), own.row(3)], [&[][..], &[0, 1, 2]]);

    let people = [person(&[0, 1, 2]), person(&[0, 1, 2]), person(&[1, 0, 3])];
    assert_eq!(pairs(&people, &[1.0; 4], false, |_, _, people| people >= 3).items, [0, 1]);
    assert!(pairs(&people, &[1.0; 4], true, |_, _, people| people >= 3).items.is_empty());
}
