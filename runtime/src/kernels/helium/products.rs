//! Dot products of rows with the query.

use core::arch::naked_asm;

use pocketrec_formats::Bits;
use pocketrec_formats::packed::BLOCK;

use super::Native;
use crate::kernels::fixed::bit_length;
use crate::kernels::{BlockRecords, BlockSums, Group, Tails, holds, on_a_word, singly};

/// [`Kernel::dot`](crate::kernels::Kernel::dot)
#[inline(always)]
pub fn dot(bits: Bits, row: &[u8], query: &[Group], mut sum: i32) -> i32 {
    macro_rules! dot {
        ($bits:tt) => {
            helium!(
                [
                    "2: vldrh.16 q2, [r2], #16",
                    "vldrh.16 q3, [r2], #16",
                    multiply!($bits, "r0", "r1"),
                    "le lr, 2b",
                ],
                query.len(),
                inout("r0") sum,
                inout("r1") row.as_ptr() => _,
                inout("r2") query.as_ptr() => _,
            )
        };
    }
    if holds(bits, row, query.len()) {
        // SAFETY: the row has a group for each of the query's, and there is at least one.
        unsafe { if bits == Bits::Eight { dot!(8) } else { dot!(4) } }
    }
    sum
}

/// [`Kernel::dots`](crate::kernels::Kernel::dots)
#[inline(always)]
pub fn dots(bits: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
    match query {
        [group] if sums.len() == BLOCK && holds(bits, rows, BLOCK) => {
            let fronts = if bits == Bits::Eight { fronts_8 } else { fronts_4 };
            // SAFETY: there is a group for each sum, and a block of each.
            unsafe { fronts(start, rows.as_ptr(), group, sums.as_mut_ptr()) }
        }
        [_, ..]
            if bits == Bits::Eight
                && sums.len().is_multiple_of(4)
                && holds(bits, rows, sums.len().saturating_mul(query.len())) =>
        {
            let sums = sums.as_mut_ptr_range();
            // SAFETY: there is a whole row for each sum, and the sums come in fours.
            unsafe {
                layer(start, rows.as_ptr(), query.as_ptr(), sums.start, query.len(), sums.end)
            }
        }
        _ => singly::dots(Native, bits, rows, query, start, sums),
    }
}

/// [`Kernel::finish`](crate::kernels::Kernel::finish)
#[inline(always)]
pub fn finish(bits: Bits, tails: &Tails<'_>, chosen: u32, sums: &mut BlockSums) -> u32 {
    let &Tails { query, start, weights, records, bias, threshold, .. } = tails;
    let is_whole = holds(bits, weights, bit_length(chosen) as usize * query.len());
    let finish = match (bits, if is_whole && on_a_word(records) { query.len() } else { 0 }) {
        (Bits::Eight, 1) => finish_8::<1>,
        (Bits::Eight, 2) => finish_8::<2>,
        (Bits::Eight, 3) => finish_8::<3>,
        (Bits::Four, 1) => finish_4::<1>,
        (Bits::Four, 2) => finish_4::<2>,
        (Bits::Four, 3) => finish_4::<3>,
        _ => return singly::finish(Native, bits, tails, chosen, sums),
    };
    // SAFETY: the records start on a word, at least one row is chosen, each is whole, and the query
    // has that many groups.
    unsafe {
        finish(chosen, weights.as_ptr(), query.as_ptr(), sums, start, records, bias, threshold)
    }
}

