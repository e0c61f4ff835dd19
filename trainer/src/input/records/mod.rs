//! Any source as rows of fields.

mod delimited;
mod json;
mod lines;
mod open;
mod parquet;
mod row;
mod top;

use std::collections::VecDeque;

use encoding_rs::Encoding;

pub use self::delimited::Separator;
pub use self::row::{Known, Row};
use super::field::{self, LIST_MARK, Numbers};
use super::names;
use super::options::Column;
use super::summary::{Format, Role};
use crate::Error;
use crate::message::mention::LAYOUT;
use crate::message::{Result, bail, counted, error, quoted};

/// How many rows are looked at to learn a file's shape.
const SAMPLE_ROWS: usize = 200;

/// What the options say about a file.
#[derive(Default)]
pub struct Hints<'a> {
    pub encoding: Option<&'static Encoding>,
    pub header: Option<bool>,
    /// The columns that options ask for.
    pub columns: Vec<&'a Column>,
    pub lines: LineShape,
}

/// What a line of text is expected to hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LineShape {
    /// The same columns as every other line.
    #[default]
    Columns,
    /// The same, or else one id alone, which may have spaces in it.
    ColumnsOrId,
    /// The same, or else any number of items.
    ColumnsOrBasket,
    /// A row of a matrix, whose header may be made of numbers.
    Matrix,
}

impl Hints<'_> {
    fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter_map(|column| column.name())
    }

    fn asks_for(&self, name: &str) -> bool {
        self.names().any(|asked| names::same(asked, name))
    }

    /// Whether this is a name that we would look for in a header.
    fn knows(&self, name: &str) -> bool {
        names::is_known(name) || self.asks_for(name)
    }
}

/// What will be read of a column. A reader may leave out the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Text,
    /// A [`Known::Time`] need not be spelled, unless it is one to refuse.
    Time,
    Nothing,
}

/// One format's way to get rows.
pub trait Reader {
    /// Fills an empty row, or says that there is none.
    fn next(&mut self, row: &mut Row) -> Result<bool>;

    /// From now on no more than this is read of a column.
    fn need_only(&mut self, _column: usize, _need: Need) {}

    /// Columns that appeared only after the first rows.
    fn late_names(&self) -> &[String] {
        &[]
    }
}

/// An open source, past its title and header.
pub struct Records<'a> {
    pub name: String,
    pub format: Format,
    /// The columns' names, if the source gives any.
    pub header: Option<Vec<String>>,
    pub width: usize,
    /// The first rows, until they are read.
    pub sample: VecDeque<Row>,
    /// Rows above the header, and repeats of it.
    pub skipped: usize,
    /// The header as a row, to know it again where files were joined.
    header_row: Option<Row>,
    /// How many fields a row of text must have to reach every column in use, once that is known.
    needed: Option<usize>,
    /// Whether rows may differ in width, as lines of text can.
    is_ragged: bool,
    reader: Box<dyn Reader + 'a>,
}

impl<'a> Records<'a> {
    /// Takes the first rows from a reader.
    pub fn new(
        name: String,
        format: Format,
        header: Option<Vec<String>>,
        mut reader: Box<dyn Reader + 'a>,
    ) -> Result<Self> {
        let sample = open::sample(&mut *reader)?;
        Ok(Self::with_sample(name, format, header, sample, reader))
    }

    fn with_sample(
        name: String,
        format: Format,
        header: Option<Vec<String>>,
        mut sample: VecDeque<Row>,
        reader: Box<dyn Reader + 'a>,
    ) -> Self {
        let width =
            header.as_ref().map_or_else(|| top::usual_width(sample.make_contiguous()).0, Vec::len);
        Self {
            name,
            format,
            header,
            width,
            sample,
            skipped: 0,
            header_row: None,
            needed: None,
            is_ragged: false,
            reader,
        }
    }

    /// The error for a source with no rows.
    pub fn emptiness(&self) -> Error {
        match self.header_line() {
            Some(line) => {
                error!(Input, "{}:{line}: there are no rows below this header", self.name)
            }
            None => error!(
                Input,
                "{}: the file has no rows; expected rows such as user,item",
                self.place(1)
            ),
        }
    }

    pub fn column_name(&self, column: usize) -> Option<&str> {
        self.header.as_ref().map(|names| names[column].as_str())
    }

    /// The line of a text file's header.
    pub fn header_line(&self) -> Option<u64> {
        self.header_row.as_ref().map(|row| row.line)
    }

    /// Which marks may stand in this file's numbers.
    pub fn numbers(&self) -> Numbers {
        match self.format {
            Format::Text(Separator::Semicolon) => Numbers::DecimalComma,
            Format::Text(separator) if separator != Separator::Comma => Numbers::Either,
            _ => Numbers::DecimalPoint,
        }
    }

