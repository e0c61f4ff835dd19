//! Parquet's types, nesting and damage.

use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use pocketrec::input::{Purpose, read_catalogue_bytes, read_log, read_log_bytes};

use self::Values::{Bytes, Doubles, Integers};
use crate::formats::EVENTS;
use crate::{assert_has, events, events_of, read, refusal};

enum Values<'a> {
    Integers(&'a [i64]),
    Doubles(&'a [f64]),
    Bytes(&'a [&'a [u8]]),
}

/// A column's values, definition levels and repetition levels.
type Column<'a> = (Values<'a>, &'a [i16], &'a [i16]);

fn required(values: Values) -> Column {
    (values, &[], &[])
}

fn compressed(compression: Compression, schema: &str, columns: &[Column]) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message log {{ {schema} }}")).unwrap());
    let properties = Arc::new(WriterProperties::builder().set_compression(compression).build());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, properties).unwrap();
    let mut group = file.next_row_group().unwrap();
    fn each<A: Copy, B>(values: &[A], convert: impl Fn(A) -> B) -> Vec<B> {
        values.iter().copied().map(convert).collect()
    }
    for (values, definitions, repetitions) in columns {
        let mut column = group.next_column().unwrap().unwrap();
        let [d, r] =
            [definitions, repetitions].map(|&levels| Some(levels).filter(|all| !all.is_empty()));
        let bytes = |bytes: &[u8]| ByteArray::from(bytes.to_vec());
        match (column.untyped(), values) {
            (ColumnWriter::Int32ColumnWriter(out), Integers(all)) => {
                out.write_batch(&each(all, |n| n as i32), d, r)
            }
            (ColumnWriter::Int64ColumnWriter(out), Integers(all)) => out.write_batch(all, d, r),
            (ColumnWriter::DoubleColumnWriter(out), Doubles(all)) => out.write_batch(all, d, r),
            (ColumnWriter::ByteArrayColumnWriter(out), Bytes(all)) => {
                out.write_batch(&each(all, bytes), d, r)
            }
            (ColumnWriter::FixedLenByteArrayColumnWriter(out), Bytes(all)) => {
                out.write_batch(&each(all, |one| bytes(one).into()), d, r)
            }
            _ => panic!("the values do not suit the schema"),
        }
        .unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}

fn parquet(schema: &str, columns: &[Column]) -> Vec<u8> {
    compressed(Compression::SNAPPY, schema, columns)
}

fn usual(compression: Compression) -> Vec<u8> {
    let schema = "optional double user; required binary item (UTF8); required int64 other;
                  required double rating; required int64 time (TIMESTAMP_MILLIS);";
    let times = [0, 1, 2, 3].map(|second| 1_000_000_000_000 + second * 1000);
    let columns = [
        (Doubles(&[1.0, 1.0, 2.0]), &[1, 1, 1, 0][..], &[][..]),
        required(Bytes(&[b"007", b"7", b"caf\xc3\xa9", b"x"])),
        required(Integers(&times)),
        required(Doubles(&[4.5, 2.0, 5.0, 1.0])),
        required(Integers(&times)),
    ];
    compressed(compression, schema, &columns)
}

#[test]
fn a_damaged_parquet_file_never_loses_rows_in_silence() {
    let file = usual(Compression::UNCOMPRESSED);
    let mut refused = 0;
    for at in 4..file.len() {
        let mut damaged = file.clone();
        damaged[at] ^= 0x0C; // which turns a count of 4 into 2
        match read_log_bytes("log", damaged, &Default::default(), Purpose::Training) {
            Ok((_, summary)) => assert_eq!(summary.rows, 4, "byte {at}"),
            Err(error) => refused += usize::from(error.to_string().contains("but says")),
        }
    }
    assert!(refused >= 1, "{refused}");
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
        let file = usual(compression);
        let (log, summary) = read(&file, "");
        assert_eq!(events(&log), EVENTS);
        assert_eq!(summary.without_user, 1);
        std::fs::write(&path, &file).unwrap();
        assert_eq!(read_log(&path, &Default::default(), Purpose::Training).unwrap().0, log);
        assert!(refusal(&file[..file.len() - 9], "").starts_with("log (Parquet): cannot read it"));
    }
}

