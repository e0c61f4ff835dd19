//! The only code that sees the log of a private model. `docs/privacy.md` has the proof.
//!
//! It answers two kinds of question, each a total over people with noise from OpenDP. A question
//! is a function of one person, so adding or removing somebody changes only their own part, and
//! that part has length 1 at most. Everything else is computed from the answers.

use std::collections::HashMap;

use opendp::combinators::make_zCDP_to_approxDP;
use opendp::core::Measurement;
use opendp::domains::{AtomDomain, MapDomain, VectorDomain};
use opendp::measurements::{make_gaussian, make_gaussian_threshold};
use opendp::measures::{Approximate, ZeroConcentratedDivergence};
use opendp::metrics::{AbsoluteDistance, L0PInfDistance, L2Distance};
use rayon::prelude::*;
use serde::Serialize;

use crate::data::{Log, Merged, Privacy};
use crate::message::{Error, Result, ensure, error};

/// The length of one person's part. Totals are whole numbers, so they are exact, and so is the noise.
const UNIT: i64 = 1 << 20;
/// The most keys that one person can put forward.
pub(super) const MOST_KEYS: usize = 128;
/// The share of δ for each selection, and how many of them there may be.
const SELECTION_DELTA: f64 = 0.005;
const SELECTIONS: f64 = 2.0;
/// OpenDP rounds a selection's δ up to about 10⁻¹⁴, so a very small δ must spare it more.
const LEAST_SELECTION_DELTA: f64 = 1e-13;

/// One answer that was given.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Release {
    /// What was asked.
    pub of: &'static str,
    /// The noise's standard deviation, where one person's part has length 1.
    pub noise: f64,
    /// For a selection, the chance that it names something that only one person has.
    pub delta: f64,
}

/// One of a person's items.
pub(super) struct Had<'a> {
    pub id: &'a str,
    pub rating: Option<f32>,
    /// The person's steps since its latest event; 0 in a log without times.
    pub age: u32,
    /// How many events there were.
    pub events: u32,
}

pub(super) struct Curator<'a> {
    log: &'a Log,
    /// The whole budget, as ρ of zero-concentrated differential privacy, and the δ for selections.
    rho: f64,
    delta: f64,
    spent_rho: f64,
    pub releases: Vec<Release>,
}

type Gaussian = Measurement<
    VectorDomain<AtomDomain<i64>>,
    L2Distance<i64>,
    ZeroConcentratedDivergence,
    Vec<i64>,
>;

fn failed(cause: opendp::error::Error) -> Error {
    error!(Setting, "cannot add the noise: {cause}")
}

/// The noise that spends ρ.
fn noise_for(rho: f64) -> f64 {
    (2.0 * rho).sqrt().recip()
}

fn gaussian(noise: f64) -> Result<Gaussian> {
    make_gaussian(VectorDomain::default(), L2Distance::default(), noise * UNIT as f64, None)
        .map_err(failed)
}

/// The greatest ρ that implies (ε, δ).
fn greatest_rho(epsilon: f64, delta: f64) -> Result<f64> {
    let (mut allowed, mut refused) = (0.0, epsilon);
    for _ in 0..40 {
        let measurement = gaussian(noise_for(f64::midpoint(allowed, refused)))?;
        let rho = measurement.map(&UNIT).map_err(failed)?;
        let profile = make_zCDP_to_approxDP(measurement).and_then(|all| all.map(&UNIT));
        match profile.and_then(|profile| profile.delta(epsilon)).map_err(failed)? <= delta {
            true => allowed = rho,
            false => refused = rho,
        }
    }
    Ok(allowed)
}

/// Scales one person's weights to length [`UNIT`]. Rounding towards 0 can only shorten them.
fn bounded(weights: impl Iterator<Item = f32> + Clone) -> Vec<i64> {
    let length = weights.clone().map(|weight| f64::from(weight).powi(2)).sum::<f64>().sqrt();
    let scale = (UNIT - 1) as f64 / length;
    let whole: Vec<i64> = weights.map(|weight| (f64::from(weight) * scale) as i64).collect();
    assert!(whole.iter().map(|weight| weight * weight).sum::<i64>() <= UNIT * UNIT);
    whole
}

impl<'a> Curator<'a> {
    pub fn new(log: &'a Log, Privacy { epsilon, delta }: Privacy) -> Result<Self> {
        let for_selections = SELECTIONS * (SELECTION_DELTA * delta).max(LEAST_SELECTION_DELTA);
        let rho = greatest_rho(epsilon, delta - for_selections)?;
        Ok(Self { log, rho, delta: for_selections, spent_rho: 0.0, releases: Vec::new() })
    }

    /// The share of the budget that is left, less a little for rounding.
    pub fn rest(&self) -> f64 {
        1.0 - self.spent_rho / self.rho - 1e-9
    }

    /// The standard deviation of the noise on an answer that gets this share of the budget.
    pub fn noise(&self, share: f64) -> f64 {
        noise_for(share * self.rho)
    }

    /// Records what OpenDP says that an answer costs, and refuses it if the budget cannot pay.
    fn spend(&mut self, release: Release, rho: f64) -> Result<()> {
        self.spent_rho += rho;
        self.releases.push(release);
        let spent_delta: f64 = self.releases.iter().map(|release| release.delta).sum();
        let is_within = self.spent_rho <= self.rho && spent_delta <= self.delta;
        ensure!(is_within, Setting, "the privacy budget cannot pay for the {}", release.of);
        Ok(())
    }

