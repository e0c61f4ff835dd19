//! From a log, a catalogue or both to a model file, in one call.

use std::borrow::Borrow;

use super::auto::Search;
use super::content::Content;
use super::counted::{Counts, Layout};
use super::exposure::{self, Concealment};
use super::fit::{Blend, Fit};
use super::pace::Pace;
use super::trial::{Trial, Validation, with_rare_items};
use super::{
    Auto, Budget, Checkpoint, Effort, ModelChoice, Note, Observer, Trained, Training, private,
};
use crate::data::{Catalogue, Dataset, Goal, Log};
use crate::export::{Contents, export_profiled};
use crate::learn::{Job, Recipe};
use crate::message::{Result, bail, ensure, mentions};
use crate::models::{ModelKind, ModelSettings};
use crate::serve::Recommender;

mentions!(COUNTED, GOAL, ITEMS, MAX_ITEMS, MODEL, POPULARITY_COLUMN);

/// Trains a model and quantises it into a file. With an empty log, the catalogue alone makes it.
///
/// Pass the log by value to have its memory freed before the fits begin, or by reference to keep
/// it. The same log, settings and kind of CPU give the same bytes on any number of threads,
/// unless the model is [private](Training::privacy).
pub fn train(
    log: impl Borrow<Log>,
    training: &Training,
    observer: &mut dyn Observer,
) -> Result<Trained> {
    training.check()?;
    let has_log = !log.borrow().users.is_empty();
    if let Some(privacy) = training.privacy.filter(|_| has_log) {
        return private::train(log.borrow(), training, privacy, observer);
    }
    let run = Run::new(log.borrow(), training, observer)?;
    drop(log);
    // Where there is nothing to fit, a fit's settings are let be.
    let counted =
        training.model.candidates().iter().filter(|own| own.is_counted() && !run.has_only_text());
    if let Some(other) = counted.filter_map(ModelSettings::only_for_fits).next() {
        bail!(Setting, "{} does not apply with {COUNTED}, which fits nothing", other.mention());
    }

    let pace = &mut Pace::new(observer);
    match (&training.model, &training.start) {
        (ModelChoice::Auto(auto), _) if run.has_only_text() => {
            Search::new(&auto.for_counting()?, &run)?.run(pace)
        }
        (ModelChoice::Auto(auto), _) => Search::new(auto, &run)?.run(pace),
        (ModelChoice::Named(settings), None) => run.named(settings, pace),
        // No log had a say in that model, so it has nothing to hand on but its limits.
        (ModelChoice::Named(_), Some(start)) if start.knows_no_log() && run.learned > 0 => {
            Search::new(&Auto::new(Goal::Lists, Effort::default()), &run)?.run(pace)
        }
        (ModelChoice::Named(settings), Some(start)) => run.resume(start, settings, pace),
    }
}

/// What every fit of one training shares.
pub(super) struct Run<'a> {
    pub training: &'a Training,
    pub dataset: Dataset,
    /// See [`with_rare_items`].
    with_rare_items: Option<Dataset>,
    pub content: Option<Content>,
    /// How many items enough people like to learn from.
    pub learned: usize,
}

/// What is settled before the fit on everyone.
pub(super) struct Plan<'a> {
    pub settings: ModelSettings,
    pub budget: Budget,
    /// The limit on exposure that it is held to.
    pub limit: Option<f64>,
    pub trial: Option<(&'a Validation<'a>, Trial)>,
}

/// The catalogue's ids, and no more than `most` of them if it says which sell best.
fn listed(catalogue: &Catalogue, most: Option<usize>) -> Vec<&str> {
    let mut all: Vec<_> = catalogue.iter().map(|(id, item)| (item.popularity, id)).collect();
    if let Some(most) = most.filter(|_| all.iter().any(|own| own.0.is_some())) {
        all.sort_by(|a, b| b.0.unwrap_or(0.0).total_cmp(&a.0.unwrap_or(0.0)).then(a.1.cmp(b.1)));
        all.truncate(most);
    }
    all.into_iter().map(|own| own.1).collect()
}

