//! Text, which is JSON or lines of fields.
//!
//! csv-core reads the fields that are quoted. It cannot take whole rows: `::` and runs of spaces
//! are separators too, blanks may precede a quote, and a stray quote must not swallow other rows.

use std::fmt;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::rc::Rc;
use std::str::FromStr;

use csv_core::{ReadFieldResult, ReaderBuilder};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr2, memmem};

use super::{Batch, Format, Hints, Origin, SAMPLE_ROWS, Table, json, top};
use crate::input::{MAX_ROW_BYTES, field};
use crate::message::{Result, bail, ensure, error, from_spreadsheet};

crate::message::mentions!(ENCODING);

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

    /// The length of the unquoted field that starts a line.
    #[inline]
    fn field_length(self, line: &[u8]) -> usize {
        let found = match self {
            Self::Mark(b' ') => memchr2(b' ', b'\t', line),
            Self::Mark(mark) => memchr(mark, line),
            Self::Colons => line.windows(2).position(|pair| pair == b"::"),
        };
        found.unwrap_or(line.len())
    }
}

pub fn open<'a>(name: String, bytes: impl Read + 'a, hints: &Hints) -> Result<Table<'a>> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(hints.encoding.filter(|&encoding| encoding != encoding_rs::UTF_8));
    let mut text = decoder.bom_override(true).utf8_passthru(true).strip_bom(true).build(bytes);
    let mut start = Vec::new();
    let read = text.by_ref().take(MAX_ROW_BYTES as u64).read_to_end(&mut start);
    read.map_err(|cause| error!(Io, "{name}: the file is damaged or unreadable: {cause}"))?;
    let zeros = start.iter().take(16).filter(|&&byte| byte == 0).count();
    let is_wide = zeros >= 6
        && hints.encoding.is_none()
        && !start.windows(2).take(16).any(|pair| pair == [0, 0]);
    ensure!(!is_wide, Input, "{name}:1: this seems to be UTF-16; pass {}", ENCODING.is("utf-16le"));
    ensure!(
        zeros == 0,
        Input,
        "{name}:1: this is not text, gzip, zip, .xlsx, Parquet or SQLite; save it as one of those"
    );

    let above = hints.skip_rows.unwrap_or(0);
    let (mut lines, mut top, mut filled) = (Lines::new("", &start[..], above)?, Vec::new(), 0);
    while filled < SAMPLE_ROWS {
        let length = top.len();
        let Ok(true) = lines.append(&mut top) else { break };
        filled += usize::from(!top[length..].trim_ascii().is_empty());
    }
    drop(lines);
    let opens = |text: &[u8], marks: &[u8]| {
        text.iter().filter(|byte| !byte.is_ascii_whitespace()).take(2).eq(marks)
    };
    // The second line counts too, so that a stray first line is reported as what it is.
    let second = top.split(|&byte| byte == b'\n').nth(1).unwrap_or_default().trim_ascii();
    let format = match hints.separator {
        Some(separator) => Format::Text(separator),
        None if opens(&start, b"[{") || opens(&start, b"[]") => Format::JsonArray,
        None if opens(&top, b"{\"") || opens(&top, b"{}") => Format::JsonLines,
        None if opens(second, b"{\"") && second.ends_with(b"}") => Format::JsonLines,
        None => Format::Text(top::find_separator(&top, hints)),
    };
    let lines = Lines::new(&name, Cursor::new(start).chain(text), above)?;
    let origin = Rc::new(Origin { name, format, needs_encoding: hints.encoding.is_none() });
    let Format::Text(separator) = format else { return json::open(origin, lines, hints) };
    let mut rows = Delimited::new(lines, separator);
    let mut table =
        Table::new(origin, None, move |batch, _| batch.fill(|batch| rows.add_row(batch)))?;
    table.find_top(hints);
    Ok(table)
}

