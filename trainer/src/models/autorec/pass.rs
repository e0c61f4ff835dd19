//! The forward and backward passes. They visit observed ratings only, so a batch costs its
//! ratings × width.

use ndarray::{Array2, Axis, Zip};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::config::{Depth, Units};
use super::{AutoRec, Layers, Side};
use crate::learn::Corrupted;
use crate::numeric::{
    Random, activate, add_rows, dots, flat, flat_mut, product, row, slope, vectorised,
};

/// (feature, value) by rising feature.
type Entries = Vec<(u32, f32)>;

impl AutoRec {
    /// Adds the gradient of the batch's loss, and returns the loss.
    pub(super) fn restore_ratings(&mut self, batch: &[u32], random: &mut Random) -> f64 {
        let seed: u64 = random.random();
        let corrupt = |&example: &u32| {
            self.corrupt(example, &mut Random::seed_from_u64(seed ^ u64::from(example)))
        };
        let (inputs, targets): (Vec<_>, Vec<_>) = batch.par_iter().map(corrupt).unzip();
        let layers = self.encode(&inputs);
        let codes = &self.codes_of(&layers);

        let mut back = Array2::zeros(codes.dim()); // ∂loss/∂z
        let width = self.config.width;
        let examples =
            (&targets, flat(codes).par_chunks(width), flat_mut(&mut back).par_chunks_mut(width));
        let (slopes, losses): (Vec<Entries>, Vec<f64>) = (examples.into_par_iter())
            .map(|(targets, code, back)| decode(self, targets, code, back))
            .unzip();
        self.decoder.scatter(&slices(&slopes), codes);
        let output_bias = flat_mut(&mut self.output_bias.gradient);
        slopes
            .iter()
            .flatten()
            .for_each(|&(feature, slope)| output_bias[feature as usize] += slope);

        let skipping = (self.config.depth == Depth::Residual).then(|| back.clone());
        back = self.back_through_inner(back, &layers);
        skipping.inspect(|skipping| back += skipping);
        self.back_through_g(&mut back, &layers[0]);
        self.encoder.scatter(&slices(&inputs), &back);
        self.hidden_bias.gradient += &back.sum_axis(Axis(0));
        losses.iter().sum()
    }

    /// The same for the inner layers alone, which must give back the first one's output. An example
    /// counts as often as it has ratings.
    pub(super) fn restore_codes(&mut self, batch: &[u32]) -> f64 {
        let inputs = self.whole_inputs(batch);
        let layers = self.encode(&inputs);
        let errors = &layers[2] - &layers[0];
        let weights = Array2::from_shape_fn((batch.len(), 1), |(at, _)| inputs[at].len() as f32);
        self.back_through_inner(2.0 * &weights * &errors, &layers);
        (errors.pow2() * weights).iter().map(|&cost| f64::from(cost)).sum()
    }

    /// From ∂loss/∂ the last of `layers` to ∂loss/∂ the first, adding the gradients between.
    fn back_through_inner(&mut self, mut back: Array2<f32>, layers: &[Array2<f32>]) -> Array2<f32> {
        for index in (0..layers.len() - 1).rev() {
            self.back_through_g(&mut back, &layers[index + 1]);
            let layer = &mut self.inner[index];
            layer.weights.gradient += &product(&back.t(), &layers[index]);
            layer.bias.gradient += &back.sum_axis(Axis(0));
            back = product(&back, &layer.weights.values);
        }
        back
    }

    fn back_through_g(&self, back: &mut Array2<f32>, outputs: &Array2<f32>) {
        Zip::from(back).and(outputs).for_each(|back, &y| *back *= slope(self.config.activation, y));
    }

    /// `[examples, width]`: what W multiplies for every example, with nothing hidden.
    pub(super) fn codes(&self) -> Array2<f32> {
        let all = Vec::from_iter(0..self.ratings.rows() as u32);
        self.codes_of(&self.encode(&self.whole_inputs(&all)))
    }

    fn codes_of(&self, layers: &[Array2<f32>]) -> Array2<f32> {
        let last = layers[layers.len() - 1].clone();
        match self.config.depth {
            Depth::Residual => last + &layers[0] - activate(self.config.activation, 0.0),
            _ => last,
        }
    }

