//! `--model auto`, budgets and checkpoints.

use pocketrec_harness::repository;

use super::{Folder, QUICK, figure, rated_log};

#[test]
fn auto_stays_within_the_budget_and_prints_a_command_that_gives_the_same_file() {
    let folder = Folder::new();
    let (summary, notes) = folder.both(
        "train log.csv -o m --flash 10K --epochs 8 --effort=low --items books.csv --format json",
    );
    let summary: serde_json::Value = serde_json::from_str(&summary).unwrap();
    let tried = summary["tried"].as_array().unwrap();
    assert!(tried.len() >= 3 && tried.iter().all(|tried| figure(&tried["file_bytes"]) <= 10_240.0));
    assert!(notes.contains("Assuming --ram 4K."), "{notes}");
    let winner = folder.read("m");
    assert!(winner.len() <= 10_240 && summary["items"] == 150);

    folder.write("m", "");
    let command = summary["command"].as_str().unwrap();
    assert!(!folder.both(command.strip_prefix("pocketrec ").unwrap()).1.contains("tried"));
    assert!(folder.read("m") == winner, "{command}");
}

#[test]
fn auto_finds_that_links_hold_what_a_narrow_layer_cannot() {
    // Each of 300 pots has its own lid, and a buyer takes three such pairs.
    let folder = Folder::new();
    let pairs = (0..9000).map(|row: usize| (row / 3, row * row / 7 % 300));
    let rows: String =
        pairs.map(|(user, pot)| format!("u{user},pot{pot}\nu{user},lid{pot}\n")).collect();
    folder.write("shop.csv", format!("user,item\n{rows}"));
    let summary = folder.json("train shop.csv -o m --hidden 16 --epochs 5 --effort low");
    assert!(figure(&summary["links"]) > 300.0 && figure(&summary["quantised"]) > 0.9, "{summary}");
    let without_links =
        folder.json("train shop.csv -o m --hidden 16 --epochs 5 --ram 1.75K --effort low");
    assert!(without_links["links"] == 0 && figure(&without_links["ram_bytes"]) <= 1792.0);
}

#[test]
fn without_a_limit_the_search_is_level_with_what_usually_follows() {
    let folder = Folder::new();
    folder.write("series.csv", pocketrec::data::demo::ordered_log_csv());
    let summary = folder.json("train series.csv -o m --hidden 16 --max-exposure 1");
    assert!(figure(&summary["quantised"]) > 0.99 * figure(&summary["baseline"]), "{summary}");
}

#[test]
fn a_budget_that_nothing_fits_names_what_would() {
    let folder = Folder::new();
    let refusal = String::from_utf8(folder.run("train log.csv -o m --flash 4K").stderr).unwrap();
    let word_after = |text: &str, mark: &str| {
        text.split(mark).nth(1).unwrap().split([' ', ',', '\n']).next().unwrap().to_owned()
    };
    let smallest = word_after(&refusal, "it would fit --flash ");
    let (_, notes) =
        folder.both(&format!("train log.csv -o m --flash {smallest} --effort low --epochs 2"));
    assert_eq!(folder.json("inspect m")["items"], 150);
    assert!(notes.contains("no room for a useful model"), "{notes}");

    folder.refuses("train log.csv -o m --ram 100", "it would fit --ram 2K");
    folder.refuses("train log.csv -o m --model cdae --flash 6K", "this cdae model needs");
    folder.refuses("train log.csv -o m --flash lots", "expected a size such as");
    folder.refuses("train log.csv -o m --model cdae --effort low", "they are for auto");
}

#[test]
fn the_suggested_max_items_fits_and_reports_its_cost() {
    let folder = Folder::new();
    let tail: String =
        (0..3000).map(|row| format!("reader-{},tail-{}\n", row % 1500 + 1, row / 3)).collect();
    folder.write("log.csv", folder.text("log.csv") + &tail);
    let refusal = String::from_utf8(folder.run("train log.csv -o m --flash 20K").stderr).unwrap();
    let kept = refusal.split("--max-items ").nth(1).unwrap().split(' ').next().unwrap();
    let (_, notes) = folder.both(&format!(
        "train log.csv -o m --flash 20K --max-items {kept} --effort low --epochs 2"
    ));
    assert!(notes.contains("% of the events") && !notes.contains("no room"), "{notes}");
    assert_eq!(folder.json("inspect m")["items"].to_string(), kept);
}

#[test]
fn links_give_way_to_the_budget() {
    let folder = Folder::new();
    let summary = folder.json(&format!("train log.csv -o m {QUICK} --links 3000 --flash 8K"));
    assert!((8150..=8192).contains(&folder.read("m").len()) && figure(&summary["links"]) > 0.0);
}

