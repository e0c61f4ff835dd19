//! score = scale × (weights · query) + bias + links, and the bounds that let a scan skip most of it.
//!
//! Nothing overflows for any weights: ‖query‖ ≤ 2^15 / √width keeps the first term, and each bound
//! on it, near 2^30; the bias stays within 2^27 and the links within 2^29.

use core::ops::Range;

use pocketrec_formats::packed::{BLOCK, Bound};
use pocketrec_formats::{Features, Section};

use super::links::{Links, Window};
use super::{NEVER, Narrowed};
use crate::error::{Fault, MALFORMED};
use crate::history::entry::Totals;
use crate::kernels::fixed::{bit_length, ceiling_sqrt, places};
use crate::kernels::singly::complete;
use crate::kernels::vectors::at;
use crate::kernels::{
    BlockRecords, BlockSums, Found, Group, Kernel, Native, Probe, Run, Tails, Terms, record_at,
};
use crate::model::rows::RowTable;
use crate::query::scratch::Scratch;
use crate::storage::Records;
use crate::{Entry, Model, Query, SUPPORTED, Source, Work};

/// A query, ready for the kernels in the narrow scratch.
#[derive(Clone, Copy, Debug)]
pub struct Dot {
    pub unit: f32,
    pub narrowed: Narrowed,
    table: RowTable,
    probe: Probe,
    /// The correction for a row's tail.
    tail_start: i32,
    /// Where the blocks' bounds lie, unless this is a full scan.
    bounds: Option<u32>,
    /// While the index's blocks are scored, the [`Terms::tail`] that is a true bound.
    tail_bound: Option<i32>,
    links: Links,
}

impl Dot {
    /// Works out the terms of a query that has been narrowed, from its totals and its `front`.
    #[inline(always)]
    pub fn new<S: Source>(
        model: &Model<S>,
        (norm_step, link_unit): (u16, f32),
        totals: &Totals,
        &Query { repeats, full_scan, .. }: &Query<'_>,
        (narrowed, total, squares): (Narrowed, i32, u32),
        front: &Group,
    ) -> Self {
        let shape = model.shape();
        let ([lead, ..], mut front_total, mut tail_squares) = (*front, 0, squares);
        for number in front.iter().map(|&number| i32::from(number)) {
            (front_total, tail_squares) =
                (front_total + number, tail_squares - number.pow(2) as u32);
        }
        let rest_norm = ceiling_sqrt(squares - i32::from(lead).pow(2) as u32);
        let terms = Terms {
            bias: narrowed.bias_factor,
            tail: ((ceiling_sqrt(tail_squares) * u32::from(norm_step)).wrapping_add(15) / 16)
                as i32,
        };
        let (start, tail_start) =
            (front_total * -model.bits().zero(), (total - front_total) * -model.bits().zero());
        let lead = [lead.min(0), lead.max(0)];

        let unit = narrowed.unit(shape.row_unit);
        let pruned = norm_step > 0 && !full_scan;
        let linked = model.uses(Features::LINKS);
        Self {
            unit,
            narrowed,
            tail_bound: None,
            table: model.item_table(),
            probe: Probe { terms, lead, rest_norm: rest_norm as i32, start },
            tail_start,
            bounds: pruned.then(|| model.layout.span(Section::Bounds).start),
            links: if linked {
                Links::new(model, link_unit / unit, totals, repeats)
            } else {
                Links::default()
            },
        }
    }

    /// The blocks from here on are those that the index chose, so their bounds are of no use. A
    /// tail seldom comes near its own bound, and is taken to add at most this share in 255.
    pub fn approximate(&mut self, tail_share: u8) {
        let tail = &mut self.probe.terms.tail;
        self.tail_bound = Some(*tail);
        *tail = ((*tail as u32).saturating_mul(tail_share.into()) / 255) as i32;
    }

    /// Makes ready for an exact scan from the first block.
    pub fn restart_exactly(&mut self) {
        self.probe.terms.tail = self.tail_bound.take().unwrap_or(self.probe.terms.tail);
        self.links.restart();
    }

    /// Makes ready for another scan of the same history, which may differ in allowing repeats.
    #[cfg(feature = "owner")]
    pub fn reuse<S>(&mut self, model: &Model<S>, totals: &Totals, query: &Query<'_>) {
        self.restart_exactly();
        if let (true, pocketrec_formats::Scorer::Dot { link_unit, .. }) =
            (model.uses(Features::LINKS), model.shape().scorer)
        {
            self.links = Links::new(model, link_unit / self.unit, totals, query.repeats);
        }
    }

