//! Reads a history from its newest entry back, although entries can only be decoded forwards.

use pocketrec_formats::history::split_entry;

use crate::{History, Interaction};

/// How many entries' places one pass over the history notes.
const NOTED: usize = 16;

/// A place in a history. It borrows nothing, so the owner's other parts stay free to change.
pub struct Backwards {
    /// The entries that are still to come.
    left: usize,
    /// Where each of the last few of them starts, by its number modulo [`NOTED`].
    starts: [u32; NOTED],
    noted: usize,
}

impl Backwards {
    pub fn new(history: &History<&mut [u8]>) -> Self {
        Self { left: history.len(), starts: [0; NOTED], noted: 0 }
    }

    /// The entry before the last one that this gave.
    #[inline(never)]
    pub fn next<'a>(&mut self, history: &'a History<&mut [u8]>) -> Option<Interaction<&'a str>> {
        let entries = history.contents().entries;
        if self.noted == 0 {
            let mut rest = entries;
            for number in 0..self.left {
                *self.starts.get_mut(number % NOTED)? = (entries.len() - rest.len()) as u32;
                split_entry(&mut rest)?;
            }
            self.noted = NOTED;
        }
        (self.left, self.noted) = (self.left.checked_sub(1)?, self.noted - 1);
        Interaction::take(&mut entries.get(*self.starts.get(self.left % NOTED)? as usize..)?)
    }
}

/// The entries, newest first.
pub fn newest_first<'a>(
    history: &'a History<&mut [u8]>,
) -> impl Iterator<Item = Interaction<&'a str>> {
    let mut cursor = Backwards::new(history);
    core::iter::from_fn(move || cursor.next(history))
}
