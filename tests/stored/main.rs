//! What earlier releases stored still opens whole and gives the same scores. See `README.md`.

mod checkpoints;
#[path = "../slots/chip.rs"]
mod chip;
mod histories;
mod models;
mod slots;
mod version_2;

use pocketrec_harness::programs::printed;
use pocketrec_harness::{cli, repository};
use std::fs;
use tempfile::TempDir;

/// A temporary copy of the folder `0.1.0`, with its compressed files unpacked.
struct Release(TempDir);

impl Release {
    fn unpack() -> Self {
        let release = Self(tempfile::tempdir().unwrap());
        for entry in fs::read_dir(repository().join("tests/stored/0.1.0")).unwrap() {
            let path = entry.unwrap().path();
            let (name, bytes) =
                (path.file_name().unwrap().to_str().unwrap(), fs::read(&path).unwrap());
            match name.strip_suffix(".xz") {
                Some(name) => {
                    let mut unpacked = Vec::new();
                    lzma_rs::xz_decompress(&mut &bytes[..], &mut unpacked).unwrap();
                    release.write(name, unpacked);
                }
                None => release.write(name, bytes),
            }
        }
        release
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    /// Runs today's command in the folder, and returns what it prints.
    fn run(&self, line: &str) -> anyhow::Result<String> {
        printed(cli().args(line.split_whitespace()).current_dir(&self.0))
    }

    /// Each command line that 0.1.0 ran, with what it printed.
    fn answers(&self) -> Vec<(String, String)> {
        let transcript = self.text("answers.txt");
        let commands = transcript.split("$ ").skip(1).map(|text| text.split_once('\n').unwrap());
        commands.map(|(line, answer)| (line.into(), answer.into())).collect()
    }
}

/// The items and scores of a list that `recommend` printed as CSV.
fn ranking(csv: &str) -> Vec<(String, f32)> {
    let place = |line: &str| {
        let fields: Vec<_> = line.split(',').collect();
        (fields[2].into(), fields[3].parse().unwrap())
    };
    csv.lines().skip(1).map(place).collect()
}
