//! Any bytes are a log, a catalogue or its vectors, or get a message: never a panic.

use pocketrec::input::{
    Layout, Purpose, ReadOptions, Source, read_catalogue_bytes, read_log_bytes,
};

pub fn exercise(input: &[u8]) {
    for (purpose, layout) in [
        (Purpose::Training, None),
        (Purpose::Candidates, None),
        (Purpose::Training, Some(Layout::Sequences)),
        (Purpose::Training, Some(Layout::Matrix)),
    ] {
        let options = ReadOptions { layout, ..ReadOptions::default() };
        if let Ok((log, _)) = read_log_bytes("log", input, &options, purpose) {
            assert_eq!(log.starts.len(), log.users.len() + 1);
            assert!(log.event_items.iter().all(|&item| (item as usize) < log.items.len()));
            assert!(log.ratings.iter().flatten().all(|rating| !rating.is_infinite()));
        }
    }
    drop(read_catalogue_bytes("catalogue", input, &Default::default()));

    let items = read_catalogue_bytes("catalogue", "id,title\n1,A\n2,B\n", &Default::default());
    let mut items = items.expect("it is a catalogue");
    if items.read_vectors(Source::bytes("vectors", input)).is_ok() {
        assert!(items.vectors().is_some_and(|all| all.iter().all(|number| number.is_finite())));
    }
}
