//! CDAE, the collaborative denoising autoencoder (Wu, DuBois, Zheng and Ester, 2016).
//!
//!   z = h(Wᵀỹ + V_u + b),   ŷ_i = f(W'_i · z + b'_i + links)
//!
//! ỹ is a user's corrupted history, and the loss compares ŷ with the history as it was.
//!
//! Why the defaults depart from the paper:
//!
//! - There is no V_u, since a device's owner is not in the log.
//! - Only the dropped likes are targets, since a list leaves out what was seen.
//! - A unit-length input gives z the same range for short and long histories.
//! - h is the identity, or tanh for a large catalogue.
//! - One example in twenty shows at most eight likes, as a new device does.

mod config;
mod links;
mod loss;
mod negatives;
pub(super) mod neighbours;
mod settings;
mod visit;

use ndarray::{Array2, Zip};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use self::config::{Config, Negatives};
pub use self::loss::{Loss, Objective};
pub use self::settings::{CdaeSettings, Noise};
use self::visit::Visit;
use crate::data::{Examples, History};
use crate::learn::{Influence, Model, Parameter, Stage, links_under};
use crate::models::links::Links;
use crate::network::{Encoder, Input, Network, Output, Scorer};
use crate::numeric::{Random, Sparse, add_scaled, flat_mut, row, slope};

/// The multiple of their regression weights at which links start, unless it is given. About 30
/// suits a shop, and 4 a log of tastes.
pub const LINK_GAIN: f32 = 12.0;

struct Cdae<'a> {
    likes: &'a Sparse,
    config: Config,
    /// W': `[items, width]`
    decoder: Parameter,
    /// W: `[items, width]`, unless it is W'.
    encoder: Option<Parameter>,
    /// b': `[items, 1]`
    item_bias: Parameter,
    /// b: `[1, width]`
    hidden_bias: Parameter,
    /// V: `[users, width]`
    users: Option<Parameter>,
    links: Option<Links>,
    influence: Influence,
}

impl<'a> Cdae<'a> {
    fn new(examples: &'a Examples, settings: &CdaeSettings, random: &mut Random) -> Self {
        let likes = &examples.matrix;
        let config = Config::new(likes, settings);
        let Config { width, l2, decay, .. } = config;
        let lazy = config.negatives != Negatives::All;
        let mut rows = |name| {
            Parameter::uniform(name, (likes.columns(), width), 0.03, random)
                .penalised(l2, decay)
                .lazy(lazy)
                .of_items()
        };
        let users = || Parameter::zeros("V", (likes.rows(), width)).penalised(l2, decay).lazy(true);
        let noise = settings.common.user_noise.unwrap_or(0.0);
        let count = links_under(settings.links.unwrap_or(0), noise);
        let links = (count > 0).then(|| {
            let (found, gain) =
                (neighbours::find(examples, count), settings.link_gain.unwrap_or(LINK_GAIN));
            // Steps in proportion to the weights.
            Links::new(&found, likes.columns(), gain, gain / 16.0)
        });
        Self {
            likes,
            config,
            decoder: rows("W'"),
            encoder: (!config.tied).then(|| rows("W")),
            item_bias: Parameter::new("b'", first_item_bias(examples, &config))
                .penalised(l2, 0.0)
                .lazy(lazy)
                .of_items(),
            hidden_bias: Parameter::zeros("b", (1, width)).penalised(l2, 0.0),
            users: (settings.keep_users == Some(true)).then(users),
            links,
            influence: Influence::new((0..likes.rows()).map(|user| likes.row(user).len()), noise),
        }
    }

    /// W
    fn encoder_rows(&self) -> &Array2<f32> {
        &self.encoder.as_ref().unwrap_or(&self.decoder).values
    }

    /// The items that every user of the next batch is scored against, rising.
    fn shared_negatives(&self, random: &mut Random) -> Vec<u32> {
        let items = self.likes.columns();
        match self.config.negatives {
            Negatives::All => (0..items as u32).collect(),
            Negatives::PerPositive(_) => Vec::new(),
            Negatives::Pool(size) => {
                let pool = rand::seq::index::sample(random, items, size);
                let mut pool: Vec<u32> = pool.iter().map(|item| item as u32).collect();
                pool.sort_unstable();
                pool
            }
        }
    }
}

/// b' starts at each item's log-odds of being a target, so that W' need not learn popularity.
fn first_item_bias(examples: &Examples, config: &Config) -> Array2<f32> {
    let fans = examples.fans();
    let is_calibrated = config.criterion.loss == Loss::Logistic
        && !matches!(config.negatives, Negatives::PerPositive(_));
    let target_share = if config.reconstructs_input { 1.0 } else { config.corruption };
    Array2::from_shape_fn((fans.len(), 1), |(item, _)| {
        let others = (examples.users.len() as f32 - fans[item]).max(0.0) + 1.0;
        if is_calibrated { (target_share * fans[item] / others).ln() } else { 0.0 }
    })
}

