//! What a command may replace, who may read what it writes, and what survives a failure.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use super::{Folder, QUICK};

#[test]
fn an_output_replaces_only_its_own_kind_unless_forced() {
    let folder = Folder::new();
    let all = format!("train log.csv -o m --checkpoint floats --report page.html {QUICK}");
    for _ in 0..2 {
        folder.ok(&all);
        folder.ok("export m --as c -o m.h");
    }
    let (books, floats) = (folder.read("books.csv"), folder.read("floats"));
    for (line, kind) in [
        ("train log.csv -o books.csv", "model"),
        ("train log.csv -o floats", "model"),
        ("train log.csv -o new --checkpoint m", "checkpoint"),
        ("train log.csv -o new --report books.csv", "report"),
        ("quantise floats -o books.csv", "model"),
        ("export m --as rust -o floats", "source file"),
    ] {
        folder.refuses(
            line,
            &format!("is not a pocketrec {kind}; choose another name, or pass --force"),
        );
    }
    assert!(folder.read("books.csv") == books && folder.read("floats") == floats);
    folder.ok("quantise floats -o books.csv --force");
    assert!(folder.read("books.csv") == folder.read("m"));
}

#[test]
fn what_cannot_work_is_refused_before_the_log_is_read() {
    let folder = Folder::new();
    folder.write("rated.csv", super::rated_log());
    folder.ok("train rated.csv -o m --model autorec-item --hidden 16 --epochs 1 --checkpoint item");
    folder.ok(&format!("train log.csv -o m {QUICK} --checkpoint cdae"));
    for (flags, expected) in [
        ("-o log.csv/m", "cannot write log.csv/m"),
        ("-o .", "it is a folder"),
        ("-o new/", "it names a folder"),
        ("-o m --from item", "cannot start from earlier weights"),
        ("-o m --from cdae --hidden 32", "they need --hidden 16"),
        ("-o m --from cdae --model auto", "the checkpoint is of --model cdae"),
    ] {
        folder.refuses(&format!("train missing.csv {flags}"), expected);
    }
}

#[test]
fn files_that_hold_users_are_private_and_users_can_be_dropped() {
    let folder = Folder::new();
    let others_may_read =
        |name| fs::metadata(folder.0.path().join(name)).unwrap().permissions().mode() & 0o077;
    folder.ok(&format!(
        "train log.csv -o shelf {QUICK} --negatives 3 --keep-users --checkpoint floats"
    ));
    folder.ok("quantise floats -o small --bits 4");
    folder.ok("export small --as c -o small.h");
    folder.ok("split log.csv");
    for name in ["shelf", "floats", "small", "small.h", "train.csv", "history.csv", "truth.csv"] {
        assert_eq!(others_may_read(name), 0, "{name}");
    }
    for line in ["quantise floats", "train log.csv --from floats --pool 50"] {
        assert_eq!(folder.json(&format!("{line} -o public --keep-users=false"))["users"], 0);
        assert_eq!(others_may_read("public"), others_may_read("log.csv"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_standard_error_is_ignored_and_a_full_standard_output_replaces_nothing() {
    let folder = Folder::new();
    let full = || Stdio::from(File::options().write(true).open("/dev/full").unwrap());
    let run = |line: &str, out, notes| {
        let mut command = pocketrec_harness::cli();
        command
            .args(line.split(' '))
            .current_dir(&folder.0)
            .stdout(out)
            .stderr(notes)
            .status()
            .unwrap()
            .code()
    };
    let (old, train) = (folder.read("shelf"), format!("train log.csv -o shelf {QUICK}"));
    assert_eq!(run(&train, full(), Stdio::null()), Some(1));
    assert!(folder.read("shelf") == old);
    assert_eq!(run(&train, Stdio::null(), full()), Some(0));
    assert_eq!(run("inspect missing", Stdio::null(), full()), Some(1));
    assert_eq!(run("inspect", Stdio::null(), full()), Some(2));
}

#[test]
fn lists_that_are_printed_in_batches_make_one_table() {
    let rows = Folder::new().json("recommend shelf --histories log.csv -n 100");
    let users: Vec<_> =
        rows.as_array().unwrap().iter().step_by(100).map(|row| row["user"].clone()).collect();
    assert_eq!(users, (1..=1500).map(|reader| format!("reader-{reader}")).collect::<Vec<_>>());
}

#[test]
fn a_split_replaces_nothing_unasked() {
    let folder = Folder::new();
    folder.write("truth.csv", "mine");
    folder.refuses("split log.csv", "truth.csv already exists");
    assert_eq!(folder.read("truth.csv"), b"mine");
    folder.ok("split log.csv --force");
    assert!(folder.read("truth.csv").starts_with(b"user,item"));
}
