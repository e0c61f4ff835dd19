//! What is said about a log once holds for every later command.

use crate::{Folder, QUICK};

/// Everyone buys a kettle and a mug or tea, returns a toaster and looks at a vase.
fn shop() -> Folder {
    let rows = |user: usize| {
        let other = ["mug", "tea"][user % 2];
        format!("{user},kettle,buy\n{user},{other},buy\n{user},toaster,return\n{user},vase,view\n")
    };
    let folder = Folder::new();
    for (name, users) in [("monday.csv", 0..15), ("tuesday.csv", 15..30)] {
        folder.write(name, format!("user,item,what\n{}", users.map(rows).collect::<String>()));
    }
    folder
}

#[test]
fn event_words_are_asked_for_once_and_stay_with_the_model() {
    let folder = shop();
    let train = format!("train monday.csv tuesday.csv -o model {QUICK}");
    folder.refuses(&train, r#""buy" (60), "return" (30), "view" (30)"#);
    folder.ok(&format!(
        "{train} --event-column what --likes buy --dislikes return --checkpoint floats"
    ));
    folder.ok("quantise floats -o quantised");
    folder.ok("train tuesday.csv -o resumed --from floats");

    folder.write("mine.csv", "item,what\nkettle,buy\nmug,return\n");
    for model in ["model", "quantised", "resumed"] {
        let items = folder.column(&format!("recommend {model} --history kettle -n 2"), "item");
        assert!(items.contains(&"mug".into()) && items.contains(&"tea".into()), "{items:?}");
        let (list, notes) = folder.both(&format!("recommend {model} --histories mine.csv -n 1"));
        assert!(
            list.contains("tea") && notes.contains(r#"dislikes  "return" (1)"#),
            "{list}{notes}"
        );
    }
}

#[test]
fn a_splits_files_need_no_flags() {
    let folder = shop();
    folder.ok("split monday.csv tuesday.csv --likes buy --dislikes return --by random");
    folder.ok(&format!("train train.csv -o model {QUICK}"));
    let counts = folder.both("evaluate model --histories history.csv --truth truth.csv").1;
    assert!(counts.contains("no like in the truth"), "{counts}");
}

#[test]
fn a_dislike_is_no_like_to_a_model_without_ratings() {
    let folder = Folder::new();
    let book = folder.text("log.csv").lines().nth(1).unwrap().split_once(',').unwrap().1.to_owned();
    folder.write("mine.csv", format!("item,what\n{book},skip\n"));
    folder.refuses("recommend shelf --histories mine.csv", "may be feedback");
    let list = |flags: &str| folder.column(&format!("recommend shelf {flags}"), "item");
    assert_eq!(list("--histories mine.csv --dislikes skip"), list(&format!("--history {book}=no")));
    assert_ne!(list("--histories mine.csv --dislikes skip"), list(&format!("--history {book}")));
}

#[test]
fn ids_that_do_not_match_the_model_are_an_error_with_its_cause() {
    let folder = Folder::new();
    let log = |spell: fn(usize) -> String| {
        let rows =
            (0..120).map(|row| format!("{},{}\n", row / 4, spell(1 + (row / 4 + row % 4) % 9)));
        format!("user,item\n{}", rows.collect::<String>())
    };
    folder.write("log.csv", log(|item| format!("00{item}")));
    folder.write("excel.csv", log(|item| item.to_string()));
    folder.write("pandas.csv", log(|item| format!("{item}.0")));
    folder.write("other.csv", log(|item| format!("sku-{item}")));
    folder.write("strangers.csv", "user,item\nann,001\n");
    folder.write("items.csv", "id,title\n1,One\n2,Two\n");
    folder.write("stock.csv", "sku,quantity\n002,4\n003,0\n");
    folder.ok(&format!("train log.csv -o model {QUICK}"));

    folder.refuses("recommend model --histories excel.csv", "leading zeros");
    folder.refuses("recommend model --histories pandas.csv", "pandas");
    folder.refuses(&format!("train log.csv -o again --items items.csv {QUICK}"), "leading zeros");
    let evaluate = "evaluate model --histories log.csv --truth";
    folder.refuses(
        &format!("{evaluate} other.csv"),
        "only 0 of the 9 items in the truth are in the model",
    );
    folder.refuses(&format!("{evaluate} strangers.csv"), "in the truth are in the histories");
    assert_eq!(folder.column("recommend model --history 001 --only-in stock.csv", "item"), ["002"]);
}

#[test]
fn a_model_remembers_that_its_ratings_are_lengths_of_play() {
    let folder = Folder::new();
    let rows = |user: usize| {
        format!("{user},intro,{}\n{user},waltz,200000\n{user},jingle,{user}\n", 90_000 + user)
    };
    folder.write(
        "plays.csv",
        format!("user,track,ms_played\n{}", (0..20).map(rows).collect::<String>()),
    );
    folder.refuses(
        &format!("train plays.csv -o model {QUICK}"),
        "--rating-column 3 --like-from 30000",
    );
    folder.ok(&format!(
        "train plays.csv -o model {QUICK} --rating-column 3 --like-from 30000 --checkpoint floats"
    ));
    folder.ok("train plays.csv -o resumed --from floats");
    folder.write("mine.csv", "track,ms_played\nintro,412000\n");
    for model in ["model", "resumed"] {
        let (list, notes) = folder.both(&format!("recommend {model} --histories mine.csv -n 1"));
        assert!(
            list.contains("waltz") && notes.contains("plays of 30000 or more"),
            "{list}{notes}"
        );
    }
}

#[test]
fn someone_who_gave_everything_back_still_gets_a_list() {
    let folder = Folder::new();
    folder.ok(&format!("train log.csv -o m {QUICK}"));
    folder
        .write("two.csv", "user,item,quantity\nal,poetry-01,1\nal,poetry-01,-1\nbo,travel-01,1\n");
    let line = "recommend m --histories two.csv -n 1";
    assert_eq!(folder.column(line, "user"), ["bo", "al"]);
    assert_eq!(folder.column(line, "basis"), ["history", "popular"]);
}

#[test]
fn stray_quotes_swallow_no_rows_whatever_the_ids_look_like() {
    let folder = Folder::new();
    folder.write(
        "stray.csv",
        "id,title\n1,\"Dune\nemma,Emma\nthe sea,The Sea\nsingle,Hits 7\"\n5,Ulysses\n",
    );
    folder.refuses("train --items stray.csv -o m", "closes on line 5");
    folder.write(
        "prose.csv",
        "id,title\n1,\"Sand\nand spice, in verse\nand war, in prose\"\n2,Sand\n3,Sea\n",
    );
    assert_eq!(folder.json("train --items prose.csv -o m")["items"], 3);
}
