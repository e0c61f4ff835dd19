//! Splitting a log and writing its parts.

use pocketrec::data::Log;
use pocketrec::data::{Method, Split, SplitOptions, split, write_csv};
use pocketrec::input::parse_time;

use rand::prelude::*;

use crate::{HISTORIES, events, read, read_for, sorted_events};

/// Fifty users with ten items each, one on each day. Only the last day has the item `new`.
fn rows() -> Vec<String> {
    let item = |user: usize, day: usize| {
        if day == 10 { "new".into() } else { ((user + day) % 17).to_string() }
    };
    (0..50)
        .flat_map(|user| {
            (1..=10).map(move |day| format!("{user},{},2024-01-{day:02}\n", item(user, day)))
        })
        .collect()
}

fn parts(rows: &[String], options: &SplitOptions) -> pocketrec::Result<Split> {
    split(&read(rows.concat(), "").0, options)
}

fn by(method: Method) -> SplitOptions {
    SplitOptions { by: Some(method), ..Default::default() }
}

fn from(date: &str) -> SplitOptions {
    SplitOptions { date: Some(parse_time(date, None).unwrap()), ..Default::default() }
}

fn sizes(split: &Split) -> [usize; 3] {
    [&split.train, &split.history, &split.truth].map(|log| log.event_items.len())
}

#[test]
fn held_out_users_are_strangers() {
    let split = parts(&rows(), &by(Method::Users)).unwrap();
    assert_eq!(sizes(&split), [400, 80, 20]);
    assert_eq!(split.history.users, split.truth.users);
    assert!(
        split.truth.users.iter().all(|user| split.train.users.iter().all(|known| known != user))
    );
    let mut all = [events(&split.train), events(&split.history), events(&split.truth)].concat();
    all.sort();
    assert_eq!(all, sorted_events(&read(rows().concat(), "").0));
}

#[test]
fn the_future_stays_out_of_training() {
    let tenth = SplitOptions { holdout: Some(0.1), ..by(Method::Date) };
    for options in [by(Method::Last), from("2024-01-10"), tenth] {
        let split = parts(&rows(), &options).unwrap();
        assert_eq!(sizes(&split), [450, 450, 50], "{options:?}");
        assert!(
            split.truth.items.iter().eq(["new"])
                && split.train.items.iter().all(|item| item != "new")
        );
    }
}

#[test]
fn the_seed_decides_and_the_order_of_rows_does_not() {
    let reversed: Vec<_> = rows().into_iter().rev().collect();
    for method in [Method::Users, Method::Random] {
        let truth = |rows: &[String], seed| {
            sorted_events(&parts(rows, &SplitOptions { seed, ..by(method) }).unwrap().truth)
        };
        assert_eq!(truth(&rows(), 1), truth(&reversed, 1));
        assert_ne!(truth(&rows(), 1), truth(&rows(), 2));
    }
    let split = parts(&rows(), &SplitOptions { holdout: Some(0.1), ..by(Method::Random) }).unwrap();
    assert_eq!((sizes(&split)[0], sizes(&split)[2]), (450, 50));
    assert!(events(&split.truth).iter().all(|event| !events(&split.history).contains(event)));
}

#[test]
fn the_cut_comes_before_repeats_are_merged_and_returns_settled() {
    let file = "user,item,qty,date\nann,milk,1,2024-01-05\nann,tea,2,2024-01-06\n\
                ann,tea,-2,2024-02-20\nann,milk,3,2024-03-05\n";
    for options in [from("2024-02-01"), by(Method::Last)] {
        let split = parts(&[file.into()], &options).unwrap();
        let past = if options.date.is_some() { "ann,tea,2,2024-01-06T00:00:00Z\n" } else { "" };
        let past = format!("user,item,count,time\nann,milk,1,2024-01-05T00:00:00Z\n{past}");
        assert_eq!([round_trip(&split.train).0, round_trip(&split.history).0], [&*past, &past]);
        assert!(round_trip(&split.truth).0.ends_with("time\nann,milk,3,2024-03-05T00:00:00Z\n"));
    }
}

