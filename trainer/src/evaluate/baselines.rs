//! The strong cheap rivals that a model should beat.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use serde::Serialize;

use super::cases::Case;
use super::overlap::Overlap;
use super::variety::Variety;
use crate::data::{Dataset, Occurrence, Timeline};
use crate::message::Result;
use crate::serve::Recommender;

/// Recent popularity halves an event's weight this many times over the log's span.
const HALF_LIVES: f64 = 100.0;
/// Successors are counted until about this many pairs have been seen.
const MOST_PAIRS: usize = 4_000_000;

/// A way to answer without a model. It displays as a phrase, and its key is in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Baseline {
    /// Each item's mean rating.
    #[strum(to_string = "item mean")]
    ItemMean,
    /// What the model answers to an empty history.
    #[strum(to_string = "popularity")]
    Popularity,
    /// Popularity with a half-life of a hundredth of the log's span. It needs a clock.
    #[strum(to_string = "recent popularity")]
    RecentPopularity,
    /// What most often followed the items of the user's latest step. It needs order.
    #[strum(to_string = "the last item's successors")]
    Successors,
    /// What the user had most often, and then most lately. It needs repeats to be allowed.
    #[strum(to_string = "buy-it-again")]
    BuyItAgain,
}

/// What the baselines for lists have counted, in one model's rows.
pub(super) struct Baselines {
    popularity: Ranked,
    recent: Option<Ranked>,
    /// For each row, its successors with how often each followed it.
    successors: Option<Vec<Vec<(u32, u32)>>>,
    /// The users whose own answers were counted, since another history holds them.
    continued: HashSet<String>,
    repeats: bool,
}

/// A score for every row.
struct Ranked {
    scores: Vec<f32>,
    best_first: Vec<u32>,
}

impl Ranked {
    fn new(scores: Vec<f32>) -> Self {
        let mut best_first: Vec<u32> = (0..scores.len() as u32).collect();
        best_first.sort_by(|&a, &b| scores[b as usize].total_cmp(&scores[a as usize]));
        Self { scores, best_first }
    }
}

impl Baselines {
    /// `past` is all that they may learn from, beside the model's own popularity. Where histories
    /// hold copies of each other, each event counts once, and none helps to answer the question that
    /// it is the answer to.
    pub fn new(
        model: &Recommender,
        past: Option<&Dataset>,
        overlap: Overlap,
        repeats: bool,
    ) -> Result<Self> {
        let (mut file, count) = (model.model(), model.ids().len());
        let popularity =
            (0..count as u32).map(|row| Ok(file.popularity(row)?.into())).collect::<Result<_>>()?;
        let counter = past.and_then(|dataset| {
            Some(Counter {
                dataset,
                timeline: dataset.timeline.as_deref()?,
                rows: model.rows_of(&dataset.items),
                count,
                new_steps: &overlap.new_steps,
            })
        });
        Ok(Self {
            popularity: Ranked::new(popularity),
            recent: counter.as_ref().and_then(Counter::recent_popularity).map(Ranked::new),
            successors: counter
                .filter(|counter| counter.timeline.has_order())
                .map(|counter| counter.successors()),
            continued: overlap.continued,
            repeats,
        })
    }

    pub fn variety(&self) -> Variety {
        Variety::new(&self.popularity.scores, &self.popularity.best_first)
    }

    /// Those that apply, with popularity first.
    pub fn all(&self) -> Vec<Baseline> {
        let optional = [
            (Baseline::RecentPopularity, self.recent.is_some()),
            (Baseline::Successors, self.successors.is_some()),
            (Baseline::BuyItAgain, self.repeats),
        ];
        let applying =
            optional.into_iter().filter_map(|(baseline, applies)| applies.then_some(baseline));
        [Baseline::Popularity].into_iter().chain(applying).collect()
    }

