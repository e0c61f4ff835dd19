//! The order-aware encoder, and the terms that it adds to a score.
//!
//! With a_i the steps between a liked entry and the newest liked one:
//!
//! ```text
//! x_di    = strength[bucket(count_i)] × decay_d ^ a_i
//! s_d     = Σ_i x_di row_i / √(Σ_i x_di²)
//! z       = Σ_d gate_d ⊙ s_d + bias + output(switch(s) ⊙ value(s)),  with s the s_d joined
//! query   = length × z / ‖z‖
//! score_i = row_i · query + bias_i + n^−¼ Σ_j link_decay ^ a_j × link(j → i) + repeat_i
//! ```
//!
//! n is the number of liked entries with a_j = 0. Dislikes, with their negative weights w, add
//! c × Σ w_i row_i / max(1, ‖w‖) to z, where c is [`Sequence::query_per_row`], and w × their links
//! to the scores.

use std::cell::LazyCell;

use ndarray::{Array1, Array2, ArrayRef2, Axis, concatenate, s};
use pocketrec_formats::buckets::{self, BUCKETS, MAX_AGE};

use super::Dense;
use crate::data::{Entry, History};
use crate::numeric::scale_to;

/// An encoder that knows how often and how lately each item was had. It sums the item rows.
#[derive(Clone, Debug)]
pub struct Sequence {
    /// An entry's weight by [`buckets::of_count`]. All are positive.
    pub strength: [f32; BUCKETS],
    /// One to four sums, each with its own rate of forgetting.
    pub sums: Vec<FadingSum>,
    /// `[width]`
    pub bias: Array1<f32>,
    /// Reads the joined sums, and adds to the query.
    pub block: Option<GatedBlock>,
    /// The length that the query is scaled to, if it is. One without a liked entry is not.
    pub length: Option<f32>,
    /// What a link's weight is multiplied by for each step of its source's age: 0 to 1.
    pub link_decay: f32,
    /// Links that have faded to less than this share count for nothing.
    pub faintest_link: f32,
    /// Raises or lowers the items that are in the history.
    pub repeats: Option<Repeats>,
}

/// A sum of the liked entries' rows in which older ones count for less.
#[derive(Clone, Debug)]
pub struct FadingSum {
    /// What a weight is multiplied by for each step: 0 keeps only the newest step, 1 never forgets.
    pub decay: f32,
    /// `[width]`: multiplies the sum on its way to the query.
    pub gate: Array1<f32>,
}

/// output(switch(s) ⊙ value(s))
#[derive(Clone, Debug)]
pub struct GatedBlock {
    /// `[units, sums × width]`, with ReLU. A device skips the value of each unit that is off.
    pub switch: Dense,
    /// `[units, sums × width]`, with no activation.
    pub value: Dense,
    /// `[width, units]`, with no activation.
    pub output: Dense,
}

/// What is added to the score of a liked item of the history. Ages count from the newest such item.
#[derive(Clone, Debug)]
pub struct Repeats {
    /// By the item's [`buckets::of_count`], and then its [`buckets::of_age`].
    pub by_count_and_age: [[f32; BUCKETS]; BUCKETS],
    /// By [`buckets::of_age`] of the oldest liked entry, which says how long the history is.
    pub by_span: [f32; BUCKETS],
    /// The share of row · query that such an item keeps, 0 to 1. Taste says what is tried, but
    /// hardly what is had again.
    pub taste_share: f32,
    /// `[items]`: how readily each item is had again.
    pub habits: Option<Array1<f32>>,
}

fn age(entry: &Entry) -> u32 {
    entry.age.min(MAX_AGE.into())
}

/// The liked entries, each with the steps between it and the newest of them.
fn likes(history: &History) -> impl Iterator<Item = (&Entry, i32)> + Clone {
    let liked = history.entries.iter().filter(|entry| entry.liked);
    let newest = liked.clone().map(age).min().unwrap_or(0);
    liked.map(move |entry| (entry, (age(entry) - newest) as i32))
}

impl Sequence {
    /// `[histories, width]`: each history's query.
    pub(super) fn queries(&self, rows: &ArrayRef2<f32>, histories: &[History]) -> Array2<f32> {
        let mut queries = self.combine(&self.joined_sums(rows, histories));
        let per_row = LazyCell::new(|| self.query_per_row(rows));
        for (mut query, history) in queries.rows_mut().into_iter().zip(histories) {
            let norm = history.dislikes().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
            for (item, weight) in history.dislikes() {
                query.scaled_add(*per_row * weight / norm.max(1.0), &rows.row(item as usize));
            }
            if let Some(length) = self.length.filter(|_| history.likes().next().is_some()) {
                query *= scale_to(length, query.dot(&query).sqrt());
            }
        }
        queries
    }

    /// How far a history of one item moves z, for each unit of its row's length. A dislike's row is
    /// multiplied by this, so that it weighs as a like does without passing through the block,
    /// which was not trained on dislikes.
    pub fn query_per_row(&self, rows: &ArrayRef2<f32>) -> f32 {
        const SAMPLE: usize = 256;
        let has_row = |&item: &usize| rows.row(item).iter().any(|&weight| weight != 0.0);
        let items: Vec<usize> = (0..rows.nrows()).filter(has_row).collect();
        let some = items.iter().copied().step_by(items.len().div_ceil(SAMPLE).max(1));
        let sample = rows.select(Axis(0), &some.collect::<Vec<_>>());
        let joined =
            concatenate(Axis(1), &vec![sample.view(); self.sums.len()]).expect("equal shapes");
        let moves = self.combine(&joined) - self.combine(&Array2::zeros((1, joined.ncols())));
        scale_to(moves.pow2().sum().sqrt(), sample.pow2().sum().sqrt())
    }

