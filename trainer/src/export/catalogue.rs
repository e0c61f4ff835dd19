//! The sections that describe the items: ids, popularity, mean ratings, tags and titles.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use pocketrec_formats::packed::BLOCK;
use pocketrec_formats::write::{self, Sections};
use pocketrec_formats::{MAX_ENTRY, MAX_TAGS, Section};

use super::Contents;
use crate::dataset::Dataset;
use crate::log::Ids;
use crate::output::quoted;

/// `[items]`: 0 where nothing was learned, and otherwise a number that rises with the likes.
pub fn popularity(dataset: &Dataset, predicts_ratings: bool) -> Vec<u16> {
    let mut counts = dataset.popularity();
    if predicts_ratings {
        for (count, (raters, _)) in counts.iter_mut().zip(rating_totals(dataset)) {
            *count = if raters >= dataset.limits.min_users { *count + 1 } else { 0 };
        }
    }
    let most = u64::from(counts.iter().copied().fold(u16::MAX.into(), u32::max));
    let scaled = |count| (u64::from(count) * u64::from(u16::MAX)).div_ceil(most) as u16;
    counts.into_iter().map(scaled).collect()
}

/// `[items]`: the number of ratings and their sum.
fn rating_totals(dataset: &Dataset) -> Vec<(u32, f64)> {
    let mut totals = vec![(0, 0.0); dataset.items.len()];
    let events = (0..dataset.events.rows()).flat_map(|user| dataset.events.entries(user));
    for (item, rating) in events.filter(|(_, rating)| !rating.is_nan()) {
        let (count, sum) = &mut totals[item as usize];
        (*count, *sum) = (*count + 1, *sum + f64::from(rating));
    }
    totals
}

/// Each item's mean rating. One with too few raters gets the mean of everything else.
pub fn means(dataset: &Dataset, order: &[usize]) -> Vec<u8> {
    let Some(scale) = dataset.scale else { return Vec::new() };
    let totals = rating_totals(dataset);
    let is_known = |total: &(u32, f64)| total.0 >= dataset.limits.min_users;
    let known = totals.iter().copied().filter(is_known);
    let overall = known.fold((0, 0.0), |all, one| (all.0 + one.0, all.1 + one.1));
    let stored = |&item: &usize| {
        let (count, sum) = Some(totals[item]).filter(is_known).unwrap_or(overall);
        let fraction = ((sum / f64::from(count)) as f32 - scale.min) / (scale.max - scale.min);
        ((fraction * f32::from(u16::MAX)).round() as u16).to_le_bytes()
    };
    order.iter().flat_map(stored).collect()
}

impl Contents<'_> {
    /// Refuses a label or tags that a file cannot hold, so that a caller can ask before training.
    pub fn check(&self, items: &Ids) -> Result<()> {
        let label = self.label.len();
        ensure!(label <= MAX_ENTRY, "--label has {label} bytes; a file holds at most {MAX_ENTRY}");
        let tags = self.tags(items.iter());
        if let Some(long) = tags.iter().find(|tag| tag.len() > MAX_ENTRY) {
            bail!("the tag {} is over {MAX_ENTRY} bytes; choose other --tag-columns", quoted(long));
        }
        ensure!(
            tags.len() <= MAX_TAGS,
            "the catalogue has {} tags and a file holds at most {MAX_TAGS}; choose other \
             --tag-columns, or none",
            tags.len()
        );
        Ok(())
    }

    /// The tags of these items, sorted.
    fn tags<'id>(&self, ids: impl Iterator<Item = &'id str>) -> Vec<&str> {
        let entries = ids.filter_map(|id| self.catalogue?.get(id));
        let tags: BTreeSet<_> = entries.flat_map(|entry| &entry.tags).map(String::as_str).collect();
        tags.into_iter().collect()
    }

    /// Packs the texts for `ids`, which are in row order, and returns the number of tags.
    pub(super) fn pack(&self, ids: &[&str], sections: &mut Sections) -> Result<u8> {
        let entry = |id: &str| self.catalogue?.get(id);
        let tags = self.tags(ids.iter().copied());
        let mut texts = |section, texts: &[&str]| {
            write::ragged(section, texts).map(|table| sections[section] = table)
        };
        texts(Section::Notes, &[self.name, self.label])?;
        texts(Section::Ids, ids)?;
        texts(Section::TagNames, &tags)?;
        if self.titles {
            let title = |id: &&str| {
                let title = entry(id).map_or("", |entry| &entry.title);
                &title[..title.floor_char_boundary(MAX_ENTRY)]
            };
            texts(Section::Titles, &ids.iter().map(title).collect::<Vec<_>>())?;
        }
        sections[Section::IdOrder] = write::id_order(ids);
        for block in ids.chunks(BLOCK) {
            for tag in &tags {
                let has =
                    |id| entry(id).is_some_and(|entry| entry.tags.iter().any(|own| own == tag));
                let rows = block.iter().rfold(0, |rows, id| rows << 1 | u32::from(has(id)));
                sections[Section::Tags].extend(rows.to_le_bytes());
            }
        }
        Ok(tags.len() as u8)
    }
}
