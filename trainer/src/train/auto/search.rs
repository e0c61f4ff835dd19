//! One run of a search: short trials of one change at a time.

use super::judge::{Judge, Verdict};
use super::shape::{Knob, Shape};
use super::sizer::{Sizer, assumed_budget};
use super::{Auto, Effort, Tried};
use crate::data::Dataset;
use crate::evaluate::Holdout;
use crate::learn::{Job, Trial};
use crate::message::Result;
use crate::models::{ModelKind, ModelSettings};
use crate::train::job::admit;
use crate::train::pace::Pace;
use crate::train::{Budget, Extras, Note, Training};

/// The least share of a model's epochs that still shows which of two shapes is better.
const SHORTEST: f64 = 0.25;
/// Fewer held-out users than this for each trial would only choose among accidents.
const USERS_A_TRIAL: usize = 10;

/// How many trials a search makes, and how long each is.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Allowance {
    trials: usize,
    /// Of a model's own epochs.
    share: f64,
}

impl Effort {
    /// For fits of this cost. Trials get shorter on a larger log, and only then fewer.
    fn allowance(self, cost: f64, held_out_users: usize) -> Allowance {
        // The most trials, the work that they share, and the work that the first three may take.
        let (most, shared, at_most) = match self {
            Self::Low => (3, 1.5e9, 5e9),
            Self::Normal => (14, 3.3e9, 12e9),
            Self::High => (30, 150e9, 150e9),
        };
        let most = most.min((held_out_users / USERS_A_TRIAL).max(3));
        let share = shared / cost / most as f64;
        // Nearly whole trials are made whole, since the winner's then need not be made again.
        let share = if share > 0.7 { 1.0 } else { share.max(SHORTEST) };
        let affordable = |work: f64| (work / cost / share).round() as usize;
        match affordable(shared).max(affordable(at_most).min(3)).min(most) {
            0 | 1 => Allowance { trials: 1, share: 1.0 },
            trials => Allowance { trials, share },
        }
    }
}

pub struct Search<'a> {
    /// The models to choose among, likeliest first, each with the settings that are fixed.
    pub(super) candidates: Vec<&'a ModelSettings>,
    pub(super) dataset: &'a Dataset,
    pub(super) extras: &'a Extras,
    /// The limits that were given, with assumed ones in place of the rest.
    pub(super) budget: Budget,
    assumed: Budget,
    effort: Effort,
}

/// What a search found.
pub struct Choice {
    pub settings: ModelSettings,
    pub budget: Budget,
    /// The held-out users, if the log could spare any, with the winner's trial if it was a whole one.
    pub holdout: Option<(Holdout, Option<Trial>)>,
    pub tried: Vec<Tried>,
}

/// A model that has been tried.
struct Entrant {
    shape: Shape,
    settings: ModelSettings,
    trial: Trial,
    verdict: Verdict,
}

impl<'a> Search<'a> {
    pub fn new(auto: &'a Auto, dataset: &'a Dataset, training: &'a Training) -> Self {
        // Times, counts and repeats are what the order-aware model alone can use.
        let has_more_than_pairs =
            dataset.timeline.as_ref().is_some_and(|all| all.says_more_than_pairs());
        let mut candidates: Vec<_> = auto.candidates.iter().collect();
        candidates.sort_by_key(|own| (own.kind() == ModelKind::Sequence) != has_more_than_pairs);
        // Held-out items are hits whatever their counts, so a model that ignores counts could win.
        if dataset.timeline.as_ref().is_some_and(|all| all.has_play_counts())
            && candidates[0].kind() == ModelKind::Sequence
        {
            candidates.truncate(1);
        }

        // The order-aware model needs more RAM than a small budget may have.
        let fits = |settings: &ModelSettings| {
            let smallest = Shape::smallest(settings.kind()).row_settings(settings);
            admit(&smallest, dataset, training).is_ok()
        };
        if candidates[0].kind() == ModelKind::Sequence
            && candidates.len() > 1
            && !fits(candidates[0])
        {
            candidates.remove(0);
        }

        let (given, usual) =
            (training.budget, assumed_budget(dataset, &training.extras, candidates[0]));
        let assumed = Budget {
            flash: usual.flash.filter(|_| given.flash.is_none()),
            ram: usual.ram.filter(|_| given.ram.is_none()),
        };
        Self {
            candidates,
            dataset,
            extras: &training.extras,
            budget: given.or(assumed),
            assumed,
            effort: auto.effort,
        }
    }

