//! What a user can choose about AutoRec.

use clap::Args;
use serde::Serialize;

use super::AutoRec;
use super::config::{Config, Depth};
use crate::data::Examples;
use crate::learn::{CommonSettings, Model, check_count};
use crate::message::declared::Switch;
use crate::message::{Result, Setting, ensure, mentions};
use crate::models::fields::activation;
use crate::models::shared::{check_activations, check_hidden_share, resolved_common};
use crate::models::{Activation, Family, ModelKind, ModelSettings};
use crate::numeric::{Random, Sparse};

mentions!(COMPONENTS, DEPTH);

/// What AutoRec takes as one example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Side {
    /// An item's ratings by every user.
    #[default]
    Item,
    /// A user's ratings of every item.
    User,
}

/// AutoRec's settings. `docs/models.md` gives the default of each.
#[derive(Clone, Debug, Default, PartialEq, Args, Serialize)]
#[group(skip)]
pub struct AutoRecSettings {
    /// Item-based or user-based.
    #[arg(skip)]
    #[serde(skip)]
    pub side: Side,
    /// The settings that every model has.
    #[command(flatten)]
    #[serde(flatten)]
    pub common: CommonSettings,
    /// Item-based only: whether to put a row for each user, with the user's id, in the file.
    #[arg(long, switch())]
    pub keep_users: Option<bool>,
    /// Keep this many principal components of each item's code.
    #[arg(long, value_name = "N")]
    pub components: Option<usize>,
    /// The hidden layers: 1, or 3 with a middle one half as wide.
    #[arg(long, value_name = "N")]
    pub depth: Option<usize>,
    /// The hidden layers' activation.
    #[arg(long, value_name = "FUNCTION", value_parser = activation())]
    pub hidden_activation: Option<Activation>,
    /// The output's activation: identity or sigmoid.
    #[arg(long, value_name = "FUNCTION", value_parser = activation())]
    pub output_activation: Option<Activation>,
    /// The chance that a rating is hidden from the input to serve as a target.
    #[arg(long, value_name = "X")]
    pub corruption: Option<f32>,
}

impl AutoRecSettings {
    /// The ratings with a row for each example, and the settings for them.
    fn prepare(&self, examples: &Examples) -> Result<(Sparse, Config)> {
        let ratings = match self.side {
            Side::Item => examples.matrix.transposed(),
            Side::User => examples.matrix.clone(),
        };
        let config = Config::new(&ratings, examples.scale.expect("ratings have a scale"), self)?;
        Ok((ratings, config))
    }
}

impl Family for AutoRecSettings {
    fn kind(&self) -> ModelKind {
        match self.side {
            Side::Item => ModelKind::AutorecItem,
            Side::User => ModelKind::AutorecUser,
        }
    }

    fn uses(&self, setting: Setting) -> bool {
        self.side == Side::Item || !matches!(setting.name(), "keep_users" | "components")
    }

    fn shape(&self) -> &[&str] {
        &["hidden", "depth"]
    }

    fn check(&self) -> Result<()> {
        let depth = self.depth.unwrap_or(1);
        ensure!(matches!(depth, 1 | 3), Setting, "{DEPTH} is {depth}; expected 1 or 3");
        check_count(COMPONENTS, self.components, 255)?;
        check_hidden_share(self.corruption, "rating")?;
        check_activations(self.hidden_activation, self.output_activation)
    }

    fn resolved(&self, examples: &Examples) -> Result<ModelSettings> {
        let (config, by_item) = (self.prepare(examples)?.1, self.side == Side::Item);
        Ok(ModelSettings::AutoRec(Self {
            common: resolved_common(
                &self.common,
                config.width,
                &config.stage,
                (config.decay, config.l2),
            ),
            keep_users: by_item.then_some(config.keeps_users),
            components: by_item.then_some(config.components),
            depth: Some(if config.depth == Depth::One { 1 } else { 3 }),
            hidden_activation: Some(config.activation),
            output_activation: Some(config.units.output.activation),
            corruption: Some(config.corruption),
            ..self.clone()
        }))
    }

    fn build<'a>(
        &self,
        examples: &'a Examples,
        random: &mut Random,
    ) -> Result<Box<dyn Model + 'a>> {
        let (ratings, config) = self.prepare(examples)?;
        Ok(Box::new(AutoRec::new(ratings, config, random)))
    }
}
