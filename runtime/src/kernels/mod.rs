//! The inner loops, once in portable code and once for each instruction set that can do better.
//!
//! Weights are unsigned (the true weight plus [`Bits::zero`]) and come in groups of 16. All
//! arithmetic wraps at 32 bits, so every kernel gives the same result on any input.

mod portable;

use pocketrec_formats::Bits;
use pocketrec_formats::packed::{BLOCK, GROUP, Record};
pub use portable::Portable;

/// Sixteen numbers of a query.
pub type Group = [i16; GROUP];

/// A block's records as they lie in the file.
pub type BlockRecords = [u8; BLOCK * Record::BYTES];

/// The best kernel for this target.
pub type Native = Portable;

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

/// The operations that a query spends its time in.
pub trait Kernel: Copy {
    /// Reorders each group into the order that [`Kernel::dots`] wants.
    #[inline(always)]
    fn arrange(self, _query: &mut [Group]) {}

    /// sums\[r\] = start + Σ_k rows\[r\]\[k\] × query\[k\], for an arranged query of one group or
    /// more. `rows` holds one row for each sum, each as long as the query.
    fn dots(self, bits: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]);

    /// sums\[k\] += factor × row\[k\]. `row` is as long as `sums`.
    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [[i32; GROUP]]);

    /// Bit r is set when row r's [`Terms::ceiling`] is above `threshold`.
    fn sift(self, records: &BlockRecords, sums: &[i32; BLOCK], terms: Terms, threshold: i32)
    -> u32;
}
