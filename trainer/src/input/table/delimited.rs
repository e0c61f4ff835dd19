//! Rows of delimited text. csv-core reads those that keep to RFC 4180. A regular expression reads
//! the few that do not: with `\"` inside quotes, blanks around them, or a quotation that only
//! starts a field, as in `"Weird Al" Yankovic`.

use std::cell::OnceCell;
use std::fmt;
use std::mem::replace;
use std::str::FromStr;

use csv_core::{ReadRecordResult, ReaderBuilder};
use memchr::memmem;
use regex::bytes::Regex;

use super::text::Text;
use super::{Batch, Row};
use crate::input::{MAX_COLUMNS, MAX_ROW_BYTES, field};
use crate::message::{Result, bail, ensure, error, from_spreadsheet};

/// What parts the fields of a text file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// One ASCII character. A space stands for any run of spaces.
    Mark(u8),
    /// `::`
    Colons,
}

impl FromStr for Separator {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.as_bytes() {
            b"::" => Ok(Self::Colons),
            b"tab" | br"\t" => Ok(Self::Mark(b'\t')),
            b"space" => Ok(Self::Mark(b' ')),
            &[mark] if !b"\"\r\n".contains(&mark) => Ok(Self::Mark(mark)),
            _ => Err("expected one character such as ; or else tab, space or ::"),
        }
    }
}

impl fmt::Display for Separator {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.bytes() {
            b"," => write!(out, "commas"),
            b";" => write!(out, "semicolons"),
            b"|" => write!(out, "bars"),
            b" " => write!(out, "spaces"),
            b"\t" => write!(out, "tabs"),
            other => write!(out, "{}", other.escape_ascii()),
        }
    }
}

impl Separator {
    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Mark(mark) => std::slice::from_ref(mark),
            Self::Colons => b"::",
        }
    }

    /// Matches one field and what ends it. Its groups are the text in quotes that doubles them,
    /// the text in quotes that escapes them, the text with none around it, and the line's end.
    fn any_field(self) -> Regex {
        let separator = regex::escape(&String::from_utf8_lossy(self.bytes()));
        let blank = if self == Self::Mark(b'\t') { "[ ]" } else { r"[ \t]" };
        let doubled = r#""((?:[^"]|"")*)""#;
        let escaped = r#""((?:[^"\\\r\n]|\\[^\r\n])*)""#;
        let bare = format!(r#"((?:[^"\r\n{blank}]|"[^"\r\n]*")[^\r\n]*?)??"#);
        let end = format!(r"(?:{blank}*([\r\n])|{blank}*?{separator})");
        Regex::new(&format!("(?-u)^{blank}*(?:{doubled}|{escaped}|{bare}){end}"))
            .expect("it is valid")
    }
}

/// A row's length. Only one with quotes can have several lines.
enum Length {
    Unquoted(usize),
    Quoted(usize),
}

pub struct Delimited<'a> {
    text: Text<'a>,
    separator: Separator,
    csv: csv_core::Reader,
    /// Room for the fields of one row, and for where each ends.
    fields: Vec<u8>,
    ends: Vec<usize>,
    any_field: OnceCell<Regex>,
}

impl<'a> Delimited<'a> {
    pub fn new(text: Text<'a>, separator: Separator) -> Self {
        let csv = ReaderBuilder::new().delimiter(separator.bytes()[0]).build();
        let (fields, ends) = (vec![0; MAX_ROW_BYTES], vec![0; MAX_COLUMNS]);
        Self { text, separator, csv, fields, ends, any_field: OnceCell::new() }
    }

    /// Adds the next row to a batch, or says that there is none.
    #[inline]
    pub fn add_row(&mut self, batch: &mut Batch) -> Result<bool> {
        if !self.text.skip(b"\r\n")? {
            return Ok(false);
        }
        let line = self.text.line;
        let length = match self.add_standard(batch) {
            Some(Length::Unquoted(length)) => {
                self.text.advance_in_line(length)?;
                return batch.end_row(line).map(|()| true);
            }
            Some(Length::Quoted(length)) => length,
            None => self.add_irregular(batch)?,
        };
        let (row, width) = (&self.text.rest()[..length - 1], batch.checked_width(line)?);
        ensure!(
            !has_swallowed_rows(row, width, self.separator.bytes()),
            Input,
            "{}: a field opens with a double quote and closes on line {}, but the lines between look like rows of their own; \
             remove the stray quote, or put the field in quotes and double the one inside",
            batch.origin.place(line),
            line + bytecount::count(row, b'\n') as u64
        );
        self.text.advance(length)?;
        batch.end_row(line).map(|()| true)
    }

