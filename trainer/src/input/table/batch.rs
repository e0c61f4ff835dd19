//! Some rows of a table, which are fields of text or Arrow's typed columns.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use super::Format;
use super::arrow::Typed;
use crate::input::field::{self, LIST_MARK};
use crate::input::questions::{Questions, ask};
use crate::input::summary::Role;
use crate::input::{MAX_COLUMNS, MAX_ROW_BYTES};
use crate::message::{Error, Result, ensure, error, quoted};

crate::message::mentions!(ENCODING);

/// A batch ends at this many rows, or sooner if they are long.
pub const BATCH_ROWS: usize = 1024;

/// What messages say of where rows come from.
#[derive(Default)]
pub struct Origin {
    pub name: String,
    pub format: Format,
    /// Whether naming an encoding could mend text that is not UTF-8.
    pub needs_encoding: bool,
}

impl Origin {
    /// `file:line`, or the row of a source that has no lines.
    pub fn place(&self, line: u64) -> String {
        match self.format {
            Format::Text(_) | Format::JsonLines => format!("{}:{line}", self.name),
            _ => format!("{}, row {line}", self.name),
        }
    }
}

/// Fields, without the blanks around them, in one allocation.
#[derive(Default)]
pub struct Fields {
    text: Vec<u8>,
    spans: Vec<Range<usize>>,
}

impl Fields {
    #[inline]
    pub fn push(&mut self, field: &[u8]) {
        self.push_with(|text| text.extend_from_slice(field::trim(field)));
    }

    /// Adds a field, which `write` appends to the text.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.text.len();
        write(&mut self.text);
        self.spans.push(start..self.text.len());
    }

    #[inline]
    pub fn get(&self, at: usize) -> &[u8] {
        &self.text[self.spans[at].clone()]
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
    /// The first field of the row that is being added.
    row_start: usize,
}

impl Batch {
    /// Calls `add_row` until the batch is full, or it says that no row is left.
    pub fn fill(&mut self, mut add_row: impl FnMut(&mut Self) -> Result<bool>) -> Result<()> {
        let size = |Fields { text, spans }: &Fields| text.len() + 4 * spans.len();
        while self.rows.len() < BATCH_ROWS && size(&self.fields) < 4 * MAX_ROW_BYTES {
            if !add_row(self)? {
                break;
            }
        }
        Ok(())
    }

    /// How many fields the row that is being added has, unless it is past a limit.
    #[inline]
    pub fn checked_width(&self, line: u64) -> Result<usize> {
        let spans = &self.fields.spans[self.row_start..];
        let bytes = spans.first().map_or(0, |first| self.fields.text.len() - first.start);
        ensure!(
            spans.len() <= MAX_COLUMNS && bytes <= MAX_ROW_BYTES,
            Input,
            "{}: the row is past the limit of {MAX_COLUMNS} columns or {MAX_ROW_BYTES} bytes",
            self.origin.place(line)
        );
        Ok(spans.len())
    }

    /// Makes a row of the fields since the last one. A blank row of text or of a sheet is dropped.
    #[inline]
    pub fn end_row(&mut self, line: u64) -> Result<()> {
        let fields = self.row_start..self.row_start + self.checked_width(line)?;
        let is_blank = self.fields.spans[fields.clone()].iter().all(Range::is_empty);
        if is_blank && self.origin.format.is_freehand() {
            self.fields.spans.truncate(fields.start);
        } else {
            self.row_start = fields.end;
            self.rows.push((fields, line));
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
    #[inline]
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
    pub fn text(self, column: usize, role: Role, questions: &Questions) -> Result<Cow<'b, str>> {
        let text = String::from_utf8_lossy(self.get(column));
        if let Cow::Owned(_) = text {
            let error = self.bad(column, role, "one value in the file's encoding");
            if !self.batch.origin.needs_encoding {
                return Err(error);
            }
            let latin = ENCODING.is("latin1");
            ask!(questions, [ENCODING => "latin1"], "{error}; if that is not UTF-8, name it, as in {latin}");
        }
        Ok(text)
    }

    /// The error for a field that cannot be what its column holds.
    #[cold]
    pub fn bad(self, column: usize, role: Role, expected: impl AsRef<str>) -> Error {
        let found = match self.get(column) {
            [LIST_MARK, ..] if !self.batch.origin.format.is_freehand() => "a list".to_owned(),
            field => quoted(field),
        };
        let (place, position, expected) = (self.place(), column + 1, expected.as_ref());
        error!(Input, "{place}: column {position} ({role}) is {found}; expected {expected}")
    }
}
