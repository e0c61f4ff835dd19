//! Neighbour links in training:  score_t += n^−¼ Σ w_st  over the n items s of the input.

use ndarray::Array2;
use rayon::prelude::*;

use super::negatives::Tile;
use super::visit::Visit;
use crate::learn::Parameter;
use crate::network::Link;
use crate::numeric::{Sparse, places};
use crate::numeric::{add_scaled, flat, flat_mut, row};

/// Of some items, those that links reach: each one's place among them, and its slot.
pub(super) type Targets = Vec<(u32, u32)>;

/// A fixed set of links, with weights to train.
pub(super) struct Links {
    /// Sources × slots. Only items that are targets have a slot, so the work for a user does not
    /// grow with the catalogue.
    graph: Sparse,
    /// `[slots]`: each slot's item.
    targets: Vec<u32>,
    /// `[items]`: each item's slot. All other items share a spare one, which no link reaches.
    slots: Vec<u32>,
    /// `[links, 1]`, in the graph's order.
    pub weights: Parameter,
}

impl Links {
    /// `links` are sorted by source, then target.
    pub fn new(links: &[Link], items: usize) -> Self {
        let mut targets: Vec<u32> = links.iter().map(|link| link.target).collect();
        targets.sort_unstable();
        targets.dedup();
        let spare = targets.len() as u32;
        let slots: Vec<u32> =
            places(&targets, items).iter().map(|slot| slot.unwrap_or(spare)).collect();
        let mut graph = Sparse::with_capacity(targets.len(), links.len(), false);
        let mut rest = links.iter().peekable();
        for source in 0..items as u32 {
            let own = std::iter::from_fn(|| rest.next_if(|link| link.source == source));
            graph.push_row(own.map(|link| (slots[link.target as usize], 1.0)));
        }
        let weights = Array2::from_shape_fn((links.len(), 1), |(at, _)| links[at].weight);
        Self { graph, targets, slots, weights: Parameter::new("links", weights) }
    }

    /// The links as they now stand.
    pub fn list(&self) -> Vec<Link> {
        let ends = (0..self.graph.rows()).flat_map(|source| {
            self.graph
                .row(source)
                .iter()
                .map(move |&slot| (source as u32, self.targets[slot as usize]))
        });
        let link = |((source, target), &weight)| Link { source, target, weight };
        ends.zip(flat(&self.weights.values)).map(link).collect()
    }

    /// Where [`Self::forward`] puts this item's sum.
    #[inline]
    pub fn slot(&self, item: u32) -> usize {
        self.slots[item as usize] as usize
    }

    pub fn targets_among(&self, items: &[u32]) -> Targets {
        let slots = (0..).zip(items.iter().map(|&item| self.slot(item) as u32));
        slots.filter(|&(_, slot)| (slot as usize) < self.targets.len()).collect()
    }

    /// `[slots + 1]`: what the links from these items add to each score.
    pub fn forward(&self, shown: &[u32]) -> Vec<f32> {
        let (weights, scale) = (flat(&self.weights.values), scale(shown));
        let mut sums = vec![0.0; self.targets.len() + 1];
        for source in shown.iter().map(|&source| source as usize) {
            for (&slot, weight) in
                self.graph.row(source).iter().zip(&weights[self.graph.span(source)])
            {
                sums[slot as usize] += scale * weight;
            }
        }
        sums
    }

    /// Adds the weights' gradient, from the slopes of every score of the batch.
    pub fn backward(&mut self, visits: &[Visit], tiles: &[Tile]) {
        const USERS_TOGETHER: usize = 32;
        let piece = |(index, visits): (usize, &[Visit])| {
            let mut gradient = vec![0.0; self.graph.len()];
            let mut slopes = vec![0.0; self.targets.len() + 1];
            for (place, visit) in (index * USERS_TOGETHER..).zip(visits) {
                slopes.fill(0.0);
                for (all, targets) in tiles.iter().filter_map(|tile| tile.linked.as_ref()) {
                    let own = row(all, place);
                    for &(column, slot) in targets {
                        slopes[slot as usize] = own[column as usize];
                    }
                }
                visit.outputs.iter().for_each(|&(item, slope)| slopes[self.slot(item)] += slope);
                let scale = scale(&visit.shown);
                for source in visit.shown.iter().map(|&source| source as usize) {
                    let own = &mut gradient[self.graph.span(source)];
                    for (&slot, gradient) in self.graph.row(source).iter().zip(own) {
                        *gradient += scale * slopes[slot as usize];
                    }
                }
            }
            gradient
        };
        let pieces: Vec<_> = visits.par_chunks(USERS_TOGETHER).enumerate().map(piece).collect();
        pieces
            .iter()
            .for_each(|piece| add_scaled(flat_mut(&mut self.weights.gradient), 1.0, piece));
    }
}

/// n^−¼
fn scale(shown: &[u32]) -> f32 {
    1.0 / (shown.len() as f32).sqrt().sqrt()
}
