//! Finds the separator, title and header of a text file or a sheet, where no option gives them.

use std::collections::BTreeMap;

use super::delimited::{Delimited, Separator};
use super::text::Text;
use super::{Batch, Format, Hints, Holds, Origin, Row, SAMPLE_ROWS, Table};
use crate::input::field::{self, Numbers};
use crate::input::summary::Role;
use crate::input::{names, time};

/// How far down a header is looked for.
const TOP_ROWS: usize = 50;
/// Above a header, more rows than this with the data's shape are data.
const MOST_TITLES_LIKE_DATA: usize = 4;

/// The commonest number of fields above one, and how many rows have it. A tie goes to the earlier
/// row, so that an error points at the later one.
pub fn usual_width<'b>(rows: impl Iterator<Item = Row<'b>>) -> (usize, usize) {
    let mut found = BTreeMap::new();
    for row in rows.take(SAMPLE_ROWS).filter(|row| row.width() > 1) {
        found.entry(row.width()).or_insert((0, usize::MAX - row.at)).0 += 1;
    }
    found
        .into_iter()
        .max_by_key(|&(_, rows)| rows)
        .map_or((1, 0), |(width, (rows, _))| (width, rows))
}

impl Hints<'_> {
    fn asks_for(&self, name: &str) -> bool {
        self.names.iter().any(|asked| names::same(asked, name))
    }

    /// Whether this is a name that we would look for in a header.
    fn knows(&self, name: &str) -> bool {
        names::is_known(name) || self.asks_for(name)
    }

    fn knows_several(&self, row: Row) -> bool {
        let mut known = row.texts().into_iter().filter(|name| self.knows(name));
        known.next().is_some_and(|first| known.any(|other| other != first))
    }

    fn names_item(&self, row: Row) -> bool {
        row.texts()
            .iter()
            .any(|name| Role::Item.fits(name) || Role::Id.fits(name) || self.asks_for(name))
    }
}

/// The separator that reveals a header, or else splits the most rows alike.
pub fn find_separator(text: &[u8], hints: &Hints) -> Separator {
    let lines = text.split_inclusive(|byte| b"\r\n".contains(byte));
    let mut filled = 0;
    let sample = lines.take_while(|line| {
        filled += usize::from(!line.trim_ascii().is_empty());
        filled <= SAMPLE_ROWS
    });
    let top = &text[..sample.map(<[u8]>::len).sum()];
    let [spaces, bar, comma, semicolon, tab] = b" |,;\t".map(Separator::Mark);
    let evidence = |&separator: &Separator| {
        let origin = Origin { format: Format::Text(separator), ..Origin::default() };
        let mut batch = Batch::new(origin.into());
        // A row that cannot be read is reported when the file itself is.
        let reader = Text::new("", top).map(|text| Delimited::new(text, separator));
        _ = reader.and_then(|mut reader| batch.fill(|batch| reader.add_row(batch)));
        let ((width, alike), rows) = (usual_width(batch.rows()), batch.rows().len());
        let header = batch.rows().take(TOP_ROWS).find(|&row| hints.knows_several(row));
        let is_regular = alike > 0 && 10 * alike >= 9 * rows;
        // Titles, names and dates hold spaces too, so spaces need better evidence than the rest.
        let (is_plain, has_header) = if separator == spaces {
            let has_header =
                header.is_some_and(|row| row.width() == width && hints.names_item(row));
            let is_number = |text: &[u8]| !text.ends_with(b",") && field::is_number(text);
            let are_numbers = width > 2 && batch.rows().flat_map(Row::filled).all(is_number);
            (is_regular && (has_header || are_numbers), has_header)
        } else {
            (alike > 0 && (header.is_some() || 2 * alike >= rows), header.is_some())
        };
        let is_rare_in_text = [tab, Separator::Colons].contains(&separator);
        (is_plain, has_header, is_rare_in_text && is_regular, alike, width)
    };
    // Of equals, the later one is chosen.
    let all =
        [spaces, bar, comma, semicolon, Separator::Colons, tab].map(|one| (evidence(&one), one));
    let Some(((is_plain, has_header, _, 1.., _), best)) = all.into_iter().max_by_key(|one| one.0)
    else {
        return comma;
    };
    let lines = || top.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
    let is_common = |one: &Separator| {
        4 * lines().filter(|line| line.contains(&one.bytes()[0])).count() >= lines().count()
    };
    let heads_ids =
        lines().next().is_some_and(|line| Role::Item.fits(&String::from_utf8_lossy(line)));
    match hints.holds {
        _ if has_header => best,
        // Names of items hold spaces, so anything else that is common parts a basket.
        Holds::Baskets => [tab, comma, semicolon, bar].into_iter().find(is_common).unwrap_or(best),
        _ if !is_plain && (heads_ids || hints.holds == Holds::Ids) => tab,
        _ => best,
    }
}

