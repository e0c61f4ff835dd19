//! Choosing the users to hold out, and what to ask about each.
//!
//! A log with order is asked for each user's next step. One without is asked for a random fifth of
//! each user's items. With a clock, every answer lies after everything that is trained on.

use std::ops::Range;

use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::Serialize;

use crate::data::{Dataset, Entry, Goal, History, Log, Timeline};
use crate::numeric::{Random, Stream, random};

/// With fewer held-out users than this a figure is mostly noise, and the log needs them.
const FEWEST_USERS: usize = 10;
/// A tenth to a fifth of the users are held out at once: about this many, and never more than that,
/// which would cost time and change no decision.
const WANTED_USERS: usize = 600;
const MOST_USERS: usize = 2000;
/// The most folds. Five hold every user out once.
pub(crate) const MOST_FOLDS: usize = 5;
/// Users are asked about their latest steps, up to this many, until there are enough questions.
const MOST_STEPS: usize = 20;
const ENOUGH_QUESTIONS: usize = 4000;
/// Without order, a user's items are divided into this many parts.
const PARTS: usize = 5;
/// A file is used for weeks, so the truth spans this many milliseconds if the log can spare them.
const TIME_IN_USE: i64 = 28 * 24 * 3600 * 1000;
/// Lists may hold repeats when this share of what follows a user's first step was had before.
const REPEAT_SHARE: f64 = 0.1;

/// How held-out users were questioned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Protocol {
    /// Whether the truth is a user's next step, rather than a random fifth of their items.
    pub next_step: bool,
    /// Whether lists may hold items from the history, because the log has many repeats.
    pub repeats: bool,
    /// On a log with a clock: the moment before which all training data lies, and from which all
    /// truth does, in milliseconds since 1970.
    pub from: Option<i64>,
}

/// What a model is shown of one user, and what it must then find. Both are in order of item.
#[derive(Clone, Debug)]
pub(crate) struct Question {
    /// The user's number in the dataset.
    pub user: u32,
    pub history: History,
    pub truth: Vec<Entry>,
}

/// Divides one dataset into what is trained on and what is asked.
pub(super) struct Splitter<'a> {
    dataset: &'a Dataset,
    goal: Goal,
    pub protocol: Protocol,
}

fn can_be_truth(goal: Goal, entry: &Entry) -> bool {
    match goal {
        Goal::Lists => entry.liked,
        Goal::Ratings => entry.rating.is_some(),
    }
}

impl<'a> Splitter<'a> {
    pub fn new(dataset: &'a Dataset, goal: Goal) -> Self {
        let timeline = dataset.timeline.as_deref().filter(|_| goal == Goal::Lists);
        let order = timeline.filter(|timeline| timeline.has_order());
        let protocol = Protocol {
            next_step: order.is_some(),
            repeats: order.is_some_and(|timeline| repeat_share(dataset, timeline) >= REPEAT_SHARE),
            from: timeline.and_then(start_of_truth),
        };
        Self { dataset, goal, protocol }
    }

    /// Up to `most` groups of users to hold out, none in two, and the questions for each group.
    /// There are none when the log cannot spare them.
    pub fn folds(&self, seed: u64, most: usize) -> Vec<(Vec<u32>, Vec<Question>)> {
        let (random, from) = (&mut random(seed, Stream::Holdout), self.protocol.from);
        let everyone = 0..self.dataset.users.len() as u32;
        let is_askable: Vec<bool> =
            everyone.clone().into_par_iter().map(|user| self.can_be_asked(user, from)).collect();
        let askable = is_askable.iter().filter(|&&own| own).count();
        let at_once =
            WANTED_USERS.clamp(askable / 10, askable.div_ceil(MOST_FOLDS)).min(MOST_USERS);
        let count = WANTED_USERS.div_ceil(at_once.max(1)).min(most);
        if (count * at_once).min(askable) < FEWEST_USERS {
            return Vec::new();
        }
        let mut users: Vec<u32> = everyone.collect();
        users.shuffle(random);
        let each = (ENOUGH_QUESTIONS / (count * at_once)).clamp(1, MOST_STEPS);
        let fold = |users: &[u32]| {
            let asked = users.iter().filter(|&&user| is_askable[user as usize]);
            let questions = asked.flat_map(|&user| match self.protocol.next_step {
                true => self.next_steps(user, from).take(each).collect(),
                false => vec![self.random_fifth(user, random)],
            });
            (users.to_vec(), questions.collect::<Vec<_>>())
        };
        let folds = users.chunks((users.len() * at_once).div_ceil(askable)).take(count);
        folds.map(fold).filter(|fold| !fold.1.is_empty()).collect()
    }

