//! JSON objects, on lines or in one array. Nested keys become `outer.inner`, and numbers keep
//! their spelling.

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;

use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::text::Lines;
use super::{Batch, Format, Hints, Origin, Table};
use crate::data::Interner;
use crate::input::field::{self, LIST_MARK};
use crate::input::{MAX_COLUMNS, MAX_ID_BYTES, names};
use crate::message::{Result, ensure, error, for_terminal};

/// Objects nested deeper than this hold no columns.
const MAX_DEPTH: usize = 4;

pub fn open<'a>(origin: Rc<Origin>, lines: Lines<'a>, hints: &Hints) -> Result<Table<'a>> {
    let mut objects =
        Objects { lines, text: Vec::new(), row: Members::default(), is_closed: false };
    let mut promised: Vec<_> = hints.names.iter().map(|&name| name.to_owned()).collect();
    let mut table = Table::new(origin, None, move |batch, _| {
        let known = objects.row.values.len();
        batch.fill(|batch| objects.add_row(batch))?;
        // An option may promise a key that comes only further down.
        for name in promised.drain(..) {
            if !objects.row.names.ids.iter().any(|own| names::same(own, &name)) {
                objects.row.column(&name);
            }
        }
        objects.row.is_settled = true;
        batch.new_names = objects.row.names.ids.iter().skip(known).map(String::from).collect();
        Ok(())
    })?;
    table.width = table.first.new_names.len();
    table.header = Some(std::mem::take(&mut table.first.new_names));
    Ok(table)
}

struct Objects<'a> {
    lines: Lines<'a>,
    text: Vec<u8>,
    row: Members,
    /// Whether an array's end has been read.
    is_closed: bool,
}

impl Objects<'_> {
    fn add_row(&mut self, batch: &mut Batch) -> Result<bool> {
        let Self { lines, text, row, is_closed } = self;
        text.clear();
        let object = if batch.origin.format == Format::JsonArray {
            let (mut depth, mut strings) = (0, Strings::default());
            let mut closes = |&byte: &u8| {
                let is_code = !strings.hold(byte);
                depth += i32::from(is_code && byte == b'{') - i32::from(is_code && byte == b'}');
                is_code && byte == b'}' && depth == 0
            };
            let found = lines.append_until(text, |piece| piece.iter().position(&mut closes))?;
            ensure!(found || *is_closed, Input, "{}: the array is cut short", batch.origin.name);
            let member = text.trim_ascii().get(1..).unwrap_or_default();
            *is_closed |= member.trim_ascii().is_empty() && text.contains(&b']')
                || member.trim_ascii() == b"]";
            if *is_closed {
                return Ok(false);
            }
            member
        } else if lines.append(text)? {
            field::trim(text)
        } else {
            return Ok(false);
        };
        if !object.is_empty() {
            row.parse(object).or_else(|_| row.parse(&without_nan(object))).map_err(|cause| {
                let (place, cause) = (
                    batch.origin.place(lines.number),
                    cause.to_string().replace("line 1 column", "byte"),
                );
                error!(
                    Input,
                    "{place}: {}; expected a whole JSON object for each row, in UTF-8",
                    for_terminal(&cause)
                )
            })?;
            row.values.iter().for_each(|value| batch.fields.push(value));
            batch.end_row(lines.number)?;
        }
        Ok(true)
    }
}

/// Follows JSON's strings, byte by byte.
#[derive(Default)]
struct Strings {
    is_open: bool,
    is_escaped: bool,
}

impl Strings {
    /// Whether the next byte is in one.
    fn hold(&mut self, byte: u8) -> bool {
        self.is_open ^= byte == b'"' && !self.is_escaped;
        self.is_escaped = byte == b'\\' && !self.is_escaped;
        self.is_open
    }
}

