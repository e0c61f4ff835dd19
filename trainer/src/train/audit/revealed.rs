//! The harm itself: what a file tells of the rest of a history, to someone who knows half of it.

use pocketrec_runtime::Query;
use rayon::prelude::*;
use serde::Serialize;

use super::attack::{Attacker, Subject};
use crate::message::Result;

/// The share of a history's hidden half that a list of that length names.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Revealed {
    /// From a model that learned from the person.
    pub members: f64,
    /// For the same people, from a model to which they are outsiders.
    pub outsiders: f64,
    /// The 95% interval of the difference.
    pub gain_interval: (f64, f64),
}

impl Revealed {
    /// `members` are those of the first two models. `None` if too few of them like anything.
    pub(super) fn new(
        attacker: &Attacker,
        subjects: &[Subject],
        members: [&[u32]; 2],
    ) -> Result<Option<Self>> {
        let of_member = |(own, user): (usize, usize)| {
            let [first, second, third, fourth] = attacker.parts(user);
            let (shown, mut hidden) = ([first, third].concat(), [second, fourth].concat());
            hidden.retain(|entry| entry.liked);
            let named = |subject: &Subject| {
                let owner = subject.owner(attacker.dataset.users.get(user), &shown);
                let (mut session, query) =
                    (subject.model.session(), Query { full_scan: true, ..Query::default() });
                let list = session.recommend(&owner, &query, hidden.len())?.items;
                let is_listed = |row: &u32| list.iter().any(|listed| listed.row == *row);
                let rows = hidden.iter().filter_map(|entry| subject.rows[entry.item as usize]);
                Result::<_>::Ok(rows.filter(is_listed).count() as f64 / hidden.len() as f64)
            };
            (!hidden.is_empty()).then(|| Ok((named(&subjects[own])?, named(&subjects[1 - own])?)))
        };
        let each =
            (0..2).flat_map(|own| members[own].iter().map(move |&user| (own, user as usize)));
        let shares: Vec<(f64, f64)> =
            Vec::from_iter(each).into_par_iter().filter_map(of_member).collect::<Result<_>>()?;
        let mean = |value: &dyn Fn(&(f64, f64)) -> f64| {
            shares.iter().map(value).sum::<f64>() / shares.len() as f64
        };
        let (members, outsiders) = (mean(&|own| own.0), mean(&|own| own.1));
        let gain = members - outsiders;
        let margin =
            1.96 * (mean(&|own| (own.0 - own.1 - gain).powi(2)) / shares.len() as f64).sqrt();
        Ok((shares.len() > 1).then_some(Self {
            members,
            outsiders,
            gain_interval: (gain - margin, gain + margin),
        }))
    }
}
