//! AutoRec's settings, with every default filled in for one log.

use pocketrec_formats::RatingScale;

use super::{AutoRecSettings, Side};
use crate::learn::{CommonSettings, Corruption, Hiding, Optimiser, Shortening, Stage};
use crate::message::{Result, ensure, mentions};
use crate::network::{Activation, Output};
use crate::numeric::Sparse;

mentions!(COMPONENTS, HIDDEN);

#[derive(Clone, Copy, Debug)]
pub(super) struct Config {
    pub side: Side,
    pub is_published: bool,
    pub width: usize,
    pub depth: Depth,
    /// g
    pub activation: Activation,
    pub units: Units,
    /// The share of an example's ratings that are hidden from the input to serve as targets. At 0
    /// every rating is both.
    pub corruption: f32,
    /// λ
    pub l2: f32,
    pub decay: f32,
    /// The principal components that the item-based model keeps of each code.
    pub components: usize,
    pub keeps_users: bool,
    pub stage: Stage,
}

/// The hidden layers, and how they are trained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Depth {
    One,
    /// Three, trained together from the start.
    Together,
    /// Three, trained one by one first, as the paper has it.
    Pretrained,
    /// Three, of which the inner two add to the first one's output. A device could not run that.
    Residual,
}

/// Between the log's scale and the model's, which is the same for every log.
#[derive(Clone, Copy, Debug)]
pub(super) struct Units {
    /// A rating enters as `input_gain` × rating + `input_offset`, and a gap as 0.
    pub input_gain: f32,
    pub input_offset: f32,
    /// f, and the way back to the log's scale.
    pub output: Output,
    /// The difference between ratings that counts as an error of 1.
    pub spread: f32,
    /// The score that predicts the mean rating.
    pub mean_score: f32,
}

impl Config {
    pub fn new(ratings: &Sparse, scale: RatingScale, settings: &AutoRecSettings) -> Result<Self> {
        let (side, common, paper) = (settings.side, &settings.common, settings.common.is_paper());
        let corruption = settings.corruption.unwrap_or(if paper { 0.0 } else { 0.25 });
        let depth = match (settings.depth, side) {
            (Some(3), _) if paper => Depth::Pretrained,
            (Some(3), Side::User) => Depth::Together,
            (Some(3), Side::Item) => Depth::Residual,
            // Fewer ratings cannot teach the inner layers.
            (None, Side::Item) if !paper && ratings.len() >= 20_000 => Depth::Residual,
            _ => Depth::One,
        };
        let width = match (paper, side) {
            (true, Side::Item) => 500,
            // As in the authors' code. At 500 it learns to copy its input.
            (true, Side::User) => 200,
            (false, _) => usual_width(side, ratings),
        };
        let width = common.hidden.unwrap_or(width.max(settings.components.unwrap_or(0)));
        // With the column of ones, 31 fill two of a device's groups of 16.
        let components = settings.components.unwrap_or(width.min(31));
        ensure!(
            components <= width,
            Setting,
            "{COMPONENTS} is {components}, but a code has only {width} numbers ({HIDDEN})"
        );

        let activation = settings.hidden_activation.unwrap_or(Activation::Sigmoid);
        // The others are four times as steep as the sigmoid, for which λ and the rate are given.
        let steepness = if activation == Activation::Sigmoid { 1.0 } else { 4.0 };
        let noise = steepness * noise_level(ratings);
        // Hiding the targets leaves less for the penalty to do. 0.26 gives the authors' λ on
        // MovieLens-1M.
        let share = match (side, depth) {
            _ if corruption == 0.0 => 0.26,
            // The fewer ratings an item has, the more of each one stays in its code.
            (Side::Item, Depth::Residual) => {
                (0.75 * (ratings.rows() as f32 / ratings.len() as f32).powf(0.2)).clamp(0.2, 0.45)
            }
            (Side::Item, _) => 0.17,
            (Side::User, _) => 0.05,
        };
        let stage = plan(ratings, noise * width as f32, depth, common);
        Ok(Self {
            side,
            is_published: paper,
            width,
            depth,
            activation,
            units: Units::new(side, ratings, scale, settings),
            corruption,
            l2: common.l2.unwrap_or(share * noise),
            decay: common.decay.unwrap_or(0.0),
            components,
            keeps_users: settings.keep_users == Some(true),
            stage,
        })
    }

