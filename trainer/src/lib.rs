#![doc = include_str!("../README.md")]
// `eprintln!` panics when standard error is closed or full.
#![warn(clippy::print_stderr, clippy::print_stdout)]

pub mod data;
pub mod input;
pub mod models;
pub mod train;

mod evaluate;
mod learn;
mod message;
mod report;
mod serve;

// For the command and the Python package, which are released with this crate.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod jobs;

// For the runtime's tests, which make models of their own.
#[doc(hidden)]
pub mod export;
#[doc(hidden)]
pub mod network;
#[doc(hidden)]
pub mod numeric;
#[doc(hidden)]
pub use self::evaluate::tune_index_alone;

pub use self::data::{Catalogue, Log};
pub use self::evaluate::{
    Comparison, Evaluation, Figure, Gate, Metric, TestSet, compare, evaluate,
};
pub use self::message::{Error, ErrorKind, Message, Result, Setting};
pub use self::report::report;
pub use self::serve::{Filter, List, Lister, Owner, Recommender, Request, Shaping, Suggestion};
pub use self::train::{
    Budget, Checkpoint, Observer, Privacy, Silent, Trained, Training, audit, train,
};
