//! Builds an index: an order of the rows in which each block is a cluster, and for each block a
//! row that estimates its best score from the query.
//!
//! It is made from the network and made-up queries alone, so it says nothing more about any user,
//! and can be made again from a checkpoint.
//!
//! 1. The queries are of popular items with some from their own lists, moved to have the mean and
//!    covariance of the users' queries, and of single items from the whole catalogue.
//! 2. The items are clustered into blocks that score alike. Towers go by the closest dot product.
//! 3. Each block's row is fitted by least squares. Close calls weigh most, and the rows leave out
//!    the last dimensions where that saves more than it loses.
//! 4. Over 128 blocks are clustered into nodes of 32, and so on up.

mod cluster;
mod estimators;

use ndarray::{Array1, Array2, ArrayRef2, Axis, concatenate, s};
use pocketrec_formats::index::{IndexShape, Reach, top_level};
use pocketrec_formats::packed::{BLOCK, GROUP, ONE, Record};
use pocketrec_formats::shaping::log_popularity;
use pocketrec_formats::{Bits, Descriptor, write};
use rayon::prelude::*;

use self::estimators::{estimators, regress};
use super::order::falling;
use super::rows::arranged;
use super::weights::shift_for_i16;
use crate::data::History;
use crate::network::{Network, Scorer};
use crate::numeric::{Quantised, covariance_root, largest, product};

/// Scoring a block costs about as many multiply-adds as this many whole rows, since pruning
/// spares most tails.
const ROWS_PER_BLOCK: usize = 20;
/// How many queries are of a single item.
const LONE_QUERIES: usize = 512;

/// How an index is fitted.
pub struct Recipe {
    /// How many made-up queries the estimates are fitted on.
    pub queries: usize,
    /// How much a difference in mean score counts in clustering, beside the scores' spread.
    bias_weight: f32,
    /// With how many other clusters each one trades members.
    neighbours: usize,
}

impl Recipe {
    /// A catalogue large enough for nodes has many tastes, which repay more work. In a smaller
    /// one, novelty needs blocks whose items are about as popular as each other.
    pub fn new(items: usize) -> Self {
        match top_level(items.div_ceil(BLOCK) as u32) {
            0 => Self { queries: 2048, bias_weight: 0.6, neighbours: 4 },
            _ => Self { queries: 4096, bias_weight: 0.4, neighbours: 32 },
        }
    }
}

/// An index in floats.
pub struct Index {
    /// The items, in row order.
    pub order: Vec<usize>,
    /// `[rows, width + 1]` for each level, lowest first. The last column is the bias.
    levels: Vec<Array2<f32>>,
    /// The length of a typical query.
    query_norm: f32,
}

impl Index {
    /// Fits the index of a reshaped network, on queries like those that it will meet.
    pub fn fit(network: &Network, queries: &ArrayRef2<f32>) -> Self {
        let recipe = Recipe::new(network.item_bias.len());
        let (points, mean_scores) = points(network, queries, recipe.bias_weight);
        let levels = top_level(points.nrows().div_ceil(BLOCK) as u32) + 1;
        let order = nested_order(&points, &mean_scores, levels, recipe.neighbours);

        let queries = &concatenate![Axis(0), queries.view(), lone_queries(network)];
        let best = scored(network, queries, |scores| run_maxima(scores, &order));
        let mut targets = vec![best];
        for _ in 1..levels {
            let below = &targets[targets.len() - 1];
            targets.push(run_maxima(below, &Vec::from_iter(0..below.ncols())));
        }
        let width = cheapest_width(queries, &targets[0]);
        let levels = targets.iter().map(|best| estimators(&queries.slice(s![.., ..width]), best));
        let query_norm = (queries.pow2().sum() / queries.nrows() as f32).sqrt();
        Self { order, levels: levels.collect(), query_norm }
    }

