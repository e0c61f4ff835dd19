//! Models of version 2 keep their ids, their lists and their shaping, and its checkpoints resume.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use pocketrec::export::{Bits, Contents, export};
use pocketrec::input::{CatalogueOptions, read_catalogue_bytes};
use pocketrec::{Filter, Recommender, Request, Shaping};
use pocketrec_formats::{Distance, Section, write};
use pocketrec_harness::generated::{Recipe, Steps, Weights};
use pocketrec_harness::repository;
use pocketrec_runtime::Interaction;

use crate::{Release, ranking};

const NAMES: [&str; 6] = ["two-levels", "sequence", "towers", "deep", "catalogue", "margins"];

/// Each checkpoint, with the arguments that trained it and the model beside it.
const TRAINED: [(&str, &str); 6] = [
    ("trained-counted", "timed.csv --items items.csv"),
    ("trained-sequence", "timed.csv --model sequence --hidden 16 --links 100 --index"),
    ("trained-users", "ratings.csv --model cdae --hidden 8 --keep-users --unrated 3"),
    ("trained-towers", "likes.csv --model ddfl --hidden 8 --epochs 2"),
    ("trained-ridge", "ratings.csv --model autorec-item --hidden 8"),
    ("trained-private", "likes.csv --epsilon 100 --items items.csv"),
];

fn stored(name: &str, extension: &str) -> PathBuf {
    repository().join(format!("tests/stored/v2/{name}.{extension}"))
}

/// Only a new name is ever written.
fn is_to_be_written(path: &Path) -> bool {
    std::env::var("POCKETREC_UPDATE").is_ok_and(|what| what == "stored") && !path.exists()
}

/// The model that a name was first made as.
fn generate(name: &str) -> Vec<u8> {
    let indexed = |steps, items| Recipe {
        items,
        width: 16,
        bits: Bits::Four,
        index: true,
        weights: Weights::Clustered,
        ..Recipe::new(steps)
    };
    let recipe = match name {
        "two-levels" => indexed(Steps::Linked, 4200),
        "sequence" => Recipe { width: 32, ..indexed(Steps::Sequence, 500) },
        "towers" => indexed(Steps::Towers(Distance::Vector), 500),
        "margins" => return with_later_sections(&indexed(Steps::Linked, 600).generate().file),
        "deep" => Recipe { items: 70, keep_users: true, ..Recipe::new(Steps::Deep) },
        _ => Recipe { items: 70, ..Recipe::new(Steps::Tied) },
    };
    let mut model = recipe.generate();
    if name != "catalogue" {
        return model.file.bytes().into();
    }
    let id = |item: usize| {
        format!("i{item}{}", if item == 69 { "-too-long-to-pack".repeat(3) } else { "".into() })
    };
    model.dataset.items = std::sync::Arc::new((0..70).map(id).collect());
    let line = |item: usize| {
        let (tag, boost) = (["every-5", "Épée"][item % 2], ["", "ban", "1.5", "", ""][item % 5]);
        format!("i{item},{tag},s{},{boost}\n", item / 3)
    };
    let text = format!("item,tags,series,boost\n{}", (0..60).map(line).collect::<String>());
    let [group_column, boost_column] = ["series", "boost"].map(|name| name.parse().ok());
    let options = CatalogueOptions { group_column, boost_column, ..CatalogueOptions::default() };
    let catalogue = read_catalogue_bytes("items", text, &options).unwrap();
    let contents =
        Contents { catalogue: Some(&catalogue), ..Contents::new("generated", Bits::Eight) };
    export(&model.network, &model.dataset, &contents).unwrap()
}

/// The file with a limit on exposure, series of four rows, and two new items.
fn with_later_sections(file: &Recommender) -> Vec<u8> {
    let layout = *file.model().layout();
    let mut sections = write::Sections::of(&layout, file.bytes());
    let next = (0..layout.descriptor().items as u16).map(|row| row + u16::from(row % 4 < 3));
    sections[Section::Exposure] = 0.1f64.to_le_bytes().into();
    sections[Section::NextInSeries] = next.flat_map(u16::to_le_bytes).collect();
    sections[Section::NewItems] = [7u32, 3].into_iter().flat_map(u32::to_le_bytes).collect();
    write::model(*layout.descriptor(), &sections).unwrap()
}

/// Whether a list is the stored one. That may hold the item that the history rates low, which no
/// list does now, and then one more item fits at the end.
fn is_as_stored(now: &str, then: &str) -> bool {
    let kept: Vec<_> = then.split(' ').filter(|item| !item.starts_with("i22=")).collect();
    now == then || then.contains("i22=") && now.starts_with(&kept.join(" "))
}

