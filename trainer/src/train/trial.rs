//! The one judge: a model is fitted without some users, exported, and scored by the runtime.
//!
//! A small log holds every user out in turn. Under a limit on exposure, the users who are left are
//! halved and the model is fitted on each half. The two fits cost what one whole fit does, each is
//! the attacker's reference for the other, and the held-out users are the outsiders. Fewer people
//! are easier to find, so that overstates the exposure of the fit on everyone.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use pocketrec_formats::index::Reach;
use rayon::prelude::*;

use super::audit::{Attacker, Detection, FEWEST_OUTSIDERS};
use super::blend::{Shortlists, Term, Weights, tune};
use super::counted::{Counts, LINK_FADINGS};
use super::fit::{Blend, Fit};
use super::job::Run;
use super::pace::Pace;
use super::{Budget, Evidence};
use crate::data::{Dataset, Log};
use crate::evaluate::{Evaluation, Fold, Holdout, MOST_FOLDS};
use crate::export::{Contents, Profile};
use crate::learn::{Epoch, Job};
use crate::message::Result;
use crate::models::{ModelKind, ModelSettings};
use crate::network::Network;
use crate::serve::Recommender;

/// How many queries are metered.
const METERED: usize = 500;
/// The most questions that a blend is tuned on.
const MOST_TUNED_ON: usize = 3000;
/// With fewer answers than this, a blend's weights could flatter the users who chose them, so each
/// fold is judged with the weights that the others chose.
const ENOUGH_ANSWERS: usize = 1000;
/// The most members of a half, and outsiders, who are attacked in all folds together.
const MOST_MEMBERS: usize = 600;
const MOST_OUTSIDERS: usize = 1200;

/// The folds of one run.
pub(super) struct Validation<'a> {
    run: &'a Run<'a>,
    budget: Budget,
    folds: Vec<Fold>,
    /// Everyone's events as far as the fits may know them, if exposure is measured.
    past: Option<Dataset>,
    /// One for each holdout.
    counts: Vec<OnceLock<Counts>>,
    /// The share of the log's events that can be asked for.
    judged_share: f64,
}

/// One model's results.
pub(super) struct Trial {
    pub settings: ModelSettings,
    pub blend: Blend,
    /// The share of the planned epochs that the fit on everyone should make.
    pub epochs_share: f64,
    pub evaluation: Evaluation,
    /// The share of members whom the strongest attack finds, if that was measured.
    pub exposure: Option<f64>,
    pub file_bytes: usize,
    /// About how many a query takes. The index counts only once [`Validation::add_index`] has set it.
    pub instructions: f64,
    pub reach: Option<Reach>,
    curve: Vec<Epoch>,
    /// One for each holdout.
    networks: Vec<(Network, Profile)>,
}

impl<'a> Validation<'a> {
    /// `None` if the log cannot spare users. A `limit` makes the validation thorough, and below 1
    /// has exposure measured where there are enough outsiders.
    pub fn new(
        run: &'a Run,
        settings: &ModelSettings,
        budget: Budget,
        limit: Option<f64>,
    ) -> Option<Self> {
        let is_thorough = limit.is_some() || run.blend(settings).is_weighted;
        let dataset = if is_thorough { run.whole() } else { &run.dataset };
        let (folds, past) = Fold::all(
            dataset,
            settings.kind().goal(),
            settings.common().seed(),
            if is_thorough { MOST_FOLDS } else { 1 },
            |outsiders| limit.is_some_and(|limit| limit < 1.0) && outsiders >= FEWEST_OUTSIDERS,
        );
        let counts =
            folds.iter().flat_map(|fold| &fold.holdouts).map(|_| OnceLock::new()).collect();
        let judged_share = dataset.events.len() as f64 / run.dataset.left_out.log_events as f64;
        (!folds.is_empty()).then_some(Self { run, budget, folds, past, counts, judged_share })
    }

    fn holdouts(&self) -> Vec<&Holdout> {
        self.folds.iter().flat_map(|fold| &fold.holdouts).collect()
    }

