//! Everything that can go wrong.

use core::num::NonZero;

use pocketrec_formats::{FormatError, MAX_FILE_BYTES, Section};

/// Everything that can go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not a usable model or history.
    #[error(transparent)]
    Format(#[from] FormatError),
    /// The storage failed. [`External::take_error`](crate::External::take_error) has the cause.
    #[error("the storage failed to read byte {offset} of the model")]
    Storage {
        /// Where the read started, from the file's first byte.
        offset: u32,
    },
    /// The scratch is shorter than [`Model::scratch_bytes`](crate::Model::scratch_bytes).
    #[error("the model needs {needed} bytes of scratch and was given {given}")]
    ScratchTooSmall {
        /// What the model needs.
        needed: u32,
        /// What it was given.
        given: u32,
    },
    /// A buffer cannot hold a history's bytes, or an id.
    #[error("a buffer of {needed} bytes is needed and one of {given} was given")]
    BufferTooSmall {
        /// What would do.
        needed: u32,
        /// What was given.
        given: u32,
    },
    /// The history has more entries than there is room for.
    #[error("the history has more than the {capacity} entries that there is room for")]
    HistoryTooLong {
        /// The room.
        capacity: u32,
    },
    /// The history was resolved against another model, or not at all.
    #[error("the history was not resolved against this model; resolve or refresh it")]
    StaleHistory,
    /// A query's rows or tag bits were not [made for](crate::Query::made_for) this model.
    #[error("the query's rows or tag bits are not marked as this model's; make them again")]
    StaleFilter,
    /// The stamp belongs to another file.
    #[error("the file is not the one that was checked; open it instead of reopening it")]
    StaleStamp,
    /// A rating is not finite, or lies outside the model's scale.
    #[error("the rating of history entry {position} is not a number on the model's scale")]
    Rating {
        /// The entry, counted from 0.
        position: u32,
    },
    /// An id is empty or longer than 255 bytes.
    #[error("an id has {bytes} bytes; ids have 1 to 255")]
    IdLength {
        /// Its length.
        bytes: u32,
    },
    /// A number past the model's last item, user or tag.
    #[error("number {index} was asked for, but the model has only {count}")]
    OutOfRange {
        /// What was asked for.
        index: u32,
        /// How many there are.
        count: u32,
    },
    /// A list of candidates or boosts is not in strictly rising order.
    #[error("the rows of candidates or boosts must be sorted, without repeats")]
    UnsortedRows,
    /// A record of evicted items was asked for in a build without the Cargo feature `seen`.
    #[error("a record of evicted items needs the Cargo feature `seen`")]
    SeenNotBuilt,
    /// A query's novelty is negative or not finite, or a boost is NaN or +∞.
    #[error("novelty must be a finite number from 0 up, and a boost finite or a ban")]
    Amount,
    /// A query limits the items from each group, and the file has no groups.
    #[error("the model has no groups; train it with a catalogue and --group-column")]
    NoGroups,
    /// A home screen names a kind of shelf twice.
    #[error("a page can have each kind of shelf only once")]
    RepeatedShelf,
    /// A page has more items than half of those that the owner's state remembers as shown.
    #[error("a page of {items} items was asked for, and the owner's state is sized for {most}")]
    PageTooLong {
        /// The shelves times the items on each.
        items: u32,
        /// The longest page.
        most: u32,
    },
    /// This runtime does not give the answers that are stored in the file.
    #[error("the model's self-test query {query} gave a different answer here")]
    SelfTest {
        /// The query, counted from 0.
        query: u32,
    },
}

/// The [`Error`]s that reading a model can end in. It fits a register, which keeps each `?` short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fault(NonZero<u32>);

/// For an access that a checked file makes impossible.
pub(crate) const MALFORMED: Fault = Fault(NonZero::<u32>::MIN);

impl Fault {
    /// No offset in a file has this bit.
    const STORAGE: NonZero<u32> = NonZero::new(MAX_FILE_BYTES).unwrap();

    /// [`Error::Storage`]
    #[inline(always)]
    pub fn storage(offset: u32) -> Self {
        Self(Self::STORAGE | offset)
    }

    /// The error for a fault in checking this section.
    pub fn in_section(self, section: Section) -> Error {
        if self == MALFORMED { FormatError::Section(section).into() } else { self.into() }
    }
}

impl From<Fault> for Error {
    #[inline]
    fn from(fault: Fault) -> Self {
        match fault.0.get().checked_sub(Fault::STORAGE.get()) {
            Some(offset) => Self::Storage { offset },
            None => FormatError::Malformed.into(),
        }
    }
}

pub(crate) fn in_range(index: u32, count: u32) -> Result<(), Error> {
    if index < count { Ok(()) } else { Err(Error::OutOfRange { index, count }) }
}

pub(crate) fn too_small(needed: usize, given: usize) -> Error {
    Error::BufferTooSmall { needed: needed as u32, given: given as u32 }
}
