//! One run of a search: trials of one change at a time, all before the same judge.

use super::shape::{Knob, Shape};
use super::sizer::{Sizer, assumed_budget};
use super::{Auto, Effort, Tried};
use crate::evaluate::Estimate;
use crate::message::{ErrorKind, Result};
use crate::models::{ModelKind, ModelSettings};
use crate::numeric::tidy;
use crate::train::counted::LEAST_NOISE;
use crate::train::exposure::{self, DEFAULT_LIMIT, noise_unmeasured};
use crate::train::job::{Plan, Run};
use crate::train::pace::Pace;
use crate::train::trial::{Trial, Validation};
use crate::train::{Budget, Concealment, Note, Observer, Trained};

/// The least share of a model's epochs that still shows which of two shapes is better.
const SHORTEST: f64 = 0.25;
/// Fewer held-out users than this for each trial would only choose among accidents.
const USERS_A_TRIAL: usize = 40;
/// The share of a model's lead over popularity that doubling its instructions must add.
const PRICE_OF_DOUBLING: f64 = 0.015;
/// The noise that is tried first for a limit of a tenth, in a counted model and in a fit.
const FIRST_NOISE: [f32; 2] = [0.12, 0.7];
/// A fit that is this many times over the limit needs so much noise that counting does better.
const HOPELESS: f64 = 5.0;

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
        let most = most.min(held_out_users / USERS_A_TRIAL).max(1);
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
    pub(super) run: &'a Run<'a>,
    /// The limits that were given, with assumed ones in place of the rest.
    pub(super) budget: Budget,
    assumed: Budget,
    limit: f64,
    effort: Effort,
}

/// A model that has been tried.
struct Entrant {
    shape: Shape,
    trial: Trial,
}

impl<'a> Search<'a> {
    pub fn new(auto: &'a Auto, run: &'a Run) -> Result<Self> {
        let (training, timeline) = (run.training, run.whole().timeline.as_ref());
        // Times, counts and repeats are what the order-aware model alone can use, and a catalogue's
        // own model follows the latest items.
        let wants_order = run.learned == 0
            || run.coverage() < 0.5
            || timeline.is_some_and(|all| all.says_more_than_pairs());
        let mut candidates: Vec<_> = auto.candidates.iter().collect();
        candidates.sort_by_key(|own| (own.kind() == ModelKind::Sequence) != wants_order);
        if candidates[0].kind() == ModelKind::Sequence && candidates.len() > 1 {
            // The order-aware model needs more RAM than a small budget may have.
            let smallest =
                Shape::smallest(ModelKind::Sequence, run.learned == 0).row_settings(candidates[0]);
            if training.budget.ram.is_some()
                && training.budget.admit("", &run.untrained(&smallest)?.0).is_err()
            {
                candidates.remove(0);
            } else if timeline.is_some_and(|all| all.has_play_counts()) {
                // Held-out items are hits whatever their counts, so a model that ignores counts could win.
                candidates.truncate(1);
            }
        }

        let (given, usual) = (training.budget, assumed_budget(run, candidates[0]));
        let assumed = Budget {
            flash: usual.flash.filter(|_| given.flash.is_none()),
            ram: usual.ram.filter(|_| given.ram.is_none()),
            instructions: None,
        };
        // A file that is asked to hold its users cannot hide them.
        let unasked = if candidates[0].keeps_users() { 1.0 } else { DEFAULT_LIMIT };
        let limit = training.max_exposure.unwrap_or(unasked);
        Ok(Self { candidates, run, budget: given.or(assumed), assumed, limit, effort: auto.effort })
    }