#[test]
fn changing_the_truth_changes_neither_train_nor_history() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(3);
    // Each row has its own time, by which it is found again in the truth.
    let rows: Vec<[i64; 5]> = (0..600)
        .map(|row| {
            let [user, item, rating, count] = [30, 9, 3, 4].map(|top| random.random_range(0..top));
            [user, item, 3 + rating, if count == 0 { -1 } else { count }, 1_700_000_000 + row]
        })
        .collect();
    let cut = |rows: &[[i64; 5]], options: &SplitOptions| {
        let lines = rows.iter().map(|row| row.map(|number| number.to_string()).join(",") + "\n");
        let file: Vec<_> =
            ["user,item,rating,qty,time\n".into()].into_iter().chain(lines).collect();
        parts(&file, options).unwrap()
    };
    for options in [by(Method::Users), by(Method::Random), by(Method::Last), from("1700000400")] {
        let before = cut(&rows, &options);
        let in_truth = before.truth.times.as_ref().unwrap();
        let mut changed = Vec::new();
        for &[user, item, rating, count, time] in &rows {
            if in_truth.contains(&(time * 1000)) {
                // The other two methods draw their lots by item, and these two go by time alone.
                let goes_by_time = matches!(options.by, None | Some(Method::Last));
                let item = if goes_by_time { (item + 1) % 9 } else { item };
                changed.insert(0, [user, item, 1, count + 5, time + 1000]);
                changed.insert(0, [user, item, 2, 1, time + 1000]);
            } else {
                changed.push([user, item, rating, count, time]);
            }
        }
        // A return after a user's last purchase is part of the truth too.
        let last = |user| rows.iter().rfind(|row| row[0] == user && row[3] > 0).unwrap()[4];
        if options.by == Some(Method::Last) {
            changed.retain(|row| row[3] > 0 || row[4] < last(row[0]));
        }
        let after = cut(&changed, &options);
        let written = |split: &Split| split.parts().map(|(_, log)| round_trip(log).0);
        let (before, after) = (written(&before), written(&after));
        assert_eq!(before[..2], after[..2], "{options:?}");
        assert_ne!(before[2], after[2]);
    }
}

#[test]
fn impossible_splits_say_why() {
    let cases = [
        (rows(), from("2030-01-01"), "leaves one side empty"),
        (rows(), SplitOptions { holdout: Some(20.0), ..by(Method::Users) }, "between 0 and 1"),
        (
            rows(),
            SplitOptions { by: Some(Method::Random), ..from("2024-01-05") },
            "only to by=date",
        ),
        (vec!["a,x\na,y\n".into()], by(Method::Last), "needs times"),
        (vec!["a,x,2024-01-01\na,y,\n".into()], by(Method::Date), "missing from 1 event"),
        (vec!["a,x\nb,y\n".into()], by(Method::Users), "two items or more"),
        (vec!["a,x\na,y\n".into()], by(Method::Users), "nothing would be left to train on"),
    ];
    for (rows, options, cause) in cases {
        let message = format!("{:#}", parts(&rows, &options).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
}

/// Writes a log, and reads it back as a history would be.
pub fn round_trip(log: &Log) -> (String, Log) {
    let mut file = Vec::new();
    write_csv(log, &mut file).unwrap();
    let again = read_for(HISTORIES, &file, "--exact-ids");
    let file = String::from_utf8(file).unwrap();
    let again = again.unwrap_or_else(|error| panic!("{error} in {file:?}")).0;
    (file, again)
}

#[test]
fn awkward_ids_ratings_and_times_survive_writing() {
    let ids = [
        "=1+1",
        "'=x",
        "-5",
        "@a",
        "007",
        "a,b",
        "\"q\"",
        "a\\\"",
        "a\\\"\nb",
        "l\r\nm",
        "a;b|c\td::e",
        "#",
        "NA",
        "\x1b\u{202e}",
    ];
    let row = |(at, id): (usize, &&str)| {
        let rating = (at > 0).then(|| at as f32 / -3.0);
        let time = (at != 1).then_some((at as f64 - 3.0) * 1e7 + 0.001);
        serde_json::json!({"user": id, "item": id, "rating": rating, "time": time}).to_string()
            + "\n"
    };
    let log =
        read_for(HISTORIES, ids.iter().enumerate().map(row).collect::<String>(), "--exact-ids")
            .unwrap()
            .0;
    assert!(log.users.iter().eq(ids));
    let (file, again) = round_trip(&log);
    assert!(file.contains("\n'=1+1,'=1+1,,") && file.contains("\n-5,-5,-0.6"), "{file}");
    assert_eq!(events(&again), events(&log));
}

#[test]
fn later_orders_are_divided_into_a_history_and_a_truth() {
    let line = |order: usize, item| format!("o{order},{},2024-01-{order:02}\n", (order + item) % 7);
    let rows: Vec<_> =
        (1..=20).flat_map(|order| (0..3).map(move |item| line(order, item))).collect();
    let split = parts(&rows, &from("2024-01-16")).unwrap();
    assert_eq!(sizes(&split), [45, 10, 5]);
    assert_eq!(split.history.users, split.truth.users);
    assert!(split.train.users.iter().all(|order| order[1..].parse::<u32>().unwrap() < 16));
}
