//! One log saved in every way gives one result.

use std::io::Write;

use flate2::write::GzEncoder;
use pocketrec::input::Purpose;

use crate::{events, events_of};

const CLEAN: &str =
    "user,item,rating,time\n1,007,4.5,1000000000\n1,7,2,1000000001\n2,café,5,1000000002\n";
pub const EVENTS: [&str; 3] =
    ["1/007=4.5@1000000000000", "1/7=2@1000000001000", "2/café=5@1000000002000"];

pub const JSON: &str = r#"{"overall": 4.5, "reviewerID": 1, "item": {"id": "007"}, "unixReviewTime": 1000000000, "reviewTime": "09 9, 2001"}

{"item": {"id": 7}, "reviewerID": "1", "overall": "2", "unixReviewTime": 1000000001, "text": "\ud83d NaN\"", "price": NaN, "images": [[1], {}]}
{"reviewerID": 2, "item": {"id": "caf\u00e9"}, "overall": 5, "unixReviewTime": 1000000002}"#;

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_separator_ending_and_top_reads_alike() {
    let rows = CLEAN.split_once('\n').unwrap().1;
    let tops = [
        "",
        "\u{feff}",
        "\n \n",
        "Shop export\n\n",
        "# user and item ratings\n",
        "Ratings of users; taken today, at noon\n",
    ];
    let headers = [
        "",
        "user,item,rating,time\n",
        "USERID,MovieId,Stars,Timestamp\n",
        "user_id:token,item_id:token,rating:float,timestamp:float\n",
    ];
    for separator in [",", "\t", ";", "|", " ", "::", " , ", "   ", "\" ; \""] {
        let quote = if separator.contains('"') { "\"" } else { "" };
        for (top, header, ending) in tops.iter().flat_map(|top| {
            headers.iter().flat_map(move |header| {
                ["\n", "\r\n", "\r", " \n\n"].map(|ending| (top, header, ending))
            })
        }) {
            let table: String = format!("{header}{rows}")
                .lines()
                .map(|line| format!("{quote}{}{quote}\n", line.replace(',', separator)))
                .collect();
            let file = format!("{top}{table}").replace('\n', ending);
            assert_eq!(
                crate::read_for(Purpose::Training, &file, "").map(|(log, _)| events(&log)),
                Ok(EVENTS.map(String::from).to_vec()),
                "{file:?}"
            );
        }
    }
}

#[test]
fn spreadsheets_leave_their_marks() {
    let files = [
        CLEAN.replace(',', ";").replace("4.5", "4,5"),
        CLEAN.replace(',', " ").replace("4.5", "4,5").replace(" 5 ", " 5,0 "),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
        format!("Export,,,\nBy:,Shop,,\n,,,\n{CLEAN},,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("1,7,", "1\u{a0},7,").trim_end().to_owned(),
        CLEAN.replace(',', "\t").replace("1000000", "1,000,000,"),
        CLEAN.replace("\n2,", "\n\u{feff}user,item,rating,time\n2,"),
        CLEAN.replace("user,item,rating,time\n", "").replace("\n2,", "\nuser,item,rating,time\n2,"),
    ];
    for file in files {
        assert_eq!(events_of(&file, ""), EVENTS, "{file:?}");
    }
    assert_eq!(events_of("Shop,March\nuser,item\nann,tea\n", ""), ["ann/tea"]);
    assert_eq!(events_of("1 2 4,5\n1 3 2,5\n", ""), ["1/2=4.5", "1/3=2.5"]);
    assert_eq!(events_of("user note item x\n\"a\"  \"\" 7 8 \n", ""), ["a/7"]);
    assert_eq!(events_of("1, 2, 4\n1, 3, 2\n", ""), ["1/2=4", "1/3=2"]);
}

#[test]
fn json_lines_gzip_and_encodings_read_alike() {
    assert_eq!(events_of(JSON, ""), EVENTS);
    assert_eq!(events_of(gzip(JSON.as_bytes()), ""), EVENTS);
    let (first, second) = CLEAN.as_bytes().split_at(30);
    assert_eq!(events_of([gzip(first), gzip(second)].concat(), ""), EVENTS);
    assert_eq!(events_of(encoding_rs::WINDOWS_1252.encode(CLEAN).0, "--encoding latin-1"), EVENTS);
    let utf16: Vec<_> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(events_of(utf16, ""), EVENTS);
    assert_eq!(
        events_of(
            "{\"user\":1,\"item\":7.0}\n{\"user\":1,\"item\":7}\n{\"item\":7,\"user\":null}",
            ""
        ),
        ["1/7.0", "1/7"]
    );
}

#[test]
fn a_long_row_is_read_wherever_it_falls() {
    let note = "word ".repeat(30_000);
    let rows = |row: &dyn Fn(usize) -> String| (0..30).map(row).collect::<String>();
    let files = [
        format!("user,note,item\n{}", rows(&|at| format!("ann,{note},{at}\n"))),
        format!("user,note,item\n{}", rows(&|at| format!("ann,\"{note}\n\"\"\",{at}\n"))),
        rows(&|at| format!(r#"{{"user": "ann", "note": "{note}", "x": NaN, "item": {at}}}"#)),
    ];
    for file in files {
        assert_eq!(events_of(file, ""), Vec::from_iter((0..30).map(|at| format!("ann/{at}"))));
    }
}

#[test]
fn quotes_protect_and_stray_quotes_are_text() {
    let cases = [
        (r#""a,b""#, "a,b"),
        (r#""say ""hi""""#, r#"say "hi""#),
        (r#""\"88\"""#, r#""88""#),
        (r#""C:\dir\""#, r"C:\dir\"),
        (r#"12" single"#, r#"12" single"#),
        (r#""Weird" and "Wild""#, r#""Weird" and "Wild""#),
        (r#" "a, b" "#, "a, b"),
        (r#""vinyl 12\"""#, r#"vinyl 12""#),
        (r#""{""k"": ""a\""b""}""#, r#"{"k": "a\"b"}"#),
        ("\"two\n\nlines\"", "two\n\nlines"),
    ];
    for (field, id) in cases {
        for after in ["4", "\"4\""] {
            let file = format!("user,item,rating\nann,{field},{after}\nbob,x,5\n");
            assert_eq!(events_of(&file, ""), [format!("ann/{id}=4"), "bob/x=5".into()], "{file}");
        }
        for separator in [",", "\t", "::"] {
            let file = ["user", "item\nann", &format!("{field}\nbob"), "\"x: y\""].join(separator);
            assert_eq!(events_of(&file, ""), [format!("ann/{id}"), "bob/x: y".into()], "{file}");
        }
    }
}