#[test]
fn typed_values_read_as_their_text_does() {
    let schema = "required fixed_len_byte_array(12) wait (INTERVAL); required fixed_len_byte_array(16) user (UUID);
                  required fixed_len_byte_array(3) item (DECIMAL(6, 3));
                  required group review { required fixed_len_byte_array(2) rating (FLOAT16); }
                  required int32 date (DATE); required int64 time (TIME(NANOS, false));";
    let columns = [
        required(Bytes(&[&[0xff; 12], &[0xff; 12]])),
        required(Bytes(&[&[0xab; 16], &[0xab; 16]])),
        required(Bytes(&[&[0x01, 0x8a, 0x88], &[0xff, 0xf6, 0x3c]])), // 101,000 and −2,500
        required(Bytes(&[&[0x80, 0x44], &[0x00, 0x7e]])),             // 4.5 and NaN
        required(Integers(&[730, 731])),
        required(Integers(&[52_205_123_456_789, 0])),
    ];
    let user = "abababab-abab-abab-abab-abababababab";
    let text = format!(
        "user,item,rating,time\n{user},101,4.5,1972-01-01 14:30:05.123\n{user},-2.5,,1972-01-02\n"
    );
    assert_eq!(events_of(parquet(schema, &columns), ""), events_of(text, ""));

    let schema = "required int64 user (INTEGER(64, false)); required int32 item; required int64 ts (TIMESTAMP(NANOS, true));";
    let columns = [-1, 7, 63_072_000_000_000_000].map(|number| [number]);
    let file = parquet(schema, &columns.each_ref().map(|column| required(Integers(column))));
    assert_eq!(events_of(file, ""), ["18446744073709551615/7@63072000000"]);
}

#[test]
fn an_unfamiliar_column_is_asked_about_as_in_text() {
    let schema = "required int64 user; required int64 item; required int64 Note;";
    let columns = [[1, 1, 2, 2], [7, 8, 7, 8], [5, 1, 2, 4]];
    let file = parquet(schema, &columns.each_ref().map(|column| required(Integers(column))));
    assert_eq!(refusal(file, ""), refusal("user,item,Note\n1,7,5\n1,8,1\n2,7,2\n2,8,4\n", ""));
}

#[test]
fn lists_are_baskets_and_tags() {
    let list = |name, member| {
        format!("optional group {name} (LIST) {{ repeated group list {{ {member} }} }}")
    };
    let members = || (Bytes(&[b"tea", b"jam", b"tea"]), &[2, 2, 1, 0, 2][..], &[0, 1, 0, 0, 0][..]);
    let ids = || required(Integers(&[1, 2, 3, 4]));
    let schema =
        format!("required int64 user; {}", list("items", "required binary element (UTF8);"));
    assert_eq!(
        events_of(parquet(&schema, &[ids(), members()]), "--layout baskets"),
        ["1/tea", "1/jam", "4/tea"]
    );

    let schema = format!(
        "required int64 id; {}",
        list("genres", "required group element { required binary name (UTF8); }")
    );
    let catalogue =
        read_catalogue_bytes("items", parquet(&schema, &[ids(), members()]), &Default::default())
            .unwrap();
    let tags: Vec<_> = catalogue.iter().map(|(_, item)| item.tags.join("+")).collect();
    assert_eq!(tags, ["jam+tea", "", "", "tea"]);
}

#[test]
fn a_page_that_claims_an_absurd_size_is_refused() {
    let mut file = usual(Compression::SNAPPY);
    // The first page's header follows the magic number, and its size is the fourth byte.
    assert_eq!(file[4..7], [0x15, 0x04, 0x15]);
    file[7..12].copy_from_slice(&[0xfe, 0xff, 0xff, 0xff, 0x0f]);
    assert_has(&refusal(file, ""), &["a page claims 2147483647 bytes"]);
}

#[test]
fn ids_that_a_float_cannot_hold_are_refused() {
    let schema = "required int64 user; required double item;";
    let file = |item| parquet(schema, &[required(Integers(&[1])), required(Doubles(&[item]))]);
    assert_eq!(events_of(file(9_007_199_254_740_991.0), ""), ["1/9007199254740991"]);
    assert_has(
        &refusal(file(2f64.powi(53)), ""),
        &["log, row 1: column 2 (item)", "column of floats has rounded"],
    );
    let single = |user: f32| {
        read_log(
            pocketrec::input::Source::rows(["user", "item"], [(user, 7)]),
            &Default::default(),
            Purpose::Training,
        )
    };
    assert_eq!(single(16_777_215.0).unwrap().0.users.get(0), "16777215");
    assert_has(&single(16_777_218.0).unwrap_err().to_string(), &["column 1 (user)"]);
}

#[test]
fn columns_that_are_skipped_after_the_first_rows_lose_no_row() {
    let schema = "required int64 serial_number; required int64 user; required int64 item;";
    let columns = [1000, 1, 1].map(|step| (0..2500).map(|row| row * step).collect::<Vec<i64>>());
    let [serials, users, items] =
        [&columns[0], &columns[1].iter().map(|row| row / 5).collect(), &columns[2]];
    let file = parquet(schema, &[serials, users, items].map(|column| required(Integers(column))));
    assert_eq!(
        events_of(file, ""),
        (0..2500).map(|row| format!("{}/{row}", row / 5)).collect::<Vec<_>>()
    );
}
