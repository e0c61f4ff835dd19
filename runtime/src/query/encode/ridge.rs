//! query = argmin_w Σ (t_i − f(bias_i + row_i · w))² + Σ_k penalty_k w_k²
//!
//! This runs once a query, in IEEE single precision and a fixed order, so it too gives the same
//! bits everywhere.

use pocketrec_formats::packed::ONE;
use pocketrec_formats::{Activation, Section};

use super::Encoding;
use crate::error::{Fault, MALFORMED};
use crate::history::entry::Totals;
use crate::history::sums::STEP_ENTRIES;
use crate::kernels::activation::activate_float;
use crate::kernels::fixed::{power_of_two, round, sqrt};
use crate::kernels::vectors::{add_scaled, at};
use crate::kernels::{Kernel, Native};
use crate::query::scratch::Scratch;
use crate::storage::Records;
use crate::{Entry, Model, Source};

/// The normal equations A w = b.
struct System<'a> {
    /// A's lower triangle, row after row.
    a: &'a mut [f32],
    b: &'a mut [f32],
    /// The last pass's solution.
    w: &'a mut [f32],
    /// The row being taken in.
    x: &'a mut [f32],
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b)
}

/// Changes each of `to` by the one of `from` in its place, for lengths that are whole groups.
#[inline(always)]
fn update<T: Copy + Default>(to: &mut [f32], from: &[T], change: impl Fn(f32, T) -> f32) {
    for (to, from) in to.as_chunks_mut::<4>().0.iter_mut().zip(from.as_chunks::<4>().0) {
        // Spelled out, since a build for size does not unroll loops.
        let new = |k| change(at(to, k), at(from, k));
        *to = [new(0), new(1), new(2), new(3)];
    }
}

const fn triangle(rows: usize) -> usize {
    rows * (rows + 1) / 2
}

impl<'a> System<'a> {
    fn new(words: &'a mut [i32], width: usize) -> Option<Self> {
        let mut rest = bytemuck::try_cast_slice_mut::<i32, f32>(words).ok()?;
        let mut take = |len: usize| rest.split_off_mut(..len);
        Some(Self { a: take(triangle(width))?, b: take(width)?, w: take(width)?, x: take(width)? })
    }

    /// A = diag(x), b = 0
    fn reset(&mut self) {
        self.a.fill(0.0);
        self.b.fill(0.0);
        for (i, &penalty) in self.x.iter().enumerate() {
            self.a.get_mut(triangle(i) + i).into_iter().for_each(|cell| *cell = penalty);
        }
    }

    /// Adds the equation f(bias + x · w) = target, made linear around the last solution. The first
    /// pass has none, and w is 0.
    #[inline(always)]
    fn observe(
        &mut self,
        kernel: Native,
        (f, is_first): (Activation, bool),
        bias: f32,
        target: f32,
    ) {
        let so_far = if is_first { 0.0 } else { dot(self.x, self.w) };
        let value = activate_float(f, bias + so_far);
        let slope = if f == Activation::Sigmoid { value * (1.0 - value) } else { 1.0 };
        let pull = slope * (target - value + slope * so_far);
        update(self.b, self.x, |b, x| b + pull * x);
        kernel.add_outer_product(self.a, slope * slope, self.x);
    }

    /// By Cholesky: A becomes L, with L Lᵀ = A; then L y = b and Lᵀ w = y.
    fn solve(&mut self) -> Option<()> {
        for i in 0..self.w.len() {
            let (above, rest) = self.a.split_at_mut_checked(triangle(i))?;
            let (diagonal, row) = rest.get_mut(..=i)?.split_last_mut()?;
            for j in 0..i {
                let (pivot, other) = above.get(triangle(j)..triangle(j + 1))?.split_last()?;
                let known = dot(row, other);
                let cell = row.get_mut(j)?;
                *cell = (*cell - known) / pivot;
            }
            // Rounding can take a huge history's pivot below zero.
            let (square, least) = (*diagonal - dot(row, row), *diagonal * f32::EPSILON);
            *diagonal = sqrt(if square > least { square } else { least });
            *self.w.get_mut(i)? = (self.b.get(i)? - dot(row, self.w)) / *diagonal;
        }
        for i in (0..self.w.len()).rev() {
            let (diagonal, row) = self.a.get(triangle(i)..triangle(i + 1))?.split_last()?;
            let (w_i, earlier) = self.w.get_mut(..=i)?.split_last_mut()?;
            *w_i /= diagonal;
            add_scaled(earlier, -*w_i, row);
        }
        Some(())
    }
}

impl Encoding {
    /// Does one step, and says whether the query is ready.
    #[inline(never)]
    pub(super) fn ridge<S: Source>(
        &mut self,
        model: &mut Model<S>,
        target_unit: f32,
        (entries, totals): (&mut [Entry], &Totals),
        scratch: &mut Scratch<'_>,
    ) -> Result<bool, Fault> {
        let shape = model.shape();
        let (width, row_unit, f) = (shape.width(), shape.row_unit, shape.output.activation);
        let bias_unit = row_unit * power_of_two(i32::from(shape.bias_shift) - 16);
        let values = scratch.wide.get_mut(..width).ok_or(MALFORMED)?;
        if let Some(user) = totals.user {
            values.fill(0);
            return model.add_user_row(user, values).map(|()| true);
        }
        let mut system = System::new(scratch.extra, width).ok_or(MALFORMED)?;

        if let Some(rest) = entries.get(self.taken..) {
            if self.taken == 0 {
                let penalties = model.layout.span(Section::EncoderVector).start;
                let copy = |x: &mut f32, bytes: &_| *x = f32::from_le_bytes(*bytes);
                model.source.zip_records(penalties, system.x, copy)?;
                system.reset();
            }
            self.taken += STEP_ENTRIES;
            for entry in rest.iter().take(STEP_ENTRIES).filter(|entry| entry.counts()) {
                let record = model.row_record(&model.item_table(), entry.row)?;
                model.unpack_item(entry.row, record.scale.into(), values)?;
                update(system.x, values, |_, value| value as f32 * row_unit);
                let target = entry.input.target() * target_unit;
                system.observe(
                    model.kernel,
                    (f, self.passes == 0),
                    f32::from(record.bias) * bias_unit,
                    target,
                );
            }
            return Ok(false);
        }

        system.solve().ok_or(MALFORMED)?;
        (self.passes, self.taken) = (self.passes + 1, 0);
        values.iter_mut().zip(&*system.w).for_each(|(value, w)| *value = round(w * ONE as f32));
        Ok(self.passes == f.ridge_passes())
    }
}
