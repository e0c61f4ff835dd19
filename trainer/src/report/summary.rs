//! What is said when a model has been written.

use std::collections::BTreeMap;

use crate::message::{Record, Result, counted, mentions, size};
use crate::serve::{Footprint, Recommender};
use crate::train::{Concealment, Trained};

mentions!(MAX_EXPOSURE);

/// The same facts for reading and for scripts.
#[derive(Clone, Debug)]
pub struct Summary {
    /// For reading.
    pub lines: Vec<String>,
    /// For scripts, under the keys of `pocketrec train --format json`.
    pub record: Record,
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
        let links = if footprint.links > 0 {
            format!(", {}", counted(footprint.links, "link"))
        } else {
            String::new()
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
        let index_blocks = file.info()?.index_blocks;
        lines.extend(index_blocks.map(|blocks| {
            format!(
                "Index    a list of ten scores about {blocks} of the {} of 32 items",
                counted(shape.blocks() as usize, "block")
            )
        }));
        lines.extend(file.privacy().map(|terms| format!("Privacy  {terms}, for each user")));
        let mut record = Record::default();
        record
            .add("privacy", file.privacy())?
            .add("index_blocks", index_blocks)?
            .add("model", name)?
            .add("items", shape.items)?
            .add("users", shape.users)?
            .add_fields(footprint)?;
        Ok(Self { lines, record })
    }

    /// The same, with its quality on held-out users.
    pub fn of_training(trained: &Trained) -> Result<Self> {
        let Self { mut lines, mut record } = Self::of_file(&trained.model)?;
        if let Some(evidence) = &trained.evidence {
            let (figure, users) = (evidence.headline(), evidence.evaluation.counts.users);
            let (metric, quantised, (best, baseline)) =
                (figure.metric, figure.model.value, figure.best_baseline());
            let rivals: String = figure
                .baselines
                .iter()
                .map(|(name, value)| format!(", {value:.4} for {name}"))
                .collect();
            let line = format!(
                "Quality  {metric} {quantised:.4} quantised, {:.4} float{rivals}\n         on {}",
                evidence.float,
                evidence.question()
            );
            lines.insert(1, line);
            let mut more = Vec::new();
            if evidence.learned_share < 0.6 {
                let percent = 100.0 * evidence.learned_share;
                more.push(format!(
                    "by fits on {percent:.0}% of the log; the file learned from all of it"
                ));
            }
            if let Some((alone, gain)) = evidence.gain_over_catalogue() {
                let range = gain.interval.map(|(low, high)| format!(" ({low:+.4} to {high:+.4})"));
                let range = range.unwrap_or_default();
                more.push(format!(
                    "the catalogue alone has {alone:.4}, so the log adds {:+.4}{range}",
                    gain.value
                ));
                record.add("catalogue_alone", alone)?.add("gain_over_catalogue", gain)?;
            }
            lines.splice(2..2, more.into_iter().map(|line| format!("         {line}")));
            let unjudged = evidence.unjudged_share;
            if unjudged >= 0.01 {
                let percent = 100.0 * unjudged;
                lines.insert(2, format!("         among the items learned; the other {percent:.0}% of events would be misses to `evaluate`"));
            }
            record.add("unjudged_share", unjudged)?;
            record
                .add("metric", metric)?
                .add("quantised", quantised)?
                .add("float", evidence.float)?;
            record.add("baseline", baseline)?.add("baseline_is", best)?;
            record.add("baselines", BTreeMap::from_iter(figure.baselines.iter().copied()))?;
            record.add("held_out_users", users)?.add("validation", evidence.protocol)?;
        }
        lines.extend(exposure(trained));
        if let Concealment::Measured { found, cost } = trained.concealment {
            record.add("exposure", found)?.add("exposure_cost", cost)?;
        }
        record
            .add("max_exposure", trained.max_exposure)?
            .add("counted", trained.settings.is_counted())?;
        if !trained.releases.is_empty() {
            record.add("releases", &trained.releases)?;
        }
        let seconds: Vec<f64> = trained.curve.iter().map(|epoch| epoch.seconds).collect();
        record.add("epoch_seconds", seconds)?;
        Ok(Self { lines, record })
    }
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
                Some(cost) => format!("the limit cost {:.1}% of the quality; {lift}", 100.0 * cost),
                None => format!("the limit cost nothing that was measured; {lift}"),
            },
        ),
        Concealment::Assumed => (
            format!(
                "too few users to measure, so it has a fixed, high noise for the limit of {limit:.0}%"
            ),
            lift,
        ),
        Concealment::Inherited => (
            format!(
                "not measured again; it has the noise that kept the checkpoint under {limit:.0}%"
            ),
            lift,
        ),
    };
    vec![format!("Exposure {state}"), format!("         {more}")]
}
