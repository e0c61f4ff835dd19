//! Puts every question to the runtime and to the baselines.

use pocketrec_runtime::{Allow, Query};
use rayon::prelude::*;

use super::baselines::{Baseline, Baselines};
use super::cases::Case;
use super::metric::Outcome;
use super::{Counts, Evaluation, Metric};
use crate::message::{Result, ensure};
use crate::serve::{Recommender, Session};

pub(super) struct Judge<'a> {
    model: &'a Recommender,
    baselines: Baselines,
    /// The baselines for lists, popularity first.
    rivals: Vec<Baseline>,
    cutoffs: &'a [usize],
    longest: usize,
    has_index: bool,
    repeats: bool,
    /// How far the model's lists favour less popular items.
    pub novelty: f32,
}

/// What came of one question.
struct Judged {
    model: Outcome,
    /// One for each of the judge's rivals. The first has the item means' errors too.
    rivals: Vec<Outcome>,
    counts: Counts,
}

impl<'a> Judge<'a> {
    pub fn new(
        model: &'a Recommender,
        baselines: Baselines,
        cutoffs: &'a [usize],
        repeats: bool,
    ) -> Self {
        let longest = cutoffs.iter().copied().max().unwrap_or(0);
        let (rivals, has_index) = (baselines.all(), model.index_reach().is_some());
        Self { model, rivals, baselines, cutoffs, longest, has_index, repeats, novelty: 0.0 }
    }

    /// Judges each user's cases, on all cores.
    pub fn all<'case, Cases: Iterator<Item = Case<'case>>>(
        &self,
        users: usize,
        cases_of: impl Fn(usize) -> Cases + Sync,
    ) -> Result<Evaluation> {
        let judge_user = |session: &mut Session, user: usize| {
            cases_of(user)
                .map(|case| self.case(session, user as u32, &case))
                .collect::<Result<Vec<_>>>()
        };
        let judged: Vec<_> = (0..users)
            .into_par_iter()
            .map_init(|| self.model.session(), judge_user)
            .collect::<Result<_>>()?;

        let (mut counts, mut model) = (Counts { users, ..Counts::default() }, Vec::new());
        let mut rivals: Vec<_> = self.rivals.iter().map(|&rival| (rival, Vec::new())).collect();
        for judged in judged.into_iter().flatten() {
            counts += judged.counts;
            model.push(judged.model);
            rivals.iter_mut().zip(judged.rivals).for_each(|(all, outcome)| all.1.push(outcome));
        }
        let evaluation = Evaluation::new(
            &Metric::all(self.cutoffs),
            &self.baselines.variety(),
            counts,
            model,
            rivals,
        );
        ensure!(
            !evaluation.figures.is_empty(),
            Input,
            "nothing can be scored: {}",
            counts.reasons()
        );
        Ok(evaluation)
    }

    fn case(&self, session: &mut Session, user: u32, case: &Case) -> Result<Judged> {
        let blank = Outcome {
            user,
            history: case.owner.history.len() + case.owner.unknown,
            ..Outcome::default()
        };
        let mut judged = Judged {
            model: blank.clone(),
            rivals: vec![blank; self.rivals.len()],
            counts: case.counts,
        };
        if case.relevant > 0 {
            let (allow, n) = match &case.candidates {
                Some(rows) => (Allow::Rows(rows), rows.len()),
                None => (Allow::All, self.longest),
            };
            let made_for = Some(session.stamp());
            let query = Query {
                allow,
                made_for,
                repeats: self.repeats,
                novelty: self.novelty,
                ..Query::default()
            };
            let mut ask = |n, outcome: &mut Outcome| {
                let answer = session.recommend(&case.owner, &query, n)?;
                let list = answer.items.iter().map(|item| (item.row, item.score));
                self.score_list(list.collect(), case, outcome);
                Result::<_>::Ok(answer.popular)
            };
            judged.counts.users_served_popular = ask(n, &mut judged.model)?.into();
            let may_differ = self.has_index && case.candidates.is_none();
            for &cutoff in self.cutoffs.iter().filter(|&&cutoff| may_differ && cutoff < n) {
                let mut outcome = Outcome::default();
                ask(cutoff, &mut outcome)?;
                judged.model.shorter.push((cutoff, outcome));
            }
            for (&rival, outcome) in self.rivals.iter().zip(&mut judged.rivals) {
                self.score_list(self.baselines.list(rival, case, self.longest), case, outcome);
            }
        }
        if self.model.model().predicts_ratings() {
            let (rows, ratings): (Vec<_>, Vec<_>) = case.ratings.iter().copied().unzip();
            let predicted = session.predict(&case.owner, &rows)?;
            judged.model.add_errors(predicted.into_iter().flatten().zip(ratings.iter().copied()));
            judged.rivals[0]
                .add_errors(rows.iter().map(|&row| self.model.mean_rating(row)).zip(ratings));
        }
        Ok(judged)
    }

    /// `list` is best first, with each row's score.
    fn score_list<Score: PartialEq>(
        &self,
        mut list: Vec<(u32, Score)>,
        case: &Case,
        outcome: &mut Outcome,
    ) {
        let is_hit = |row: &u32| case.wanted.binary_search(row).is_ok();
        if case.candidates.is_some() {
            // Among candidates a tie counts against the list, so that a constant score cannot win.
            list.chunk_by_mut(|a, b| a.1 == b.1)
                .for_each(|tied| tied.sort_by_key(|place| is_hit(&place.0)));
        }
        outcome.list = list.iter().take(self.longest).map(|place| place.0).collect();
        (outcome.hits, outcome.relevant) =
            (outcome.list.iter().map(is_hit).collect(), case.relevant);
    }
}
