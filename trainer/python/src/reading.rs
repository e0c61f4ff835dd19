//! Logs and catalogues, from paths or frames, and the keywords that say how to read them.

use std::path::PathBuf;

use pocketrec::data::Ids;
use pocketrec::input::{
    CatalogueOptions, Column, Purpose, ReadOptions, Source, Summary, parse_encoding,
    read_catalogue, read_logs,
};
use pocketrec::{Catalogue, Log, Recommender};
use pyo3::prelude::*;

use crate::error::Result;
use crate::frames::Frame;
use crate::keywords::Keywords;
use crate::work::{Caller, Cancelled};

/// From a path, or from a name and a frame.
pub enum Input {
    Path(PathBuf),
    Frame(Frame),
}

impl FromPyObject<'_, '_> for Input {
    type Error = PyErr;

    fn extract(given: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(match given.extract::<(String, Bound<PyAny>)>() {
            Ok((name, frame)) => Self::Frame(Frame::new(name, &frame)?),
            Err(_) => Self::Path(given.extract()?),
        })
    }
}

impl Input {
    pub fn into_source(self, cancelled: &Cancelled) -> Source<'static> {
        match self {
            Self::Path(path) => Source::path(path),
            Self::Frame(frame) => frame.into_source(cancelled.clone()),
        }
    }
}

fn column(keywords: &Keywords, keyword: &str) -> Result<Option<Column>> {
    Ok(keywords.text(keyword)?.as_deref().map(Column::from))
}

pub fn read_options(keywords: &Keywords) -> Result<ReadOptions> {
    Ok(ReadOptions {
        layout: keywords.choice("layout")?,
        user_column: column(keywords, "user_column")?,
        item_column: column(keywords, "item_column")?,
        rating_column: column(keywords, "rating_column")?,
        count_column: column(keywords, "count_column")?,
        time_column: column(keywords, "time_column")?,
        event_column: column(keywords, "event_column")?,
        likes: keywords.words("likes")?,
        dislikes: keywords.words("dislikes")?,
        ignore_columns: keywords.words("ignore_column")?,
        unrated: keywords.words("unrated")?,
        exact_ids: keywords.switch("exact_ids")?,
        zero: keywords.choice("zero")?,
        date_order: keywords.choice("date_order")?,
        header: keywords.truth("header")?,
        encoding: keywords.parsed("encoding", parse_encoding)?,
        ..ReadOptions::default()
    })
}

/// `items=`, and the options for reading it.
pub struct Items {
    input: Option<Input>,
    options: CatalogueOptions,
}

impl Items {
    pub fn new(input: Option<Input>, keywords: &Keywords, logs: &ReadOptions) -> Result<Self> {
        let options = CatalogueOptions {
            id_column: column(keywords, "id_column")?,
            title_column: column(keywords, "title_column")?,
            tag_columns: keywords.words("tag_columns")?,
            filter_tags: keywords.words("filter_tags")?,
            items_header: keywords.truth("items_header")?,
            items_encoding: keywords.parsed("items_encoding", parse_encoding)?.or(logs.encoding),
            group_column: column(keywords, "group_column")?,
            boost_column: column(keywords, "boost_column")?,
            ..CatalogueOptions::default()
        };
        Ok(Self { input, options })
    }

    /// An empty catalogue in place of one that is given, for checks that come before reading.
    pub fn unread(&self) -> Option<Catalogue> {
        self.input.as_ref().map(|_| Catalogue::default())
    }

    /// `items` are those of the log or the model.
    pub fn read(self, items: &Ids, caller: &mut Caller) -> Result<Option<Catalogue>> {
        let Some(input) = self.input else { return Ok(None) };
        let source = input.into_source(&caller.cancelled);
        let catalogue = read_catalogue(source, &self.options, Some(items))?;
        caller.say(&catalogue);
        Ok(Some(catalogue))
    }
}

/// Each of these reads a log, and says what was understood.
impl Caller {
    pub fn read(
        &mut self,
        inputs: Vec<Input>,
        options: &ReadOptions,
        purpose: Purpose,
    ) -> Result<(Log, Summary)> {
        let sources = inputs.into_iter().map(|input| input.into_source(&self.cancelled));
        let (log, summary) = read_logs(sources, options, purpose)?;
        self.say(&summary);
        Ok((log, summary))
    }

    /// Histories or truth for a model.
    pub fn read_for(
        &mut self,
        model: &Recommender,
        input: Input,
        options: &ReadOptions,
    ) -> Result<Log> {
        let (log, summary) = model.read_log(input.into_source(&self.cancelled), options)?;
        self.say(summary);
        self.say_all(model.note_on_log(&log));
        Ok(log)
    }

    pub fn read_candidates(
        &mut self,
        input: Option<Input>,
        options: &ReadOptions,
    ) -> Result<Option<Log>> {
        let Some(input) = input else { return Ok(None) };
        Ok(Some(self.read(vec![input], &options.for_pairs(), Purpose::Candidates)?.0))
    }
}
