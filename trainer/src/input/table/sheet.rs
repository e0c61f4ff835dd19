//! A sheet of an .xlsx workbook.

use std::fs::File;
use std::io::{BufReader, Write};
use std::rc::Rc;

use calamine::{DataRef, Reader, Xlsx, XlsxError};

use super::open::{Opener, guarded};
use super::value::{Value, spell_float};
use super::{Origin, Table};
use crate::message::Result;

/// A spreadsheet keeps 15 digits of a number.
const EXACT: f64 = 1e15;

pub fn open(origin: Rc<Origin>, file: File, opener: &mut Opener) -> Result<()> {
    let mut workbook = guarded(&origin, || Xlsx::new(BufReader::new(file)))?;
    let mut names = workbook.sheet_names();
    names.retain(|name| {
        guarded(&origin, || {
            Ok::<_, XlsxError>(workbook.worksheet_cells_reader(name)?.next_cell()?.is_some())
        })
        .is_ok_and(|has_cells| has_cells)
    });
    let name = &names[opener.choose(&origin.name, &names, "sheet")?];
    let mut cells = guarded(&origin, || workbook.worksheet_cells_reader(name))?;
    let mut next = guarded(&origin, || cells.next_cell())?;
    let above = opener.hints.skip_rows.unwrap_or(0);
    let mut table = Table::new(origin.clone(), None, |batch, _| {
        batch.fill(|batch| {
            let Some((row, _)) = next.as_ref().map(|cell| cell.get_position()) else {
                return Ok(false);
            };
            let line = u64::from(row) + 1;
            while let Some(cell) = next.take_if(|cell| cell.get_position().0 == row) {
                if line > above && *cell.get_value() != DataRef::Empty {
                    while batch.checked_width(line)? < cell.get_position().1 as usize {
                        batch.fields.push(b"");
                    }
                    batch.fields.push_value(cell.get_value());
                }
                next = guarded(&origin, || cells.next_cell())?;
            }
            batch.end_row(line).map(|()| true)
        })
    })?;
    table.first.least_width = table.sample().map(|row| row.width()).max().unwrap_or(0);
    table.find_top(opener.hints);
    opener.visit(table)
}

impl Value for DataRef<'_> {
    fn spell(&self, out: &mut Vec<u8>) {
        match self {
            Self::Int(number) => number.spell(out),
            Self::Float(number) => spell_float(*number, EXACT, out),
            Self::Bool(truth) => truth.spell(out),
            Self::SharedString(text) => text.spell(out),
            Self::String(text) | Self::DateTimeIso(text) | Self::DurationIso(text) => {
                text.spell(out)
            }
            Self::DateTime(length) if length.is_duration() => {
                (length.as_f64() * 86_400.0).round().spell(out)
            }
            // A number outside the calendar is left as it is.
            Self::DateTime(time) if !(0.0..3e6).contains(&time.as_f64()) => {
                time.as_f64().spell(out)
            }
            Self::DateTime(time) => {
                let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
                if time.as_f64() >= 1.0 {
                    _ = write!(out, "{year}-{month:02}-{day:02} ");
                }
                _ = write!(out, "{hour:02}:{minute:02}:{second:02}.{milli:03}");
            }
            Self::Error(_) | Self::Empty => {}
        }
    }
}
