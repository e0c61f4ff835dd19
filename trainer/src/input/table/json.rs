//! JSON Lines as a table. Nested keys become `outer.inner`, and numbers keep their spelling.

use std::borrow::Cow;
use std::fmt;

use anyhow::{Result, anyhow};
use hashbrown::HashMap;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::lines::Lines;
use super::{Hints, LIST_MARK, Row};
use crate::input::{MAX_COLUMNS, MAX_ID_BYTES, field, names};

/// Objects nested deeper than this hold no columns.
const MAX_DEPTH: usize = 4;

pub struct JsonLines {
    /// Every key so far, in order of first appearance.
    pub names: Vec<String>,
    columns: HashMap<String, usize>,
    /// Set once the columns are chosen. After that only a familiar key is worth noting.
    settled: bool,
    lines: Lines,
    line: Vec<u8>,
    /// `[names]`: the current row.
    values: Vec<Vec<u8>>,
}

impl JsonLines {
    pub fn new(lines: Lines) -> Self {
        Self {
            names: Vec::new(),
            columns: HashMap::new(),
            settled: false,
            lines,
            line: Vec::new(),
            values: Vec::new(),
        }
    }

    /// Fixes the columns: the keys so far, and any that an option promises further down.
    pub fn name_columns(&mut self, hints: &Hints) -> Vec<String> {
        for asked in hints.names() {
            if !self.names.iter().any(|name| names::same(name, asked)) {
                self.add_column(asked);
            }
        }
        self.settled = true;
        self.names.clone()
    }

    fn add_column(&mut self, name: &str) -> usize {
        self.columns.insert(name.to_owned(), self.names.len());
        self.names.push(name.to_owned());
        self.values.push(Vec::new());
        self.names.len() - 1
    }

    pub fn next(&mut self, row: &mut Row) -> Result<bool> {
        let mut line = std::mem::take(&mut self.line);
        line.clear();
        while field::trim(&line).is_empty() {
            line.clear();
            if !self.lines.append(&mut line)? {
                return Ok(false);
            }
        }
        row.line = self.lines.number;
        self.values.iter_mut().for_each(Vec::clear);
        let mut json = serde_json::Deserializer::from_slice(field::trim(&line));
        json.deserialize_map(Object { table: self, path: "", depth: 0 })
            .and_then(|()| json.end())
            .map_err(|error| {
                let cause = error.to_string().replace("at line 1 column", "at byte");
                anyhow!(
                    "{}: {cause}; expected one whole JSON object on each line, in UTF-8",
                    self.lines.place(row.line)
                )
            })?;
        self.values.iter().for_each(|value| row.fields.push_field(field::trim(value)));
        self.line = line;
        Ok(true)
    }

    fn set(&mut self, name: &str, json: &str) -> serde_json::Result<()> {
        let column = match self.columns.get(name) {
            Some(&column) => column,
            None if self.settled && !names::is_known(name) => return Ok(()),
            None if self.names.len() < MAX_COLUMNS => self.add_column(name),
            None => {
                return Err(Error::custom(format!(
                    "there are more than the limit of {MAX_COLUMNS} keys"
                )));
            }
        };
        let value = &mut self.values[column];
        value.clear();
        if json.starts_with('[') {
            for member in serde_json::from_str::<Vec<&RawValue>>(json)? {
                value.push(LIST_MARK);
                append_scalar(member.get(), value);
            }
        } else {
            append_scalar(json, value);
        }
        Ok(())
    }
}

fn append_scalar(json: &str, value: &mut Vec<u8>) {
    // As bytes, so that half a surrogate pair matters only in a column that is used.
    match json.starts_with('"').then(|| serde_json::from_str(json)) {
        Some(Ok(Text(text))) => value.extend_from_slice(&text),
        _ if json == "null" => {}
        _ => value.extend_from_slice(json.as_bytes()),
    }
}

/// A string's bytes, borrowed where it has no escapes.
#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, [u8]>);

/// Puts an object's members into the current row.
struct Object<'a> {
    table: &'a mut JsonLines,
    path: &'a str,
    depth: usize,
}

impl<'de> Visitor<'de> for Object<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some((Text(key), value)) = members.next_entry::<Text, &RawValue>()? {
            let key = String::from_utf8_lossy(&key);
            let name = if self.depth == 0 { key } else { format!("{}.{key}", self.path).into() };
            let done = if !value.get().starts_with('{') {
                self.table.set(&name, value.get())
            } else if self.depth < MAX_DEPTH && name.len() <= MAX_ID_BYTES {
                value.deserialize_map(Object {
                    table: self.table,
                    path: &name,
                    depth: self.depth + 1,
                })
            } else {
                Ok(())
            };
            done.map_err(A::Error::custom)?;
        }
        Ok(())
    }
}
