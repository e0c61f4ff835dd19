#![doc = include_str!("../README.md")]
// `eprintln!` panics when standard error is closed or full.
#![warn(clippy::print_stderr, clippy::print_stdout)]

#[cfg(feature = "cli")]
pub mod cli;
pub mod data;
pub mod evaluate;
pub mod input;
#[doc(hidden)]
pub mod jobs;
pub mod message;
pub mod models;
pub mod serve;
pub mod train;

mod learn;
mod report;

// The board tests build networks with random weights and export them. No user needs to.
#[doc(hidden)]
pub mod export;
#[doc(hidden)]
pub mod network;
#[doc(hidden)]
pub mod numeric;

pub use self::data::{Catalogue, Log};
pub use self::evaluate::{Gate, TestSet, compare, evaluate};
pub use self::message::{Error, ErrorKind, Message, Result, Setting};
pub use self::report::{Summary, report};
pub use self::serve::{Filter, Recommender, Request, Shaping};
pub use self::train::{
    Budget, Checkpoint, Observer, Privacy, Silent, Trained, Training, audit, train,
};
