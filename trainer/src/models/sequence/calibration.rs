//! Learning how far the rows and the links can be trusted for a stranger.
//!
//! On a sparse log they learn their own users by heart, so training itself always asks for more of
//! them. A few users are therefore kept out until late in the fit, and both terms are then scaled to
//! whatever ranks those users' last steps best. Where tastes tell little, the model falls back on
//! what is popular now.

use rand::RngExt;
use rayon::prelude::*;

use super::Sequence;
use crate::data::{History, Occurrence, Timeline};
use crate::numeric::{Random, row};

/// The share of training after which the terms are scaled, and those users join the others.
pub(super) const CALIBRATE_FROM: f32 = 0.7;
/// They are at most this share of the users with several steps, and about this many. With fewer than
/// the least, chance would decide.
const MOST_USERS: f64 = 0.1;
const ENOUGH_USERS: f64 = 600.0;
const FEWEST_USERS: f64 = 100.0;
/// How many of a user's last steps are predicted.
const LAST_STEPS: usize = 2;
/// The standard errors by which other scales must lead those of training.
const CAUTION: f32 = 1.0;

/// What the query's length and the links' weights are multiplied by in the file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scales {
    pub query: f32,
    pub links: f32,
}

impl Scales {
    pub const AS_TRAINED: Self = Self { query: 1.0, links: 1.0 };

    /// Those that are tried, with [`Self::AS_TRAINED`] first.
    fn all() -> impl Iterator<Item = Self> {
        let with = |query| [1.0, 1.5, 0.5, 0.2].map(|links| Self { query, links });
        [1.0, 0.8, 0.6, 0.4, 0.25, 0.15].into_iter().flat_map(with)
    }
}

/// A step to be predicted, with the history before it.
struct Question<'a> {
    history: History,
    step: &'a [Occurrence],
    /// The period before the step's, whose trend owes nothing to it.
    period: usize,
}

/// `[users]`: whether each is kept out. Empty if nobody is.
pub(super) fn keep_out(timeline: &Timeline, random: &mut Random) -> Vec<bool> {
    let has_steps = |user: usize| timeline.steps(user).nth(1).is_some();
    let users = (0..timeline.users()).filter(|&user| has_steps(user)).count() as f64;
    let share = MOST_USERS.min(ENOUGH_USERS / users);
    if share * users < FEWEST_USERS {
        return Vec::new();
    }
    (0..timeline.users()).map(|user| has_steps(user) && random.random_bool(share)).collect()
}

impl Sequence {
    pub(super) fn is_kept_out(&self, example: u32) -> bool {
        self.windows.user(example).is_some_and(|user| self.kept_out.get(user) == Some(&true))
    }

    /// The scales that serve the users who were kept out best.
    pub(super) fn best_scales(&self) -> Scales {
        let gains = self.gains(&self.questions());
        let sure_lead = |at: usize| {
            let leads = gains.iter().map(|own| own[at] - own[0]);
            leads.clone().sum::<f32>() - CAUTION * leads.map(|lead| lead * lead).sum::<f32>().sqrt()
        };
        let leads = Scales::all().enumerate().map(|(at, scales)| (sure_lead(at), scales));
        let best = leads.filter(|own| own.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0));
        best.map_or(Scales::AS_TRAINED, |(_, scales)| scales)
    }

    fn questions(&self) -> Vec<Question<'_>> {
        let (timeline, mut questions) = (&self.windows.timeline, Vec::new());
        for user in (0..timeline.users()).filter(|&user| self.kept_out[user]) {
            let (own, first) = (timeline.of(user), timeline.span(user).start);
            let mut end = own.len();
            for step in timeline.steps(user).rev().take(LAST_STEPS) {
                end -= step.len();
                let period = self.trend.period_of(first + end).saturating_sub(1);
                let history = History::of_occurrences(&own[..end], None);
                questions.extend((end > 0).then_some(Question { history, step, period }));
            }
        }
        questions
    }

    /// `[questions][scales]`: how high the step's items rank, by a measure like NDCG with no cut-off.
    fn gains(&self, questions: &[Question]) -> Vec<Vec<f32>> {
        // A score is linear in both scales, so three networks give them all.
        let networks = [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0)]
            .map(|(query, links)| self.scaled(Scales { query, links }));
        let of_piece = |questions: &[Question]| {
            let histories: Vec<_> = questions.iter().map(|own| own.history.clone()).collect();
            let [rest, with_query, with_links] =
                networks.each_ref().map(|own| own.scores(&histories));
            let (by_query, by_links) = (with_query - &rest, with_links - &rest);
            let of_question = |(at, Question { history, step, period }): (usize, &Question)| {
                let trends = self.trend.offsets(*period).iter().zip(self.trend.forecast());
                let mut rest: Vec<f32> = row(&rest, at)
                    .iter()
                    .zip(trends)
                    .map(|(own, (then, now))| own + then - now)
                    .collect();
                if !self.config.repeats {
                    history.likes().for_each(|item| rest[item as usize] = f32::NEG_INFINITY);
                }
                let gain = |Scales { query, links }| {
                    let terms = rest.iter().zip(row(&by_query, at)).zip(row(&by_links, at));
                    let scores: Vec<f32> =
                        terms.map(|((rest, q), l)| rest + query * q + links * l).collect();
                    let rank = |had: &Occurrence| {
                        let own = scores[had.item as usize];
                        scores.iter().filter(|&&other| other >= own).count() as f32
                    };
                    step.iter().map(|had| 1.0 / (rank(had) + 3.0)).sum::<f32>() / step.len() as f32
                };
                Scales::all().map(gain).collect()
            };
            questions.iter().enumerate().map(of_question).collect::<Vec<_>>()
        };
        questions.par_chunks(16).flat_map_iter(of_piece).collect()
    }
}
