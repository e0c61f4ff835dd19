//! Fitting the weights to held-out users.
//!
//! Each question has a shortlist: the items that the weights so far rank highest. The new weights
//! make its right answers most likely under a softmax over that list, which is a convex problem and
//! cares for the top of a list, as its owner does. A prior holds each weight where few questions
//! speak of it.

use nalgebra::{DMatrix, DVector};
use ndarray::Array2;
use rayon::prelude::*;

use super::{LINK_FADING, Part, Term, Terms, Weights, with_fading};
use crate::data::History;
use crate::evaluate::Question;
use crate::network::{Encoder, Network};
use crate::numeric::{add_scaled, dot, exp_of_minus_abs, row, tidy};

const SHORTLIST: usize = 100;
/// The prior weighs about as much as this many answers.
const PRIOR_ANSWERS: f64 = 12.0;
const NEWTON_STEPS: usize = 8;

/// One question's shortlist.
struct Shortlist {
    /// `[terms, items listed]`, each row with a mean of 0.
    values: Array2<f32>,
    /// The places of the right answers, and what each counts for.
    answers: Vec<usize>,
    worth: f64,
}

/// The shortlists of some questions that hold a right answer, under one fading of the links.
pub(crate) struct Shortlists {
    fading: Option<f32>,
    lists: Vec<Shortlist>,
}

impl Shortlists {
    pub fn len(&self) -> usize {
        self.lists.len()
    }

    /// One set for each of the `fadings`, or one set if there are none. `tuned` names the terms, of
    /// which this model may lack some.
    pub fn new(
        all: &Terms,
        tuned: &[&Term],
        weights: &Weights,
        questions: &[&Question],
        repeats: bool,
        fadings: &[f32],
    ) -> Vec<Self> {
        let network = all.network(weights);
        let fadings: Vec<_> = match fadings {
            [] => vec![None],
            some => some.iter().copied().map(Some).collect(),
        };
        let faded: Vec<_> =
            fadings.iter().map(|&own| with_fading(all.frame.clone(), own)).collect();
        let own = |term: &&Term| all.terms.iter().find(|own| own.name == term.name);
        let terms: Vec<_> = tuned.iter().map(own).collect();
        let by_sum = one_for_each_sum(all);
        // Scores take at most 16 MB a thread, unless one user's take more.
        let together = ((1 << 22) / network.item_bias.len()).clamp(1, 32);
        let of_piece = |questions: &[&Question]| {
            let histories: Vec<_> = questions.iter().map(|own| own.history.clone()).collect();
            let scores = network.scores(&histories);
            let queries: Vec<_> = by_sum.iter().map(|own| own.queries(&histories)).collect();
            let lists = |(at, question): (usize, &&Question)| {
                let items = best(row(&scores, at), &question.history, repeats);
                let truth = question.truth.iter();
                let answers: Vec<_> =
                    truth.filter_map(|own| items.binary_search(&own.item).ok()).collect();
                let queries: Vec<_> = queries.iter().map(|own| row(own, at)).collect();
                let list = |frame: &Network| Shortlist {
                    values: values(&terms, frame, &queries, &question.history, &items),
                    answers: answers.clone(),
                    worth: (question.truth.len() as f64).powf(-0.5),
                };
                (!answers.is_empty()).then(|| faded.iter().map(list).collect::<Vec<_>>())
            };
            questions.iter().enumerate().filter_map(lists).collect::<Vec<_>>()
        };
        let found: Vec<_> = questions.par_chunks(together).flat_map_iter(of_piece).collect();
        let mut sets: Vec<_> =
            fadings.into_iter().map(|fading| Self { fading, lists: Vec::new() }).collect();
        for lists in found {
            sets.iter_mut().zip(lists).for_each(|(set, list)| set.lists.push(list));
        }
        sets
    }
}

/// The frame with only one of its sums open, for each of them; or as it is, if it is kept whole.
fn one_for_each_sum(Terms { frame, terms }: &Terms) -> Vec<Network> {
    let is_whole = terms.iter().any(|term| matches!(term.part, Part::Query));
    let (Encoder::Sequence(encoder), false) = (&frame.encoder, is_whole) else {
        return vec![frame.clone()];
    };
    let only = |open: usize| {
        let mut encoder = encoder.clone();
        (0..).zip(&mut encoder.sums).for_each(|(at, sum)| sum.gate.fill(f32::from(at == open)));
        Network { encoder: Encoder::Sequence(encoder), ..frame.clone() }
    };
    (0..encoder.sums.len()).map(only).collect()
}

