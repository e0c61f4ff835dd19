//! MeFL, MaFL and DDFL (Shah, Li, Guo, Li and Zhou, 2020): a learned metric, a learned matcher,
//! and both under one head.
//!
//!   MeFL  p = W₁X_u*,  q = W₂X_*i,  z_me = MLP(dist(p, q))      X = α(1 − Y)
//!   MaFL  u = W₃Y_u*,  v = W₄Y_*i,  z_ma = MLP(u ⊕ v)
//!   DDFL  ŷ = σ(w · MLP(z_me ⊕ z_ma))
//!
//! No dense X is ever made: p − q = c − αW₁Y_u* + αW₂Y_*i, where c = α(ΣW₁ − ΣW₂). c is a weight
//! of its own, since as a sum of thousands of weights it would swing with every step. That is the
//! formula above for a Y with one more item and one more user, who have nothing.
//!
//! Why the defaults depart from the paper:
//!
//! - Towers are narrow, since a device pays for each layer at every item. Pre-training gains little.
//! - Positives are hidden from the input, and one example in ten shows at most eight likes, since a
//!   device ranks unseen items, often from a short history.
//! - Y's rows and columns have unit length, which keeps popular items and long histories in range.
//! - A softmax over a pool, in which users weigh the same, trains the order within one list.
//! - Each item has a bias, which starts at its log popularity, so the towers need not learn that.

mod branch;
mod config;
mod kernels;
mod projection;
mod resume;
mod sample;
mod settings;
mod step;
mod tower;

use std::ops::Range;

use ndarray::{Array1, Array2, s};

use self::branch::{Branch, Meeting};
use self::config::Config;
use self::projection::Members;
pub use self::settings::{TowerSettings, Towers};
use self::tower::Tower;
use crate::data::{Examples, History};
use crate::learn::{Model, Parameter, Stage};
use crate::network::{Activation, Distance, Encoder, Input, Network, Output, Scorer};
use crate::numeric::{Random, Sparse};

struct Ddfl<'a> {
    likes: &'a Sparse,
    fans: Fans,
    config: Config,
    /// The metric's first.
    branches: Vec<Branch>,
    /// Each pre-trained branch's, and then the whole model's.
    phases: Vec<Phase>,
    /// The one in progress.
    phase: usize,
}

/// A stage, and the weights that turn its branches' outputs into a score.
struct Phase {
    stage: Stage,
    branches: Range<usize>,
    /// Ends with w. MeFL's d̂ = σ(w · z) is a distance, so its score's weights are −w.
    head: Tower,
    /// `[items, 1]`
    item_bias: Option<Parameter>,
}

/// Y by columns.
struct Fans {
    users: Sparse,
    /// `[items]`: the value of each column's entries.
    values: Vec<f32>,
}

impl Fans {
    fn new(likes: &Sparse, unit_length: bool) -> Self {
        let users = likes.transposed();
        let power = if unit_length { -0.5 } else { 0.0 };
        let value = |item| (users.row(item).len() as f32).powf(power);
        Self { values: (0..users.rows()).map(value).collect(), users }
    }

    fn columns(&self) -> Vec<Members<'_>> {
        let column = |(item, &value)| Members { indices: self.users.row(item), value };
        self.values.iter().enumerate().map(column).collect()
    }
}

impl<'a> Ddfl<'a> {
    fn new(examples: &'a Examples, config: Config, random: &mut Random) -> Self {
        let (likes, popularity) = (&examples.matrix, examples.fans());
        let fans = Fans::new(likes, config.unit_length);
        let branches: Vec<_> = config
            .branches
            .iter()
            .map(|own| Branch::new(own, &config, [likes, &fans.users], random))
            .collect();

        // Each item starts at its popularity, so that the towers need not learn it.
        let log_fans = |(item, _): (usize, _)| (popularity[item] / likes.rows() as f32).ln();
        let item_bias =
            Parameter::new("item bias", Array2::from_shape_fn((likes.columns(), 1), log_fans));
        let mut phase = |name, stage, range: Range<usize>, layers: &[usize]| {
            let inputs = branches[range.clone()].iter().map(|branch| branch.tower.outputs()).sum();
            let head =
                Tower::new(["head weights", "head bias"], inputs, layers, random).scoring(random);
            let meeting = branches[range.start].meeting;
            let head =
                head.signed(config.starts_signed(meeting), random).at_rate(meeting.tower_rate());
            Phase {
                stage: Stage { name, ..stage },
                branches: range,
                head,
                item_bias: config.has_item_bias.then(|| item_bias.clone()),
            }
        };
        let phases = match config.variant {
            Towers::Mefl => vec![phase("mefl", config.stage, 0..1, &[])],
            Towers::Mafl => vec![phase("mafl", config.stage, 0..1, &[])],
            Towers::Ddfl if config.pretrain => vec![
                phase("mefl", config.stage, 0..1, &[]),
                phase("mafl", config.stage, 1..2, &[]),
                phase("ddfl", config.joining, 0..2, &config.head),
            ],
            Towers::Ddfl => vec![phase("ddfl", config.stage, 0..2, &config.head)],
        };
        Self { likes, fans, config, branches, phases, phase: 0 }
    }

    /// The branches that this phase trains.
    fn active(&self) -> &[Branch] {
        &self.branches[self.phases[self.phase].branches.clone()]
    }

