//! What is known of one user, with items numbered as in a dataset.

use pocketrec_formats::RatingScale;
use pocketrec_formats::dislike::{FULL_LEVEL, WEIGHT_PER_LEVEL};

use super::timeline::{Occurrence, latest_of_each};

/// One item that a user has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// The item's number.
    pub item: u32,
    /// Its rating on the log's scale, if it has one.
    pub rating: Option<f32>,
    /// Whether it is a like. Otherwise it is a dislike, or is only seen.
    pub liked: bool,
    /// The share of a like that it takes away: 0 unless it is a dislike.
    pub dislike: f32,
    /// How many times it was had, play counts included: at least 1.
    pub count: u32,
    /// The user's steps since it was last had: 0 for the latest, and in a log without order.
    pub age: u32,
}

impl Entry {
    /// An unrated item that was had once, in the latest step.
    pub const fn like(item: u32) -> Self {
        Self { item, rating: None, liked: true, dislike: 0.0, count: 1, age: 0 }
    }

    /// The same with any rating, which means what it does on a device.
    pub fn rated(item: u32, rating: Option<f32>, scale: Option<RatingScale>) -> Self {
        match rating.zip(scale).filter(|(rating, _)| !rating.is_nan()) {
            Some((rating, scale)) if rating < scale.like_from => {
                Self { rating: Some(rating), ..Self::disliked(item, scale.dislike_level(rating)) }
            }
            liked => Self { rating: liked.map(|(rating, _)| rating), ..Self::like(item) },
        }
    }

    /// An item that the user is not interested in.
    pub fn not_interested(item: u32, scale: Option<RatingScale>) -> Self {
        Self { rating: scale.map(|scale| scale.min), ..Self::disliked(item, FULL_LEVEL) }
    }

    fn disliked(item: u32, level: u8) -> Self {
        let dislike = f32::from(level * WEIGHT_PER_LEVEL) / 256.0;
        Self { liked: false, dislike, ..Self::like(item) }
    }
}

/// What is known of one user.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// The user's number in the dataset, or `None` for a stranger.
    pub user: Option<u32>,
    /// Each item at most once.
    pub entries: Vec<Entry>,
}

impl History {
    /// A stranger who likes these items.
    pub fn of_likes(items: impl IntoIterator<Item = u32>) -> Self {
        let entries = items.into_iter().map(Entry::like);
        Self { user: None, entries: entries.collect() }
    }

    /// A stranger who had these, which are in order of step.
    pub(crate) fn of_occurrences(occurrences: &[Occurrence], scale: Option<RatingScale>) -> Self {
        let now = occurrences.last().map_or(0, |last| last.step);
        let entry = |Occurrence { item, step, count, rating }| Entry {
            count,
            age: now - step,
            ..Entry::rated(item, Some(rating), scale)
        };
        Self { user: None, entries: latest_of_each(occurrences).into_iter().map(entry).collect() }
    }

    /// The liked items.
    pub fn likes(&self) -> impl Iterator<Item = u32> {
        self.entries.iter().filter(|entry| entry.liked).map(|entry| entry.item)
    }

    /// The disliked items, each with its negative weight.
    pub fn dislikes(&self) -> impl Iterator<Item = (u32, f32)> {
        let disliked = self.entries.iter().filter(|entry| entry.dislike > 0.0);
        disliked.map(|entry| (entry.item, -entry.dislike))
    }

    /// The rated items, with their ratings.
    pub fn ratings(&self) -> impl Iterator<Item = (u32, f32)> {
        self.entries.iter().filter_map(|entry| Some((entry.item, entry.rating?)))
    }
}
