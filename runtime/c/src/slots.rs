//! Two slots for a model, so that power may fail at any moment of an update.

use core::ffi::{c_int, c_void};

use pocketrec_runtime::slot_logic::geometry::Geometry;
use pocketrec_runtime::slot_logic::state::{Reader, RecordBytes, State};
use pocketrec_runtime::slot_logic::tasks::{
    Begin, Change, Commit, GiveUpBoth, Resume, RollBack, Step, Task, Trial, Write,
};
use pocketrec_runtime::{Model, Slot, SlotError, Source, Stamp};

use crate::caller::{Caller, Handle};
use crate::open::pocketrec_model;
use crate::status::*;
use crate::storage::{Storage, pocketrec_reader};

/// A NOR flash and the place of some slots in it: two for models, or those of a pocketrec_store.
/// Set `bytes`, or `read` and `reader`, or all three. A store needs no `reader`.
/// The functions return 0 when they have finished and succeeded, and must not call pocketrec.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pocketrec_flash {
    /// The first slot's address, as the functions below count. The others follow it.
    pub start: u32,
    /// The length of each slot, in whole sectors. For models, see POCKETREC_SLOT_BYTES.
    pub slot_bytes: u32,
    /// The bytes in one erase.
    pub sector_bytes: u32,
    /// The fewest bytes in one write. It must divide 256.
    pub write_bytes: u32,
    /// Erases the sector that starts at `address`.
    pub erase: Option<unsafe extern "C" fn(context: *mut c_void, address: u32) -> c_int>,
    /// Writes up to 256 erased bytes. `address` and `len` are multiples of `write_bytes`, and
    /// `bytes` is on a 4-byte boundary.
    pub write: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            address: u32,
            bytes: *const u8,
            len: usize,
        ) -> c_int,
    >,
    /// Where `start` appears in memory, if the flash is mapped. Models are then scored in place.
    pub bytes: *const c_void,
    /// Reads as in pocketrec_storage, but from an address. With `bytes` too, it reads only to find
    /// and check models, which is where a flash with ECC can fail.
    pub read: Option<
        unsafe extern "C" fn(context: *mut c_void, address: u32, out: *mut u8, len: usize) -> c_int,
    >,
    /// The buffer that `read` fills.
    pub reader: *mut pocketrec_reader,
    /// If set, runs after each step of a model's check and self-test, such as to feed a watchdog.
    pub between_steps: Option<unsafe extern "C" fn(context: *mut c_void)>,
    /// Passed to each function.
    pub context: *mut c_void,
}

/// Two slots for a model, and any update that is under way.
#[repr(C)]
pub struct pocketrec_slots {
    private_words: [u32; 86],
    private_pointers: [usize; 8],
}

impl Handle for pocketrec_slots {
    type Holds = (State, Flash);
    const KIND: u8 = 32;
}

#[derive(Clone, Copy)]
pub(crate) struct Flash(pub Caller, pub pocketrec_flash);

impl Flash {
    /// These bytes in memory.
    fn mapped(&self, address: u32, len: u32) -> Outcome<Storage> {
        let Self(c, flash) = self;
        let slots = c.array(flash.bytes.cast::<u8>(), 2 * flash.slot_bytes as usize)?;
        let bytes = slots.get((address - flash.start) as usize..);
        #[allow(clippy::useless_conversion, reason = "the type depends on a feature")]
        Ok(bytes.and_then(|bytes| bytes.get(..len as usize)).unwrap_or_default().into())
    }

    /// These bytes through `read`, or in memory if there is no such function.
    fn guarded(&self, address: u32, len: u32) -> Outcome<Storage> {
        let Self(c, flash) = self;
        match flash.read {
            Some(read) => c.external(read, flash.context, flash.reader, address, len as usize),
            None => self.mapped(address, len),
        }
    }

    pub fn change(&self, change: Change<'_>) -> Outcome {
        let pocketrec_flash { erase, write, context, .. } = self.1;
        let (erase, write) = erase.zip(write).ok_or(POCKETREC_NULL_POINTER)?;
        // SAFETY: these are the caller's functions and context, and `bytes` has the length stated.
        let status = unsafe {
            match change {
                Change::Erase(sector) => erase(context, sector.start),
                Change::Write(address, bytes) => {
                    write(context, address, bytes.as_ptr(), bytes.len())
                }
            }
        };
        if status == 0 { Ok(()) } else { Err(POCKETREC_STORAGE_FAILED) }
    }

    fn trial(self, scratch: &mut [u8]) -> Trial<'_, impl FnMut()> {
        let pocketrec_flash { between_steps, context, .. } = self.1;
        // SAFETY: this is the caller's function and context.
        let between_steps =
            move || between_steps.into_iter().for_each(|call| unsafe { call(context) });
        Trial { scratch, between_steps }
    }
}

impl Reader for Flash {
    type Error = pocketrec_status;
    // The type that every model has, so that the library holds the scoring code once.
    type Source<'a> = Storage;

    fn record(&mut self, address: u32) -> Outcome<RecordBytes> {
        let len = size_of::<RecordBytes>();
        let mut storage = self.guarded(address, len as u32)?;
        let words = Source::read(&mut storage, 0, len)?.as_chunks().0;
        words.first_chunk().copied().ok_or(POCKETREC_STORAGE_FAILED)
    }

    fn source(&mut self, address: u32, len: u32) -> Storage {
        // pocketrec_slots_init has checked all that could fail.
        #[allow(clippy::useless_conversion, reason = "the type depends on a feature")]
        self.guarded(address, len).unwrap_or(<&[u8]>::default().into())
    }
}

