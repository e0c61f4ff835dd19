//! The owner's history as the device keeps it.

use core::ffi::c_char;

use pocketrec_runtime::{History, Interaction, history_bytes, record_bytes, seen_bytes};

use crate::caller::{Caller, Handle};
use crate::status::*;

/// A bounded history of ids, which outlives any one model. It holds each item once, with any
/// rating, how often it was had and how many steps ago. When it is full the oldest entry is evicted.
#[repr(C)]
pub struct pocketrec_history {
    private_words: [u32; 6],
    private_pointers: [usize; 7],
}

impl Handle for pocketrec_history {
    type Holds = History<&'static mut [u8]>;
    const KIND: u8 = 4;
}

// The macros in cbindgen.toml repeat these formulas.
const _: () = assert!(history_bytes(2, 127) == 2 * 136 && record_bytes(2, 128) == 2 * 138 + 19);
const _: () = assert!(seen_bytes(1000) == 1000 * 21 / 16 + 16);

/// What the owner did with one item. With only `id` set, they had it once, in a new step.
#[repr(C)]
pub struct pocketrec_interaction {
    /// Its id, exactly as in the training log.
    pub id: *const c_char,
    /// On the training log's scale.
    pub rating: f32,
    /// How many times it was had, such as a number of plays. 0 means once, unless `rated` or
    /// `not_interested` is set: then it is only an opinion.
    pub count: u16,
    /// Whether `rating` is set.
    pub rated: bool,
    /// Whether the owner asked not to be offered it. No step passes.
    pub not_interested: bool,
    /// Whether it happened together with the interaction before, as in one basket.
    pub same_step: bool,
}

impl Caller {
    pub fn interaction<'a>(self, given: &pocketrec_interaction) -> Outcome<Interaction<&'a str>> {
        let &pocketrec_interaction { id, rating, count, rated, not_interested, same_step } = given;
        Ok(Interaction {
            id: self.text(id)?,
            rating: rated.then_some(rating),
            not_interested,
            count: count.max((!rated && !not_interested).into()),
            steps: (!same_step && !not_interested).into(),
        })
    }

    /// Copies out a history's entry. Its `id` then points to `id`.
    pub fn give_entry(
        self,
        history: Outcome<&History<&mut [u8]>>,
        position: usize,
        (id, id_size): (*mut c_char, usize),
    ) -> Outcome<pocketrec_interaction> {
        let entry =
            history.and_then(|held| held.iter().nth(position).ok_or(POCKETREC_OUT_OF_RANGE));
        self.give_text(id, id_size, entry.map(|entry| entry.id))?;
        let Interaction { rating, count, not_interested, steps, .. } = entry?;
        let (rated, rating, same_step) = (rating.is_some(), rating.unwrap_or(0.0), steps == 0);
        Ok(pocketrec_interaction { id, rating, count, rated, not_interested, same_step })
    }
}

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

/// Like pocketrec_history_init, with the last `seen_bytes` of the buffer set aside for a compact
/// record of the items that are evicted. See POCKETREC_SEEN_BYTES and a query's `seen`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_history_init_with_seen(
    history: *mut pocketrec_history,
    buffer: *mut u8,
    buffer_bytes: usize,
    capacity: usize,
    seen_bytes: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let buffer = c.array_mut(buffer, buffer_bytes)?;
        c.hold(history, History::with_seen(buffer, capacity, seen_bytes)?)
    })
}

/// The share of the items that the owner never had which the record of evicted items leaves out
/// by mistake. It is 1 in 16 at most.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_history_seen_error_rate(
    history: *const pocketrec_history,
    rate: *mut f32,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| c.give(rate, c.get(history)?.seen().error_rate()))
}

/// Makes an item the newest entry. Its count adds to any that the item has, and a rating replaces
/// the one before.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_history_record(
    history: *mut pocketrec_history,
    interaction: *const pocketrec_interaction,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| Ok(c.get_mut(history)?.record(c.interaction(c.one(interaction)?)?)?))
}

/// Keeps `id` out of every list, and lowers the items most like it, on any model. This lasts until
/// the owner has the item or rates it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_history_not_interested(
    history: *mut pocketrec_history,
    id: *const c_char,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| Ok(c.get_mut(history)?.not_interested(c.text(id)?)?))
}

/// The owner had `id`, in a new step. A rating that it already has stays.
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
        let entry = c.give_entry(c.get(history), position, (id, id_size))?;
        c.give(rating, if entry.rated { entry.rating } else { f32::NAN })
    })
}

/// Like pocketrec_history_get, with all that is held of the entry. Its `id` then points to `id`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_history_get_interaction(
    history: *const pocketrec_history,
    position: usize,
    id: *mut c_char,
    id_size: usize,
    interaction: *mut pocketrec_interaction,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.give(interaction, c.give_entry(c.get(history), position, (id, id_size))?))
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
