//! History embeddings: a user is the sum of their items' rows, and an item of its users' rows.

use ndarray::{Array2, Axis};
use rayon::prelude::*;

use crate::learn::Parameter;
use crate::numeric::{Sparse, add_rows, add_scaled, flat_mut, product, row};

/// A row or column of Y.
#[derive(Clone, Copy)]
pub(super) struct Members<'a> {
    /// Where it is not 0.
    pub indices: &'a [u32],
    /// What it is there.
    pub value: f32,
}

/// embedding = gain × mix · W y
pub(super) struct Projection {
    /// Wᵀ: `[members, width]`
    pub rows: Parameter,
    /// −α in the metric branch, the part of X = α(1 − Y) that depends on Y; otherwise 1.
    pub gain: f32,
    /// `[width, width]`: this side's half of the matcher's first layer.
    pub mix: Option<Parameter>,
}

/// The result of [`Projection::forward`], each `[examples, width]`.
pub(super) struct Embedded {
    pub embeddings: Array2<f32>,
    /// What the mix was applied to.
    unmixed: Option<Array2<f32>>,
}

impl Projection {
    pub fn parameters(&mut self) -> impl Iterator<Item = &mut Parameter> {
        std::iter::once(&mut self.rows).chain(&mut self.mix)
    }

    pub fn forward(&self, examples: &[Members]) -> Embedded {
        let width = self.rows.values.ncols();
        let mut sums = Array2::zeros((examples.len(), width));
        (flat_mut(&mut sums).par_chunks_mut(width).zip(examples).with_min_len(64)).for_each(
            |(sum, members)| {
                add_rows(sum, &self.rows.values, members.indices);
                sum.iter_mut().for_each(|x| *x *= self.gain * members.value);
            },
        );
        match &self.mix {
            Some(mix) => {
                Embedded { embeddings: product(&sums, &mix.values.t()), unmixed: Some(sums) }
            }
            None => Embedded { embeddings: sums, unmixed: None },
        }
    }

    /// Adds the gradients for a few examples, from ∂loss/∂embeddings.
    pub fn backward(&mut self, examples: &[Members], embedded: &Embedded, back: Array2<f32>) {
        let back = self.back_to_sums(examples, embedded, back);
        for (example, members) in examples.iter().enumerate() {
            for &index in members.indices {
                add_scaled(self.rows.gradient_row(index), 1.0, row(&back, example));
            }
        }
    }

    /// The same for every column of `likes`. Each user then gathers their own gradient, which is
    /// quicker than scattering it and needs no lock.
    pub fn backward_from_all(
        &mut self,
        likes: &Sparse,
        columns: &[Members],
        embedded: &Embedded,
        back: Array2<f32>,
    ) {
        let back = self.back_to_sums(columns, embedded, back);
        let width = back.ncols();
        let gradients = flat_mut(&mut self.rows.gradient).par_chunks_mut(width).enumerate();
        gradients.with_min_len(64).for_each(|(user, sum)| add_rows(sum, &back, likes.row(user)));
    }

    /// ∂loss/∂embeddings → ∂loss/∂(Σ rows), adding the mix's gradient on the way.
    fn back_to_sums(
        &mut self,
        examples: &[Members],
        embedded: &Embedded,
        mut back: Array2<f32>,
    ) -> Array2<f32> {
        if let (Some(mix), Some(unmixed)) = (&mut self.mix, &embedded.unmixed) {
            mix.gradient += &product(&back.t(), unmixed);
            back = product(&back, &mix.values);
        }
        for (mut back, members) in back.axis_iter_mut(Axis(0)).zip(examples) {
            back *= self.gain * members.value;
        }
        back
    }

    /// `[members, width]`: rows whose plain sum is the embedding.
    pub fn folded(&self) -> Array2<f32> {
        let rows = &self.rows.values * self.gain;
        self.mix.as_ref().map(|mix| product(&rows, &mix.values.t())).unwrap_or(rows)
    }
}
