//! score = head(metric(distance(p, q)) ⊕ matcher(relu(u + v))) + bias,
//! where the query is p ⊕ u and the item's row is q ⊕ v.

use pocketrec_formats::packed::{ONE, tower_row_unit};
use pocketrec_formats::{self as formats, Distance};

use super::NEVER;
use crate::error::{Fault, MALFORMED};
use crate::kernels::fixed::{rescale, root};
use crate::query::scratch::Scratch;
use crate::{Model, Source, Work};

/// A query, kept at the start of the extra scratch.
#[derive(Clone, Copy, Debug)]
pub struct Towers {
    shape: formats::Towers,
    /// Where the towers' layers start.
    layers: u32,
}

/// (a − b)², with the difference held within ±16.
#[inline(always)]
fn squared_difference(a: i32, b: i32) -> i32 {
    let difference = ((a >> 5) - (b >> 5)).clamp(-32768, 32767);
    (difference * difference) >> 6
}

impl Towers {
    pub const UNIT: f32 = 1.0 / ONE as f32;

    pub fn new(shape: formats::Towers, layers: u32, scratch: &mut Scratch<'_>) -> Self {
        scratch.extra.iter_mut().zip(&*scratch.wide).for_each(|(to, from)| *to = *from);
        Self { shape, layers }
    }

    #[inline(never)]
    pub fn score<S: Source>(
        &self,
        model: &mut Model<S>,
        row: u32,
        scratch: &mut Scratch<'_>,
    ) -> Result<i32, Fault> {
        let Scratch { wide, narrow, extra } = scratch;
        let (query, item) = extra.split_at_mut_checked(model.shape().widest()).ok_or(MALFORMED)?;
        let item = item.get_mut(..model.shape().width()).ok_or(MALFORMED)?;
        model.source.count(Work::Number, 2 * item.len());
        let record = model.row_record(&model.item_table(), row)?;
        model.unpack_item(row, i16::from(record.scale) * tower_row_unit(model.bits()), item)?;

        let (shape, mut at) = (self.shape, self.layers);
        let (p, u) = query.split_at_checked(shape.metric_width.into()).ok_or(MALFORMED)?;
        let (q, v) = item.split_at_checked(shape.metric_width.into()).ok_or(MALFORMED)?;
        let squares = p.iter().zip(q).map(|(&p, &q)| squared_difference(p, q));
        match (shape.distance, &mut **wide) {
            (Distance::Scalar, [distance, ..]) => {
                *distance = root(squares.fold(0, |sum, square| sum.saturating_add(square as u32)));
            }
            (_, wide) => wide.iter_mut().zip(squares).for_each(|(to, square)| *to = square),
        }
        let metric =
            model.run_layers(&mut at, shape.metric_layers, shape.distance_width(), wide, narrow)?;

        // The matcher works just after the metric tower's result, which joins the two.
        let (after, width) = (wide.get_mut(metric..).ok_or(MALFORMED)?, shape.matcher_width.into());
        for (to, (u, v)) in after.iter_mut().zip(u.iter().zip(v)).take(width) {
            *to = u.saturating_add(*v).max(0);
        }
        let matcher = model.run_layers(&mut at, shape.matcher_layers, width, after, narrow)?;

        model.run_layers(&mut at, shape.head_layers, metric + matcher, wide, narrow)?;
        let bias = rescale(record.bias.into(), -i32::from(model.shape().bias_shift));
        Ok(wide.first().ok_or(MALFORMED)?.saturating_add(bias).max(NEVER + 1))
    }
}
