//! Every stored model gives the stored answers, to the last bit.

use crate::{Release, ranking};
use pocketrec_harness::flash::Flash;
use pocketrec_runtime::{Entry, Event, External, Model, Nor, Query, Scored, Source};
use serde_json::Value;

/// The keys of `inspect` that describe the file. The others describe the runtime, and may change.
const FACTS: [&str; 18] = [
    "model",
    "label",
    "format_version",
    "stamp",
    "items",
    "users",
    "width",
    "bits",
    "links",
    "tags",
    "titles",
    "longest_id_bytes",
    "ratings",
    "predicts_ratings",
    "zero_is_unrated",
    "features",
    "file_bytes",
    "scratch_bytes",
];

#[test]
fn the_command_prints_what_it_printed() {
    let release = Release::unpack();
    let answers = release.answers();
    assert_eq!(answers.len(), 149);
    for (line, then) in answers {
        let now = release.run(&line).unwrap();
        if line.starts_with("inspect") {
            let [then, now] = [then, now].map(|json| serde_json::from_str::<Value>(&json).unwrap());
            for key in FACTS {
                assert_eq!(now.get(key), Some(then.get(key).unwrap()), "{line}: {key}");
            }
        } else if let Some((before, _)) = then.split_once(",10,food-05,")
            && line.contains("--repeats")
        {
            // The history rates that item low, so no list holds it now.
            assert!(now.starts_with(before) && !now.contains(",10,food-05,"), "{line}");
        } else {
            assert_eq!(now, then, "{line}");
        }
    }
}

/// Checks a model, runs its self-test and ranks its items, in just the scratch that it asks for.
fn rank(source: impl Source, history: &str, user: Option<&str>, n: usize) -> Vec<(String, f32)> {
    let mut model = Model::open(source).unwrap();
    let mut scratch = vec![0; model.scratch_bytes()];
    model.self_test(&mut scratch).unwrap();

    let events = history.split(',').map(|event| match event.split_once('=') {
        Some((id, rating)) => Event::from((id, rating.parse::<f32>().unwrap())),
        None => Event::from(event),
    });
    let (mut entries, mut list) = ([Entry::EMPTY; 8], vec![Scored::EMPTY; n]);
    let mut resolved = model.resolve(events, &mut entries).unwrap();
    if let Some(user) = user {
        assert!(model.identify(&mut resolved, user).unwrap());
    }
    let answer = model.recommend(&mut resolved, &Query::default(), &mut scratch, &mut list);
    let named =
        |item: &Scored| (model.id(item.row).unwrap().to_owned(), model.prediction(item.score));
    answer.unwrap().items.iter().map(named).collect()
}

#[test]
fn the_runtime_ranks_as_it_did_from_mapped_and_external_flash() {
    let (release, mut rankings) = (Release::unpack(), 0);
    for (line, then) in release.answers() {
        let words: Vec<_> = line.split(' ').collect();
        let ["recommend", model, "--history", history, ref rest @ ..] = words[..] else { continue };
        let (user, n) = match *rest {
            ["-n", n, "--format", "csv"] => (None, n),
            ["--user", user, "-n", n, "--format", "csv"] => (Some(user), n),
            _ => continue,
        };
        let (file, n, then) = (release.read(model), n.parse().unwrap(), ranking(&then));
        assert_eq!(rank(&file[..], history, user, n), then, "{line}");
        let external = External::new(Nor(Flash::new(&file)), 0);
        assert_eq!(rank(external, history, user, n), then, "{line}");
        rankings += 1;
    }
    assert_eq!(rankings, 25);
}

#[test]
fn every_id_is_found_in_a_model_with_32_bit_id_order() {
    let file = Release::unpack().read("large.pocketrec");
    let mut model = Model::open(&file).unwrap();
    assert_eq!(model.items(), 65_600);
    for id in (0..65_600).map(|number| format!("{number:05}")) {
        let row = model.find(&id).unwrap().unwrap();
        assert_eq!(model.id(row).unwrap(), id);
    }
    assert_eq!(model.find("65600"), Ok(None));
}

#[test]
fn titles_are_read() {
    let file = Release::unpack().read("cdae.pocketrec");
    let mut model = Model::open(&file).unwrap();
    let row = model.find("verse-71").unwrap().unwrap();
    assert_eq!(model.title(row), Ok(Some("Livre n°71")));
}
