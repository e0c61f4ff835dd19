//! Reads what `train` learns from, and says what was understood.

use std::time::Instant;

use anyhow::Result;
use pocketrec::dataset::{Dataset, Goal, LeftOut, Limits};
use pocketrec::input::{Catalogue, Purpose, read_log};
use pocketrec::output::counted;

use super::Args;
use super::plan::Plan;
use crate::cli::print::Record;

pub struct Input {
    pub dataset: Dataset,
    pub catalogue: Option<Catalogue>,
    pub zero_is_unrated: bool,
    /// The counts, and the seconds that reading took, for scripts.
    pub facts: Record,
    /// What was said about it.
    pub notes: Vec<String>,
}

impl Input {
    pub fn read(args: &Args, plan: &Plan) -> Result<Self> {
        let mut notes = Vec::new();
        let mut say = |note: String| {
            eprintln!("{note}");
            notes.push(note);
        };
        let started = Instant::now();
        let (log, summary) = read_log(&args.log, &args.read, Purpose::Training)?;
        let mut facts = Record::default();
        facts.add("seconds", started.elapsed().as_secs_f64())?.add_fields(&summary)?;
        say(summary.to_string());

        let (mut limits, mut scale) = (args.limits, args.scale.clone());
        if let Plan::Resume(earlier) = plan {
            let is_default = limits.min_users == Limits::default().min_users;
            limits.min_users = if is_default { earlier.limits.min_users } else { limits.min_users };
            limits.max_items = limits.max_items.or(earlier.limits.max_items);
            let earlier_rule = earlier.profile.scale.map(|scale| scale.like_from);
            scale.like_from = scale.like_from.or(earlier_rule.filter(|_| log.ratings.is_some()));
        }
        let dataset = Dataset::from_log(&log, scale.scale(&log)?, limits)?;
        drop(log);

        if let Some(scale) = dataset.scale {
            let rule = match plan.goal() {
                Goal::Lists if scale.like_from > scale.min => {
                    format!(
                        "; {} and above is a like, and a lower one is only seen (--like-from)",
                        scale.like_from
                    )
                }
                _ => String::new(),
            };
            say(format!("Ratings run from {} to {}{rule}.", scale.min, scale.max));
        }
        let LeftOut { rare_items, rare_events, cut_items, .. } = dataset.left_out;
        if cut_items > 0 {
            let percent = 100.0 * dataset.left_out.cut_share();
            say(format!(
                "--max-items leaves out {}, which have {percent:.1}% of the events.",
                counted(cut_items, "item")
            ));
        }
        if rare_items > 0 {
            say(format!(
                "Nothing is learned about {} ({}) that fewer than {} people have; they stay in the catalogue (--min-users).",
                counted(rare_items, "item"),
                counted(rare_events, "event"),
                limits.min_users
            ));
        }
        let catalogue = args.extras.catalogue(dataset.items.iter(), &args.read, say)?;
        Ok(Self { dataset, catalogue, zero_is_unrated: summary.zero_is_unrated, facts, notes })
    }
}
