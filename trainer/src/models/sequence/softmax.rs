//! The loss:  −Σ_t wanted_t (score_t − ln Z),  Z = Σ e^score over the catalogue.
//!
//! A prediction's candidates enter Z exactly, and the pool stands for all other items.

use hashbrown::HashMap;
use ndarray::{Array2, s};

use super::plan::{Candidate, Plan, Prediction};
use super::{Sequence, links};
use crate::numeric::{
    LANES, add_rough_product, add_scaled, dots, exp_of_minus_abs, flat, flat_mut, fold_lanes, row,
    vectorised,
};

/// The score of a column that does not count. Its share of Z is too small to matter.
const BARRED: f32 = -1e30;
/// When one item must find the rest of its basket, popularity counts this many times over. The rows
/// learn to make up for it, so that the list for one item is about that item, not the best sellers.
const EXAGGERATION: f32 = 3.0;

/// A shard's loss and its gradients.
pub(super) struct Scored {
    pub loss: f64,
    /// `[predictions, width]`
    pub by_query: Array2<f32>,
    /// `[slots, width]`
    pub by_rows: Array2<f32>,
    /// `[candidates]`: ∂loss/∂score.
    pub by_candidate: Vec<f32>,
    pub by_links: links::Slopes,
}

/// Scores every prediction of a plan. `rows` are by slot.
pub(super) fn score(
    model: &Sequence,
    plan: &Plan,
    rows: &Array2<f32>,
    queries: &Array2<f32>,
) -> Scored {
    let mut scored = Scored {
        loss: 0.0,
        by_query: Array2::zeros(queries.dim()),
        by_rows: Array2::zeros(rows.dim()),
        by_candidate: vec![0.0; plan.candidates.len()],
        by_links: links::Slopes::default(),
    };
    // `by_candidate` holds each score until it is replaced by its slope.
    model.repeats.forward(&plan.repeats, &mut scored.by_candidate);
    let pool = rows.slice(s![..plan.corrections.len(), ..]);
    let mut scores = pool_biases(model, plan);
    links::forward(&model.links.links, plan, flat_mut(&mut scores), &mut scored.by_candidate);
    add_rough_product(&mut scores, queries, &pool.t());
    to_slopes(model, plan, rows, queries, flat_mut(&mut scores), &mut scored);
    scored.by_links =
        links::backward(&model.links.links, plan, flat(&scores), &scored.by_candidate);
    add_rough_product(&mut scored.by_query, &scores, &pool);
    add_rough_product(&mut scored.by_rows.slice_mut(s![..pool.nrows(), ..]), &scores.t(), queries);
    scored
}

/// What popularity and fashion add to an item's score in a prediction.
#[inline(always)]
fn bias_in<'a>(model: &'a Sequence, prediction: &Prediction) -> impl Fn(u32) -> f32 + 'a {
    let trend = model.trend.offsets(prediction.period);
    let times = if prediction.is_from_one { EXAGGERATION } else { 1.0 };
    move |item| times * (model.bias[item as usize] + trend[item as usize])
}

/// `[predictions, pool]`
fn pool_biases(model: &Sequence, plan: &Plan) -> Array2<f32> {
    let shape = (plan.predictions.len(), plan.corrections.len());
    let (mut all, mut firsts) = (Vec::with_capacity(shape.0 * shape.1), HashMap::new());
    for prediction in &plan.predictions {
        let first = *firsts.entry((prediction.period, prediction.is_from_one)).or_insert(all.len());
        if first < all.len() {
            all.extend_from_within(first..first + shape.1);
        } else {
            let bias_of = bias_in(model, prediction);
            all.extend(
                plan.items.iter().zip(&plan.corrections).map(|(&item, own)| bias_of(item) + own),
            );
        }
    }
    Array2::from_shape_vec(shape, all).expect("whole rows")
}

vectorised! {
    /// Replaces the pool's scores by ∂loss/∂score, and does all for the candidates.
    fn to_slopes(
        model: &Sequence,
        plan: &Plan,
        rows: &Array2<f32>,
        queries: &Array2<f32>,
        scores: &mut [f32],
        scored: &mut Scored,
    ) {
        let (pool, width) = (plan.corrections.len(), queries.ncols());
        let (rows, by_rows) = (flat(rows), flat_mut(&mut scored.by_rows));
        let by_queries = flat_mut(&mut scored.by_query).chunks_exact_mut(width);
        let each = plan.predictions.iter().zip(scores.chunks_exact_mut(pool)).zip(by_queries);
        for (at, ((prediction, scores), by_query)) in each.enumerate() {
            let bias_of = bias_in(model, prediction);
            for &slot in &plan.barred[prediction.barred.clone()] {
                scores[slot as usize] = BARRED;
            }

            let query = row(queries, at);
            let candidates = &plan.candidates[prediction.candidates.clone()];
            let exact = &mut scored.by_candidate[prediction.candidates.clone()];
            let (mut wanted, mut wanted_scores) = (0.0, 0.0);
            for (candidate, score) in candidates.iter().zip(exact.iter_mut()) {
                let slot = candidate.slot as usize;
                let [dot] = dots([&rows[slot * width..][..width]], query);
                *score += bias_of(plan.items[slot]) + candidate.taste_share * dot;
                wanted += candidate.wanted;
                wanted_scores += f64::from(candidate.wanted * *score);
                if let Some(sampled) = scores.get_mut(slot) {
                    *sampled = BARRED;
                }
            }

            let top = greatest(scores).max(greatest(exact));
            let total = exponentiate(scores, top) + exponentiate(exact, top);
            scored.loss += f64::from(wanted) * f64::from(top + total.ln()) - wanted_scores;
            let pull = |candidate: &Candidate, odds: f32| match candidate.wanted {
                0.0 => 0.0,
                wanted => wanted * model.influence.of_event((total / odds).ln()),
            };
            let share = candidates.iter().zip(&*exact).map(|(own, &odds)| pull(own, odds)).sum::<f32>() / total;
            scores.iter_mut().for_each(|score| *score *= share);
            for (candidate, slope) in candidates.iter().zip(exact) {
                let slot = candidate.slot as usize;
                *slope = *slope * share - pull(candidate, *slope);
                let by_dot = *slope * candidate.taste_share;
                add_scaled(by_query, by_dot, &rows[slot * width..][..width]);
                add_scaled(&mut by_rows[slot * width..][..width], by_dot, query);
            }
        }
    }
}

/// Folds in [`LANES`] running results, so that the loop vectorises.
#[inline(always)]
fn reduce(values: &[f32], start: f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let (chunks, tail) = values.as_chunks::<LANES>();
    let mut lanes = [start; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            lanes[lane] = join(lanes[lane], chunk[lane]);
        }
    }
    tail.iter().fold(fold_lanes(lanes, &join), |all, &value| join(all, value))
}

#[inline(always)]
fn greatest(scores: &[f32]) -> f32 {
    reduce(scores, BARRED, |a, b| if a > b { a } else { b })
}

/// Replaces each score by e^(score − top), and returns their sum.
#[inline(always)]
fn exponentiate(scores: &mut [f32], top: f32) -> f32 {
    for score in &mut *scores {
        *score = exp_of_minus_abs(*score - top);
    }
    reduce(scores, 0.0, |a, b| a + b)
}