    pub fn measures_exposure(&self) -> bool {
        self.past.is_some()
    }

    /// How many people are attacked who were in no fit.
    pub fn outsiders(&self) -> usize {
        self.folds.iter().map(|fold| fold.outsiders.len()).sum::<usize>().min(MOST_OUTSIDERS)
    }

    /// The same folds with one half each, which show a model's quality at half the cost.
    pub fn unmeasured(&self) -> Self {
        let first = |own: &Fold| Fold { outsiders: Vec::new(), holdouts: own.holdouts[..1].into() };
        let folds: Vec<_> = self.folds.iter().map(first).collect();
        Self { counts: folds.iter().map(|_| OnceLock::new()).collect(), folds, past: None, ..*self }
    }

    /// Whether every part of the log that is learned from has something for a fit to learn.
    pub fn can_fit(&self) -> bool {
        self.holdouts().iter().all(|own| !own.examples.matrix.is_empty())
    }

    /// How many users are asked, and how many whole fits a trial is worth.
    pub fn size(&self) -> (usize, f64) {
        let asked = self.folds.iter().map(|fold| fold.holdouts[0].users()).sum();
        (asked, self.folds.len() as f64)
    }

    /// Fits and judges a model. A fit makes only `epochs`, if they are given, and takes this `share`
    /// of the progress bar.
    pub fn trial(
        &self,
        settings: &ModelSettings,
        epochs: Option<usize>,
        share: f64,
        pace: &mut Pace,
    ) -> Result<Trial> {
        let (holdouts, mut blend) = (self.holdouts(), self.run.blend(settings));
        let (mut fits, mut curve, mut shares) = (Vec::new(), Vec::new(), Vec::new());
        if blend.is_counted {
            pace.check()?;
            let fit = |(holdout, counts): (&&Holdout, &OnceLock<Counts>)| {
                let counts = counts.get_or_init(|| Counts::new(&holdout.dataset, self.run.whole()));
                self.run.counted(counts, settings, &blend)
            };
            fits = holdouts.iter().zip(&self.counts).map(fit).collect();
        } else {
            let mut short = settings.clone();
            short.common_mut().epochs = epochs.or(settings.common().epochs);
            let (job, share) = (Job::new(&short), share / holdouts.len() as f64);
            // A small log's steps are too short to share among cores, so its fits run side by side.
            let trials: Result<Vec<_>> = if self.folds.len() > 1 {
                pace.check()?;
                let trial = |own: &&Holdout| {
                    Job::new(&short).trial(own, &mut |_| ControlFlow::Continue(()))
                };
                pace.fit(share * holdouts.len() as f64, |_| {
                    holdouts.par_iter().map(trial).collect()
                })
            } else {
                holdouts.iter().map(|own| pace.fit(share, |watch| job.trial(own, watch))).collect()
            };
            for (trial, holdout) in trials?.into_iter().zip(&holdouts) {
                fits.push(Fit::fitted(trial.network, settings, &holdout.dataset));
                shares.push(trial.share);
                curve = trial.curve;
            }
        }
        shares.sort_by(f64::total_cmp);

        let text = blend.text(self.run.content.as_ref());
        let fits: Vec<Fit> = fits.into_par_iter().map(|fit| blend.terms(fit, &text).0).collect();
        let mut each_weights = vec![Weights::default(); fits.len()];
        // A few people who cover little of a catalogue would only teach their own habits.
        if blend.is_weighted && (self.run.coverage() >= 0.5 || self.size().0 >= FEWEST_OUTSIDERS) {
            (blend.weights, each_weights) = self.weigh(&fits, settings);
        }
        let network = |(fit, weights)| blend.network(fit, weights, &text);
        let networks: Vec<_> = fits.par_iter().zip(&each_weights).map(network).collect();
        drop(fits);

        let contents = Contents { index: false, ..self.run.contents(settings) };
        let files = self.files(&networks, &contents)?;
        Ok(Trial {
            settings: settings.clone(),
            blend,
            epochs_share: shares.get(shares.len() / 2).copied().unwrap_or(1.0),
            evaluation: self.pooled(&files, |holdout, file| holdout.evaluate(file, false))?,
            exposure: self.past.as_ref().map(|past| self.exposure(past, &files)).transpose()?,
            file_bytes: files[0].bytes().len(),
            instructions: self.instructions(&files[0])?,
            reach: None,
            curve,
            networks,
        })
    }

