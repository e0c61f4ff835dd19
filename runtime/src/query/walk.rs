//! The one loop over items, behind every list and prediction.

use pocketrec_formats::Features;
use pocketrec_formats::packed::BLOCK;

use super::filter::Admission;
use super::list::Best;
use super::route::{Route, Stop};
use super::score::{NEVER, Pass, Shortlist};
use super::shaping::Shaping;
use crate::error::Fault;
use crate::kernels::fixed::places;
use crate::{Entry, Model, Query, SUPPORTED, Scored, Source, Work};

/// Up to this many of a block's rows are cheaper to score one by one than to shortlist.
const FEW: u32 = 5;

/// How far the walk over the items has come.
#[derive(Clone, Copy, Debug)]
pub struct Walk {
    pub best: Best,
    pub admission: Admission,
    pub shaping: Shaping,
    /// `None` when every block is visited.
    pub route: Option<Route>,
    /// The first block that the walk in rising order has not passed.
    block: u32,
}

/// What a walk works on.
pub struct Context<'a, S> {
    pub model: &'a mut Model<S>,
    pub entries: &'a mut [Entry],
    pub query: &'a Query<'a>,
    pub list: &'a mut [Scored],
    /// Only on a route: the search's [`Keys`](super::index::Keys).
    pub keys: &'a [i32],
}

/// Whether a mask has at most one row.
#[inline(always)]
fn is_lone(rows: u32) -> bool {
    rows & rows.wrapping_sub(1) == 0
}

/// Out of line, or the count would be made for every block.
#[inline(never)]
fn is_few(rows: u32) -> bool {
    rows.count_ones() <= FEW
}

impl Walk {
    /// A walk over every block.
    pub fn new(admission: Admission, shaping: Shaping, list: &[Scored]) -> Self {
        Self { best: Best::new(list), admission, shaping, block: 0, route: None }
    }

    /// Whether it visits only what the index chose.
    #[inline(always)]
    pub fn has_route(&self) -> bool {
        SUPPORTED.contains(Features::INDEX) && self.route.is_some()
    }

    /// Ranks up to `steps` blocks, and says whether there are no more.
    #[inline(never)]
    pub fn run<S: Source>(
        &mut self,
        steps: &mut u32,
        mut pass: Pass<'_, '_, S>,
        on: &mut Context<'_, S>,
    ) -> Result<bool, Fault> {
        let (query, all, has_route) = (on.query, on.model.shape().blocks(), self.has_route());
        let is_plain = !query.masks_rows() && !self.shaping.is_on() && query.boosts().is_empty();
        loop {
            let Stop { mut block, mut rows, mut allowed } = match &mut self.route {
                Some(_) if has_route && *steps == 0 => return Ok(false),
                Some(route) if has_route => {
                    route.next_stop((&mut self.block, self.best.threshold), &mut pass, on)?
                }
                _ => Stop { block: query.next_block(self.block), rows: u32::MAX, allowed: None },
            };
            if block >= all || *steps == 0 {
                return Ok(block >= all);
            }
            *steps -= 1;
            let (mut boosted, mut forced, mut bar) = (0, 0, self.best.threshold);
            if !is_plain {
                let boosts = query.boosted(block);
                rows = query.rows(on.model, block, (rows | boosts.raised) & !boosts.banned)?;
                (boosted, forced) = (boosts.any, rows & boosts.raised);
                bar = self.shaping.bar(on.model, block, rows, bar)?;
            }

            let mut shortlist = None;
            if !has_route {
                let blocks = block..all.min(steps.saturating_add(block + 1));
                if is_plain
                    && let Some(Shortlist { block: last, rows }) =
                        pass.shortlist_in_bulk(on.model, blocks, bar)?
                {
                    (*steps, block, shortlist) = (*steps - (last - block), last, Some(rows));
                } else if rows != 0 {
                    pass.enter(on.model, block, on.entries)?;
                    if forced == 0 && !pass.may_beat(on.model, block, bar)? {
                        rows = 0;
                    }
                }
                self.block = block + 1;
            }
            if rows == 0 {
                continue;
            }

            let floor = if forced == 0 { bar } else { NEVER };
            let real = if block + 1 < all { u32::MAX } else { on.model.rows_of_block(block) };
            if rows != u32::MAX && (is_lone(rows) || is_few(rows)) {
                on.model.source.count(Work::Stop, 1);
                rows = pass.score_singly(on.model, block, rows & real, floor)?;
            } else {
                let shortlist = match shortlist {
                    Some(rows) => rows,
                    None => pass.shortlist(on.model, block, bar)?,
                };
                rows &= shortlist | forced;
                on.model.source.count(Work::Stop, usize::from(rows != 0 || has_route));
                if rows == 0 {
                    continue;
                }
                // Finishing a row or two costs less than finding out whether they are allowed.
                if allowed.is_none() && !is_lone(rows & rows.wrapping_sub(1)) {
                    allowed = Some(self.admission.rows(on.model, block, rows, on.entries, query)?);
                }
                rows = pass.finish(on.model, block, rows & allowed.unwrap_or(real), floor)?;
            }
            if rows != 0 && allowed.is_none() {
                allowed = Some(self.admission.rows(on.model, block, rows, on.entries, query)?);
            }
            for place in places(rows & allowed.unwrap_or(0)) {
                let row = block * BLOCK as u32 + place;
                let (score, is_boosted) = (pass.score(on.model, row)?, boosted >> place & 1 != 0);
                if score > bar.max(self.best.threshold) || is_boosted {
                    on.model.source.count(Work::Offer, 1);
                    self.shaping.offer(on, &mut self.best, (row, is_boosted), score)?;
                }
            }
        }
    }
}
