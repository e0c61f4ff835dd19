//! The flags that `train` and `quantise` share: the file's limits, and what it holds.

use anyhow::Result;

use super::inputs::Items;
use super::terminal::Terminal;
use crate::data::{Catalogue, Ids};
use crate::input::ReadOptions;
use crate::train::{Budget, Extras, parse_size};

#[derive(clap::Args)]
pub struct BudgetFlags {
    /// The most that the file may take, such as 256K or 1.5M; a K is 1,024 bytes
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    flash: Option<usize>,
    /// The most RAM that a query may take, the history apart
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    ram: Option<usize>,
}

impl BudgetFlags {
    pub fn budget(&self) -> Budget {
        Budget { flash: self.flash, ram: self.ram, ..Budget::default() }
    }
}

#[derive(clap::Args)]
pub struct ExtraFlags {
    /// Your own version label, stored in the file
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    label: String,
    /// Store the catalogue's titles in the file; its tags are always stored
    #[arg(long, requires = "path")]
    titles: bool,
    #[command(flatten)]
    pub items: Items,
}

impl ExtraFlags {
    /// Reads the catalogue, if there is one, and says what was understood.
    pub fn read(&self, logs: &ReadOptions, items: &Ids, terminal: &mut Terminal) -> Result<Extras> {
        let catalogue = self.items.read(logs, items)?;
        catalogue.iter().for_each(|catalogue| terminal.say(catalogue));
        Ok(Extras { catalogue, ..self.unread() })
    }

    /// With an empty catalogue in place of one that is given, for checks that come before reading.
    pub fn unread(&self) -> Extras {
        let catalogue = self.items.path.as_ref().map(|_| Catalogue::default());
        Extras { label: self.label.clone(), catalogue, titles: self.titles }
    }
}
