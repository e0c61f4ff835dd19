//! score = scale × (weights · query) + bias + links, and the bounds that let a scan skip most of it.
//!
//! Nothing overflows for any weights: ‖query‖ ≤ 2^15 / √width keeps the first term, and each bound
//! on it, near 2^30; the bias stays within 2^27 and the links within 2^29.

use core::ops::Range;

use pocketrec_formats::packed::{BLOCK, Bound, Record};
use pocketrec_formats::{Features, Section};

use super::links::{Links, Window};
use super::{NEVER, Narrowed, Shortlist};
use crate::error::{Fault, MALFORMED};
use crate::history::entry::Totals;
use crate::kernels::fixed::{bit_length, ceiling_sqrt, places};
use crate::kernels::{BlockRecords, BlockSums, Found, Group, Kernel, Native, Probe, Run, Terms};
use crate::model::rows::RowTable;
use crate::query::scratch::Scratch;
use crate::storage::Records;
use crate::{Entry, Model, Query, SUPPORTED, Source, Work};

/// Scoring this many rows one by one costs as much as a vector kernel's sift of the whole block.
const WORTH_A_SIFT: u32 = 8;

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
    /// Cuts the encoder's result down to 16 bits and works out the query's terms.
    pub fn new<S: Source>(
        model: &Model<S>,
        (norm_step, link_unit): (u16, f32),
        totals: &Totals,
        &Query { repeats, full_scan, .. }: &Query<'_>,
        scratch: &mut Scratch<'_>,
    ) -> Result<Self, Fault> {
        let shape = model.shape();
        let (narrowed, total, squares) = Narrowed::new(model, shape.bias_shift.into(), scratch)?;
        let front = scratch.narrow.first().ok_or(MALFORMED)?;
        let ([lead, ..], mut front_total, mut tail_squares) = (*front, 0, squares);
        for number in front.iter().map(|&number| i32::from(number)) {
            (front_total, tail_squares) =
                (front_total + number, tail_squares - number.pow(2) as u32);
        }
        let rest_norm = ceiling_sqrt(squares - i32::from(lead).pow(2) as u32);
        let terms = Terms {
            bias: narrowed.bias_factor,
            tail: (ceiling_sqrt(tail_squares) * u32::from(norm_step)).div_ceil(16) as i32,
        };
        let (start, tail_start) =
            (front_total * -model.bits().zero(), (total - front_total) * -model.bits().zero());
        let lead = [lead.min(0), lead.max(0)];

        let unit = narrowed.unit(shape.row_unit);
        let pruned = norm_step > 0 && !full_scan;
        let linked = model.uses(Features::LINKS);
        Ok(Self {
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
        })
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

/// The steps of a [`Pass`](super::Pass).
impl DotPass<'_> {
    #[inline(always)]
    pub fn next_lifted(&self, block: u32) -> u32 {
        linked(self.window.as_ref())
            .map_or(u32::MAX, |window| self.dot.links.next_block(block, window))
    }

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

    #[inline(always)]
    pub fn lifted(&self, block: u32, least: i32) -> u32 {
        let Some(window) = linked(self.window.as_ref()) else { return 0 };
        let is_strong = |&place: &u32| self.dot.links.score(window.strength(block, place)) >= least;
        places(window.rows(block)).filter(is_strong).fold(0, |rows, place| rows | 1 << place)
    }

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
        let with_links = |window: &Window<'_>| {
            window.rows(block) != 0
                && ceiling.wrapping_add(self.dot.links.score(window.peak(block))) > threshold
        };
        Ok(ceiling > threshold || linked(self.window.as_ref()).is_some_and(with_links))
    }

    #[inline(always)]
    pub fn shortlist_in_bulk<S: Source>(
        &mut self,
        model: &mut Model<S>,
        blocks: Range<u32>,
        threshold: i32,
    ) -> Result<Option<Shortlist>, Fault> {
        let Self { dot, front, sums, window, .. } = self;
        let is_plain = model.source.is_mapped() && linked(window.as_ref()).is_none();
        let Some(bounds) = dot.bounds.filter(|_| is_plain) else { return Ok(None) };
        // The bounds follow the rows, so one borrow holds both.
        let (bits, kernel, first) = (model.bits(), model.kernel, dot.table.records(blocks.start));
        let rows_len = (bounds + blocks.start * Bound::BYTES as u32 - first) as usize;
        let both = model.source.bytes(first, rows_len + blocks.len() * Bound::BYTES)?;
        let (rows, bounds) = both.split_at_checked(rows_len).ok_or(MALFORMED)?;
        let stride = dot.table.stride as usize;
        let run = Run { bits, bounds: bounds.as_chunks().0, blocks: rows, stride };
        let Found { rows, later } = kernel.seek(run, (&dot.probe, front), threshold, sums);
        Ok(Some(Shortlist { block: blocks.end - 1 - later, rows }))
    }

    #[inline(always)]
    pub fn shortlist<S: Source>(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        threshold: i32,
    ) -> Result<u32, Fault> {
        let Self { dot, front, sums, window, .. } = self;
        let (bits, kernel, front) = (model.bits(), model.kernel, core::slice::from_ref(*front));
        model.source.count(Work::Block, 1);
        model.prefetch(dot.table.records(block), dot.table.stride)?;
        model.dots(bits, dot.table.fronts(block), front, dot.probe.start, *sums)?;
        if dot.bounds.is_none() || threshold == NEVER {
            return Ok(u32::MAX);
        }
        let records = model.source.record(dot.table.records(block))?;
        let rows = kernel.sift(records, sums, dot.probe.terms, threshold);
        Ok(match linked(window.as_ref()).filter(|window| window.rows(block) & !rows != 0) {
            Some(window) => dot.sift_linked(rows, block, window, records, sums, threshold),
            None => rows,
        })
    }

    #[inline(never)]
    pub fn score_singly<S: Source>(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        rows: u32,
        threshold: i32,
    ) -> Result<u32, Fault> {
        let Self { dot, front, tail, sums, window } = self;
        let (bits, front, mut passed) = (model.bits(), core::slice::from_ref(*front), 0);
        for place in places(rows) {
            let (row, start) = (block * BLOCK as u32 + place, dot.probe.start + dot.tail_start);
            let mut sum = model.dot(bits, dot.table.front(bits, row), front, start)?;
            if !tail.is_empty() {
                sum = model.dot(bits, dot.table.tail(row), tail, sum)?;
            }
            let mut score = dot.probe.terms.score(model.row_record(&dot.table, row)?, sum);
            if let Some(window) =
                linked(window.as_ref()).filter(|own| own.rows(block) >> place & 1 != 0)
            {
                score = score.wrapping_add(dot.links.score(window.strength(block, place)));
            }
            sums.get_mut(place as usize).into_iter().for_each(|own| *own = score);
            passed |= u32::from(score > threshold) << place;
        }
        Ok(passed)
    }

    #[inline(always)]
    pub fn finish<S: Source>(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        mut rows: u32,
        threshold: i32,
    ) -> Result<u32, Fault> {
        let Self { dot, tail, sums, window, .. } = self;
        let (bits, kernel, start) = (model.bits(), model.kernel, dot.tail_start);
        let (tails, tail_bytes) = (dot.table.tail(block * BLOCK as u32), dot.table.tail_bytes);
        model.source.count(Work::Item, rows.count_ones() as usize);
        if rows == 0 {
            return Ok(0);
        } else if tail.is_empty() {
            // The fronts are the whole rows.
        } else if model.source.is_mapped() {
            model.source.count(Work::Group, rows.count_ones() as usize * tail.len());
            let all = model.source.bytes(tails, (bit_length(rows) * tail_bytes) as usize)?;
            kernel.add_dots(bits, all, tail, start, rows, sums);
        } else {
            let (in_one_read, mut fetched) = (S::MAX_READ / tail_bytes.max(1) as usize, 0);
            for place in places(rows) {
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
        }
        model.prefetch(dot.table.records(block), size_of::<BlockRecords>() as u32)?;
        let (records, terms) = (model.source.record(dot.table.records(block))?, dot.probe.terms);
        let window = linked(window.as_ref());
        let lifted = window.map_or(0, |window| window.rows(block) & rows);
        if Native::HAS_VECTORS && rows.count_ones() >= WORTH_A_SIFT {
            // With nothing left to bound, a row's ceiling is its score.
            rows &= kernel.sift(records, sums, Terms { tail: 0, ..terms }, threshold) | lifted;
        }
        let mut passed = complete(rows, records, sums, terms, threshold) & !lifted;
        for place in places(lifted) {
            let (Some(window), Some(score)) = (window, sums.get_mut(place as usize)) else { break };
            *score = score.wrapping_add(dot.links.score(window.strength(block, place)));
            passed |= u32::from(*score > threshold) << place;
        }
        Ok(passed)
    }

    #[inline(always)]
    pub fn score(&self, row: u32) -> i32 {
        self.sums.get(row as usize % BLOCK).copied().unwrap_or(NEVER)
    }
}

