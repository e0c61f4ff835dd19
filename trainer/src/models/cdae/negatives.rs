//! Scoring a whole batch against shared negatives, by matrix products on tiles of items.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, CowArray, s};
use rayon::prelude::*;

use super::Cdae;
use super::loss::MASKED;
use super::visit::Visit;
use crate::numeric::{add_product, add_rows, add_scaled, flat, flat_mut};

/// Items in a tile: its scores for a batch stay in the second-level cache, and their rows
/// are not a power of two apart, which would crowd a few of its sets.
const TILE: usize = 240;

/// One tile's share of the backward pass.
pub(super) struct Tile<'a> {
    pub items: &'a [u32],
    /// `[batch, items]`: ∂loss/∂score.
    pub slopes: Array2<f32>,
    /// `[batch, width]`: ∂loss/∂z.
    pub back: Array2<f32>,
    /// `[items]`: ∂loss/∂b'.
    by_bias: Vec<f32>,
    pub loss: f64,
}

impl Cdae<'_> {
    /// Adds the gradients of W' and b' for `items` (rising) as negatives of every user who lacks
    /// them, weighted to stand for the whole catalogue.
    pub(super) fn add_negatives<'a>(
        &mut self,
        items: &'a [u32],
        visits: &[Visit],
        hidden: &Array2<f32>,
    ) -> Vec<Tile<'a>> {
        // Set aside, so that tiles can write to it while they read the rest of the model.
        let mut gradient = std::mem::take(&mut self.decoder.gradient);
        let mut rest = gradient.view_mut();
        let mut bands = Vec::new();
        for items in items.chunks(TILE) {
            let first = self.likes.columns() - rest.nrows();
            let band;
            (band, rest) = rest.split_at(Axis(0), items[items.len() - 1] as usize + 1 - first);
            bands.push((items, first, band));
        }
        let weight = self.likes.columns() as f32 / items.len() as f32;
        let tiles: Vec<Tile> = (bands.into_par_iter().enumerate())
            .map(|(index, (items, first, band))| {
                self.tile((index * TILE, items), weight, visits, hidden.view(), (first, band))
            })
            .collect();
        self.decoder.gradient = gradient;
        self.decoder.touch(items.iter().copied());
        for (&item, by_bias) in tiles.iter().flat_map(|tile| tile.items.iter().zip(&tile.by_bias)) {
            self.item_bias.gradient_row(item)[0] += by_bias;
        }
        tiles
    }

    /// `items` are the negatives from place `start` on. `band` holds the gradients of W' from row `first`
    /// to the tile's last item.
    fn tile<'a>(
        &self,
        (start, items): (usize, &'a [u32]),
        weight: f32,
        visits: &[Visit],
        hidden: ArrayView2<f32>,
        (first, mut band): (usize, ArrayViewMut2<f32>),
    ) -> Tile<'a> {
        let numbers: Vec<usize> = items.iter().map(|&item| item as usize).collect();
        let is_run = band.nrows() == items.len();
        let rows: CowArray<_, _> = match is_run {
            true => self.decoder.values.slice(s![first..first + items.len(), ..]).into(),
            false => self.decoder.values.select(Axis(0), &numbers).into(),
        };
        let mut column = vec![None; band.nrows()];
        (0u16..).zip(&numbers).for_each(|(at, item)| column[item - first] = Some(at));

        // scores = z W'ᵀ + b' + links. MASKED outlasts the product, being infinite.
        let bias: Vec<f32> =
            numbers.iter().map(|&item| flat(&self.item_bias.values)[item]).collect();
        let mut scores = bias.repeat(visits.len());
        for (scores, visit) in scores.chunks_mut(items.len()).zip(visits) {
            add_scaled(scores, 1.0, visit.linked.get(start..).unwrap_or_default());
            let likes = self.likes.row(visit.user as usize);
            let likes = &likes[likes.partition_point(|&item| (item as usize) < first)..];
            for at in likes.iter().map_while(|&item| column.get(item as usize - first)).flatten() {
                scores[usize::from(*at)] = MASKED;
            }
        }
        let mut scores =
            Array2::from_shape_vec((visits.len(), items.len()), scores).expect("whole rows");
        add_product(&mut scores, &hidden, &rows.t());

        let loss = self.config.criterion.negatives(flat_mut(&mut scores), weight);
        let mut slopes = scores;
        for (slopes, visit) in flat_mut(&mut slopes).chunks_mut(items.len()).zip(visits) {
            let weight = self.influence.of_user(visit.user as usize);
            if weight != 1.0 {
                slopes.iter_mut().for_each(|slope| *slope *= weight);
            }
        }
        let mut by_bias = vec![0.0; items.len()];
        let everyone: Vec<_> = (0..visits.len() as u32).map(|user| (user, 1.0)).collect();
        add_rows(&mut by_bias, &slopes, &everyone);
        let mut back = Array2::zeros(hidden.dim());
        add_product(&mut back, &slopes, &rows);
        if is_run {
            add_product(&mut band, &slopes.t(), &hidden);
        } else {
            let mut by_rows = Array2::zeros(rows.dim());
            add_product(&mut by_rows, &slopes.t(), &hidden);
            for (item, by_row) in numbers.iter().zip(by_rows.rows()) {
                band.row_mut(item - first).scaled_add(1.0, &by_row);
            }
        }
        Tile { items, slopes, back, by_bias, loss }
    }
}