    /// Adds a row's fields, if it keeps to the standard and is all in view.
    #[inline]
    fn add_standard(&mut self, batch: &mut Batch) -> Option<Length> {
        let (outcome, length, written, count) =
            self.csv.read_record(self.text.rest(), &mut self.fields, &mut self.ends);
        let (row, text) = (&self.text.rest()[..length], &self.fields[..written]);
        let fields =
            self.ends[..count].iter().scan(0, |start, &end| Some(&text[replace(start, end)..end]));
        // With no quotes to drop, each byte is in a field or ends one.
        let is_unquoted = length == written + count;
        let is_standard = match is_unquoted {
            true => !fields.clone().any(starts_with_quote),
            false => is_quoted_rightly(row, text, fields.clone()),
        };
        if outcome != ReadRecordResult::Record || !is_standard {
            return None;
        }
        let out = &mut batch.fields;
        match self.separator {
            // An empty field may be `""`, and not one more space.
            Separator::Mark(b' ') if !is_unquoted && fields.clone().any(<[u8]>::is_empty) => {
                return None;
            }
            Separator::Mark(b' ') => {
                out.push_slices(text, fields.filter(|own| !own.is_empty()).map(tidy))
            }
            Separator::Mark(_) => out.push_slices(text, fields.map(tidy)),
            // To csv-core, `::` is two separators with an empty field between them.
            Separator::Colons => {
                let are_paired =
                    count % 2 == 1 && fields.clone().skip(1).step_by(2).all(<[u8]>::is_empty);
                are_paired.then(|| out.push_slices(text, fields.step_by(2).map(tidy)))?
            }
        }
        Some(if is_unquoted { Length::Unquoted(length) } else { Length::Quoted(length) })
    }

    /// Adds any other row's fields, and gives its length.
    #[cold]
    fn add_irregular(&mut self, batch: &mut Batch) -> Result<usize> {
        self.text.show_longest_row()?;
        self.csv.reset();
        let (pattern, line) =
            (self.any_field.get_or_init(|| self.separator.any_field()), self.text.line);
        let mut length = 0;
        while let Some(found) = pattern.captures(&self.text.rest()[length..]) {
            let text = match [1, 2, 3].map(|group| found.get(group).map(|own| own.as_bytes())) {
                [Some(doubled), ..] => unescaped(doubled, b'"'),
                [_, Some(escaped), _] => unescaped(escaped, b'\\'),
                [.., bare] => bare.unwrap_or_default().into(),
            };
            batch.fields.push_text(tidy(&text));
            batch.checked_width(line)?;
            length += found[0].len();
            if found.get(4).is_some() {
                return Ok(length);
            }
        }
        if !starts_with_quote(&self.text.rest()[length..]) {
            return Err(batch.origin.row_too_long(line));
        }
        bail!(
            Input,
            "{}: a field opens with a double quote that is not closed (within the limit of {MAX_ROW_BYTES} bytes a row); \
             expected a closing quote, with any quote inside the field doubled",
            batch.origin.place(line)
        )
    }
}

/// The words of an option's value, which commas part as in a file.
pub fn split_words(text: &str) -> Result<Vec<String>> {
    let mut rows = Delimited::new(Text::new("", text.as_bytes())?, Separator::Mark(b','));
    let mut batch = Batch::default();
    while rows.add_row(&mut batch).map_err(|_| {
        error!(Input, "a double quote is not closed, or a line has over {MAX_COLUMNS} ids")
    })? {}
    Ok(batch.rows().flat_map(Row::texts).collect())
}

#[inline(always)]
fn tidy(text: &[u8]) -> &[u8] {
    from_spreadsheet(field::trim(text))
}

#[inline]
fn starts_with_quote(text: &[u8]) -> bool {
    text.trim_ascii_start().starts_with(b"\"")
}

fn unescaped(text: &[u8], escape: u8) -> Vec<u8> {
    let mut bytes = text.iter().copied();
    let next =
        || bytes.next().and_then(|byte| if byte == escape { bytes.next() } else { Some(byte) });
    std::iter::from_fn(next).collect()
}

/// Whether the standard would spell the fields of `text` as `row` does. csv-core refuses nothing: it drops
/// a quote that is out of place.
#[inline]
fn is_quoted_rightly<'f>(
    mut row: &[u8],
    text: &[u8],
    mut fields: impl Iterator<Item = &'f [u8]>,
) -> bool {
    let has_quotes = memchr::memchr(b'"', text).is_some();
    fields.all(|field| {
        let is_quoted = row.starts_with(b"\"");
        let inner = if has_quotes { bytecount::count(field, b'"') } else { 0 };
        let quotes = if is_quoted { 2 + inner } else { 0 };
        let Some((own, [_, rest @ ..])) = row.split_at_checked(field.len() + quotes) else {
            return false;
        };
        row = rest;
        if is_quoted { own.ends_with(b"\"") } else { !starts_with_quote(own) }
    }) && row.is_empty()
}

/// A stray quote, and another further down, make one field of all the rows between them. Prose may
/// hold separators too, but its lines seldom hold as many, and then either start as the row does or
/// have no space after any.
#[inline]
fn has_swallowed_rows(row: &[u8], width: usize, separator: &[u8]) -> bool {
    let Some(end) = memchr::memchr2(b'\r', b'\n', row) else { return false };
    let separators = |text: &[u8]| memmem::find_iter(text, separator).count();
    let shape = |line: &[u8]| {
        let first = line[..memmem::find(line, separator).unwrap_or(line.len())].trim_ascii();
        (first.iter().any(u8::is_ascii_digit), first.contains(&b' '))
    };
    let is_tight = |line: &[u8]| memmem::find(line, &[separator, b" "].concat()).is_none();
    let (first, rest) = row.split_at(end);
    let lines = || rest.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
    let as_wide = lines().filter(|line| separators(line) == separators(first));
    let alike = as_wide.filter(|line| is_tight(line) || shape(line) == shape(first)).count();
    let quoted_separators = (separators(row) + 1).saturating_sub(width);
    (1..=quoted_separators).contains(&separators(first)) && 4 * alike >= 3 * lines().count().max(1)
}