/// Turns the sums of a block's `rows` into their scores, and returns those that beat `threshold`.
#[inline(never)]
fn complete(
    rows: u32,
    records: &BlockRecords,
    sums: &mut BlockSums,
    terms: Terms,
    threshold: i32,
) -> u32 {
    let mut passed = 0;
    for place in places(rows).map(|place| place as usize) {
        let (Some(record), Some(sum)) = (records.as_chunks().0.get(place), sums.get_mut(place))
        else {
            break;
        };
        *sum = terms.score(Record::from_bytes(record), *sum);
        passed |= u32::from(*sum > threshold) << place;
    }
    passed
}

/// The place, record and sum of each of a block's `rows`.
#[inline(always)]
pub fn rows_among(
    rows: u32,
    records: &BlockRecords,
    sums: &BlockSums,
) -> impl Iterator<Item = (u32, Record, i32)> {
    places(rows).map_while(|place| {
        let record = records.as_chunks().0.get(place as usize)?;
        Some((place, Record::from_bytes(record), *sums.get(place as usize)?))
    })
}

impl Dot {
    /// Adds to the sifted `rows` those that their links lift past `threshold`.
    #[inline(never)]
    fn sift_linked(
        &self,
        rows: u32,
        block: u32,
        window: &Window<'_>,
        records: &BlockRecords,
        sums: &BlockSums,
        threshold: i32,
    ) -> u32 {
        let Self { probe: Probe { terms, .. }, links, .. } = *self;
        let reached = rows_among(window.rows(block) & !rows, records, sums);
        reached.fold(rows, |rows, (place, record, sum)| {
            let lift = links.score(window.strength(block, place));
            rows | u32::from(terms.ceiling(record, sum).wrapping_add(lift) > threshold) << place
        })
    }
}
