//! `split`

use std::path::PathBuf;

use super::outputs::{guard_distinct, make_room};
use super::training::read_population;
use super::{Host, Made, Outcome, Table};
use crate::data::{Access, Method, SplitOptions, StagedFile, split, write_csv};
use crate::input::{ReadOptions, parse_time};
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
    #[arg(long, value_name = "METHOD")]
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

        let mut outcome = Outcome::default();
        if let Some(folder) = &self.output {
            let paths = split.parts().map(|(name, _)| folder.join(name));
            guard_distinct(&self.log, &paths)?;
            make_room(folder, &paths, Some(self.force))?;
            let logs = || split.parts().into_iter().map(|(_, log)| log);
            outcome = Table::default()
                .texts("file", paths.iter().map(|path| Some(path.to_string_lossy())))
                .counts("events", logs().map(|log| log.event_items.len()))
                .counts("users", logs().map(|log| log.users.len()))
                .counts("items", logs().map(|log| log.items.len()))
                .into();
            for (path, log) in paths.iter().zip(logs()) {
                outcome.files.push(StagedFile::write(path, Access::Private, |out| {
                    Ok(write_csv(log, out)?)
                })?);
            }
        }
        Ok(Outcome { made: Some(Made::Split(split.into())), ..outcome })
    }
}
