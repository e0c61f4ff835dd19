//! Cortex-M0, M0+ and M23. Only eight registers can multiply, so sums are kept in the others and
//! `ldm` brings in several of the query's numbers at once.
//!
//! Weights are loaded as bytes, at any address. The query is arranged as 0, 8, 1, 9 and so on,
//! which is the order of the halves of 4-bit bytes.

use core::arch::naked_asm;

use pocketrec_formats::Bits;

use super::aligned::{self, on_words};
use super::scalar::{Pairs, pair};
use super::vectors::at;
use super::{BlockRecords, BlockSums, Group, Kernel, Portable, Sums, Terms, holds};

/// The kernel for Armv6-M.
#[derive(Clone, Copy, Debug)]
pub struct Native;

impl Kernel for Native {
    fn detect() -> Self {
        Self
    }

    fn name(self) -> &'static str {
        "armv6m"
    }

    #[inline(always)]
    fn position(k: usize) -> usize {
        k % 8 * 2 + k / 8
    }

    #[inline(always)]
    fn dot(self, bits: Bits, row: &[u8], query: &[Group], start: i32) -> i32 {
        if !(holds(bits, row, query.len()) && on_words(query, query)) {
            return aligned::dot(self, bits, row, query, start);
        }
        let dot = if bits == Bits::Eight { dot_8 } else { dot_4 };
        let query = query.as_ptr_range();
        // SAFETY: the query starts on a word, and the row has a group for each of its groups.
        unsafe { dot(start, row.as_ptr(), query.start, query.end) }
    }

    /// One group of the query at a time, widened once, against that group of every row.
    #[inline]
    fn dots(self, bits: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
        sums.fill(start);
        if !holds(bits, rows, query.len().saturating_mul(sums.len())) {
            return;
        }
        let add_column = if bits == Bits::Eight { add_column_8 } else { add_column_4 };
        let (sums, stride) = (sums.as_mut_ptr_range(), query.len() * bits.group_bytes());
        for (column, group) in query.iter().enumerate() {
            let pairs = unrolled!(|k in 8| pair(bits, at(group, 2 * k), at(group, 2 * k + 1)));
            let weights = rows.as_ptr().wrapping_add(column * bits.group_bytes());
            // SAFETY: there is a row of `stride` bytes for each sum, and at least one sum.
            unsafe { add_column(weights, &pairs, sums.start, sums.end, stride) }
        }
    }

    #[inline(always)]
    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]) {
        if holds(bits, row, sums.len()) {
            let add = if bits == Bits::Eight { add_row_8 } else { add_row_4 };
            let sums = sums.as_mut_ptr_range();
            // SAFETY: the row has a group for each group of sums.
            unsafe { add(row.as_ptr(), sums.start, sums.end, factor.into()) }
        }
    }

    #[inline(always)]
    fn sift(self, records: &BlockRecords, sums: &BlockSums, terms: Terms, threshold: i32) -> u32 {
        if !records.as_ptr().addr().is_multiple_of(2) {
            return Portable.sift(records, sums, terms, threshold);
        }
        // SAFETY: the records start on a halfword, and the types give the lengths.
        unsafe { sift(records, sums, terms.bias, terms.tail, threshold) }
    }
}

/// r12 += weights `$k` and `$k` + 8 of the row at r1 · the two numbers in `$query`.
/// The 4-bit form has its mask in r6.
#[rustfmt::skip]
macro_rules! multiply {
    (8, $k:literal, $query:literal) => {
        concat!(
            "sxth r0, ", $query, "\n",
            "ldrb r3, [r1, #", $k, "]\n",
            "muls r0, r3\n",
            "add r12, r0\n",
            "asrs ", $query, ", #16\n",
            "ldrb r3, [r1, #", $k, "+8]\n",
            "muls r3, ", $query, "\n",
            "add r12, r3\n",
        )
    };
    (4, $k:literal, $query:literal) => {
        concat!(
            "ldrb r3, [r1, #", $k, "]\n",
            "lsrs r7, r3, #4\n",
            "ands r3, r6\n",
            "sxth r0, ", $query, "\n",
            "muls r0, r3\n",
            "add r12, r0\n",
            "asrs ", $query, ", #16\n",
            "muls r7, ", $query, "\n",
            "add r12, r7\n",
        )
    };
}

/// # Safety
/// The query starts on a word, and the row has a group for each of the one or more from `query` to `end`.
#[unsafe(naked)]
unsafe extern "C" fn dot_8(
    sum: i32,
    row: *const u8,
    query: *const Group,
    end: *const Group,
) -> i32 {
    naked_asm!(
        "push {{r4-r7, lr}}",
        "mov r12, r0",
        "mov lr, r3",
        "2:",
        ".irp k, 0, 4",
        "ldm r2!, {{r4-r7}}",
        multiply!(8, r"\k", "r4"),
        multiply!(8, r"\k+1", "r5"),
        multiply!(8, r"\k+2", "r6"),
        multiply!(8, r"\k+3", "r7"),
        ".endr",
        "adds r1, #16",
        "cmp r2, lr",
        "bne 2b",
        "mov r0, r12",
        "pop {{r4-r7, pc}}",
    )
}

