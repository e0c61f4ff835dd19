//! Shapes a list as it is made: novelty, boosts, and a limit on each group.

use pocketrec_formats::packed::{BLOCK, Record};
use pocketrec_formats::shaping::{LOG_TENFOLD, Steps, log_popularity};
use pocketrec_formats::{Features, Section};

use super::filter::{Boosted, bit, in_block};
use super::route::Route;
use super::score::{NEVER, Ranker};
use super::walk::Context;
use crate::error::{Fault, MALFORMED};
use crate::kernels::fixed::round;
use crate::storage::Records;
use crate::{Model, Query, SUPPORTED, Source};

pub const NOVELTY: bool = SUPPORTED.contains(Features::NOVELTY);
const BOOSTS: bool = SUPPORTED.contains(Features::BOOSTS);
const GROUPS: bool = SUPPORTED.contains(Features::GROUPS);

/// The size of the greatest penalty, which times a log popularity stays within 2³⁰.
pub const PENALTY_BITS: u32 = 22;

/// How far a block's less popular rows are taken to lie below its mean log popularity.
const POPULARITY_SPREAD: u8 = 16;

/// A query's shaping, in the units of its scores.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shaping {
    /// What each unit of log popularity takes off.
    novelty: i32,
    /// What a boost of 1 adds; 0 without boosts.
    step: f32,
    /// A bit for each block that has a boost, by its number modulo 32.
    boosted_blocks: u32,
    /// A bit for each group that has had a row in the list, by its number modulo 128.
    listed_groups: [u32; 4],
}

/// A value as a number of `unit`s, from 0 to 2^`bits`.
pub fn in_units(value: f32, unit: f32, bits: u32) -> i32 {
    round(value / unit).clamp(0, 1 << bits)
}

impl Shaping {
    /// Also returns what each unit of log popularity takes off, as a float.
    pub fn new<S: Source>(
        model: &mut Model<S>,
        query: &Query<'_>,
        ranker: &Ranker,
    ) -> Result<(Self, f32), Fault> {
        let is_boosted = BOOSTS && !query.boosts.is_empty();
        if !(is_boosted || NOVELTY && query.novelty > 0.0) {
            return Ok((Self::default(), 0.0));
        }
        let span = model.layout.span(Section::Steps);
        let steps = match span.len {
            0 => Steps::ASSUMED,
            _ => Steps::from_bytes(model.source.record(span.start)?),
        };
        // A list of popular items has nothing else to go on, so novelty leaves it alone.
        let (step, novelty) = match ranker {
            Ranker::Dot(_) | Ranker::Towers(_) => (steps.score, query.novelty),
            Ranker::Similar(_) => (steps.similarity, query.novelty),
            Ranker::Popularity | Ranker::Starters(_) => (steps.popularity, 0.0),
        };
        let penalty = novelty * step / LOG_TENFOLD;
        let step = if is_boosted { step / ranker.unit() } else { 0.0 };
        let novelty = in_units(penalty, ranker.unit(), PENALTY_BITS);
        let boosted_blocks =
            query.boosts().iter().fold(0, |all, boost| all | bit(boost.row / BLOCK as u32));
        Ok((Self { novelty, step, boosted_blocks, ..Self::default() }, penalty))
    }

    /// Whether scores change.
    #[inline(always)]
    pub fn is_on(&self) -> bool {
        NOVELTY && self.novelty > 0 || BOOSTS && self.step.to_bits() != 0
    }

    /// The rows of a block that the boosts name.
    #[inline(always)]
    pub(super) fn boosted(&self, query: &Query<'_>, block: u32) -> Boosted {
        match BOOSTS && self.boosted_blocks & bit(block) != 0 {
            true => Boosted::of(query.boosts, block),
            false => Boosted::default(),
        }
    }

