//! The order in which a walk visits the blocks that the index chose, and any others that the
//! history's links or the caller's boosts reach.

use core::num::NonZero;

use pocketrec_formats::index::{MAX_BLOCKS, MAX_NODES};
use pocketrec_formats::packed::{BLOCK, Record};
use pocketrec_formats::{Features, Section};

use super::index::{Keys, Search, lowest_level, number_mask};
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
    /// Where the index's lowest level lies and the size of its nodes, if the file has margins.
    /// Without them a list goes by no estimate of popularity.
    nodes: Option<(u32, NonZero<u32>)>,
}

impl Route {
    /// A route through the first `chosen` of the keys, for scores of this `unit`.
    pub fn new<S>(model: &Model<S>, search: &Search, keys: &Keys, chosen: u8, unit: f32) -> Self {
        let (rising, mask) = (model.uses(Features::LINKS), number_mask(model));
        let next = if rising { lowest_from(keys, chosen, mask, 0) } else { 0 };
        let (least_lift, score_unit) = (in_units(search.least_lift, unit, 30), unit / search.unit);
        let node_bytes =
            NonZero::new(search.node_bytes).filter(|_| model.layout.has(Section::Margins));
        let (margin, nodes) = (search.margin, node_bytes.map(|bytes| (lowest_level(model), bytes)));
        Self { chosen, next, rising, mask, least_lift, margin, score_unit, nodes }
    }

    /// Where the index's record for a block lies, if its estimate of popularity may be used.
    #[inline(always)]
    pub fn record_of(&self, block: u32) -> Option<u32> {
        let ((start, bytes), rows) = (self.nodes?, BLOCK as u32);
        let node = start.wrapping_add((block / rows).wrapping_mul(bytes.get()));
        Some(node.wrapping_add(block % rows * Record::BYTES as u32))
    }

    /// The next stop, which is past the catalogue when there are no more. `passed` is the first
    /// block that the sweep in rising order has not passed.
    #[inline(always)]
    pub fn next_stop<S: Source>(
        &mut self,
        (passed, threshold): (&mut u32, i32),
        pass: &mut Pass<'_, '_, S>,
        on: &mut Context<'_, S>,
    ) -> Result<Stop, Fault> {
        let (mask, rising) = (self.mask, SUPPORTED.contains(Features::LINKS) && self.rising);
        loop {
            let keys = on.keys.get(..self.chosen.into()).unwrap_or_default();
            let position = usize::from(self.next);
            let mut reached = u32::MAX;
            if rising || position >= keys.len() {
                let lifted = pass.linked().map_or(u32::MAX, |dot| dot.next_lifted(*passed));
                reached = lifted.min(on.query.next_boosted(*passed));
            }
            let mut stop = Stop { block: reached, rows: 0, allowed: None };
            match keys.get(position).map(|&key| (key, (key & mask) as u32)) {
                Some((key, block)) if block <= reached => {
                    self.next = match rising {
                        true => lowest_from(on.keys, self.chosen, mask, block + 1),
                        false => self.next + 1,
                    };
                    if threshold != NEVER
                        && key as f32 + self.margin <= threshold as f32 * self.score_unit
                    {
                        if !rising {
                            // Those after it are more hopeless still.
                            self.chosen = position as u8;
                        }
                        continue;
                    }
                    *passed = if rising { block + 1 } else { 0 };
                    let is_known = keys.len() <= MAX_NODES;
                    let allowed = is_known.then(|| at(on.keys, MAX_BLOCKS + position) as u32);
                    stop = Stop { block, rows: u32::MAX, allowed };
                }
                _ if reached >= on.model.shape().blocks() => return Ok(stop),
                _ => {
                    *passed = reached + 1;
                    if !rising && keys.iter().any(|key| (key & mask) as u32 == reached) {
                        continue;
                    }
                }
            }
            if let Some(dot) = pass.linked() {
                dot.enter(on.model, stop.block, on.entries)?;
                if stop.rows == 0 {
                    stop.rows = dot.lifted_by(stop.block, self.least_lift);
                }
            }
            if stop.rows != 0 || !on.query.boosts().is_empty() {
                return Ok(stop);
            }
        }
    }
}

/// The position among the `chosen` keys of the lowest block from `first` on, or else `chosen`.
#[inline(never)]
fn lowest_from(keys: &[i32], chosen: u8, mask: i32, first: u32) -> u8 {
    let (mut position, mut least) = (chosen, 1 << 31);
    for (own, key) in (0..chosen).zip(keys) {
        let distance = ((key & mask) as u32).wrapping_sub(first);
        if distance < least {
            (position, least) = (own, distance);
        }
    }
    position
}
