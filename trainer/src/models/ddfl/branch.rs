//! MeFL's half and MaFL's half. They differ only in how a user's vector meets an item's.

use std::array::from_fn;

use ndarray::{Array2, ArrayRef2, Axis};

use super::config::{BranchConfig, Config};
use super::projection::Projection;
use super::tower::Tower;
use crate::learn::Parameter;
use crate::network::Distance;
use crate::numeric::{LANES, Random, Sparse, add_scaled, flat, flat_mut, vectorised};

/// What a tower is given for a user's vector and an item's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meeting {
    /// dist(p, q)
    Metric(Distance),
    /// relu(u + v), where u and v are the two halves of the first layer.
    Matcher,
}

impl Meeting {
    /// The share of the learning rate for the layers above. They move every score at once, so
    /// they go slower than the rows; a metric's start nearly right, and go slowest.
    pub fn tower_rate(self) -> f32 {
        if self == Self::Matcher { 0.3 } else { 0.05 }
    }
}

/// The share for the matcher's first layer, which can do nothing that the rows cannot.
const MIX_RATE: f32 = 0.01;

pub(super) struct Branch {
    pub meeting: Meeting,
    /// W₁ or W₃
    pub users: Projection,
    /// W₂ or W₄
    pub items: Projection,
    /// `[1, width]`, added to the user's vector: the constant part of p − q, or the bias of the
    /// matcher's first layer.
    pub offset: Parameter,
    pub tower: Tower,
}

impl Branch {
    pub fn new(
        own: &BranchConfig,
        config: &Config,
        [likes, fans]: [&Sparse; 2],
        random: &mut Random,
    ) -> Self {
        let BranchConfig { meeting, width, ref layers } = *own;
        let (sides, offset, tower) = match meeting {
            Meeting::Metric(_) => {
                ([("W1", None), ("W2", None)], "c", ["metric weights", "metric bias"])
            }
            Meeting::Matcher => (
                [("W3", Some("A_u")), ("W4", Some("A_v"))],
                "b",
                ["matcher weights", "matcher bias"],
            ),
        };
        let gain = if meeting == Meeting::Matcher { 1.0 } else { -config.alpha };
        let mut projection = |(name, mix): (_, Option<_>), histories: &Sparse| {
            // The embeddings start and move alike whatever scales the rows' sums.
            let length = if config.unit_length { 1.0 } else { typical_length(histories) };
            let rate = 1.0 / (gain.abs() * length);
            let rows = Parameter::uniform(name, (histories.columns(), width), 0.03 * rate, random);
            let rows = rows.penalised(config.l2, config.decay / rate).at_rate(rate);
            let mix = mix.map(|name| Parameter::new(name, Array2::eye(width)).at_rate(MIX_RATE));
            Projection { rows, gain, mix }
        };
        let inputs = if meeting == Meeting::Metric(Distance::Scalar) { 1 } else { width };
        Self {
            meeting,
            users: projection(sides[0], likes),
            items: projection(sides[1], fans),
            offset: Parameter::zeros(offset, (1, width)),
            tower: Tower::new(tower, inputs, layers, random)
                .signed(config.starts_signed(meeting), random)
                .at_rate(meeting.tower_rate()),
        }
    }

    pub fn width(&self) -> usize {
        self.offset.values.len()
    }

    pub fn parameters(&mut self) -> impl Iterator<Item = &mut Parameter> {
        let sides = self.users.parameters().chain(self.items.parameters());
        sides.chain([&mut self.offset]).chain(self.tower.parameters())
    }
}

/// The Euclidean length of the 0/1 row that an average entry is in.
fn typical_length(histories: &Sparse) -> f32 {
    let squares = (0..histories.rows()).map(|row| (histories.row(row).len() as f64).powi(2));
    (squares.sum::<f64>() / histories.len() as f64).sqrt() as f32
}

vectorised! {
    /// `[items, _]`: the tower's input for one user and each of `items`.
    pub(super) fn meet(meeting: Meeting, user: &[f32], rows: &ArrayRef2<f32>, items: &[u32]) -> Array2<f32> {
        let (width, rows) = (user.len(), flat(rows));
        let mut inputs = Array2::zeros((items.len(), width));
        for (inputs, &item) in flat_mut(&mut inputs).chunks_exact_mut(width).zip(items) {
            let item = &rows[item as usize * width..][..width];
            match meeting {
                Meeting::Metric(_) => each(inputs, [user, item], |[p, q]| (p - q) * (p - q)),
                Meeting::Matcher => each(inputs, [user, item], |[u, v]| (u + v).max(0.0)),
            }
        }
        match meeting {
            Meeting::Metric(Distance::Scalar) => {
                inputs.sum_axis(Axis(1)).sqrt().insert_axis(Axis(1))
            }
            _ => inputs,
        }
    }
}

/// One user's pairs, on the way back.
pub(super) struct Pairs<'a> {
    pub user: &'a [f32],
    pub items: &'a [u32],
    /// What [`meet`] returned.
    pub inputs: &'a ArrayRef2<f32>,
    /// ∂loss/∂inputs
    pub back: &'a ArrayRef2<f32>,
}

vectorised! {
    /// The backward pass of [`meet`], which adds to the gradients of the user and of the rows.
    pub(super) fn part(
        meeting: Meeting,
        pairs: Pairs,
        rows: &ArrayRef2<f32>,
        by_user: &mut [f32],
        by_rows: &mut ArrayRef2<f32>,
    ) {
        let (user, width, inputs) = (pairs.user, pairs.user.len(), flat(pairs.inputs));
        let (rows, by_rows) = (flat(rows), flat_mut(by_rows));
        let backs = flat(pairs.back).chunks_exact(pairs.back.ncols());
        let mut slope = vec![0.0; width];
        for (pair, (&item, back)) in pairs.items.iter().zip(backs).enumerate() {
            let at = item as usize * width;
            let item = &rows[at..][..width];
            match meeting {
                Meeting::Metric(Distance::Vector) => {
                    each(&mut slope, [user, item, back], |[p, q, back]| 2.0 * (p - q) * back);
                }
                Meeting::Metric(Distance::Scalar) => {
                    let back = back[0] / inputs[pair].max(1e-12);
                    each(&mut slope, [user, item], |[p, q]| (p - q) * back);
                }
                Meeting::Matcher => {
                    let through = |[u, v, back]: [f32; 3]| if u + v > 0.0 { back } else { 0.0 };
                    each(&mut slope, [user, item, back], through);
                }
            }
            add_scaled(by_user, 1.0, &slope);
            let sign = if meeting == Meeting::Matcher { 1.0 } else { -1.0 };
            add_scaled(&mut by_rows[at..][..width], sign, &slope);
        }
    }
}

/// to = rule(from), number by number. Rows are too short for the compiler's own unrolling.
#[inline(always)]
fn each<const N: usize>(to: &mut [f32], from: [&[f32]; N], rule: impl Fn([f32; N]) -> f32) {
    let (lanes, tail) = to.as_chunks_mut::<LANES>();
    let whole = lanes.len() * LANES;
    for (index, lanes) in lanes.iter_mut().enumerate() {
        let mut columns = [[0.0; LANES]; N];
        for (column, from) in columns.iter_mut().zip(from) {
            column.copy_from_slice(&from[index * LANES..][..LANES]);
        }
        *lanes = from_fn(|lane| rule(from_fn(|source| columns[source][lane])));
    }
    for (at, to) in (whole..).zip(tail) {
        *to = rule(from.map(|from| from[at]));
    }
}
