//! Shapes a list as it is made: novelty, boosts, and a limit on each group.

use pocketrec_formats::packed::BLOCK;
use pocketrec_formats::shaping::{LOG_TENFOLD, Steps, log_popularity};
use pocketrec_formats::{Features, Section};

use super::filter::in_block;
use super::list::{Best, GROUP_SHIFT, ROW_MASK};
use super::score::{NEVER, Ranker};
use super::walk::Context;
use crate::error::Fault;
use crate::kernels::fixed::round;
use crate::storage::Records;
use crate::{Model, Query, SUPPORTED, Source};

const NOVELTY: bool = SUPPORTED.contains(Features::NOVELTY);
const BOOSTS: bool = SUPPORTED.contains(Features::BOOSTS);
const GROUPS: bool = SUPPORTED.contains(Features::GROUPS);

/// The size of the greatest penalty, which times a log popularity stays within 2³⁰.
pub const PENALTY_BITS: u32 = 22;

/// A query's shaping, in the units of its scores.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shaping {
    /// What each unit of log popularity takes off.
    novelty: i32,
    /// What a boost of 1 adds; 0 without boosts.
    step: f32,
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
        Ok((Self { novelty: in_units(penalty, ranker.unit(), PENALTY_BITS), step }, penalty))
    }

    /// Whether scores change.
    #[inline(always)]
    pub fn is_on(&self) -> bool {
        NOVELTY && self.novelty > 0 || BOOSTS && self.step.to_bits() != 0
    }

    /// What one of a block's `rows` must score before shaping to beat `threshold` after it, unless
    /// it has a boost.
    #[inline(always)]
    pub fn bar<S: Source>(
        &self,
        model: &mut Model<S>,
        block: u32,
        rows: u32,
        threshold: i32,
    ) -> Result<i32, Fault> {
        if !NOVELTY || self.novelty == 0 || threshold == NEVER || rows.count_ones() < 8 {
            return Ok(threshold);
        }
        let first = block * BLOCK as u32;
        let len = 2 * BLOCK.min((model.items() - first) as usize);
        let all =
            model.source.bytes(model.layout.span(Section::Popularity).start + 2 * first, len)?;
        // Less one, so that 0 counts as the greatest.
        let below = all.as_chunks().0.iter().map(|&own| u16::from_le_bytes(own).wrapping_sub(1));
        let least = log_popularity(below.fold(u16::MAX, u16::min).wrapping_add(1));
        Ok(threshold.saturating_add(self.novelty * i32::from(least)))
    }

    /// Puts a row in the list, if it belongs there once its score is shaped.
    #[inline(never)]
    pub fn offer<S: Source>(
        &self,
        on: &mut Context<'_, S>,
        best: &mut Best,
        (row, is_boosted): (u32, bool),
        mut score: i32,
    ) -> Result<(), Fault> {
        if self.is_on() {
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
            if score == NEVER {
                return Ok(());
            }
            score = score.saturating_add(change).max(NEVER + 1);
        }
        if score <= best.threshold
            || on.query.hides_seen() && on.query.seen.contains(on.model.id_of(row)?)
        {
            return Ok(());
        }
        if GROUPS && on.query.most_per_group > 0 {
            return offer_in_group(on, best, row, score);
        }
        best.insert(on.list, best.len, row, score);
        Ok(())
    }
}

/// A row of a full group can only take the place of that group's last.
fn offer_in_group<S: Source>(
    on: &mut Context<'_, S>,
    best: &mut Best,
    row: u32,
    score: i32,
) -> Result<(), Fault> {
    let group = on.model.group_number(row)?;
    let (marked, mut room) = (row | u32::from(group) << GROUP_SHIFT, on.query.most_per_group);
    let mut vacated = best.len;
    let mut rest = on.list.get(..if group == 0 { 0 } else { best.len }).unwrap_or_default();
    while let Some(item) = rest.split_off_first() {
        if item.row ^ marked <= ROW_MASK && is_in_group(on.model, item.row & ROW_MASK, group)? {
            room -= 1;
            if room == 0 {
                if !item.gives_way_to(row, score) {
                    return Ok(());
                }
                vacated -= rest.len() + 1;
                break;
            }
        }
    }
    best.insert(on.list, vacated, marked, score);
    Ok(())
}

/// Out of line, which keeps the loop over the list short.
#[inline(never)]
fn is_in_group<S: Source>(model: &mut Model<S>, row: u32, group: u16) -> Result<bool, Fault> {
    Ok(model.group_number(row)? == group)
}
