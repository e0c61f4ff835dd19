//! Any bytes are a log or a catalogue, or get a message: never a panic.

#![no_main]

use pocketrec::input::{Purpose, read_catalogue_bytes, read_log_bytes};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for purpose in [Purpose::Training, Purpose::Candidates] {
        if let Ok((log, _)) = read_log_bytes("log", input, &Default::default(), purpose) {
            assert_eq!(log.starts.len(), log.users.len() + 1);
            assert!(log.event_items.iter().all(|&item| (item as usize) < log.items.len()));
            assert!(log.ratings.iter().flatten().all(|rating| !rating.is_infinite()));
        }
    }
    drop(read_catalogue_bytes("catalogue", input, &Default::default()));
});