/// Refuses a file that is too slow for the held-out users' histories, or else for made-up ones.
pub(super) fn admit_speed(
    budget: Budget,
    validation: Option<&Validation>,
    file: &Recommender,
) -> Result<()> {
    match validation.filter(|_| budget.instructions.is_some()) {
        Some(validation) => budget.admit_instructions(validation.instructions(file)?),
        None => budget.admit_file(file),
    }
}

impl<'a> Run<'a> {
    /// Applies the limits, and says what they did.
    pub fn new(log: &Log, training: &'a Training, observer: &mut dyn Observer) -> Result<Self> {
        let (catalogue, has_log) = (training.extras.catalogue.as_ref(), !log.users.is_empty());
        let learns_likes = training.model.goal() == Goal::Lists;
        ensure!(
            has_log || catalogue.is_some(),
            Input,
            "there is no log, and no catalogue; give either, or both with {ITEMS}"
        );
        let mut scale = if has_log { log.scale(training.like_from)? } else { None };
        // An earlier line for a like holds only on the earlier scale.
        if let (Some(scale), Some(old)) =
            (&mut scale, training.start.as_ref().and_then(|start| start.profile.scale))
            && training.like_from.is_none()
            && (scale.min, scale.max) == (old.min, old.max)
        {
            scale.like_from = old.like_from;
        }
        let ids = catalogue.map_or(Vec::new(), |all| listed(all, training.limits.max_items));
        let mut dataset = Dataset::listing(log, scale, training.limits, ids)?;
        let content = catalogue.map(|all| Content::new(all, dataset.items.iter()));
        let fans = dataset.popularity();
        dataset.words =
            content.as_ref().map(|own| own.words_shared_by(|item| fans[item] > 0).into());
        let learned = fans.iter().filter(|&&likes| likes > 0).count();
        if !has_log {
            ensure!(
                training.model.candidates().iter().all(|own| own.kind().has_links()),
                Setting,
                "a catalogue alone makes lists; leave {MODEL} and {GOAL} out, or give a log"
            );
            let has_text = content.as_ref().is_some_and(Content::says_anything);
            let (kept, all) = (dataset.items.len(), catalogue.map_or(0, |own| own.iter().count()));
            ensure!(
                has_text || kept >= all,
                Setting,
                "no two of the {kept} items that {MAX_ITEMS} keeps share a word or a tag; {} keeps \
                 them all",
                MAX_ITEMS.is(all)
            );
            ensure!(
                has_text,
                Input,
                "the catalogue gives nothing to go on: no two items share a word or a tag; add \
                 titles, tags or descriptions, name a {POPULARITY_COLUMN}, or give a log"
            );
            return Ok(Self { training, dataset, with_rare_items: None, content, learned });
        }

        if let Some(scale) = dataset.scale.filter(|_| log.reactions.is_none()) {
            observer.note(&Note::Scale { scale, learns_likes });
        }
        if dataset.left_out.cut_items > 0 {
            observer.note(&Note::CutItems {
                items: dataset.left_out.cut_items,
                share: dataset.left_out.cut_share(),
            });
        }
        let (items, min_users) = (dataset.left_out.unnamed_items, training.limits.min_users);
        if items > 0 {
            observer.note(&Note::UnnamedItems { items, min_users });
        }
        let by_likes = learns_likes && dataset.scale.is_some();
        let counts = if by_likes { dataset.popularity() } else { dataset.people() };
        let items = counts.iter().filter(|&&count| count == 0).count();
        if items > 0 {
            observer.note(&Note::RareItems { items, min_users, by_likes });
        }
        training.extras.check_coverage(log.items.iter(), observer)?;
        let has_text = learns_likes && content.as_ref().is_some_and(Content::says_anything);
        let with_rare_items = if has_text { with_rare_items(log, &dataset)? } else { None };
        Ok(Self { training, dataset, with_rare_items, content, learned })
    }

