//! Walking through a shard's histories to list what must be summed and scored.
//!
//! Items are numbered by *slot*, in the order in which the shard meets them. The pool comes first,
//! so an item's slot is also its column in the pool's scores.

use std::ops::Range;

use pocketrec_formats::buckets;

use super::Sequence;
use super::links::{FADE, FAINTEST, Lift};
use super::repeats::Repeat;
use super::sums::{EachSum, MOST_SUMS, Op};
use super::windows::{Example, Had};
use crate::data::strength;
use crate::numeric::Random;

/// How many periods old a trend is by the time that a device uses it.
const TREND_LAG: usize = 2;

/// All that a shard computes.
#[derive(Default)]
pub(super) struct Plan {
    /// `[slots]`: each slot's item.
    pub items: Vec<u32>,
    /// `[pool]`: the logarithm of how many items each column stands for.
    pub corrections: Vec<f32>,
    pub ops: Vec<Op>,
    /// How many dropout masks the `ops` use: one for each event.
    pub masks: usize,
    pub predictions: Vec<Prediction>,
    pub candidates: Vec<Candidate>,
    /// The pool's columns that are in a history.
    pub barred: Vec<u32>,
    pub lifts: Vec<Lift>,
    pub repeats: Vec<Repeat>,
}

/// One step to be predicted.
pub(super) struct Prediction {
    /// Its part of [`Plan::candidates`].
    pub candidates: Range<usize>,
    /// Its part of [`Plan::barred`].
    pub barred: Range<usize>,
    /// The period whose trend applies.
    pub period: usize,
}

/// An item that one prediction scores exactly, not by sampling: a target, a link's target or a
/// possible repeat.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub slot: u32,
    /// Its weight in the loss; 0 unless it is a target.
    pub wanted: f32,
    /// The share of its dot product that it keeps.
    pub taste_share: f32,
}

/// An item's numbers in a plan, each plus 1 so that 0 means none.
#[derive(Clone, Copy, Default)]
struct Marks {
    slot: u32,
    /// Its latest candidate.
    candidate: u32,
    /// The mask of the latest event that brought it into a history.
    event: u32,
}

struct Planner<'a> {
    model: &'a Sequence,
    plan: Plan,
    /// `[items]`
    marks: Vec<Marks>,
    /// Σ x² of each running sum.
    squares: EachSum,
}

impl Plan {
    pub fn new(model: &Sequence, examples: &[u32], random: &mut Random) -> Self {
        let marks = vec![Marks::default(); model.bias.len()];
        let mut planner =
            Planner { model, plan: Self::default(), marks, squares: [0.0; MOST_SUMS] };
        for (item, correction) in model.pool.draw(random) {
            planner.slot(item);
            planner.plan.corrections.push(correction);
        }
        for &example in examples {
            planner.walk(&model.windows.example(example, random));
        }
        planner.plan
    }
}

