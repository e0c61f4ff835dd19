//! Metrics over many users, with their confidence intervals and paired differences.

use std::fmt;

use serde::{Serialize, Serializer};

use super::ranking::Ranking;

/// With fewer users than this an interval would be a guess.
const FEWEST_FOR_INTERVAL: usize = 5;

/// What came of one question.
#[derive(Clone, Debug, Default)]
pub(super) struct Outcome {
    /// Whose it was. One user's outcomes stand together.
    pub user: u32,
    /// The length of the history.
    pub history: usize,
    /// The rows listed, and whether each was wanted.
    pub list: Vec<u32>,
    pub hits: Vec<bool>,
    /// How many items were wanted; 0 leaves the user out of the list metrics.
    pub relevant: usize,
    /// The predicted ratings' number, squared error and absolute error.
    pub rated: f64,
    pub squared: f64,
    pub absolute: f64,
    /// What came of asking for shorter lists, with their lengths. An index searches further for a
    /// longer list, so a short one need not be its start.
    pub shorter: Vec<(usize, Outcome)>,
}

impl Outcome {
    /// The outcome whose first `n` places are what a device gets when it asks for `n`.
    pub fn asked_for(&self, n: usize) -> &Self {
        self.shorter.iter().find(|own| own.0 == n).map_or(self, |own| &own.1)
    }

    pub fn add_errors(&mut self, predicted_and_true: impl Iterator<Item = (f32, f32)>) {
        for error in predicted_and_true.map(|(predicted, rating)| f64::from(predicted - rating)) {
            self.rated += 1.0;
            self.squared += error * error;
            self.absolute += error.abs();
        }
    }
}

/// Something to measure. A number is the length at which lists are cut; `docs/commands.md` has the
/// definitions. It displays as its key, such as `ndcg@10`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// Root mean squared error, over all ratings.
    Rmse,
    /// Mean absolute error, over all ratings.
    Mae,
    /// Normalised discounted cumulative gain.
    Ndcg(usize),
    /// The share of the wanted items that is listed.
    Recall(usize),
    /// The share of the list that is wanted.
    Precision(usize),
    /// The share of users with a hit.
    HitRate(usize),
    /// Mean average precision.
    Map(usize),
    /// Mean reciprocal rank.
    Mrr(usize),
    /// The share of the catalogue that is in anyone's list.
    Coverage(usize),
    /// The mean over listed items of −log₂ of their share of all popularity.
    Novelty(usize),
    /// The share of all places that the 50 most popular items take.
    Concentration(usize),
    /// The share of the lists that hold the most listed item.
    TopItem(usize),
}

/// A figure and how sure it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// Its 95% confidence interval over users. The metrics of variety have none, nor has a handful of users.
    pub interval: Option<(f64, f64)>,
    /// Its standard error, or 0 for a metric of variety.
    #[serde(skip)]
    pub standard_error: f64,
}

impl Estimate {
    /// From each user's share of the figure's error, to first order.
    fn new(value: f64, influences: &[f64]) -> Self {
        let freedom = influences.len() as f64 - 1.0;
        // Student's t at 97.5%, by its series in 1/freedom.
        let t = 1.95996 + (2.37227 + (2.8225 + 2.5558 / freedom) / freedom) / freedom;
        let squares: f64 = influences.iter().map(|influence| influence * influence).sum();
        let standard_error = (squares * (freedom + 1.0) / freedom).sqrt();
        let margin = t * standard_error;
        let enough = influences.len() >= FEWEST_FOR_INTERVAL;
        Self { value, interval: enough.then_some((value - margin, value + margin)), standard_error }
    }
}

impl Metric {
    pub(super) fn all(cutoffs: &[usize]) -> Vec<Self> {
        use Metric::*;
        let kinds =
            [Ndcg, Recall, Precision, HitRate, Map, Mrr, Coverage, Novelty, Concentration, TopItem];
        let at = |&n| kinds.map(|metric| metric(n));
        [Self::Rmse, Self::Mae].into_iter().chain(cutoffs.iter().flat_map(at)).collect()
    }

    /// The cut-off, if it measures how varied the lists are and not how right.
    pub(super) fn variety(self) -> Option<usize> {
        match self {
            Self::Coverage(n) | Self::Novelty(n) | Self::Concentration(n) | Self::TopItem(n) => {
                Some(n)
            }
            _ => None,
        }
    }

    /// Whether it is an error in ratings, of which less is better.
    pub fn is_error(self) -> bool {
        matches!(self, Self::Rmse | Self::Mae)
    }

    /// A change in this metric, signed so that more is better.
    pub fn gain(self, change: Estimate) -> Estimate {
        let interval = change.interval.map(|(low, high)| (-high, -low));
        if self.is_error() { Estimate { value: -change.value, interval, ..change } } else { change }
    }

