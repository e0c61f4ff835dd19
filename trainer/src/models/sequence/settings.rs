//! What a user can choose about the order-aware model.

use clap::Args;
use serde::Serialize;

use super::Sequence;
use super::config::Config;
use super::sums::MOST_SUMS;
use crate::data::Examples;
use crate::learn::{CommonSettings, Model, check_count, check_positive};
use crate::message::declared::Switch;
use crate::message::{Result, Setting, ensure, mentions};
use crate::models::fields::{Shares, shares};
use crate::models::shared::{check_hidden_share, resolved_common};
use crate::models::{Family, ModelKind, ModelSettings};
use crate::numeric::Random;

mentions!(DROPOUT, FADING, GATED_UNITS, POOL, QUERY_LENGTH);

/// The order-aware model's settings. `docs/models.md` gives the default of each.
#[derive(Clone, Debug, Default, PartialEq, Args, Serialize)]
#[group(skip)]
pub struct SequenceSettings {
    /// The settings that every model has.
    #[command(flatten)]
    #[serde(flatten)]
    pub common: CommonSettings,
    /// For each of the history's sums, the share of a weight left after a step (such as 0,0.7,0.95).
    #[arg(long, value_name = "X,...", value_parser = shares)]
    pub fading: Option<Shares>,
    /// The units of the gated block, or 0 for none.
    #[arg(long, value_name = "N")]
    pub gated_units: Option<usize>,
    /// Scale each query to this length; a longer one trusts the history over popularity.
    #[arg(long, value_name = "X")]
    pub query_length: Option<f32>,
    /// Add up to this many item-to-item links, at three bytes each.
    #[arg(long, value_name = "N")]
    pub links: Option<usize>,
    /// How many sampled items stand for the catalogue in the softmax.
    #[arg(long, value_name = "N")]
    pub pool: Option<usize>,
    /// The chance that training drops each weight of a history's rows.
    #[arg(long, value_name = "X")]
    pub dropout: Option<f32>,
    /// For a user with a single step: the share of its items that are hidden and predicted.
    #[arg(long, value_name = "X")]
    pub corruption: Option<f32>,
    /// Whether the catalogue's words help to train the rows (default: true).
    #[arg(long, value_name = "BOOL")]
    pub words: Option<bool>,
    /// Whether scores follow what has been in fashion lately (default: true).
    #[arg(long, value_name = "BOOL")]
    pub trend: Option<bool>,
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

impl Family for SequenceSettings {
    fn kind(&self) -> ModelKind {
        ModelKind::Sequence
    }

    fn uses(&self, setting: Setting) -> bool {
        setting.name() != "preset"
    }

    fn shape(&self) -> &[&str] {
        &["hidden", "fading", "gated_units"]
    }

    fn check(&self) -> Result<()> {
        if let Some(fading) = &self.fading {
            ensure!(
                (1..=MOST_SUMS).contains(&fading.len())
                    && fading.iter().all(|share| (0.0..=1.0).contains(share)),
                Setting,
                "{FADING} is {fading:?}; expected 1 to {MOST_SUMS} numbers from 0 to 1"
            );
        }
        let dropout = self.dropout.unwrap_or(0.0);
        ensure!(
            (0.0..1.0).contains(&dropout),
            Setting,
            "{DROPOUT} is {dropout}; expected 0 or more, and less than 1"
        );
        check_count(GATED_UNITS, self.gated_units.filter(|&units| units > 0), 1024)?;
        check_count(POOL, self.pool, u32::MAX as usize)?;
        check_positive(QUERY_LENGTH, self.query_length)?;
        check_hidden_share(self.corruption, "entry")
    }

    fn resolved(&self, examples: &Examples) -> Result<ModelSettings> {
        let config = Config::new(&examples.liked_timeline(), examples.min_users, self);
        let penalties = (config.decay, config.l2);
        Ok(ModelSettings::Sequence(Self {
            common: resolved_common(&self.common, config.width, &config.stage, penalties),
            gated_units: Some(config.units),
            query_length: Some(config.query_length),
            links: Some(config.links),
            pool: Some(config.pool),
            dropout: Some(config.dropout),
            corruption: Some(config.cut.hidden_share),
            words: Some(self.words != Some(false)),
            fading: Some(config.fading),
            ..self.clone()
        }))
    }

    fn build<'a>(
        &self,
        examples: &'a Examples,
        random: &mut Random,
    ) -> Result<Box<dyn Model + 'a>> {
        Ok(Box::new(Sequence::new(examples, self, random)))
    }
}
