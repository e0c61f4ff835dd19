//! What is said when a model has been written.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::evaluate::Figure;
use crate::message::{Result, add_fields, counted, mentions, size};
use crate::serve::{Footprint, Recommender};
use crate::train::{Concealment, Evidence, Trained};

mentions!(MAX_EXPOSURE);

/// The same facts for reading and for scripts.
#[derive(Clone, Debug)]
pub struct Summary {
    /// For reading.
    pub lines: Vec<String>,
    /// For scripts, under the keys of `pocketrec train --format json`.
    pub record: Value,
}

impl Summary {
    /// A file's size and needs.
    pub fn of_file(file: &Recommender) -> Result<Self> {
        let (mut model, footprint) = (file.model(), Footprint::of(file));
        let (shape, name) = (*model.layout().descriptor(), model.name()?.to_owned());
        let users = match shape.users {
            0 => "no users".into(),
            users => format!("the ids and rows of {}", counted(users as usize, "user")),
        };
        let links = match footprint.links {
            0 => String::new(),
            links => format!(", {}", counted(links, "link")),
        };
        let mut lines = vec![
            format!(
                "Model    {name}, {} wide at {} bits, with {}{links} and {users}",
                shape.width(),
                shape.bits.count(),
                counted(shape.items as usize, "item")
            ),
            format!("File     {}", size(footprint.file_bytes)),
            format!(
                "RAM      {} at most ({} of scratch, a list of ten and the stack), and {} bytes a history entry",
                size(footprint.ram_bytes),
                size(footprint.scratch_bytes),
                footprint.history_entry_bytes
            ),
        ];
        let index_blocks = file.index_blocks();
        lines.extend(index_blocks.map(|blocks| {
            format!(
                "Index    a list of ten scores about {blocks} of the {} of 32 items",
                counted(shape.blocks() as usize, "block")
            )
        }));
        lines.extend(file.privacy().map(|terms| format!("Privacy  {terms}, for each user")));
        let mut record = json!({
            "model": name, "items": shape.items, "users": shape.users,
            "privacy": file.privacy(), "index_blocks": index_blocks,
        });
        add_fields(&mut record, footprint);
        Ok(Self { lines, record })
    }

    /// The same, with its quality on held-out users.
    pub fn of_training(trained: &Trained) -> Result<Self> {
        let Self { mut lines, mut record } = Self::of_file(&trained.model)?;
        if let Some(evidence) = &trained.evidence {
            lines.splice(1..1, quality(evidence, &mut record));
        }
        lines.extend(exposure(trained));
        if let Concealment::Measured { found, cost } = trained.concealment {
            add_fields(&mut record, json!({"exposure": found, "exposure_cost": cost}));
        }
        record["max_exposure"] = json!(trained.max_exposure);
        record["counted"] = json!(trained.settings.is_counted());
        record["epoch_seconds"] = trained.curve.iter().map(|epoch| epoch.seconds).collect();
        if !trained.releases.is_empty() {
            record["releases"] = json!(trained.releases);
        }
        Ok(Self { lines, record })
    }
}

/// How well it served held-out users. The same facts go into `record`.
fn quality(evidence: &Evidence, record: &mut Value) -> Vec<String> {
    let &Evidence { float, unjudged_share, learned_share, .. } = evidence;
    let Figure { metric, model, baselines } = evidence.headline();
    let (best, baseline) = evidence.headline().best_baseline();
    let facts = json!({
        "metric": metric, "quantised": model.value, "float": float,
        "baseline": baseline, "baseline_is": best, "baselines": BTreeMap::from_iter(baselines.clone()),
        "held_out_users": evidence.evaluation.counts.users, "validation": evidence.protocol,
        "unjudged_share": unjudged_share,
    });
    add_fields(record, facts);

    let rival = |(name, value): &(_, f64)| format!(", {value:.4} for {name}");
    let (quantised, rivals) = (model.value, baselines.iter().map(rival).collect::<String>());
    let mut lines =
        vec![format!("Quality  {metric} {quantised:.4} quantised, {float:.4} float{rivals}")];
    let mut add = |line: String| lines.push(format!("         {line}"));
    add(format!("on {}", evidence.question()));
    let [unjudged, learned] = [unjudged_share, learned_share].map(|share| 100.0 * share);
    if unjudged >= 1.0 {
        add(format!(
            "among the items learned; the other {unjudged:.0}% of events would be misses to `evaluate`"
        ));
    }
    if learned < 60.0 {
        add(format!("by fits on {learned:.0}% of the log; the file learned from all of it"));
    }
    if let Some((alone, gain)) = evidence.gain_over_catalogue() {
        let range = gain.interval.map(|(low, high)| format!(" ({low:+.4} to {high:+.4})"));
        let (added, range) = (gain.value, range.unwrap_or_default());
        add(format!("the catalogue alone has {alone:.4}, so the log adds {added:+.4}{range}"));
        add_fields(record, json!({"catalogue_alone": alone, "gain_over_catalogue": gain}));
    }
    lines
}

/// How well the file hides the log's users, what that cost, and how to lift the limit.
fn exposure(trained: &Trained) -> Vec<String> {
    let limit = 100.0 * trained.max_exposure.unwrap_or(1.0);
    let lift = format!("{} lifts it, for a log that is no secret", MAX_EXPOSURE.is(1));
    let (state, more) = match trained.concealment {
        Concealment::NoLog => return Vec::new(),
        Concealment::Unmeasured if trained.model.privacy().is_some() => return Vec::new(),
        Concealment::Unmeasured => {
            return vec![format!(
                "Exposure not measured, so the file may show who was in the log; see {MAX_EXPOSURE}"
            )];
        }
        Concealment::Measured { found, cost } => (
            format!(
                "our strongest attack recognises {:.1}% of the log's users; the limit is {limit:.0}%",
                100.0 * found
            ),
            match cost {
                Some(0.0) => format!("the limit cost nothing that was measured; {lift}"),
                Some(cost) => format!("the limit cost {:.1}% of the quality; {lift}", 100.0 * cost),
                None => lift,
            },
        ),
        Concealment::Assumed => (
            format!(
                "too few users to measure, so it has a fixed, high noise for the limit of {limit:.0}%"
            ),
            lift,
        ),
    };
    vec![format!("Exposure {state}"), format!("         {more}")]
}
