//! Noisy counts of pairs → rows and links.
//!
//! The pairs are factorised as W Wᵀ with W ≥ 0, which the noise does not resemble. The rows are W
//! under a ridge, and the links are the pairs that stand well above both W Wᵀ and the noise.

use nalgebra::DMatrix;
use ndarray::{Array2, Axis};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::Statistics;
use crate::data::Link;
use crate::numeric::{
    Random, Stream, add_scaled, dot, product, random, row, scale_to, sparse_product, to_array,
    to_matrix,
};

/// Chance in who is in a log blurs a pair about as much as this noise would.
const SAMPLING_NOISE: f32 = 0.05;
const MOST_LINKS_FROM_ONE: usize = 32;

/// What the pairs say, in the numbers of [`Pairs::items`](super::Pairs::items).
pub(super) struct Factors<'a> {
    all: &'a Statistics,
    /// `[paired, width]`
    weights: Array2<f32>,
    /// The noise in a pair, with both of its ways averaged.
    noise: f32,
}

impl<'a> Factors<'a> {
    /// Two copies of W are fitted in turn, a weight at a time, and are drawn together. A weight must
    /// gain more than the noise could give it. The pairs' diagonal is left free.
    pub fn new(all: &'a Statistics, width: usize) -> Self {
        let (pairs, random) = (&all.pairs.both_ways, &mut random(all.seed, Stream::Training));
        let (items, noise) = (pairs.rows(), all.noise.hypot(SAMPLING_NOISE) / 2f32.sqrt());
        let (hurdle, pull) = (0.7 * noise, 0.35 * noise * (items as f32).sqrt());
        let mean = pairs.values().map_or(0.0, |all| all.iter().sum()) / (items as f32).powi(2);
        let size = 2.0 * (mean.max(1e-6) / width as f32).sqrt();
        let mut moving =
            Array2::from_shape_simple_fn((items, width), || size * random.random::<f32>());
        // Noise in every pair, times a column of W, is noise in proportion to that column's length.
        let mut draw =
            || all.undrawn_noise() / 2f32.sqrt() * random.sample::<f32, _>(StandardNormal);
        let draws = Array2::from_shape_simple_fn((items, width), &mut draw);
        // Which rare items have any pairs would tell of their few people, so those get no row.
        let has_row = |item: usize| all.popularity[all.pairs.items[item] as usize] > all.floor;
        let mut fixed = moving.clone();
        for _ in 0..all.constants().sweeps {
            let (mut targets, gram) = (sparse_product(pairs, &fixed), product(&fixed.t(), &fixed));
            let lengths = gram.diag().sqrt();
            targets += &(&draws * &lengths);
            let each =
                moving.axis_iter_mut(Axis(0)).into_par_iter().zip(targets.axis_iter_mut(Axis(0)));
            each.enumerate().with_min_len(128).for_each(|(item, (own, target))| {
                let [own, target] =
                    [own, target].map(|own| own.into_slice().expect("stored by rows"));
                if !has_row(item) {
                    return own.fill(0.0);
                }
                let other = row(&fixed, item);
                add_scaled(target, dot(own, other), other);
                for k in 0..width {
                    let square = gram[[k, k]];
                    let left = target[k] - dot(own, row(&gram, k)) + own[k] * square;
                    let wanted = left + pull * other[k] - hurdle * lengths[k];
                    own[k] = wanted.max(0.0) / (square + pull);
                }
            });
            std::mem::swap(&mut moving, &mut fixed);
        }
        Self { all, weights: (moving + fixed) / 2.0, noise }
    }

    /// Half of the greatest eigenvalue that the noise alone would have.
    fn noise_reach(&self) -> f32 {
        self.noise * (self.weights.nrows() as f32).sqrt()
    }

    /// R such that R Rᵀ is W (WᵀW + penalty)⁻¹ Wᵀ, then scaled to a mean square length of 1.
    pub fn rows(&self) -> Array2<f32> {
        let (weights, width) = (&self.weights, self.weights.ncols());
        let ridge = DMatrix::from_diagonal_element(
            width,
            width,
            (self.all.constants().ridge * self.noise_reach()).into(),
        );
        let gram = to_matrix(&product(&weights.t(), weights)) + ridge;
        let root = gram.cholesky().and_then(|own| own.l().try_inverse());
        let rows = product(weights, &to_array(&root.expect("the penalty is positive")).t());
        let lengths = rows.pow2().sum_axis(Axis(1)).sqrt();
        let short = 0.3 * lengths.mean().unwrap_or(0.0) + 1e-9;
        let rows = rows
            * lengths
                .mapv(|own| (own + short).powf(-self.all.constants().levelling))
                .insert_axis(Axis(1));
        let length = (rows.pow2().sum() / rows.nrows() as f32).sqrt();
        rows * scale_to(1.0, length)
    }

    /// Up to `most` links by source and target, each with how far it stands above the rest.
    pub fn links(&self, most: usize) -> Vec<Link> {
        let Self { all, weights, .. } = self;
        let (pairs, spread) = match &all.pairs.in_order {
            Some(pairs) => (pairs, 1.0),
            None => (&all.pairs.both_ways, 0.5f32.sqrt()),
        };
        let bar = all.constants().link_from * spread * all.noise.hypot(SAMPLING_NOISE);
        // With many users the noise is small, and the factors' own size sets the links' scale.
        let unit = self.noise_reach().max(0.3 * weights.pow2().sum() / weights.ncols() as f32);
        let keep = |mut links: Vec<Link>, count| {
            links.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            links.truncate(count);
            links
        };
        let from = |source: usize| {
            let random: &mut Random =
                &mut random(all.seed ^ (source as u64 + 1) << 20, Stream::Training);
            let link = |(target, count): (u32, f32)| {
                let drawn = spread * all.undrawn_noise() * random.sample::<f32, _>(StandardNormal);
                let explained = dot(row(weights, source), row(weights, target as usize));
                let weight = (count + drawn - explained - bar) / unit;
                // Noise alone must not show that a pair has enough people to be counted.
                (weight > 0.0 && count >= all.undrawn_noise() && target != source as u32)
                    .then_some(Link { source: source as u32, target, weight })
            };
            keep(pairs.entries(source).filter_map(link).collect(), MOST_LINKS_FROM_ONE)
        };
        let mut links = keep((0..pairs.rows()).into_par_iter().flat_map_iter(from).collect(), most);
        links.sort_by_key(Link::ends);
        links
    }
}
