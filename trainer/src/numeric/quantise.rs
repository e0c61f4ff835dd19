//! Rows of floats → small integers and a scale for each row.

use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, Axis, Zip};
use pocketrec_formats::Bits;

use super::vectorised;

/// Shares of the step that would just fit a row. At 4 bits a finer step that clips the largest
/// weights usually loses less.
const CLIPS: [f32; 9] = [1.0, 0.94, 0.875, 0.82, 0.76, 0.7, 0.64, 0.58, 0.5];

/// Row i is `unit × scales[i] × weights[i]`.
#[derive(Clone, Debug)]
pub struct Quantised {
    /// The value of weight 1 at scale 1.
    pub unit: f32,
    /// `[rows]`; 0 for a row of zeros.
    pub scales: Array1<u8>,
    /// `[rows, width]`
    pub weights: Array2<i8>,
}

impl Quantised {
    /// Quantises with the unit that gives the largest row the largest scale.
    pub fn new(rows: &ArrayRef2<f32>, bits: Bits) -> Self {
        let largest = Some(largest(rows)).filter(|&largest| largest > 0.0).unwrap_or(1.0);
        Self::with_unit(rows, bits, largest / (top(bits) * 255.0))
    }

    /// Quantises with a given unit; weights too large for it are clipped.
    pub fn with_unit(rows: &ArrayRef2<f32>, bits: Bits, unit: f32) -> Self {
        let (mut scales, mut weights) = (Array1::zeros(rows.nrows()), Array2::zeros(rows.dim()));
        Zip::from(rows.rows()).and(&mut scales).and(weights.rows_mut()).par_for_each(
            |row, scale, mut weights| {
                *scale = best_scale(&row, bits, unit);
                if *scale > 0 {
                    let per_step = 1.0 / (unit * f32::from(*scale));
                    weights.zip_mut_with(&row, |to, x| *to = level(x * per_step, bits) as i8);
                }
            },
        );
        Self { unit, scales, weights }
    }

    /// The floats that the integers stand for.
    pub fn values(&self) -> Array2<f32> {
        let steps = self.scales.mapv(|scale| self.unit * f32::from(scale));
        self.weights.mapv(f32::from) * steps.insert_axis(Axis(1))
    }
}

/// `rows` as a device will see them.
pub fn round_trip(rows: &ArrayRef2<f32>, bits: Bits) -> Array2<f32> {
    Quantised::new(rows, bits).values()
}

/// A dense layer's weights in 8 bits, with each row's step.
pub(crate) fn layer_weights(weights: &ArrayRef2<f32>) -> (Array2<i8>, Array1<f32>) {
    let steps = weights.map_axis(Axis(1), |row| largest(row) / top(Bits::Eight));
    let levels = Array2::from_shape_fn(weights.dim(), |(row, column)| {
        level(weights[[row, column]] / steps[row].max(f32::MIN_POSITIVE), Bits::Eight) as i8
    });
    (levels, steps)
}

pub(crate) fn largest<'a>(values: impl IntoIterator<Item = &'a f32>) -> f32 {
    values.into_iter().fold(0.0, |largest, value| value.abs().max(largest))
}

fn top(bits: Bits) -> f32 {
    (bits.zero() - 1) as f32
}

#[inline]
fn level(steps: f32, bits: Bits) -> f32 {
    // Adding 1.5 × 2^23 rounds to an integer, in a way that vectorises on any CPU.
    const ROUNDER: f32 = 12_582_912.0;
    (steps.clamp(-top(bits) - 1.0, top(bits)) + ROUNDER) - ROUNDER
}

fn best_scale(row: &ArrayRef1<f32>, bits: Bits, unit: f32) -> u8 {
    let fitting = largest(row) / (top(bits) * unit);
    if bits == Bits::Eight || fitting == 0.0 {
        return fitting.ceil() as u8;
    }
    let scales = CLIPS.map(|clip| (fitting * clip).round().max(1.0) as u8);
    let steps = std::array::from_fn(|at| unit * f32::from(*scales.get(at).unwrap_or(&1)));
    let candidates = four_bit_errors(row, steps).into_iter().zip(scales);
    candidates.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, scale)| scale)
}

vectorised! {
    /// A row's squared error at each of these steps, which fill a vector between them.
    fn four_bit_errors(row: &ArrayRef1<f32>, steps: [f32; 16]) -> [f32; 16] {
        let mut errors = [0.0; 16];
        for x in row {
            for (error, step) in errors.iter_mut().zip(steps) {
                *error += (x - step * level(x / step, Bits::Four)).powi(2);
            }
        }
        errors
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_distr::StandardNormal;

    use super::*;

    fn relative_error(a: &Array2<f32>, b: &Array2<f32>) -> f32 {
        ((a - b).pow2().sum() / a.pow2().sum()).sqrt()
    }

    #[test]
    fn rows_of_any_size_lose_little_and_zero_rows_stay_zero() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        let rows = Array2::from_shape_fn((40, 64), |(row, _)| {
            row as f32 * random.sample::<f32, _>(StandardNormal)
        });
        for (bits, most) in [(Bits::Eight, 0.007), (Bits::Four, 0.1)] {
            let once = round_trip(&rows, bits);
            assert!(relative_error(&rows, &once) < most, "{bits:?}");
            assert!(relative_error(&once, &round_trip(&once, bits)) < most / 2.0, "{bits:?}");
            assert_eq!(Quantised::new(&rows, bits).scales[0], 0);
        }
    }
}
