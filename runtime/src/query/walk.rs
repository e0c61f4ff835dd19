//! The one loop over items, behind every list and prediction.

use pocketrec_formats::Features;
use pocketrec_formats::packed::BLOCK;

use super::filter::{Admission, Boosted};
use super::list::Best;
use super::route::{Route, Stop};
use super::score::{NEVER, Pass};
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

/// Whether a mask has at most so many rows.
#[inline(always)]
fn has_at_most(rows: u32, most: u32) -> bool {
    (0..most).fold(rows, |rows, _| rows & rows.wrapping_sub(1)) == 0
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
    #[inline(always)]
    pub fn run<S: Source>(
        &mut self,
        steps: &mut u32,
        mut pass: Pass<'_, '_, S>,
        on: &mut Context<'_, S>,
    ) -> Result<bool, Fault> {
        let (query, all, has_route) = (on.query, on.model.shape().blocks(), self.has_route());
        let is_masked = query.masks_rows();
        let is_plain = !is_masked && !self.shaping.is_on() && query.boosts().is_empty();
        loop {
            let Stop { mut block, mut rows, allowed } = match &mut self.route {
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
            let (mut boosts, mut bar) = (Boosted::default(), self.best.threshold);
            if !is_plain {
                boosts = self.shaping.boosted(query, block);
                rows = (rows | boosts.raised) & !boosts.banned;
                if is_masked {
                    rows = query.rows(on.model, block, rows)?;
                }
                if rows == u32::MAX || !has_at_most(rows, 7) {
                    let route = self.route.as_ref().filter(|_| has_route);
                    bar = self.shaping.bar(on.model, block, route, bar)?;
                }
            }
            if !has_route {
                self.block = block + 1;
            }

            let forced = rows & boosts.raised;
            if let Pass::Dot(dot) = &mut pass {
                let mut shortlist = None;
                if !has_route && rows != 0 {
                    let end = all.min(steps.saturating_add(block + 1));
                    if is_plain && let Some(found) = dot.seek(on.model, block..end, bar)? {
                        self.block = end - found.later;
                        *steps -= self.block - 1 - block;
                        (block, shortlist) = (self.block - 1, Some(found.rows));
                    } else {
                        dot.enter(on.model, block, on.entries)?;
                        if forced == 0 && !dot.may_beat(on.model, block, bar)? {
                            continue;
                        }
                    }
                }
                match shortlist {
                    Some(shortlist) => rows &= shortlist,
                    None if rows != u32::MAX && has_at_most(rows, FEW) => {
                        dot.take_singly(on.model, block, rows)?
                    }
                    None => rows &= dot.shortlist(on.model, block, bar)? | forced,
                }
                on.model.source.count(Work::Stop, usize::from(rows != 0 || has_route));
            }
            if rows == 0 {
                continue;
            }
            rows &= match allowed {
                Some(allowed) => allowed,
                None => self.admission.rows(on.model, block, rows, on.entries, query)?,
            };
            if let (Pass::Dot(dot), 1..) = (&mut pass, rows) {
                rows = dot.finish(on.model, block, rows, if forced == 0 { bar } else { NEVER })?;
            }
            if rows != 0 {
                self.offer(&mut pass, on, (block, rows), (boosts.any, bar))?;
            }
        }
    }

    /// Puts those of a block's `rows` in the list that belong there. None does unless it beats `bar`
    /// or is `boosted`.
    #[inline(never)]
    fn offer<S: Source>(
        &mut self,
        pass: &mut Pass<'_, '_, S>,
        on: &mut Context<'_, S>,
        (block, rows): (u32, u32),
        (boosted, mut bar): (u32, i32),
    ) -> Result<(), Fault> {
        let is_plain = !self.shaping.is_on() && !Shaping::screens(on.query);
        for place in places(rows) {
            let row = block * BLOCK as u32 + place;
            let mut score = match pass {
                Pass::Dot(dot) => dot.score(place),
                Pass::RowByRow(other) => other.score(on.model, row)?,
            };
            let is_boosted = boosted >> place & 1 != 0;
            if score <= bar && !is_boosted {
                continue;
            }
            on.model.source.count(Work::Offer, 1);
            let mut vacated = self.best.len;
            if !is_plain {
                score = self.shaping.shaped(on, (row, is_boosted), score)?;
                if score <= self.best.threshold {
                    continue;
                }
                let Some(own) = self.shaping.screen(on, vacated, row, score)? else { continue };
                vacated = own;
            }
            self.best.insert(on.list, vacated, row, score);
            bar = bar.max(self.best.threshold);
        }
        Ok(())
    }
}
