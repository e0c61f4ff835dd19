//! An owner's state and its home screen. A function that changes the state gives it last.

use pocketrec_runtime::{Error, Home, Owner, OwnerSize, ShelfKind};

use crate::call::{Call, mismatched};
use crate::memory::borrow;
use crate::reply::{OrFail, Reply, fail};

impl Call {
    /// Reads the sizes and any saved state.
    #[inline(never)]
    pub fn owner(&mut self) -> (Owner<'static>, OwnerSize) {
        let arguments = &mut self.arguments;
        let mut size = OwnerSize::new(arguments.count(), arguments.count());
        if arguments.flag() {
            size.evicted = arguments.count();
        }
        if arguments.flag() {
            size.shown = arguments.count();
        }
        let mut owner = Owner::new(borrow(size.bytes()), size).or_fail();
        if arguments.flag() {
            owner.restore(arguments.bytes()).or_fail();
        }
        (owner, size)
    }

    #[inline(never)]
    fn change_owner(&mut self, change: fn(&mut Self, &mut Owner<'static>)) {
        let (owner, size) = &mut self.owner();
        change(self, owner);
        size.bytes().give();
        owner.save(borrow(size.saved_bytes())).or_fail().give();
    }
}

pub fn restore(call: &mut Call) {
    call.change_owner(|_, _| {});
}

pub fn record(call: &mut Call) {
    call.change_owner(|call, owner| {
        let id = call.arguments.text();
        owner.record(&mut call.model, call.arguments.interaction(id)).or_fail()
    });
}

pub fn remove(call: &mut Call) {
    call.change_owner(|call, owner| owner.remove(call.arguments.text()).give());
}

pub fn clear_history(call: &mut Call) {
    call.change_owner(|_, owner| owner.clear_history());
}

pub fn entries(call: &mut Call) {
    for entry in call.owner().0.history().iter() {
        entry.id.give();
        entry.rating.give();
        entry.count.give();
        entry.not_interested.give();
        (entry.steps == 0).give();
    }
}

pub fn counts(call: &mut Call) {
    let (owner, _) = &call.owner();
    for &kind in &ShelfKind::ALL {
        owner.counts(kind).shown.give();
        owner.counts(kind).taken.give();
    }
}

/// Gives each shelf's fields, and then its items' rows and reasons.
pub fn home(call: &mut Call) {
    call.change_owner(|call, owner| {
        let (mut kinds, mut home) =
            (ShelfKind::ALL, Home { query: call.query(), ..Home::default() });
        let scratch = call.scratch();
        let Call { model, arguments } = call;
        if arguments.flag() {
            let asked =
                kinds.get_mut(..arguments.count()).unwrap_or_else(|| fail(&Error::RepeatedShelf));
            for kind in &mut *asked {
                *kind = *ShelfKind::ALL.get(arguments.count()).unwrap_or_else(|| mismatched());
            }
            home.shelves = asked;
        }
        if arguments.flag() {
            home.per_shelf = arguments.count();
        }
        home.day = arguments.word();
        let rows = borrow(home.per_shelf * home.shelves.len());
        let page = match arguments.flag() {
            true => owner.home(model, &home, scratch, rows),
            false => owner.next_page(model, &home, scratch, rows),
        }
        .or_fail();
        let history = arguments.flag().then_some(&*owner.resolved(model).or_fail());
        for shelf in page.shelves() {
            (shelf.kind as u32).give();
            shelf.because.give();
            shelf.popular.give();
            shelf.rows.len().give();
            for &row in shelf.rows {
                row.give();
                call.give_reason(history, row, scratch);
            }
        }
    });
}
