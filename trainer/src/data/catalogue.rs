//! What is known about items apart from who had them.

use std::cmp::Reverse;
use std::fmt;

use hashbrown::HashMap;
use ndarray::Array2;
use pocketrec_formats::{MAX_TAGS, MAX_TEXT};
use unicode_normalization::UnicodeNormalization;

use super::Interner;
use crate::message::Message;

/// What a catalogue says about one item.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    /// Its title, which is empty if it has none.
    pub title: String,
    /// All of its tags, sorted. A tag has one spelling throughout a catalogue.
    pub tags: Vec<String>,
    /// `[text columns]`: its value in each of [`Catalogue::text_columns`], which may be empty.
    pub texts: Vec<String>,
    /// The series, author or category that a list can be limited by, or nothing.
    pub group: String,
    /// How many steps up it moves in every list, or −∞ for a ban.
    pub boost: f32,
    /// How many had it: 0 or more, and higher is more. Ranks are turned into such counts.
    pub popularity: Option<f32>,
    /// Its place in the series that `group` names.
    pub order: Option<f32>,
}

/// Descriptions of items, by id. It displays as a line on what was read.
#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    pub(crate) ids: Interner,
    /// `[ids]`
    pub(crate) descriptions: Vec<Description>,
    pub(crate) text_columns: Vec<String>,
    /// `[ids, length]`: embeddings that the user made, with zeros where an item has none.
    pub(crate) vectors: Option<Array2<f32>>,
    /// The tags that were chosen to filter on, if any were.
    pub(crate) chosen_tags: Option<Vec<String>>,
    /// Whether it was read with a column of groups.
    pub(crate) has_groups: bool,
    /// Whether it was read with a column of groups, and one of boosts, or was told to have none.
    pub(crate) settles: [bool; 2],
    /// What was read, in words.
    pub(crate) account: String,
    pub(crate) notes: Vec<Message>,
}

impl Catalogue {
    /// The description of the item with this id.
    pub fn get(&self, id: &str) -> Option<&Description> {
        self.ids.find(id.as_bytes()).map(|number| &self.descriptions[number as usize])
    }

    /// Every id with its description, in the file's order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Description)> {
        self.ids.ids.iter().zip(&self.descriptions)
    }

    /// The names of its other columns of text, such as `author` or `brand`.
    pub fn text_columns(&self) -> &[String] {
        &self.text_columns
    }

    /// `[ids, length]`: each item's embedding, in the file's order, with zeros where it has none.
    pub fn vectors(&self) -> Option<&Array2<f32>> {
        self.vectors.as_ref()
    }

    /// What the user should know of it: columns that an option could use, and gaps in its vectors.
    pub fn notes(&self) -> &[Message] {
        &self.notes
    }

    /// The tags that a model of these items can filter on, sorted: those that were chosen, or else
    /// the commonest of the items' own, as many as a file holds.
    pub fn filter_tags<'id>(&self, ids: impl Iterator<Item = &'id str>) -> Vec<&str> {
        let mut tags: Vec<&str> = match &self.chosen_tags {
            Some(chosen) => chosen.iter().map(String::as_str).collect(),
            None => {
                let mut items = HashMap::<&str, usize>::new();
                let all = ids.filter_map(|id| self.get(id)).flat_map(|item| &item.tags);
                for tag in all.filter(|tag| tag.len() <= MAX_TEXT) {
                    *items.entry(tag).or_default() += 1;
                }
                let mut tags: Vec<_> = items.keys().copied().collect();
                tags.sort_unstable_by_key(|tag| (Reverse(items[tag]), *tag));
                tags.truncate(MAX_TAGS);
                tags
            }
        };
        tags.sort_unstable();
        tags
    }
}

impl fmt::Display for Catalogue {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.account)
    }
}

/// Text in Unicode's composed form, in which `é` has one spelling. Ids are never changed so.
pub(crate) fn normalised(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

/// What all spellings of one tag have in common.
pub(crate) fn tag_key(tag: &str) -> String {
    normalised(&tag.trim().to_lowercase())
}

/// Reads a boost: a number of steps, up to 100 either way, or `ban`.
pub fn parse_boost(text: &str) -> Option<f32> {
    match text.trim() {
        word if word.eq_ignore_ascii_case("ban") => Some(f32::NEG_INFINITY),
        number => number.parse().ok().filter(|steps: &f32| steps.abs() <= 100.0),
    }
}
