//! What having had an item adds to its score:
//!
//!   repeat_i = table\[count_i\]\[age_i\] + by_span\[span\] + habit_i
//!   habit_i  = own_i + a bias_i + b (trend_i as it was known then) − trend_i
//!
//! Popularity and fashion say less about a repeat than about a first time, and a and b learn how
//! much. The device gets only the sum for each item.

use ndarray::{Array1, Array2};
use pocketrec_formats::buckets::BUCKETS;

use super::config::{Config, least_count};
use crate::data::{Examples, Timeline};
use crate::learn::Parameter;
use crate::network;
use crate::numeric::{Total, flat, flat_mut};

// The rows of the table. A cell is trained as the sum of a part for its count, one for its age and
// one of its own, so that a rare pair follows its count and its age.
const COUNTS: usize = 0;
const AGES: usize = 1;
const SPANS: usize = 2;
const PAIRS: usize = 3;

/// The weights of the repeat term.
pub(super) struct Repeats {
    /// `[PAIRS + BUCKETS, BUCKETS]`
    table: Parameter,
    /// a and b: `[1, 2]`
    slopes: Parameter,
    /// `[items, 1]`
    own: Parameter,
    /// `[items]`: whether enough people had the item again for it to have a part of its own.
    has_own: Vec<bool>,
}

/// An entry of a history, as a candidate for one prediction.
#[derive(Clone, Copy)]
pub(super) struct Repeat {
    pub candidate: u32,
    pub item: u32,
    /// The buckets of its count, its age and the history's span.
    pub buckets: [u8; 3],
    /// Its bias, and its trend as it was known a little earlier.
    pub features: [f32; 2],
    /// Its trend.
    pub trend: f32,
}

impl Repeat {
    #[inline]
    fn cells(&self) -> [usize; 4] {
        let [count, age, span] = self.buckets.map(usize::from);
        [(COUNTS, count), (AGES, age), (SPANS, span), (PAIRS + count, age)]
            .map(|(row, column)| row * BUCKETS + column)
    }
}

/// `[items]`: how many people had each item in more than one step.
pub(super) fn repeaters(timeline: &Timeline) -> Vec<u32> {
    let mut people = vec![0; timeline.items()];
    // For each item: the last user who had it, and how often.
    let mut last = vec![(usize::MAX, 0); timeline.items()];
    for user in 0..timeline.users() {
        for item in timeline.of(user).iter().map(|had| had.item as usize) {
            last[item] = (user, if last[item].0 == user { last[item].1 + 1 } else { 1 });
            people[item] += u32::from(last[item].1 == 2);
        }
    }
    people
}

impl Repeats {
    /// Until it learns better, what was had more often is more likely to be had again.
    pub fn new(timeline: &Timeline, examples: &Examples) -> Self {
        let has_own = |(item, people)| {
            examples.blur.support(Total::Repeaters(item), people, examples.min_users).is_some()
        };
        let first = |(row, count)| if row == COUNTS { 0.5 * least_count(count).ln() } else { 0.0 };
        let table = Array2::from_shape_fn((PAIRS + BUCKETS, BUCKETS), first);
        Self {
            table: Parameter::new("repeat table", table).at_rate(4.0),
            slopes: Parameter::zeros("habit slopes", (1, 2)).at_rate(4.0),
            own: Parameter::zeros("habits", (timeline.items(), 1)).penalised(3.0, 0.0).of_items(),
            has_own: repeaters(timeline).into_iter().enumerate().map(has_own).collect(),
        }
    }

    pub fn parameters(&mut self) -> [&mut Parameter; 3] {
        [&mut self.table, &mut self.slopes, &mut self.own]
    }

    #[inline]
    fn habit(&self, item: usize, [bias, known_trend]: [f32; 2], trend: f32) -> f32 {
        let slopes = flat(&self.slopes.values);
        let own = if self.has_own[item] { flat(&self.own.values)[item] } else { 0.0 };
        own + slopes[0] * bias + slopes[1] * known_trend - trend
    }

    /// Adds the term to each repeat's candidate.
    pub fn forward(&self, repeats: &[Repeat], scores: &mut [f32]) {
        let table = flat(&self.table.values);
        for repeat in repeats {
            scores[repeat.candidate as usize] +=
                repeat.cells().map(|cell| table[cell]).iter().sum::<f32>()
                    + self.habit(repeat.item as usize, repeat.features, repeat.trend);
        }
    }

    /// Adds the gradient, from each candidate's ∂loss/∂score.
    pub fn backward(&mut self, repeats: &[Repeat], by_score: &[f32]) {
        let [table, slopes, own] = [&mut self.table, &mut self.slopes, &mut self.own]
            .map(|all| flat_mut(&mut all.gradient));
        for repeat in repeats {
            let (by_score, item) = (by_score[repeat.candidate as usize], repeat.item as usize);
            repeat.cells().into_iter().for_each(|cell| table[cell] += by_score);
            slopes.iter_mut().zip(repeat.features).for_each(|(slope, x)| *slope += by_score * x);
            own[item] += by_score * f32::from(self.has_own[item]);
        }
    }

    /// The term as a device uses it, when the latest trend is both the known one and the present.
    pub fn shipped(&self, config: &Config, bias: &[f32], trend: &[f32]) -> network::Repeats {
        let table = &self.table.values;
        let cell =
            |count, age| table[[COUNTS, count]] + table[[AGES, age]] + table[[PAIRS + count, age]];
        let habit = |item: usize| self.habit(item, [bias[item], trend[item]], trend[item]);
        network::Repeats {
            by_count_and_age: std::array::from_fn(|count| {
                std::array::from_fn(|age| cell(count, age))
            }),
            by_span: std::array::from_fn(|span| table[[SPANS, span]]),
            habits: config.repeats.then(|| Array1::from_shape_fn(bias.len(), habit)),
            taste_share: config.taste_share,
        }
    }

    /// Takes over an earlier term. Its habits hold their slopes' part, which is fitted again.
    pub fn start_from(&mut self, old: &network::Repeats, trend: &[f32]) {
        self.table.values.indexed_iter_mut().for_each(|((row, column), cell)| {
            *cell = match row {
                COUNTS | AGES => 0.0,
                SPANS => old.by_span[column],
                _ => old.by_count_and_age[row - PAIRS][column],
            }
        });
        for (item, habit) in old.habits.iter().flatten().enumerate() {
            self.own.values[[item, 0]] = habit + trend[item];
        }
    }
}
