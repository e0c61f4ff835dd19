//! A resolved history that follows a stored one gives the same bits as one resolved afresh.

use pocketrec::export::Bits;
use pocketrec::numeric::Random;
use pocketrec_harness::generated::{Recipe, Steps, any_interaction};
use pocketrec_runtime::{
    Entry, Error, History, Interaction, Model, Query, Resolved, Scored, Source, history_bytes,
};
use rand::{RngExt, SeedableRng};

type Stored = History<Vec<u8>>;

fn stored(capacity: usize) -> Stored {
    History::new(vec![0; history_bytes(capacity, 4)], capacity)
}

/// The best items with and without repeats, and what the history says of itself.
fn answers<S: Source>(
    model: &mut Model<S>,
    history: &mut Resolved,
) -> impl PartialEq + std::fmt::Debug + use<S> {
    let lists = [false, true].map(|repeats| {
        let (query, mut list) = (Query { repeats, ..Query::default() }, [Scored::EMPTY; 12]);
        let answer = model.recommend(history, &query, &mut [0; 8192], &mut list).unwrap();
        (answer.items.to_vec(), answer.popular)
    });
    (lists, history.known(), history.unknown())
}

fn assert_as_afresh<S: Source>(model: &mut Model<S>, resolved: &mut Resolved, history: &Stored) {
    let mut entries = vec![Entry::EMPTY; history.len()];
    let mut afresh = model.resolve(history.iter(), &mut entries).unwrap();
    let held: Vec<_> = history.iter().collect();
    assert_eq!(answers(model, resolved), answers(model, &mut afresh), "{held:?}");
}

#[test]
fn any_sequence_of_changes_gives_the_same_bits() {
    let mut random = Random::seed_from_u64(1);
    let steps = [Steps::Linked, Steps::Deep, Steps::ALL[3], Steps::Sequence, Steps::BareSequence];
    for (steps, bits) in
        steps.into_iter().flat_map(|steps| [(steps, Bits::Eight), (steps, Bits::Four)])
    {
        let generated = Recipe { bits, items: 600, width: 20, ..Recipe::new(steps) }.generate();
        let mut model = generated.file.model();
        // The longest passes the greatest age, and the size at which sums are shifted down.
        for (capacity, ids, changes) in [(1, 3, 30), (6, 12, 150), (40, 600, 200), (450, 600, 1000)]
        {
            let (mut history, mut entries) = (stored(capacity), vec![Entry::EMPTY; capacity]);
            let mut sums = vec![-1; model.sum_words()];
            let mut resolved = Resolved::new(&mut entries, &mut sums);
            for _ in 0..changes {
                // The model lacks the first two.
                let id = format!("i{}", 601 - random.random_range(0..ids));
                if random.random_bool(0.15) {
                    let held = history.iter().any(|entry| entry.id == id);
                    assert_eq!(model.remove(&mut resolved, &mut history, &id), Ok(held));
                } else {
                    let interaction = any_interaction(id.as_str(), &mut random);
                    model.record(&mut resolved, &mut history, interaction).unwrap();
                }
                match random.random_range(0..4 + capacity / 20) {
                    0 | 1 => assert_as_afresh(&mut model, &mut resolved, &history),
                    2 => {
                        // A query that is abandoned half way.
                        let (query, scratch) = (Query::default(), &mut [0; 8192]);
                        let mut scan =
                            model.start(&mut resolved, &query, scratch, &mut []).unwrap();
                        scan.run(random.random_range(0..9)).unwrap();
                    }
                    _ => {}
                }
            }
        }
    }
}

/// A model's bytes, which counts reads and fails one of them.
struct Metered<'a> {
    bytes: &'a [u8],
    reads: u32,
    fail_at: u32,
}

impl Source for Metered<'_> {
    const MAX_READ: usize = 256;

    fn size(&self) -> usize {
        self.bytes.len()
    }

    fn read(&mut self, offset: u32, len: usize) -> Result<&[u8], Error> {
        self.reads += 1;
        if self.reads == self.fail_at {
            Err(Error::Storage { offset })
        } else {
            self.bytes.read(offset, len)
        }
    }
}

fn full_history(len: usize) -> Stored {
    let mut history = stored(len);
    (0..len).for_each(|item| history.add(&format!("i{item}")).unwrap());
    history
}

