//! The fading sums of a shard's histories:
//!
//!   s_d = Σ x_i row_i / √(Σ x_i²),  x_i = strength_i λ_d^age_i.
//!
//! Each step fades the running sums and adds its own rows, so a prediction costs one step's work.

use ndarray::Array2;
use rand::Rng;

use super::config::Config;
use crate::numeric::{Random, add_scaled, flat, flat_mut, vectorised};

/// The most sums that a device keeps.
pub(super) const MOST_SUMS: usize = 4;

/// A number for each sum.
pub(super) type EachSum = [f32; MOST_SUMS];

/// One instruction for the running sums.
#[derive(Clone, Copy)]
pub(super) enum Op {
    /// Multiplies each sum. Zeros start a new history.
    Fade(EachSum),
    /// Adds multiples of a slot's row, with the weights that this dropout mask keeps.
    Add { slot: u32, mask: u32, weights: EachSum },
    /// Writes these multiples of the sums as the next prediction's.
    Emit(EachSum),
}

/// The instructions for a shard, which run forwards for the sums and backwards for the gradient.
pub(super) struct Sums<'a> {
    ops: &'a [Op],
    count: usize,
    width: usize,
    /// `[masks, width]`: a weight is dropped where its byte is below `threshold`.
    masks: Vec<u8>,
    threshold: u8,
}

impl<'a> Sums<'a> {
    pub fn new(ops: &'a [Op], masks: usize, config: &Config, random: &mut Random) -> Self {
        let mut masks = vec![0; masks * config.width];
        random.fill_bytes(&mut masks);
        let threshold = (config.dropout * 256.0) as u8;
        Self { ops, count: config.fading.len(), width: config.width, masks, threshold }
    }

    /// s: `[predictions, sums × width]`
    pub fn forward(&self, rows: &Array2<f32>, predictions: usize) -> Array2<f32> {
        let mut sums = Array2::zeros((predictions, self.count * self.width));
        forward(self, flat(rows), flat_mut(&mut sums));
        sums
    }

    /// Adds the rows' gradient.
    pub fn backward(&self, by_sums: &Array2<f32>, by_rows: &mut Array2<f32>) {
        backward(self, flat(by_sums), flat_mut(by_rows));
    }

    /// What makes up for the dropped weights.
    fn boost(&self) -> f32 {
        256.0 / (256.0 - f32::from(self.threshold))
    }

    /// to += weight × from, where the mask keeps it.
    #[inline(always)]
    fn add_kept(&self, to: &mut [f32], weight: f32, from: &[f32], mask: u32) {
        if weight != 0.0 {
            let (mask, threshold) = (&self.masks[mask as usize * self.width..], self.threshold);
            for (to, (from, &byte)) in to.iter_mut().zip(from.iter().zip(&mask[..from.len()])) {
                *to += if byte < threshold { 0.0 } else { weight } * from;
            }
        }
    }
}

#[inline(always)]
pub(super) fn fade(sum: &mut [f32], factor: f32) {
    // A long run of fading would end among the subnormal numbers, which are slow.
    sum.iter_mut().for_each(|x| *x = if x.abs() < 1e-20 { 0.0 } else { *x * factor });
}

#[inline(always)]
fn fade_each(running: &mut [f32], factors: EachSum, width: usize) {
    running.chunks_exact_mut(width).zip(factors).for_each(|(sum, factor)| fade(sum, factor));
}

vectorised! {
    fn forward(sums: &Sums, rows: &[f32], out: &mut [f32]) {
        let (width, boost) = (sums.width, sums.boost());
        let mut running = vec![0.0; sums.count * width];
        let mut out = out.chunks_exact_mut(width);
        for &op in sums.ops {
            match op {
                Op::Fade(factors) => fade_each(&mut running, factors, width),
                Op::Add { slot, mask, weights } => {
                    let row = &rows[slot as usize * width..][..width];
                    for (sum, weight) in running.chunks_exact_mut(width).zip(weights) {
                        sums.add_kept(sum, weight, row, mask);
                    }
                }
                Op::Emit(scales) => {
                    for ((sum, scale), out) in running.chunks_exact(width).zip(scales).zip(&mut out) {
                        out.iter_mut().zip(sum).for_each(|(out, x)| *out = boost * scale * x);
                    }
                }
            }
        }
    }
}

vectorised! {
    fn backward(sums: &Sums, by_out: &[f32], by_rows: &mut [f32]) {
        let (width, boost) = (sums.width, sums.boost());
        let mut running = vec![0.0; sums.count * width];
        let mut by_out = by_out.chunks_exact(running.len());
        for &op in sums.ops.iter().rev() {
            match op {
                Op::Fade(factors) => fade_each(&mut running, factors, width),
                Op::Add { slot, mask, weights } => {
                    let by_row = &mut by_rows[slot as usize * width..][..width];
                    for (sum, weight) in running.chunks_exact(width).zip(weights) {
                        sums.add_kept(by_row, weight, sum, mask);
                    }
                }
                Op::Emit(scales) => {
                    let by_out = by_out.next_back().expect("a row for each prediction");
                    let each = running.chunks_exact_mut(width).zip(by_out.chunks_exact(width));
                    for ((sum, by_out), scale) in each.zip(scales) {
                        add_scaled(sum, boost * scale, by_out);
                    }
                }
            }
        }
    }
}
