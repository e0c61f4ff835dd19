//! What columns and values are taken to mean.

use pocketrec::data::{FeedbackRules, Merged, Timing};
use pocketrec::input::{Purpose, read_pairs};
use pocketrec_formats::RatingScale;
use rand::prelude::*;

use crate::{HISTORIES, events, events_of, read, read_for, refusal, sorted_events};

const FIVE_STARS: RatingScale = RatingScale { min: 1.0, max: 5.0, like_from: 4.0 };

/// A row for each of these values, ten times over.
fn with_values(header: &str, values: &[i32]) -> String {
    let rows = values
        .repeat(10)
        .into_iter()
        .enumerate()
        .map(|(row, value)| format!("{},x{},{value}\n", row / 2, row % 7));
    header.to_owned() + &rows.collect::<String>()
}

#[test]
fn columns_go_by_name_or_option() {
    assert_eq!(events_of(",Product Name,SKU,user name,Customer ID\n0,Tea,t,Ann,a\n", ""), ["a/t"]);
    assert_eq!(
        events_of(
            "who,what,how\nann,tea,2\n",
            "--user-column WHO --item-column 2 --rating-column how"
        ),
        ["ann/tea=2"]
    );
    assert_eq!(events_of("tea,ann,2\n", "--user-column 2 --rating-column none"), ["ann/tea"]);
    assert_eq!(
        events_of("who,what\nann,tea\n", "--header yes --user-column 1 --item-column 2"),
        ["ann/tea"]
    );
    assert_eq!(events_of("user,item\nann,tea\n", "--header no"), ["user/item", "ann/tea"]);
    assert_eq!(events_of("ann,book\nbob,movie\n", ""), ["ann/book", "bob/movie"]);
    assert_eq!(events_of("user,item,label\nann,tea,green\n", ""), ["ann/tea"]);
    assert_eq!(
        events_of("user,item,liked\nann,tea,TRUE\nann,jam,no\n", ""),
        ["ann/tea=1", "ann/jam=0"]
    );
    assert!(
        refusal(with_values("user,item,Sterne\n", &[1, 4, 5]), "")
            .contains("pass --rating-column 3 if higher is better")
    );
}

#[test]
fn only_a_training_log_is_asked_about_its_shape() {
    let history = HISTORIES;
    let one_user = |items| (0..items).map(|item| format!("ann,{item}\n")).collect::<String>();
    assert_eq!(read(one_user(10), "").1.items, 10);
    assert!(
        refusal(one_user(11), "").contains("may be swapped; pass --user-column 2 --item-column 1")
    );
    assert_eq!(read(one_user(11) + "bo,0", "--user-column 2 --item-column 1").1.users, 11);
    assert_eq!(read_for(history, one_user(50), "").unwrap().1.items, 50);

    let zeros = "a,x,0\na,y,0\na,z,8\n";
    assert!(refusal(zeros, "").starts_with("log: 0 is the commonest rating in column 3 (2 of 3)"));
    assert_eq!(events_of(zeros, "--zero unrated"), ["a/x", "a/y", "a/z=8"]);
    assert_eq!(events_of(zeros, "--zero rating"), ["a/x=0", "a/y=0", "a/z=8"]);
    assert_eq!(events_of("a,x,0\na,y,8\na,z,8\n", "")[0], "a/x=0");
    assert_eq!(events(&read_for(history, zeros, "").unwrap().0)[0], "a/x=0");
}

#[test]
fn a_model_brings_its_scale_and_its_rule_for_zero() {
    let rules = [false, true]
        .map(|zero_is_unrated| FeedbackRules { zero_is_unrated, ..Default::default() });
    let purpose =
        |unrated| Purpose::Scoring { scale: Some(FIVE_STARS), rules: &rules[usize::from(unrated)] };
    assert_eq!(events(&read_for(purpose(true), "a,x,0\na,y,5\n", "").unwrap().0), ["a/x", "a/y=5"]);
    assert_eq!(
        read_for(purpose(false), "a,y,5\na,x,0\n", "").unwrap_err(),
        r#"log:2: column 3 (rating) is "0"; expected a rating on the model's scale, from 1 to 5, or --unrated 0 if it means no rating"#
    );
    assert_eq!(
        events(&read_for(Purpose::Candidates, "user,item,rating\na,x,?\n", "").unwrap().0),
        ["a/x"]
    );
}

#[test]
fn counts_and_times_are_not_ratings() {
    let role = |file: String| read(file, "").1.columns[2].role.to_string();
    assert_eq!(role(with_values("user,item,quantity\n", &[3, 4, 5])), "count");
    assert_eq!(role(with_values("", &[1, 2, 30, 4000])), "count");
    assert_eq!(role(with_values("user,item,score\n", &[1, 2, 30, 4000])), "count");
    assert_eq!(role(with_values("", &[978300760, 978302109])), "time");
    assert_eq!(role(with_values("", &[1, 7, 8, 10])), "rating");
    assert_eq!(role(with_values("user,item,rating\n", &[20, 75, 100])), "rating");
    assert_eq!(read(with_values("", &[1, 2, 30, 4000]), "").0.ratings, None);
    for doubtful in [
        with_values("", &[1, 1, 1, 2, 3]),
        with_values("", &[2, 6, -1]),
        with_values("user,item,rating\n", &[1, 2, 900]),
    ] {
        assert!(refusal(doubtful, "").ends_with("pass --rating-column 3 or --count-column 3"));
    }
}

