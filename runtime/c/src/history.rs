//! The owner's history as the device keeps it.

use core::ffi::c_char;

use pocketrec_runtime::{History, history_bytes, record_bytes};

use crate::caller::{Caller, Handle};
use crate::status::*;

/// A bounded history of ids, which outlives any one model. When it is full the oldest entry
/// leaves; that item is no longer "seen", and may be recommended again.
#[repr(C)]
pub struct pocketrec_history {
    private_words: [u64; 1],
    private_pointers: [usize; 5],
}

impl Handle for pocketrec_history {
    type Holds = History<&'static mut [u8]>;
    const KIND: u8 = 4;
}

// The macros in cbindgen.toml repeat these formulas.
const _: () = assert!(history_bytes(2, 127) == 2 * 133 && record_bytes(2, 128) == 2 * 135 + 19);

/// Sets up an empty history of at most `capacity` entries. See POCKETREC_HISTORY_BYTES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_history_init(
    history: *mut pocketrec_history,
    buffer: *mut u8,
    buffer_bytes: usize,
    capacity: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.hold(history, History::new(c.array_mut(buffer, buffer_bytes)?, capacity)))
}

/// Makes `id` the newest entry. A rating that it already has stays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_history_add(
    history: *mut pocketrec_history,
    id: *const c_char,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| Ok(c.get_mut(history)?.add(c.text(id)?)?))
}

/// Makes `id` the newest entry, with this rating on the training log's scale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_history_rate(
    history: *mut pocketrec_history,
    id: *const c_char,
    rating: f32,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| Ok(c.get_mut(history)?.rate(c.text(id)?, rating)?))
}

/// Forgets `id` and wipes its bytes, or returns POCKETREC_NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_history_remove(
    history: *mut pocketrec_history,
    id: *const c_char,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.get_mut(history)?.remove(c.text(id)?).then_some(()).ok_or(POCKETREC_NOT_FOUND))
}

/// Forgets everything and wipes the buffer. Saved records are the caller's to erase.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_history_erase(
    history: *mut pocketrec_history,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| c.get_mut(history).map(History::erase))
}

/// How many entries it holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_history_len(
    history: *const pocketrec_history,
    len: *mut usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| c.give(len, c.get(history)?.len()))
}

/// Copies out the entry at `position`, where 0 is the oldest. `rating` is NaN if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_history_get(
    history: *const pocketrec_history,
    position: usize,
    id: *mut c_char,
    id_size: usize,
    rating: *mut f32,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let event =
            c.get(history).and_then(|held| held.iter().nth(position).ok_or(POCKETREC_OUT_OF_RANGE));
        c.give_text(id, id_size, event.map(|event| event.id))?;
        c.give(rating, event?.rating.unwrap_or(f32::NAN))
    })
}

/// Writes a checksummed record to `out`, and its length to `written`. See POCKETREC_RECORD_BYTES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_history_save(
    history: *const pocketrec_history,
    out: *mut u8,
    size: usize,
    written: *mut usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.give(written, c.get(history)?.save(c.array_mut(out, size)?)?.len()))
}

/// Replaces the entries with a saved record's; bytes after the record are ignored. On an error the
/// history stays as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_history_restore(
    history: *mut pocketrec_history,
    record: *const u8,
    size: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| Ok(c.get_mut(history)?.restore(c.array(record, size)?)?))
}
