//! Models from a catalogue alone, and from a catalogue with a pilot's log.

use pocketrec::data::demo;

use super::{Folder, figure};

/// Six authors, each with a series of four in one script, and a book that shares nothing.
fn library(more: &str) -> String {
    let series = [
        ("Ada Quill", "Dragon Crown", "fantasy"),
        ("Bo Marsh", "Dragon Winter", "fantasy"),
        ("Cy North", "Harbour Murder", "crime"),
        ("Di Frost", "Orchard Murder", "crime"),
        ("山田花子", "魔法学校物語", "manga"),
        ("Иван Седов", "Звёздные корабли", "space"),
    ];
    let mut text = String::from("id,title,author,tags,series,volume,sold\n");
    for (at, (author, name, tag)) in series.into_iter().enumerate() {
        // Neither the ids nor the rows are in the volumes' order.
        for (letter, volume) in [('a', 3), ('b', 1), ('c', 4), ('d', 2)] {
            let sold = if (at, volume) == (3, 1) { 40 } else { 10 + at };
            text +=
                &format!("s{at}{letter},{name} {letter},{author},{tag},{name},{volume},{sold}\n");
        }
    }
    text + "odd,Zymurgy,Xi,,,,1\n" + more
}

const COLUMNS: &str = "--group-column series --order-column volume --popularity-column sold";

#[test]
fn a_catalogue_alone_gives_an_ordinary_model() {
    let folder = Folder::new();
    let summary = folder.json("train --items books.csv -o m --flash 16K");
    assert!(
        summary["items"] == 150
            && summary["warning"].is_null()
            && folder.read("m").len() <= 16 << 10
    );
    let list = |flags: &str| folder.column(&format!("recommend m {flags}"), "item");
    let genre = |ids: Vec<String>| ids[0].split('-').next().unwrap().to_owned();
    assert_eq!(genre(list("--history cooking-01,cooking-06,mystery-01,mystery-06")), "mystery");
    assert_eq!(genre(list("--history mystery-01,mystery-06,cooking-01,cooking-06")), "cooking");
    assert_eq!(genre(list("--history mystery-01 --tag travel")), "travel");
    assert_eq!(genre(folder.column("similar m poetry-01", "item")), "poetry");
    assert_eq!(list("--history poetry-01 -n 200").len(), 149);
    assert_eq!(
        folder.column("recommend m --history poetry-01 --because -n 1", "because"),
        ["poetry-01"]
    );

    let file = folder.read("m");
    folder.ok(summary["command"].as_str().unwrap().strip_prefix("pocketrec ").unwrap());
    assert!(folder.read("m") == file);
}

#[test]
fn any_script_is_read_and_a_series_goes_on_with_its_next_volume() {
    let folder = Folder::new();
    folder.write("library.csv", library(""));
    folder.ok("train --items library.csv -o plain");
    for series in ["s4", "s5"] {
        let list = folder.column(&format!("recommend plain --history {series}a -n 3"), "item");
        assert!(list.iter().all(|id| id.starts_with(series)), "{list:?}");
    }
    folder.ok(&format!("train --items library.csv -o m {COLUMNS}"));
    let first =
        |history: &str| folder.column(&format!("recommend m --history={history} -n 1"), "item");
    for (history, next) in [
        ("s0b", "s0d"),
        ("s0b,s0d", "s0a"),
        ("s2b,s4d", "s4a"),
        ("s0b,s0d,s0a,s0c", "s1b"),
        ("", "s3b"),
    ] {
        assert_eq!(first(history), [next], "after {history}");
    }
    // A fitted model follows a series too, though its log never does.
    let rows = (0..90).map(|at| format!("u{},s{}b\n", at / 3, (at / 3 + at % 3) % 6));
    folder.write("firsts.csv", String::from("user,item\n") + &rows.collect::<String>());
    folder.ok(&format!("train firsts.csv --items library.csv -o m --model sequence {COLUMNS}"));
    assert_eq!(first("s0b"), ["s0d"]);
}

#[test]
fn with_nothing_to_go_on_nothing_is_written() {
    let folder = Folder::new();
    folder.write("bare.csv", "id,title\n1,Alpha\n2,Beta\n3,Gamma\n");
    folder.refuses("train --items bare.csv -o m", "nothing to go on");
    folder.refuses("train --items books.csv -o m --goal ratings", "a catalogue alone makes lists");
    assert!(!folder.0.path().join("m").exists());
}

#[test]
fn vectors_join_items_whose_words_differ() {
    let folder = Folder::new();
    let items = (0..40).map(|item| format!("i{item},Name{item}\n"));
    folder.write("bare.csv", String::from("id,title\n") + &items.collect::<String>());
    let vector = |item: usize| {
        let numbers = (0..6).map(|at| {
            format!(",{}", 3.0 + f32::from(at == item % 4) + ((item * 7 + at) % 5) as f32 / 40.0)
        });
        format!("i{item}{}\n", numbers.collect::<String>())
    };
    folder.write(
        "vectors.csv",
        String::from("id,a,b,c,d,e,f\n") + &(0..40).map(vector).collect::<String>(),
    );
    folder.ok("train --items bare.csv --item-vectors vectors.csv -o m --checkpoint floats");
    let list = folder.column("recommend m --history i2 -n 9", "item");
    assert!(list.iter().all(|id| id[1..].parse::<usize>().unwrap() % 4 == 2), "{list:?}");
    folder.refuses("quantise floats -o q --items bare.csv", "--item-vectors");
}

