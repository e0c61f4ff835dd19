//! `cargo harness`: runs a model on an emulated board.

use anyhow::{Result, bail};
use clap::Parser;
use pocketrec::cli::Format;
use pocketrec::input::{ReadOptions, read_log};
use pocketrec::serve::Recommender;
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

#[derive(clap::Args)]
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
