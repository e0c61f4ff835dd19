//! An owner's state as bytes: whole, or as the changes since a store last saved it.

use pocketrec_formats::owner::{Change, Mark, Saved, Summary};
use pocketrec_formats::{FileKind, Head};

use super::{Marks, Owner};
use crate::Error;
use crate::error::too_small;
use crate::history::stored::{Lengths, ReadPart};

/// Names the stored state that a journal's changes follow from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Anchor {
    /// Tells it from the other states that its slot has held.
    pub state: u32,
    /// The slot's address.
    pub slot: u32,
    /// The address at which its last frame ends.
    pub end: u32,
}

/// The changes that a store has not saved yet.
#[derive(Debug)]
pub struct Journal<'a> {
    room: &'a mut [u8],
    len: usize,
    /// `None` when the next save must write the whole state.
    pub anchor: Option<Anchor>,
}

impl<'a> Journal<'a> {
    pub fn new(room: &'a mut [u8]) -> Self {
        Self { room, len: 0, anchor: None }
    }

    pub fn changes(&self) -> &[u8] {
        self.room.get(..self.len).unwrap_or_default()
    }

    /// Applies a change to the marks, and notes it.
    #[inline(never)]
    pub fn commit(&mut self, marks: &mut Marks<'_>, change: Change<'_>) {
        marks.apply(change);
        if self.anchor.is_some() {
            match self.room.get_mut(self.len..).and_then(|free| change.write(free)) {
                Some(len) => self.len += len,
                None => self.abandon(),
            }
        }
    }

    /// Wipes the changes. The next save writes the whole state, and erases the one before.
    pub fn abandon(&mut self) {
        self.room.iter_mut().take(self.len).for_each(|byte| *byte = 0);
        (self.len, self.anchor) = (0, None);
    }
}

impl Owner<'_> {
    /// Writes the whole state at the start of `out`, with a checksum, and returns that part. It
    /// takes [`OwnerSize::saved_bytes`](crate::OwnerSize::saved_bytes) at most.
    pub fn save<'out>(&self, out: &'out mut [u8]) -> Result<&'out [u8], Error> {
        let summary = self.summary();
        let len = summary.file_bytes() as usize;
        let too_small = too_small(len, out.len());
        let out = out.get_mut(..len).ok_or(too_small)?;
        let mut room = out.iter_mut().skip(Head::BYTES);
        for part in self.parts(&summary.to_bytes()) {
            part.iter().zip(room.by_ref()).for_each(|(from, to)| *to = *from);
        }
        Head::seal(FileKind::Owner, out)?;
        Ok(out)
    }

    /// Replaces the state with a saved one, or with a saved [`History`](crate::History) of any
    /// release. Bytes after it are ignored. On an error, which includes a history that does not fit
    /// whole, the state stays as it was.
    pub fn restore(&mut self, saved: &[u8]) -> Result<(), Error> {
        let Saved { summary, marks, history } = Saved::open(saved)?;
        let parts = [marks, history.entries, history.seen];
        self.load(summary, &mut |mut offset, out| {
            for part in parts {
                let rest = part.get(offset..).unwrap_or_default();
                if !rest.is_empty() {
                    out.iter_mut().zip(rest).for_each(|(to, from)| *to = *from);
                    break;
                }
                offset -= part.len();
            }
            Ok(())
        })
    }

    /// Makes a change that a store has kept.
    pub(super) fn replay(&mut self, change: Change<'_>) -> Result<(), Error> {
        match change {
            Change::Recorded(interaction) => self.history.record(interaction)?,
            Change::Cleared => self.history.erase(),
            Change::Visit { .. } | Change::Shown { .. } => {}
        }
        self.marks.apply(change);
        Ok(())
    }

    pub(super) fn summary(&self) -> Summary {
        let Marks { len, stamp, day, idle_rounds, counts, .. } = self.marks;
        let contents = self.history.contents();
        Summary {
            stamp,
            day,
            idle_rounds,
            marks: len as u32,
            entries: contents.count as u32,
            entry_bytes: contents.entries.len() as u32,
            seen_bytes: contents.seen.len() as u32,
            counts,
        }
    }

    /// The saved state after its head.
    pub(super) fn parts<'s>(&'s self, summary: &'s [u8; Summary::BYTES]) -> [&'s [u8]; 4] {
        let contents = self.history.contents();
        [summary, bytemuck::cast_slice(self.marks.all()), contents.entries, contents.seen]
    }

    /// Takes in a saved state. `read` copies out one of its parts, from an offset after the summary.
    /// Marks that there is no room for are dropped.
    pub(super) fn load(&mut self, summary: Summary, read: &mut ReadPart<'_>) -> Result<(), Error> {
        let lengths = Lengths {
            count: summary.entries as usize,
            entries: summary.entry_bytes as usize,
            seen: summary.seen_bytes as usize,
        };
        self.history.fits(lengths)?;
        self.erase();
        let start = summary.marks as usize * Mark::BYTES;
        self.history.load(lengths, &mut |offset, out| read(start + offset, out))?;
        let marks = &mut self.marks;
        let len = marks.room.len().min(summary.marks as usize);
        read(0, bytemuck::cast_slice_mut(marks.room.get_mut(..len).unwrap_or_default()))?;
        (marks.len, marks.stamp, marks.day) = (len, summary.stamp, summary.day);
        marks.drop_disorder();
        (marks.idle_rounds, marks.counts) = (summary.idle_rounds, summary.counts);
        Ok(())
    }
}
