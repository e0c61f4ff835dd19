//! Opening the instance's model, and reading the arguments of one call on it.

use core::slice;

use pocketrec_runtime::{Error, FormatError, Interaction, Model, Source};

use crate::memory::borrow;
use crate::reply::{OrFail, fail};

/// The model's bytes. A read past their end fails the call there and then, which drops the code that
/// would pass an error on.
#[derive(Clone)]
pub struct File(&'static [u8]);

impl Source for File {
    const MAX_READ: usize = usize::MAX;

    fn size(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn is_mapped(&self) -> bool {
        true
    }

    #[inline(always)]
    fn read(&mut self, offset: u32, len: usize) -> Result<&[u8], Error> {
        let bytes = self.0.get(offset as usize..).and_then(|rest| rest.get(..len));
        Ok(bytes.unwrap_or_else(|| malformed()))
    }
}

#[inline(never)]
fn malformed() -> ! {
    fail(&FormatError::Malformed)
}

/// For arguments that no bridge of this release would write.
#[inline(never)]
pub fn mismatched() -> ! {
    fail(&"the WebAssembly module is from another release")
}

static mut MODEL: Option<Model<File>> = None;

/// Checks the reserved bytes, which then stay reserved as the instance's model.
#[unsafe(no_mangle)]
unsafe extern "C" fn open(file: *const u8, len: usize) {
    // SAFETY: the bridge passes the bytes that it has just reserved and filled.
    let model = Model::open(File(unsafe { slice::from_raw_parts(file, len) })).or_fail();
    // SAFETY: there is one thread, and no reference to `MODEL` outlives a statement.
    unsafe { MODEL = Some(model) };
}

pub struct Call {
    /// A copy, so that a query's `filter` can make calls of its own.
    pub model: Model<File>,
    pub arguments: Arguments,
}

/// # Safety
/// `arguments` must be `len` bytes that stay reserved during the call.
#[inline(never)]
pub unsafe fn serve(arguments: *const u8, len: usize, function: fn(&mut Call)) {
    // SAFETY: as in `open`. A model is plain data, and so can be copied.
    let model = unsafe { (&raw const MODEL).read() }.unwrap_or_else(|| mismatched());
    // SAFETY: the caller vouches for them.
    let arguments = Arguments(unsafe { slice::from_raw_parts(arguments, len) });
    function(&mut Call { model, arguments });
}

impl Call {
    /// The row of the next argument, an id, if the model has it.
    #[inline(never)]
    pub fn row(&mut self) -> Option<u32> {
        self.model.find(self.arguments.text()).or_fail()
    }

    pub fn scratch(&self) -> &'static mut [u8] {
        borrow(self.model.scratch_bytes())
    }
}

/// The arguments that are still to be read. `src/encoder.ts` writes them.
pub struct Arguments(&'static [u8]);

impl Arguments {
    pub fn word(&mut self) -> u32 {
        let (word, rest) = self.0.split_first_chunk().unwrap_or_else(|| mismatched());
        self.0 = rest;
        u32::from_le_bytes(*word)
    }

    pub fn count(&mut self) -> usize {
        self.word() as usize
    }

    pub fn flag(&mut self) -> bool {
        self.word() != 0
    }

    pub fn float(&mut self) -> f32 {
        f32::from_bits(self.word())
    }

    pub fn bytes(&mut self) -> &'static [u8] {
        let len = self.count();
        self.0.split_off(..len).unwrap_or_else(|| mismatched())
    }

    #[inline(never)]
    pub fn text(&mut self) -> &'static str {
        // SAFETY: the bridge writes only ASCII, or what a TextEncoder gave it.
        unsafe { str::from_utf8_unchecked(self.bytes()) }
    }

    /// What was done with an item: a word that says whether it was more than had, and if so the fields.
    pub fn interaction<Id>(&mut self, id: Id) -> Interaction<Id> {
        if self.flag() { self.fields().with_id(id) } else { Interaction::had(id) }
    }

    /// The same for an entry of a history, whose word also has the item's row, if there is one.
    #[inline(always)]
    pub fn entry(&mut self) -> Interaction<Option<u32>> {
        let word = self.word();
        let row = (word >> 1).checked_sub(1);
        if word & 1 != 0 { self.fields().with_id(row) } else { Interaction::had(row) }
    }

    #[inline(never)]
    fn fields(&mut self) -> Interaction<()> {
        let rating = self.flag().then(|| self.float());
        let (not_interested, count, steps) = (self.flag(), self.word() as u16, self.word() as u8);
        Interaction { id: (), rating, not_interested, count, steps }
    }
}
