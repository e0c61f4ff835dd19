//! The whole job, from a log to a model file: the budget, the search, checkpoints and privacy.

mod audit;
mod auto;
mod blend;
mod budget;
mod checkpoint;
mod content;
mod counted;
mod exposure;
mod fit;
mod job;
mod observer;
mod pace;
mod placing;
mod private;
mod resume;
mod trained;
mod training;
mod trial;

pub use self::audit::{Exposure, audit};
pub use self::budget::Budget;
pub(crate) use self::budget::{parse_size, whole_kilobytes};
pub use self::checkpoint::Checkpoint;
pub(crate) use self::exposure::Concealment;
pub use self::job::train;
pub use self::observer::{Note, Observer, Silent};
pub(crate) use self::private::Release;
pub(crate) use self::trained::Evidence;
pub use self::trained::Trained;
pub use self::training::{Extras, ModelChoice, Training};
#[doc(inline)]
pub use crate::data::Privacy;
pub(crate) use crate::learn::Epoch;
pub use crate::learn::Progress;

// For the Python package and the tests.
#[doc(hidden)]
pub use self::{
    auto::{Auto, Effort, Tried},
    checkpoint::Quantising,
};
#[doc(hidden)]
pub use crate::learn::Phase;