/// For a query that is short enough to stay in q2–q7. r0 has the rows that are left and r11 those
/// that passed, both reversed so that `clz` gives a row.
macro_rules! finish {
    ($name:ident, $bits:tt) => {
        /// # Safety
        /// The records start on a word, and at least one row is chosen. The query, and each row up to
        /// the last that is chosen, have `GROUPS` groups.
        #[unsafe(naked)]
        unsafe extern "C" fn $name<const GROUPS: usize>(
            chosen: u32,
            rows: *const u8,
            query: *const Group,
            sums: &mut BlockSums,
            start: i32,
            records: &BlockRecords,
            bias: i32,
            threshold: i32,
        ) -> u32 {
            naked_asm!(
                ".cpu cortex-m55",
                "mov r12, sp",
                "push {{r4-r11, lr}}",
                "ldm r12, {{r7-r10}}",
                "vpush {{d8-d15}}",
                ".irp q, 2, 3, 4, 5, 6, 7",
                r".if \q < 2 + 2 * {groups}",
                r"vldrh.16 q\q, [r2], #16",
                ".endif",
                ".endr",
                "rbit r0, r0",
                "mov r11, r0",
                "mov r5, #0x80000000",
                "movs r6, #2 * {groups} * {bits}",
                "2: clz r12, r0",
                "ldr r4, [r3, r12, lsl #2]",
                "add r4, r7",
                "mla r2, r12, r6, r1",
                multiply!($bits, "r4", "r2"),
                ".if {groups} > 1",
                multiply!($bits, "r4", "r2", "q4", "q5"),
                ".endif",
                ".if {groups} > 2",
                multiply!($bits, "r4", "r2", "q6", "q7"),
                ".endif",
                "ldr r2, [r8, r12, lsl #2]",
                "ubfx lr, r2, #16, #8",
                "mul r4, r4, lr",
                "smlabb r4, r2, r9, r4",
                "str r4, [r3, r12, lsl #2]",
                "lsr r2, r5, r12",
                "cmp r4, r10",
                "it le",
                "bicle r11, r2",
                "bics r0, r2",
                "bne 2b",
                "rbit r0, r11",
                "vpop {{d8-d15}}",
                "pop {{r4-r11, pc}}",
                groups = const GROUPS,
                bits = const $bits,
            )
        }
    };
}

finish!(finish_8, 8);
finish!(finish_4, 4);

macro_rules! fronts {
    ($name:ident, $bits:tt) => {
        /// # Safety
        /// There is a block of fronts at `rows`, and of sums at `sums`.
        #[unsafe(naked)]
        unsafe extern "C" fn $name(start: i32, rows: *const u8, query: &Group, sums: *mut i32) {
            naked_asm!(
                ".cpu cortex-m55",
                "push {{r4, r6, r8, r10, lr}}",
                "vldrh.16 q2, [r2]",
                "vldrh.16 q3, [r2, #16]",
                "vdup.32 q0, r0",
                "vpush {{d0, d1}}",
                "vpush {{d0, d1}}",
                all_fronts!($bits, "q2", "q3"),
                "add sp, #32",
                "pop {{r4, r6, r8, r10, pc}}",
            )
        }
    };
}

fronts!(fronts_8, 8);
fronts!(fronts_4, 4);

/// Rows of any length, four at a time so that they share each load of the query.
///
/// # Safety
/// The query has `groups` groups, at least one. There are one or more fours of sums up to `end`,
/// and each has a row as long as the query.
#[unsafe(naked)]
unsafe extern "C" fn layer(
    start: i32,
    rows: *const u8,
    query: *const Group,
    sums: *mut i32,
    groups: usize,
    end: *mut i32,
) {
    naked_asm!(
        ".cpu cortex-m55",
        "push {{r0, r2, r4-r11, lr}}",
        "2: ldr lr, [sp, #44]",
        "add r5, r1, lr, lsl #4",
        "add r7, r5, lr, lsl #4",
        "add r6, r7, lr, lsl #4",
        "ldrd r0, r2, [sp]",
        "mov r4, r0",
        "mov r10, r0",
        "mov r8, r0",
        "3: vldrh.16 q2, [r2], #16",
        "vldrh.16 q3, [r2], #16",
        multiply!(8, "r0", "r1"),
        multiply!(8, "r4", "r5"),
        multiply!(8, "r8", "r7"),
        multiply!(8, "r10", "r6"),
        "le lr, 3b",
        "stm r3!, {{r0, r4, r8, r10}}",
        "mov r1, r6",
        "ldr r0, [sp, #48]",
        "cmp r3, r0",
        "bne 2b",
        "pop {{r0, r2, r4-r11, pc}}",
    )
}
