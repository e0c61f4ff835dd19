//! A stand-in for a flash driver, kept in the host's file `flash` so that it outlasts a restart.
//!
//! If the file `cut` has n bytes, the power fails half-way through the next write or erase after n.

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use semihosting::fs::File;
use semihosting::io::{self, Read, Seek, SeekFrom, Write};

pub const BYTES: usize = 64 * 1024;
const SECTOR: usize = 4096;

pub struct Flash {
    file: File,
    operations_left: u64,
}

impl Flash {
    pub fn open() -> Self {
        if File::open(c"flash").is_err() {
            File::create(c"flash").and_then(|mut new| new.write_all(&[0xFF; BYTES])).unwrap();
        }
        let cut = File::open(c"cut").and_then(|cut| cut.metadata());
        Self {
            file: File::options().read(true).write(true).open(c"flash").unwrap(),
            operations_left: cut.map_or(u64::MAX, |cut| cut.len()),
        }
    }

    fn at(
        &mut self,
        address: u32,
        work: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<(), NorFlashErrorKind> {
        let placed = self.file.seek(SeekFrom::Start(address.into()));
        placed.and_then(|_| work(&mut self.file)).map_err(|_| NorFlashErrorKind::Other)
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn capacity(&self) -> usize {
        BYTES
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.at(address, |file| file.read_exact(bytes))
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = SECTOR;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        (from..to).step_by(SECTOR).try_for_each(|sector| self.write(sector, &[0xFF; SECTOR]))
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        if self.operations_left == 0 {
            self.at(address, |file| file.write_all(&bytes[..bytes.len() / 2]))?;
            semihosting::process::exit(3);
        }
        self.operations_left -= 1;
        self.at(address, |file| file.write_all(bytes))
    }
}
