//! `compare`, the gate between one model and the next.

use super::{Folder, QUICK, figure};

const TRUTH: &str = "--histories history.csv --truth truth.csv";

#[test]
fn only_a_real_regression_fails() {
    let folder = Folder::new();
    folder.ok("split log.csv");
    folder.ok(&format!("train train.csv -o old {QUICK}"));
    folder.ok(&format!("train train.csv -o reseeded {QUICK} --seed 1"));
    folder.ok(&format!("train train.csv -o cut {QUICK} --max-items 20"));

    let same = folder.json(&format!("compare old old {TRUTH}"));
    assert_eq!([&same["list_overlap"], &same["lists_unchanged"]], [1.0, 1.0]);
    let reseeded = folder.json(&format!("compare old reseeded {TRUTH}"));
    assert!(reseeded["regression"] == false && figure(&reseeded["lists_unchanged"]) < 1.0);

    folder.refuses(&format!("compare old cut {TRUTH}"), "regression: ndcg@10 went from");
    let restored = folder.json(&format!("compare cut old {TRUTH}"));
    assert_eq!(
        [&restored["ids_gained"], &restored["ids_lost"]].map(|ids| ids.as_array().unwrap().len()),
        [130, 0]
    );
    assert!(figure(&restored["quality"][0]["change"]["interval"][0]) > 0.0);
}

#[test]
fn greater_needs_are_reported_and_can_fail_the_gate() {
    let folder = Folder::new();
    folder.ok("split log.csv");
    folder.ok(&format!("train train.csv -o old {QUICK}"));
    folder.ok(&format!("train train.csv -o new {QUICK} --links 100"));
    let found = folder.json(&format!("compare old new {TRUTH} --tolerance 0.5"));
    assert!(found["needs_more_ram"] == true && found["new_features"][0] == "links");
    folder.refuses(
        &format!("compare old new {TRUTH} --tolerance 0.5 --same-firmware"),
        "needs more of the firmware",
    );
}

#[test]
fn the_gate_does_not_pass_what_it_cannot_see() {
    let folder = Folder::new();
    folder.ok("split log.csv");
    folder.ok(&format!("train train.csv -o old {QUICK} --items books.csv"));
    folder.ok(&format!("train train.csv -o untagged {QUICK}"));
    folder.refuses(&format!("compare old untagged {TRUTH}"), "lacks the tag \"cooking\"");
    folder.write(
        "history.csv",
        folder.text("history.csv").replace("-0", "_0").replace("-1", "_1").replace("-2", "_2"),
    );
    folder.refuses(&format!("compare old old {TRUTH}"), "of the 150 items in the histories are in");
}

#[test]
fn lost_items_or_titles_fail_the_gate_and_so_does_a_format_that_old_firmware_cannot_open() {
    let folder = Folder::new();
    folder.ok("split log.csv");
    let listed = format!("{QUICK} --items books.csv");
    folder.ok(&format!("train train.csv -o old {listed} --titles"));
    folder.ok(&format!("train train.csv -o untitled {listed}"));
    folder.ok(&format!("train train.csv -o cut {listed} --titles --max-items 112"));
    folder.refuses(&format!("compare old untitled {TRUTH}"), "lacks 100% of the old one's titles");
    let lenient = format!("compare old cut {TRUTH} --tolerance 0.5");
    folder.refuses(&lenient, "lacks 25% of the old one's items");
    folder.ok(&format!("{lenient} --max-lost 0.3"));

    folder.write("first", include_bytes!("../stored/0.1.0/cdae.pocketrec"));
    folder.write("likes.csv", include_bytes!("../stored/0.1.0/likes.csv"));
    folder.ok("split likes.csv --force");
    folder.write("items.csv", include_bytes!("../stored/0.1.0/items.csv"));
    folder.ok(&format!("train likes.csv -o second {QUICK} --items items.csv --titles"));
    let upgrade = format!("compare first second {TRUTH} --tolerance 0.5");
    assert_eq!(folder.json(&upgrade)["needs_newer_runtime"], true);
    folder.refuses(&format!("{upgrade} --same-firmware"), "needs more of the firmware");
}

#[test]
fn a_loosened_limit_on_exposure_fails_and_a_tightened_one_passes() {
    let folder = Folder::new();
    folder.ok("split log.csv");
    for (name, limit) in [("strict", 0.5), ("loose", 0.9), ("open", 1.0)] {
        folder.ok(&format!(
            "train train.csv -o {name} {QUICK} --user-noise 0.1 --max-exposure {limit}"
        ));
    }
    let line = |models| format!("compare {models} {TRUTH} --tolerance 0.99");
    for models in ["strict loose", "strict open"] {
        folder.refuses(&line(models), "was held to --max-exposure 0.5, and the new one not");
    }
    for models in ["strict strict", "loose strict", "open strict"] {
        assert!(folder.json(&line(models))["loosens_exposure"].is_null());
    }
}
