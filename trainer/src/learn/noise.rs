//! User noise: hiding who was in the log, at some cost in quality.
//!
//! A file gives a member away by scoring that person's items higher than a model fitted without
//! them would. Long histories, rare items and surprising choices show it most. So a long history
//! and a surprising event are given less weight, and every item's gradient gets the same noise, which
//! drowns a rare item's few fans and hardly moves a popular one. This is the method of differentially
//! private training, with a robust loss and far less noise than a proof takes.

use ndarray::{Array2, Axis};
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::Parameter;
use super::parameter::PIECE;
use crate::data::Examples;
use crate::network::Network;
use crate::numeric::{Random, Total, column_means, dot, flat, flat_mut, row};

/// What each user and each event weighs in the gradient. Without noise, everything weighs 1.
pub(crate) struct Influence {
    users: Vec<f32>,
    /// An event weighs a quarter when its chance is this share of a usual event's.
    doubt: f32,
    /// The mean loss of an event in the latest batches.
    usual_loss: f32,
}

impl Influence {
    /// From the number of each user's events. The length of a person's part of the gradient grows as
    /// its root, so with much noise no part is longer than the median's.
    pub fn new(events: impl Iterator<Item = usize>, noise: f32) -> Self {
        let events: Vec<usize> = events.collect();
        let median = *events.clone().select_nth_unstable(events.len() / 2).1 as f32;
        let power = 0.5 * noise / (noise + 0.05);
        Self {
            users: events.iter().map(|&own| (median / own as f32).min(1.0).powf(power)).collect(),
            doubt: 0.5 * noise / (noise + 0.1),
            usual_loss: f32::INFINITY,
        }
    }

    #[inline]
    pub fn of_user(&self, user: usize) -> f32 {
        self.users[user]
    }

    /// An event that the model finds very unlikely says much about its user, and little about the
    /// top of anyone's list.
    #[inline]
    pub fn of_event(&self, loss: f32) -> f32 {
        match self.doubt {
            0.0 => 1.0,
            doubt => (1.0 + doubt * (loss - self.usual_loss).min(20.0).exp()).powi(-2),
        }
    }

    /// Takes note of a batch's summed loss and the weight of its events.
    pub fn observe(&mut self, loss: f64, events: f64) {
        if events > 0.0 {
            let mean = (loss / events) as f32;
            let before = if self.usual_loss.is_finite() { self.usual_loss } else { mean };
            self.usual_loss = 0.9 * before + 0.1 * mean;
        }
    }
}

/// How many of `count` links a fit keeps. They are chosen before any gradient, and the weakest
/// have the fewest people behind them.
pub(crate) fn links_under(count: usize, noise: f32) -> usize {
    (count as f64 / f64::from(1.0 + 4.0 * noise)) as usize
}

impl Parameter {
    /// Adds noise to the gradient of every row that will move: `size` times its root mean square.
    pub(super) fn add_noise(&mut self, size: f32, seed: u64) {
        let (width, all) = (self.gradient.ncols(), flat(&self.gradient));
        let (squares, count) = match &self.touched {
            None => (dot(all, all), all.len()),
            Some(touched) => {
                let rows = touched.rows.iter().map(|&at| row(&self.gradient, at as usize));
                (rows.map(|row| dot(row, row)).sum(), touched.rows.len() * width)
            }
        };
        // Bytes are uniform, with a deviation of 73.9, and add up to a Gaussian over the steps.
        let unit = size * (squares / count.max(1) as f32).sqrt() / 73.9;
        let add = |bytes: &mut Vec<u8>, (at, gradient): (usize, &mut [f32])| {
            bytes.resize(gradient.len(), 0);
            Random::seed_from_u64(seed.wrapping_add(at as u64)).fill_bytes(bytes);
            gradient
                .iter_mut()
                .zip(&*bytes)
                .for_each(|(to, &byte)| *to += unit * (f32::from(byte) - 127.5));
        };
        let all = flat_mut(&mut self.gradient);
        match &self.touched {
            None => all.par_chunks_mut(PIECE).enumerate().for_each_init(Vec::new, add),
            Some(touched) => (all.par_chunks_mut(width).enumerate())
                .filter(|&(at, _)| touched.flags[at])
                .for_each_init(Vec::new, add),
        }
    }
}

/// For a model that takes no noise in training: adds it to each item's rows and bias afterwards, and
/// draws them towards the mean of all items as far as the noise makes them unreliable.
pub(super) fn blur_items(network: &mut Network, examples: &Examples, noise: f32) {
    /// With this many people, about half of a fitted row's variance is chance.
    const FEW: f32 = 10.0;
    let people = examples.fans();
    let usual = people.iter().sum::<f32>() / people.len() as f32;
    let random = &mut examples.blur.random(Total::Rows);
    let mut blur = |rows: &mut Array2<f32>| {
        let (means, deviations) = (column_means(rows), rows.std_axis(Axis(0), 0.0));
        for (mut row, people) in rows.rows_mut().into_iter().zip(&people) {
            // The noise's variance, as a multiple of that between items.
            let variance = noise * noise * FEW * (people + usual) / (people * people);
            for ((own, mean), deviation) in row.iter_mut().zip(&means).zip(&deviations) {
                let drawn = deviation * variance.sqrt() * random.sample::<f32, _>(StandardNormal);
                *own = mean + (*own - mean + drawn) / (1.0 + variance);
            }
        }
    };
    network.item_tables().for_each(&mut blur);
    let mut bias = network.item_bias.clone().insert_axis(Axis(1));
    blur(&mut bias);
    network.item_bias = bias.remove_axis(Axis(1));
}

#[test]
fn only_noise_makes_a_long_history_or_a_surprising_event_weigh_less() {
    let [plain, noisy] = [0.0, 1.0].map(|noise| {
        let mut influence = Influence::new([10, 10, 1000].into_iter(), noise);
        influence.observe(50.0, 10.0);
        [
            influence.of_user(2) / influence.of_user(0),
            influence.of_event(9.0) / influence.of_event(3.0),
        ]
    });
    assert!(plain == [1.0; 2] && noisy.iter().all(|&share| share < 0.15), "{noisy:?}");
}
