//! In a private run, one person's rows can stop the reading but cannot change how others' are read.

use crate::{answered, events, log_of, mixed, read_for};
use pocketrec::input::Purpose;

/// The others' events and the rules, unless the log is refused.
fn others(file: &str, flags: &str) -> Option<String> {
    let log = read_for(Purpose::Training, file, flags).ok()?.0;
    let events: Vec<_> =
        events(&log).into_iter().filter(|event| !event.starts_with("x/")).collect();
    Some(format!(
        "{events:?} {:?} {:?}",
        [log.ratings.is_some(), log.counts.is_some(), log.times.is_some()],
        log.rules
    ))
}

#[test]
fn one_more_person_changes_nobody_elses_events() {
    let column = |header: &str, value: fn(usize, usize) -> String| {
        log_of(header, |user, item| format!("{user},{item},{}", value(user, item)))
    };
    let busy: String = (0..60).map(|item| format!("0,{item}\n")).collect();
    let cases = [
        (
            column("user,item,time", |user, item| format!("{}.5{item:04}", 45300 + user)),
            "x,101,0\n".to_owned(),
            "",
        ),
        (column("user,item,time", |user, _| format!("202401{user:02}")), "x,101,5\n".into(), ""),
        (column("user,item,time", |_, _| String::new()), "x,101,5\n".into(), ""),
        (
            column("user,item,Datum", |user, item| {
                format!("2024-01-{:02}", 1 + (user + item) % 28)
            }),
            "x,101,soon\n".into(),
            "",
        ),
        (column("user,item,weight", |_, item| (item % 3).to_string()), "x,101,9\n".into(), ""),
        (column("user,item,rating", |_, _| String::new()), "x,101,2\n".into(), ""),
        (
            column("", |user, item| mixed(&[3, 4, 5], user, item).to_string()),
            "x,101,900\nx,102,800\nx,103,9000\n".into(),
            "",
        ),
        (
            column("user,item,event,rating", |user, item| {
                format!("{},", mixed(&["like", "dislike"], user, item))
            }),
            "x,101,dislike,2\n".into(),
            "--event-column event --dislikes dislike",
        ),
        (
            log_of("user,item", |user, item| format!("{user},{item}")) + &busy,
            (0..30).map(|item| format!("x,{item}\n")).collect(),
            "",
        ),
        (
            log_of("", |user, item| format!(r#"{{"user": {user}, "item": {item}}}"#)),
            r#"{"user": "x", "item": 1, "rating": 2}"#.into(),
            "",
        ),
    ];
    for (file, person, flags) in cases {
        let more = format!("{file}{person}");
        let both = |flags: &str| others(&file, flags).zip(others(&more, flags));
        assert!(
            both(flags).is_some_and(|(before, after)| before != after),
            "an ordinary run is steered by {person}"
        );
        let private = both(&format!("{flags} --private"));
        assert!(private.is_none_or(|(before, after)| before == after), "{person}");
    }
}

#[test]
fn what_an_ordinary_run_would_guess_is_asked_for() {
    let headless = log_of("", |user, item| {
        format!("{user},{item},{},{}", mixed(&[3, 4, 5], user, item), 1_700_000_000 + item)
    });
    assert_eq!(answered(headless, "--private").0, "--time-column 4 --rating-column 3");
    assert_eq!(
        answered(log_of("order_id,item", |order, item| format!("{order},{item}")), "--private").0,
        "--user-column 1"
    );
    assert_eq!(
        answered("1 7 8\n2 7 9\n3 8 9\n", "--layout baskets --private").0,
        "--separator space --user-column 1"
    );
}
