//! The questions that a private model is built from.

use hashbrown::HashMap;
use pocketrec_formats::RatingScale;

use super::curator::{Curator, Had};
use crate::data::{ENOUGH_ROWS, Spread, is_like};
use crate::message::{Result, ensure, error, mentions};
use crate::numeric::Sparse;
use crate::train::counted::{Constants, MOST_OF_A_PERSON, Pairs, Statistics, pair_weight};

mentions!(EPSILON, ITEMS);

/// Each question's share of the budget. The pairs get the rest.
const SCALE_SHARE: f64 = 0.03;
const IDS_SHARE: f64 = 0.25;
const HABITS_SHARE: f64 = 0.01;
const POPULARITY_SHARE: f64 = 0.07;

/// The most items whose pairs are counted.
const MOST_PAIRED: usize = 1500;

const TOO_FEW: &str = "stands out from the noise, since the log has too few users";

/// The scale of the ratings, from the ends of it that many people reach.
pub(super) fn scale(curator: &mut Curator) -> Result<RatingScale> {
    const FRACTIONS: &str = "fractions";
    let ends = |had: &[Had]| {
        let ratings: Vec<f32> = had.iter().filter_map(|had| had.rating).collect();
        let Some(Spread { min, max, whole, .. }) = Spread::of(&ratings) else { return Vec::new() };
        let halves = [(2.0 * min).floor(), (2.0 * max).ceil()];
        let ends = halves.into_iter().map(|halves| (halves / 2.0).to_string());
        ends.chain((!whole).then(|| FRACTIONS.into())).collect()
    };
    let found = curator.select("scale of the ratings", SCALE_SHARE, ends)?;
    let ends: Vec<f32> = found.iter().filter_map(|end| end.parse().ok()).collect();
    let spread = Spread::of(&ends).ok_or_else(|| {
        error!(Input, "no rating {TOO_FEW}; use a longer log or a larger {EPSILON}")
    })?;
    let whole = found.iter().all(|key| key != FRACTIONS);
    Ok(Spread { rows: ENOUGH_ROWS, whole, ..spread }.scale())
}

/// The ids that many people like.
pub(super) fn ids(curator: &mut Curator, scale: Option<RatingScale>) -> Result<Vec<String>> {
    let latest = |had: &[Had]| likes(had, scale).rev().map(|had| had.id.to_owned()).collect();
    let ids = curator.select("items' ids", IDS_SHARE, latest)?;
    ensure!(
        ids.len() > 1,
        Input,
        "no item {TOO_FEW}; list the items with {ITEMS}, or use a longer log or a larger {EPSILON}"
    );
    Ok(ids)
}

fn likes<'a, 'id>(
    had: &'a [Had<'id>],
    scale: Option<RatingScale>,
) -> impl DoubleEndedIterator<Item = &'a Had<'id>> {
    had.iter().filter(move |had| is_like(scale, had.rating.unwrap_or(f32::NAN)))
}

/// The latest `most` of a person's likes that have a number, each with its age, by rising number.
fn numbered(
    had: &[Had],
    scale: Option<RatingScale>,
    numbers: &HashMap<&str, u32>,
    most: usize,
) -> Vec<(u32, u32)> {
    let known = likes(had, scale).rev().filter_map(|had| Some((*numbers.get(had.id)?, had.age)));
    let mut known: Vec<_> = known.take(most).collect();
    known.sort_unstable();
    known
}

/// How many people have one step, several steps, and several steps with a tenth of repeats.
fn habits(curator: &mut Curator) -> Result<[f32; 3]> {
    let kind = |had: &[Had]| {
        let events: usize = had.iter().map(|had| had.events as usize).sum();
        let has_steps = had.iter().any(|had| had.age > 0);
        let repeats = has_steps && 10 * (events - had.len()) >= events;
        vec![(u32::from(has_steps) + u32::from(repeats), 1.0)]
    };
    let people = curator.total("kinds of history", HABITS_SHARE, 3, kind)?;
    Ok([0, 1, 2].map(|kind| people[kind].max(0.0)))
}