impl Table<'_> {
    /// Takes the title and the header off the first rows.
    pub(super) fn find_top(&mut self, hints: &Hints) {
        let rows: Vec<_> = self.sample().collect();
        if rows.is_empty() {
            return;
        }
        let top = Top { width: usual_width(self.sample()).0, rows: &rows, hints };
        let (titles, header) = match hints.holds {
            Holds::Matrix => top.of_matrix(),
            Holds::Baskets => top.of_baskets(),
            _ => top.of_columns(),
        };
        let header = header.or(Some(titles).filter(|_| hints.header.is_some()));
        let header = header.filter(|_| hints.header != Some(false));
        (self.header_line, self.header) =
            header.map(|at| (rows[at].line(), rows[at].texts())).unzip();
        header.map(|at| self.first.rows.remove(at));
        self.first.rows.drain(..titles);
        self.skipped = titles;
        self.width = self.header.as_ref().map_or_else(|| usual_width(self.sample()).0, Vec::len);
    }
}

/// Each method says how many rows are a title, and which one seems to be the header.
struct Top<'a> {
    rows: &'a [Row<'a>],
    width: usize,
    hints: &'a Hints<'a>,
}

impl Top<'_> {
    /// The first row that passes, unless an option has said where the table starts.
    fn first(&self, most: usize, passes: impl Fn(Row) -> bool) -> Option<usize> {
        let most = if self.hints.skip_rows.is_some() { 1 } else { most };
        self.rows.iter().take(most).position(|&row| passes(row))
    }

    fn of_columns(&self) -> (usize, Option<usize>) {
        let Self { rows, width, hints } = *self;
        let is_named = |row: Row| hints.knows_several(row) && !row.filled().any(is_value);
        // A header need not be as wide as the rows, which may be at fault; but then it must name the item.
        let named = self.first(TOP_ROWS, |row| row.width() == width && is_named(row));
        let named = named.or_else(|| {
            self.first(TOP_ROWS, |row| is_named(row) && !is_comment(row) && hints.names_item(row))
        });
        if let Some(header) = named.filter(|_| hints.header != Some(false)) {
            // Sorting a file moves its header down among the data.
            let shape = |row: Row| (row.width(), row.filled().count() > 1, is_value(row.get(0)));
            let data = shape(*rows.get(header + 1).unwrap_or(&rows[header.saturating_sub(1)]));
            let is_alike = |row: &&Row| {
                shape(**row) == data && !is_comment(**row) && !row.get(0).ends_with(b":")
            };
            let alike: Vec<_> = rows[..header].iter().filter(is_alike).collect();
            let first = alike.first().filter(|_| data.2 || alike.len() > MOST_TITLES_LIKE_DATA);
            return (first.map_or(header, |row| row.at), Some(header));
        }
        let is_title = |row: Row| {
            let is_alone = row.filled().count() == 1 && !row.get(0).is_empty();
            let has_words = row.filled().any(|text| text.contains(&b' ') && !is_value(text));
            let is_prose = has_words || !row.filled().any(is_value) || row.width() > width + 1;
            (is_alone || row.width() != width)
                && !is_value(row.get(0))
                && (is_prose || is_comment(row))
        };
        let titles = self.first(TOP_ROWS, |row| width == 1 || !is_title(row)).unwrap_or(0);
        (titles, self.stands_out(titles).then_some(titles))
    }

    /// Whether a row with at most one familiar name is a header all the same.
    fn stands_out(&self, at: usize) -> bool {
        let (first, rest, names) = (self.rows[at], &self.rows[at + 1..], self.rows[at].texts());
        let heads = |(column, name): (usize, &String)| {
            let mut below = rest
                .iter()
                .map(|row| row.get(column))
                .filter(|text| !field::is_missing(text))
                .peekable();
            let is_data = |text: &[u8]| is_value(text) || names.len() > 3 && is_cell(text);
            let is_name = !is_data(name.as_bytes()) && !field::is_missing(name.as_bytes());
            // A second column may well hold an item called "book" or "title".
            is_name && below.peek().is_some() && below.all(is_data)
                || column == 0 && self.hints.knows(name)
                || Role::Item.rank(name) == Some(0)
        };
        let recurs = |(column, text): (usize, &[u8])| {
            !text.is_empty()
                && rest
                    .iter()
                    .any(|row| row.get(column) == text && !row.fields().eq(first.fields()))
        };
        names.iter().any(|name| self.hints.asks_for(name))
            || !first.filled().any(is_value)
                && !first.fields().enumerate().any(recurs)
                && names.iter().enumerate().any(heads)
    }

    fn of_matrix(&self) -> (usize, Option<usize>) {
        let is_row = |row: Row| {
            row.width() + 1 >= self.width
                && (row.filled().count() > 1 || is_value(row.get(0)))
                && !is_comment(row)
        };
        // A title may be as wide as the table, but it does not name the users.
        let named = self.first(MOST_TITLES_LIKE_DATA + 1, |row| is_row(row) && names_user(row));
        let titles = named.or_else(|| self.first(TOP_ROWS, is_row)).unwrap_or(0);
        let (first, below) = (self.rows[titles], &self.rows[titles + 1..]);
        let is_header = first.get(0).is_empty() && below.iter().all(|row| !row.get(0).is_empty())
            || !is_value(first.get(0)) && below.iter().all(|row| is_value(row.get(0)))
            || Role::Id.rank(&first.texts()[0]) == Some(0)
            || names_user(first)
            || first.width() + 1 == self.width
            || !first.fields().skip(1).all(|text| is_cell(text) || text.starts_with(b"["));
        (titles, is_header.then_some(titles))
    }

    /// A line of prose looks like a basket, so a title is known only by a comment's mark, by a blank
    /// line below it, or by a header that follows.
    fn of_baskets(&self) -> (usize, Option<usize>) {
        let Self { rows, hints, .. } = *self;
        let recurs = |text: &[u8], from: usize| {
            rows[from..].iter().flat_map(|row| row.fields()).any(|field| field == text)
        };
        let ends_title = |row: Row| {
            let is_item = |text| is_value(text) || recurs(text, row.at);
            row.at > 0
                && rows.len() > 3 * row.at
                && row.line() > rows[row.at - 1].line() + 1
                && !rows[..row.at].iter().flat_map(|row| row.filled()).any(is_item)
        };
        let below_gap = self.first(MOST_TITLES_LIKE_DATA + 1, ends_title);
        let start = below_gap.max(self.first(TOP_ROWS, |row| !is_comment(row))).unwrap_or(0);
        let is_header = |row: Row| {
            // As in `item1,item2,item3`.
            let is_numbered = |name: &str| {
                Role::Item.is_named_outright(name.trim_end_matches(|c: char| c.is_ascii_digit()))
            };
            let is_named = names_user(row)
                || row.width() == 1 && hints.names_item(row)
                || row.texts().iter().any(|name| hints.asks_for(name) || is_numbered(name));
            let is_first =
                row.at >= start && rows[start..row.at].iter().all(|row| row.filled().count() == 1);
            is_first && is_named && !row.filled().any(|name| recurs(name, row.at + 1))
        };
        let header = self.first(start + MOST_TITLES_LIKE_DATA + 1, is_header);
        (header.unwrap_or(start), header)
    }
}

fn names_user(row: Row) -> bool {
    row.texts().iter().any(|name| Role::User.fits(name))
}

/// A comment, or the line by which a spreadsheet learns the separator.
fn is_comment(row: Row) -> bool {
    row.get(0) == b"#"
        || ["# ", "sep=", "```"].iter().any(|mark| row.get(0).starts_with(mark.as_bytes()))
}

/// Whether this is a number or a date, which no column is called.
fn is_value(text: &[u8]) -> bool {
    field::is_numeric(text, Numbers::Either) || time::is_time(text)
}

/// Whether this is a rating, a thumb or nothing.
fn is_cell(text: &[u8]) -> bool {
    field::is_missing(text) || field::rating(text, Numbers::Either).is_some()
}
