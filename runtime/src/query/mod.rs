//! From a resolved history to a list: encode it as a vector, then score the items in one scan.
//!
//! `arithmetic.md`, in this folder, fixes every bit of a score.

pub(crate) mod ask;
pub(crate) mod boosts;
mod encode;
pub(crate) mod filter;
mod index;
pub(crate) mod list;
mod route;
pub(crate) mod scan;
mod score;
pub(crate) mod scratch;
mod shaping;
mod walk;

/// A history's query, which lies in the scratch: see `Model::recommend_kept`.
#[cfg(feature = "owner")]
pub(crate) type Encoded = score::Dot;
