//! What one visit to a user teaches: the pairs that are scored, and what their scores cost.

use rand::RngExt;

use super::config::Config;
use super::projection::Members;
use crate::learn::Corrupted;
use crate::models::Sampling;
use crate::numeric::{Random, exp_of_minus_abs, sigmoid, softplus};

/// A softmax does not mind a shift of all scores, but σ(score) would saturate. So each positive
/// also pays ANCHOR/2 × (ln Σ e^negative)².
const ANCHOR: f32 = 0.003;
/// About how many pairs go through the towers together, so that they stay in the cache.
const PAIRS: usize = 256;

/// One user's likes, divided at random.
pub(super) struct UserSample {
    /// Those from which the user's vector is made.
    shown: Vec<u32>,
    /// Y's value at each of those.
    value: f32,
    /// Those that must score well.
    pub positives: Vec<u32>,
    /// Multiplies their loss.
    pub weight: f32,
}

impl UserSample {
    pub fn new(likes: &[u32], config: &Config, random: &mut Random) -> Self {
        let Corrupted { shown, hidden, .. } = config.masking().apply(likes, random);
        let positives = if config.corruption > 0.0 { hidden } else { likes.to_vec() };
        let value = match config.unit_length {
            true => (shown.len().max(1) as f32).powf(-0.5),
            false => 1.0 / (1.0 - config.corruption),
        };
        let weight = if config.users_count_alike { 1.0 / positives.len() as f32 } else { 1.0 };
        Self { shown, value, positives, weight }
    }

    pub fn input(&self) -> Members<'_> {
        Members { indices: &self.shown, value: self.value }
    }
}

/// With negatives for each positive, every pair pays its own cross-entropy. With a pool for the
/// user, each positive pays the cross-entropy of a softmax over itself and the whole pool.
impl Sampling {
    /// How many positives are scored together.
    pub(super) fn group(self) -> usize {
        match self {
            Self::PerPositive(count) => PAIRS.div_ceil(1 + count),
            Self::Pool(_) => PAIRS,
        }
    }

    /// `positives`, and then negatives from the `items` that are not among the rising `likes`.
    pub(super) fn after(
        self,
        positives: &[u32],
        likes: &[u32],
        items: usize,
        random: &mut Random,
    ) -> Vec<u32> {
        let lacked = items - likes.len();
        let count = match self {
            Self::PerPositive(count) if lacked > 0 => count * positives.len(),
            Self::PerPositive(_) => 0,
            Self::Pool(size) => size.min(lacked),
        };
        let mut pairs = Vec::with_capacity(positives.len() + count);
        pairs.extend(positives);
        // One draw from each of `count` equal stretches of the lacked items: each is as likely as
        // any other, and they come in order, so one walk along the likes steps over them all.
        let (stretch, mut passed) = (lacked as f64 / count as f64, 0);
        for draw in 0..count {
            let rank =
                (((draw as f64 + random.random::<f64>()) * stretch) as usize).min(lacked - 1);
            while likes.get(passed).is_some_and(|&like| like as usize <= rank + passed) {
                passed += 1;
            }
            pairs.push((rank + passed) as u32);
        }
        pairs
    }

    /// Replaces each score by weight × ∂loss/∂score, and returns weight × loss.
    pub(super) fn judge(self, positives: &mut [f32], negatives: &mut [f32], weight: f32) -> f64 {
        let mut loss = 0.0;
        match self {
            Self::PerPositive(_) => {
                for (scores, sign) in [(positives, -1.0), (negatives, 1.0)] {
                    for score in scores {
                        loss += f64::from(softplus(sign * *score));
                        *score = weight * sign * sigmoid(sign * *score);
                    }
                }
            }
            Self::Pool(_) if negatives.is_empty() => positives.fill(0.0),
            // −ln(e^s / (e^s + Σ e^n)) = softplus(ln Σ e^n − s)
            Self::Pool(_) => {
                let top = negatives.iter().copied().fold(f32::MIN, f32::max);
                negatives.iter_mut().for_each(|score| *score = exp_of_minus_abs(*score - top));
                let sum: f32 = negatives.iter().sum();
                let rival = top + sum.ln();
                let pull = ANCHOR * positives.len() as f32 * rival;
                let mut by_rival = weight * pull;
                loss += f64::from(pull * rival / 2.0);
                for score in positives {
                    loss += f64::from(softplus(rival - *score));
                    *score = -weight * sigmoid(rival - *score);
                    by_rival -= *score;
                }
                negatives.iter_mut().for_each(|share| *share *= by_rival / sum);
            }
        }
        f64::from(weight) * loss
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn negatives_cover_exactly_the_lacked_items() {
        let random = &mut Random::seed_from_u64(0);
        let mut pairs =
            |negatives: Sampling, items| negatives.after(&[3], &[0, 1, 3, 6], items, random);
        assert_eq!(pairs(Sampling::Pool(100), 8), [3, 2, 4, 5, 7]);
        assert_eq!(pairs(Sampling::PerPositive(6), 7), [3, 2, 2, 4, 4, 5, 5]);
    }

    #[test]
    fn losses_match_those_worked_by_hand() {
        let (ln_2, ln_3) = (2f32.ln(), 3f32.ln());
        // The positive gets 3/4 and the negative 2/3.
        let pointwise = Sampling::PerPositive(1).judge(&mut [ln_3], &mut [ln_2], 1.0);
        assert!((pointwise - (4f64 / 3.0 * 3.0).ln()).abs() < 1e-5);
        // The positive gets 3 / (3 + 2 + 1).
        let softmax = Sampling::Pool(2).judge(&mut [ln_3], &mut [ln_2, 0.0], 1.0);
        assert!((softmax - f64::from(ln_2 + ANCHOR / 2.0 * ln_3 * ln_3)).abs() < 1e-5);
    }
}
