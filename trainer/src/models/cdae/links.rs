//! Neighbour links in training:  score_t += n^−¼ Σ w_st  over the n items s of the input.
//!
//! Both passes use a table with a place for every item, of which a user touches only the places
//! that links reach or that are scored. So the work does not grow with the catalogue.

use rayon::prelude::*;

use super::negatives::Tile;
use super::visit::Visit;
use crate::models::links::Links;
use crate::numeric::{add_scaled, flat, flat_mut, row};

/// Adds what the links from the `shown` items give each item's score.
pub(super) fn add_sums(links: &Links, shown: &[u32], sums: &mut [f32]) {
    let (weights, scale) = (flat(&links.weights.values), scale(shown));
    for &source in shown {
        links.from(source).for_each(|(at, target)| sums[target as usize] += scale * weights[at]);
    }
}

/// The sums of these `items`, which rise. Leaves the table all zeros.
pub(super) fn take_sums(links: &Links, shown: &[u32], sums: &mut [f32], items: &[u32]) -> Vec<f32> {
    if items.len() == sums.len() {
        let all = sums.to_vec();
        sums.fill(0.0);
        return all;
    }
    let taken = items.iter().map(|&item| sums[item as usize]).collect();
    for &source in shown {
        links.from(source).for_each(|(_, target)| sums[target as usize] = 0.0);
    }
    taken
}

/// Adds the weights' gradient, from the slopes of every score of the batch.
pub(super) fn add_gradient(links: &mut Links, visits: &[Visit], tiles: &[Tile], items: usize) {
    // The slope at the target of each link that a user's input starts.
    let reached = |slopes: &mut Vec<f32>, (place, visit): (usize, &Visit)| {
        for tile in tiles {
            let (own, first) = (row(&tile.slopes, place), tile.items[0] as usize);
            if tile.items[own.len() - 1] as usize - first < own.len() {
                slopes[first..][..own.len()].copy_from_slice(own);
            } else {
                tile.items.iter().zip(own).for_each(|(&item, &own)| slopes[item as usize] = own);
            }
        }
        visit.outputs.iter().for_each(|&(item, slope)| slopes[item as usize] += slope);
        let mut reached = Vec::new();
        for &source in &visit.shown {
            reached.extend(links.from(source).map(|(_, target)| slopes[target as usize]));
        }
        visit.outputs.iter().for_each(|&(item, _)| slopes[item as usize] = 0.0);
        reached
    };
    let reached: Vec<Vec<f32>> =
        visits.par_iter().enumerate().map_init(|| vec![0.0; items], reached).collect();
    for (visit, reached) in visits.iter().zip(&reached) {
        let (mut rest, scale) = (&reached[..], scale(&visit.shown));
        for &source in &visit.shown {
            let span = links.span(source);
            let own = rest.split_off(..span.len()).expect("a slope for each link");
            add_scaled(&mut flat_mut(&mut links.weights.gradient)[span], scale, own);
        }
    }
}

/// n^−¼
fn scale(shown: &[u32]) -> f32 {
    1.0 / (shown.len() as f32).sqrt().sqrt()
}
