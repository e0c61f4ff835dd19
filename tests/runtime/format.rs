//! The specification's worked bytes, and the stored files that every release must still open.

use std::fs;

use pocketrec::Recommender;
use pocketrec_formats::packed::Record;
use pocketrec_formats::write::{self, Sections};
use pocketrec_formats::{
    Activation, Bits, Descriptor, Encoder, Input, Listing, Output, Scorer, Section, Sum,
};
use pocketrec_harness::repository;
use pocketrec_runtime::{Entry, Event, History, Interaction, Model, Query, Top};

/// The bytes of one of the specification's worked examples.
fn specified(name: &str) -> Vec<u8> {
    let text = fs::read_to_string(repository().join(format!("formats/worked/{name}.hex"))).unwrap();
    let words = text.lines().flat_map(|line| line.split('#').next().unwrap().split_whitespace());
    let bytes = |word: &str| {
        let (byte, count) = word.split_once('*').unwrap_or((word, "1"));
        vec![u8::from_str_radix(byte, 16).unwrap(); count.parse().unwrap()]
    };
    words.flat_map(bytes).collect()
}

fn worked_model() -> (Descriptor, Sections) {
    let (ids, unit, activation) = (["tea", "jam", "bun"], 1.0 / 128.0, Activation::Identity);
    let rows = [[100, 0], [50, 50], [0, 100]].map(|row| [&row[..], &[0; 14]].concat());
    let records = [0, 0, 64].map(|bias| Record { bias, scale: 1, tail_norm: 0 });
    let mut sections = Sections::default();
    sections[Section::Notes] = write::ragged(Section::Notes, ["cdae", "v1"]).unwrap();
    write::ids(&ids, &mut sections).unwrap();
    sections[Section::Popularity] = vec![9, 0, 5, 0, 3, 0];
    sections[Section::ItemRows] =
        write::row_table(Bits::Eight, records.into_iter().zip(rows.iter().map(Vec::as_slice)));
    sections[Section::EncoderVector] = vec![0; 64];
    let descriptor = Descriptor {
        features: Default::default(),
        scratch_bytes: 0,
        items: 3,
        users: 0,
        tags: 0,
        bits: Bits::Eight,
        groups: 1,
        widest_groups: 2,
        row_unit: unit,
        bias_shift: 16,
        user_shift: 0,
        ratings: None,
        zero_is_unrated: false,
        input: Input::Likes,
        encoder: Encoder::Sum(Sum {
            tied: true,
            groups: 1,
            unit,
            unit_length: true,
            activation,
            layers: 0,
        }),
        scorer: Scorer::Dot { norm_step: 0, link_unit: 0.0 },
        output: Output { activation, gain: 1.0, offset: 0.0, is_rating: false },
    };
    (descriptor, sections)
}

#[test]
fn the_worked_model_is_what_is_written_and_scores_as_stated() {
    let (file, (descriptor, sections)) = (specified("model"), worked_model());
    assert_eq!(write::model(descriptor, &sections).unwrap(), file);

    let (mut model, mut entries) = (Model::open(&file).unwrap(), [Entry::EMPTY]);
    let mut history = model.resolve(["tea"], &mut entries).unwrap();
    let top: Top<3, 3> = model.top(&mut history, &Query::default(), &mut [0; 195]).unwrap();
    assert!(
        top.items
            .iter()
            .map(|(id, score)| (id.as_str(), *score))
            .eq([("bun", 0.5), ("jam", 0.305_175_78)])
    );
}

#[test]
fn any_postcard_reader_with_the_schema_decodes_a_whole_model() {
    let model = specified("model");
    type Schema<'a> = ([u8; 16], Descriptor, Vec<Listing>, &'a [u8], &'a [u8]);
    let ((_, descriptor, directory, _, body), rest) =
        postcard::take_from_bytes::<Schema>(&model).unwrap();
    let listed: u32 = directory.iter().map(|listing| 4 * listing.words).sum();
    assert_eq!((descriptor.items, listed as usize, rest.len()), (3, body.len(), 0));
}

#[test]
fn the_worked_history_is_what_is_saved() {
    let mut history = History::new([0; 32], 3);
    history.add("tea").unwrap();
    history.rate("jam", 4.5).unwrap();
    history.record(Interaction::had("bun").times(3).in_same_step()).unwrap();
    assert_eq!(history.save(&mut [0; 64]).unwrap(), specified("history"));
}

/// Opening a model runs its self-test, so these files pin the arithmetic as well as the bytes.
#[test]
fn version_1_files_open_whole() {
    let folder = repository().join("tests/stored/v1");
    let paths = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let models: Vec<_> = paths.filter(|path| path.extension().unwrap() == "pocketrec").collect();
    assert_eq!(models.len(), 7);
    for path in models {
        let file = Recommender::open(&path).unwrap();
        let mut model = file.model();
        assert_eq!(model.layout().span(Section::SelfTest).len, 192);
        assert_eq!((model.items(), model.users(), file.tags().len()), (36, 40, 3));
        let row = model.find("i35").unwrap().unwrap();
        assert_eq!(model.title(row), Ok(Some("Title 35")));
    }
    let mut history = History::new([0; 32], 2);
    history.restore(&fs::read(folder.join("owner.history")).unwrap()).unwrap();
    assert!(history.iter().eq([Event::from("tea"), Event::from(("jam", 4.5))]));
}
