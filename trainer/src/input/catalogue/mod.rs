//! Reads a catalogue: items' titles, tags and other columns.

mod stock;
mod tags;
mod texts;
mod vectors;

use hashbrown::HashSet;
use pocketrec_formats::MAX_TAGS;

pub use self::stock::read_id_list;
use self::tags::TagColumn;
use super::log::ids::Numbering;
use super::options::{CatalogueOptions, Column};
use super::roles::Chooser;
use super::summary::{Certainty, Role, UsedColumn, listed};
use super::table::{Row, Source, Table, read_tables};
use super::{field, names};
use crate::data::{Catalogue, Description, Ids, normalised, parse_boost};
use crate::message::{Message, Result, counted, ensure, quoted};

crate::message::mentions!(GROUP_COLUMN, ORDER_COLUMN);

/// The most columns that are looked at beside the title and the tags.
const MOST_TEXT_COLUMNS: usize = 64;

/// Reads a catalogue from a path or from any other [`Source`].
///
/// `items` are those of the log or the model that it is for, if there is one. They settle which of
/// several columns holds the ids, and show up ids that a spreadsheet has damaged.
pub fn read_catalogue<'a>(
    source: impl Into<Source<'a>>,
    options: &CatalogueOptions,
    items: Option<&Ids>,
) -> Result<Catalogue> {
    let is_given = Column::is_given;
    ensure!(
        !is_given(&options.order_column) || is_given(&options.group_column),
        Setting,
        "{ORDER_COLUMN} gives an item's place in its series, so it needs {GROUP_COLUMN} to name the series"
    );
    let source = source.into();
    let (name, items) = (source.name.clone(), items.filter(|items| !items.is_empty()));
    let mut read = Read {
        catalogue: Catalogue::default(),
        ids: Numbering::new(Role::Id, false, false),
        used: Vec::new(),
        rows: 0,
        without_id: 0,
    };
    read_tables(source, &options.hints(), |table| read.add(table, options, items))?;
    let Read { mut catalogue, ids, used, rows, without_id } = read;
    catalogue.ids = ids.interner;
    if let Some(items) = items {
        items.refuse_damaged(&catalogue.ids.ids, ["the log or model", &name])?;
    }
    catalogue.has_groups = is_given(&options.group_column);
    catalogue.settles = [&options.group_column, &options.boost_column].map(Option::is_some);
    let tags =
        tags::unify(&mut catalogue, &options.filter_tags).map_err(|error| error.at(&name))?;
    let unused = texts::keep_words(&mut catalogue);

    let mut facts = vec![counted(catalogue.descriptions.len(), "item"), listed(&used)];
    if let Some(popularity) = used.iter().find(|used| used.role == Role::Popularity)
        && count_ranks(&mut catalogue.descriptions, popularity.name.as_deref().unwrap_or_default())
    {
        facts.push("the popularity is a rank, with 1 the highest".into());
    }
    if !catalogue.text_columns.is_empty() {
        facts.push(format!("also {}", listed(catalogue.text_columns.iter().map(quoted))));
    }
    facts.extend(unused);
    let repeats = rows - without_id - catalogue.descriptions.len();
    for (rows, fate) in [(without_id, "with no id left out"), (repeats, "repeating an id merged")] {
        facts.extend((rows > 0).then(|| format!("{} {fate}", counted(rows, "row"))));
    }
    if catalogue.chosen_tags.is_none() && tags > MAX_TAGS {
        let tags = counted(tags, "tag");
        facts.push(format!("of its {tags}, a model filters on the commonest that fit"));
    }
    catalogue.account = format!("{name}: {}", facts.join("; "));
    Ok(catalogue)
}

/// Reads a catalogue that is already in memory. Messages call it `name`.
///
/// ```
/// let file = "movieId,title,genres\n7,\"Up, Again\",Drama|Comedy\n";
/// let catalogue = pocketrec::input::read_catalogue_bytes("films.csv", file, &Default::default())?;
/// let film = catalogue.get("7").unwrap();
/// assert_eq!(film.title, "Up, Again");
/// assert_eq!(film.tags, ["Comedy", "Drama"]);
/// # Ok::<(), pocketrec::Error>(())
/// ```
pub fn read_catalogue_bytes(
    name: &str,
    bytes: impl Into<Vec<u8>>,
    options: &CatalogueOptions,
) -> Result<Catalogue> {
    read_catalogue(Source::bytes(name, bytes), options, None)
}

