//! Next month's model, from this month's weights.

use super::exposure::{self, noise_unmeasured};
use super::fit::Blend;
use super::job::{Plan, Run, admit_speed};
use super::pace::Pace;
use super::trial::Validation;
use super::{Checkpoint, Note, Observer, Trained, Training};
use crate::learn::Job;
use crate::message::{Result, ensure, mentions};
use crate::models::ModelSettings;

mentions!(FROM);

impl Run<'_> {
    /// A short fit from earlier weights. Its quality is not judged: they have seen any users who could
    /// be held out, so that would flatter.
    pub fn resume(
        &self,
        start: &Checkpoint,
        settings: &ModelSettings,
        pace: &mut Pace,
    ) -> Result<Trained> {
        self.admit(settings)?;
        let (network, known) = start.start_for(&self.dataset);
        ensure!(
            known > 0,
            Input,
            "the log has none of the checkpoint's items; train afresh, without {FROM}"
        );
        if !settings.is_counted() {
            ensure!(
                Job::new(settings).untrained(&self.dataset)?.network.has_shape_of(&network),
                Format,
                "the checkpoint's weights do not have the shapes that its settings give"
            );
        }
        let (added, retired) =
            (self.dataset.items.len() - known, start.profile.items.len() - known);
        pace.note(&Note::Resumed { added, retired });

        let Training { budget, max_exposure: limit, .. } = *self.training;
        let is_held = limit.is_some_and(|limit| limit < 1.0) && self.learned > 0;
        let validation = (is_held || budget.instructions.is_some())
            .then(|| Validation::new(self, settings, budget, limit))
            .flatten();
        let mut plan = Plan { settings: settings.clone(), budget, limit, trial: None };
        if is_held {
            hide(&mut plan, start, validation.as_ref(), pace)?;
        }
        let (settings, trial) = (plan.settings, plan.trial.map(|own| own.1));
        let concealment =
            self.concealment(&settings, trial.as_ref().and_then(|own| own.exposure), limit);
        let earlier = || Blend { weights: start.blend.weights.clone(), ..self.blend(&settings) };
        let blend = trial.map_or_else(earlier, |own| own.blend);

        let mut brief = settings.clone();
        brief.common_mut().epochs.get_or_insert(start.warm_epochs());
        let job = Job { recipe: &brief, start: Some(&network) };
        pace.expect(1.0);
        let (checkpoint, curve) = self.fit_everyone(job, &settings, blend, 1.0, pace)?;
        let reach = start.reach_for(self.dataset.items.len());
        let had: hashbrown::HashSet<&str> =
            start.profile.items.iter().map(String::as_str).collect();
        let arrivals =
            self.dataset.items.iter().filter(|id| !had.contains(id)).map(String::from).collect();
        let checkpoint = Checkpoint { epochs: start.epochs, reach, arrivals, ..checkpoint };
        let trained = Trained::new(checkpoint, self.content.as_ref(), &self.training.extras, pace)?;
        admit_speed(budget, validation.as_ref(), &trained.model)?;
        Ok(Trained { settings, curve, concealment, ..trained })
    }
}

/// Raises the checkpoint's noise to what this log takes, since a smaller or sparser one takes more.
/// That is measured on fresh fits, as the earlier weights have seen the outsiders. A user who has
/// switched the noise off is refused instead.
fn hide<'a>(
    plan: &mut Plan<'a>,
    start: &Checkpoint,
    validation: Option<&'a Validation<'a>>,
    pace: &mut Pace,
) -> Result<()> {
    let Plan { settings, limit, trial, .. } = plan;
    let noise = settings.user_noise();
    let raised_to = limit.filter(|_| noise > 0.0 || start.settings.user_noise() == 0.0);
    let can_measure =
        |own: &&Validation| own.measures_exposure() && (settings.is_counted() || own.can_fit());
    if let Some(validation) = validation.filter(can_measure) {
        let epochs = settings.common().epochs.max(Some(start.epochs));
        pace.expect(2.0);
        *trial =
            Some((validation, exposure::hidden(validation, settings, epochs, raised_to, pace)?));
    } else if let Some(limit) = raised_to {
        settings.common_mut().user_noise = Some(noise.max(noise_unmeasured(limit)));
    }
    exposure::admit(plan)
}