    pub fn run(&self, pace: &mut Pace) -> Result<Trained> {
        if self.assumed != Budget::default() {
            pace.note(&Note::Assumed(self.assumed));
        }
        let (&Self { run, budget, limit, .. }, fixed) = (self, self.candidates[0]);
        let validation = Validation::new(run, fixed, budget, Some(limit));
        let is_unmeasured =
            limit < 1.0 && !validation.as_ref().is_some_and(Validation::measures_exposure);
        let may_count = fixed.can_be_counted();
        // Where nothing shows which is better, a fit is for a bare log that need not be hidden.
        let may_fit = !may_count
            || !fixed.is_counted()
                && !is_unmeasured
                && match &validation {
                    Some(validation) => validation.can_fit() && run.coverage() >= 0.8,
                    None => !run.has_text(),
                };
        let validation = validation.filter(|own| may_count || own.can_fit());

        let mut sizer = Sizer::new(self);
        let noise = if is_unmeasured && run.learned > 0 { noise_unmeasured(limit) } else { 0.0 };
        let mut firsts = Vec::new();
        for is_counted in
            [false, true].into_iter().filter(|&own| if own { may_count } else { may_fit })
        {
            let (first, crowded) = sizer.first_shape(is_counted)?;
            crowded.filter(|_| firsts.is_empty()).inspect(|note| pace.note(note));
            firsts.push(Shape { noise, ..first });
        }
        let Some(validation) = &validation else { return self.untried(sizer, firsts[0], pace) };

        let (users, fits) = validation.size();
        let allowance = self.effort.allowance(fits * sizer.cost(&firsts[0])?, users);
        let (tried, best) = (Vec::new(), None);
        let mut climb = Climb { search: self, sizer, validation, allowance, pace, tried, best };
        let mut trial = climb.from(&firsts)?;
        let Climb { tried, best, .. } = climb;

        let unindexed = trial.instructions;
        validation.add_index(&mut trial)?;
        if fixed.common().index.is_none()
            && budget.instructions.is_none()
            && trial.instructions > 0.8 * unindexed
        {
            (trial.settings.common_mut().index, trial.reach, trial.instructions) =
                (None, None, unindexed);
        }
        let quality = trial.evaluation.headline_figure().model.value;
        let plan = Plan {
            settings: trial.settings.clone(),
            budget,
            limit: Some(limit),
            trial: Some((validation, trial)),
        };
        exposure::admit(&plan)?;
        let mut trained = Trained { tried, ..run.finish(plan, pace)? };
        if let Concealment::Measured { cost, .. } = &mut trained.concealment {
            let lost = |best: f64| {
                if fixed.kind().goal() == crate::data::Goal::Lists {
                    1.0 - quality / best
                } else {
                    quality / best - 1.0
                }
            };
            *cost = best.map(lost).filter(|&lost| lost > 0.0);
        }
        Ok(trained)
    }

    /// With nobody to hold out, the first shape ships, or the first that is quick enough.
    fn untried(&self, mut sizer: Sizer, mut shape: Shape, pace: &mut Pace) -> Result<Trained> {
        // Nothing can show that CDAE's links help, so it has them only if their gain was given.
        if matches!(self.candidates[0], ModelSettings::Cdae(cdae) if cdae.link_gain.is_none())
            && !shape.is_counted
        {
            shape.links = 0;
        }
        loop {
            let settings = sizer.settings(&shape)?.expect("it is no larger than the first shape");
            let plan = Plan { settings, budget: self.budget, limit: Some(self.limit), trial: None };
            if self.run.learned > 0 {
                exposure::admit(&plan)?;
            }
            pace.expect(1.0);
            match (self.run.finish(plan, pace), shape.quicker()) {
                (Err(error), Some(quicker))
                    if error.kind() == ErrorKind::Budget && self.budget.instructions.is_some() =>
                {
                    shape = quicker
                }
                (outcome, _) => return outcome,
            }
        }
    }
}

struct Climb<'a, 'observer> {
    search: &'a Search<'a>,
    sizer: Sizer<'a>,
    validation: &'a Validation<'a>,
    allowance: Allowance,
    pace: &'a mut Pace<'observer>,
    tried: Vec<Tried>,
    /// The best quality of a model that was over the limit on exposure.
    best: Option<f64>,
}

