//! What every function returns.

use core::ffi::c_char;

use pocketrec_runtime::{Error, FormatError};

pub(crate) use pocketrec_status::*;

pub(crate) type Outcome<T = ()> = Result<T, pocketrec_status>;

/// What a function did. Errors are negative, and the numbers never change.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum pocketrec_status {
    /// Done.
    POCKETREC_OK = 0,
    /// Work in slices has more to do: call again.
    POCKETREC_AGAIN = 1,
    /// There is no such item, tag, user, title, reason or profile.
    POCKETREC_NOT_FOUND = 2,
    /// A pointer is null.
    POCKETREC_NULL_POINTER = -1,
    /// A pointer is not aligned for its type.
    POCKETREC_MISALIGNED = -2,
    /// An array would run past the end of memory.
    POCKETREC_BAD_LENGTH = -3,
    /// A handle was not set up, was copied or moved, or has finished its work.
    POCKETREC_BAD_HANDLE = -4,
    /// The fields of a query or of a storage contradict each other.
    POCKETREC_CONFLICT = -5,
    /// Text is not UTF-8.
    POCKETREC_NOT_UTF8 = -6,
    /// The bytes are erased flash, or another kind of file.
    POCKETREC_WRONG_MAGIC = -10,
    /// The file's format is one that this release does not read.
    POCKETREC_WRONG_VERSION = -11,
    /// The bytes end early.
    POCKETREC_TRUNCATED = -12,
    /// The bytes changed after they were written.
    POCKETREC_DAMAGED = -13,
    /// The checksum holds, but the contents are impossible.
    POCKETREC_MALFORMED = -14,
    /// This needs a Cargo feature that the library was built without.
    POCKETREC_MISSING_FEATURE = -15,
    /// A function that reads, writes or erases the storage failed.
    POCKETREC_STORAGE_FAILED = -20,
    /// The scratch is shorter than the model's `scratch_bytes`.
    POCKETREC_SCRATCH_TOO_SMALL = -21,
    /// A buffer cannot hold a text or a history.
    POCKETREC_BUFFER_TOO_SMALL = -22,
    /// The history has more entries than there is room for.
    POCKETREC_HISTORY_TOO_LONG = -23,
    /// The history was resolved against another model: resolve it again.
    POCKETREC_STALE_HISTORY = -24,
    /// The stamp belongs to another file: open this one instead of reopening it.
    POCKETREC_STALE_STAMP = -25,
    /// A rating is not a number on the model's scale.
    POCKETREC_BAD_RATING = -26,
    /// An id is empty or longer than 255 bytes.
    POCKETREC_BAD_ID_LENGTH = -27,
    /// A row, tag or position is past the last.
    POCKETREC_OUT_OF_RANGE = -28,
    /// Candidates or boosts are not in rising order without repeats.
    POCKETREC_UNSORTED_ROWS = -29,
    /// This build does not give the answers that are stored in the file.
    POCKETREC_SELF_TEST_FAILED = -30,
    /// A query has a mask, rows, tags or boosts, and its `made_for` is not this model's stamp.
    POCKETREC_STALE_FILTER = -31,
    /// A query's novelty is negative or not finite, or a boost is NaN or +INFINITY.
    POCKETREC_BAD_AMOUNT = -32,
    /// A query has `most_per_group`, and the model has no groups.
    POCKETREC_NO_GROUPS = -33,
    /// A home screen names a shelf twice, or one that does not exist.
    POCKETREC_BAD_SHELF = -34,
    /// A page has more items than half of those that the owner's state remembers as shown.
    POCKETREC_PAGE_TOO_LONG = -35,
    /// The slots are not whole sectors with room for what they hold, or the flash's sizes do not suit them.
    POCKETREC_BAD_GEOMETRY = -50,
    /// The file is longer than a slot's room.
    POCKETREC_MODEL_TOO_LONG = -51,
    /// The slots have no model to open, or to roll back to.
    POCKETREC_NO_MODEL = -52,
    /// No update was begun, or an error ended it.
    POCKETREC_NO_UPDATE = -53,
    /// The flash reported success but did not keep a change. It may be worn out.
    POCKETREC_NOT_KEPT = -54,
    /// The owner's state could grow past a slot of the store.
    POCKETREC_SLOT_TOO_SMALL = -55,
    /// Every slot of the store but the spare one has a profile.
    POCKETREC_STORE_FULL = -56,
}

