//! The sections that describe the items: ids, tags, titles, groups and boosts.

use std::collections::BTreeMap;

use pocketrec_formats::packed::BLOCK;
use pocketrec_formats::shaping::Steps;
use pocketrec_formats::write::{self, Sections};
use pocketrec_formats::{MAX_TEXT, Section};
use pocketrec_runtime::Boost;

use super::Contents;
use crate::message::{Result, ensure, grouped, mentions, quoted};
use crate::network::Network;

mentions!(BOOST_COLUMN, GROUP_COLUMN);

impl Contents<'_> {
    /// Packs the texts for `ids`, which are in row order, and returns the number of tags.
    pub(super) fn pack(&self, ids: &[&str], sections: &mut Sections) -> Result<u8> {
        let described = |id: &str| self.catalogue?.get(id);
        let tags = self.catalogue.map_or(Vec::new(), |all| all.filter_tags(ids.iter().copied()));
        write::ids(ids, sections)?;
        sections[Section::Notes] = write::ragged(Section::Notes, [self.name, self.label])?;
        sections[Section::TagNames] = write::ragged(Section::TagNames, &tags)?;
        if !tags.iter().all(|tag| tag.is_ascii()) {
            let cases = tags.iter().map(|tag| in_both_cases(tag));
            sections[Section::TagCases] = write::ragged(Section::TagCases, cases)?;
        }
        if self.titles {
            let titles = ids.iter().map(|id| {
                let title = described(id).map_or("", |item| &item.title);
                &title[..title.floor_char_boundary(MAX_TEXT)]
            });
            sections[Section::Titles] = write::ragged(Section::Titles, titles)?;
        }
        for block in ids.chunks(BLOCK) {
            for tag in &tags {
                let has = |id: &str| {
                    described(id).is_some_and(|item| item.tags.iter().any(|own| own == tag))
                };
                sections[Section::Tags].extend(row_bits(block, has));
            }
        }
        if !tags.is_empty() {
            sections[Section::Undescribed] = rows_where(ids, |id| described(id).is_none());
        }
        sections[Section::Banned] = rows_where(ids, |id| self.boost_of(id) == Boost::BAN);
        if self.catalogue.is_some_and(|all| all.has_groups) {
            let names: Vec<_> =
                ids.iter().map(|id| described(id).map_or("", |item| &item.group)).collect();
            sections[Section::Groups] = group_numbers(&names)?;
        }
        Ok(tags.len() as u8)
    }

    fn boost_of(&self, id: &str) -> f32 {
        let described = self.catalogue.filter(|_| self.boosts).and_then(|all| all.get(id));
        described.map_or(0.0, |own| own.boost)
    }

    /// Adds the catalogue's boosts to the items' biases, so that they cost a device nothing.
    /// Returns the popularity with the same done to it.
    pub(super) fn boost(
        &self,
        ids: &[String],
        network: &mut Network,
        popularity: &[u16],
        steps: Steps,
    ) -> Result<Vec<u16>> {
        let mut popularity = popularity.to_vec();
        for (item, id) in ids.iter().enumerate() {
            let boost = self.boost_of(id);
            if boost == 0.0 || boost == Boost::BAN {
                continue;
            }
            ensure!(
                !network.output.is_rating,
                Setting,
                "{BOOST_COLUMN} boosts {}, which would falsify this model's predicted ratings; give \
                 boosts with each query, and only bans in the catalogue",
                quoted(id)
            );
            network.item_bias[item] += boost * steps.score;
            let own = &mut popularity[item];
            if *own > 0 {
                *own = ((f32::from(*own) + boost * steps.popularity).round() as u16).max(1);
            }
        }
        Ok(popularity)
    }
}

/// The section that numbers each row's group. A row with no group, or alone in one, gets 0.
fn group_numbers(names: &[&str]) -> Result<Vec<u8>> {
    let mut sizes = BTreeMap::<&str, usize>::new();
    names.iter().for_each(|name| *sizes.entry(name).or_default() += 1);
    sizes.retain(|name, size| !name.is_empty() && *size > 1);
    ensure!(
        sizes.len() <= u16::MAX.into(),
        Setting,
        "{GROUP_COLUMN} makes {} groups of two items or more, and a file holds at most 65,535",
        grouped(sizes.len())
    );
    let numbers: BTreeMap<_, u16> = sizes.into_keys().zip(1..=u16::MAX).collect();
    Ok(names.iter().flat_map(|name| numbers.get(name).unwrap_or(&0).to_le_bytes()).collect())
}

/// A bit for each of a block's ids that passes.
fn row_bits(block: &[&str], passes: impl Fn(&str) -> bool) -> [u8; 4] {
    block.iter().rfold(0, |rows, id| rows << 1 | u32::from(passes(id))).to_le_bytes()
}

/// A section of [`row_bits`] for each block, which is left out if no id passes.
fn rows_where(ids: &[&str], passes: impl Fn(&str) -> bool) -> Vec<u8> {
    if !ids.iter().any(|id| passes(id)) {
        return Vec::new();
    }
    ids.chunks(BLOCK).flat_map(|block| row_bits(block, &passes)).collect()
}

/// Each letter in lower and then upper case, or nothing if that is too long for a file.
fn in_both_cases(name: &str) -> String {
    fn single(letter: char, mut cased: impl ExactSizeIterator<Item = char>) -> char {
        cased.next().filter(|_| cased.len() == 0).unwrap_or(letter)
    }
    let both = |c: char| [single(c, c.to_lowercase()), single(c, c.to_uppercase())];
    let cases: String = name.chars().flat_map(both).collect();
    if cases.len() <= MAX_TEXT { cases } else { String::new() }
}