    /// The plan. With pre-training it is the outer layers as a shallow model, then the inner ones
    /// as an autoencoder of its codes, and then all of them.
    pub fn stages(&self) -> Vec<Stage> {
        if self.depth != Depth::Pretrained {
            return vec![self.stage];
        }
        let outer = Stage { name: "outer layers", epochs: 2 * self.stage.epochs, ..self.stage };
        let inner = Stage {
            name: "inner layers",
            epochs: self.stage.epochs.div_ceil(2),
            optimiser: Optimiser::Adam,
            learning_rate: 0.01,
            ..self.stage
        };
        vec![outer, inner, self.stage]
    }

    /// How an example's ratings are divided into the input and the targets.
    pub fn masking(&self) -> Corruption {
        let hides = self.corruption > 0.0;
        Corruption {
            hiding: if hides { Hiding::Each(self.corruption) } else { Hiding::Nothing },
            // A new device has only a few ratings, which no user of the log may be like.
            shortening: if hides && self.side == Side::User {
                Shortening::Ratings(0.15)
            } else {
                Shortening::Never
            },
        }
    }
}

impl Units {
    fn new(side: Side, ratings: &Sparse, scale: RatingScale, settings: &AutoRecSettings) -> Self {
        let all = || ratings.values().unwrap_or_default().iter().map(|&rating| f64::from(rating));
        let mean = all().sum::<f64>() / ratings.len() as f64;
        let variance = all().map(|x| (x - mean).powi(2)).sum::<f64>() / ratings.len() as f64;
        let (mean, deviation) = (mean as f32, variance.sqrt() as f32);
        let range = Some(scale.max - scale.min).filter(|range| range.is_normal()).unwrap_or(1.0);

        let (spread, zero, lift) = if settings.common.is_paper() {
            // One to five stars.
            (range / 4.0, scale.min - range / 4.0, 0.0)
        } else {
            // The lift tells an average rating from a gap: who rated says much of an item.
            (deviation.max(range / 100.0), mean, if side == Side::Item { 2.5 } else { 1.0 })
        };
        let activation = settings.output_activation.unwrap_or(Activation::Identity);
        let (gain, offset, mean_score) = if activation == Activation::Sigmoid {
            let share = ((mean - scale.min) / range).clamp(0.01, 0.99);
            (range, scale.min, (share / (1.0 - share)).ln())
        } else {
            (spread, zero, (mean - zero) / spread)
        };
        Self {
            input_gain: spread.recip(),
            input_offset: lift - zero / spread,
            output: Output { activation, gain, offset, is_rating: true },
            spread,
            mean_score,
        }
    }
}

/// The greatest squared singular value of a matrix this full that held only noise of variance 1.
/// The penalty removes the directions whose own is under a multiple of λ, so λ follows this.
fn noise_level(ratings: &Sparse) -> f32 {
    let root_mean_count = |lines: usize| (ratings.len() as f32 / lines as f32).sqrt();
    (root_mean_count(ratings.rows()) + root_mean_count(ratings.columns())).powi(2)
}

/// Narrower where V and W, with their gradients and the optimiser's memory, would pass 512 MB.
fn usual_width(side: Side, ratings: &Sparse) -> usize {
    // The item-based model's width costs a device nothing, but few items cannot fill it.
    let best =
        if side == Side::Item { ratings.rows().next_multiple_of(16).clamp(64, 256) } else { 128 };
    ((1 << 24) / ratings.columns() / 16 * 16).clamp(32, best)
}

/// A step costs features × width whatever the batch, so an epoch has few of them. `stiffness` is
/// the noise level × the width; single weights end up about 1/√ of it in size.
fn plan(ratings: &Sparse, stiffness: f32, depth: Depth, common: &CommonSettings) -> Stage {
    const FEWEST_BATCHES: usize = 15;
    const MOST_EPOCHS: usize = 60;
    let optimiser = if common.is_paper() { Optimiser::Rprop } else { Optimiser::Adam };
    let optimiser = common.optimiser.unwrap_or(optimiser);
    // A large log has fewer epochs and, as far as they are cheap, as many steps in all.
    let epochs = (120_000_000 / ratings.len()).clamp(10, MOST_EPOCHS);
    let cheap = (ratings.len() / ratings.columns()).max(FEWEST_BATCHES);
    let batch = ratings.rows().div_ceil(cheap.min(FEWEST_BATCHES * MOST_EPOCHS / epochs));
    let rate = (1.3 / stiffness.sqrt()).min(0.02);
    let (epochs, learning_rate) = match optimiser {
        Optimiser::Adam => (epochs, rate),
        Optimiser::Adagrad => (epochs, 5.0 * rate),
        // Its steps grow to three times the first. More of them only teach it to copy its input.
        Optimiser::Rprop => (if depth == Depth::Pretrained { 50 } else { 100 }, rate / 3.0),
    };
    Stage { name: "autorec", epochs, batch, optimiser, learning_rate }.overridden_by(common)
}
