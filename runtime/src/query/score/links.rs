//! What the history adds to particular rows: the links from its entries, and the repeat term.
//!
//! Each source's links are sorted by target, so a history entry needs only a cursor. They are added
//! up for a window of four blocks at once, which spares three walks over the history in four.

use pocketrec_formats::buckets::BUCKETS;
use pocketrec_formats::dislike::WEIGHT_PER_LEVEL;
use pocketrec_formats::packed::{BLOCK, LINK_WINDOW, Link, ONE};
use pocketrec_formats::{Features, Section, buckets, sequence};

use crate::error::{Fault, MALFORMED};
use crate::history::entry::Totals;
use crate::kernels::Group;
use crate::kernels::fixed::{round, sqrt};
use crate::kernels::vectors::at;
use crate::model::ragged;
use crate::model::rows::correction;
use crate::storage::Records;
use crate::{Entry, Model, Source, Work};

const BLOCKS: usize = LINK_WINDOW / BLOCK;
/// The most that links add to a score, or take from it.
const LIMIT: i32 = 1 << 29;
/// Stands for no row at all.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default)]
pub struct Links {
    /// Strength → score.
    factor: i32,
    /// The most strength that counts.
    limit: i32,
    /// The row after the window; 0 before the first.
    window_end: u32,
    /// The first row from there on that anything is added to.
    next_row: u32,
    /// An order-aware model's weight for a link at fade 1 in 255, in 65,536ths.
    fade_unit: i32,
    /// The next entry to get the repeat term, or [`NONE`] if none does.
    repeat: u32,
    /// The newest liked entry's age, from which the others count.
    newest: u8,
    /// The bucket of the oldest liked entry's age.
    span: u8,
    /// What the kernels' sums over the query start from.
    correction: i32,
}

/// The links' part of the scratch, and the query as the kernels take it.
pub struct Window<'a> {
    cells: &'a mut Cells,
    query: &'a [Group],
}

/// Each row's total strength, then for each block a bit for each row that has any. Both go round:
/// row r has cell r mod 128. A cell whose bit is clear holds nothing of use.
type Cells = [i32; LINK_WINDOW + BLOCKS];

impl<'a> Window<'a> {
    pub fn new(extra: &'a mut [i32], query: &'a [Group]) -> Option<Self> {
        Some(Self { cells: extra.first_chunk_mut()?, query })
    }

    /// The rows of a block in the window that anything is added to.
    #[inline(always)]
    pub fn rows(&self, block: u32) -> u32 {
        self.cells.get(LINK_WINDOW + block as usize % BLOCKS).map_or(0, |&rows| rows as u32)
    }

    /// The strength of one of those rows.
    #[inline(always)]
    pub fn strength(&self, block: u32, place: u32) -> i32 {
        at(self.cells, (block * BLOCK as u32 + place) as usize % LINK_WINDOW)
    }
}

#[inline(always)]
fn add(cells: &mut Cells, target: u32, strength: i32) {
    let (place, bit) = (target as usize % LINK_WINDOW, 1i32.wrapping_shl(target));
    let (totals, masks) = cells.split_at_mut(LINK_WINDOW);
    if let (Some(total), Some(rows)) = (totals.get_mut(place), masks.get_mut(place / BLOCK)) {
        *total = if *rows & bit == 0 { strength } else { total.saturating_add(strength) };
        *rows |= bit;
    }
}

/// An entry's place among its links. It lies in the workspace of the first entry, of each
/// entry whose links count, and of the entry after each of those.
#[derive(Clone, Copy)]
enum Cursor {
    /// The next link lies `at` this byte and is one of `left`.
    Link { at: u32, target: u32, left: u8 },
    /// It has no more, and nor has any entry before number `next`.
    Skip { next: u32 },
}

impl Cursor {
    #[inline(always)]
    fn of(entry: &Entry) -> Self {
        match entry.workspace {
            [next, 0] => Self::Skip { next },
            [at, word] => Self::Link { at, target: word >> 8, left: word as u8 },
        }
    }

    /// 255 gaps add up to less than 2²⁴, so a target fits three bytes.
    #[inline(always)]
    fn save(self, entry: &mut Entry) {
        entry.workspace = match self {
            Self::Link { at, target, left } => [at, target << 8 | u32::from(left)],
            Self::Skip { next } => [next, 0],
        };
    }
}