/// Python writes `NaN` and `Infinity`, which JSON does not have. This makes them null and a number
/// that is too large.
fn without_nan(mut text: &[u8]) -> Vec<u8> {
    let (mut mended, mut strings) = (Vec::new(), Strings::default());
    while let Some(first) = text.get(..1) {
        let is_code = !strings.hold(first[0]);
        let words = [(&b"NaN"[..], &b"null"[..]), (b"Infinity", b"1e999")];
        let (old, new) = words
            .into_iter()
            .find(|word| is_code && text.starts_with(word.0))
            .unwrap_or((first, first));
        mended.extend_from_slice(new);
        text = &text[old.len()..];
    }
    mended
}

/// One object's values.
#[derive(Default)]
struct Members {
    /// Every key so far, in order of first appearance.
    names: Interner,
    /// `[names]`
    values: Vec<Vec<u8>>,
    /// `[names]`: how many members each has, where it is a list.
    lengths: Vec<usize>,
    /// Whether the columns have been chosen. After that only a familiar key is worth noting.
    is_settled: bool,
}

/// Where a value is: its key, how deeply it is nested, and its place in any list.
#[derive(Clone, Copy)]
struct Path<'a>(&'a str, usize, Option<usize>);

impl Members {
    fn parse(&mut self, text: &[u8]) -> serde_json::Result<()> {
        self.values.iter_mut().for_each(Vec::clear);
        self.lengths.fill(0);
        let mut json = serde_json::Deserializer::from_slice(text);
        json.deserialize_map(Object(self, Path("", 0, None)))?;
        json.end()
    }

    /// A key's column. One more than the limit is kept, so that the row is refused.
    fn column(&mut self, name: &str) -> Option<usize> {
        let found = self.names.find(name.as_bytes()).or_else(|| {
            let is_wanted =
                !self.is_settled || names::is_known(name) || names::suggests_feedback(name);
            (is_wanted && self.values.len() <= MAX_COLUMNS).then(|| {
                self.values.push(Vec::new());
                self.lengths.push(0);
                self.names.add(name)
            })
        });
        found.map(|column| column as usize)
    }

    fn visit(
        &mut self,
        value: &RawValue,
        Path(name, depth, place): Path,
    ) -> serde_json::Result<()> {
        let json = value.get();
        match json.as_bytes()[0] {
            b'{' | b'[' if depth >= MAX_DEPTH || name.len() > MAX_ID_BYTES => {}
            b'{' => value.deserialize_map(Object(self, Path(name, depth + 1, place)))?,
            b'[' => {
                for (at, member) in
                    serde_json::from_str::<Vec<&RawValue>>(json)?.into_iter().enumerate()
                {
                    self.visit(member, Path(name, depth + 1, place.or(Some(at))))?;
                }
            }
            first => {
                let Some(column) = self.column(name) else { return Ok(()) };
                let (field, length) = (&mut self.values[column], &mut self.lengths[column]);
                // The lists that one list of objects gives stay in step where an object lacks a key.
                let marks =
                    place.map_or(0, |place| (place.min(1024) + 1).saturating_sub(*length).max(1));
                field.resize(if marks > 0 { field.len() + marks } else { 0 }, LIST_MARK);
                *length += marks;
                // As bytes, so that half a surrogate pair matters only in a column that is used.
                match (first == b'"').then(|| serde_json::from_str(json)) {
                    Some(Ok(Text(text))) => field.extend_from_slice(&text),
                    _ if json == "null" => {}
                    _ => field.extend_from_slice(json.as_bytes()),
                }
            }
        }
        Ok(())
    }
}

/// A string's bytes, borrowed where it has no escapes.
#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, [u8]>);

struct Object<'a>(&'a mut Members, Path<'a>);

impl<'de> Visitor<'de> for Object<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let Self(row, Path(outer, depth, place)) = self;
        while let Some((Text(key), value)) = members.next_entry::<Text, &RawValue>()? {
            let key = String::from_utf8_lossy(&key);
            let name = if depth == 0 { key } else { format!("{outer}.{key}").into() };
            row.visit(value, Path(&name, depth, place)).map_err(A::Error::custom)?;
        }
        Ok(())
    }
}
