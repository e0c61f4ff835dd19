//! One owner's state: events go in, and it is saved and restored as bytes.

use core::ffi::c_char;

use pocketrec_runtime::{Interaction, Owner, OwnerSize};

use crate::ask::{pocketrec_item, pocketrec_list, pocketrec_query};
use crate::caller::{Caller, Handle};
use crate::history::pocketrec_interaction;
use crate::open::pocketrec_model;
use crate::status::*;

/// What a device knows of one owner: the history, what was shown, and what was taken. It is keyed
/// by id. Give each call the model in use, and it follows an update by itself.
#[repr(C)]
pub struct pocketrec_owner {
    private_words: [u32; 42],
    private_pointers: [usize; 22],
}

impl Handle for pocketrec_owner {
    type Holds = Owner<'static>;
    const KIND: u8 = 7;
}

/// How much a pocketrec_owner holds.
#[repr(C)]
pub struct pocketrec_owner_size {
    /// The items in the history.
    pub history: usize,
    /// The longest id.
    pub id_bytes: usize,
    /// The items that have left the history and are still kept out of lists; usually 2 * `history`.
    pub evicted: usize,
    /// The items that are remembered as shown; usually 60. One page holds half as many at most, and
    /// the pages of one visit this many at most.
    pub shown: usize,
    /// The encoder's sums that are kept between queries; usually 0. See POCKETREC_SUM_WORDS.
    pub sum_words: usize,
}

// The macros in cbindgen.toml repeat these formulas.
const _: () = {
    let size = OwnerSize { sum_words: 7, ..OwnerSize::new(50, 11) };
    assert!(size.saved_bytes() == 92 + 8 * 60 + 50 * 20 + 100 * 21 / 16 + 16);
    assert!(size.bytes() == size.saved_bytes() + 16 * 50 + 4 * 7 + 60 / 2 * 15 + 11 - 73);
};

impl Caller {
    fn set_up(
        self,
        owner: *mut pocketrec_owner,
        memory: (*mut u8, usize),
        size: OwnerSize,
    ) -> Outcome {
        self.clear(owner)?;
        self.hold(owner, Owner::new(self.array_mut(memory.0, memory.1)?, size)?)
    }
}

/// Sets up an owner who has done nothing yet, in POCKETREC_OWNER_BYTES(history, id_bytes) of memory
/// at any address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_init(
    owner: *mut pocketrec_owner,
    memory: *mut u8,
    memory_bytes: usize,
    history: usize,
    id_bytes: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.set_up(owner, (memory, memory_bytes), OwnerSize::new(history, id_bytes)))
}

/// Like pocketrec_owner_init, with every size given. See POCKETREC_OWNER_BYTES_WITH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_init_with(
    owner: *mut pocketrec_owner,
    memory: *mut u8,
    memory_bytes: usize,
    size: *const pocketrec_owner_size,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let &pocketrec_owner_size { history, id_bytes, evicted, shown, sum_words } = c.one(size)?;
        let size = OwnerSize { history, id_bytes, evicted, shown, sum_words };
        c.set_up(owner, (memory, memory_bytes), size)
    })
}

/// Takes in what the owner did. If a shelf has just shown the item, it counts as taken. A rating
/// outside the model's scale is refused, and nothing changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_record(
    owner: *mut pocketrec_owner,
    model: *const pocketrec_model,
    interaction: *const pocketrec_interaction,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let interaction = c.interaction(c.one(interaction)?)?;
        Ok(c.get_mut(owner)?.record(&mut c.model(model)?, interaction)?)
    })
}

/// The owner had `id`, in a new step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_add(
    owner: *mut pocketrec_owner,
    model: *const pocketrec_model,
    id: *const c_char,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        Ok(c.get_mut(owner)?.record(&mut c.model(model)?, Interaction::had(c.text(id)?))?)
    })
}

/// Forgets `id`, or returns POCKETREC_NOT_FOUND. The next pocketrec_store_save wipes it from the
/// flash too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_remove(
    owner: *mut pocketrec_owner,
    id: *const c_char,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.get_mut(owner)?.remove(c.text(id)?).then_some(()).ok_or(POCKETREC_NOT_FOUND))
}

/// Forgets the history and what was shown, and keeps the counts: for a kiosk's next customer. A store
/// may hold the old ids for a while yet, which pocketrec_owner_erase prevents.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_clear_history(
    owner: *mut pocketrec_owner,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| c.get_mut(owner).map(Owner::clear_history))
}

/// Forgets everything, and wipes the ids from memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_erase(owner: *mut pocketrec_owner) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| c.get_mut(owner).map(Owner::erase))
}

/// Copies out the history's entry at `position`, where 0 is the oldest, or returns
/// POCKETREC_OUT_OF_RANGE. The interaction's `id` then points to `id`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_get(
    owner: *const pocketrec_owner,
    position: usize,
    id: *mut c_char,
    id_size: usize,
    interaction: *mut pocketrec_interaction,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.give(
            interaction,
            c.give_entry(c.get(owner).map(Owner::history), position, (id, id_size))?,
        )
    })
}

/// Writes the whole state to `out` with a checksum, and its length to `written`. See
/// POCKETREC_OWNER_SAVED_BYTES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_save(
    owner: *const pocketrec_owner,
    out: *mut u8,
    size: usize,
    written: *mut usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.give(written, c.get(owner)?.save(c.array_mut(out, size)?)?.len()))
}

/// Replaces the state with a saved one, or with a saved history of any release. Bytes after it are
/// ignored. On an error the state stays as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_restore(
    owner: *mut pocketrec_owner,
    saved: *const u8,
    size: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| Ok(c.get_mut(owner)?.restore(c.array(saved, size)?)?))
}

/// pocketrec_recommend for this owner. The list is no shelf: it does not count as shown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_recommend(
    owner: *mut pocketrec_owner,
    model: *const pocketrec_model,
    query: *const pocketrec_query,
    scratch: *mut u8,
    scratch_bytes: usize,
    list: *mut pocketrec_list,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.answer((model, query), (scratch, scratch_bytes), list, |model, query, scratch, room| {
            Ok(c.get_mut(owner)?.recommend(model, query, scratch, room)?)
        })
    })
}

/// pocketrec_similar, without the items that this owner has had or does not want.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_similar(
    owner: *mut pocketrec_owner,
    model: *const pocketrec_model,
    row: u32,
    query: *const pocketrec_query,
    scratch: *mut u8,
    scratch_bytes: usize,
    list: *mut pocketrec_list,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.answer((model, query), (scratch, scratch_bytes), list, |model, query, scratch, room| {
            Ok(c.get_mut(owner)?.similar(model, row, query, scratch, room)?)
        })
    })
}

/// pocketrec_because for this owner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_because(
    owner: *mut pocketrec_owner,
    model: *const pocketrec_model,
    row: u32,
    scratch: *mut u8,
    scratch_bytes: usize,
    reason: *mut pocketrec_item,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let (mut model, scratch) = (c.model(model)?, c.array_mut(scratch, scratch_bytes)?);
        let resolved = c.get_mut(owner)?.resolved(&mut model)?;
        let found = model.because(resolved, row, scratch)?.ok_or(POCKETREC_NOT_FOUND)?;
        c.give(reason, pocketrec_item { row: found.row, score: found.lift })
    })
}