    /// Makes it an error for a row of text to stop before any of these columns, or to have too many.
    pub fn require(&mut self, columns: impl IntoIterator<Item = usize>) {
        let needed = columns.into_iter().max().map_or(0, |last| last + 1);
        self.needed = self.is_ragged.then_some(needed);
    }

    /// Saves the work of decoding or spelling what will not be looked at.
    pub fn need_only(&mut self, column: usize, need: Need) {
        self.reader.need_only(column, need);
    }

    /// Keys that JSON rows brought only after the columns had been chosen.
    pub fn late_names(&self) -> &[String] {
        self.reader.late_names()
    }

    /// Reads the next row, or says that there is none.
    #[inline]
    pub fn next(&mut self, row: &mut Row) -> Result<bool> {
        loop {
            row.clear();
            match self.sample.pop_front() {
                Some(sampled) => *row = sampled,
                None if self.reader.next(row)? => {}
                None => return Ok(false),
            }
            if self.header_row.as_ref().is_some_and(|header| header.has_same_fields(row)) {
                self.skipped += 1;
                continue;
            }
            if let Some(needed) = self.needed.filter(|_| row.width() != self.width) {
                self.check_width(row, needed)?;
            }
            return Ok(true);
        }
    }

    fn check_width(&self, row: &Row, needed: usize) -> Result<()> {
        let too_many = row.fields().skip(self.width).any(|field| !field.is_empty());
        if !too_many && row.width() >= needed {
            return Ok(());
        }
        self.is_header_again(row)?;
        let advice = match (too_many, &self.header) {
            (_, None) => format!(" (for a basket on each line, pass {})", LAYOUT.is("baskets")),
            (true, _) => " (a field that holds the separator needs double quotes)".into(),
            _ => String::new(),
        };
        bail!(
            Input,
            "{}: the row that starts with {} has {}; expected {}, {}{advice}",
            self.place(row.line),
            quoted(row.get(0)),
            counted(row.width(), "field"),
            self.width,
            self.format,
        );
    }

    /// Whether a row is the header again, but for its spelling. Any other header is an error: the
    /// rows below it belong to another file, whose columns may differ.
    pub fn is_header_again(&self, row: &Row) -> Result<bool> {
        if !self.is_ragged {
            return Ok(false);
        }
        let (names, own) = (row.texts(), self.header.as_deref().unwrap_or_default());
        if names.len() == own.len() && names.iter().zip(own).all(|(a, b)| names::same(a, b)) {
            return Ok(true);
        }
        let has = |role: Role| names.iter().any(|name| role.is_named_outright(name));
        let shared = names.iter().filter(|name| own.iter().any(|own| names::same(own, name)));
        if (has(Role::User) && has(Role::Item)) || shared.count() > 1 {
            bail!(
                Input,
                "{}: this row is a second header, {}, and differs from the first rows' columns; \
                 give each file as an argument of its own, and do not join them",
                self.place(row.line),
                quoted(names.join(","))
            );
        }
        Ok(false)
    }

    /// `file:line`, or the row of a source that has no lines.
    pub fn place(&self, line: u64) -> String {
        match self.format {
            Format::Parquet | Format::Memory => format!("{}, row {line}", self.name),
            _ => format!("{}:{line}", self.name),
        }
    }

    /// The error for a field that cannot be what its column holds.
    #[cold]
    pub fn bad_field(&self, row: &Row, column: usize, role: Role, expected: &str) -> Error {
        let found = match row.get(column) {
            [LIST_MARK, ..] if !matches!(self.format, Format::Text(_)) => "a list".to_owned(),
            field => quoted(field),
        };
        let place = self.place(row.line);
        error!(Input, "{place}: column {} ({role}) is {found}; expected {expected}", column + 1)
    }

    /// The sampled values of one column that are not missing.
    pub fn sampled(&self, column: usize) -> impl Iterator<Item = &[u8]> {
        self.sample.iter().map(move |row| row.get(column)).filter(|field| !field::is_missing(field))
    }

    /// How many different values those are.
    pub fn distinct(&self, column: usize) -> usize {
        self.sampled(column).collect::<hashbrown::HashSet<_>>().len()
    }

    /// Whether at least half of a column's sampled values pass, so that one bad value is
    /// reported as such and does not disqualify its column.
    pub fn mostly(&self, column: usize, passes: impl Fn(&[u8]) -> bool) -> bool {
        2 * self.sampled(column).filter(|value| passes(value)).count()
            >= self.sampled(column).count()
    }

    /// The same, for a column that has a value at all.
    pub fn holds(&self, column: usize, passes: impl Fn(&[u8]) -> bool) -> bool {
        self.sampled(column).next().is_some() && self.mostly(column, passes)
    }
}
