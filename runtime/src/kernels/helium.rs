//! Cortex-M55 and M85. `vmladava` adds eight 16-bit products to a scalar, and loads widen bytes
//! for free, from any address. The coprocessor must be on, as it must be for any float.

use core::arch::{asm, naked_asm};

use pocketrec_formats::Bits;
use pocketrec_formats::packed::BLOCK;

use super::{BlockRecords, Group, Kernel, Portable, Sums, Terms, dot_each, holds};

/// The kernel for Armv8.1-M with MVE.
#[derive(Clone, Copy, Debug)]
pub struct Native;

/// Assembly that uses q0–q3 and the loop counter `lr`, inlined since the loops are so short.
macro_rules! helium {
    ([$($line:expr),* $(,)?], $count:expr, $($operands:tt)*) => {
        asm!(
            ".cpu cortex-m55",
            $($line,)*
            $($operands)*
            inout("lr") $count => _,
            out("d0") _, out("d1") _, out("d2") _, out("d3") _,
            out("d4") _, out("d5") _, out("d6") _, out("d7") _,
            options(nostack),
        )
    };
}

/// The compiler sizes inline assembly by its lines, so `.rept` would put its branches out of range.
macro_rules! four_times {
    ($($line:expr),* $(,)?) => {
        concat!($($line, "\n",)* $($line, "\n",)* $($line, "\n",)* $($line, "\n",)*)
    };
}

/// `$sum` += the next group at `$row` · q2 ⊕ q3.
#[rustfmt::skip]
macro_rules! multiply {
    (8, $sum:literal, $row:literal) => {
        concat!(
            "vldrb.u16 q0, [", $row, "], #8\n",
            "vmladava.s16 ", $sum, ", q0, q2\n",
            "vldrb.u16 q0, [", $row, "], #8\n",
            "vmladava.s16 ", $sum, ", q0, q3\n",
        )
    };
    (4, $sum:literal, $row:literal) => {
        concat!(
            "vldrb.u16 q0, [", $row, "], #8\n",
            "vshr.u16 q1, q0, #4\n",
            "vbic.i16 q0, #0xF0\n",
            "vmladava.s16 ", $sum, ", q0, q2\n",
            "vmladava.s16 ", $sum, ", q1, q3\n",
        )
    };
}

/// Adds r2 × the four weights in `$weights` to the next four sums at r1.
#[rustfmt::skip]
macro_rules! add_four {
    ($weights:literal) => {
        concat!(
            "vldrw.32 q0, [r1]\n",
            "vmla.s32 q0, ", $weights, ", r2\n",
            "vstrw.32 q0, [r1], #16\n",
        )
    };
}

impl Kernel for Native {
    fn detect() -> Self {
        Self
    }