/// The items with the best scores, by rising number.
fn best(scores: &[f32], history: &History, repeats: bool) -> Vec<u32> {
    let barred = |item: u32| {
        let place = history.entries.binary_search_by_key(&item, |entry| entry.item);
        place.is_ok_and(|place| !repeats || !history.entries[place].liked)
    };
    let (mut best, mut bar) = (Vec::with_capacity(2 * SHORTLIST), f32::NEG_INFINITY);
    let cut = |best: &mut Vec<(f32, u32)>| {
        best.select_nth_unstable_by(SHORTLIST - 1, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        best.truncate(SHORTLIST);
        best[SHORTLIST - 1].0
    };
    for (&score, item) in scores.iter().zip(0..) {
        if score > bar && !barred(item) {
            best.push((score, item));
            bar = if best.len() == 2 * SHORTLIST { cut(&mut best) } else { bar };
        }
    }
    if best.len() > SHORTLIST {
        cut(&mut best);
    }
    let mut items: Vec<u32> = best.into_iter().map(|own| own.1).collect();
    items.sort_unstable();
    items
}

/// `[terms, items]`: what each term adds to each item's score at weight 1, less its mean.
fn values(
    terms: &[Option<&Term>],
    frame: &Network,
    queries: &[&[f32]],
    history: &History,
    items: &[u32],
) -> Array2<f32> {
    let mut sources = frame.link_sources(history);
    sources.retain(|own| own.1.abs() > 0.01);
    let mut taste = vec![1.0; items.len()];
    for place in history.likes().filter_map(|item| items.binary_search(&item).ok()) {
        taste[place] = frame.repeats().map_or(1.0, |own| own.taste_share);
    }
    let mut values = Array2::zeros((terms.len(), items.len()));
    for (term, mut column) in terms.iter().zip(values.rows_mut()) {
        let Some(term) = term else { continue };
        let mut add = |item: u32, value: f32| {
            if let Ok(place) = items.binary_search(&item) {
                column[place] += value;
            }
        };
        let mut add_rows = |query: &[f32], dimensions: std::ops::Range<usize>| {
            for (&item, taste) in items.iter().zip(&taste) {
                let own = &row(&frame.item_rows, item as usize)[dimensions.clone()];
                add(item, taste * dot(own, &query[dimensions.clone()]));
            }
        };
        match &term.part {
            Part::Query => add_rows(queries[0], 0..queries[0].len()),
            Part::Rows { dimensions, sum } => add_rows(queries[*sum], dimensions.clone()),
            Part::Bias(bias) => items.iter().for_each(|&item| add(item, bias[item as usize])),
            Part::Repeats(repeats) => repeats.terms(history).for_each(|own| add(own.0, own.1)),
            Part::Links(links) => {
                for &(source, weight) in &sources {
                    let from = &links[links.partition_point(|link| link.source < source)..];
                    let from = from.iter().take_while(|link| link.source == source);
                    from.for_each(|link| add(link.target, weight * link.weight));
                }
            }
        }
        // Measured from the first, so that a term which is the same for all is exactly 0.
        let column = column.as_slice_mut().expect("stored by rows");
        let first = column[0];
        let mean = column.iter().map(|own| own - first).sum::<f32>() / column.len() as f32;
        column.iter_mut().for_each(|own| *own = *own - first - mean);
    }
    values
}

/// The likeliest weights, sought from `start`. Each of the `parts` has the same terms, and its sets from
/// [`Shortlists::new`].
pub(crate) fn tune(terms: &[&Term], start: &Weights, parts: &[&[Shortlists]]) -> Weights {
    let fitted = |at: usize| {
        let lists: Vec<_> = parts.iter().flat_map(|own| &own[at].lists).collect();
        let (weights, cost) = Problem::new(terms, &lists)
            .solve(DVector::from_fn(terms.len(), |at, _| {
                start.of(terms[at]).max(terms[at].least).into()
            }));
        (weights, cost, parts[0][at].fading)
    };
    let fits = (0..parts.first().map_or(0, |own| own.len())).map(fitted);
    let Some((weights, _, fading)) = fits.min_by(|a, b| a.1.total_cmp(&b.1)) else {
        return Weights::default();
    };
    let whole = terms.iter().position(|term| matches!(term.part, Part::Query));
    let unit = whole.map_or(1.0, |at| weights[at]);
    let named = terms
        .iter()
        .zip(&weights)
        .map(|(term, own)| (term.name.clone(), term.trust * (own / unit) as f32));
    let named = named.chain(fading.map(|own| (LINK_FADING.into(), own)));
    Weights(named.map(|(name, weight)| (name, tidy(weight))).collect())
}

struct Problem<'a> {
    lists: &'a [&'a Shortlist],
    prior: DVector<f64>,
    least: DVector<f64>,
    /// How firmly the prior holds each weight.
    precision: DVector<f64>,
}

