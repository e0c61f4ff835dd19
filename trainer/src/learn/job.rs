//! One model's fits: a trial without the held-out users, and then the fit on everyone.

use std::ops::ControlFlow;

use serde::Serialize;

use super::Recipe;
use super::run::{Until, examples_for, over_catalogue, run};
use crate::data::Dataset;
use crate::evaluate::{Holdout, Metric};
use crate::message::Result;
use crate::network::Network;
use crate::numeric::{Stream, random};

/// How far training has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// About what share of the whole job is done, from 0 to 1. The other fields are of the fit in
    /// progress.
    pub job_done: f64,
    /// The kind of model.
    pub model: &'static str,
    /// What the fit is for.
    pub phase: Phase,
    /// The epochs done, with the part of the one in progress.
    pub done: f64,
    /// The epochs planned. A fit may stop before them.
    pub epochs: usize,
    /// The latest figure on held-out users.
    pub validation: Option<(Metric, f64)>,
}

/// What a fit is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// To be judged on the users who are held out of it.
    Trial,
    /// To be shipped. It learns from everyone.
    Final,
}

/// Hears of each batch, and can cancel the fit.
pub(crate) type Watch<'a> = &'a mut dyn FnMut(&Progress) -> ControlFlow<()>;

/// One point of a learning curve.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Epoch {
    /// The stage that it belongs to.
    pub stage: &'static str,
    /// Counted from 1 within the stage.
    pub epoch: usize,
    /// The mean training loss of an example.
    pub loss: f64,
    /// NDCG@10 or RMSE on the held-out users, if it was measured after this epoch.
    pub validation: Option<f64>,
    /// How long the epoch took, without validation. Nothing depends on it.
    pub seconds: f64,
}

/// A model fitted without the held-out users.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    /// Fitted on [`Holdout::dataset`].
    pub network: Network,
    /// Every epoch that was run.
    pub curve: Vec<Epoch>,
    /// The share of the planned epochs after which `network` was taken; 1 unless more did harm.
    pub share: f64,
}

/// What can be known of a model before it is trained.
pub(crate) struct Untrained {
    /// It has the trained network's shape, but no links.
    pub network: Network,
    /// The greatest decoupled decay of any of its parameters, and the greatest L2 weight.
    pub decay: f32,
    pub l2: f32,
    /// The epochs of its last stage.
    pub epochs: usize,
    /// The work of a whole fit, in units of about one item scored for one user.
    pub cost: f64,
}

/// What to fit.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub recipe: &'a dyn Recipe,
    /// Weights to start from, [renumbered](Network::renumbered) as the dataset is; items with
    /// zero rows start afresh. If they were fitted on the held-out users, a trial flatters.
    pub start: Option<&'a Network>,
}

impl<'a> Job<'a> {
    /// From fresh weights.
    pub fn new(recipe: &'a dyn Recipe) -> Self {
        Self { recipe, start: None }
    }

    /// Fits without the held-out users, who say when to stop.
    pub fn trial(&self, holdout: &Holdout, watch: Watch) -> Result<Trial> {
        run(self, &holdout.dataset, &holdout.examples, Until::Judged(holdout), watch)
    }

    /// Fits on all of a dataset, stopping after this share of the planned epochs.
    pub fn fit(
        &self,
        dataset: &Dataset,
        share: f64,
        watch: Watch,
    ) -> Result<(Network, Vec<Epoch>)> {
        let examples = examples_for(self.recipe, dataset)?;
        let run = run(self, dataset, &examples, Until::Share(share), watch)?;
        Ok((run.network, run.curve))
    }

    /// The model as it would start.
    pub fn untrained(&self, dataset: &Dataset) -> Result<Untrained> {
        /// Larger catalogues are sampled.
        const MOST_SCORED: usize = 4096;
        let examples = examples_for(self.recipe, dataset)?;
        let random = &mut random(0, Stream::Training);
        let mut model = self.recipe.build_without_links(&examples, random)?;
        let stages = model.stages();
        (0..stages.len()).for_each(|stage| model.enter(stage));

        let epochs: usize = stages.iter().map(|stage| stage.epochs).sum();
        let scored =
            model.examples() * examples.items.len().min(MOST_SCORED) + 20 * examples.matrix.len();
        let cost = epochs as f64 * model.epoch_cost().unwrap_or(scored as f64);
        let (mut decay, mut l2) = (0f32, 0f32);
        for parameter in model.parameters() {
            (decay, l2) = (decay.max(parameter.decay), l2.max(parameter.l2));
        }
        let network = over_catalogue(&*model, &examples, dataset, 0.0);
        Ok(Untrained {
            network,
            decay,
            l2,
            epochs: stages.last().map_or(1, |last| last.epochs),
            cost,
        })
    }
}
