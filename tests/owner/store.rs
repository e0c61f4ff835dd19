//! The store: power cuts, wear, erasing and bad flash.

use crate::chip::{Cell, Chip, Tear};
use crate::*;
use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use pocketrec_runtime::ShelfKind::*;
use pocketrec_runtime::{Error, FormatError, Query, Scored, Store, StoreError};
use rand::{RngExt, SeedableRng, rngs::SmallRng};

type Outcome<T = ()> = Result<T, StoreError<NorFlashErrorKind>>;
type Usual = Chip<4, 4096>;

const SMALL: OwnerSize = OwnerSize { shown: 12, ..OwnerSize::new(6, 8) };

impl<const WORD: usize, const SECTOR: usize> Chip<WORD, SECTOR> {
    fn store(&mut self, slot_bytes: u32) -> Store<&mut Self> {
        Store::new(self, Self::START, slot_bytes, 4).unwrap()
    }

    fn holds(&self, text: &str) -> bool {
        self.bytes.windows(text.len()).any(|bytes| bytes == text.as_bytes())
    }

    /// Restarts, and returns each profile's saved state.
    fn boot(&mut self, slot_bytes: u32) -> [Option<Vec<u8>>; 3] {
        self.cut = None;
        [0, 1, 2].map(|profile| {
            let mut owner = owner_of(SMALL);
            self.store(slot_bytes).load(profile, &mut owner).unwrap().then(|| saved(&owner))
        })
    }
}

/// One step of a day's use, which ends in a save or an erase.
fn step<F: NorFlash<Error = NorFlashErrorKind>>(
    store: &mut Store<F>,
    model: &mut File,
    number: u32,
) -> Outcome<Option<Vec<u8>>> {
    let (profile, mut owner) = (profile_of(number), owner_of(SMALL));
    store.load(profile, &mut owner)?;
    match number % 8 {
        _ if number == 150 => return store.erase(profile).map(|()| None),
        _ if number == 2 => owner.record(model, Interaction::had("secret"))?,
        0 | 4 => {
            _ = Screen::first(&mut owner, model, &Home { per_shelf: 3, ..only(&[Series, ForYou]) })
        }
        7 if number.is_multiple_of(3) => owner.clear_history(),
        // Each of these moves the state to another slot.
        3 | 6 => _ = owner.remove(&format!("i{}", number - 1)),
        _ => have(&mut owner, model, [number]),
    }
    store.save(profile, &mut owner).map(|()| Some(saved(&owner)))
}

/// Profiles 1 and 2 are saved once, so that levelling has to move them. The second is later erased.
fn profile_of(number: u32) -> u32 {
    if number == 150 {
        2
    } else if number <= 2 {
        number
    } else {
        0
    }
}

fn survives_every_cut<const WORD: usize, const SECTOR: usize>(slot_bytes: u32) {
    let (mut chip, mut model) = (Chip::<WORD, SECTOR>::new(), library("sequence"));
    let place_of_secret =
        |chip: &Chip<WORD, SECTOR>| chip.bytes.windows(6).position(|own| own == b"secret");
    let (mut states, mut was_moved, mut cuts) = ([None, None, None], false, 0);
    for number in 0..=150 {
        let (before, earlier) = (chip.clone(), states.clone());
        states[profile_of(number) as usize] =
            step(&mut chip.store(slot_bytes), &mut model, number).unwrap();
        let moves =
            (3..150).contains(&number) && place_of_secret(&before) != place_of_secret(&chip);
        was_moved |= moves;
        // The steps in between only repeat the first ones, to wear the flash.
        let operations = before.operations..chip.operations;
        for at in operations.filter(|_| number < 24 || moves || number == 150) {
            for tear in Tear::ALL {
                let mut torn = Chip { cut: Some((at, tear)), ..before.clone() };
                let outcome = step(&mut torn.store(slot_bytes), &mut model, number);
                assert_eq!(outcome, Err(StoreError::Flash(NorFlashErrorKind::Other)));
                // A write that changed no bit is taken not to have begun.
                for place in torn.last_write.clone() {
                    if torn.cells[place] == Cell::Written && torn.bytes[place] == 0xFF {
                        torn.cells[place] = Cell::Writable;
                    }
                }
                let booted = torn.boot(slot_bytes);
                assert!(booted == earlier || booted == states, "step {number}: {at}, {tear:?}");
                assert_eq!(torn.holds("secret"), booted[2].is_some(), "{number}: {at}, {tear:?}");
                let next = step(&mut torn.store(slot_bytes), &mut model, 201).unwrap();
                assert!(torn.boot(slot_bytes) == [next, booted[1].clone(), booted[2].clone()]);
                cuts += 1;
            }
        }
        assert!(chip.clone().boot(slot_bytes) == states, "step {number}");
    }
    assert!(was_moved && cuts > 500 && !chip.holds("secret"));
}

