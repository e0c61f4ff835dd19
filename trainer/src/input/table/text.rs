//! Bytes as text, which holds JSON or delimited rows.

use std::io::Read;
use std::rc::Rc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::delimited::Delimited;
use super::{Format, Hints, Origin, Table, json, top};
use crate::input::MAX_ROW_BYTES;
use crate::message::{Result, bail, error};

crate::message::mentions!(ENCODING);

pub fn open<'a>(origin: Origin, bytes: impl Read + 'a, hints: &Hints) -> Result<Table<'a>> {
    let name = &origin.name;
    // Only the columns in use have to be valid, so UTF-8 is checked field by field.
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(hints.encoding.filter(|&encoding| encoding != encoding_rs::UTF_8));
    decoder.bom_override(true).utf8_passthru(true).strip_bom(true);
    let mut text = Text::new(name, decoder.build(bytes))?;
    if text.rest().iter().take(16).any(|&byte| byte == 0) {
        bail!(
            Input,
            "{name}:1: this is not text, gzip, zip, .xlsx, Parquet or SQLite; save it as one of those \
             (UTF-16 with no byte-order mark needs {})",
            ENCODING.is("utf-16le")
        );
    }
    while text.line <= hints.skip_rows.unwrap_or(0) && !text.rest().is_empty() {
        let end = memchr::memchr(text.line_end, text.rest());
        text.advance(end.map_or(text.rest().len(), |end| end + 1))?;
    }

    let format = match hints.separator {
        Some(separator) => Format::Text(separator),
        None => json::format_of(text.rest())
            .unwrap_or_else(|| Format::Text(top::find_separator(text.rest(), hints))),
    };
    let origin = Rc::new(Origin { format, needs_encoding: hints.encoding.is_none(), ..origin });
    let Format::Text(separator) = format else { return json::open(origin, text, hints) };
    let mut rows = Delimited::new(text, separator);
    let mut table = Table::of_rows(origin, None, move |batch| rows.add_row(batch))?;
    table.find_top(hints);
    Ok(table)
}

/// How much text is always in view: enough for nearly any row, and little enough to stay in the cache.
const IN_VIEW: usize = 1 << 14;

/// Text that is read ahead, so that a parser sees a row in one slice.
pub struct Text<'a> {
    name: String,
    /// Until it has ended.
    source: Option<Box<dyn Read + 'a>>,
    ahead: Vec<u8>,
    at: usize,
    /// LF, or CR in a file that has no LF.
    line_end: u8,
    /// The line on which [`Self::rest`] starts, counted from 1.
    pub line: u64,
}

impl<'a> Text<'a> {
    pub fn new(name: &str, source: impl Read + 'a) -> Result<Self> {
        let source = Some(Box::new(source.chain(&b"\n"[..])) as _);
        let mut text =
            Self { name: name.into(), source, ahead: Vec::new(), at: 0, line_end: b'\n', line: 1 };
        text.show_longest_row()?;
        if !text.ahead.trim_ascii_end().contains(&b'\n') && text.ahead.contains(&b'\r') {
            text.line_end = b'\r';
        }
        Ok(text)
    }

    /// What is yet to be parsed, as far as it is in view. The last line has its end too.
    #[inline]
    pub fn rest(&self) -> &[u8] {
        &self.ahead[self.at..]
    }

    /// Puts other text in place of [`Self::rest`].
    pub fn replace_rest(&mut self, rest: Vec<u8>) {
        (self.ahead, self.at) = (rest, 0);
    }

    #[inline]
    pub fn advance(&mut self, length: usize) -> Result<()> {
        self.advance_over(length, bytecount::count(&self.rest()[..length], self.line_end))
    }

    /// The same where only the last byte may end a line.
    #[inline]
    pub fn advance_in_line(&mut self, length: usize) -> Result<()> {
        self.advance_over(length, (self.rest()[length - 1] == self.line_end).into())
    }

    #[inline]
    fn advance_over(&mut self, length: usize, lines: usize) -> Result<()> {
        (self.at, self.line) = (self.at + length, self.line + lines as u64);
        if self.rest().len() <= IN_VIEW { self.read_ahead(7 * IN_VIEW) } else { Ok(()) }
    }

    /// Brings as much into view as a row may have.
    pub fn show_longest_row(&mut self) -> Result<()> {
        if self.rest().len() <= MAX_ROW_BYTES { self.read_ahead(2 * MAX_ROW_BYTES) } else { Ok(()) }
    }

    /// Passes over any of these bytes, and says whether text is left.
    #[inline]
    pub fn skip(&mut self, bytes: &[u8]) -> Result<bool> {
        while self.rest().first().is_some_and(|first| bytes.contains(first)) {
            self.advance_in_line(1)?;
        }
        Ok(!self.rest().is_empty())
    }

    fn read_ahead(&mut self, more: usize) -> Result<()> {
        let Some(source) = &mut self.source else { return Ok(()) };
        self.ahead.drain(..std::mem::take(&mut self.at));
        let read = source.take(more as u64).read_to_end(&mut self.ahead).map_err(|cause| {
            error!(Io, "{}: the file is damaged or unreadable: {cause}", self.name)
        })?;
        self.source.take_if(|_| read < more);
        Ok(())
    }
}
