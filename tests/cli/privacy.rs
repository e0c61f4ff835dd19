//! The limit on exposure, `audit` and `--epsilon`.

use std::fs::File;
use std::process::Command;

use pocketrec::Checkpoint;
use pocketrec::data::demo;
use pocketrec::numeric::Random;
use pocketrec_harness::repository;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use super::{Folder, QUICK, figure, rated_log};

/// 1,000 people in ten groups. Each has ten of their group's 20 hits, and ten of 1,000 rare items.
fn long_tail() -> String {
    let random = &mut Random::seed_from_u64(1);
    let row = |at: usize| match at % 2 {
        0 => format!("u{},hit{}-{}\n", at / 20, at / 20 % 10, random.random_range(0..20)),
        _ => format!("u{},rare{}\n", at / 20, random.random_range(0..1000)),
    };
    String::from("user,item\n") + &(0..20_000).map(row).collect::<String>()
}

fn attack<'a>(audit: &'a Value, name: &str) -> &'a Value {
    audit["attacks"].as_array().unwrap().iter().find(|own| own["attack"] == name).expect(name)
}

#[test]
fn the_audit_finds_the_members_of_an_overfitted_model_and_nobody_in_a_control() {
    let folder = Folder::new();
    folder.write("tail.csv", long_tail());
    let audit = |flags: &str| folder.json(&format!("audit tail.csv --model cdae {flags}"));
    let (overfitted, smoothed) = (audit("--decay 0"), audit("--decay 0 --smooth-below 30"));
    assert_eq!([&overfitted["members"], &overfitted["outsiders"]], [800, 200]);
    assert!(figure(&overfitted["worst"]["found_interval"][0]) > 0.5, "{overfitted}");
    for name in ["mean", "rare", "learned"] {
        let [before, after] =
            [&overfitted, &smoothed].map(|own| figure(&attack(own, name)["found"]));
        assert!(after < 0.75 * before, "{name}: {before} to {after}");
    }

    let revealed = &overfitted["revealed"];
    assert!(figure(&revealed["gain_interval"][0]) > 0.0, "{revealed}");
    assert!(figure(&overfitted["likelihood_ratio"]["found"]) > 0.5, "{overfitted}");

    let control = audit("--decay 0 --control");
    assert!(figure(&control["revealed"]["gain_interval"][0]) < 0.005, "{control}");
    for own in control["attacks"].as_array().unwrap().iter().chain([&control["likelihood_ratio"]]) {
        assert!((figure(&own["auc"]) - 0.5).abs() < 0.06 && figure(&own["found"]) < 0.06, "{own}");
    }
}

#[test]
fn the_audit_flags_kept_users_and_follows_order() {
    let folder = Folder::new();
    let found =
        |flags| figure(&folder.json(&format!("audit log.csv {QUICK} {flags}"))["worst"]["found"]);
    assert!(found("") < 0.1 && found("--keep-users") == 1.0);

    folder.write("ordered.csv", demo::ordered_log_csv());
    let ordered = folder.json("audit ordered.csv --model sequence --decay 0 --dropout 0");
    assert!(figure(&attack(&ordered, "order")["auc_interval"][0]) > 0.55, "{ordered}");
    assert!(folder.ok(&format!("audit log.csv {QUICK} --format csv")).starts_with("attack,auc,"));
    folder.write("few.csv", include_bytes!("../stored/0.1.0/likes.csv"));
    folder.refuses("audit few.csv", "needs 500 users with two items or more, and the log has 60");
}

#[test]
fn a_default_file_keeps_the_limit_through_every_way_of_making_it_again() {
    let folder = Folder::new();
    folder.write("tail.csv", long_tail());
    let line = "train tail.csv --effort low --hidden 16";
    let summary = folder.json(&format!("{line} -o m --checkpoint floats"));
    assert!(figure(&summary["exposure"]) <= 0.1, "{summary}");
    let list = folder.column("recommend m --history hit3-1,hit3-2 -n 5", "item");
    assert!(list.iter().all(|id| id.starts_with("hit3-")), "{list:?}");

    let file = folder.read("m");
    folder.ok(summary["command"].as_str().unwrap().strip_prefix("pocketrec ").unwrap());
    folder.ok("quantise floats -o same");
    assert!(folder.read("m") == file && folder.read("same") == file);
    folder.ok("train tail.csv -o next --from floats");
    assert!(
        ["m", "next"]
            .iter()
            .all(|own| folder.json(&format!("inspect {own}"))["max_exposure"] == 0.1)
    );
    folder.refuses("train tail.csv -o next --from floats --max-exposure 0.05", "train afresh");

    assert!(folder.json(&format!("{line} -o open --max-exposure 1"))["exposure"].is_null());
    folder.ok("split tail.csv");
    let truth = "--histories history.csv --truth truth.csv --tolerance 0.9 --max-lost 0.9";
    folder.refuses(&format!("compare m open {truth}"), "--max-exposure");
}

