//! Which items a list may hold.

use pocketrec_runtime::{Allow, Query, Stamp, Tags};

use super::Recommender;
use crate::data::{Ids, tag_key};
use crate::input::split_words;
use crate::message::{Mention, Result, bail, mentions, quoted};

mentions!(EXCLUDE, ITEMS, ONLY, ONLY_IN);

/// Which items a list may hold. An item must pass every part; the default allows all.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Filters")]
pub struct Filter {
    /// Only items with every tag given this way.
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
    /// Only items with at least one tag given this way.
    #[arg(long = "any-tag", value_name = "TAG")]
    pub any_tags: Vec<String>,
    /// No item with this tag.
    #[arg(long = "without-tag", value_name = "TAG")]
    pub without_tags: Vec<String>,
    /// Only these items.
    #[arg(long, value_name = "ID,...", allow_hyphen_values = true, value_parser = id_list)]
    pub only: Option<Ids>,
    /// Only these items as well, such as those in stock.
    #[arg(skip)]
    pub only_in: Option<Ids>,
    /// None of these items.
    #[arg(long, value_name = "ID,...", allow_hyphen_values = true, value_parser = id_list)]
    pub exclude: Option<Ids>,
}

/// Splits `a,b,"c,d"` as a CSV row. A program that has the words apart puts a NUL before each
/// instead, which no command line can hold.
pub(crate) fn id_list(text: &str) -> Result<Ids> {
    if text.is_empty() || text.starts_with('\0') {
        return Ok(text.split('\0').map(str::trim).filter(|id| !id.is_empty()).collect());
    }
    Ok(split_words(text)?.into_iter().filter(|id| !id.is_empty()).collect())
}

/// A filter in one model's rows and tag bits.
#[derive(Clone, Debug)]
pub(super) struct RowFilter {
    /// In rising order, unless all rows are allowed.
    allowed: Option<Vec<u32>>,
    tags: Tags,
    stamp: Stamp,
    /// Each list of ids that has some which the model lacks, with how many.
    pub unknown: Vec<(Mention, usize)>,
}

impl RowFilter {
    pub fn new(filter: &Filter, model: &Recommender) -> Result<Self> {
        let bits = |names: &[String]| {
            names.iter().try_fold(0, |all, name| model.tag_bits(name).map(|bits| all | bits))
        };
        let mut tags =
            Tags { all: 0, any: bits(&filter.any_tags)?, none: bits(&filter.without_tags)? };
        let all_rows = || (0..model.ids().len() as u32).collect();
        let (mut allowed, mut unknown) = (None::<Vec<u32>>, Vec::new());
        for name in &filter.tags {
            match model.tag_bits(name)? {
                bit if bit.is_power_of_two() => tags.all |= bit,
                spellings => {
                    let mut file = model.model();
                    let has_one = |row: &u32| file.tags(*row).is_ok_and(|own| own & spellings != 0);
                    allowed.get_or_insert_with(all_rows).retain(has_one);
                }
            }
        }
        for (setting, keep, ids) in [
            (ONLY, true, &filter.only),
            (ONLY_IN, true, &filter.only_in),
            (EXCLUDE, false, &filter.exclude),
        ] {
            let Some(ids) = ids else { continue };
            let mut rows: Vec<u32> = model.rows_of(ids).into_iter().flatten().collect();
            if rows.len() < ids.len() {
                unknown.push((setting, ids.len() - rows.len()));
            }
            rows.sort_unstable();
            allowed
                .get_or_insert_with(all_rows)
                .retain(|row| rows.binary_search(row).is_ok() == keep);
        }
        Ok(Self { allowed, tags, stamp: model.model().stamp(), unknown })
    }

    pub fn query(&self) -> Query<'_> {
        Query {
            allow: self.allowed.as_deref().map_or(Allow::All, Allow::Rows),
            tags: self.tags,
            made_for: Some(self.stamp),
            ..Query::default()
        }
    }

    /// Whether the lists of ids let a row through.
    pub fn allows(&self, row: &u32) -> bool {
        self.allowed.as_ref().is_none_or(|rows| rows.binary_search(row).is_ok())
    }
}

impl Recommender {
    /// The bit of a tag that must be in the model. A file from before tags were normalised may have
    /// one for each spelling.
    pub(crate) fn tag_bits(&self, name: &str) -> Result<u64> {
        if name.is_ascii()
            && let Some(bit) = self.model().find_tag(name)?
        {
            return Ok(bit);
        }
        let (key, tags) = (tag_key(name), self.tags());
        let spellings = tags.iter().zip(0..).filter(|(own, _)| tag_key(own) == key);
        if let Some(bits) = spellings.map(|(_, at)| 1 << at).reduce(|all, bit| all | bit) {
            return Ok(bits);
        }
        let known: Vec<_> = tags.iter().map(quoted).collect();
        if known.is_empty() {
            bail!(
                Input,
                "the model has no tags; train it with {ITEMS} and a catalogue that has some"
            );
        }
        bail!(Input, "the model has no tag {}; it has {}", quoted(name), known.join(", "))
    }
}