impl<'a> Problem<'a> {
    fn new(terms: &[&Term], lists: &'a [&'a Shortlist]) -> Self {
        let each = |value: &dyn Fn(usize) -> f64| DVector::from_fn(terms.len(), |at, _| value(at));
        let variance = |at: usize| {
            let within = lists.iter().map(|own| {
                f64::from(dot(row(&own.values, at), row(&own.values, at)))
                    / own.values.ncols() as f64
            });
            within.sum::<f64>() / lists.len().max(1) as f64
        };
        Self {
            lists,
            prior: each(&|at| terms[at].prior.into()),
            least: each(&|at| terms[at].least.into()),
            precision: each(&|at| PRIOR_ANSWERS * variance(at) + 1e-3),
        }
    }

    /// Minus the log of the posterior, with its gradient and its Hessian.
    fn at(&self, weights: &DVector<f64>) -> (f64, DVector<f64>, DMatrix<f64>) {
        let count = weights.len();
        let zeros = || (0.0, DVector::zeros(count), DMatrix::zeros(count, count));
        let of_piece = |lists: &[&Shortlist]| {
            let (mut cost, mut gradient, mut hessian) = zeros();
            for Shortlist { values, answers, worth } in lists {
                let mut scores = vec![0.0; values.ncols()];
                (0..count).for_each(|k| add_scaled(&mut scores, weights[k] as f32, row(values, k)));
                let top = scores.iter().copied().fold(f32::MIN, f32::max);
                let mut chances: Vec<f32> =
                    scores.iter().map(|own| exp_of_minus_abs(own - top)).collect();
                let total: f32 = chances.iter().sum();
                chances.iter_mut().for_each(|own| *own /= total);
                let means: Vec<f32> = (0..count).map(|k| dot(&chances, row(values, k))).collect();
                for &place in answers {
                    cost += worth * f64::from(top + total.ln() - scores[place]);
                    (0..count).for_each(|k| {
                        gradient[k] += worth * f64::from(means[k] - values[[k, place]])
                    });
                }
                for j in 0..count {
                    let spread = row(values, j)
                        .iter()
                        .zip(&chances)
                        .map(|(x, chance)| (x - means[j]) * chance);
                    scores.iter_mut().zip(spread).for_each(|(to, from)| *to = from);
                    for k in 0..=j {
                        hessian[(j, k)] +=
                            worth * answers.len() as f64 * f64::from(dot(&scores, row(values, k)));
                    }
                }
            }
            (cost, gradient, hessian)
        };
        let gap = weights - &self.prior;
        let pull = self.precision.component_mul(&gap);
        let start = (pull.dot(&gap) / 2.0, pull, DMatrix::from_diagonal(&self.precision));
        let each: Vec<_> = self.lists.par_chunks(64).map(of_piece).collect();
        let mut sum =
            each.into_iter().fold(start, |sum, own| (sum.0 + own.0, sum.1 + own.1, sum.2 + own.2));
        sum.2.fill_upper_triangle_with_lower_triangle();
        sum
    }

    /// Newton's method, with each step kept within the bounds and halved until it gains.
    fn solve(&self, mut weights: DVector<f64>) -> (DVector<f64>, f64) {
        let (mut cost, mut gradient, mut hessian) = self.at(&weights);
        for _ in 0..NEWTON_STEPS {
            let mut step = DVector::zeros(weights.len());
            for k in (0..300).flat_map(|_| 0..weights.len()) {
                let slope = gradient[k] + hessian.column(k).dot(&step);
                step[k] = (step[k] - slope / hessian[(k, k)]).max(self.least[k] - weights[k]);
            }
            let shortened = (0..8).map(|halvings| &weights + &step / f64::from(1 << halvings));
            let Some((next, found)) =
                shortened.map(|next| (self.at(&next), next)).find(|own| own.0.0 < cost)
            else {
                break;
            };
            let gain = cost - next.0;
            ((cost, gradient, hessian), weights) = (next, found);
            if gain < 0.05 {
                break;
            }
        }
        (weights, cost)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand::distr::weighted::WeightedIndex;

    use super::*;
    use crate::numeric::{Stream, random};

    #[test]
    fn many_answers_find_the_true_weights_and_few_keep_the_prior() {
        let random = &mut random(1, Stream::Training);
        let mut list = || {
            let values =
                Array2::from_shape_simple_fn((3, 20), || random.random_range(-1.0..1.0f32));
            let odds = ndarray::array![2.0, -1.0, -1.0].dot(&values).mapv(f32::exp);
            let answers = vec![random.sample(WeightedIndex::new(odds).unwrap())];
            Shortlist { values, answers, worth: 1.0 }
        };
        let term = |name| Term::new(name, 0.5, Part::Links(Vec::new()));
        let terms = [term("a"), term("b"), term("c").not_below(0.0)];
        let [many, few] = [4000, 1].map(|count| {
            let sets = [Shortlists { fading: None, lists: (0..count).map(|_| list()).collect() }];
            Vec::from_iter(tune(&terms.each_ref(), &Weights::default(), &[&sets]).0.into_values())
        });
        assert!(
            (many[0] - 2.0).abs() < 0.2 && (many[1] + 1.0).abs() < 0.2 && many[2] == 0.0,
            "{many:?}"
        );
        assert!(few.iter().all(|own| (own - 0.5).abs() < 0.35), "{few:?}");
    }
}
