//! The promises that hold for every model, from the log to the file.

use pocketrec::data::demo;
use pocketrec::input::{Purpose, read_log_bytes};
use pocketrec::models::ModelKind;
use pocketrec_harness::{Board, Options, Trial};
use pocketrec_runtime::{Entry, Model, Query, Top};

use super::{Folder, QUICK, rated_log};

fn holds(file: &[u8], text: &str) -> bool {
    file.windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
fn every_model_gives_one_file_whatever_the_threads_and_row_order_and_it_names_no_user() {
    let (folder, log) = (Folder::new(), rated_log());
    let mut rows: Vec<&str> = log.lines().skip(1).take(4000).collect();
    folder.write("forward.csv", format!("user,item,rating\n{}", rows.join("\n")));
    rows.reverse();
    folder.write("backward.csv", format!("user,item,rating\n{}", rows.join("\n")));
    for kind in ModelKind::ALL {
        let flags = format!("--model {kind} --hidden 16 --epochs 2");
        folder.ok(&format!("train forward.csv -o one {flags} --threads 1"));
        folder.ok(&format!("train backward.csv -o two {flags} --threads 3"));
        folder.ok(&format!("train forward.csv -o other {flags} --seed 1"));
        let file = folder.read("one");
        assert!(file == folder.read("two") && file != folder.read("other"), "{kind}");
        let facts = folder.json("inspect one");
        let sections = facts["section_bytes"].as_object().unwrap();
        assert!(
            facts["users"] == 0 && sections.keys().all(|name| !name.contains("user")),
            "{facts}"
        );
        assert_eq!(folder.column("recommend one --history poetry-01=5", "basis"), ["history"; 10]);
    }
}

#[test]
fn every_trained_model_gives_the_same_bits_on_every_board() {
    let (folder, text) = (Folder::new(), rated_log());
    folder.write("rated.csv", &text);
    let (log, _) = read_log_bytes("log", text, &Default::default(), Purpose::Training).unwrap();
    let options: Options = clap::Parser::parse_from(["", "--all-features", "--users", "5"]);
    for kind in ModelKind::ALL {
        let links = if kind.takes(pocketrec::Setting::named("links")) { "--links 500" } else { "" };
        folder.ok(&format!("train rated.csv -o m --model {kind} --epochs 2 {links}"));
        for board in Board::ALL {
            let trial = Trial::run(board, &folder.read("m"), &log, &options).unwrap();
            assert_eq!(trial.on_board, trial.on_host, "{kind}, {board}");
            assert!(trial.on_board.iter().any(|list| !list.popular));
            if board == Board::CortexM4 {
                let deepest = trial.costs.iter().map(|cost| cost.query.stack_bytes).max().unwrap();
                let stated = super::figure(&folder.json("inspect m")["stack_bytes"]);
                assert!(f64::from(deepest) <= stated, "{kind}: {deepest}");
            }
        }
    }
}

#[test]
fn a_log_saved_in_other_ways_gives_the_same_file() {
    let (folder, log) = (Folder::new(), rated_log().replace(",4\n", ",4.5\n"));
    let rows = log.split_once('\n').unwrap().1;
    let json = |row: &str| {
        let fields: Vec<_> = row.split(',').collect();
        format!(
            "{{\"asin\": \"{}\", \"overall\": {}, \"reviewerID\": \"{}\"}}\n",
            fields[1], fields[2], fields[0]
        )
    };
    let spreadsheet = rows.replace(',', " ; ").replace('.', ",").replace('\n', "\r\n\r\n");
    let saved = [
        log.clone(),
        rows.replace(',', "::"),
        format!("user_id:token\titem_id:token\trating:float\n{}", rows.replace(',', "\t")),
        format!("\u{feff}Loans in June\r\nCustomer ID;SKU;STARS\r\n{spreadsheet}"),
        rows.lines().map(json).collect(),
    ];
    let files = saved.map(|text| {
        folder.write("saved", text);
        folder.ok("train saved -o m --model cdae --hidden 16 --epochs 1");
        folder.read("m")
    });
    assert!(files.iter().all(|file| *file == files[0]));
}

#[test]
fn the_final_fit_uses_the_held_out_users_too() {
    // Each of these items has just enough people, and a fifth of those are held out of the trial.
    let folder = Folder::new();
    let extra: String = (0..600).map(|k| format!("reader-{},niche-{}\n", k + 1, k / 3)).collect();
    folder.write("log.csv", demo::log_csv() + &extra);
    assert_eq!(folder.json(&format!("train log.csv -o m {QUICK}"))["held_out_users"], 300);
    let file = folder.read("m");
    let mut model = Model::open(&file).unwrap();
    assert_eq!(model.items(), 350);
    assert!((0..model.items()).all(|row| model.popularity(row).unwrap() >= 3));
}

#[test]
fn a_rare_id_reaches_no_file_unless_the_catalogue_lists_it() {
    let folder = Folder::new();
    folder.write("a.csv", demo::log_csv() + "reader-1,secret\nreader-2,secret\n");
    folder.ok(&format!("train a.csv -o a {QUICK} --checkpoint floats --report page.html"));
    folder.ok(&format!("train log.csv -o b {QUICK}"));
    assert!(folder.read("a") == folder.read("b"));
    assert!(
        !holds(&folder.read("floats"), "secret") && !holds(&folder.read("page.html"), "secret")
    );

    // The file does not even say whether anyone had a listed item.
    folder.write("books.csv", demo::catalogue_csv() + "secret,A Secret,poetry\n");
    for (log, model) in [("a", "a"), ("log", "b")] {
        folder.ok(&format!("train {log}.csv -o {model} {QUICK} --links 500 --items books.csv"));
    }
    assert!(folder.read("a") == folder.read("b"));
    assert_eq!(folder.column("recommend a --history poetry-01 --only secret", "item"), ["secret"]);
}

#[test]
fn users_are_kept_only_on_request_and_then_used() {
    let folder = Folder::new();
    folder.ok(&format!("train log.csv -o m {QUICK} --keep-users"));
    assert_eq!(folder.json("inspect m")["users"], 1500);
    let scores =
        |user: &str| folder.column(&format!("recommend m --history poetry-01 {user}"), "score");
    assert_ne!(scores("--user reader-9"), scores(""));
    assert_eq!(scores("--user a-stranger"), scores(""));
}

#[test]
fn the_command_prints_what_the_runtime_gives() {
    let folder = Folder::new();
    let (file, mut entries) = (folder.read("shelf"), [Entry::EMPTY; 2]);
    let mut model = Model::open(&file).unwrap();
    let mut history = model.resolve(["travel-04", "poetry-02"], &mut entries).unwrap();
    let top: Top<10, 16> = model.top(&mut history, &Query::default(), &mut [0; 256]).unwrap();
    let rows =
        top.items.iter().zip(1..).map(|((id, score), rank)| format!(",{rank},{id},{score}\n"));
    let expected = String::from("user,rank,item,score\n") + &rows.collect::<String>();
    assert_eq!(folder.ok("recommend shelf --history travel-04,poetry-02 --format csv"), expected);
}

#[test]
fn ids_are_opaque_text_and_stay_text() {
    let folder = Folder::new();
    let odd = [
        ("mystery-01", "7"),
        ("poetry-01", "007"),
        ("travel-01", "7.0"),
        ("mystery-02", "=1+1"),
        ("mystery-03", "<b>\u{1b}[2J"),
    ];
    folder
        .write("log.csv", odd.iter().fold(demo::log_csv(), |log, (id, new)| log.replace(id, new)));
    folder.write("books.csv", "item,title\n7,<script>alert(1)</script>\n");
    folder.ok(&format!(
        "train log.csv -o m {QUICK} --items books.csv --report page.html --label */\u{1b}"
    ));
    for (id, genre) in [("007", "poetry"), ("7.0", "travel")] {
        assert!(
            folder.column(&format!("recommend m --history {id} -n 1"), "item")[0]
                .starts_with(genre)
        );
    }
    assert!(folder.ok("recommend m --history 7 --format csv").contains(",'=1+1,"));
    assert!(folder.column("recommend m --history 7", "item").contains(&odd[4].1.into()));
    assert!(folder.ok("recommend m --history 7").contains(r"<b>\u{1b}[2J"));
    assert!(folder.ok("inspect m").contains(r"*/\u{1b}"));
    let page = folder.text("page.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<b>"));
    folder.ok("export m --as c -o m.h");
    assert!(folder.read("m.h").iter().all(|byte| matches!(byte, b'\n' | b' '..=b'~')));
}

#[test]
fn unknown_ids_are_counted_and_popular_items_flagged() {
    let folder = Folder::new();
    let (list, notes) = folder.both("recommend shelf --history nope,Poetry-01 --format csv");
    assert!(
        notes.contains("Skipped 2 unknown ids") && notes.contains("these are the popular items"),
        "{notes}"
    );
    let first_books = list.lines().skip(1).take(6).filter(|line| line.contains("-01,"));
    assert_eq!(first_books.count(), 6, "{list}");
}
