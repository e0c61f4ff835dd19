//! Splits lines at a separator. csv-core reads the fields that are quoted; it cannot take whole
//! rows, since `::` and runs of spaces are separators too and blanks may precede a quote.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::Row;
use super::lines::Lines;
use crate::Error;
use crate::input::{MAX_COLUMNS, MAX_ROW_BYTES, field};
use crate::message::{Result, ensure, error, from_spreadsheet};

/// What parts the fields of a text file. Where several would do, the later one here is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Separator {
    /// One space or more.
    Spaces,
    /// `|`
    Bar,
    /// `,`
    Comma,
    /// `;`
    Semicolon,
    /// `::`
    Colons,
    /// A tab.
    Tab,
}

impl std::str::FromStr for Separator {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let all = [Self::Spaces, Self::Bar, Self::Comma, Self::Semicolon, Self::Colons, Self::Tab];
        let mark = text.replace("tab", "\t").replace("space", " ");
        all.into_iter()
            .find(|known| known.bytes() == mark.as_bytes())
            .ok_or("expected , ; | :: tab or space")
    }
}

impl Separator {
    pub(super) fn bytes(self) -> &'static [u8] {
        match self {
            Self::Spaces => b" ",
            Self::Bar => b"|",
            Self::Comma => b",",
            Self::Semicolon => b";",
            Self::Colons => b"::",
            Self::Tab => b"\t",
        }
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Spaces => "separated by spaces",
            Self::Bar => "separated by bars",
            Self::Comma => "separated by commas",
            Self::Semicolon => "separated by semicolons",
            Self::Colons => "separated by ::",
            Self::Tab => "separated by tabs",
        }
    }

    /// Where the first separator or line ending is. Every line has an ending.
    #[inline]
    fn find(self, text: &[u8]) -> usize {
        let first = self.bytes()[0];
        let found = match self {
            Self::Colons => {
                (0..text.len()).find(|&at| is_ending(text[at]) || text[at..].starts_with(b"::"))
            }
            Self::Spaces => text.iter().position(u8::is_ascii_whitespace),
            _ => text.iter().position(|&byte| byte == first || is_ending(byte)),
        };
        found.unwrap_or(text.len() - 1)
    }
}

#[inline]
fn clean(field: &[u8]) -> &[u8] {
    from_spreadsheet(field::trim(field))
}