#[test]
fn the_goal_of_ratings_chooses_a_rating_model() {
    let folder = Folder::new();
    folder.write("rated.csv", rated_log());
    let summary = folder.json(
        "train rated.csv -o m --goal ratings --flash 12K --effort low --epochs 4 --hidden 16",
    );
    assert!(
        summary["metric"] == "rmse" && figure(&summary["quantised"]) < figure(&summary["baseline"])
    );
    assert!(folder.read("m").len() <= 12 * 1024);
    folder.refuses("train log.csv -o m --goal ratings", "the log has none");
}

#[test]
fn a_checkpoint_gives_the_same_file_or_a_smaller_one_and_says_whom_it_holds() {
    let folder = Folder::new();
    let (_, notes) =
        folder.both(&format!("train log.csv -o m {QUICK} --links 200 --checkpoint floats"));
    assert!(
        notes.contains("no user's id or row")
            && !String::from_utf8_lossy(&folder.read("floats")).contains("reader-")
    );
    folder.ok("quantise floats -o same");
    folder.ok("quantise floats -o small --bits 4");
    assert!(
        folder.read("same") == folder.read("m")
            && folder.read("small").len() < folder.read("m").len()
    );
    folder.refuses("quantise floats -o same --flash 2K", "it would fit --flash");
    folder.refuses("quantise m -o same", "m: not a pocketrec checkpoint");
    folder.refuses("train log.csv -o floats --from floats", "given twice");

    let (_, notes) =
        folder.both(&format!("train log.csv -o m {QUICK} --keep-users --checkpoint floats"));
    assert!(notes.contains("holds the ids and rows of 1,500 users"), "{notes}");
}

#[test]
fn next_months_log_starts_from_this_months_weights() {
    let folder = Folder::new();
    folder.ok("split log.csv");
    folder.write("earlier.csv", folder.text("train.csv").replace("poetry-02", "retired"));
    folder.ok("train earlier.csv -o old --model cdae --hidden 16 --epochs 20 --checkpoint floats");
    // With so low a rate, the new model knows only what it was given.
    let (_, notes) = folder.both("train train.csv -o frozen --from floats --learning-rate 1e-6");
    assert!(notes.contains("1 item added and 1 retired"), "{notes}");
    let list = folder.column("recommend frozen --history travel-01 -n 3", "item");
    assert!(list.len() == 3 && list.iter().all(|id| id.starts_with("travel")), "{list:?}");

    for _ in 0..2 {
        let summary = folder.json("train train.csv -o new --from floats --checkpoint floats");
        assert!(summary["epoch_seconds"].as_array().unwrap().len() == 8 && summary["items"] == 150);
    }
    assert!(
        folder
            .column("recommend new --history poetry-01 -n 3", "item")
            .contains(&"poetry-02".into())
    );
    folder.ok("compare old new --histories history.csv --truth truth.csv");
}

#[test]
fn version_1_checkpoints_open_whole() {
    let folder = Folder::new();
    for (name, key, value) in
        [("cdae", "links", 20), ("autorec-item", "users", 40), ("ddfl", "items", 12)]
    {
        folder.write(
            "floats",
            std::fs::read(repository().join(format!("tests/stored/v1/{name}.checkpoint"))).unwrap(),
        );
        let summary = folder.json("quantise floats -o m");
        assert!(summary["model"] == name && summary[key] == value, "{summary}");
    }
}

#[test]
fn a_checkpoint_carries_its_rules_only_where_they_still_hold() {
    let folder = Folder::new();
    folder.write("five.csv", rated_log().replace(",1\n", ",0\n"));
    folder.write("ten.csv", rated_log().replace(",5\n", ",10\n").replace(",4\n", ",8\n"));
    let rules = "--zero unrated --like-from 5 --min-users 40 --items books.csv";
    folder.ok(&format!("train five.csv -o m {QUICK} {rules} --links 900 --checkpoint floats"));
    let resumed = |flags: &str| {
        let notes =
            folder.both(&format!("train {flags} -o next --from floats --items books.csv")).1;
        (folder.json("inspect next"), notes)
    };
    let (same, notes) = resumed("five.csv");
    assert!(
        same["zero_is_unrated"] == true
            && same["ratings"]["like_from"] == 5.0
            && notes.contains("fewer than 40 people like")
    );
    let (wider, notes) = resumed("ten.csv --min-users 3");
    assert!(wider["ratings"]["like_from"] == 7.0 && !notes.contains("fewer than 40"), "{notes}");

    folder.refuses("train five.csv -o next --from floats", "give its catalogue again");
    folder.refuses("quantise floats -o next", "give its catalogue again");
    let flash = folder.read("m").len() - 90;
    assert!(
        folder
            .both(&format!("quantise floats -o next --items books.csv --flash {flash}"))
            .1
            .contains(" links to fit")
    );
}
