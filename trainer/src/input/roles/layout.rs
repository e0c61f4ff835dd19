//! Baskets, sequences and matrices. Each is unfolded into a table with one event in each row.

use hashbrown::HashSet;

use super::Chooser;
use crate::input::field::{self};
use crate::input::options::{Column, Layout, Zero};
use crate::input::questions::ask;
use crate::input::summary::{Certainty, Role};
use crate::input::table::{Batch, Row, Table};
use crate::input::{Format, MAX_COLUMNS, MAX_ID_BYTES, Reading, names, time};
use crate::message::{Result, ensure};

crate::message::mentions!(IGNORE_COLUMN, ITEM_COLUMN, LAYOUT, SEPARATOR, TIME_COLUMN, USER_COLUMN);

/// What may part the items of a list that is written as text.
const MARKS: [u8; 4] = *b"|;, ";

/// A table of single events, whose columns `reading` is changed to name. Rows that have no user
/// are numbered on from `earlier_users`.
pub fn unfold<'a>(
    mut table: Table<'a>,
    reading: &mut Reading,
    earlier_users: usize,
) -> Result<Table<'a>> {
    if reading.options.layout.is_none() {
        reading.options.layout = ask_about_layout(&table, reading);
    }
    let (header, mut add_events) = match reading.options.layout {
        Some(Layout::Matrix) => matrix(&mut table, reading)?,
        Some(Layout::Baskets | Layout::Sequences) => match list_column(&table, reading)? {
            Some(column) => lists(&mut table, column, reading),
            None => lines(&table, reading)?,
        },
        _ => return Ok(table),
    };
    let (mut folded, mut at, mut user) = (Batch::default(), 0, earlier_users + 1);
    Table::of_rows(table.origin.clone(), Some(header), move |batch| {
        let Some(row) = folded.row(at) else {
            let Some(next) = table.next()? else { return Ok(false) };
            (folded, at) = (next, 0);
            return Ok(true);
        };
        let before = batch.rows().len();
        add_events(row, itoa::Buffer::new().format(user).as_bytes(), batch)?;
        (at, user) = (at + 1, user + usize::from(batch.rows().len() > before));
        Ok(true)
    })
}

/// The unfolded header, and what adds a row's events. That is given the user for a row that has none.
type Unfolding = (Vec<String>, Box<dyn FnMut(Row, &[u8], &mut Batch) -> Result<()>>);

/// A field is copied for each event of its row, so it is cut where it is too long to be of any use.
fn add_event<'f>(
    batch: &mut Batch,
    fields: impl IntoIterator<Item = &'f [u8]>,
    row: Row,
) -> Result<()> {
    fields
        .into_iter()
        .for_each(|field| batch.fields.push_text(field.get(..=MAX_ID_BYTES).unwrap_or(field)));
    batch.end_row(row.line())
}

