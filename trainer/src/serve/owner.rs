//! One user's history, in a model's rows.

use pocketrec_formats::RatingScale;
use pocketrec_runtime::Interaction;

use super::Recommender;
use crate::data::{Entry, Log};
use crate::message::{Result, bail, quoted};

/// One user, in a model's terms.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Owner<'a> {
    /// The user's id, which matters only to a file that keeps users.
    pub id: Option<&'a str>,
    /// What the user did, oldest first, with rows for ids.
    pub history: Vec<Interaction<u32>>,
    /// How many more items the user has, which the model lacks.
    pub unknown: usize,
}

impl<'a> Owner<'a> {
    /// A log's user. `rows` is [`Recommender::rows_of`] the log's items.
    pub(crate) fn in_log(log: &'a Log, user: usize, rows: &[Option<u32>]) -> Self {
        let history = log.interactions(log.events(user));
        Self::new(Some(log.users.get(user)), history.map(|had| had.with_id(rows[had.id as usize])))
    }

    /// From entries in any order, whose items are rows.
    pub(crate) fn from_entries(id: Option<&'a str>, entries: &[Entry], unknown: usize) -> Self {
        let mut entries = entries.to_vec();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.age));
        let mut age_before = None;
        let interaction = |&Entry { item, rating, liked, count, age, .. }: &Entry| {
            let steps = age_before.replace(age).map_or(1, |before| before - age);
            let (count, steps) =
                (count.try_into().unwrap_or(u16::MAX), steps.try_into().unwrap_or(u8::MAX));
            Interaction {
                id: item,
                rating,
                not_interested: !liked && rating.is_none(),
                count,
                steps,
            }
        };
        Self { id, history: entries.iter().map(interaction).collect(), unknown }
    }

    /// `None` stands for an item that the model lacks. Its step still passes.
    pub(crate) fn new(
        id: Option<&'a str>,
        history: impl IntoIterator<Item = Interaction<Option<u32>>>,
    ) -> Self {
        let (mut owner, mut steps) = (Self { id, ..Self::default() }, 0u8);
        for had in history {
            steps = steps.saturating_add(had.steps);
            let Some(row) = had.id else {
                owner.unknown += 1;
                continue;
            };
            owner
                .history
                .push(Interaction { steps: std::mem::take(&mut steps), ..had.with_id(row) });
        }
        owner
    }

    /// A stranger with these rows and ratings, oldest first.
    pub fn of_rows(history: impl IntoIterator<Item = (u32, Option<f32>)>) -> Self {
        let rated = |(row, rating)| Interaction { rating, ..Interaction::had(row) };
        Self { history: history.into_iter().map(rated).collect(), ..Self::default() }
    }

    /// The history as a model should be told it. One without ratings would take a dislike, which
    /// is −1, for a like.
    pub(crate) fn told_to(&self, has_ratings: bool) -> impl Iterator<Item = Interaction<u32>> {
        self.history.iter().map(move |&had| {
            let is_dislike = !has_ratings && had.rating.is_some_and(|rating| rating < 0.0);
            Interaction { not_interested: had.not_interested || is_dislike, ..had }
        })
    }

    /// The rows that the user has.
    pub fn rows(&self) -> impl Iterator<Item = u32> {
        self.history.iter().map(|had| had.id)
    }
}

impl Recommender {
    /// The owner of these items, oldest first, each in a step of its own and with its rating if it
    /// has one. Ids that the model lacks are counted and skipped.
    pub fn owner(
        &self,
        history: impl IntoIterator<Item = (impl AsRef<str>, Option<f32>)>,
    ) -> Result<Owner<'static>> {
        let had = |(id, rating)| Interaction { rating, ..Interaction::had(id) };
        self.owner_of_interactions(history.into_iter().map(had))
    }

    /// The same for a history with shared steps, counts or dislikes.
    pub fn owner_of_interactions(
        &self,
        history: impl IntoIterator<Item = Interaction<impl AsRef<str>>>,
    ) -> Result<Owner<'static>> {
        let (mut model, mut found) = (self.model(), Vec::new());
        for mut had in history {
            // A play that is long enough for a like is one, however long.
            if let Some(play) = &self.rules().play {
                had.rating = had.rating.map(|length| length.clamp(f32::MIN, play.like_from));
            }
            let row = model.find(had.id.as_ref())?;
            if let Some((row, rating)) = row.zip(had.rating) {
                let expected = match model.rating_scale() {
                    _ if !rating.is_finite() => {
                        Some("; expected a finite number such as 4.5".into())
                    }
                    Some(RatingScale { min, max, .. }) => {
                        let refusal = model
                            .resolve_rows([(row, had.rating)], &mut [Default::default()])
                            .err();
                        refusal
                            .map(|_| format!(", which is off the model's scale of {min} to {max}"))
                    }
                    None => None,
                };
                if let Some(expected) = expected {
                    bail!(Input, "the rating of {} is {rating}{expected}", quoted(had.id.as_ref()));
                }
            }
            found.push(had.with_id(row));
        }
        Ok(Owner::new(None, found))
    }

    /// A stranger who gave these rows the best rating, oldest first.
    pub(crate) fn fan_of(&self, rows: impl IntoIterator<Item = usize>) -> Owner<'static> {
        let rating = self.model().rating_scale().map(|scale| scale.max);
        Owner::of_rows(rows.into_iter().map(|row| (row as u32, rating)))
    }

    /// Every user of a log.
    pub fn owners<'a>(&self, log: &'a Log) -> Vec<Owner<'a>> {
        let rows = self.rows_of(&log.items);
        (0..log.users.len()).map(|user| Owner::in_log(log, user, &rows)).collect()
    }
}

/// Finds the users of a log by id, in a model's rows.
pub(crate) struct Owners<'a> {
    log: &'a Log,
    users: hashbrown::HashMap<&'a str, usize>,
    rows: Vec<Option<u32>>,
}

impl<'a> Owners<'a> {
    pub fn new(model: &Recommender, log: &'a Log) -> Self {
        Self { log, users: log.users.iter().zip(0..).collect(), rows: model.rows_of(&log.items) }
    }

    pub fn has(&self, id: &str) -> bool {
        self.users.contains_key(id)
    }

    pub fn get(&self, id: &str) -> Option<Owner<'a>> {
        Some(Owner::in_log(self.log, *self.users.get(id)?, &self.rows))
    }

    /// The same, or someone with no history if the log lacks them.
    pub fn or_newcomer(&self, id: &'a str) -> Owner<'a> {
        self.get(id).unwrap_or(Owner { id: Some(id), ..Owner::default() })
    }
}
