//! The release gate: a new model against the one in the field.

use std::collections::HashSet;

use pocketrec_formats::{FormatError, RatingScale};
use serde::Serialize;

use super::{Estimate, Evaluation, Metric, TestSet};
use crate::message::{Message, Result, bail, ensure, mentions, quoted};
use crate::serve::{Footprint, Recommender};

mentions!(BOOST_COLUMN, EPSILON, GROUP_COLUMN, MAX_EXPOSURE, MAX_LOST, TOLERANCE);

/// The length of the lists that are compared.
const LIST: usize = 10;

/// One metric, before and after.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Change {
    /// What is measured.
    pub metric: Metric,
    /// The old model's figure.
    pub old: f64,
    /// The new model's.
    pub new: f64,
    /// New less old, paired by user.
    pub change: Estimate,
}

/// How two models differ.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// Every metric that applies to both. The first decides the gate.
    pub quality: Vec<Change>,
    /// The share of the new model's top-10 places that hold an item which the old one listed too.
    pub list_overlap: f64,
    /// The share of users whose top 10 is the same, in the same order.
    pub lists_unchanged: f64,
    /// Ids that only the new model has.
    pub ids_gained: Vec<String>,
    /// Ids that only the old model has.
    pub ids_lost: Vec<String>,
    /// The old model's needs.
    pub old: Footprint,
    /// The new model's.
    pub new: Footprint,
    /// Whether the new model needs more scratch.
    pub needs_more_ram: bool,
    /// The runtime features that only the new model needs.
    pub new_features: Vec<&'static str>,
    /// Tags that only the old model has, and that a device may filter by.
    pub tags_lost: Vec<String>,
    /// Whether any title is lost.
    pub loses_titles: bool,
    /// The share of the old model's items that the new one lacks.
    pub share_of_items_lost: f64,
    /// Among the items that both have and that had a title, the share that now has none.
    pub share_of_titles_lost: f64,
    /// Whether the new file has a later format or section, which the old firmware may not open.
    pub needs_newer_runtime: bool,
    /// What could not be scored as usual, for the old model and the new.
    pub notes: [Vec<Message>; 2],
    /// Whether the old model predicts ratings and the new one cannot.
    pub loses_ratings: bool,
    /// Whether the old model is differentially private and the new one is not.
    pub loses_privacy: bool,
    /// The old model's limit on exposure, if the new one's is looser.
    pub loosens_exposure: Option<f64>,
    /// Whether the old model has groups, which a device may limit a list by, and the new one none.
    pub loses_groups: bool,
    /// Ids that the old model bans and the new one would list.
    pub bans_lost: Vec<String>,
    /// Whether the old model bans items and the new one bans none.
    pub loses_bans: bool,
}

/// Scores both models on the same users.
pub fn compare(old: &Recommender, new: &Recommender, test: &TestSet) -> Result<Comparison> {
    let [was, is] = [old, new].map(|model| model.model().rating_scale());
    let ends = |scale: Option<RatingScale>| scale.map(|own| format!("{} to {}", own.min, own.max));
    if let Some((was, is)) = ends(was).zip(ends(is)).filter(|(was, is)| was != is) {
        bail!(
            Input,
            "the old model's ratings run from {was} and the new one's from {is}, so no log suits both"
        );
    }
    test.check_ids(old)?;
    // Both are judged by one rule for what is a like.
    let like_from = is.or(was).map(|scale| scale.like_from);
    let score =
        |model, which| test.judge(model, like_from, &[LIST]).map_err(|error| error.at(which));
    let (before, after) = (score(old, "the old model")?, score(new, "the new model")?);
    let is_blind = |Evaluation { counts, .. }: &Evaluation| {
        counts.unknown_truth_events == counts.truth_events
            || counts.users_served_popular + counts.users_without_likes >= counts.questions
    };
    if is_blind(&before) && is_blind(&after) {
        bail!(Input, "these logs test neither model: {}", after.counts.reasons());
    }
    let change = |metric| {
        let value = |evaluation: &Evaluation| Some(evaluation.figure(metric)?.model.value);
        let change = after.change_from(&before, metric)?;
        Some(Change { metric, old: value(&before)?, new: value(&after)?, change })
    };
    let quality: Vec<_> = after.figures.iter().filter_map(|figure| change(figure.metric)).collect();
    ensure!(!quality.is_empty(), Input, "no metric applies to both models: the truth has no likes");
    let has_interval = quality[0].change.interval.is_some();
    ensure!(has_interval, Input, "the truth has too few users to tell the models apart");

    let (mut places, mut shared, mut users, mut unchanged) = (0, 0, 0, 0);
    for (was, is) in before.lists().zip(after.lists()).filter(|(was, is)| was.len() + is.len() > 0)
    {
        let was: Vec<_> = was.iter().map(|&row| old.ids().get(row as usize)).collect();
        let is: Vec<_> = is.iter().map(|&row| new.ids().get(row as usize)).collect();
        places += is.len();
        shared += is.iter().filter(|id| was.contains(id)).count();
        users += 1;
        unchanged += usize::from(was == is);
    }
    let (share_of_items_lost, share_of_titles_lost) = shares_lost(old, new)?;
    let kept_tags = new.tags();
    let still_banned: HashSet<_> = new.banned().collect();
    let is_freed = |id: &&str| !still_banned.contains(id) && new.row(id).is_ok();
    let bans_lost: Vec<String> = old.banned().filter(is_freed).map(Into::into).collect();
    let (old_model, new_model) = (old.model(), new.model());
    Ok(Comparison {
        quality,
        list_overlap: shared as f64 / places.max(1) as f64,
        lists_unchanged: unchanged as f64 / users.max(1) as f64,
        ids_gained: only_in(new, old),
        ids_lost: only_in(old, new),
        old: Footprint::of(old),
        new: Footprint::of(new),
        needs_more_ram: new_model.scratch_bytes() > old_model.scratch_bytes(),
        new_features: new_model.features().without(old_model.features()).names().collect(),
        tags_lost: old.tags().into_iter().filter(|tag| !kept_tags.contains(tag)).collect(),
        loses_titles: share_of_titles_lost > 0.0,
        share_of_items_lost,
        share_of_titles_lost,
        needs_newer_runtime: matches!(
            new_model.layout().opens_wherever(old_model.layout()),
            Err(FormatError::Version { .. } | FormatError::UnknownSection { .. })
        ),
        notes: [before.counts.notes(), after.counts.notes()],
        loses_ratings: old_model.predicts_ratings() && !new_model.predicts_ratings(),
        loses_privacy: old.privacy().is_some() && new.privacy().is_none(),
        // Differential privacy is within any limit.
        loosens_exposure: (old.max_exposure())
            .filter(|&was| new.privacy().is_none() && new.max_exposure().unwrap_or(1.0) > was),
        loses_groups: old_model.has_groups() && !new_model.has_groups(),
        loses_bans: !bans_lost.is_empty() && new.banned().next().is_none(),
        bans_lost,
    })
}

