//! One log saved in every way gives one result.

use std::io::Write;
use std::sync::Arc;

use flate2::write::GzEncoder;
use parquet::basic::Compression;
use parquet::data_type::{ByteArrayType, DoubleType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use pocketrec::input::{Purpose, read_log, read_log_bytes};

use crate::{events, events_of, read, refusal};

const CLEAN: &str =
    "user,item,rating,time\n1,007,4.5,1000000000\n1,7,2,1000000001\n2,café,5,1000000002\n";
const EVENTS: [&str; 3] =
    ["1/007=4.5@1000000000000", "1/7=2@1000000001000", "2/café=5@1000000002000"];

pub const JSON: &str = r#"{"overall": 4.5, "reviewerID": 1, "item": {"id": "007"}, "unixReviewTime": 1000000000, "reviewTime": "09 9, 2001"}

{"item": {"id": 7}, "reviewerID": "1", "overall": "2", "unixReviewTime": 1000000001, "text": "\ud83d", "images": [[1], {}]}
{"reviewerID": 2, "item": {"id": "caf\u00e9"}, "overall": 5, "unixReviewTime": 1000000002}"#;

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn parquet(compression: Compression) -> parquet::errors::Result<Vec<u8>> {
    let schema =
        "message log { optional double user; required binary item (UTF8); required int64 other;
                  required double rating; required int64 time (TIMESTAMP_MILLIS); }";
    let properties = WriterProperties::builder().set_compression(compression).build();
    let mut file = SerializedFileWriter::new(
        Vec::new(),
        Arc::new(parse_message_type(schema)?),
        Arc::new(properties),
    )?;
    let mut group = file.next_row_group()?;
    for index in 0..5 {
        let mut column = group.next_column()?.unwrap();
        let times = [0, 1, 2, 3].map(|second| 1_000_000_000_000 + second * 1000);
        match index {
            0 => column.typed::<DoubleType>().write_batch(
                &[1.0, 1.0, 2.0],
                Some(&[1, 1, 1, 0]),
                None,
            ),
            1 => column.typed::<ByteArrayType>().write_batch(
                &["007", "7", "café", "x"].map(Into::into),
                None,
                None,
            ),
            3 => column.typed::<DoubleType>().write_batch(&[4.5, 2.0, 5.0, 1.0], None, None),
            _ => column.typed::<Int64Type>().write_batch(&times, None, None),
        }?;
        column.close()?;
    }
    group.close()?;
    file.into_inner()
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
fn a_damaged_parquet_file_never_loses_rows_in_silence() {
    let file = parquet(Compression::UNCOMPRESSED).unwrap();
    let mut refused = 0;
    for at in 4..file.len() {
        let mut damaged = file.clone();
        damaged[at] ^= 0x0C; // which turns a count of 4 into 2
        match read_log_bytes("log", damaged, &Default::default(), Purpose::Training) {
            Ok((_, summary)) => assert_eq!(summary.rows, 4, "byte {at}"),
            Err(error) => refused += usize::from(error.to_string().contains("but says")),
        }
    }
    assert!(refused >= 2, "{refused}");
}

#[test]
fn parquet_reads_alike_from_a_file_or_a_stream() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log");
    for compression in [
        Compression::SNAPPY,
        Compression::ZSTD(Default::default()),
        Compression::GZIP(Default::default()),
        Compression::LZ4_RAW,
    ] {
        let file = parquet(compression).unwrap();
        let (log, summary) = read(&file, "");
        assert_eq!(events(&log), EVENTS);
        assert_eq!(summary.without_user, 1);
        std::fs::write(&path, &file).unwrap();
        assert_eq!(read_log(&path, &Default::default(), Purpose::Training).unwrap().0, log);
        assert!(
            refusal(&file[..file.len() - 9], "").starts_with("log: cannot read this Parquet file")
        );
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
        ("\"two\n\nlines\"", "two\n\nlines"),
    ];
    for (field, id) in cases {
        for after in ["4", "\"4\""] {
            let file = format!("user,item,rating\nann,{field},{after}\nbob,x,5\n");
            assert_eq!(events_of(&file, ""), [format!("ann/{id}=4"), "bob/x=5".into()], "{file}");
        }
    }
}
