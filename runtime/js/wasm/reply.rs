//! Handing results to JavaScript.

use core::fmt::{self, Display, Write};

use pocketrec_runtime::Error;

#[link(wasm_import_module = "bridge")]
unsafe extern "C" {
    safe fn give_number(number: f64);
    safe fn give_text(text: *const u8, len: usize);
    safe fn give_bytes(bytes: *const u8, len: usize);
    safe fn give_nothing();
    safe fn begin_message();
    /// Asks the query's `filter`, which may call this module in turn.
    pub safe fn accepts(row: u32) -> bool;
}

/// What can be a result. `None` becomes `undefined`, and a `bool` 0 or 1.
pub trait Reply {
    fn give(self);
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Reply for $number {
            fn give(self) {
                give_number(self.into());
            }
        }
    )*};
}

numbers!(bool, u16, u32, f32);

impl Reply for usize {
    fn give(self) {
        (self as u32).give();
    }
}

impl Reply for &str {
    fn give(self) {
        give_text(self.as_ptr(), self.len());
    }
}

impl Reply for &[u8] {
    fn give(self) {
        give_bytes(self.as_ptr(), self.len());
    }
}

impl<T: Reply> Reply for Option<T> {
    fn give(self) {
        self.map_or_else(|| give_nothing(), T::give);
    }
}

/// Ends the call, with the pieces of a message for its results.
#[inline(never)]
pub fn fail(cause: &dyn Display) -> ! {
    struct Pieces;
    impl Write for Pieces {
        fn write_str(&mut self, piece: &str) -> fmt::Result {
            piece.give();
            Ok(())
        }
    }
    begin_message();
    _ = write!(Pieces, "{cause}");
    core::arch::wasm32::unreachable()
}

pub trait OrFail<T> {
    /// The value, or else the call ends with the error's message.
    fn or_fail(self) -> T;
}

impl<T> OrFail<T> for Result<T, Error> {
    #[inline(always)]
    fn or_fail(self) -> T {
        match self {
            Ok(value) => value,
            Err(ref error) => fail(error),
        }
    }
}