/// Numbered lines of bounded length.
pub struct Lines<'a> {
    name: String,
    text: BufReader<Box<dyn Read + 'a>>,
    /// The line that was read last, counted from 1.
    pub number: u64,
}

impl<'a> Lines<'a> {
    /// Starts below the first `above` lines.
    pub fn new(name: &str, text: impl Read + 'a, above: u64) -> Result<Self> {
        let text = BufReader::with_capacity(1 << 16, Box::new(text) as _);
        let mut lines = Self { name: name.into(), text, number: 0 };
        while lines.number < above && lines.append(&mut Vec::new())? {}
        Ok(lines)
    }

    /// Appends the next line and its LF, CRLF or CR, or says that there is none.
    #[inline]
    pub fn append(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        let found = self.append_until(line, |text| memchr2(b'\n', b'\r', text))?;
        if line.ends_with(b"\r") && self.text.fill_buf().is_ok_and(|text| text.starts_with(b"\n")) {
            line.push(b'\n');
            self.text.consume(1);
        }
        Ok(found)
    }

    /// The same for a row whose last byte `find_end` finds, as it is shown one piece after another.
    #[inline]
    pub fn append_until(
        &mut self,
        row: &mut Vec<u8>,
        mut find_end: impl FnMut(&[u8]) -> Option<usize>,
    ) -> Result<bool> {
        let (start, name) = (row.len(), &self.name);
        self.number += 1;
        loop {
            let text = self.text.fill_buf();
            let text = text.map_err(|cause| {
                error!(Io, "{name}:{}: the file is damaged or unreadable: {cause}", self.number)
            })?;
            let end = find_end(text);
            let taken = end.map_or(text.len(), |end| end + 1);
            row.extend_from_slice(&text[..taken]);
            self.text.consume(taken);
            ensure!(
                row.len() - start <= MAX_ROW_BYTES + 1,
                Input,
                "{name}:{}: the line is longer than the limit of {MAX_ROW_BYTES} bytes; expected one row on each line",
                self.number
            );
            if end.is_some() || taken == 0 {
                return Ok(row.len() > start);
            }
        }
    }
}

pub struct Delimited<'a> {
    separator: Separator,
    lines: Lines<'a>,
    /// The row as the file has it.
    raw: Vec<u8>,
    unquoted: Vec<u8>,
    /// For quotes inside quotes written as `""`, and as `\"`.
    unquoters: [csv_core::Reader; 2],
}

impl<'a> Delimited<'a> {
    pub fn new(lines: Lines<'a>, separator: Separator) -> Self {
        let unquoter =
            |escape| ReaderBuilder::new().delimiter(separator.bytes()[0]).escape(escape).build();
        let unquoters = [None, Some(b'\\')].map(unquoter);
        Self { separator, lines, raw: Vec::new(), unquoted: Vec::new(), unquoters }
    }

    /// Adds the next row to a batch, or says that there is none.
    #[inline]
    pub fn add_row(&mut self, batch: &mut Batch) -> Result<bool> {
        self.raw.clear();
        if !self.lines.append(&mut self.raw)? {
            return Ok(false);
        }
        let (line, separator, mut at) = (self.lines.number, self.separator, 0);
        let is_blank =
            |&&byte: &&u8| byte == b' ' || byte == b'\t' && separator != Separator::Mark(b'\t');
        while at <= self.raw.len() {
            at += self.raw[at..].iter().take_while(is_blank).count();
            if separator == Separator::Mark(b' ') && self.raw[at..].trim_ascii().is_empty() {
                break;
            }
            let quoted =
                if self.raw.get(at) == Some(&b'"') { self.unquote(at, line)? } else { None };
            let end = quoted.unwrap_or_else(|| at + separator.field_length(&self.raw[at..]));
            let text = if quoted.is_some() { &self.unquoted } else { &self.raw[at..end] };
            batch
                .fields
                .push_with(|out| out.extend_from_slice(from_spreadsheet(field::trim(text))));
            at = end + separator.bytes().len();
        }
        batch.end_row(line).map(|()| true)
    }

