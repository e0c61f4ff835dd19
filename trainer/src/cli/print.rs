//! An outcome in the chosen format, and notes.

use std::fmt::Display;
use std::io::{self, Write};

use serde_json::Value;

use super::{Format, Printer, spell};
use crate::jobs::{Outcome, Table};
use crate::message::{Result, to_json};

/// Prints a line. A reader that stops early, like `head`, is no failure.
pub fn text(line: &str) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Says something on standard error. If nobody can hear it, the work goes on.
pub fn note(text: impl Display) {
    _ = writeln!(io::stderr(), "{text}");
}

/// JSON is the record, CSV the table, and the view for reading the table and the lines. Each falls
/// back on what the outcome has.
pub fn outcome(outcome: &Outcome, printer: Printer) -> Result<()> {
    let lines = outcome.lines.iter().map(spell).collect::<Vec<_>>().join("\n");
    match (printer.format, &outcome.table, &outcome.record) {
        (Format::Json, _, Some(record)) => text(&to_json(record).map_err(io::Error::from)?),
        (format, Some(table), _) => {
            printer.finish(table)?;
            match format {
                _ if lines.is_empty() => {}
                Format::Table => text(&format!("\n{lines}"))?,
                _ => note(lines),
            }
            Ok(())
        }
        (Format::Table, ..) if !lines.is_empty() => text(&lines),
        (format, _, Some(record)) => Ok(printer.finish(&flattened(record, format))?),
        _ => Ok(()),
    }
}

/// A table of `key` and `value`, in which a nested key is `outer.inner`.
fn flattened(record: &Value, format: Format) -> Table {
    fn add(rows: &mut Vec<(String, String)>, key: String, value: &Value, format: Format) {
        let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        let text = match (value, value.as_f64().filter(|_| value.is_f64())) {
            (Value::Object(fields), _) => {
                let nested = fields.iter().map(|(field, value)| (format!("{key}.{field}"), value));
                return nested.for_each(|(key, value)| add(rows, key, value, format));
            }
            (Value::Array(values), _) => values.iter().map(word).collect::<Vec<_>>().join(", "),
            (Value::Null, _) => String::new(),
            (_, Some(figure)) if format == Format::Table => format!("{figure:.4}"),
            (_, Some(figure)) => figure.to_string(),
            _ => word(value),
        };
        rows.push((key, text));
    }
    let mut rows = Vec::new();
    for (key, value) in record.as_object().into_iter().flatten() {
        add(&mut rows, key.clone(), value, format);
    }
    Table::default()
        .texts("key", rows.iter().map(|row| Some(&row.0)))
        .texts("value", rows.iter().map(|row| Some(&row.1)))
}