    /// The section, for a model of this shape whose items have this popularity.
    pub fn section(&self, shape: &Descriptor, popularity: &[u16], reach: Reach) -> Vec<u8> {
        let views: Vec<_> = self.levels.iter().map(|level| level.view()).collect();
        let all = concatenate(Axis(0), &views).expect("the levels have one width");
        let (rows, bias) = (all.slice(s![.., ..-1]), all.column(all.ncols() - 1));
        let rows = arranged(&rows, &Vec::from_iter(0..rows.nrows()));

        let least_unit = Quantised::new(&rows, Bits::Eight).unit;
        let bias_shift = match shape.scorer {
            pocketrec_formats::Scorer::Dot { .. } => shape.bias_shift,
            // As for a dot product's own biases, the range must be of the order of the other term.
            pocketrec_formats::Scorer::Towers(_) => {
                let reach = largest(bias).max(largest(&rows) * self.query_norm);
                shift_for_i16(reach / least_unit * ONE as f32)
            }
        };
        let in_units = 2f32.powi(i32::from(bias_shift) - 16);
        let row_unit = least_unit.max(largest(bias) / in_units / f32::from(i16::MAX));
        let Quantised { scales, weights, .. } = Quantised::with_unit(&rows, Bits::Eight, row_unit);

        let (mut section, groups) = (Vec::new(), rows.ncols() / GROUP);
        reach.write(&mut section);
        IndexShape { row_unit, groups: groups as u16, bias_shift: bias_shift.into() }
            .write(&mut section);
        let (mut next, mut span) = (0, BLOCK);
        for level in &self.levels {
            for (node, items) in self.order.chunks(span * BLOCK).enumerate() {
                let (first, mut packed) = (next + node * BLOCK, Vec::new());
                let mut records = [Record::default(); BLOCK];
                for ((at, items), record) in (first..).zip(items.chunks(span)).zip(&mut records) {
                    *record = Record {
                        bias: (bias[at] / in_units / row_unit).round() as i16,
                        scale: scales[at],
                        tail_norm: usual_log_popularity(items, popularity),
                    };
                    write::weights(Bits::Eight, &weights.row(at).to_vec(), &mut packed);
                }
                records.iter().for_each(|record| record.write(&mut section));
                packed.resize(BLOCK * groups * GROUP, Bits::Eight.zero() as u8);
                section.extend(packed);
            }
            (next, span) = (next + level.nrows(), span * BLOCK);
        }
        section
    }
}

/// The queries of one-item histories, over the whole catalogue. Every device starts with one, and
/// they lie far from the users' usual queries, where an estimate that had not met them goes astray.
fn lone_queries(network: &Network) -> Array2<f32> {
    let items = network.item_bias.len();
    let some = (0..items as u32).step_by(items.div_ceil(LONE_QUERIES));
    network.queries(&some.map(|item| History::of_likes([item])).collect::<Vec<_>>())
}

/// The mean over the items that anything was learned about.
fn usual_log_popularity(items: &[usize], popularity: &[u16]) -> u8 {
    let learned = items.iter().map(|&item| popularity[item]).filter(|&popularity| popularity > 0);
    let total: usize = learned.clone().map(|own| usize::from(log_popularity(own))).sum();
    total.checked_div(learned.count()).map_or(u8::MAX, |mean| mean as u8)
}

/// What `reduce` makes of the queries' scores, a few queries at a time.
fn scored(
    network: &Network,
    queries: &ArrayRef2<f32>,
    reduce: impl Fn(&Array2<f32>) -> Array2<f32> + Sync,
) -> Array2<f32> {
    // Scores take at most 32 MB a thread, unless one query's take more.
    let together = ((1 << 23) / network.item_bias.len()).clamp(1, 64);
    let pieces: Vec<_> = queries.axis_chunks_iter(Axis(0), together).collect();
    let reduced: Vec<_> =
        pieces.par_iter().map(|piece| reduce(&network.scores_of(piece))).collect();
    let views: Vec<_> = reduced.iter().map(|piece| piece.view()).collect();
    concatenate(Axis(0), &views).expect("the pieces have one width")
}

/// `[queries, runs]`: the greatest score in each run of `order`.
fn run_maxima(scores: &Array2<f32>, order: &[usize]) -> Array2<f32> {
    let mut maxima = Array2::zeros((scores.nrows(), order.len().div_ceil(BLOCK)));
    for (scores, mut maxima) in scores.rows().into_iter().zip(maxima.rows_mut()) {
        for (run, maximum) in order.chunks(BLOCK).zip(&mut maxima) {
            *maximum = run.iter().map(|&item| scores[item]).fold(f32::MIN, f32::max);
        }
    }
    maxima
}

