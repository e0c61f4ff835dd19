//! Finds a source's format from its content, and opens it.

use std::collections::VecDeque;
use std::io::{BufReader, Cursor};

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::delimited::Delimited;
use super::json::JsonLines;
use super::lines::{Lines, SAMPLE_BYTES};
use super::parquet::Parquet;
use super::{Hints, Need, Reader, Records, Row, SAMPLE_ROWS, top};
use crate::input::names;
use crate::input::source::{Content, NextRow, Source, Stream};
use crate::input::summary::Format;
use crate::input::value::Fields;
use crate::message::mention::ENCODING;
use crate::message::{Result, counted, ensure, error, for_terminal};

impl<'a> Records<'a> {
    /// Opens one file or a program's rows. Its sample is empty if it has no rows.
    pub fn open(source: Source<'a>, hints: &Hints) -> Result<Self> {
        let Source { name, content, partition } = source;
        let mut records = match content {
            Content::Path(path) => Self::open_stream(Stream::open(name, &path)?, hints)?,
            Content::Bytes(bytes) => {
                Self::open_stream(Stream::new(name, Cursor::new(bytes)), hints)?
            }
            Content::Rows(columns, next_row) => {
                let needs = vec![Need::Text; columns.len()];
                let reader = Memory { name: name.clone(), needs, rows: 0, next_row };
                let header = columns.iter().any(|name| !name.is_empty()).then_some(columns);
                Self::new(name, Format::Memory, header, Box::new(reader))?
            }
        };
        let is_new = |header: &[String], name| !header.iter().any(|own| names::same(own, name));
        for (name, value) in &partition {
            if records.header.as_ref().is_some_and(|header| is_new(header, name)) {
                records = records.with_constant(name, value);
            }
        }
        Ok(records)
    }

    fn open_stream(mut stream: Stream, hints: &Hints) -> Result<Self> {
        if stream.peek()?.starts_with(&[0x1f, 0x8b]) {
            stream.wrap(MultiGzDecoder::new);
            stream.file = None;
        }
        let (name, start) = (stream.name.clone(), stream.peek()?);
        if start.starts_with(b"PAR1") && start.iter().any(|byte| matches!(byte, 0 | 0x15)) {
            let reader = Parquet::open(stream)?;
            return Self::new(name, Format::Parquet, Some(reader.names()), Box::new(reader));
        }
        let encoding = hints.encoding.filter(|&encoding| encoding != UTF_8);
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
        stream.wrap(|bytes| decoder.build(bytes));
        ensure!(
            !stream.peek()?.contains(&0),
            Input,
            "{name}:1: this is not UTF-8 text, gzip or Parquet; unpack an archive, save a workbook as CSV, \
             or name the text's encoding with {ENCODING}"
        );

        let mut lines = Lines::new(&name, BufReader::with_capacity(1 << 16, stream.bytes));
        let start = lines.peek(SAMPLE_ROWS)?;
        let opens = |text: &[u8], marks: &[u8]| {
            text.iter().filter(|byte| !byte.is_ascii_whitespace()).take(2).eq(marks)
        };
        ensure!(
            !opens(&start, b"[{"),
            Input,
            "{name}:1: this is one JSON array; expected JSON Lines, an object on each line, as jq -c '.[]' writes"
        );
        // The second line counts too, so that a stray first line is reported as what it is.
        let second = start.split(|&byte| byte == b'\n').nth(1).unwrap_or_default().trim_ascii();
        if opens(&start, b"{\"")
            || opens(&start, b"{}")
            || (opens(second, b"{\"") && second.ends_with(b"}"))
        {
            let mut reader = JsonLines::new(lines);
            let sample = sample(&mut reader)?;
            let header = Some(reader.name_columns(hints));
            return Ok(Self::with_sample(
                name,
                Format::JsonLines,
                header,
                sample,
                Box::new(reader),
            ));
        }

        let separator = top::find_separator(&start, hints);
        let mut reader = Delimited::new(lines, separator);
        let mut sample = sample(&mut reader)?;
        let top = top::find_top(sample.make_contiguous(), hints);
        let header_row = top.header.and_then(|at| sample.remove(at));
        sample.drain(..top.titles);
        let header = header_row.as_ref().map(Row::texts);
        let records =
            Self::with_sample(name, Format::Text(separator), header, sample, Box::new(reader));
        Ok(Self { skipped: top.titles, header_row, is_ragged: true, ..records })
    }

    /// The same rows with one more column, which has one value.
    fn with_constant(mut self, name: &str, value: &str) -> Self {
        let mut reader =
            WithConstant { column: self.width, value: value.into(), inner: self.reader };
        self.sample.iter_mut().chain(&mut self.header_row).for_each(|row| reader.add_to(row));
        self.header.iter_mut().for_each(|header| header.push(name.into()));
        Self { width: self.width + 1, reader: Box::new(reader), ..self }
    }
}

/// A reader's first rows.
pub fn sample(reader: &mut dyn Reader) -> Result<VecDeque<Row>> {
    let (mut sample, mut bytes) = (VecDeque::new(), 0);
    while sample.len() < SAMPLE_ROWS && bytes < SAMPLE_BYTES {
        let mut row = Row::default();
        if !reader.next(&mut row)? {
            break;
        }
        bytes += row.text.len();
        sample.push_back(row);
    }
    Ok(sample)
}

/// A program's own rows.
struct Memory<'a> {
    name: String,
    /// `[columns]`
    needs: Vec<Need>,
    rows: u64,
    next_row: NextRow<'a>,
}

impl Reader for Memory<'_> {
    fn next(&mut self, row: &mut Row) -> Result<bool> {
        let Self { name, needs, rows, next_row } = self;
        *rows += 1;
        row.line = *rows;
        let found = next_row(&mut Fields { row, needs }).map_err(|cause| {
            error!(Io, "{name}, row {rows}: {}", for_terminal(&cause.to_string()))
        })?;
        let (values, width) = (row.width(), needs.len());
        ensure!(
            !found || values == width,
            Input,
            "{name}, row {rows}: it has {}; expected {width}, one for each column",
            counted(values, "value")
        );
        if !found {
            *next_row = Box::new(|_| Ok(false));
        }
        Ok(found)
    }

    fn need_only(&mut self, column: usize, need: Need) {
        self.needs.get_mut(column).into_iter().for_each(|own| *own = need);
    }
}

struct WithConstant<'a> {
    column: usize,
    value: String,
    inner: Box<dyn Reader + 'a>,
}

impl WithConstant<'_> {
    fn add_to(&mut self, row: &mut Row) {
        (row.width()..self.column).for_each(|_| row.push(b""));
        row.push(self.value.as_bytes());
        row.spans[self.column..].rotate_right(1);
    }
}

impl Reader for WithConstant<'_> {
    fn next(&mut self, row: &mut Row) -> Result<bool> {
        let found = self.inner.next(row)?;
        self.add_to(row);
        Ok(found)
    }

    fn need_only(&mut self, column: usize, need: Need) {
        self.inner.need_only(column, need);
    }

    fn late_names(&self) -> &[String] {
        self.inner.late_names()
    }
}
