//! All of a file's questions come at once, with answers that work; and what was misread in silence is asked about.

use pocketrec::data::Timing;
use pocketrec::input::Purpose;

use crate::{answered, assert_has, events, events_of, log_of, mixed, read, read_for, refusal};

#[test]
fn one_message_has_every_question_and_its_answers_work() {
    let listens =
        log_of("listener,artist_name,track_name,ms_played,shuffle,skipped", |user, item| {
            let (length, skipped) =
                (1000 + (user * item * 7919) % 200_000, mixed(&[true, false, false], user, item));
            format!(
                "{user},Band {},Song {item},{length},{},{skipped}",
                item % 3,
                (user + item) % 2 == 0
            )
        });
    assert_eq!(refusal(&listens, "").lines().count(), 4);
    let expected =
        "--item-column 3 --ignore-column 4 --ignore-column 5 --event-column 6 --dislikes true";
    assert_eq!(answered(&listens, "").0, expected);

    let sales = log_of("Date,Customer,Product,Status,Gift", |user, item| {
        format!(
            "03/{:02}/2024,{user},{item},{},{}",
            1 + user % 12,
            mixed(&["Paid", "Paid", "Refunded"], user, item),
            ["Y", "N"][(user + item) % 2]
        )
    });
    assert_eq!(
        answered(sales, "").0,
        "--date-order month-first --event-column 4 --dislikes Refunded --ignore-column 5"
    );

    let latin = [b"user;isbn;rating\na;caf\xe9;0\nb;x;0\nb;y;0\n".as_slice(), b"a;x;8\n"].concat();
    assert_eq!(answered(latin, "").0, "--encoding latin1 --zero unrated");
    let unnamed = log_of("wer,was,note", |user, item| {
        format!("u{user},p{item},{}", mixed(&[1, 3, 4, 5], user, item))
    });
    assert_eq!(answered(unnamed, "").0, "--user-column 1 --item-column 2 --rating-column 3");
}

#[test]
fn one_persons_rows_cannot_train() {
    let diary = "Date,Name,Year,Rating\n2024-01-02,Emma,1996,4\n2024-01-09,Heat,1995,2\n2024-02-01,Up,1996,5\n";
    assert_has(&refusal(diary, ""), &["one person's rows", "can be a history"]);
    let told = refusal(diary, "--user-column none");
    assert!(told.contains("one person's rows") && !told.contains("--"), "{told}");
}

#[test]
fn what_never_varies_within_an_item_is_asked_about_or_left_out() {
    let fixed = |name: &str, values: [&str; 3]| {
        log_of(&format!("user,item,{name}"), |user, item| {
            format!("{user},{item},{}", values[item % 3])
        })
    };
    let (answers, log) = answered(fixed("rating", ["5", "4.5", "1"]), "");
    assert_eq!((&*answers, log.rating(1)), ("--rating-column 3", Some(1.0)));
    assert_eq!(read(fixed("label", ["1", "2", "3"]), "").0.ratings, None);
}

#[test]
fn an_unknown_word_among_verbs_does_not_make_them_items() {
    let file = log_of("", |user, item| {
        format!(
            "u{user},{},p{item}",
            mixed(&["view", "$set", "buy", "view", "$set", "buy", "pick-shelf"], user, item)
        )
    });
    assert!(answered(file, "").0.starts_with("--item-column 3"));
}

#[test]
fn the_count_that_starts_a_basket_is_neither_user_nor_item() {
    assert_eq!(
        events_of("2 7 8\n3 2 7 9\n1 8\n", "--layout baskets"),
        ["1/7", "1/8", "2/2", "2/7", "2/9", "3/8"]
    );
    let blocks = "11:\n7,2,2024-10-21\n8,5,2024-01-02\n12:\n7,4,2024-03-23\n";
    assert!(!refusal(blocks, "").contains("baskets"));
    assert_has(
        &refusal(blocks, "--layout baskets"),
        &["holds dates, so these lines are not baskets"],
    );
}

#[test]
fn a_like_can_come_from_a_length_of_play_and_histories_follow() {
    for (name, [skip, play], like_from) in
        [("ms_played", ["900", "214000"], "30000"), ("Duration", ["00:00:08", "01:02:03"], "30")]
    {
        let file = log_of(&format!("user,track,{name}"), |user, item| {
            format!("{user},{item},{}", mixed(&[skip, play, play], user, item))
        });
        let (answers, log) = answered(&file, "");
        assert_eq!(answers, format!("--rating-column 3 --like-from {like_from}"));
        let purpose = Purpose::Scoring { scale: log.scale(None).unwrap(), rules: &log.rules };
        for (header, flags) in [(name, ""), ("other", "--rating-column 3")] {
            let history =
                read_for(purpose, format!("user,track,{header}\nme,a,999999\nme,b,0:07\n"), flags)
                    .unwrap()
                    .0;
            assert_eq!(events(&history), [format!("me/a={like_from}"), "me/b=7".into()]);
        }
    }
}

#[test]
fn options_say_what_cannot_be_known() {
    assert_eq!(events_of("user^item\na^x,y\n", "--separator ^"), ["a/x,y"]);
    assert_eq!(events_of("user,item\nold,header\nuser,item\na,x\n", "--skip-rows 2"), ["a/x"]);
    let file = "user,item,time\na,x,1970年1月2日 0h01\n";
    assert_has(&refusal(file, ""), &["--time-format"]);
    let options = pocketrec::input::ReadOptions {
        time_format: Some("%Y年%m月%d日 %Hh%M".into()),
        ..Default::default()
    };
    let log = pocketrec::input::read_log_bytes("log", file, &options, Purpose::Training).unwrap().0;
    assert_eq!(log.times, Some(vec![86_460_000]));
}

#[test]
fn the_summary_shows_the_first_and_the_last_date() {
    let (log, summary) = read("user,item,date\na,x,2099-05-01 10:00\na,y,2024-01-31\nb,x,\n", "");
    assert_eq!(log.timing, Timing::Clock);
    assert_has(&summary.to_string(), &["dates     2024-01-31 to 2099-05-01"]);
}

#[test]
fn an_order_stands_for_the_user_only_where_nothing_names_the_person() {
    let orders = |name: &str, value: fn(usize) -> usize| {
        log_of(&format!("order_id,item,{name}"), |order, item| {
            format!("{order},{item},P{}", value(order))
        })
    };
    for (name, flags) in [("card", ""), ("kunde", ""), ("customer", "--user-column order_id")] {
        let file = orders(name, |order| order % 15);
        let (answers, log) = answered(&file, flags);
        assert_eq!((&*answers, log.users.len()), ("--user-column 3", 15));
        assert_eq!(read(&file, &format!("{flags} --ignore-column 3")).1.users, 30);
    }
    assert_eq!(read(orders("store", |order| order % 15), "").1.users, 30);
}
