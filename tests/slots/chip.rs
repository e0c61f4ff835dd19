//! A flash that holds its user to every rule of [`NorFlash`], and whose power can fail.
#![allow(dead_code, reason = "several test programs compile it, and each uses a part")]

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};
use rand::{RngExt, SeedableRng};
use std::ops::Range;

/// What becomes of the bytes that an operation was changing when the power failed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tear {
    Untouched,
    FirstHalf,
    LastHalf,
    SomeBits,
    /// Noise after the first 1 KB. An erase then spares a record, and enough of its model to reopen.
    AllButTheStart,
    Noise,
    Finished,
    /// Their error-correcting code is wrong, so reads fail until they are erased.
    Unreadable,
    /// The same after the first 32 bytes, which spares a record.
    UnreadableButTheStart,
}

impl Tear {
    pub const ALL: [Self; 9] = [
        Self::Untouched,
        Self::FirstHalf,
        Self::LastHalf,
        Self::SomeBits,
        Self::AllButTheStart,
        Self::Noise,
        Self::Finished,
        Self::Unreadable,
        Self::UnreadableButTheStart,
    ];

    pub fn needs_ecc(self) -> bool {
        matches!(self, Self::Unreadable | Self::UnreadableButTheStart)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    /// Wholly erased, and not written since.
    Writable,
    Written,
    Unreadable,
}

#[derive(Clone)]
pub struct Chip<const WORD: usize, const SECTOR: usize> {
    pub bytes: Vec<u8>,
    pub cells: Vec<Cell>,
    /// The bytes that its user may change.
    pub allowed: Range<u32>,
    /// The writes and erases so far.
    pub operations: usize,
    /// The operation during which the power fails.
    pub cut: Option<(usize, Tear)>,
    /// Reports success and changes nothing.
    pub worn: bool,
    /// How many of the next reads fail.
    pub failing_reads: usize,
    /// The bytes of the last operation, if that was a write.
    pub last_write: Range<usize>,
}

impl<const WORD: usize, const SECTOR: usize> Chip<WORD, SECTOR> {
    /// Where the slots start. One sector before them and one after are not theirs.
    pub const START: u32 = SECTOR as u32;
    pub const SLOT: u32 = 12288_usize.next_multiple_of(SECTOR) as u32;

    pub fn new() -> Self {
        let chip = Self::holding(vec![0; 2 * (Self::START + Self::SLOT) as usize]);
        Self { allowed: Self::START..Self::START + 2 * Self::SLOT, ..chip }
    }

    /// Any byte that reads as erased is taken to be.
    pub fn holding(bytes: Vec<u8>) -> Self {
        let cell = |&byte| if byte == 0xFF { Cell::Writable } else { Cell::Written };
        Self {
            cells: bytes.iter().map(cell).collect(),
            allowed: 0..bytes.len() as u32,
            bytes,
            operations: 0,
            cut: None,
            worn: false,
            failing_reads: 0,
            last_write: 0..0,
        }
    }

    fn change(&mut self, at: u32, to: &[u8], erases: bool) -> Result<(), NorFlashErrorKind> {
        let end = at + to.len() as u32;
        assert!(at >= self.allowed.start && end <= self.allowed.end, "outside the slots");
        assert!(self.cut.is_none_or(|(at, _)| self.operations <= at), "went on after an error");
        let tear = self.cut.filter(|cut| cut.0 == self.operations).map(|cut| cut.1);
        let mut random = rand::rngs::SmallRng::seed_from_u64(self.operations as u64);
        self.operations += 1;
        self.last_write = if erases { 0..0 } else { at as usize..end as usize };
        for (k, &new) in to.iter().enumerate().filter(|_| !self.worn) {
            let (place, early) = (at as usize + k, k < to.len() / 2);
            let (old, cell) = (self.bytes[place], &mut self.cells[place]);
            assert!(erases || *cell == Cell::Writable, "byte {place} is written without an erase");
            *cell = match tear {
                None if erases => Cell::Writable,
                Some(Tear::Unreadable) => Cell::Unreadable,
                Some(Tear::UnreadableButTheStart) if k >= 32 => Cell::Unreadable,
                _ if *cell == Cell::Unreadable => Cell::Unreadable,
                _ => Cell::Written,
            };
            self.bytes[place] = match tear {
                None | Some(Tear::Finished) => new,
                Some(Tear::FirstHalf) if early => new,
                Some(Tear::LastHalf) if !early => new,
                Some(Tear::SomeBits) => old ^ ((old ^ new) & random.random::<u8>()),
                Some(Tear::AllButTheStart) if k >= 1024 => random.random(),
                Some(Tear::Noise) => random.random(),
                Some(_) => old,
            };
        }
        tear.map_or(Ok(()), |_| Err(NorFlashErrorKind::Other))
    }
}

impl<const WORD: usize, const SECTOR: usize> ErrorType for Chip<WORD, SECTOR> {
    type Error = NorFlashErrorKind;
}

impl<const WORD: usize, const SECTOR: usize> Chip<WORD, SECTOR> {
    /// Reads at any alignment.
    pub fn copy(&mut self, at: u32, bytes: &mut [u8]) -> Result<(), NorFlashErrorKind> {
        let places = at as usize..at as usize + bytes.len();
        if self.failing_reads > 0 || self.cells[places.clone()].contains(&Cell::Unreadable) {
            self.failing_reads = self.failing_reads.saturating_sub(1);
            return Err(NorFlashErrorKind::Other);
        }
        bytes.copy_from_slice(&self.bytes[places]);
        Ok(())
    }
}

impl<const WORD: usize, const SECTOR: usize> ReadNorFlash for Chip<WORD, SECTOR> {
    const READ_SIZE: usize = WORD;

    fn capacity(&self) -> usize {
        self.bytes.len()
    }

    fn read(&mut self, at: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, at, bytes.len()).unwrap();
        self.copy(at, bytes)
    }
}

impl<const WORD: usize, const SECTOR: usize> NorFlash for Chip<WORD, SECTOR> {
    const WRITE_SIZE: usize = WORD;
    const ERASE_SIZE: usize = SECTOR;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to).unwrap();
        self.change(from, &vec![0xFF; (to - from) as usize], true)
    }

    fn write(&mut self, at: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, at, bytes.len()).unwrap();
        self.change(at, bytes, false)
    }
}