    /// An outcome's (numerator, denominator), if the metric applies to it.
    fn sample(self, outcome: &Outcome) -> Option<(f64, f64)> {
        let at = |n| Ranking::of(outcome.asked_for(n).hits.iter().copied(), outcome.relevant, n);
        let listed = f64::from(outcome.relevant > 0);
        let sample = match self {
            Self::Rmse => (outcome.squared, outcome.rated),
            Self::Mae => (outcome.absolute, outcome.rated),
            Self::Ndcg(n) => (at(n).ndcg, listed),
            Self::Recall(n) => (at(n).recall, listed),
            Self::Precision(n) => (at(n).precision, listed),
            Self::HitRate(n) => (at(n).hit, listed),
            Self::Map(n) => (at(n).average_precision, listed),
            Self::Mrr(n) => (at(n).reciprocal_rank, listed),
            _ => return None,
        };
        (sample.1 > 0.0).then_some(sample)
    }

    /// The metric as a ratio of sums, with each user's influence on it (the delta method).
    fn measure<'a>(self, outcomes: impl Iterator<Item = &'a Outcome>) -> Option<(f64, Vec<f64>)> {
        // One user's questions are not independent, so they make one sample.
        let each: Vec<_> =
            outcomes.filter_map(|outcome| Some((outcome.user, self.sample(outcome)?))).collect();
        let total = |own: &[(u32, (f64, f64))]| {
            own.iter().fold((0.0, 0.0), |sum, (_, one)| (sum.0 + one.0, sum.1 + one.1))
        };
        let samples: Vec<_> = each.chunk_by(|a, b| a.0 == b.0).map(total).collect();
        let (above, below) = samples.iter().copied().reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
        let ratio = above / below;
        let (value, slope) = match self {
            Self::Rmse if ratio > 0.0 => (ratio.sqrt(), 0.5 / ratio.sqrt()),
            _ => (ratio, 1.0),
        };
        Some((value, samples.iter().map(|(a, b)| slope * (a - ratio * b) / below).collect()))
    }

    pub(super) fn estimate<'a>(
        self,
        outcomes: impl Iterator<Item = &'a Outcome>,
    ) -> Option<Estimate> {
        let (value, influences) = self.measure(outcomes)?;
        let most = if self.is_error() { f64::INFINITY } else { 1.0 };
        let estimate = Estimate::new(value, &influences);
        Some(Estimate {
            interval: estimate.interval.map(|(low, high)| (low.max(0.0), high.min(most))),
            ..estimate
        })
    }

    /// `after` less `before`, for the same users in the same order.
    pub(super) fn change(self, before: &[Outcome], after: &[Outcome]) -> Option<Estimate> {
        let (before, after) = (self.measure(before.iter())?, self.measure(after.iter())?);
        let influences: Vec<_> =
            after.1.iter().zip(&before.1).map(|(after, before)| after - before).collect();
        Some(Estimate::new(after.0 - before.0, &influences))
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (name, n) = match *self {
            Self::Rmse => return out.write_str("rmse"),
            Self::Mae => return out.write_str("mae"),
            Self::Ndcg(n) => ("ndcg", n),
            Self::Recall(n) => ("recall", n),
            Self::Precision(n) => ("precision", n),
            Self::HitRate(n) => ("hr", n),
            Self::Map(n) => ("map", n),
            Self::Mrr(n) => ("mrr", n),
            Self::Coverage(n) => ("coverage", n),
            Self::Novelty(n) => ("novelty", n),
            Self::Concentration(n) => ("concentration", n),
            Self::TopItem(n) => ("top_item", n),
        };
        write!(out, "{name}@{n}")
    }
}

impl Serialize for Metric {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hits(each: &[bool]) -> Vec<Outcome> {
        (each.iter().zip(0..))
            .map(|(&hit, user)| Outcome {
                user,
                hits: vec![hit],
                relevant: 1,
                ..Outcome::default()
            })
            .collect()
    }

    #[test]
    fn an_interval_is_students() {
        // Mean 0.5, standard error 1/6, and t(9) = 2.262.
        let estimate = Metric::HitRate(1).estimate(hits(&[true, false].repeat(5)).iter()).unwrap();
        let (low, high) = estimate.interval.unwrap();
        assert!(estimate.value == 0.5 && (low - 0.123).abs() < 1e-3 && (high - 0.877).abs() < 1e-3);
    }

    #[test]
    fn asking_each_user_twice_makes_a_figure_no_surer() {
        let once = hits(&[true, false].repeat(5));
        let twice = once.iter().flat_map(|outcome| [outcome; 2]);
        assert_eq!(Metric::HitRate(1).estimate(twice), Metric::HitRate(1).estimate(once.iter()));
    }

    #[test]
    fn a_change_is_paired_by_user() {
        let outcomes = hits(&[true, false].repeat(5));
        let none = Estimate { value: 0.0, interval: Some((0.0, 0.0)), standard_error: 0.0 };
        assert_eq!(Metric::HitRate(1).change(&outcomes, &outcomes), Some(none));
    }

    #[test]
    fn errors_are_pooled_over_ratings_rather_than_users() {
        let mut outcomes = vec![Outcome::default(); 2];
        outcomes[0].add_errors([(4.0, 4.0); 3].into_iter());
        outcomes[1].add_errors([(1.0, 5.0)].into_iter());
        let value =
            |metric: Metric| metric.estimate(outcomes.iter()).map(|estimate| estimate.value);
        assert_eq!(
            [Metric::Rmse, Metric::Mae, Metric::Ndcg(1)].map(value),
            [Some(2.0), Some(1.0), None]
        );
    }
}
