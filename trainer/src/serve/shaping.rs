//! How a list is shaped: novelty, a limit on each group, boosts and ignored items.

use std::collections::BTreeMap;

use pocketrec_runtime::{Boost, Query};

use super::{Recommender, id_list};
use crate::data::{Ids, parse_boost};
use crate::message::{Mention, Result, ensure, error, mentions, quoted};

mentions!(BOOST, GROUP_COLUMN, IGNORED, ITEMS, MOST_PER_GROUP, NOVELTY);

/// Ids, each with the steps that it moves up. −∞ bans it.
pub type Boosts = Vec<(String, f32)>;

/// How a list is shaped, in steps: one is about the gap between the 10th and the 100th place.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Shaping")]
pub struct Shaping {
    /// Add this many steps for a tenth of the popularity; try 0.5.
    #[arg(long, value_name = "X", default_value = "0", allow_negative_numbers = true)]
    pub novelty: f32,
    /// The most items from one group; 0 is no limit.
    #[arg(long, value_name = "N", default_value = "0")]
    pub most_per_group: u32,
    /// Move items by so many steps; ID=ban leaves one out.
    #[arg(long = "boost", value_name = "ID=STEPS,...", allow_hyphen_values = true)]
    #[arg(value_parser = boosts, default_value = "", hide_default_value = true)]
    pub boosts: Boosts,
    /// Items shown and ignored; each time takes off a quarter step.
    #[arg(long, value_name = "ID,...", allow_hyphen_values = true)]
    #[arg(value_parser = id_list, default_value = "", hide_default_value = true)]
    pub ignored: Ids,
}

fn boosts(text: &str) -> Result<Boosts> {
    let boost = |word: &str| {
        let parts = word.rsplit_once('=');
        let boost = parts.and_then(|(id, steps)| Some((id.trim_end().into(), parse_boost(steps)?)));
        boost.ok_or_else(|| {
            error!(Setting, "expected ID=STEPS, from -100 to 100, or ID=ban, not {}", quoted(word))
        })
    };
    id_list(text)?.iter().map(boost).collect()
}

pub(crate) fn check_novelty(novelty: f32) -> Result<()> {
    ensure!(
        novelty.is_finite() && novelty >= 0.0,
        Setting,
        "{NOVELTY} is {novelty}; expected a number from 0 up, such as 0.5"
    );
    Ok(())
}

/// A shaping in one model's rows.
#[derive(Clone, Debug)]
pub(super) struct RowShaping {
    novelty: f32,
    most_per_group: u32,
    boosts: Vec<Boost>,
}

impl RowShaping {
    /// Adds to `unknown` each list of ids that has some which the model lacks, with how many.
    pub fn new(
        shaping: &Shaping,
        model: &Recommender,
        unknown: &mut Vec<(Mention, usize)>,
    ) -> Result<Self> {
        let &Shaping { novelty, most_per_group, .. } = shaping;
        check_novelty(novelty)?;
        ensure!(
            most_per_group == 0 || model.model().has_groups(),
            Setting,
            "the model has no groups for {MOST_PER_GROUP}; train it with {ITEMS} and {GROUP_COLUMN}"
        );
        let mut boosts = BTreeMap::<u32, Boost>::new();
        let boosted = model.rows_of(&shaping.boosts.iter().map(|(id, _)| id).collect());
        for (&row, (id, amount)) in boosted.iter().zip(&shaping.boosts) {
            ensure!(
                *amount < f32::INFINITY,
                Setting,
                "{BOOST} gives {} {amount}; expected a number",
                quoted(id)
            );
            row.inspect(|&row| boosts.entry(row).or_default().amount = *amount);
        }
        let ignored = model.rows_of(&shaping.ignored);
        ignored.iter().flatten().for_each(|&row| boosts.entry(row).or_default().times_ignored += 1);
        for (setting, rows) in [(BOOST, boosted), (IGNORED, ignored)] {
            let lacking = rows.iter().filter(|row| row.is_none()).count();
            unknown.extend((lacking > 0).then_some((setting, lacking)));
        }
        let boosts = boosts.into_iter().map(|(row, boost)| Boost { row, ..boost }).collect();
        Ok(Self { novelty, most_per_group, boosts })
    }

    pub fn shape<'a>(&'a self, query: Query<'a>) -> Query<'a> {
        let Self { novelty, most_per_group, .. } = *self;
        Query { novelty, most_per_group, boosts: &self.boosts, ..query }
    }
}
