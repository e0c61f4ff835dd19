//! Chooses the blocks that are worth scoring, from the file's index.
//!
//! A search goes down the levels, keeping the rows with the best estimates and opening their nodes
//! in the next. It then takes the best blocks until they hold enough allowed items. If a filter or
//! the history leaves too few, it searches again more widely, or gives way to a whole scan.
//!
//! Stored files keep their lists, so these rules are fixed:
//!
//! ```text
//! with margins:  w = Margins::widening;  t = ⌊16(1+w)⌋, within 16–2^16
//!     items and nodes ×= t/16;  255−tail_share ×= 16/t;  least_lift /= 1+w;  margin += w×growth
//! N = the list's length, ×3 if evicted items are hidden; within 10–16,384
//! quota = max(items×N/10, 2N);  needed = ⌈quota/32⌉;  spare(n) = n + n/3 + 2
//!
//! if needed ≥ min(blocks,144): scan every block
//! for each level from the top, over the nodes kept above, best first:
//!     end the level if it has all its keys, and the node's key + margin ≤ their least
//!     key = a row's raw estimate less novelty's penalty, its number in the lowest bit_length(blocks) bits
//!     keep the greatest: min(spare(needed),144) in the lowest level,
//!         otherwise nodes×spare(needed)/spare(⌈items/32⌉), within 1–48
//! choose blocks, best first, until they hold `quota` allowed items
//! if they run out: needed = max(kept×quota/max(found,1), spare(needed)); search again
//! ```
//!
//! Chosen blocks are scored best first or, with links, in rising order. One is passed over if its
//! key plus `margin` cannot beat the list's last, and a tail if its front plus `tail_share`/255 of
//! its bound cannot. Other items are scored if boosted, or if links and repeats add `least_lift`.

use pocketrec_formats::index::{
    self, IndexShape, MAX_BLOCKS, MAX_NODES, Margins, Reach, USUAL_LIST,
};
use pocketrec_formats::packed::{BLOCK, Record, blocks_of};
use pocketrec_formats::{Bits, Section, Span};

use super::score::Narrowed;
use super::scratch::Scratch;
use super::shaping::{NOVELTY, PENALTY_BITS, in_units};
use crate::error::{Fault, MALFORMED};
use crate::kernels::fixed::bit_length;
use crate::kernels::{BlockRecords, Kernel, Terms};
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
    /// The length of a row, and the size of a node.
    groups: u16,
    pub node_bytes: u32,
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

/// Where the index's first node lies.
#[inline(always)]
pub fn lowest_level<S>(model: &Model<S>) -> u32 {
    model.layout.span(Section::Index).start + (Reach::BYTES + IndexShape::BYTES) as u32
}

/// Turns the sums of a node's rows, which are numbered from `first`, into their keys.
#[inline(always)]
fn make_keys(records: &BlockRecords, sums: &mut [i32], terms: Terms, mask: i32, first: u32) {
    for ((sum, record), number) in sums.iter_mut().zip(records.as_chunks().0).zip(first as i32..) {
        let record = Record::from_bytes(record);
        let penalty = if NOVELTY { terms.tail * i32::from(record.tail_norm) } else { 0 };
        *sum = terms.score(record, *sum).wrapping_add(penalty) & !mask | number;
    }
}

/// Takes `keys` in among the `kept` best in `room`, which are in falling order, and says how many
/// there now are.
#[inline(never)]
fn keep_best(room: &mut [i32], mut kept: usize, keys: &[i32]) -> usize {
    let mut keys = keys.iter().copied();
    loop {
        let next = match room.last() {
            Some(&worst) if kept >= room.len() => keys.find(|&key| key > worst),
            _ => keys.next(),
        };
        let Some(key) = next else { return kept };
        kept = room.len().min(kept + 1);
        let mut slots = room.get_mut(..kept).unwrap_or_default().iter_mut().rev();
        let Some(mut free) = slots.next() else { return kept };
        for above in slots.take_while(|above| **above < key) {
            (*free, free) = (*above, above);
        }
        *free = key;
    }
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
            reach = reach.widened(own.widening(entries, if NOVELTY { novelty } else { 0.0 }));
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
            groups: shape.groups,
            node_bytes: shape.node_bytes(),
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
        search.begin(model, blocks_of(search.quota));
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
    #[inline(always)]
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
                self.open(model, (level.into(), node as u32), scratch, room)?;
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
        let usual = with_spares(blocks_of(self.usual_items.into()));
        (u32::from(self.usual_nodes) * self.blocks / usual).clamp(1, MAX_NODES as u32)
    }

    /// Scores a node's rows, and keeps the best in `room`.
    #[inline(always)]
    fn open<S: Source>(
        &mut self,
        model: &mut Model<S>,
        (level, node): (u32, u32),
        scratch: &mut Scratch<'_>,
        room: &mut [i32],
    ) -> Result<(), Fault> {
        let (mut rows, mut earlier_nodes) = (model.shape().blocks(), node);
        for _ in 0..level {
            rows = blocks_of(rows);
            earlier_nodes += rows;
        }
        let first = node * BLOCK as u32;
        let count = rows.saturating_sub(first).clamp(1, BLOCK as u32) as usize;
        let at = lowest_level(model).wrapping_add(earlier_nodes.wrapping_mul(self.node_bytes));
        model.prefetch(at, self.node_bytes)?;

        let query = scratch.narrow.get(..self.groups.into()).ok_or(MALFORMED)?;
        // Some kernels take rows four at a time.
        let sums = scratch.wide.get_mut(..count.next_multiple_of(4)).ok_or(MALFORMED)?;
        let weights = at.wrapping_add((BLOCK * Record::BYTES) as u32);
        model.dots(Bits::Eight, weights, query, self.start, sums)?;

        model.source.count(Work::Node, 1);
        let (kernel, mask, records) = (model.kernel, number_mask(model), model.source.record(at)?);
        let keys = sums.get_mut(..count).unwrap_or_default();
        kernel.vectorised(|| make_keys(records, keys, self.terms, mask, first));
        self.kept = keep_best(room, self.kept.into(), keys) as u8;
        Ok(())
    }
}