impl Climb<'_, '_> {
    /// Brings each first shape within the limits, and goes on from the best of them. It turns each
    /// knob for as long as that helps, and the other way only if it never did. A second round finds
    /// what the first round's changes have opened up.
    fn from(&mut self, firsts: &[Shape]) -> Result<Trial> {
        let Allowance { trials, share } = self.allowance;
        // A short fit remembers less than a whole one, so it would not show the exposure.
        let is_limited = self.validation.measures_exposure();
        let (trials, share) =
            if is_limited { ((trials as f64 * share) as usize, 1.0) } else { (trials, share) };
        self.allowance.share = share;
        self.pace.expect(
            trials.max(1) as f64 * share + if share < 1.0 || is_limited { 2.0 } else { 1.0 },
        );

        let mut starts = Vec::new();
        for &first in firsts {
            let noise =
                if first.is_counted && is_limited { self.first_noise(&first) } else { first.noise };
            starts.push(self.quick_enough(Shape { noise, ..first })?);
        }
        let mut leader: Option<Entrant> = None;
        // The counted model is the cheaper to hide people in, and shows when a fit has lost.
        for start in starts.into_iter().rev() {
            let rival = self.hidden(start, leader.as_ref())?;
            // A fit gains more from the users who were held out, so it wins a tie.
            if leader.as_ref().is_none_or(|counted| !self.prefers(counted, &rival)) {
                leader = Some(rival);
            }
        }
        let mut leader = leader.expect("there is a first shape");

        let order = Knob::order(&leader.shape);
        let mut left = match leader.shape.is_counted {
            true => (self.allowance.trials / 6).min(self.search.run.learned / 200),
            false => trials
                .saturating_sub(self.tried.iter().filter(|own| !own.settings.is_counted()).count()),
        };
        for &knob in order.iter().chain(order) {
            for up in [true, false] {
                let start = leader.shape;
                while left > 0 {
                    let next = self.sizer.neighbour(&leader.shape, knob, up)?;
                    let is_new =
                        |own: &(_, _)| self.tried.iter().all(|earlier| earlier.settings != own.1);
                    let Some((shape, _)) = next.filter(is_new) else { break };
                    left -= 1;
                    let rival = self.attempt(shape)?;
                    if !self.prefers(&rival, &leader) {
                        break;
                    }
                    leader = rival;
                }
                if leader.shape != start {
                    break;
                }
            }
        }
        if share == 1.0 || leader.shape.is_counted {
            return Ok(leader.trial);
        }
        let settings = &leader.trial.settings;
        self.validation.trial(settings, None, 1.0, self.pace)
    }

    fn first_noise(&self, shape: &Shape) -> f32 {
        tidy(
            FIRST_NOISE[usize::from(!shape.is_counted)]
                * (DEFAULT_LIMIT / self.search.limit) as f32,
        )
    }

    /// Tries a shape, and then ever quicker ones until it is within the limit on instructions.
    fn quick_enough(&mut self, shape: Shape) -> Result<Entrant> {
        let mut entrant = self.attempt(shape)?;
        let mut shape = entrant.shape;
        while !self.search.budget.allows_instructions(entrant.trial.instructions)
            && let Some(quicker) = shape.quicker()
        {
            shape = quicker;
            if self
                .sizer
                .settings(&shape)?
                .is_some_and(|own| own != entrant.trial.settings && own.check().is_ok())
            {
                entrant = self.attempt(shape)?;
            }
        }
        Ok(entrant)
    }

    /// The same model with about the least noise that keeps the limit on exposure. It gives up once
    /// the model is no better than the `leader`, since more noise would not mend that.
    fn hidden(&mut self, mut entrant: Entrant, leader: Option<&Entrant>) -> Result<Entrant> {
        let limit = self.search.limit;
        if self.sizer.fixed(&entrant.shape).common().user_noise.is_some() {
            return Ok(entrant);
        }
        let (mut too_little, started) = (None, self.tried.len());
        while let Some(found) = entrant.trial.exposure.filter(|&found| found > limit) {
            let is_hopeless = found > HOPELESS * limit || self.tried.len() >= started + 5;
            let has_lost = leader.is_some_and(|own| {
                self.is_allowed(own) && (is_hopeless || !self.is_better(&entrant, own))
            });
            let noise = entrant.shape.noise;
            let first = (noise == 0.0).then(|| self.first_noise(&entrant.shape));
            let more = first.or(exposure::more_noise(&entrant.trial, Some(limit)));
            let Some(more) = more.filter(|_| !has_lost) else { return Ok(entrant) };
            too_little = Some(noise);
            entrant = self.attempt(Shape { noise: more, ..entrant.shape })?;
        }
        // Counting is cheap enough to look for less noise too.
        for _ in 0..if entrant.shape.is_counted { 2 } else { 0 } {
            let (noise, found) = (entrant.shape.noise, entrant.trial.exposure);
            let Some(found) =
                found.filter(|&found| found < 0.8 * limit && noise > 1.2 * LEAST_NOISE)
            else {
                break;
            };
            // So few items are learned that less noise could add little.
            if self.search.run.coverage() < 0.5 {
                break;
            }
            let less = too_little
                .map_or(noise * (found / limit).max(0.5) as f32, |own: f32| (own * noise).sqrt());
            let rival =
                self.attempt(Shape { noise: tidy(less.max(LEAST_NOISE)), ..entrant.shape })?;
            match self.is_allowed(&rival) {
                true => entrant = rival,
                false => too_little = Some(less),
            }
        }
        Ok(entrant)
    }