    /// The dataset that shows best what kind of log this is. A first pilot has few other events
    /// than those of rare items.
    pub fn whole(&self) -> &Dataset {
        self.with_rare_items.as_ref().unwrap_or(&self.dataset)
    }

    /// Whether the catalogue could make a model by itself.
    pub fn has_text(&self) -> bool {
        self.content.as_ref().is_some_and(Content::says_anything)
    }

    pub fn has_baskets(&self) -> bool {
        self.whole().order().is_some_and(|own| own.has_baskets())
    }

    /// Whether there is nothing to fit, while the catalogue can make a model.
    fn has_only_text(&self) -> bool {
        self.learned == 0 && self.has_text()
    }

    /// The share of the log's events that are of items with enough people to learn from, or 1
    /// without a catalogue's text to rank the others by.
    ///
    /// A pilot's users are a cohort, who share favourites that the device's owners will not, and
    /// holding some of them out cannot show that. The less of a catalogue they cover, the less
    /// their favourites count.
    pub fn coverage(&self) -> f32 {
        let Dataset { events, left_out, .. } = &self.dataset;
        let covered = events.len() as f32 / (events.len() + left_out.rare_events).max(1) as f32;
        if self.has_text() { (covered * 10.0).round() / 10.0 } else { 1.0 }
    }

    pub fn blend(&self, settings: &ModelSettings) -> Blend {
        Blend::new(settings, self.content.as_ref(), self.learned)
    }