impl Links {
    /// `unit` is the score of strength 1 from a history of one. The repeat term is added only if
    /// `repeats` are allowed.
    pub fn new<S>(model: &Model<S>, unit: f32, totals: &Totals, repeats: bool) -> Self {
        let in_order = model.uses(Features::SEQUENCE);
        let sources = if in_order { totals.likes.in_newest_step } else { totals.liked };
        let damping = sqrt(sqrt(sources.max(1) as f32));
        // The repeat term is not damped, so an order-aware model damps each link instead.
        let factor = round(if in_order { unit } else { unit / damping }).clamp(0, LIMIT);
        let mut links =
            Self { factor, limit: LIMIT / factor.max(1), repeat: NONE, ..Self::default() };
        if in_order {
            links.fade_unit = round(257.0 / damping);
            links.newest = totals.likes.newest;
            links.span =
                buckets::of_age(totals.likes.oldest.saturating_sub(links.newest).into()) as u8;
            links.repeat = if repeats && model.layout.has(Section::Repeats) { 0 } else { NONE };
        }
        links
    }

    /// What a total strength adds to a score.
    #[inline(always)]
    pub fn score(&self, strength: i32) -> i32 {
        strength.max(-self.limit).min(self.limit) * self.factor
    }

    /// Starts another sweep from the first block.
    pub fn restart(&mut self) {
        (self.window_end, self.next_row) = (0, 0);
    }

    /// The first block from `from` on that anything may be added to, or one past the catalogue.
    /// `from` must not lie before the window.
    #[inline(always)]
    pub fn next_block(&self, mut from: u32, window: &Window<'_>) -> u32 {
        while from < self.window_end / BLOCK as u32 {
            if window.rows(from) != 0 {
                return from;
            }
            from += 1;
        }
        from.max(self.next_row / BLOCK as u32)
    }

    /// Moves the window on, if need be, to hold `block`.
    #[inline(always)]
    pub fn enter<S: Source>(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        entries: &mut [Entry],
        window: &mut Window<'_>,
    ) -> Result<(), Fault> {
        if block * (BLOCK as u32) < self.window_end {
            return Ok(());
        }
        self.fill(model, block * BLOCK as u32, entries, window)
    }

    /// Moves the window to `start`, passing all links on the way.
    #[inline(never)]
    fn fill<S: Source>(
        &mut self,
        model: &mut Model<S>,
        start: u32,
        entries: &mut [Entry],
        window: &mut Window<'_>,
    ) -> Result<(), Fault> {
        if self.window_end == 0 {
            self.rewind(model, entries)?;
            if model.uses(Features::SEQUENCE) && self.repeat != NONE {
                self.correction = correction(model.bits(), window.query);
            }
        }
        let end = start + LINK_WINDOW as u32;
        let [.., a, b, c, d] = window.cells;
        (self.window_end, *a, *b, *c, *d) = (end, 0, 0, 0, 0);
        if self.next_row >= end {
            return Ok(());
        }
        let (mut position, mut next_row) = (0, NONE);
        while let Some(entry) = entries.get_mut(position as usize) {
            position += 1;
            model.source.count(Work::Entry, 1);
            match Cursor::of(entry) {
                Cursor::Skip { next } => position = position.max(next),
                Cursor::Link { target, .. } if target >= end => next_row = next_row.min(target),
                Cursor::Link { at, .. } => {
                    let next = self.advance(model, entry, window.cells);
                    next_row = next_row.min(next.ok_or(Fault::storage(at))?);
                }
            }
        }
        self.next_row = next_row;
        if model.uses(Features::SEQUENCE) && self.repeat != NONE {
            self.add_repeats(model, start, entries, window)?;
        }
        Ok(())
    }

    /// Adds an entry's links to the window, and returns its next target, unless a link could not
    /// be read. With no error value to carry, this loop keeps its state in registers.
    #[inline(never)]
    fn advance<S: Source>(
        &self,
        model: &mut Model<S>,
        entry: &mut Entry,
        cells: &mut Cells,
    ) -> Option<u32> {
        let Cursor::Link { mut at, mut target, mut left } = Cursor::of(entry) else { return None };
        let (weight, end) = (self.weight(model, entry).ok()?, self.window_end);
        let mut link = Link::from_bytes(model.source.record(at).ok()?);
        model.source.count(Work::Link, 1);
        while target < end {
            model.source.count(Work::Link, 1);
            if end - target <= LINK_WINDOW as u32 {
                add(cells, target, link.strength().wrapping_mul(weight) >> 16);
            }
            (at, left) = (at.wrapping_add(Link::BYTES as u32), left - 1);
            if left == 0 {
                Cursor::Skip { next: 0 }.save(entry);
                return Some(NONE);
            }
            link = Link::from_bytes(model.source.record(at).ok()?);
            target += u32::from(link.gap);
        }
        Cursor::Link { at, target, left }.save(entry);
        Some(target)
    }

