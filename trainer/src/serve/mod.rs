//! A model file on a workstation, answering by id through the device's own runtime.

mod cost;
mod filter;
mod footprint;
mod info;
mod lists;
mod notes;
mod owner;
mod predict;
mod recommender;
mod session;
mod shaping;
mod source_code;

pub use self::filter::Filter;
pub(crate) use self::filter::id_list;
pub use self::footprint::Footprint;
pub use self::lists::{List, Lister, Request, Suggestion, list_length};
pub use self::notes::Tally;
pub use self::owner::Owner;
pub(crate) use self::owner::Owners;
pub use self::predict::Predictions;
pub use self::recommender::Recommender;
pub use self::session::Session;
pub(crate) use self::shaping::check_novelty;
pub use self::shaping::{Boosts, Shaping};
pub use self::source_code::Language;
pub use pocketrec_runtime::Interaction;