fn only_in(one: &Recommender, other: &Recommender) -> Vec<String> {
    let lacking = one.ids().iter().zip(other.rows_of(one.ids())).filter(|own| own.1.is_none());
    let mut ids: Vec<String> = lacking.map(|own| own.0.into()).collect();
    ids.sort();
    ids
}

/// The share of the old model's items that the new one lacks, and of the titles of the others.
fn shares_lost(old: &Recommender, new: &Recommender) -> Result<(f64, f64)> {
    let (mut model, mut items, mut titles) = (old.model(), Vec::new(), Vec::new());
    for (kept, row) in new.rows_of(old.ids()).into_iter().zip(0..) {
        // Version 1 files list every item that anyone had, which later ones rightly do not.
        if kept.is_some() || model.format_version() > 1 || model.popularity(row)? > 0 {
            items.push(kept.is_none());
        }
        titles.extend(old.title(row, None).and(kept).map(|kept| new.title(kept, None).is_none()));
    }
    let share = |lost: Vec<bool>| {
        lost.iter().filter(|&&lost| lost).count() as f64 / lost.len().max(1) as f64
    };
    Ok((share(items), share(titles)))
}

/// What a new model may lose and still pass.
#[derive(Clone, Copy, Debug, PartialEq, clap::Args)]
#[group(skip)]
pub struct Gate {
    /// The share of the old figure that may be lost.
    #[arg(long, value_name = "SHARE", default_value_t = Gate::default().tolerance)]
    pub tolerance: f64,
    /// The share of items, or titles, that may be lost.
    #[arg(long, value_name = "SHARE", default_value_t = Gate::default().max_lost)]
    pub max_lost: f64,
    /// Also fail if it needs more of the firmware.
    #[arg(long)]
    pub same_firmware: bool,
}

impl Default for Gate {
    fn default() -> Self {
        Self { tolerance: 0.005, max_lost: 0.1, same_firmware: false }
    }
}

impl Gate {
    /// Refuses shares that are not between 0 and 1.
    pub fn check(&self) -> Result<()> {
        for (setting, share, most) in
            [(TOLERANCE, self.tolerance, 1f64.next_down()), (MAX_LOST, self.max_lost, 1.0)]
        {
            ensure!(
                (0.0..=most).contains(&share),
                Setting,
                "{setting} is {share}; expected a share such as 0.01"
            );
        }
        Ok(())
    }
}

impl Comparison {
    /// Every way in which the new model is worse, if there is any.
    pub fn regression(&self, gate: &Gate) -> Option<Message> {
        let &Change { metric, old, new, change } = self.quality.first()?;
        let is_worse = metric.gain(change).interval.is_some_and(|(_, most)| most < 0.0)
            && change.value.abs() > gate.tolerance * old;
        let outgrows =
            self.needs_more_ram || self.needs_newer_runtime || !self.new_features.is_empty();
        let lost = |share: f64, what| {
            (share > gate.max_lost).then(|| {
                format!(
                    "the new model lacks {:.0}% of the old one's {what}; if that is meant, raise {MAX_LOST}",
                    100.0 * share
                )
            })
        };
        let reasons = [
            (self.loses_ratings)
                .then(|| "the old model predicts ratings and the new one does not".into()),
            (self.loses_privacy)
                .then(|| format!("the old model was trained with {EPSILON}, and the new one not")),
            self.loosens_exposure.map(|was| {
                format!("the old model was held to {}, and the new one not", MAX_EXPOSURE.is(was))
            }),
            self.tags_lost.first().map(|tag| {
                format!("the new model lacks the tag {}, which a device may filter by", quoted(tag))
            }),
            self.loses_groups.then(|| {
                format!("the new model lacks the groups of {GROUP_COLUMN}, which a device may limit a list by")
            }),
            self.bans_lost.first().filter(|_| self.loses_bans).map(|id| {
                format!("the new model lacks the bans of {BOOST_COLUMN}, and would list {}", quoted(id))
            }),
            is_worse
                .then(|| format!("{metric} went from {old:.4} to {new:.4}, which is beyond chance")),
            lost(self.share_of_items_lost, "items"),
            lost(self.share_of_titles_lost, "titles"),
            (gate.same_firmware && outgrows)
                .then(|| "the new model needs more of the firmware than the old".into()),
        ];
        let reasons: Vec<String> = reasons.into_iter().flatten().collect();
        (!reasons.is_empty()).then(|| Message::new(reasons.join(";\n  ")))
    }
}
