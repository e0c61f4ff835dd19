//! Query × item → score, as an `i32` in a unit that the query fixes.

mod dot;
mod links;
mod similar;
mod towers;

use pocketrec_formats::Features;
use pocketrec_formats::packed::BLOCK;

use crate::scratch::Scratch;
use crate::{Entry, Error, Model, SUPPORTED, Source};
pub use dot::Dot;
pub use similar::Similar;
pub use towers::Towers;

/// The score of an item that must not be listed.
pub const NEVER: i32 = i32::MIN;

/// What a scan ranks by.
#[derive(Clone, Copy, Debug)]
pub enum Ranker {
    Dot(Dot),
    Towers(Towers),
    Similar(Similar),
    Popularity,
}

impl Ranker {
    /// The value of a score of 1.
    pub fn unit(&self) -> f32 {
        match self {
            Self::Dot(dot) => dot.unit,
            Self::Towers(_) => Towers::UNIT,
            Self::Similar(_) => Similar::UNIT,
            Self::Popularity => 1.0,
        }
    }
}

/// A ranker at work on the blocks, in rising order.
pub trait Pass {
    /// Enters a block, and returns the rows that might beat `threshold`.
    #[inline(always)]
    fn sift<S: Source>(
        &mut self,
        _model: &mut Model<S>,
        _block: u32,
        _threshold: i32,
        _entries: &mut [Entry],
    ) -> Result<u32, Error> {
        Ok(u32::MAX)
    }

    /// The score at a place in that block, or [`NEVER`] if it cannot beat `threshold`.
    fn score<S: Source>(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        place: u32,
        threshold: i32,
    ) -> Result<i32, Error>;
}

/// Any ranker but [`Dot`]: they have no bounds, so they score every row.
pub struct RowByRow<'a, 'scratch> {
    pub ranker: &'a Ranker,
    pub scratch: &'a mut Scratch<'scratch>,
    /// The item that others are compared with, which is not like itself.
    pub left_out: Option<u32>,
}

impl Pass for RowByRow<'_, '_> {
    #[inline(always)]
    fn score<S: Source>(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        place: u32,
        _: i32,
    ) -> Result<i32, Error> {
        let row = block * BLOCK as u32 + place;
        match self.ranker {
            Ranker::Towers(towers) if SUPPORTED.contains(Features::TOWERS) => {
                towers.score(model, row, self.scratch)
            }
            _ if self.left_out == Some(row) => Ok(NEVER),
            Ranker::Similar(similar) => similar.score(model, row, self.scratch),
            _ => model.popularity(row).map(i32::from),
        }
    }
}
