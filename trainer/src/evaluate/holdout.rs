//! Holding whole users out, and judging a network on them.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::baselines::Baselines;
use super::cases::{Case, Entries};
use super::judge::Judge;
use super::metric::Outcome;
use super::overlap::Overlap;
use super::questions::{Splitter, rotated};
use super::{Evaluation, Metric, Protocol, Question, reach};
use crate::data::{Dataset, Entry, Examples, Goal};
use crate::message::Result;
use crate::network::Network;
use crate::numeric::{Stream, random, row};
use crate::serve::{Owner, Recommender};

/// The length of the lists that are judged.
const LIST: usize = 10;

/// Users set aside as strangers. It depends on the dataset, the goal and the seed alone.
#[derive(Clone, Debug)]
pub(crate) struct Holdout {
    /// What is judged.
    pub goal: Goal,
    pub protocol: Protocol,
    /// What a trial may learn from. It keeps the whole dataset's numbering.
    pub dataset: Dataset,
    /// The same as a model sees it. Trials share it, and so whatever it remembers.
    pub examples: Examples,
    /// One user's stand together.
    pub questions: Vec<Question>,
}

/// Some users who are held out, and the one or two parts of the rest that are learned from.
pub(crate) struct Fold {
    pub outsiders: Vec<u32>,
    /// They have the same questions.
    pub holdouts: Vec<Holdout>,
}

impl Fold {
    /// Up to `most` folds, with everyone's events as far as a trial may know them. The rest of the
    /// users are halved if `halves` says so of the number who are held out in all.
    pub fn all(
        dataset: &Dataset,
        goal: Goal,
        seed: u64,
        most: usize,
        halves: impl Fn(usize) -> bool,
    ) -> (Vec<Self>, Option<Dataset>) {
        let splitter = Splitter::new(dataset, goal);
        let groups = splitter.folds(seed, most);
        let parts = 1 + usize::from(halves(groups.iter().map(|own| own.0.len()).sum()));
        let random = &mut random(!seed, Stream::Holdout);
        let fold = |(outsiders, questions): (Vec<u32>, Vec<Question>)| {
            let mut part_of: Vec<usize> =
                (0..dataset.users.len()).map(|user| user % parts).collect();
            part_of.shuffle(random);
            outsiders.iter().for_each(|&user| part_of[user as usize] = parts);
            let holdout = |part: usize| {
                let dataset = splitter.past_of(|user| part_of[user] == part);
                let (examples, questions) = (dataset.examples(goal), questions.clone());
                Holdout { goal, protocol: splitter.protocol, dataset, examples, questions }
            };
            Self { holdouts: (0..parts).into_par_iter().map(holdout).collect(), outsiders }
        };
        (groups.into_iter().map(fold).collect(), (parts > 1).then(|| splitter.past_of(|_| true)))
    }
}

/// How well a network in floats served the held-out users.
#[derive(Clone, Debug)]
pub(crate) struct Quality {
    pub metric: Metric,
    pub value: f64,
    outcomes: Vec<Outcome>,
}

impl Quality {
    /// Whether this is below `other` by over two standard errors of the paired difference.
    pub fn is_clearly_worse_than(&self, other: &Self) -> bool {
        let gain = self
            .metric
            .change(&other.outcomes, &self.outcomes)
            .map(|change| self.metric.gain(change));
        gain.is_some_and(|gain| gain.value < -2.0 * gain.standard_error)
    }

    /// Whether this is above `other` at all.
    pub fn is_better_than(&self, other: &Self) -> bool {
        if self.metric.is_error() { self.value < other.value } else { self.value > other.value }
    }
}

impl Holdout {
    /// One fold's, for tests of single fits.
    #[cfg(test)]
    pub fn new(dataset: &Dataset, goal: Goal, seed: u64) -> Option<Self> {
        let (folds, _) = Fold::all(dataset, goal, seed, 1, |_| false);
        folds.into_iter().next()?.holdouts.pop().filter(|own| !own.examples.matrix.is_empty())
    }

    /// How many users are asked.
    pub fn users(&self) -> usize {
        self.questions.chunk_by(|a, b| a.user == b.user).count()
    }

    /// As many questions as the held-out users allow, for telling close rivals apart.
    pub fn all_questions(&self) -> Vec<Question> {
        if self.protocol.next_step {
            self.questions.clone()
        } else {
            rotated(&self.questions, self.goal)
        }
    }

    /// What a model is judged by.
    pub fn metric(&self) -> Metric {
        if self.goal == Goal::Ratings { Metric::Rmse } else { Metric::Ndcg(LIST) }
    }

    /// Puts every question to a file that was fitted without the held-out users. Of the baselines,
    /// only popularity is asked unless `with_baselines`.
    pub fn evaluate(&self, model: &Recommender, with_baselines: bool) -> Result<Evaluation> {
        self.ask(model, &self.all_questions(), with_baselines.then_some(&self.dataset))
    }

