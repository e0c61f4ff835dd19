//! A sheet of an .xlsx workbook.

use std::fs::File;
use std::io::BufReader;
use std::rc::Rc;

use calamine::{DataRef, Reader, Xlsx, XlsxError};

use super::fields::Fields;
use super::open::{Opener, guarded};
use super::{Origin, Table};
use crate::message::Result;

/// A spreadsheet keeps 15 digits of a number.
const EXACT: f64 = 1e15;

pub fn open(origin: Rc<Origin>, file: File, opener: &mut Opener) -> Result<()> {
    let mut workbook = guarded(&origin, || Xlsx::new(BufReader::new(file)))?;
    let mut names = workbook.sheet_names();
    let mut has_cells = |name: &str| {
        Ok::<_, XlsxError>(workbook.worksheet_cells_reader(name)?.next_cell()?.is_some())
    };
    names.retain(|name| guarded(&origin, || has_cells(name)) == Ok(true));
    let name = &names[opener.choose(&origin.name, &names, "sheet")?];
    let mut cells = guarded(&origin, || workbook.worksheet_cells_reader(name))?;
    let mut next = guarded(&origin, || cells.next_cell())?;
    let above = opener.hints.skip_rows.unwrap_or(0);
    let mut table = Table::of_rows(origin.clone(), None, |batch| {
        let Some(row) = next.as_ref().map(|cell| cell.get_position().0) else { return Ok(false) };
        let line = u64::from(row) + 1;
        while let Some(cell) = next.take_if(|cell| cell.get_position().0 == row) {
            if line > above && *cell.get_value() != DataRef::Empty {
                while batch.checked_width(line)? < cell.get_position().1 as usize {
                    batch.fields.push_text("");
                }
                push(&mut batch.fields, cell.get_value());
            }
            next = guarded(&origin, || cells.next_cell())?;
        }
        batch.end_row(line).map(|()| true)
    })?;
    table.first.least_width = table.sample().map(|row| row.width()).max().unwrap_or(0);
    table.find_top(opener.hints);
    opener.visit(table)
}

fn push(fields: &mut Fields, cell: &DataRef) {
    use DataRef::*;
    match cell {
        Int(number) => fields.push_integer(*number),
        Float(number) => fields.push_float(*number, EXACT),
        Bool(truth) => fields.push_text(truth.to_string()),
        SharedString(text) => fields.push_text(text),
        String(text) | DateTimeIso(text) | DurationIso(text) => fields.push_text(text),
        DateTime(length) if length.is_duration() => {
            fields.push_float((length.as_f64() * 86_400.0).round(), EXACT)
        }
        DateTime(time) if (0.0..3e6).contains(&time.as_f64()) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let date = (time.as_f64() >= 1.0).then(|| format!("{year}-{month:02}-{day:02}"));
            let date = date.unwrap_or_default();
            fields.push_text(format!("{date} {hour:02}:{minute:02}:{second:02}.{milli:03}"))
        }
        // A number outside the calendar is left as it is.
        DateTime(time) => fields.push_float(time.as_f64(), EXACT),
        Error(_) | Empty => fields.push_text(""),
    }
}
