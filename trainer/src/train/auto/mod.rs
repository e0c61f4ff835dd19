//! The best model within the limits on flash, RAM, instructions and exposure, chosen on held-out users.
//!
//! A few hundred users cannot tell close rivals apart, so a grid would mostly pick noise. The search
//! starts from a shape that usually does well, changes one thing at a time, and keeps a change only
//! if its gain outweighs both that noise and what it costs in speed.

mod climb;
mod search;
mod shape;
mod sizer;

pub(super) use self::search::Search;
use crate::data::Goal;
use crate::evaluate::Metric;
use crate::message::{Result, Setting, ensure, mentions};
use crate::models::{ModelKind, ModelSettings};

mentions!(MODEL, PRESET);

/// How much a search tries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Effort {
    /// Up to 3 models.
    Low,
    /// Up to 14 models, and fewer on a large log.
    #[default]
    Normal,
    /// Up to 30 models.
    High,
}

/// A search for the best model that fits the budget.
#[derive(Clone, Debug, PartialEq)]
pub struct Auto {
    /// How much to try.
    pub effort: Effort,
    /// The models to choose among, each with the settings that are fixed. There is at least one.
    pub(super) candidates: Vec<ModelSettings>,
}

impl Auto {
    /// A search among the models for this goal. The towers are left out, since they take a hundred
    /// times the work for a list.
    pub fn new(goal: Goal, effort: Effort) -> Self {
        let kinds: &[ModelKind] = match goal {
            Goal::Lists => &[ModelKind::Sequence, ModelKind::Cdae],
            Goal::Ratings => &[ModelKind::AutorecItem, ModelKind::AutorecUser],
        };
        Self { effort, candidates: kinds.iter().map(|&kind| kind.into()).collect() }
    }

    pub(super) fn for_counting(&self) -> Result<Self> {
        let candidates = self.candidates.iter().map(ModelSettings::for_counting);
        Ok(Self { effort: self.effort, candidates: candidates.collect::<Result<_>>()? })
    }

    /// Fixes a setting, from its text. Models that do not have it drop out of the search.
    pub fn set(&mut self, setting: Setting, text: &str) -> Result<()> {
        ensure!(
            setting != Setting::named("preset"),
            Setting,
            "{PRESET} names a model's published form; choose the model with {MODEL}"
        );
        if self.candidates.iter().any(|candidate| candidate.kind().takes(setting)) {
            self.candidates.retain(|candidate| candidate.kind().takes(setting));
        }
        self.candidates.iter_mut().try_for_each(|candidate| candidate.set(setting, text))
    }

    pub(super) fn check(&self) -> Result<()> {
        // The search supplies the links that a fixed gain asks for.
        let with_links = |mut candidate: ModelSettings| {
            if let ModelSettings::Cdae(cdae) = &mut candidate {
                cdae.links.get_or_insert(1);
            }
            candidate.check()
        };
        self.candidates.iter().cloned().try_for_each(with_links)
    }
}

/// One model that a search tried.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tried {
    /// Its settings. On a large log it was trained for only part of their epochs.
    pub settings: ModelSettings,
    /// Its file's length.
    pub file_bytes: usize,
    /// What it was judged by.
    pub metric: Metric,
    /// That file's figure on held-out users.
    pub quality: f64,
    /// About how many instructions a query takes on a Cortex-M4. An index counts only under a
    /// limit on them.
    pub instructions: f64,
    /// The share of members whom the strongest attack found, if a limit had that measured.
    pub exposure: Option<f64>,
}
