//! `predict`

use std::path::PathBuf;

use super::{Host, Outcome, Table};
use crate::input::{ReadOptions, read_pairs};
use crate::message::Result;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The model file.
    model: PathBuf,
    /// What each user already has.
    #[arg(long, value_name = "LOG")]
    histories: PathBuf,
    /// The users and items to score.
    #[arg(long, value_name = "LOG")]
    pairs: PathBuf,
    #[command(flatten)]
    read: ReadOptions,
}

impl Options {
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome> {
        let model = host.model(&self.model)?;
        let histories = host.log_for(&model, &self.histories, &self.read)?;
        let (pairs, summary) = read_pairs(host.source(&self.pairs), &self.read.for_pairs())?;
        host.understood(&self.pairs, &summary);

        let predictions = model.predict(&histories, &pairs)?;
        let given = |id| Some(id).filter(|id: &&str| !id.is_empty());
        let table = Table::default()
            .texts("user", pairs.rows.iter().map(|row| given(pairs.users.get(row.0 as usize))))
            .texts("item", pairs.rows.iter().map(|row| given(pairs.items.get(row.1 as usize))))
            .singles("score", predictions.scores.iter().copied());
        Ok(Outcome { notes: predictions.notes(&model), ..table.into() })
    }
}
