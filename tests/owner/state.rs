//! An owner's state as bytes.

use crate::*;
use pocketrec_formats::owner::Saved;
use pocketrec_runtime::{Counts, Error, FormatError, History, Store};

/// An owner who has done each kind of thing.
fn busy(mut each_step: impl FnMut(&mut Owner<'static>)) -> Owner<'static> {
    let (mut model, mut owner) = (library("sequence"), owner_of(OwnerSize::new(4, 8)));
    let home = only(&[ShelfKind::Series]);
    for (day, interaction) in [
        (0, Interaction::had("i0")),
        (0, Interaction::had("i1").times(3)),
        (7, Interaction::rated("i8", 4.5)),
        (8, Interaction::had("i12").in_same_step()),
        (0, Interaction::not_interested("i22")),
    ] {
        owner.record(&mut model, interaction).unwrap();
        Screen::first(&mut owner, &mut model, &Home { day, ..home });
        each_step(&mut owner);
    }
    owner
}

/// The stored files hold the state of [`busy`].
fn is_busy(owner: &Owner<'_>) {
    let expected = busy(|_| ());
    assert!(owner.history().iter().eq(expected.history().iter()));
    assert!(owner.history().seen().contains("i0"));
    assert_eq!(owner.counts(ShelfKind::Series), Counts { shown: 10, taken: 1 });
    let (bytes, mut model) = (saved(owner), library("sequence"));
    let marks = Saved::open(&bytes).unwrap().marks.as_chunks::<8>().0;
    let rows =
        marks.iter().map(|&[low, middle, high, ..]| u32::from_le_bytes([low, middle, high, 0]));
    let mut shown: Vec<_> = rows.map(|row| number(model.id(row).unwrap())).collect();
    shown.sort();
    assert_eq!(shown, [1, 2, 9, 13]);
}

#[test]
fn the_stored_state_and_the_stored_flash_open_whole() {
    type Chip = chip::Chip<4, 1024>;
    let (state, flash) = (stored("owner/v1.owner"), stored("owner/v1.store"));
    let region = 1024..1024 + 3 * 1024;
    let mut chip = Chip::new();
    if std::env::var_os("POCKETREC_UPDATE").is_some_and(|what| what == "stored") && !state.exists()
    {
        let mut store = Store::new(&mut chip, 1024, 1024, 3).unwrap();
        std::fs::write(&state, saved(&busy(|owner| store.save(7, owner).unwrap()))).unwrap();
        std::fs::write(&flash, &chip.bytes[region.clone()]).unwrap();
    }
    let mut owner = owner_of(OwnerSize::new(4, 8));
    owner.restore(&std::fs::read(state).unwrap()).unwrap();
    is_busy(&owner);

    let from_bytes = saved(&owner);
    chip.bytes[region].copy_from_slice(&std::fs::read(flash).unwrap());
    owner.erase();
    assert_eq!(Store::new(&mut chip, 1024, 1024, 3).unwrap().load(7, &mut owner), Ok(true));
    assert_eq!(saved(&owner), from_bytes);
}

#[test]
fn histories_of_both_versions_restore_whole() {
    for name in ["v1/owner.history", "v2/owner.history"] {
        let bytes = std::fs::read(stored(name)).unwrap();
        let mut history = History::with_seen([0; 4000], 50, 32).unwrap();
        let mut owner = owner_of(OwnerSize::new(50, 16));
        history.restore(&bytes).unwrap();
        owner.restore(&bytes).unwrap();
        assert!(!history.is_empty() && owner.history().iter().eq(history.iter()), "{name}");
        assert_eq!(owner.history().seen().contains("i1"), name.starts_with("v2"));
        assert!(Saved::open(&bytes).unwrap().events().eq(history.iter()));
    }
}

#[test]
fn bytes_that_are_damaged_or_do_not_fit_change_nothing() {
    let (bytes, mut owner) = (saved(&busy(|_| ())), owner_of(OwnerSize::new(3, 8)));
    have(&mut owner, &mut library("deep"), [1]);
    let before = saved(&owner);
    assert_eq!(owner.restore(&bytes), Err(Error::HistoryTooLong { capacity: 3 }));
    for at in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[at] ^= 16;
        assert!(matches!(owner.restore(&damaged), Err(Error::Format(_))), "{at}");
        let cut = owner.restore(&bytes[..at]);
        assert!(matches!(cut, Err(Error::Format(FormatError::Truncated { .. }))), "{at}");
    }
    assert_eq!(saved(&owner), before);
}

#[test]
fn the_stated_sizes_are_enough_at_any_address_and_kept_sums_change_no_list() {
    let mut model = library("sequence");
    let mut screens = Vec::new();
    for offset in 0..4 {
        let size = OwnerSize { sum_words: offset * model.sum_words() / 3, ..OwnerSize::new(9, 4) };
        let mut memory = vec![0; offset + size.bytes()];
        assert!(Owner::new(&mut memory[offset + 1..], size).is_err());
        let mut owner = Owner::new(&mut memory[offset..], size).unwrap();
        let mut screen = Screen::default();
        for number in 100..130 {
            let (id, rating) = (format!("i{number}"), Some(4.5));
            let longest =
                Interaction { rating, steps: 2, ..Interaction::had(id.as_str()).times(2) };
            owner.record(&mut model, longest).unwrap();
            screen = Screen::first(&mut owner, &mut model, &Home::default());
        }
        assert_eq!(owner.history().len(), 9);
        assert!(owner.save(&mut vec![0; size.saved_bytes()]).is_ok());
        screens.push(screen);
    }
    assert!(screens.iter().all(|screen| *screen == screens[0]));
}
