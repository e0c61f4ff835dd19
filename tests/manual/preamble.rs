//! What the pages' Rust takes for granted: an open model, and a device around it.
#![allow(unused)]

mod model;

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use pocketrec_runtime::*;

/// A NOR flash.
#[derive(Debug)]
struct Driver(Vec<u8>);

impl ErrorType for Driver {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Driver {
    const READ_SIZE: usize = 4;

    fn read(&mut self, at: u32, out: &mut [u8]) -> Result<(), Self::Error> {
        out.copy_from_slice(&self.0[at as usize..][..out.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.0.len()
    }
}

impl NorFlash for Driver {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 4096;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        self.0[from as usize..to as usize].fill(0xff);
        Ok(())
    }

    fn write(&mut self, at: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        self.0[at as usize..].iter_mut().zip(bytes).for_each(|(cell, byte)| *cell &= byte);
        Ok(())
    }
}

/// Delivers the model in packets.
struct Radio(std::slice::Chunks<'static, u8>);

impl Radio {
    fn receive(&mut self) -> Option<&'static [u8]> {
        self.0.next()
    }
}

struct Watchdog;

impl Watchdog {
    fn feed(&self) {}
}

/// Ends the program at any `?` that fails.
#[derive(Debug)]
struct Failure(String);

impl<E: std::fmt::Display> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

fn main() -> Result<(), Failure> {
    let mut model = Model::open(model::MODEL)?;
    let (mut scratch, mut list) = ([0; model::MODEL_SCRATCH_BYTES], [Scored::EMPTY; 10]);
    let (id, promoted_row, sold_out_row) = ("mystery-02", 3, 4);
    let mut driver = Driver(vec![0xff; 1 << 20]);
    let (mut radio, watchdog) = (Radio(model::MODEL.chunks(200)), Watchdog);
    // The page's blocks
    Ok(())
}