    fn whole_inputs(&self, examples: &[u32]) -> Vec<Entries> {
        let whole = |&own: &u32| {
            self.input(self.ratings.entries(own as usize).collect(), self.input_scale(own))
        };
        examples.par_iter().map(whole).collect()
    }

    /// What an example's input is multiplied by. An item's falls as the root of its ratings, so that
    /// a popular one does not saturate g. Under 50 ratings are too much chance to be made louder.
    fn input_scale(&self, example: u32) -> f32 {
        if self.config.is_published || self.config.side == Side::User {
            return 1.0;
        }
        let mean = self.ratings.len() as f32 / self.ratings.rows() as f32;
        ((1.6 * mean + 50.0) / (self.ratings.row(example as usize).len() as f32 + 50.0)).sqrt()
    }

    /// One example's input, and the ratings that the output must find.
    fn corrupt(&self, example: u32, random: &mut Random) -> (Entries, Entries) {
        let ratings: Entries = self.ratings.entries(example as usize).collect();
        let Corrupted { mut shown, hidden, is_short } =
            self.config.masking().apply(&ratings, random);
        if is_short {
            shown.sort_by_key(|entry| entry.0);
        }
        let corruption = self.config.corruption;
        let scale = if is_short { 1.0 } else { self.input_scale(example) / (1.0 - corruption) };
        (self.input(shown, scale), if corruption > 0.0 { hidden } else { ratings })
    }

    /// Ratings → scale × r
    fn input(&self, mut ratings: Entries, scale: f32) -> Entries {
        let Units { input_gain, input_offset, .. } = self.config.units;
        ratings.iter_mut().for_each(|(_, x)| *x = scale * (input_gain * *x + input_offset));
        ratings
    }

    /// Each hidden layer's outputs, `[examples, _]`, starting with g(V r + μ).
    fn encode(&self, inputs: &[Entries]) -> Vec<Array2<f32>> {
        let (width, g) = (self.config.width, self.config.activation);
        let mut first = Array2::zeros((inputs.len(), width));
        flat_mut(&mut first).par_chunks_mut(width).zip(inputs).for_each(|(sum, input)| {
            sum.copy_from_slice(flat(&self.hidden_bias.values));
            add_rows(sum, &self.encoder.values, input);
            sum.iter_mut().for_each(|x| *x = activate(g, *x));
        });
        let mut layers = vec![first];
        let inner = if self.trains == Layers::Outer { &[] } else { &self.inner[..] };
        for (index, layer) in inner.iter().enumerate() {
            let sums = product(&layers[index], &layer.weights.values.t()) + &layer.bias.values;
            layers.push(sums.mapv_into(|x| activate(g, x)));
        }
        layers
    }
}

vectorised! {
    /// One example's ∂loss/∂(W_j · z + b_j) for each rated j, and its loss. Adds ∂loss/∂z to `back`
    /// while the rows are still in the cache.
    fn decode(model: &AutoRec, targets: &[(u32, f32)], code: &[f32], back: &mut [f32]) -> (Entries, f64) {
        let (output, per_spread) = (model.config.units.output, model.config.units.spread.recip());
        // A target stands for the ratings left in the input too, so λ keeps its meaning.
        let weight = if model.config.corruption > 0.0 { model.config.corruption.recip() } else { 1.0 };
        let (rows, bias) = (&model.decoder.values, flat(&model.output_bias.values));
        let (mut slopes, mut loss) = (Vec::with_capacity(targets.len()), 0.0);
        for four in targets.chunks(4) {
            let weights = std::array::from_fn(|at| row(rows, four[at.min(four.len() - 1)].0 as usize));
            for (&(feature, rating), score) in four.iter().zip(dots::<4>(weights, code)) {
                let y = activate(output.activation, score + bias[feature as usize]);
                let error = (output.offset - rating + output.gain * y) * per_spread;
                let by_score = 2.0 * weight * error * output.gain * per_spread * slope(output.activation, y);
                slopes.push((feature, by_score));
                loss += f64::from(weight * error * error);
            }
            add_rows(back, rows, &slopes[slopes.len() - four.len()..]);
        }
        (slopes, loss)
    }
}

fn slices(lists: &[Entries]) -> Vec<&[(u32, f32)]> {
    lists.iter().map(Vec::as_slice).collect()
}
