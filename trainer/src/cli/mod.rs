//! The command line: it spells options as flags, draws progress, and prints a job's outcome.
//! Results go to standard output, and notes to standard error.

mod flags;
mod print;
mod table;
mod terminal;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::flags::{Typed, pasteable, spell};
use self::print::note;
pub use self::table::Printer;
use self::terminal::Terminal;
use crate::data::StagedFile;
pub use crate::jobs::Format;
use crate::jobs::{Made, Run, Threads, Verb};
use crate::message::{Message, Result, error, for_terminal};
use crate::serve::Recommender;

/// Trains small recommenders, and exports them for microcontrollers.
///
/// A LOG is a table of users and items, with any ratings and times: delimited text, JSON, Parquet,
/// a workbook or a database, perhaps compressed, or - for standard input.
#[derive(Parser)]
#[command(name = "pocketrec", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How to print results
    #[arg(long, global = true, default_value = "table", help_heading = "General")]
    format: Format,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Job(Box<Verb>),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command that these words name, the program's own name first, and returns its exit status.
pub fn run(words: impl IntoIterator<Item = OsString>) -> u8 {
    let mut command = Cli::command();
    let parsed = command.try_get_matches_from_mut(words);
    let (cli, parsed) = match parsed.and_then(|own| Ok((Cli::from_arg_matches(&own)?, own))) {
        Ok(both) => both,
        Err(usage) => {
            _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    let typed = Typed::new(&command, &parsed);
    let failure = cli.run(&typed).unwrap_or_else(|error| {
        let (message, line) = (error.message().clone(), typed.line(&[], error.answers()));
        Some(match error.answers() {
            [] => message,
            _ => message.and(format!("\nWith the suggested answers:\n  {line}")),
        })
    });
    failure.inspect(|failure| note(format!("error: {}", spell(failure)))).is_some().into()
}

impl Cli {
    /// Gives the job's [`failure`](crate::jobs::Outcome::failure), if it has one.
    fn run(self, typed: &Typed) -> Result<Option<Message>> {
        let verb = match self.command {
            Command::Job(verb) => verb,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "pocketrec", &mut script);
                return print::text(String::from_utf8_lossy(&script).trim_end()).map(|()| None);
            }
        };
        // Outside the pool, this thread would sleep and be woken around each small step of a batch.
        let pool = self.threads.pool().use_current_thread().build_global();
        pool.map_err(|cause| error!(Io, "cannot start the threads: {cause}"))?;
        let mut terminal = Terminal::new(self.format);
        let mut outcome = verb.run(&mut terminal)?;

        if let (Some(Made::Run(run)), Some(record)) = (&outcome.made, &mut outcome.record)
            && run.was_searched
        {
            let command = typed.line(&Run::SEARCH_OPTIONS, &run.repeat);
            outcome.lines.push(Message::new(format!("Repeat   {command}")));
            record["command"] = command.into();
        }
        // Whatever can fail comes before any file is replaced.
        print::outcome(&outcome, terminal.finish())?;
        outcome.files.into_iter().try_for_each(StagedFile::commit)?;
        outcome.notes.iter().map(spell).for_each(note);
        if let (Some(Made::Run(run)), Some(path)) = (&outcome.made, typed.value("output")) {
            note(invitation(&run.trained.model, path)?);
        }
        Ok(outcome.failure)
    }
}

/// How to try a model that has just been written.
fn invitation(model: &Recommender, path: &str) -> Result<String> {
    let popular = model.recommend(&[""; 0], 1)?;
    let mut word = popular.first().map_or("", |item| item.id).to_owned();
    if let Some(scale) = model.model().rating_scale().filter(|_| model.model().predicts_ratings()) {
        word += &format!("={}", scale.max);
    }
    if word.contains([',', '"', '\n', '\r']) {
        word = format!("\"{}\"", word.replace('"', "\"\""));
    }
    let path = if path.starts_with('-') { format!("./{path}") } else { path.into() };
    Ok(format!(
        "Try it: {}\nOr in a browser: drop {} on try.html, which is in the C kit and the JavaScript package.",
        pasteable(["pocketrec", "home", &path, "--history", &word]),
        for_terminal(&path)
    ))
}

#[test]
fn the_flags_do_not_clash() {
    Cli::command().debug_assert();
}
