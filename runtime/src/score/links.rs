//! Neighbour links: n^−¼ × the sum of the links from the n liked entries to an item.
//!
//! Each source's links are sorted by target, so a history entry needs only a cursor. They are added
//! up for four blocks at once, which spares three walks over the history in four.

use pocketrec_formats::Section;
use pocketrec_formats::packed::{BLOCK, LINK_WINDOW, Link};

use crate::error::MALFORMED;
use crate::fixed::round;
use crate::source::Records;
use crate::{Entry, Error, Model, Source, ragged};

const BLOCKS: usize = LINK_WINDOW / BLOCK;
/// The most that links add to a score, or take from it.
const LIMIT: i32 = 1 << 29;
/// The target of a cursor that has run out.
const NO_TARGET: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Links {
    /// Strength → score.
    factor: i32,
    /// The most strength that counts.
    limit: i32,
    /// The row after the window; 0 before the first.
    window_end: u32,
}

/// The links' part of the scratch.
struct Window<'a> {
    /// Each row's total strength.
    strengths: &'a mut [i32; LINK_WINDOW],
    /// For each block, a bit for each row that gained strength, and at least the greatest total.
    blocks: &'a mut [[i32; 2]; BLOCKS],
}

impl<'a> Window<'a> {
    fn new(extra: &'a mut [i32]) -> Option<Self> {
        let (strengths, rest) = extra.split_first_chunk_mut()?;
        Some(Self { strengths, blocks: rest.as_chunks_mut().0.first_chunk_mut()? })
    }

    #[inline(always)]
    fn add(&mut self, target: u32, strength: i32) {
        let place = target as usize % LINK_WINDOW;
        if let (Some(total), Some([rows, peak])) =
            (self.strengths.get_mut(place), self.blocks.get_mut(place / BLOCK))
        {
            *total = total.saturating_add(strength);
            if strength > 0 {
                *rows |= 1 << (place % BLOCK);
                *peak = (*total).max(*peak);
            }
        }
    }
}

impl Links {
    pub const NONE: Self = Self { factor: 0, limit: 0, window_end: 0 };

    /// `unit` is the score of strength 1 from a history of one.
    pub fn new(unit: f32, liked: u32) -> Self {
        let damping = libm::sqrtf(libm::sqrtf(liked.max(1) as f32));
        let factor = round(unit / damping).clamp(0, LIMIT);
        Self { factor, limit: LIMIT / factor.max(1), window_end: 0 }
    }

    /// Moves the window to hold `block`, and returns the most that links add to any of its rows.
    #[inline(always)]
    pub fn enter<S: Source>(
        &mut self,
        model: &mut Model<S>,
        block: u32,
        entries: &mut [Entry],
        extra: &mut [i32],
    ) -> Result<i32, Error> {
        let mut window = Window::new(extra).ok_or(MALFORMED)?;
        if block * BLOCK as u32 >= self.window_end {
            self.fill(model, block / BLOCKS as u32 * LINK_WINDOW as u32, entries, &mut window)?;
        }
        let [_, peak] = *window.blocks.get(block as usize % BLOCKS).ok_or(MALFORMED)?;
        Ok(self.scaled(peak))
    }

    /// The rows of the entered block that links may raise.
    #[inline(always)]
    pub fn rows(block: u32, extra: &[i32]) -> u32 {
        extra.get(LINK_WINDOW + 2 * (block as usize % BLOCKS)).map_or(0, |&rows| rows as u32)
    }

    /// What links add to a row of the entered block.
    #[inline(always)]
    pub fn score(&self, row: u32, extra: &[i32]) -> i32 {
        self.scaled(extra.get(row as usize % LINK_WINDOW).copied().unwrap_or(0))
    }

    #[inline(always)]
    fn scaled(&self, strength: i32) -> i32 {
        strength.max(-self.limit).min(self.limit) * self.factor
    }

    #[inline(never)]
    fn fill<S: Source>(
        &mut self,
        model: &mut Model<S>,
        start: u32,
        entries: &mut [Entry],
        window: &mut Window<'_>,
    ) -> Result<(), Error> {
        if self.window_end == 0 {
            entries.iter_mut().try_for_each(|entry| rewind(model, entry))?;
        }
        let end = start + LINK_WINDOW as u32;
        self.window_end = end;
        (*window.strengths, *window.blocks) = ([0; LINK_WINDOW], [[0; 2]; BLOCKS]);
        for entry in entries.iter_mut().filter(|entry| entry.link_target < end) {
            let (mut at, mut target, mut left) =
                (entry.next_link, entry.link_target, entry.links_left);
            let mut link = Link::from_bytes(model.source.record(at)?);
            while target < end {
                if target >= start {
                    window.add(target, link.strength());
                }
                (at, left) = (at + Link::BYTES as u32, left - 1);
                if left == 0 {
                    target = NO_TARGET;
                } else {
                    link = Link::from_bytes(model.source.record(at)?);
                    target += u32::from(link.gap);
                }
            }
            (entry.next_link, entry.link_target, entry.links_left) = (at, target, left);
        }
        Ok(())
    }
}

/// Puts an entry's cursor on its first link.
fn rewind<S: Source>(model: &mut Model<S>, entry: &mut Entry) -> Result<(), Error> {
    entry.link_target = NO_TARGET;
    if entry.is_liked() {
        (entry.next_link, entry.links_left) =
            ragged::entry(&mut model.source, &model.layout, Section::Links, entry.row)?;
        if entry.links_left > 0 {
            entry.link_target = Link::from_bytes(model.source.record(entry.next_link)?).gap.into();
        }
    }
    Ok(())
}