    /// Reads the quoted field at `start`, and says where its separator or its row's end is. Text
    /// that merely begins with a quotation, like `"Weird Al" Yankovic`, is no quoted field.
    fn unquote(&mut self, start: usize, line: u64) -> Result<Option<usize>> {
        // Most quoted fields hold no quote or line break, and need no state machine.
        let (inside, separator) = (&self.raw[start + 1..], self.separator.bytes());
        if let Some(length) = memchr(b'"', inside) {
            let rest = &inside[length + 1..];
            let is_last = matches!(rest, [] | [b'\r' | b'\n', ..]);
            if is_last || rest.starts_with(separator) {
                inside[..length].clone_into(&mut self.unquoted);
                return Ok(Some(if is_last { self.raw.len() } else { start + length + 2 }));
            }
        }
        let (one_line, place) = (self.raw.len(), |lines: &Lines| format!("{}:{line}", lines.name));
        let quotes = |text: &[u8]| text.iter().filter(|&&byte| byte == b'"').count();
        for (unquoter, inner_quote) in self.unquoters.iter_mut().zip([&b"\"\""[..], b"\\\""]) {
            unquoter.reset();
            self.unquoted.clear();
            let (mut at, mut piece, may_run_on) = (start, [0; 64], inner_quote[0] == b'"');
            loop {
                if at == self.raw.len() && at <= MAX_ROW_BYTES && may_run_on {
                    self.lines.append(&mut self.raw)?;
                }
                let (state, read, written) = unquoter.read_field(&self.raw[at..], &mut piece);
                self.unquoted.extend_from_slice(&piece[..written]);
                at += read;
                match state {
                    ReadFieldResult::Field { record_end: false } => break at -= 1,
                    ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                    _ => break at = self.raw.len(),
                }
            }
            let text = self.raw[start..at].trim_ascii_end();
            let inner = text.get(1..text.len() - 1).unwrap_or_default();
            let is_paired = quotes(text)
                == 2 + quotes(inner_quote) * memmem::find_iter(inner, inner_quote).count();
            let ends_field =
                at == self.raw.len() || self.raw[at..].starts_with(self.separator.bytes());
            if is_paired && ends_field && text.ends_with(b"\"") {
                ensure!(
                    one_line == self.raw.len() || !self.has_swallowed_rows(one_line),
                    Input,
                    "{}: a field opens with a double quote and closes on line {}, but the lines between look like rows of their own; \
                     remove the stray quote, or put the field in quotes and double the one inside",
                    place(&self.lines),
                    self.lines.number
                );
                return Ok(Some(at));
            }
        }
        if self.raw.len() > one_line {
            bail!(
                Input,
                "{}: a field opens with a double quote that is not closed (within the limit of {MAX_ROW_BYTES} bytes a row); \
                 expected a closing quote, with any quote inside the field doubled",
                place(&self.lines)
            );
        }
        Ok(None)
    }

    /// A stray quote, and another further down, would make one field of all the rows between them.
    /// Prose may hold commas too, but seldom as many on each line as the row's first line has.
    fn has_swallowed_rows(&self, one_line: usize) -> bool {
        let separators = |text: &[u8]| memmem::find_iter(text, self.separator.bytes()).count();
        let shape = |text: &[u8]| {
            let first = text[..self.separator.field_length(text)].trim_ascii();
            (separators(text), first.iter().any(u8::is_ascii_digit), first.contains(&b' '))
        };
        let (first, rest) = self.raw.split_at(one_line);
        let rows = || rest.split(|byte| b"\r\n".contains(byte)).filter(|text| !text.is_empty());
        let alike = rows().filter(|text| shape(text) == shape(first)).count();
        (1..=separators(&self.unquoted)).contains(&separators(first))
            && 4 * alike >= 3 * rows().count().max(1)
    }
}