impl From<Error> for pocketrec_status {
    fn from(error: Error) -> Self {
        match error {
            Error::Format(FormatError::Magic { .. }) => POCKETREC_WRONG_MAGIC,
            Error::Format(FormatError::Version { .. } | FormatError::UnknownSection { .. }) => {
                POCKETREC_WRONG_VERSION
            }
            Error::Format(FormatError::Truncated { .. }) => POCKETREC_TRUNCATED,
            Error::Format(FormatError::Checksum { .. }) => POCKETREC_DAMAGED,
            Error::SeenNotBuilt | Error::Format(FormatError::MissingFeatures(_)) => {
                POCKETREC_MISSING_FEATURE
            }
            Error::Storage { .. } => POCKETREC_STORAGE_FAILED,
            Error::ScratchTooSmall { .. } => POCKETREC_SCRATCH_TOO_SMALL,
            Error::BufferTooSmall { .. } => POCKETREC_BUFFER_TOO_SMALL,
            Error::HistoryTooLong { .. } => POCKETREC_HISTORY_TOO_LONG,
            Error::StaleHistory => POCKETREC_STALE_HISTORY,
            Error::StaleFilter => POCKETREC_STALE_FILTER,
            Error::Amount => POCKETREC_BAD_AMOUNT,
            Error::NoGroups => POCKETREC_NO_GROUPS,
            Error::RepeatedShelf => POCKETREC_BAD_SHELF,
            Error::PageTooLong { .. } => POCKETREC_PAGE_TOO_LONG,
            Error::StaleStamp => POCKETREC_STALE_STAMP,
            Error::Rating { .. } => POCKETREC_BAD_RATING,
            Error::IdLength { .. } => POCKETREC_BAD_ID_LENGTH,
            Error::OutOfRange { .. } => POCKETREC_OUT_OF_RANGE,
            Error::UnsortedRows => POCKETREC_UNSORTED_ROWS,
            Error::SelfTest { .. } => POCKETREC_SELF_TEST_FAILED,
            _ => POCKETREC_MALFORMED,
        }
    }
}

/// A step's result as a status.
pub(crate) fn done_or_again(done: bool) -> Outcome {
    if done { Ok(()) } else { Err(POCKETREC_AGAIN) }
}

/// The name of a status, such as "POCKETREC_DAMAGED", as static text. Never null.
#[unsafe(no_mangle)]
pub extern "C" fn pocketrec_status_name(status: i32) -> *const c_char {
    macro_rules! name_among {
        ($($name:ident)*) => {{
            // Fails to compile when a status is left out.
            let _ = |($($name)|*): pocketrec_status| ();
            match status {
                $(_ if status == $name as i32 => concat!(stringify!($name), "\0"),)*
                _ => "not a pocketrec status\0",
            }
        }};
    }
    let name = name_among! {
        POCKETREC_OK POCKETREC_AGAIN POCKETREC_NOT_FOUND POCKETREC_NULL_POINTER
        POCKETREC_MISALIGNED POCKETREC_BAD_LENGTH POCKETREC_BAD_HANDLE POCKETREC_CONFLICT
        POCKETREC_BAD_GEOMETRY POCKETREC_MODEL_TOO_LONG POCKETREC_NO_MODEL POCKETREC_NO_UPDATE
        POCKETREC_NOT_KEPT POCKETREC_SLOT_TOO_SMALL POCKETREC_STORE_FULL POCKETREC_BAD_SHELF
        POCKETREC_PAGE_TOO_LONG
        POCKETREC_NOT_UTF8 POCKETREC_WRONG_MAGIC POCKETREC_WRONG_VERSION POCKETREC_TRUNCATED
        POCKETREC_DAMAGED POCKETREC_MALFORMED POCKETREC_MISSING_FEATURE POCKETREC_STORAGE_FAILED
        POCKETREC_SCRATCH_TOO_SMALL POCKETREC_BUFFER_TOO_SMALL POCKETREC_HISTORY_TOO_LONG
        POCKETREC_STALE_HISTORY POCKETREC_STALE_STAMP POCKETREC_BAD_RATING POCKETREC_BAD_ID_LENGTH
        POCKETREC_OUT_OF_RANGE POCKETREC_UNSORTED_ROWS POCKETREC_SELF_TEST_FAILED
        POCKETREC_STALE_FILTER POCKETREC_BAD_AMOUNT POCKETREC_NO_GROUPS
    };
    name.as_ptr().cast()
}
