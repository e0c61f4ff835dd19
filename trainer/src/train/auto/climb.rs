//! Trials of one change at a time, all before the same judge.

use super::shape::{Knob, Shape};
use super::sizer::Sizer;
use super::{Effort, Search, Tried};
use crate::evaluate::{Estimate, Evaluation};
use crate::message::Result;
use crate::models::ModelSettings;
use crate::train::exposure::{self, shift};
use crate::train::pace::Pace;
use crate::train::trial::{Trial, Validation};
use crate::train::{Note, Observer};

/// The least share of a model's epochs that still shows which of two shapes is better.
const SHORTEST: f64 = 0.25;
/// Fewer held-out users than this for each trial would only choose among accidents.
const USERS_A_TRIAL: usize = 40;
/// The share of a model's lead over popularity that doubling its instructions must add.
const PRICE_OF_DOUBLING: f64 = 0.015;
/// The share of its quality that a model loses when noise lowers its [`shift`] by 1.
const PRICE_OF_HIDING: f64 = 0.08;
/// A fit that starts further than this share behind the counted model is not pursued.
const FURTHEST_BEHIND: f64 = 0.2;
/// The fit on everyone knows more items than a trial, so its lists take more instructions.
const GROWTH: f64 = 1.12;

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

/// A model that has been tried.
struct Entrant {
    shape: Shape,
    trial: Trial,
}

pub struct Climb<'a, 'observer> {
    search: &'a Search<'a>,
    sizer: Sizer<'a>,
    validation: &'a Validation<'a>,
    /// The share of a fit's epochs that a trial makes.
    share: f64,
    /// The most exposure that a trial may show.
    most: f64,
    pace: &'a mut Pace<'observer>,
    tried: Vec<Tried>,
}

/// The headline figure, with an error made negative so that more is better.
fn quality(evaluation: &Evaluation) -> f64 {
    let figure = evaluation.headline_figure();
    if figure.metric.is_error() { -figure.model.value } else { figure.model.value }
}

