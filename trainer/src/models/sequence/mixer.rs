//! From the fading sums to the query:
//!
//!   z = Σ_d g_d ⊙ s_d + b + W₂ (relu(W₁ s + b₁) ⊙ (W₃ s + b₃)),   s = s_1 ⊕ s_2 ⊕ …

use ndarray::{Array1, Array2, ArrayView2, Axis, arr1, concatenate, s};

use super::config::Config;
use super::rows::{through_length, to_length};
use crate::learn::Parameter;
use crate::network::{self, Activation, Dense, FadingSum, GatedBlock};
use crate::numeric::{Random, add_rough_product, add_scaled, flat, flat_mut, vectorised};

/// The layers' share of the learning rate. Every prediction moves them, where few move a row.
const LAYER_RATE: f32 = 0.5;

/// The weights between the sums and the query. Without gated units the last three are empty.
pub(super) struct Mixer {
    /// g: `[1, sums × width]`
    gains: Parameter,
    /// b: `[1, width]`
    bias: Parameter,
    /// (W₁ ⊕ W₃)ᵀ: `[sums × width, 2 × units]`
    inner: Parameter,
    /// b₁ ⊕ b₃: `[1, 2 × units]`
    inner_bias: Parameter,
    /// W₂ᵀ: `[units, width]`
    outer: Parameter,
    /// The length to which z is scaled.
    length: f32,
}

/// What the forward pass leaves for the backward one.
pub(super) struct Mixed {
    /// z: `[predictions, width]`
    pub queries: Array2<f32>,
    /// `[predictions, 2 × units]`: both halves before the gate.
    halves: Array2<f32>,
    /// `[predictions, units]`
    gated: Array2<f32>,
    /// What each query was multiplied by to bring it to its length.
    scales: Vec<f32>,
}

impl Mixer {
    pub fn new(config: &Config, random: &mut Random) -> Self {
        let (sums, width, units) = (config.fading.len(), config.width, config.units);
        let mut layer = |name, shape: (usize, usize)| {
            Parameter::uniform(name, shape, 1.0 / (shape.0.max(1) as f32).sqrt(), random)
                .penalised(config.l2, config.decay)
                .at_rate(LAYER_RATE)
        };
        Self {
            gains: Parameter::new("g", Array2::from_elem((1, sums * width), 1.0 / sums as f32)),
            bias: Parameter::zeros("b", (1, width)).at_rate(LAYER_RATE),
            inner: layer("W1 W3", (sums * width, 2 * units)),
            inner_bias: Parameter::zeros("b1 b3", (1, 2 * units)).at_rate(LAYER_RATE),
            outer: layer("W2", (units, width)),
            length: config.query_length,
        }
    }

    /// Each sum's fading with its g.
    pub fn sums(&self, fading: &[f32]) -> Vec<FadingSum> {
        let gains = flat(&self.gains.values).chunks(self.bias.values.ncols());
        fading.iter().zip(gains).map(|(&decay, g)| FadingSum { decay, gate: arr1(g) }).collect()
    }

    /// b
    pub fn bias(&self) -> Array1<f32> {
        self.bias.values.row(0).to_owned()
    }

    /// The gated block, if it has any units.
    pub fn block(&self) -> Option<GatedBlock> {
        let (units, width) = self.outer.values.dim();
        let by_rows = |weights: ArrayView2<f32>| weights.t().as_standard_layout().into_owned();
        let half = |first: usize, activation| Dense {
            weights: by_rows(self.inner.values.slice(s![.., first..first + units])),
            bias: self.inner_bias.values.slice(s![0, first..first + units]).to_owned(),
            activation,
        };
        (units > 0).then(|| GatedBlock {
            switch: half(0, Activation::Relu),
            value: half(units, Activation::Identity),
            output: Dense {
                weights: by_rows(self.outer.values.view()),
                bias: Array1::zeros(width),
                activation: Activation::Identity,
            },
        })
    }

    /// Takes over the weights of an encoder of the same shape.
    pub fn start_from(&mut self, old: &network::Sequence) {
        let gains = old.sums.iter().flat_map(|sum| &sum.gate);
        self.gains.values.iter_mut().zip(gains).for_each(|(own, old)| *own = *old);
        self.bias.values.assign(&old.bias);
        if let Some(GatedBlock { switch, value, output }) = &old.block {
            self.inner.values.assign(&concatenate![Axis(0), switch.weights, value.weights].t());
            self.inner_bias.values.assign(&concatenate![Axis(0), switch.bias, value.bias]);
            self.outer.values.assign(&output.weights.t());
        }
    }

    /// In the order of [`Self::backward`]'s gradients.
    pub fn parameters(&mut self) -> [&mut Parameter; 5] {
        [&mut self.gains, &mut self.bias, &mut self.inner, &mut self.inner_bias, &mut self.outer]
    }

