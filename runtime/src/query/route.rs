//! The order in which a walk visits the blocks that the index chose, and any others that the
//! history's links or the caller's boosts reach.

use pocketrec_formats::Features;
use pocketrec_formats::index::{MAX_BLOCKS, MAX_NODES};

use super::index::{Keys, Search, number_mask};
use super::score::{NEVER, Pass};
use super::shaping::in_units;
use super::walk::Context;
use crate::error::Fault;
use crate::kernels::vectors::at;
use crate::{Model, SUPPORTED, Source};

/// A block for the walk to score.
pub struct Stop {
    pub block: u32,
    /// Its rows to score, apart from any that are boosted.
    pub rows: u32,
    /// Those of its rows that a list may hold, if the search has found that out already.
    pub allowed: Option<u32>,
}

/// How far a walk has come among the chosen blocks.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    /// How many blocks were chosen, and the position among their keys of the next to visit.
    chosen: u8,
    next: u8,
    /// Links can only be read in rising order. Otherwise the best block comes first, so that the
    /// score to beat is high from the start.
    rising: bool,
    /// The bits of a key that hold its block.
    mask: i32,
    /// What links must add to a row for it to be scored outside the chosen blocks.
    least_lift: i32,
    /// [`Search::margin`], and a score of 1 in the same units.
    margin: f32,
    score_unit: f32,
}

impl Route {
    /// A route through the first `chosen` of the keys, for scores of this `unit`.
    pub fn new<S>(
        model: &Model<S>,
        search: &Search,
        keys: &mut Keys,
        chosen: u8,
        unit: f32,
    ) -> Self {
        let (rising, mask) = (model.uses(Features::LINKS), number_mask(model));
        if rising {
            sort_by_block(keys, chosen.into(), mask);
        }
        let (least_lift, score_unit) = (in_units(search.least_lift, unit, 30), unit / search.unit);
        Self { chosen, next: 0, rising, mask, least_lift, margin: search.margin, score_unit }
    }

    /// The next stop, which is past the catalogue when there are no more. `passed` is the first
    /// block that the sweep in rising order has not passed.
    #[inline(never)]
    pub fn next_stop<S: Source>(
        &mut self,
        (passed, threshold): (&mut u32, i32),
        pass: &mut Pass<'_, '_, S>,
        on: &mut Context<'_, S>,
    ) -> Result<Stop, Fault> {
        let (mask, rising) = (self.mask, SUPPORTED.contains(Features::LINKS) && self.rising);
        loop {
            let keys = on.keys.get(..self.chosen.into()).unwrap_or_default();
            let reached = pass.next_lifted(*passed).min(on.query.next_boosted(*passed));
            let position = usize::from(self.next);
            match keys.get(position).map(|&key| (key, (key & mask) as u32)) {
                Some((key, block)) if !rising || block <= reached => {
                    let is_hopeless = threshold != NEVER
                        && key as f32 + self.margin <= threshold as f32 * self.score_unit;
                    if is_hopeless && !rising {
                        self.chosen = self.next;
                    } else {
                        self.next += 1;
                    }
                    if !is_hopeless {
                        *passed = if rising { block + 1 } else { 0 };
                        pass.enter(on.model, block, on.entries)?;
                        let is_known = keys.len() <= MAX_NODES;
                        let allowed = is_known.then(|| at(on.keys, MAX_BLOCKS + position) as u32);
                        return Ok(Stop { block, rows: u32::MAX, allowed });
                    }
                }
                _ if reached >= on.model.shape().blocks() => {
                    return Ok(Stop { block: reached, rows: 0, allowed: None });
                }
                _ => {
                    *passed = reached + 1;
                    if rising || keys.iter().all(|key| (key & mask) as u32 != reached) {
                        pass.enter(on.model, reached, on.entries)?;
                        let rows = pass.lifted(reached, self.least_lift);
                        if rows != 0 || !on.query.boosts().is_empty() {
                            return Ok(Stop { block: reached, rows, allowed: None });
                        }
                    }
                }
            }
        }
    }
}

/// Sorts the first `len` keys into rising order of block, each with its allowed rows if there is
/// room for those.
fn sort_by_block(keys: &mut Keys, len: usize, mask: i32) {
    let (keys, allowed) = keys.split_at_mut(MAX_BLOCKS);
    for end in 1..len {
        let (key, rows, mut hole) = (at(keys, end), at(allowed, end), end);
        loop {
            let moves = hole > 0 && at(keys, hole - 1) & mask > key & mask;
            let both =
                if moves { (at(keys, hole - 1), at(allowed, hole - 1)) } else { (key, rows) };
            keys.get_mut(hole).into_iter().for_each(|own| *own = both.0);
            allowed.get_mut(hole).into_iter().for_each(|own| *own = both.1);
            if !moves {
                break;
            }
            hole -= 1;
        }
    }
}