/// A point for each item, such that close points score alike, and each item's mean score.
fn points(
    network: &Network,
    queries: &ArrayRef2<f32>,
    bias_weight: f32,
) -> (Array2<f32>, Array1<f32>) {
    let (rows, bias) = match network.scorer {
        Scorer::Dot { .. } => (network.item_rows.clone(), network.item_bias.clone()),
        // The dot product that comes closest.
        Scorer::Towers { .. } => {
            let some = queries.slice(s![..;4, ..]);
            let fitted = regress(&some, &scored(network, &some, Array2::clone));
            (fitted.slice(s![.., ..-1]).to_owned(), fitted.column(queries.ncols()).to_owned())
        }
    };
    let (mean, root) = covariance_root(queries);
    let (mean_scores, whitened) = (rows.dot(&mean) + bias, product(&rows, &root));
    // Direction counts for more than length, since it decides whose list an item is in.
    let lengths = whitened.pow2().sum_axis(Axis(1)).sqrt() + f32::MIN_POSITIVE;
    let gains = (lengths.mean().unwrap_or(1.0) / lengths).sqrt().mapv(|gain| gain.min(10.0));
    let mut points = Array2::zeros((rows.nrows(), rows.ncols() + 1));
    points.slice_mut(s![.., ..-1]).assign(&(whitened * gains.insert_axis(Axis(1))));
    points.column_mut(rows.ncols()).assign(&(&mean_scores * bias_weight));
    (points, mean_scores)
}

/// Clusters the points, and those clusters in turn, `levels` deep. At every depth the highest mean
/// scores come first, so that a scan's score to beat rises early.
fn nested_order(
    points: &Array2<f32>,
    mean_scores: &Array1<f32>,
    levels: u32,
    neighbours: usize,
) -> Vec<usize> {
    if levels == 0 {
        return falling(|point| mean_scores[point], points.nrows());
    }
    let mut order = cluster::in_runs(points, neighbours);
    for run in order.chunks_mut(BLOCK) {
        run.sort_by(|&a, &b| mean_scores[b].total_cmp(&mean_scores[a]).then(a.cmp(&b)));
    }
    let (runs, short) = order.as_chunks::<BLOCK>();
    if runs.is_empty() {
        return order;
    }
    let best = runs.iter().map(|run| mean_scores[run[0]]).collect();
    let centres = cluster::centres(points, runs.as_flattened());
    let above = nested_order(&centres, &best, levels - 1, neighbours);
    above.iter().flat_map(|&run| runs[run]).chain(short.iter().copied()).collect()
}

/// How many of the query's dimensions the estimates should use. Fewer are cheaper to score, but
/// choose worse blocks.
fn cheapest_width(queries: &ArrayRef2<f32>, best: &Array2<f32>) -> usize {
    let (width, blocks) = (queries.ncols(), best.ncols());
    // The index rows that a query scores, where it opens about ten nodes.
    let index_rows = blocks.min(10 * BLOCK);
    let (queries, best) = (queries.slice(s![..;4, ..]), best.slice(s![..;4, ..]));
    let cost = |&used: &usize| {
        let queries = queries.slice(s![.., ..used]);
        let fitted = regress(&queries, &best);
        let estimates = product(&queries, &fitted.slice(s![.., ..used]).t()) + fitted.column(used);
        let mut ranks = Vec::new();
        for (estimates, best) in estimates.rows().into_iter().zip(best.rows()) {
            for &block in falling(|block| best[block], blocks).iter().take(4) {
                ranks.push(estimates.iter().filter(|&&other| other > estimates[block]).count());
            }
        }
        ranks.sort_unstable();
        // Real histories mix tastes, and need about twice as many as these queries do.
        let blocks_needed = 2 * (ranks[ranks.len() * 99 / 100] + 1);
        index_rows * used + blocks_needed * ROWS_PER_BLOCK * width
    };
    let widths = [1, 2, 3, 4]
        .map(|quarters| (width * quarters / 4).next_multiple_of(GROUP).max(2 * GROUP).min(width));
    widths.into_iter().min_by_key(cost).unwrap_or(width)
}