    fn can_be_asked(&self, user: u32, from: Option<i64>) -> bool {
        if self.protocol.next_step {
            return self.next_steps(user, from).next().is_some();
        }
        let entries = self.dataset.history(user as usize).entries;
        self.occurrences_before(user as usize, from) == 0
            && entries.iter().filter(|entry| can_be_truth(self.goal, entry)).count() >= 2
    }

    /// How many of a user's occurrences come before a moment; none without one.
    fn occurrences_before(&self, user: usize, moment: Option<i64>) -> usize {
        let timeline = self.dataset.timeline.as_deref().zip(moment);
        timeline.map_or(0, |(all, moment)| all.timed(user).take_while(|own| own.1 < moment).count())
    }

    /// The dataset with only some users, and without anything from the first moment of the truth.
    pub fn past_of(&self, is_kept: impl Fn(usize) -> bool) -> Dataset {
        self.dataset.shortened(|user| match self.protocol.from {
            _ if !is_kept(user) => 0,
            Some(from) => self.occurrences_before(user, Some(from)),
            None => usize::MAX,
        })
    }

    /// A question for each step from a moment on that has a like to find and one before it, latest
    /// first.
    fn next_steps(&self, user: u32, from: Option<i64>) -> impl Iterator<Item = Question> {
        let timeline = self.dataset.timeline.as_deref().expect("a log with order has a timeline");
        let (own, first) =
            (timeline.of(user as usize), self.occurrences_before(user as usize, from).max(1));
        let spans = timeline.steps(user as usize).rev().scan(own.len(), |end, step| {
            Some(*end - step.len()..std::mem::replace(end, *end - step.len()))
        });
        let question = move |step: Range<usize>| {
            let history = self.dataset.history_of(&own[..step.start]);
            let is_new = |entry: &Entry| {
                history.entries.binary_search_by_key(&entry.item, |own| own.item).is_err()
            };
            let mut truth = self.dataset.history_of(&own[step]).entries;
            truth.retain(|entry| entry.liked && (self.protocol.repeats || is_new(entry)));
            let can_be_answered = !truth.is_empty() && history.likes().next().is_some();
            can_be_answered.then_some(Question { user, history, truth })
        };
        // A bound on the steps that are tried keeps a long run of dislikes from costing its square.
        spans.take_while(move |step| step.start >= first).take(2 * MOST_STEPS).filter_map(question)
    }

    fn random_fifth(&self, user: u32, random: &mut Random) -> Question {
        let entries = self.dataset.history(user as usize).entries.into_iter();
        let (mut shown, others): (Vec<_>, Vec<_>) =
            entries.partition(|entry| can_be_truth(self.goal, entry));
        shown.shuffle(random);
        let mut truth = shown.split_off(shown.len() - ((shown.len() + 2) / 5).max(1));
        shown.extend(others);
        shown.sort_by_key(|entry| entry.item);
        truth.sort_by_key(|entry| entry.item);
        Question { user, history: History { user: None, entries: shown }, truth }
    }
}

/// Five splits of the items in each of these questions, such that each item is in the truth once.
pub(super) fn rotated(questions: &[Question], goal: Goal) -> Vec<Question> {
    let (random, mut rotated) = (&mut random(0, Stream::Holdout), Vec::new());
    for &Question { user, ref history, ref truth } in questions {
        let mut all = [&history.entries[..], truth].concat();
        all.shuffle(random);
        all.sort_by_key(|entry| !can_be_truth(goal, entry));
        let wanted = all.partition_point(|entry| can_be_truth(goal, entry));
        for fold in 0..PARTS.min(wanted) {
            let (truth, shown): (Vec<_>, Vec<_>) =
                (0..all.len()).partition(|&at| at < wanted && at % PARTS == fold);
            let entries = |places: Vec<usize>| {
                let mut entries: Vec<Entry> = places.into_iter().map(|at| all[at]).collect();
                entries.sort_by_key(|entry| entry.item);
                entries
            };
            rotated.push(Question {
                user,
                history: History { user: None, entries: entries(shown) },
                truth: entries(truth),
            });
        }
    }
    rotated
}