/// `[items]`: each one's likes, where a person with n likes gives each 1 / √n.
fn popularity(
    curator: &mut Curator,
    items: &[String],
    scale: Option<RatingScale>,
) -> Result<Vec<f32>> {
    let numbers = items.iter().map(String::as_str).zip(0..).collect();
    let each_once = |had: &[Had]| {
        numbered(had, scale, &numbers, usize::MAX).iter().map(|own| (own.0, 1.0)).collect()
    };
    curator.total("popularity", POPULARITY_SHARE, items.len(), each_once)
}

/// The `count` items with the greatest totals, rising.
fn most_popular(totals: &[f32], count: usize) -> Vec<u32> {
    let mut items: Vec<u32> = (0..totals.len() as u32).collect();
    items.sort_by(|&a, &b| totals[b as usize].total_cmp(&totals[a as usize]));
    items.truncate(count);
    items.sort_unstable();
    items
}

/// Spends the rest of the budget on these items, and keeps the `most_items` of them. `order` says
/// whether to count pairs in order, or leaves it to the log. Also returns about how many users
/// there are.
pub(super) fn ask(
    curator: &mut Curator,
    items: &mut Vec<String>,
    scale: Option<RatingScale>,
    order: Option<bool>,
    most_items: Option<usize>,
) -> Result<(Statistics, f32)> {
    let [unordered, ordered, repeating] = habits(curator)?;
    let users = unordered + ordered + repeating;
    let in_order = order.unwrap_or(ordered + repeating >= users / 2.0);

    let totals = popularity(curator, items, scale)?;
    let kept = most_popular(&totals, most_items.unwrap_or(usize::MAX));
    let totals: Vec<f32> = kept.iter().map(|&item| totals[item as usize]).collect();
    *items = kept.iter().map(|&item| items[item as usize].clone()).collect();
    let floor = curator.noise(POPULARITY_SHARE) as f32;
    let greatest = totals.iter().copied().fold(0.0, f32::max);
    ensure!(
        greatest > 5.0 * floor,
        Input,
        "no item's popularity {TOO_FEW}; use a longer log or a larger {EPSILON}"
    );
    let popularity: Vec<f32> = totals.iter().map(|total| total.max(floor)).collect();

    // More items spread each person's part over more pairs, until the noise drowns them all.
    let (share, noise) = (curator.rest(), curator.noise(curator.rest()) as f32);
    let count = ((7.0 * (users / noise).sqrt()) as usize).clamp(2, MOST_PAIRED);
    let paired = most_popular(&totals, count);

    let count = paired.len();
    let numbers = paired.iter().map(|&item| items[item as usize].as_str()).zip(0..).collect();
    let weights: Vec<f32> = paired
        .iter()
        .map(|&item| Constants::PRIVATE.item_weight(popularity[item as usize]))
        .collect();
    let own_pairs = |had: &[Had]| {
        let own = numbered(had, scale, &numbers, MOST_OF_A_PERSON);
        let pair = |(first, first_age): (u32, u32), (second, second_age): (u32, u32)| {
            let weight =
                pair_weight(in_order, first_age, second_age).filter(|_| first != second)?;
            Some((
                first * count as u32 + second,
                weight * weights[first as usize] * weights[second as usize],
            ))
        };
        own.iter().flat_map(|&a| own.iter().filter_map(move |&b| pair(a, b))).collect()
    };
    let pairs = curator.total("pairs of items", share, count * count, own_pairs)?;
    let mut counts = Sparse::with_capacity(count, pairs.len(), true);
    pairs.chunks(count).for_each(|row| counts.push_row((0..).zip(row.iter().copied())));
    let all = Statistics {
        repeats: in_order && repeating >= users / 4.0,
        popularity,
        recent: Vec::new(),
        rejected: Vec::new(),
        pairs: Pairs::new(paired, counts, in_order).into(),
        floor,
        noise,
        is_drawn: true,
        seed: 0,
    };
    Ok((all, users))
}
