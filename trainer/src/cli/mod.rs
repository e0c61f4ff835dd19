//! The command line: a file for each command. Results go to standard output, and notes to
//! standard error.

mod audit;
mod compare;
mod contents;
mod demo;
mod evaluate;
mod export;
mod flags;
mod inputs;
mod inspect;
mod lists;
mod outputs;
mod predict;
mod print;
mod quantise;
mod reading;
mod recommend;
mod similar;
mod split;
mod table;
mod terminal;
mod train;
mod typed_history;

use std::ffi::OsString;
use std::num::NonZero;

pub use self::flags::spell;
use self::print::note;
pub use self::reading::{CatalogueFlags, ReadFlags};
pub use self::table::{Cell, Format, Table};
use anyhow::Result;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

/// Trains small recommenders, and exports them for microcontrollers.
///
/// A LOG is a table of user,item[,rating][,time]: delimited text, JSON Lines or Parquet, perhaps
/// gzipped, or - for standard input.
#[derive(Parser)]
#[command(name = "pocketrec", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How to print results
    #[arg(long, global = true, default_value = "table", help_heading = "General")]
    format: Format,
    /// How many threads to use; it never changes a result [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    threads: Option<NonZero<u16>>,
}

#[derive(Subcommand)]
enum Command {
    /// Train on a small synthetic log and show a recommendation; needs no files
    Demo(demo::Args),
    /// Split a log into train, history and truth
    Split(split::Args),
    /// Train a model on a log and write its file
    Train(Box<train::Args>),
    /// Write a model file from a checkpoint, without training
    Quantise(quantise::Args),
    /// List the best items for a history
    Recommend(recommend::Args),
    /// Score given pairs of user and item
    Predict(predict::Args),
    /// List the items most like one
    Similar(similar::Args),
    /// Measure a model against a truth, beside a baseline
    Evaluate(evaluate::Args),
    /// Judge a new model against an old one; fails on a regression
    Compare(compare::Args),
    /// Train on parts of a log, and measure how often the file gives away who was in them
    Audit(Box<audit::Args>),
    /// Check a model and say what it holds and needs
    Inspect(inspect::Args),
    /// Write a model as C or Rust source
    Export(export::Args),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command that these words name, the program's own name first, and returns its exit status.
pub fn run(words: impl IntoIterator<Item = OsString>) -> u8 {
    let mut command = Cli::command();
    let parsed = command
        .try_get_matches_from_mut(words)
        .and_then(|typed| Ok((Cli::from_arg_matches(&typed)?, typed)));
    let (cli, typed) = match parsed {
        Ok(parsed) => parsed,
        Err(usage) => {
            _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    let Err(error) = cli.run(&command, &typed) else { return 0 };
    let spelled =
        |cause: &(dyn std::error::Error + 'static)| match cause.downcast_ref::<crate::Error>() {
            Some(error) => flags::spell(error.message()),
            None => cause.to_string(),
        };
    note(format!("error: {}", error.chain().map(spelled).collect::<Vec<_>>().join(": ")));
    1
}

impl Cli {
    fn run(self, command: &clap::Command, typed: &ArgMatches) -> Result<()> {
        // Outside the pool, this thread would sleep and be woken around each small step of a batch.
        let threads = self.threads.map_or(0, |threads| threads.get().into());
        rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
        match self.command {
            Command::Demo(args) => args.run(self.format),
            Command::Split(args) => args.run(self.format),
            Command::Train(args) => {
                let own = command.find_subcommand("train").zip(typed.subcommand_matches("train"));
                let (command, typed) = own.expect("this is the subcommand that was parsed");
                args.run(self.format, command, typed)
            }
            Command::Quantise(args) => args.run(self.format),
            Command::Recommend(args) => args.run(self.format),
            Command::Predict(args) => args.run(self.format),
            Command::Similar(args) => args.run(self.format),
            Command::Evaluate(args) => args.run(self.format),
            Command::Compare(args) => args.run(self.format),
            Command::Audit(args) => args.run(self.format),
            Command::Inspect(args) => args.run(self.format),
            Command::Export(args) => args.run(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "pocketrec", &mut script);
                print::text(String::from_utf8(script)?.trim_end())
            }
        }
    }
}

#[test]
fn the_flags_do_not_clash() {
    Cli::command().debug_assert();
}
