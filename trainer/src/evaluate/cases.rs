//! One question to a model, with its right answers, in the model's rows.

use super::Counts;
use crate::data::Entry;
use crate::serve::Owner;

/// Some of one user's items.
#[derive(Clone, Debug, Default)]
pub(super) struct Entries {
    /// Those that the model has, with rows in place of items.
    pub known: Vec<Entry>,
    /// Those that it lacks.
    pub unknown: Vec<Entry>,
}

impl Entries {
    /// `rows` gives each item's row.
    pub fn new(entries: impl IntoIterator<Item = Entry>, rows: &[Option<u32>]) -> Self {
        let mut all = Self::default();
        for entry in entries {
            match rows[entry.item as usize] {
                Some(row) => all.known.push(Entry { item: row, ..entry }),
                None => all.unknown.push(entry),
            }
        }
        all
    }

    /// Adds one more step to a history.
    pub fn append(&mut self, step: Self) {
        self.known.iter_mut().for_each(|entry| entry.age += 1);
        for mut entry in step.known {
            if let Some(at) = self.known.iter().position(|own| own.item == entry.item) {
                let earlier = self.known.remove(at);
                entry.count = entry.count.saturating_add(earlier.count);
                if entry.rating.is_none() {
                    entry = Entry { count: entry.count, ..earlier };
                }
            }
            self.known.push(Entry { age: 0, ..entry });
        }
        self.unknown.extend(step.unknown);
    }
}

/// One question and its right answers.
#[derive(Clone, Debug)]
pub(super) struct Case<'a> {
    /// What the model is shown.
    pub owner: Owner<'a>,
    /// The liked entries of that history, for the baselines.
    pub likes: Vec<Entry>,
    /// The liked rows of the truth, in order.
    pub wanted: Vec<u32>,
    /// How many liked items the truth has. Those that the model lacks are misses. At 0 the case is
    /// left out of the list metrics.
    pub relevant: usize,
    /// The truth's ratings; `None` stands for an item that the model lacks.
    pub ratings: Vec<(Option<u32>, f32)>,
    /// The rows to choose among, in order, when not the whole catalogue.
    pub candidates: Option<Vec<u32>>,
    /// What was found on the way.
    pub counts: Counts,
}

impl<'a> Case<'a> {
    pub fn new(user: Option<&'a str>, history: &Entries, truth: &Entries) -> Self {
        let sorted = |rows: &mut dyn Iterator<Item = &Entry>| {
            let mut rows: Vec<u32> = rows.map(|entry| entry.item).collect();
            rows.sort_unstable();
            rows
        };
        let seen = sorted(&mut history.known.iter());
        let is_seen = |entry: &&Entry| seen.binary_search(&entry.item).is_ok();
        let wanted = sorted(&mut truth.known.iter().filter(|entry| entry.liked));
        let relevant = wanted.len() + truth.unknown.iter().filter(|entry| entry.liked).count();
        let rated = truth.known.iter().map(|entry| (Some(entry.item), entry.rating));
        let rated = rated.chain(truth.unknown.iter().map(|entry| (None, entry.rating)));
        Self {
            owner: Owner::from_entries(user, &history.known, history.unknown.len()),
            likes: history.known.iter().filter(|entry| entry.liked).copied().collect(),
            ratings: rated.filter_map(|(row, rating)| Some((row, rating?))).collect(),
            candidates: None,
            counts: Counts {
                questions: 1,
                truth_events: truth.known.len() + truth.unknown.len(),
                unknown_truth_events: truth.unknown.len(),
                seen_truth_events: truth.known.iter().filter(is_seen).count(),
                users_without_likes: usize::from(relevant == 0),
                unknown_history_events: history.unknown.len(),
                ..Counts::default()
            },
            wanted,
            relevant,
        }
    }

    /// Narrows the choice to a user's candidates and the truth. A user who has none is left out.
    pub fn choose_among(&mut self, candidates: Option<&Owner>) {
        match candidates {
            Some(given) => {
                let mut rows: Vec<u32> = given.rows().chain(self.wanted.iter().copied()).collect();
                rows.sort_unstable();
                rows.dedup();
                (self.candidates, self.counts.unknown_candidates) = (Some(rows), given.unknown);
            }
            None => {
                self.counts.users_without_candidates =
                    usize::from(std::mem::take(&mut self.relevant) > 0)
            }
        }
    }
}
