//! A rejection is never learned as a like, and what is no feedback is not taken for it.

use pocketrec::ErrorKind;
use pocketrec::data::Reaction;
use pocketrec::input::{Purpose, read_log_bytes};

use crate::splits::round_trip;
use crate::{HISTORIES, assert_has, events, events_of, log_of, mixed, read, read_for, refusal};

/// A log whose third column has these values, which depend on both the user and the item.
fn varying(name: &str, values: &[&str]) -> String {
    log_of(&format!("user,item,{name}"), |user, item| {
        format!("{user},{item},{}", mixed(values, user, item))
    })
}

/// The same, with values that depend on the item alone.
fn fixed(name: &str, values: &[&str]) -> String {
    let header = if name.is_empty() { String::new() } else { format!("user,item,{name}") };
    log_of(&header, |user, item| format!("{user},{item},{}", values[item % values.len()]))
}

#[test]
fn a_column_that_varies_as_feedback_does_is_a_question() {
    let columns: [(&str, &[&str]); 7] = [
        ("typ", &["gekauft", "weiter"]),
        ("x", &["Y", "N"]),
        ("x", &["0", "1"]),
        ("nota", &["2", "7", "9", "10"]),
        ("x", &["0.05", "0.5", "0.97"]),
        ("seconds_watched", &["3", "1200", "5400"]),
        ("returned", &["x", "", ""]),
    ];
    for (name, values) in columns {
        let file = varying(name, values);
        let error =
            read_log_bytes("log", &*file, &Default::default(), Purpose::Training).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Question);
        assert_has(
            &refusal(&file, ""),
            &[&format!("column 3 \"{name}\""), values[0], "--ignore-column 3"],
        );
        assert_eq!(read(&file, "--ignore-column 3").0.ratings, None);
    }
    let shares = log_of("user,item,qty,anteil", |user, item| {
        format!("{user},{item},1,{}", user * item % 101)
    });
    assert_has(&refusal(shares, ""), &["numbers from", "--rating-column 4"]);
}

