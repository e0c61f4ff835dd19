//! The C API's slots, through `tests/c/slots.c` as a shared library.
#![allow(unsafe_code)]

use crate::chip::Chip;
use crate::{Api, Outcome, stamp_of};
use embedded_storage::nor_flash::{NorFlash, NorFlashErrorKind};
use libloading::{Library, Symbol};
use pocketrec_harness::programs::Platform;
use pocketrec_runtime::{Error, FormatError, SlotError};
use std::ffi::{CStr, c_char};
use std::{ptr, slice, sync::LazyLock};

pub struct C {
    /// Whether the flash is read as memory, or through a function.
    pub mapped: bool,
}

/// # Safety
/// `T` must be the type of the function with this name.
unsafe fn function<T>(name: &str) -> Symbol<'static, T> {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
        let built = Platform::Host.cmake("tests/c", "default").unwrap();
        // SAFETY: loading it runs nothing that could disturb this program.
        unsafe { Library::new(built.join("libslots.so")) }.unwrap()
    });
    // SAFETY: the caller vouches for the type.
    unsafe { LIBRARY.get(name.as_bytes()) }.unwrap()
}

/// A status as Rust's error, as far as the power-cut test tells errors apart.
fn outcome(status: i32) -> Outcome {
    // SAFETY: this is the function's type, and it returns static text.
    let name = unsafe {
        CStr::from_ptr(function::<extern "C" fn(i32) -> *const c_char>("pocketrec_status_name")(
            status,
        ))
    };
    match name.to_str().unwrap() {
        "POCKETREC_OK" => Ok(()),
        "POCKETREC_STORAGE_FAILED" => Err(SlotError::Flash(NorFlashErrorKind::Other)),
        "POCKETREC_NO_MODEL" => Err(SlotError::Empty),
        "POCKETREC_WRONG_MAGIC" | "POCKETREC_DAMAGED" | "POCKETREC_STALE_STAMP" => {
            Err(Error::Format(FormatError::Malformed).into())
        }
        name => panic!("{name}"),
    }
}

type Read<F> = unsafe extern "C" fn(&mut F, u32, *mut u8, usize) -> i32;
type Write<F> = unsafe extern "C" fn(&mut F, u32, *const u8, usize) -> i32;
type Erase<F> = extern "C" fn(&mut F, u32) -> i32;
type Start<F> =
    unsafe extern "C" fn(&[u32; 4], *mut F, *const u8, Option<Read<F>>, Write<F>, Erase<F>) -> i32;

impl<const WORD: usize, const SECTOR: usize> Chip<WORD, SECTOR> {
    unsafe extern "C" fn read_for_c(&mut self, at: u32, out: *mut u8, len: usize) -> i32 {
        assert!(at.is_multiple_of(4) && len.is_multiple_of(4) && len <= 260);
        // SAFETY: the library lends this many bytes.
        self.copy(at, unsafe { slice::from_raw_parts_mut(out, len) }).is_err().into()
    }

    unsafe extern "C" fn write_for_c(&mut self, at: u32, bytes: *const u8, len: usize) -> i32 {
        assert!(bytes.addr().is_multiple_of(4) && len <= 256);
        // SAFETY: the library lends this many bytes.
        self.write(at, unsafe { slice::from_raw_parts(bytes, len) }).is_err().into()
    }

    extern "C" fn erase_for_c(&mut self, at: u32) -> i32 {
        self.erase(at, at + SECTOR as u32).is_err().into()
    }

    /// Sets this thread's slots up on the chip, for as long as the caller has it borrowed.
    fn start_c(&mut self, mapped: bool) {
        let sizes = [Self::START, Self::SLOT, SECTOR as u32, WORD as u32];
        let (bytes, read) = if mapped {
            (self.bytes.as_ptr().wrapping_add(Self::START as usize), None)
        } else {
            (ptr::null(), Some(Self::read_for_c as Read<Self>))
        };
        // SAFETY: this is the function's type, and the callbacks take this chip.
        let status = unsafe {
            let start = function::<Start<Self>>("start");
            start(&sizes, self, bytes, read, Self::write_for_c, Self::erase_for_c)
        };
        outcome(status).unwrap();
    }
}

impl<const WORD: usize, const SECTOR: usize> Api<Chip<WORD, SECTOR>> for C {
    fn survives_ecc(&self) -> bool {
        !self.mapped
    }

    fn install(&self, chip: &mut Chip<WORD, SECTOR>, file: &[u8]) -> Outcome {
        chip.start_c(self.mapped);
        // SAFETY: this is the function's type.
        let install = unsafe { function::<extern "C" fn(*const u8, usize) -> i32>("install") };
        outcome(install(file.as_ptr(), file.len()))
    }

    fn resume(&self, chip: &mut Chip<WORD, SECTOR>, file: &[u8]) -> Outcome<u32> {
        chip.start_c(self.mapped);
        type Resume = extern "C" fn(*const u8, usize, u32, &mut u32) -> i32;
        // SAFETY: this is the function's type.
        let (resume, mut offset) = (unsafe { function::<Resume>("resume") }, 0);
        outcome(resume(file.as_ptr(), file.len(), stamp_of(file).0, &mut offset)).map(|()| offset)
    }

    fn roll_back_to_linked(&self, chip: &mut Chip<WORD, SECTOR>) -> Outcome {
        chip.start_c(self.mapped);
        // SAFETY: this is the function's type.
        outcome(unsafe { function::<extern "C" fn() -> i32>("roll_back_to_linked") }())
    }

    fn roll_back(&self, chip: &mut Chip<WORD, SECTOR>) -> Outcome {
        chip.start_c(self.mapped);
        // SAFETY: this is the function's type.
        outcome(unsafe { function::<extern "C" fn() -> i32>("roll_back") }())
    }

    fn open(&self, chip: &mut Chip<WORD, SECTOR>) -> Outcome<(u32, u32)> {
        chip.start_c(self.mapped);
        // SAFETY: this is the function's type.
        let open = unsafe { function::<extern "C" fn(&mut u32, &mut u32) -> i32>("open_model") };
        let (mut address, mut len) = (0, 0);
        outcome(open(&mut address, &mut len)).map(|()| (address, len))
    }
}