/// The layout that a table seems to have, if its rows cannot be a user, an item and a few more columns.
fn ask_about_layout(table: &Table, reading: &Reading) -> Option<Layout> {
    let (chooser, options) = (Chooser::new(table), &reading.options);
    let named = |role| {
        options.column(role).map_or_else(|| chooser.fitting(role), |given| chooser.meant_by(given))
    };
    let (users, items, rows) = (named(Role::User), named(Role::Item), table.sample().len());
    let has_times = (0..table.width).any(|at| {
        table.holds(at, time::is_written_date) || at > 1 && table.holds(at, time::is_time)
    });
    // Beside the user, a column of ids would hold the items.
    let has_key = (0..table.width)
        .any(|at| !users.contains(&at) && names::is_key(chooser.name(at)) && !users.is_empty());
    let lacks_item = items.is_empty() && !has_key;
    let is_open = !has_times && options.item_column.is_none() && (lacks_item || users.is_empty());

    let lengths: Vec<_> = table.sample().map(|row| row.filled().count()).collect();
    let usual =
        lengths.iter().map(|length| lengths.iter().filter(|&other| other == length).count()).max();
    let is_gapless = |row: Row| row.fields().skip(row.filled().count()).all(<[u8]>::is_empty);
    let is_ragged = rows >= 5
        && HashSet::<_>::from_iter(&lengths).len() >= 3
        && usual <= Some(rows * 9 / 10)
        && table.sample().all(is_gapless);
    // Where the same names stand in the second and the third column, both hold items.
    let (second, third) = (table.distinct(1), table.distinct(2));
    let shared = third.intersection(&second).filter(|value| !field::is_number(value)).count();
    let is_cell = |value: &[u8]| field::rating(value, table.numbers()).is_some();
    let are_cells = (1..table.width).all(|column| table.sampled(column).all(is_cell));
    let known = (1..table.width).filter(|&at| names::is_known(chooser.name(at))).count();
    let is_wide = 4 * known < table.width
        && (table.width >= 7 || table.header.is_some() && table.width > 2 && second.len() <= 12);
    let listed = match (items.first(), &table.header) {
        (Some(&item), _) => vec![item],
        (None, Some(_)) => chooser.free(|at| {
            lacks_item
                && !Role::Tags.fits(chooser.name(at))
                && (table.width <= 3 || table.holds(at, field::is_list))
        }),
        (None, None) => vec![1],
    };

    let [baskets, sequences, matrix, events] =
        ["baskets", "sequences", "matrix", "events"].map(|name| LAYOUT.is(name));
    let (file, or_events) =
        (&table.origin.name, format!("or {events} if each row has one user and one item"));
    let is_matrix = is_open && are_cells && is_wide && !(is_ragged && table.header.is_none());
    if is_matrix {
        ask!(reading.questions, [LAYOUT => "matrix"],
            "{file}: there are {} columns of numbers; pass {matrix} if each column is an item, {baskets} if each number is one, {or_events}", table.width);
        return Some(Layout::Matrix);
    }
    let has_baskets =
        is_open && lacks_item && (is_ragged || shared >= 3 && 2 * shared > third.len());
    (has_baskets || listed.iter().any(|&column| holds_lists(table, column))).then(|| {
        ask!(reading.questions, [LAYOUT => "baskets"],
            "{file}: each row seems to hold several items; pass {baskets}, or {sequences} if they are oldest first, {or_events}");
        Layout::Baskets
    })
}

fn members(list: &[u8], mark: Option<u8>) -> Vec<&[u8]> {
    field::list(list)
        .unwrap_or_else(|| list.split(|&byte| Some(byte) == mark).map(field::trim).collect())
}

/// The mark that parts these lists. Spaces do only between codes, since names hold them too.
fn mark_of(lists: &[&[u8]]) -> Option<u8> {
    let is_code = |word: &[u8]| word.is_empty() || word.iter().any(u8::is_ascii_digit);
    let are_codes = || lists.iter().all(|list| list.split(|&byte| byte == b' ').all(is_code));
    let is_common =
        |mark: &u8| 5 * lists.iter().filter(|list| list.contains(mark)).count() > lists.len();
    MARKS.into_iter().find(|mark| is_common(mark) && (*mark != b' ' || are_codes()))
}

/// Whether a column holds lists, which differ in length. Titles hold commas too, so lists that
/// commas part must also share their members or have a plural for a name.
pub fn holds_lists(table: &Table, column: usize) -> bool {
    let values: Vec<_> = table.sampled(column).collect();
    let mark = mark_of(&values);
    let lists: Vec<_> = values.iter().map(|list| members(list, mark)).collect();
    let lengths: HashSet<_> = lists.iter().map(Vec::len).collect();
    let parts: HashSet<_> = lists.iter().flatten().collect();
    let is_plural = table.heading(column).is_some_and(|name| name.ends_with(['s', 'S']));
    table.holds(column, field::is_list)
        || lengths.len() >= 3
            && (mark != Some(b',') || is_plural || parts.len() < table.distinct(column).len())
}

/// The column that holds each row's items, unless they stand side by side.
fn list_column(table: &Table, reading: &Reading) -> Result<Option<usize>> {
    let chooser = Chooser::new(table);
    let fits = table.sample().all(|row| row.width() <= table.width);
    let found = match (&reading.options.item_column, &chooser.fitting(Role::Item)[..]) {
        (Some(given), _) => return chooser.find(given, ITEM_COLUMN).map(Some),
        (None, &[column]) if fits => return Ok(Some(column)),
        _ if table.header.is_some() => {
            chooser.free(|column| holds_lists(table, column)).first().copied()
        }
        _ => {
            let is_pair = table.sample().all(|row| row.width() == 2);
            Some(1).filter(|_| {
                is_pair
                    && (holds_lists(table, 1)
                        || mark_of(&Vec::from_iter(table.sampled(1))).is_some())
            })
        }
    };
    Ok(found.inspect(|column| reading.confirm(&table.origin.name, ITEM_COLUMN, column + 1)))
}

