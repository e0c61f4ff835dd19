//! What a log teaches, and how a catalogue is added to it.

use ndarray::{Array2, s};
use pocketrec_formats::RatingScale;
use serde::{Deserialize, Serialize};

use super::blend::{Term, Terms, Weights};
use super::content::{Content, LIKENESS};
use super::counted::{Layout, Statistics, row_terms};
use super::placing::place;
use crate::data::Dataset;
use crate::export::{Profile, in_65535ths};
use crate::message::{Result, Setting};
use crate::models::{CdaeSettings, ModelKind, ModelSettings, SequenceSettings};
use crate::network::{Encoder, Network};

/// A named model gets this many links an item from vectors, since nothing else would use them.
const LINKS_FROM_VECTORS: f64 = 8.0;
/// A counted model's, for each item that was learned and each that a catalogue describes.
const COUNTED_LINKS: usize = 12;
const COUNTED_TEXT_LINKS: f64 = 14.0;
const COUNTED_WIDTH: usize = 32;
/// Beside a fitted model, the text starts with this share of its own weight.
const TRUST_BESIDE_A_FIT: f32 = 0.4;
/// A long history's sum is shorter than the sum of its links' weights, and the rows make up for it.
const TEXT_ROWS: f32 = 1.15;

/// The settings that a counted model has a use for.
const TAKEN: [&str; 8] =
    ["hidden", "bits", "index", "links", "seed", "text_links", "user_noise", "counted"];

/// What was learned from a log, without the catalogue.
#[derive(Clone, Debug)]
pub(super) struct Fit {
    pub terms: Terms,
    pub profile: Profile,
}

/// How a catalogue is added to a fit. A checkpoint keeps it, so its fields' names are a format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Blend {
    pub is_counted: bool,
    /// Whether the score is a weighted sum of terms. If not, the catalogue only places items.
    pub is_weighted: bool,
    /// How much of the rows' end is the text's.
    pub text_width: usize,
    pub text_links_an_item: f64,
    pub weights: Weights,
}

/// The catalogue's part in one blend.
pub(super) struct Text<'a> {
    content: Option<&'a Content>,
    rows: Option<Array2<f32>>,
    terms: Vec<Term>,
}

/// How many items were given rows by their words, and how many could not be.
pub(super) type Placed = (usize, usize);

impl ModelSettings {
    /// Its settings for links from the log and from the text, and for counting, if it has them.
    pub(super) fn link_settings(
        &mut self,
    ) -> Option<(&mut Option<usize>, &mut Option<usize>, &mut Option<bool>)> {
        match self {
            Self::Cdae(CdaeSettings { links, text_links, counted, .. })
            | Self::Sequence(SequenceSettings { links, text_links, counted, .. }) => {
                Some((links, text_links, counted))
            }
            _ => None,
        }
    }

    pub(super) fn user_noise(&self) -> f32 {
        self.common().user_noise.unwrap_or(0.0)
    }

    /// The first of its given settings that a counted model has no use for.
    pub(super) fn only_for_fits(&self) -> Option<Setting> {
        let mut given = self
            .given()
            .into_iter()
            .filter(|own| own.0.name() != "keep_users" || self.keeps_users());
        given.find(|own| !TAKEN.contains(&own.0.name())).map(|own| own.0)
    }

    /// Without whatever would stand in the way of counting.
    pub(super) fn for_counting(&self) -> Result<Self> {
        let (mut own, mut given) = (Self::from(self.kind()), self.given());
        given.retain(|(setting, _)| TAKEN.contains(&setting.name()) && setting.name() != "counted");
        given.iter().try_for_each(|(setting, text)| own.set(*setting, text))?;
        Ok(own)
    }

    pub(super) fn can_be_counted(&self) -> bool {
        let is_allowed = self.clone().link_settings().is_some_and(|own| *own.2 != Some(false));
        is_allowed && self.only_for_fits().is_none()
    }

    /// Makes it a counted model, with this many links unless it says otherwise.
    pub(super) fn set_counted(&mut self, from_log: usize, from_text: usize) {
        if let Some((links, text_links, counted)) = self.link_settings() {
            (*links, *counted) = (links.or(Some(from_log)), Some(true));
            *text_links = text_links.or((from_text > 0).then_some(from_text));
        }
    }
}

impl Layout {
    pub(super) fn of(settings: &ModelSettings, text_width: usize, learned: usize) -> Self {
        Self {
            is_sequence: settings.kind() == ModelKind::Sequence,
            width: settings.common().hidden.unwrap_or(COUNTED_WIDTH),
            text_width,
            links: settings.links().unwrap_or(COUNTED_LINKS * learned),
            trust: 1.0,
        }
    }
}

impl Fit {
    pub fn fitted(mut network: Network, settings: &ModelSettings, dataset: &Dataset) -> Self {
        if let Some(below) = settings.smooth_below() {
            network.smooth(&dataset.popularity(), below);
        }
        let profile = Profile::new(&network, dataset, settings.user_noise());
        Self { profile, terms: Terms::fixed(network) }
    }