impl From<SlotError<pocketrec_status>> for pocketrec_status {
    fn from(error: SlotError<pocketrec_status>) -> Self {
        match error {
            SlotError::Flash(status) => status,
            SlotError::Model(error) => error.into(),
            SlotError::TooLong { .. } => POCKETREC_MODEL_TOO_LONG,
            SlotError::Empty => POCKETREC_NO_MODEL,
            SlotError::NoUpdate => POCKETREC_NO_UPDATE,
            SlotError::NotKept => POCKETREC_NOT_KEPT,
            _ => POCKETREC_BAD_GEOMETRY,
        }
    }
}

impl Caller {
    fn run<T: Task>(
        self,
        slots: *mut pocketrec_slots,
        task: impl FnOnce(Flash) -> T,
    ) -> Outcome<T::Output> {
        let (state, flash) = self.get_mut(slots)?;
        let mut task = task(*flash);
        loop {
            match task.next(state, flash)? {
                Step::Make(change) => flash.change(change)?,
                Step::Done(output) => return Ok(output),
            }
        }
    }

    fn active(self, slots: *mut pocketrec_slots) -> Outcome<Slot> {
        let (state, flash) = self.get_mut(slots)?;
        state.active(flash)?.ok_or(POCKETREC_NO_MODEL)
    }
}

/// Sets up two slots. This does not touch the flash, and `flash` itself need not be kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_slots_init(
    slots: *mut pocketrec_slots,
    flash: *const pocketrec_flash,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.clear(slots)?;
        let flash = Flash(c, *c.one(flash)?);
        let pocketrec_flash { start, slot_bytes, write_bytes, sector_bytes, .. } = flash.1;
        let geometry = Geometry::new(start, slot_bytes, usize::MAX, write_bytes, sector_bytes)
            .filter(|_| sector_bytes.is_multiple_of(4))
            .ok_or(POCKETREC_BAD_GEOMETRY)?;
        flash.1.erase.zip(flash.1.write).ok_or(POCKETREC_NULL_POINTER)?;
        flash.guarded(start, slot_bytes)?;
        c.hold(slots, (State::new(geometry), flash))
    })
}

/// The longest model that a slot holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_slots_room(
    slots: *const pocketrec_slots,
    room: *mut u32,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| c.give(room, c.get(slots)?.0.geometry.room()))
}

/// The flash address and stamp of the newest committed model that this library can open, or
/// POCKETREC_NO_MODEL. With sectors over 8 KB, the first call checks the whole model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_slots_active(
    slots: *mut pocketrec_slots,
    address: *mut u32,
    stamp: *mut u32,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let slot = c.active(slots)?;
        c.give(address, slot.address)?;
        c.give(stamp, slot.stamp.0)
    })
}

/// Opens that model. It stays usable through one update: open the new one after a commit or a
/// rollback, and before the next pocketrec_slots_begin.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_slots_open(
    slots: *mut pocketrec_slots,
    model: *mut pocketrec_model,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let Slot { address, stamp, .. } = c.active(slots)?;
        let (state, flash) = c.get(slots)?;
        let len = state.geometry.rest_of_slot(address);
        let storage = if flash.1.bytes.is_null() {
            flash.guarded(address, len)
        } else {
            flash.mapped(address, len)
        };
        c.hold(model, Model::reopen(storage?, stamp)?)
    })
}

/// Starts an update, which gives up the model before the active one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_slots_begin(slots: *mut pocketrec_slots) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| c.run(slots, |_| Begin::default()))
}

/// Goes on with an update that a dropped link or a power cut left unfinished, and sets `offset` to
/// where in the file to write from. `stamp` names the file: it is the little-endian word at byte 12.
/// For any other file this is pocketrec_slots_begin, and `offset` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_slots_resume(
    slots: *mut pocketrec_slots,
    stamp: u32,
    offset: *mut u32,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.give(offset, 0)?;
        c.give(offset, c.run(slots, |_| Resume::new(Stamp(stamp)))?)
    })
}

/// The flash address of the file that is arriving, or POCKETREC_NO_UPDATE. After a restart, read what
/// pocketrec_slots_resume has kept from there, to take it into a signature's hash.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_slots_incoming_address(
    slots: *const pocketrec_slots,
    address: *mut u32,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.give(address, c.get(slots)?.0.incoming_address().ok_or(POCKETREC_NO_UPDATE)?))
}

/// Takes the file's next bytes, in pieces of any length. A flash error ends the update, and so does
/// POCKETREC_MODEL_TOO_LONG.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_slots_write(
    slots: *mut pocketrec_slots,
    bytes: *const c_void,
    len: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let bytes = c.array(bytes.cast(), len)?;
        c.run(slots, |_| Write::new(bytes))
    })
}

/// Checks the file as the flash now holds it, runs its self-test, and only then makes it the active
/// model. Verify any signature before this. Lend the scratch that queries will get: a model that
/// needs more is then refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_slots_commit(
    slots: *mut pocketrec_slots,
    scratch: *mut u8,
    scratch_bytes: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let scratch = c.array_mut(scratch, scratch_bytes)?;
        c.run(slots, |flash| Commit::new(flash.trial(scratch))).map(drop)
    })
}

/// Returns to the model before the active one, if it is still there and passes as in a commit. The
/// active model is given up for good.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_slots_roll_back(
    slots: *mut pocketrec_slots,
    scratch: *mut u8,
    scratch_bytes: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let scratch = c.array_mut(scratch, scratch_bytes)?;
        c.run(slots, |flash| RollBack::new(flash.trial(scratch))).map(drop)
    })
}

/// Gives up the models in both slots, for firmware that has one linked in. pocketrec_slots_open then
/// gives POCKETREC_NO_MODEL, as it did before the first update.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_slots_roll_back_to_linked(
    slots: *mut pocketrec_slots,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| c.run(slots, |_| GiveUpBoth::default()))
}
