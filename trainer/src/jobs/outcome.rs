//! What a job gives back. The command's table, CSV and JSON and Python's objects are views of it.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, Float64Array, Int64Array, LargeStringArray};

use super::Run;
use crate::data::{Split, StagedFile};
use crate::message::Message;
use crate::report::Summary;
use crate::serve::Recommender;

/// A job's result.
#[derive(Default)]
pub struct Outcome {
    /// Its facts, for scripts. Without them, the table is the result.
    pub record: Option<serde_json::Value>,
    /// Its rows, after any that [`Host::rows`](super::Host::rows) has taken.
    pub table: Option<Table>,
    /// The facts in words.
    pub lines: Vec<Message>,
    /// What to say once it has been shown.
    pub notes: Vec<Message>,
    /// Why a script should stop here, although the job was done.
    pub failure: Option<Message>,
    /// The outputs, each written beside its place.
    pub files: Vec<StagedFile>,
    /// What a program can go on working with.
    pub made: Option<Made>,
}

/// What a job made.
#[allow(missing_docs)]
pub enum Made {
    Model(Box<Recommender>),
    Run(Box<Run>),
    Split(Box<Split>),
}

impl From<Table> for Outcome {
    fn from(table: Table) -> Self {
        Self { table: Some(table), ..Self::default() }
    }
}

impl From<Summary> for Outcome {
    fn from(Summary { lines, record }: Summary) -> Self {
        let lines = lines.into_iter().map(Message::new).collect();
        Self { lines, record: Some(record), ..Self::default() }
    }
}

/// Named columns of one length. `None` is a cell with no value.
#[derive(Clone, Debug, Default)]
pub struct Table(pub Vec<(String, ArrayRef)>);

impl Table {
    /// Adds a column.
    pub fn with(mut self, name: &str, values: ArrayRef) -> Self {
        self.0.push((name.into(), values));
        self
    }

    /// Adds a column of text.
    pub fn texts(self, name: &str, values: impl Iterator<Item = Option<impl AsRef<str>>>) -> Self {
        self.with(name, Arc::new(values.collect::<LargeStringArray>()))
    }

    /// Adds a column of whole numbers.
    pub fn counts(self, name: &str, values: impl Iterator<Item = usize>) -> Self {
        self.with(name, Arc::new(Int64Array::from_iter_values(values.map(|count| count as i64))))
    }

    /// Adds a column of figures.
    pub fn figures(self, name: &str, values: impl Iterator<Item: Into<Option<f64>>>) -> Self {
        let finite = values.map(|value| value.into().filter(|value| value.is_finite()));
        self.with(name, Arc::new(finite.collect::<Float64Array>()))
    }

    /// Adds a column for each end of some intervals.
    pub fn intervals(
        self,
        [low, high]: [&str; 2],
        values: impl Iterator<Item = Option<(f64, f64)>> + Clone,
    ) -> Self {
        self.figures(low, values.clone().map(|ends| Some(ends?.0)))
            .figures(high, values.map(|ends| Some(ends?.1)))
    }

    /// Adds a column of numbers that have only the digits of an `f32`, such as the runtime's scores.
    pub fn singles(self, name: &str, values: impl Iterator<Item: Into<Option<f32>>>) -> Self {
        let finite = values.map(|value| value.into().filter(|value| value.is_finite()));
        self.with(name, Arc::new(finite.collect::<Float32Array>()))
    }

    /// Adds columns only if they are wanted.
    pub fn when(self, is_wanted: bool, add: impl FnOnce(Self) -> Self) -> Self {
        if is_wanted { add(self) } else { self }
    }
}