/// Of the occurrences after each user's first step, the share whose item the user had before.
fn repeat_share(dataset: &Dataset, timeline: &Timeline) -> f64 {
    let first_steps = (0..timeline.users()).filter_map(|user| timeline.steps(user).next());
    let later = timeline.occurrences() - first_steps.map(<[_]>::len).sum::<usize>();
    (timeline.occurrences() - dataset.events.len()) as f64 / later.max(1) as f64
}

/// The start of the last weeks, but such that they hold a tenth to a quarter of the events. There
/// is none if most are at one moment or unknown, since such a clock tells nothing.
fn start_of_truth(timeline: &Timeline) -> Option<i64> {
    let mut times: Vec<i64> = timeline.times().collect();
    let (now, count) = (*times.iter().max()?, times.len());
    let [earliest, latest] =
        [4, 10].map(|parts| *times.select_nth_unstable(count - count.div_ceil(parts)).1);
    let wanted = now.saturating_sub(TIME_IN_USE).clamp(earliest, latest);
    let from = times.iter().copied().filter(|&time| time >= wanted).min()?;
    let before = times.iter().filter(|&&time| time < from).count();
    (from != Log::NO_TIME && 2 * before >= count).then_some(from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Limits;
    use crate::input::{Purpose, read_log_bytes};

    /// 200 people, each of whom has `item(user, step)` on ten days that start on their own day.
    fn dataset(time: fn(u32, u32) -> u32, item: fn(u32, u32) -> u32) -> Dataset {
        let row = |at: u32| {
            format!("u{},i{},{}\n", at / 10, item(at / 10, at % 10), time(at / 10, at % 10))
        };
        let text = String::from("user,item,time\n") + &(0..2000).map(row).collect::<String>();
        let (log, _) = read_log_bytes("log", text, &Default::default(), Purpose::Training).unwrap();
        Dataset::from_log(&log, None, Limits::default()).unwrap()
    }

    #[test]
    fn with_a_clock_every_truth_is_later_than_all_that_is_trained_on() {
        let dataset = dataset(
            |user, step| 1_700_000_000 + 86_400 * (user % 40 + 9 * step),
            |user, step| (user + step) % 30,
        );
        let splitter = Splitter::new(&dataset, Goal::Lists);
        let (users, questions) = splitter.folds(0, 1).remove(0);
        let trained = splitter.past_of(|user| !users.contains(&(user as u32)));
        let (whole, trained) = (dataset.timeline.as_deref().unwrap(), trained.timeline.unwrap());
        let last_trained = trained.times().max().unwrap();
        assert!(splitter.protocol.next_step && !splitter.protocol.repeats && questions.len() >= 20);
        for Question { user, history, truth } in questions {
            let time = |entry: &Entry| {
                whole.timed(user as usize).find(|own| own.0.item == entry.item).unwrap().1
            };
            let earlier = whole.timed(user as usize).filter(|own| own.1 < time(&truth[0])).count();
            assert!(trained.of(user as usize).is_empty() && time(&truth[0]) > last_trained);
            assert!(
                history.entries.len() == earlier
                    && history.entries.iter().all(|own| time(own) < time(&truth[0]))
            );
        }
    }

    #[test]
    fn positions_are_no_clock_and_many_repeats_are_allowed() {
        let dataset = dataset(|_, step| step + 1, |user, step| (user + step % 4) % 30);
        let splitter = Splitter::new(&dataset, Goal::Lists);
        assert_eq!(splitter.protocol, Protocol { next_step: true, repeats: true, from: None });
        let (users, questions) = splitter.folds(0, 1).remove(0);
        let trained = splitter.past_of(|user| !users.contains(&(user as u32)));
        assert_eq!((trained.timeline.unwrap().occurrences(), questions.len()), (1600, 360));
        assert_eq!(questions[0].history.entries.iter().map(|entry| entry.count).sum::<u32>(), 9);
    }

    #[test]
    fn a_small_log_holds_every_user_out_once() {
        let dataset = dataset(|_, step| step + 1, |user, step| (user + step) % 30);
        let folds = Splitter::new(&dataset, Goal::Lists).folds(0, MOST_FOLDS);
        let mut users: Vec<u32> = folds.iter().flat_map(|fold| fold.0.clone()).collect();
        users.sort_unstable();
        assert_eq!((folds.len(), users), (5, Vec::from_iter(0..200)));
    }
}