    fn name(self) -> &'static str {
        "helium"
    }

    #[inline(always)]
    fn dot(self, bits: Bits, row: &[u8], query: &[Group], mut sum: i32) -> i32 {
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

    #[inline(always)]
    fn dots(self, bits: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
        match query {
            [group] if sums.len().is_multiple_of(8) && holds(bits, rows, sums.len()) => {
                let heads = if bits == Bits::Eight { heads_8 } else { heads_4 };
                // SAFETY: there is a group for each sum, and the sums come in eights.
                unsafe { heads(start, rows.as_ptr(), group, sums.as_mut_ptr(), sums.len() / 8) }
            }
            [_, ..]
                if bits == Bits::Eight
                    && sums.len().is_multiple_of(4)
                    && holds(bits, rows, sums.len() * query.len()) =>
            {
                let sums = sums.as_mut_ptr_range();
                // SAFETY: there is a whole row for each sum, and the sums come in fours.
                unsafe {
                    layer(start, rows.as_ptr(), query.as_ptr(), sums.start, query.len(), sums.end)
                }
            }
            _ => dot_each(self, bits, rows, query, start, sums),
        }
    }

    #[inline(always)]
    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]) {
        macro_rules! add_row {
            ($($line:expr),*) => {
                helium!(
                    ["2:", $($line,)* "le lr, 2b"],
                    sums.len(),
                    inout("r0") row.as_ptr() => _,
                    inout("r1") sums.as_mut_ptr() => _,
                    in("r2") i32::from(factor),
                )
            };
        }
        if !holds(bits, row, sums.len()) {
            return;
        }
        // SAFETY: the row has a group for each group of sums, and there is at least one.
        unsafe {
            if bits == Bits::Eight {
                add_row!(four_times!("vldrb.u32 q1, [r0], #4", add_four!("q1")));
            } else {
                add_row!(
                    "vldrb.u32 q1, [r0], #4",
                    "vshr.u32 q2, q1, #4",
                    "vbic.i32 q1, #0xF0",
                    add_four!("q1"),
                    "vldrb.u32 q1, [r0], #4",
                    "vshr.u32 q3, q1, #4",
                    "vbic.i32 q1, #0xF0",
                    add_four!("q1"),
                    add_four!("q2"),
                    add_four!("q3")
                );
            }
        }
    }

    #[inline(always)]
    fn sift(
        self,
        records: &BlockRecords,
        sums: &[i32; BLOCK],
        terms: Terms,
        threshold: i32,
    ) -> u32 {
        if !records.as_ptr().addr().is_multiple_of(4) {
            return Portable.sift(records, sums, terms, threshold);
        }
        /// Each row's bit.
        static BITS: [u32; BLOCK] = {
            let mut bits = [0; BLOCK];
            let (mut rest, mut bit) = (bits.as_mut_slice(), 1);
            while let [first, later @ ..] = rest {
                (*first, rest, bit) = (bit, later, bit << 1);
            }
            bits
        };
        let mut mask = 0;
        // SAFETY: the records start on a word, and the types give the lengths.
        unsafe {
            helium!(
                [
                    "2:",
                    four_times!(
                    "vldrw.32 q0, [r1], #16",
                    "vldrw.32 q1, [r2], #16",
                    "vshr.u32 q2, q0, #24",
                    "vmla.s32 q1, q2, {tail}",
                    "vmovlb.u8 q2, q0", // each record's scale, above its bias's low byte
                    "vshr.u32 q2, q2, #16",
                    "vmul.i32 q1, q1, q2",
                    "vmovlb.s16 q0, q0",
                    "vmla.s32 q1, q0, {bias}",
                    "vldrw.32 q3, [r3], #16",
                    "vpt.s32 gt, q1, {threshold}",
                    "vaddvat.u32 r0, q3",
                    ),
                    "le lr, 2b",
                ],
                BLOCK / 16,
                tail = in(reg) terms.tail,
                bias = in(reg) terms.bias,
                threshold = in(reg) threshold,
                inout("r0") mask,
                inout("r1") records.as_ptr() => _,
                inout("r2") sums.as_ptr() => _,
                inout("r3") BITS.as_ptr() => _,
            );
        }
        mask
    }
}

/// Rows of one group, eight at a time. Sums must be in even registers, of which `lr` is the eighth;
/// one `ldm` from the stack starts them all.
macro_rules! heads {
    ($name:ident, $bits:tt) => {
        #[unsafe(naked)]
        unsafe extern "C" fn $name(
            start: i32,
            rows: *const u8,
            query: &Group,
            sums: *mut i32,
            eights: usize,
        ) {
            naked_asm!(
                ".cpu cortex-m55",
                "push {{r4-r6, r8, r10, lr}}",
                "ldr r5, [sp, #24]",
                "vldrh.16 q2, [r2]",
                "vldrh.16 q3, [r2, #16]",
                "vdup.32 q0, r0",
                "vpush {{d0, d1}}",
                "vpush {{d0, d1}}",
                "2: ldm sp, {{r0, r2, r4, r6, r8, r10, r12, lr}}",
                ".irp sum, r0, r2, r4, r6, r8, r10, r12, lr",
                multiply!($bits, r"\sum", "r1"),
                ".endr",
                "stm r3!, {{r0, r2, r4, r6, r8, r10, r12, lr}}",
                "subs r5, #1",
                "bne 2b",
                "add sp, #32",
                "pop {{r4-r6, r8, r10, pc}}",
            )
        }
    };
}

heads!(heads_8, 8);
heads!(heads_4, 4);

/// Rows of any length, four at a time so that they share each load of the query.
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
