//! The ways to ask which of two models knows a person better.

use rayon::prelude::*;
use serde::Serialize;
use strum::IntoStaticStr;
use twox_hash::XxHash64;

use crate::data::{Dataset, Entry};
use crate::message::Result;
use crate::serve::{Owner, Recommender, Session};

/// Each part of a history is hidden in turn, and scored from the rest.
const PARTS: usize = 4;
/// The most steps of a history that are each scored from those before.
const MOST_STEPS: usize = 32;

/// A statistic that tells a model's members from outsiders. The first five are of the gaps between
/// two models' scores for a person's own items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Attack {
    /// Their mean. An item that a model lacks gets its lowest score.
    Mean,
    /// The same, with each item weighted by 1 / √(the people who have it).
    Rare,
    /// Their sum over the n items that both models learned, divided by √n. Items that only one
    /// model learned add noise to the mean, and this attack is not misled by it.
    Learned,
    /// In a log with order: that sum again, with each step scored from the steps before it.
    Order,
    /// The last of those two, over the half of the scores that are highest in both models together.
    /// A model that ignores surprising events remembers only these.
    Likely,
    /// In a model that keeps users: whether the person's own id is in the file.
    Id,
    /// The likelihood ratio, against several reference models. No search ever sees it.
    LikelihoodRatio,
}

/// One model's score for one of a person's hidden items.
#[derive(Clone, Copy)]
pub(crate) struct Score {
    pub item: u32,
    pub value: f32,
    pub is_learned: bool,
}

/// What one model makes of one person. Every model's has the same items in the same order.
#[derive(Default)]
pub(crate) struct Scores {
    pub by_parts: Vec<Score>,
    pub by_steps: Vec<Score>,
    is_named: bool,
}

/// What is known against one person. It is positive where the first model knows them better.
pub(crate) struct Evidence(pub(super) [f64; 6]);

impl Evidence {
    pub fn of(&self, attack: Attack) -> f64 {
        self.0[attack as usize]
    }
}

/// One model, in the dataset's terms.
pub(crate) struct Subject<'a> {
    pub model: &'a Recommender,
    /// `[items]`: each one's row, and whether anything was learned about it.
    pub rows: Vec<Option<u32>>,
    is_learned: Vec<bool>,
    /// The lowest score that an empty history gives an item that it learned.
    lowest: f32,
}

impl Subject<'_> {
    /// Someone who has had these entries.
    pub fn owner<'id>(&self, id: &'id str, shown: &[Entry]) -> Owner<'id> {
        let scale = self.model.model().rating_scale();
        let on_scale = |rating: f32| scale.map_or(rating, |own| rating.clamp(own.min, own.max));
        let known = |own: &Entry| {
            Some(Entry {
                item: self.rows[own.item as usize]?,
                rating: own.rating.map(on_scale),
                ..*own
            })
        };
        Owner::from_entries(Some(id), &Vec::from_iter(shown.iter().filter_map(known)), 0)
    }

    /// How well it knows each hidden item: its score, or less the error in its rating.
    fn score(
        &self,
        session: &mut Session,
        id: &str,
        shown: &[Entry],
        hidden: &[Entry],
    ) -> Result<Vec<Score>> {
        let rows: Vec<_> = hidden.iter().map(|own| self.rows[own.item as usize]).collect();
        let predicted = session.predict(&self.owner(id, shown), &rows)?;
        let predicts_ratings = self.model.model().predicts_ratings();
        let score = |(predicted, own): (Option<f32>, &Entry)| {
            let is_learned = self.is_learned[own.item as usize];
            let value = match (predicted, own.rating) {
                (Some(predicted), Some(rating)) if predicts_ratings => -(predicted - rating).abs(),
                _ => predicted.filter(|_| is_learned).unwrap_or(self.lowest),
            };
            Score { item: own.item, value, is_learned }
        };
        Ok(predicted.into_iter().zip(hidden).map(score).collect())
    }
}

/// Someone who knows every user's history.
pub(crate) struct Attacker<'a> {
    pub dataset: &'a Dataset,
    /// `[items]`: how many people have each.
    pub people: Vec<u32>,
}

impl<'a> Attacker<'a> {
    pub fn new(dataset: &'a Dataset) -> Self {
        Self { dataset, people: dataset.events.count_by_column(|_| true) }
    }