    /// `past` is what the baselines other than popularity learn from.
    fn ask(
        &self,
        model: &Recommender,
        questions: &[Question],
        past: Option<&Dataset>,
    ) -> Result<Evaluation> {
        let (rows, repeats) = (&model.rows_of(&self.dataset.items), self.protocol.repeats);
        let by_user: Vec<_> = questions.chunk_by(|a, b| a.user == b.user).collect();
        let baselines = Baselines::new(model, past, Overlap::default(), repeats)?;
        let judge = Judge::new(model, baselines, &[LIST], repeats);
        let mut evaluation =
            judge.all(by_user.len(), |user| by_user[user].iter().map(|own| own.case(rows)))?;
        evaluation.headline = self.metric();
        evaluation.renumber_users(|place| by_user[place as usize][0].user);
        Ok(evaluation)
    }

    /// The same with each history cut to its latest few likes, as a new owner's is.
    pub fn evaluate_short(&self, model: &Recommender, length: usize) -> Result<Evaluation> {
        let random = &mut random(0, Stream::Holdout);
        let shortened = |question: &Question| {
            let mut short = question.clone();
            let entries = &mut short.history.entries;
            entries.retain(|entry| entry.liked);
            entries.shuffle(random);
            entries.sort_by_key(|entry| entry.age);
            entries.truncate(length);
            entries.iter_mut().for_each(|entry| entry.count = 1);
            short
        };
        self.ask(model, &self.questions.iter().map(shortened).collect::<Vec<_>>(), None)
    }

    /// The histories of up to `most` of the questions, evenly spaced, in a file's rows.
    pub fn owners(&self, model: &Recommender, most: usize) -> Vec<Owner<'static>> {
        let rows = model.rows_of(&self.dataset.items);
        let sample = self.questions.iter().step_by(self.questions.len().div_ceil(most));
        sample.map(|question| question.case(&rows).owner).collect()
    }

    /// Sets the reach of any index in a file that was fitted without the held-out users.
    pub fn tune_index(&self, model: Recommender) -> Result<Recommender> {
        if model.index_reach().is_none() {
            return Ok(model);
        }
        let (rows, questions) = (model.rows_of(&self.dataset.items), self.all_questions());
        let some = questions.iter().step_by(questions.len().div_ceil(reach::MOST_CASES));
        reach::tune_index(model, &some.map(|own| own.case(&rows)).collect::<Vec<_>>())
    }

    /// Judges a network in floats, whose items are numbered as the dataset's. This draws the
    /// learning curve; it never chooses among models.
    pub fn judge(&self, network: &Network) -> Quality {
        self.judge_on(network, &self.questions)
    }

    /// The same on these questions.
    pub fn judge_on(&self, network: &Network, questions: &[Question]) -> Quality {
        // Scores take at most 16 MB a thread, unless one user's take more.
        let together = ((1 << 22) / network.item_bias.len()).clamp(1, 32);
        let of_piece = |questions: &[Question]| {
            let histories: Vec<_> = questions.iter().map(|own| own.history.clone()).collect();
            let scores = network.scores(&histories);
            let outcome = |(at, question)| self.outcome(network, row(&scores, at), question);
            questions.iter().enumerate().map(outcome).collect::<Vec<_>>()
        };
        let outcomes: Vec<_> = questions.par_chunks(together).flat_map_iter(of_piece).collect();
        let metric = self.metric();
        let value = metric.estimate(outcomes.iter()).expect("every question has a truth").value;
        Quality { metric, value, outcomes }
    }

    fn outcome(
        &self,
        network: &Network,
        scores: &[f32],
        Question { user, history, truth }: &Question,
    ) -> Outcome {
        let repeats = self.protocol.repeats;
        let mut outcome = Outcome { user: *user, ..Outcome::default() };
        match self.dataset.scale.filter(|_| self.goal == Goal::Ratings) {
            Some(scale) => outcome.add_errors(truth.iter().filter_map(|entry| {
                let predicted = network.output.predict(scores[entry.item as usize]);
                Some((predicted.clamp(scale.min, scale.max), entry.rating?))
            })),
            None => {
                let list = best(scores, |item| repeats || !holds(&history.entries, item));
                outcome.hits = list.into_iter().map(|item| holds(truth, item)).collect();
                outcome.relevant = truth.len();
            }
        }
        outcome
    }
}

impl Question {
    /// `rows` gives each item's row in a file.
    fn case(&self, rows: &[Option<u32>]) -> Case<'static> {
        let [history, truth] =
            [&self.history.entries, &self.truth].map(|own| Entries::new(own.iter().copied(), rows));
        Case::new(None, &history, &truth)
    }
}

/// Whether entries in order of item have this one.
fn holds(entries: &[Entry], item: u32) -> bool {
    entries.binary_search_by_key(&item, |entry| entry.item).is_ok()
}

/// The best of the allowed items, best first.
fn best(scores: &[f32], is_allowed: impl Fn(u32) -> bool) -> Vec<u32> {
    let mut best: Vec<(u32, f32)> = Vec::with_capacity(LIST + 1);
    let mut bar = f32::NEG_INFINITY;
    for (item, &score) in (0..).zip(scores) {
        if score > bar && is_allowed(item) {
            best.insert(best.partition_point(|ahead| ahead.1 >= score), (item, score));
            best.truncate(LIST);
            bar = best.get(LIST - 1).map_or(bar, |last| last.1);
        }
    }
    best.into_iter().map(|(item, _)| item).collect()
}