    /// Puts the cursor of each entry whose links count on its first link.
    #[inline(never)]
    fn rewind<S: Source>(
        &mut self,
        model: &mut Model<S>,
        entries: &mut [Entry],
    ) -> Result<(), Fault> {
        (self.next_row, self.repeat) = (0, if self.repeat == NONE { NONE } else { 0 });
        // Most of a long history has faded away for the links, which one comparison tells.
        let mut faded = usize::MAX;
        if model.uses(Features::SEQUENCE) {
            faded = fades(model)?.iter().rposition(|&fade| fade > 0).map_or(0, |last| last + 1);
        }
        let has_faded =
            |entry: &Entry| usize::from(entry.input.fading_bucket()) >= faded && entry.is_liked();
        model.source.count(Work::Entry, entries.len());
        let (mut next, mut earlier) = (NONE, entries.len());
        loop {
            let unseen = entries.get(..earlier).unwrap_or_default();
            let found = unseen.iter().rposition(|entry| !has_faded(entry));
            let mut cursor = Cursor::Skip { next };
            if let Some(entry) = found.and_then(|found| entries.get(found)) {
                earlier = found.unwrap_or(0);
                if self.weight(model, entry)? == 0 {
                    continue;
                }
                model.source.count(Work::Link, 5);
                let Model { source, layout, .. } = model;
                let (at, left @ 1..) = ragged::element(source, layout, Section::Links, entry.row)?
                else {
                    continue;
                };
                let target = Link::from_bytes(source.record(at)?).gap.into();
                cursor = Cursor::Link { at, target, left };
            }
            let after = found.map_or(0, |found| found + 1);
            if let Some(entry) = entries.get_mut(after).filter(|_| after as u32 != next) {
                Cursor::Skip { next }.save(entry);
            }
            let Some(entry) = found.and_then(|found| entries.get_mut(found)) else { return Ok(()) };
            cursor.save(entry);
            next = earlier as u32;
        }
    }

    /// What an entry's links are multiplied by, in 65,536ths.
    #[inline(always)]
    fn weight<S: Source>(&self, model: &mut Model<S>, entry: &Entry) -> Result<i32, Fault> {
        if !entry.is_liked() {
            return Ok(-256 * i32::from(entry.level() * WEIGHT_PER_LEVEL));
        } else if !model.uses(Features::SEQUENCE) {
            return Ok(ONE);
        }
        Ok(i32::from(at(fades(model)?, entry.input.fading_bucket().into())) * self.fade_unit)
    }

    /// Adds the repeat term of each liked entry in the window.
    fn add_repeats<S: Source>(
        &mut self,
        model: &mut Model<S>,
        start: u32,
        entries: &[Entry],
        window: &mut Window<'_>,
    ) -> Result<(), Fault> {
        while let Some(entry) = entries.get(self.repeat as usize) {
            if entry.row >= self.window_end {
                self.next_row = self.next_row.min(entry.row);
                break;
            }
            self.repeat += 1;
            if entry.row < start || !entry.is_liked() {
                continue;
            }
            model.source.count(Work::Link, 12);
            let total = self.repeat_term(model, entry, window.query)?;
            add(window.cells, entry.row, total);
        }
        Ok(())
    }

    /// An entry's repeat term, less the part of its dot product that it does not keep.
    fn repeat_term<S: Source>(
        &self,
        model: &mut Model<S>,
        entry: &Entry,
        query: &[Group],
    ) -> Result<i32, Fault> {
        let section = model.layout.span(Section::Repeats);
        let cell = usize::from(entry.level()) * BUCKETS
            + buckets::of_age(entry.age.saturating_sub(self.newest).into());
        let span = sequence::BY_SPAN + 2 * u32::from(self.span);
        let mut terms = [2 * cell as u32, span, sequence::HABIT_UNIT, sequence::TASTE_SHARE]
            .map(|offset| (offset, 0));
        for (offset, term) in &mut terms {
            *term = i16::from_le_bytes(*model.source.record(section.start + *offset)?).into();
        }
        let [own, by_span, habit_unit, share]: [i32; 4] = terms.map(|(_, term)| term);
        let mut total = own + by_span;
        if section.len > sequence::HABITS {
            let &[habit] = model.source.record(section.start + sequence::HABITS + entry.row)?;
            total += habit_unit * i32::from(habit as i8);
        }

        let (table, bits) = (model.item_table(), model.bits());
        let (front, tail) = query.split_at_checked(1).ok_or(MALFORMED)?;
        let sum = model.dot(bits, table.front(bits, entry.row), front, self.correction)?;
        let sum = model.dot(bits, table.tail(entry.row), tail, sum)?;
        let dot = sum.wrapping_mul(model.row_record(&table, entry.row)?.scale.into());
        let lost = (dot >> 8).wrapping_mul(256 - share);
        Ok(total.wrapping_sub(lost.checked_div(self.factor).unwrap_or(0)))
    }
}

/// What remains of an order-aware model's links in each fading bucket.
#[inline(always)]
fn fades<S: Source>(model: &mut Model<S>) -> Result<&sequence::Fades, Fault> {
    model.source.record(model.layout.span(Section::Sequence).start + sequence::LINK_FADES)
}
