//! Directed links:  score_t += n^−¼ Σ μ^age_s w_st  over the items s of the history.
//!
//! Each item of a shard has a running sum of the links that reach it, so a step costs only its own
//! links. The sums are not faded at each step: later links are added with greater weights instead.

use ndarray::arr2;

use super::config::Config;
use super::plan::Plan;
use super::successors;
use super::sums::fade;
use crate::data::{Examples, Timeline};
use crate::learn::{Parameter, links_under};
use crate::models::cdae::{LINK_GAIN, neighbours};
use crate::models::links::Links;
use crate::numeric::{add_scaled, flat, flat_mut, sigmoid, vectorised};

/// Where μ starts, and its limit, since a device works through every link that has not faded.
const FIRST_DECAY: f32 = 0.5;
const MOST_DECAY: f32 = 0.85;
/// A device applies no link that has faded to less than this, which would hardly change a list.
/// The running sums cannot end a link, so within a shard training keeps that tail.
pub(super) const FAINTEST: f32 = 1.0 / 16.0;
/// The share of its pair's log lift at which a link starts, under an L2 weight of 1.
const LINK_START: f32 = 0.4;

/// The links, and how they fade.
pub(super) struct FadingLinks {
    pub links: Links,
    /// `[1, 1]`: the logit of μ's share of its limit.
    decay: Parameter,
}

/// One instruction for the running sums. Steps count from any start that a history keeps to.
#[derive(Clone, Copy)]
pub(super) enum LinkOp {
    /// Multiplies every sum. 0 starts a new history.
    Fade(f32),
    /// Adds this multiple of the links from an item that was had at this step.
    Add { source: u32, weight: f32, step: f32 },
    /// Adds this multiple of the sums to the scores of a prediction whose history ends at this step.
    Emit { prediction: usize, weight: f32, step: f32 },
}

/// A shard's part of the gradient.
#[derive(Default)]
pub(super) struct Slopes {
    by_link: Vec<(u32, f32)>,
    by_log_decay: f32,
}

impl FadingLinks {
    /// A log without order has no successors, and gets CDAE's links.
    pub fn choose(
        examples: &Examples,
        timeline: &Timeline,
        popularity: &[f32],
        config: &Config,
    ) -> Self {
        let (items, count) = (timeline.items(), links_under(config.links, config.user_noise));
        Self::new(match count {
            0 => Links::new(&[], items, 0.0, 0.0),
            _ if timeline.has_order() => {
                let found = successors::find(
                    timeline,
                    popularity,
                    count,
                    examples.min_users,
                    examples.blur,
                );
                let mut links = Links::new(&found, items, LINK_START / config.link_l2, 1.0);
                links.weights.l2 = config.link_l2;
                links
            }
            _ => Links::new(&neighbours::find(examples, count), items, LINK_GAIN, 0.3),
        })
    }

    pub fn new(links: Links) -> Self {
        let decay = Parameter::zeros("link decay", (1, 1)).at_rate(0.5);
        let mut own = Self { links, decay };
        own.set_decay(FIRST_DECAY);
        own
    }

    pub fn parameters(&mut self) -> [&mut Parameter; 2] {
        [&mut self.links.weights, &mut self.decay]
    }

    /// μ: what is left of a link after each step.
    pub fn decay(&self) -> f32 {
        MOST_DECAY * sigmoid(self.decay.values[[0, 0]])
    }

    pub fn set_decay(&mut self, decay: f32) {
        let share = (decay / MOST_DECAY).clamp(1e-4, 1.0 - 1e-4);
        self.decay.values = arr2(&[[(share / (1.0 - share)).ln()]]);
    }

    /// The greatest age at which a device applies links.
    pub fn memory(&self) -> u32 {
        (FAINTEST.ln() / self.decay().ln()) as u32
    }

    pub fn add_gradient(&mut self, slopes: &Slopes) {
        let gradient = flat_mut(&mut self.links.weights.gradient);
        slopes.by_link.iter().for_each(|&(link, slope)| gradient[link as usize] += slope);
        self.decay.gradient += slopes.by_log_decay * (1.0 - self.decay() / MOST_DECAY);
    }
}

vectorised! {
    /// Adds the links to the scores of the pool, `[predictions, pool]`, and of the candidates.
    pub(super) fn forward(links: &Links, plan: &Plan, pool: &mut [f32], exact: &mut [f32]) {
        // The first sum is a spare one, for the items that the shard never scores.
        let (weights, mut sums) = (flat(&links.weights.values), vec![0.0; plan.items.len() + 1]);
        let columns = plan.corrections.len();
        for &op in &plan.link_ops {
            match op {
                LinkOp::Fade(factor) => fade(&mut sums, factor),
                LinkOp::Add { source, weight, .. } => {
                    for (link, target) in links.from(source) {
                        sums[plan.slots[target as usize] as usize] += weight * weights[link];
                    }
                }
                LinkOp::Emit { prediction, weight, .. } => {
                    add_scaled(&mut pool[prediction * columns..][..columns], weight, &sums[1..]);
                    for at in plan.predictions[prediction].candidates.clone() {
                        exact[at] += weight * sums[plan.candidates[at].slot as usize + 1];
                    }
                }
            }
        }
    }
}

vectorised! {
    /// The backward pass of [`forward`], from ∂loss/∂score.
    pub(super) fn backward(links: &Links, plan: &Plan, pool: &[f32], exact: &[f32]) -> Slopes {
        let (weights, mut slopes) = (flat(&links.weights.values), Slopes::default());
        // ∂loss/∂sum, and the same with each prediction's part multiplied by its newest step.
        let [mut by_sums, mut timed] = [(); 2].map(|()| vec![0.0; plan.items.len() + 1]);
        let columns = plan.corrections.len();
        for &op in plan.link_ops.iter().rev() {
            match op {
                LinkOp::Fade(factor) => {
                    fade(&mut by_sums, factor);
                    fade(&mut timed, factor);
                }
                LinkOp::Add { source, weight, step } => {
                    let mut by_log_decay = 0.0;
                    slopes.by_link.extend(links.from(source).map(|(link, target)| {
                        let slot = plan.slots[target as usize] as usize;
                        by_log_decay += weights[link] * (timed[slot] - step * by_sums[slot]);
                        (link as u32, weight * by_sums[slot])
                    }));
                    slopes.by_log_decay += weight * by_log_decay;
                }
                LinkOp::Emit { prediction, weight, step } => {
                    for (sums, weight) in [(&mut by_sums, weight), (&mut timed, weight * step)] {
                        add_scaled(&mut sums[1..], weight, &pool[prediction * columns..][..columns]);
                        for at in plan.predictions[prediction].candidates.clone() {
                            sums[plan.candidates[at].slot as usize + 1] += weight * exact[at];
                        }
                    }
                }
            }
        }
        slopes
    }
}
