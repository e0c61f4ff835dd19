//! What a model file holds and needs.

use pocketrec_formats::packed::BLOCK;
use serde_json::{Value, json};

use super::{Footprint, Recommender};
use crate::message::{Result, add_fields};

impl Recommender {
    /// What the file holds and needs, under the keys of `pocketrec inspect`.
    pub fn info(&self) -> Result<Value> {
        let (mut model, footprint) = (self.model(), Footprint::of(self));
        let (shape, name) = (*model.layout().descriptor(), model.name()?.to_owned());
        let section = |&(name, length): &(&str, usize)| (name.replace([' ', '-'], "_"), length);
        let mut info = json!({
            "model": name,
            "label": model.label()?,
            "format_version": model.format_version(),
            "stamp": format!("{:#010x}", model.stamp().0),
            "items": model.items(),
            "users": model.users(),
            "privacy": self.privacy(),
            "max_exposure": self.max_exposure(),
            "width": shape.width(),
            "bits": shape.bits.count(),
            "scratch_width": shape.widest(),
            "sum_words": model.sum_words(),
            "predicts_ratings": model.predicts_ratings(),
            "ratings": model.rating_scale(),
            "zero_is_unrated": shape.zero_is_unrated,
            "tags": self.tags(),
            "titles": self.has_titles(),
            "pruned": shape.is_pruned(),
            "index_blocks": self.index_blocks(),
            "groups": model.has_groups(),
            "longest_id_bytes": self.longest_id_bytes(),
            "section_bytes": footprint.sections.iter().map(section).collect::<Value>(),
        });
        add_fields(&mut info, footprint);
        Ok(info)
    }

    /// About how many blocks of 32 items its index chooses for a list of ten, if it has one.
    pub(crate) fn index_blocks(&self) -> Option<u32> {
        let all = self.model().layout().descriptor().blocks();
        self.index_reach().map(|reach| u32::from(reach.items).div_ceil(BLOCK as u32).min(all))
    }

    pub(super) fn longest_id_bytes(&self) -> usize {
        self.ids().iter().map(str::len).max().unwrap_or(0)
    }
}
