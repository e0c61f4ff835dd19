//! Finds the separator, title and header of a table from its first rows.

use std::collections::BTreeMap;
use std::io::{BufReader, Cursor};

use super::delimited::{Delimited, Separator};
use super::lines::Lines;
use super::{Hints, Row};
use crate::input::{field, time};

/// How far down a header is looked for.
const TOP_ROWS: usize = 50;

/// The commonest number of fields above one, and how many rows have it.
pub fn usual_width(rows: &[Row]) -> (usize, usize) {
    let mut rows_by_width = BTreeMap::new();
    for width in rows.iter().map(|row| row.fields.len()).filter(|&width| width > 1) {
        *rows_by_width.entry(width).or_insert(0) += 1;
    }
    // A tie goes to the earlier row, so that an error points at the later one.
    let widths = rows.iter().rev().filter_map(|row| rows_by_width.get_key_value(&row.fields.len()));
    widths.max_by_key(|&(_, rows)| rows).map_or((1, 0), |(&width, &rows)| (width, rows))
}

fn known_names(row: &Row, hints: &Hints) -> usize {
    let mut names = row.texts();
    names.retain(|name| hints.knows(name));
    names.sort();
    names.dedup();
    names.len()
}

/// The separator that reveals a header, or else splits the most rows alike.
pub fn find_separator(start: &[u8], hints: &Hints) -> Separator {
    use Separator::{Bar, Colons, Comma, Semicolon, Spaces, Tab};
    let evidence = |separator: Separator| {
        let lines = Lines::new("", BufReader::new(Box::new(Cursor::new(start.to_vec()))));
        let mut reader = Delimited::new(lines, separator);
        let next = || {
            let mut row = Row::default();
            // A row that cannot be read is reported when the table itself is.
            reader.next(&mut row).is_ok_and(|found| found).then_some(row)
        };
        let rows: Vec<_> = std::iter::from_fn(next).collect();
        let (width, alike) = usual_width(&rows);
        let is_header = |at: usize| {
            known_names(&rows[at], hints) > 1
                && rows[at + 1..].iter().all(|row| row.fields.len() > 1 || alike > 1)
        };
        let has_header = (0..rows.len().min(TOP_ROWS)).any(is_header);
        // Titles, names and dates hold spaces, so spaces count only where nothing else splits most rows.
        let is_plain = separator != Spaces && alike > 0 && (has_header || 2 * alike >= rows.len());
        let is_rare_in_text = matches!(separator, Tab | Colons) && 10 * alike >= 9 * rows.len();
        (is_plain, has_header, is_rare_in_text && alike > 0, alike, width, separator)
    };
    let best = [Spaces, Bar, Comma, Semicolon, Colons, Tab].into_iter().map(evidence).max();
    best.filter(|best| best.3 > 0).map_or(Comma, |best| best.5)
}

/// What stands above the data.
pub struct Top {
    /// How many rows at the top are a title.
    pub titles: usize,
    /// Which row names the columns.
    pub header: Option<usize>,
}

pub fn find_top(rows: &[Row], hints: &Hints) -> Top {
    let width = usual_width(rows).0;
    let top = &rows[..rows.len().min(TOP_ROWS)];
    let is_named = |row: &Row| known_names(row, hints) > 1 && !row.filled().any(is_value);
    let named = top
        .iter()
        .position(|row| row.fields.len() == width && is_named(row))
        .or_else(|| top.iter().position(is_named));
    if let Some(header) = named.filter(|_| hints.header != Some(false)) {
        // Sorting a file moves its header down among the data.
        let below = rows.get(header + 1);
        let is_data = |row: &Row| below.is_some_and(|below| is_shaped_like(row, below));
        let titles = header - rows[..header].iter().rev().take_while(|row| is_data(row)).count();
        return Top { titles, header: Some(header) };
    }

    let is_title = |row: &Row| {
        let is_ragged =
            row.fields.len() != width || (row.filled().count() == 1 && !row.get(0).is_empty());
        let opens_with_words = !is_value(row.get(0))
            && (row.filled().count() == 1 || !row.filled().all(is_word_or_value));
        is_ragged
            && (opens_with_words || row.get(0).starts_with(b"#") || row.fields.len() > width + 1)
    };
    let titles = top.iter().position(|row| !is_title(row)).unwrap_or(0);
    let has_header =
        hints.header.unwrap_or_else(|| stands_out(&rows[titles], &rows[titles + 1..], hints));
    Top { titles, header: has_header.then_some(titles) }
}

/// Whether this is a number or a date, which no column is called.
fn is_value(text: &[u8]) -> bool {
    field::number(text, field::Numbers::Either).is_some() || time::is_time(text)
}

fn is_word_or_value(text: &[u8]) -> bool {
    !text.contains(&b' ') || is_value(text)
}

fn is_shaped_like(row: &Row, other: &Row) -> bool {
    let kind = |text: &[u8]| {
        (text.is_empty(), is_value(text), text.ends_with(b":") || text.starts_with(b"#"))
    };
    row.fields.iter().map(kind).eq(other.fields.iter().map(kind))
}

/// Whether a row with at most one familiar name is a header all the same.
fn stands_out(first: &Row, rest: &[Row], hints: &Hints) -> bool {
    let names = first.texts();
    if names.iter().any(|name| hints.asks_for(name)) {
        return true;
    }
    let heads = |(column, name): (usize, &String)| {
        let below =
            || rest.iter().map(|row| row.get(column)).filter(|text| !field::is_missing(text));
        let heads_values = !field::is_missing(name.as_bytes())
            && below().next().is_some()
            && below().all(is_value);
        // A second column may well hold an item called "book" or "title".
        heads_values
            || (column == 0 && hints.knows(name) && below().all(|text| text != name.as_bytes()))
    };
    !first.filled().any(is_value) && names.iter().enumerate().any(heads)
}
