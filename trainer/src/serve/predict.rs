//! Scores for given pairs of user and item.

use rayon::prelude::*;

use super::{Owners, Recommender, Session};
use crate::data::Log;
use crate::input::Pairs;
use crate::message::Result;

/// The answer for some [`Pairs`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Predictions {
    /// One for each pair, in order. For an item that the model lacks, a rating model gives the
    /// user's usual rating and a list model gives `None`. A pair with no user or no item gets `None`.
    pub scores: Vec<Option<f32>>,
    /// The pairs whose item the model lacks.
    pub unknown_items: usize,
    /// The users who have no history.
    pub newcomers: usize,
}

impl Recommender {
    /// Scores each pair from its user's history.
    pub fn predict(&self, histories: &Log, pairs: &Pairs) -> Result<Predictions> {
        let (owners, rows) = (Owners::new(self, histories), self.rows_of(&pairs.items));
        let mut wanted = vec![Vec::new(); pairs.users.len()];
        let is_whole = |&(user, item): &(u32, u32)| {
            !pairs.users.get(user as usize).is_empty() && !pairs.items.get(item as usize).is_empty()
        };
        for &(user, item) in pairs.rows.iter().filter(|pair| is_whole(pair)) {
            wanted[user as usize].push(rows[item as usize]);
        }
        let predict = |session: &mut Session, (user, rows): (usize, &Vec<_>)| {
            Ok(session.predict(&owners.or_newcomer(pairs.users.get(user)), rows)?.into_iter())
        };
        let by_user = wanted.par_iter().enumerate().map_init(|| self.session(), predict);
        let mut by_user = by_user.collect::<Result<Vec<_>>>()?;
        Ok(Predictions {
            scores: pairs
                .rows
                .iter()
                .map(|pair| is_whole(pair).then(|| by_user[pair.0 as usize].next())??)
                .collect(),
            unknown_items: wanted.iter().flatten().filter(|row| row.is_none()).count(),
            newcomers: pairs.users.iter().filter(|id| !id.is_empty() && !owners.has(id)).count(),
        })
    }
}
