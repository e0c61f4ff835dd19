//! The `pocketrec` command, run as a user runs it, on logs made here.

mod bad_input;
mod budgets;
mod catalogue;
mod front_ends;
mod generated;
mod history;
mod home;
mod judging;
#[cfg(unix)]
mod outputs;
mod privacy;
mod promises;
mod queries;
mod reading;
mod release;
mod shaping;

use std::fs;
use std::process::Output;

use pocketrec::data::demo;
use serde_json::Value;
use tempfile::TempDir;

/// Flags that train the demo's log in a moment.
const QUICK: &str = "--model cdae --hidden 16 --epochs 8";

/// A folder that holds the demo's `log.csv` and `books.csv`, and the example model as `shelf`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("log.csv", demo::log_csv());
        folder.write("books.csv", demo::catalogue_csv());
        folder.write("shelf", include_bytes!("../../runtime/examples/shelf.pocketrec"));
        folder
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Runs a command line whose words have no spaces.
    fn run(&self, line: &str) -> Output {
        pocketrec_harness::cli()
            .args(line.split_whitespace())
            .current_dir(&self.0)
            .output()
            .unwrap()
    }

    /// The standard output and standard error of a command that must succeed.
    fn both(&self, line: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.run(line);
        let [out, notes] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(status.success(), "{line}: {notes}");
        (out, notes)
    }

    fn ok(&self, line: &str) -> String {
        self.both(line).0
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --format json"))).unwrap()
    }

    /// One column of a list, such as its items.
    fn column(&self, line: &str, name: &str) -> Vec<String> {
        let text = |row: &Value| {
            let cell = row.get(name).unwrap_or_else(|| panic!("{line}: no {name} in {row}"));
            cell.as_str().map_or_else(|| cell.to_string(), Into::into)
        };
        self.json(line).as_array().unwrap().iter().map(text).collect()
    }

    /// Checks that a command fails cleanly, and says this.
    #[track_caller]
    fn refuses(&self, line: &str, expected: &str) {
        let Output { status, stderr, .. } = self.run(line);
        let message = String::from_utf8(stderr).unwrap();
        assert!(
            matches!(status.code(), Some(1 | 2)) && message.contains(expected),
            "{line}: {status}: {message}"
        );
    }
}

/// A number in JSON. A missing key fails here, where `None <= Some(n)` would pass.
#[track_caller]
fn figure(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("expected a number and found {value}"))
}

/// The demo's log with ratings: by genre, each reader gives 5s or 2s, and a star less to odd books.
fn rated_log() -> String {
    let rate = |line: &str| {
        let (user, item) = line.split_once(',').unwrap();
        let number = |text: &str| text.rsplit('-').next().unwrap().parse::<usize>().unwrap();
        let likes_genre = (number(user) + item.len()).is_multiple_of(2);
        format!("{line},{}\n", if likes_genre { 5 } else { 2 } - number(item) % 2)
    };
    String::from("user,item,rating\n")
        + &demo::log_csv().lines().skip(1).map(rate).collect::<String>()
}
