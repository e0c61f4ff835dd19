//! What a model file holds and needs.

use std::collections::BTreeMap;

use pocketrec_formats::RatingScale;
use pocketrec_formats::packed::BLOCK;
use serde::Serialize;

use super::{Footprint, Recommender};
use crate::data::Privacy;
use crate::message::Result;

/// What a model file holds and needs. The fields' names are the keys of `pocketrec inspect`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// The kind of model.
    pub model: String,
    /// The label that it was given.
    pub label: String,
    /// The version of the file's format.
    pub format_version: u32,
    /// The file's checksum, in hexadecimal.
    pub stamp: String,
    /// The items in its catalogue.
    pub items: u32,
    /// The users whose rows it keeps.
    pub users: u32,
    /// Its ε and δ, if it is differentially private.
    pub privacy: Option<Privacy>,
    /// The limit on exposure that it was trained under, if it had one.
    pub max_exposure: Option<f64>,
    /// The weights in an item's row.
    pub width: usize,
    /// The size of each.
    pub bits: usize,
    /// The longest vector of a query: the `width` that `scratch_bytes` and its C macro take.
    pub scratch_width: usize,
    /// The length of the `sums` that a resolved history can keep.
    pub sum_words: usize,
    /// Whether its scores are ratings.
    pub predicts_ratings: bool,
    /// The scale that histories' ratings must keep to.
    pub ratings: Option<RatingScale>,
    /// Whether a rating of 0 stands for none.
    pub zero_is_unrated: bool,
    /// The tags that it can filter on.
    pub tags: Vec<String>,
    /// Whether it holds titles.
    pub titles: bool,
    /// Whether it holds the bounds that let a query skip rows.
    pub pruned: bool,
    /// About how many blocks of 32 items its index chooses for a list of ten, if it has one.
    pub index_blocks: Option<u32>,
    /// Whether it puts items in groups that a list can be limited by.
    pub groups: bool,
    /// The length of its longest id.
    pub longest_id_bytes: usize,
    /// What it costs a device.
    #[serde(flatten)]
    pub footprint: Footprint,
    /// The length of each section that is not empty.
    pub section_bytes: BTreeMap<String, usize>,
}

impl Recommender {
    /// What the file holds and needs.
    pub fn info(&self) -> Result<Info> {
        let (mut model, footprint) = (self.model(), Footprint::of(self));
        let shape = *model.layout().descriptor();
        let sections =
            footprint.sections.iter().map(|(name, len)| (name.replace([' ', '-'], "_"), *len));
        Ok(Info {
            model: model.name()?.into(),
            label: model.label()?.into(),
            format_version: model.format_version(),
            stamp: format!("{:#010x}", model.stamp().0),
            items: model.items(),
            users: model.users(),
            privacy: self.privacy(),
            max_exposure: self.max_exposure(),
            width: shape.width(),
            bits: shape.bits.count(),
            scratch_width: shape.widest(),
            sum_words: model.sum_words(),
            predicts_ratings: model.predicts_ratings(),
            ratings: model.rating_scale(),
            zero_is_unrated: shape.zero_is_unrated,
            tags: self.tags(),
            titles: self.has_titles(),
            pruned: shape.is_pruned(),
            index_blocks: self
                .index_reach()
                .map(|reach| u32::from(reach.items).div_ceil(BLOCK as u32).min(shape.blocks())),
            groups: model.has_groups(),
            longest_id_bytes: self.ids().iter().map(str::len).max().unwrap_or(0),
            section_bytes: sections.collect(),
            footprint,
        })
    }
}
