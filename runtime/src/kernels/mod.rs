//! The inner loops, once in portable code and once for each instruction set that can do better.
//!
//! Weights are unsigned (the true weight plus [`Bits::zero`]) and come in groups of 16. All
//! arithmetic wraps at 32 bits, so every kernel gives the same result on any weights and query.

/// Copies of a statement, for each `$k`. A build for size would keep a loop.
macro_rules! unrolled {
    (|$k:ident in 8| $body:expr) => { unrolled!($k, $body, 0 1 2 3 4 5 6 7) };
    (|$k:ident in 16| $body:expr) => { unrolled!($k, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15) };
    ($k:ident, $body:expr, $($n:literal)*) => { [$({ let $k: usize = $n; $body }),*] };
}

pub(crate) mod activation;
#[cfg(any(kernel = "armv6m", kernel = "dsp"))]
mod aligned;
pub(crate) mod fixed;
mod operands;
mod portable;
#[cfg(any(kernel = "armv6m", kernel = "rv32"))]
mod scalar;
pub(crate) mod singly;
#[cfg(not(kernel = "portable"))]
#[cfg_attr(kernel = "armv6m", path = "armv6m.rs")]
#[cfg_attr(kernel = "avx2", path = "avx2.rs")]
#[cfg_attr(kernel = "dsp", path = "dsp.rs")]
#[cfg_attr(kernel = "helium", path = "helium/mod.rs")]
#[cfg_attr(kernel = "neon", path = "neon.rs")]
#[cfg_attr(kernel = "rv32", path = "rv32.rs")]
#[cfg_attr(kernel = "simd128", path = "simd128.rs")]
#[allow(unsafe_code)]
mod tuned;
pub(crate) mod vectors;

pub use operands::*;
use pocketrec_formats::Bits;
use pocketrec_formats::packed::Neuron;
pub use portable::Portable;
#[cfg(kernel = "portable")]
pub use portable::Portable as Native;
#[cfg(not(kernel = "portable"))]
pub use tuned::Native;

/// The operations that a query spends its time in. `Native` is the best for this target.
///
/// Weights may lie at any address. Given too few of them, an operation's result means nothing,
/// but it reads only what is there.
pub trait Kernel: Copy {
    /// Asks the processor, where the target does not settle what it can do.
    fn detect() -> Self;

    /// The instruction set in use.
    fn name(self) -> &'static str;

    /// A kernel for processors that lack some of this one's instructions, which tests check too.
    fn fallback(self) -> Option<Self> {
        None
    }

    /// Where number `k` of a group lies in an *arranged* query, as [`Kernel::dot`] and
    /// [`Kernel::dots`] want it. Number 0 stays first.
    #[inline(always)]
    fn position(k: usize) -> usize {
        k
    }

    /// The bits that the greatest of the values takes, apart from its sign.
    #[inline(always)]
    fn bits_needed(self, values: &[Sums]) -> u32 {
        vectors::bits_needed(values)
    }

    /// Makes an arranged query of each value >> `shift`, which must fit 16 bits. Returns its total.
    #[inline(always)]
    fn narrow(self, values: &[Sums], shift: u32, query: &mut [Group]) -> i32 {
        vectors::narrow::<Self>(values, shift, query)
    }

    /// Turns each sum over a neuron's weights into its output before the activation.
    #[inline(always)]
    fn scale_neurons(self, neurons: &[[u8; Neuron::BYTES]], shift: i32, sums: &mut [i32]) {
        vectors::scale_neurons(neurons, shift, sums);
    }

    /// Adds (`factor` × x\[i\]) × x\[j\] to each cell of a lower triangle, which lies row after row.
    /// `x` is whole groups of finite numbers, and is used up.
    #[inline(always)]
    fn add_outer_product(self, triangle: &mut [f32], factor: f32, x: &mut [f32]) {
        self.vectorised(|| vectors::add_outer_product(triangle, factor, x));
    }

    /// Runs plain loops where the compiler may use this kernel's vectors for them.
    #[inline(always)]
    fn vectorised<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }

    /// start + Σ_k row\[k\] × query\[k\], for an arranged query.
    fn dot(self, bits: Bits, row: &[u8], query: &[Group], start: i32) -> i32;

    /// Sets each of `sums` to the [`Kernel::dot`] of the next row.
    #[inline(always)]
    fn dots(self, bits: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
        singly::dots(self, bits, rows, query, start, sums);
    }

    /// sums\[k\] += factor × row\[k\]
    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]);

    /// Bit r is set when row r's [`Terms::ceiling`] is above `threshold`.
    fn sift(self, records: &BlockRecords, sums: &BlockSums, terms: Terms, threshold: i32) -> u32;

    /// Adds to `sums[r]` the [`Kernel::dot`] of row r from `start`, for each bit r of `chosen`.
    #[inline(always)]
    fn add_dots(
        self,
        bits: Bits,
        rows: &[u8],
        query: &[Group],
        start: i32,
        chosen: u32,
        sums: &mut BlockSums,
    ) {
        singly::add_dots(self, bits, rows, query, start, chosen, sums);
    }

    /// [`Kernel::add_dots`], and then [`Terms::score`]. Returns those of the `chosen` rows that beat
    /// the threshold. Only their sums and the lifted rows' are sure to become scores.
    #[inline(always)]
    fn finish(self, bits: Bits, tails: &Tails<'_>, chosen: u32, sums: &mut BlockSums) -> u32 {
        singly::finish(self, bits, tails, chosen, sums)
    }

    /// [`Kernel::add_row`] for each of `picks`, from a table whose rows are as long as `sums`.
    #[inline(always)]
    fn add_rows(self, table: WholeTable<'_>, picks: &[Pick], sums: &mut [Sums]) {
        singly::add_rows(self, table, picks, sums);
    }

    /// Whether vectors make [`Kernel::sift`] cheaper than a loop over a quarter of its rows.
    const HAS_VECTORS: bool = false;

    /// Finds the first block whose [`Probe::ceiling`] is above `threshold` and that has rows which
    /// pass [`Kernel::sift`]. `sums` is then that block's [`Kernel::dots`] with the query's front.
    #[inline(always)]
    fn seek(
        self,
        run: Run<'_>,
        query: (&Probe, &Group),
        threshold: i32,
        sums: &mut BlockSums,
    ) -> Found {
        singly::seek(self, run, query, threshold, sums)
    }
}

/// Whether there are one or more `groups`, and `weights` has as many.
#[allow(dead_code, reason = "only the kernels in assembly need it")]
#[inline(always)]
fn holds(bits: Bits, weights: &[u8], groups: usize) -> bool {
    groups > 0 && groups <= weights.len() / bits.group_bytes()
}

/// Whether `items` start at a multiple of 4.
#[allow(dead_code, reason = "only the kernels in assembly need it")]
#[inline(always)]
fn on_a_word<T>(items: &[T]) -> bool {
    items.as_ptr().addr().is_multiple_of(4)
}
