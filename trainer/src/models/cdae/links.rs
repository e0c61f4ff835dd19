//! Neighbour links in training:  score_t += n^−¼ Σ w_st  over the n items s of the input.

use rayon::prelude::*;

use super::negatives::Tile;
use super::visit::Visit;
use crate::models::links::Links;
use crate::numeric::{add_scaled, flat, flat_mut, places, row};

/// Of some items, those that links reach: each one's place among them, and its slot.
pub(super) type Targets = Vec<(u32, u32)>;

/// The links, with their targets numbered by *slot*. Only targets have one, so the work for a user
/// does not grow with the catalogue.
pub(super) struct Neighbours {
    pub links: Links,
    /// How many slots there are.
    targets: usize,
    /// `[items]`: each item's slot. All other items share a spare one, which no link reaches.
    slots: Vec<u32>,
    /// `[links]`: the slot of each link's target.
    reached: Vec<u32>,
}

impl Neighbours {
    pub fn new(links: Links, items: usize) -> Self {
        let reached: Vec<u32> = links.list().iter().map(|link| link.target).collect();
        let mut targets = reached.clone();
        targets.sort_unstable();
        targets.dedup();
        let spare = targets.len() as u32;
        let slots: Vec<u32> =
            places(&targets, items).iter().map(|slot| slot.unwrap_or(spare)).collect();
        let reached = reached.iter().map(|&target| slots[target as usize]).collect();
        Self { links, targets: targets.len(), slots, reached }
    }

    /// Where [`Self::forward`] puts this item's sum.
    #[inline]
    pub fn slot(&self, item: u32) -> usize {
        self.slots[item as usize] as usize
    }

    pub fn targets_among(&self, items: &[u32]) -> Targets {
        let slots = (0..).zip(items.iter().map(|&item| self.slot(item) as u32));
        slots.filter(|&(_, slot)| (slot as usize) < self.targets).collect()
    }

    /// `[slots + 1]`: what the links from these items add to each score.
    pub fn forward(&self, shown: &[u32]) -> Vec<f32> {
        let (weights, scale) = (flat(&self.links.weights.values), scale(shown));
        let mut sums = vec![0.0; self.targets + 1];
        for span in shown.iter().map(|&source| self.links.span(source)) {
            for (&slot, weight) in self.reached[span.clone()].iter().zip(&weights[span]) {
                sums[slot as usize] += scale * weight;
            }
        }
        sums
    }

    /// Adds the weights' gradient, from the slopes of every score of the batch.
    pub fn backward(&mut self, visits: &[Visit], tiles: &[Tile]) {
        const USERS_TOGETHER: usize = 32;
        let piece = |(index, visits): (usize, &[Visit])| {
            let mut gradient = vec![0.0; self.reached.len()];
            let mut slopes = vec![0.0; self.targets + 1];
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
                for span in visit.shown.iter().map(|&source| self.links.span(source)) {
                    for (&slot, gradient) in
                        self.reached[span.clone()].iter().zip(&mut gradient[span])
                    {
                        *gradient += scale * slopes[slot as usize];
                    }
                }
            }
            gradient
        };
        let pieces: Vec<_> = visits.par_chunks(USERS_TOGETHER).enumerate().map(piece).collect();
        pieces
            .iter()
            .for_each(|piece| add_scaled(flat_mut(&mut self.links.weights.gradient), 1.0, piece));
    }
}

/// n^−¼
fn scale(shown: &[u32]) -> f32 {
    1.0 / (shown.len() as f32).sqrt().sqrt()
}
