//! A model's figures, beside the baselines'.

use serde::Serialize;

use super::metric::Outcome;
use super::variety::Variety;
use super::{Baseline, Counts, Estimate, Metric};

/// Each band's name and longest history.
const BANDS: [(&str, usize); 5] =
    [("0", 0), ("1-2", 2), ("3-5", 5), ("6-20", 20), ("21+", usize::MAX)];

/// One metric, for the model and for the baselines.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figure {
    /// What is measured.
    pub metric: Metric,
    /// The model's figure.
    pub model: Estimate,
    /// Each baseline that applies, with its figure. The first is popularity or the item mean.
    pub baselines: Vec<(Baseline, f64)>,
}

impl Figure {
    /// The mean of one metric's figures, with the baselines that all of them have.
    fn mean(figures: &[&Self]) -> Option<Self> {
        let mean = |value: &dyn Fn(&Self) -> Option<f64>| {
            Some(figures.iter().map(|own| value(own)).sum::<Option<f64>>()? / figures.len() as f64)
        };
        let baseline = |&(name, _): &(Baseline, f64)| {
            Some((name, mean(&|own| Some(own.baselines.iter().find(|own| own.0 == name)?.1))?))
        };
        let Self { metric, model, baselines } = *figures.first()?;
        Some(Self {
            metric: *metric,
            model: Estimate { value: mean(&|own| Some(own.model.value))?, ..*model },
            baselines: baselines.iter().filter_map(baseline).collect(),
        })
    }

    /// The baseline with the best figure, or the first of those that tie. Variety has no best, so
    /// for its metrics this is popularity.
    pub fn best_baseline(&self) -> (Baseline, f64) {
        self.baselines.iter().fold(self.baselines[0], |best, &other| {
            if other.1 > best.1 && self.metric.variety().is_none() { other } else { best }
        })
    }
}

/// The questions whose histories have about the same length.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Band {
    /// The lengths, such as `3-5`.
    pub history: &'static str,
    /// How many users that is.
    pub users: usize,
    /// Their figures.
    pub figures: Vec<Figure>,
}

/// A model's results on a [`TestSet`](super::TestSet), or on held-out users.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// Over all users.
    pub figures: Vec<Figure>,
    /// By length of history.
    pub bands: Vec<Band>,
    /// What was and was not scored.
    pub counts: Counts,
    /// The metric that sums the model up: RMSE where it applies, else NDCG at the first cut-off.
    pub headline: Metric,
    model: Vec<Outcome>,
    rivals: Vec<(Baseline, Vec<Outcome>)>,
}

impl Evaluation {
    /// From the outcomes of the same questions.
    pub(super) fn new(
        metrics: &[Metric],
        variety: &Variety,
        counts: Counts,
        model: Vec<Outcome>,
        rivals: Vec<(Baseline, Vec<Outcome>)>,
    ) -> Self {
        let figures_of = |questions: &[usize]| -> Vec<Figure> {
            let figure = |&metric: &Metric| {
                let estimate = |all: &[Outcome]| {
                    let outcomes = questions.iter().map(|&at| &all[at]);
                    let exact = |value| Estimate { value, interval: None, standard_error: 0.0 };
                    match metric.variety() {
                        Some(n) => variety.measure(metric, n, outcomes).map(exact),
                        None => metric.estimate(outcomes),
                    }
                };
                let rival = |(baseline, outcomes): &(Baseline, Vec<Outcome>)| {
                    let name = if metric.is_error() { Baseline::ItemMean } else { *baseline };
                    Some((name, estimate(outcomes)?.value))
                };
                let baselines: Vec<_> = rivals.iter().filter_map(rival).collect();
                let model = estimate(&model).filter(|_| !baselines.is_empty())?;
                Some(Figure { metric, model, baselines })
            };
            metrics.iter().filter_map(figure).collect()
        };
        let mut banded = vec![Vec::new(); BANDS.len()];
        for (at, outcome) in model.iter().enumerate() {
            banded[BANDS.partition_point(|&(_, longest)| longest < outcome.history)].push(at);
        }
        let band = |(&(history, _), questions): (&(_, usize), &Vec<usize>)| Band {
            history,
            users: questions.chunk_by(|&a, &b| model[a].user == model[b].user).count(),
            figures: figures_of(questions),
        };
        let bands = BANDS.iter().zip(&banded).map(band).filter(|band| band.users > 0).collect();
        let figures = figures_of(&(0..model.len()).collect::<Vec<_>>());
        let headline = figures.first().map_or(Metric::Rmse, |figure| figure.metric);
        Self { figures, bands, counts, headline, model, rivals }
    }

