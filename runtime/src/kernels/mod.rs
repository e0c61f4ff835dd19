//! The inner loops, once in portable code and once for each instruction set that can do better.
//!
//! Weights are unsigned (the true weight plus [`Bits::zero`]) and come in groups of 16. All
//! arithmetic wraps at 32 bits, so every kernel gives the same result on any input.

#[cfg(any(kernel = "armv6m", kernel = "dsp"))]
mod aligned;
mod portable;
#[cfg(any(kernel = "armv6m", kernel = "rv32"))]
mod scalar;
#[cfg(not(kernel = "portable"))]
#[cfg_attr(kernel = "armv6m", path = "armv6m.rs")]
#[cfg_attr(kernel = "avx2", path = "avx2.rs")]
#[cfg_attr(kernel = "dsp", path = "dsp.rs")]
#[cfg_attr(kernel = "helium", path = "helium.rs")]
#[cfg_attr(kernel = "neon", path = "neon.rs")]
#[cfg_attr(kernel = "rv32", path = "rv32.rs")]
#[cfg_attr(kernel = "simd128", path = "simd128.rs")]
#[allow(unsafe_code)]
mod tuned;

use pocketrec_formats::Bits;
use pocketrec_formats::packed::{BLOCK, GROUP, Record};
pub use portable::Portable;
#[cfg(kernel = "portable")]
pub use portable::Portable as Native;
#[cfg(not(kernel = "portable"))]
pub use tuned::Native;

/// Sixteen numbers of a query.
pub type Group = [i16; GROUP];

/// Sixteen running sums.
pub type Sums = [i32; GROUP];

/// A block's records as they lie in the file.
pub type BlockRecords = [u8; BLOCK * Record::BYTES];

/// What one query multiplies a record's fields by.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Terms {
    /// For the bias: 1 to 4,096.
    pub bias: i32,
    /// For the tail norm.
    pub tail: i32,
}

impl Terms {
    /// A row's score from the sum over all its weights.
    #[inline(always)]
    pub fn score(&self, record: Record, sum: i32) -> i32 {
        let bias = i32::from(record.bias).wrapping_mul(self.bias);
        sum.wrapping_mul(record.scale.into()).wrapping_add(bias)
    }

    /// The most that a row can score, from the sum over its head: by Cauchy-Schwarz, the tail
    /// adds at most its norm times the query's.
    #[inline(always)]
    pub fn ceiling(&self, record: Record, head_sum: i32) -> i32 {
        self.score(record, head_sum.wrapping_add(self.tail.wrapping_mul(record.tail_norm.into())))
    }
}

/// The operations that a query spends its time in. `Native` is the best for this target.
///
/// Weights may lie at any address. Given too few of them, an operation's result means nothing,
/// but it reads only what is there.
pub trait Kernel: Copy {
    /// Asks the processor, where the target does not settle what it can do.
    fn detect() -> Self;

    /// The instruction set in use.
    fn name(self) -> &'static str;

    /// Reorders each group into the order that [`Kernel::dot`] and [`Kernel::dots`] want.
    #[inline(always)]
    fn arrange(self, _query: &mut [Group]) {}

    /// start + Σ_k row\[k\] × query\[k\], for an arranged query.
    fn dot(self, bits: Bits, row: &[u8], query: &[Group], start: i32) -> i32;

    /// Sets each of `sums` to the [`Kernel::dot`] of the next row.
    #[inline(always)]
    fn dots(self, bits: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
        dot_each(self, bits, rows, query, start, sums);
    }

    /// sums\[k\] += factor × row\[k\]
    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]);

    /// Bit r is set when row r's [`Terms::ceiling`] is above `threshold`.
    fn sift(self, records: &BlockRecords, sums: &[i32; BLOCK], terms: Terms, threshold: i32)
    -> u32;
}

/// [`Kernel::dots`], a row at a time.
#[inline(always)]
fn dot_each(
    kernel: impl Kernel,
    bits: Bits,
    mut rows: &[u8],
    query: &[Group],
    start: i32,
    sums: &mut [i32],
) {
    for sum in sums {
        let Some(row) = rows.split_off(..query.len() * bits.group_bytes()) else { return };
        *sum = kernel.dot(bits, row, query, start);
    }
}

/// Whether there are one or more `groups`, and `weights` has as many.
#[allow(dead_code, reason = "only the kernels in assembly need it")]
#[inline(always)]
fn holds(bits: Bits, weights: &[u8], groups: usize) -> bool {
    groups > 0 && groups <= weights.len() / bits.group_bytes()
}