impl Model for Cdae<'_> {
    fn stages(&self) -> Vec<Stage> {
        vec![self.config.stage]
    }

    fn examples(&self) -> usize {
        self.likes.rows()
    }

    fn parameters(&mut self) -> Vec<&mut Parameter> {
        let mut all = vec![&mut self.decoder, &mut self.item_bias, &mut self.hidden_bias];
        all.extend(&mut self.encoder);
        all.extend(&mut self.users);
        all.extend(self.links.as_mut().map(|own| &mut own.weights));
        all
    }

    fn add_gradient(&mut self, batch: &[u32], random: &mut Random) -> f64 {
        let width = self.config.width;
        let mut hidden = Array2::zeros((batch.len(), width)); // z
        let mut back = hidden.clone(); // ∂loss/∂z
        let seed: u64 = random.random();
        let rows = (
            batch,
            flat_mut(&mut hidden).par_chunks_mut(width),
            flat_mut(&mut back).par_chunks_mut(width),
        );
        let (negatives, items) = (self.shared_negatives(random), self.likes.columns());
        let visit = |sums: &mut Vec<f32>, (&user, hidden, back)| {
            let random = &mut Random::seed_from_u64(seed ^ u64::from(user));
            self.visit(user, (hidden, back), &negatives, sums, random)
        };
        let visits: Vec<Visit> =
            rows.into_par_iter().with_min_len(8).map_init(|| vec![0.0; items], visit).collect();
        let tiles = self.add_negatives(&negatives, &visits, &hidden);

        let (losses, events) =
            (visits.iter().map(|own| own.loss), visits.iter().map(|own| own.targets));
        self.influence.observe(losses.sum(), events.sum::<usize>() as f64);

        // The output layer.
        let outputs: Vec<_> = visits.iter().map(|visit| &visit.outputs[..]).collect();
        self.decoder.scatter(&outputs, &hidden);
        for &(item, slope) in outputs.iter().copied().flatten() {
            self.item_bias.gradient_row(item)[0] += slope;
        }
        if let Some(own) = &mut self.links {
            links::add_gradient(own, &visits, &tiles, items);
        }

        // Through h, to the input layer.
        tiles.iter().for_each(|tile| back += &tile.back);
        Zip::from(&mut back)
            .and(&hidden)
            .for_each(|back, &z| *back *= slope(self.config.activation, z));
        let inputs: Vec<_> = visits.iter().map(|visit| &visit.input[..]).collect();
        self.encoder.as_mut().unwrap_or(&mut self.decoder).scatter(&inputs, &back);
        for (place, visit) in visits.iter().enumerate() {
            add_scaled(self.hidden_bias.gradient_row(0), 1.0, row(&back, place));
            if let Some(users) = self.users.as_mut().filter(|_| visit.is_known) {
                add_scaled(users.gradient_row(visit.user), 1.0, row(&back, place));
            }
        }
        visits.iter().map(|visit| visit.loss).chain(tiles.iter().map(|tile| tile.loss)).sum()
    }

    fn network(&self) -> Network {
        Network {
            item_rows: self.decoder.values.clone(),
            basis: None,
            item_bias: self.item_bias.values.column(0).to_owned(),
            encoder: Encoder::Sum {
                rows: self.encoder.as_ref().map(|rows| rows.values.clone()),
                input: Input::Likes,
                unit_length: self.config.unit_length,
                bias: self.hidden_bias.values.row(0).to_owned(),
                activation: self.config.activation,
                layers: Vec::new(),
            },
            scorer: Scorer::Dot { links: self.links.as_ref().map_or(Vec::new(), Links::list) },
            user_rows: self.users.as_ref().map(|users| users.values.clone()),
            output: Output::for_lists(self.config.criterion.output),
        }
    }

    /// Just under the lowest score that an empty history gives any other item.
    fn unknown_item_bias(&self, network: &Network) -> f32 {
        network.scores(&[History::default()]).fold(f32::INFINITY, |low, &score| low.min(score))
            - 1.0
    }

    fn start_from(&mut self, network: &Network) {
        let (Encoder::Sum { rows, bias, .. }, Scorer::Dot { links, .. }) =
            (&network.encoder, &network.scorer)
        else {
            unreachable!("the shapes were compared");
        };
        for (item, old) in network.item_rows.rows().into_iter().enumerate() {
            if old.iter().any(|&weight| weight != 0.0) {
                self.decoder.values.row_mut(item).assign(&old);
                self.item_bias.values[[item, 0]] = network.item_bias[item];
                if let (Some(encoder), Some(rows)) = (&mut self.encoder, rows) {
                    encoder.values.row_mut(item).assign(&rows.row(item));
                }
            }
        }
        self.hidden_bias.values.row_mut(0).assign(bias);
        if let (Some(users), Some(rows)) = (&mut self.users, &network.user_rows) {
            users.values.assign(rows);
        }
        self.links.iter_mut().for_each(|own| own.start_from(links));
    }
}

#[cfg(test)]
mod tests;
