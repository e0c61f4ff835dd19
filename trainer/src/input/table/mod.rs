//! The first step: any source becomes tables, which are read a batch of rows at a time.

mod arrow;
mod batch;
mod database;
mod delimited;
mod fields;
mod json;
mod memory;
mod npy;
mod open;
mod parquet;
mod sheet;
mod source;
mod text;
mod top;

use std::rc::Rc;

use encoding_rs::Encoding;
use hashbrown::HashSet;

pub use self::arrow::{Typed, in_batches};
pub use self::batch::{BATCH_ROWS, Batch, Origin, Row};
pub use self::delimited::{Separator, split_words};
pub use self::open::{for_each_table, is_data, read_tables};
pub use self::source::Source;
use super::field::{self, Numbers};
use super::names;
use super::summary::{Format, Role};
use crate::message::{Result, bail, counted, ensure, quoted};

/// How many rows are looked at to learn a table's shape.
const SAMPLE_ROWS: usize = 200;

/// What the options say about a file.
#[derive(Default)]
pub struct Hints<'a> {
    pub encoding: Option<&'static Encoding>,
    pub separator: Option<Separator>,
    pub skip_rows: Option<u64>,
    pub header: Option<bool>,
    pub table: Option<&'a str>,
    /// The names of the columns that options ask for.
    pub names: Vec<&'a str>,
    pub holds: Holds,
}

/// What a file is expected to hold.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Holds {
    #[default]
    Events,
    /// Columns, or else any number of items on a line.
    Baskets,
    /// Rows of numbers, whose header may be made of numbers too.
    Matrix,
    Catalogue,
    /// Columns, or else one id on a line, which may have spaces in it. There may be none.
    Ids,
}

/// Fills an empty batch, or leaves it empty at the end. It is told the columns that nobody reads.
type Fill<'a> = Box<dyn FnMut(&mut Batch, &[usize]) -> Result<()> + 'a>;

/// An open table, past its title and header.
pub struct Table<'a> {
    pub origin: Rc<Origin>,
    /// The columns' names, if the source gives any.
    pub header: Option<Vec<String>>,
    pub header_line: Option<u64>,
    pub width: usize,
    /// The first rows, until they are read.
    pub first: Batch,
    /// Rows above the header, and repeats of it.
    pub skipped: usize,
    /// Keys that JSON rows brought after the first batch.
    pub late_names: Vec<String>,
    /// Columns that need not be decoded.
    pub unwanted: Vec<usize>,
    /// If a row of text must keep to the table's width, how many fields it needs at least.
    pub needed: Option<usize>,
    /// Columns that have one value, which a folder such as `month=1/` gives.
    constants: Vec<(usize, String)>,
    fill: Fill<'a>,
}

impl<'a> Table<'a> {
    /// Reads the first batch.
    pub fn new(
        origin: Rc<Origin>,
        header: Option<Vec<String>>,
        mut fill: impl FnMut(&mut Batch, &[usize]) -> Result<()> + 'a,
    ) -> Result<Self> {
        let mut first = Batch::new(origin.clone());
        fill(&mut first, &[])?;
        let width = header.as_ref().map_or_else(|| top::usual_width(first.rows()).0, Vec::len);
        Ok(Self {
            origin,
            header,
            header_line: None,
            width,
            first,
            skipped: 0,
            late_names: Vec::new(),
            unwanted: Vec::new(),
            needed: None,
            constants: Vec::new(),
            fill: Box::new(fill),
        })
    }

    /// The same for a source that [adds](Batch::fill) a row at a time.
    pub fn of_rows(
        origin: Rc<Origin>,
        header: Option<Vec<String>>,
        mut add_row: impl FnMut(&mut Batch) -> Result<bool> + 'a,
    ) -> Result<Self> {
        Self::new(origin, header, move |batch, _| batch.fill(&mut add_row))
    }

