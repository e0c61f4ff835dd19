//! The one training loop.

use std::time::Instant;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::noise::blur_items;
use super::optimiser::State;
use super::{Epoch, Job, Model, Optimiser, Phase, Progress, Recipe, Stage, Trial, Watch};
use crate::data::{Dataset, Examples, Goal};
use crate::evaluate::{Holdout, Quality};
use crate::message::{Result, ensure, mentions};
use crate::network::Network;
use crate::numeric::{Random, Stream, places, random};

mentions!(LEARNING_RATE, MIN_USERS, MODEL, RATING_COLUMN);

/// A constant-rate run stops after this many checks that are clearly worse than its best.
const PATIENCE: usize = 3;

/// What ends a run.
#[derive(Clone, Copy)]
pub(super) enum Until<'a> {
    /// The plan's end, or held-out users who say that it has gone too far.
    Judged(&'a Holdout),
    /// This share of the last stage, on the schedule of the whole.
    Share(f64),
}

/// Trains one model on all of a dataset, whose examples these are.
pub(super) fn run(
    job: &Job,
    dataset: &Dataset,
    examples: &Examples,
    until: Until,
    watch: Watch,
) -> Result<Trial> {
    // Two fits with the same first weights and batches would differ by just what their logs do.
    let random = &mut random(job.recipe.common().seed() ^ dataset.digest(), Stream::Training);
    let mut model = job.recipe.build(examples, random)?;
    if let Some(start) = job.start {
        let wanted = |numbers: &[u32]| numbers.iter().copied().map(Some).collect::<Vec<_>>();
        let (items, users) = (wanted(&examples.items), wanted(&examples.users));
        model.start_from(&start.clone().renumbered(&items, &users, 0.0));
    }
    let mut stages = model.stages();
    let last = stages.pop().expect("a model has a stage");
    let (holdout, epochs) = match until {
        Until::Judged(holdout) => (Some(holdout), last.epochs),
        Until::Share(share) => (None, ((share * last.epochs as f64).round() as usize).max(1)),
    };
    let progress = Progress {
        job_done: 0.0,
        model: job.recipe.name(),
        phase: if holdout.is_some() { Phase::Trial } else { Phase::Final },
        done: 0.0,
        epochs: stages.iter().map(|stage| stage.epochs).sum::<usize>() + epochs,
        validation: None,
    };
    let reporter = &mut Reporter { progress, watch };

    let noise = job.recipe.common().user_noise.unwrap_or(0.0);
    let takes_noise = model.parameters().iter().any(|parameter| parameter.is_of_items);
    let noise_afterwards = if takes_noise { 0.0 } else { noise };
    let network_of = |model: &dyn Model| over_catalogue(model, examples, dataset, noise_afterwards);

    let mut curve = Vec::new();
    for (index, stage) in stages.iter().enumerate() {
        let mut stepper = Stepper::enter(&mut *model, index, stage, noise);
        for epoch in 0..stage.epochs {
            curve.push(stepper.epoch(&mut *model, epoch, random, reporter)?);
        }
    }

    // The latest network that is not clearly worse than the best: a lead within the noise is no
    // reason to give up the rest of the schedule.
    let mut kept: Option<(Network, usize)> = None;
    let mut best: Option<Quality> = None;
    let may_stop = job.recipe.common().epochs.is_none();
    let every = epochs.div_ceil(model.checks());
    let mut stepper = Stepper::enter(&mut *model, stages.len(), &last, noise);
    for done in 1..=epochs {
        curve.push(stepper.epoch(&mut *model, done - 1, random, reporter)?);
        let Some(holdout) = holdout.filter(|_| (epochs - done).is_multiple_of(every)) else {
            continue;
        };
        let network = network_of(&*model);
        let quality = holdout.judge(&network);
        reporter.progress.validation = Some((quality.metric, quality.value));
        curve.last_mut().expect("just pushed").validation = Some(quality.value);
        if !model.is_ready() {
            continue;
        }
        if best.as_ref().is_none_or(|best| quality.is_better_than(best)) {
            best = Some(quality.clone());
        }
        if !may_stop || !best.as_ref().is_some_and(|best| quality.is_clearly_worse_than(best)) {
            kept = Some((network, done));
        }
        // Adam's falling rate often wins back what its peak lost, so it always runs to the end.
        let stale = kept.as_ref().is_some_and(|kept| done - kept.1 >= PATIENCE * every);
        if stale && last.optimiser != Optimiser::Adam {
            break;
        }
    }
    let (network, done) = kept.unwrap_or_else(|| (network_of(&*model), epochs));
    Ok(Trial { network, curve, share: done as f64 / last.epochs as f64 })
}

