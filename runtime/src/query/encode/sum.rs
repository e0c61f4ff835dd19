//! query = layers(activation(‖x‖^−p Σ x_i row_i + bias + user's row))

use pocketrec_formats::packed::ONE;
use pocketrec_formats::{Section, Sum};

use super::Encoding;
use crate::error::{Fault, MALFORMED};
use crate::history::entry::Totals;
use crate::history::sums::Summer;
use crate::kernels::Kernel;
use crate::kernels::activation::activate;
use crate::kernels::fixed::{high_product, multiplier, rescale, root};
use crate::query::scratch::Scratch;
use crate::storage::Records;
use crate::{Entry, Model, Source};

impl Encoding {
    /// Does one step, and says whether the query is ready.
    pub(super) fn sum<S: Source>(
        &mut self,
        model: &mut Model<S>,
        shape: Sum,
        (entries, totals): (&mut [Entry], &Totals),
        kept: &mut [i32],
        layers: &mut u32,
        scratch: &mut Scratch<'_>,
    ) -> Result<bool, Fault> {
        let width = model.shape().encoder_width();
        let sums = scratch.wide.get_mut(..width).ok_or(MALFORMED)?;
        let Some(tally) = self.summer.step(model, (entries, totals), (kept, 0), sums)? else {
            return Ok(false);
        };
        self.summer.finish(kept);

        // A short history's sums are shifted up to 2^30, to keep their precision.
        let excess = Summer::excess(model, totals);
        let up = (-excess).max(0);
        let squared_length = if shape.unit_length { totals.squared_length.max(1024) } else { 1024 };
        // The root of n × 2^10 in 65,536ths is √n × 2^13.
        let (m, shift) = multiplier(shape.unit * (ONE << 13) as f32 / root(squared_length) as f32);
        let offset = tally.factors().wrapping_mul(model.bits().zero());
        let biases = model.layout.span(Section::EncoderVector).start;
        let kernel = model.kernel;
        model.source.zip_runs(biases, sums, |sums, biases| {
            kernel.vectorised(|| {
                for (sum, bias) in sums.iter_mut().zip(biases) {
                    let scaled = high_product(sum.wrapping_sub(offset) << up, m);
                    *sum =
                        rescale(scaled, shift - excess).saturating_add(i32::from_le_bytes(*bias));
                }
            })
        })?;
        if let Some(user) = totals.user {
            model.add_user_row(user, sums)?;
        }
        activate(shape.activation, sums);
        let len = model.run_layers(layers, shape.layers, width, scratch.wide, scratch.narrow)?;
        if let Some(padding) = scratch.wide.get_mut(len..model.shape().width()) {
            padding.fill(0);
        }
        Ok(true)
    }
}
