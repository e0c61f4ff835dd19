#![doc = include_str!("../README.md")]
// `eprintln!` panics when standard error is closed or full.
#![warn(clippy::print_stderr, clippy::print_stdout)]

pub mod data;
pub mod input;
pub mod models;
pub mod train;

mod learn;
mod report;

// For the command, the Python package and the tests, which are released with this crate.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod evaluate;
#[doc(hidden)]
pub mod export;
#[doc(hidden)]
pub mod jobs;
#[doc(hidden)]
pub mod message;
#[doc(hidden)]
pub mod network;
#[doc(hidden)]
pub mod numeric;
#[doc(hidden)]
pub mod serve;

pub use self::data::{Catalogue, Log};
#[doc(inline)]
pub use self::evaluate::{
    Comparison, Evaluation, Figure, Gate, Metric, TestSet, compare, evaluate,
};
#[doc(inline)]
pub use self::message::{Error, ErrorKind, Message, Result, Setting};
pub use self::report::report;
#[doc(inline)]
pub use self::serve::{Filter, List, Lister, Owner, Recommender, Request, Shaping, Suggestion};
pub use self::train::{
    Budget, Checkpoint, Observer, Privacy, Silent, Trained, Training, audit, train,
};