    /// The next rows, if there are any.
    pub fn next(&mut self) -> Result<Option<Batch>> {
        let mut batch = std::mem::take(&mut self.first);
        if batch.rows.is_empty() {
            batch.origin = self.origin.clone();
            (self.fill)(&mut batch, &self.unwanted)?;
            if batch.rows.is_empty() {
                return Ok(None);
            }
        }
        self.late_names.append(&mut batch.new_names);
        let width = self.width - self.constants.len();
        if let (Some(header), Some(_)) = (&self.header, self.header_line) {
            let is_repeat =
                |row: &Row| row.fields().eq(header[..width].iter().map(String::as_bytes));
            let repeats: Vec<_> = batch.rows().filter(is_repeat).map(|row| row.at).collect();
            repeats.iter().rev().for_each(|&at| _ = batch.rows.remove(at));
            self.skipped += repeats.len();
        }
        self.constants.iter().for_each(|(column, value)| batch.set_constant(*column, value));
        if let (Some(needed), Format::Text(_)) = (self.needed, self.origin.format) {
            let mut misfits = batch.rows().filter(|row| row.width() != width);
            misfits.try_for_each(|row| self.check_width(row, needed.min(width), width))?;
        }
        Ok(Some(batch))
    }

    fn check_width(&self, row: Row, needed: usize, width: usize) -> Result<()> {
        let is_long = row.fields().skip(width).any(|field| !field.is_empty());
        if !is_long && row.width() >= needed {
            return Ok(());
        }
        self.is_header_again(row)?;
        let (place, first, fields) =
            (row.place(), quoted(row.get(0)), counted(row.width(), "field"));
        let advice =
            if is_long { " (a field that holds the separator needs double quotes)" } else { "" };
        bail!(
            Input,
            "{place}: the row that starts with {first} has {fields}; expected {width}, {}{advice}",
            self.origin.format
        )
    }

    /// Whether a row is the header again, but for its spelling. Any other header is an error: the
    /// rows below it belong to another file, whose columns may differ.
    pub fn is_header_again(&self, row: Row) -> Result<bool> {
        let (names, own) = (row.texts(), self.header.as_deref().unwrap_or_default());
        if names.len() == own.len() && names.iter().zip(own).all(|(a, b)| names::same(a, b)) {
            return Ok(true);
        }
        let has = |role: Role| names.iter().any(|name| role.is_named_outright(name));
        let shared = names.iter().filter(|name| own.iter().any(|own| names::same(own, name)));
        ensure!(
            !(has(Role::User) && has(Role::Item) || shared.count() > 1),
            Input,
            "{}: this row is a second header, {}, and differs from the first rows' columns; \
             give each file as an argument of its own, and do not join them",
            row.place(),
            quoted(names.join(","))
        );
        Ok(false)
    }

    /// Adds a column that has one value, unless the table has no names or has this one.
    fn add_constant(&mut self, name: &str, value: &str) {
        let is_new = |header: &&mut Vec<String>| !header.iter().any(|own| names::same(own, name));
        if let Some(header) = self.header.as_mut().filter(is_new) {
            header.push(name.into());
            self.first.set_constant(self.width, value);
            self.constants.push((self.width, value.into()));
            self.width += 1;
        }
    }

    /// A column's name, if the table has a header.
    pub fn heading(&self, column: usize) -> Option<&str> {
        Some(self.header.as_ref()?.get(column)?)
    }

    /// The same, or else the empty name.
    pub fn name(&self, column: usize) -> &str {
        self.heading(column).unwrap_or_default()
    }

    /// The same, or else its position in words.
    pub fn label(&self, column: usize) -> String {
        self.heading(column).map_or_else(|| format!("column {}", column + 1), String::from)
    }

    pub fn numbers(&self) -> Numbers {
        self.origin.numbers()
    }

    pub fn sample(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.first.rows().take(SAMPLE_ROWS)
    }

    /// The sampled values of one column that are not missing.
    pub fn sampled(&self, column: usize) -> impl Iterator<Item = &[u8]> {
        self.sample().map(move |row| row.get(column)).filter(|field| !field::is_missing(field))
    }

    /// The different ones among those.
    pub fn distinct(&self, column: usize) -> HashSet<&[u8]> {
        self.sampled(column).collect()
    }

    pub fn is_empty(&self, column: usize) -> bool {
        self.sampled(column).next().is_none()
    }

    /// Whether a column has values, and at least half of them pass. Then one bad value is reported
    /// as such, and does not disqualify its column.
    pub fn holds(&self, column: usize, passes: impl Fn(&[u8]) -> bool) -> bool {
        let passed = self.sampled(column).filter(|value| passes(value)).count();
        passed > 0 && 2 * passed >= self.sampled(column).count()
    }
}
