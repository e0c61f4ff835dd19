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
    pub is_deep: bool,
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
        let width = common.hidden.unwrap_or(if paper { 500 } else { usual_width(side, ratings) });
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
        // Hiding the targets leaves less for the penalty to do.
        let share = match (side, corruption > 0.0) {
            (Side::Item, false) => 0.3,
            (Side::Item, true) => 0.17,
            (Side::User, false) => 0.15,
            (Side::User, true) => 0.05,
        };
        Ok(Self {
            side,
            is_published: paper,
            width,
            is_deep: settings.depth == Some(3),
            activation,
            units: Units::new(side, ratings, scale, settings),
            corruption,
            l2: common.l2.unwrap_or(share * noise),
            decay: common.decay.unwrap_or(0.0),
            components,
            keeps_users: settings.keep_users == Some(true),
            stage: plan(ratings, noise * width as f32, common),
        })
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
    // The item-based model's width costs a device nothing.
    let best = if side == Side::Item { 512 } else { 128 };
    ((1 << 24) / ratings.columns() / 16 * 16).clamp(32, best)
}

/// A step costs features × width whatever the batch, so an epoch has few of them. `stiffness` is
/// the noise level × the width; single weights end up about 1/√ of it in size.
fn plan(ratings: &Sparse, stiffness: f32, common: &CommonSettings) -> Stage {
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
        Optimiser::Rprop => (150, 0.001),
    };
    Stage { name: "autorec", epochs, batch, optimiser, learning_rate }.overridden_by(common)
}
