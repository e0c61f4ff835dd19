//! Two copies of a model in NOR flash, so that power may fail at any moment of an update.
//!
//! A slot is a record, then the model. The record is erased before the model is touched and written
//! after the model has passed, so a slot with a record is whole. Rolling back erases the newer
//! record. Each change of model is thus one flash operation.
//!
//! The logic only reads the flash. It asks for each write and erase as a [`tasks::Change`], which
//! [`Slots`], its async twin or the C API carries out with its own kind of driver.

#[cfg(feature = "async")]
mod asynchronous;
mod blocking;
pub mod geometry;
mod progress;
pub mod state;
pub mod tasks;

#[cfg(feature = "async")]
pub use asynchronous::{AsyncSlots, InTask, Polled};
pub use blocking::{SlotFlash, SlotModel, Slots};

use crate::{Error, Stamp};

/// Why [`Slots`] failed. The model that boots is always a whole one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum SlotError<E> {
    /// The driver failed.
    #[error("the flash failed: {0:?}")]
    Flash(E),
    /// The file failed its check or its self-test.
    #[error(transparent)]
    Model(#[from] Error),
    /// The slots do not suit the flash.
    #[error("each slot must be whole erase sectors with room for a model, and lie in the flash")]
    Geometry,
    /// The file is longer than a slot's room.
    #[error("the file is longer than the {room} bytes that a slot has room for")]
    TooLong {
        /// See [`Slots::room`].
        room: u32,
    },
    /// There is no model to open, or to roll back to.
    #[error("no such model has been committed")]
    Empty,
    /// No update was begun, or an error ended it.
    #[error("no update is under way; begin one")]
    NoUpdate,
    /// The driver reported success, but the flash does not hold what it should.
    #[error("the flash did not keep the change to a slot's record; it may be worn out")]
    NotKept,
}

/// Where a committed model lies. In memory-mapped flash, [`Model::reopen`](crate::Model::reopen) it in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Slot {
    /// The flash address of its first byte.
    pub address: u32,
    /// From its check.
    pub stamp: Stamp,
    /// Rises with each commit.
    sequence: u32,
}
