//! Rows that need no parser: a program's own, and what a device saved of its owner.

use std::rc::Rc;

use pocketrec_formats::history::Interaction;
use pocketrec_formats::owner::Saved;
use serde_json::{Value, json};

use super::fields::{EXACT_IN_F32, Fields};
use super::{Origin, Table};
use crate::message::{Result, counted, ensure};

/// Each row is an array of values.
pub fn rows<'a>(
    origin: Rc<Origin>,
    header: Vec<String>,
    rows: impl Iterator<Item = serde_json::Result<Value>> + 'a,
) -> Result<Table<'a>> {
    let (width, mut rows) = (header.len(), rows.zip(1..));
    Table::of_rows(origin, Some(header), move |batch| {
        let Some((row, line)) = rows.next() else { return Ok(false) };
        let row = row.map_err(|cause| batch.origin.unreadable(cause))?;
        let values = row.as_array().map_or(std::slice::from_ref(&row), Vec::as_slice);
        let (place, found) = (|| batch.origin.place(line), || counted(values.len(), "value"));
        ensure!(values.len() == width, Input, "{}: it has {}; expected {width}", place(), found());
        values.iter().for_each(|value| push(&mut batch.fields, value));
        batch.end_row(line).map(|()| true)
    })
}

fn push(fields: &mut Fields, value: &Value) {
    match (value, value.as_f64().filter(|_| value.is_f64())) {
        // It may have been an `f32`.
        (_, Some(number)) => fields.push_float(number, EXACT_IN_F32),
        (Value::Null, _) => fields.push_text(""),
        (Value::String(text), _) => fields.push_text(text),
        (Value::Array(values), _) => {
            let mut members = Fields::default();
            values.iter().for_each(|value| push(&mut members, value));
            fields.push_list(&members);
        }
        (other, _) => fields.push_text(other.to_string()),
    }
}

/// The user is named after the file. The columns are those that a split writes.
pub fn saved(origin: Rc<Origin>, bytes: &[u8]) -> Result<Table<'_>> {
    let saved = Saved::open(bytes).map_err(|cause| origin.unreadable(cause))?;
    let header = ["user", "item", "rating", "reaction", "count", "time"].map(String::from);
    let (user, mut step) = (origin.name.clone(), 0u64);
    let row = move |Interaction { id, rating, not_interested, count, steps }| {
        step += u64::from(steps);
        let reaction = if not_interested { "dislike" } else { "like" };
        Ok(json!([user, id, rating, reaction, count.max(1), step]))
    };
    rows(origin, header.into(), saved.events().map(row))
}
