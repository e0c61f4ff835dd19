//! The home screen.

use pocketrec_runtime::{Counts, Home, ShelfKind};

use crate::ask::pocketrec_query;
use crate::caller::Caller;
use crate::open::pocketrec_model;
use crate::owner::pocketrec_owner;
use crate::status::*;

/// A shelf: the best items for the whole history, or the popular ones for a new owner.
pub const POCKETREC_SHELF_FOR_YOU: u8 = 1;
/// A shelf: items like one that the owner lately had and liked.
pub const POCKETREC_SHELF_BECAUSE: u8 = 2;
/// A shelf: the next unread volume of each series that the owner is reading, the latest first.
pub const POCKETREC_SHELF_SERIES: u8 = 3;
/// A shelf: items of the history that the owner is likely to want again.
pub const POCKETREC_SHELF_AGAIN: u8 = 4;
/// A shelf: the items that are new in the catalogue and suit the owner best.
pub const POCKETREC_SHELF_NEW: u8 = 5;
/// A shelf: what goes with the items of the history's newest step, such as a kiosk's basket.
pub const POCKETREC_SHELF_BASKET: u8 = 6;
/// How many kinds of shelf there are.
pub const POCKETREC_SHELVES: usize = 6;

const _: () = {
    use ShelfKind::*;
    let numbers = [ForYou as u8, Because as u8, Series as u8, Again as u8, New as u8, Basket as u8];
    let [a, b, c, d, e, f] = numbers;
    assert!(a + 1 == POCKETREC_SHELF_FOR_YOU && b + 1 == POCKETREC_SHELF_BECAUSE);
    assert!(c + 1 == POCKETREC_SHELF_SERIES && d + 1 == POCKETREC_SHELF_AGAIN);
    assert!(e + 1 == POCKETREC_SHELF_NEW && f + 1 == POCKETREC_SHELF_BASKET);
};

/// The home screen that is wanted. All zeros, like a null pointer, asks for six items on each of
/// series, for you, because, again and new.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pocketrec_home {
    /// POCKETREC_SHELF constants in the order to show them, and then zeros.
    pub shelves: [u8; POCKETREC_SHELVES],
    /// The most items on each; 0 for 6.
    pub per_shelf: u16,
    /// Any number that changes once a day, or 0 without a clock. With it, all of a day's visits count
    /// as one showing, so the screen holds still until the owner does something.
    pub day: u32,
    /// Filters and shaping for every shelf, or null. A limit on groups holds across the whole page.
    pub query: *const pocketrec_query,
}

/// One shelf of a page.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pocketrec_shelf {
    /// The rows of its items, best first. They lie in the page's `rows`.
    pub rows: *const u32,
    /// For POCKETREC_SHELF_BECAUSE, the row of the item that the owner had.
    pub because: u32,
    /// How many items it has: at least one.
    pub len: u16,
    /// One of the POCKETREC_SHELF constants.
    pub kind: u8,
    /// For POCKETREC_SHELF_FOR_YOU: there was nothing to go on, so these are the popular items.
    pub popular: bool,
}

/// A page. The caller sets `rows` and `capacity`, and a call sets the rest.
#[repr(C)]
pub struct pocketrec_page {
    /// A place for each item that is asked for.
    pub rows: *mut u32,
    /// How many places there are.
    pub capacity: usize,
    /// How many shelves have something to show; 0 after an error.
    pub len: usize,
    /// Those shelves, in the order that was asked for.
    pub shelves: [pocketrec_shelf; POCKETREC_SHELVES],
}

/// How many items a kind of shelf has shown, and how many of those the owner then had.
#[repr(C)]
pub struct pocketrec_counts {
    /// An item counts once for each day on which it is shown, or without a clock for each visit.
    pub shown: u32,
    /// The items that were had while they were last on this shelf, or a day or visit later.
    pub taken: u32,
}

fn kind_of(number: u8) -> Outcome<ShelfKind> {
    ShelfKind::ALL.get(usize::from(number).wrapping_sub(1)).copied().ok_or(POCKETREC_BAD_SHELF)
}

impl Caller {
    #[inline(never)]
    fn page(
        self,
        (owner, model): (*mut pocketrec_owner, *const pocketrec_model),
        home: *const pocketrec_home,
        (scratch, scratch_bytes): (*mut u8, usize),
        page: *mut pocketrec_page,
        is_first: bool,
    ) -> Outcome {
        let page = self.one_mut(page)?;
        page.len = 0;
        let usual =
            pocketrec_home { shelves: [0; _], per_shelf: 0, day: 0, query: core::ptr::null() };
        let asked = if home.is_null() { usual } else { self.copy(home)? };
        let (mut kinds, mut count) = (ShelfKind::ALL, 0);
        for (kind, &number) in kinds.iter_mut().zip(asked.shelves.iter().filter(|&&own| own != 0)) {
            (*kind, count) = (kind_of(number)?, count + 1);
        }
        let (predicate, mut home) = (self.predicate(asked.query), Home::default());
        home.query = self.query(asked.query, self.get(model)?.stamp(), &predicate)?;
        home.shelves = kinds.get(..count).filter(|_| count > 0).unwrap_or(home.shelves);
        home.per_shelf = if asked.per_shelf > 0 { asked.per_shelf.into() } else { home.per_shelf };
        home.day = asked.day;

        let (owner, scratch) = (self.get_mut(owner)?, self.array_mut(scratch, scratch_bytes)?);
        let rows = self.array_mut(page.rows, page.capacity)?;
        let model = &mut self.get(model)?.clone();
        let found = match is_first {
            true => owner.home(model, &home, scratch, rows)?,
            false => owner.next_page(model, &home, scratch, rows)?,
        };
        for (out, shelf) in page.shelves.iter_mut().zip(found.shelves()) {
            *out = pocketrec_shelf {
                rows: shelf.rows.as_ptr(),
                because: shelf.because.unwrap_or(0),
                len: shelf.rows.len() as u16,
                kind: shelf.kind as u8 + 1,
                popular: shelf.popular,
            };
            page.len += 1;
        }
        Ok(())
    }
}

/// Begins a visit to the home screen, and gives its first page. `home` may be null.
/// The items count as shown. Those that are not taken give way after two to four visits or days,
/// and can return later. So keep the page to draw it again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_home(
    owner: *mut pocketrec_owner,
    model: *const pocketrec_model,
    home: *const pocketrec_home,
    scratch: *mut u8,
    scratch_bytes: usize,
    page: *mut pocketrec_page,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.page((owner, model), home, (scratch, scratch_bytes), page, true))
}

/// The visit's next page, which repeats nothing from those before it. It has no shelves once nothing
/// is left, or the owner's state has no room to remember more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_next_page(
    owner: *mut pocketrec_owner,
    model: *const pocketrec_model,
    home: *const pocketrec_home,
    scratch: *mut u8,
    scratch_bytes: usize,
    page: *mut pocketrec_page,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.page((owner, model), home, (scratch, scratch_bytes), page, false))
}

/// The counts of one of the POCKETREC_SHELF constants. They hold no ids.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_owner_counts(
    owner: *const pocketrec_owner,
    shelf: u8,
    counts: *mut pocketrec_counts,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let Counts { shown, taken } = c.get(owner)?.counts(kind_of(shelf)?);
        c.give(counts, pocketrec_counts { shown, taken })
    })
}
