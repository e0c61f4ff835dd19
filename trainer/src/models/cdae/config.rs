//! CDAE's settings, with every default filled in for one log.

use super::loss::{Criterion, Loss, Objective};
use super::{CdaeSettings, Noise};
use crate::learn::{CommonSettings, Corruption, Hiding, Optimiser, Shortening, Stage};
use crate::models::Sampling;
use crate::network::Activation;
use crate::numeric::Sparse;

/// Up to this many items, a linear hidden layer ranks as well as tanh and spares a device two
/// layers. In a larger catalogue tanh ranks better, and its bounded queries suit the index.
const MOST_LINEAR_ITEMS: usize = 10_000;

/// Which of the items that a user lacks are scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Negatives {
    /// All of them.
    All,
    /// This many items, drawn once for a whole batch and weighted to stand for all.
    Pool(usize),
    /// This many for each positive.
    PerPositive(usize),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Config {
    pub width: usize,
    pub activation: Activation,
    pub criterion: Criterion,
    pub tied: bool,
    pub noise: Noise,
    pub corruption: f32,
    pub unit_length: bool,
    /// Whether an item left in the input is a target too, as the paper has it.
    pub reconstructs_input: bool,
    pub negatives: Negatives,
    pub l2: f32,
    pub decay: f32,
    pub stage: Stage,
}

impl Config {
    pub fn new(likes: &Sparse, settings: &CdaeSettings) -> Self {
        let (common, paper) = (&settings.common, settings.common.is_paper());
        let objective = settings.objective.unwrap_or(Objective::Pointwise);
        let loss = settings.loss.unwrap_or(Loss::Logistic);
        let is_cross_entropy = (objective, loss) == (Objective::Pointwise, Loss::Logistic);
        let output = if is_cross_entropy { Activation::Sigmoid } else { Activation::Identity };
        let output = settings.output_activation.unwrap_or(output);

        let noise = settings.noise.unwrap_or(Noise::Mask);
        let corruption = settings.corruption.unwrap_or(match noise {
            // Links learn their own users by heart more readily than rows do.
            Noise::Mask if settings.links.is_some_and(|count| count > 0) => 0.4,
            Noise::Mask => 0.3,
            Noise::Gaussian => 0.05,
        });
        let reconstructs_input = paper || noise == Noise::Gaussian || corruption == 0.0;

        let negatives = match settings.sampling {
            Some(Sampling::PerPositive(count)) => Negatives::PerPositive(count),
            Some(Sampling::Pool(size)) if size < likes.columns() => Negatives::Pool(size),
            Some(Sampling::Pool(_)) => Negatives::All,
            _ if paper || objective == Objective::Pairwise => Negatives::PerPositive(5),
            _ => affordable_negatives(likes),
        };

        let width = common.hidden.unwrap_or(if paper { 50 } else { 64 });
        let stage = plan(likes, negatives, common);
        // The authors' code charges 0.01 each time that it scores an item.
        let paper_l2 = 0.01 * 6.0 * likes.len() as f32 / likes.columns() as f32;
        let decays = !paper && stage.optimiser == Optimiser::Adam;
        // Decay also washes out the noise that has gathered in the rows.
        let under_noise = 1.0 + common.user_noise.unwrap_or(0.0).min(1.0);
        let activation = match likes.columns() {
            _ if paper => Activation::Sigmoid,
            ..=MOST_LINEAR_ITEMS => Activation::Identity,
            _ => Activation::Tanh,
        };
        Self {
            width,
            activation: settings.hidden_activation.unwrap_or(activation),
            criterion: Criterion { objective, loss, output },
            tied: settings.tied.unwrap_or(!paper),
            noise,
            corruption,
            unit_length: settings.unit_length.unwrap_or(!paper),
            reconstructs_input,
            negatives,
            l2: common.l2.unwrap_or(if decays { 0.0 } else { paper_l2 }),
            decay: common.decay.unwrap_or(if decays {
                decay(likes.rows(), width) * under_noise
            } else {
                0.0
            }),
            stage,
        }
    }

    /// How a user's likes are divided into the input and the targets.
    pub fn masking(&self) -> Corruption {
        Corruption {
            hiding: if self.noise == Noise::Mask {
                Hiding::Each(self.corruption)
            } else {
                Hiding::Nothing
            },
            shortening: Shortening::Likes(if self.reconstructs_input { 0.0 } else { 0.05 }),
        }
    }
}

/// About the strongest decay that costs no quality, since decay is what lets a device skip rows.
/// More users need less of it, and a wider model bears more. It rises slowly for small logs,
/// where more would flatten the model into popularity.
fn decay(users: usize, width: usize) -> f32 {
    let scarcity = 5000.0 / users.max(300) as f32;
    0.33 * scarcity.powf(if scarcity < 1.0 { 0.5 } else { 0.25 }) * (width as f32 / 64.0).sqrt()
}

/// All negatives while that is cheap; otherwise a pool in proportion to the mean history, so
/// that an epoch costs interactions × width.
fn affordable_negatives(likes: &Sparse) -> Negatives {
    const CHEAP_SCORES: usize = 1 << 25;
    let pool = (64 * likes.len() / likes.rows()).clamp(256, 4096);
    if likes.rows() * likes.columns() <= CHEAP_SCORES || likes.columns() <= 2 * pool {
        Negatives::All
    } else {
        Negatives::Pool(pool)
    }
}

fn plan(likes: &Sparse, negatives: Negatives, common: &CommonSettings) -> Stage {
    let optimiser = if common.is_paper() { Optimiser::Adagrad } else { Optimiser::Adam };
    let optimiser = common.optimiser.unwrap_or(optimiser);
    let users = likes.rows();
    let batch = match negatives {
        _ if common.is_paper() => 32,
        Negatives::Pool(_) => 256,
        _ => 128,
    };
    let batch = common.batch.unwrap_or(batch.min(users.div_ceil(8)));
    // Past 40 epochs, only a log with few steps in each still gains.
    let most = (120_000 / users).clamp(40, 60);
    let epochs = if common.is_paper() { 50 } else { (1_200_000 / users).clamp(3, most) };
    // The weights have about as far to go however few the steps, so a short run takes longer ones.
    let steps = |epochs: usize| (epochs * users.div_ceil(batch)) as f32;
    let haste = steps(epochs).max(800.0) / steps(common.epochs.unwrap_or(epochs));
    let learning_rate = match optimiser {
        Optimiser::Adam => 0.01 * haste.clamp(1.0, 3.0),
        Optimiser::Adagrad => 0.1,
        Optimiser::Rprop => 0.03,
    };
    Stage { name: "cdae", epochs, batch, optimiser, learning_rate }.overridden_by(common)
}