    /// `sums` is s: `[predictions, sums × width]`.
    pub fn forward(&self, sums: &Array2<f32>) -> Mixed {
        let repeated = |bias: &Parameter| {
            let shape = (sums.nrows(), bias.values.ncols());
            Array2::from_shape_vec(shape, flat(&bias.values).repeat(shape.0)).expect("whole rows")
        };
        let (mut queries, mut halves) = (repeated(&self.bias), repeated(&self.inner_bias));
        let (units, width) = self.outer.values.dim();
        add_gained(flat_mut(&mut queries), flat(sums), flat(&self.gains.values), width);
        let mut gated = Array2::zeros((sums.nrows(), units));
        if units > 0 {
            add_rough_product(&mut halves, sums, &self.inner.values);
            gate(flat_mut(&mut gated), flat(&halves), units);
            add_rough_product(&mut queries, &gated, &self.outer.values);
        }
        let scales =
            flat_mut(&mut queries).chunks_mut(width).map(|z| to_length(z, self.length)).collect();
        Mixed { queries, halves, gated, scales }
    }

    /// From ∂loss/∂z, returns ∂loss/∂s and the gradients of [`Self::parameters`].
    pub fn backward(
        &self,
        sums: &Array2<f32>,
        mixed: Mixed,
        mut by_query: Array2<f32>,
    ) -> (Array2<f32>, [Array2<f32>; 5]) {
        let Mixed { queries, mut halves, mut gated, scales } = mixed;
        let (units, width) = self.outer.values.dim();
        through_length(&mut by_query, &queries, &scales, self.length);
        let [mut by_gains, mut by_inner, mut by_outer] =
            [&self.gains, &self.inner, &self.outer].map(|own| Array2::zeros(own.values.dim()));
        let mut by_sums = Array2::zeros(sums.dim());
        let gradients = [flat_mut(&mut by_sums), flat_mut(&mut by_gains)];
        through_gains(gradients, flat(&by_query), flat(sums), flat(&self.gains.values), width);
        if units > 0 {
            add_rough_product(&mut by_outer, &gated.t(), &by_query);
            // From here on, `gated` and `halves` hold the gradients of what they held.
            gated.fill(0.0);
            add_rough_product(&mut gated, &by_query, &self.outer.values.t());
            through_gate(flat_mut(&mut halves), flat(&gated), units);
            add_rough_product(&mut by_inner, &sums.t(), &halves);
            add_rough_product(&mut by_sums, &halves, &self.inner.values.t());
        }
        (by_sums, [by_gains, column_sums(&by_query), by_inner, column_sums(&halves), by_outer])
    }
}

vectorised! {
    /// `[1, columns]`
    fn column_sums(matrix: &Array2<f32>) -> Array2<f32> {
        let mut sums = Array2::zeros((1, matrix.ncols()));
        let to = flat_mut(&mut sums);
        flat(matrix).chunks(matrix.ncols().max(1)).for_each(|row| add_scaled(to, 1.0, row));
        sums
    }
}

/// y += a ⊙ b
#[inline(always)]
fn add_products(y: &mut [f32], a: &[f32], b: &[f32]) {
    y.iter_mut().zip(a.iter().zip(b)).for_each(|(y, (a, b))| *y += a * b);
}

vectorised! {
    /// z += Σ_d g_d ⊙ s_d
    fn add_gained(queries: &mut [f32], sums: &[f32], gains: &[f32], width: usize) {
        for (z, sums) in queries.chunks_mut(width).zip(sums.chunks(gains.len())) {
            for (s, g) in sums.chunks(width).zip(gains.chunks(width)) {
                add_products(z, g, s);
            }
        }
    }
}

vectorised! {
    /// The backward pass of [`add_gained`]. Adds to ∂loss/∂s and ∂loss/∂g.
    fn through_gains(
        gradients: [&mut [f32]; 2],
        by_query: &[f32],
        sums: &[f32],
        gains: &[f32],
        width: usize,
    ) {
        let [by_sums, by_gains] = gradients;
        let each = by_sums.chunks_mut(gains.len()).zip(sums.chunks(gains.len()));
        for ((by_sums, sums), by_z) in each.zip(by_query.chunks(width)) {
            for (by_s, g) in by_sums.chunks_mut(width).zip(gains.chunks(width)) {
                add_products(by_s, g, by_z);
            }
            for (by_g, s) in by_gains.chunks_mut(width).zip(sums.chunks(width)) {
                add_products(by_g, s, by_z);
            }
        }
    }
}

vectorised! {
    /// gated = relu(first half) ⊙ second half
    fn gate(gated: &mut [f32], halves: &[f32], units: usize) {
        for (gated, halves) in gated.chunks_mut(units).zip(halves.chunks(2 * units)) {
            let (first, second) = halves.split_at(units);
            for (y, (a, b)) in gated.iter_mut().zip(first.iter().zip(second)) {
                *y = a.max(0.0) * b;
            }
        }
    }
}

vectorised! {
    /// Replaces both halves by their gradients.
    fn through_gate(halves: &mut [f32], by_gated: &[f32], units: usize) {
        for (halves, by_gated) in halves.chunks_mut(2 * units).zip(by_gated.chunks(units)) {
            let (first, second) = halves.split_at_mut(units);
            for ((a, b), by_y) in first.iter_mut().zip(second).zip(by_gated) {
                (*a, *b) = (if *a > 0.0 { by_y * *b } else { 0.0 }, by_y * a.max(0.0));
            }
        }
    }
}
