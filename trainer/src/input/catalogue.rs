//! Reads a catalogue: items' titles, tags and other columns.

use hashbrown::{HashMap, HashSet};
use pocketrec_formats::{MAX_TAGS, MAX_TEXT};

use super::chooser::Chooser;
use super::options::CatalogueOptions;
use super::records::{Hints, Records, Row};
use super::source::Source;
use super::summary::{Role, UsedColumn, listed};
use super::tags::{self, TagColumn};
use super::{MAX_ITEMS, field, names};
use crate::data::{Catalogue, Description, Ids, parse_boost};
use crate::message::mention::{FILTER_TAGS, TAG_COLUMNS, TITLE_COLUMN};
use crate::message::{Result, counted, ensure, error, grouped, quoted};

/// The most columns that are kept beside the title and the tags.
const MOST_TEXT_COLUMNS: usize = 64;

/// Reads a catalogue from a path or from any other [`Source`].
///
/// `items` are those of the log or the model that it is for. They settle which of several columns
/// holds the ids, and show up ids that a spreadsheet has damaged.
pub fn read_catalogue<'a>(
    source: impl Into<Source<'a>>,
    options: &CatalogueOptions,
    items: Option<&Ids>,
) -> Result<Catalogue> {
    let source = source.into();
    let (name, mut reading) = (source.name.clone(), Reading::default());
    let columns =
        [&options.id_column, &options.title_column, &options.group_column, &options.boost_column];
    let columns = columns.into_iter().flatten().chain(&options.tag_columns).collect();
    let hints = Hints {
        encoding: options.items_encoding,
        header: options.items_header,
        columns,
        ..Hints::default()
    };
    let mut emptiness = None;
    for file in source.into_files()? {
        match Records::open(file, &hints)? {
            records if records.sample.is_empty() => emptiness = Some(records.emptiness()),
            records => reading.read(records, options, items)?,
        }
    }
    let Reading { mut catalogue, used, without_id, merged } = reading;
    emptiness.filter(|_| used.is_empty()).map_or(Ok(()), Err)?;
    if let Some(items) = items {
        items.refuse_damaged(&catalogue.ids.ids, ["the log or model", &name])?;
    }
    let name_of = |used: &UsedColumn| used.name.clone().filter(|_| used.role == Role::Popularity);
    if used.iter().find_map(name_of).is_some_and(|name| name.to_lowercase().contains("rank")) {
        let ranks = catalogue.descriptions.iter_mut().filter_map(|item| item.popularity.as_mut());
        let ranks: Vec<_> = ranks.collect();
        let last = ranks.iter().fold(1.0, |last: f32, rank| last.max(**rank));
        ranks.into_iter().for_each(|rank| *rank = last / rank.max(1.0));
    }
    let spellings = tags::unify(&mut catalogue.descriptions);
    catalogue.chosen_tags =
        choose_tags(&options.filter_tags, &spellings).map_err(|error| error.at(&name))?;

    let mut facts = vec![counted(catalogue.descriptions.len(), "item"), listed(&used)];
    if !catalogue.text_columns.is_empty() {
        facts.push(format!("also {}", listed(catalogue.text_columns.iter().map(quoted))));
    }
    for (rows, fate) in [(without_id, "with no id left out"), (merged, "repeating an id merged")] {
        facts.extend((rows > 0).then(|| format!("{} {fate}", counted(rows, "row"))));
    }
    if catalogue.chosen_tags.is_none() && spellings.len() > MAX_TAGS {
        facts.push(format!(
            "of its {} tags, a model filters on the commonest that fit",
            grouped(spellings.len())
        ));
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

/// The chosen tags, as the catalogue spells them.
fn choose_tags(
    chosen: &[String],
    spellings: &HashMap<String, String>,
) -> Result<Option<Vec<String>>> {
    let spelled = |tag: &String| {
        let found = spellings.get(&tag.trim().to_lowercase()).filter(|tag| tag.len() <= MAX_TEXT);
        found.cloned().ok_or_else(|| {
            error!(Setting, "{FILTER_TAGS} gives {}, which no item has", quoted(tag))
        })
    };
    let tags: HashSet<_> = chosen.iter().map(spelled).collect::<Result<_>>()?;
    ensure!(
        tags.len() <= MAX_TAGS,
        Setting,
        "{FILTER_TAGS} gives {} tags, and a file holds at most {MAX_TAGS}",
        tags.len()
    );
    Ok((!tags.is_empty()).then(|| tags.into_iter().collect()))
}

/// Takes the column of item ids. Where names leave a choice, or the one that they pick has none of
/// `items`, it is the column that has the most of them.
pub(super) fn choose_ids(chooser: &mut Chooser, items: Option<&Ids>) -> Result<usize> {
    let (records, known): (_, HashSet<_>) =
        (chooser.records, items.iter().flat_map(|ids| ids.iter()).map(str::as_bytes).collect());
    let matches = |&column: &usize| {
        records.sampled(column).filter(|id| known.contains(id)).collect::<HashSet<_>>().len()
    };
    let mut columns = if records.header.is_some() {
        chooser.fitting(Role::Id)
    } else {
        chooser.free().take(1).collect()
    };
    if columns.iter().all(|column| matches(column) == 0) {
        let could_be = |name: &str| {
            names::is_key(name) && !names::is_row_number(name)
                || Role::Id.rank(name).or(Role::Title.rank(name)).is_some()
                || records.width == 1
        };
        let is_match = |column: &usize| {
            chooser.name(*column).is_some_and(could_be)
                && 2 * matches(column) > records.sample.len().min(known.len())
        };
        columns = Some(chooser.free().filter(is_match).collect())
            .filter(|found: &Vec<_>| !found.is_empty())
            .unwrap_or(columns);
    }
    let most = columns.iter().map(matches).max();
    columns.retain(|column| Some(matches(column)) == most);
    chooser.only(columns, Role::Id)?.ok_or_else(|| chooser.lacks(Role::Id, ""))
}

#[derive(Default)]
struct Reading {
    catalogue: Catalogue,
    /// The columns of the first file.
    used: Vec<UsedColumn>,
    without_id: usize,
    merged: usize,
}

impl Reading {
    fn read(
        &mut self,
        mut records: Records,
        options: &CatalogueOptions,
        items: Option<&Ids>,
    ) -> Result<()> {
        let Columns { id, title, tags, group, boost, popularity, order, texts } =
            self.choose_columns(&records, options, items)?;
        records.require(title.into_iter().chain([id]));
        let (Catalogue { ids, descriptions, .. }, mut row) = (&mut self.catalogue, Row::default());
        while records.next(&mut row)? {
            if row.get(id).is_empty() {
                self.without_id += 1;
                continue;
            }
            let (records, row) = (&records, &row);
            let bad = |column, role| {
                move |expected: String| records.bad_field(row, column, role, &expected)
            };
            let number = field::number_id(ids, row.get(id), MAX_ITEMS, "items")
                .map_err(bad(id, Role::Id))? as usize;
            self.merged += usize::from(number < descriptions.len());
            descriptions.resize_with(ids.ids.len(), Description::default);
            let item = &mut descriptions[number];
            if let Some(column) = title {
                let title = field::text(row.get(column)).map_err(bad(column, Role::Title))?;
                if item.title.is_empty() {
                    title.clone_into(&mut item.title);
                }
            }
            for tags in &tags {
                tags.append(row.get(tags.column), &mut item.tags)
                    .map_err(bad(tags.column, Role::Tags))?;
            }
            if let Some(column) = group.filter(|_| item.group.is_empty()) {
                item.group = plain_text(row.get(column)).to_lowercase();
            }
            // A ban stands, whatever another row of the same id says.
            if let Some(column) = boost.filter(|&column| !field::is_missing(row.get(column))) {
                let expected = || "a number from -100 to 100, ban, or nothing".to_owned();
                let number = field::number(row.get(column), records.numbers())
                    .map(|steps| steps.to_string());
                let steps = parse_boost(&number.unwrap_or_else(|| plain_text(row.get(column))));
                let steps = steps.ok_or_else(expected).map_err(bad(column, Role::Boost))?;
                item.boost = if item.boost.is_finite() { steps } else { item.boost };
            }
            for (column, role, value) in [
                (popularity, Role::Popularity, &mut item.popularity),
                (order, Role::Order, &mut item.order),
            ] {
                if let Some(column) = column.filter(|&column| !field::is_missing(row.get(column))) {
                    let number = field::count(row.get(column), records.numbers());
                    value.get_or_insert(
                        number
                            .ok_or_else(|| "a number".to_owned())
                            .map_err(bad(column, role))?
                            .max(0.0),
                    );
                }
            }
            if item.texts.is_empty() {
                item.texts = texts
                    .iter()
                    .map(|column| {
                        column.map_or(String::new(), |column| plain_text(row.get(column)))
                    })
                    .collect();
            }
        }
        Ok(())
    }

    fn choose_columns(
        &mut self,
        records: &Records,
        options: &CatalogueOptions,
        items: Option<&Ids>,
    ) -> Result<Columns> {
        let mut chooser = Chooser::new(records);
        let id = chooser.given(options.id_column.as_ref(), Role::Id)?;
        let mut title = chooser.given(options.title_column.as_ref(), Role::Title)?;
        let boost = chooser.given(options.boost_column.as_ref(), Role::Boost)?;
        let popularity = chooser.given(options.popularity_column.as_ref(), Role::Popularity)?;
        let order = chooser.given(options.order_column.as_ref(), Role::Order)?;
        // Found apart from the others, since it may be the tags or a text as well.
        let mut apart = Chooser::new(records);
        let group = apart.given(options.group_column.as_ref(), Role::Group)?;
        self.catalogue.has_groups |= group.is_some();
        self.catalogue.settles =
            [&options.group_column, &options.boost_column].map(Option::is_some);
        let mut tags = Vec::new();
        for given in &options.tag_columns {
            tags.extend(chooser.given(Some(given), Role::Tags)?);
        }
        let id = id.map_or_else(|| choose_ids(&mut chooser, items), Ok)?;
        if options.title_column.is_none() {
            title = chooser.named_or_next(Role::Title)?;
        }
        if options.tag_columns.is_empty() {
            // With no header, only `id, title, tags` is plain enough.
            let is_third = |&column: &usize| {
                records.header.is_none()
                    && records.width == 3
                    && !records.sampled(column).all(is_number)
            };
            let is_named = |&column: &usize| {
                chooser.name(column).and_then(|name| Role::Tags.rank(name)).is_some()
            };
            tags = chooser.free().filter(|column| is_third(column) || is_named(column)).collect();
            tags.iter().for_each(|&column| _ = chooser.take(column, Role::Tags));
        }
        let name = |column| {
            chooser.name(column).map_or_else(|| format!("column {}", column + 1), String::from)
        };
        if self.used.is_empty() {
            let mut others: Vec<_> =
                chooser.free().filter(|&column| !chooser.is_empty(column)).collect();
            others.truncate(MOST_TEXT_COLUMNS);
            ensure!(
                title.or(group).or(boost).is_some()
                    || !tags.is_empty()
                    || others.is_empty()
                    || !others.iter().all(|&column| records.sampled(column).all(is_number)),
                Question,
                "{}: found ids but neither titles nor tags; give their columns with {TITLE_COLUMN} or {TAG_COLUMNS}",
                records.name
            );
            self.catalogue.text_columns = others.into_iter().map(name).collect();
            self.used = [chooser.used.as_slice(), &apart.used].concat();
        }
        let texts = self
            .catalogue
            .text_columns
            .iter()
            .map(|text| chooser.free().find(|&column| name(column) == *text))
            .collect();
        Ok(Columns {
            id,
            title,
            tags: tags.into_iter().map(|column| TagColumn::new(records, column)).collect(),
            group,
            boost,
            popularity,
            order,
            texts,
        })
    }
}

struct Columns {
    id: usize,
    title: Option<usize>,
    tags: Vec<TagColumn>,
    group: Option<usize>,
    boost: Option<usize>,
    popularity: Option<usize>,
    order: Option<usize>,
    /// `[text columns]`: where this file has each.
    texts: Vec<Option<usize>>,
}

fn is_number(value: &[u8]) -> bool {
    field::number(value, field::Numbers::Either).is_some()
}

/// A field as text, with bars between a list's members. Nothing requires it to be valid.
fn plain_text(value: &[u8]) -> String {
    match value {
        _ if field::is_missing(value) => String::new(),
        [field::LIST_MARK, ..] => {
            String::from_utf8_lossy(&field::list(value).unwrap_or_default().join(&b'|')).into()
        }
        _ => String::from_utf8_lossy(value).into(),
    }
}