    /// `[histories, sums × width]`
    fn joined_sums(&self, rows: &ArrayRef2<f32>, histories: &[History]) -> Array2<f32> {
        let width = rows.ncols();
        let mut joined = Array2::zeros((histories.len(), self.sums.len() * width));
        for (mut joined, history) in joined.rows_mut().into_iter().zip(histories) {
            for (mut total, sum) in joined.exact_chunks_mut(width).into_iter().zip(&self.sums) {
                let mut squares = 0.0;
                for (entry, steps) in likes(history) {
                    let x = self.strength[buckets::of_count(entry.count)] * sum.decay.powi(steps);
                    if x > NEGLIGIBLE {
                        total.scaled_add(x, &rows.row(entry.item as usize));
                        squares += x * x;
                    }
                }
                total *= scale_to(1.0, squares.sqrt());
            }
        }
        joined
    }

    /// The joined sums → z.
    fn combine(&self, joined: &Array2<f32>) -> Array2<f32> {
        let width = self.bias.len();
        let mut z = Array2::zeros((joined.len_of(Axis(0)), width)) + &self.bias;
        for (d, sum) in self.sums.iter().enumerate() {
            z += &(&joined.slice(s![.., d * width..(d + 1) * width]) * &sum.gate);
        }
        if let Some(GatedBlock { switch, value, output }) = &self.block {
            z += &output.apply(&(switch.apply(joined) * value.apply(joined)));
        }
        z
    }

    /// Each item, with what its links are multiplied by.
    pub(super) fn link_sources(&self, history: &History) -> Vec<(u32, f32)> {
        let damping =
            (likes(history).filter(|&(_, steps)| steps == 0).count().max(1) as f32).powf(-0.25);
        let faded = likes(history).map(|(entry, steps)| (entry.item, self.link_decay.powi(steps)));
        let kept = faded.filter(|&(_, fade)| fade >= self.faintest_link.max(NEGLIGIBLE));
        kept.map(|(item, fade)| (item, damping * fade)).chain(history.dislikes()).collect()
    }
}

/// Smaller weights are left out, which saves time and keeps subnormal numbers out of the sums.
const NEGLIGIBLE: f32 = 1e-6;

impl Repeats {
    /// Each liked item, with what is added to its score.
    pub(crate) fn terms(&self, history: &History) -> impl Iterator<Item = (u32, f32)> {
        let oldest = likes(history).map(|(_, steps)| steps as u32).max().unwrap_or(0);
        let shared = self.by_span[buckets::of_age(oldest)];
        likes(history).map(move |(&Entry { item, count, .. }, steps)| {
            let own =
                self.by_count_and_age[buckets::of_count(count)][buckets::of_age(steps as u32)];
            let habit = self.habits.as_ref().map_or(0.0, |habits| habits[item as usize]);
            (item, shared + own + habit)
        })
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::network::{Activation, Encoder, Link, Network, Output, Scorer};

    #[test]
    fn a_worked_history_scores_as_the_formulas_say() {
        let dense = |weights, activation| Dense { weights, bias: array![0.0], activation };
        let mut repeats = Repeats {
            by_count_and_age: Default::default(),
            by_span: [0.5; BUCKETS],
            taste_share: 0.5,
            habits: None,
        };
        repeats.by_count_and_age[1][1] = 100.0;
        let sequence = Sequence {
            strength: std::array::from_fn(|bucket| 1.0 + 0.5 * bucket as f32),
            sums: [0.0, 0.5].map(|decay| FadingSum { decay, gate: array![2.0] }).into(),
            bias: array![1.0],
            block: Some(GatedBlock {
                switch: dense(array![[1.0, 0.0]], Activation::Relu),
                value: dense(array![[0.0, 1.0]], Activation::Identity),
                output: dense(array![[0.5]], Activation::Identity),
            }),
            length: None,
            link_decay: 0.25,
            faintest_link: 0.0,
            repeats: Some(repeats),
        };
        let network = Network {
            item_rows: array![[5.0], [10.0], [1.0]],
            item_bias: Array1::zeros(3),
            encoder: Encoder::Sequence(Box::new(sequence)),
            scorer: Scorer::Dot { links: vec![Link { source: 0, target: 2, weight: 8.0 }] },
            user_rows: None,
            output: Output::for_lists(Activation::Identity),
            basis: None,
        };
        let entries =
            vec![Entry { count: 2, age: 3, ..Entry::like(0) }, Entry { age: 2, ..Entry::like(1) }];
        // The sums are 10 and (0.75 × 5 + 10) / 1.25 = 11, so the query is 20 + 22 + 1 + 55 = 98.
        let scores = network.scores(&[History { user: None, entries }]);
        assert_eq!(scores, array![[245.0 + 100.5, 490.0 + 0.5, 98.0 + 2.0]]);
    }
}
