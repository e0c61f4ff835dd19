//! A score as a weighted sum of terms.
//!
//! A few hundred people cannot teach thousands of rows, but they can teach a dozen numbers: how far
//! to trust each column of text, the sales, popularity, and what people had together.

mod tuning;

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::{Array1, s};
use serde::{Deserialize, Serialize};

pub(super) use self::tuning::{Shortlists, tune};
use crate::data::Link;
use crate::network::{Encoder, Network, Repeats, Scorer};

/// The weights of a model's terms, by name. A term that has none here keeps its prior.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Weights(pub BTreeMap<String, f32>);

/// Among the weights: what is left of a link's weight after each step.
const LINK_FADING: &str = "link fading";

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub name: String,
    /// Its weight until held-out users show a better one, and the least that it can have.
    pub prior: f32,
    pub least: f32,
    /// The share of that weight which it really gets.
    pub trust: f32,
    pub part: Part,
}

/// What a term adds to an item's score.
#[derive(Clone, Debug)]
pub(super) enum Part {
    /// The whole of row · query, for an encoder that cannot be taken apart. The other weights are
    /// kept in proportion to this one, which stays 1.
    Query,
    /// These dimensions of row · one of the history's sums, for an encoder that is linear.
    Rows {
        dimensions: Range<usize>,
        sum: usize,
    },
    /// `[items]`
    Bias(Array1<f32>),
    /// By source, and then target.
    Links(Vec<Link>),
    Repeats(Box<Repeats>),
}

/// A network, and terms that are added to it or that weigh its rows.
#[derive(Clone, Debug)]
pub(super) struct Terms {
    pub frame: Network,
    pub terms: Vec<Term>,
}

impl Term {
    pub fn new(name: &str, prior: f32, part: Part) -> Self {
        let least = if matches!(part, Part::Rows { .. }) { 0.0 } else { f32::MIN };
        Self { name: name.into(), prior, least, trust: 1.0, part }
    }

    /// Each name among some terms once, with its prior and its bound.
    pub fn union<'a>(terms: impl Iterator<Item = &'a Self>) -> Vec<&'a Self> {
        Vec::from_iter(BTreeMap::from_iter(terms.map(|term| (&term.name, term))).into_values())
    }

    pub fn not_below(self, least: f32) -> Self {
        Self { least, ..self }
    }
}

impl Weights {
    pub fn link_fading(&self) -> Option<f32> {
        self.0.get(LINK_FADING).copied()
    }

    fn of(&self, term: &Term) -> f32 {
        self.0.get(&term.name).copied().unwrap_or(term.trust * term.prior)
    }
}

/// Sorts links, and adds up those between the same two items.
pub(super) fn merge(links: &mut Vec<Link>) {
    links.sort_by_key(Link::ends);
    links.dedup_by(|later, kept| {
        let is_same = later.ends() == kept.ends();
        kept.weight += if is_same { later.weight } else { 0.0 };
        is_same
    });
    links.retain(|link| link.weight != 0.0);
}

impl Terms {
    /// A network with nothing to weigh.
    pub fn fixed(frame: Network) -> Self {
        Self { frame, terms: Vec::new() }
    }

    /// A fitted network taken apart, with every weight at 1.
    pub fn of_fitted(mut frame: Network) -> Self {
        let kept = frame.item_bias.mapv(|own| if own == Network::REJECTED { own } else { 0.0 });
        let bias = std::mem::replace(&mut frame.item_bias, kept) - &frame.item_bias;
        let mut terms = vec![
            Term::new("query", 1.0, Part::Query).not_below(0.1),
            Term::new("bias", 1.0, Part::Bias(bias)).not_below(0.3),
        ];
        if let Scorer::Dot { links } = &mut frame.scorer {
            terms.push(Term::new("links", 1.0, Part::Links(std::mem::take(links))).not_below(0.0));
        }
        if let Some(repeats) = frame.repeats().cloned() {
            set_repeats(&mut frame, repeats.scaled(0.0));
            terms.push(Term::new("repeats", 1.0, Part::Repeats(repeats.into())).not_below(0.0));
        }
        Self { frame, terms }
    }

    /// The network whose scores are the weighted sum.
    pub fn network(&self, weights: &Weights) -> Network {
        let mut network = self.frame.clone();
        if self.terms.is_empty() {
            return network;
        }
        // A block's rows take the root of its whole weight, and its gates share that among the sums.
        let mut blocks = BTreeMap::<(usize, usize), Vec<(usize, f32)>>::new();
        for term in &self.terms {
            let weight = weights.of(term);
            match (&term.part, &mut network.scorer) {
                (Part::Rows { dimensions, sum }, _) => {
                    let block = blocks.entry((dimensions.start, dimensions.end)).or_default();
                    block.push((*sum, weight.max(LEAST_ROW_WEIGHT)));
                }
                (Part::Bias(bias), _) => network.item_bias.scaled_add(weight, bias),
                (Part::Links(own), Scorer::Dot { links }) => {
                    links
                        .extend(own.iter().map(|own| Link { weight: weight * own.weight, ..*own }));
                }
                (Part::Repeats(own), _) => {
                    let sum = network.repeats().map(|so_far| so_far.plus(&own.scaled(weight)));
                    sum.into_iter().for_each(|sum| set_repeats(&mut network, sum));
                }
                _ => {}
            }
        }
        for ((start, end), sums) in blocks {
            let total: f32 = sums.iter().map(|own| own.1).sum();
            network.item_rows.slice_mut(s![.., start..end]).mapv_inplace(|x| x * total.sqrt());
            if let Encoder::Sequence(encoder) = &mut network.encoder {
                for (sum, weight) in sums {
                    encoder.sums[sum].gate.slice_mut(s![start..end]).fill(weight / total);
                }
            }
        }
        if let Scorer::Dot { links } = &mut network.scorer {
            links.retain(|link| !self.frame.is_rejected(link.target as usize));
            merge(links);
        }
        for item in (0..network.item_bias.len()).filter(|&item| self.frame.is_rejected(item)) {
            network.item_bias[item] = Network::REJECTED;
            network.item_rows.row_mut(item).fill(0.0);
        }
        with_fading(network, weights.link_fading())
    }
}

/// Rows that a list hardly needs still serve dislikes, `similar` and the index.
const LEAST_ROW_WEIGHT: f32 = 0.02;

fn with_fading(mut network: Network, fading: Option<f32>) -> Network {
    if let (Encoder::Sequence(encoder), Some(fading)) = (&mut network.encoder, fading) {
        encoder.link_decay = fading;
    }
    network
}

fn set_repeats(network: &mut Network, repeats: Repeats) {
    if let Encoder::Sequence(encoder) = &mut network.encoder {
        encoder.repeats = Some(repeats);
    }
}

impl Repeats {
    fn scaled(&self, factor: f32) -> Self {
        Self {
            by_count_and_age: self.by_count_and_age.map(|row| row.map(|x| factor * x)),
            by_span: self.by_span.map(|x| factor * x),
            habits: self.habits.as_ref().map(|habits| habits * factor),
            taste_share: self.taste_share,
        }
    }

    fn plus(&self, other: &Self) -> Self {
        let mut sum = self.clone();
        let own = sum.by_count_and_age.as_flattened_mut().iter_mut().chain(&mut sum.by_span);
        let added = other.by_count_and_age.as_flattened().iter().chain(&other.by_span);
        own.zip(added).for_each(|(own, added)| *own += added);
        sum.habits.iter_mut().zip(&other.habits).for_each(|(own, added)| *own += added);
        sum
    }
}
