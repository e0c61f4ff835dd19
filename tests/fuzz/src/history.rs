//! The history's decoder and its operations, against a plain list; and the same bytes as an owner's
//! saved state and as a store's flash.

use std::sync::LazyLock;

use pocketrec_formats::owner::Change;
use pocketrec_formats::{Checksum, FileKind, Head};
use pocketrec_runtime::record_bytes;
use pocketrec_runtime::{History, Home, Interaction, Model, Owner, OwnerSize, ShelfKind, Store};

use crate::chip::Chip;
use crate::plain_history::PlainHistory;

/// The room for evicted items.
const SEEN_BYTES: usize = 24;

/// An input is the capacity, the buffer's size in fours, the number of operations, three bytes for
/// each of those, and then a saved record.
pub fn exercise(input: &[u8]) {
    let [capacity, words, count, rest @ ..] = input else { return };
    let Some((operations, record)) = rest.split_at_checked(3 * usize::from(*count)) else { return };
    let (capacity, bytes) = (usize::from(*capacity).max(1), 4 * usize::from(*words) + 1);
    let empty = || History::with_seen(vec![0; bytes + SEEN_BYTES], capacity, SEEN_BYTES).unwrap();
    let mut history = empty();

    exercise_owner(record, operations);
    let mut record = record.to_vec();
    if history.restore(&record).is_err() {
        assert!(history.is_empty());
        // Repaired, so that a mutation gets past the checksum.
        let _ = Head::seal(FileKind::History, &mut record);
        assert!(history.restore(&record).is_ok() || history.is_empty());
    }

    let mut plain = PlainHistory::new(capacity, bytes);
    history.iter().for_each(|entry| plain.push(entry));
    for &[kind, which, value] in operations.as_chunks().0 {
        let id = match plain.iter().nth(usize::from(which)) {
            Some(entry) => entry.id.to_owned(),
            None => "é".repeat(usize::from(value)) + &"x".repeat(usize::from(which % 4)),
        };
        let interaction = match kind % 8 {
            0 => Interaction::had(id.as_str()),
            1 => Interaction::had(id.as_str()).times(u16::from(value) << (kind / 32)),
            2 => Interaction { steps: value, ..Interaction::had(id.as_str()) },
            3 | 4 => Interaction::rated(id.as_str(), f32::from_le_bytes([0, 0, kind, value])),
            5 => Interaction::not_interested(id.as_str()),
            6 => {
                assert_eq!(history.remove(&id), plain.remove(&id));
                continue;
            }
            _ => {
                history.erase();
                plain = PlainHistory::new(capacity, bytes);
                continue;
            }
        };
        assert_eq!(history.record(interaction).is_ok(), plain.record(interaction));
        assert!(history.iter().eq(plain.iter()));
    }

    let (mut page, mut restored) = (vec![0xFF; record_bytes(0, 0) + bytes + SEEN_BYTES], empty());
    history.save(&mut page).unwrap();
    restored.restore(&page).unwrap();
    assert!(restored.len() == history.len() && restored.iter().eq(plain.iter()));
    assert_eq!(restored.seen().error_rate(), history.seen().error_rate());
}

const SLOT: usize = 1024;

/// A store of three slots, whose flash starts with these bytes.
fn store_holding(bytes: &[u8]) -> Store<Chip<4, SLOT>> {
    let mut flash = bytes.to_vec();
    flash.resize(3 * SLOT, 0xFF);
    Store::new(Chip::holding(flash), 0, SLOT as u32, 3).unwrap()
}

/// Whatever an owner was restored or loaded from, its pages repeat nothing, and a store gives back
/// what was saved.
fn exercise_owner(bytes: &[u8], operations: &[u8]) {
    const SIZE: OwnerSize = OwnerSize { shown: 24, ..OwnerSize::new(8, 12) };
    const MODELS: [&[u8]; 2] = [
        include_bytes!("../../stored/v2/trained-sequence.pocketrec"),
        include_bytes!("../../../runtime/examples/e-reader.pocketrec"),
    ];
    static OPENED: LazyLock<[Model<&[u8]>; 2]> =
        LazyLock::new(|| MODELS.map(|file| Model::open(file).unwrap()));
    let mut model = OPENED[operations.len() % 2].clone();
    let [mut memory, mut other] = [[0; SIZE.bytes()]; 2];
    let [mut owner, mut loaded] =
        [&mut memory, &mut other].map(|own| Owner::new(own, SIZE).unwrap());
    let saved = |owner: &Owner<'_>| owner.save(&mut [0; SIZE.saved_bytes()]).unwrap().to_vec();

    let mut store = store_holding(bytes);
    if store.load(7, &mut owner) != Ok(true) {
        let mut repaired = bytes.to_vec();
        let _ = Head::seal(FileKind::Owner, &mut repaired);
        let _ = owner.restore(&repaired);
        // The operations' bytes become a frame of changes, whose checksum holds.
        store = store_holding(&[]);
        store.save(7, &mut owner).unwrap();
        let (flash, mut checksum) = (&mut store.flash().bytes.clone(), Checksum::default());
        let changes = &operations[..operations.len().min(300)];
        checksum.update(changes);
        let frame =
            [&(changes.len() as u16).to_le_bytes()[..], &checksum.value().to_le_bytes(), changes];
        let end = (36 + saved(&owner).len()).next_multiple_of(4);
        flash[end..][..6 + changes.len()].copy_from_slice(&frame.concat());
        store = store_holding(flash);
        let outcome = store.load(7, &mut owner);
        assert!(outcome.is_err() || changes.is_empty() || Change::take(&mut &*changes).is_some());
    }

    let (scratch, rows, mut shown) = (&mut [0; 4096], &mut [0; 12], Vec::new());
    for (number, &[kind, which, value]) in operations.as_chunks().0.iter().take(24).enumerate() {
        let id = model.id(u32::from(which) % model.items()).unwrap().to_owned();
        let home =
            Home { shelves: &ShelfKind::ALL, per_shelf: 2, day: value.into(), ..Home::default() };
        let page = match kind % 8 {
            0 | 1 => Some(owner.home(&mut model, &home, scratch, rows).inspect(|_| shown.clear())),
            2 => Some(owner.next_page(&mut model, &home, scratch, rows)),
            3 => {
                shown.clear();
                owner.remove(&id);
                None
            }
            _ => {
                let had = Interaction { steps: value % 2, ..Interaction::had(id.as_str()) };
                owner.record(&mut model, had).unwrap();
                None
            }
        };
        for row in
            page.into_iter().flat_map(|page| page.unwrap().shelves()).flat_map(|shelf| shelf.rows)
        {
            assert!(!shown.contains(row) && *row < model.items(), "operation {number}");
            shown.push(*row);
        }
        if store.save(7, &mut owner).is_ok() {
            assert_eq!(store.load(7, &mut loaded), Ok(true));
            assert_eq!(saved(&loaded), saved(&owner));
        }
    }
}
