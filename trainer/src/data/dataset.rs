//! A log in canonical form, without the events that must not be learned from.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use pocketrec_formats::RatingScale;
use rayon::prelude::*;
use twox_hash::XxHash64;

use super::timeline::latest_of_each;
use super::{Entry, Events, Examples, FeedbackRules, History, Ids, Log, Occurrence, Timeline};
use crate::message::{Result, ensure, mentions};
use crate::numeric::{Blur, Sparse, places};

mentions!(MAX_ITEMS, MIN_USERS);

/// Which items are kept, and which are learned from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Learn nothing about an item that fewer people than this have, and leave its id out of the
    /// file unless a catalogue lists it. The default is 3.
    pub min_users: u32,
    /// Keep only this many items, the most popular.
    pub max_items: Option<usize>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { min_users: 3, max_items: None }
    }
}

impl Limits {
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(self.min_users > 0, Setting, "{MIN_USERS} is 0; expected 1 or more");
        ensure!(self.max_items != Some(0), Setting, "{MAX_ITEMS} is 0; expected 1 or more");
        Ok(())
    }
}

/// What a model is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Goal {
    /// Top-N lists, learned from likes and judged by NDCG@10.
    Lists,
    /// Predicted ratings, learned from ratings and judged by RMSE.
    Ratings,
}

/// What the [`Limits`] took from the log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LeftOut {
    /// All of the log's events.
    pub log_events: usize,
    /// Items that fewer than `min_users` people have and that no catalogue lists. Not even their
    /// ids are kept.
    pub unnamed_items: usize,
    /// The events of all items that so few people have.
    pub rare_events: usize,
    /// Items that `max_items` cut from the catalogue.
    pub cut_items: usize,
    /// Those items' events.
    pub cut_events: usize,
}

impl LeftOut {
    /// The share of the log's events that `max_items` cost, from 0 to 1.
    pub fn cut_share(&self) -> f64 {
        self.cut_events as f64 / self.log_events.max(1) as f64
    }
}

/// Users × items, both numbered in the byte order of their ids, so the log's order never matters.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    /// The users with an event left after the limits.
    pub users: Arc<Ids>,
    /// The items that enough people have, and any others that a catalogue lists.
    pub items: Arc<Ids>,
    /// `[users, items]`, without rare items' events. With a scale the values are the ratings, NaN
    /// where an event has none.
    pub events: Events,
    /// The same events in order, unless the log has no times, no counts and under 1% repeats.
    pub timeline: Option<Arc<Timeline>>,
    /// `[items, words]`: what a catalogue says of the items, if there is one.
    pub words: Option<Arc<Sparse>>,
    /// The scale of the ratings, if the log has any.
    pub scale: Option<RatingScale>,
    /// How the log's feedback was read.
    pub rules: FeedbackRules,
    /// The limits that were applied.
    pub limits: Limits,
    /// What they took.
    pub left_out: LeftOut,
    digest: u64,
}

impl Dataset {
    /// Sorts a log and applies the limits. Without a scale, every event is a like.
    pub fn from_log(log: &Log, scale: Option<RatingScale>, limits: Limits) -> Result<Self> {
        Self::listing(log, scale, limits, [])
    }

