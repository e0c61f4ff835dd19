//! A model's floats, kept so that it can be quantised again or trained further.
//! `format.md` specifies the file.

mod file;
mod version_1;

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use pocketrec_formats::index::Reach;
use pocketrec_formats::{Bits, FileKind, Section};

use super::blend::Terms;
use super::content::Content;
use super::fit::{Blend, Fit};
use super::placing::{add_new_items, drop_withdrawn_items};
use super::{Budget, Extras, Note, Observer, Training};
use crate::data::{Access, Dataset, FeedbackRules, Ids, Limits, OutputKind, Privacy, StagedFile};
use crate::export::{Contents, Profile};
use crate::message::{Result, Setting, bail, ensure, mentions, shown};
use crate::models::{ModelKind, ModelSettings};
use crate::network::Network;
use crate::serve::Recommender;

mentions!(BOOST_COLUMN, GROUP_COLUMN, ORDER_COLUMN, POPULARITY_COLUMN, TAG_COLUMNS);
mentions!(EPSILON, ITEM_VECTORS, ITEMS, KEEP_USERS, MODEL);

/// The share of a fresh fit's epochs that a fit from a checkpoint takes.
const WARM_SHARE: f64 = 0.4;

/// The settings whose defaults follow a log's size. Unless they were given, the next log gets its
/// own.
const FOLLOW_THE_LOG: [Setting; 6] = [
    Setting::Epochs,
    Setting::named("batch"),
    Setting::named("learning_rate"),
    Setting::named("decay"),
    Setting::named("l2"),
    Setting::named("pool"),
];

/// A trained model's floats, with all that decided them.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    /// With every default filled in.
    pub(super) settings: ModelSettings,
    /// Those of the settings that were worked out from the log's size.
    pub(super) derived: Vec<Setting>,
    /// The epochs that a fresh fit took.
    pub(super) epochs: usize,
    pub(super) limits: Limits,
    pub(super) budget: Budget,
    pub(super) rules: FeedbackRules,
    pub(super) had: Had,
    /// How far its index searches, if that was set on held-out users.
    pub(super) reach: Option<Reach>,
    /// The terms that it was trained under, if it is private.
    pub(super) privacy: Option<Privacy>,
    /// The limit on exposure that it was held to.
    pub(super) max_exposure: Option<f64>,
    pub(super) blend: Blend,
    /// The ids that the model before it lacked, for the shelf of what is new.
    pub(super) arrivals: Vec<String>,
    /// The ids that nothing was learned about and that the catalogue did not list, if that is known.
    /// Any other such item is there only for as long as the catalogue has it.
    pub(super) unlisted: Option<Vec<String>>,
    /// What the log taught. The catalogue's part is added each time that a file is written.
    pub(super) network: Network,
    pub(super) profile: Profile,
}

/// What a model held of its catalogue. A checkpoint keeps none of that, but does not let a later
/// file lose it unasked. The fields' names are keys of the file.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Had {
    had_tags: bool,
    pub had_titles: bool,
    had_groups: bool,
    had_bans: bool,
    /// Sales, places in series, and vectors.
    #[serde(default)]
    had_columns: [bool; 3],
}

/// How to write a model from a checkpoint. What is `None` stays as it was trained.
#[derive(Clone, Debug, Default)]
pub struct Quantising {
    /// The size of each weight in the file's rows.
    pub bits: Option<Bits>,
    /// Whether the file has an index. One that training did not set up is set on made-up histories.
    pub index: Option<bool>,
    /// `Some(false)` leaves the users' rows and ids out.
    pub keep_users: Option<bool>,
    /// The limits on the file.
    pub budget: Budget,
    /// The label and the catalogue, which a checkpoint does not hold.
    pub extras: Extras,
}

/// Those of a fit's settings that were not given and that follow the log's size.
pub(super) fn derived_settings(given: &ModelSettings) -> Vec<Setting> {
    let given: Vec<_> = given.given().into_iter().map(|own| own.0).collect();
    FOLLOW_THE_LOG.into_iter().filter(|own| !given.contains(own)).collect()
}

/// Whether the catalogue has sales, places in series, and vectors.
fn columns(extras: &Extras) -> [bool; 3] {
    let Some(all) = &extras.catalogue else { return [false; 3] };
    let sales = all.iter().any(|own| own.1.popularity.is_some());
    [sales, all.iter().any(|own| own.1.order.is_some()), all.vectors.is_some()]
}

impl Checkpoint {
    pub(super) fn new(
        Fit { terms, profile }: Fit,
        settings: ModelSettings,
        blend: Blend,
        rules: &FeedbackRules,
        training: &Training,
    ) -> Self {
        let has_log = profile.popularity.iter().any(|&own| own > 0);
        Self {
            settings,
            derived: Vec::new(),
            epochs: 1,
            limits: training.limits,
            budget: training.budget,
            rules: rules.clone(),
            had: Had::default(),
            arrivals: Vec::new(),
            unlisted: None,
            reach: None,
            privacy: training.privacy.filter(|_| has_log),
            max_exposure: training.max_exposure.filter(|_| training.privacy.is_none()),
            network: terms.network(&blend.weights),
            blend,
            profile,
        }
    }