    /// Starts the last phase's head as the mean of the pre-trained branches' scores.
    fn join(&mut self) {
        let [metric, matcher, joined] = &mut self.phases[..] else { return };
        let own = [&metric.head.layers[0], &matcher.head.layers[0]];
        let weights = side_by_side(own.map(|layer| &layer.weights.values)) / 2.0;
        let bias = (&own[0].bias.values + &own[1].bias.values) / 2.0;
        joined.head.imitate(&weights, bias[[0, 0]]);
        if let (Some(joined), Some(one), Some(other)) =
            (&mut joined.item_bias, &metric.item_bias, &matcher.item_bias)
        {
            joined.values = (&one.values + &other.values) / 2.0;
        }
    }
}

impl Model for Ddfl<'_> {
    fn stages(&self) -> Vec<Stage> {
        self.phases.iter().map(|phase| phase.stage).collect()
    }

    fn enter(&mut self, stage: usize) {
        self.phase = stage;
        if stage + 1 == self.phases.len() {
            self.join();
        }
    }

    fn examples(&self) -> usize {
        self.likes.rows()
    }

    fn parameters(&mut self) -> Vec<&mut Parameter> {
        let Phase { branches, head, item_bias, .. } = &mut self.phases[self.phase];
        let branches = self.branches[branches.clone()].iter_mut().flat_map(Branch::parameters);
        branches.chain(head.parameters()).chain(item_bias).collect()
    }

    fn add_gradient(&mut self, batch: &[u32], random: &mut Random) -> f64 {
        self.step(batch, random)
    }

    /// A check runs the towers on every item for a tenth of the users, which on a large catalogue
    /// costs more than an epoch.
    fn checks(&self) -> usize {
        const AFFORDABLE_PAIRS: usize = 10_000_000;
        (AFFORDABLE_PAIRS / (self.likes.rows().div_ceil(10) * self.likes.columns())).clamp(1, 12)
    }

    fn network(&self) -> Network {
        let (phase, branches, columns) =
            (&self.phases[self.phase], self.active(), self.fans.columns());
        let gathered = |part: &dyn Fn(&Branch) -> Array2<f32>| {
            side_by_side(&branches.iter().map(part).collect::<Vec<_>>())
        };
        let (mut metric_width, mut distance) = (0, Distance::Vector);
        let (mut metric, mut matcher) = (Vec::new(), Vec::new());
        for branch in branches {
            match branch.meeting {
                Meeting::Metric(own) => {
                    (metric_width, distance, metric) =
                        (branch.width(), own, branch.tower.exported());
                }
                Meeting::Matcher => matcher = branch.tower.exported(),
            }
        }
        // MeFL's ŷ = 1 − d̂/α, and d̂ = 1 − σ(score).
        let gain = if self.config.variant == Towers::Mefl { 1.0 / self.config.alpha } else { 1.0 };
        Network {
            item_rows: gathered(&|branch| branch.items.forward(&columns).embeddings),
            item_bias: match &phase.item_bias {
                Some(bias) => bias.values.column(0).to_owned(),
                None => Array1::zeros(columns.len()),
            },
            encoder: Encoder::Sum {
                rows: Some(gathered(&|branch| branch.users.folded())),
                input: Input::Likes,
                unit_length: self.config.unit_length,
                bias: gathered(&|branch| branch.offset.values.clone()).row(0).to_owned(),
                activation: Activation::Identity,
                layers: Vec::new(),
            },
            scorer: Scorer::Towers {
                metric_width,
                distance,
                metric,
                matcher,
                head: phase.head.exported(),
            },
            user_rows: None,
            basis: None,
            output: Output { gain, offset: 1.0 - gain, ..Output::for_lists(Activation::Sigmoid) },
        }
    }

    fn start_from(&mut self, network: &Network) {
        self.resume(network);
    }

    /// A zero row is a point like any other, so its bias must put it under the worst of the real
    /// items. It is twice what an empty history and a sample of users need.
    fn unknown_item_bias(&self, network: &Network) -> f32 {
        let users = (0..self.likes.rows()).step_by(self.likes.rows().div_ceil(8));
        let histories = users.map(|user| History::of_likes(self.likes.row(user).iter().copied()));
        let histories: Vec<_> = histories.chain([History::default()]).collect();
        let known = (0..self.likes.columns() as u32).map(Some);
        let with_unknown: Vec<_> = known.chain([None]).collect();
        let scores = network.clone().renumbered(&with_unknown, &[], 0.0).scores(&histories);
        let gaps = &scores - &scores.slice(s![.., -1..]);
        2.0 * gaps.fold(-1.0, |least, &gap| gap.min(least))
    }
}

/// a ⊕ b ⊕ ..., row by row.
fn side_by_side<'a>(parts: impl IntoIterator<Item = &'a Array2<f32>> + Clone) -> Array2<f32> {
    let shape =
        parts.clone().into_iter().fold((0, 0), |all, part| (part.nrows(), all.1 + part.ncols()));
    let (mut joined, mut first) = (Array2::zeros(shape), 0);
    for part in parts {
        joined.slice_mut(s![.., first..first + part.ncols()]).assign(part);
        first += part.ncols();
    }
    joined
}

#[cfg(test)]
mod tests;
