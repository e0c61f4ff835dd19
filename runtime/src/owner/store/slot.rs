//! The records at the start of a slot. Each is little-endian words, padded to whole writes.
//!
//! | Record | Written | Holds |
//! | --- | --- | --- |
//! | Wear | After each erase, so it shows that the erase finished | The erases so far, and their complement |
//! | Header | Last, so it shows that the state is whole | `PRST`, version 1, the [`Header`]'s fields, and a CRC-32 of those |
//! | State | | What [`Owner::save`](crate::Owner::save) gives |
//!
//! The [frames](super::journal) follow.

use pocketrec_formats::{Checksum, FormatError};

use super::flash::{Flash, Outcome, Region};
use crate::Error;

const MAGIC: u32 = u32::from_le_bytes(*b"PRST");
const VERSION: u32 = 1;
const WEAR_BYTES: u32 = 8;
const HEADER_WORDS: usize = 7;

/// Says whose state a slot holds.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub profile: u32,
    /// Of two slots with one profile, that with the higher number counts.
    pub sequence: u32,
    /// The state's length, or 0 for a profile that is being erased.
    pub state_bytes: u32,
    /// The checksum in the state's head.
    pub state_checksum: u32,
}

/// A slot's address, and its header.
pub(super) type Held = (u32, Header);

fn sealed(mut words: [u32; HEADER_WORDS]) -> [[u8; 4]; HEADER_WORDS] {
    let ([checked @ .., last], mut checksum) = (&mut words, Checksum::default());
    checked.iter().for_each(|word| checksum.update(&word.to_le_bytes()));
    *last = checksum.value();
    words.map(u32::to_le_bytes)
}

impl<F: Flash> Region<F> {
    fn header_at(&self, slot: u32) -> u32 {
        slot + self.padded(WEAR_BYTES)
    }

    pub(super) fn state_at(&self, slot: u32) -> u32 {
        self.header_at(slot) + self.padded(4 * HEADER_WORDS as u32)
    }

    /// How often a slot has been erased, if its last erase finished.
    #[inline(never)]
    pub(super) fn wear(&mut self, slot: u32) -> Outcome<Option<u32>, F> {
        let mut words = [0u32; 2];
        let readable = self.read(slot, bytemuck::bytes_of_mut(&mut words))?;
        let [erases, complement] = words.map(u32::from_le);
        Ok((readable && erases == !complement).then_some(erases))
    }

    /// A slot's header, if it has one. One from a later release is an error, so nothing erases it.
    #[inline(never)]
    pub(super) fn header(&mut self, slot: u32) -> Outcome<Option<Header>, F> {
        let mut bytes = [[0; 4]; HEADER_WORDS];
        let readable = self.read(self.header_at(slot), bytes.as_flattened_mut())?;
        let words = bytes.map(u32::from_le_bytes);
        let [magic, version, profile, sequence, state_bytes, state_checksum, _] = words;
        if !readable || magic != MAGIC || sealed(words) != bytes {
            return Ok(None);
        } else if version != VERSION {
            return Err(Error::from(FormatError::Version { found: version }).into());
        } else if state_bytes > self.slot_bytes - self.state_at(0) {
            return Err(super::StoreError::Geometry);
        }
        Ok(Some(Header { profile, sequence, state_bytes, state_checksum }))
    }

    pub(super) fn write_header(&mut self, slot: u32, header: Header) -> Outcome<(), F> {
        let Header { profile, sequence, state_bytes, state_checksum } = header;
        let bytes = sealed([MAGIC, VERSION, profile, sequence, state_bytes, state_checksum, 0]);
        self.write(self.header_at(slot), &[bytes.as_flattened()])
    }

    /// Whether a slot is ready to be written.
    pub(super) fn is_free(&mut self, slot: u32) -> Outcome<bool, F> {
        Ok(self.wear(slot)?.is_some()
            && self.is_blank(self.header_at(slot)..slot + self.slot_bytes)?)
    }

    /// Erases a slot. One that has lost its count is taken to be as worn as the worst.
    pub(super) fn free(&mut self, slot: u32) -> Outcome<(), F> {
        let mut worst = 0;
        for other in self.all_slots() {
            worst = worst.max(self.wear(other)?.unwrap_or(0));
        }
        let erases = self.wear(slot)?.map_or(worst, |erases| erases.saturating_add(1));
        self.erase_sectors(slot)?;
        self.write(slot, &[&erases.to_le_bytes(), &(!erases).to_le_bytes()])
    }
}