    pub(super) fn remember_extras(&mut self, model: &Recommender, extras: &Extras) {
        self.had = Had {
            had_tags: !model.tags().is_empty(),
            had_titles: model.has_titles(),
            had_groups: model.model().has_groups(),
            had_bans: model.model().layout().has(Section::Banned),
            had_columns: columns(extras).map(|had| had && self.network.can_place_items()),
        };
        let unlisted = self.profile.unlearned_outside(extras.catalogue.as_ref());
        self.unlisted = Some(unlisted.cloned().collect());
    }

    /// Whether a catalogue made it alone.
    pub(super) fn knows_no_log(&self) -> bool {
        self.profile.popularity.iter().all(|&own| own == 0)
    }

    /// Adds the catalogue's part, and writes the file within the budget.
    pub(super) fn model(
        &self,
        content: Option<&Content>,
        extras: &Extras,
        observer: &mut dyn Observer,
    ) -> Result<Recommender> {
        let Self { blend, budget, .. } = self;
        let fit = Fit { terms: Terms::fixed(self.network.clone()), profile: self.profile.clone() };
        let text = blend.text(content);
        let (fit, (placed, unplaced)) = blend.terms(fit, &text);
        if placed + unplaced > 0 {
            observer.note(&Note::Placed { placed, unplaced });
        }
        let (mut network, profile) = blend.network(&fit, &blend.weights, &text);
        drop((fit, text));
        let contents = extras.contents(&self.settings, &self.rules);
        let contents = Contents {
            titles: contents.titles || self.had.had_titles,
            reach: self.reach,
            arrivals: &self.arrivals,
            privacy: self.privacy,
            max_exposure: self.max_exposure.filter(|&limit| limit < 1.0),
            ..contents
        };
        let links = network.links().len();
        let model = budget.export(&mut network, &profile, &contents)?;
        Note::dropped_links(links, &network, *budget).inspect(|note| observer.note(note));
        Ok(model)
    }

