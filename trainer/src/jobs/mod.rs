//! What the command and the Python package do: a file for each verb, with its options and its `run`.
//!
//! An option is declared once, as a field with clap's derive. Its flag, its help, its Python
//! keyword and its row in `docs/options.md` all come from that. A front end is a [`Host`]: it
//! parses a [`Verb`], runs it, and shows the [`Outcome`].

mod audit;
mod compare;
mod contents;
mod demo;
mod evaluate;
mod export;
mod home;
mod host;
mod inspect;
mod lists;
mod options;
mod outcome;
mod outputs;
mod predict;
mod quantise;
mod recommend;
mod similar;
mod split;
mod train;
mod training;
mod typed_history;

use std::num::NonZero;

pub use self::host::{Format, Host};
pub use self::lists::{Choosing, Listed};
pub use self::options::{Given, Kind, amended, keyword, option};
pub use self::outcome::{Made, Outcome, Table};
pub use self::train::Run;
use crate::message::Result;
pub use crate::message::{declared::refusal, for_terminal, quoted};
pub use crate::serve::{Interaction, Tally, list_length};

/// A job, with its options.
#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant)] // There is one in a run.
pub enum Verb {
    /// Train on a synthetic bookshop and show a recommendation; needs no files
    Demo(demo::Options),
    /// Split a log into train, history and truth
    Split(split::Options),
    /// Train a model on a log, a catalogue or both, and write its file
    Train(train::Options),
    /// Write a model file from a checkpoint, without training
    Quantise(quantise::Options),
    /// List the best items for a history
    Recommend(recommend::Options),
    /// Score given pairs of user and item
    Predict(predict::Options),
    /// Show a device's home screen for a history
    Home(home::Options),
    /// List the items most like one
    Similar(similar::Options),
    /// Measure a model against a truth, beside the baselines
    Evaluate(evaluate::Options),
    /// Judge a new model against an old one; fails on a regression
    Compare(compare::Options),
    /// Train on parts of a log, and measure how often the file gives away who was in them
    Audit(audit::Options),
    /// Check a model and say what it holds and needs
    Inspect(inspect::Options),
    /// Write a model as C or Rust source
    Export(export::Options),
}

impl Verb {
    /// Does the job. No file is replaced until the outcome's [`files`](Outcome::files) are committed.
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome> {
        match self {
            Self::Demo(options) => options.run(host),
            Self::Split(options) => options.run(host),
            Self::Train(options) => options.run(host),
            Self::Quantise(options) => options.run(host),
            Self::Recommend(options) => options.run(host),
            Self::Predict(options) => options.run(host),
            Self::Home(options) => options.run(host),
            Self::Similar(options) => options.run(host),
            Self::Evaluate(options) => options.run(host),
            Self::Compare(options) => options.run(host),
            Self::Audit(options) => options.run(host),
            Self::Inspect(options) => options.run(host),
            Self::Export(options) => options.run(host),
        }
    }
}

/// The option that every verb has.
#[derive(clap::Args)]
pub struct Threads {
    /// How many threads; it never changes a result (default: all cores).
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    threads: Option<NonZero<u16>>,
}

impl Threads {
    /// For the threads that run the job.
    pub fn pool(&self) -> rayon::ThreadPoolBuilder {
        rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, |n| n.get().into()))
    }
}
