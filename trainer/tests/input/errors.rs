//! Bad input names its place, its cause and what would work.

use std::path::Path;

use pocketrec::input::{Purpose, read_log};

use pocketrec_formats::MAX_HISTORY;

use crate::formats::gzip;
use crate::{events_of, read, refusal};

#[test]
fn a_bad_field_is_quoted_with_its_line_and_column() {
    let message = refusal("user,item,rating\r\n\r\n1,\"a\nb\",3\r\n1,2,\"4,5\"\r\n", "");
    assert_eq!(
        message,
        r#"log:5: column 3 (rating) is "4,5"; expected a finite number such as 4.5"#
    );
}

#[test]
fn each_fault_is_named() {
    let cases: [(&[u8], &str, &str); 24] = [
        (b"", "", "log:1: the file has no rows"),
        (b"\n , \n", "", "log:1: the file has no rows"),
        (b"\nuser,item\n", "", "log:2: there are no rows below this header"),
        (b"1\n2\n", "", "log:1: found only 1 column"),
        (b"1,2\n3\n4,5\n", "", r#"log:2: the row that starts with "3" has 1 field; expected 2"#),
        (b"3\n1,2\n4,5\n", "", "log:1: the row that starts with \"3\" has 1 field"),
        (b"1,2,3,4,5\n1,2\n4,5\n", "", "log:1: the row that starts with \"1\" has 5 fields"),
        (
            b"user,item,rating\n1,2,4,5\n",
            "",
            "log:2: the row that starts with \"1\" has 4 fields; expected 3",
        ),
        (
            b"user,item\n1,\"a\n2,b\n",
            "",
            "log:2: a field opens with a double quote that is not closed",
        ),
        (
            b"user,item\n1,\"a\n2,\"b\"\n",
            "",
            "log:2: a field opens with a double quote that is not closed",
        ),
        (b"a,x,NaN\nb,y,4\n", "", r#"log:1: column 3 (rating) is "NaN""#),
        (b"a,x,good\na,y,4\nb,y,4\n", "", r#"log:1: column 3 (rating) is "good""#),
        (b"user,item,rating\na,x,\x1b[2J\n", "", r#"log:2: column 3 (rating) is "\u{1b}[2J""#),
        (
            b"user,item\na,caf\xe9\n",
            "--encoding utf-8",
            "log:2: column 2 (item) is \"caf\u{fffd}\"; expected one value in the file's encoding",
        ),
        (b"\x89PNG\r\n\x1a\n\0\0", "", "log:1: this is not text, gzip, zip"),
        (
            b"who,what\n1,2\n",
            "",
            r#"log:1: found no user among columns 1 "who", 2 "what"; pass --user-column"#,
        ),
        (
            b"user_id,customer_id,sku\n1,2,3\n",
            "",
            r#"log: the user could be any of columns 1 "user_id", 2 "customer_id"; choose one with --user-column"#,
        ),
        (
            b"user,item\n1,2\n",
            "--item-column sku",
            r#"log: --item-column "sku" is no column; give a name or position among 1 "user", 2 "item""#,
        ),
        (
            b"1,2\n",
            "--user-column 1 --item-column 1",
            "log: --item-column \"1\" gives a column that another option has taken",
        ),
        (b"user,item\n,2\n", "", "log: no row is left: 1 row with no user"),
        (b"1,2010-10-19T23:55:27Z,9\n", "", "log: column 2 would be the item, but it holds dates"),
        (b"[\n {\"user\":1,\"item\":2}", "", "log: the array is cut short"),
        (b"{\"user\":1,\"item\":2}\n{\"user\":1,\n", "", "log:2: EOF while parsing"),
        (b"{\"user\":1,\"item\":[2,3]}", "--layout events", "log:1: column 2 (item) is a list"),
    ];
    for (file, flags, start) in cases {
        let message = refusal(file, flags);
        assert!(message.starts_with(start), "{message}\nshould start with\n{start}");
    }
}

#[test]
fn missing_and_cut_files_are_errors() {
    let missing =
        read_log(Path::new("no/such.csv"), &Default::default(), Purpose::Training).unwrap_err();
    assert!(missing.to_string().starts_with("cannot open no/such.csv: "));
    let whole = gzip((0..5000).map(|user| format!("{user},7\n")).collect::<String>().as_bytes());
    assert!(refusal(&whole[..whole.len() - 3], "").contains("the file is damaged"));
}

#[test]
fn a_stray_quote_does_not_swallow_rows() {
    let file = "user,item,note\n1,a,\"good\n2,a,ok\n2,b,ok\n3,b,a 7\"\n4,a,ok\n";
    assert!(
        refusal(file, "")
            .starts_with("log:2: a field opens with a double quote and closes on line 5")
    );
    let prose = "user,item,note\n1,a,\"Good.\nIt is small, light, and cheap\"\n2,a,ok\n";
    assert_eq!(events_of(prose, ""), ["1/a", "2/a"]);
}

#[test]
fn a_json_key_that_comes_late_is_not_lost() {
    let file = "{\"user\":1,\"item\":2}\n".repeat(3000) + "{\"user\":1,\"item\":2,\"rating\":1}";
    assert!(refusal(&file, "").contains(r#"pass --rating-column "rating" to use it"#));
    assert_eq!(events_of(&file, "--rating-column rating"), ["1/2=1"]);
}

#[test]
fn limits_are_refused_by_name() {
    let with_id = |length| format!("user,item\n1,{}\n", "x".repeat(length));
    assert_eq!(read(with_id(255), "").0.items.get(0).len(), 255);
    assert!(refusal(with_id(256), "").ends_with("expected an id within the limit of 255 bytes"));
    assert!(refusal(with_id(1 << 20), "").starts_with("log:2: the row is past the limit"));
    assert!(
        refusal(format!("user,item\n1,2{}", ",".repeat(20_000)), "")
            .contains("limit of 16384 columns")
    );
    let history: String = (0..=MAX_HISTORY).map(|item| format!("a,{item}\n")).collect();
    assert!(refusal(history, "--user-column 1").starts_with("log: user \"a\" has 1048577 items"));
}

#[test]
fn lines_are_counted_far_down_whatever_ends_them() {
    let rows = format!("1,\"{}\",3\n\n", "x".repeat(200)).repeat(20_000);
    for ending in ["\n", "\r\n", "\r"] {
        let file = format!("user,item,rating\n{rows}1,2,bad\n").replace('\n', ending);
        assert!(refusal(file, "").starts_with("log:40002: column 3"), "{ending:?}");
    }
}
