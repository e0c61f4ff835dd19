//! How an owner's state divides the caller's memory.

use pocketrec_formats::MAX_HISTORY;
use pocketrec_formats::owner::{Mark, Summary};

use super::{Journal, Marks, Owner};
use crate::error::too_small;
use crate::{Entry, Error, History, Resolved, Scored, history_bytes, seen_bytes};

/// How much an [`Owner`] holds. Start from [`OwnerSize::new`], and change what you need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct OwnerSize {
    /// The items in the history.
    pub history: usize,
    /// The longest id.
    pub id_bytes: usize,
    /// The items that have left the history and are still kept out of lists: see
    /// [`seen_bytes`](crate::seen_bytes).
    pub evicted: usize,
    /// The items that are remembered as shown. One page holds half as many at most, and the pages
    /// of one visit this many at most.
    pub shown: usize,
    /// The encoder's sums that are kept between queries: see [`Resolved::new`].
    pub sum_words: usize,
}

/// The bytes that are lost in finding a word's boundary.
const ALIGNMENT: usize = align_of::<Entry>() - 1;

impl OwnerSize {
    /// A history of so many ids, twice as many evicted ones, 60 shown items, and no kept sums.
    pub const fn new(history: usize, id_bytes: usize) -> Self {
        Self { history, id_bytes, evicted: history.saturating_mul(2), shown: 60, sum_words: 0 }
    }

    /// The memory that [`Owner::new`] needs. It may start at any address.
    pub const fn bytes(&self) -> usize {
        let [entries, sums, list, marks, journal, history] = self.parts();
        (ALIGNMENT.saturating_add(entries).saturating_add(sums).saturating_add(list))
            .saturating_add(marks.saturating_add(journal).saturating_add(history))
    }

    /// The most that [`Owner::save`] writes.
    pub const fn saved_bytes(&self) -> usize {
        let [.., marks, _, history] = self.parts();
        (pocketrec_formats::Head::BYTES + Summary::BYTES)
            .saturating_add(marks)
            .saturating_add(history)
    }

    const fn parts(&self) -> [usize; 6] {
        let page = self.shown / 2;
        [
            self.history.saturating_mul(size_of::<Entry>()),
            self.sum_words.saturating_mul(size_of::<i32>()),
            page.saturating_mul(size_of::<Scored>()),
            self.shown.saturating_mul(Mark::BYTES),
            // A page of items that were never shown before, its visit, and an interaction.
            page.saturating_mul(7).saturating_add(self.id_bytes).saturating_add(16),
            history_bytes(self.history, self.id_bytes).saturating_add(seen_bytes(self.evicted)),
        ]
    }
}

impl<'a> Owner<'a> {
    /// An owner who has done nothing yet, in [`OwnerSize::bytes`] of the caller's memory.
    pub fn new(memory: &'a mut [u8], size: OwnerSize) -> Result<Self, Error> {
        if !(1..=MAX_HISTORY).contains(&size.history) {
            return Err(Error::HistoryTooLong { capacity: size.history.min(MAX_HISTORY) as u32 });
        }
        let too_small = too_small(size.bytes(), memory.len());
        let memory = memory.get_mut(..size.bytes()).ok_or(too_small)?;
        memory.fill(0);
        let skipped = memory.as_ptr().addr().wrapping_neg() & ALIGNMENT;
        let mut rest = memory.get_mut(skipped..).ok_or(too_small)?;
        let mut take = |len| rest.split_off_mut(..len).unwrap_or_default();
        let [entries, sums, list, marks, journal, history] = size.parts();
        Ok(Self {
            resolved: Resolved::new(cast(take(entries)), cast(take(sums))),
            saved_bytes: u32::try_from(size.saved_bytes()).unwrap_or(u32::MAX),
            list: cast(take(list)),
            marks: Marks::new(cast(take(marks))),
            journal: Journal::new(take(journal)),
            history: History::with_seen(take(history), size.history, seen_bytes(size.evicted))?,
        })
    }
}

fn cast<T: bytemuck::Pod>(bytes: &mut [u8]) -> &mut [T] {
    bytemuck::try_cast_slice_mut(bytes).unwrap_or_default()
}
