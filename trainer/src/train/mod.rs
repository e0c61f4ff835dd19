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
mod trained;
mod training;
mod trial;

pub use self::audit::{Attack, Detection, Exposure, Revealed, audit};
pub use self::auto::{Auto, Effort, Tried};
pub use self::budget::{Budget, parse_size, whole_kilobytes};
pub use self::checkpoint::{Checkpoint, Quantising};
pub use self::exposure::Concealment;
pub use self::job::train;
pub use self::observer::{Note, Observer, Silent};
pub use self::private::Release;
pub use self::trained::{Evidence, Trained};
pub use self::training::{Extras, ModelChoice, Training};
pub use crate::data::{Goal, Limits, Privacy};
pub use crate::learn::{Epoch, Phase, Progress};
