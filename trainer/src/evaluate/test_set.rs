//! The logs that a model is judged on, as questions.

use hashbrown::HashMap;
use pocketrec_formats::RatingScale;

use super::Evaluation;
use super::baselines::Baselines;
use super::cases::{Case, Entries};
use super::judge::Judge;
use super::overlap::Overlap;
use crate::data::{Dataset, Entry, Limits, Log, Merged, Timing};
use crate::message::{Result, bail, ensure, mentions, quoted};
use crate::serve::{Owners, Recommender, check_novelty};

mentions!(REPLAY, TIME_COLUMN);

/// The logs that a model is judged on.
#[derive(Clone, Copy, Debug)]
pub struct TestSet<'a> {
    /// What the model is shown.
    pub histories: &'a Log,
    /// What it should find. Its users are the ones scored.
    pub truth: &'a Log,
    /// The items to rank for each user, along with that user's truth, if not the whole catalogue.
    pub candidates: Option<&'a Log>,
    /// Whether lists may hold items from the history.
    pub repeats: bool,
    /// Whether each step of the truth is a question of its own, asked with the history and all of
    /// the user's earlier steps. Otherwise one list must find all of a user's truth.
    pub replay: bool,
    /// As in [`Shaping`](crate::serve::Shaping), to measure what that dial costs and gives.
    pub novelty: f32,
}

impl<'a> TestSet<'a> {
    /// One list for each user, over the whole catalogue and without repeats.
    pub fn new(histories: &'a Log, truth: &'a Log) -> Self {
        Self { histories, truth, candidates: None, repeats: false, replay: false, novelty: 0.0 }
    }

    /// Refuses logs that share almost no ids with the model or with each other. Their figures would
    /// measure that mismatch, and not the model.
    pub(super) fn check_ids(&self, model: &Recommender) -> Result<()> {
        let logs = [
            (Some(self.histories), "the histories"),
            (Some(self.truth), "the truth"),
            (self.candidates, "the candidates"),
        ];
        for (log, name) in logs.into_iter().filter_map(|(log, name)| Some((log?, name))) {
            model.ids().refuse_strangers(&log.items, "item", ["the model", name])?;
        }
        self.histories.users.refuse_strangers(
            &self.truth.users,
            "user",
            ["the histories", "the truth"],
        )
    }

    /// Judges a model. `like_from` is the lowest rating that is a like.
    pub(super) fn judge(
        &self,
        model: &Recommender,
        like_from: Option<f32>,
        cutoffs: &[usize],
    ) -> Result<Evaluation> {
        let &Self { histories, truth, .. } = self;
        let users: HashMap<&str, usize> = histories.users.iter().zip(0..).collect();
        check_novelty(self.novelty)?;
        if self.replay {
            self.check_order(&users)?;
        }
        // Event words say what is a like, even to a model that knows no ratings.
        let own_line =
            || truth.reactions.as_ref().and(truth.scale(None).ok()?).map(|scale| scale.like_from);
        let like_from = like_from.or_else(own_line);
        let entries = move |merged: Vec<Merged>, rows: &[Option<u32>]| {
            let entry = |Merged { item, age, count, rating, .. }| Entry {
                rating,
                liked: rating.zip(like_from).is_none_or(|(rating, least)| rating >= least),
                count: (count.round() as u32).max(1),
                age,
                ..Entry::like(item)
            };
            Entries::new(merged.into_iter().map(entry), rows)
        };
        let (history_rows, truth_rows) =
            (&model.rows_of(&histories.items), &model.rows_of(&truth.items));
        let candidates = &self.candidates.map(|log| Owners::new(model, log));

        let cases_of = |user: usize| {
            let id = truth.users.get(user);
            let mut history = entries(
                users.get(id).map_or(Vec::new(), |&own| histories.merged(own)),
                history_rows,
            );
            let given = candidates.as_ref().map(|all| all.get(id));
            let parts = if self.replay {
                truth.steps(truth.events(user)).collect()
            } else {
                vec![truth.events(user)]
            };
            let mut earlier = None;
            parts.into_iter().map(move |part| {
                earlier.take().into_iter().for_each(|step| history.append(step));
                let mut case = Case::new(
                    Some(id),
                    &history,
                    earlier.insert(entries(truth.merge(part), truth_rows)),
                );
                given.iter().for_each(|given| case.choose_among(given.as_ref()));
                case
            })
        };
        let mut judge = Judge::new(model, self.baselines(model, like_from)?, cutoffs, self.repeats);
        judge.novelty = self.novelty;
        judge.all(truth.users.len(), cases_of)
    }

    /// They learn from the histories, which is all that there is of the past.
    fn baselines(&self, model: &Recommender, like_from: Option<f32>) -> Result<Baselines> {
        if self.histories.timing == Timing::Absent {
            return Baselines::new(model, None, Overlap::default(), self.repeats);
        }
        let scale = self
            .histories
            .scale(None)?
            .zip(like_from)
            .map(|(scale, like_from)| RatingScale { like_from, ..scale });
        let past =
            Dataset::from_log(self.histories, scale, Limits { min_users: 1, max_items: None })?;
        let overlap = Overlap::find(self.histories, self.truth);
        Baselines::new(model, Some(&past), overlap, self.repeats)
    }

    /// Refuses to replay a truth that has no order, or that does not come after the histories.
    fn check_order(&self, users: &HashMap<&str, usize>) -> Result<()> {
        let &Self { histories, truth, .. } = self;
        ensure!(
            truth.timing != Timing::Absent,
            Input,
            "{REPLAY} needs times, and the truth has none; name their column with {TIME_COLUMN}"
        );
        for (user, id) in
            truth.users.iter().enumerate().filter(|_| histories.timing == truth.timing)
        {
            let last =
                users.get(id).map(|&own| histories.event(histories.events(own).end - 1).time);
            if last > Some(truth.event(truth.events(user).start).time) {
                bail!(
                    Input,
                    "{REPLAY} needs a truth that comes after the histories, and that of {} does not",
                    quoted(id)
                );
            }
        }
        Ok(())
    }
}
