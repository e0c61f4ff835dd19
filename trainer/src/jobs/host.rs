//! What a job needs of the front end that runs it, and the reading that several jobs share.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::Table;
use crate::data::Log;
use crate::input::{Purpose, ReadOptions, Source, Summary, read_log};
use crate::message::{Message, Result};
use crate::serve::{Interaction, Recommender};
use crate::train::{Checkpoint, Observer};

/// How results are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Aligned columns, for reading
    Table,
    /// Comma-separated, with a header
    Csv,
    /// One object, or an array of them
    Json,
    /// A program's own frames and dicts
    #[value(skip)]
    Frame,
}

/// A front end. Where an option names a file, it may lend something that is in memory instead.
pub trait Host: Observer {
    /// How it will show the outcome, which decides a table's optional columns.
    fn format(&self) -> Format;

    /// A message, with each option as its user would write it.
    fn spell(&self, message: &Message) -> String;

    /// Tells the user something that is no part of the result.
    fn say(&mut self, text: String);

    /// All that has been said, apart from a search's attempts.
    fn said(&self) -> &[String];

    /// Takes the next rows of a table too long to hold. It breaks if no more are wanted.
    fn rows(&mut self, rows: Table) -> Result<ControlFlow<()>>;

    /// The table that an option names.
    fn source(&mut self, path: &Path) -> Source<'static> {
        Source::path(path)
    }

    /// Hears how a log was read.
    fn understood(&mut self, _path: &Path, summary: &Summary) {
        self.say(summary.to_string());
    }

    /// The model that an option names.
    fn model(&mut self, path: &Path) -> Result<Arc<Recommender>> {
        Recommender::open(path).map(Arc::new)
    }

    /// The history that an option's text stands for, if it is lent and not typed.
    fn history(&mut self, _text: &str) -> Option<Vec<Interaction<String>>> {
        None
    }

    /// The checkpoint that an option names.
    fn checkpoint(&mut self, path: &Path) -> Result<Checkpoint> {
        Checkpoint::open(path)
    }
}

impl dyn Host + '_ {
    /// Says each message.
    pub fn say_all(&mut self, messages: impl IntoIterator<Item = Message>) {
        messages.into_iter().for_each(|message| self.say(self.spell(&message)));
    }

    /// Reads histories or truth by a model's rules.
    pub(super) fn log_for(
        &mut self,
        model: &Recommender,
        path: &Path,
        options: &ReadOptions,
    ) -> Result<Log> {
        let (log, summary) = model.read_log(self.source(path), options)?;
        self.understood(path, &summary);
        self.say_all(model.note_on_log(&log));
        Ok(log)
    }

    /// Reads each user's candidates, if there are any.
    pub(super) fn candidates(
        &mut self,
        path: Option<&Path>,
        options: &ReadOptions,
    ) -> Result<Option<Log>> {
        let Some(path) = path else { return Ok(None) };
        let (log, summary) =
            read_log(self.source(path), &options.for_pairs(), Purpose::Candidates)?;
        self.understood(path, &summary);
        Ok(Some(log))
    }
}
