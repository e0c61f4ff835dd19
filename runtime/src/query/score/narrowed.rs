//! A query, cut down to the 16 bits that the kernels take.

use pocketrec_formats::MAX_BIAS_SHIFT;

use crate::Model;
use crate::error::{Fault, MALFORMED};
use crate::kernels::Kernel;
use crate::kernels::fixed::{magnitude, power_of_two};
use crate::query::scratch::Scratch;

/// The most that a bias is shifted up.
const BIAS_BITS: u32 = 12;

/// How the query in the narrow scratch was made from the encoder's result in the wide.
#[derive(Clone, Copy, Debug)]
pub struct Narrowed {
    shift: u32,
    /// What a record's bias is multiplied by.
    pub bias_factor: i32,
}

/// The right shift that brings a query within the limit on its norm.
#[inline(always)]
fn query_shift(kernel: impl Kernel, query: &[i32]) -> u32 {
    let mut shift = kernel.bits_needed(query.as_chunks().0).saturating_sub(10).max(1);
    let mut squares: u32 = query.iter().map(|&q| ((magnitude(q) >> shift) + 1).pow(2)).sum();
    while squares > (1 << 30) / (query.len() as u32).max(1) {
        (squares, shift) = (squares >> 2, shift + 1);
    }
    shift
}

impl Narrowed {
    /// For rows whose biases have this shift. It uses up the encoder's result, and also returns the
    /// query's total and the total of its squares.
    pub fn new<S>(
        model: &Model<S>,
        bias_shift: u32,
        scratch: &mut Scratch<'_>,
    ) -> Result<(Self, i32, u32), Fault> {
        let wide = scratch.wide.get_mut(..model.shape().width()).ok_or(MALFORMED)?;
        let query = scratch.narrow.get_mut(..model.shape().groups.into()).ok_or(MALFORMED)?;
        let (bias_shift, kernel) = (bias_shift.min(MAX_BIAS_SHIFT.into()), model.kernel);
        let (shift, squares) = kernel.vectorised(|| {
            let shift = query_shift(kernel, wide).max(bias_shift.saturating_sub(BIAS_BITS));
            let mut squares = 0u32;
            for value in &mut *wide {
                *value = (*value >> (shift - 1)).wrapping_add(1) >> 1;
                squares += (*value * *value) as u32;
            }
            (shift, squares)
        });
        let total = kernel.narrow(wide.as_chunks().0, 0, query);
        Ok((Self { shift, bias_factor: 1 << bias_shift.saturating_sub(shift) }, total, squares))
    }

    /// The value of a score of 1, from rows of this unit.
    pub fn unit(&self, row_unit: f32) -> f32 {
        row_unit * power_of_two(self.shift as i32 - 16)
    }
}