#[test]
fn an_item_that_everyone_rejects_is_asked_about_too() {
    let message = refusal(fixed("kind", &["bought", "bought", "skipped"]), "");
    assert_has(
        &message,
        &[r#""bought" (100), "skipped" (50)"#, "--event-column 3 --dislikes skipped"],
    );
    for (name, values) in [
        ("event_type", ["a", "b"]),
        ("is_finished", ["1", "0"]),
        ("x", ["up", "down"]),
        ("aktion", ["kauf", "retoure"]),
        ("kept", ["yes", "no"]),
        ("completion", ["0.02", "0.9"]),
    ] {
        assert_has(&refusal(fixed(name, &values), ""), &["may be feedback"]);
    }
    assert_eq!(events_of(fixed("liked", &["Y", "Y", "N"]), "")[..2], ["1/108=1", "1/101=0"]);
}

#[test]
fn feedback_that_starts_far_down_the_file_is_found() {
    let views = (0..150_000).map(|row| format!("{},{},a\n", row % 5000, row % 97));
    let skips = (0..9000).map(|row| format!("{},{},b\n", row % 5000, row % 89));
    let file = format!("user,item,x\n{}", views.chain(skips).collect::<String>());
    assert_has(&refusal(file, ""), &[r#""a" (150,000), "b" (9,000)"#]);
}

#[test]
fn other_columns_are_named_and_left_alone() {
    let header = "user,item,genre,in_stock,country,unit_price,device,line,note";
    let rows = std::cell::Cell::new(0);
    let file = log_of(header, |user, item| {
        let (genre, stock) = (["Action", "Drama", "Play"][item % 3], item % 2);
        let (country, price) = (["FR", "NL"][user % 2], mixed(&[1.5, 2.0, 3.0], user, item));
        let (device, line) =
            (mixed(&["tv", "phone"], user, item), rows.replace(rows.get() + 1) % 5);
        format!(
            "{user},{item},{genre},{stock},{country},{price},{device},{line},text {user} {item}"
        )
    });
    let (log, summary) = read(file, "");
    assert_eq!((log.ratings, log.counts), (None, None));
    let names =
        r#"not used  "genre", "in_stock", "country", "unit_price", "device", "line", "note""#;
    assert_has(&summary.to_string(), &[names]);
}

#[test]
fn a_column_that_never_varies_within_an_item_is_no_rating_or_count() {
    let columns: [(&str, &[&str]); 6] = [
        ("value", &["9.99", "2.5"]),
        ("product_rating", &["4", "3"]),
        ("rating", &["4.6", "3.9"]),
        ("weight", &["0", "0.4"]),
        ("views", &["7", "9000"]),
        ("", &["7", "2", "1"]),
    ];
    for (name, values) in columns {
        let (log, summary) = read(fixed(name, values), "");
        assert_eq!(
            (&log.ratings, &log.counts, log.event_items.len()),
            (&None, &None, 150),
            "{name}"
        );
        assert_has(&summary.to_string(), &["(it never varies within an item)"]);
    }
    assert!(read(fixed("value", &["5", "2.5"]), "--rating-column 3").0.ratings.is_some());
    assert_has(&refusal(fixed("", &["1", "1", "0"]), ""), &["what all its users say"]);
    assert!(read(fixed("plays", &["1", "900"]), "").0.counts.is_some());
}

#[test]
fn a_guess_that_would_discard_most_of_the_log_is_a_question() {
    let counts = log_of("", |user, item| {
        format!("{user},{item},{}", mixed(&[1, 2, 2, 3, 3, 4, 2, 6], user, item))
    });
    assert_has(&refusal(&counts, ""), &["makes only", "--count-column 3", "--like-from"]);
    assert!(read(&counts, "--count-column 3").0.counts.is_some());

    let slips = varying("rating", &["3", "4", "5"]) + "1,7,9\n2,7,9\n3,8,9\n";
    assert_has(&refusal(&slips, ""), &["only 3 of 153 rows a like", "--unrated 9"]);
    assert_eq!(read(&slips, "--unrated 9").0.scale(None).unwrap().unwrap().max, 5.0);
    assert_has(&refusal(varying("weight", &["0", "0", "0", "2"]), ""), &["--count-column none"]);
}

#[test]
fn a_marker_for_unrated_is_a_question_and_histories_follow_the_answer() {
    for (marker, ratings) in [("-1", ["3", "8", "10"]), ("99", ["-9.5", "0.25", "7.5"])] {
        let file = varying("rating", &[marker, ratings[0], ratings[1], ratings[2]]);
        for flags in ["", "--rating-column 3"] {
            assert_has(
                &refusal(&file, flags),
                &[&format!("pass --unrated {marker} if it does, or --unrated none")],
            );
        }
        assert_eq!(read(&file, "--unrated none --rating-column 3").1.unrated, 0);
        let (log, summary) = read(&file, &format!("--unrated {marker}"));
        assert_eq!(summary.unrated, file.matches(&format!(",{marker}\n")).count());
        let purpose = Purpose::Scoring { scale: log.scale(None).unwrap(), rules: &log.rules };
        assert_eq!(events(&read_for(purpose, format!("a,x,{marker}.0"), "").unwrap().0), ["a/x"]);
    }
    assert_eq!(read(varying("rating", &["-1", "0", "1", "1"]), "").1.unrated, 0);
}

const WORDS: &str = "user,item,what,time\na,x,Buy,1\na,x,view,2\na,y,view,1\na,z,buy,1\na,z,return,2\n\
                     a,v,return,1\na,v,buy,2\na,w,return,3\na,w,buy,3\n";

#[test]
fn event_words_are_likes_dislikes_or_only_seen() {
    let expected = ["a/y=0@1000", "a/v=1@2000", "a/x=1@2000", "a/z=-1@2000", "a/w=-1@3000"];
    for flags in
        ["--event-column what --likes buy --dislikes return", "--likes BUY --dislikes return"]
    {
        let (log, summary) = read(WORDS, flags);
        assert_eq!(events(&log), expected);
        assert_eq!(log.scale(None).unwrap(), Some(Reaction::SCALE));
        assert_has(&summary.to_string(), &["likes     \"buy\" (4)", "only seen \"view\" (2)"]);
        assert_eq!(events(&round_trip(&log).1), expected);
    }
    assert_eq!(events_of(WORDS, "--dislikes return")[0], "a/y=1@1000");
    assert_eq!(
        events_of("user,item,e\na,x,return\na,x,buy\n", "--likes buy --dislikes return"),
        ["a/x=-1"]
    );
    assert_has(
        &refusal(WORDS, "--event-column 3"),
        &[r#""buy" (4), "return" (3), "view" (2)"#, "--likes"],
    );
    assert_eq!(
        events_of("a,x,Skip.\na,y,ｓｋｉｐ\na,z,buy\n", "--dislikes skip"),
        ["a/x=-1", "a/y=-1", "a/z=1"]
    );
    assert_has(
        &refusal("user,item,rating\na,x,up\n", ""),
        &["--event-column 3 if the column holds words"],
    );
    for misspelt in ["--event-column 3 --likes bye", "--event-column 3 --dislikes retrun"] {
        assert_has(&refusal(WORDS, misspelt), &["no row has a word that"]);
    }
}

#[test]
fn words_fill_in_beside_ratings() {
    let file = "user,item,rating,e\na,x,2,rate\na,x,,view\na,y,,buy\na,z,5,return\na,w,,view\n";
    let log = read(file, "--likes buy --dislikes return").0;
    assert_eq!(events(&log), ["a/x=2", "a/y=5", "a/z=1", "a/w=3"]);
    assert_has(&refusal(file, ""), &["column 4 \"e\" may be feedback"]);
}

#[test]
fn histories_follow_the_models_words() {
    let log = read(WORDS, "--likes buy --dislikes return").0;
    let purpose = Purpose::Scoring { scale: Some(Reaction::SCALE), rules: &log.rules };
    let history = |file| events(&read_for(purpose, file, "").unwrap().0);
    assert_eq!(history("user,item,what\nb,x,view\nb,y,click\n"), ["b/x=0", "b/y=0"]);
    assert_eq!(history("user,item,action\nb,x,return\nb,y,buy\n"), ["b/x=-1", "b/y=1"]);
    assert_eq!(history("b,x,return\n"), ["b/x=-1"]);
    assert_eq!(history("user,item\nb,x\n"), ["b/x"]);
    assert_has(&read_for(HISTORIES, WORDS, "").unwrap_err(), &["may be feedback"]);
}
