//! The store's part of a flash, and reads and writes of any length within it.

use core::ops::Range;

use embedded_storage::nor_flash::NorFlash;

use super::StoreError;
use crate::Nor;
use crate::update::slots::geometry::PAGE;

/// The most bytes in one read.
const PIECE: usize = 64;

/// A driver. Addresses and lengths keep to its [`Sizes`], and buffers are on a 4-byte boundary.
pub trait Flash {
    /// Its error.
    type Error;
    /// Reads up to 64 bytes.
    fn read(&mut self, address: u32, out: &mut [u8]) -> Result<(), Self::Error>;
    /// Writes erased bytes, which lie within one page of 256.
    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Self::Error>;
    /// Erases one sector.
    fn erase(&mut self, sector: Range<u32>) -> Result<(), Self::Error>;
}

impl<F: NorFlash> Flash for Nor<F> {
    type Error = F::Error;

    fn read(&mut self, address: u32, out: &mut [u8]) -> Result<(), F::Error> {
        self.0.read(address, out)
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), F::Error> {
        self.0.write(address, bytes)
    }

    fn erase(&mut self, sector: Range<u32>) -> Result<(), F::Error> {
        self.0.erase(sector.start, sector.end)
    }
}

/// What a driver asks of its callers.
#[derive(Clone, Copy)]
pub struct Sizes {
    /// The fewest bytes in a read.
    pub read: u32,
    /// The fewest bytes in a write.
    pub write: u32,
    /// The bytes in an erase.
    pub sector: u32,
    /// The flash's length.
    pub capacity: usize,
}

pub(super) type Outcome<T, F> = Result<T, StoreError<<F as Flash>::Error>>;

/// A store's slots in a flash that suits them.
#[derive(Clone, Copy)]
pub struct Region<F> {
    pub(super) flash: F,
    start: u32,
    pub(super) slot_bytes: u32,
    pub(super) slots: u32,
    read_bytes: u32,
    /// What each record starts on a multiple of. It is never under 4, so that the layout is the same
    /// through a Rust driver as through C's.
    unit: u32,
    sector_bytes: u32,
}

#[repr(align(4))]
struct Aligned<const N: usize>([u8; N]);

impl<F: Flash> Region<F> {
    /// `slots` slots of `slot_bytes` from `start`.
    pub fn new(
        flash: F,
        sizes: Sizes,
        start: u32,
        slot_bytes: u32,
        slots: u32,
    ) -> Outcome<Self, F> {
        let end = slot_bytes.checked_mul(slots).and_then(|bytes| bytes.checked_add(start));
        let unit = sizes.read.max(sizes.write).max(4);
        let suits = (PIECE as u32).is_multiple_of(sizes.read)
            && (PAGE as u32).is_multiple_of(sizes.write)
            && sizes.sector.is_multiple_of(unit)
            && start.is_multiple_of(sizes.sector)
            && slot_bytes.is_multiple_of(sizes.sector)
            && slot_bytes >= (3 * unit).max(PAGE as u32)
            && slots >= 2
            && end.is_some_and(|end| end as usize <= sizes.capacity && end < u32::MAX << 17);
        let (read_bytes, sector_bytes) = (sizes.read, sizes.sector);
        let region = Self { flash, start, slot_bytes, slots, read_bytes, unit, sector_bytes };
        suits.then_some(region).ok_or(StoreError::Geometry)
    }

    /// The slots' addresses.
    pub(super) fn all_slots(&self) -> impl Iterator<Item = u32> + use<F> {
        let (start, slot_bytes) = (self.start, self.slot_bytes);
        (0..self.slots).map(move |slot| start + slot * slot_bytes)
    }

    /// The room that a record of this length takes.
    pub(super) fn padded(&self, len: u32) -> u32 {
        len.saturating_add(self.unit - 1) & !(self.unit - 1)
    }

