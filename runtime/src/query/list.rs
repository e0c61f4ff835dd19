//! The best N so far, kept in order in the caller's list.

use crate::query::score::NEVER;

/// An item and its score.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Scored {
    /// The item's row in the model that scored it.
    pub row: u32,
    /// Higher is better. Its meaning depends on the question: see [`Answer`].
    pub score: f32,
}

#[cfg(feature = "owner")]
#[allow(unsafe_code, reason = "an owner's state keeps these in the caller's bytes")]
const _: () = {
    // SAFETY: its fields are plain numbers, so all zeros is a value.
    unsafe impl bytemuck::Zeroable for Scored {}
    // SAFETY: it is `repr(C)` without padding, and any bits are a value of each field.
    unsafe impl bytemuck::Pod for Scored {}
};

impl Scored {
    /// For initialising an array.
    pub const EMPTY: Self = Self { row: 0, score: 0.0 };

    /// During a scan the float's bits hold the integer score, which saves a second array.
    fn raw(&self) -> i32 {
        self.score.to_bits() as i32
    }

    /// Whether a row with this integer score comes before it.
    #[inline(always)]
    pub(super) fn gives_way_to(&self, row: u32, score: i32) -> bool {
        // The rows are crossed over, since of equal scores the lower row wins.
        let key = |score: i32, row: u32| i64::from(score) << 32 | i64::from(row);
        key(self.raw(), row) < key(score, self.row)
    }
}

/// A finished list.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Answer<'a> {
    /// Best first, and of equal scores the lower row first. It is shorter than the caller's list
    /// when too few items are allowed. Scores are the model's, before any final activation, or
    /// similarities of at most 1. They include any novelty and boosts.
    pub items: &'a [Scored],
    /// The model had nothing to go on, so these are the most popular items, scored by popularity.
    pub popular: bool,
}

/// How much of a list is filled, and the score to beat.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Best {
    pub len: usize,
    pub threshold: i32,
}

impl Best {
    pub fn new(list: &[Scored]) -> Self {
        Self { len: 0, threshold: if list.is_empty() { i32::MAX } else { NEVER } }
    }

    /// Inserts a row that beat the threshold, and drops the item at `vacated`. If that is `len`, the
    /// list grows or else drops its last.
    #[inline(always)]
    pub fn insert(&mut self, list: &mut [Scored], vacated: usize, row: u32, score: i32) {
        let end = list.len().min(vacated + 1);
        self.len = self.len.max(end);
        let mut slots = list.get_mut(..end).unwrap_or_default().iter_mut().rev();
        let Some(mut free) = slots.next() else { return };
        for above in slots.take_while(|above| above.gives_way_to(row, score)) {
            (*free, free) = (*above, above);
        }
        *free = Scored { row, score: f32::from_bits(score as u32) };
        if let (true, Some(last)) = (self.len == list.len(), list.last()) {
            self.threshold = last.raw();
        }
    }

    /// Turns the integer scores into their values.
    pub fn close(&self, list: &mut [Scored], unit: f32) {
        list.iter_mut().take(self.len).for_each(|item| item.score = item.raw() as f32 * unit);
    }
}
