//! A batch's gradient, in shards that do not depend on the number of threads.

use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::Sequence;
use super::plan::Plan;
use super::rows::Gathered;
use super::softmax::{Scored, score};
use super::sums::Sums;
use crate::numeric::{Random, add_scaled, flat, flat_mut};

/// The most shards whose gradients are held at once.
const SHARDS_AT_ONCE: usize = 32;

/// What one shard adds to the gradient.
struct Shard {
    plan: Plan,
    rows: Gathered,
    scored: Scored,
    by_mixer: [Array2<f32>; 5],
}

impl Sequence {
    /// Adds the gradient of the batch's summed loss to the parameters, and returns that loss.
    pub(super) fn step(&mut self, batch: &[u32], random: &mut Random) -> f64 {
        let size = batch.len().div_ceil(batch.len().div_ceil(self.config.shard).max(1));
        let work: Vec<(&[u32], u64)> =
            batch.chunks(size.max(1)).map(|part| (part, random.random())).collect();
        let (mut loss, mut events) = (0.0, 0.0);
        for work in work.chunks(SHARDS_AT_ONCE) {
            let shards: Vec<Shard> = work.par_iter().map(|work| self.shard(work)).collect();
            loss += shards.iter().map(|shard| self.add(shard)).sum::<f64>();
            events += shards
                .iter()
                .flat_map(|own| &own.plan.candidates)
                .map(|own| own.wanted)
                .sum::<f32>();
        }
        self.influence.observe(loss, events.into());
        loss
    }

    fn shard(&self, &(examples, seed): &(&[u32], u64)) -> Shard {
        let random = &mut Random::seed_from_u64(seed);
        let plan = Plan::new(self, examples, random);
        let rows = self.rows.gather(&plan.items, random);
        let fading = Sums::new(&plan.ops, plan.masks, &self.config, random);

        let sums = fading.forward(&rows.values, plan.predictions.len());
        let mixed = self.mixer.forward(&sums);
        let mut scored = score(self, &plan, &rows.values, &mixed.queries);

        let by_query = std::mem::take(&mut scored.by_query);
        let (by_sums, by_mixer) = self.mixer.backward(&sums, mixed, by_query);
        fading.backward(&by_sums, &mut scored.by_rows);
        rows.unscale(&mut scored.by_rows);
        Shard { plan, rows, scored, by_mixer }
    }

    fn add(&mut self, Shard { plan, rows, scored, by_mixer }: &Shard) -> f64 {
        self.rows.add_gradient(rows, &scored.by_rows);
        for (parameter, gradient) in self.mixer.parameters().into_iter().zip(by_mixer) {
            add_scaled(flat_mut(&mut parameter.gradient), 1.0, flat(gradient));
        }
        self.links.add_gradient(&scored.by_links);
        self.repeats.backward(&plan.repeats, &scored.by_candidate);
        scored.loss
    }
}
