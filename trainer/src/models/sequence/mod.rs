//! The order-aware CDAE. It sums a history's rows several times over, each sum forgetting at its
//! own rate, and learns to find the user's next step:
//!
//!   score_i = row_i · z + bias_i + trend_i + links_i + repeat_i
//!
//! `network::Sequence` states the forward pass in full. A batch is cut into shards. For each,
//! [`plan`] lists the work, [`sums`] and [`mixer`] make the queries, and [`softmax`] scores them.

mod calibration;
mod config;
mod links;
mod mixer;
mod plan;
mod pool;
mod repeats;
mod rows;
mod settings;
mod softmax;
mod step;
mod successors;
mod sums;
mod windows;

use ndarray::{Array1, ArrayView1};

use self::calibration::{CALIBRATE_FROM, Scales};
use self::config::Config;
use self::links::FadingLinks;
use self::mixer::Mixer;
use self::pool::Pool;
use self::repeats::Repeats;
use self::rows::Rows;
pub use self::settings::SequenceSettings;
use self::windows::Windows;
use crate::data::{Examples, Trend};
use crate::learn::{Influence, Model, Parameter, Stage};
use crate::network::{Activation, Encoder, Link, Network, Output, Scorer};
use crate::numeric::Random;

/// The share of training after which 4-bit rows are trained through the quantiser.
const ROUND_FROM: f32 = 0.8;

struct Sequence {
    config: Config,
    windows: Windows,
    pool: Pool,
    trend: Trend,
    /// `[items]`: from each item's blurred popularity. It is not trained.
    bias: Vec<f32>,
    rows: Rows,
    mixer: Mixer,
    links: FadingLinks,
    influence: Influence,
    repeats: Repeats,
    /// `[users]`: those who are kept out of training until the scales are known.
    kept_out: Vec<bool>,
    scales: Scales,
}

impl Sequence {
    fn new(examples: &Examples, settings: &SequenceSettings, random: &mut Random) -> Self {
        let timeline = examples.liked_timeline();
        let config = Config::new(&timeline, examples.min_users, settings);
        let popularity = timeline.popularity(examples.blur, config.user_noise);
        let mean = popularity.iter().sum::<f32>() / popularity.len() as f32;
        let words = examples.words().filter(|_| settings.words != Some(false));
        let kept_out =
            if config.calibrates { calibration::keep_out(&timeline, random) } else { Vec::new() };
        let taught = timeline
            .shortened(|user| if kept_out.get(user) == Some(&true) { 0 } else { usize::MAX });
        Self {
            kept_out,
            scales: Scales::AS_TRAINED,
            pool: Pool::new(&popularity, config.pool),
            trend: match settings.trend {
                Some(false) => Trend::none(timeline.items()),
                _ => Trend::new(&timeline, examples.blur, config.user_noise),
            },
            bias: popularity.iter().map(|own| config.bias_share * (own / mean).ln()).collect(),
            rows: Rows::new(&popularity, words, &config, random),
            mixer: Mixer::new(&config, random),
            links: FadingLinks::choose(examples, &taught, &popularity, &config),
            influence: Influence::new(
                (0..timeline.users()).map(|user| timeline.of(user).len()),
                config.user_noise,
            ),
            repeats: Repeats::new(&timeline, examples),
            windows: Windows::new(timeline, config.cut),
            config,
        }
    }

    fn scaled(&self, Scales { query, links }: Scales) -> Network {
        let config = &self.config;
        let forecast = self.trend.forecast();
        let scaled = |link: Link| Link { weight: links * link.weight, ..link };
        let has_repeats = config.repeats || config.has_counts;
        let encoder = crate::network::Sequence {
            strength: config.strength,
            sums: self.mixer.sums(&config.fading),
            bias: self.mixer.bias(),
            block: self.mixer.block(),
            length: Some(query * config.query_length),
            link_decay: self.links.decay(),
            faintest_link: links::FAINTEST,
            repeats: has_repeats.then(|| self.repeats.shipped(config, &self.bias, forecast)),
        };
        Network {
            item_rows: self.rows.all(),
            item_bias: Array1::from(self.bias.clone()) + ArrayView1::from(forecast),
            encoder: Encoder::Sequence(Box::new(encoder)),
            scorer: Scorer::Dot {
                links: self.links.links.list().into_iter().map(scaled).collect(),
            },
            user_rows: None,
            output: Output::for_lists(Activation::Identity),
            basis: None,
        }
    }
}

impl Model for Sequence {
    fn stages(&self) -> Vec<Stage> {
        vec![self.config.stage]
    }

    fn examples(&self) -> usize {
        self.windows.len()
    }

    fn epoch_cost(&self) -> Option<f64> {
        Some(self.config.epoch_cost)
    }

    fn parameters(&mut self) -> Vec<&mut Parameter> {
        let mut all = Vec::from(self.links.parameters());
        all.extend(self.rows.parameters());
        all.extend(self.mixer.parameters());
        all.extend(self.config.repeats.then(|| self.repeats.parameters()).into_iter().flatten());
        all.retain(|parameter| !parameter.values.is_empty());
        all
    }

    fn prepare(&mut self, done: f32) {
        if done > CALIBRATE_FROM && !self.kept_out.is_empty() {
            self.scales = self.best_scales();
            self.kept_out.clear();
        }
        if self.config.four_bits && done > ROUND_FROM {
            self.rows.round();
        }
    }

    fn add_gradient(&mut self, batch: &[u32], random: &mut Random) -> f64 {
        let batch = batch.iter().copied().filter(|&example| !self.is_kept_out(example));
        self.step(&batch.collect::<Vec<_>>(), random)
    }

    fn is_ready(&self) -> bool {
        self.kept_out.is_empty()
    }

    fn checks(&self) -> usize {
        6
    }

    fn network(&self) -> Network {
        self.scaled(self.scales)
    }

    /// Low enough that such an item comes after any that a query points away from.
    fn unknown_item_bias(&self, network: &Network) -> f32 {
        network.item_bias.fold(0.0, |low: f32, &bias| low.min(bias))
            - self.config.query_length * self.scales.query
    }

    /// The biases and the trend follow from the new log alone.
    fn start_from(&mut self, network: &Network) {
        let (Encoder::Sequence(encoder), Scorer::Dot { links }) =
            (&network.encoder, &network.scorer)
        else {
            unreachable!("the network has this model's shape");
        };
        // The weights have met every user, so nobody can stand for a stranger.
        self.kept_out.clear();
        self.scales.query = encoder.length.map_or(1.0, |length| length / self.config.query_length);
        self.rows.start_from(&network.item_rows);
        self.mixer.start_from(encoder);
        self.links.links.start_from(links);
        self.links.set_decay(encoder.link_decay);
        if let Some(repeats) = encoder.repeats.as_ref().filter(|_| self.config.repeats) {
            self.repeats.start_from(repeats, self.trend.forecast());
        }
    }
}

#[cfg(test)]
mod tests;
