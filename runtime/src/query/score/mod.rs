//! Query × item → score, as an `i32` in a unit that the query fixes.

mod dot;
mod links;
mod narrowed;
mod similar;
mod starters;
mod towers;

use core::ops::Range;

use pocketrec_formats::Features;

use crate::error::Fault;
use crate::query::scratch::Scratch;
use crate::{Entry, Model, SUPPORTED, Source};
use dot::DotPass;
pub use dot::{Dot, rows_among};
pub use narrowed::Narrowed;
pub use similar::Similar;
pub use starters::Starters;
pub use towers::Towers;

/// The score of an item that must not be listed.
pub const NEVER: i32 = i32::MIN;

/// What a scan ranks by.
#[derive(Clone, Copy, Debug)]
// A tag of one byte would have the rest copied from an odd address, in more code.
#[repr(u32)]
pub enum Ranker {
    Dot(Dot),
    Towers(Towers),
    Similar(Similar),
    Starters(Starters),
    Popularity,
}

impl Ranker {
    /// The value of a score of 1.
    pub fn unit(&self) -> f32 {
        match self {
            Self::Dot(dot) => dot.unit,
            Self::Towers(_) => Towers::UNIT,
            Self::Similar(_) => Similar::UNIT,
            Self::Starters(_) | Self::Popularity => 1.0,
        }
    }
}

/// The rows of a block that might beat a threshold.
#[derive(Clone, Copy)]
pub struct Shortlist {
    pub block: u32,
    pub rows: u32,
}

/// A ranker at work on the blocks. If it has links, they come in rising order.
pub enum Pass<'a, 'scratch, S> {
    Dot(DotPass<'a>),
    RowByRow(RowByRow<'a, 'scratch, S>),
}

impl<S: Source> Pass<'_, '_, S> {
    /// The first block from this one on whose rows the history may add something to.
    #[inline(always)]
    pub fn next_lifted(&self, block: u32) -> u32 {
        if let Self::Dot(dot) = self { dot.next_lifted(block) } else { u32::MAX }
    }

    /// Gathers what the history adds to a block. This comes before any other step on it.
    #[inline(always)]
    pub fn enter(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        entries: &mut [Entry],
    ) -> Result<(), Fault> {
        if let Self::Dot(dot) = self { dot.enter(model, block, entries) } else { Ok(()) }
    }

    /// The rows of a block that the history adds at least `least` to.
    #[inline(always)]
    pub fn lifted(&self, block: u32, least: i32) -> u32 {
        if let Self::Dot(dot) = self { dot.lifted(block, least) } else { 0 }
    }

    /// Whether a block's bound leaves any of its rows a chance to beat `threshold`.
    #[inline(always)]
    pub fn may_beat(
        &self,
        model: &mut Model<S>,
        block: u32,
        threshold: i32,
    ) -> Result<bool, Fault> {
        if let Self::Dot(dot) = self { dot.may_beat(model, block, threshold) } else { Ok(true) }
    }

    /// The rows of a block whose fronts leave them a chance to beat `threshold`.
    #[inline(always)]
    pub fn shortlist(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        threshold: i32,
    ) -> Result<u32, Fault> {
        if let Self::Dot(dot) = self {
            dot.shortlist(model, block, threshold)
        } else {
            Ok(u32::MAX)
        }
    }

    /// The last two steps on one of `blocks` after another, up to the first shortlist that is not
    /// empty, or else to the last. `None` unless one loop of the kernel can do that.
    #[inline(always)]
    pub fn shortlist_in_bulk(
        &mut self,
        model: &mut Model<S>,
        blocks: Range<u32>,
        threshold: i32,
    ) -> Result<Option<Shortlist>, Fault> {
        let Self::Dot(dot) = self else { return Ok(None) };
        dot.shortlist_in_bulk(model, blocks, threshold)
    }

    /// In place of a shortlist and [`Pass::finish`], for a block of which few rows are wanted.
    #[inline(always)]
    pub fn score_singly(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        rows: u32,
        threshold: i32,
    ) -> Result<u32, Fault> {
        let Self::Dot(dot) = self else { return Ok(rows) };
        dot.score_singly(model, block, rows, threshold)
    }

    /// Does what is best done for several of a shortlist's rows at once. It may leave out of the
    /// result those that do not beat `threshold`.
    #[inline(always)]
    pub fn finish(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        rows: u32,
        threshold: i32,
    ) -> Result<u32, Fault> {
        if let Self::Dot(dot) = self { dot.finish(model, block, rows, threshold) } else { Ok(rows) }
    }

    /// The score of one of the finished rows. They come in rising order.
    #[inline(always)]
    pub fn score(&mut self, model: &mut Model<S>, row: u32) -> Result<i32, Fault> {
        match self {
            Self::Dot(dot) => Ok(dot.score(row)),
            Self::RowByRow(other) => other.score(model, row),
        }
    }
}

/// A ranker that only some firmware uses. It is called through a pointer, so that the rest never
/// link it.
pub struct Custom<S> {
    /// A row that is never listed.
    pub skip: Option<u32>,
    pub score: fn(&mut Ranker, &mut Model<S>, u32, &mut Scratch<'_>) -> Result<i32, Fault>,
}

/// Any ranker but [`Dot`]: they have no bounds, so they score every row.
pub struct RowByRow<'a, 'scratch, S> {
    pub ranker: &'a mut Ranker,
    pub scratch: &'a mut Scratch<'scratch>,
    pub custom: Option<&'a Custom<S>>,
}

impl<S: Source> RowByRow<'_, '_, S> {
    #[inline(never)]
    fn score(&mut self, model: &mut Model<S>, row: u32) -> Result<i32, Fault> {
        match (&*self.ranker, self.custom) {
            (Ranker::Towers(towers), _) if SUPPORTED.contains(Features::TOWERS) => {
                towers.score(model, row, self.scratch)
            }
            (_, Some(custom)) if custom.skip == Some(row) => Ok(NEVER),
            (_, Some(custom)) => (custom.score)(self.ranker, model, row, self.scratch),
            _ => model.popularity_of(row).map(Into::into),
        }
    }
}