/// Each event keeps the other fields of its row. A list beside the items', and as long, is dealt
/// out with them.
fn lists(table: &mut Table, column: usize, reading: &mut Reading) -> Unfolding {
    let (width, is_private, options) = (table.width, reading.options.private, &mut reading.options);
    let mark = mark_of(&Vec::from_iter(table.sampled(column)));
    let unnamed = || (0..width).map(|at| if at == 0 { "user" } else { "items" }.into()).collect();
    let mut header: Vec<String> = table.header.clone().unwrap_or_else(unnamed);
    let is_named = table.header.is_none() || !Chooser::new(table).fitting(Role::User).is_empty();
    let has_user = options.user_column.as_ref().map_or(is_named, |given| !given.is_none());
    if !has_user {
        header.push("line".into());
        options.user_column = Some(Column(header.len().to_string()));
    }
    options.item_column = Some(Column((column + 1).to_string()));
    table.needed = Some(column + 1);
    let add_events = move |row: Row, line: &[u8], batch: &mut Batch| {
        let items =
            members(row.get(column), if is_private { mark_of(&[row.get(column)]) } else { mark });
        ensure!(
            items.len() * width <= 256 * MAX_COLUMNS,
            Input,
            "{}: the row's items and columns are past the limit of {} fields",
            row.place(),
            256 * MAX_COLUMNS
        );
        let lists: Vec<_> = row
            .fields()
            .map(|field| field::list(field).filter(|list| list.len() == items.len()))
            .collect();
        for (place, &item) in items.iter().enumerate().filter(|(_, item)| !item.is_empty()) {
            let field = |at: usize| match lists.get(at) {
                _ if at == column => item,
                Some(Some(list)) => list[place],
                _ => row.get(at),
            };
            add_event(batch, (0..width).map(field).chain((!has_user).then_some(line)), row)?;
        }
        Ok(())
    };
    (header, Box::new(add_events))
}

/// Takes the columns that options give to the user or ignore. Any that starts nearly every line with
/// the number of its `events` is ignored too.
fn reserve<'t, 'a>(
    table: &'t Table<'a>,
    reading: &Reading<'t>,
    events: impl Fn(Row) -> usize,
) -> Result<Chooser<'t, 'a>> {
    let mut chooser = Chooser::new(table);
    for given in &reading.options.ignore_column {
        chooser.ignored.push(chooser.find(given, IGNORE_COLUMN)?);
    }
    if chooser.given(reading.options.user_column.as_ref(), Role::User)?.is_none()
        && reading.options.user_column.is_none()
    {
        chooser.only(
            chooser.fitting(Role::User).into_iter().take(1).collect(),
            Role::User,
            Certainty::Named,
        );
    }
    let totals = table
        .sample()
        .filter(|&row| field::number(row.get(0), table.numbers()) == Some(events(row) as f64))
        .count();
    if chooser.is_free(0)
        && table.header.is_none()
        && totals >= 3
        && 10 * totals > 9 * table.sample().len()
    {
        reading.confirm(&table.origin.name, IGNORE_COLUMN, 1);
        chooser.ignored.push(0);
    }
    Ok(chooser)
}

/// The user's column. Where no option or name gives one, it is the first if that `seems` so.
fn user_column(chooser: &mut Chooser, reading: &mut Reading, seems: bool) -> Option<usize> {
    if seems
        && reading.options.user_column.is_none()
        && chooser.get(Role::User).is_none()
        && chooser.is_free(0)
    {
        reading.confirm(&chooser.table.origin.name, USER_COLUMN, 1);
        chooser.take(0, Role::User, Certainty::Unsure);
    }
    let options = &mut reading.options;
    (options.user_column, options.item_column, options.ignore_column) =
        (Some("1".into()), Some("2".into()), Vec::new());
    chooser.get(Role::User)
}

