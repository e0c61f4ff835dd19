//! The limit on how many of a log's users its model's file gives away.

use super::audit::FEWEST_OUTSIDERS;
use super::job::Plan;
use super::trial::Trial;
use crate::message::{Result, ensure, mentions};
use crate::numeric::tidy;

mentions!(MAX_EXPOSURE, MODEL, USER_NOISE);

/// The share of members whom a search lets the audit find.
pub(super) const DEFAULT_LIMIT: f64 = 0.1;
/// Chance alone finds 1%, so no measurement could keep to a limit near that.
const LEAST_LIMIT: f64 = 0.03;
/// With this much noise, nothing is left of a log.
const MOST_NOISE: f32 = 50.0;

/// What is known of how well a model hides the users of its log.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Concealment {
    /// It learned from nobody.
    NoLog,
    /// The strongest attack found this share of the members at 1% false alarms. Keeping to the limit
    /// cost this share of the quality, if a search found a better model over the limit.
    #[allow(missing_docs)]
    Measured { found: f64, cost: Option<f64> },
    /// The log is too small to measure, so it has a fixed, high noise.
    Assumed,
    /// It has the noise that was measured to be enough for the checkpoint that it started from.
    Inherited,
    /// No limit was set, or it is private.
    Unmeasured,
}

/// The noise for a log that is too small to measure: more than the benchmarks' logs need.
pub(super) fn noise_unmeasured(limit: f64) -> f32 {
    tidy((0.025 / limit) as f32)
}

/// The noise to try next for a trial that has some, and is still over the limit.
pub(super) fn more_noise(trial: &Trial, limit: Option<f64>) -> Option<f32> {
    let excess = trial.exposure? / limit?;
    let noise = trial.settings.common().user_noise.filter(|&own| own > 0.0 && own < MOST_NOISE)?;
    (excess > 1.0).then(|| tidy(noise * excess.powf(0.8).clamp(1.2, 3.0) as f32))
}

pub(super) fn check(limit: f64) -> Result<()> {
    ensure!(
        (LEAST_LIMIT..=1.0).contains(&limit),
        Setting,
        "{MAX_EXPOSURE} is {limit}; expected a share from {LEAST_LIMIT} to 1, where 1 sets no limit"
    );
    Ok(())
}

/// Refuses a model that is over its limit, or that cannot be shown to keep it.
pub(super) fn admit(Plan { settings, limit, trial, .. }: &Plan) -> Result<()> {
    let Some(limit) = limit.filter(|&limit| limit < 1.0) else { return Ok(()) };
    let (lift, noise) = (MAX_EXPOSURE.is(1), settings.common().user_noise.unwrap_or(0.0));
    let Some(found) = trial.as_ref().and_then(|own| own.1.exposure) else {
        ensure!(
            noise >= noise_unmeasured(limit) && !settings.keeps_users(),
            Budget,
            "it takes {FEWEST_OUTSIDERS} users to measure exposure; leave {MODEL} out, give {}, or \
             lift the limit with {lift}",
            USER_NOISE.is(noise_unmeasured(limit))
        );
        return Ok(());
    };
    ensure!(
        found <= limit,
        Budget,
        "the audit recognises {:.0}% of this {} model's users, which is over {}; leave {MODEL} out, \
         add {USER_NOISE}, or lift the limit with {lift}",
        100.0 * found,
        settings.kind(),
        MAX_EXPOSURE.is(limit)
    );
    Ok(())
}