    /// Reads and checks a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let read = || Self::from_bytes(&fs::read(&path)?);
        read().map_err(|error| error.at(shown(path.as_ref())))
    }

    /// Checks a file's bytes, of any version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let is_version_1 = bytes.starts_with(FileKind::Checkpoint.magic().as_bytes());
        // An old one is converted first, so that it meets the same checks.
        let converted = is_version_1.then(|| file::write(&version_1::read(bytes)?)).transpose()?;
        let checkpoint = file::read(converted.as_deref().unwrap_or(bytes))?;
        checkpoint.settings.check().map_err(|error| error.at("its settings"))?;
        Ok(checkpoint)
    }

    /// The file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        file::write(self)
    }

    /// Writes the file. It replaces only another checkpoint, and is private if it holds users.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        OutputKind::Checkpoint.check(path.as_ref(), false)?;
        self.stage(path.as_ref())?.commit()
    }

    /// Writes the file beside its place, so that several can be put in place together.
    pub fn stage(&self, path: &Path) -> Result<StagedFile> {
        StagedFile::of(path, Access::for_users(self.users()), &self.to_bytes()?)
    }

    /// The settings that trained it, with every default filled in.
    pub fn settings(&self) -> &ModelSettings {
        &self.settings
    }

    /// How the feedback of its log was read.
    pub fn rules(&self) -> &FeedbackRules {
        &self.rules
    }

    /// The ids of its items.
    pub fn items(&self) -> Ids {
        self.profile.items.iter().collect()
    }

    /// How many users' ids and rows it holds.
    pub fn users(&self) -> usize {
        self.profile.users.len()
    }

    /// Writes a model again, without training.
    #[doc(hidden)]
    pub fn quantise(
        mut self,
        how: &Quantising,
        observer: &mut dyn Observer,
    ) -> Result<Recommender> {
        self.check_extras(&how.extras)?;
        how.extras.check()?;
        if how.keep_users == Some(false) {
            (self.network.user_rows, self.profile.users) = (None, Vec::new());
        }
        ensure!(
            how.keep_users != Some(true) || self.users() > 0,
            Setting,
            "the checkpoint has no users to keep; train again with {KEEP_USERS}"
        );
        let common = self.settings.common_mut();
        let before = (common.bits(), common.index == Some(true));
        common.bits = how.bits.or(common.bits);
        common.index = how.index.or(common.index);
        let is_rebuilt = before != (common.bits(), common.index == Some(true));
        if let (Some(catalogue), Some(unlisted)) = (&how.extras.catalogue, &self.unlisted) {
            drop_withdrawn_items(&mut self.network, &mut self.profile, catalogue, unlisted);
        }
        how.extras.check_coverage(self.profile.items.iter().map(String::as_str), observer)?;
        let content = how.extras.catalogue.as_ref().map(|catalogue| {
            let (most, had) =
                (self.limits.max_items.unwrap_or(usize::MAX), self.profile.items.len());
            let Self { network, profile, blend, .. } = &mut self;
            add_new_items(network, profile, catalogue, most, blend.is_counted);
            self.arrivals.extend_from_slice(&self.profile.items[had..]);
            Content::new(catalogue, self.profile.items.iter().map(String::as_str))
        });
        self.budget = how.budget.or(self.budget);
        let model = self.model(content.as_ref(), &how.extras, observer)?;
        // The same weights and index have been held to the checkpoint's limit, on real histories.
        if is_rebuilt { self.budget } else { how.budget }.admit_file(&model)?;
        Ok(model)
    }

    /// Refuses to lose the tags, titles, groups or bans that its model had, and that devices may use.
    pub(super) fn check_extras(&self, extras: &Extras) -> Result<()> {
        let Had { had_tags, had_titles, had_groups, had_bans, had_columns } = self.had;
        ensure!(
            extras.catalogue.is_some() || !(had_tags || had_titles),
            Setting,
            "the checkpoint's model had tags or titles; give its catalogue again with {ITEMS} (and \
             {}, to drop the tags)",
            TAG_COLUMNS.is("none")
        );
        ensure!(
            extras.catalogue.is_some()
                || self.blend.text_width == 0 && self.blend.text_links_an_item == 0.0,
            Setting,
            "the checkpoint's model draws on its catalogue's text; give that again with {ITEMS}"
        );
        // A job checks its options with an empty catalogue, before it reads the real one.
        if extras.catalogue.as_ref().is_some_and(|own| own.iter().len() == 0) {
            return Ok(());
        }
        let options = [POPULARITY_COLUMN, ORDER_COLUMN, ITEM_VECTORS];
        for ((had, has), option) in had_columns.into_iter().zip(columns(extras)).zip(options) {
            ensure!(
                has || !had,
                Setting,
                "the checkpoint's model drew on {option}; give that and {ITEMS} again, or train afresh"
            );
        }
        let [groups, boosts] = extras.catalogue.as_ref().map_or([false; 2], |own| own.settles);
        for (is_lost, what, column) in [
            (had_groups && !groups, "groups", GROUP_COLUMN),
            (had_bans && !boosts, "bans", BOOST_COLUMN),
        ] {
            ensure!(
                !is_lost,
                Setting,
                "the checkpoint's model had {what}; give {ITEMS} and {column} again (or {}, to drop them)",
                column.is("none")
            );
        }
        Ok(())
    }

    /// The settings for the next log. The epochs are left to [`Self::warm_epochs`].
    pub(super) fn next_settings(&self) -> Result<ModelSettings> {
        let mut next = ModelSettings::from(self.settings.kind());
        for (setting, text) in self.settings.given() {
            if setting != Setting::Epochs && !self.derived.contains(&setting) {
                next.set(setting, &text)?;
            }
        }
        Ok(next)
    }

    /// Refuses settings under which training could not start from these weights.
    pub(super) fn check_resumes(&self, next: &ModelSettings) -> Result<()> {
        let kind = self.settings.kind();
        ensure!(
            self.privacy.is_none(),
            Setting,
            "the checkpoint is of a private model, and what started from it would not be; train \
             afresh with {EPSILON}"
        );
        ensure!(
            next.kind() == kind,
            Setting,
            "the checkpoint is of {}; leave {MODEL} out, or train afresh",
            MODEL.is(kind)
        );
        ensure!(
            kind != ModelKind::AutorecItem,
            Setting,
            "{} cannot start from earlier weights: its encoder has a row for each user, and is \
             never kept; train it afresh",
            MODEL.is(kind)
        );
        let asked = next.shape();
        if let Some((setting, was)) =
            self.settings.shape().into_iter().find(|own| !asked.contains(own))
        {
            bail!(
                Setting,
                "the earlier weights have another shape; they need {}",
                setting.mention().is(was)
            );
        }
        Ok(())
    }

    /// The index's reach for a catalogue that now has so many items.
    pub(super) fn reach_for(&self, items: usize) -> Option<Reach> {
        let growth = (items as f32 / self.profile.items.len() as f32).max(1.0);
        self.reach.map(|reach| Reach {
            items: (f32::from(reach.items) * growth).round() as u16,
            nodes: (f32::from(reach.nodes) * growth).round() as u8,
            ..reach
        })
    }

    /// How many epochs training should take from here.
    pub(super) fn warm_epochs(&self) -> usize {
        (self.epochs as f64 * WARM_SHARE).ceil() as usize
    }

    /// The weights, numbered for another log, and how many of its items they know. New items and
    /// users get zero rows, and retired ones are dropped.
    pub(super) fn start_for(&self, dataset: &Dataset) -> (Network, usize) {
        let earlier = |old: &[String], new: &Ids| -> Vec<Option<u32>> {
            let numbers: HashMap<&str, u32> = old.iter().map(String::as_str).zip(0..).collect();
            new.iter().map(|id| numbers.get(id).copied()).collect()
        };
        let items = earlier(&self.profile.items, &dataset.items);
        let users = earlier(&self.profile.users, &dataset.users);
        (self.network.clone().renumbered(&items, &users, 0.0), items.iter().flatten().count())
    }
}