fn is_ending(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

pub struct Delimited {
    separator: Separator,
    lines: Lines,
    /// The row as the file has it.
    raw: Vec<u8>,
    unquoted: Vec<u8>,
    /// For quotes inside quotes written as `""`, and as `\"`.
    unquoters: [Reader; 2],
}

impl Delimited {
    pub fn new(lines: Lines, separator: Separator) -> Self {
        let unquoters = [None, Some(b'\\')].map(|escape| {
            ReaderBuilder::new().delimiter(separator.bytes()[0]).escape(escape).build()
        });
        Self { separator, lines, raw: Vec::new(), unquoted: Vec::new(), unquoters }
    }

    /// Splits a line that has no quotes where it stands, which spares a copy of each field.
    #[inline]
    fn split_plain(&mut self, row: &mut Row) -> bool {
        let &[separator] = self.separator.bytes() else { return false };
        if separator == b' '
            || self.raw.len() >= MAX_COLUMNS
            || memchr::memchr(b'"', &self.raw).is_some()
        {
            return false;
        }
        std::mem::swap(&mut row.text, &mut self.raw);
        let mut start = 0;
        while start < row.text.len() {
            let rest = &row.text[start..];
            let end = start + memchr::memchr(separator, rest).unwrap_or(rest.len());
            row.mark(start, end, clean);
            start = end + 1;
        }
        true
    }

    #[inline]
    fn split(&mut self, row: &mut Row) -> Result<()> {
        let mut at = if self.raw.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        loop {
            while self.raw[at] == b' '
                || (self.raw[at] == b'\t' && self.separator != Separator::Tab)
            {
                at += 1;
            }
            if self.separator == Separator::Spaces && is_ending(self.raw[at]) {
                return Ok(());
            }
            let quoted = if self.raw[at] == b'"' { self.unquote(at, row.line)? } else { None };
            let end = quoted.unwrap_or_else(|| at + self.separator.find(&self.raw[at..]));
            let text = if quoted.is_some() { &self.unquoted } else { &self.raw[at..end] };
            row.push(clean(text));
            if is_ending(self.raw[end]) {
                return Ok(());
            }
            ensure!(
                row.width() < MAX_COLUMNS,
                Input,
                "{}: the row has more than the limit of {MAX_COLUMNS} columns",
                self.lines.place(row.line)
            );
            at = end + self.separator.bytes().len();
        }
    }

    /// Reads the quoted field at `start` and says where it ends. Text that merely begins with a
    /// quotation, like `"Weird Al" Yankovic`, is no quoted field.
    fn unquote(&mut self, start: usize, line: u64) -> Result<Option<usize>> {
        // Most quoted fields hold no quote or line break, and need no state machine.
        let inside = &self.raw[start + 1..];
        if let Some(length) = inside.iter().position(|&byte| byte == b'"')
            && self.ends_field(start + length + 2)
        {
            self.unquoted.clear();
            self.unquoted.extend_from_slice(&inside[..length]);
            return Ok(Some(start + length + 2));
        }
        let one_line = self.raw.len();
        for style in 0..self.unquoters.len() {
            let Some(end) = self.unquote_in_style(style, start, line)? else { continue };
            let text = self.raw[start..end].trim_ascii_end();
            let quotes = text.iter().filter(|&&byte| byte == b'"').count();
            let paired = match style {
                0 => quotes == 2 + 2 * self.unquoted.iter().filter(|&&byte| byte == b'"').count(),
                _ => quotes == 2 + memchr::memmem::find_iter(text, br#"\""#).count(),
            };
            if self.ends_field(end) && paired && text.ends_with(b"\"") {
                self.refuse_swallowed_rows(one_line, line)?;
                return Ok(Some(end));
            }
        }
        if self.raw.len() != one_line {
            return Err(self.unclosed(line));
        }
        Ok(None)
    }

    /// A stray quote, and another further down, would make one field of all the rows between them.
    /// That is what happened if each line of a quoted field is shaped like the row that it is in.
    fn refuse_swallowed_rows(&self, first_line_end: usize, line: u64) -> Result<()> {
        let separators =
            |text: &[u8]| memchr::memmem::find_iter(text, self.separator.bytes()).count();
        let shape = |text: &[u8]| {
            let first = text[..self.separator.find(text)].trim_ascii();
            (separators(text), first.iter().any(u8::is_ascii_digit), first.contains(&b' '))
        };
        let (first, rest) = self.raw.split_at(first_line_end);
        let rows = || rest.split_inclusive(|&byte| is_ending(byte)).filter(|text| text.len() > 1);
        // Prose may hold commas too, but it seldom holds the same number on every line.
        let alike = rows().filter(|text| shape(text) == shape(first)).count();
        ensure!(
            shape(first).0 == 0
                || separators(&self.unquoted) < shape(first).0
                || alike == 0
                || 4 * alike < 3 * rows().count(),
            Input,
            "{}: a field opens with a double quote and closes on line {}, but the lines between look like rows of their own; \
             remove the stray quote, or put the field in quotes and double the one inside",
            self.lines.place(line),
            self.lines.number
        );
        Ok(())
    }

    #[inline]
    fn ends_field(&self, at: usize) -> bool {
        let first = self.separator.bytes()[0];
        is_ending(self.raw[at])
            || (self.raw[at] == first
                && (self.separator != Separator::Colons || self.raw[at + 1] == first))
    }

    /// Only the usual style may run on into further lines.
    fn unquote_in_style(&mut self, style: usize, start: usize, line: u64) -> Result<Option<usize>> {
        self.unquoters[style].reset();
        self.unquoted.clear();
        let (mut at, mut piece) = (start, [0; 64]);
        loop {
            if at == self.raw.len() {
                if style == 1 {
                    return Ok(None);
                }
                if at > MAX_ROW_BYTES || !self.lines.append(&mut self.raw)? {
                    return Err(self.unclosed(line));
                }
            }
            let (state, read, written) =
                self.unquoters[style].read_field(&self.raw[at..], &mut piece);
            self.unquoted.extend_from_slice(&piece[..written]);
            at += read;
            if matches!(state, ReadFieldResult::Field { .. }) {
                return Ok(Some(at - 1));
            }
        }
    }

    fn unclosed(&self, line: u64) -> Error {
        error!(
            Input,
            "{}: a field opens with a double quote that is not closed (within the limit of {MAX_ROW_BYTES} bytes a row); \
             expected a closing quote, with any quote inside the field doubled",
            self.lines.place(line)
        )
    }
}

impl super::Reader for Delimited {
    /// Reads the next row that is not blank.
    fn next(&mut self, row: &mut Row) -> Result<bool> {
        while row.filled().next().is_none() {
            row.clear();
            self.raw.clear();
            if !self.lines.append(&mut self.raw)? {
                return Ok(false);
            }
            row.line = self.lines.number;
            if !self.split_plain(row) {
                self.split(row)?;
            }
        }
        Ok(true)
    }
}
