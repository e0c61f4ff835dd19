//! `demo`, `recommend`, `similar`, `predict` and `completions`.

use super::{Folder, QUICK, rated_log};

#[test]
fn the_demo_says_that_it_is_synthetic_and_suggests_what_comes_next() {
    let folder = Folder::new();
    let (list, notes) = folder.both("demo --save saved --format csv");
    assert!(
        notes.contains("synthetic")
            && notes.contains("With no log, a reader of")
            && list.contains("Ann,1,mystery-")
            && list.contains("Bo,1,cooking-"),
        "{list}"
    );
    assert_eq!(folder.json("inspect saved/shelf.pocketrec")["items"], 150);
    folder.refuses("demo --save saved", "log.csv already exists");
}

#[test]
fn filters_act_before_the_top_n_and_never_pad() {
    let folder = Folder::new();
    let items = |flags: &str| {
        folder.column(&format!("recommend shelf --history mystery-01 {flags}"), "item")
    };
    let all = items("-n 1000");
    let first = |keep: &dyn Fn(&str) -> bool| {
        all.iter().filter(|id| keep(id)).take(10).cloned().collect::<Vec<_>>()
    };
    assert_eq!(all.len(), 149);
    assert_eq!(items("--tag travel"), first(&|id| id.starts_with("travel")));
    assert_eq!(items("--any-tag travel --any-tag poetry"), first(&|id| id.starts_with(['t', 'p'])));
    assert_eq!(
        items("--without-tag mystery --exclude poetry-01"),
        first(&|id| !id.starts_with('m') && id != "poetry-01")
    );
    assert_eq!(items("--tag Travel"), items("--tag travel"));
    assert!(items("--tag travel --tag poetry").is_empty());
    assert_eq!(items("--only mystery-01,travel-09,nope"), ["travel-09"]);
    assert_eq!(items("--only -5,\"travel-09\""), ["travel-09"]);
    assert_eq!(items("--only mystery-01 --repeats"), ["mystery-01"]);
    folder.write("stock.csv", "sku,name\ntravel-09,In stock\n");
    assert_eq!(items("--only-in stock.csv"), ["travel-09"]);
    folder.write("blocked.txt", format!("{}\n{}\n", all[0], all[2]));
    let unblocked = items(&format!("--exclude-in blocked.txt --exclude {}", all[1]));
    assert_eq!(unblocked, all[3..13]);
    folder.refuses(
        "recommend shelf --history mystery-01 --tag travels",
        "has no tag \"travels\"; it has \"cooking\"",
    );
}

#[test]
fn a_log_of_histories_gives_each_user_their_own_list() {
    let folder = Folder::new();
    folder.write("who.csv", "user,item\nzoe,poetry-01\nann,travel-01\n");
    folder.write("shown.csv", "user,item\nann,poetry-05\nzoe,travel-05\nzoe,poetry-05\n");
    assert_eq!(folder.column("recommend shelf --histories who.csv -n 1", "user"), ["zoe", "ann"]);
    let within =
        folder.column("recommend shelf --histories who.csv --candidates shown.csv", "item");
    assert_eq!(within, ["poetry-05", "travel-05", "poetry-05"]);
}

#[test]
fn reasons_similar_items_and_titles() {
    let folder = Folder::new();
    let because = "recommend shelf --history poetry-01,travel-01 --because --tag travel -n 3";
    assert_eq!(folder.column(because, "because_title"), ["On Foot to the Harbour"; 3]);
    let similar = folder.column("similar shelf cooking-03", "item");
    assert_eq!(similar.len(), 10);
    assert!(similar.iter().all(|id| id.starts_with("cooking") && id != "cooking-03"));
    folder.refuses("similar shelf cooking-3", "the model has no item \"cooking-3\"");

    folder.ok(&format!("train log.csv -o m {QUICK} --items books.csv"));
    assert_eq!(folder.json("inspect m")["titles"], false);
    let titled = "recommend m --history poetry-01 --only travel-01 --items books.csv";
    assert_eq!(folder.column(titled, "title"), ["On Foot to the Harbour"]);
}

#[test]
fn predictions_are_ratings_for_every_pair_in_order() {
    let folder = Folder::new();
    folder.write("rated.csv", rated_log());
    folder.ok("train rated.csv -o m --model autorec-item --hidden 16");
    folder.write(
        "who.csv",
        "user,item,rating\nfan,poetry-02,5\nfan,poetry-04,5\nfoe,poetry-02,2\nfoe,poetry-04,2\n",
    );
    folder.write(
        "pairs.csv",
        "user,item\nfoe,poetry-06\nfan,poetry-06\nnew,poetry-06\nfan,nope\nfoe,poetry-06\n",
    );
    let scores = folder.column("predict m --histories who.csv --pairs pairs.csv", "score");
    let [foe, fan, new, unknown, again] =
        [0, 1, 2, 3, 4].map(|row| scores[row].parse::<f32>().unwrap());
    assert!(1.0 <= foe && foe < new && new < fan && fan <= 5.0 && foe == again, "{scores:?}");
    assert!((3.0..=5.0).contains(&unknown));

    folder.refuses(
        "recommend m --history poetry-02=6",
        "the rating of \"poetry-02\" is 6, which is off the model's scale of 1 to 5",
    );
    folder.refuses("recommend m --history poetry-02=NaN", "expected a finite number");
    folder.write("who.csv", "user,item,rating\nfan,poetry-02,5\nfan,poetry-04,7\n");
    folder.refuses("predict m --histories who.csv --pairs pairs.csv", "who.csv:3");
}

#[test]
fn a_low_rating_is_seen_but_not_liked() {
    let folder = Folder::new();
    folder.write("rated.csv", rated_log());
    assert!(
        folder.both(&format!("train rated.csv -o m {QUICK}")).1.contains("4 and above is a like")
    );
    let items =
        |history: &str| folder.column(&format!("recommend m -n 200 --history {history}"), "item");
    let mut expected = items("poetry-01=5");
    expected.retain(|id| id != "travel-01");
    assert_eq!(items("poetry-01=4,travel-01=3"), expected);
}

#[test]
fn completions_know_the_commands() {
    assert!(Folder::new().ok("completions bash").contains("--keep-users"));
}

#[test]
fn the_tutorial_works_as_written() {
    let page =
        std::fs::read_to_string(pocketrec_harness::repository().join("docs/tutorial.md")).unwrap();
    let (folder, lines) =
        (Folder::new(), page.lines().filter_map(|line| line.strip_prefix("pocketrec ")));
    // Now the folder holds what the demo saves.
    folder.write("log.csv", pocketrec::data::demo::ordered_log_csv());
    for line in lines.filter(|line| !line.starts_with("demo")) {
        let is_fit = line.contains("--flash") && !line.starts_with("train --items");
        let brief = if is_fit { "--effort low --epochs 10" } else { "" };
        folder.ok(&format!("{line} {brief}"));
    }
    assert_eq!(folder.json("inspect next.pocketrec")["label"], "1.1");
}