    pub fn contents(&self, settings: &ModelSettings) -> Contents<'_> {
        self.training.extras.contents(settings, &self.dataset.rules)
    }

    pub fn counted(&self, counts: &Counts, settings: &ModelSettings, blend: &Blend) -> Fit {
        let seed = settings.common().seed();
        let all = counts.with_noise(settings.user_noise(), seed, blend.text_width > 0);
        let items = self.dataset.items.iter().map(String::from).collect();
        let layout = Layout {
            trust: self.coverage(),
            ..Layout::of(settings, blend.text_width, self.learned)
        };
        Fit::counted(&all, layout, items, self.dataset.scale)
    }

    /// The model that the catalogue would make without the log, if it would make one.
    pub fn catalogue_alone(&self) -> Option<Result<Recommender>> {
        let content = self.content.as_ref().filter(|own| own.says_anything())?;
        let mut settings = ModelSettings::from(ModelKind::Sequence);
        settings.set_counted(0, 0);
        let (blend, nobody) =
            (Blend::new(&settings, Some(content), 0), self.dataset.shortened(|_| 0));
        let (fit, text) = (
            self.counted(&Counts::new(&nobody, &nobody), &settings, &blend),
            blend.text(Some(content)),
        );
        let (network, profile) = blend.network(&blend.terms(fit, &text).0, &blend.weights, &text);
        let contents = Contents { boosts: false, ..self.contents(&settings) };
        Some(export_profiled(&network, &profile, &contents).and_then(Recommender::from_bytes))
    }

    /// Fits a model as it is asked for. It is measured only if a limit on exposure is given.
    fn named(&self, settings: &ModelSettings, pace: &mut Pace) -> Result<Trained> {
        let (mut settings, &Training { budget, max_exposure: limit, .. }) =
            (settings.clone(), self.training);
        if self.has_only_text() && settings.kind().has_links() {
            settings = settings.for_counting()?;
            settings.link_settings().into_iter().for_each(|own| *own.2 = Some(true));
        }
        self.admit(&settings)?;
        let validation = Validation::new(self, &settings, budget, limit);
        let validation = validation.filter(|own| settings.is_counted() || own.can_fit());
        pace.expect(if validation.is_some() { 2.0 } else { 1.0 });
        let mut plan = Plan { settings, budget, limit, trial: None };
        if let Some(validation) = &validation {
            // Noise that was found for one log is where another's starts, so that a search's
            // settings serve for the next month too.
            let raised_to = limit.filter(|_| plan.settings.user_noise() > 0.0);
            let mut trial =
                exposure::hidden(validation, &mut plan.settings, None, raised_to, pace)?;
            validation.add_index(&mut trial)?;
            plan.trial = Some((validation, trial));
        }
        if self.learned > 0 {
            exposure::admit(&plan)?;
        }
        self.finish(plan, pace)
    }

    /// Refuses a named model that cannot fit the budget, before it is trained.
    pub fn admit(&self, settings: &ModelSettings) -> Result<()> {
        let Training { budget, start, .. } = self.training;
        if (budget.flash, budget.ram) == (None, None) {
            return Ok(());
        }
        let is_inherited = start.as_ref().is_some_and(|start| start.budget == *budget);
        let whose = if is_inherited { ", which keeps the checkpoint's budget," } else { "" };
        budget
            .admit(&format!("this {} model{whose}", settings.kind()), &self.untrained(settings)?.0)
    }

    /// The fit on everyone, and its file.
    pub fn finish(&self, plan: Plan, pace: &mut Pace) -> Result<Trained> {
        let Plan { settings, budget, limit, trial } = plan;
        let evidence =
            trial.as_ref().map(|(validation, trial)| validation.evidence(trial)).transpose()?;
        let (validation, trial) = trial.unzip();
        let blend = trial.as_ref().map_or_else(|| self.blend(&settings), |own| own.blend.clone());
        let share = trial.as_ref().map_or(1.0, |own| own.epochs_share);
        let (found, reach) = trial.map_or((None, None), |own| (own.exposure, own.reach));
        let (mut checkpoint, curve) =
            self.fit_everyone(Job::new(&settings), &settings, blend, share, pace)?;
        (checkpoint.budget, checkpoint.max_exposure, checkpoint.reach) = (budget, limit, reach);
        let trained = Trained::new(checkpoint, self.content.as_ref(), &self.training.extras, pace)?;
        admit_speed(budget, validation, &trained.model)?;
        let concealment = self.concealment(&settings, found, limit);
        Ok(Trained { settings, curve, evidence, concealment, ..trained })
    }

    pub fn concealment(
        &self,
        settings: &ModelSettings,
        found: Option<f64>,
        limit: Option<f64>,
    ) -> Concealment {
        match (found, limit) {
            _ if self.learned == 0 && settings.is_counted() => Concealment::NoLog,
            (Some(found), _) => Concealment::Measured { found, cost: None },
            (None, Some(limit)) if limit < 1.0 => Concealment::Assumed,
            _ => Concealment::Unmeasured,
        }
    }

    pub fn fit_everyone(
        &self,
        job: Job,
        settings: &ModelSettings,
        blend: Blend,
        share: f64,
        pace: &mut Pace,
    ) -> Result<(Checkpoint, Vec<crate::learn::Epoch>)> {
        let dataset = &self.dataset;
        if settings.is_counted() && (self.learned > 0 || self.has_text()) {
            pace.check()?;
            let fit = self.counted(&Counts::new(dataset, self.whole()), settings, &blend);
            return Ok((
                Checkpoint::new(fit, settings.clone(), blend, &dataset.rules, self.training),
                Vec::new(),
            ));
        }
        let (network, curve) = pace.fit(1.0, |watch| job.fit(dataset, share, watch))?;
        let fit = Fit::fitted(network, settings, dataset);
        let resolved = settings.resolved(&dataset.examples(settings.goal()))?;
        let checkpoint = Checkpoint {
            derived: super::checkpoint::derived_settings(settings),
            epochs: curve.last().map_or(1, |last| last.epoch),
            ..Checkpoint::new(fit, resolved, blend, &dataset.rules, self.training)
        };
        Ok((checkpoint, curve))
    }
}
