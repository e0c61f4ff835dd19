//! What a model holds for the home screen. Both sections are safe to skip.
//!
//! [`Section::NextInSeries`](crate::Section::NextInSeries) holds a row number for each row, in
//! [`row_number_bytes`](crate::ids::row_number_bytes) bytes: the volume that follows it, or the row
//! itself if none does.
//!
//! [`Section::NewItems`](crate::Section::NewItems) holds the `u32` rows of the items that are new in
//! the catalogue, the newest first.

/// The most new items that a file names.
pub const MAX_NEW_ITEMS: usize = 256;
