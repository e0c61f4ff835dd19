//! Training through the quantiser, with the straight-through gradient.

use ndarray::Array2;
use pocketrec_formats::Bits;

use super::Parameter;
use crate::numeric::round_trip;

/// Rounding costs more than a step, so one rounding serves a step for every this many rows.
const ROWS_PER_STEP: usize = 512;

/// Keeps a parameter's rows at their 4-bit values, so that the loss is the device's.
///
/// A model subtracts the remainder from its rows. The parameter itself is never rounded, so small
/// steps still add up to a change of level.
#[derive(Clone, Debug)]
pub struct Rounding {
    /// What rounding took from each weight.
    pub remainder: Array2<f32>,
    steps: usize,
}

impl Rounding {
    /// Nothing is rounded until the first [`Self::round_if_due`].
    pub fn new(parameter: &Parameter) -> Self {
        Self { remainder: Array2::zeros(parameter.values.dim()), steps: 0 }
    }

    /// Call before each batch, with the unrounded rows.
    pub fn round_if_due(&mut self, exact: impl FnOnce() -> Array2<f32>) {
        if self.steps.is_multiple_of(self.remainder.nrows().div_ceil(ROWS_PER_STEP)) {
            let exact = exact();
            self.remainder = &exact - round_trip(&exact, Bits::Four);
        }
        self.steps += 1;
    }
}