/// Every field is an item, but for a user's and a date.
fn lines(table: &Table, reading: &mut Reading) -> Result<Unfolding> {
    let mut chooser = reserve(table, reading, |row| row.filled().count().saturating_sub(1))?;
    let (file, dated) =
        (&table.origin.name, chooser.free(|column| table.holds(column, time::is_written_date)));
    chooser.given(reading.options.time_column.as_ref(), Role::Time)?;
    if let Some(&column) = dated.first().filter(|_| reading.options.time_column.is_none()) {
        ensure!(
            column < 2,
            Input,
            "{file}: column {} holds dates, so these lines are not baskets; expected a user and an item in each row, \
            or else a basket after its user and date",
            column + 1
        );
        reading.confirm(file, TIME_COLUMN, column + 1);
        chooser.take(column, Role::Time, Certainty::Unsure);
    }
    if let (Format::Text(separator), None) = (table.origin.format, reading.options.separator) {
        reading.confirm(
            file,
            SEPARATOR,
            String::from_utf8_lossy(separator.bytes()).replace('\t', "tab").replace(' ', "space"),
        );
    }
    // Users never repeat and count upwards, or else never stand among the items although those repeat.
    let numbers: Option<Vec<_>> =
        table.sampled(0).map(|first| field::number(first, table.numbers())).collect();
    let counts_up =
        numbers.is_some_and(|numbers| numbers.len() >= 3 && numbers.is_sorted_by(|a, b| a < b));
    let rest: Vec<_> = table.sample().flat_map(|row| row.filled().skip(1)).collect();
    let items: HashSet<_> = rest.iter().copied().collect();
    let stands_apart = 10 * items.len() < 9 * rest.len() && items.is_disjoint(&table.distinct(0));
    let user =
        user_column(&mut chooser, reading, table.header.is_none() && (counts_up || stands_apart));

    let time = chooser.get(Role::Time);
    reading.options.time_column = time.map(|_| "3".into());
    let header = [user.map_or("line", |_| "user"), "item"].into_iter().chain(time.map(|_| "time"));
    let reserved: Vec<_> = chooser.ignored.into_iter().chain(user).chain(time).collect();
    let add_events = move |row: Row, line: &[u8], batch: &mut Batch| {
        let user = user.map_or(line, |column| row.get(column));
        let mut items = row
            .fields()
            .enumerate()
            .filter(|(at, item)| !reserved.contains(at) && !item.is_empty());
        items.try_for_each(|(_, item)| {
            add_event(batch, [user, item].into_iter().chain(time.map(|at| row.get(at))), row)
        })
    };
    Ok((header.map(String::from).collect(), Box::new(add_events)))
}

/// A row for each user and a column for each item.
fn matrix(table: &mut Table, reading: &mut Reading) -> Result<Unfolding> {
    // R leaves the users' column out of the header.
    if let Some(header) = table
        .header
        .as_mut()
        .filter(|header| table.first.rows().all(|row| row.width() == header.len() + 1))
    {
        header.insert(0, String::new());
        table.width += 1;
    }
    table.needed = Some(0);
    let (numbers, unrated) = (table.numbers(), reading.options.unrated.clone());
    let keeps_zero = reading.options.zero.map_or(!unrated.is_empty(), |zero| zero == Zero::Rating);
    let is_event = move |cell: &[u8]| {
        !field::is_missing(cell)
            && !cell.eq_ignore_ascii_case(b"nan")
            && !field::is_among(cell, numbers, &unrated)
            && (keeps_zero || field::rating(cell, numbers) != Some(0.0))
    };
    let mut chooser =
        reserve(table, reading, |row| row.fields().skip(1).filter(|cell| is_event(cell)).count())?;
    let numbers_rows = table.heading(0).is_some_and(names::is_row_number);
    let are_ids = table.distinct(0).len() == table.sample().len()
        && table.sampled(0).all(|id| !id.contains(&b'.'));
    let is_cell = move |value: &[u8]| {
        field::rating(value, numbers).or_else(|| field::count(value, numbers)).is_some()
    };
    let are_names = table.holds(0, |value| !is_cell(value) && !value.eq_ignore_ascii_case(b"x"));
    let user = user_column(&mut chooser, reading, numbers_rows || are_ids || are_names);
    let item = |(column, number): (usize, usize)| {
        (column, table.heading(column).map_or(number.to_string(), String::from))
    };
    let items: Vec<_> =
        chooser.free(|column| column > 0 || !numbers_rows).into_iter().zip(1..).map(item).collect();
    let add_events = move |row: Row, line: &[u8], batch: &mut Batch| {
        let user = user.map_or(line, |column| row.get(column));
        items.iter().filter(|(column, _)| is_event(row.get(*column))).try_for_each(
            |(column, item)| {
                // A cross marks an event as a 1 does.
                let cell = if row.get(*column).eq_ignore_ascii_case(b"x") {
                    b"1"
                } else {
                    row.get(*column)
                };
                if !is_cell(cell) {
                    let ignore = IGNORE_COLUMN.is(column + 1);
                    return Err(row.bad(
                        *column,
                        Role::Rating,
                        format!("a number such as 4.5, or {ignore} if that column is no item"),
                    ));
                }
                add_event(batch, [user, item.as_bytes(), cell], row)
            },
        )
    };
    Ok((
        [user.map_or("line", |_| "user"), "item", "value"].map(String::from).into(),
        Box::new(add_events),
    ))
}