#[test]
fn quantise_gives_the_same_file_and_links_a_new_title() {
    let folder = Folder::new();
    folder.write("library.csv", library(""));
    folder.ok(&format!("train --items library.csv -o m --checkpoint floats {COLUMNS}"));
    folder.ok(&format!("quantise floats --items library.csv -o same {COLUMNS}"));
    assert!(folder.read("same") == folder.read("m"));
    folder.refuses(
        "quantise floats --items library.csv -o q --group-column series",
        "--popularity-column",
    );

    folder.write(
        "library.csv",
        library(
            "new,Harbour Murder Again,Cy North,crime,,,12\nfive,Last,Nobody,,Dragon Crown,5,0\n",
        ),
    );
    folder.ok(&format!("quantise floats --items library.csv -o next {COLUMNS}"));
    assert!(
        folder
            .column("recommend next --history s2b,s2d,s2a,s2c -n 2", "item")
            .contains(&"new".into())
    );
    assert_eq!(folder.column("recommend next --history new -n 1", "item"), ["s2b"]);
    assert_eq!(folder.column("recommend next --history s0c -n 1", "item"), ["five"]);
}

/// The first `users` readers of the demo's ordered log.
fn pilot(users: usize) -> String {
    let is_in = |line: &&str| {
        line.split([',', '-'])
            .nth(1)
            .and_then(|own| own.parse().ok())
            .is_none_or(|own: usize| own <= users)
    };
    demo::ordered_log_csv().lines().filter(is_in).flat_map(|line| [line, "\n"]).collect()
}

#[test]
fn every_size_of_pilot_gives_a_model_and_more_users_a_better_one() {
    let folder = Folder::new();
    folder.write("all.csv", demo::ordered_log_csv());
    folder.ok("split all.csv --by last");
    let quality = |log: &str| {
        let summary = folder.json(&format!("train {log} --items books.csv -o m --effort low"));
        (
            figure(&folder.json("evaluate m --histories history.csv --truth truth.csv")["ndcg@10"]),
            summary,
        )
    };
    let alone = quality("").0;
    let [one, few, many] = [1, 30, 200].map(|users| {
        folder.write("pilot.csv", pilot(users));
        quality("pilot.csv")
    });
    assert!(
        one.0 > 0.9 * alone && few.0 > alone && many.0 > few.0,
        "{alone} {} {} {}",
        one.0,
        few.0,
        many.0
    );
    let gain = &many.1["gain_over_catalogue"];
    assert!(
        figure(&gain["interval"][0]) > 0.0 && many.1["held_out_users"].as_u64() > Some(190),
        "{}",
        many.1
    );
    assert!(
        (figure(&many.1["quantised"])
            - figure(&many.1["catalogue_alone"])
            - figure(&gain["value"]))
        .abs()
            < 1e-6
    );
}

#[test]
fn a_pilot_of_mostly_rare_items_keeps_the_catalogues_sense_of_order() {
    let folder = Folder::new();
    let books = |user: usize| {
        ["poetry-01".into(), format!("travel-{user:02}"), format!("science-{user:02}")]
    };
    let rows = (1..=5).flat_map(|user| books(user).map(|book| format!("u{user},{book}\n")));
    folder.write("pilot.csv", String::from("user,item\n") + &rows.collect::<String>());
    folder.ok("train pilot.csv --items books.csv -o m");
    for (earlier, later) in [("cooking", "mystery"), ("mystery", "cooking")] {
        let line = format!("recommend m --history {earlier}-01,{earlier}-06,{later}-01,{later}-06");
        assert!(folder.column(&line, "item")[0].starts_with(later));
    }
}

#[test]
fn a_catalogues_checkpoint_takes_its_first_log() {
    let folder = Folder::new();
    folder.write("pilot.csv", pilot(200));
    folder.ok("train --items books.csv -o m --flash 20K --checkpoint floats");
    let summary = folder.json("train pilot.csv --items books.csv -o next --from floats");
    assert!(
        figure(&summary["exposure"]) <= 0.1 && folder.read("next").len() <= 20 << 10,
        "{summary}"
    );
}

#[test]
fn a_limit_on_instructions_makes_a_quicker_model_or_names_what_would_do() {
    let folder = Folder::new();
    for log in ["", "log.csv"] {
        let line = format!("train {log} --items books.csv -o m --effort low --max-exposure 1");
        let refusal =
            String::from_utf8(folder.run(&format!("{line} --max-instructions 100")).stderr)
                .unwrap();
        let least =
            refusal.split("it would fit --max-instructions ").nth(1).expect(&refusal).trim();
        let size = |flags: &str| figure(&folder.json(&format!("{line} {flags}"))["file_bytes"]);
        assert!(size(&format!("--max-instructions {least}")) < size(""));
    }
}

#[test]
fn quantise_drops_the_titles_that_only_an_earlier_catalogue_had() {
    let folder = Folder::new();
    let books = folder.text("books.csv");
    let like = books.lines().find(|line| line.starts_with("poetry-01")).unwrap();
    folder.write("june.csv", format!("{books}{}\n", like.replacen("poetry-01", "withdrawn", 1)));
    folder.write("july.csv", books.replace(&format!("{like}\n"), ""));
    for (log, items) in [("", 149), ("log.csv --model cdae --hidden 16 --epochs 8", 150)] {
        let june = folder.json(&format!("train {log} --items june.csv -o m --checkpoint floats"));
        assert_eq!(june["items"], 151);
        assert_eq!(folder.json("quantise floats --items july.csv -o next")["items"], items);
        let all = folder.column("recommend next --history poetry-02 -n 200", "item");
        assert!(all[0].starts_with("poetry") && !all.contains(&"withdrawn".into()), "{all:?}");
    }
}
