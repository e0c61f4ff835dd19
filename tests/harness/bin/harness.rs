//! `cargo harness`: runs a model on an emulated board.

use anyhow::{Result, bail};
use clap::Parser;
use pocketrec::Recommender;
use pocketrec::cli::Format;
use pocketrec::input::{ReadOptions, read_log};
use pocketrec_harness::{Board, Options, Report, Trial, firmware};
use std::{path::PathBuf, process::ExitCode};

/// Runs pocketrec on emulated boards
#[derive(Parser)]
#[command(bin_name = "cargo harness")]
enum Command {
    /// Runs the first users' queries on a board, compares each answer with the host's, and
    /// reports what they cost
    Run(Run),
}

const FIGURES: &str = "\
Figures:
  queries, mismatches       Lists asked for, and those that differ from the host's
  event_instructions_*      From the newest id, as text, to the sorted list. All earlier events have
                            been taken in, and a list shown for them.
  record_instructions_mean  The part of that which looks the id up and changes the histories
  event_cycles_estimate     The event's mean in cycles, with --cycles
  event_flash_*             What the event reads of the model
  instructions_*            From a resolved history that keeps no sums to the sorted list
  ram_bytes                 Scratch, list, stack_bytes, and any External with its buffer
  code_bytes                The flash that the runtime adds to an image, without the model
  stack_bytes               The deepest stack of any resolve or query
  handle_bytes, history_bytes_per_entry, kept_sums_bytes
                            The Model, one Entry and the encoder's sums, which the caller keeps
                            between queries; not in ram_bytes
  flash_*                   What a query reads from mapped flash, or through the chip's driver
  resolve_instructions_mean From a stored history to a resolved one, afresh, as at start-up
  check_*                   Model::open, which reads the whole file
  reopen_instructions       Model::reopen";

#[derive(clap::Args)]
#[command(after_long_help = FIGURES)]
struct Run {
    /// The model file
    model: PathBuf,
    /// The board to emulate
    #[arg(long)]
    board: Board,
    /// A log of the users' histories
    #[arg(long, value_name = "LOG")]
    histories: PathBuf,
    /// How to print the figures
    #[arg(long, default_value = "table")]
    format: Format,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    reading: ReadOptions,
}

fn run(Run { model: path, board, histories, format, options, reading }: Run) -> Result<()> {
    let model = Recommender::open(&path)?;
    let (log, _) = read_log(&histories, &reading, model.purpose())?;

    let trial = Trial::run(board, model.bytes(), &log, &options)?;
    Report::new(board, &trial, firmware::code_bytes(board, &trial.features)?).print(format)?;
    if let Some(&user) = trial.mismatches().first() {
        bail!(
            "{board} differs from the host, first for user {:?}:\n  board {:x?}\n  host  {:x?}",
            log.users.get(user),
            trial.on_board[user],
            trial.on_host[user]
        );
    }
    Ok(())
}

fn main() -> ExitCode {
    let Command::Run(arguments) = Command::parse();
    match run(arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
