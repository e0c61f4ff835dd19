//! The settings that every model takes, and the checks on a setting's range.

use clap::builder::TypedValueParser;
use clap::{Args, ValueEnum};
use pocketrec_formats::Bits;
use serde::{Serialize, Serializer};

use super::Optimiser;
use crate::message::declared::{Switch, one_of};
use crate::message::{Mention, Result, ensure, mentions};

mentions!(BATCH, DECAY, EPOCHS, HIDDEN, L2, LEARNING_RATE, USER_NOISE);

/// The settings that every model takes. `None` leaves the choice to the model.
#[derive(Clone, Debug, Default, PartialEq, Args, Serialize)]
#[group(skip)]
pub struct CommonSettings {
    /// Start from the model's published form.
    #[arg(long)]
    pub preset: Option<Preset>,
    /// The hidden layer's width, up to 1,024.
    #[arg(long, value_name = "N")]
    pub hidden: Option<usize>,
    /// Bits for each weight in the file (default: 8).
    #[arg(long, value_parser = CommonSettings::bits_parser())]
    #[serde(serialize_with = "bit_count")]
    pub bits: Option<Bits>,
    /// Add an index, so that a query scores only the most promising items.
    #[arg(long, switch())]
    pub index: Option<bool>,
    /// Make exactly this many passes over the log (default: by its size, stopping early).
    #[arg(long, value_name = "N")]
    pub epochs: Option<usize>,
    /// The seed of every random choice (default: 0).
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// How gradients become steps.
    #[arg(long)]
    pub optimiser: Option<Optimiser>,
    /// The optimiser's greatest rate.
    #[arg(long, value_name = "X")]
    pub learning_rate: Option<f32>,
    /// The examples in each step.
    #[arg(long, value_name = "N")]
    pub batch: Option<usize>,
    /// Decoupled weight decay.
    #[arg(long, value_name = "X")]
    pub decay: Option<f32>,
    /// The weight of the loss's L2 term.
    #[arg(long, value_name = "X")]
    pub l2: Option<f32>,
    /// Bound each user's part and add this much noise, which hides who was in the log.
    #[arg(long, value_name = "X")]
    pub user_noise: Option<f32>,
}

/// A named set of defaults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize)]
pub enum Preset {
    /// The model as its paper has it.
    Paper,
}

fn bit_count<S: Serializer>(bits: &Option<Bits>, serializer: S) -> Result<S::Ok, S::Error> {
    bits.map(Bits::count).serialize(serializer)
}

impl CommonSettings {
    pub(crate) fn bits_parser() -> impl TypedValueParser<Value = Bits> {
        one_of(&[("8", Bits::Eight), ("4", Bits::Four)])
    }

    pub(crate) fn is_paper(&self) -> bool {
        self.preset == Some(Preset::Paper)
    }

    pub(crate) fn bits(&self) -> Bits {
        self.bits.unwrap_or(Bits::Eight)
    }

    pub(crate) fn seed(&self) -> u64 {
        self.seed.unwrap_or(0)
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_count(HIDDEN, self.hidden, 1024)?;
        check_count(EPOCHS, self.epochs, 100_000)?;
        check_count(BATCH, self.batch, 65_536)?;
        check_not_negative(DECAY, self.decay)?;
        check_not_negative(L2, self.l2)?;
        check_not_negative(USER_NOISE, self.user_noise)?;
        check_positive(LEARNING_RATE, self.learning_rate)
    }
}

/// Refuses a count outside 1 to `most`.
pub(crate) fn check_count(setting: Mention, count: Option<usize>, most: usize) -> Result<()> {
    let count = count.unwrap_or(1);
    ensure!((1..=most).contains(&count), Setting, "{setting} is {count}; expected 1 to {most}");
    Ok(())
}

pub(crate) fn check_not_negative(setting: Mention, amount: Option<f32>) -> Result<()> {
    let x = amount.unwrap_or(0.0);
    ensure!(
        x.is_finite() && x >= 0.0,
        Setting,
        "{setting} is {x}; expected a finite number, 0 or more"
    );
    Ok(())
}

pub(crate) fn check_positive(setting: Mention, amount: Option<f32>) -> Result<()> {
    let x = amount.unwrap_or(1.0);
    ensure!(
        x.is_finite() && x > 0.0,
        Setting,
        "{setting} is {x}; expected a finite number above 0"
    );
    Ok(())
}
