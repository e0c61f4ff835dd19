//! Walking through a shard's histories to list what must be summed and scored.
//!
//! Items are numbered by *slot*, in the order in which the shard meets them. The pool comes first,
//! so an item's slot is also its column in the pool's scores.

use std::ops::Range;

use pocketrec_formats::buckets;
use rand::RngExt;

use super::Sequence;
use super::links::LinkOp;
use super::repeats::Repeat;
use super::sums::{EachSum, MOST_SUMS, Op};
use super::windows::{Example, Had};
use crate::data::strength;
use crate::numeric::Random;

/// How many periods old a trend is by the time that a device uses it.
const TREND_LAG: usize = 2;
/// A step this far before its user's last gets half of the extra weight for being late.
const LATE_STEPS: f32 = 10.0;
/// The links from a newest step of fewer items than this have their targets scored exactly. Older
/// ones are weaker and more, as a basket's are, and count where their target is scored anyway.
const EXACT_LINKS_BELOW: usize = 4;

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
    /// `[items]`: each one's slot plus 1, or 0.
    pub slots: Vec<u32>,
    pub link_ops: Vec<LinkOp>,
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
    /// Whether one item of a basket must find the others.
    pub is_from_one: bool,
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
    /// μ, and the fading that the links' sums are still owed.
    link_decay: f32,
    link_fade: f32,
    /// Of the example: its user's weight, its kind, and the first steps that enter its sums and
    /// that add their links.
    weight: f32,
    is_from_one: bool,
    first_summed: u32,
    first_linked: Option<u32>,
}

impl Plan {
    pub fn new(model: &Sequence, examples: &[u32], random: &mut Random) -> Self {
        let marks = vec![Marks::default(); model.bias.len()];
        let mut planner = Planner {
            model,
            plan: Self { slots: vec![0; model.bias.len()], ..Self::default() },
            marks,
            squares: [0.0; MOST_SUMS],
            link_decay: model.links.decay(),
            link_fade: 1.0,
            weight: 1.0,
            is_from_one: false,
            first_summed: 0,
            first_linked: None,
        };
        for (item, correction) in model.pool.draw(random) {
            planner.slot(item);
            planner.plan.corrections.push(correction);
        }
        for &example in examples {
            let has_links =
                model.config.links > 0 && !random.random_bool(model.config.link_dropout);
            planner.walk(&model.windows.example(example, random), has_links);
        }
        planner.plan
    }
}