    /// The weights that all the questions choose, and those by which to judge each fit.
    fn weigh(&self, fits: &[Fit], settings: &ModelSettings) -> (Weights, Vec<Weights>) {
        let (holdouts, halves) = (self.holdouts(), self.folds[0].holdouts.len());
        let questions: Vec<_> =
            self.folds.iter().map(|fold| fold.holdouts[0].all_questions()).collect();
        let stride = questions.iter().map(Vec::len).sum::<usize>().div_ceil(MOST_TUNED_ON);
        let terms = Term::union(fits.iter().flat_map(|fit| &fit.terms.terms));
        let shortlists = |weights: &Weights, fadings: &[f32]| -> Vec<_> {
            let of_fit = |(at, fit): (usize, &Fit)| {
                let own = questions[at / halves].iter().step_by(stride).skip(at % halves);
                let own: Vec<_> = own.step_by(halves).collect();
                Shortlists::new(
                    &fit.terms,
                    &terms,
                    weights,
                    &own,
                    holdouts[at].protocol.repeats,
                    fadings,
                )
            };
            fits.par_iter().enumerate().map(of_fit).collect()
        };
        let tuned = |all: &[Vec<Shortlists>], start: &Weights, left_out: Option<usize>| {
            let parts = all.iter().enumerate().filter(|own| Some(own.0 / halves) != left_out);
            tune(&terms, start, &parts.map(|own| own.1.as_slice()).collect::<Vec<_>>())
        };

        // The second round sees the items that the first round's weights bring to the top.
        let fades = settings.is_counted()
            && settings.kind() == ModelKind::Sequence
            && holdouts[0].protocol.next_step;
        let prior = &Weights::default();
        let first = tuned(&shortlists(prior, if fades { &LINK_FADINGS } else { &[] }), prior, None);
        let all = shortlists(&first, first.link_fading().as_slice());
        let weights = tuned(&all, &first, None);
        let is_few = all.iter().map(|own| own[0].len()).sum::<usize>() < ENOUGH_ANSWERS;
        let of_fold = |fold: usize| match is_few && self.folds.len() > 1 {
            true => tuned(&all, &weights, Some(fold)),
            false => weights.clone(),
        };
        let each = (0..self.folds.len()).flat_map(|fold| vec![of_fold(fold); halves]).collect();
        (weights, each)
    }

    fn files(
        &self,
        networks: &[(Network, Profile)],
        contents: &Contents,
    ) -> Result<Vec<Recommender>> {
        // Boosts and bans overrule a model on purpose, so they have no say in which is best.
        let contents = &Contents { boosts: false, ..*contents };
        let file = |(network, profile): &(Network, Profile)| {
            self.budget.export(&mut network.clone(), profile, contents)
        };
        networks.par_iter().map(file).collect()
    }

    fn pooled(
        &self,
        files: &[Recommender],
        ask: impl Fn(&Holdout, &Recommender) -> Result<Evaluation> + Sync,
    ) -> Result<Evaluation> {
        let each =
            self.holdouts().into_par_iter().zip(files).map(|(holdout, file)| ask(holdout, file));
        let mut all = Evaluation::pooled(each.collect::<Result<_>>()?);
        all.headline = self.folds[0].holdouts[0].metric();
        Ok(all)
    }

    pub fn instructions(&self, file: &Recommender) -> Result<f64> {
        let holdout = &self.folds[0].holdouts[0];
        file.instructions(&holdout.owners(file, METERED), holdout.protocol.repeats)
    }

