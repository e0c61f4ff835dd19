//! Sorts points into runs of 32 that lie close together.

use ndarray::{Array1, Array2, ArrayRef2, Axis};
use pocketrec_formats::packed::BLOCK;
use rayon::prelude::*;

use crate::numeric::{add_scaled, dot, keep_top, product, row};

/// How many times each cut's direction is improved.
const CUT_ROUNDS: usize = 5;
/// How many times every run trades members with its neighbours.
const TRADE_ROUNDS: usize = 6;
/// Neighbours are sought within stretches of this many runs, which keeps that work linear.
const STRETCH: usize = 2048;

/// An order of the points in which each run of 32 is a cluster. Only the last can be short.
pub fn in_runs(points: &ArrayRef2<f32>, neighbours: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..points.nrows()).collect();
    bisect(points, &mut order);
    let (runs, _short) = order.as_chunks_mut();
    runs.par_chunks_mut(STRETCH).for_each(|runs| {
        (0..TRADE_ROUNDS).for_each(|_| trade(points, runs, neighbours));
    });
    order
}

/// `[runs, dimensions]`: the mean of each run of `order`.
pub fn centres(points: &ArrayRef2<f32>, order: &[usize]) -> Array2<f32> {
    let mut centres = Array2::zeros((order.len().div_ceil(BLOCK), points.ncols()));
    for (mut centre, run) in centres.rows_mut().into_iter().zip(order.chunks(BLOCK)) {
        centre.assign(&mean(points, run));
    }
    centres
}

fn mean(points: &ArrayRef2<f32>, members: &[usize]) -> Array1<f32> {
    let mut sum = vec![0.0; points.ncols()];
    let share = 1.0 / members.len() as f32;
    members.iter().for_each(|&member| add_scaled(&mut sum, share, row(points, member)));
    sum.into()
}

/// Sorts the members by how far they lie along `direction`, furthest first, and returns those
/// distances.
fn sort_along(points: &ArrayRef2<f32>, members: &mut [usize], direction: &Array1<f32>) -> Vec<f32> {
    let direction = direction.as_slice().expect("a new vector is contiguous");
    let mut along: Vec<_> =
        members.iter().map(|&member| (dot(row(points, member), direction), member)).collect();
    along.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    members.iter_mut().zip(&along).for_each(|(member, pair)| *member = pair.1);
    along.into_iter().map(|pair| pair.0).collect()
}

/// Two-means, over and over, with each cut at the edge of a run.
fn bisect(points: &ArrayRef2<f32>, members: &mut [usize]) {
    if members.len() <= BLOCK {
        return;
    }
    let (mut direction, mut cut) = (widest_direction(points, members), BLOCK);
    for _ in 0..CUT_ROUNDS {
        cut = best_cut(&sort_along(points, members, &direction));
        direction = mean(points, &members[..cut]) - mean(points, &members[cut..]);
    }
    let (first, second) = members.split_at_mut(cut);
    rayon::join(|| bisect(points, first), || bisect(points, second));
}

/// About the first principal axis, by the power method on some of the members.
fn widest_direction(points: &ArrayRef2<f32>, members: &[usize]) -> Array1<f32> {
    let some: Vec<usize> = members.iter().copied().step_by(members.len().div_ceil(512)).collect();
    let centred = points.select(Axis(0), &some) - mean(points, &some);
    (0..CUT_ROUNDS).fold(centred.row(0).to_owned(), |direction, _| {
        let next = centred.dot(&direction).dot(&centred);
        &next / next.dot(&next).sqrt().max(f32::MIN_POSITIVE)
    })
}

/// The whole number of runs that best parts these falling values. Neither side gets under about a
/// tenth, which bounds the depth of the recursion.
fn best_cut(values: &[f32]) -> usize {
    let (len, mut before) = (values.len(), 0.0);
    let mean = values.iter().map(|&value| f64::from(value)).sum::<f64>() / len as f64;
    let cuts = (BLOCK..len).step_by(BLOCK).zip(values.chunks(BLOCK)).map(|(cut, run)| {
        before += run.iter().map(|&value| f64::from(value) - mean).sum::<f64>();
        (cut, before * before / (cut * (len - cut)) as f64)
    });
    let balanced = cuts.filter(|&(cut, _)| cut.min(len - cut) + BLOCK >= len / 10);
    balanced.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(BLOCK, |(cut, _)| cut)
}

/// Shares out afresh the members of each run and each of its nearest, which mends the cuts that
/// went through a cluster.
fn trade(points: &ArrayRef2<f32>, runs: &mut [[usize; BLOCK]], neighbours: usize) {
    let mut centres = centres(points, runs.as_flattened());
    let products = product(&centres, &centres.t());
    for a in 0..runs.len() {
        let distance = |b: &usize| products[[*b, *b]] - 2.0 * products[[a, *b]];
        let mut nearest: Vec<usize> = (0..runs.len()).filter(|&b| b != a).collect();
        keep_top(&mut nearest, neighbours, |b, c| distance(b).total_cmp(&distance(c)));
        for b in nearest {
            let mut both = [runs[a], runs[b]];
            sort_along(points, both.as_flattened_mut(), &(&centres.row(a) - &centres.row(b)));
            for (run, members) in [a, b].into_iter().zip(both) {
                runs[run] = members;
                centres.row_mut(run).assign(&mean(points, &members));
            }
        }
    }
}

#[test]
fn shuffled_clusters_of_a_run_each_are_found_again() {
    use rand::{RngExt, SeedableRng};

    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
    let homes = Array2::from_shape_simple_fn((20, 12), || random.random_range(-1.0..1.0));
    let points = Array2::from_shape_fn((20 * BLOCK, 12), |(point, k)| {
        homes[[point % 20, k]] + random.random_range(-0.1..0.1)
    });
    let order = in_runs(&points, 4);
    assert!(order.chunks(BLOCK).all(|run| run.iter().all(|point| point % 20 == run[0] % 20)));
}