#[test]
fn a_warm_start_gets_the_noise_that_its_own_log_takes() {
    let folder = Folder::new();
    let first =
        |users: usize| String::from_iter(long_tail().split_inclusive('\n').take(1 + 20 * users));
    folder.write("tail.csv", long_tail());
    folder.write("few.csv", first(60));
    // The same items, each with so many people that it hardly shows any one of them.
    let row =
        |at: usize| format!("u{},hit{}-{}\n", at / 10, at / 10 % 10, (at / 100 + at % 10) % 20);
    folder
        .write("hits.csv", String::from("user,item\n") + &String::from_iter((0..20_000).map(row)));
    let line =
        "--model cdae --decay 0 --hidden 32 --epochs 20 --user-noise 0.01 --max-exposure 0.1";
    folder.ok(&format!("train hits.csv -o m {line} --checkpoint floats"));
    let noise = |checkpoint: &str| {
        let checkpoint = Checkpoint::from_bytes(&folder.read(checkpoint)).unwrap();
        checkpoint.settings().common().user_noise.unwrap()
    };

    let (summary, _) = folder.both("train tail.csv -o next --from floats --checkpoint sparse");
    assert!(summary.contains("recognises") && !summary.contains("limit cost"), "{summary}");
    assert!(noise("sparse") > 2.0 * noise("floats"));
    folder.ok("train few.csv -o next --from floats --checkpoint small");
    assert!(noise("floats") < 0.25 && noise("small") == 0.25);
    for log in ["tail.csv", "few.csv"] {
        let silent = format!("train {log} -o next --from floats --user-noise 0");
        folder.refuses(&silent, "lift the limit with --max-exposure 1");
        folder.ok(&format!("{silent} --max-exposure 1"));
    }
    folder
        .refuses("train tail.csv -o next --from floats --keep-users", "puts the users in the file");
}

#[test]
fn the_audit_finds_few_of_a_default_models_members() {
    let folder = Folder::new();
    folder.write("tail.csv", long_tail());
    let audit = folder.json("audit tail.csv --effort low --hidden 16");
    let found = ["worst", "likelihood_ratio"].map(|own| figure(&audit[own]["found_interval"][0]));
    assert!(found[0] < 0.1 && found[1] < 0.15, "{audit}");
}

#[test]
fn enough_noise_hides_the_people_behind_a_models_links_too() {
    let folder = Folder::new();
    folder.write("tail.csv", long_tail());
    let line = "train tail.csv -o m --hidden 16 --epochs 10 --links 6000 --user-noise 0.01";
    for model in ["cdae --link-gain 200", "sequence"] {
        let summary = folder.json(&format!("{line} --model {model} --max-exposure 0.2"));
        assert!(
            figure(&summary["exposure"]) <= 0.2 && figure(&summary["links"]) < 5500.0,
            "{summary}"
        );
    }
}

#[test]
fn a_named_model_is_measured_only_when_it_is_given_a_limit() {
    let folder = Folder::new();
    folder.write("tail.csv", long_tail());
    let line = "train tail.csv -o m --model cdae --decay 0 --hidden 32 --epochs 20";
    assert!(folder.ok(line).contains("Exposure not measured"));
    folder.refuses(&format!("{line} --max-exposure 0.1"), "which is over --max-exposure 0.1");
    folder.refuses(&format!("{line} --max-exposure 0"), "expected a share from 0.03 to 1");
    folder.refuses(
        "train tail.csv -o m --counted --epochs 3",
        "--epochs does not apply with --counted",
    );
}

#[test]
fn what_many_people_share_gets_through_in_a_log_too_small_to_measure() {
    let folder = Folder::new();
    let menus = [["tea", "jam", "bun"], ["beer", "nuts", "crisps"]];
    for users in [8, 12, 40] {
        let rows =
            (0..users).flat_map(|user| menus[user % 2].map(|item| format!("u{user},{item}\n")));
        folder.write("toy.csv", String::from("user,item\n") + &rows.collect::<String>());
        assert!(folder.ok("train toy.csv -o m").contains("too few users to measure"));
        assert_eq!(folder.column("recommend m --history tea,jam -n 1", "item"), ["bun"]);
        assert_eq!(folder.column("recommend m --history nuts,crisps -n 1", "item"), ["beer"]);
    }
}

