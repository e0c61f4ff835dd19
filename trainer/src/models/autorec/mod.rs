//! AutoRec (Sedhain, Menon, Sanner and Xie, 2015), item-based and user-based.
//!
//!   h(r) = f(W · g(V r + μ) + b),   loss = Σ (r − h(r))² over the observed ratings
//!
//! Both models are this one autoencoder. An example r is an item's ratings by every user, or a
//! user's ratings of every item; whichever it ranges over are called its features here.
//!
//! Why the defaults depart from the paper:
//!
//! - Only hidden ratings are targets. Otherwise the model copies its input.
//! - Ratings are standardised, so that one λ serves every scale.

mod by_item;
mod by_user;
mod config;
mod pass;
mod prior;
mod settings;

use ndarray::{Array1, Array2, Axis};

use self::config::{Config, Depth};
pub use self::settings::{AutoRecSettings, Side};
use crate::learn::{Model, Parameter, Stage};
use crate::network::{Activation, Dense, Network};
use crate::numeric::{Random, Sparse, activate, slope};

struct AutoRec {
    /// Examples × features, on the log's scale.
    ratings: Sparse,
    config: Config,
    /// V: `[features, width]`
    encoder: Parameter,
    /// μ: `[1, width]`
    hidden_bias: Parameter,
    /// The deep form's second and third hidden layers.
    inner: Vec<Layer>,
    /// W: `[features, width]`
    decoder: Parameter,
    /// b: `[features, 1]`
    output_bias: Parameter,
    /// The layers that the stage in progress trains.
    trains: Layers,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layers {
    /// V and W, as if there were none between them.
    Outer,
    Inner,
    All,
}

impl AutoRec {
    fn new(ratings: Sparse, config: Config, random: &mut Random) -> Self {
        let Config { width, l2, decay, .. } = config;
        let features = ratings.columns();
        let mut rows =
            |name| Parameter::uniform(name, (features, width), 0.01, random).penalised(l2, decay);
        let (encoder, decoder) = (rows("V"), rows("W"));
        let mut inner = Vec::new();
        if config.depth != Depth::One {
            let middle = width.div_ceil(2);
            inner.push(Layer::new(["W2", "b2"], (middle, width), &config, random));
            inner.push(Layer::new(["W3", "b3"], (width, middle), &config, random));
        }
        let output_bias = Array2::from_elem((features, 1), config.units.mean_score);
        // Where 0 is the mean rating, a light penalty keeps the bias of a little-rated feature near it.
        let is_centred =
            !config.is_published && config.units.output.activation == Activation::Identity;
        let bias_l2 = if is_centred { 5.0 } else { 0.0 };
        Self {
            encoder,
            hidden_bias: Parameter::zeros("μ", (1, width)),
            inner,
            decoder,
            output_bias: Parameter::new("b", output_bias).penalised(bias_l2, 0.0),
            trains: Layers::All,
            ratings,
            config,
        }
    }
}

/// y = g(weights x + bias)
struct Layer {
    /// `[outputs, inputs]`
    weights: Parameter,
    /// `[1, outputs]`
    bias: Parameter,
}

impl Layer {
    fn new(
        names: [&'static str; 2],
        shape: (usize, usize),
        config: &Config,
        random: &mut Random,
    ) -> Self {
        let rest = activate(config.activation, 0.0);
        // Glorot's bound, over g's slope at 0, passes a signal on at its own size. Layers that only
        // add to a signal start weaker.
        let slope =
            if config.depth == Depth::Residual { 1.0 } else { slope(config.activation, rest) };
        let bound = (6.0 / (shape.0 + shape.1) as f32).sqrt() / slope;
        let weights = Parameter::uniform(names[0], shape, bound, random);
        // A sigmoid rests at ½, which the bias takes back out.
        let bias =
            Array2::from_shape_fn((1, shape.0), |(_, unit)| -rest * weights.values.row(unit).sum());
        // All of λ on these as well would choke the signal.
        Self {
            weights: weights.penalised(config.l2 / 100.0, config.decay),
            bias: Parameter::new(names[1], bias),
        }
    }

    fn dense(&self, activation: Activation) -> Dense {
        Dense {
            weights: self.weights.values.clone(),
            bias: self.bias.values.row(0).to_owned(),
            activation,
        }
    }
}

impl Model for AutoRec {
    fn stages(&self) -> Vec<Stage> {
        self.config.stages()
    }

    fn enter(&mut self, stage: usize) {
        self.trains = match (self.config.depth, stage) {
            (Depth::Pretrained, 0) => Layers::Outer,
            (Depth::Pretrained, 1) => Layers::Inner,
            _ => Layers::All,
        };
    }

    fn examples(&self) -> usize {
        self.ratings.rows()
    }

    fn parameters(&mut self) -> Vec<&mut Parameter> {
        let outer =
            [&mut self.encoder, &mut self.hidden_bias, &mut self.decoder, &mut self.output_bias];
        let inner = self.inner.iter_mut().flat_map(|layer| [&mut layer.weights, &mut layer.bias]);
        match self.trains {
            Layers::Outer => outer.into(),
            Layers::Inner => inner.collect(),
            Layers::All => outer.into_iter().chain(inner).collect(),
        }
    }

    fn add_gradient(&mut self, batch: &[u32], random: &mut Random) -> f64 {
        match self.trains {
            Layers::Inner => self.restore_codes(batch),
            _ => self.restore_ratings(batch, random),
        }
    }

    /// Each one works out every item's code, and its principal components.
    fn checks(&self) -> usize {
        6
    }

    fn network(&self) -> Network {
        match self.config.side {
            Side::Item => self.item_network(),
            Side::User => self.user_network(),
        }
    }

    fn unknown_item_bias(&self, network: &Network) -> f32 {
        network.item_bias.select(Axis(0), &self.least_rated_items()).mean().unwrap_or(0.0)
    }

    fn unknown_item_row(&self, network: &Network) -> Option<Array1<f32>> {
        network.item_rows.select(Axis(0), &self.least_rated_items()).mean_axis(Axis(0))
    }

    /// Only the user-based model comes here: the other's encoder is never kept.
    fn start_from(&mut self, network: &Network) {
        self.start_from_user_network(network);
        if self.config.depth == Depth::Pretrained {
            self.config.depth = Depth::Together;
        }
    }
}

impl AutoRec {
    /// The quarter of the items that an item with too few ratings is taken to resemble.
    fn least_rated_items(&self) -> Vec<usize> {
        let counts = match self.config.side {
            Side::Item => (0..self.examples()).map(|i| self.ratings.row(i).len() as u32).collect(),
            Side::User => self.ratings.count_by_column(|_| true),
        };
        let mut items: Vec<usize> = (0..counts.len()).collect();
        items.sort_by_key(|&item| counts[item]);
        items.truncate(counts.len().div_ceil(4));
        items
    }
}

#[cfg(test)]
mod tests;
