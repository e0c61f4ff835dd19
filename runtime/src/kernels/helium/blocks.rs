//! Finds the rows of a block that are worth finishing.

use core::arch::naked_asm;

use pocketrec_formats::Bits;
use pocketrec_formats::packed::{BLOCK, Bound, fronts_bytes};

use super::Native;
use crate::kernels::{
    BlockRecords, BlockSums, Found, Group, Kernel, Portable, Probe, Run, Terms, on_a_word, singly,
};

/// Adds to r0 the bits, at r2, of those of the next four rows whose ceiling is above the threshold.
/// Their records are at r1 and their sums at r3.
#[rustfmt::skip]
macro_rules! sift_four {
    ($bias:literal, $tail:literal, $threshold:literal) => {
        concat!(
            "vldrw.32 q0, [r1], #16\n",
            "vldrw.32 q1, [r3], #16\n",
            "vshr.u32 q2, q0, #24\n",
            "vmla.s32 q1, q2, ", $tail, "\n",
            "vmovlb.u8 q2, q0\n", // each record's scale, above its bias's low byte
            "vshr.u32 q2, q2, #16\n",
            "vmul.i32 q1, q1, q2\n",
            "vmovlb.s16 q0, q0\n",
            "vmla.s32 q1, q0, ", $bias, "\n",
            "vldrw.32 q3, [r2], #16\n",
            "vpt.s32 gt, q1, ", $threshold, "\n",
            "vaddvat.u32 r0, q3",
        )
    };
}

/// [`Kernel::sift`]
#[inline(always)]
pub fn sift(records: &BlockRecords, sums: &BlockSums, terms: Terms, threshold: i32) -> u32 {
    if !on_a_word(records) {
        return Portable.sift(records, sums, terms, threshold);
    }
    // SAFETY: the records start on a word.
    unsafe { sift_aligned(terms.bias, records, &ROW_BITS, sums, terms.tail, threshold) }
}

/// [`Kernel::seek`]
#[inline(always)]
pub fn seek(run: Run<'_>, query: (&Probe, &Group), threshold: i32, sums: &mut BlockSums) -> Found {
    let (Run { bits, bounds, blocks, stride }, (probe, front)) = (run, query);
    let last = bounds.len().checked_sub(1).and_then(|last| blocks.get(last.checked_mul(stride)?..));
    let whole = last.is_some_and(|last| last.len() >= fronts_bytes(bits) as usize);
    if !(whole && stride.is_multiple_of(4) && on_a_word(bounds) && on_a_word(blocks)) {
        return seek_singly(run, query, threshold, sums);
    }
    let seek = if bits == Bits::Eight { seek_8 } else { seek_4 };
    // SAFETY: there are one or more bounds and a block for each, all starting on a word.
    let found = unsafe {
        seek(
            probe,
            front,
            &ROW_BITS,
            sums,
            bounds.as_ptr(),
            bounds.len(),
            blocks.as_ptr(),
            threshold,
            stride,
        )
    };
    Found { rows: found as u32, later: (found >> 32) as u32 }
}

#[cold]
#[inline(never)]
fn seek_singly(
    run: Run<'_>,
    query: (&Probe, &Group),
    threshold: i32,
    sums: &mut BlockSums,
) -> Found {
    singly::seek(Native, run, query, threshold, sums)
}

/// Each row's bit in a block's mask.
static ROW_BITS: [u32; BLOCK] = {
    let mut bits = [0; BLOCK];
    let (mut rest, mut bit) = (bits.as_mut_slice(), 1);
    while let [first, later @ ..] = rest {
        (*first, rest, bit) = (bit, later, bit << 1);
    }
    bits
};

/// [`Kernel::sift`]. It changes the predicate register, which `asm!` has no way to declare. A call
/// may change it, so this is a function of its own.
///
/// # Safety
/// The records start on a word.
#[unsafe(naked)]
unsafe extern "C" fn sift_aligned(
    bias: i32,
    records: &BlockRecords,
    row_bits: &[u32; BLOCK],
    sums: &BlockSums,
    tail: i32,
    threshold: i32,
) -> u32 {
    naked_asm!(
        ".cpu cortex-m55",
        "push {{r4, lr}}",
        "ldrd r4, lr, [sp, #8]",
        "mov r12, r0",
        "movs r0, #0",
        ".rept 8",
        sift_four!("r12", "r4", "lr"),
        ".endr",
        "pop {{r4, pc}}",
    )
}

/// The fronts need every even register, so the odd ones hold the arguments on the stack: r5 the
/// bound, r7 the blocks left, r9 the block, r11 the threshold. The rest are loaded again after
/// each block: r2 with `row_bits`, r3 with `sums`, and r4 to r10 with the probe. The result's lower
/// word is the rows, and its upper one the later blocks.
macro_rules! seek {
    ($name:ident, $bits:tt) => {
        /// # Safety
        /// There are `count` bounds, at least one, and every `stride` a block's records and fronts
        /// for each. All start on a word.
        #[unsafe(naked)]
        unsafe extern "C" fn $name(
            probe: &Probe,
            front: &Group,
            row_bits: &[u32; BLOCK],
            sums: &mut BlockSums,
            bounds: *const [u8; Bound::BYTES],
            count: usize,
            blocks: *const u8,
            threshold: i32,
            stride: usize,
        ) -> u64 {
            naked_asm!(
                ".cpu cortex-m55",
                "mov r12, sp",
                "push {{r4-r11, lr}}",
                "vpush {{d8-d11}}",
                "ldm r12, {{r5, r7, r9, r11}}",
                "vldrh.16 q4, [r1]",
                "vldrh.16 q5, [r1, #16]",
                "ldm r0, {{r4, r6, r8, r10, r12}}",
                "push {{r2, r3, r4, r6, r8, r10}}",
                "vdup.32 q0, r12",
                "vpush {{d0, d1}}",
                "vpush {{d0, d1}}",
                "2: ldm r5!, {{r0, r1, r2}}",
                "smuad r1, r1, r8",
                "mla r1, r0, r4, r1",
                "mla r1, r2, r10, r1",
                "cmp r1, r11",
                "bgt 5f",
                "3: ldr r0, [sp, #140]", // the stride
                "add r9, r0",
                "subs r7, #1",
                "bne 2b",
                "movs r0, #0",
                "movs r7, #1",
                "4: subs r1, r7, #1",
                "add sp, #56",
                "vpop {{d8-d11}}",
                "pop {{r4-r11, pc}}",
                "5: add r1, r9, #{records}",
                "ldr r3, [sp, #36]",
                all_fronts!($bits, "q4", "q5"),
                "add r0, sp, #32",
                "ldm r0, {{r2, r3, r4, r6, r8, r10}}",
                "mov r1, r9",
                "movs r0, #0",
                ".rept 8",
                sift_four!("r4", "r6", "r11"),
                ".endr",
                "cmp r0, #0",
                "beq 3b",
                "b 4b",
                records = const size_of::<BlockRecords>(),
            )
        }
    };
}

seek!(seek_8, 8);
seek!(seek_4, 4);