    /// Passes the bytes of a range to `take` a piece at a time. `false` if they cannot be read, as
    /// when a power cut has torn a word in a flash with ECC.
    #[inline(never)]
    pub(super) fn scan(
        &mut self,
        range: Range<u32>,
        take: &mut dyn FnMut(&[u8]),
    ) -> Outcome<bool, F> {
        let (mut at, mut piece, spare) = (range.start, Aligned([0; PIECE]), self.read_bytes - 1);
        while at < range.end {
            let start = at & !spare;
            let end = ((range.end + spare) & !spare).min(start + PIECE as u32);
            let piece = piece.0.get_mut(..(end - start) as usize).unwrap_or_default();
            if self.flash.read(start, piece).is_err() && !self.read_again(start, piece)? {
                return Ok(false);
            }
            let wanted = (at - start) as usize..(range.end.min(end) - start) as usize;
            take(piece.get(wanted).unwrap_or_default());
            at = end;
        }
        Ok(true)
    }

    /// Bytes count as torn only if they fail again just after others could be read. Power cuts never
    /// tear the start of every slot, so if none can be read, the driver is not working.
    fn read_again(&mut self, address: u32, out: &mut [u8]) -> Outcome<bool, F> {
        let mut probe = Aligned([0; PIECE]);
        let probe = probe.0.get_mut(..self.read_bytes as usize).unwrap_or_default();
        for _ in 0..2 {
            let probed = self.flash.read(self.start, probe);
            (self.all_slots().skip(1))
                .fold(probed, |probed, slot| probed.or_else(|_| self.flash.read(slot, probe)))
                .map_err(StoreError::Flash)?;
            if self.flash.read(address, out).is_ok() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Fills `out`, unless the bytes cannot be read.
    #[inline(never)]
    pub(super) fn read(&mut self, address: u32, out: &mut [u8]) -> Outcome<bool, F> {
        let (end, mut out) = (address + out.len() as u32, out.iter_mut());
        self.scan(address..end, &mut |piece| {
            piece.iter().zip(out.by_ref()).for_each(|(from, to)| *to = *from);
        })
    }

    pub(super) fn is_blank(&mut self, range: Range<u32>) -> Outcome<bool, F> {
        let mut all = u8::MAX;
        let readable = self.scan(range, &mut |piece| piece.iter().for_each(|byte| all &= byte))?;
        Ok(readable && all == u8::MAX)
    }

    /// Writes one record, made of these parts and padded, and reads it back.
    #[inline(never)]
    pub(super) fn write(&mut self, mut address: u32, parts: &[&[u8]]) -> Outcome<(), F> {
        let len = self.padded(parts.iter().map(|part| part.len() as u32).sum());
        let (end, mut bytes) = (address + len, parts.iter().copied().flatten());
        let mut page = Aligned([0; PAGE]);
        while address < end {
            let len = (PAGE as u32 - address % PAGE as u32).min(end - address);
            let page = page.0.get_mut(..len as usize).unwrap_or_default();
            page.iter_mut().for_each(|byte| *byte = bytes.next().copied().unwrap_or(u8::MAX));
            self.flash.write(address, page).map_err(StoreError::Flash)?;
            let (mut expected, mut is_same) = (page.iter(), true);
            let readable = self.scan(address..address + len, &mut |piece| {
                is_same &= piece.iter().all(|byte| expected.next() == Some(byte));
            })?;
            if !(readable && is_same) {
                return Err(StoreError::NotKept);
            }
            address += len;
        }
        Ok(())
    }

    /// Copies whole records to blank flash.
    pub(super) fn copy(&mut self, mut from: Range<u32>, mut to: u32) -> Outcome<(), F> {
        let mut page = [0; PAGE];
        while !from.is_empty() {
            let page = page.get_mut(..from.len().min(PAGE)).unwrap_or_default();
            if !self.read(from.start, page)? {
                return Err(StoreError::NotKept);
            }
            self.write(to, &[page])?;
            (from.start, to) = (from.start + page.len() as u32, to + page.len() as u32);
        }
        Ok(())
    }

    /// Erases a slot's sectors, its first one first.
    pub(super) fn erase_sectors(&mut self, slot: u32) -> Outcome<(), F> {
        let (mut sector, end) = (slot, slot + self.slot_bytes);
        while sector < end {
            self.flash.erase(sector..sector + self.sector_bytes).map_err(StoreError::Flash)?;
            sector += self.sector_bytes;
        }
        if self.is_blank(slot..end)? { Ok(()) } else { Err(StoreError::NotKept) }
    }
}