    /// What a row of a block must score before shaping to beat `threshold` after it, unless it has
    /// a boost. On a route that may be an estimate.
    #[inline(always)]
    pub fn bar<S: Source>(
        &self,
        model: &mut Model<S>,
        block: u32,
        route: Option<&Route>,
        threshold: i32,
    ) -> Result<i32, Fault> {
        if !NOVELTY || self.novelty == 0 || threshold == NEVER {
            return Ok(threshold);
        }
        let least = match route.and_then(|route| route.record_of(block)) {
            Some(at) => {
                let mean = Record::from_bytes(model.source.record(at)?).tail_norm;
                mean.saturating_sub(POPULARITY_SPREAD)
            }
            None => least_log_popularity(model, block)?,
        };
        Ok(threshold.saturating_add(self.novelty * i32::from(least)))
    }

    /// A row's score with its novelty and any boost.
    #[inline(always)]
    pub fn shaped<S: Source>(
        &self,
        on: &mut Context<'_, S>,
        (row, is_boosted): (u32, bool),
        score: i32,
    ) -> Result<i32, Fault> {
        if !self.is_on() || score == NEVER {
            return Ok(score);
        }
        let mut change = 0;
        if NOVELTY && self.novelty > 0 {
            change -= self.novelty * i32::from(log_popularity(on.model.popularity_of(row)?));
        }
        if BOOSTS && is_boosted {
            let mut boosts = in_block(on.query.boosts, row / BLOCK as u32, |boost| boost.row);
            if let Some(boost) = boosts.find(|boost| boost.row == row) {
                change += round(boost.total() * self.step).clamp(-1 << 30, 1 << 30);
            }
        }
        Ok(score.saturating_add(change).max(NEVER + 1))
    }

    /// Whether [`Shaping::screen`] has anything to do.
    #[inline(always)]
    pub fn screens(query: &Query<'_>) -> bool {
        !query.seen.is_empty() || GROUPS && query.most_per_group > 0
    }

    /// The place that a row with a good enough score frees in a list of `len`, unless it stays out.
    /// A row of a full group can only take the place of that group's last.
    #[inline(always)]
    pub fn screen<S: Source>(
        &mut self,
        on: &mut Context<'_, S>,
        len: usize,
        row: u32,
        score: i32,
    ) -> Result<Option<usize>, Fault> {
        if !on.query.seen.is_empty() && on.query.hides_evicted(on.model, on.entries, row)? {
            return Ok(None);
        }
        let is_limited = GROUPS && on.query.most_per_group > 0;
        let group = if is_limited { on.model.group_number(row)? } else { 0 };
        let (word, own) = (usize::from(group) / 32 % 4, bit(group.into()));
        let listed = self.listed_groups.get_mut(word).ok_or(MALFORMED)?;
        if group == 0 || core::mem::replace(listed, *listed | own) & own == 0 {
            return Ok(Some(len));
        }
        let last = last_of_full_group(on, len, group)?;
        Ok(Some(last).filter(|_| {
            last == len || on.list.get(last).is_some_and(|item| item.gives_way_to(row, score))
        }))
    }
}

fn least_log_popularity<S: Source>(model: &mut Model<S>, block: u32) -> Result<u8, Fault> {
    let first = block * BLOCK as u32;
    let len = 2 * BLOCK.min((model.items() - first) as usize);
    let all = model.source.bytes(model.layout.span(Section::Popularity).start + 2 * first, len)?;
    // Less one, so that 0 counts as the greatest.
    let below = all.as_chunks().0.iter().map(|&own| u16::from_le_bytes(own).wrapping_sub(1));
    Ok(log_popularity(below.fold(u16::MAX, u16::min).wrapping_add(1)))
}

/// The place of a group's last row in a list of `len`, or `len` if the group has room.
#[inline(never)]
fn last_of_full_group<S: Source>(
    on: &mut Context<'_, S>,
    len: usize,
    group: u16,
) -> Result<usize, Fault> {
    let mut room = on.query.most_per_group;
    for (place, item) in on.list.iter().take(len).enumerate() {
        if on.model.group_number(item.row)? == group {
            room -= 1;
            if room == 0 {
                return Ok(place);
            }
        }
    }
    Ok(len)
}
