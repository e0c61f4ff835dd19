//! Which items a list may hold.

use pocketrec_formats::packed::BLOCK;
use pocketrec_formats::{Features, Section};

use crate::error::{Fault, in_range};
use crate::kernels::fixed::places;
use crate::storage::Records;
use crate::{Boost, Entry, Error, Model, SUPPORTED, Seen, Source, Stamp};

/// Which items a list may hold, and how it is shaped. Filters act before the best are chosen, so a list is short only
/// when too few items pass, and it is never padded.
///
/// ```
/// # use pocketrec_runtime::*;
/// # let mut model = Model::open(include_bytes!("../../examples/shelf.pocketrec"))?;
/// # let (mut scratch, mut entries, mut list) = ([0; 1024], [Entry::EMPTY; 4], [Scored::EMPTY; 3]);
/// # let mut history = model.resolve(["mystery-01"], &mut entries)?;
/// let in_stock = |row: u32| row % 2 == 0;
/// let poetry = model.find_tag("poetry")?.expect("this model has the tag");
/// let query = Query {
///     allow: Allow::If(&in_stock),
///     tags: Tags { all: poetry, ..Tags::default() },
///     made_for: Some(model.stamp()),
///     ..Query::default()
/// };
/// for item in model.recommend(&mut history, &query, &mut scratch, &mut list)?.items {
///     assert!(in_stock(item.row) && model.id(item.row)?.starts_with("poetry"));
/// }
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Default)]
pub struct Query<'a> {
    /// The caller's own filter.
    pub allow: Allow<'a>,
    /// A filter on the file's tags.
    pub tags: Tags,
    /// Whether items in the history may be listed again, as groceries should be. Those that the
    /// owner rejected never are: by "not interested", or by a rating in the scale's lower half
    /// that is no like, such as a return.
    pub repeats: bool,
    /// Scores every row in full. Without an index the answer is the same; with one, this gives the
    /// exact list that the index comes close to.
    pub full_scan: bool,
    /// The model whose rows and tag bits this query holds. A mask, a list of rows, tags and boosts
    /// each need it, and any other model refuses them. Keep the stamp with them from when they are
    /// made.
    pub made_for: Option<Stamp>,
    /// Favours less popular items: at 1, an item that is ten times as popular as another must score
    /// a [step](Boost::amount) more to come first. 0 is off, and 0.3 to 1 is usual.
    pub novelty: f32,
    /// The most items from any one of the file's groups, such as a series; 0 for no limit.
    pub most_per_group: u32,
    /// Boosts, bans and items that were ignored, in rising order of row without repeats.
    /// [`Boosts`](crate::Boosts) keeps them so.
    pub boosts: &'a [Boost],
    /// Items that have left the history, from [`History::seen`](crate::History::seen). They are not
    /// listed either. If repeats are allowed, that holds only for those that were rejected.
    pub seen: Seen<'a>,
    /// For an owner's state: given a block's number, a bit for each of its rows to leave out.
    #[cfg(feature = "owner")]
    #[doc(hidden)]
    pub withheld: Option<&'a dyn Fn(u32) -> u32>,
}