impl Planner<'_> {
    #[inline]
    fn slot(&mut self, item: u32) -> u32 {
        let slot = &mut self.plan.slots[item as usize];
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

    fn walk(&mut self, example: &Example, has_links: bool) {
        let first_barred = self.plan.barred.len();
        let Some(first) = example.events.get(example.first_target.saturating_sub(1)) else {
            return;
        };
        self.first_summed = first.step.saturating_sub(self.model.config.memory());
        self.is_from_one = example.is_from_one;
        self.squares = [0.0; MOST_SUMS];
        self.plan.ops.push(Op::Fade([0.0; MOST_SUMS]));
        self.first_linked = has_links.then(|| first.step.saturating_sub(self.model.links.memory()));
        self.link_fade = 1.0;
        self.plan.link_ops.extend(has_links.then_some(LinkOp::Fade(0.0)));
        let last_step =
            self.model.windows.timeline.of(example.user).last().map_or(0, |own| own.step);
        let mut start = 0;
        for step in example.events.chunk_by(|a, b| a.step == b.step) {
            let (history, end) = (&example.events[..start], start + step.len());
            if start >= example.first_target {
                let may_repeat = self.model.config.repeats && !example.is_split;
                let period = self.model.trend.period_of(example.place_of(start));
                let lateness =
                    1.0 / (1.0 + last_step.saturating_sub(step[0].step) as f32 / LATE_STEPS);
                self.weight = self.model.influence.of_user(example.user)
                    * (1.0 + self.model.config.late_weight * lateness);
                self.predict(history, step, may_repeat, period, first_barred);
            }
            if end < example.events.len() {
                self.take_in(history, step);
            }
            start = end;
        }
        self.plan.masks += example.events.len();
    }

    /// Adds a step to the history, and to the running sums unless it is too old to matter.
    fn take_in(&mut self, history: &[Had], step: &[Had]) {
        let (config, now) = (&self.model.config, step[0].step);
        if let Some(last) = history.last().filter(|last| last.step >= self.first_summed) {
            let fade = config.faded(now - last.step);
            self.plan.ops.push(Op::Fade(fade));
            (0..MOST_SUMS).for_each(|sum| self.squares[sum] *= fade[sum] * fade[sum]);
        }
        if let Some(last) = history.last().filter(|last| self.linked_step(last.step).is_some()) {
            self.link_fade *= self.link_decay.powi((now - last.step).min(255) as i32);
            if self.link_fade < 1e-12 {
                self.plan.link_ops.push(LinkOp::Fade(std::mem::replace(&mut self.link_fade, 1.0)));
            }
        }
        for (at, had) in (history.len()..).zip(step) {
            self.add_to_sums(at, had, 1.0, [1.0; MOST_SUMS]);
            self.add_to_links(had, 1.0);
            let (marks, slot) =
                (&mut self.marks[had.item as usize], self.plan.slots[had.item as usize]);
            let event = std::mem::replace(&mut marks.event, (self.plan.masks + at + 1) as u32);
            let is_in_pool = (1..=self.plan.corrections.len()).contains(&(slot as usize));
            // A history holds an item once, so its earlier event leaves the sums.
            match (event as usize).checked_sub(self.plan.masks + 1) {
                Some(old) => {
                    let age = now - history[old].step;
                    self.add_to_sums(old, &history[old], -1.0, config.faded(age));
                    self.add_to_links(&history[old], -self.link_decay.powi(age.min(255) as i32));
                }
                None if is_in_pool => self.plan.barred.push(slot - 1),
                None => {}
            }
        }
    }

    #[inline]
    fn add_to_sums(&mut self, at: usize, had: &Had, sign: f32, fades: EachSum) {
        if had.step >= self.first_summed {
            let strength = self.model.config.strength[usize::from(had.count_bucket)];
            let (slot, weights) = (self.slot(had.item), fades.map(|fade| sign * strength * fade));
            (0..MOST_SUMS).for_each(|sum| self.squares[sum] += sign * weights[sum] * weights[sum]);
            self.plan.ops.push(Op::Add { slot, mask: (self.plan.masks + at) as u32, weights });
        }
    }

    /// A step as the links count it, unless it has none.
    fn linked_step(&self, step: u32) -> Option<f32> {
        Some(step.checked_sub(self.first_linked?)? as f32)
    }

    #[inline]
    fn add_to_links(&mut self, had: &Had, weight: f32) {
        if let Some(step) = self.linked_step(had.step).filter(|_| weight.abs() > 1e-9) {
            let (source, weight) = (had.item, weight / self.link_fade);
            self.plan.link_ops.push(LinkOp::Add { source, weight, step });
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
        let share = self.weight / step.iter().map(|had| strength(had.count)).sum::<f32>().sqrt();
        for had in step {
            if may_repeat || !self.is_had(had.item) {
                let candidate = self.candidate(had.item) as usize;
                self.plan.candidates[candidate].wanted = share * strength(had.count);
            }
        }
        if may_repeat {
            self.add_repeats(history, period);
        }
        self.add_links(history, may_repeat);
        self.plan.ops.push(Op::Emit(self.squares.map(|squares| 1.0 / squares.sqrt())));
        self.plan.predictions.push(Prediction {
            candidates: self.first_candidate()..self.plan.candidates.len(),
            barred: first_barred..self.plan.barred.len(),
            period,
            is_from_one: self.is_from_one,
        });
    }

    fn add_links(&mut self, history: &[Had], may_repeat: bool) {
        let (links, newest) = (&self.model.links.links, history[history.len() - 1].step);
        let Some(step) = self.linked_step(newest) else { return };
        let latest = history.iter().rev().take_while(|had| had.step == newest);
        let count = latest.clone().count();
        for (_, target) in
            latest.filter(|_| count < EXACT_LINKS_BELOW).flat_map(|had| links.from(had.item))
        {
            if may_repeat || !self.is_had(target) {
                self.candidate(target);
            }
        }
        let weight = self.link_fade / (count as f32).sqrt().sqrt();
        self.plan.link_ops.push(LinkOp::Emit {
            prediction: self.plan.predictions.len(),
            weight,
            step,
        });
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