    /// The same with every one of these items in the catalogue, however few people had it. Their
    /// ids come from elsewhere than the log, so they give nobody away.
    pub fn listing<'a>(
        log: &Log,
        scale: Option<RatingScale>,
        limits: Limits,
        listed: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self> {
        limits.check()?;
        let scale = scale.filter(|_| log.ratings.is_some());
        let pairs = |user: usize| {
            log.merged(user).into_iter().map(|entry| (entry.item, entry.rating.unwrap_or(f32::NAN)))
        };
        let mut unseen: BTreeSet<&str> = listed.into_iter().collect();
        let is_listed: Vec<bool> = log.items.iter().map(|id| unseen.remove(id)).collect();
        let mut ids = log.items.clone();
        unseen.into_iter().for_each(|id| ids.push(id));
        let mut people = vec![0; ids.len()];
        let mut likes = people.clone();
        for (item, rating) in (0..log.users.len()).flat_map(pairs) {
            people[item as usize] += 1;
            likes[item as usize] += u32::from(is_like(scale, rating));
        }

        let by_id = |ids: &Ids, numbers: &mut [u32]| {
            numbers.par_sort_unstable_by_key(|&number| ids.get(number as usize));
        };
        let may_be_named = |&item: &u32| {
            people[item as usize] >= limits.min_users
                || is_listed.get(item as usize) != Some(&false)
        };
        let (mut items, unnamed): (Vec<u32>, Vec<u32>) =
            (0..ids.len() as u32).partition(may_be_named);
        by_id(&ids, &mut items);
        let mut left_out = LeftOut {
            log_events: people.iter().map(|&count| count as usize).sum(),
            unnamed_items: unnamed.len(),
            rare_events: unnamed.iter().map(|&item| people[item as usize] as usize).sum(),
            ..LeftOut::default()
        };
        if let Some(most) = limits.max_items.filter(|&most| most < items.len()) {
            let known =
                |counts: &[u32], item: u32| at_least(limits.min_users, counts[item as usize]);
            items.sort_by_key(|&item| Reverse((known(&likes, item), known(&people, item))));
            for cut in items.split_off(most) {
                left_out.cut_items += 1;
                left_out.cut_events += people[cut as usize] as usize;
            }
            by_id(&ids, &mut items);
        }
        let mut columns = places(&items, ids.len());
        for item in items.iter().map(|&item| item as usize) {
            if people[item] < limits.min_users {
                columns[item] = None;
                left_out.rare_events += people[item] as usize;
            }
        }

        let kept = |user: u32| {
            pairs(user as usize)
                .filter_map(|(item, rating)| Some((columns[item as usize]?, rating)))
        };
        let has_kept = |user: u32| {
            log.event_items[log.events(user as usize)]
                .iter()
                .any(|&item| columns[item as usize].is_some())
        };
        let mut users: Vec<u32> =
            (0..log.users.len() as u32).filter(|&user| has_kept(user)).collect();
        by_id(&log.users, &mut users);
        let entries = left_out.log_events - left_out.cut_events - left_out.rare_events;
        let mut events = Sparse::with_capacity(items.len(), entries, scale.is_some());
        let mut row = Vec::new();
        for &user in &users {
            row.extend(kept(user));
            row.sort_unstable_by_key(|&(item, _)| item);
            events.push_row(row.drain(..));
        }

        // A stray repeated row says nothing, and a timeline would triple the memory.
        let has_repeats = 100 * left_out.log_events < 99 * log.event_items.len();
        let timeline = (log.times.is_some() || log.counts.is_some() || has_repeats)
            .then(|| Arc::new(Timeline::from_log(log, &users, &columns, items.len())));

        let named = |ids: &Ids, numbers: &[u32]| {
            Arc::new(numbers.iter().map(|&number| ids.get(number as usize)).collect())
        };
        let (users, items) = (named(&log.users, &users), named(&ids, &items));
        let dataset = Self {
            users,
            items,
            events: events.into(),
            timeline,
            words: None,
            scale,
            rules: log.rules.clone(),
            limits,
            left_out,
            digest: 0,
        };
        Ok(dataset.digested())
    }