/// A filter on rows.
#[derive(Clone, Copy, Default)]
pub enum Allow<'a> {
    /// Every row.
    #[default]
    All,
    /// Row r when bit `r % 32` of word `r / 32` is set. Rows past the last word are not allowed.
    Mask(&'a [u32]),
    /// These rows, which must be in rising order without repeats. All are scored, even with an index.
    Rows(&'a [u32]),
    /// The rows that this accepts. It is asked only about rows that might be listed, perhaps twice.
    If(&'a dyn Fn(u32) -> bool),
}

/// A filter on tags. Each field is a union of bits from [`Model::find_tag`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Tags {
    /// An item must have all of these.
    pub all: u64,
    /// It must have at least one of these, unless there are none.
    pub any: u64,
    /// It must have none of these. An item that the model's catalogue left out might have any of
    /// them, so it never passes.
    pub none: u64,
}

impl Tags {
    #[inline(never)]
    fn named(&self) -> u64 {
        self.all | self.any | self.none
    }

    /// The rows of a block that pass.
    #[inline(always)]
    fn rows<S: Source>(&self, model: &mut Model<S>, block: u32) -> Result<u32, Fault> {
        let lacks_one = rows_with_any(model, block, self.all, u32::MAX)?;
        let mut passed = !(lacks_one | rows_with_any(model, block, self.none, 0)?);
        if self.any != 0 {
            passed &= rows_with_any(model, block, self.any, 0)?;
        }
        let undescribed = model.layout.span(Section::Undescribed);
        if self.none != 0 && undescribed.len > 0 {
            passed &= !u32::from_le_bytes(*model.source.record(undescribed.start + 4 * block)?);
        }
        Ok(passed)
    }
}

/// The rows of a block that have any of these tags, or that lack any if `flip` is all ones.
#[inline(never)]
fn rows_with_any<S: Source>(
    model: &mut Model<S>,
    block: u32,
    mut tags: u64,
    flip: u32,
) -> Result<u32, Fault> {
    let (mut at, mut rows) =
        (model.layout.span(Section::Tags).start + block * model.tag_count() * 4, 0);
    while tags != 0 {
        if tags & 1 != 0 {
            rows |= u32::from_le_bytes(*model.source.record(at)?) ^ flip;
        }
        (tags, at) = (tags >> 1, at + 4);
    }
    Ok(rows)
}

/// Those of `sorted` whose rows are in a block.
#[inline(always)]
pub(super) fn in_block<T>(
    sorted: &[T],
    block: u32,
    row_of: impl Fn(&T) -> u32,
) -> impl Iterator<Item = &T> {
    let rest = from_block(sorted, block, &row_of);
    rest.iter().take_while(move |item| row_of(item) / BLOCK as u32 == block)
}

/// Those of `sorted` whose rows are in a block or after it.
#[inline(always)]
fn from_block<T>(sorted: &[T], block: u32, row_of: impl Fn(&T) -> u32) -> &[T] {
    let first = block * BLOCK as u32;
    sorted.get(sorted.partition_point(|item| row_of(item) < first)..).unwrap_or_default()
}

#[inline(never)]
fn candidates_from(rows: &[u32], block: u32) -> &[u32] {
    from_block(rows, block, |&row| row)
}

/// A row's bit among its block's.
#[inline(always)]
pub(super) fn bit(row: u32) -> u32 {
    1 << (row % BLOCK as u32)
}

/// Refuses rows that do not rise, or that run past the catalogue.
fn check_rows<T>(all: &[T], items: u32, row_of: impl Fn(&T) -> u32) -> Result<(), Error> {
    if !all.is_sorted_by(|before, after| row_of(before) < row_of(after)) {
        return Err(Error::UnsortedRows);
    }
    all.last().map_or(Ok(()), |last| in_range(row_of(last), items))
}

impl Query<'_> {
    /// Refuses a query that cannot mean what its author wanted.
    pub(crate) fn validate<S: Source>(&self, model: &Model<S>) -> Result<(), Error> {
        let is_boosted = !self.boosts.is_empty();
        let needs_stamp = self.masks_rows() || is_boosted;
        if self.made_for.map_or(needs_stamp, |stamp| stamp != model.stamp()) {
            return Err(Error::StaleFilter);
        }
        (Features::NONE.with(Features::NOVELTY, self.novelty != 0.0))
            .with(Features::BOOSTS, is_boosted)
            .with(Features::GROUPS, self.most_per_group > 0)
            .are_among(SUPPORTED)?;
        if let Allow::Rows(rows) = self.allow {
            check_rows(rows, model.items(), |&row| row)?;
        }
        check_rows(self.boosts(), model.items(), |boost| boost.row)?;
        let amounts_fit = self.boosts().iter().all(|boost| boost.amount < f32::INFINITY);
        let has = |feature| SUPPORTED.contains(feature);
        if !amounts_fit || has(Features::NOVELTY) && !(0.0..f32::INFINITY).contains(&self.novelty) {
            return Err(Error::Amount);
        }
        if has(Features::GROUPS) && self.most_per_group > 0 && !model.has_groups() {
            return Err(Error::NoGroups);
        }
        match self.tags.named().checked_ilog2() {
            Some(highest) => in_range(highest, model.tag_count()),
            None => Ok(()),
        }
    }

    /// Whether there is more to [`Query::rows`] than allowing everything.
    #[inline(never)]
    pub(crate) fn masks_rows(&self) -> bool {
        matches!(self.allow, Allow::Mask(_) | Allow::Rows(_)) || self.tags.named() != 0
    }

    /// Whether the record of evicted items keeps a row out of the list. What the history's `entries`
    /// say of a row is later than that record.
    #[inline(never)]
    pub(super) fn hides_evicted<S: Source>(
        &self,
        model: &mut Model<S>,
        entries: &[Entry],
        row: u32,
    ) -> Result<bool, Fault> {
        let seen = if self.repeats { self.seen.rejections() } else { self.seen };
        Ok(seen.contains(model.id_of(row)?) && entries.iter().all(|entry| entry.row != row))
    }

    /// The first block from this one on that may have allowed rows.
    #[inline(always)]
    pub(crate) fn next_block(&self, block: u32) -> u32 {
        let Allow::Rows(rows) = self.allow else { return block };
        candidates_from(rows, block).first().map_or(u32::MAX, |row| row / BLOCK as u32)
    }

    /// Those of a block's `rows` that pass every filter but [`Allow::If`].
    #[inline(never)]
    pub(crate) fn rows<S: Source>(
        &self,
        model: &mut Model<S>,
        block: u32,
        mut rows: u32,
    ) -> Result<u32, Fault> {
        rows &= match self.allow {
            Allow::All | Allow::If(_) => u32::MAX,
            Allow::Mask(words) => words.get(block as usize).copied().unwrap_or(0),
            Allow::Rows(all) => {
                let later = candidates_from(all, block).iter();
                later
                    .take_while(|&row| row / BLOCK as u32 == block)
                    .fold(0, |own, &row| own | bit(row))
            }
        };
        Ok(if rows == 0 { 0 } else { rows & self.tags.rows(model, block)? })
    }

    /// None in a build without boosts, so that the code for them is dropped.
    #[inline(always)]
    pub(super) fn boosts(&self) -> &[Boost] {
        if SUPPORTED.contains(Features::BOOSTS) { self.boosts } else { &[] }
    }

    /// The first block from this one on with a row that is boosted upwards.
    #[inline(always)]
    pub(super) fn next_boosted(&self, block: u32) -> u32 {
        if self.boosts().is_empty() {
            return u32::MAX;
        }
        let mut later = from_block(self.boosts(), block, |boost| boost.row).iter();
        later.find(|boost| boost.amount > 0.0).map_or(u32::MAX, |boost| boost.row / BLOCK as u32)
    }
}