/// The model's network over the whole catalogue. The model never saw the items that are added.
pub(super) fn over_catalogue(
    model: &dyn Model,
    examples: &Examples,
    dataset: &Dataset,
    noise: f32,
) -> Network {
    let mut network = model.network();
    if noise > 0.0 {
        blur_items(&mut network, examples, noise);
    }
    let items = places(&examples.items, dataset.items.len());
    let users = places(&examples.users, dataset.users.len());
    let bias = model.unknown_item_bias(&network).max(Network::REJECTED + 1.0);
    let row = model.unknown_item_row(&network);
    let mut network = network.renumbered(&items, &users, bias);
    if let Some(row) = row {
        let unknown = (0..items.len()).filter(|&item| items[item].is_none());
        unknown.for_each(|item| network.item_rows.row_mut(item).assign(&row));
    }
    for &item in &examples.rejected {
        network.item_bias[item as usize] = Network::REJECTED;
    }
    network
}

/// Tells the observer how far a run has come.
struct Reporter<'a> {
    progress: Progress,
    watch: Watch<'a>,
}

impl Reporter<'_> {
    fn advance(&mut self, epochs: f64) -> Result<()> {
        self.progress.done += epochs;
        ensure!((self.watch)(&self.progress).is_continue(), Cancelled, "training was cancelled");
        Ok(())
    }
}

/// One stage in progress.
struct Stepper<'a> {
    stage: &'a Stage,
    states: Vec<State>,
    order: Vec<u32>,
    first_loss: Option<f64>,
    user_noise: f32,
}

impl<'a> Stepper<'a> {
    fn enter(model: &mut dyn Model, index: usize, stage: &'a Stage, user_noise: f32) -> Self {
        model.enter(index);
        let states = model.parameters().iter().map(|p| State::new(stage.optimiser, p)).collect();
        Self {
            stage,
            states,
            order: (0..model.examples() as u32).collect(),
            first_loss: None,
            user_noise,
        }
    }

    fn epoch(
        &mut self,
        model: &mut dyn Model,
        epoch: usize,
        random: &mut Random,
        reporter: &mut Reporter,
    ) -> Result<Epoch> {
        let started = Instant::now();
        let Stage { name, epochs, batch, optimiser, learning_rate } = *self.stage;
        self.order.shuffle(random);
        let examples = self.order.len();
        let batches = examples.div_ceil(batch);
        let (mut loss, mut pending) = (0.0, 0);
        for index in 0..batches {
            // Equal batches: a small last one would take a full step on little evidence.
            let batch = &self.order[index * examples / batches..(index + 1) * examples / batches];
            let done = (epoch * batches + index) as f32 / (epochs * batches) as f32;
            model.prepare((epoch * batches + index + 1) as f32 / (epochs * batches) as f32);
            loss += model.add_gradient(batch, random);
            pending += batch.len();
            if optimiser != Optimiser::Rprop || pending == examples {
                let share = std::mem::take(&mut pending) as f32 / examples as f32;
                for (parameter, state) in model.parameters().into_iter().zip(&mut self.states) {
                    if self.user_noise > 0.0 && parameter.is_of_items {
                        // Each epoch repeats a person's part, while fresh noise averages out.
                        parameter
                            .add_noise(self.user_noise * (epochs as f32).sqrt(), random.random());
                    }
                    loss += parameter.add_l2(share);
                    state.step(parameter, learning_rate * optimiser.schedule(done));
                }
            }
            self.first_loss.get_or_insert(loss / batch.len() as f64);
            reporter.advance(1.0 / batches as f64)?;
            if !loss.is_finite() {
                break;
            }
        }
        let loss = loss / examples as f64;
        // Bounded activations can keep a ruined model's loss finite, so growth counts too.
        let exploded = !loss.is_finite() || loss > 1000.0 * self.first_loss.unwrap_or(0.0).max(1.0);
        let sound = |values: &[f32]| values.iter().fold(true, |all, x| all & (x.abs() < 1e6));
        ensure!(
            !exploded && model.parameters().iter().all(|p| sound(crate::numeric::flat(&p.values))),
            Diverged,
            "training diverged in epoch {} (loss {loss:.3e}); try a {LEARNING_RATE} below {learning_rate}",
            epoch + 1
        );
        let seconds = started.elapsed().as_secs_f64();
        Ok(Epoch { stage: name, epoch: epoch + 1, loss, validation: None, seconds })
    }
}

/// What the model may learn from, or why there is nothing.
pub(super) fn examples_for(recipe: &dyn Recipe, dataset: &Dataset) -> Result<Examples> {
    let goal = recipe.goal();
    ensure!(
        goal == Goal::Lists || dataset.scale.is_some(),
        Input,
        "{} predicts ratings and the log has none; use {} for lists, or name the ratings with \
         {RATING_COLUMN}",
        MODEL.is(recipe.name()),
        MODEL.is("cdae")
    );
    let examples = dataset.examples(goal);
    ensure!(
        !examples.matrix.is_empty(),
        Input,
        "no item is {} by {} or more people, so there is nothing to learn; use a longer log, or a \
         lower {MIN_USERS} if the file may reveal what single people have",
        if goal == Goal::Lists { "liked" } else { "rated" },
        dataset.limits.min_users
    );
    Ok(examples)
}
