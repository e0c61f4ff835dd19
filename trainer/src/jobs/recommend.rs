//! `recommend`

use std::path::PathBuf;

use super::lists::Files;
use super::{Format, Host, Outcome, Table, typed_history};
use crate::message::Result;
use crate::serve::{List, Owner, Request, Tally};

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("who").required(true))]
pub struct Options {
    /// The model file.
    model: PathBuf,
    /// Oldest first: ID, ID=RATING, ID=no, ID*TIMES, or +ID (same step).
    #[arg(long, group = "who", value_name = "ID,...", allow_hyphen_values = true)]
    history: Option<String>,
    /// A history for each user of a log.
    #[arg(long, group = "who", value_name = "LOG")]
    histories: Option<PathBuf>,
    /// List items to ask a new owner about.
    #[arg(long, group = "who", conflicts_with_all = ["user", "candidates", "because"])]
    starters: bool,
    /// Whose history, if the model keeps users.
    #[arg(long, value_name = "ID", conflicts_with = "histories")]
    user: Option<String>,
    /// Choose from each user's items in this log.
    #[arg(long, value_name = "LOG", conflicts_with = "history")]
    candidates: Option<PathBuf>,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    files: Files,
}

impl Options {
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome> {
        let (model, format, n) = (host.model(&self.model)?, host.format(), self.request.n);
        let (lister, columns) = self.files.open(&model, self.request, host)?;
        let mut tally = Tally::default();
        let mut table_of = |lists: &[(Owner, List)]| {
            lists.iter().for_each(|(owner, list)| tally.add(owner, list, n));
            let places = || lists.iter().flat_map(|own| own.1.items.iter().map(move |_| own));
            let basis = |list: &List| match list.popular {
                _ if self.starters => "starters",
                true => "popular",
                false => "history",
            };
            // A table for reading has no use for one nameless user.
            let users = Table::default()
                .when(format != Format::Table || self.histories.is_some(), |table| {
                    table.texts("user", places().map(|(owner, _)| owner.id))
                });
            columns
                .add(users, lists.iter().map(|own| &own.1))
                .when(format == Format::Json, |table| {
                    table.texts("basis", places().map(|(_, list)| Some(basis(list))))
                })
        };

        let table = if let Some(path) = &self.histories {
            let histories = host.log_for(&model, path, &self.files.read)?;
            let candidates = host.candidates(self.candidates.as_deref(), &self.files.read)?;
            for batch in lister.batches(&histories, candidates.as_ref()) {
                if host.rows(table_of(&batch?))?.is_break() {
                    return Ok(Outcome::default());
                }
            }
            table_of(&[])
        } else if let Some(text) = &self.history {
            let owner = typed_history::owner(&model, text, self.user.as_deref(), host)?;
            let list = lister.list(&owner)?;
            table_of(&[(owner, list)])
        } else {
            table_of(&[(Owner::default(), lister.starters()?)])
        };
        Ok(Outcome { notes: tally.notes(&model), ..table.into() })
    }
}
