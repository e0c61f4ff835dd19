//! Settings that several families have.

use pocketrec_formats::Activation;

use crate::learn::{CommonSettings, Stage, check_count, check_not_negative};
use crate::message::{Result, ensure, mentions};

mentions!(CORRUPTION, HIDDEN_ACTIVATION, NEGATIVES, OUTPUT_ACTIVATION, POOL);

/// How the items that a user lacks are sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Sampling {
    /// This many negatives for each positive.
    #[serde(rename = "negatives")]
    PerPositive(usize),
    /// A pool of this many negatives, which many positives share.
    #[serde(rename = "pool")]
    Pool(usize),
}

pub(super) fn check_sampling(sampling: Option<Sampling>) -> Result<()> {
    match sampling {
        Some(Sampling::PerPositive(count)) => check_count(NEGATIVES, Some(count), 1000),
        Some(Sampling::Pool(size)) => check_count(POOL, Some(size), u32::MAX as usize),
        None => Ok(()),
    }
}

/// Refuses a chance of hiding an entry that would leave nothing to show.
pub(super) fn check_hidden_share(corruption: Option<f32>, entry: &str) -> Result<()> {
    check_not_negative(CORRUPTION, corruption)?;
    let share = corruption.unwrap_or(0.0);
    ensure!(
        share < 1.0,
        Setting,
        "{CORRUPTION} is {share}, which would hide every {entry}; expected less than 1"
    );
    Ok(())
}

pub(super) fn check_activations(
    hidden: Option<Activation>,
    output: Option<Activation>,
) -> Result<()> {
    ensure!(
        hidden != Some(Activation::Relu),
        Setting,
        "{HIDDEN_ACTIVATION} is relu; expected identity, sigmoid or tanh"
    );
    ensure!(
        matches!(output, None | Some(Activation::Identity | Activation::Sigmoid)),
        Setting,
        "{OUTPUT_ACTIVATION} is {}; expected identity or sigmoid",
        if output == Some(Activation::Tanh) { "tanh" } else { "relu" }
    );
    Ok(())
}

/// The common settings, with what a model chose in place of each that was not given.
pub(super) fn resolved_common(
    given: &CommonSettings,
    hidden: usize,
    stage: &Stage,
    (decay, l2): (f32, f32),
) -> CommonSettings {
    CommonSettings {
        hidden: Some(hidden),
        bits: Some(given.bits()),
        epochs: Some(stage.epochs),
        seed: Some(given.seed()),
        optimiser: Some(stage.optimiser),
        learning_rate: Some(stage.learning_rate),
        batch: Some(stage.batch),
        decay: Some(decay),
        l2: Some(l2),
        ..given.clone()
    }
}
