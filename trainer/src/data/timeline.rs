//! Each user's steps in order, with counts and, if the log has one, the clock.

use std::ops::Range;
use std::sync::Arc;

use super::{Event, Log, Timing};
use crate::numeric::{Blur, Total};

/// What one user did with one item in one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occurrence {
    /// The item's number.
    pub item: u32,
    /// The user's step, counted from 0. A step whose items were all left out keeps its number.
    pub step: u32,
    /// How many times the item was had in this step, play counts included: at least 1.
    pub count: u32,
    /// The user's rating of the item as it stands after this step, or NaN.
    pub rating: f32,
}

/// Every user's occurrences, by step and then by item. Events at one time are one step, and a log
/// without times is one step for each user.
#[derive(Clone, Debug, PartialEq)]
pub struct Timeline {
    items: usize,
    /// `[users]`: each one's places in `stored`. Only [`Self::shortened`] leaves gaps between them.
    spans: Vec<Range<usize>>,
    stored: Arc<Stored>,
}

#[derive(Clone, Debug, PartialEq)]
struct Stored {
    occurrences: Vec<Occurrence>,
    /// `[occurrences]`
    clock: Option<Vec<i64>>,
}

impl Timeline {
    /// A timeline of no users yet.
    pub(crate) fn new(items: usize, has_clock: bool) -> Self {
        let stored = Stored { occurrences: Vec::new(), clock: has_clock.then(Vec::new) };
        Self { items, spans: Vec::new(), stored: stored.into() }
    }

    /// Appends a user's occurrences, each with its time.
    pub(crate) fn push_user(&mut self, own: impl IntoIterator<Item = (Occurrence, i64)>) {
        let Stored { occurrences, clock } = Arc::make_mut(&mut self.stored);
        let start = occurrences.len();
        for (occurrence, time) in own {
            occurrences.push(occurrence);
            clock.iter_mut().for_each(|clock| clock.push(time));
        }
        self.spans.push(start..occurrences.len());
    }

    /// Only the first `kept(user)` of each user's occurrences, which are shared and not copied.
    pub(crate) fn shortened(&self, kept: impl Fn(usize) -> usize) -> Self {
        let cut = |(user, span): (usize, &Range<usize>)| {
            span.start..span.start + span.len().min(kept(user))
        };
        let spans = self.spans.iter().enumerate().map(cut).collect();
        Self { items: self.items, spans, stored: self.stored.clone() }
    }

    /// The steps of these `users` of a log. `numbers` gives each of its items' new number, if it
    /// is kept.
    pub(super) fn from_log(
        log: &Log,
        users: &[u32],
        numbers: &[Option<u32>],
        items: usize,
    ) -> Self {
        let mut timeline = Self::new(items, log.timing == Timing::Clock);
        // For each item: the last user who had it, and the event whose rating stands.
        let mut standing = vec![None::<(u32, Event)>; items];
        let mut own = Vec::new();
        for &user in users {
            let (mut step, mut before) = (0, None);
            for event in log.events(user as usize).map(|at| log.event(at)) {
                step +=
                    u32::from(before.replace(event.time).is_some_and(|time| time != event.time));
                let Some(item) = numbers[event.item as usize] else { continue };
                let standing = &mut standing[item as usize];
                let earlier =
                    standing.filter(|(owner, old)| *owner == user && old.outweighs(&event));
                let rating = standing.insert(earlier.unwrap_or((user, event))).1.rating;
                own.push((step, item, rating.unwrap_or(f32::NAN), event));
            }
            own.sort_by_key(|&(step, item, ..)| (step, item));
            timeline.push_user(own.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(|same| {
                let (step, item, rating, event) = same[same.len() - 1];
                let count: f32 = same.iter().map(|(.., event)| event.count).sum();
                (
                    Occurrence { item, step, count: (count.round() as u32).max(1), rating },
                    event.time,
                )
            }));
            own.clear();
        }
        Arc::make_mut(&mut timeline.stored).clock.iter_mut().for_each(|clock| mend_dates(clock));
        timeline
    }

    /// How many users there are.
    pub fn users(&self) -> usize {
        self.spans.len()
    }

    /// How many items there are.
    pub fn items(&self) -> usize {
        self.items
    }

    /// How many occurrences there are.
    pub fn occurrences(&self) -> usize {
        self.spans.iter().map(Range::len).sum()
    }

    /// Every user's occurrences, one user after another.
    pub fn all(&self) -> impl Iterator<Item = &Occurrence> + Clone {
        (0..self.users()).flat_map(|user| self.of(user))
    }

    /// The places of one user's occurrences.
    pub fn span(&self, user: usize) -> Range<usize> {
        self.spans[user].clone()
    }

    /// The occurrence in this place.
    pub fn at(&self, place: usize) -> Occurrence {
        self.stored.occurrences[place]
    }

    /// One user's occurrences.
    pub fn of(&self, user: usize) -> &[Occurrence] {
        &self.stored.occurrences[self.span(user)]
    }

    /// The same, a step at a time.
    pub fn steps(&self, user: usize) -> impl DoubleEndedIterator<Item = &[Occurrence]> {
        self.of(user).chunk_by(|a, b| a.step == b.step)
    }

    /// Whether its times can be compared between users.
    pub fn has_clock(&self) -> bool {
        self.stored.clock.is_some()
    }

