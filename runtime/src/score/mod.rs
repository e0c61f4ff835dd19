//! Query × item → score, as an `i32` in a unit that the query fixes.

mod dot;
mod links;
mod similar;
mod towers;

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