/// Turns ranks into counts by Zipf's law, and says whether they were ranks. They are if their name says
/// so, or if it says nothing and they number the items from 1.
fn count_ranks(items: &mut [Description], name: &str) -> bool {
    let values: Vec<_> = items.iter().filter_map(|item| item.popularity).collect();
    let last = values.iter().copied().fold(0.0, f32::max);
    let places: HashSet<_> =
        values.iter().filter(|value| value.fract() == 0.0).map(|&value| value as u32).collect();
    let numbers_items = places.len() >= 10.max(values.len() * 9 / 10)
        && places.contains(&1)
        && last <= 1.1 * values.len() as f32;
    let are_ranks = name.to_lowercase().contains("rank")
        || names::has_word(name, "position place chart")
        || numbers_items
            && (!Role::Popularity.fits(name) || names::same(name, "popularity"))
            && !Role::Count.fits(name);
    // One 0 is the first place, and several stand for none.
    let shift = if values.iter().filter(|&&rank| rank == 0.0).count() == 1 { 1.0 } else { 0.0 };
    for item in items.iter_mut().filter(|_| are_ranks) {
        let rank = item.popularity.map(|rank| rank + shift).filter(|&rank| rank >= 1.0);
        item.popularity = rank.map(|rank| (last + shift) / rank);
    }
    are_ranks
}

/// Takes the column of item ids. Where names leave a choice, or the one that they pick has none of
/// `items`, it is the column that has the most of them. With no items, it is the first that is never empty.
fn choose_ids(chooser: &mut Chooser, items: Option<&Ids>) -> Result<usize> {
    let (table, known): (_, HashSet<_>) =
        (chooser.table, items.iter().flat_map(|ids| ids.iter()).map(str::as_bytes).collect());
    let (rows, matches) =
        (table.sample().len(), |column| table.distinct(column).intersection(&known).count());
    let mut columns = match table.header {
        Some(_) => chooser.fitting(Role::Id),
        None => chooser.free(|column| column == 0),
    };
    if columns.iter().all(|&column| matches(column) == 0) {
        let could_be = |name| {
            names::is_key(name) && !names::is_row_number(name)
                || Role::Id.fits(name)
                || Role::Title.fits(name)
                || table.width == 1
        };
        let matching = chooser.free(|column| {
            could_be(chooser.name(column)) && 2 * matches(column) > rows.min(known.len())
        });
        columns = if matching.is_empty() { columns } else { matching };
    }
    let most = columns.iter().map(|&column| matches(column)).max();
    columns.retain(|&column| Some(matches(column)) == most);
    let mut complete = chooser.free(|column| table.distinct(column).len() == rows);
    if let Some(&first) = columns.iter().find(|column| items.is_none() && complete.contains(column))
    {
        columns = vec![first];
    }
    complete.sort_by_key(|&column| !names::is_key(chooser.name(column)));
    chooser
        .only(columns, Role::Id, Certainty::Named)
        .map_or_else(|| chooser.ask_for(Role::Id, complete, ""), Ok)
}

/// A catalogue as far as it has been read.
struct Read {
    catalogue: Catalogue,
    ids: Numbering,
    /// The columns of the first file.
    used: Vec<UsedColumn>,
    rows: usize,
    without_id: usize,
}

impl Read {
    fn add(
        &mut self,
        mut table: Table,
        options: &CatalogueOptions,
        items: Option<&Ids>,
    ) -> Result<()> {
        let (chooser, name) = (choose_columns(&table, options, items)?, |at| table.label(at));
        let mut others = chooser
            .free(|column| !table.first.rows().all(|row| field::is_missing(row.get(column))));
        // The series' name says as much about an item as any other text.
        others.extend(chooser.get(Role::Group).filter(|&group| {
            chooser.used.iter().filter(|used| used.column() == group).count() == 1
        }));
        others.sort_unstable();
        if self.used.is_empty() {
            self.catalogue.notes = unnamed_columns(&chooser, options);
            self.catalogue.text_columns =
                others.iter().take(MOST_TEXT_COLUMNS).map(|&column| name(column)).collect();
            self.used.clone_from(&chooser.used);
        }
        let column_of = |text: &String| others.iter().copied().find(|&at| name(at) == *text);
        let texts: Vec<_> = self.catalogue.text_columns.iter().map(column_of).collect();
        let tags = chooser.used.iter().filter(|used| used.role == Role::Tags);
        let tags: Vec<_> = tags.map(|used| TagColumn::new(&table, used.column())).collect();
        let (id, title, used) =
            (chooser.get(Role::Id).expect("it was chosen"), chooser.get(Role::Title), chooser.used);
        table.needed = Some(title.unwrap_or(0).max(id) + 1);
        while let Some(batch) = table.next()? {
            for row in batch.rows() {
                self.rows += 1;
                let Some(number) = self.ids.read(row, id)? else {
                    self.without_id += 1;
                    continue;
                };
                let descriptions = &mut self.catalogue.descriptions;
                descriptions.resize_with(self.ids.interner.ids.len(), Description::default);
                let item = &mut descriptions[number as usize];
                used.iter().try_for_each(|used| describe(item, row, used))?;
                tags.iter().try_for_each(|tags| tags.append(row, &mut item.tags))?;
                if item.texts.is_empty() {
                    let text =
                        |column: &Option<_>| texts::plain(column.map_or(&[], |at| row.get(at)));
                    item.texts = texts.iter().map(text).collect();
                }
            }
        }
        Ok(())
    }
}