    /// The time in milliseconds, or [`Log::NO_TIME`], of each of [`Self::all`]; nothing without a
    /// clock. Wrong dates are mended, so the greatest is the log's "now".
    pub fn times(&self) -> impl Iterator<Item = i64> + Clone {
        let clock = self.stored.clock.iter();
        clock.flat_map(|clock| self.spans.iter().flat_map(|span| &clock[span.clone()])).copied()
    }

    /// Those times that are known.
    pub fn known_times(&self) -> impl Iterator<Item = i64> + Clone {
        self.times().filter(|&time| time != Log::NO_TIME)
    }

    /// One user's occurrences, each with its time on the clock or [`Log::NO_TIME`].
    pub fn timed(&self, user: usize) -> impl Iterator<Item = (Occurrence, i64)> {
        let time = |at: usize| self.stored.clock.as_ref().map_or(Log::NO_TIME, |clock| clock[at]);
        self.span(user).map(move |at| (self.at(at), time(at)))
    }

    /// `[items]`: how many people had each, blurred. Someone who had it many times counts for more.
    pub(crate) fn popularity(&self, blur: Blur, user_noise: f32) -> Vec<f32> {
        let mut totals = vec![(0.0, 0.0); self.items];
        for had in (0..self.users()).flat_map(|user| latest_of_each(self.of(user))) {
            let ((sum, squares), part) = (&mut totals[had.item as usize], strength(had.count));
            (*sum, *squares) = (*sum + f64::from(part), *squares + f64::from(part * part));
        }
        // The noise counts in one person's usual part.
        let (parts, people): (Vec<f32>, Vec<f32>) = totals
            .iter()
            .map(|(sum, squares)| ((squares / sum) as f32, (sum * sum / squares) as f32))
            .unzip();
        blur.counts(Total::Fans, &people, user_noise)
            .iter()
            .zip(parts)
            .map(|(n, part)| n * part)
            .collect()
    }

    /// Whether it has order, a clock or play counts, none of which a set of items can hold.
    pub fn says_more_than_pairs(&self) -> bool {
        self.has_order() || self.has_clock() || self.has_play_counts()
    }

    /// Whether play counts are common: whether a tenth of the occurrences have one above 1.
    pub fn has_play_counts(&self) -> bool {
        10 * self.all().filter(|own| own.count > 1).count() >= self.occurrences().max(1)
    }

    /// Whether order says much: whether at least a quarter of the occurrences belong to users with
    /// several steps.
    pub fn has_order(&self) -> bool {
        let ordered = (0..self.users()).filter(|&user| self.steps(user).nth(1).is_some());
        4 * ordered.map(|user| self.span(user).len()).sum::<usize>() >= self.occurrences().max(1)
    }

    /// The mean number of items in a step.
    pub fn step_size(&self) -> f32 {
        let steps: usize = (0..self.users()).map(|user| self.steps(user).count()).sum();
        self.occurrences() as f32 / steps as f32
    }

    /// Whether its steps are baskets more than single items.
    pub fn has_baskets(&self) -> bool {
        self.step_size() >= 2.0
    }
}

/// Keeps wrong dates from becoming a log's start or its present.
///
/// Dates such as 1970 and 2099 lie beyond a gap that is longer than a year and than the log itself,
/// and become unknown. Of the others, the very first and last few are drawn in to their neighbours.
fn mend_dates(clock: &mut [i64]) {
    const YEAR: u64 = 366 * 24 * 3600 * 1000;
    const SAMPLE: usize = 1 << 20;
    let known = clock.iter().copied().filter(|&time| time != Log::NO_TIME);
    let mut sorted: Vec<i64> = known.step_by(clock.len().div_ceil(SAMPLE).max(1)).collect();
    sorted.sort_unstable();
    let Some(end) = sorted.len().checked_sub(1) else { return };

    // Taking real dates for wrong ones does more harm at the end, so fewer are doubted there.
    let (mut first, mut last) = (end / 4, end - end / 10);
    let reach = sorted[last].abs_diff(sorted[first]).max(YEAR);
    while first > 0 && sorted[first].abs_diff(sorted[first - 1]) <= reach {
        first -= 1;
    }
    while last < end && sorted[last].abs_diff(sorted[last + 1]) <= reach {
        last += 1;
    }
    let plausible =
        sorted[first].saturating_sub_unsigned(reach)..=sorted[last].saturating_add_unsigned(reach);
    let strays = ((last - first) / 50).min(5).max((last - first) / 2000);
    let (start, now) = (sorted[first + strays], sorted[last - strays]);
    for time in clock.iter_mut().filter(|time| **time != Log::NO_TIME) {
        *time = if plausible.contains(time) { (*time).clamp(start, now) } else { Log::NO_TIME };
    }
}

/// Each item of one user's occurrences once, in rising order: its latest, with its total count.
pub(super) fn latest_of_each(occurrences: &[Occurrence]) -> Vec<Occurrence> {
    let mut merged = occurrences.to_vec();
    merged.sort_unstable_by_key(|occurrence| (occurrence.item, occurrence.step));
    merged.dedup_by(|later, kept| {
        let is_same = later.item == kept.item;
        if is_same {
            *kept = Occurrence { count: kept.count.saturating_add(later.count), ..*later };
        }
        is_same
    });
    merged
}

/// How many single events an item that was had `count` times is worth. Play counts range over
/// several powers of ten, so it grows slowly.
#[inline]
pub(crate) fn strength(count: u32) -> f32 {
    if count == 1 { 1.0 } else { 1.0 + (count as f32).ln() }
}