/// Masks of a block's rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Boosted {
    pub any: u32,
    pub raised: u32,
    pub banned: u32,
}

impl Boosted {
    #[inline(never)]
    pub fn of(boosts: &[Boost], block: u32) -> Self {
        let mut rows = Self::default();
        for &Boost { row, amount, .. } in in_block(boosts, block, |boost| boost.row) {
            rows.any |= bit(row);
            rows.raised |= if amount > 0.0 { bit(row) } else { 0 };
            rows.banned |= if amount == Boost::BAN { bit(row) } else { 0 };
        }
        rows
    }
}

/// The rows of a block that are in a history. With `repeats`, only those that were rejected.
#[inline(always)]
pub(crate) fn rows_had(entries: &[Entry], block: u32, repeats: bool) -> u32 {
    let own = in_block(entries, block, |entry| entry.row);
    own.filter(|entry| !repeats || entry.is_rejected()).fold(0, |rows, entry| rows | bit(entry.row))
}

/// The tests on a row that are left until its score might put it in the list.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Admission {
    /// Whether some entries stay out of the list even if repeats are allowed.
    pub rejections: bool,
    /// Whether the file's own bans hold. A prediction is made in spite of them.
    pub bans: bool,
}

impl Admission {
    /// Those of a block's `rows` that exist, were not seen, are not banned by the file and pass
    /// [`Allow::If`].
    #[inline(never)]
    pub fn rows<S: Source>(
        self,
        model: &mut Model<S>,
        block: u32,
        mut rows: u32,
        entries: &[Entry],
        query: &Query<'_>,
    ) -> Result<u32, Fault> {
        let first = block * BLOCK as u32;
        rows &= !u32::MAX.unbounded_shl(model.items().saturating_sub(first));
        if !query.repeats || self.rejections {
            rows &= !rows_had(entries, block, query.repeats);
        }
        if self.bans && model.uses(Features::BOOSTS) {
            let at = model.layout.span(Section::Banned).start + 4 * block;
            rows &= !u32::from_le_bytes(*model.source.record(at)?);
        }
        #[cfg(feature = "owner")]
        if let Some(withheld) = query.withheld {
            rows &= !withheld(block);
        }
        let Allow::If(accepts) = query.allow else { return Ok(rows) };
        Ok(places(rows)
            .filter(|place| accepts(first + place))
            .fold(0, |rows, place| rows | 1 << place))
    }
}
