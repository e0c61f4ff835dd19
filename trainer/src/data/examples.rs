//! The part of a dataset that one kind of model learns from.

use std::sync::{Arc, OnceLock};

use pocketrec_formats::RatingScale;

use super::dataset::is_like;
use super::{Occurrence, Timeline};
use crate::numeric::{Blur, Sparse, Total, places};

/// "Whoever has `source` wants `target` this much more."
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// The item in the history.
    pub source: u32,
    /// The item whose score changes.
    pub target: u32,
    /// By how much.
    pub weight: f32,
}

impl Link {
    /// (source, target), by which links are sorted.
    pub fn ends(&self) -> (u32, u32) {
        (self.source, self.target)
    }
}

/// All that a model may learn from: no empty row, and no column with fewer than `min_users`.
#[derive(Clone, Debug)]
pub struct Examples {
    /// Users × items: ones for a model of lists, and ratings for a model of ratings.
    pub matrix: Sparse,
    /// The dataset's number for each row.
    pub users: Vec<u32>,
    /// The dataset's number for each column.
    pub items: Vec<u32>,
    /// The dataset's items that `min_users` people dislike, and too few like to learn from.
    pub rejected: Vec<u32>,
    /// The noise for whatever a model counts.
    pub blur: Blur,
    /// The scale of the ratings, if the log has any.
    pub scale: Option<RatingScale>,
    /// The fewest people from whom anything may be learned.
    pub min_users: u32,
    /// The dataset's timeline, in the dataset's numbers.
    pub(super) timeline: Option<Arc<Timeline>>,
    /// The most useful links, best first. The first fit that needs them finds them for the rest.
    pub(crate) ranked_links: OnceLock<Vec<Link>>,
    /// The dataset's words, in the dataset's numbers.
    pub(super) words: Option<Arc<Sparse>>,
}

impl Examples {
    /// `[items]`: how many users each has, blurred.
    pub fn fans(&self) -> Vec<f32> {
        let exact = self.matrix.count_by_column(|_| true).into_iter().enumerate();
        exact.map(|(item, fans)| self.blur.count(Total::Fans(item), fans as f32)).collect()
    }

    /// `[items, words]`, if a catalogue says anything of the items.
    pub fn words(&self) -> Option<Sparse> {
        let own = self.words.as_ref()?.select_rows(self.items.iter().map(|&item| item as usize));
        (!own.is_empty()).then_some(own)
    }

    /// When and how often each entry of the matrix was liked, numbered as the matrix is.
    pub fn liked_timeline(&self) -> Timeline {
        let has_clock = self.timeline.as_ref().is_some_and(|all| all.has_clock());
        let mut liked = Timeline::new(self.items.len(), has_clock);
        let Some(all) = &self.timeline else {
            let once = |&item| (Occurrence { item, step: 0, count: 1, rating: f32::NAN }, 0);
            (0..self.users.len())
                .for_each(|user| liked.push_user(self.matrix.row(user).iter().map(once)));
            return liked;
        };
        let columns = places(&self.items, all.items());
        for (row, &user) in self.users.iter().enumerate() {
            liked.push_user(all.timed(user as usize).filter_map(|(occurrence, time)| {
                let item = columns[occurrence.item as usize]?;
                let counts = is_like(self.scale, occurrence.rating)
                    && self.matrix.row(row).binary_search(&item).is_ok();
                counts.then_some((Occurrence { item, ..occurrence }, time))
            }));
        }
        liked
    }
}
