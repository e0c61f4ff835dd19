//! The files that several commands read.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::print::{note, notes_on};
use super::reading::{CatalogueFlags, ReadFlags};
use crate::data::{Catalogue, Ids, Log};
use crate::evaluate::TestSet;
use crate::input::{Purpose, ReadOptions, read_catalogue, read_log};
use crate::serve::Recommender;

/// Reads a log, and says what was understood.
pub fn log(path: &Path, options: &ReadOptions, purpose: Purpose) -> Result<Log> {
    let (log, summary) = read_log(path, options, purpose)?;
    note(&summary);
    Ok(log)
}

/// Reads histories or truth for a model.
pub fn log_for(file: &Recommender, path: &Path, options: &ReadOptions) -> Result<Log> {
    let (log, summary) = file.read_log(path, options)?;
    note(&summary);
    notes_on(file.note_on_log(&log));
    Ok(log)
}

/// `--items` and the options for reading it.
#[derive(clap::Args)]
#[group(skip)]
pub struct Items {
    /// A catalogue of titles and tags
    #[arg(long = "items", value_name = "CATALOGUE")]
    pub path: Option<PathBuf>,
    #[command(flatten)]
    options: CatalogueFlags,
}

impl Items {
    /// `items` are those of the log or the model.
    pub fn read(&self, logs: &ReadOptions, items: &Ids) -> Result<Option<Catalogue>> {
        let mut options = self.options.options();
        options.items_encoding = options.items_encoding.or(logs.encoding);
        let items = Some(items).filter(|items| !items.is_empty());
        Ok(self.path.as_ref().map(|path| read_catalogue(path, &options, items)).transpose()?)
    }
}

/// The logs that a model is judged on.
#[derive(clap::Args)]
pub struct Truth {
    /// What each user already has
    #[arg(long, value_name = "LOG")]
    histories: PathBuf,
    /// What each user went on to have
    #[arg(long, value_name = "LOG")]
    truth: PathBuf,
    /// Rank only these items, and the truth, for each user; ties count against the model
    #[arg(long, value_name = "LOG")]
    candidates: Option<PathBuf>,
    /// Let lists hold items from the history
    #[arg(long)]
    repeats: bool,
    /// Predict each step of the truth from the history and all of the user's earlier steps
    #[arg(long)]
    replay: bool,
    /// Favour less popular items, as `recommend --novelty` does
    #[arg(long, value_name = "X", default_value_t = 0.0)]
    novelty: f32,
    #[command(flatten)]
    read: ReadFlags,
}

impl Truth {
    /// Reads the logs by a model's rules, and lends them to `judge`.
    pub fn with_logs<T>(
        &self,
        file: &Recommender,
        judge: impl FnOnce(&TestSet) -> Result<T>,
    ) -> Result<T> {
        let histories = log_for(file, &self.histories, &self.read.options())?;
        let truth = log_for(file, &self.truth, &self.read.options())?;
        let read_candidates =
            |path: &PathBuf| log(path, &self.read.options().for_pairs(), Purpose::Candidates);
        let candidates = self.candidates.as_ref().map(read_candidates).transpose()?;
        let candidates = candidates.as_ref();
        judge(&TestSet {
            histories: &histories,
            truth: &truth,
            candidates,
            repeats: self.repeats,
            replay: self.replay,
            novelty: self.novelty,
        })
    }
}
