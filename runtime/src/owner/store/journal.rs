//! The frames that follow a slot's state, one for each save.
//!
//! A frame is a `u16` length, the CRC-32 of that many bytes, and those bytes, which are
//! [`Change`]s. It is padded to whole writes. The first frame that is not whole ends the journal.

use core::ops::Range;

use pocketrec_formats::history::max_entry_bytes;
use pocketrec_formats::owner::Change;
use pocketrec_formats::{Checksum, MAX_TEXT};

use super::StoreError;
use super::flash::{Flash, Outcome, Region};
use super::slot::Held;
use crate::error::MALFORMED;
use crate::{Error, Owner};

const FRAME_HEAD: u32 = 6;
const LONGEST_CHANGE: usize = 1 + max_entry_bytes(MAX_TEXT);

impl<F: Flash> Region<F> {
    pub(super) fn first_frame(&self, (slot, header): Held) -> u32 {
        self.state_at(slot) + self.padded(header.state_bytes)
    }

    /// The checksum of some bytes, if they can be read.
    pub(super) fn checksum(&mut self, range: Range<u32>) -> Outcome<Option<u32>, F> {
        let mut checksum = Checksum::default();
        Ok(self.scan(range, &mut |piece| checksum.update(piece))?.then(|| checksum.value()))
    }

    /// Where the changes of the frame at `address` lie, if a whole one is there.
    fn frame(&mut self, slot: u32, address: u32) -> Outcome<Option<Range<u32>>, F> {
        let (mut head, start, end) = ([0; 6], address + FRAME_HEAD, slot + self.slot_bytes);
        if start > end || !self.read(address, &mut head)? {
            return Ok(None);
        }
        let [low, high, checksum @ ..] = head;
        let changes = start..start + u32::from(u16::from_le_bytes([low, high]));
        let is_whole = !changes.is_empty()
            && changes.end <= end
            && self.checksum(changes.clone())? == Some(u32::from_le_bytes(checksum));
        Ok(is_whole.then_some(changes))
    }

    /// Goes through a slot's frames, applies them to any owner, and returns where they end.
    pub(super) fn replay(
        &mut self,
        held: Held,
        mut owner: Option<&mut Owner<'_>>,
    ) -> Outcome<u32, F> {
        let (mut address, mut window) = (self.first_frame(held), [0; LONGEST_CHANGE]);
        while let Some(mut changes) = self.frame(held.0, address)? {
            address += self.padded(changes.end - address);
            while let Some(owner) = owner.as_mut().filter(|_| !changes.is_empty()) {
                let bytes = window.get_mut(..changes.len().min(LONGEST_CHANGE)).unwrap_or_default();
                if !self.read(changes.start, bytes)? {
                    return Err(StoreError::NotKept);
                }
                let mut rest = &*bytes;
                while let Some(change) = take_whole(&mut rest) {
                    owner.replay(change)?;
                }
                if rest.len() == bytes.len() {
                    return Err(Error::from(MALFORMED).into());
                }
                changes.start += (bytes.len() - rest.len()) as u32;
            }
        }
        Ok(address)
    }

    /// Writes a frame at `address` and returns its end, unless there is no blank room for it.
    pub(super) fn append(
        &mut self,
        slot: u32,
        address: u32,
        changes: &[u8],
    ) -> Outcome<Option<u32>, F> {
        let Ok(len) = u16::try_from(changes.len()) else { return Ok(None) };
        let end = address + self.padded(FRAME_HEAD + u32::from(len));
        if end > slot + self.slot_bytes || !self.is_blank(address..end)? {
            return Ok(None);
        }
        let mut checksum = Checksum::default();
        checksum.update(changes);
        match self.write(address, &[&len.to_le_bytes(), &checksum.value().to_le_bytes(), changes]) {
            Err(StoreError::NotKept) => Ok(None),
            outcome => outcome.map(|()| Some(end)),
        }
    }
}

/// Moves past a change only if all of it is there.
fn take_whole<'a>(bytes: &mut &'a [u8]) -> Option<Change<'a>> {
    let mut rest = *bytes;
    Change::take(&mut rest).inspect(|_| *bytes = rest)
}