#[test]
fn a_power_cut_at_any_write_or_erase_loses_only_the_save_under_way() {
    survives_every_cut::<1, 512>(512);
    survives_every_cut::<32, 256>(1024);
}

/// A flash that counts each sector's erases.
struct Counting(Usual, [u32; 4]);

impl ErrorType for Counting {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Counting {
    const READ_SIZE: usize = 4;

    fn capacity(&self) -> usize {
        self.0.capacity()
    }

    fn read(&mut self, at: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.0.read(at, bytes)
    }
}

impl NorFlash for Counting {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 4096;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        self.1[from as usize / 4096 - 1] += 1;
        self.0.erase(from, to)
    }

    fn write(&mut self, at: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        self.0.write(at, bytes)
    }
}

/// The erases of each sector of a 16 KB store with three profiles, of which one is used. Each event
/// is saved by itself, and one in `page_every` is a home screen.
fn wear(events: u32, page_every: u32) -> [u32; 4] {
    let mut store = Store::new(Counting(Usual::new(), [0; 4]), 4096, 4096, 4).unwrap();
    let (mut model, mut owner) = (library("two-levels"), owner_of(SIZE));
    let random = &mut SmallRng::seed_from_u64(0);
    for profile in [2, 1, 0] {
        have(&mut owner, &mut model, 0..50);
        store.save(profile, &mut owner).unwrap();
    }
    for event in 1..=events {
        if event % page_every == 0 {
            Screen::first(&mut owner, &mut model, &only(&[Series, ForYou, New]));
        } else {
            let item = random.random_range(0..model.items());
            have(&mut owner, &mut model, [item]);
        }
        store.save(0, &mut owner).unwrap();
    }
    let mut loaded = owner_of(SIZE);
    assert_eq!(store.load(0, &mut loaded), Ok(true));
    assert_eq!(saved(&loaded), saved(&owner));
    let erases = store.flash().1;
    println!("{events} events, one in {page_every} a page: {erases:?} erases");
    assert!(erases.iter().max().unwrap() - erases.iter().min().unwrap() < 25, "{erases:?}");
    erases
}

#[test]
fn a_hundred_thousand_events_erase_no_sector_a_thousand_times() {
    assert!(wear(100_000, 50).iter().all(|&erases| erases <= 1000));
    assert!(wear(5_000, 2).iter().all(|&erases| erases <= 50));
}

#[test]
fn removing_an_item_or_erasing_a_profile_takes_its_bytes_out_of_the_flash() {
    let (mut chip, mut model, mut owner) = (Usual::new(), library("deep"), owner_of(SIZE));
    for (profile, ids) in [(4, ["first", "second"]), (9, ["third", "fourth"])] {
        assert_eq!(chip.store(4096).load(profile, &mut owner), Ok(false));
        for id in ids {
            owner.record(&mut model, Interaction::had(id)).unwrap();
            chip.store(4096).save(profile, &mut owner).unwrap();
        }
    }
    let held = |chip: &Usual| ["first", "second", "third", "fourth"].map(|id| chip.holds(id));
    assert_eq!(held(&chip), [true; 4]);
    assert!(owner.remove("fourth"));
    chip.store(4096).save(9, &mut owner).unwrap();
    assert_eq!(
        [0, 5, 10].map(|least| chip.store(4096).next_profile(least)),
        [Some(4), Some(9), None].map(Ok)
    );
    chip.store(4096).erase(4).unwrap();
    assert_eq!(held(&chip), [false, false, true, false]);
    assert_eq!(chip.store(4096).next_profile(0), Ok(Some(9)));
}

