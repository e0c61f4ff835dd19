//! The order-aware encoder: z = bias + Σ_d gate_d ⊙ s_d + block(s), scaled to a length.
//!
//! Each pass over the history makes one sum s_d: first that of the dislikes, if there are any, and
//! then those of the likes. z grows in the extra scratch, and the block's input in the wide.

use pocketrec_formats::Section;
use pocketrec_formats::packed::ONE;
use pocketrec_formats::sequence::Weighting;

use super::Encoding;
use crate::error::{Fault, MALFORMED};
use crate::history::entry::Totals;
use crate::history::sums::Tally;
use crate::kernels::Kernel;
use crate::kernels::fixed::{high_product, multiplier, power_of_two, product, sqrt};
use crate::query::scratch::Scratch;
use crate::storage::Records;
use crate::{Entry, Model, Source, Work};

impl Encoding {
    /// Does one step, and says whether the query is ready.
    #[inline(never)]
    pub(super) fn sequence<S: Source>(
        &mut self,
        model: &mut Model<S>,
        (sums, gated): (u8, bool),
        (entries, totals): (&mut [Entry], &Totals),
        kept: &mut [i32],
        scratch: &mut Scratch<'_>,
    ) -> Result<bool, Fault> {
        let width = model.shape().width();
        let index = self.passes + u8::from(totals.counted == totals.liked);
        let start = if gated { usize::from(index.saturating_sub(1)) * width } else { 0 };
        let vector = scratch.wide.get_mut(start..start + width).ok_or(MALFORMED)?;
        let z = scratch.extra.get_mut(..width).ok_or(MALFORMED)?;

        let Some(tally) = self.summer.step(model, (entries, totals), (kept, index), vector)? else {
            return Ok(false);
        };
        if self.passes == 0 {
            let biases = model.layout.span(Section::EncoderVector).start;
            model.source.zip_records(biases, z, |z, bias| *z = i32::from_le_bytes(*bias))?;
        }
        self.pass_through_gate(model, (index, tally), vector, z)?;
        self.passes += 1;
        if index < sums {
            return Ok(false);
        }
        self.summer.finish(kept);

        if gated {
            let inputs = usize::from(sums) * width;
            let len = model.run_gated_block(inputs, scratch.wide, scratch.narrow)?;
            let outputs = scratch.wide.iter().take(len);
            z.iter_mut().zip(outputs).for_each(|(z, output)| *z = z.saturating_add(*output));
        }
        let length = model.layout.span(Section::Sequence).start;
        let length = f32::from_le_bytes(*model.source.record(length)?);
        if length > 0.0 && totals.liked > 0 {
            scale_to(length, z);
        }
        scratch.wide.iter_mut().zip(z).for_each(|(query, z)| *query = *z);
        Ok(true)
    }

    /// Turns a finished sum into s_d, in 65,536ths, and adds its share to z.
    #[inline(never)]
    fn pass_through_gate<S: Source>(
        &self,
        model: &mut Model<S>,
        (index, tally): (u8, Tally),
        mut vector: &mut [i32],
        z: &mut [i32],
    ) -> Result<(), Fault> {
        let least_norm = model.weighting(index)?.least_norm;
        let norm = sqrt(tally.squares() as f32);
        let norm = if norm > least_norm { norm } else { least_norm };
        // Weights count in 256ths, and the result in 65,536ths.
        let unit = model.shape().row_unit * power_of_two(24 + i32::from(self.summer.shift));
        let (m, shift) = multiplier(unit / norm);
        let offset = tally.factors().wrapping_mul(model.bits().zero());
        let (up, down) = ((-shift).clamp(0, 31), shift.clamp(0, 31));
        model.source.count(Work::Number, 2 * z.len());
        let (gates, kernel) = (model.weighting_at(index) + Weighting::BYTES as u32, model.kernel);
        model.source.zip_runs(gates, z, |z, gates| {
            let sums = vector.split_off_mut(..z.len()).unwrap_or_default();
            kernel.vectorised(|| {
                for ((z, sum), gate) in z.iter_mut().zip(sums).zip(gates) {
                    *sum = high_product(sum.wrapping_sub(offset) << up, m) >> down;
                    *z = z.wrapping_add(product(*sum, i32::from_le_bytes(*gate)));
                }
            })
        })
    }
}

/// z = length × z ÷ ‖z‖
fn scale_to(length: f32, z: &mut [i32]) {
    let squares = z.iter().fold(1.0, |squares, &z| squares + z as f32 * z as f32);
    let factor = length * ONE as f32 / sqrt(squares);
    z.iter_mut().for_each(|z| *z = (*z as f32 * factor) as i32);
}