    /// Gives the users other numbers, for [`pooled`](Self::pooled). They start as 0, 1, 2 and so on.
    pub(crate) fn renumber_users(&mut self, number: impl Fn(u32) -> u32) {
        let rivals = self.rivals.iter_mut().flat_map(|rival| &mut rival.1);
        self.model.iter_mut().chain(rivals).for_each(|own| own.user = number(own.user));
    }

    /// One evaluation from those of at least one file, such as the folds of a cross-validation. A
    /// user's number means the same user in every part.
    pub(crate) fn pooled(parts: Vec<Self>) -> Self {
        let by_user = |outcomes: Vec<&Vec<Outcome>>| {
            let mut all: Vec<_> = outcomes.into_iter().flatten().cloned().collect();
            all.sort_by_key(|outcome| outcome.user);
            all
        };
        let model = by_user(parts.iter().map(|part| &part.model).collect());
        let rival = |&(baseline, _): &(Baseline, _)| {
            let each = parts.iter().map(|part| part.rivals.iter().find(|own| own.0 == baseline));
            Some((baseline, by_user(each.map(|own| Some(&own?.1)).collect::<Option<_>>()?)))
        };
        let rivals = parts[0].rivals.iter().filter_map(rival).collect();
        let mut counts = Counts::default();
        parts.iter().for_each(|part| counts += part.counts);
        counts.users = model.chunk_by(|a, b| a.user == b.user).count();

        // Variety is of one file's rows, so it cannot be measured on the pooled lists.
        let metrics = parts[0].figures.iter().map(|figure| figure.metric);
        let (varieties, accuracies): (Vec<_>, Vec<_>) =
            metrics.partition(|metric| metric.variety().is_some());
        let mut all = Self::new(&accuracies, &Variety::default(), counts, model, rivals);
        let means = varieties.into_iter().filter_map(|metric| {
            Figure::mean(&parts.iter().map(|part| part.figure(metric)).collect::<Option<Vec<_>>>()?)
        });
        all.figures.extend(means);
        all
    }

    /// The overall figure for a metric, if it applies.
    pub fn figure(&self, metric: Metric) -> Option<&Figure> {
        self.figures.iter().find(|figure| figure.metric == metric)
    }

    /// The headline metric's overall figure.
    pub fn headline_figure(&self) -> &Figure {
        self.figure(self.headline).unwrap_or(&self.figures[0])
    }

    /// How much better than the best baseline's the headline metric is, paired by user.
    pub(crate) fn gain_over_baseline(&self) -> Option<Estimate> {
        let (best, _) = self.headline_figure().best_baseline();
        let (_, outcomes) =
            self.rivals.iter().find(|rival| rival.0 == best).unwrap_or(&self.rivals[0]);
        self.headline.change(outcomes, &self.model).map(|change| self.headline.gain(change))
    }

    /// How much better a metric is than another model's on the same questions, paired by user.
    pub(crate) fn gain_over(&self, other: &Self, metric: Metric) -> Option<Estimate> {
        self.change_from(other, metric).map(|change| metric.gain(change))
    }

    /// A metric less another model's on the same questions, paired by user.
    pub(super) fn change_from(&self, other: &Self, metric: Metric) -> Option<Estimate> {
        metric.change(&other.model, &self.model)
    }

    /// The rows listed for each question.
    pub(super) fn lists(&self) -> impl Iterator<Item = &[u32]> {
        self.model.iter().map(|outcome| outcome.list.as_slice())
    }
}