    /// A baseline's list of up to `n` rows, or of all the case's candidates. Each comes with a key
    /// that is greater for a better row. Popularity fills any places that are left.
    pub fn list(&self, baseline: Baseline, case: &Case, n: usize) -> Vec<(u32, [f32; 2])> {
        let fallback = self
            .recent
            .as_ref()
            .filter(|_| baseline != Baseline::Popularity)
            .unwrap_or(&self.popularity);
        let mut own = HashMap::<u32, f32>::new();
        match (baseline, &self.successors) {
            (Baseline::Successors, Some(successors)) => {
                let newest = case.likes.iter().map(|like| like.age).min();
                let is_continued = case.owner.id.is_some_and(|id| self.continued.contains(id));
                for like in case.likes.iter().filter(|like| Some(like.age) == newest) {
                    let others = successors[like.item as usize].iter().map(|&(row, times)| {
                        (row, times - u32::from(is_continued && case.wanted.contains(&row)))
                    });
                    let all: u32 = others.clone().map(|(_, times)| times).sum();
                    for (row, times) in others.filter(|&(_, times)| times > 0) {
                        *own.entry(row).or_default() += times as f32 / all as f32;
                    }
                }
            }
            (Baseline::BuyItAgain, _) => {
                own.extend(
                    case.likes
                        .iter()
                        .map(|like| (like.item, like.count as f32 + 1.0 / (2 + like.age) as f32)),
                );
            }
            _ => {}
        }
        let seen: HashSet<u32> = case.owner.rows().filter(|_| !self.repeats).collect();
        let mut rows: Vec<u32> = match &case.candidates {
            Some(candidates) => candidates.clone(),
            None => {
                let filler = fallback
                    .best_first
                    .iter()
                    .filter(|row| !seen.contains(*row) && !own.contains_key(*row));
                own.keys().chain(filler.take(n)).copied().collect()
            }
        };
        rows.retain(|row| !seen.contains(row));
        let key = |row: u32| [own.get(&row).copied().unwrap_or(0.0), fallback.scores[row as usize]];
        let mut list: Vec<_> = rows.into_iter().map(|row| (row, key(row))).collect();
        // No key is negative, so their bits are in their own order.
        list.sort_unstable_by_key(|&(row, key)| (Reverse(key.map(f32::to_bits)), row));
        list.truncate(case.candidates.as_ref().map_or(n, Vec::len));
        list
    }
}

/// Counts the likes of a timeline.
struct Counter<'a> {
    dataset: &'a Dataset,
    timeline: &'a Timeline,
    /// Each item's row.
    rows: Vec<Option<u32>>,
    /// How many rows there are.
    count: usize,
    new_steps: &'a HashMap<String, usize>,
}

impl Counter<'_> {
    fn liked_row(&self, occurrence: &Occurrence) -> Option<u32> {
        self.rows[occurrence.item as usize].filter(|_| self.dataset.is_like(occurrence.rating))
    }

    /// How many of a user's first steps are a copy of another history.
    fn copied_steps(&self, user: usize) -> usize {
        let new_steps = self.new_steps.get(self.dataset.users.get(user));
        new_steps.map_or(0, |&new| self.timeline.steps(user).count().saturating_sub(new))
    }

    fn recent_popularity(&self) -> Option<Vec<f32>> {
        let known = self.timeline.known_times();
        let (first, last) = (known.clone().min()?, known.max()?);
        let half_life = Some((last - first) as f64 / HALF_LIVES).filter(|&span| span > 0.0)?;
        let mut weights = vec![0.0; self.count];
        let are_new = (0..self.timeline.users()).flat_map(|user| {
            let (copied, steps) = (self.copied_steps(user), self.timeline.steps(user).enumerate());
            steps.flat_map(move |(at, step)| step.iter().map(move |own| (own, at >= copied)))
        });
        for ((occurrence, is_new), time) in are_new.zip(self.timeline.times()) {
            if let Some(row) = self.liked_row(occurrence).filter(|_| is_new) {
                weights[row as usize] += ((time.max(first) - last) as f64 / half_life).exp2();
            }
        }
        Some(weights.into_iter().map(|weight: f64| weight as f32).collect())
    }

    fn successors(&self) -> Vec<Vec<(u32, u32)>> {
        let (mut pairs, mut steps) = (Vec::<(u32, u32)>::new(), Vec::<Vec<u32>>::new());
        for user in 0..self.timeline.users() {
            let liked =
                |step: &[Occurrence]| step.iter().filter_map(|own| self.liked_row(own)).collect();
            let own = self.timeline.steps(user).skip(self.copied_steps(user).saturating_sub(1));
            steps.extend(own.map(liked).filter(|rows: &Vec<_>| !rows.is_empty()));
            for both in steps.windows(2) {
                let all =
                    both[0].iter().flat_map(|&from| both[1].iter().map(move |&to| (from, to)));
                // Two large baskets say little about any one pair, so only a sample is taken.
                pairs.extend(all.step_by((both[0].len() * both[1].len()).div_ceil(256) | 1));
            }
            steps.clear();
            if pairs.len() >= MOST_PAIRS {
                break;
            }
        }
        pairs.sort_unstable();
        let mut successors = vec![Vec::new(); self.count];
        for from_one in pairs.chunk_by(|a, b| a.0 == b.0) {
            let times = |same: &[(u32, u32)]| (same[0].1, same.len() as u32);
            successors[from_one[0].0 as usize].extend(from_one.chunk_by(|a, b| a == b).map(times));
        }
        successors
    }
}
