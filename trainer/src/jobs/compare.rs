//! `compare`

use std::path::PathBuf;

use serde_json::json;

use super::evaluate::Truth;
use super::{Host, Outcome, Table};
use crate::evaluate::{Comparison, Gate, compare};
use crate::message::{Message, Result, counted, quoted, size};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The model in the field.
    old: PathBuf,
    /// The model that would replace it.
    new: PathBuf,
    #[command(flatten)]
    gate: Gate,
    #[command(flatten)]
    truth: Truth,
}

impl Options {
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome> {
        self.gate.check()?;
        let (old, new) = (host.model(&self.old)?, host.model(&self.new)?);
        // Only a model with a scale has rules for ratings.
        let reader = if new.model().rating_scale().is_some() { &new } else { &old };
        let found = self.truth.judge(reader, host, |test| compare(&old, &new, test))?;
        for (which, notes) in ["Old", "New"].into_iter().zip(&found.notes) {
            host.say_all(notes.iter().map(|note| note.clone().at(which).and(".")));
        }

        let reason = found.regression(&self.gate);
        let mut record = json!(found);
        record["regression"] = json!(reason.is_some());
        record["reason"] = json!(reason.as_ref().map(|reason| host.spell(reason)));
        let changes = || found.quality.iter();
        let table = Table::default()
            .texts("metric", changes().map(|own| Some(own.metric.to_string())))
            .figures("old", changes().map(|own| own.old))
            .figures("new", changes().map(|own| own.new))
            .figures("change", changes().map(|own| own.change.value))
            .intervals(["low_95", "high_95"], changes().map(|own| own.change.interval));
        Ok(Outcome {
            record: Some(record),
            lines: lines(&found).map(Message::new).into(),
            notes: Vec::from_iter(reason.is_none().then(|| Message::new("No regression."))),
            failure: reason.map(|reason| reason.at("regression")),
            ..table.into()
        })
    }
}

fn lines(found: &Comparison) -> [String; 6] {
    let ids = |ids: &[String]| {
        let first: Vec<_> = ids.iter().take(3).map(quoted).collect();
        let examples =
            if ids.is_empty() { String::new() } else { format!(" (such as {})", first.join(", ")) };
        counted(ids.len(), "id") + &examples
    };
    let Comparison { old, new, .. } = found;
    [
        format!(
            "Lists: {:.0}% of the top 10 stays, and {:.0}% of users get the same list.",
            100.0 * found.list_overlap,
            100.0 * found.lists_unchanged
        ),
        format!(
            "Items: {} gained, {} lost, and {:.0}% of the others' titles lost.",
            ids(&found.ids_gained),
            ids(&found.ids_lost),
            100.0 * found.share_of_titles_lost
        ),
        format!(
            "Bans and tags: {} no longer banned, and {} lost.",
            ids(&found.bans_lost),
            counted(found.tags_lost.len(), "tag")
        ),
        format!("Flash: {}, from {}.", size(new.file_bytes), size(old.file_bytes)),
        format!(
            "RAM: {}: {} bytes of scratch, from {}.",
            if found.needs_more_ram { "needs MORE" } else { "no more" },
            new.scratch_bytes,
            old.scratch_bytes
        ),
        match found.new_features.as_slice() {
            _ if found.needs_newer_runtime => {
                "Runtime: needs a LATER release, for its format.".into()
            }
            [] => "Runtime features: no more.".into(),
            features => format!("Runtime features: needs MORE: {}.", features.join(", ")),
        },
    ]
}
