//! Query × item → score, as an `i32` in a unit that the query fixes.

mod dot;
mod links;
mod narrowed;
mod similar;
mod starters;
mod towers;

use pocketrec_formats::Features;

use crate::error::Fault;
use crate::query::scratch::Scratch;
use crate::{Model, SUPPORTED, Source};
pub use dot::{Dot, DotPass};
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

/// A ranker at work on the blocks. If it has links, they come in rising order.
pub enum Pass<'a, 'scratch, S> {
    Dot(DotPass<'a>),
    RowByRow(RowByRow<'a, 'scratch, S>),
}

impl<'a, S> Pass<'a, '_, S> {
    /// The ranker, if it has links. Never in a build without them, so that their code is dropped.
    #[inline(always)]
    pub fn linked(&mut self) -> Option<&mut DotPass<'a>> {
        match self {
            Self::Dot(dot) if dot.has_links() => Some(dot),
            _ => None,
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
    pub fn score(&mut self, model: &mut Model<S>, row: u32) -> Result<i32, Fault> {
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
