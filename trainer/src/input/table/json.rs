//! JSON objects, on lines or in one array. Nested keys become `outer.inner`, and numbers keep
//! their spelling.

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde::de::{Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::text::Text;
use super::{Batch, Format, Hints, Origin, Table};
use crate::data::Interner;
use crate::input::field::LIST_MARK;
use crate::input::{MAX_COLUMNS, MAX_ID_BYTES, MAX_ROW_BYTES, names};
use crate::message::{Result, ensure, error, for_terminal};

/// Objects nested deeper than this hold no columns.
const MAX_DEPTH: usize = 4;

/// The kind of JSON that some text is, if it is any. The second line counts too, so that a stray
/// first line is reported as what it is.
pub fn format_of(text: &[u8]) -> Option<Format> {
    let opens = |text: &[u8], marks: &[u8]| {
        text.iter().filter(|byte| !byte.is_ascii_whitespace()).take(2).eq(marks)
    };
    let second = text.split(|&byte| byte == b'\n').nth(1).unwrap_or_default().trim_ascii();
    let has_object = opens(text, b"{\"")
        || opens(text, b"{}")
        || opens(second, b"{\"") && second.ends_with(b"}");
    let is_array = opens(text, b"[{") || opens(text, b"[]");
    if is_array { Some(Format::JsonArray) } else { has_object.then_some(Format::JsonLines) }
}

pub fn open<'a>(origin: Rc<Origin>, text: Text<'a>, hints: &Hints) -> Result<Table<'a>> {
    let mut objects = Objects { text, row: Members::default(), count: 0, is_open: false };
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
    text: Text<'a>,
    row: Members,
    count: u64,
    /// Whether an array has begun and not ended.
    is_open: bool,
}

impl Objects<'_> {
    fn add_row(&mut self, batch: &mut Batch) -> Result<bool> {
        let (Self { text, row, count, is_open }, origin) = (self, &batch.origin);
        if !text.skip(b" \t\r\n,")? {
            ensure!(!*is_open, Input, "{}: the array is cut short", origin.name);
            return Ok(false);
        }
        let is_array = origin.format == Format::JsonArray;
        if is_array && text.rest()[0] == if *is_open { b']' } else { b'[' } {
            *is_open = !*is_open;
            return text.advance(1).map(|()| true);
        }
        *count += 1;
        let line = if is_array { *count } else { text.line };
        let mut length = row.parse(text.rest());
        if length.is_err() {
            text.show_longest_row()?;
            length = row.parse(text.rest()).or_else(|_| {
                text.replace_rest(without_nan(text.rest()));
                row.parse(text.rest())
            });
        }
        let length = length.map_err(|cause| {
            if cause.is_eof() && text.rest().len() > MAX_ROW_BYTES {
                return origin.row_too_long(line);
            }
            let (place, cause) =
                (origin.place(line), cause.to_string().replace("line 1 column", "byte"));
            error!(
                Input,
                "{place}: {}; expected a whole JSON object for each row, in UTF-8",
                for_terminal(&cause)
            )
        })?;
        text.advance(length)?;
        row.values.iter().for_each(|value| batch.fields.push_text(value));
        batch.end_row(line).map(|()| true)
    }
}

/// Python writes `NaN` and `Infinity`, which JSON does not have. Outside strings, this makes them
/// null and a number that is too large.
fn without_nan(text: &[u8]) -> Vec<u8> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s-u)"(?:[^"\\]|\\.)*"?|NaN|Infinity"#).expect("it is valid")
    });
    let mended = |token: &Captures| match &token[0] {
        b"NaN" => b"null".to_vec(),
        b"Infinity" => b"1e999".to_vec(),
        string => string.to_vec(),
    };
    TOKEN.replace_all(text, mended).into()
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
    /// Reads the object that starts some text, and gives its length.
    fn parse(&mut self, text: &[u8]) -> serde_json::Result<usize> {
        self.values.iter_mut().for_each(Vec::clear);
        self.lengths.fill(0);
        let mut json = serde_json::Deserializer::from_slice(text);
        json.deserialize_map(Object(self, Path("", 0, None)))?;
        Ok(json.into_iter::<IgnoredAny>().byte_offset())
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
                    Some(Ok(Bytes(text))) => field.extend_from_slice(&text),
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
struct Bytes<'a>(#[serde(borrow)] Cow<'a, [u8]>);

struct Object<'a>(&'a mut Members, Path<'a>);

impl<'de> Visitor<'de> for Object<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let Self(row, Path(outer, depth, place)) = self;
        while let Some((Bytes(key), value)) = members.next_entry::<Bytes, &RawValue>()? {
            let key = String::from_utf8_lossy(&key);
            let name = if depth == 0 { key } else { format!("{outer}.{key}").into() };
            row.visit(value, Path(&name, depth, place)).map_err(A::Error::custom)?;
        }
        Ok(())
    }
}
