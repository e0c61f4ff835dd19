//! `similar`

use std::path::PathBuf;

use super::lists::{Choosing, Files};
use super::{Host, Outcome, Table};
use crate::message::Result;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The model file.
    model: PathBuf,
    /// The item.
    #[arg(allow_negative_numbers = true)]
    id: String,
    #[command(flatten)]
    choosing: Choosing,
    #[command(flatten)]
    files: Files,
}

impl Options {
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome> {
        let model = host.model(&self.model)?;
        let (lister, columns) = self.files.open(&model, self.choosing.into(), host)?;
        let list = lister.similar(&self.id)?;
        host.say_all(list.note_on_similar(&self.id));
        Ok(columns.add(Table::default(), [&list].into_iter()).into())
    }
}