#[test]
fn a_private_model_learns_tastes_and_its_files_hold_no_exact_fact() {
    let folder = Folder::new();
    folder
        .write("log.csv", demo::log_csv() + "reader-1,secret\nreader-2,secret\nreader-3,secret\n");
    let line = "train log.csv --epsilon 8 --seed 1 --flash 12K";
    folder.ok(&format!("{line} -o m --checkpoint floats --report page.html"));
    folder.ok(&format!("{line} -o again"));
    assert!(folder.read("m") != folder.read("again") && folder.read("m").len() <= 12 * 1024);
    let list = folder.column("recommend m --history travel-01,travel-02,travel-03 -n 8", "item");
    // No seed fixes this noise. A sixth of the books are travel.
    assert!(list.iter().filter(|id| id.starts_with("travel")).count() >= 5, "{list:?}");
    for file in ["floats", "page.html"] {
        let text = String::from_utf8_lossy(&folder.read(file)).into_owned();
        assert!(
            ["secret", "reader-", "1,500", "1500"].iter().all(|fact| !text.contains(fact)),
            "{file}"
        );
    }
    folder.refuses("similar m secret", "the model has no item");
    assert!(folder.text("page.html").contains("ε = 8, δ = 1e-5"));

    folder.ok("quantise floats -o small --bits 4");
    assert_eq!(folder.json("inspect small")["privacy"]["epsilon"], 8.0);
    assert!(folder.json("inspect shelf")["privacy"].is_null());
    folder.refuses("train log.csv -o next --from floats", "train afresh with --epsilon");
    folder.ok("split log.csv");
    let truth = "--histories history.csv --truth truth.csv --tolerance 0.9 --max-lost 0.9";
    folder.ok(&format!("train log.csv -o open {QUICK}"));
    folder.refuses(&format!("compare m open {truth}"), "the old model was trained with --epsilon");
}

#[test]
fn a_private_model_names_exactly_the_catalogues_items() {
    let folder = Folder::new();
    let ids = (1..=25).flat_map(|book| [format!("poetry-{book:02}\n"), format!("new-{book}\n")]);
    folder.write("ids.csv", String::from("item\n") + &ids.collect::<String>());
    folder.ok("train log.csv -o m --epsilon 8 --items ids.csv");
    let all = folder.column("recommend m --history poetry-01 -n 100", "item");
    // Noise now and then lifts an item that nobody has had.
    let had = all[..16].iter().filter(|id| id.starts_with("poetry")).count();
    assert!(all.len() == 49 && had >= 12, "{all:?}");
    assert_eq!(
        folder.json("train log.csv -o m --epsilon 8 --items ids.csv --max-items 9")["items"],
        9
    );
}

#[test]
fn a_private_model_follows_order_and_one_stray_rating_does_not_move_its_scale() {
    let folder = Folder::new();
    let row = |at: usize| format!("u{},vol{},{}\n", at / 5, (at / 5 + at % 5) % 30, at % 5 + 1);
    folder.write(
        "series.csv",
        String::from("user,item,time\n") + &(0..15_000).map(row).collect::<String>(),
    );
    assert_eq!(folder.json("train series.csv -o m --epsilon 8")["model"], "sequence");
    assert_eq!(folder.column("recommend m --history vol11,vol12 -n 1", "item"), ["vol13"]);
    assert_eq!(folder.json("train series.csv -o m --epsilon 8 --model cdae")["model"], "cdae");

    folder.write("rated.csv", rated_log() + "reader-1,poetry-25,7\n");
    folder.ok("train rated.csv -o m --epsilon 8 --rating-column 3");
    let scale = &folder.json("inspect m")["ratings"];
    assert_eq!([&scale["min"], &scale["max"], &scale["like_from"]], [1.0, 5.0, 4.0]);
}

#[test]
fn an_independent_accountant_finds_no_more_than_the_stated_epsilon() {
    let folder = Folder::new();
    folder.write("rated.csv", rated_log());
    for (epsilon, flags) in [
        (8.0, "rated.csv"),
        (1.0, "log.csv --items books.csv --delta 1e-8"),
        (8.0, "rated.csv --delta 1e-12"),
    ] {
        let line = format!("train {flags} -o m --epsilon {epsilon} --format json");
        folder.write("summary", folder.ok(&line));
        let output = Command::new(repository().join("tests/python"))
            .arg(repository().join("tests/reference/accountant.py"))
            .stdin(File::open(folder.0.path().join("summary")).unwrap())
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let found: f64 = serde_json::from_slice(&output.stdout).unwrap();
        assert!(0.85 * epsilon < found && found <= epsilon, "{found} for {epsilon}");
    }
}

#[test]
fn whatever_would_break_the_guarantee_is_refused_before_the_log_is_read() {
    let folder = Folder::new();
    folder.ok(&format!("train log.csv -o m {QUICK} --checkpoint floats"));
    for (flags, expected) in [
        ("--epsilon 8 --keep-users", "--keep-users puts the users in the file"),
        ("--epsilon 8 --from floats", "--from would bring in weights"),
        ("--epsilon 8 --min-users 5", "--min-users needs exact counts"),
        ("--epsilon 8 --model ddfl", "--epsilon makes lists with"),
        ("--epsilon 8 --goal ratings", "--epsilon makes lists with"),
        ("--epsilon 8 --epochs 3", "--epochs does not apply with --epsilon"),
        ("--epsilon 0", "expected 0.01 to 100"),
        ("--epsilon NaN", "expected 0.01 to 100"),
        ("--epsilon 8 --delta 0.5", "--delta is 0.5"),
        ("--delta 1e-6", "--delta needs --epsilon"),
    ] {
        folder.refuses(&format!("train missing.csv -o m {flags}"), expected);
    }
    folder.write("few.csv", "user,item\na,x\na,y\nb,x\nb,y\nc,x\nc,z\n");
    folder.refuses("train few.csv -o m --epsilon 1", "the log has too few users");
}
