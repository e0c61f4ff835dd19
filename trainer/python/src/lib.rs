//! `pocketrec._native`: the library's jobs, for the Python package in `../pocketrec`.
//!
//! Nothing here decides anything about a log or a model. It spells options as keywords, lends
//! frames in place of files, and runs long jobs where Python can interrupt them.

mod caller;
mod error;
mod frames;
mod keywords;
mod lists;
mod objects;
mod spelling;
mod work;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::{self, Write};

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        frames::Table,
        lists::{recommend, similar, starters},
        objects::{Checkpoint, Model, Trained},
        work::{Outcome, run},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `pocketrec` command, and returns its exit status.
    #[pyfunction]
    fn command(py: Python, words: Vec<OsString>) -> u8 {
        let status = py.detach(|| pocketrec::cli::run(words));
        // Only a program written in Rust does this by itself as it ends.
        _ = io::stdout().flush();
        status
    }
}
