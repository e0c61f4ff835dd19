//! A timeline cut into training examples.

use std::ops::Range;

use pocketrec_formats::buckets;

use crate::data::Timeline;
use crate::learn::{Corrupted, Corruption, Hiding, Shortening};
use crate::numeric::Random;

/// The most steps that one example predicts.
pub(super) const WINDOW: usize = 32;

/// How histories are cut.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    /// The most events that an example sees before those that it predicts.
    pub context: usize,
    /// The share of a user's only step that is hidden, and predicted from the rest.
    pub hidden_share: f32,
    /// The share of baskets that also serve to predict their own items from one of them. That
    /// teaches what goes with an item, which a new owner's first lists need.
    pub split_baskets: f32,
}

/// Every example of a timeline.
pub(super) struct Windows {
    pub timeline: Timeline,
    cut: Cut,
    windows: Vec<Window>,
    /// `[occurrences]`: the bucket of how many times its user has had the item by then.
    count_buckets: Vec<u8>,
}

/// A run of one user's steps, each to be predicted from what came before it.
struct Window {
    user: u32,
    /// Among the user's occurrences.
    targets: Range<u32>,
    /// Whether they are one step, which is split in two at random.
    is_split: bool,
}

/// One example: a history, whose steps from `first_target` on are also predicted.
#[derive(Default)]
pub(super) struct Example {
    pub user: usize,
    pub events: Vec<Had>,
    pub first_target: usize,
    /// Whether a single step was split in two at random.
    pub is_split: bool,
    /// Whether that was one of several baskets, and only one item is shown.
    pub is_from_one: bool,
    /// Where the events start in the timeline.
    offset: usize,
}

/// An occurrence as the model meets it.
#[derive(Clone, Copy)]
pub(super) struct Had {
    pub item: u32,
    pub step: u32,
    /// How many times the item was had in this step.
    pub count: u32,
    /// The bucket of how many times it was had in this step and all before it.
    pub count_bucket: u8,
}

impl Example {
    /// A place in the timeline that has this event's time.
    pub fn place_of(&self, event: usize) -> usize {
        self.offset + event
    }
}

impl Windows {
    pub fn new(timeline: Timeline, cut: Cut) -> Self {
        let (mut windows, mut count_buckets) = (Vec::new(), Vec::new());
        let mut owed = 0.0;
        let mut totals = vec![0_u32; timeline.items()];
        for user in 0..timeline.users() {
            let own = timeline.of(user);
            for had in own {
                let total = &mut totals[had.item as usize];
                *total = total.saturating_add(had.count);
                count_buckets.push(buckets::of_count(*total) as u8);
            }
            own.iter().for_each(|had| totals[had.item as usize] = 0);

            let mut ends = Vec::new();
            timeline
                .steps(user)
                .for_each(|step| ends.push(ends.last().unwrap_or(&0) + step.len() as u32));
            let (user, predicted) = (user as u32, ends.len() - 1);
            if predicted == 0 && own.len() > 1 {
                windows.push(Window { user, targets: 0..ends[0], is_split: true });
            }
            for (start, &end) in [0].iter().chain(&ends).zip(&ends).filter(|_| predicted > 0) {
                owed += if end - start > 1 { cut.split_baskets } else { 0.0 };
                if owed >= 1.0 {
                    owed -= 1.0;
                    windows.push(Window { user, targets: *start..end, is_split: true });
                }
            }
            let pieces = predicted.div_ceil(WINDOW);
            let end = |piece: usize| ends[piece * predicted / pieces];
            windows.extend((0..pieces).map(|at| Window {
                user,
                targets: end(at)..end(at + 1),
                is_split: false,
            }));
        }
        Self { timeline, cut, windows, count_buckets }
    }

    /// How many examples there are. Where nobody has two items there is one, which is empty.
    pub fn len(&self) -> usize {
        self.windows.len().max(1)
    }

    /// Whose example this is.
    pub fn user(&self, number: u32) -> Option<usize> {
        self.windows.get(number as usize).map(|window| window.user as usize)
    }

    pub fn example(&self, number: u32, random: &mut Random) -> Example {
        let Some(&Window { user, ref targets, is_split }) = self.windows.get(number as usize)
        else {
            return Example::default();
        };
        let (user, span) = (user as usize, self.timeline.span(user as usize));
        let first_target =
            if is_split { 0 } else { (targets.start as usize).min(self.cut.context) };
        let offset = span.start + targets.start as usize - first_target;
        let end = span.start + targets.end as usize;
        let had = |at: usize| {
            let crate::data::Occurrence { item, step, count, .. } = self.timeline.at(at);
            Had { item, step, count, count_bucket: self.count_buckets[at] }
        };
        let is_from_one = is_split && targets.len() < span.len();
        let example = Example {
            user,
            events: (offset..end).map(had).collect(),
            first_target,
            is_split,
            is_from_one,
            offset,
        };
        if is_split { self.split(example, random) } else { example }
    }

    /// Hides some of a single step's items, as CDAE does, and makes them the next step.
    fn split(&self, example: Example, random: &mut Random) -> Example {
        let (hidden, short) =
            if example.is_from_one { (1.0, 0.0) } else { (self.cut.hidden_share, 0.1) };
        let hiding = Hiding::Share(hidden);
        let Corrupted { shown: mut events, mut hidden, .. } =
            Corruption { hiding, shortening: Shortening::Likes(short) }
                .apply(&example.events, random);
        if events.is_empty() {
            events.extend(hidden.pop());
        }
        let first_target = events.len();
        events.extend(hidden.iter().map(|had| Had { step: had.step + 1, ..*had }));
        Example { events, first_target, ..example }
    }
}
