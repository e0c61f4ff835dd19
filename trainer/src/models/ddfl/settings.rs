//! What a user can choose about MeFL, MaFL and DDFL.

use clap::Args;
use serde::Serialize;

use super::Ddfl;
use super::branch::Meeting;
use super::config::Config;
use crate::data::Examples;
use crate::learn::{CommonSettings, Model, check_count};
use crate::message::declared::one_of;
use crate::message::{Result, Setting, ensure, mentions};
use crate::models::fields::{Widths, sampling, widths};
use crate::models::shared::{check_hidden_share, check_sampling, resolved_common};
use crate::models::{Distance, Family, ModelKind, ModelSettings, Sampling};
use crate::numeric::Random;

mentions!(ALPHA, HEAD_LAYERS, MATCHER_LAYERS, MATCHER_WIDTH, METRIC_LAYERS);

const MOST_LAYERS: usize = 8;
pub(super) const WIDEST_LAYER: usize = 1024;

/// Which towers a model has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Towers {
    /// The metric tower.
    Mefl,
    /// The matching tower.
    Mafl,
    /// Both, with layers over their joined outputs.
    #[default]
    Ddfl,
}

/// The settings of MeFL, MaFL and DDFL. `docs/models.md` gives the default of each.
#[derive(Clone, Debug, Default, PartialEq, Args, Serialize)]
#[group(skip)]
#[command(args = sampling())]
pub struct TowerSettings {
    /// Which of the three it is.
    #[arg(skip)]
    #[serde(skip)]
    pub towers: Towers,
    /// The settings that every model has.
    #[command(flatten)]
    #[serde(flatten)]
    pub common: CommonSettings,
    /// How negatives are drawn. A pool is shared by one user's positives.
    #[arg(skip)]
    #[serde(flatten)]
    pub sampling: Option<Sampling>,
    /// The share of a user's likes that are hidden from the input to serve as positives.
    #[arg(long, value_name = "X")]
    pub corruption: Option<f32>,
    /// Whether a history is scaled to unit length.
    #[arg(long, value_name = "BOOL")]
    pub unit_length: Option<bool>,
    /// The distance α between a user and an item that they lack (default: 1).
    #[arg(long, value_name = "X")]
    pub alpha: Option<f32>,
    /// Tell the metric tower the Euclidean distance, or each squared difference (default: vector).
    #[arg(long, value_parser = one_of(&[("scalar", Distance::Scalar), ("vector", Distance::Vector)]))]
    pub distance: Option<Distance>,
    /// The widths of the metric tower's layers, or 0 for none.
    #[arg(long, value_name = "N,...", value_parser = widths)]
    pub metric_layers: Option<Widths>,
    /// The widths of the matching tower's later layers, or 0 for none.
    #[arg(long, value_name = "N,...", value_parser = widths)]
    pub matcher_layers: Option<Widths>,
    /// The width of the matching tower's first layer in DDFL.
    #[arg(long, value_name = "N")]
    pub matcher_width: Option<usize>,
    /// The widths of the layers over the joined towers, or 0 for none.
    #[arg(long, value_name = "N,...", value_parser = widths)]
    pub head_layers: Option<Widths>,
    /// Whether each tower is first trained alone.
    #[arg(long, value_name = "BOOL")]
    pub pretrain: Option<bool>,
}

impl Family for TowerSettings {
    fn kind(&self) -> ModelKind {
        match self.towers {
            Towers::Mefl => ModelKind::Mefl,
            Towers::Mafl => ModelKind::Mafl,
            Towers::Ddfl => ModelKind::Ddfl,
        }
    }

    fn uses(&self, setting: Setting) -> bool {
        match setting.name() {
            "alpha" | "distance" | "metric_layers" => self.towers != Towers::Mafl,
            "matcher_layers" => self.towers != Towers::Mefl,
            "matcher_width" | "head_layers" | "pretrain" => self.towers == Towers::Ddfl,
            _ => true,
        }
    }

    fn shape(&self) -> &[&str] {
        &[
            "hidden",
            "distance",
            "metric_layers",
            "matcher_width",
            "matcher_layers",
            "head_layers",
            "unit_length",
        ]
    }

    fn check(&self) -> Result<()> {
        let alpha = self.alpha.unwrap_or(1.0);
        ensure!(
            (0.01..=100.0).contains(&alpha),
            Setting,
            "{ALPHA} is {alpha}; expected 0.01 to 100"
        );
        for (setting, widths) in [
            (METRIC_LAYERS, &self.metric_layers),
            (MATCHER_LAYERS, &self.matcher_layers),
            (HEAD_LAYERS, &self.head_layers),
        ] {
            let widths = widths.as_deref().unwrap_or_default();
            ensure!(
                widths.len() <= MOST_LAYERS
                    && widths.iter().all(|width| (1..=WIDEST_LAYER).contains(width)),
                Setting,
                "{setting} is {widths:?}; expected up to {MOST_LAYERS} widths from 1 to \
                 {WIDEST_LAYER}, or 0 for no layers"
            );
        }
        check_count(MATCHER_WIDTH, self.matcher_width, WIDEST_LAYER)?;
        check_hidden_share(self.corruption, "like")?;
        check_sampling(self.sampling)
    }

    fn resolved(&self, examples: &Examples) -> Result<ModelSettings> {
        let (config, has_both) = (Config::new(&examples.matrix, self), self.towers == Towers::Ddfl);
        let hidden = config.branches[0].width;
        let mut all = Self {
            common: resolved_common(&self.common, hidden, &config.stage, (config.decay, config.l2)),
            sampling: Some(config.negatives),
            corruption: Some(config.corruption),
            unit_length: Some(config.unit_length),
            head_layers: has_both.then_some(config.head),
            pretrain: has_both.then_some(config.pretrain),
            ..self.clone()
        };
        for branch in config.branches {
            match branch.meeting {
                Meeting::Metric(distance) => {
                    (all.alpha, all.distance) = (Some(config.alpha), Some(distance));
                    all.metric_layers = Some(branch.layers);
                }
                Meeting::Matcher => {
                    all.matcher_width = has_both.then_some(branch.width);
                    all.matcher_layers = Some(branch.layers);
                }
            }
        }
        Ok(ModelSettings::Towers(all))
    }

    fn build<'a>(
        &self,
        examples: &'a Examples,
        random: &mut Random,
    ) -> Result<Box<dyn Model + 'a>> {
        let likes = &examples.matrix;
        Ok(Box::new(Ddfl::new(examples, Config::new(likes, self), random)))
    }
}