    fn attempt(&mut self, shape: Shape) -> Result<Entrant> {
        let settings = self.sizer.settings(&shape)?.expect("only shapes that fit are tried");
        let (share, epochs) = (self.allowance.share, self.sizer.epochs(&shape)?);
        let short =
            (share < 1.0).then(|| ((epochs as f64 * share).round() as usize).max(epochs.min(2)));
        let mut trial = self.validation.trial(&settings, short, share, self.pace)?;
        if self.search.budget.instructions.is_some() {
            self.validation.add_index(&mut trial)?;
        }
        let (figure, metric) = (trial.evaluation.headline_figure(), trial.evaluation.headline);
        let tried = Tried {
            settings,
            file_bytes: trial.file_bytes,
            metric,
            quality: figure.model.value,
            instructions: trial.instructions,
            exposure: trial.exposure,
        };
        if trial.exposure.is_some_and(|found| found > self.search.limit) {
            let better = if metric.is_error() { f64::min } else { f64::max };
            self.best = Some(self.best.map_or(tried.quality, |best| better(best, tried.quality)));
        }
        self.pace.note(&Note::Tried(Box::new(tried.clone())));
        self.tried.push(tried);
        Ok(Entrant { shape, trial })
    }

    fn is_allowed(&self, Entrant { trial, .. }: &Entrant) -> bool {
        trial.exposure.is_none_or(|found| found <= self.search.limit)
            && self.search.budget.allows_instructions(trial.instructions)
    }

    /// A model within the limits beats one that is not. Of two that are not, the one that is over
    /// fewer is kept, for the message that names what would do.
    fn prefers(&self, rival: &Entrant, leader: &Entrant) -> bool {
        match (self.is_allowed(rival), self.is_allowed(leader)) {
            (true, true) => self.is_better(rival, leader),
            (false, false) => rival.trial.instructions < leader.trial.instructions,
            (is_allowed, _) => is_allowed,
        }
    }

    /// Whether a rival leads by half a standard error, after paying for its instructions. One that
    /// is clearly quicker need only draw level.
    fn is_better(
        &self,
        Entrant { trial: rival, .. }: &Entrant,
        Entrant { trial: leader, .. }: &Entrant,
    ) -> bool {
        let figure = leader.evaluation.headline_figure();
        let lead = (figure.model.value - figure.baselines[0].1).abs();
        let Some(Estimate { value: gain, standard_error, .. }) =
            rival.evaluation.gain_over(&leader.evaluation, figure.metric)
        else {
            return false;
        };
        // Trials have no index yet, without which a fit looks far slower beside counting than it is.
        let is_alike = rival.settings.is_counted() == leader.settings.is_counted();
        let slower = if is_alike { rival.instructions / leader.instructions } else { 1.0 };
        gain - PRICE_OF_DOUBLING * slower.log2() * lead
            > if slower < 0.9 { 0.0 } else { standard_error / 2.0 }
    }
}

#[test]
fn a_larger_log_gets_shorter_trials_and_then_fewer() {
    let allowed = [1e8, 6e8, 2e9, 1e10, 1e11].map(|cost| Effort::Normal.allowance(cost, 600));
    assert_eq!(allowed.map(|allowance| allowance.trials), [14, 14, 7, 3, 1]);
    assert_eq!(allowed.map(|allowance| (allowance.share * 100.0) as u32), [100, 39, 25, 25, 100]);
    assert_eq!(Effort::Normal.allowance(1e8, 170).trials, 4);
}
