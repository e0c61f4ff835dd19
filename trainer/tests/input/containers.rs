//! JSON arrays, zips, workbooks, databases and devices' files, and their limits.

use std::io::{Cursor, Write};

use pocketrec::data::Timing;
use pocketrec::input::{Purpose, Source};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::formats::{EVENTS, JSON, gzip};
use crate::{answered, assert_has, events, events_of, read_all, refusal};

const CSV: &str =
    "user,item,rating,time\n1,007,4.5,1000000000\n1,7,2,1000000001\n2,café,5,1000000002\n";

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Each sheet's rows are lines of cells: a number, `@` and a day number, or else text.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let cell = |row: usize, (column, cell): (char, &str)| match cell.strip_prefix('@') {
        _ if cell.is_empty() => String::new(),
        Some(day) => format!(r#"<c r="{column}{row}" s="1"><v>{day}</v></c>"#),
        _ if !cell.starts_with('0') && cell.parse::<f64>().is_ok() => {
            format!(r#"<c r="{column}{row}"><v>{cell}</v></c>"#)
        }
        _ => format!(r#"<c r="{column}{row}" t="inlineStr"><is><t>{cell}</t></is></c>"#),
    };
    let (mut listed, mut links, mut files) = (String::new(), String::new(), Vec::new());
    for (at, (name, rows)) in sheets.iter().enumerate() {
        let row = |(row, line): (usize, &str)| {
            format!(
                r#"<row r="{row}">{}</row>"#,
                ('A'..).zip(line.split(',')).map(|one| cell(row, one)).collect::<String>()
            )
        };
        let rows: String = (1..).zip(rows.lines()).map(row).collect();
        listed += &format!(r#"<sheet name="{name}" sheetId="{}" r:id="s{at}"/>"#, at + 1);
        links += &format!(
            r#"<Relationship Id="s{at}" Type="{KINDS}/worksheet" Target="worksheets/s{at}.xml"/>"#
        );
        files.push((
            format!("xl/worksheets/s{at}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    files.extend([
        ("_rels/.rels", format!(r#"<Relationships><Relationship Id="w" Type="{KINDS}/officeDocument" Target="xl/workbook.xml"/></Relationships>"#)),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{KINDS}"><sheets>{listed}</sheets></workbook>"#)),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
        ("xl/styles.xml", r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>"#.into()),
    ].map(|(name, text)| (name.to_owned(), text)));
    zip(&files.iter().map(|(name, text)| (&**name, text.as_bytes())).collect::<Vec<_>>())
}

fn database(sql: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    rusqlite::Connection::open(file.path()).unwrap().execute_batch(sql).unwrap();
    std::fs::read(file.path()).unwrap()
}

const ORDERS: &str = "CREATE TABLE orders (user, item, rating, time);
    INSERT INTO orders VALUES (1, '007', 4.5, 1000000000), (1.0, 7, 2, 1000000001), (2, 'café', 5, '2001-09-09 01:46:42');";

#[test]
fn every_container_gives_the_same_events() {
    let objects: Vec<_> = JSON.lines().filter(|line| !line.is_empty()).collect();
    let sheet = "Shop export\n\nuser,item,rating,time,note\n1,007,4.5,@37143.0740740741\n1,7,2,@37143.0740856481\n2,café,5,@37143.0740972222";
    let files = [
        format!("[{}]", objects.join(",")).into_bytes(),
        format!("[{}]\n[{}]", objects[0], objects[1..].join(",")).into_bytes(),
        format!("[\n  {}\n]\n", objects.join(",\n  ").replace(", \"", ",\n\"")).into_bytes(),
        zip(&[("export/log.csv", CSV.as_bytes()), ("__MACOSX/._log.csv", b"\0")]),
        zip(&[("log.gz", &gzip(CSV.as_bytes()))]),
        workbook(&[("Empty", ""), ("Sheet2", sheet)]),
        zip(&[("log.xlsx", &workbook(&[("Sheet1", sheet)]))]),
        database(ORDERS),
        gzip(&database(ORDERS)),
    ];
    for file in files {
        assert_eq!(events_of(&file, ""), EVENTS);
        assert_has(&refusal(&file[..file.len() * 3 / 4], ""), &["log"]);
    }
}

#[test]
fn of_several_tables_one_is_asked_for() {
    let products = "sku,title\n7,Tea";
    let files = [
        (
            zip(&[("a/movies.csv", products.as_bytes()), ("a/ratings.csv", CSV.as_bytes())]),
            "a/ratings.csv",
        ),
        (workbook(&[("Products", products), ("Orders", CSV)]), "Orders"),
        (
            database(&format!(
                "CREATE TABLE products (sku); CREATE VIEW other AS SELECT 1; {ORDERS}"
            )),
            "orders",
        ),
    ];
    for (file, table) in files {
        let (answers, log) = answered(&file, "");
        assert_eq!(
            (answers, events(&log)),
            (format!("--table {table}"), EVENTS.map(String::from).to_vec())
        );
        assert_has(&refusal(&file, "--table other"), &["--table \"other\" is no", table]);
    }
    let months = zip(&[("1.csv", b"user,item\na,x"), ("2.csv", b"item,user\ny,a")]);
    assert_eq!(events_of(months, "--table *"), ["a/x", "a/y"]);
}

#[test]
fn the_limits_hold_in_every_container() {
    let long = "x".repeat(1 << 21);
    assert_has(
        &refusal(zip(&[("log", long.as_bytes())]), ""),
        &["log/log:1: the row is past the limit"],
    );
    assert_has(
        &refusal(workbook(&[("S", &format!("user,item\n1,{long}"))]), ""),
        &["row 2: the row is past the limit"],
    );
    assert_has(&refusal(format!(r#"[{{"user": "{long}"}}]"#), ""), &["past the limit"]);
    assert_has(
        &refusal(
            database("CREATE TABLE t (user, item); INSERT INTO t VALUES (1, zeroblob(2000000))"),
            "",
        ),
        &["too big"],
    );
    assert_has(&refusal(gzip(&gzip(&gzip(CSV.as_bytes()))), ""), &["nested too deeply"]);
    assert_has(
        &refusal(workbook(&[("S", "user,item\n1,9780141036144123456")]), ""),
        &["has rounded"],
    );

    let rows = b"1,2\n".repeat(17 << 20);
    for name in ["log.csv", "xl/workbook.xml"] {
        assert_has(
            &refusal(zip(&[(name, &rows)]), ""),
            &["unpacks to more than the limit of 67108864 bytes"],
        );
    }
}

#[test]
fn a_damaged_container_is_read_or_refused_by_name() {
    use rand::prelude::*;
    let mut random = rand_pcg::Pcg64::seed_from_u64(0);
    let (sheet, database) =
        (workbook(&[("S", "user,item,time\n1,tea,@45000.5\n2,7,@3")]), database(ORDERS));
    let mut sheet = zip::ZipArchive::new(Cursor::new(sheet)).unwrap();
    let parts = (0..sheet.len()).map(|at| {
        let name = sheet.name_for_index(at).unwrap().unwrap().into_owned();
        (name, std::io::read_to_string(sheet.by_index(at).unwrap()).unwrap().into_bytes())
    });
    let parts: Vec<_> = parts.collect();
    let mut refused = 0;
    for _ in 0..150 {
        let (mut parts, mut database) = (parts.clone(), database.clone());
        *parts[0].1.choose_mut(&mut random).unwrap() = *b"09AZ<\"-e".choose(&mut random).unwrap();
        // SQLite fills its pages from both ends.
        database[(4096 * random.random_range(1..3) + random.random_range(0..260) - 140) % 8192] =
            random.random();
        for file in [
            zip(&parts.iter().map(|(name, text)| (&**name, &text[..])).collect::<Vec<_>>()),
            database,
        ] {
            if let Err(message) = crate::read_for(Purpose::Training, file, "") {
                assert!(message.starts_with("log"), "{message}");
                refused += 1;
            }
        }
    }
    assert!((30..270).contains(&refused), "{refused}");
}

#[test]
fn each_saved_history_is_one_user() {
    use pocketrec_formats::history::Interaction;
    let saved = |events: &[Interaction<&str>]| {
        let mut history = pocketrec_runtime::History::new([0; 256], 10);
        events.iter().for_each(|&event| history.record(event).unwrap());
        history.save(&mut [0; 512]).unwrap().to_vec()
    };
    let ann = saved(&[
        Interaction::had("tea").times(3),
        Interaction::had("jam").in_same_step(),
        Interaction::had("bun"),
    ]);
    let read = |other: Vec<u8>| {
        read_all(
            Purpose::Training,
            [Source::bytes("ann", ann.clone()), Source::bytes("bo", other)],
            "",
        )
        .unwrap()
        .0
    };
    let log = read(saved(&[Interaction::had("tea")]));
    assert_eq!(events(&log), ["ann/jam@1000", "ann/tea@1000", "ann/bun@2000", "bo/tea@1000"]);
    assert_eq!((log.timing, log.counts.unwrap()[1]), (Timing::Positions, 3.0));
    assert_eq!(
        events(&read(saved(&[Interaction::not_interested("tea")])))[2..],
        ["ann/bun=1@2000", "bo/tea=-1@0"]
    );
    assert_has(&refusal(&ann[..ann.len() - 1], ""), &["log (saved by a device): cannot read it"]);
}
