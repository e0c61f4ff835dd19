//! Everything that can be chosen about one run of training.

use pocketrec_formats::MAX_TEXT;

use super::{Auto, Budget, Checkpoint, Effort, Note, Observer, exposure, private};
use crate::data::{Catalogue, FeedbackRules, Goal, Limits, Privacy};
use crate::export::Contents;
use crate::input::ReadOptions;
use crate::learn::Recipe;
use crate::message::{Result, Setting, bail, ensure, mentions};
use crate::models::{ModelKind, ModelSettings};

mentions!(FROM, ID_COLUMN, ITEMS, LABEL, MAX_EXPOSURE, MODEL, TITLES);

/// What [`train`](super::train) should do. The default chooses the best model for 256 KB.
#[derive(Clone, Debug, Default)]
pub struct Training {
    /// Which model, with its settings.
    pub model: ModelChoice,
    /// The most flash and RAM that it may take.
    pub budget: Budget,
    /// Which items are kept and learned from.
    pub limits: Limits,
    /// The lowest rating that is a like. The default is the upper part of the scale, such as 4 of 5.
    pub like_from: Option<f32>,
    /// The greatest share of the log's users whom the audit may recognise in the file. Without one,
    /// a search keeps to 0.1, and a named model is not measured.
    pub max_exposure: Option<f64>,
    /// Differential privacy for every user, if it is wanted.
    pub privacy: Option<Privacy>,
    /// What the file holds besides the weights.
    pub extras: Extras,
    /// The weights to start from; see [`Training::resume`].
    pub start: Option<Checkpoint>,
}

/// A named model, or a search for the best.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a training has one, and callers build it")]
pub enum ModelChoice {
    /// The best that fits the budget, chosen on held-out users.
    Auto(Auto),
    /// This one.
    Named(ModelSettings),
}

/// What a file holds besides its weights.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// A version label of your own, of up to 255 bytes.
    pub label: String,
    /// The items' titles and tags. Tags go into the file, for filters.
    pub catalogue: Option<Catalogue>,
    /// Whether the titles go into the file too.
    pub titles: bool,
}

impl Default for ModelChoice {
    fn default() -> Self {
        Self::Auto(Auto::new(Goal::Lists, Effort::default()))
    }
}

impl From<ModelKind> for ModelChoice {
    fn from(kind: ModelKind) -> Self {
        Self::Named(kind.into())
    }
}

impl ModelChoice {
    /// Sets one of the model's settings from its text. A search leaves it as it is given.
    pub fn set(&mut self, setting: Setting, text: &str) -> Result<()> {
        match self {
            Self::Auto(auto) => auto.set(setting, text),
            Self::Named(settings) => settings.set(setting, text),
        }
    }

    /// The models that may be chosen, each with the settings that were given. There is at least one.
    pub(super) fn candidates(&self) -> &[ModelSettings] {
        match self {
            Self::Auto(auto) => &auto.candidates,
            Self::Named(settings) => std::slice::from_ref(settings),
        }
    }

    /// What the model is for.
    pub fn goal(&self) -> Goal {
        self.candidates()[0].goal()
    }
}

impl Training {
    /// How to read the log: as `given`, and otherwise as the checkpoint's own log was read.
    pub fn reading(&self, given: &ReadOptions) -> ReadOptions {
        let following = self.start.as_ref().map(|start| given.following(start.rules()));
        ReadOptions {
            like_from: self.like_from,
            private: self.privacy.is_some(),
            ..following.unwrap_or_else(|| given.clone())
        }
    }

    /// Starts from a checkpoint's weights, with its settings, limits and budget. Change any of
    /// them afterwards, apart from those that decide the weights' shapes.
    pub fn resume(checkpoint: Checkpoint) -> Result<Self> {
        Ok(Self {
            model: ModelChoice::Named(checkpoint.next_settings()?),
            budget: checkpoint.budget,
            limits: checkpoint.limits,
            like_from: None,
            max_exposure: checkpoint.max_exposure,
            privacy: None,
            extras: Extras { titles: checkpoint.had.had_titles, ..Extras::default() },
            start: Some(checkpoint),
        })
    }

    /// Refuses whatever would be wrong for any log. [`train`](super::train) does this first; call
    /// it yourself to hear of a mistake before reading a large log.
    pub fn check(&self) -> Result<()> {
        self.privacy.iter().try_for_each(|&privacy| private::check(self, privacy))?;
        match (&self.model, &self.start) {
            (ModelChoice::Auto(auto), None) => auto.check()?,
            (ModelChoice::Auto(_), Some(start)) => bail!(
                Setting,
                "the checkpoint is of {}; leave {MODEL} out, or train afresh",
                MODEL.is(start.settings.kind())
            ),
            (ModelChoice::Named(settings), start) => {
                start.iter().try_for_each(|start| start.check_resumes(settings))?;
                settings.check()?;
            }
        }
        self.max_exposure.into_iter().try_for_each(exposure::check)?;
        if let Some((start, limit)) = self.start.as_ref().zip(self.max_exposure) {
            ensure!(
                limit >= start.max_exposure.unwrap_or(1.0) || start.knows_no_log(),
                Setting,
                "the checkpoint was not held to {}, and its weights would bring that along; train \
                 afresh, without {FROM}",
                MAX_EXPOSURE.is(limit)
            );
        }
        self.start.iter().try_for_each(|start| start.check_extras(&self.extras))?;
        self.limits.check()?;
        self.extras.check()
    }
}

impl Extras {
    pub(super) fn check(&self) -> Result<()> {
        let label = self.label.len();
        ensure!(
            label <= MAX_TEXT,
            Setting,
            "{LABEL} has {label} bytes; a file holds at most {MAX_TEXT}"
        );
        ensure!(!self.titles || self.catalogue.is_some(), Setting, "{TITLES} needs {ITEMS}");
        Ok(())
    }

    /// Refuses a catalogue that has none of these items, and notes how many it lacks.
    pub(super) fn check_coverage<'a>(
        &self,
        ids: impl ExactSizeIterator<Item = &'a str>,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let Some(catalogue) = &self.catalogue else { return Ok(()) };
        let (all, items) = (ids.len(), ids.filter(|id| catalogue.get(id).is_none()).count());
        ensure!(
            items < all || all == 0,
            Input,
            "the catalogue has none of the log's items; name its column of ids with {ID_COLUMN}"
        );
        if items > 0 {
            observer.note(&Note::NotInCatalogue { items });
        }
        Ok(())
    }

    /// What goes into the file of a model with these settings.
    pub(super) fn contents<'a>(
        &'a self,
        settings: &ModelSettings,
        rules: &'a FeedbackRules,
    ) -> Contents<'a> {
        Contents {
            label: &self.label,
            rules: Some(rules),
            catalogue: self.catalogue.as_ref(),
            titles: self.titles,
            index: settings.common().index == Some(true),
            ..Contents::new(settings.name(), settings.common().bits())
        }
    }
}