impl Planner<'_> {
    #[inline]
    fn slot(&mut self, item: u32) -> u32 {
        let slot = &mut self.marks[item as usize].slot;
        if *slot == 0 {
            self.plan.items.push(item);
            *slot = self.plan.items.len() as u32;
        }
        *slot - 1
    }

    /// The item's candidate in the prediction that is being planned.
    #[inline]
    fn candidate(&mut self, item: u32) -> u32 {
        if self.marks[item as usize].candidate as usize <= self.first_candidate() {
            let slot = self.slot(item);
            self.plan.candidates.push(Candidate { slot, wanted: 0.0, taste_share: 1.0 });
            self.marks[item as usize].candidate = self.plan.candidates.len() as u32;
        }
        self.marks[item as usize].candidate - 1
    }

    fn first_candidate(&self) -> usize {
        self.plan.predictions.last().map_or(0, |last| last.candidates.end)
    }

    /// Whether the item is in the history so far.
    fn is_had(&self, item: u32) -> bool {
        self.marks[item as usize].event as usize > self.plan.masks
    }

    /// Whether this event of the example is the one that stands for its item in the history so far.
    fn is_latest(&self, at: usize, had: &Had) -> bool {
        self.marks[had.item as usize].event as usize == self.plan.masks + at + 1
    }

    fn walk(&mut self, example: &Example) {
        let first_barred = self.plan.barred.len();
        let mut start = 0;
        for step in example.events.chunk_by(|a, b| a.step == b.step) {
            let (history, end) = (&example.events[..start], start + step.len());
            if start >= example.first_target {
                let may_repeat = self.model.config.repeats && !example.is_split;
                let period = self.model.trend.period_of(example.place_of(start));
                self.predict(history, step, may_repeat, period, first_barred);
            }
            if end < example.events.len() {
                self.take_in(history, step);
            }
            start = end;
        }
        self.plan.masks += example.events.len();
    }

    /// Adds a step to the running sums.
    fn take_in(&mut self, history: &[Had], step: &[Had]) {
        let config = &self.model.config;
        let faded = |since: &Had| config.faded(step[0].step - since.step);
        let fade = history.last().map_or([0.0; MOST_SUMS], faded);
        self.plan.ops.push(Op::Fade(fade));
        (0..MOST_SUMS).for_each(|sum| self.squares[sum] *= fade[sum] * fade[sum]);
        for (at, had) in (history.len()..).zip(step) {
            let slot = self.slot(had.item);
            let mut add = |at: usize, had: &Had, sign: f32, fades: EachSum| {
                let strength = config.strength[usize::from(had.count_bucket)];
                let weights = fades.map(|fade| sign * strength * fade);
                (0..MOST_SUMS)
                    .for_each(|sum| self.squares[sum] += sign * weights[sum] * weights[sum]);
                self.plan.ops.push(Op::Add { slot, mask: (self.plan.masks + at) as u32, weights });
            };
            add(at, had, 1.0, [1.0; MOST_SUMS]);
            // A history holds an item once, so its earlier event leaves the sums.
            let earlier =
                (self.marks[had.item as usize].event as usize).checked_sub(self.plan.masks + 1);
            match earlier {
                Some(old) => add(old, &history[old], -1.0, faded(&history[old])),
                None if (slot as usize) < self.plan.corrections.len() => {
                    self.plan.barred.push(slot)
                }
                None => {}
            }
            self.marks[had.item as usize].event = (self.plan.masks + at + 1) as u32;
        }
    }

    /// Lists the candidates for a step, given the events before it.
    fn predict(
        &mut self,
        history: &[Had],
        step: &[Had],
        may_repeat: bool,
        period: usize,
        first_barred: usize,
    ) {
        // A basket of n items counts as √n single ones.
        let share = 1.0 / step.iter().map(|had| strength(had.count)).sum::<f32>().sqrt();
        for had in step {
            if may_repeat || !self.is_had(had.item) {
                let candidate = self.candidate(had.item) as usize;
                self.plan.candidates[candidate].wanted = share * strength(had.count);
            }
        }
        self.add_links(history, may_repeat);
        if may_repeat {
            self.add_repeats(history, period);
        }
        self.plan.ops.push(Op::Emit(self.squares.map(|squares| 1.0 / squares.sqrt())));
        self.plan.predictions.push(Prediction {
            candidates: self.first_candidate()..self.plan.candidates.len(),
            barred: first_barred..self.plan.barred.len(),
            period,
        });
    }

    fn add_links(&mut self, history: &[Had], may_repeat: bool) {
        let (links, newest) = (&self.model.links, history[history.len() - 1].step);
        let in_newest = history.iter().rev().take_while(|had| had.step == newest).count();
        let damping = 1.0 / (in_newest as f32).sqrt().sqrt();
        for (at, had) in history.iter().enumerate().rev() {
            let faded = FADE.powi((newest - had.step) as i32);
            if faded < FAINTEST {
                break;
            }
            if !self.is_latest(at, had) {
                continue;
            }
            for (link, target) in links.from(had.item) {
                if may_repeat || !self.is_had(target) {
                    let candidate = self.candidate(target);
                    self.plan.lifts.push(Lift { candidate, link, factor: damping * faded });
                }
            }
        }
    }

    fn add_repeats(&mut self, history: &[Had], period: usize) {
        let (model, now) = (self.model, history[history.len() - 1].step);
        let trend = model.trend.offsets(period);
        let known_trend = model.trend.offsets(period.saturating_sub(TREND_LAG));
        let mut span = None;
        for (at, had) in history.iter().enumerate() {
            if !self.is_latest(at, had) {
                continue;
            }
            let (candidate, item) = (self.candidate(had.item), had.item as usize);
            let age = buckets::of_age(now - had.step) as u8;
            self.plan.candidates[candidate as usize].taste_share = model.config.taste_share;
            self.plan.repeats.push(Repeat {
                candidate,
                item: had.item,
                buckets: [had.count_bucket, age, *span.get_or_insert(age)],
                features: [model.bias[item], known_trend[item]],
                trend: trend[item],
            });
        }
    }
}