impl<'a> Climb<'a, '_> {
    /// The best trial from any of the first shapes, all that was tried, and the share of the quality
    /// that the limit on exposure cost.
    pub fn run(
        search: &'a Search,
        mut sizer: Sizer<'a>,
        validation: &'a Validation,
        firsts: &[Shape],
        pace: &'a mut Pace,
    ) -> Result<(Trial, Vec<Tried>, Option<f64>)> {
        let ((users, fits), is_limited) = (validation.size(), validation.measures_exposure());
        let allowance = search.effort.allowance(fits * sizer.cost(&firsts[0])?, users);
        // A short fit remembers less than a whole one, so it would not show the exposure. Finding the
        // noise takes some of the trials.
        let Allowance { trials, share } = match allowance {
            Allowance { trials, share } if is_limited && share < 1.0 => {
                Allowance { trials: (trials as f64 * share - 1.5) as usize, share: 1.0 }
            }
            whole => whole,
        };
        pace.expect(
            trials.max(1) as f64 * share + if share < 1.0 || is_limited { 2.0 } else { 1.0 },
        );
        let most = exposure::with_margin(search.limit, validation.outsiders());
        let mut climb = Climb { search, sizer, validation, share, most, pace, tried: Vec::new() };

        let mut starts = Vec::new();
        for &first in firsts {
            let noise = match is_limited {
                true => exposure::first_noise(search.run, first.is_counted, search.limit),
                false => first.noise,
            };
            starts.push(climb.quick_enough(Shape { noise, ..first })?);
        }
        let mut unhidden = starts[0].shape;
        starts.sort_by(|a, b| climb.merit(b).total_cmp(&climb.merit(a)));
        let mut winner: Option<Entrant> = None;
        for start in starts {
            let best =
                winner.as_ref().filter(|own| climb.is_allowed(own)).map(|own| climb.merit(own));
            let slack = if start.shape.is_counted { 0.0 } else { FURTHEST_BEHIND };
            if best.is_some_and(|best| climb.merit(&start) < best - slack * best.abs()) {
                break;
            }
            let changes = match start.shape.is_counted {
                true if is_limited => 0,
                true => (allowance.trials / 6).min(search.run.learned / 200),
                false => trials.saturating_sub(1),
            };
            let leader = climb.improved(start, changes)?;
            if leader.shape.is_counted == unhidden.is_counted {
                unhidden = leader.shape;
            }
            let rival = climb.settled(leader, best)?;
            // A fit gains more from the users who were held out, so it wins a tie.
            let wins = |own: &Entrant| match rival.shape.is_counted {
                true => climb.prefers(&rival, own),
                false => !climb.prefers(own, &rival),
            };
            if winner.as_ref().is_none_or(wins) {
                winner = Some(rival);
            }
        }
        let winner = winner.expect("there is a first shape");
        let cost = if is_limited { climb.cost_of_limit(&winner, unhidden)? } else { None };
        Ok((winner.trial, climb.tried, cost))
    }

    /// Turns each knob for as long as that helps, and the other way only if it never did. A second
    /// round finds what the first round's changes have opened up. Each trial takes the noise that the
    /// leader's exposure calls for.
    fn improved(&mut self, mut leader: Entrant, mut changes: usize) -> Result<Entrant> {
        let order = Knob::order(&leader.shape);
        for &knob in order.iter().chain(order) {
            for up in [true, false] {
                let start = leader.shape;
                while changes > 0 {
                    let noise =
                        exposure::noise_for(&leader.trial, self.most).unwrap_or(start.noise);
                    let next = self.sizer.neighbour(&Shape { noise, ..leader.shape }, knob, up)?;
                    let Some((shape, _)) = next.filter(|own| self.is_new(&own.1)) else { break };
                    changes -= 1;
                    let rival = self.attempt(shape)?;
                    if !(self.is_quick(&rival) && self.is_better(&rival, &leader)) {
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

    /// Whether these settings differ from all that were tried by more than their noise.
    fn is_new(&self, settings: &ModelSettings) -> bool {
        let mut same = settings.clone();
        self.tried.iter().all(|earlier| {
            same.common_mut().user_noise = earlier.settings.common().user_noise;
            earlier.settings != same
        })
    }

    /// A whole trial with about the least noise that keeps the limit. It gives up once the model is
    /// no better than the `best` so far, since more noise would not mend that.
    fn settled(&mut self, mut entrant: Entrant, best: Option<f64>) -> Result<Entrant> {
        if self.share < 1.0 && !entrant.shape.is_counted {
            entrant.trial = self.validation.trial(&entrant.trial.settings, None, 1.0, self.pace)?;
        }
        if self.sizer.fixed(&entrant.shape).common().user_noise.is_some() {
            return Ok(entrant);
        }
        // Counting again is cheap. With few of the items learned, less noise could add little.
        let too_low = if entrant.shape.is_counted { 0.8 } else { 0.6 } * self.most;
        while entrant.trial.exposure.is_some_and(|found| found < too_low)
            && self.search.run.coverage() >= 0.5
            && let Some(noise) = exposure::noise_for(&entrant.trial, self.most)
            && noise < 0.9 * entrant.shape.noise
        {
            let rival = self.attempt(Shape { noise, ..entrant.shape })?;
            if !self.is_allowed(&rival) {
                break;
            }
            entrant = rival;
        }
        while let Some(noise) = exposure::more_noise(&entrant.trial, self.most)
            && best.is_none_or(|best| self.merit(&entrant) > best)
        {
            entrant = self.attempt(Shape { noise, ..entrant.shape })?;
        }
        Ok(entrant)
    }

    /// The share by which the winner is behind a shape without noise, if that fits the budget.
    fn cost_of_limit(&mut self, winner: &Entrant, shape: Shape) -> Result<Option<f64>> {
        let settings = self.sizer.settings(&Shape { noise: 0.0, ..shape })?;
        let Some(settings) = settings else { return Ok(None) };
        if settings == winner.trial.settings {
            return Ok(Some(0.0));
        }
        let free = quality(
            &self.validation.unmeasured().trial(&settings, None, 0.5, self.pace)?.evaluation,
        );
        Ok(Some(((free - quality(&winner.trial.evaluation)) / free.abs()).max(0.0)))
    }

    /// Tries a shape, and then ever quicker ones until it is within the limit on instructions.
    fn quick_enough(&mut self, shape: Shape) -> Result<Entrant> {
        let mut entrant = self.attempt(shape)?;
        let mut shape = entrant.shape;
        while !self.is_quick(&entrant)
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

    fn attempt(&mut self, shape: Shape) -> Result<Entrant> {
        let settings = self.sizer.settings(&shape)?.expect("only shapes that fit are tried");
        let (share, epochs) = (self.share, self.sizer.epochs(&shape)?);
        let short =
            (share < 1.0).then(|| ((epochs as f64 * share).round() as usize).max(epochs.min(2)));
        let mut trial = self.validation.trial(&settings, short, share, self.pace)?;
        if self.search.budget.instructions.is_some() {
            self.validation.add_index(&mut trial)?;
        }
        let tried = Tried {
            settings,
            file_bytes: trial.file_bytes,
            metric: trial.evaluation.headline,
            quality: trial.evaluation.headline_figure().model.value,
            instructions: trial.instructions,
            exposure: trial.exposure,
        };
        self.pace.note(&Note::Tried(Box::new(tried.clone())));
        self.tried.push(tried);
        Ok(Entrant { shape, trial })
    }

    fn is_quick(&self, entrant: &Entrant) -> bool {
        self.search.budget.allows_instructions(GROWTH * entrant.trial.instructions)
    }

    fn is_allowed(&self, entrant: &Entrant) -> bool {
        entrant.trial.exposure.is_none_or(|found| found <= self.most) && self.is_quick(entrant)
    }

    /// The quality that should be left once the noise is enough.
    fn merit(&self, Entrant { trial, .. }: &Entrant) -> f64 {
        let excess = trial.exposure.map_or(0.0, |found| shift(found) - shift(self.most));
        // For an error, all that can be lost is the lead over the baseline.
        let figure = trial.evaluation.headline_figure();
        let stake =
            figure.model.value - if figure.metric.is_error() { figure.baselines[0].1 } else { 0.0 };
        quality(&trial.evaluation) - PRICE_OF_HIDING * stake.abs() * excess.max(0.0)
    }

    /// A model within the limits beats one that is not. Of two that are not, the quicker is kept, for
    /// the message that names what would do.
    fn prefers(&self, rival: &Entrant, leader: &Entrant) -> bool {
        match (self.is_allowed(rival), self.is_allowed(leader)) {
            (true, true) => self.is_better(rival, leader),
            (false, false) => rival.trial.instructions < leader.trial.instructions,
            (is_allowed, _) => is_allowed,
        }
    }

    /// Whether a rival's merit leads by half a standard error, after paying for its instructions. One
    /// that is clearly quicker need only draw level.
    fn is_better(&self, rival: &Entrant, leader: &Entrant) -> bool {
        let gain = self.merit(rival) - self.merit(leader);
        // Trials have no index yet, without which a fit looks far slower beside counting than it is.
        let is_alike = rival.shape.is_counted == leader.shape.is_counted;
        let (rival, leader) = (&rival.trial, &leader.trial);
        let slower = if is_alike { rival.instructions / leader.instructions } else { 1.0 };
        let figure = leader.evaluation.headline_figure();
        let lead = (figure.model.value - figure.baselines[0].1).abs();
        let is_enough = |Estimate { standard_error, .. }| {
            gain - PRICE_OF_DOUBLING * slower.log2() * lead
                > if slower < 0.9 { 0.0 } else { standard_error / 2.0 }
        };
        rival.evaluation.gain_over(&leader.evaluation, figure.metric).is_some_and(is_enough)
    }
}

#[test]
fn a_larger_log_gets_shorter_trials_and_then_fewer() {
    let allowed = [1e8, 6e8, 2e9, 1e10, 1e11].map(|cost| Effort::Normal.allowance(cost, 600));
    assert_eq!(allowed.map(|allowance| allowance.trials), [14, 14, 7, 3, 1]);
    assert_eq!(allowed.map(|allowance| (allowance.share * 100.0) as u32), [100, 39, 25, 25, 100]);
    assert_eq!(Effort::Normal.allowance(1e8, 170).trials, 4);
}
