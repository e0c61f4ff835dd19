//! Several files, folders, and a program's own rows.

use std::fs;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, Int64Array, RecordBatch, RecordBatchIterator, TimestampMillisecondArray,
};
use pocketrec::input::{Purpose, Source};

use crate::{assert_has, events, events_of, read, read_all, refusal};

fn read_together<'a>(
    sources: impl IntoIterator<Item = Source<'a>>,
    flags: &str,
) -> Result<Vec<String>, String> {
    read_all(Purpose::Training, sources, flags).map(|(log, _)| events(&log))
}

#[test]
fn each_file_has_its_own_header_and_a_second_one_is_an_error() {
    let (first, second) = ("user_id,item_id\nann,tea\n", "item_id,user_id\njam,ann\n");
    let files = [first, second, "user,item\n", r#"{"customer": "bo", "sku": "tea"}"#];
    let together = read_together(files.map(|file| Source::bytes("day", file)), "");
    assert_eq!(together.unwrap(), ["ann/tea", "ann/jam", "bo/tea"]);
    for second in [second, "customer,sku\nann,jam\n", "user_id,item_id,rating\nann,jam,1\n"] {
        assert!(
            refusal(format!("{first}{second}"), "")
                .starts_with("log:3: this row is a second header")
        );
    }
    assert_eq!(read(format!("{first}User ID,Item ID\nann,jam\n"), "").1.events, 2);
    let unlike = [Source::bytes("a", first), Source::bytes("b", "user,item,rating\nbo,tea,1\n")];
    assert_has(&read_together(unlike, "").unwrap_err(), &["b: it has a rating column, unlike"]);
}

#[test]
fn a_folder_is_one_log_and_its_partitions_are_columns() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("event=add%20to%20cart/part-0.csv", "user,item\nann,tea\n"),
        ("event=skip/part-0.csv", "user,item\nann,jam\nbo,jam\n"),
        ("event=skip/part-1.csv", ""),
        ("event=skip/.part-0.csv.crc", "\0\0"),
        ("_SUCCESS", "done"),
    ];
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let source = || Source::path(folder.path());
    assert_has(&read_together([source()], "").unwrap_err(), &[r#""skip" (2), "add to cart" (1)"#]);
    assert_eq!(
        read_together([source()], "--dislikes skip").unwrap(),
        ["ann/tea=1", "ann/jam=-1", "bo/jam=-1"]
    );
    let twice = [source(), Source::path(folder.path().join(files[0].0))];
    assert_has(&read_together(twice, "--dislikes skip").unwrap_err(), &["is given twice"]);
}

#[test]
fn a_programs_rows_are_read_as_a_file_is() {
    let time = 1_700_000_000;
    let rows = [
        (Some(" ann"), 7.0, Some(4.5f32), time),
        (Some("ann"), 8.0, None, time),
        (None, 7.0, None, time),
    ];
    let log =
        read_all(Purpose::Training, [Source::rows(["user", "item", "stars", "when"], rows)], "")
            .unwrap()
            .0;
    assert_eq!(
        events(&log),
        events_of("user,item,rating,time\nann,7,4.5,1700000000\nann,8,,1700000000\n", "")
    );

    let words = Source::rows(["user", "item", "event"], [["a", "x", "buy"], ["a", "y", "skip"]]);
    assert_has(
        &read_together([words], "").unwrap_err(),
        &["rows: column 3 \"event\" may be feedback"],
    );
    let short = Source::rows(["user", "item", "rating"], [("a", "x")]);
    assert_has(
        &read_together([short], "").unwrap_err(),
        &["rows, row 1: it has 2 values; expected 3"],
    );
    let baskets = Source::rows(["user", "items"], [("ann", vec![1, 2])]);
    assert_eq!(read_together([baskets], "--layout baskets").unwrap()[1], "ann/2");
}

#[test]
fn typed_times_far_down_are_read_and_refused_as_the_first_are() {
    let source = |last: i64| {
        let time = |at: i64| if at == 2999 { last } else { 1_700_000_000_000 + 1000 * at };
        let numbers = |value: fn(i64) -> i64| {
            Arc::new(Int64Array::from_iter_values((0..3000).map(value))) as ArrayRef
        };
        let times = Arc::new(TimestampMillisecondArray::from_iter_values((0..3000).map(time)));
        let rows = RecordBatch::try_from_iter([
            ("user", numbers(|at| at % 50)),
            ("item", numbers(|at| at / 50)),
            ("time", times),
        ])
        .unwrap();
        [Source::frame("frame", RecordBatchIterator::new([Ok(rows.clone())], rows.schema()))]
    };
    let lines = (0..3000).map(|at| format!("{},{},{}\n", at % 50, at / 50, 1_700_000_000 + at));
    let log = read_all(Purpose::Training, source(1_700_002_999_000), "").unwrap().0;
    assert_eq!(
        events(&log),
        events_of(format!("user,item,time\n{}", String::from_iter(lines)), "")
    );

    let never = 2_932_896 * 86_400_000;
    assert_has(&read_together(source(never), "").unwrap_err(), &["row 3000", "year 9999"]);
}