    pub fn subjects<'m>(&self, models: &'m [Recommender]) -> Result<Vec<Subject<'m>>> {
        let subject = |model: &'m Recommender| {
            let (rows, mut runtime) = (model.rows_of(&self.dataset.items), model.model());
            let mut popularity =
                |row: &Option<u32>| row.map_or(Ok(0), |row| runtime.popularity(row));
            let is_learned: Vec<bool> =
                rows.iter().map(|row| Ok(popularity(row)? > 0)).collect::<Result<_>>()?;
            let scores = model.session().predict(&Owner::default(), &rows)?;
            let learned = scores.into_iter().zip(&is_learned).filter(|own| *own.1);
            let lowest = learned.filter_map(|own| own.0).reduce(f32::min).unwrap_or(0.0);
            Ok(Subject { model, rows, is_learned, lowest })
        };
        models.iter().map(subject).collect()
    }

    /// The attacks on two models that are like this one.
    pub fn attacks(&self, model: &Recommender) -> Vec<Attack> {
        let order = self.dataset.order().map(|_| Attack::Order);
        let id = (model.model().users() > 0).then_some(Attack::Id);
        [Attack::Mean, Attack::Rare, Attack::Learned]
            .into_iter()
            .chain(order)
            .chain([Attack::Likely])
            .chain(id)
            .collect()
    }

    /// Up to `most` of these users, evenly spaced. It takes two items to find one from the other.
    pub fn some_of(&self, users: &[u32], most: usize) -> Vec<u32> {
        let has_two = |user: &&u32| self.dataset.events.row(**user as usize).len() > 1;
        let all: Vec<u32> = users.iter().filter(has_two).copied().collect();
        (0..most.min(all.len())).map(|at| all[at * all.len() / most.min(all.len())]).collect()
    }

    /// A user's entries in [`PARTS`] parts, by a hash of the ids.
    pub fn parts(&self, user: usize) -> [Vec<Entry>; PARTS] {
        let (Dataset { users, items, .. }, mut entries) =
            (self.dataset, self.dataset.history(user).entries);
        let seed = XxHash64::oneshot(0, users.bytes(user));
        entries.sort_by_cached_key(|own| XxHash64::oneshot(seed, items.bytes(own.item as usize)));
        std::array::from_fn(|part| entries.iter().skip(part).step_by(PARTS).copied().collect())
    }

    /// What `conclude` makes of each user's scores under every model.
    pub fn each<T: Send>(
        &self,
        subjects: &[Subject],
        users: &[u32],
        conclude: impl Fn(u32, Vec<Scores>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let sessions = || Vec::from_iter(subjects.iter().map(|own| own.model.session()));
        let of_user = |sessions: &mut Vec<Session>, &user: &u32| {
            Ok(conclude(user, self.scores(subjects, sessions, user as usize)?))
        };
        users.par_iter().with_min_len(16).map_init(sessions, of_user).collect()
    }

    fn scores(
        &self,
        subjects: &[Subject],
        sessions: &mut [Session],
        user: usize,
    ) -> Result<Vec<Scores>> {
        let (dataset, id) = (self.dataset, self.dataset.users.get(user));
        let named =
            |own: &Subject| Ok(Scores { is_named: own.model.knows_user(id)?, ..Scores::default() });
        let mut all: Vec<Scores> = subjects.iter().map(named).collect::<Result<_>>()?;
        let predicts_ratings = subjects[0].model.model().predicts_ratings();
        let mut ask = |shown: &[Entry], mut hidden: Vec<Entry>, by_steps: bool| {
            // Only what the models were trained to find.
            hidden.retain(|own| if predicts_ratings { own.rating.is_some() } else { own.liked });
            let each = all.iter_mut().zip(subjects).zip(sessions.iter_mut());
            each.filter(|_| !hidden.is_empty()).try_for_each(|((all, subject), session)| {
                let scores = if by_steps { &mut all.by_steps } else { &mut all.by_parts };
                subject.score(session, id, shown, &hidden).map(|found| scores.extend(found))
            })
        };
        let parts = self.parts(user);
        for hidden in 0..PARTS {
            let shown = (0..PARTS).filter(|&part| part != hidden).flat_map(|part| &parts[part]);
            ask(&Vec::from_iter(shown.copied()), parts[hidden].clone(), false)?;
        }
        if let Some(timeline) = dataset.order() {
            let mut before = timeline.of(user);
            for step in timeline.steps(user).rev().take(MOST_STEPS) {
                before = &before[..before.len() - step.len()];
                if !before.is_empty() {
                    ask(
                        &dataset.history_of(before).entries,
                        dataset.history_of(step).entries,
                        true,
                    )?;
                }
            }
        }
        Ok(all)
    }

    /// From the scores of the first two models.
    pub fn evidence(&self, scores: &[Scores]) -> Evidence {
        let (first, second) = (&scores[0], &scores[1]);
        let gap = |(a, b): (&Score, &Score)| f64::from(a.value - b.value);
        let weighted_mean = |weight: &dyn Fn(&Score) -> f64| {
            let total: f64 = first.by_parts.iter().map(weight).sum();
            let pairs = first.by_parts.iter().zip(&second.by_parts);
            pairs.map(|both| gap(both) * weight(both.0) / total).sum()
        };
        let learned = |a: &[Score], b: &[Score]| {
            let both = a.iter().copied().zip(b.iter().copied());
            Vec::from_iter(both.filter(|(a, b)| a.is_learned && b.is_learned))
        };
        let scaled_sum = |all: &[(Score, Score)]| {
            all.iter().map(|(a, b)| gap((a, b))).sum::<f64>() / (all.len().max(1) as f64).sqrt()
        };
        let by_parts = learned(&first.by_parts, &second.by_parts);
        let by_steps = learned(&first.by_steps, &second.by_steps);
        let mut likely = if by_steps.is_empty() { by_parts.clone() } else { by_steps.clone() };
        likely.sort_by(|a, b| (b.0.value + b.1.value).total_cmp(&(a.0.value + a.1.value)));
        likely.truncate(likely.len().div_ceil(2));
        Evidence([
            weighted_mean(&|_| 1.0),
            weighted_mean(&|own| f64::from(self.people[own.item as usize]).sqrt().recip()),
            scaled_sum(&by_parts),
            scaled_sum(&by_steps),
            scaled_sum(&likely),
            f64::from(first.is_named) - f64::from(second.is_named),
        ])
    }
}
