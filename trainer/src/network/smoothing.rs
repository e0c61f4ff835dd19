//! Replacing the rows that few people support.
//!
//! Such a row is close to the sum of its few fans' tastes, which is how a file gives them away. In
//! its place goes the mean direction of the nearest rows that more people support.

use std::cmp::Reverse;

use ndarray::{Array2, ArrayRef2, Axis};
use rayon::prelude::*;

use super::Network;
use crate::numeric::{norm, product, row, scale_to};

/// How many rows are averaged.
const NEIGHBOURS: usize = 5;
/// The fewest rows that they are chosen from, and the most comparisons in all.
const FEWEST_SUPPORTED: usize = 32;
const MOST_COMPARISONS: usize = 1 << 29;

impl Network {
    /// Smooths the row of each learned item that fewer than `below` people like. Its neighbours are
    /// among those that half as many like. `likes` is 0 for an item that was not learned.
    pub fn smooth(&mut self, likes: &[u32], below: usize) {
        let below = u32::try_from(below).unwrap_or(u32::MAX);
        let learned = || (0..likes.len()).filter(|&item| likes[item] > 0);
        let thin: Vec<usize> = learned().filter(|&item| likes[item] < below).collect();
        let mut supported: Vec<usize> = learned().collect();
        if thin.is_empty() || supported.len() <= NEIGHBOURS {
            return;
        }
        supported.sort_by_key(|&item| Reverse(likes[item]));
        let enough = supported.partition_point(|&item| likes[item] >= below.div_ceil(2));
        supported.truncate(enough.min(MOST_COMPARISONS / thin.len()).max(FEWEST_SUPPORTED));

        let neighbours = nearest(&directions(&self.item_rows), &thin, &supported);
        for rows in self.item_tables() {
            let directions = directions(rows);
            for (&item, neighbours) in thin.iter().zip(&neighbours) {
                let sum = directions.select(Axis(0), neighbours).sum_axis(Axis(0));
                let scale = scale_to(norm(row(rows, item)), sum.dot(&sum).sqrt());
                rows.row_mut(item).assign(&(sum * scale));
            }
        }
    }
}

/// The rows at length 1.
fn directions(rows: &ArrayRef2<f32>) -> Array2<f32> {
    let scales = rows.pow2().sum_axis(Axis(1)).sqrt().mapv(|length| scale_to(1.0, length));
    &rows.view() * &scales.insert_axis(Axis(1))
}

/// For each of `items`, those of `others` that point most nearly its way, itself apart.
fn nearest(
    directions: &Array2<f32>,
    items: &[usize],
    others: &[usize],
) -> Vec<[usize; NEIGHBOURS]> {
    let of_others = directions.select(Axis(0), others);
    let of_piece = |items: &[usize]| {
        let cosines = product(&directions.select(Axis(0), items), &of_others.t());
        let best = |(at, &item): (usize, &usize)| {
            let mut best = [(f32::NEG_INFINITY, item); NEIGHBOURS];
            for (&cosine, &other) in row(&cosines, at).iter().zip(others) {
                if cosine > best[0].0 && other != item {
                    best[0] = (cosine, other);
                    best.sort_by(|a, b| a.0.total_cmp(&b.0));
                }
            }
            best.map(|(_, other)| other)
        };
        items.iter().enumerate().map(best).collect::<Vec<_>>()
    };
    items.par_chunks(128).flat_map_iter(of_piece).collect()
}

#[cfg(test)]
mod tests {
    use crate::models::ModelKind;
    use crate::models::fixtures::{dataset_of, network, tastes};

    #[test]
    fn a_thin_row_keeps_its_length_and_its_kind_and_loses_what_was_its_own() {
        let mut model =
            network(&dataset_of(tastes(150, 60)), ModelKind::Cdae, "--hidden 16").unwrap();
        let mut likes = vec![50; 60];
        (likes[0], likes[1]) = (4, 0);
        let before = model.item_rows.clone();
        let mut marked = model.clone();
        marked.item_rows[[0, 15]] += 0.02;
        [&mut model, &mut marked].into_iter().for_each(|own| own.smooth(&likes, 10));

        let (after, cosine) =
            (&model.item_rows, |a: ndarray::ArrayView1<f32>, b: ndarray::ArrayView1<f32>| {
                a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt()
            });
        assert!((1..60).all(|item| after.row(item) == before.row(item)) && after != before);
        assert!((after.row(0).pow2().sum() / before.row(0).pow2().sum() - 1.0).abs() < 1e-4);
        assert!(cosine(after.row(0), before.row(3)) > cosine(after.row(0), before.row(4)) + 0.3);
        assert!(cosine(after.row(0), marked.item_rows.row(0)) > 0.999_99);
    }
}