fn answers(model: &Recommender) -> String {
    let boosts = vec![("i40".into(), 2.0)];
    let shaping =
        Shaping { novelty: 0.5, most_per_group: 1, boosts, ignored: ["i1"].into_iter().collect() };
    let filter = Filter { without_tags: vec!["EVERY-5".into()], ..Filter::default() };
    let history = [
        Interaction::rated("i3", 5.0).times(7),
        Interaction::rated("i22", 1.0),
        Interaction::not_interested("i30"),
        Interaction::rated("i9", 4.0),
        Interaction::had("i12").in_same_step(),
    ];
    let mut text = String::new();
    for request in [
        Request::default(),
        Request { repeats: true, n: 20, ..Request::default() },
        Request { shaping, ..Request::default() },
        Request { filter, ..Request::default() },
    ] {
        let lister = model.lister(&request).unwrap();
        let owner = model.owner_of_interactions(history).unwrap();
        for list in [lister.list(&owner), lister.similar("i7"), lister.starters()] {
            list.unwrap()
                .items
                .iter()
                .for_each(|item| write!(text, "{}={} ", item.id, item.score).unwrap());
            text = format!("{}\n", text.trim_end());
        }
    }
    text
}

#[test]
fn models_give_the_answers_that_were_stored_with_them() {
    let mut missing = Section::ALL.to_vec();
    for name in NAMES {
        let path = stored(name, "pocketrec");
        if is_to_be_written(&path) {
            fs::write(&path, generate(name)).unwrap();
            fs::write(path.with_extension("txt"), answers(&Recommender::open(&path).unwrap()))
                .unwrap();
        }
        let model = Recommender::open(&path).unwrap();
        assert_eq!(model.model().format_version(), 2);
        let (now, then) =
            (answers(&model), fs::read_to_string(path.with_extension("txt")).unwrap());
        assert_eq!(now.lines().count(), then.lines().count(), "{name}");
        for (now, then) in now.lines().zip(then.lines()) {
            assert!(is_as_stored(now, then), "{name}: {now} was {then}");
        }
        missing.retain(|&section| !model.model().layout().has(section));
    }
    // Version 1's files hold the first, and the trained ones the others.
    assert_eq!(missing, [Section::IdOrder, Section::FeedbackRules, Section::Privacy]);
}

#[test]
fn trained_models_give_their_lists_and_their_checkpoints_give_them_again_and_resume() {
    let release = Release::unpack();
    let likes = release.text("likes.csv");
    let timed = likes.lines().skip(1).zip(0..).map(|(row, day)| {
        format!(
            "{},{}\n",
            row.split(',').take(2).collect::<Vec<_>>().join(","),
            1_700_000_000 + day % 97 * 86_400
        )
    });
    release.write("timed.csv", format!("user,item,time\n{}", timed.collect::<String>()));
    let list = |model: &str| {
        let history = "crime-00=5,crime-08=4,food-05=2,verse-71=4";
        release.run(&format!("recommend {model} --history {history} -n 72 --format csv")).unwrap()
    };
    let mut missing = vec![Section::FeedbackRules, Section::Privacy];
    for (name, arguments) in TRAINED {
        let [model, checkpoint] = ["pocketrec", "checkpoint"].map(|kind| format!("{name}.{kind}"));
        if is_to_be_written(&stored(name, "txt")) {
            release
                .run(&format!("train {arguments} -o {model} --checkpoint {checkpoint}"))
                .unwrap();
            fs::write(stored(name, "pocketrec"), release.read(&model)).unwrap();
            fs::write(stored(name, "checkpoint"), release.read(&checkpoint)).unwrap();
            fs::write(stored(name, "txt"), list(&model)).unwrap();
        }
        release.write(&model, fs::read(stored(name, "pocketrec")).unwrap());
        release.write(&checkpoint, fs::read(stored(name, "checkpoint")).unwrap());
        let then = ranking(&fs::read_to_string(stored(name, "txt")).unwrap());
        assert_eq!(ranking(&list(&model)), then, "{name}");
        let opened = Recommender::open(stored(name, "pocketrec")).unwrap();
        missing.retain(|&section| !opened.model().layout().has(section));

        release.run(&format!("quantise {checkpoint} --items items.csv -o again")).unwrap();
        let (again, range) = (ranking(&list("again")), then[0].1 - then[then.len() - 1].1);
        for (item, score) in &then {
            let now = again.iter().find(|own| own.0 == *item).unwrap().1;
            assert!((now - score).abs() <= 0.05 * range, "{name}: {item} was {score}, is {now}");
        }

        let log = arguments.split(' ').next().unwrap();
        let items = if arguments.contains("--items") { "--items items.csv" } else { "" };
        let resumed = release.run(&format!("train {log} --from {checkpoint} {items} -o next"));
        assert_eq!(
            resumed.is_ok(),
            !["trained-ridge", "trained-private"].contains(&name),
            "{name}: {resumed:?}"
        );
    }
    assert_eq!(missing, []);
}
