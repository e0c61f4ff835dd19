//! A table as aligned text, CSV or JSON, printed a part at a time.

use std::fmt::Write as _;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::ops::ControlFlow;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use unicode_width::UnicodeWidthStr;

use super::Format;
use crate::jobs::Table;
use crate::message::{for_spreadsheet, for_terminal, to_json};

/// One long title must not push every other row off the screen.
const MOST_PADDING: usize = 80;

/// Prints one table to standard output. Text stays text in every format.
pub struct Printer {
    pub(super) format: Format,
    /// How many rows have been written, once the header has.
    written: Option<usize>,
    /// The aligned table's columns. They only widen, as later rows come.
    widths: Vec<usize>,
}

impl Printer {
    /// One that has printed nothing.
    pub fn new(format: Format) -> Self {
        Self { format, written: None, widths: Vec::new() }
    }

    /// Prints the last rows, and ends the table.
    pub fn finish(mut self, rows: &Table) -> io::Result<()> {
        self.print(rows, true).map(drop)
    }

    /// It breaks once the reader has stopped, as `head` does, which is no failure.
    pub(super) fn print(&mut self, rows: &Table, is_last: bool) -> io::Result<ControlFlow<()>> {
        let out = io::stdout().lock();
        match self.write(rows, is_last, out.is_terminal(), out) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(ControlFlow::Break(())),
            written => written.map(ControlFlow::Continue),
        }
    }

    fn write(
        &mut self,
        table: &Table,
        is_last: bool,
        on_terminal: bool,
        out: impl Write,
    ) -> io::Result<()> {
        let (mut out, rows) = (BufWriter::with_capacity(1 << 16, out), table.0[0].1.len());
        match self.format {
            Format::Csv => self.write_csv(table, rows, on_terminal, &mut out)?,
            Format::Json => self.write_json(table, rows, is_last, &mut out)?,
            _ => self.write_aligned(table, rows, &mut out)?,
        }
        *self.written.get_or_insert(0) += rows;
        out.flush()
    }

    /// Spells one cell into `text`, which is reused to spare an allocation for each cell.
    fn spell<'a>(&self, column: &ArrayRef, row: usize, text: &'a mut String) -> &'a str {
        let float = || column.as_primitive::<Float64Type>().value(row);
        let score = || column.as_primitive::<Float32Type>().value(row);
        let string = || column.as_string::<i64>().value(row);
        text.clear();
        let spelled = match (column.is_valid(row).then(|| column.data_type()), self.format) {
            (None, Format::Json) => text.write_str("null"),
            (None, _) => Ok(()),
            (Some(DataType::Int64), _) => {
                write!(text, "{}", column.as_primitive::<Int64Type>().value(row))
            }
            (Some(DataType::Float64), Format::Table) => write!(text, "{:.4}", float()),
            (Some(DataType::Float32), Format::Table) => write!(text, "{:.4}", score()),
            (Some(DataType::Float64), _) => write!(text, "{}", float()),
            (Some(DataType::Float32), _) => write!(text, "{}", score()),
            (_, Format::Csv) => text.write_str(&for_spreadsheet(string())),
            (_, Format::Json) => text.write_str(&to_json(string()).expect("text is JSON")),
            _ => text.write_str(&for_terminal(string())),
        };
        spelled.expect("a string takes any text");
        text
    }

    fn write_csv(
        &self,
        table: &Table,
        rows: usize,
        on_terminal: bool,
        out: impl Write,
    ) -> io::Result<()> {
        // The csv crate's own conversion would hide a broken pipe's kind.
        let plain = |error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        };
        let (mut out, mut text) = (csv::Writer::from_writer(out), String::new());
        if self.written.is_none() {
            out.write_record(table.0.iter().map(|(name, _)| name)).map_err(plain)?;
        }
        for row in 0..rows {
            for (_, column) in &table.0 {
                let field = self.spell(column, row, &mut text);
                let field = if on_terminal { for_terminal(field) } else { field.into() };
                out.write_field(field.as_bytes()).map_err(plain)?;
            }
            out.write_record(None::<&[u8]>).map_err(plain)?;
        }
        out.flush()
    }

    fn write_json(
        &self,
        table: &Table,
        rows: usize,
        is_last: bool,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let mut text = String::new();
        out.write_all(if self.written.is_none() { b"[" } else { b"" })?;
        for row in 0..rows {
            let mut before = if self.written.unwrap_or(0) + row == 0 { "\n{" } else { ",\n{" };
            for (name, column) in &table.0 {
                write!(out, "{before}\"{name}\":{}", self.spell(column, row, &mut text))?;
                before = ",";
            }
            out.write_all(b"}")?;
        }
        out.write_all(if is_last { b"\n]\n" } else { b"" })
    }

    fn write_aligned(
        &mut self,
        table: &Table,
        rows: usize,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let (mut text, mut line) = (String::new(), String::new());
        self.widths.resize(table.0.len(), 0);
        for (at, (name, column)) in table.0.iter().enumerate() {
            let widest = (0..rows).map(|row| self.spell(column, row, &mut text).width());
            let widest = widest.fold(name.width(), usize::max).min(MOST_PADDING);
            self.widths[at] = self.widths[at].max(widest);
        }
        let header = self.written.is_none().then_some(None);
        for row in header.into_iter().chain((0..rows).map(Some)) {
            line.clear();
            for ((name, column), width) in table.0.iter().zip(&self.widths) {
                let cell = row.map_or(name.as_str(), |row| self.spell(column, row, &mut text));
                let gap = width.saturating_sub(cell.width());
                let before = if column.data_type().is_numeric() { gap } else { 0 };
                line.extend(std::iter::repeat_n(' ', before));
                line.push_str(cell);
                line.extend(std::iter::repeat_n(' ', gap - before + 2));
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(format: Format, parts: &[Table]) -> String {
        let (mut printer, mut out) = (Printer::new(format), Vec::new());
        for (at, part) in parts.iter().enumerate() {
            printer.write(part, at + 1 == parts.len(), false, &mut out).unwrap();
        }
        String::from_utf8(out).unwrap()
    }

    fn awkward(format: Format) -> String {
        let table = Table::default()
            .texts("item", ["@a,\x1b", "日本", "007"].into_iter().map(Some))
            .counts("rank", [1, 10, 3].into_iter())
            .singles("score", [0.1, f32::NAN, -2.5].into_iter());
        written(format, &[table])
    }

    #[test]
    fn aligned_columns_count_screen_cells() {
        let lines = [
            "item       rank    score",
            r"@a,\u{1b}     1   0.1000",
            "日本         10",
            "007           3  -2.5000",
        ];
        assert_eq!(awkward(Format::Table).lines().collect::<Vec<_>>(), lines);
    }

    #[test]
    fn csv_guards_text_and_leaves_numbers() {
        let expected = "item,rank,score\n\"'@a,\x1b\",1,0.1\n日本,10,\n007,3,-2.5\n";
        assert_eq!(awkward(Format::Csv), expected);
    }

    #[test]
    fn a_table_in_parts_is_the_same_table() {
        let of = |ids: &[&str]| Table::default().texts("item", ids.iter().map(Some));
        for format in [Format::Table, Format::Csv, Format::Json] {
            let parts = [of(&[]), of(&["tea"]), of(&["jam"]), of(&[])];
            assert_eq!(written(format, &[of(&["tea", "jam"])]), written(format, &parts));
        }
    }

    #[test]
    fn json_keeps_types() {
        let expected = serde_json::json!([
            {"item": "@a,\x1b", "rank": 1, "score": 0.1},
            {"item": "日本", "rank": 10, "score": null},
            {"item": "007", "rank": 3, "score": -2.5},
        ]);
        let found: serde_json::Value = serde_json::from_str(&awkward(Format::Json)).unwrap();
        assert_eq!(found, expected);
    }
}
