//! Builds the programs of `tests/boards/firmware`.

use crate::{Board, repository, run_script};
use anyhow::Result;
use object::SectionKind::{Data, ReadOnlyData, ReadOnlyString, Text};
use object::{Object, ObjectSection};
use pocketrec_runtime::SUPPORTED;
use std::{fs, path::PathBuf, process::Command};

/// Every kind of model and of shaping. Programs that share these share one build of the runtime.
pub fn all_features() -> Vec<&'static str> {
    SUPPORTED.names().chain(["seen", "fast-check"]).collect()
}

/// Builds a program with these Cargo features, unless it is up to date, and returns its image.
///
/// Any number of threads and processes may call this at once.
pub fn build(board: Board, program: &str, features: &[&str]) -> Result<PathBuf> {
    let folder = repository().join("target/firmware");
    fs::create_dir_all(folder.join("images"))?;
    // Cargo gives every set of features the same path, so the image is copied out under a lock.
    let lock = fs::File::create(folder.join("lock"))?;
    lock.lock()?;

    let mut cargo = Command::new(repository().join("tests/cross"));
    cargo.current_dir(repository().join("tests/boards/firmware"));
    cargo.args([board.target(), "build", "--quiet", "--release", "--bin", program]);
    cargo.args(["--no-default-features", "--features", &features.join(",")]);
    if board == Board::CortexM55 {
        cargo.args(["--features", "helium"]);
    }
    if features.contains(&"strict-align") {
        let flags = "['-Ctarget-feature=+strict-align', '-Awarnings']";
        cargo.arg("--config").arg(format!("target.{}.rustflags={flags}", board.target()));
    }
    run_script(cargo.arg("--target-dir").arg(&folder))?;

    let extension = if board == Board::Wasm32 { "wasm" } else { "" };
    let built = folder.join(board.target()).join("release").join(program).with_extension(extension);
    let image =
        folder.join("images").join([&[&*board.to_string(), program], features].concat().join("_"));
    // Renamed into place, since an emulator may be reading the last copy.
    fs::copy(built, folder.join("copy"))?;
    fs::rename(folder.join("copy"), &image)?;
    Ok(image)
}

/// The flash that checking, opening, resolving and querying add to an image, with these features.
pub fn code_bytes(board: Board, features: &[&str]) -> Result<u64> {
    let flash_bytes = |program| -> Result<u64> {
        let image = fs::read(build(board, program, features)?)?;
        if board == Board::Wasm32 {
            return Ok(image.len() as u64);
        }
        let elf = object::File::parse(&*image)?;
        let is_loaded = |kind| matches!(kind, Text | Data | ReadOnlyData | ReadOnlyString);
        let loaded = elf.sections().filter(|section| is_loaded(section.kind()));
        Ok(loaded.map(|section| section.size()).sum())
    };
    Ok(flash_bytes("footprint")? - flash_bytes("baseline")?)
}
