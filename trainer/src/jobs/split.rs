//! `split`

use std::path::PathBuf;

use super::outputs::guard_distinct;
use super::training::read_population;
use super::{Host, Made, Outcome, Table};
use crate::data::{Method, SplitOptions, split};
use crate::input::{ReadOptions, parse_time};
use crate::message::declared::choice;
use crate::message::{Result, mentions};

mentions!(DATE);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The log: one file, several, or a folder.
    #[arg(required = true, value_name = "LOG")]
    log: Vec<PathBuf>,
    /// The folder for train.csv, history.csv and truth.csv.
    #[arg(short, long, value_name = "FOLDER", default_value = ".")]
    output: Option<PathBuf>,
    /// Replace those files if they exist.
    #[arg(long)]
    force: bool,
    /// What to hold out (default: users).
    #[arg(long, value_name = "METHOD", value_parser = choice::<Method>())]
    by: Option<Method>,
    /// The share of users or events to hold out (default: 0.2).
    #[arg(long, value_name = "SHARE")]
    holdout: Option<f64>,
    /// The first moment of the truth.
    #[arg(long, value_name = "DATE", conflicts_with = "holdout")]
    date: Option<String>,
    /// The seed of every random choice.
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    read: ReadOptions,
}

impl Options {
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome> {
        let Self { by, holdout, seed, .. } = self;
        let date = self.date.map(|date| parse_time(&date, self.read.date_order));
        let date = date.transpose().map_err(|error| error.at(DATE))?;
        let (log, _) = read_population(&self.log, &self.read, host)?;
        let split = split(&log, &SplitOptions { by, holdout, date, seed })?;
        host.say_all(split.note());

        let mut table = None;
        if let Some(folder) = &self.output {
            guard_distinct(&self.log, &split.parts().map(|(name, _)| folder.join(name)))?;
            let paths = split.write(folder, self.force)?;
            let logs = || split.parts().into_iter().map(|(_, log)| log);
            let written = Table::default()
                .texts("file", paths.iter().map(|path| Some(path.to_string_lossy())))
                .counts("events", logs().map(|log| log.event_items.len()))
                .counts("users", logs().map(|log| log.users.len()))
                .counts("items", logs().map(|log| log.items.len()));
            table = Some(written);
        }
        Ok(Outcome { table, made: Some(Made::Split(split.into())), ..Outcome::default() })
    }
}
