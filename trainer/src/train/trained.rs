//! A fitted model as a file, with the evidence for it.

use super::content::Content;
use super::{Budget, Checkpoint, Concealment, Extras, Observer, Release, Tried};
use crate::data::format_time;
use crate::evaluate::{Estimate, Evaluation, Figure, Protocol};
use crate::learn::Epoch;
use crate::message::{Message, Result, counted};
use crate::models::ModelSettings;
use crate::serve::Recommender;

/// The result of [`train`](super::train).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model, fitted on everyone.
    pub model: Recommender,
    /// The settings that were given or that a search chose. Named with the same
    /// [`budget`](Self::budget) and [`max_exposure`](Self::max_exposure), they give the same bytes without a search.
    pub settings: ModelSettings,
    /// The limits that it was held to, any assumed ones included.
    pub budget: Budget,
    /// The limit on exposure that it was held to, if any. 1 is a search without one.
    pub max_exposure: Option<f64>,
    /// How well it hides the log's users.
    pub concealment: Concealment,
    /// What a search tried, in order.
    pub tried: Vec<Tried>,
    /// The epochs of the fit on everyone.
    pub curve: Vec<Epoch>,
    /// How the same model did on users who were held out of it, if any were.
    pub evidence: Option<Evidence>,
    /// Its floats, for quantising again or for next month's training.
    pub checkpoint: Checkpoint,
    /// For a private model, all that was asked of the log.
    pub releases: Vec<Release>,
}

/// One model's quality on held-out users.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evidence {
    /// How the held-out users were questioned.
    pub protocol: Protocol,
    /// The headline metric, before quantising.
    pub float: f64,
    /// The share of the log's events that no figure covers, since their items are rare or were cut.
    pub unjudged_share: f64,
    /// The share of the other events that each fit learned from.
    pub learned_share: f64,
    /// What the catalogue's model scores on the same questions without the log.
    pub catalogue_alone: Option<Evaluation>,
    /// Every metric, from the runtime on the quantised model.
    pub evaluation: Evaluation,
    /// The same with each history cut to none, one and three likes, as a new owner's is.
    pub short_histories: Vec<(usize, Evaluation)>,
    /// The epochs of the fit without those users.
    pub curve: Vec<Epoch>,
}

impl Trained {
    /// Writes a checkpoint's model.
    pub(super) fn new(
        mut checkpoint: Checkpoint,
        content: Option<&Content>,
        extras: &Extras,
        observer: &mut dyn Observer,
    ) -> Result<Self> {
        let model = checkpoint.model(content, extras, observer)?;
        checkpoint.remember_extras(&model, extras);
        Ok(Self {
            model,
            settings: checkpoint.settings.clone(),
            budget: checkpoint.budget,
            max_exposure: checkpoint.max_exposure,
            concealment: Concealment::Unmeasured,
            tried: Vec::new(),
            curve: Vec::new(),
            evidence: None,
            checkpoint,
            releases: Vec::new(),
        })
    }

    /// What the user must know before shipping the model, if anything.
    pub fn warning(&self) -> Option<Message> {
        let unmeasured = "No users were held out, so nothing shows that this model is better than \
                          the popular items; `evaluate` can measure that on other users.";
        let unmeasured = (self.concealment != Concealment::NoLog).then(|| unmeasured.into());
        self.evidence.as_ref().map_or(unmeasured, Evidence::warning).map(Message::new)
    }
}

impl Evidence {
    /// What was asked of whom, as a phrase.
    pub fn question(&self) -> String {
        let Protocol { next_step, repeats, from, .. } = self.protocol;
        format!(
            "{} of {}{}{}",
            if next_step { "the next step" } else { "a fifth of the items" },
            counted(self.evaluation.counts.users, "held-out user"),
            from.map_or(String::new(), |from| format!(" from {} on", format_time(from))),
            if repeats { ", with repeats" } else { "" }
        )
    }

    /// The quantised model's headline metric and its baseline's.
    pub fn headline(&self) -> &Figure {
        self.evaluation.headline_figure()
    }

    /// The headline metric of the catalogue's model alone, and what the log adds to it.
    pub fn gain_over_catalogue(&self) -> Option<(f64, Estimate)> {
        let alone = self.catalogue_alone.as_ref()?;
        let gain = self.evaluation.gain_over(alone, self.evaluation.headline)?;
        Some((alone.headline_figure().model.value, gain))
    }

    /// Says so when the model is not clearly better than its baseline.
    fn warning(&self) -> Option<String> {
        let figure @ Figure { metric, model, .. } = self.headline();
        let (baseline, its_figure) = figure.best_baseline();
        let gain = self.evaluation.gain_over_baseline()?;
        gain.interval.is_none_or(|(least, _)| least <= 0.0).then(|| {
            format!(
                "This model is no better than {baseline}{}: {metric} is {:.4} against {its_figure:.4} on held-out users.",

                if gain.value > 0.0 { ", as far as so few users can show" } else { "" },
                model.value,

            )
        })
    }
}
