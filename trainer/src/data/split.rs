//! Cuts a log into what a model trains on, what it is told, and what it is judged against.

use twox_hash::XxHash64;

use super::Log;
use crate::message::{Message, Result, bail, counted, ensure};

crate::message::mentions!(BY, DATE, HOLDOUT, TIME_COLUMN);

/// The part of a held-out user's items that is the truth.
const TRUTH_SHARE: f64 = 0.2;

/// What is held out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Method {
    /// Whole users, with a random fifth of each one's items as the truth.
    Users,
    /// Everything from a date on.
    Date,
    /// Each user's latest item.
    Last,
    /// Pairs of user and item, at random.
    Random,
}

/// How to split a log.
#[derive(Clone, Debug, Default)]
pub struct SplitOptions {
    /// What to hold out: by default users, unless `date` is given.
    pub by: Option<Method>,
    /// The share of users or events to hold out: by default 0.2.
    pub holdout: Option<f64>,
    /// The first moment of the truth, as one of the log's times: by default the one that holds out
    /// that share of events.
    pub date: Option<i64>,
    /// Decides every random choice.
    pub seed: u64,
}

/// The three parts of a log. Each lists only its own users and items.
#[derive(Clone, Debug, PartialEq)]
pub struct Split {
    /// What a model learns from.
    pub train: Log,
    /// What it is told about the users of `truth`.
    pub history: Log,
    /// What it should then find.
    pub truth: Log,
    /// The first moment of the truth, in a split by date.
    pub from: Option<i64>,
}

/// Splits a log. The result depends on its ids, times and the seed, and not on its rows' order.
///
/// The cut is made among the log's original rows, before repeats are merged or returns settled,
/// so nothing in the truth can change the other two parts.
///
/// ```
/// use pocketrec::input::{Purpose, read_log_bytes};
/// use pocketrec::data::{Method, SplitOptions, split};
///
/// let file = "user,item,date\nann,tea,2024-03-01\nann,jam,2024-01-01\n";
/// let (log, _) = read_log_bytes("log", file, &Default::default(), Purpose::Training)?;
/// let parts = split(&log, &SplitOptions { by: Some(Method::Last), ..Default::default() })?;
/// assert_eq!((parts.train.items.get(0), parts.truth.items.get(0)), ("jam", "tea"));
/// # Ok::<(), pocketrec::Error>(())
/// ```
pub fn split(log: &Log, options: &SplitOptions) -> Result<Split> {
    let method =
        options.by.unwrap_or(if options.date.is_some() { Method::Date } else { Method::Users });
    let share = options.holdout.unwrap_or(0.2);
    ensure!(
        share > 0.0 && share < 1.0,
        Setting,
        "{HOLDOUT} is {share}; expected a share between 0 and 1, such as 0.2"
    );
    ensure!(
        options.date.is_none() || method == Method::Date,
        Setting,
        "{DATE} applies only to {}",
        BY.is("date")
    );
    ensure!(
        options.holdout.is_none() || method != Method::Last,
        Setting,
        "{HOLDOUT} does not apply to {}, which holds out one item of each user",
        BY.is("last")
    );

    let log = &log.unsettled();
    let mut cut = Cut { log, seed: options.seed, is_truth: vec![false; log.event_items.len()] };
    let users = 0..log.users.len();
    let mut is_stranger = vec![false; users.len()];
    let mut from = None;
    match method {
        Method::Users => {
            // A user with one item cannot have both a history and a truth.
            let testable = log.distinct_items().enumerate().filter(|&(_, items)| items > 1);
            let lots = testable.map(|(user, _)| (cut.lot_of_user(user), user)).collect();
            for (_, user) in lowest(lots, share) {
                is_stranger[user] = true;
                cut.hold_out(lowest(cut.pairs(user), TRUTH_SHARE));
            }
        }
        Method::Random => {
            cut.hold_out(lowest(users.clone().flat_map(|user| cut.pairs(user)).collect(), share));
        }
        Method::Last => {
            let times = times(log, "last")?;
            users.clone().for_each(|user| cut.hold_out_last(user, times));
        }
        Method::Date => {
            let times = times(log, "date")?;
            let first = first_moment(log, times, options.date, share)?;
            cut.is_truth = times.iter().map(|&time| time >= first).collect();
            from = Some(first);
            cut.divide_if_few_return(first, times, &mut is_stranger);
        }
    }

    let is_truth = cut.is_truth;
    let is_tested: Vec<_> = users.map(|user| is_truth[log.events(user)].contains(&true)).collect();
    let settled = |mut part: Log| {
        part.settle_returns();
        part
    };
    let train = settled(log.select(|user, event| !is_stranger[user] && !is_truth[event]));
    let history = settled(log.select(|user, event| is_tested[user] && !is_truth[event]));
    let truth = settled(log.select(|_, event| is_truth[event]));
    ensure!(
        !history.users.is_empty() && !truth.users.is_empty(),
        Input,
        "no user would have both a history and a truth; that takes users with two items or more, on both sides of the split"
    );
    ensure!(
        !train.users.is_empty(),
        Input,
        "nothing would be left to train on; a log of {} is too small to split this way",
        counted(log.users.len(), "user")
    );
    Ok(Split { train, history, truth, from })
}

