//! Choosing directed links: the pairs of items that people have close together, in this order.

use rayon::prelude::*;

use crate::data::{Occurrence, Timeline};
use crate::network::Link;
use crate::numeric::{Blur, Total, keep_top};

/// A pair counts within this many steps, and within this many events.
const WINDOW_STEPS: u32 = 8;
const WINDOW_EVENTS: usize = 256;
/// What is left of a pair's count for each step between its items.
const NEARNESS: f32 = 0.6;
/// What a pair counts when the target came first, and when both were in one step. Among baskets,
/// such pairs are so many that they would crowd out the true successors.
const BACKWARDS_AND_TOGETHER: (f32, f32) = (0.3, 1.0);
const AMONG_BASKETS: (f32, f32) = (0.0, 0.3);
/// The most links from one item.
const MOST_FROM_ONE: usize = 32;

/// The people who had one target near a source.
#[derive(Clone, Copy, Default)]
struct Tally {
    people: u32,
    /// The last of them, plus 1.
    last: u32,
    /// Each adds the weight of one pair.
    weight: f32,
}

/// The `count` pairs that most clearly occur more often than the target's `popularity` explains,
/// among those that `min_users` people support. Their weights are the logarithm of how much more
/// often, and they are sorted by source and target.
pub(super) fn find(
    timeline: &Timeline,
    popularity: &[f32],
    count: usize,
    min_users: u32,
    blur: Blur,
) -> Vec<Link> {
    // For each item: each user who had it, and its place among that user's occurrences.
    let mut places: Vec<Vec<(u32, u32)>> = vec![Vec::new(); timeline.items()];
    for user in 0..timeline.users() {
        for (at, had) in (0..).zip(timeline.of(user)) {
            places[had.item as usize].push((user as u32, at));
        }
    }
    let everything: f32 = popularity.iter().sum();
    let (reversed, together) =
        if timeline.has_baskets() { AMONG_BASKETS } else { BACKWARDS_AND_TOGETHER };
    let by_distance = |share: f32| -> Vec<f32> {
        let apart = (0..WINDOW_STEPS).map(|between| share * NEARNESS.powi(between as i32));
        [together].into_iter().chain(apart).collect()
    };
    let (forwards, backwards) = (by_distance(1.0), by_distance(reversed));

    let from = |tallies: &mut Vec<Tally>, (source, places): (usize, &Vec<(u32, u32)>)| {
        let (mut targets, mut total) = (Vec::new(), 0.0);
        for &(user, at) in places {
            let (before, rest) = timeline.of(user as usize).split_at(at as usize);
            let mut add = |had: &Occurrence, weights: &[f32]| {
                let weight = *weights.get(had.step.abs_diff(rest[0].step) as usize)?;
                let tally = &mut tallies[had.item as usize];
                if weight > 0.0 && std::mem::replace(&mut tally.last, user + 1) != user + 1 {
                    targets.extend((tally.people == 0).then_some(had.item));
                    (tally.people, tally.weight) = (tally.people + 1, tally.weight + weight);
                    total += weight;
                }
                Some(())
            };
            rest[1..].iter().take(WINDOW_EVENTS).try_for_each(|had| add(had, &forwards));
            before.iter().rev().take(WINDOW_EVENTS).try_for_each(|had| add(had, &backwards));
        }
        let link = |target: u32| {
            let Tally { people, weight, .. } = std::mem::take(&mut tallies[target as usize]);
            let expected = total * popularity[target as usize] / everything;
            (target as usize != source && weight > expected).then_some(())?;
            let blurred = blur.support(Total::Pair(source as u32, target), people, min_users)?;
            let seen = weight * blurred / people as f32;
            let lift = (seen / expected).ln();
            // The log-likelihood ratio of a Poisson count.
            let evidence = seen * lift - seen + expected;
            (lift > 0.0).then_some((evidence, Link { source: source as u32, target, weight: lift }))
        };
        clearest(targets.into_iter().filter_map(link).collect(), MOST_FROM_ONE)
    };
    let no_tallies = || vec![Tally::default(); timeline.items()];
    let found = places.par_iter().enumerate().map_init(no_tallies, from).flatten_iter().collect();
    let mut links: Vec<Link> = clearest(found, count).into_iter().map(|(_, link)| link).collect();
    links.sort_unstable_by_key(Link::ends);
    links
}

/// The `count` links with the most evidence.
fn clearest(mut links: Vec<(f32, Link)>, count: usize) -> Vec<(f32, Link)> {
    keep_top(&mut links, count, |a, b| b.0.total_cmp(&a.0).then(a.1.ends().cmp(&b.1.ends())));
    links.shrink_to_fit();
    links
}
