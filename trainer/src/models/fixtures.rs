//! Small logs, settings and fits for tests.

use std::collections::HashMap;
use std::ops::ControlFlow;

use pocketrec_formats::RatingScale;
use rand::{RngExt, SeedableRng};

use super::{ModelKind, ModelSettings};
use crate::data::{Dataset, Limits, Log};
use crate::evaluate::Holdout;
use crate::learn::{Job, Progress, Trial};
use crate::message::Result;
use crate::network::Network;
use crate::numeric::Random;

pub const STARS: RatingScale = RatingScale { min: 1.0, max: 5.0, like_from: 4.0 };

/// (user, item, rating)
pub type Row = (String, String, f32);

/// A log of (user, item, rating) rows with no repeated pair.
pub fn log_of<S: AsRef<str>>(rows: impl IntoIterator<Item = (S, S, f32)>) -> Log {
    let mut log = Log { starts: vec![0], ..Log::default() };
    let (mut users, mut items) = (HashMap::new(), HashMap::new());
    let mut events: Vec<Vec<(u32, f32)>> = Vec::new();
    for (user, item, rating) in rows {
        let user = *users.entry(user.as_ref().to_owned()).or_insert_with_key(|id| {
            log.users.push(id);
            events.push(Vec::new());
            log.users.len() - 1
        });
        let item = *items.entry(item.as_ref().to_owned()).or_insert_with_key(|id| {
            log.items.push(id);
            log.items.len() as u32 - 1
        });
        events[user].push((item, rating));
    }
    for own in events {
        log.event_items.extend(own.iter().map(|event| event.0));
        log.ratings.get_or_insert_default().extend(own.iter().map(|event| event.1));
        log.starts.push(log.event_items.len());
    }
    log
}

/// People of three tastes. Each meets half of their own taste's items and likes them, and meets
/// a fifth of the others and dislikes them.
pub fn tastes(users: usize, items: usize) -> Vec<Row> {
    let mut random = Random::seed_from_u64(1);
    let mut rows = Vec::new();
    for (user, item) in (0..users).flat_map(|user| (0..items).map(move |item| (user, item))) {
        let (chance, ratings) = if user % 3 == item % 3 { (0.5, 4..=5) } else { (0.2, 1..=2) };
        if random.random_bool(chance) {
            rows.push((
                format!("u{user:04}"),
                format!("i{item:04}"),
                random.random_range(ratings) as f32,
            ));
        }
    }
    rows
}

/// With every item listed, so that the rare ones have rows too.
pub fn dataset_of(rows: Vec<Row>) -> Dataset {
    let log = log_of(rows);
    Dataset::listing(&log, Some(STARS), Limits::default(), log.items.iter()).unwrap()
}

/// (user, item, count, time in milliseconds)
pub type Visit = (u32, u32, u32, i64);

pub const DAY: i64 = 86_400_000;

/// A dataset with a clock. Users and items are numbered from 0, and visits are by user and time.
pub fn dataset_of_visits(visits: Vec<Visit>) -> Dataset {
    let ids =
        |last: Option<u32>| (0..=last.unwrap()).map(|number| format!("{number:04}")).collect();
    let mut log = Log {
        users: ids(visits.iter().map(|visit| visit.0).max()),
        items: ids(visits.iter().map(|visit| visit.1).max()),
        event_items: visits.iter().map(|visit| visit.1).collect(),
        counts: Some(visits.iter().map(|visit| visit.2 as f32).collect()),
        times: Some(visits.iter().map(|visit| visit.3).collect()),
        timing: crate::data::Timing::Clock,
        ..Log::default()
    };
    let start = |user| visits.partition_point(|visit| (visit.0 as usize) < user);
    log.starts = (0..=log.users.len()).map(start).collect();
    Dataset::from_log(&log, None, Limits::default()).unwrap()
}

/// Thirty people each take `basket` of twenty items on several days. With `repeats` they go out on
/// more days than one example holds.
pub fn outings(basket: usize, repeats: bool) -> Vec<Visit> {
    let (random, mut visits) = (&mut Random::seed_from_u64(1), Vec::new());
    for user in 0..30 {
        let mut draw = |count| rand::seq::index::sample(random, 20, count).into_vec();
        let days: Vec<Vec<usize>> = match repeats {
            true => (0..2 + user * 3 / 2).map(|_| draw(basket)).collect(),
            false => draw(5 * basket).chunks(basket).map(Vec::from).collect(),
        };
        for (day, items) in (0..).zip(days) {
            let visit = |item| (user, item as u32, 1 + user % 3 * (item as u32 % 2), day * DAY);
            visits.extend(items.into_iter().map(visit));
        }
    }
    visits
}

/// Parses settings written as `--hidden 16 --keep-users`. A later one overrides an earlier.
pub fn settings(kind: ModelKind, flags: &str) -> Result<ModelSettings> {
    let mut settings = ModelSettings::from(kind);
    for flag in flags.split("--").map(str::trim).filter(|flag| !flag.is_empty()) {
        let (name, text) = flag.split_once(' ').unwrap_or((flag, "true"));
        settings.set(name.replace('-', "_").parse().unwrap(), text.trim())?;
    }
    Ok(settings)
}

pub fn unwatched(_: &Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

/// The fit on everyone.
pub fn network(dataset: &Dataset, kind: ModelKind, flags: &str) -> Result<Network> {
    Ok(Job::new(&settings(kind, flags)?).fit(dataset, 1.0, &mut unwatched)?.0)
}

/// A trial, 16 wide unless the flags say otherwise.
pub fn trial(
    kind: ModelKind,
    holdout: &Holdout,
    flags: &str,
    start: Option<&Network>,
) -> Result<Trial> {
    let recipe = &settings(kind, &format!("--hidden 16 {flags}"))?;
    Job { recipe, start }.trial(holdout, &mut unwatched)
}