    /// Takes the scratch apart once, so that no row pays for that.
    pub fn pass<'a, S>(
        &'a mut self,
        model: &Model<S>,
        scratch: &'a mut Scratch<'_>,
    ) -> Result<DotPass<'a>, Fault> {
        let query = scratch.narrow.get(..model.shape().groups.into()).ok_or(MALFORMED)?;
        let (front, tail) = query.split_first().ok_or(MALFORMED)?;
        let sums = scratch.wide.first_chunk_mut().ok_or(MALFORMED)?;
        let window = Window::new(scratch.extra, query).filter(|_| model.uses(Features::LINKS));
        Ok(DotPass { dot: self, front, tail, sums, window })
    }
}

/// A [`Dot`] and its parts of the scratch.
pub struct DotPass<'a> {
    dot: &'a mut Dot,
    front: &'a Group,
    tail: &'a [Group],
    /// The sums over the entered block's fronts, and then the scores of its finished rows.
    sums: &'a mut BlockSums,
    window: Option<Window<'a>>,
}

/// `None` in a build without links, so that the code for them is dropped.
#[inline(always)]
fn linked<T>(window: Option<T>) -> Option<T> {
    window.filter(|_| SUPPORTED.contains(Features::LINKS))
}

impl DotPass<'_> {
    #[inline(always)]
    pub fn has_links(&self) -> bool {
        linked(self.window.as_ref()).is_some()
    }

    /// The first block from this one on whose rows the history may add something to.
    #[inline(always)]
    pub fn next_lifted(&self, block: u32) -> u32 {
        linked(self.window.as_ref())
            .map_or(u32::MAX, |window| self.dot.links.next_block(block, window))
    }

    /// Gathers what the history adds to a block. This comes before any other step on it.
    #[inline(always)]
    pub fn enter<S: Source>(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        entries: &mut [Entry],
    ) -> Result<(), Fault> {
        let Some(window) = linked(self.window.as_mut()) else { return Ok(()) };
        self.dot.links.enter(model, block, entries, window)
    }

    /// The rows of a block that the history adds anything to.
    #[inline(always)]
    fn lifted(&self, block: u32) -> u32 {
        linked(self.window.as_ref()).map_or(0, |window| window.rows(block))
    }

    /// What it adds to one of those.
    #[inline(always)]
    fn lift(&self, block: u32, place: u32) -> i32 {
        linked(self.window.as_ref())
            .map_or(0, |window| self.dot.links.score(window.strength(block, place)))
    }

    /// The rows of a block that it adds at least `least` to.
    #[inline(never)]
    pub fn lifted_by(&self, block: u32, least: i32) -> u32 {
        let strong = places(self.lifted(block)).filter(|&place| self.lift(block, place) >= least);
        strong.fold(0, |rows, place| rows | 1 << place)
    }

    /// Whether a block's bound leaves any of its rows a chance to beat `threshold`.
    #[inline(always)]
    pub fn may_beat<S: Source>(
        &self,
        model: &mut Model<S>,
        block: u32,
        threshold: i32,
    ) -> Result<bool, Fault> {
        let Some(bounds) = self.dot.bounds else { return Ok(true) };
        let bound = model.source.record(bounds + block * Bound::BYTES as u32)?;
        let ceiling = self.dot.probe.ceiling(Bound::from_bytes(bound));
        Ok(ceiling > threshold
            || self.lifted(block) != 0
                && self.lifted_by(block, threshold.saturating_sub(ceiling).saturating_add(1)) != 0)
    }

    /// [`Self::may_beat`] and [`Self::shortlist`] on one of `blocks` after another, up to the first
    /// shortlist that is not empty, or else to the last. `None` unless one loop of a vector kernel
    /// can do that.
    #[inline(always)]
    pub fn seek<S: Source>(
        &mut self,
        model: &mut Model<S>,
        blocks: Range<u32>,
        threshold: i32,
    ) -> Result<Option<Found>, Fault> {
        let is_plain = Native::HAS_VECTORS && model.source.is_mapped() && !self.has_links();
        let Self { dot, front, sums, .. } = self;
        let Some(bounds) = dot.bounds.filter(|_| is_plain) else { return Ok(None) };
        // The bounds follow the rows, so one borrow holds both.
        let (bits, kernel, first) = (model.bits(), model.kernel, dot.table.records(blocks.start));
        let rows_len = (bounds + blocks.start * Bound::BYTES as u32 - first) as usize;
        let both = model.source.bytes(first, rows_len + blocks.len() * Bound::BYTES)?;
        let (rows, bounds) = both.split_at_checked(rows_len).ok_or(MALFORMED)?;
        let stride = dot.table.stride as usize;
        let run = Run { bits, bounds: bounds.as_chunks().0, blocks: rows, stride };
        Ok(Some(kernel.seek(run, (&dot.probe, front), threshold, sums)))
    }

    /// The rows of a block whose fronts leave them a chance to beat `threshold`.
    #[inline(always)]
    pub fn shortlist<S: Source>(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        threshold: i32,
    ) -> Result<u32, Fault> {
        let Self { dot, front, sums, .. } = self;
        let (bits, kernel, front) = (model.bits(), model.kernel, core::slice::from_ref(*front));
        model.source.count(Work::Block, 1);
        model.prefetch(dot.table.records(block), dot.table.stride)?;
        model.dots(bits, dot.table.fronts(block), front, dot.probe.start, *sums)?;
        if dot.bounds.is_none() || threshold == NEVER {
            return Ok(u32::MAX);
        }
        let (records, terms) = (model.source.record(dot.table.records(block))?, dot.probe.terms);
        let mut rows = kernel.sift(records, sums, terms, threshold);
        for place in places(self.lifted(block) & !rows) {
            let ceiling = terms.ceiling(record_at(records, place), at(self.sums, place as usize));
            rows |= u32::from(ceiling.wrapping_add(self.lift(block, place)) > threshold) << place;
        }
        Ok(rows)
    }

    /// In place of a shortlist, for a block of which few `rows` are wanted.
    #[inline(always)]
    pub fn take_singly<S: Source>(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        rows: u32,
    ) -> Result<(), Fault> {
        let Self { dot, front, sums, .. } = self;
        let (bits, front) = (model.bits(), core::slice::from_ref(*front));
        for place in places(rows) {
            let at = dot.table.front(bits, block * BLOCK as u32 + place);
            let sum = sums.get_mut(place as usize).ok_or(MALFORMED)?;
            *sum = model.dot(bits, at, front, dot.probe.start)?;
        }
        Ok(())
    }

    /// Scores some of a shortlist's rows, and returns those that beat `threshold`.
    #[inline(always)]
    pub fn finish<S: Source>(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        rows: u32,
        threshold: i32,
    ) -> Result<u32, Fault> {
        let lifted = self.lifted(block) & rows;
        let Self { dot, tail, sums, .. } = self;
        let (bits, kernel, start) = (model.bits(), model.kernel, dot.tail_start);
        let (first, tails) = (dot.table.records(block), dot.table.tail(block * BLOCK as u32));
        let (tail_bytes, bias) = (dot.table.tail_bytes, dot.probe.terms.bias);
        model.source.count(Work::Item, rows.count_ones() as usize);
        let mut passed = if model.source.is_mapped() {
            model.source.count(Work::Group, rows.count_ones() as usize * tail.len());
            // The tails follow the records, so one borrow holds both.
            let skipped = tails.wrapping_sub(first);
            let len = skipped.saturating_add(bit_length(rows) * tail_bytes);
            let both = model.source.bytes(first, len as usize)?;
            let records = both.first_chunk().ok_or(MALFORMED)?;
            let weights = both.get(skipped as usize..).ok_or(MALFORMED)?;
            let tails = Tails { query: tail, start, weights, records, bias, threshold, lifted };
            kernel.finish(bits, &tails, rows, sums)
        } else {
            let (in_one_read, mut fetched) = (S::MAX_READ / tail_bytes.max(1) as usize, 0);
            for place in places(if tail.is_empty() { 0 } else { rows }) {
                let at = tails + place * tail_bytes;
                if place >= fetched {
                    // Neighbours' tails come in one read.
                    let run = in_one_read.min((rows >> place).trailing_ones() as usize) as u32;
                    model.prefetch(at, run * tail_bytes)?;
                    fetched = place + run;
                }
                let sum = sums.get_mut(place as usize).ok_or(MALFORMED)?;
                *sum = model.dot(bits, at, tail, sum.wrapping_add(start))?;
            }
            model.prefetch(first, size_of::<BlockRecords>() as u32)?;
            complete(rows, model.source.record(first)?, sums, bias, threshold)
        } & !lifted;
        for place in places(lifted) {
            let lift = self.lift(block, place);
            let score = self.sums.get_mut(place as usize).ok_or(MALFORMED)?;
            *score = score.wrapping_add(lift);
            passed |= u32::from(*score > threshold) << place;
        }
        Ok(passed)
    }

    /// The score of one of the finished rows.
    #[inline(always)]
    pub fn score(&self, place: u32) -> i32 {
        at(self.sums, place as usize)
    }
}
