//! A history of ids, turned into one model's rows.

use core::ffi::c_char;

use pocketrec_runtime::{Entry, Event, Resolved};

use crate::caller::{Caller, Handle};
use crate::history::pocketrec_history;
use crate::open::pocketrec_model;
use crate::status::*;

/// A history in one model's terms. It serves any number of queries until either changes.
#[repr(C)]
pub struct pocketrec_resolved {
    private_words: [u64; 4],
    private_pointers: [usize; 3],
}

impl Handle for pocketrec_resolved {
    type Holds = Resolved<'static>;
    const KIND: u8 = 5;
}

/// Room for one entry of a pocketrec_resolved.
#[repr(C)]
pub struct pocketrec_entry {
    room: [u32; 4],
}

const _: () = assert!(size_of::<Entry>() == size_of::<pocketrec_entry>());

/// One item that the owner had.
#[repr(C)]
pub struct pocketrec_event {
    /// Its id, exactly as in the training log.
    pub id: *const c_char,
    /// Whether `rating` is set.
    pub rated: bool,
    /// On the training log's scale.
    pub rating: f32,
}

/// Looks up a stored history. Ids that the model lacks are skipped and counted; `entries` needs
/// room for the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_resolve(
    resolved: *mut pocketrec_resolved,
    model: *const pocketrec_model,
    history: *const pocketrec_history,
    entries: *mut pocketrec_entry,
    capacity: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.clear(resolved)?;
        let entries = c.array_mut(entries.cast::<Entry>(), capacity)?;
        c.hold(resolved, c.model(model)?.resolve(c.get(history)?.iter(), entries)?)
    })
}

/// Like pocketrec_resolve, for a history that the caller keeps: `count` events, oldest first. An
/// id's last mention wins. Only `entries` stays lent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_resolve_events(
    resolved: *mut pocketrec_resolved,
    model: *const pocketrec_model,
    events: *const pocketrec_event,
    count: usize,
    entries: *mut pocketrec_entry,
    capacity: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.clear(resolved)?;
        let entries = c.array_mut(entries.cast::<Entry>(), capacity)?;
        let events = c.array(events, count)?.iter().map(|event| {
            Ok(Event { id: c.text(event.id)?, rating: event.rated.then_some(event.rating) })
        });
        events.clone().try_for_each(|event: Outcome<_>| event.map(drop))?;
        c.hold(resolved, c.model(model)?.resolve(events.flatten(), entries)?)
    })
}

/// How many distinct items of the history the model has, and how many ids it lacks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_resolved_counts(
    resolved: *const pocketrec_resolved,
    known: *mut usize,
    unknown: *mut usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let resolved = c.get(resolved)?;
        c.give(known, resolved.known())?;
        c.give(unknown, resolved.unknown())
    })
}

/// Says whose history this is, for a model trained with --keep-users. Anyone whom the file lacks
/// gets POCKETREC_NOT_FOUND, and is served as a stranger.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_identify(
    model: *const pocketrec_model,
    resolved: *mut pocketrec_resolved,
    user: *const c_char,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let known = c.model(model)?.identify(c.get_mut(resolved)?, c.text(user)?)?;
        known.then_some(()).ok_or(POCKETREC_NOT_FOUND)
    })
}
