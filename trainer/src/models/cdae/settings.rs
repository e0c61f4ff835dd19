//! What a user can choose about CDAE.

use clap::Args;
use serde::Serialize;

use super::config::{Config, Negatives};
use super::{Cdae, Loss, Objective};
use crate::data::Examples;
use crate::learn::{CommonSettings, Model, check_not_negative, check_positive};
use crate::message::declared::Switch;
use crate::message::{Result, ensure, mentions};
use crate::models::fields::{activation, sampling};
use crate::models::shared::{
    check_activations, check_hidden_share, check_sampling, resolved_common,
};
use crate::models::{Activation, Family, ModelKind, ModelSettings, Sampling};
use crate::numeric::Random;

mentions!(CORRUPTION, KEEP_USERS, LINK_GAIN, LINKS, MODEL, NEGATIVES, OBJECTIVE, POOL, PRESET);

/// CDAE's settings. `docs/models.md` gives the default of each.
#[derive(Clone, Debug, Default, PartialEq, Args, Serialize)]
#[group(skip)]
#[command(args = sampling())]
pub struct CdaeSettings {
    /// The settings that every model has.
    #[command(flatten)]
    #[serde(flatten)]
    pub common: CommonSettings,
    /// Put a row for each user, with the user's id, in the file.
    #[arg(long, switch())]
    pub keep_users: Option<bool>,
    /// The hidden layer's activation.
    #[arg(long, value_name = "FUNCTION", value_parser = activation())]
    pub hidden_activation: Option<Activation>,
    /// The output's activation, which cannot be tanh.
    #[arg(long, value_name = "FUNCTION", value_parser = activation())]
    pub output_activation: Option<Activation>,
    /// How negatives are drawn. A pool is shared by a batch.
    #[arg(skip)]
    #[serde(flatten)]
    pub sampling: Option<Sampling>,
    /// What the loss is applied to.
    #[arg(long)]
    pub objective: Option<Objective>,
    /// What a wrong output costs.
    #[arg(long)]
    pub loss: Option<Loss>,
    /// Whether the encoder and the decoder share their rows.
    #[arg(long, value_name = "BOOL")]
    pub tied: Option<bool>,
    /// How training corrupts a history.
    #[arg(long)]
    pub noise: Option<Noise>,
    /// The chance that training hides an entry, or the deviation of Gaussian noise.
    #[arg(long, value_name = "X")]
    pub corruption: Option<f32>,
    /// Whether a history is scaled to unit length.
    #[arg(long, value_name = "BOOL")]
    pub unit_length: Option<bool>,
    /// Add up to this many item-to-item links, at three bytes each.
    #[arg(long, value_name = "N")]
    pub links: Option<usize>,
    /// Start the links at this multiple of their regression weights (default: 12).
    #[arg(long, value_name = "X")]
    pub link_gain: Option<f32>,
    /// Add up to this many links between items that the catalogue describes alike.
    #[arg(long, value_name = "N")]
    pub text_links: Option<usize>,
    /// Build the model from counts and the catalogue's text, with no gradient descent.
    #[arg(long, switch())]
    pub counted: Option<bool>,
    /// Give each item that fewer people like a row made from its neighbours', which hides its fans.
    #[arg(long, value_name = "N")]
    pub smooth_below: Option<usize>,
}

/// How a history is corrupted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize)]
pub enum Noise {
    /// Drop entries at random.
    Mask,
    /// Add Gaussian noise to every item's input, which costs the whole catalogue for each user.
    Gaussian,
}

impl Family for CdaeSettings {
    fn kind(&self) -> ModelKind {
        ModelKind::Cdae
    }

    fn shape(&self) -> &[&str] {
        &["hidden", "tied"]
    }

    fn check(&self) -> Result<()> {
        ensure!(
            !self.common.is_paper() || self.keep_users.is_some(),
            Setting,
            "{} gives {} a row for each user, which puts the users in the file; add {KEEP_USERS} \
             to allow that",
            PRESET.is("paper"),
            MODEL.is("cdae")
        );
        ensure!(
            self.objective != Some(Objective::Pairwise)
                || !matches!(self.sampling, Some(Sampling::Pool(_))),
            Setting,
            "{POOL} does not apply to {}; use {NEGATIVES}",
            OBJECTIVE.is("pairwise")
        );
        ensure!(
            self.links.is_some() || self.link_gain.is_none(),
            Setting,
            "{LINK_GAIN} needs {LINKS}"
        );
        match self.noise {
            Some(Noise::Gaussian) => check_not_negative(CORRUPTION, self.corruption)?,
            _ => check_hidden_share(self.corruption, "entry")?,
        }
        check_positive(LINK_GAIN, self.link_gain)?;
        check_sampling(self.sampling)?;
        check_activations(self.hidden_activation, self.output_activation)
    }

    fn resolved(&self, examples: &Examples) -> Result<ModelSettings> {
        let config = Config::new(&examples.matrix, self);
        Ok(ModelSettings::Cdae(Self {
            common: resolved_common(
                &self.common,
                config.width,
                &config.stage,
                (config.decay, config.l2),
            ),
            keep_users: Some(self.keep_users == Some(true)),
            hidden_activation: Some(config.activation),
            output_activation: Some(config.criterion.output),
            sampling: self.sampling.or(Some(match config.negatives {
                Negatives::All => Sampling::Pool(examples.items.len()),
                Negatives::Pool(size) => Sampling::Pool(size),
                Negatives::PerPositive(count) => Sampling::PerPositive(count),
            })),
            objective: Some(config.criterion.objective),
            loss: Some(config.criterion.loss),
            tied: Some(config.tied),
            noise: Some(config.noise),
            corruption: Some(config.corruption),
            unit_length: Some(config.unit_length),
            links: Some(self.links.unwrap_or(0)),
            link_gain: Some(self.link_gain.unwrap_or(super::LINK_GAIN)),
            ..self.clone()
        }))
    }

    fn build<'a>(
        &self,
        examples: &'a Examples,
        random: &mut Random,
    ) -> Result<Box<dyn Model + 'a>> {
        Ok(Box::new(Cdae::new(examples, self, random)))
    }
}
