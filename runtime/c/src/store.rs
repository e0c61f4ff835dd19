//! Owners' states in NOR flash.

use core::ops::Range;

use pocketrec_runtime::StoreError;
use pocketrec_runtime::slot_logic::tasks::Change;
use pocketrec_runtime::store_logic::{self, Region, Sizes};

use crate::caller::{Caller, Handle};
use crate::owner::pocketrec_owner;
use crate::slots::{Flash, pocketrec_flash};
use crate::status::*;

/// The states of several owners in NOR flash. Wear is levelled, and a power cut loses only the save
/// that was under way.
#[repr(C)]
pub struct pocketrec_store {
    private_words: [u32; 11],
    private_pointers: [usize; 8],
}

impl Handle for pocketrec_store {
    type Holds = Region<Flash>;
    const KIND: u8 = 33;
}

impl store_logic::Flash for Flash {
    type Error = pocketrec_status;

    fn read(&mut self, address: u32, out: &mut [u8]) -> Outcome {
        let Self(c, pocketrec_flash { read, context, bytes, start, .. }) = *self;
        let Some(read) = read else {
            let mapped = bytes.cast::<u8>().wrapping_add((address - start) as usize);
            c.array(mapped, out.len())?.iter().zip(out).for_each(|(from, to)| *to = *from);
            return Ok(());
        };
        // SAFETY: this is the caller's function and context, and `out` has the length stated.
        let status = unsafe { read(context, address, out.as_mut_ptr(), out.len()) };
        if status == 0 { Ok(()) } else { Err(POCKETREC_STORAGE_FAILED) }
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Outcome {
        self.change(Change::Write(address, bytes))
    }

    fn erase(&mut self, sector: Range<u32>) -> Outcome {
        self.change(Change::Erase(sector))
    }
}

impl From<StoreError<pocketrec_status>> for pocketrec_status {
    fn from(error: StoreError<pocketrec_status>) -> Self {
        match error {
            StoreError::Flash(status) => status,
            StoreError::State(error) => error.into(),
            StoreError::SlotTooSmall { .. } => POCKETREC_SLOT_TOO_SMALL,
            StoreError::Full { .. } => POCKETREC_STORE_FULL,
            StoreError::NotKept => POCKETREC_NOT_KEPT,
            _ => POCKETREC_BAD_GEOMETRY,
        }
    }
}

/// Sets up a store of `slots` slots, for one profile fewer than that. Keep its place and sizes from
/// one firmware to the next. This does not touch the flash, and `flash` itself need not be kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_store_init(
    store: *mut pocketrec_store,
    flash: *const pocketrec_flash,
    slots: u32,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.clear(store)?;
        let flash = *c.one(flash)?;
        let is_readable = flash.read.is_some() || !flash.bytes.is_null();
        flash.erase.zip(flash.write).filter(|_| is_readable).ok_or(POCKETREC_NULL_POINTER)?;
        let (write, sector) = (flash.write_bytes, flash.sector_bytes);
        let sizes = Sizes { read: 4, write, sector, capacity: usize::MAX };
        c.hold(store, Region::new(Flash(c, flash), sizes, flash.start, flash.slot_bytes, slots)?)
    })
}

/// Makes `owner` the stored state of a profile. If there is none, `owner` is erased and the result
/// is POCKETREC_NOT_FOUND. This also finishes any erasing that a power cut interrupted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_store_load(
    store: *mut pocketrec_store,
    profile: u32,
    owner: *mut pocketrec_owner,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.get_mut(store)?.load(profile, c.get_mut(owner)?)?.then_some(()).ok_or(POCKETREC_NOT_FOUND)
    })
}

/// Stores `owner` as a profile. Call it after each event and each page: it writes only what has
/// changed, and now and then the whole state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_store_save(
    store: *mut pocketrec_store,
    profile: u32,
    owner: *mut pocketrec_owner,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| Ok(c.get_mut(store)?.save(profile, c.get_mut(owner)?)?))
}

/// Erases every sector that holds any of a profile's bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_store_erase(
    store: *mut pocketrec_store,
    profile: u32,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| Ok(c.get_mut(store)?.erase(profile)?))
}

/// The lowest stored profile from `least` on, or POCKETREC_NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_store_next_profile(
    store: *mut pocketrec_store,
    least: u32,
    profile: *mut u32,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.give(profile, c.get_mut(store)?.next_profile(least)?.ok_or(POCKETREC_NOT_FOUND)?)
    })
}
