//! The catalogue's options, and those that `train` and `quantise` share: what a file may take and hold.

use std::path::PathBuf;

use super::Host;
use crate::data::{Catalogue, Ids};
use crate::input::{CatalogueOptions, ReadOptions, read_catalogue};
use crate::message::{Result, bail, mentions};
use crate::train::{Budget, Extras, parse_size};

mentions!(ITEMS, ITEM_VECTORS);

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Reading the catalogue")]
pub struct Items {
    /// The items' titles, tags and descriptions.
    #[arg(long, value_name = "CATALOGUE")]
    pub items: Option<PathBuf>,
    #[command(flatten)]
    pub options: CatalogueOptions,
}

impl Items {
    /// `known` are the items of the log or the model, if there is one.
    pub fn read(
        &self,
        logs: &ReadOptions,
        known: &Ids,
        host: &mut dyn Host,
    ) -> Result<Option<Catalogue>> {
        let mut options = self.options.clone();
        options.items_encoding = options.items_encoding.or(logs.encoding);
        let read = |path: &PathBuf| read_catalogue(host.source(path), &options, Some(known));
        self.items.as_ref().map(read).transpose()
    }
}

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "The file")]
pub struct Contents {
    /// Its greatest size, such as 256K or 1.5M.
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    flash: Option<usize>,
    /// The most RAM for a query, the history apart.
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    ram: Option<usize>,
    /// The most Cortex-M4 instructions for an average list of ten.
    #[arg(long, value_name = "N")]
    max_instructions: Option<usize>,
    /// Your own version label.
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// Store the catalogue's titles; its tags are always stored.
    #[arg(long)]
    titles: bool,
    /// Your own embeddings, as a table or .npy.
    #[arg(long, value_name = "FILE")]
    item_vectors: Option<PathBuf>,
    #[command(flatten)]
    items: Items,
}

impl Contents {
    /// The files that are read.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.items.items.iter().chain(&self.item_vectors)
    }

    pub fn budget(&self) -> Budget {
        Budget { flash: self.flash, ram: self.ram, instructions: self.max_instructions }
    }

    /// With an empty catalogue in place of one that is given, for checks that come before reading.
    pub fn unread(&self) -> Result<Extras> {
        let catalogue = self.items.items.as_ref().map(|_| Catalogue::default());
        let needs_it =
            self.items.options.stored_column().or(self.item_vectors.as_ref().map(|_| ITEM_VECTORS));
        if let (None, Some(option)) = (&catalogue, needs_it) {
            bail!(Setting, "{option} needs {ITEMS}");
        }
        Ok(Extras { label: self.label.clone().unwrap_or_default(), catalogue, titles: self.titles })
    }

    /// Reads the catalogue, if there is one, and says what was understood.
    pub fn catalogue(
        &self,
        logs: &ReadOptions,
        known: &Ids,
        host: &mut dyn Host,
    ) -> Result<Option<Catalogue>> {
        let Some(mut catalogue) = self.items.read(logs, known, host)? else { return Ok(None) };
        if let Some(path) = &self.item_vectors {
            catalogue.read_vectors(host.source(path))?;
        }
        host.say(catalogue.to_string());
        host.say_all(catalogue.notes().iter().cloned());
        Ok(Some(catalogue))
    }
}
