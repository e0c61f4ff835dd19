//! query = layers(activation(n^−p Σ x_i row_i + bias + user's row))

use pocketrec_formats::packed::ONE;
use pocketrec_formats::{Section, Sum};

use super::{Encoding, Step};
use crate::activation::activate;
use crate::error::MALFORMED;
use crate::fixed::{high_product, multiplier, rescale, root};
use crate::resolve::Totals;
use crate::scratch::Scratch;
use crate::source::Records;
use crate::{Error, Model, Source};

impl Encoding {
    /// Does one step, and says whether the query is ready.
    pub(super) fn sum<S: Source>(
        &mut self,
        model: &mut Model<S>,
        shape: Sum,
        step: Step<'_>,
        totals: &Totals,
        layers: &mut u32,
        scratch: &mut Scratch<'_>,
    ) -> Result<bool, Error> {
        let width = model.shape().encoder_width();
        let sums = scratch.wide.get_mut(..width).ok_or(MALFORMED)?;
        // A sum stays under Σ|x_i| × 2^15. A very long history's factors are shifted down to keep
        // that within 2^30, and a short one's sums are shifted up to it to keep their precision.
        let excess = 17 - totals.weight.leading_zeros() as i32;
        let (down, up) = (excess.max(0), (-excess).max(0));

        if let Step::Take { entries, first } = step {
            if first {
                sums.fill(0);
            }
            let section = if shape.tied { Section::ItemRows } else { Section::EncoderRows };
            let table = model.table(section, shape.groups);
            for entry in entries.iter().filter(|entry| entry.counts()) {
                let scale = i32::from(model.row_record(&table, entry.row)?.scale);
                let factor = (scale * i32::from(entry.weight) + (1 << down >> 1)) >> down;
                model.add_row(&table, entry.row, factor as i16, sums)?;
                self.factors = self.factors.wrapping_add(factor);
            }
            return Ok(false);
        }

        let length = if shape.unit_length { totals.counted.max(1) } else { 1 };
        // The root of n × 2^10 in 65,536ths is √n × 2^13.
        let (m, shift) = multiplier(shape.unit * (ONE << 13) as f32 / root(length << 10) as f32);
        let offset = self.factors.wrapping_mul(model.bits().zero());
        let biases = model.layout.span(Section::EncoderVector).start;
        model.source.zip_records(biases, sums, |sum, bias| {
            let scaled = high_product(sum.wrapping_sub(offset) << up, m);
            *sum = rescale(scaled, shift - excess).saturating_add(i32::from_le_bytes(*bias));
        })?;
        if let Some(user) = totals.user {
            model.add_user_row(user, sums)?;
        }
        activate(shape.activation, sums);
        let len = model.run_layers(layers, shape.layers, width, scratch.wide, scratch.narrow)?;
        scratch.wide.get_mut(len..).unwrap_or_default().fill(0);
        Ok(true)
    }
}
