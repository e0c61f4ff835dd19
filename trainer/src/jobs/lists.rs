//! What the verbs that give lists share: the files that they read, and their columns.

use std::path::PathBuf;

use super::contents::Items;
use super::{Format, Host, Table};
use crate::data::{Catalogue, tag_key};
use crate::input::{ReadOptions, read_id_list};
use crate::message::{Result, bail, ensure, mentions, quoted};
use crate::serve::{Filter, List, Lister, Recommender, Request, Shaping, list_length};

mentions!(EXCLUDE_IN, ITEMS, ONLY_IN);

/// The options of a list that needs no history.
#[derive(clap::Args)]
#[group(skip)]
pub struct Choosing {
    /// The most items in a list.
    #[arg(short, default_value = "10", value_parser = list_length)]
    n: usize,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    shaping: Shaping,
}

impl From<Choosing> for Request {
    fn from(Choosing { n, filter, shaping }: Choosing) -> Self {
        Self { n, filter, shaping, ..Self::default() }
    }
}

/// The filters whose ids are in files.
#[derive(Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Filters")]
pub struct Listed {
    /// Only the items in this list of ids, catalogue or stock list.
    #[arg(long, value_name = "FILE")]
    only_in: Option<PathBuf>,
    /// None of the items in this list.
    #[arg(long, value_name = "FILE")]
    exclude_in: Option<PathBuf>,
}

impl Listed {
    /// Makes a request ready with these filters too, and notes ids that match nothing.
    pub fn lister<'a>(
        &self,
        model: &'a Recommender,
        mut request: Request,
        read: &ReadOptions,
        host: &mut dyn Host,
    ) -> Result<Lister<'a>> {
        if let Some(path) = &self.only_in {
            let listed = read_id_list(host.source(path), read.encoding, model.ids())?;
            host.say_all(listed.note());
            request.filter.only_in = Some(listed.ids);
        }
        if let Some(path) = &self.exclude_in {
            let listed = read_id_list(host.source(path), read.encoding, model.ids())?;
            // A stock list's sold-out rows are not read, and they may be just what is meant.
            ensure!(
                listed.out_of_stock == 0,
                Input,
                "{EXCLUDE_IN} takes a plain list, and this is a stock list; give it to {ONLY_IN}"
            );
            let excluded = request.filter.exclude.get_or_insert_default();
            listed.ids.iter().for_each(|id| excluded.push(id));
        }
        let lister = model.lister(&request)?;
        host.say_all(lister.notes());
        Ok(lister)
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Files {
    #[command(flatten)]
    listed: Listed,
    #[command(flatten)]
    items: Items,
    #[command(flatten)]
    pub read: ReadOptions,
}

impl Files {
    /// Reads them, and makes the request ready.
    pub fn open<'a>(
        &self,
        model: &'a Recommender,
        request: Request,
        host: &mut dyn Host,
    ) -> Result<(Lister<'a>, Columns<'a>)> {
        if let Some(option) = self.items.options.stored_column() {
            bail!(Setting, "{option} changes no list here, as on a device; {REWRITE}");
        }
        let catalogue = self.items.read(&self.read, model.ids(), host)?;
        if let Some(catalogue) = &catalogue {
            check_tags(model, catalogue, &request.filter)?;
            host.say(catalogue.to_string());
        }
        // Scripts rely on the columns of CSV and of frames, so only an option adds one.
        let is_for_reading = matches!(host.format(), Format::Table | Format::Json);
        let has_titles = catalogue.is_some() || (is_for_reading && model.has_titles());
        let columns = Columns { model, catalogue, has_titles, because: request.because };
        Ok((self.listed.lister(model, request, &self.read, host)?, columns))
    }
}

const REWRITE: &str = "`quantise` writes this catalogue into the model without training";

/// Filters go by the model's own tags. Refuses a catalogue by whose tags they would do otherwise.
fn check_tags(model: &Recommender, catalogue: &Catalogue, filter: &Filter) -> Result<()> {
    let asked = [&filter.tags, &filter.any_tags, &filter.without_tags].into_iter().flatten();
    let has_tags = || catalogue.iter().any(|(_, item)| !item.tags.is_empty());
    for tag in asked.filter(|_| has_tags()) {
        let (mut file, bits, key) = (model.model(), model.tag_bits(tag)?, tag_key(tag));
        for (id, row) in model.ids().iter().zip(0..) {
            let Some(item) = catalogue.get(id) else { continue };
            let is_tagged = item.tags.iter().any(|own| tag_key(own) == key);
            ensure!(
                is_tagged == (file.tags(row)? & bits != 0),
                Input,
                "{ITEMS} and the model disagree on whether {} has the tag {}, and a device goes by \
                 the model; {REWRITE}, or {ONLY_IN} takes today's items",
                quoted(id),
                quoted(tag)
            );
        }
    }
    Ok(())
}

/// The columns that describe the places of lists.
pub struct Columns<'a> {
    model: &'a Recommender,
    catalogue: Option<Catalogue>,
    pub has_titles: bool,
    pub because: bool,
}

impl Columns<'_> {
    pub fn id(&self, row: u32) -> &str {
        self.model.ids().get(row as usize)
    }

    pub fn title(&self, row: u32) -> Option<&str> {
        self.model.title(row, self.catalogue.as_ref())
    }

    /// Adds them to a table, with a row for each place.
    pub fn add<'a>(
        &self,
        table: Table,
        lists: impl Iterator<Item = &'a List<'a>> + Clone,
    ) -> Table {
        let items = || lists.clone().flat_map(|list| &list.items);
        table
            .counts("rank", lists.clone().flat_map(|list| 1..=list.items.len()))
            .texts("item", items().map(|item| Some(item.id)))
            .singles("score", items().map(|item| item.score))
            .when(self.has_titles, |table| {
                table.texts("title", items().map(|item| self.title(item.row)))
            })
            .when(self.because, |table| {
                table.texts("because", items().map(|item| Some(self.id(item.because?))))
            })
            .when(self.because && self.has_titles, |table| {
                table.texts("because_title", items().map(|item| self.title(item.because?)))
            })
    }
}