    pub fn run(&self, pace: &mut Pace) -> Result<Choice> {
        if self.assumed != Budget::default() {
            pace.note(&Note::Assumed(self.assumed));
        }
        let (mut sizer, fixed, budget) = (Sizer::new(self), self.candidates[0], self.budget);
        let (first, crowded) = sizer.first_shape()?;
        crowded.inspect(|note| pace.note(note));
        let Some(holdout) = Holdout::new(self.dataset, fixed.kind().goal(), fixed.common().seed())
        else {
            // Nothing can show that CDAE's links help, so it has them only if their gain was given.
            let is_unproven =
                matches!(fixed, ModelSettings::Cdae(cdae) if cdae.link_gain.is_none());
            let shape = Shape { links: if is_unproven { 0 } else { first.links }, ..first };
            let settings = sizer.settings(&shape)?.expect("it is no larger than the first shape");
            return Ok(Choice { settings, budget, holdout: None, tried: Vec::new() });
        };

        let allowance = self.effort.allowance(sizer.cost(&first)?, holdout.users());
        let judge = Judge::new(&holdout, budget);
        let mut climb = Climb {
            search: self,
            sizer,
            judge,
            holdout: &holdout,
            allowance,
            pace,
            tried: Vec::new(),
        };
        let Entrant { settings, trial, .. } = climb.from(first)?;
        let (tried, trial) = (climb.tried, (allowance.share == 1.0).then_some(trial));
        Ok(Choice { settings, budget, holdout: Some((holdout, trial)), tried })
    }
}

struct Climb<'a, 'observer> {
    search: &'a Search<'a>,
    sizer: Sizer<'a>,
    judge: Judge<'a>,
    holdout: &'a Holdout,
    allowance: Allowance,
    pace: &'a mut Pace<'observer>,
    tried: Vec<Tried>,
}

impl Climb<'_, '_> {
    /// Turns each knob for as long as that helps, and the other way only if it never did. A second
    /// round finds what the first round's changes have opened up.
    fn from(&mut self, first: Shape) -> Result<Entrant> {
        let Allowance { trials, share } = self.allowance;
        self.pace.expect(trials as f64 * share + if share < 1.0 { 2.0 } else { 1.0 });
        let settings = self.sizer.settings(&first)?.expect("the first shape fits");
        let mut leader = self.attempt(first, settings)?;
        if first.index && self.sizer.may_choose_index(&first) {
            let mut plain = leader.settings.clone();
            plain.common_mut().index = None;
            let verdict = self.judge_file(&plain, &leader.trial)?;
            if !leader.verdict.is_much_faster_than(&verdict) {
                leader = Entrant {
                    shape: Shape { index: false, ..first },
                    settings: plain,
                    verdict,
                    ..leader
                };
                self.tried[0] = leader.verdict.tried(leader.settings.clone());
                self.pace.note(&Note::Tried(Box::new(self.tried[0].clone())));
            }
        }

        let (order, mut left, mut too_few_links) = (Knob::order(first.kind), trials - 1, 0);
        for &knob in order.iter().chain(order) {
            for &up in knob.ways(self.judge.finds_slow(&leader.verdict)) {
                let start = leader.shape;
                while left > 0 {
                    let Some((shape, settings)) = self.sizer.neighbour(&leader.shape, knob, up)?
                    else {
                        break;
                    };
                    if self.tried.iter().any(|earlier| earlier.settings == settings) {
                        break;
                    }
                    left -= 1;
                    // Larger rows seldom make up for fewer links than have already lost.
                    let links = settings.links().unwrap_or(0);
                    if links < too_few_links {
                        break;
                    }
                    let rival = self.attempt(shape, settings)?;
                    if !self.judge.prefers(&rival.verdict, &leader.verdict) {
                        if (knob, up) == (Knob::Links, false) {
                            too_few_links = links;
                        }
                        break;
                    }
                    leader = rival;
                }
                if leader.shape != start {
                    break;
                }
            }
        }
        Ok(leader)
    }

    fn attempt(&mut self, shape: Shape, settings: ModelSettings) -> Result<Entrant> {
        let (mut short, share) = (settings.clone(), self.allowance.share);
        if share < 1.0 {
            let epochs = self.sizer.epochs(&shape)?;
            short.common_mut().epochs =
                Some(((epochs as f64 * share).round() as usize).max(epochs.min(2)));
        }
        let trial = self.pace.fit(share, |watch| Job::new(&short).trial(self.holdout, watch))?;
        let verdict = self.judge_file(&settings, &trial)?;
        let tried = verdict.tried(settings.clone());
        self.pace.note(&Note::Tried(Box::new(tried.clone())));
        self.tried.push(tried);
        Ok(Entrant { shape, settings, trial, verdict })
    }

    fn judge_file(&mut self, settings: &ModelSettings, trial: &Trial) -> Result<Verdict> {
        let Search { extras, dataset, .. } = self.search;
        self.judge.verdict(&trial.network, &extras.contents(settings, &dataset.rules))
    }
}

#[test]
fn a_larger_log_gets_shorter_trials_and_then_fewer() {
    let allowed = [1e8, 6e8, 2e9, 1e10, 1e11].map(|cost| Effort::Normal.allowance(cost, 500));
    assert_eq!(allowed.map(|allowance| allowance.trials), [14, 14, 7, 3, 1]);
    assert_eq!(allowed.map(|allowance| (allowance.share * 100.0) as u32), [100, 39, 25, 25, 100]);
    assert_eq!(Effort::Normal.allowance(1e8, 45).trials, 4);
}
