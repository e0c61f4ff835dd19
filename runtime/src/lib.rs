//! Scores a pocketrec model in place, without std or a heap.
//!
//! Open a [`Model`], resolve a history of ids against it, and ask for the best items. The caller
//! lends every buffer, nothing here panics, and every target gives the same bits.
//!
//! ```
//! use pocketrec_runtime::{Entry, Model, Query, Scored};
//!
//! # static FILE: &[u8] = include_bytes!("../examples/shelf.pocketrec");
//! let mut model = Model::open(FILE)?;
//! let mut scratch = [0; 1024]; // at least model.scratch_bytes()
//! let mut entries = [Entry::EMPTY; 50];
//! let mut list = [Scored::EMPTY; 3];
//!
//! let mut history = model.resolve(["mystery-01", "mystery-02"], &mut entries)?;
//! let answer = model.recommend(&mut history, &Query::default(), &mut scratch, &mut list)?;
//! for item in answer.items {
//!     assert!(model.id(item.row)?.starts_with("mystery"));
//! }
//! # Ok::<(), pocketrec_runtime::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | fill a home screen, and keep all that it needs of the owner | [`Owner`] |
//! | keep owners' states in NOR flash | [`Store`] |
//! | keep only the history across restarts and updates | [`History`] |
//! | pay for one event when there is one new event | [`Model::refresh`], [`Model::record`] |
//! | filter by stock, tags or a candidate list | [`Query`] |
//! | favour novelty, limit each series, boost or ban items | [`Query`], [`Boosts`] |
//! | ask a new owner about a few varied items | [`Model::starters`] |
//! | read a model from SPI flash or an SD card | [`External`] |
//! | feed a watchdog during long work | [`Scan`], [`Check`], [`SelfTest`] |
//! | skip the check at start-up | [`Model::reopen`] |
//! | replace the model so that a power cut does no harm | [`Slots`] |
#![no_std]
#![cfg_attr(not(test), deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::panic))]

// Each module uses only those above it.
mod error;

mod storage;

#[doc(hidden)]
pub mod kernels;

mod model;

mod history;

mod query;

mod update;

#[cfg(feature = "owner")]
mod owner;

/// The logic of [`Slots`], for the C API to run with its own driver.
#[doc(hidden)]
pub mod slot_logic {
    pub use crate::update::slots::{geometry, state, tasks};
}

/// The logic of [`Store`], for the same purpose.
#[cfg(feature = "owner")]
#[doc(hidden)]
pub use owner::store::flash as store_logic;

pub use error::Error;
pub use history::entry::Entry;
pub use history::resolve::Resolved;
pub use history::seen::{Seen, seen_bytes};
pub use history::stored::{History, history_bytes, record_bytes};
pub use history::sums::sum_words;
pub use model::check::Check;
pub use model::{Model, SUPPORTED, Stamp};
#[cfg(feature = "owner")]
pub use owner::store::{Store, StoreError};
#[cfg(feature = "owner")]
pub use owner::{Home, Owner, OwnerSize, Page, Shelf, ShelfKind};
pub use pocketrec_formats::history::{Event, Interaction};
#[cfg(feature = "owner")]
pub use pocketrec_formats::owner::Counts;
pub use pocketrec_formats::{Features, FormatError, MAX_HISTORY, RatingScale};
pub use query::ask::{Reason, Top};
pub use query::boosts::{Boost, Boosts};
pub use query::filter::{Allow, Query, Tags};
pub use query::list::{Answer, Scored};
pub use query::scan::Scan;
pub use query::scratch::scratch_bytes;
pub use storage::{Bytewise, Device, External, Nor, Source, Work};
pub use update::self_test::SelfTest;
pub use update::slots::geometry::slot_bytes;
#[cfg(feature = "async")]
pub use update::slots::{AsyncSlots, InTask, Polled};
pub use update::slots::{Slot, SlotError, SlotFlash, SlotModel, Slots};