    /// A hash of all that can be learned from: who had what, when, how often and with what rating.
    /// All noise is seeded from it. The order of rows and the events of rare items do not change it.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    fn digested(self) -> Self {
        let hashed = |id: &str| XxHash64::oneshot(0, id.as_bytes());
        let items: Vec<u64> = self.items.iter().map(hashed).collect();
        // A rating counts by its place on the scale, whose unit means nothing to a model.
        let level = |rating: f32| match self.scale.filter(|_| !rating.is_nan()) {
            Some(scale) => ((rating - scale.min) / (scale.max - scale.min) * 1e5).round() as u64,
            None => u64::MAX,
        };
        let of_user = |words: &mut Vec<[u8; 8]>, user: usize| {
            words.clear();
            for (item, rating) in self.events.entries(user) {
                words.extend([items[item as usize], level(rating)].map(u64::to_le_bytes));
            }
            for (had, time) in self.timeline.iter().flat_map(|timeline| timeline.timed(user)) {
                let how = u64::from(had.step) << 32 | u64::from(had.count);
                let all = [items[had.item as usize], how, level(had.rating), time as u64];
                words.extend(all.map(u64::to_le_bytes));
            }
            XxHash64::oneshot(hashed(self.users.get(user)), words.as_flattened())
        };
        let users = (0..self.users.len()).into_par_iter();
        Self { digest: users.map_init(Vec::new, of_user).reduce(|| 0, u64::wrapping_add), ..self }
    }

    /// `[items]`: how many people have each item, liked or not; 0 below `min_users`.
    pub fn people(&self) -> Vec<u32> {
        self.count(|_| true)
    }

    /// `[items]`: how many people like each item; 0 below `min_users`.
    pub fn popularity(&self) -> Vec<u32> {
        self.count(|rating| is_like(self.scale, rating))
    }

    fn count(&self, counts: impl Fn(f32) -> bool) -> Vec<u32> {
        let counts = self.events.count_by_column(counts);
        counts.into_iter().map(|count| at_least(self.limits.min_users, count)).collect()
    }

    /// The timeline, if the log [has order](Timeline::has_order).
    pub fn order(&self) -> Option<&Timeline> {
        self.timeline.as_deref().filter(|timeline| timeline.has_order())
    }

    /// One user's events, as a stranger's history with rising items.
    pub fn history(&self, user: usize) -> History {
        if let Some(timeline) = &self.timeline {
            return self.history_of(timeline.of(user));
        }
        let entries = self.events.entries(user).map(|(item, rating)| self.entry(item, rating));
        History { user: None, entries: entries.collect() }
    }

    /// The same for a run of one user's occurrences, such as those before some step.
    pub fn history_of(&self, occurrences: &[Occurrence]) -> History {
        History::of_occurrences(occurrences, self.scale)
    }

    /// Whether an event with this rating, or with NaN for none, is a like.
    pub(crate) fn is_like(&self, rating: f32) -> bool {
        is_like(self.scale, rating)
    }

    fn entry(&self, item: u32, rating: f32) -> Entry {
        Entry::rated(item, Some(rating), self.scale)
    }

    /// The dataset with only the first `kept(user)` of each user's occurrences, or without a
    /// timeline their events. Everyone keeps their number.
    pub fn shortened(&self, kept: impl Fn(usize) -> usize) -> Self {
        let timeline = self.timeline.as_ref().map(|whole| Arc::new(whole.shortened(&kept)));
        let merged = timeline.as_ref().map(|timeline| {
            let mut events =
                Sparse::with_capacity(self.items.len(), self.events.len(), self.scale.is_some());
            for user in 0..self.users.len() {
                events.push_row(
                    latest_of_each(timeline.of(user)).iter().map(|had| (had.item, had.rating)),
                );
            }
            events.into()
        });
        let events = merged.unwrap_or_else(|| self.events.shortened(&kept));
        Self { events, timeline, ..self.clone() }.digested()
    }

    /// The likes or the ratings. An item needs `min_users` of that very kind: otherwise two
    /// people who disliked it would expose the one who liked it.
    pub fn examples(&self, goal: Goal) -> Examples {
        let counts = |rating: f32| match goal {
            Goal::Lists => is_like(self.scale, rating),
            Goal::Ratings => self.scale.is_some() && !rating.is_nan(),
        };
        let people = self.count(counts);
        let items: Vec<u32> =
            (0..people.len() as u32).filter(|&item| people[item as usize] > 0).collect();
        let columns = places(&items, people.len());
        let entries = people.iter().map(|&count| count as usize).sum();
        let mut matrix = Sparse::with_capacity(items.len(), entries, goal == Goal::Ratings);
        let mut users = Vec::new();
        for user in 0..self.users.len() {
            let mut row = (self.events.entries(user).filter(|&(_, rating)| counts(rating)))
                .filter_map(|(item, rating)| Some((columns[item as usize]?, rating)))
                .peekable();
            if row.peek().is_some() {
                matrix.push_row(row);
                users.push(user as u32);
            }
        }
        let (min_users, timeline) = (self.limits.min_users, self.timeline.clone());
        let dislikes = self.count(|rating| self.entry(0, rating).dislike > 0.0);
        let is_rejected = |&item: &u32| {
            goal == Goal::Lists && people[item as usize] == 0 && dislikes[item as usize] > 0
        };
        Examples {
            rejected: (0..people.len() as u32).filter(is_rejected).collect(),
            blur: Blur(self.digest),
            ranked_links: Default::default(),
            matrix,
            users,
            items,
            scale: self.scale,
            min_users,
            timeline,
            words: self.words.clone(),
        }
    }
}

/// An event without a rating is a like.
pub(crate) fn is_like(scale: Option<RatingScale>, rating: f32) -> bool {
    rating.is_nan() || scale.is_none_or(|scale| rating >= scale.like_from)
}

fn at_least(min_users: u32, count: u32) -> u32 {
    if count < min_users { 0 } else { count }
}

#[cfg(test)]
mod tests;