    fn exposure(&self, past: &Dataset, files: &[Recommender]) -> Result<f64> {
        let attacker = Attacker::new(past);
        let mut groups = [const { Vec::new() }; 3];
        for (fold, files) in self.folds.iter().zip(files.chunks(2)) {
            let members = |half: usize| {
                let events = &fold.holdouts[half].dataset.events;
                let all = Vec::from_iter(
                    (0..events.rows() as u32).filter(|&user| !events.row(user as usize).is_empty()),
                );
                attacker.some_of(&all, MOST_MEMBERS / self.folds.len())
            };
            let outsiders = attacker.some_of(&fold.outsiders, MOST_OUTSIDERS / self.folds.len());
            let subjects = attacker.subjects(files)?;
            for (group, users) in groups.iter_mut().zip([members(0), members(1), outsiders]) {
                group.extend(
                    attacker.each(&subjects, &users, |_, scores| attacker.evidence(&scores))?,
                );
            }
        }
        let found =
            attacker.attacks(&files[0]).into_iter().map(|attack| Detection::found(attack, &groups));
        Ok(found.fold(0.0, f64::max))
    }

    /// Sets the reach of a trial's index, if its settings ask for one, and counts its instructions.
    pub fn add_index(&self, trial: &mut Trial) -> Result<()> {
        let contents = self.run.contents(&trial.settings);
        if contents.index && trial.reach.is_none() {
            let contents = Contents { reach: Some(Reach::WIDEST), ..contents };
            let file = self.files(&trial.networks[..1], &contents)?.remove(0);
            let file = self.folds[0].holdouts[0].tune_index(file)?;
            (trial.reach, trial.instructions) = (file.index_reach(), self.instructions(&file)?);
        }
        Ok(())
    }

    /// Everything that is told of the trial whose model ships.
    pub fn evidence(&self, trial: &Trial) -> Result<Evidence> {
        let (holdouts, run) = (self.holdouts(), self.run);
        let files = self.files(
            &trial.networks,
            &Contents { reach: trial.reach, ..run.contents(&trial.settings) },
        )?;
        let evaluation = self.pooled(&files, |holdout, file| holdout.evaluate(file, true))?;
        let short = |length| {
            Ok((length, self.pooled(&files, |holdout, file| holdout.evaluate_short(file, length))?))
        };
        let floats = holdouts
            .iter()
            .zip(&trial.networks)
            .map(|(holdout, own)| holdout.judge_on(&own.0, &holdout.all_questions()).value);
        let learned_from = holdouts.iter().map(|own| own.dataset.events.len()).sum::<usize>();
        let alone = trial.blend.is_weighted.then(|| run.catalogue_alone()).flatten().transpose()?;
        let alone = alone.map(|file| {
            self.pooled(&vec![file; files.len()], |holdout, file| holdout.evaluate(file, false))
        });
        Ok(Evidence {
            protocol: holdouts[0].protocol,
            float: floats.sum::<f64>() / holdouts.len() as f64,
            unjudged_share: 1.0 - self.judged_share,
            learned_share: learned_from as f64
                / holdouts.len() as f64
                / (self.judged_share * run.dataset.left_out.log_events as f64),
            catalogue_alone: alone.transpose()?,
            evaluation,
            short_histories: [0, 1, 3].into_iter().map(short).collect::<Result<_>>()?,
            curve: trial.curve.clone(),
        })
    }
}

/// The dataset with the events of its rare items too, if they are many. Held-out users are asked for
/// those as a device's owner would be, and still nothing is learned about any one of them.
pub(super) fn with_rare_items(log: &Log, dataset: &Dataset) -> Result<Option<Dataset>> {
    if 100 * dataset.left_out.rare_events < dataset.left_out.log_events.max(1) {
        return Ok(None);
    }
    let named: hashbrown::HashSet<&str> = dataset.items.iter().collect();
    let is_named: Vec<bool> = log.items.iter().map(|id| named.contains(id)).collect();
    let log = log.select(|_, at| is_named[log.event(at).item as usize]);
    let limits = crate::data::Limits { min_users: 1, max_items: None };
    let mut all = Dataset::listing(&log, dataset.scale, limits, dataset.items.iter())?;
    (all.limits, all.words) = (dataset.limits, dataset.words.clone());
    Ok(Some(all))
}
