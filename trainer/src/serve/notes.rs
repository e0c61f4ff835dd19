//! What there is to say about a question and its answer, such as ids that matched nothing.

use super::{List, Owner, Predictions, Recommender};
use crate::data::Log;
use crate::message::{Message, Result, counted, quoted};

impl Recommender {
    /// What becomes of a log's events whose ratings, or lack of them, do not suit the model.
    pub(crate) fn note_on_log(&self, log: &Log) -> Option<Message> {
        let rated = (0..log.event_items.len()).filter(|&event| log.rating(event).is_some()).count();
        self.note_on_ratings(rated, log.event_items.len() - rated)
    }

    /// The same for one history.
    pub(crate) fn note_on_history(&self, owner: &Owner) -> Option<Message> {
        let rated = owner.history.iter().filter(|had| had.rating.is_some());
        let unrated =
            owner.history.iter().filter(|had| had.rating.is_none() && !had.not_interested);
        self.note_on_ratings(rated.count(), unrated.count())
    }

    fn note_on_ratings(&self, rated: usize, unrated: usize) -> Option<Message> {
        let model = self.model();
        Some(Message::new(match model.rating_scale() {
            None if rated > 0 => {
                "The model was trained without ratings, so every event counts as a like, unless it is a dislike or rated below 0.".into()
            }
            Some(_) if unrated > 0 && model.predicts_ratings() => {
                let events = counted(unrated, "event");
                format!("{events} without a rating can tell this model nothing.")
            }
            Some(_) if unrated > 0 && rated == 0 => {
                "The model was trained on ratings; without them, every event counts as a like."
                    .into()
            }
            _ => return None,
        }))
    }

    /// Says so if the owner has an id for which the file keeps no row.
    pub fn note_on_user(&self, owner: &Owner) -> Result<Option<Message>> {
        let Some(id) = owner.id else { return Ok(None) };
        let note = format!("The model has no row for {}, who is served as a stranger.", quoted(id));
        Ok((!self.knows_user(id)?).then(|| Message::new(note)))
    }
}

impl List<'_> {
    /// Says so if this list of the items most like `id` holds just the popular ones.
    pub fn note_on_similar(&self, id: &str) -> Option<Message> {
        let note = || {
            format!(
                "Too few people had {} to learn from, so these are the popular items.",
                quoted(id)
            )
        };
        self.popular.then(note).map(Message::new)
    }
}

impl Predictions {
    /// What became of unknown items and of users with no history.
    pub fn notes(&self, model: &Recommender) -> Vec<Message> {
        let given =
            if model.model().predicts_ratings() { "the user's usual rating" } else { "no score" };
        let (pairs, users) = (counted(self.unknown_items, "pair"), counted(self.newcomers, "user"));
        let notes = [
            (self.unknown_items, format!("{pairs} with an item that the model lacks got {given}.")),
            (self.newcomers, format!("{users} had no history.")),
        ];
        notes.into_iter().filter(|note| note.0 > 0).map(|note| Message::new(note.1)).collect()
    }
}

/// Counts what there is to say about some lists.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    lists: usize,
    unknown_ids: usize,
    popular: usize,
    short: usize,
}

impl Tally {
    /// Counts one list, which is short if it has fewer than `n` items.
    pub fn add(&mut self, owner: &Owner, list: &List, n: usize) {
        self.lists += 1;
        self.unknown_ids += owner.unknown;
        self.popular += usize::from(list.popular);
        self.short += usize::from(list.items.len() < n);
    }

    /// A sentence each for unknown ids, lists of the popular items, and short lists.
    pub fn notes(&self, model: &Recommender) -> Vec<Message> {
        let mut notes = Vec::new();
        if self.unknown_ids > 0 {
            let ids = counted(self.unknown_ids, "unknown id");
            notes.push(format!("Skipped {ids} that the model lacks."));
        }
        if self.popular > 0 {
            let needed = if model.model().predicts_ratings() {
                "rated item (ID=RATING)"
            } else {
                "liked item"
            };
            let whose = match self.lists {
                1 => "The history has".into(),
                _ => format!("For {}, the history has", counted(self.popular, "user")),
            };
            notes.push(format!(
                "{whose} no {needed} that the model has learned about, so these are the popular items."
            ));
        }
        if self.short > 0 {
            let lists = counted(self.short, "list");
            notes.push(format!("{lists} came out short, since no more items are allowed."));
        }
        notes.into_iter().map(Message::new).collect()
    }
}