#[test]
fn an_event_reads_no_more_of_the_model_when_the_history_is_long() {
    for steps in [Steps::Tied, Steps::BareSequence] {
        let generated = Recipe { items: 250, ..Recipe::new(steps) }.generate();
        let source = Metered { bytes: generated.file.bytes(), reads: 0, fail_at: 0 };
        let mut model = Model::open(source).unwrap();
        let mut reads = |len: usize, sum_words: usize| {
            let (mut history, mut entries) = (full_history(len), vec![Entry::EMPTY; len]);
            let mut sums = vec![0; sum_words];
            let mut resolved = Resolved::new(&mut entries, &mut sums);
            for id in ["i248", "i249"] {
                model.source().reads = 0;
                model.record(&mut resolved, &mut history, Interaction::had(id)).unwrap();
                model.predict(&mut resolved, &[0], &mut [0; 8192], &mut [Scored::EMPTY]).unwrap();
            }
            model.source().reads
        };
        let (short, long, unkept) = (reads(30, 1000), reads(200, 1000), reads(200, 0));
        // An order-aware model reads a sum's table again for each 32 entries.
        assert!(long < short + 30 && unkept > 4 * long, "{steps:?}: {short}, {long}, {unkept}");
    }
}

#[test]
fn a_failed_read_never_leads_to_a_wrong_list() {
    for steps in [Steps::Tied, Steps::Sequence] {
        let generated = Recipe::new(steps).generate();
        let source = Metered { bytes: generated.file.bytes(), reads: 0, fail_at: 0 };
        let mut model = Model::open(source).unwrap();
        for fail_at in 1..120 {
            let (mut history, mut entries, mut sums) =
                (full_history(5), [Entry::EMPTY; 5], [0; 300]);
            let mut resolved = Resolved::new(&mut entries, &mut sums);
            model.refresh(&mut resolved, &history).unwrap();
            answers(&mut model, &mut resolved);

            model.source().fail_at = model.source().reads + fail_at;
            let _ = model.record(&mut resolved, &mut history, Interaction::had("i9"));
            let asked = model.recommend(&mut resolved, &Query::default(), &mut [0; 8192], &mut []);
            model.source().fail_at = 0;
            if asked == Err(Error::StaleHistory) {
                model.refresh(&mut resolved, &history).unwrap();
            }
            assert_as_afresh(&mut model, &mut resolved, &history);
        }
    }
}

#[test]
fn it_catches_up_with_another_model_another_history_and_changes_that_it_missed() {
    let [first, second] = [Steps::Tied, Steps::Sequence].map(|steps| Recipe::new(steps).generate());
    let (mut history, mut entries, mut sums) = (full_history(8), [Entry::EMPTY; 8], [0; 300]);
    let mut resolved = Resolved::new(&mut entries, &mut sums);
    let mut model = first.file.model();
    let unresolved = model.recommend(&mut resolved, &Query::default(), &mut [0; 8192], &mut []);
    assert_eq!(unresolved, Err(Error::StaleHistory));

    let mut record = |model: &mut Model<_>, history: &mut Stored, id| {
        model.record(&mut resolved, history, Interaction::had(id)).unwrap();
        assert_as_afresh(model, &mut resolved, history);
    };
    record(&mut model, &mut history, "i20");
    history.add("i21").unwrap();
    record(&mut model, &mut history, "i22");
    record(&mut second.file.model(), &mut history, "i23");
    record(&mut second.file.model(), &mut full_history(3), "i24");
}

#[test]
fn a_change_that_the_model_or_the_room_cannot_take_is_not_stored() {
    let generated = Recipe::new(Steps::Tied).generate();
    let (mut model, mut history, mut entries) =
        (generated.file.model(), stored(9), [Entry::EMPTY; 2]);
    let mut resolved = Resolved::new(&mut entries, &mut []);
    let mut record = |interaction| model.record(&mut resolved, &mut history, interaction);
    record(Interaction::had("i1")).unwrap();
    assert_eq!(record(Interaction::rated("i2", 9.0)), Err(Error::Rating { position: 1 }));
    record(Interaction::had("i3")).unwrap();
    assert_eq!(record(Interaction::had("i4")), Err(Error::HistoryTooLong { capacity: 2 }));
    assert!(history.iter().map(|entry| entry.id).eq(["i1", "i3"]));
    assert_as_afresh(&mut model, &mut resolved, &history);
}

#[test]
fn a_stored_rating_beyond_a_new_model_s_scale_counts_as_its_end() {
    let generated = Recipe::new(Steps::Deep).generate();
    let list_after = |high: f32, low: f32| {
        let (mut model, mut history) = (generated.file.model(), stored(9));
        history.rate("i1", high).unwrap();
        history.rate("i2", low).unwrap();
        let (mut entries, mut list) = ([Entry::EMPTY; 9], [Scored::EMPTY; 5]);
        let mut resolved = Resolved::new(&mut entries, &mut []);
        model.record(&mut resolved, &mut history, Interaction::had("i1")).unwrap();
        model.recommend(&mut resolved, &Query::default(), &mut [0; 4096], &mut list).unwrap();
        list
    };
    assert_eq!(list_after(10.0, -1.0), list_after(5.0, 1.0));
    assert_ne!(list_after(10.0, -1.0), list_after(4.0, 2.0));
}
