//! Every stored checkpoint can be quantised and resumed, with the weights that it was saved with.

use crate::{Release, ranking};
use serde_json::Value;
use std::collections::BTreeMap;

/// The checkpoints that can resume, each with the log that it was trained on.
const RESUMABLE: [(&str, &str); 5] = [
    ("cdae-links-4-bit", "likes.csv"),
    ("cdae-users", "likes.csv"),
    ("autorec-user", "ratings.csv"),
    ("mafl", "likes.csv"),
    ("ddfl", "likes.csv"),
];

/// A model written again is rounded afresh, so its scores may differ by this share of their range.
fn rounding(name: &str) -> f32 {
    if name.ends_with("4-bit") { 0.1 } else { 0.02 }
}

fn scores(release: &Release, model: &str, flags: &str) -> BTreeMap<String, f32> {
    let history = "crime-00=5,crime-08=4,food-05=2,verse-71=4";
    let line = format!("recommend {model} --history {history} {flags} -n 72 --format csv");
    ranking(&release.run(&line).unwrap()).into_iter().collect()
}

/// How far the scores of `model` are from those of the model that 0.1.0 wrote beside the
/// checkpoint `name`: the greatest difference, as a share of the scores' range.
fn distance(release: &Release, name: &str, model: &str) -> f32 {
    let flags = if name.ends_with("users") { "--user u07" } else { "" };
    let then = scores(release, &format!("{name}.pocketrec"), flags);
    let now = scores(release, model, flags);
    assert!(then.len() == 68 && then.keys().eq(now.keys()), "{name}");
    let range = then.values().fold(f32::MIN, |most, &score| most.max(score))
        - then.values().fold(f32::MAX, |least, &score| least.min(score));
    let differences = then.iter().map(|(item, score)| (score - now[item]).abs());
    differences.max_by(f32::total_cmp).unwrap() / range
}

fn inspect(release: &Release, model: &str) -> Value {
    serde_json::from_str(&release.run(&format!("inspect {model} --format json")).unwrap()).unwrap()
}

#[track_caller]
fn assert_same_kind(release: &Release, name: &str, model: &str) {
    let (then, now) = (inspect(release, &format!("{name}.pocketrec")), inspect(release, model));
    for key in ["model", "items", "users", "bits", "tags", "ratings", "predicts_ratings"] {
        assert_eq!(now.get(key), Some(then.get(key).unwrap()), "{name}: {key}");
    }
    let [had_links, has_links] = [then, now].map(|facts| facts["links"].as_u64().unwrap() > 0);
    assert_eq!(has_links, had_links, "{name}");
}

#[test]
fn quantising_gives_the_model_that_was_trained() {
    let release = Release::unpack();
    for name in RESUMABLE.map(|(name, _)| name).into_iter().chain(["autorec-item"]) {
        let quantise = format!("quantise {name}.checkpoint --items items.csv");
        release.run(&format!("{quantise} -o again")).unwrap();
        assert_same_kind(&release, name, "again");
        let distance = distance(&release, name, "again");
        assert!(distance < rounding(name), "{name}: {distance}");

        release.run(&format!("{quantise} -o small --bits 4")).unwrap();
        assert_eq!(inspect(&release, "small")["bits"], 4, "{name}");
    }
}

#[test]
fn resuming_starts_from_the_stored_weights() {
    let release = Release::unpack();
    for (name, log) in RESUMABLE {
        // At so low a rate, the new model knows only what the checkpoint gave it.
        let resume = format!("train {log} --from {name}.checkpoint --items items.csv");
        release.run(&format!("{resume} -o frozen --learning-rate 1e-9")).unwrap();
        assert_same_kind(&release, name, "frozen");
        let distance = distance(&release, name, "frozen");
        // Links with only just enough people are drawn afresh, so that two releases do not subtract.
        let redrawn = if name.contains("links") { 0.1 } else { 0.0 };
        assert!(distance < rounding(name) + redrawn, "{name}: {distance}");
    }
}

#[test]
fn resuming_learns_a_new_item_and_leaves_a_checkpoint_that_resumes() {
    let release = Release::unpack();
    let renamed = |file| release.text(file).replace("travel-70", "travel-new");
    release.write("next-items.csv", renamed("items.csv"));
    for (name, log) in RESUMABLE {
        release.write("next.csv", renamed(log));
        let train = "train next.csv --items next-items.csv";
        release
            .run(&format!("{train} -o july --from {name}.checkpoint --checkpoint floats"))
            .unwrap();
        release.run(&format!("{train} -o august --from floats")).unwrap();
        let before = scores(&release, &format!("{name}.pocketrec"), "");
        for model in ["july", "august"] {
            assert_same_kind(&release, name, model);
            let after = scores(&release, model, "");
            assert!(after.contains_key("travel-new") && !after.contains_key("travel-70"), "{name}");
            assert!(
                (after["crime-04"] - before["crime-04"]).abs() > 1e-4,
                "{name} learned nothing"
            );
        }
    }
}

#[test]
fn the_item_based_autorec_says_that_it_cannot_resume() {
    let line = "train ratings.csv --from autorec-item.checkpoint --items items.csv -o next";
    let error = Release::unpack().run(line).unwrap_err().to_string();
    let (_, message) = error.split_once('\n').unwrap();
    assert!(message.contains("autorec-item") && message.contains("cannot"), "{error}");
}
