//! The C API gives the Rust runtime's answers, and refuses what it can tell is wrong.

mod kit;
mod owner;
mod placement;

use pocketrec_harness::generated::{Recipe, Steps};
use pocketrec_harness::programs::{Platform, printed};
use pocketrec_harness::repository;
use pocketrec_runtime::{Allow, Answer, Boost, Entry, Error, Event, Model, Query, Scored, Tags};
use std::{fs, process::Command};

fn line(name: &str, Answer { items, popular }: Answer) -> String {
    let items = items.iter().map(|item| format!(" {}:{}", item.row, item.score.to_bits()));
    format!("{name}{}{}\n", items.collect::<String>(), if popular { " popular" } else { "" })
}

/// What `tests/c/api.c` prints for each kind of storage.
fn transcript(mut model: Model<&[u8]>) -> Result<String, Error> {
    let (scratch, list) = (&mut [0; 4096], &mut [Scored::EMPTY; 5]);
    let row = model.find("i12")?.unwrap();
    let (popularity, mean) = (model.popularity(row)?, model.mean_rating(row)?.unwrap());
    let mut text = format!("item {popularity} {}\n", mean.to_bits());
    let mut history = model.resolve_rows([], &mut [])?;
    text += &line("empty", model.recommend(&mut history, &Query::default(), scratch, list)?);

    let mut entries = [Entry::EMPTY; 3];
    let events: [Event; 3] = [("i3", 5.0).into(), ("i7", 4.0).into(), "i9".into()];
    let mut history = model.resolve(events, &mut entries)?;
    let every_third = Query { allow: Allow::If(&|row| row % 3 == 0), ..Query::default() };
    let boosts = &[
        Boost { row: 0, amount: 0.0, times_ignored: 1 },
        Boost { row: 60, amount: 3.0, times_ignored: 0 },
    ];
    let queries = [
        Query::default(),
        every_third,
        every_third,
        every_third,
        Query { allow: Allow::Rows(&[]), ..Query::default() },
        Query { tags: Tags { all: 1, any: 2, none: 4 }, ..Query::default() },
        Query { tags: Tags { all: 0, any: 2, none: 0 }, repeats: true, ..Query::default() },
        Query { novelty: 0.5, most_per_group: 1, boosts, ..Query::default() },
    ];
    for query in queries {
        let query = &Query { made_for: Some(model.stamp()), ..query };
        text += &line(
            "starters",
            Answer { items: model.starters(query, scratch, list)?, popular: true },
        );
        text += &line("recommend", model.recommend(&mut history, query, scratch, list)?).repeat(2);
        text += &line("similar", model.similar(6, query, scratch, list)?).repeat(2);
    }
    for row in 0..8 {
        let reason = model.because(&history, row, scratch)?;
        let reason = reason.map(|reason| Scored { row: reason.row, score: reason.lift });
        text += &line("because", Answer { items: reason.as_slice(), popular: false });
    }
    text += &format!("prediction {}\n", model.prediction(0.25).to_bits());
    model.identify(&mut history, "u07")?;
    let items = model.predict(&mut history, &[0, 3, 6], scratch, list)?;
    Ok(text + &line("predict", Answer { items, popular: false }))
}

#[test]
fn every_function_answers_as_rust_does_and_none_can_panic() {
    let file = Recipe { items: 70, keep_users: true, ..Recipe::new(Steps::Deep) }.generate().file;
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("model"), file.bytes()).unwrap();
    let expected = transcript(Model::open(file.bytes()).unwrap()).unwrap().repeat(2);

    for platform in [Platform::Host, Platform::HardFloat, Platform::SoftFloat] {
        let program = platform.cmake("tests/c", "default").unwrap().join("api");
        let answers = printed(platform.command(&program).unwrap().current_dir(&folder)).unwrap();
        assert_eq!(answers, expected, "{platform:?}");
        if platform != Platform::Host {
            let symbols = printed(Command::new("arm-none-eabi-nm").arg(&program)).unwrap();
            let panics: Vec<_> = symbols.lines().filter(|name| name.contains("panic")).collect();
            assert!(symbols.contains("pocketrec_because") && panics.is_empty(), "{panics:?}");
        }
    }
}

#[test]
fn the_c_test_calls_every_function() {
    let read = |path: &str| fs::read_to_string(repository().join(path)).unwrap();
    let header = read("runtime/c/include/pocketrec.h");
    let test = ["api", "owner", "placement", "slots"]
        .map(|name| read(&format!("tests/c/{name}.c")))
        .concat();
    let declared = header.lines().filter_map(|line| line.strip_prefix("pocketrec_status "));
    let names: Vec<_> = declared.filter_map(|rest| rest.split_inclusive('(').next()).collect();
    assert!(names.len() > 30);
    for name in names {
        assert!(test.contains(name), "{name}");
    }
}

#[test]
fn the_header_is_current() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["test", "--quiet", "--locked", "--test", "header", "--target-dir"]);
    printed(
        cargo.arg(repository().join("target/firmware")).current_dir(repository().join("runtime/c")),
    )
    .unwrap();
}