    /// One person's items, oldest first.
    fn person(&self, user: usize) -> Vec<Had<'a>> {
        let had = |Merged { item, rating, age, events, .. }| Had {
            id: self.log.items.get(item as usize),
            rating,
            age: if self.log.times.is_some() { age } else { 0 },
            events,
        };
        self.log.merged(user).into_iter().map(had).collect()
    }

    /// `[len]`: the noisy total of everyone's `part`, which lists weights by rising place.
    pub fn total(
        &mut self,
        of: &'static str,
        share: f64,
        len: usize,
        part: impl Fn(&[Had]) -> Vec<(u32, f32)> + Sync,
    ) -> Result<Vec<f32>> {
        let noise = self.noise(share);
        let rho = gaussian(noise)?.map(&UNIT).map_err(failed)?;
        self.spend(Release { of, noise, delta: 0.0 }, rho)?;

        let add_person = |mut totals: Vec<i64>, user| {
            let part = part(&self.person(user));
            assert!(part.is_sorted_by(|a, b| a.0 < b.0), "a place counts once");
            for (&(place, _), weight) in part.iter().zip(bounded(part.iter().map(|own| own.1))) {
                totals[place as usize] += weight;
            }
            totals
        };
        let users = self.log.users.len();
        let totals = (0..users)
            .into_par_iter()
            .fold_chunks(users / rayon::current_num_threads() + 1, || vec![0; len], add_person)
            .reduce_with(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect())
            .unwrap_or_else(|| vec![0; len]);
        // Each place gets noise of its own, so the pieces together are one measurement.
        let add_noise = |piece: &[i64]| gaussian(noise)?.invoke(&piece.to_vec()).map_err(failed);
        let noisy = totals.par_chunks(4096).map(add_noise).collect::<Result<Vec<_>>>()?;
        Ok(noisy.into_iter().flatten().map(|total| total as f32 / UNIT as f32).collect())
    }

    /// The keys that enough people put forward, in order. Only a person's first [`MOST_KEYS`] count.
    pub fn select(
        &mut self,
        of: &'static str,
        share: f64,
        keys: impl Fn(&[Had]) -> Vec<String>,
    ) -> Result<Vec<String>> {
        let noise = self.noise(share);
        // One person adds 1 at most, and the noise must then pass the rest for one of their keys.
        // However little noise there is, a key takes three people, as in any other file.
        let tail = (2.0 * (MOST_KEYS as f64 * SELECTIONS / self.delta).ln()).sqrt();
        let measurement = make_gaussian_threshold::<_, _, Approximate<ZeroConcentratedDivergence>>(
            MapDomain::new(AtomDomain::<String>::default(), AtomDomain::<i64>::default()),
            L0PInfDistance::<2, AbsoluteDistance<i64>>::default(),
            noise * UNIT as f64,
            ((1.0 + noise * tail).max(3.0) * UNIT as f64) as i64,
            None,
        )
        .map_err(failed)?;
        let (rho, delta) = measurement.map(&(MOST_KEYS as u32, UNIT, UNIT)).map_err(failed)?;
        self.spend(Release { of, noise, delta }, rho)?;

        let mut totals = HashMap::<String, i64>::new();
        for user in 0..self.log.users.len() {
            let mut own = keys(&self.person(user));
            own.truncate(MOST_KEYS);
            own.sort_unstable();
            own.dedup();
            let weights = bounded(own.iter().map(|_| 1.0));
            own.into_iter()
                .zip(weights)
                .for_each(|(key, weight)| *totals.entry(key).or_default() += weight);
        }
        let mut chosen = Vec::from_iter(measurement.invoke(&totals).map_err(failed)?.into_keys());
        chosen.sort_unstable();
        Ok(chosen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::{Purpose, read_log_bytes};

    /// 300 people have `common`, and one of them has 5,000 more items.
    fn log() -> Log {
        let common = (0..300).map(|user| format!("u{user},common\n"));
        let rows: String = common.chain((0..5000).map(|item| format!("u0,own{item}\n"))).collect();
        let text = format!("user,item\n{rows}");
        read_log_bytes("log", text, &Default::default(), Purpose::Candidates).unwrap().0
    }

    #[test]
    fn the_noise_is_as_large_as_is_recorded_and_nobody_adds_more_than_one() {
        let log = log();
        let mut curator = Curator::new(&log, Privacy::new(8.0)).unwrap();
        let huge = |had: &[Had]| vec![(if had.len() > 1 { 1 } else { 0 }, 1e30)];
        let totals = curator.total("test", 0.5, 20_002, huge).unwrap();
        let noise = curator.releases[0].noise as f32;
        assert!((totals[0] - 299.0).abs() < 7.0 * noise && (totals[1] - 1.0).abs() < 7.0 * noise);
        let measured = (totals[2..].iter().map(|total| total * total).sum::<f32>() / 2e4).sqrt();
        assert!((measured / noise - 1.0).abs() < 0.04, "{measured} where {noise} is recorded");
    }

    #[test]
    fn a_selection_names_what_many_have_and_nothing_that_one_has() {
        let log = log();
        let mut curator = Curator::new(&log, Privacy::new(8.0)).unwrap();
        let ids = |had: &[Had]| had.iter().flat_map(|had| vec![had.id.to_owned(); 50]).collect();
        assert_eq!(curator.select("test", 0.5, ids).unwrap(), ["common"]);
    }

    #[test]
    fn nothing_is_answered_beyond_the_budget() {
        let log = log();
        let mut curator = Curator::new(&log, Privacy::new(1.0)).unwrap();
        assert!(curator.total("first", 0.6, 1, |_| Vec::new()).is_ok());
        assert!(curator.total("rest", curator.rest(), 1, |_| Vec::new()).is_ok());
        assert!(curator.total("more", 1e-6, 1, |_| Vec::new()).is_err());
    }
}
