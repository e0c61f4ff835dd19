//! Some rows of a table, which are fields of text or Arrow's typed columns.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;
use std::rc::Rc;

use super::arrow::Typed;
use super::fields::Fields;
use super::{Format, Separator};
use crate::input::field::{LIST_MARK, Numbers};
use crate::input::questions::{Questions, ask};
use crate::input::summary::Role;
use crate::input::{MAX_COLUMNS, MAX_ROW_BYTES};
use crate::message::{Error, Result, error, for_terminal, quoted};

crate::message::mentions!(ENCODING);

/// A batch ends at this many rows, or sooner if they are long.
pub const BATCH_ROWS: usize = 1024;

/// Where rows come from.
#[derive(Default)]
pub struct Origin {
    pub name: String,
    pub format: Format,
    /// Whether naming an encoding could mend text that is not UTF-8.
    pub needs_encoding: bool,
    pub questions: Questions,
}

impl Origin {
    /// `file:line`, or the row of a source that has no lines.
    pub fn place(&self, line: u64) -> String {
        match self.format {
            Format::Text(_) | Format::JsonLines => format!("{}:{line}", self.name),
            _ => format!("{}, row {line}", self.name),
        }
    }

    /// Which marks may stand in its numbers.
    pub fn numbers(&self) -> Numbers {
        match self.format {
            Format::Text(Separator::Mark(b';')) => Numbers::DecimalComma,
            Format::Text(separator) if separator != Separator::Mark(b',') => Numbers::Either,
            _ => Numbers::DecimalPoint,
        }
    }

    pub fn unreadable(&self, cause: impl Display) -> Error {
        let Self { name, format, .. } = self;
        error!(Input, "{name} ({format}): cannot read it: {}", for_terminal(&cause.to_string()))
    }

    #[cold]
    pub fn row_too_long(&self, line: u64) -> Error {
        let place = self.place(line);
        error!(
            Input,
            "{place}: the row is past the limit of {MAX_COLUMNS} columns or {MAX_ROW_BYTES} bytes"
        )
    }
}

#[derive(Default)]
pub struct Batch {
    pub origin: Rc<Origin>,
    /// The fields of text, row after row.
    pub fields: Fields,
    /// Each row's fields, and where it starts in its file, counted from 1.
    pub(super) rows: Vec<(Range<usize>, u64)>,
    /// `[columns]`: those that are typed, in place of fields.
    pub(super) typed: Vec<Option<Typed>>,
    /// Shorter rows count as this wide, where a format has no need to write empty fields.
    pub(super) least_width: usize,
    /// The columns that first appear in these rows, where rows bring their own names.
    pub(super) new_names: Vec<String>,
    /// The first field and the first byte of the row that is being added.
    row_start: (usize, usize),
}

impl Batch {
    pub fn new(origin: Rc<Origin>) -> Self {
        Self { origin, ..Self::default() }
    }

    /// Calls `add_row` until the batch is full, or it says that no row is left.
    #[inline]
    pub fn fill(&mut self, mut add_row: impl FnMut(&mut Self) -> Result<bool>) -> Result<()> {
        let has_room = |(fields, bytes)| bytes + 4 * fields < 4 * MAX_ROW_BYTES;
        while self.rows.len() < BATCH_ROWS && has_room(self.row_start) && add_row(self)? {}
        Ok(())
    }

    /// The fields and the bytes so far.
    #[inline]
    fn size(&self) -> (usize, usize) {
        (self.fields.spans.len(), self.fields.text.len())
    }

    /// How many fields the row that is being added has, unless it is past a limit.
    #[inline]
    pub fn checked_width(&self, line: u64) -> Result<usize> {
        let (width, bytes) = (self.size().0 - self.row_start.0, self.size().1 - self.row_start.1);
        let fits = width <= MAX_COLUMNS && bytes <= MAX_ROW_BYTES;
        if fits { Ok(width) } else { Err(self.origin.row_too_long(line)) }
    }

    /// Makes a row of the fields since the last one. A blank row of text or of a sheet is dropped.
    #[inline]
    pub fn end_row(&mut self, line: u64) -> Result<()> {
        let (start, width) = (self.row_start.0, self.checked_width(line)?);
        if self.fields.spans[start..].iter().all(Range::is_empty)
            && self.origin.format.is_freehand()
        {
            self.fields.spans.truncate(start);
            self.fields.text.truncate(self.row_start.1);
        } else {
            self.rows.push((start..start + width, line));
            self.row_start = self.size();
        }
        Ok(())
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        (0..self.rows.len()).map(|at| Row { batch: self, at })
    }

    pub fn row(&self, at: usize) -> Option<Row<'_>> {
        (at < self.rows.len()).then_some(Row { batch: self, at })
    }

    #[inline]
    pub fn typed(&self, column: usize) -> Option<&Typed> {
        self.typed.get(column)?.as_ref()
    }
}

#[derive(Clone, Copy)]
pub struct Row<'b> {
    batch: &'b Batch,
    /// Its place in its batch.
    pub at: usize,
}

impl<'b> Row<'b> {
    /// A field as a text file would have it, which is empty if the row stops before it.
    #[inline(always)]
    pub fn get(self, column: usize) -> &'b [u8] {
        let fields = &self.batch.rows[self.at].0;
        match self.batch.typed(column) {
            Some(typed) => typed.spelled().get(self.at),
            None if column < fields.len() => self.batch.fields.get(fields.start + column),
            None => &[],
        }
    }

    pub fn width(self) -> usize {
        self.batch.rows[self.at].0.len().max(self.batch.least_width)
    }

    pub fn numbers(self) -> Numbers {
        self.batch.origin.numbers()
    }

    pub fn line(self) -> u64 {
        self.batch.rows[self.at].1
    }

    pub fn place(self) -> String {
        self.batch.origin.place(self.line())
    }

    pub fn fields(self) -> impl Iterator<Item = &'b [u8]> {
        (0..self.width()).map(move |column| self.get(column))
    }

    /// The fields that are not empty.
    pub fn filled(self) -> impl Iterator<Item = &'b [u8]> {
        self.fields().filter(|field| !field.is_empty())
    }

    pub fn texts(self) -> Vec<String> {
        self.fields().map(|field| String::from_utf8_lossy(field).into_owned()).collect()
    }

    /// A field that must be one value, and valid text.
    pub fn text(self, column: usize, role: Role) -> Result<Cow<'b, str>> {
        let text = String::from_utf8_lossy(self.get(column));
        if let Cow::Owned(_) = text {
            let error = self.bad(column, role, "one value in the file's encoding");
            if !self.batch.origin.needs_encoding {
                return Err(error);
            }
            let latin = ENCODING.is("latin1");
            ask!(self.batch.origin.questions, [ENCODING => "latin1"], "{error}; if that is not UTF-8, name it, as in {latin}");
        }
        Ok(text)
    }

    /// The error for a field that cannot be what its column holds.
    #[cold]
    pub fn bad(self, column: usize, role: impl Display, expected: impl AsRef<str>) -> Error {
        let found = match self.get(column) {
            [LIST_MARK, ..] if !self.batch.origin.format.is_freehand() => "a list".to_owned(),
            field => quoted(field),
        };
        let (place, position, expected) = (self.place(), column + 1, expected.as_ref());
        error!(Input, "{place}: column {position} ({role}) is {found}; expected {expected}")
    }
}
