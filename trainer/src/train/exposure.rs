//! The limit on how many of a log's users its model's file gives away.

use super::audit::FEWEST_OUTSIDERS;
use super::counted::LEAST_NOISE;
use super::job::{Plan, Run};
use super::pace::Pace;
use super::trial::{Trial, Validation};
use crate::message::{Result, ensure, mentions};
use crate::models::ModelSettings;
use crate::numeric::tidy;

mentions!(KEEP_USERS, MAX_EXPOSURE, USER_NOISE);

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
    /// cost this share of the quality, if a search compared it with a model without noise.
    #[allow(missing_docs)]
    Measured { found: f64, cost: Option<f64> },
    /// The log is too small to measure, so it has a fixed, high noise.
    Assumed,
    /// No limit was set, or it is private.
    Unmeasured,
}

/// The noise for a log that is too small to measure: more than the benchmarks' logs need.
pub(super) fn noise_unmeasured(limit: f64) -> f32 {
    tidy((0.025 / limit) as f32)
}

/// How far a share of members that is found lies above chance, in log-odds. It goes as the ratio of a
/// person's mark on the model to the model's own randomness.
pub(super) fn shift(found: f64) -> f64 {
    (found.clamp(0.011, 0.99) / (1.0 - found.clamp(0.011, 0.99)) * 99.0).ln()
}

/// The most that a search lets a trial measure. Few outsiders set the attacks' threshold loosely, so
/// this is about one and a half standard errors under the limit.
pub(super) fn with_margin(limit: f64, outsiders: usize) -> f64 {
    limit / (1.0 + 6.0 * (1.0 - limit) / (outsiders as f64).sqrt())
}

/// Where the search for the noise starts. A fit needs more when each item has fewer events.
pub(super) fn first_noise(run: &Run, is_counted: bool, limit: f64) -> f32 {
    let events_an_item = run.dataset.events.len() as f64 / run.learned.max(1) as f64;
    let usual = if is_counted { 0.15 } else { (5.0 / events_an_item.sqrt()).min(1.5) };
    tidy((usual * DEFAULT_LIMIT / limit) as f32)
}

/// The noise that should bring a trial a little under `most`, if it was measured. The shift falls as
/// a power of the noise, with some added for the chance in who is in a log.
pub(super) fn noise_for(trial: &Trial, most: f64) -> Option<f32> {
    let (natural, power, least) =
        if trial.settings.is_counted() { (0.05, 1.7, LEAST_NOISE) } else { (0.125, 2.5, 0.0) };
    let noise = trial.settings.user_noise();
    let excess = (shift(trial.exposure?) / shift(0.88 * most)) as f32;
    let wanted = (noise + natural) * excess.powf(power).clamp(0.3, 4.0) - natural;
    Some(tidy(if wanted < natural / 8.0 { least } else { wanted.clamp(least, MOST_NOISE) }))
}

/// The same for a trial that is over, unless it has all the noise that there can be.
pub(super) fn more_noise(trial: &Trial, most: f64) -> Option<f32> {
    let is_over = trial.exposure? > most && trial.settings.user_noise() < MOST_NOISE;
    noise_for(trial, most).filter(|_| is_over)
}

/// A trial of these settings, whose noise is raised until the exposure is under any `limit`.
pub(super) fn hidden(
    validation: &Validation,
    settings: &mut ModelSettings,
    epochs: Option<usize>,
    limit: Option<f64>,
    pace: &mut Pace,
) -> Result<Trial> {
    loop {
        let trial = validation.trial(settings, epochs, 1.0, pace)?;
        let Some(noise) = limit.and_then(|most| more_noise(&trial, most)) else { return Ok(trial) };
        settings.common_mut().user_noise = Some(noise);
    }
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
    let lift = format!("or lift the limit with {}", MAX_EXPOSURE.is(1));
    ensure!(
        !settings.keeps_users(),
        Budget,
        "{KEEP_USERS} puts the users in the file, which is over {}; leave it out, {lift}",
        MAX_EXPOSURE.is(limit)
    );
    let Some((found, trial)) = trial.as_ref().and_then(|own| Some((own.1.exposure?, &own.1)))
    else {
        ensure!(
            settings.user_noise() >= noise_unmeasured(limit),
            Budget,
            "it takes {FEWEST_OUTSIDERS} users to measure exposure; give {}, {lift}",
            USER_NOISE.is(noise_unmeasured(limit))
        );
        return Ok(());
    };
    ensure!(
        found <= limit,
        Budget,
        "the audit recognises {:.0}% of this {} model's users, which is over {}; try {}, {lift}",
        100.0 * found,
        settings.kind(),
        MAX_EXPOSURE.is(limit),
        USER_NOISE.is(noise_for(trial, limit).unwrap_or(MOST_NOISE))
    );
    Ok(())
}
