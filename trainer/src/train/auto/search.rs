//! One run of a search: where it starts, and what ships.

use super::Auto;
use super::climb::Climb;
use super::shape::Shape;
use super::sizer::{Sizer, assumed_budget};
use crate::message::{ErrorKind, Result};
use crate::models::{ModelKind, ModelSettings};
use crate::train::exposure::{self, DEFAULT_LIMIT, noise_unmeasured};
use crate::train::job::{Plan, Run};
use crate::train::pace::Pace;
use crate::train::trial::Validation;
use crate::train::{Budget, Concealment, Effort, Note, Observer, Trained};

pub struct Search<'a> {
    /// The models to choose among, likeliest first, each with the settings that are fixed.
    pub(super) candidates: Vec<&'a ModelSettings>,
    pub(super) run: &'a Run<'a>,
    /// The limits that were given, with assumed ones in place of the rest.
    pub(super) budget: Budget,
    assumed: Budget,
    pub(super) limit: f64,
    pub(super) effort: Effort,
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
            } else if timeline.is_some_and(|all| all.has_order() || all.has_play_counts()) {
                // Held-out items are hits whatever their counts, so a model that ignores counts could
                // win. One that ignores order never does.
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
        // Counts that are weighed for people who buy whole baskets again answer one item with the
        // best sellers, where a fit learns what shares its baskets.
        let may_count = may_count && !(may_fit && run.has_baskets());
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

        let (mut trial, tried, cost) = Climb::run(self, sizer, validation, &firsts, pace)?;
        let unindexed = trial.instructions;
        validation.add_index(&mut trial)?;
        if fixed.common().index.is_none()
            && budget.instructions.is_none()
            && trial.instructions > 0.8 * unindexed
        {
            (trial.settings.common_mut().index, trial.reach, trial.instructions) =
                (None, None, unindexed);
        }
        let plan = Plan {
            settings: trial.settings.clone(),
            budget,
            limit: Some(limit),
            trial: Some((validation, trial)),
        };
        exposure::admit(&plan)?;
        let mut trained = Trained { tried, ..run.finish(plan, pace)? };
        if let Concealment::Measured { found, .. } = trained.concealment {
            trained.concealment = Concealment::Measured { found, cost };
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
