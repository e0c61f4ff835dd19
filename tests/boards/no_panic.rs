//! A release link proves that the runtime's public API cannot panic.

use pocketrec_harness::{Board, repository};
use std::{fs, path::Path, process::Command};

const EVERY_PART: &str = "four-bit,links,ridge,towers,index,boosts,groups,novelty,sequence,owner";

/// Links `no_panic` with these features, and returns the linker's complaint, if any.
fn link(board: Board, features: &str) -> Result<(), String> {
    let output = Command::new(repository().join("tests/cross"))
        .current_dir(repository().join("tests/boards/firmware"))
        .args([board.target(), "build", "--quiet", "--release", "--bin", "no_panic", "--features"])
        .arg(features)
        .output()
        .unwrap();
    output.status.success().then_some(()).ok_or(String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn no_panic_is_reachable() {
    for board in [Board::CortexM0, Board::CortexM4, Board::CortexM55, Board::Riscv32] {
        let kernel = if board == Board::CortexM55 { "helium" } else { "" };
        link(board, &format!("{EVERY_PART},{kernel}"))
            .unwrap_or_else(|errors| panic!("{board}: {errors}"));
    }
}

#[test]
fn a_reachable_panic_fails_the_link() {
    let errors = link(Board::CortexM4, "reachable-panic").unwrap_err();
    assert!(errors.contains("undefined symbol: a_panic_is_reachable"), "{errors}");
}

/// The text of every file under `path`.
fn sources(path: &Path) -> Vec<String> {
    match fs::read_dir(path) {
        Ok(folder) => folder.flat_map(|file| sources(&file.unwrap().path())).collect(),
        Err(_) => vec![fs::read_to_string(path).unwrap()],
    }
}

#[test]
fn the_link_covers_every_public_function() {
    let read = |path: &str| fs::read_to_string(repository().join(path)).unwrap();
    let (lib, program) =
        (read("runtime/src/lib.rs"), read("tests/boards/firmware/src/bin/no_panic.rs"));
    let words = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric() && c != '_').map(Into::into).collect()
    };
    let (exported, called) = (words(&lib[lib.find("pub use").unwrap()..]), words(&program));
    let is_exported = |word: &String| !word.is_empty() && exported.contains(word);

    let mut functions = Vec::new();
    for source in sources(&repository().join("runtime/src")) {
        let mut in_public_type = false;
        for line in source.lines() {
            if let Some(rest) = line.strip_prefix("impl") {
                // The type follows any list of generics.
                let name = rest.split_once("> ").map_or(rest, |(_, name)| name).trim_start();
                in_public_type = is_exported(&words(name)[0]);
            }
            let signature = line.trim_start().replace("pub const fn ", "pub fn ");
            let Some(name) = signature.strip_prefix("pub fn ").map(|rest| words(rest).remove(0))
            else {
                continue;
            };
            if if line.starts_with(' ') { in_public_type } else { is_exported(&name) } {
                functions.push(name);
            }
        }
    }
    assert!(functions.len() > 60, "{functions:?}");
    functions.retain(|name| !called.contains(name));
    assert!(functions.is_empty(), "no_panic.rs does not call {functions:?}");
}
