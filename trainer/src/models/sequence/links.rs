//! Directed links:  score_t += n^−¼ Σ μ^age_s w_st  over the items s of the history.

use ndarray::Array2;
use rayon::prelude::*;

use crate::data::{Examples, Occurrence, Timeline};
use crate::learn::Parameter;
use crate::models::cdae::{LINK_GAIN, neighbours};
use crate::network::Link;
use crate::numeric::{Blur, Sparse, Total, flat, flat_mut};

/// μ: what is left of a link after each step.
pub(super) const FADE: f32 = 0.4;
/// A file holds μ^age in 255ths, so a device applies no link that has faded to less than this.
pub(super) const FAINTEST: f32 = 0.5 / 255.0;
/// The most successors of one item.
const MOST_FROM_ONE: usize = 32;
/// Two steps with more pairs than this between them say too little about any one pair.
const MOST_PAIRS: usize = 1 << 18;

/// A fixed set of links, with weights to train.
pub(super) struct Links {
    /// Sources × targets.
    graph: Sparse,
    /// `[links, 1]`, in the graph's order.
    pub weights: Parameter,
}

/// A link that adds `factor` × its weight to a candidate's score.
#[derive(Clone, Copy)]
pub(super) struct Lift {
    pub candidate: u32,
    pub link: u32,
    pub factor: f32,
}

impl Links {
    /// Up to `count` links that `min_users` people support. A log without order has no successors,
    /// and gets CDAE's links.
    pub fn choose(examples: &Examples, timeline: &Timeline, count: usize) -> Self {
        let (items, has_order) = (timeline.items(), timeline.has_order());
        match count {
            0 => Self::new(&[], items, 0.0),
            _ if has_order => {
                Self::of_successors(timeline, count, examples.min_users, examples.blur)
            }
            _ => Self::new(&neighbours::find(examples, count), items, LINK_GAIN),
        }
    }

    /// The `count` pairs in which the target most clearly follows the source, among those that
    /// `min_users` people had one step apart.
    pub fn of_successors(timeline: &Timeline, count: usize, min_users: u32, blur: Blur) -> Self {
        let mut found = successors(timeline, min_users, blur);
        keep_strongest(&mut found, count);
        found.sort_unstable_by_key(|link| (link.source, link.target));
        let Self { graph, weights } = Self::new(&found, timeline.items(), 0.0);
        Self { graph, weights: weights.penalised(1.0, 0.0).at_rate(1.0) }
    }

    /// `links` are sorted by source, then target, and start at `gain` times their weights.
    fn new(links: &[Link], items: usize, gain: f32) -> Self {
        let mut graph = Sparse::with_capacity(items, links.len(), false);
        let mut rest = links.iter().peekable();
        for source in 0..items as u32 {
            let own = std::iter::from_fn(|| rest.next_if(|link| link.source == source));
            graph.push_row(own.map(|link| (link.target, 1.0)));
        }
        let weights = Array2::from_shape_fn((links.len(), 1), |(at, _)| gain * links[at].weight);
        Self { graph, weights: Parameter::new("links", weights).at_rate(0.3) }
    }

    /// The number and the target of each link from an item.
    #[inline]
    pub fn from(&self, source: u32) -> impl Iterator<Item = (u32, u32)> {
        let first = self.graph.span(source as usize).start as u32;
        (first..).zip(self.graph.row(source as usize).iter().copied())
    }

    /// The links as they now stand.
    pub fn list(&self) -> Vec<Link> {
        let weights = flat(&self.weights.values);
        let from = |source| {
            self.from(source).map(move |(at, target)| Link {
                source,
                target,
                weight: weights[at as usize],
            })
        };
        (0..self.graph.rows() as u32).flat_map(from).collect()
    }

    /// Takes over the weights of those earlier links that were chosen again.
    pub fn start_from(&mut self, old: &[Link]) {
        let ends = |link: &Link| (link.source, link.target);
        for (link, weight) in self.list().iter().zip(&mut self.weights.values) {
            if let Ok(at) = old.binary_search_by_key(&ends(link), ends) {
                *weight = old[at].weight;
            }
        }
    }

    /// Adds each lift to its candidate's score.
    pub fn forward(&self, lifts: &[Lift], scores: &mut [f32]) {
        let weights = flat(&self.weights.values);
        for lift in lifts {
            scores[lift.candidate as usize] += lift.factor * weights[lift.link as usize];
        }
    }

    /// Adds the gradient, from each candidate's ∂loss/∂score.
    pub fn backward(&mut self, lifts: &[Lift], by_score: &[f32]) {
        let gradient = flat_mut(&mut self.weights.gradient);
        for lift in lifts {
            gradient[lift.link as usize] += lift.factor * by_score[lift.candidate as usize];
        }
    }
}

fn keep_strongest(links: &mut Vec<Link>, count: usize) {
    let ends = |link: &Link| (link.source, link.target);
    links.sort_unstable_by(|a, b| b.weight.total_cmp(&a.weight).then(ends(a).cmp(&ends(b))));
    links.truncate(count);
}

/// A user, and one of their steps.
type Step<'a> = (u32, &'a [Occurrence]);

/// Each item's likeliest successors, weighted by the evidence that they follow it more often than
/// their popularity explains.
fn successors(timeline: &Timeline, min_users: u32, blur: Blur) -> Vec<Link> {
    let mut next_steps: Vec<Vec<Step>> = vec![Vec::new(); timeline.items()];
    // For each item: how many pairs it is the target of.
    let mut as_target = vec![0.0_f64; timeline.items()];
    for user in 0..timeline.users() {
        let pairs = timeline.steps(user).zip(timeline.steps(user).skip(1));
        for (before, after) in pairs.filter(|(a, b)| a.len() * b.len() <= MOST_PAIRS) {
            before.iter().for_each(|had| next_steps[had.item as usize].push((user as u32, after)));
            after.iter().for_each(|had| as_target[had.item as usize] += before.len() as f64);
        }
    }
    let pairs: f64 = as_target.iter().sum();

    // For each target: how many people had it next, and the last of them.
    const NOBODY: (u32, u32) = (0, u32::MAX);
    let from = |people: &mut Vec<(u32, u32)>, (source, steps): (usize, &Vec<Step>)| {
        let mut targets = Vec::new();
        for (user, had) in
            steps.iter().flat_map(|&(user, step)| step.iter().map(move |had| (user, had)))
        {
            let (count, last) = &mut people[had.item as usize];
            targets.extend((*count == 0).then_some(had.item));
            *count += u32::from(std::mem::replace(last, user) != user);
        }
        let share = steps.iter().map(|(_, step)| step.len()).sum::<usize>() as f64 / pairs;
        let link = |target: u32| {
            let count = std::mem::replace(&mut people[target as usize], NOBODY).0;
            let seen = blur.support(Total::Pair(source as u32, target), count, min_users)?;
            let expected = (share * as_target[target as usize]) as f32;
            (seen > expected && target as usize != source).then(|| {
                // The log-likelihood ratio of a Poisson count.
                let weight = seen * (seen / expected).ln() - seen + expected;
                Link { source: source as u32, target, weight }
            })
        };
        let mut links = targets.into_iter().filter_map(link).collect();
        keep_strongest(&mut links, MOST_FROM_ONE);
        links.shrink_to_fit();
        links
    };
    let nobody_yet = || vec![NOBODY; timeline.items()];
    next_steps.par_iter().enumerate().map_init(nobody_yet, from).flatten_iter().collect()
}
