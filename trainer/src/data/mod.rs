//! What is learned from: ids, the log, histories, the dataset and splits.

mod catalogue;
mod dataset;
pub mod demo;
mod events;
mod examples;
mod feedback;
mod file;
mod grouping;
mod history;
mod ids;
mod interner;
mod log;
mod mismatch;
mod privacy;
mod returns;
mod scale;
mod split;
mod timeline;
mod trend;
mod writing;

pub use self::catalogue::Catalogue;
pub(crate) use self::catalogue::{normalised, parse_boost, tag_key};
pub(crate) use self::dataset::is_like;
pub(crate) use self::events::Events;
pub(crate) use self::examples::Examples;
pub(crate) use self::feedback::Play;
pub(crate) use self::file::Access;
pub use self::ids::Ids;
pub(crate) use self::interner::Interner;
pub(crate) use self::log::Event;
pub use self::log::Log;
pub(crate) use self::mismatch::Damage;
pub(crate) use self::scale::{ENOUGH_ROWS, Spread};
pub use self::split::{Method, SplitOptions, split};
pub(crate) use self::timeline::{Occurrence, Timeline, strength};
pub(crate) use self::trend::Trend;

// For the Python package and the tests.
#[doc(hidden)]
pub use self::{
    catalogue::Description,
    dataset::{Dataset, Goal, Limits},
    examples::Link,
    feedback::{EventWords, FeedbackRules, Reaction},
    file::{OutputKind, StagedFile},
    history::{Entry, History},
    log::{Merged, Timing},
    privacy::Privacy,
    split::Split,
    writing::{format_time, write_csv},
};
