//! The bytes of pocketrec's model and history files.
//!
//! A model is a [`Head`], a [`Descriptor`], a directory and a run of [`Section`]s, whose contents
//! are in [`packed`] and [`ids`]. A saved history is a [`Head`] and a list of
//! [`history::Interaction`]s. This crate knows where things lie and whether they can be so; `pocketrec-runtime` computes with them.
//!
//! ```
//! use pocketrec_formats::{FileKind, FormatError, Head};
//!
//! let erased_flash = [0xFF; 64];
//! let head = Head::parse(FileKind::Model, &erased_flash, erased_flash.len());
//! assert_eq!(head, Err(FormatError::Magic { expected: FileKind::Model }));
//! ```
#![no_std]
#![cfg_attr(not(any(test, feature = "alloc")), deny(clippy::indexing_slicing))]

#[cfg(feature = "alloc")]
extern crate alloc;

pub mod buckets;
mod descriptor;
pub mod dislike;
mod error;
mod features;
mod head;
pub mod history;
pub mod ids;
pub mod index;
mod layout;
pub mod owner;
pub mod packed;
mod prefix;
mod sections;
pub mod sequence;
pub mod shaping;
pub mod shelves;
#[cfg(feature = "alloc")]
pub mod write;

pub use descriptor::{
    Activation, Bits, Descriptor, Distance, Encoder, Input, Output, RatingScale, Scorer, Sum,
    Towers,
};
pub use error::FormatError;
pub use features::Features;
pub use head::{Checksum, FileKind, Head};
pub use layout::{Layout, Span};
pub use sections::{Listing, Section};

/// The most items, and the most known users, in a model.
pub const MAX_ITEMS: u32 = 1 << 24;
/// The most entries in a history.
pub const MAX_HISTORY: usize = 1 << 20;
/// The most numbers in a row or a layer.
pub const MAX_WIDTH: usize = 2048;
/// The most bytes in an id, title, tag or label.
pub const MAX_TEXT: usize = 255;
/// The most links from one item.
pub const MAX_LINKS: usize = 255;
/// The most tags in a model.
pub const MAX_TAGS: usize = 64;
/// The greatest shift of a bias.
pub const MAX_BIAS_SHIFT: u8 = 40;
/// The most bytes in a file.
pub const MAX_FILE_BYTES: u32 = 1 << 31;