/// # Safety
/// The query starts on a word, and the row has a group for each of the one or more from `query` to `end`.
#[unsafe(naked)]
unsafe extern "C" fn dot_4(
    sum: i32,
    row: *const u8,
    query: *const Group,
    end: *const Group,
) -> i32 {
    naked_asm!(
        "push {{r4-r7, lr}}",
        "mov r12, r0",
        "mov lr, r3",
        "movs r6, #15",
        "2:",
        ".irp k, 0, 2, 4, 6",
        "ldm r2!, {{r4, r5}}",
        multiply!(4, r"\k", "r4"),
        multiply!(4, r"\k+1", "r5"),
        ".endr",
        "adds r1, #8",
        "cmp r2, lr",
        "bne 2b",
        "mov r0, r12",
        "pop {{r4-r7, pc}}",
    )
}

/// Adds one group of each row, times `pairs`, to that row's sum. `$partner` replaces byte k in r3
/// by its partner. r8 is the stride, r12 the sum and `lr` the end.
macro_rules! add_column {
    ($name:ident, $partner:literal, $next_partner:literal) => {
        /// # Safety
        /// There are one or more sums up to `end`, and a group of weights every `stride` for each.
        #[unsafe(naked)]
        unsafe extern "C" fn $name(
            weights: *const u8,
            pairs: &Pairs,
            sums: *mut i32,
            end: *mut i32,
            stride: usize,
        ) {
            naked_asm!(
                "push {{r4-r7, lr}}",
                "mov lr, r3",
                "mov r4, r8",
                "ldr r3, [sp, #20]",
                "push {{r4}}",
                "mov r8, r3",
                "2: ldr r3, [r2]",
                "mov r12, r3",
                ".irp k, 0, 2, 4, 6",
                "ldm r1!, {{r4-r7}}",
                r"ldrb r3, [r0, #\k]",
                "muls r4, r3",
                $partner,
                "muls r5, r3",
                r"ldrb r3, [r0, #\k+1]",
                "muls r6, r3",
                $next_partner,
                "muls r7, r3",
                "add r12, r4",
                "add r12, r5",
                "add r12, r6",
                "add r12, r7",
                ".endr",
                "mov r3, r12",
                "stm r2!, {{r3}}",
                "subs r1, #64",
                "add r0, r8",
                "cmp r2, lr",
                "bne 2b",
                "pop {{r4}}",
                "mov r8, r4",
                "pop {{r4-r7, pc}}",
            )
        }
    };
}

add_column!(add_column_8, r"ldrb r3, [r0, #\k+8]", r"ldrb r3, [r0, #\k+9]");
add_column!(add_column_4, "lsrs r3, #4", "lsrs r3, #4");

/// Adds r3 × the bytes from `$k` on, each cut down in r2 by `$cut`, to the next four sums.
#[rustfmt::skip]
macro_rules! add_four {
    ($k:literal, $cut:literal) => {
        concat!(
            "ldm r1!, {{r4-r7}}\n",
            ".irp n, 4, 5, 6, 7\n",
            "ldrb r2, [r0, #", $k, "+\\n-4]\n",
            $cut, "\n",
            "muls r2, r3\n",
            "adds r\\n, r2\n",
            ".endr\n",
            "subs r1, #16\n",
            "stm r1!, {{r4-r7}}\n",
        )
    };
}

macro_rules! add_row {
    ($name:ident, $group_bytes:literal, $($fours:expr),*) => {
        /// # Safety
        /// The row has a group for each of the one or more from `sums` to `end`.
        #[unsafe(naked)]
        unsafe extern "C" fn $name(row: *const u8, sums: *mut Sums, end: *mut Sums, factor: i32) {
            naked_asm!(
                "push {{r4-r7, lr}}",
                "mov lr, r2",
                "2:",
                $($fours,)*
                concat!("adds r0, #", $group_bytes),
                "cmp r1, lr",
                "bne 2b",
                "pop {{r4-r7, pc}}",
            )
        }
    };
}

add_row!(add_row_8, 16, add_four!(0, ""), add_four!(4, ""), add_four!(8, ""), add_four!(12, ""));
add_row!(
    add_row_4,
    8,
    add_four!(0, "lsls r2, #28; lsrs r2, #28"),
    add_four!(4, "lsls r2, #28; lsrs r2, #28"),
    add_four!(0, "lsrs r2, #4"),
    add_four!(4, "lsrs r2, #4")
);

/// Works from the last row to the first. Both sides of the comparison are offset by 2^31, which
/// puts "not above" in the carry. The mask starts as a single bit, whose falling out ends the loop.
///
/// # Safety
/// The records start on a halfword.
#[unsafe(naked)]
unsafe extern "C" fn sift(
    records: &BlockRecords,
    sums: &BlockSums,
    bias: i32,
    tail: i32,
    threshold: i32,
) -> u32 {
    naked_asm!(
        "push {{r4-r7, lr}}",
        "movs r4, #1",
        "lsls r5, r4, #31",
        "mov lr, r5",
        "ldr r7, [sp, #20]",
        "adds r7, r5",
        "adds r0, #128",
        "adds r1, #128",
        "2: subs r0, #16",
        "subs r1, #16",
        ".irp at, 12, 8, 4, 0",
        r"ldrb r5, [r0, #\at+3]",
        "muls r5, r3",
        r"ldr r6, [r1, #\at]",
        "adds r5, r6",
        r"ldrb r6, [r0, #\at+2]",
        "muls r5, r6",
        r"ldrh r6, [r0, #\at]",
        "sxth r6, r6",
        "muls r6, r2",
        "adds r5, r6",
        "add r5, lr",
        "cmp r7, r5",
        "adcs r4, r4",
        ".endr",
        "bcc 2b",
        "mvns r0, r4",
        "pop {{r4-r7, pc}}",
    )
}
