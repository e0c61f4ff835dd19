//! Chooses the blocks that are worth scoring, from the file's index.
//!
//! A search goes down the levels, keeping the rows with the best estimates and opening their nodes
//! in the next. It then takes the best blocks until they hold enough allowed items. If a filter or
//! the history leaves too few, it searches again more widely, or gives way to a whole scan.

use pocketrec_formats::index::{
    self, IndexShape, MAX_BLOCKS, MAX_NODES, Margins, Reach, USUAL_LIST,
};
use pocketrec_formats::packed::{BLOCK, Record};
use pocketrec_formats::{Bits, Section, Span};

use super::score::{Narrowed, rows_among};
use super::scratch::Scratch;
use super::shaping::{PENALTY_BITS, in_units};
use crate::error::{Fault, MALFORMED};
use crate::kernels::fixed::bit_length;
use crate::kernels::{BlockRecords, BlockSums, Kernel, Terms};
use crate::model::rows::correction;
use crate::storage::Records;
use crate::{Model, Source, Work};

/// A search's part of the scratch: the keys that it keeps, best first, and then the nodes to open.
/// Once blocks are chosen, the first ones' allowed rows take the nodes' place.
///
/// A key is an estimate with its row's number in place of its lowest bits.
pub type Keys = [i32; MAX_BLOCKS + MAX_NODES];

/// What of a query decides how far it searches.
pub struct Demand {
    /// The list's length.
    pub len: usize,
    /// How many entries of the history count.
    pub entries: u32,
    /// [`Query::novelty`](crate::Query::novelty)
    pub novelty: f32,
    /// What that takes off a score for a unit of log popularity.
    pub penalty: f32,
}

/// A search, part of the way through.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// The file's [`Reach`], widened for this query.
    pub least_lift: f32,
    pub tail_share: u8,
    usual_nodes: u8,
    usual_items: u16,
    /// In the units of keys; infinite in a file without margins.
    pub margin: f32,
    /// The value of a key of 1.
    pub unit: f32,
    shape: IndexShape,
    /// For a record's bias, and in place of its tail norm for its popularity.
    terms: Terms,
    /// What the sums start from.
    start: i32,
    /// How many allowed items to find.
    quota: u32,
    /// How many blocks to keep, which leaves some to spare.
    blocks: u32,
    /// The level being scored, or `None` once the blocks are being counted.
    level: Option<u8>,
    /// How many of the level's nodes are to be opened.
    nodes: u8,
    /// How many nodes have been opened, or blocks counted.
    done: u8,
    /// How many keys there are.
    kept: u8,
    /// The allowed items in the blocks counted.
    found: u32,
}

/// What a search leaves to do.
pub enum Searched {
    /// More steps.
    Unfinished,
    /// To score the blocks of this many first keys.
    Chose(u8),
    /// To scan every block, since that takes little more than what would be chosen.
    Nothing,
}

/// The bits of a key that hold a row's number, in any level.
#[inline(always)]
pub fn number_mask<S>(model: &Model<S>) -> i32 {
    (1 << bit_length(model.shape().blocks())) - 1
}

/// Puts a key among `keys`, which are in falling order, over the last of them.
#[inline(always)]
fn insert(keys: &mut [i32], key: i32) {
    let mut slots = keys.iter_mut().rev();
    let Some(mut free) = slots.next() else { return };
    for above in slots.take_while(|above| **above < key) {
        (*free, free) = (*above, above);
    }
    *free = key;
}

/// Takes a node's `rows` in among the `kept` best keys in `room`, and says how many there now are.
#[inline(never)]
fn keep_best(
    (room, mut kept): (&mut [i32], usize),
    (rows, records, sums): (u32, &BlockRecords, &BlockSums),
    (terms, mask, first): (Terms, i32, u32),
) -> usize {
    for (place, record, sum) in rows_among(rows, records, sums) {
        let penalty = terms.tail * i32::from(record.tail_norm);
        let key = terms.score(record, sum).wrapping_add(penalty) & !mask | (first + place) as i32;
        if kept < room.len() {
            kept += 1;
        } else if room.last().is_none_or(|&worst| key <= worst) {
            continue;
        }
        insert(room.get_mut(..kept).unwrap_or_default(), key);
    }
    kept
}