/// Adds one field to an item. Of rows that repeat an id the first stands, but a ban stands in any.
fn describe(item: &mut Description, row: Row, used: &UsedColumn) -> Result<()> {
    let (column, role, value) = (used.column(), used.role, row.get(used.column()));
    let bad = |expected| row.bad(column, role, expected);
    let number =
        || field::count(value, row.numbers()).ok_or_else(|| bad("a number such as 3, or nothing"));
    match role {
        Role::Title if item.title.is_empty() => item.title = normalised(&row.text(column, role)?),
        _ if field::is_missing(value) => {}
        Role::Group if item.group.is_empty() => item.group = texts::plain(value).to_lowercase(),
        _ if value.eq_ignore_ascii_case(b"nan") => {}
        Role::Boost => {
            let steps = field::number(value, row.numbers()).map(|steps| steps.to_string());
            let steps = parse_boost(&steps.unwrap_or_else(|| texts::plain(value)));
            let steps = steps.ok_or_else(|| bad("a number from -100 to 100, ban, or nothing"))?;
            item.boost = if item.boost.is_finite() { steps } else { item.boost };
        }
        // Returns can leave sales below 0.
        Role::Popularity => _ = item.popularity.get_or_insert(number()?.max(0.0)),
        Role::Order => _ = item.order.get_or_insert(number()?),
        _ => {}
    }
    Ok(())
}

fn choose_columns<'t, 'a>(
    table: &'t Table<'a>,
    options: &CatalogueOptions,
    items: Option<&Ids>,
) -> Result<Chooser<'t, 'a>> {
    let mut chooser = Chooser::new(table);
    for (role, given) in options.columns().filter(|own| own.0 != Role::Group) {
        chooser.given(Some(given), role)?;
    }
    if chooser.get(Role::Id).is_none() {
        choose_ids(&mut chooser, items)?;
    }
    if options.title_column.is_none() {
        chooser.named_or_next(Role::Title);
    }
    // With no header, only `id, title, tags` is plain enough.
    let is_third = |column| {
        table.header.is_none() && table.width == 3 && !table.sampled(column).all(field::is_number)
    };
    for column in chooser.free(|column| {
        options.tag_columns.is_empty()
            && (is_third(column) || Role::Tags.fits(chooser.name(column)))
    }) {
        chooser.take(column, Role::Tags, Certainty::Named);
    }
    // Found apart from the others, since it may be the tags as well.
    let mut apart = Chooser::new(table);
    apart.given(options.group_column.as_ref(), Role::Group)?;
    chooser.used.extend(apart.used);
    Ok(chooser)
}

/// Notes on the columns that plainly hold popularity or order, which no option has named.
fn unnamed_columns(chooser: &Chooser, options: &CatalogueOptions) -> Vec<Message> {
    let (table, mut notes) = (chooser.table, Vec::new());
    let is_number = |value: &[u8]| field::is_numeric(value, table.numbers());
    for (role, what, more) in [
        (Role::Popularity, "how popular each item is", ""),
        (Role::Order, "each item's place in a series", &format!(" with {GROUP_COLUMN}")),
    ] {
        let is_open = options.columns().all(|own| own.0 != role);
        let found =
            chooser.fitting(role).into_iter().find(|&at| is_open && table.holds(at, is_number));
        let Some(name) = found.map(|column| quoted(table.name(column))) else { continue };
        let option = role.mention().is(&name);
        notes.push(Message::new(format!(
            "The catalogue's column {name} seems to say {what}; pass {option}{more} to use it."
        )));
    }
    notes
}