    pub fn counted(
        all: &Statistics,
        layout: Layout,
        items: Vec<String>,
        scale: Option<RatingScale>,
    ) -> Self {
        let terms = all.terms(layout);
        // The queries are worked out once the network is whole.
        let profile = Profile {
            items,
            users: Vec::new(),
            popularity: all.shares().into_iter().map(in_65535ths).collect(),
            means: Vec::new(),
            scale,
            queries: Array2::zeros((1, terms.frame.item_rows.ncols())),
        };
        Self { terms, profile }
    }
}

impl Blend {
    /// With the weights that hold until a trial finds better. A log teaches about `learned` items.
    pub fn new(settings: &ModelSettings, content: Option<&Content>, learned: usize) -> Self {
        let is_counted = settings.is_counted();
        let content = content.filter(|_| settings.kind().has_links());
        let Some(content) = content else {
            return Self { is_counted, is_weighted: is_counted, ..Self::default() };
        };
        let text_links_an_item = match settings.text_links() {
            _ if !content.has_likeness() => 0.0,
            Some(links) => links as f64 / content.items() as f64,
            None if is_counted => COUNTED_TEXT_LINKS,
            None if content.has_vectors() => LINKS_FROM_VECTORS,
            None => 0.0,
        };
        // The log's rows get a number for every eight items that it knows, and the text the rest.
        let width = Layout::of(settings, 0, 0).width;
        let of_log = learned.div_ceil(8).min(width - (width / 2).clamp(1, 16).min(width));
        Self {
            is_counted,
            is_weighted: is_counted || text_links_an_item > 0.0 || content.has_sales(),
            text_width: if is_counted && content.has_likeness() { width - of_log } else { 0 },
            text_links_an_item,
            weights: Weights::default(),
        }
    }

    /// Whether it could be a blend for this network, as one from a file need not be.
    pub fn fits(&self, network: &Network) -> bool {
        let is_linear = match &network.encoder {
            Encoder::Sequence(own) => own.sums.len() <= 2,
            Encoder::Sum { rows, layers, .. } => rows.is_none() && layers.is_empty(),
            Encoder::Ridge { .. } => false,
        };
        self.weights.0.values().all(|weight| weight.abs() < 1e9)
            && (0.0..=1e6).contains(&self.text_links_an_item)
            && self.text_width <= if self.is_counted { network.item_rows.ncols() } else { 0 }
            && (!self.is_weighted || network.can_place_items())
            && (!self.is_counted || is_linear && self.is_weighted && network.user_rows.is_none())
    }

    pub fn text<'a>(&self, content: Option<&'a Content>) -> Text<'a> {
        let rows = content.filter(|_| self.text_width > 0).map(|own| own.rows(self.text_width));
        let terms = content.filter(|_| self.is_weighted).map_or(Vec::new(), |own| {
            let links = (self.text_links_an_item * own.items() as f64).round() as usize;
            own.terms(links, rows.as_ref(), if self.is_counted { 1.0 } else { TRUST_BESIDE_A_FIT })
        });
        Text { content, rows, terms }
    }

    /// A fit's terms with the catalogue's.
    pub fn terms(&self, Fit { terms: mut all, profile }: Fit, text: &Text) -> (Fit, Placed) {
        let mut placed = (0, 0);
        if !self.is_counted {
            if let Some(content) = text.content {
                placed = place(&mut all.frame, &profile, content.words());
            }
            if self.is_weighted {
                all = Terms::of_fitted(all.frame);
            }
        }
        if let Some(rows) = &text.rows {
            let width = all.frame.item_rows.ncols();
            let dimensions = width - self.text_width..width;
            all.frame.item_rows.slice_mut(s![.., dimensions.clone()]).assign(rows);
            all.terms.extend(row_terms("text rows", TEXT_ROWS * LIKENESS, dimensions, &all.frame));
        }
        all.terms.extend_from_slice(&text.terms);
        (Fit { terms: all, profile }, placed)
    }

    /// The network that ships, from [`Self::terms`].
    pub fn network(&self, fit: &Fit, weights: &Weights, text: &Text) -> (Network, Profile) {
        let (mut network, profile) = (fit.terms.network(weights), &fit.profile);
        text.content.inspect(|content| content.series.link(&mut network));
        if !self.is_counted {
            return (network, profile.clone());
        }
        let mut shares: Vec<f32> =
            profile.popularity.iter().map(|&own| f32::from(own) / f32::from(u16::MAX)).collect();
        text.content
            .filter(|own| own.says_anything())
            .inspect(|own| own.add_popularity(&mut shares));
        // The exporter gives a row without a popularity a usual one, which novelty does not favour.
        let least = shares.iter().copied().fold(1.0, f32::min);
        if self.text_width > 0 && profile.popularity.iter().any(|&own| own > 0) && least < 1.0 {
            let has_row =
                network.item_rows.rows().into_iter().map(|own| own.iter().any(|&x| x != 0.0));
            let unknown = shares
                .iter_mut()
                .zip(has_row)
                .filter(|(share, has_row)| *has_row && **share == least);
            unknown.for_each(|(share, _)| *share = 0.0);
        }
        (0..shares.len())
            .filter(|&item| network.is_rejected(item))
            .for_each(|item| shares[item] = 0.0);
        let profile =
            Profile::without_users(&network, profile.items.clone(), &shares, profile.scale);
        (network, profile)
    }
}
