//! Training: one loop, one set of optimisers and one way to corrupt a history, for every model.
//!
//! The same dataset, settings and kind of CPU give the same bits on any number of threads.

mod corruption;
mod job;
mod model;
mod noise;
mod optimiser;
mod parameter;
mod rounding;
mod run;
mod settings;

pub(crate) use self::corruption::{Corrupted, Corruption, Hiding, Shortening};
pub use self::job::{Epoch, Phase, Progress};
pub(crate) use self::job::{Job, Trial, Untrained, Watch};
pub(crate) use self::model::{Model, Recipe, Stage};
pub(crate) use self::noise::{Influence, links_under};
pub use self::optimiser::Optimiser;
pub(crate) use self::parameter::Parameter;
pub(crate) use self::rounding::Rounding;
pub use self::settings::{CommonSettings, Preset};
pub(crate) use self::settings::{check_count, check_not_negative, check_positive};
