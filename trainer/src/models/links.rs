//! Item-to-item links in training: a fixed set, with weights to learn.

use std::ops::Range;

use ndarray::Array2;

use crate::learn::Parameter;
use crate::network::Link;
use crate::numeric::Sparse;

pub(super) struct Links {
    /// Sources × targets.
    graph: Sparse,
    /// `[links, 1]`, in the graph's order.
    pub weights: Parameter,
}

impl Links {
    /// `links` are sorted by source, then target. They start at `gain` times their weights, and
    /// take `rate` of the learning rate.
    pub fn new(links: &[Link], items: usize, gain: f32, rate: f32) -> Self {
        let mut graph = Sparse::with_capacity(items, links.len(), false);
        let mut rest = links.iter().peekable();
        for source in 0..items as u32 {
            let own = std::iter::from_fn(|| rest.next_if(|link| link.source == source));
            graph.push_row(own.map(|link| (link.target, 1.0)));
        }
        let weights = Array2::from_shape_fn((links.len(), 1), |(at, _)| gain * links[at].weight);
        Self { graph, weights: Parameter::new("links", weights).at_rate(rate).of_items() }
    }

    /// The numbers of the links from an item.
    #[inline]
    pub fn span(&self, source: u32) -> Range<usize> {
        self.graph.span(source as usize)
    }

    /// The number and the target of each link from an item.
    #[inline]
    pub fn from(&self, source: u32) -> impl Iterator<Item = (usize, u32)> {
        self.span(source).zip(self.graph.row(source as usize).iter().copied())
    }

    /// The links as they now stand.
    pub fn list(&self) -> Vec<Link> {
        let from = |source| {
            let link =
                move |(at, target)| Link { source, target, weight: self.weights.values[[at, 0]] };
            self.from(source).map(link)
        };
        (0..self.graph.rows() as u32).flat_map(from).collect()
    }

    /// Takes over the weights of those earlier links that were chosen again. The others may have
    /// lost the people who supported them.
    pub fn start_from(&mut self, old: &[Link]) {
        for (link, weight) in self.list().iter().zip(&mut self.weights.values) {
            if let Ok(at) = old.binary_search_by_key(&link.ends(), Link::ends) {
                *weight = old[at].weight;
            }
        }
    }
}