/// So many blocks, and some to spare.
fn with_spares(blocks: u32) -> u32 {
    blocks + blocks / 3 + 2
}

impl Search {
    /// `narrowed` is the query in the narrow scratch, if the scorer has put it there.
    pub fn new<S: Source>(
        model: &mut Model<S>,
        narrowed: Option<Narrowed>,
        Demand { len, entries, novelty, penalty }: Demand,
        scratch: &mut Scratch<'_>,
    ) -> Result<Self, Fault> {
        let at = model.layout.span(Section::Index).start;
        let mut reach = Reach::from_bytes(model.source.record(at)?);
        let shape = IndexShape::from_bytes(model.source.record(at + Reach::BYTES as u32)?);
        if let span @ Span { len: 1.., .. } = model.layout.span(Section::Margins) {
            let own = Margins::from_bytes(model.source.record(span.start)?);
            reach.margins = Some(own);
            reach = reach.widened(own.short / entries.max(1) as f32 + own.novelty * novelty);
        }
        let narrowed = match narrowed {
            Some(narrowed) => narrowed,
            None => Narrowed::new(model, shape.bias_shift.into(), scratch)?.0,
        };
        // A file that was only reopened may ask for more than there is, which would be stale.
        let query = scratch.narrow.get(..model.shape().groups.into()).unwrap_or_default();
        let query = query.get(..shape.groups.into()).ok_or(MALFORMED)?;
        let unit = narrowed.unit(shape.row_unit);
        let len = (len.min(1 << 14) as u32).max(USUAL_LIST);
        let quota = u32::from(reach.items) * len / USUAL_LIST;
        let mut search = Self {
            least_lift: reach.least_lift,
            tail_share: reach.tail_share,
            usual_nodes: reach.nodes,
            usual_items: reach.items,
            margin: reach.margins.map_or(f32::INFINITY, |own| own.margin / unit),
            unit,
            shape,
            terms: Terms {
                bias: narrowed.bias_factor,
                tail: -in_units(penalty, unit, PENALTY_BITS),
            },
            start: correction(Bits::Eight, query),
            quota: quota.max(2 * len),
            blocks: 0,
            level: None,
            nodes: 0,
            done: 0,
            kept: 0,
            found: 0,
        };
        search.begin(model, search.quota.div_ceil(BLOCK as u32));
        Ok(search)
    }

    /// Starts from the top level, expecting to need so many blocks.
    fn begin<S>(&mut self, model: &Model<S>, needed: u32) {
        let all = model.shape().blocks();
        let top = index::top_level(all);
        self.blocks = if needed < all.min(MAX_BLOCKS as u32) { with_spares(needed) } else { 0 };
        self.nodes = index::level_rows(all, top + 1) as u8;
        (self.level, self.done, self.kept, self.found) = (Some(top as u8), 0, 0, 0);
    }