#[test]
fn one_stray_rating_does_not_move_the_scale() {
    for stray in [6, 10, 55] {
        let file = with_values("", &[2, 4, 5]) + &format!("z,x,{stray}\n");
        assert!(
            refusal(&file, "")
                .starts_with(&format!("log:31: column 3 (rating) is {stray}, far from"))
        );
        assert_eq!(read(&file, "--rating-column 3").0.rating(30), Some(stray as f32));
    }
}

#[test]
fn the_like_rule_can_be_set() {
    let scale = |file, like_from| read(file, "").0.scale(like_from);
    assert_eq!(
        scale("a,x,2\na,y,5", Some(3.0)).unwrap(),
        Some(RatingScale { like_from: 3.0, ..FIVE_STARS })
    );
    assert_eq!(scale("a,x", None).unwrap(), None);
    assert!(scale("a,x,5", Some(6.0)).is_err() && scale("a,x", Some(3.0)).is_err());
}

#[test]
fn the_latest_rating_stands() {
    assert_eq!(events_of("a,x,5\na,y,3\na,x,1\n", ""), ["a/y=3", "a/x=1"]);
    assert_eq!(
        events_of("user,item,rating,time\na,x,2,8\na,x,,9\na,x,5,7\na,y,1,\n", ""),
        ["a/y=1", "a/x=2@9000"]
    );
}

#[test]
fn every_event_is_kept_and_the_merged_view_counts_steps() {
    let log = read("user,item,plays,time\na,x,2,1\na,z,1,2\na,y,1,2\na,x,5,7\na,w,1,9\n", "").0;
    assert_eq!(log.timing, Timing::Positions);
    assert_eq!(log.steps(log.events(0)).collect::<Vec<_>>(), [0..1, 1..3, 3..4, 4..5]);
    let entry = |m: Merged| (log.items.get(m.item as usize), m.age, m.events, m.count);
    let merged: Vec<_> = log.merged(0).into_iter().map(entry).collect();
    assert_eq!(merged, [("y", 2, 1, 1.0), ("z", 2, 1, 1.0), ("x", 1, 2, 7.0), ("w", 0, 1, 1.0)]);
    assert_eq!(read("a,x,2024-01-01", "").0.timing, Timing::Clock);
    assert_eq!(read("a,x", "").0.timing, Timing::Absent);
}

#[test]
fn returns_cancel_what_they_return() {
    let file = "user,item,qty,time\na,all,2,1\na,all,-2,2\na,part,2,1\na,part,-1,2\na,early,-1,1\na,early,1,2\n\
                a,zero,0,1\nb,only,-1,1\n,x,1,1\na,,1,1\na,part,1,3\n";
    let (log, summary) = read(file, "");
    assert_eq!(events(&log), ["a/early@2000", "a/part@3000"]);
    let told = "log (separated by commas): 11 rows, 2 users, 6 items
  columns   user = \"user\", item = \"item\", count = \"qty\", time = \"time\"
  counts    are not ratings: any positive count is one event
  times     are positions in each user's own sequence, not dates
  left out  1 row with no user
  left out  1 row with no item
  left out  4 rows with a negative count (returns)
  left out  1 row cancelled by returns
  left out  1 row with a count of 0
  merged    1 row repeating a user and item
  kept      2 events, 1 user, 2 items";
    assert_eq!(summary.to_string(), told);
    assert_eq!(events_of("user,item,qty\na,x,-0.3\na,x,0.1\na,x,0.2\na,y,1\n", ""), ["a/y"]);
}

#[test]
fn the_order_of_rows_decides_nothing() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    let mut row = || {
        let [user, item, rating, count, day] =
            [30, 12, 5, 4, 6].map(|bound| random.random_range(0..bound));
        format!(
            "{user},{item},{},{},{}\n",
            rating + 1,
            count - 1,
            (i64::from(day) - 2) * 86_400_000
        )
    };
    let mut rows: Vec<_> = (0..1000).map(|_| row()).collect();
    let read_rows =
        |rows: &[String]| read(format!("user,item,rating,count,time\n{}", rows.concat()), "").0;
    rows.sort();
    let grouped = read_rows(&rows);
    rows.shuffle(&mut random);
    let shuffled = read_rows(&rows);
    assert_eq!(sorted_events(&shuffled), sorted_events(&grouped));
    assert!(
        (0..shuffled.users.len())
            .all(|user| shuffled.times.as_ref().unwrap()[shuffled.events(user)].is_sorted())
    );
}

#[test]
fn pairs_keep_their_order_and_repeats() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pairs.csv");
    std::fs::write(&path, "user,item,rating\nb,x,?\na,y,\nb,x,0\n,y,1\na,,1\n").unwrap();
    let (pairs, _) = read_pairs(&path, &Default::default()).unwrap();
    assert_eq!(
        (pairs.users.get(0), pairs.items.get(1), pairs.rows),
        ("b", "y", vec![(0, 0), (1, 1), (0, 0), (2, 1), (1, 2)])
    );
}
