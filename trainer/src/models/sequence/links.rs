//! Directed links:  score_t += n^−¼ Σ μ^age_s w_st  over the items s of the history.

use ndarray::arr2;

use super::config::Config;
use super::successors;
use crate::data::{Examples, Timeline};
use crate::learn::Parameter;
use crate::models::cdae::{LINK_GAIN, neighbours};
use crate::models::links::Links;
use crate::numeric::{flat, flat_mut, sigmoid};

/// Where μ starts, and its limit, since a device works through every link that has not faded.
const FIRST_DECAY: f32 = 0.5;
const MOST_DECAY: f32 = 0.85;
/// A file holds μ^age in 255ths, so a device applies no link that has faded to less than this.
const FAINTEST: f32 = 0.5 / 255.0;
/// The share of its pair's log lift at which a link starts, under an L2 weight of 1.
const LINK_START: f32 = 0.4;
/// How many more people a link needs for each unit of user noise.
const NOISE_PEOPLE: f32 = 10.0;

/// The links, and how they fade.
pub(super) struct FadingLinks {
    pub links: Links,
    /// `[1, 1]`: the logit of μ's share of its limit.
    decay: Parameter,
}

/// One use of a link, which adds `factor` × its weight to a score.
#[derive(Clone, Copy)]
pub(super) struct LinkTerm {
    /// The place of the score.
    pub score: u32,
    pub link: u32,
    pub factor: f32,
    /// The age of the link's source.
    pub age: u8,
}

impl FadingLinks {
    /// A log without order has no successors, and gets CDAE's links.
    pub fn choose(
        examples: &Examples,
        timeline: &Timeline,
        popularity: &[f32],
        config: &Config,
    ) -> Self {
        let (items, count) = (timeline.items(), config.links);
        Self::new(match count {
            0 => Links::new(&[], items, 0.0, 0.0),
            _ if timeline.has_order() => {
                let people = examples.min_users + (NOISE_PEOPLE * config.user_noise) as u32;
                let found = successors::find(timeline, popularity, count, people, examples.blur);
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

    /// μ^age, for each age at which a device applies links.
    pub fn fades(&self) -> Vec<f32> {
        let decay = self.decay();
        std::iter::successors(Some(1.0), |fade| Some(fade * decay).filter(|&own| own >= FAINTEST))
            .collect()
    }

    /// Adds each term to its score.
    pub fn forward(&self, terms: &[LinkTerm], scores: &mut [f32]) {
        let weights = flat(&self.links.weights.values);
        for term in terms {
            scores[term.score as usize] += term.factor * weights[term.link as usize];
        }
    }

    /// Adds the gradient, from each term with its ∂loss/∂score.
    pub fn backward<'a>(&mut self, terms: impl Iterator<Item = (&'a LinkTerm, f32)>) {
        let Parameter { values, gradient, .. } = &mut self.links.weights;
        let (weights, gradient, mut by_log_decay) = (flat(values), flat_mut(gradient), 0.0);
        for (term, by_score) in terms {
            gradient[term.link as usize] += term.factor * by_score;
            by_log_decay +=
                f32::from(term.age) * term.factor * weights[term.link as usize] * by_score;
        }
        self.decay.gradient += by_log_decay * (1.0 - self.decay() / MOST_DECAY);
    }
}