fn times<'a>(log: &'a Log, method: &str) -> Result<&'a [i64]> {
    let [method, by_users, at_random] = [method, "users", "random"].map(|name| BY.is(name));
    let Some(times) = &log.times else {
        bail!(
            Input,
            "{method} needs times, and this log has none; give their column with {TIME_COLUMN}, or use {by_users} or {at_random}"
        );
    };
    let undated = times.iter().filter(|&&time| time == Log::NO_TIME).count();
    ensure!(
        undated == 0,
        Input,
        "{method} needs a time in every row, and it is missing from {}",
        counted(undated, "event")
    );
    Ok(times)
}

fn first_moment(log: &Log, times: &[i64], date: Option<i64>, share: f64) -> Result<i64> {
    let Some((&earliest, &latest)) = times.iter().min().zip(times.iter().max()) else {
        bail!(Input, "the log is empty");
    };
    let by_share =
        || *times.to_vec().select_nth_unstable(times.len() - portion(times.len(), share)).1;
    let first = date.unwrap_or_else(by_share);
    let [from, start, end] = [first, earliest, latest].map(|time| log.timing.spell(time));
    ensure!(
        earliest < first && first <= latest,
        Setting,
        "a split at {from} leaves one side empty; expected a {DATE} after {start} and no later than {end}"
    );
    Ok(first)
}

/// A share of `all`, but at least one and, where there are several, not all.
fn portion(all: usize, share: f64) -> usize {
    ((all as f64 * share).round() as usize).min(all.saturating_sub(1)).max(1).min(all)
}

/// The share of these that drew the lowest lots.
fn lowest<Lot: Ord>(mut lots: Vec<Lot>, share: f64) -> Vec<Lot> {
    let wanted = portion(lots.len(), share);
    if wanted > 0 {
        lots.select_nth_unstable(wanted - 1);
    }
    lots.truncate(wanted);
    lots
}

/// A user and an item, with the lot that they drew.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pair {
    lot: u64,
    user: u32,
    item: u32,
}

/// Chooses the truth, by lots that depend only on the seed and on ids.
struct Cut<'a> {
    log: &'a Log,
    seed: u64,
    /// `[events]`
    is_truth: Vec<bool>,
}

impl Cut<'_> {
    fn lot_of_user(&self, user: usize) -> u64 {
        XxHash64::oneshot(self.seed, self.log.users.bytes(user))
    }

    fn lot(&self, user: usize, item: u32) -> u64 {
        XxHash64::oneshot(self.lot_of_user(user), self.log.items.bytes(item as usize))
    }

    fn pairs(&self, user: usize) -> Vec<Pair> {
        let pair = |item| Pair { lot: self.lot(user, item), user: user as u32, item };
        self.log.merged(user).iter().map(|entry| pair(entry.item)).collect()
    }

    /// Holds out every event of these pairs: a repeat that stayed behind would give the answer away.
    fn hold_out(&mut self, mut pairs: Vec<Pair>) {
        pairs.sort_unstable_by_key(|pair| (pair.user, pair.item));
        for own in pairs.chunk_by(|a, b| a.user == b.user) {
            for at in self.log.events(own[0].user as usize) {
                let item = self.log.event_items[at];
                self.is_truth[at] = own.binary_search_by_key(&item, |pair| pair.item).is_ok();
            }
        }
    }

    /// Where the users are orders or sessions, hardly any is on both sides of a date. Then each later
    /// one is a stranger, whose last item is the truth, or a fifth of its items if all came at once.
    fn divide_if_few_return(&mut self, first: i64, times: &[i64], is_stranger: &mut [bool]) {
        let log = self.log;
        let later = (0..log.users.len()).filter(|&user| times[log.events(user).end - 1] >= first);
        let returning = later.clone().filter(|&user| times[log.starts[user]] < first).count();
        if 50 * returning > later.clone().count() {
            return;
        }
        for user in later.filter(|&user| times[log.starts[user]] >= first) {
            let (events, pairs) = (log.events(user), self.pairs(user));
            is_stranger[user] = true;
            self.is_truth[events.clone()].fill(false);
            if log.steps(events).nth(1).is_some() {
                self.hold_out_last(user, times);
            } else if pairs.len() > 1 {
                self.hold_out(lowest(pairs, TRUTH_SHARE));
            }
        }
    }

    /// Holds out one item of the user's latest step, and any returns that came afterwards.
    fn hold_out_last(&mut self, user: usize, times: &[i64]) {
        let (log, events) = (self.log, self.log.events(user));
        let had = || events.clone().filter(|&at| log.event(at).count > 0.0);
        let latest = had().max_by_key(|&at| (times[at], self.lot(user, log.event_items[at])));
        let Some(latest) = latest.map(|at| log.event(at)) else { return };
        let is_late = |at: usize| {
            times[at] > latest.time
                || (times[at], log.event_items[at]) == (latest.time, latest.item)
        };
        if !had().all(is_late) {
            events.for_each(|at| self.is_truth[at] = is_late(at));
        }
    }
}

impl Split {
    /// Says where a split by date was made.
    pub(crate) fn note(&self) -> Option<Message> {
        let from = self.truth.timing.spell(self.from?);
        Some(Message::new(format!("The truth starts at {from}.")))
    }

    /// Each part, with the name of its file.
    pub fn parts(&self) -> [(&'static str, &Log); 3] {
        [("train.csv", &self.train), ("history.csv", &self.history), ("truth.csv", &self.truth)]
    }
}