#[test]
fn a_state_is_saved_whole_unless_the_store_holds_what_it_follows_from() {
    let (mut chip, mut model) = (Usual::new(), library("sequence"));
    let mut store = chip.store(4096);
    let [mut one, mut other, mut loaded] = [(); 3].map(|()| owner_of(SIZE));
    let mut is_kept = |profile, owner: &mut Owner<'_>| {
        store.save(profile, owner).unwrap();
        store.load(profile, &mut loaded).unwrap() && saved(&loaded) == saved(owner)
    };
    assert!(is_kept(0, &mut one) && is_kept(0, &mut other));
    // Two owners that share a profile, a copy to another profile, more changes than the state has
    // room to note, and a new model.
    for number in 0..4 {
        have(&mut one, &mut model, [number]);
        assert!(is_kept(0, &mut one) && is_kept(0, &mut other) && is_kept(1, &mut one));
    }
    have(&mut one, &mut model, 0..100);
    assert!(is_kept(1, &mut one));
    for model in [&mut model, &mut library("deep")] {
        Screen::first(&mut one, model, &Home::default());
        assert!(is_kept(1, &mut one));
    }
}

#[test]
fn limits_and_faults_are_errors_that_lose_nothing() {
    let (mut chip, mut owner) = (Usual::new(), owner_of(SMALL));
    for (start, slot_bytes, slots) in
        [(4, 4096, 2), (0, 4100, 2), (0, 4096, 1), (0, 4096, 9), (0, 0, 2)]
    {
        assert_eq!(
            Store::new(&mut chip, start, slot_bytes, slots).err(),
            Some(StoreError::Geometry)
        );
    }
    let large = chip.store(4096).save(0, &mut owner_of(OwnerSize::new(200, 16)));
    assert!(matches!(large, Err(StoreError::SlotTooSmall { needed: 4097.. })));
    have(&mut owner, &mut library("deep"), 0..6);
    (0..3).for_each(|profile| chip.store(4096).save(profile, &mut owner).unwrap());
    let states = chip.boot(4096);
    assert_eq!(chip.store(4096).save(3, &mut owner), Err(StoreError::Full { profiles: 3 }));
    let small = chip.store(4096).load(0, &mut owner_of(OwnerSize::new(5, 8)));
    assert_eq!(small, Err(Error::HistoryTooLong { capacity: 5 }.into()));
    assert_eq!(Chip { worn: true, ..chip.clone() }.store(4096).erase(0), Err(StoreError::NotKept));

    // However long reads fail, nothing is erased, and a load is whole or else an error.
    for failing_reads in (1..20).chain([usize::MAX]) {
        let mut faulty = Chip { failing_reads, ..chip.clone() };
        let outcome = faulty.store(4096).load(0, &mut owner);
        assert!(matches!(outcome, Ok(true) | Err(StoreError::Flash(_))), "{outcome:?}");
        assert_eq!(faulty.operations, chip.operations);
    }
    assert!(chip.boot(4096) == states);

    chip.bytes[4096 + 100] ^= 1;
    let damaged = chip.store(4096).load(0, &mut owner);
    assert!(matches!(damaged, Err(StoreError::State(Error::Format(FormatError::Checksum { .. })))));
    assert_eq!(chip.store(4096).load(1, &mut owner), Ok(true));
}

#[test]
fn an_evicted_rejection_stays_out_of_lists_with_repeats_even_after_a_restart() {
    let (mut model, mut chip) = (library("sequence"), Usual::new());
    let size = OwnerSize { evicted: 200, ..SMALL };
    let (mut owner, lowest) = (owner_of(size), model.rating_scale().unwrap().min);
    let events = [Interaction::not_interested("i1"), Interaction::rated("i2", lowest)];
    events.into_iter().for_each(|event| owner.record(&mut model, event).unwrap());
    for number in 3..20 {
        have(&mut owner, &mut model, [number]);
        chip.store(4096).save(0, &mut owner).unwrap();
    }
    let mut owner = owner_of(size);
    assert!(chip.store(4096).load(0, &mut owner).unwrap());
    let items = model.items();
    let mut missing = |owner: &mut Owner<'_>, had: &[u32]| {
        have(owner, &mut model, had.iter().copied());
        let query = Query { repeats: true, ..Query::default() };
        let (scratch, list) = (&mut [0; 8192], &mut vec![Scored::EMPTY; items as usize]);
        let answer = owner.recommend(&mut model, &query, scratch, list).unwrap();
        let listed: Vec<_> =
            answer.items.iter().map(|own| number(model.id(own.row).unwrap())).collect();
        (0..20).filter(|item| !listed.contains(item)).collect::<Vec<_>>()
    };
    assert_eq!(missing(&mut owner, &[]), [1, 2]);
    // Having it after all outweighs the record.
    assert_eq!(missing(&mut owner, &[2]), [1]);
}
