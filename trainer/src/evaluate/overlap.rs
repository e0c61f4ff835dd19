//! Histories that hold one another's answers, as when each prefix of a session is a history.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashSet};

use crate::data::Log;

/// Strangers sometimes start alike. Below this share of the histories, it is taken for chance.
const LEAST_SHARE: f64 = 0.1;

/// Which histories go on from another one with that one's answer.
#[derive(Debug, Default)]
pub(super) struct Overlap {
    /// Each such user, with how many last steps are not a copy of the other history.
    pub new_steps: HashMap<String, usize>,
    /// The users whose answer is in another's history.
    pub continued: HashSet<String>,
}

impl Overlap {
    pub fn find(histories: &Log, truth: &Log) -> Self {
        let answers: HashMap<&str, usize> = truth.users.iter().zip(0..).collect();
        let steps_of = |user| histories.steps(histories.events(user));
        // A hash of each of a history's beginnings, after some steps are skipped.
        let beginnings = |user, skipped| {
            steps_of(user).skip(skipped).scan(0u64, |hash, step| {
                let items = histories.event_items[step].iter();
                let each = items.map(|item| FixedState::default().hash_one((*hash, item)));
                *hash = each.fold(0, u64::wrapping_add);
                Some(*hash)
            })
        };

        // A window of fixed length drops its first step as it moves on.
        let mut waiting = HashMap::<(u64, &str), Vec<&str>>::new();
        for (user, id) in histories.users.iter().enumerate() {
            let Some(&own) = answers.get(id) else { continue };
            let slides = steps_of(user).nth(2).is_some();
            for hash in (0..=slides.into()).filter_map(|skipped| beginnings(user, skipped).last()) {
                for &item in &truth.event_items[truth.events(own)] {
                    waiting.entry((hash, truth.items.get(item as usize))).or_default().push(id);
                }
            }
        }

        let mut found = Self::default();
        for (user, id) in histories.users.iter().enumerate() {
            let next_items = steps_of(user).skip(1).map(|step| histories.event_items[step.start]);
            let cuts: Vec<_> = beginnings(user, 0).zip(next_items).collect();
            let earlier = cuts.iter().rev().zip(1..).find_map(|(&(hash, next), new_steps)| {
                let users = waiting.get_mut(&(hash, histories.items.get(next as usize)))?;
                let is_free = |other: &&str| *other != id && !found.continued.contains(*other);
                Some((std::iter::from_fn(|| users.pop()).find(is_free)?, new_steps))
            });
            if let Some((earlier, new_steps)) = earlier {
                found.continued.insert(earlier.into());
                found.new_steps.insert(id.into(), new_steps);
            }
        }
        let share = found.continued.len() as f64 / histories.users.len() as f64;
        if share >= LEAST_SHARE { found } else { Self::default() }
    }
}
