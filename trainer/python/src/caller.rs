//! Python as a job's host.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Instant;

use arrow_schema::SchemaRef;
use pocketrec::input::{Source, Summary};
use pocketrec::jobs::{Format, Host, Interaction, Table};
use pocketrec::train::{Note, Progress};
use pocketrec::{Checkpoint, Message, Observer, Recommender, Result};

use crate::frames::IdTypes;
use crate::keywords::Lent;
use crate::spelling::spell;
use crate::work::{Cancelled, TICK};

pub enum Event {
    Note(String),
    Progress(Progress),
}

/// A job's line to the call that waits for it.
#[derive(Default)]
pub struct Caller {
    pub lent: HashMap<PathBuf, Lent>,
    pub said: Vec<String>,
    /// The parts of a long table so far.
    pub rows: Vec<Table>,
    /// Those of the frames that were read.
    pub id_types: IdTypes,
    pub cancelled: Cancelled,
    /// A single query has nobody listening while it runs.
    pub events: Option<Sender<Event>>,
    pub schemas: HashMap<PathBuf, SchemaRef>,
    pub last_progress: Option<Instant>,
}

impl Caller {
    fn send(&self, event: Event) {
        _ = self.events.as_ref().map(|events| events.send(event));
    }

    fn go_on(&self) -> ControlFlow<()> {
        if self.cancelled.is_set() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Host for Caller {
    fn format(&self) -> Format {
        Format::Frame
    }

    fn spell(&self, message: &Message) -> String {
        spell(message)
    }

    fn say(&mut self, text: String) {
        self.send(Event::Note(text.clone()));
        self.said.push(text);
    }

    fn said(&self) -> &[String] {
        &self.said
    }

    fn rows(&mut self, rows: Table) -> Result<ControlFlow<()>> {
        self.rows.push(rows);
        Ok(self.go_on())
    }

    fn source(&mut self, path: &Path) -> Source<'static> {
        let Some(Lent::Frame(frame)) = self.lent.remove(path) else { return Source::path(path) };
        self.schemas.insert(path.into(), frame.schema());
        frame.into_source(self.cancelled.clone())
    }

    fn understood(&mut self, path: &Path, summary: &Summary) {
        self.schemas.get(path).inspect(|schema| self.id_types.learn(schema, summary));
        self.say(summary.to_string());
    }

    fn model(&mut self, path: &Path) -> Result<Arc<Recommender>> {
        match self.lent.remove(path) {
            Some(Lent::Model(model)) => Ok(model),
            _ => Recommender::open(path).map(Arc::new),
        }
    }

    fn history(&mut self, text: &str) -> Option<Vec<Interaction<String>>> {
        match self.lent.remove(Path::new(text))? {
            Lent::History(history) => Some(history),
            _ => None,
        }
    }

    fn checkpoint(&mut self, path: &Path) -> Result<Checkpoint> {
        match self.lent.remove(path) {
            Some(Lent::Checkpoint(checkpoint)) => Ok(Arc::unwrap_or_clone(checkpoint)),
            _ => Checkpoint::open(path),
        }
    }
}

impl Observer for Caller {
    fn note(&mut self, note: &Note) {
        match (note, spell(&note.message())) {
            (Note::Tried(_), text) => self.send(Event::Note(text)),
            (_, text) => self.say(text),
        }
    }

    fn progress(&mut self, progress: &Progress) -> ControlFlow<()> {
        if self.last_progress.is_none_or(|last| last.elapsed() >= TICK) {
            self.last_progress = Some(Instant::now());
            self.send(Event::Progress(*progress));
        }
        self.go_on()
    }
}