    /// Does up to `steps` steps. Each opens one node, or counts one block's `allowed` rows.
    pub fn run<S: Source>(
        &mut self,
        steps: &mut u32,
        model: &mut Model<S>,
        (scratch, keys): (&mut Scratch<'_>, &mut Keys),
        mut allowed: impl FnMut(&mut Model<S>, u32) -> Result<u32, Fault>,
    ) -> Result<Searched, Fault> {
        let mask = number_mask(model);
        while let Some(left) = steps.checked_sub(1) {
            *steps = left;
            let done = usize::from(self.done);
            if self.blocks == 0 {
                return Ok(Searched::Nothing);
            } else if let Some(level) = self.level {
                self.descend(model, level, scratch, keys)?;
            } else if let Some(key) = keys.get(done).filter(|_| self.done < self.kept) {
                model.source.count(Work::Stop, 1);
                let rows = allowed(model, (key & mask) as u32)?;
                keys.get_mut(MAX_BLOCKS + done).into_iter().for_each(|own| *own = rows as i32);
                (self.found, self.done) = (self.found + rows.count_ones(), self.done + 1);
                if self.found >= self.quota {
                    return Ok(Searched::Chose(self.done));
                }
            } else {
                let needed = u32::from(self.kept).saturating_mul(self.quota) / self.found.max(1);
                self.begin(model, needed.max(self.blocks));
            }
        }
        Ok(Searched::Unfinished)
    }

    /// Opens a level's next node, and moves to the level below after its last.
    #[inline(never)]
    fn descend<S: Source>(
        &mut self,
        model: &mut Model<S>,
        level: u8,
        scratch: &mut Scratch<'_>,
        keys: &mut Keys,
    ) -> Result<(), Fault> {
        let (kept, nodes) = keys.split_at_mut_checked(MAX_BLOCKS).ok_or(MALFORMED)?;
        let is_top = u32::from(level) == index::top_level(model.shape().blocks());
        let node = nodes.get(usize::from(self.done)).copied().filter(|_| !is_top);
        let room = if level > 0 { self.nodes_to_open() } else { self.blocks };
        let room = kept.get_mut(..MAX_BLOCKS.min(room as usize)).ok_or(MALFORMED)?;
        let worst = room.last().copied().filter(|_| usize::from(self.kept) == room.len());
        match node.zip(worst) {
            Some((key, worst)) if key as f32 + self.margin <= worst as f32 => {
                self.done = self.nodes
            }
            _ => {
                let node = node.map_or(self.done.into(), |key| key & number_mask(model));
                self.open(model, (level.into(), node as u32), scratch, (room, worst))?;
                self.done += 1;
            }
        }
        if self.done >= self.nodes {
            (self.level, self.done) = (level.checked_sub(1), 0);
            if level > 0 {
                self.nodes = core::mem::take(&mut self.kept);
                nodes.iter_mut().zip(&*room).for_each(|(to, from)| *to = *from);
            }
        }
        Ok(())
    }

    /// More than the file says, when a long list or a filter calls for more blocks than it does.
    fn nodes_to_open(&self) -> u32 {
        let usual = with_spares(u32::from(self.usual_items).div_ceil(BLOCK as u32));
        (u32::from(self.usual_nodes) * self.blocks / usual).clamp(1, MAX_NODES as u32)
    }

    /// Scores a node's rows, and keeps the best in `room`, whose `worst` key is known once it is full.
    #[inline(always)]
    fn open<S: Source>(
        &mut self,
        model: &mut Model<S>,
        (level, node): (u32, u32),
        scratch: &mut Scratch<'_>,
        (room, worst): (&mut [i32], Option<i32>),
    ) -> Result<(), Fault> {
        let (blocks, mask, first) =
            (model.shape().blocks(), number_mask(model), node * BLOCK as u32);
        let count = index::level_rows(blocks, level).saturating_sub(first).clamp(1, BLOCK as u32);
        let at = (model.layout.span(Section::Index).start)
            .wrapping_add(self.shape.level_start(blocks, level))
            .wrapping_add(node.wrapping_mul(self.shape.node_bytes()));
        model.prefetch(at, self.shape.node_bytes())?;

        let query = scratch.narrow.get(..self.shape.groups.into()).ok_or(MALFORMED)?;
        let sums = scratch.wide.first_chunk_mut::<BLOCK>().ok_or(MALFORMED)?;
        // Some kernels take rows four at a time.
        let used = sums.get_mut(..count.next_multiple_of(4) as usize).ok_or(MALFORMED)?;
        let weights = at.wrapping_add((BLOCK * Record::BYTES) as u32);
        model.dots(Bits::Eight, weights, query, self.start, used)?;

        model.source.count(Work::Node, 1);
        let (kernel, terms, records) = (model.kernel, self.terms, model.source.record(at)?);
        let mut rows = u32::MAX >> (32 - count);
        if let Some(worst) = worst {
            let bar = (worst & !mask).saturating_sub(1);
            rows &= kernel.sift(records, sums, Terms { tail: 0, ..terms }, bar);
        }
        let kept = (room, self.kept.into());
        self.kept = keep_best(kept, (rows, records, sums), (terms, mask, first)) as u8;
        Ok(())
    }
}
