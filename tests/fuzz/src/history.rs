//! The history's decoder and its operations, against a plain list.

use pocketrec_formats::{FileKind, Head};
use pocketrec_runtime::{Event, History, record_bytes};

type Plain = Vec<(String, Option<f32>)>;

/// An input is the capacity, the buffer's size in fours, the number of operations, three bytes for
/// each of those, and then a saved record.
pub fn exercise(input: &[u8]) {
    let [capacity, words, count, rest @ ..] = input else { return };
    let Some((operations, record)) = rest.split_at_checked(3 * usize::from(*count)) else { return };
    let (capacity, bytes) = (usize::from(*capacity).max(1), 4 * usize::from(*words));
    let empty = || History::new(vec![0; bytes], capacity);
    let mut history = empty();

    let mut record = record.to_vec();
    if history.restore(&record).is_err() {
        assert!(history.is_empty());
        // Repaired, so that a mutation gets past the checksum.
        let _ = Head::seal(FileKind::History, &mut record);
        assert!(history.restore(&record).is_ok() || history.is_empty());
    }

    let mut plain = contents(&history);
    for &[kind, which, value] in operations.as_chunks().0 {
        let id = match plain.get(usize::from(which)) {
            Some((id, _)) => id.clone(),
            None => "é".repeat(usize::from(value)) + &"x".repeat(usize::from(which % 4)),
        };
        let place = plain.iter().position(|(held, _)| *held == id);
        let rating = match kind % 8 {
            0..3 => place.and_then(|place| plain[place].1),
            3..6 => Some(f32::from_le_bytes([0, 0, kind, value])),
            6 => {
                assert_eq!(history.remove(&id), place.is_some());
                plain.retain(|(held, _)| *held != id);
                continue;
            }
            _ => {
                history.erase();
                plain.clear();
                continue;
            }
        };
        let done = match rating {
            Some(rating) if kind % 8 >= 3 => history.rate(&id, rating),
            _ => history.add(&id),
        };
        let event = Event { id: &id, rating };
        assert_eq!(done.is_ok(), event.is_possible() && event.bytes() <= bytes);
        if done.is_ok() {
            plain.retain(|(held, _)| *held != id);
            plain.push((id, rating));
            while plain.len() > capacity || size(&plain) > bytes {
                plain.remove(0);
            }
        }
        assert_eq!(contents(&history), plain);
    }

    let (mut page, mut restored) = (vec![0xFF; record_bytes(0, 0) + bytes], empty());
    history.save(&mut page).unwrap();
    restored.restore(&page).unwrap();
    assert_eq!((restored.len(), contents(&restored)), (plain.len(), plain));
}

fn contents(history: &History<Vec<u8>>) -> Plain {
    history.iter().map(|event| (event.id.into(), event.rating)).collect()
}

fn size(plain: &Plain) -> usize {
    plain.iter().map(|(id, rating)| Event { id, rating: *rating }.bytes()).sum()
}
