//! Each item's nearest items, without comparing all pairs.
//!
//! Words propose the items that share an item's rarer terms, and vectors those that random cuts
//! leave on its side. The proposals are then compared exactly.

use ndarray::{Array1, Array2, Axis};
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::{HUB, Likeness, Series};
use crate::numeric::{Random, Sparse, Stream, dot, keep_top, product, random, row};

const MOST_NEIGHBOURS: usize = 24;
/// How many items the words propose, and how many each tree of cuts does.
const BY_WORDS: usize = 64;
const BY_A_TREE: usize = 32;
/// The most items that one item meets through its terms, counting each once for each term.
const MOST_MET: usize = 12_000;
/// Vectors are compared within groups of up to this many, in each of several trees.
const LEAF: usize = 4096;
const TREES: usize = 3;
/// An item is a hub if it is very like this many others.
const HUB_NEIGHBOURS: usize = 10;
/// The most links from an item into any one series, so that a list has room for other things.
const INTO_A_SERIES: usize = 3;

pub(super) struct Neighbours {
    /// `[items]`: the others, nearest first, each with its likeness.
    lists: Vec<Vec<(u32, f32)>>,
    /// `[items]`: how much more like its nearest items it is than others are like theirs.
    pub hubness: Array1<f32>,
}

/// Keeps the `count` greatest, falling. Ties go to the lower number.
fn keep_best(all: &mut Vec<(u32, f32)>, count: usize) {
    let order = |a: &(u32, f32), b: &(u32, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    keep_top(all, count, order);
    all.sort_unstable_by(order);
}

impl Neighbours {
    pub fn new(likeness: &Likeness, series: &Series) -> Self {
        let (items, words) = (likeness.items(), &likeness.words.matrix);
        let holders = words.transposed();
        let by_vectors = likeness.vectors.as_ref().map(proposed_by_vectors);
        let nearest = |totals: &mut Vec<f32>, item: usize| {
            let mut proposed = proposed_by_words(words, &holders, item, totals);
            proposed.extend(by_vectors.iter().flat_map(|all| &all[item]));
            proposed.sort_unstable();
            proposed.dedup();
            let compared = |other: u32| (other, likeness.between(item, other as usize));
            let mut list: Vec<_> = proposed.into_iter().map(compared).collect();
            list.retain(|&(other, own)| other as usize != item && own > 0.0);
            keep_best(&mut list, BY_WORDS);
            list
        };
        let mut lists: Vec<_> = (0..items)
            .into_par_iter()
            .with_min_len(256)
            .map_init(|| vec![0.0; items], nearest)
            .collect();

        let closeness = |list: &Vec<(u32, f32)>| {
            list.iter().take(HUB_NEIGHBOURS).map(|own| own.1).sum::<f32>() / HUB_NEIGHBOURS as f32
        };
        let mut hubness: Array1<f32> = lists.iter().map(closeness).collect();
        hubness -= hubness.mean().unwrap_or(0.0);
        lists.par_iter_mut().for_each(|list| {
            list.iter_mut().for_each(|own| own.1 += HUB * hubness[own.0 as usize]);
            keep_best(list, BY_WORDS);
            series.thin(list, INTO_A_SERIES);
            list.truncate(MOST_NEIGHBOURS);
        });
        Self { lists, hubness }
    }

    /// Up to `count` pairs, by source and target. Every item gets its nearest before any its next.
    pub fn nearest(&self, count: usize) -> Vec<(u32, u32)> {
        let at_place = |place: usize| {
            let sources = (0..).zip(&self.lists);
            sources.filter_map(move |(source, list)| Some((source, list.get(place)?.0)))
        };
        let mut pairs: Vec<_> = (0..MOST_NEIGHBOURS).flat_map(at_place).take(count).collect();
        pairs.sort_unstable();
        pairs
    }

    /// `[items]`: how many items have each among their nearest.
    pub fn times_near(&self) -> Array1<f32> {
        let mut counts = Array1::zeros(self.lists.len());
        self.lists.iter().flatten().for_each(|own| counts[own.0 as usize] += 1.0);
        counts
    }
}

/// `totals` is `[items]`, and holds zeros before and after.
fn proposed_by_words(
    words: &Sparse,
    holders: &Sparse,
    item: usize,
    totals: &mut [f32],
) -> Vec<u32> {
    let (mut met, mut left) = (Vec::new(), MOST_MET);
    // Terms are numbered from the commonest.
    for (term, weight) in Vec::from_iter(words.entries(item)).into_iter().rev() {
        let all = holders.row(term as usize);
        // Of a term that too many have, each item meets those whose numbers are near its own.
        let count = all.len().min(left);
        let own_place = all.partition_point(|&other| (other as usize) < item);
        let first = own_place.saturating_sub(count / 2).min(all.len() - count);
        let weights = &holders.values().expect("terms have weights")[holders.span(term as usize)];
        for (&other, other_weight) in all[first..first + count].iter().zip(&weights[first..]) {
            let total = &mut totals[other as usize];
            if *total == 0.0 {
                met.push((other, 0.0));
            }
            *total += (weight * other_weight).max(f32::MIN_POSITIVE);
        }
        left -= count;
    }
    met.iter_mut().for_each(|own| own.1 = std::mem::take(&mut totals[own.0 as usize]));
    keep_best(&mut met, BY_WORDS + 1);
    met.into_iter().map(|own| own.0).collect()
}

/// `[items]`
fn proposed_by_vectors(vectors: &Array2<f32>) -> Vec<Vec<u32>> {
    let (items, random) = (vectors.nrows(), &mut random(0, Stream::Training));
    let mut proposed = vec![Vec::new(); items];
    for _ in 0..if items > LEAF { TREES } else { 1 } {
        let mut leaves = Vec::new();
        cut(vectors, (0..items).collect(), random, &mut leaves);
        for leaf in leaves {
            let own = vectors.select(Axis(0), &leaf);
            let cosines = product(&own, &own.t());
            let best = |at: usize| {
                let others = leaf.iter().map(|&other| other as u32);
                let mut all: Vec<_> = others.zip(row(&cosines, at).iter().copied()).collect();
                keep_best(&mut all, BY_A_TREE + 1);
                all.into_iter().map(|own| own.0).collect::<Vec<_>>()
            };
            let found: Vec<_> = (0..leaf.len()).into_par_iter().map(best).collect();
            leaf.iter().zip(found).for_each(|(&item, found)| proposed[item].extend(found));
        }
    }
    proposed
}

/// Halves the items along the line through two of them, until each part is small.
fn cut(
    vectors: &Array2<f32>,
    mut items: Vec<usize>,
    random: &mut Random,
    leaves: &mut Vec<Vec<usize>>,
) {
    if items.len() <= LEAF {
        return leaves.push(items);
    }
    let [a, b] = [(); 2].map(|()| *items.choose(random).expect("there are items"));
    let line = (&vectors.row(a) - &vectors.row(b)).to_vec();
    let mut placed: Vec<_> =
        items.drain(..).map(|item| (dot(row(vectors, item), &line), item)).collect();
    placed.sort_by(|a, b| a.0.total_cmp(&b.0));
    for half in placed.chunks(placed.len().div_ceil(2)) {
        cut(vectors, half.iter().map(|own| own.1).collect(), random, leaves);
    }
}
