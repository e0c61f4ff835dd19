//! Cortex-M4 and M7. `smlad` multiplies two pairs of halfwords and adds both products.
//!
//! One instruction spreads a word's bytes 0 and 2, or 1 and 3, into halfwords, so the query is
//! arranged as 0, 2, 1, 3. The loops are naked functions because they need all fourteen registers.

use core::arch::naked_asm;

use pocketrec_formats::Bits;
use pocketrec_formats::packed::{GROUP, Neuron};

use super::aligned::{self, Aligned, copy_group, on_words};
use super::fixed::bit_length;
use super::vectors::neuron_output;
use super::{
    BlockRecords, BlockSums, Group, Kernel, Pick, Portable, Sums, Tails, Terms, WholeTable, holds,
    on_a_word, singly,
};

/// The kernel for Armv7E-M.
#[derive(Clone, Copy, Debug)]
pub struct Native;

impl Kernel for Native {
    fn detect() -> Self {
        Self
    }

    fn name(self) -> &'static str {
        "dsp"
    }

    #[inline(always)]
    fn position(k: usize) -> usize {
        k & !3 | (k & 1) << 1 | k >> 1 & 1
    }

    #[inline(always)]
    fn bits_needed(self, values: &[Sums]) -> u32 {
        let values = values.as_ptr_range();
        // SAFETY: these are the ends of a slice.
        unsafe { bits_needed(values.start, values.end) }
    }

    #[inline(always)]
    fn narrow(self, values: &[Sums], shift: u32, query: &mut [Group]) -> i32 {
        let end = query.as_mut_ptr().wrapping_add(values.len().min(query.len()));
        // SAFETY: both have a group for each up to the end.
        unsafe { narrow(query.as_mut_ptr(), values.as_ptr(), end, shift) }
    }

    #[inline(always)]
    fn scale_neurons(self, neurons: &[[u8; Neuron::BYTES]], shift: i32, sums: &mut [i32]) {
        let has_loop = (0..32).contains(&shift) && on_a_word(neurons);
        if has_loop && (1..=neurons.len()).contains(&sums.len()) && sums.len().is_multiple_of(2) {
            let sums = sums.as_mut_ptr_range();
            // SAFETY: both start on a word, and each of one or more pairs of sums has its neurons.
            return unsafe { scale_neurons(sums.start, neurons.as_ptr(), sums.end, shift) };
        }
        for (sum, neuron) in sums.iter_mut().zip(neurons) {
            *sum = neuron_output(*sum, neuron, shift);
        }
    }

    #[inline(never)]
    fn dot(self, bits: Bits, row: &[u8], query: &[Group], start: i32) -> i32 {
        if !(holds(bits, row, query.len()) && on_words(row, query)) {
            return aligned::dot(self, bits, row, query, start);
        }
        let dot = if bits == Bits::Eight { dot_8 } else { dot_4 };
        let query = query.as_ptr_range();
        // SAFETY: both start on a word, and the row has a group for each of the query's.
        unsafe { dot(start, row.as_ptr(), query.start, query.end) }
    }

    #[inline(never)]
    fn dots(self, bits: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
        let is_whole = holds(bits, rows, sums.len().saturating_mul(query.len()));
        let has_loop = query.len() == 1 || bits == Bits::Eight;
        if !(is_whole && has_loop && sums.len().is_multiple_of(2) && on_words(rows, query)) {
            return singly::dots(self, bits, rows, query, start, sums);
        }
        if query.len() > 1 {
            let (sums, query) = (sums.as_mut_ptr_range(), query.as_ptr_range());
            // SAFETY: all start on a word, there is a whole row of one or more groups for each sum,
            // and there are one or more pairs of sums.
            return unsafe {
                pairs(rows.as_ptr(), start, query.start, sums.end, query.end, sums.start)
            };
        }
        let fronts = if bits == Bits::Eight { fronts_8 } else { fronts_4 };
        let sums = sums.as_mut_ptr_range();
        // SAFETY: all start on a word, and there is a group for each of one or more sums.
        unsafe { fronts(rows.as_ptr(), sums.start, start, sums.end, query.as_ptr()) }
    }

    #[inline(always)]
    fn finish(self, bits: Bits, tails: &Tails<'_>, chosen: u32, sums: &mut BlockSums) -> u32 {
        let &Tails { query, start, weights, records, bias, threshold, .. } = tails;
        let is_whole = holds(bits, weights, bit_length(chosen) as usize * query.len());
        if !(is_whole && on_words(weights, query) && on_a_word(records)) {
            return singly::finish(self, bits, tails, chosen, sums);
        }
        let (row_bytes, query) = (query.len() * bits.group_bytes(), query.as_ptr_range());
        let (weights, query, end) = (weights.as_ptr(), query.start, query.end);
        let job =
            Finishing { start, weights, query, end, row_bytes, sums, records, bias, threshold };
        let finish = if bits == Bits::Eight { finish_8 } else { finish_4 };
        // SAFETY: all start on a word, and each of one or more chosen rows has a group for each of
        // the query's one or more.
        unsafe { finish(chosen, &job) }
    }

    #[inline(always)]
    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]) {
        add_two_rows(bits, row, (0, 0), i32::from(factor as u16), sums);
    }

    #[inline(always)]
    fn add_rows(self, table: WholeTable<'_>, picks: &[Pick], sums: &mut [Sums]) {
        let Some((front_sums, tail_sums)) = sums.split_at_mut_checked(1) else { return };
        let WholeTable { bits, table, file, .. } = table;
        for ([a, b], factors) in Pick::in_pairs(picks) {
            let fronts = (table.front(bits, a), table.front(bits, b));
            add_two_rows(bits, file, fronts, factors, front_sums);
            add_two_rows(bits, file, (table.tail(a), table.tail(b)), factors, tail_sums);
        }
    }

    #[cfg(target_abi = "eabihf")]
    #[inline(always)]
    fn add_outer_product(self, triangle: &mut [f32], factor: f32, x: &mut [f32]) {
        let len = x.len();
        let cells = triangle.get_mut(..len * (len + 1) / 2).unwrap_or_default();
        if (8..=pocketrec_formats::MAX_WIDTH).contains(&len)
            && len.is_multiple_of(8)
            && !cells.is_empty()
        {
            // SAFETY: x is one or more eights, and the triangle has as many rows.
            unsafe { outer_product(cells.as_mut_ptr_range().end, x.as_mut_ptr(), len, factor) }
        }
    }

    #[inline(never)]
    fn sift(self, records: &BlockRecords, sums: &BlockSums, terms: Terms, threshold: i32) -> u32 {
        if !on_a_word(records) {
            return Portable.sift(records, sums, terms, threshold);
        }
        // SAFETY: the records start on a word, and the types give the lengths.
        unsafe { sift(records, sums, terms.bias, terms.tail, threshold) }
    }
}

/// Adds the rows at two offsets, each times its half of `factors`, to the sums.
#[inline(never)]
fn add_two_rows(bits: Bits, file: &[u8], (a, b): (u32, u32), factors: i32, sums: &mut [Sums]) {
    if !file.get(a.max(b) as usize..).is_some_and(|later| holds(bits, later, sums.len())) {
        return;
    }
    let (a, b) = (file.get(a as usize..).unwrap_or(file), file.get(b as usize..).unwrap_or(file));
    if !on_words(a, b) {
        return add_misaligned_rows(bits, a, b, factors, sums);
    }
    let add = if bits == Bits::Eight { add_two_8 } else { add_two_4 };
    let sums = sums.as_mut_ptr_range();
    // SAFETY: both rows start on a word, and have a group for each of one or more groups of sums.
    unsafe { add(a.as_ptr(), sums.start, b.as_ptr(), factors, sums.end) }
}

#[cold]
fn add_misaligned_rows(bits: Bits, mut a: &[u8], mut b: &[u8], factors: i32, sums: &mut [Sums]) {
    for group in sums {
        let mut both = Aligned([[0; GROUP]; 2]);
        let [first, second] = &mut both.0;
        copy_group(bits, &mut a, first);
        copy_group(bits, &mut b, second);
        let (offsets, group) = ((0, GROUP as u32), core::slice::from_mut(group));
        add_two_rows(bits, both.0.as_flattened(), offsets, factors, group);
    }
}

/// Spreads two weights of `$word`, from bit `$shift` and 16 above it, into the halves of `$to`.
/// Four-bit loops keep their mask in `lr`.
macro_rules! spread {
    (8, $to:ident, $word:ident, $shift:expr) => {
        concat!("uxtb16 ", stringify!($to, $word), ", ror #", $shift, "\n")
    };
    (4, $to:ident, $word:ident, $shift:expr) => {
        concat!("and ", stringify!($to, lr, $word), ", lsr #", $shift, "\n")
    };
}

/// `$sum` += four weights of `$word` · the query's numbers in `$even` and `$odd`.
#[rustfmt::skip]
macro_rules! multiply {
    ($bits:tt, $sum:ident += $word:ident >> $shift:literal * ($even:ident, $odd:ident), $spare:ident) => {
        concat!(
            spread!($bits, $spare, $word, $shift),
            "smlad ", stringify!($sum, $spare, $even, $sum), "\n",
            spread!($bits, $spare, $word, concat!($shift, "+8")),
            "smlad ", stringify!($sum, $spare, $odd, $sum), "\n",
        )
    };
}

/// Takes the next word of the rows at r0 and r2, and pairs their lower halves in `$lower` and their
/// upper ones in `$upper`.
#[rustfmt::skip]
macro_rules! interleave {
    ($lower:ident, $upper:ident) => {
        concat!(
            "ldr r4, [r0], #4\n",
            "ldr r5, [r2], #4\n",
            "pkhbt ", stringify!($lower), ", r4, r5, lsl #16\n",
            "pkhtb ", stringify!($upper), ", r5, r4, asr #16\n",
        )
    };
}

/// Adds four weights of each of two interleaved rows, times the halves of r3, to the four sums at
/// r1, and moves past them.
#[rustfmt::skip]
macro_rules! add_four {
    ($bits:tt, ($lower:ident, $upper:ident) >> $shift:literal) => {
        concat!(
            "ldm r1, {{r4-r7}}\n",
            spread!($bits, r12, $lower, $shift),
            "smlad r4, r12, r3, r4\n",
            spread!($bits, r12, $lower, concat!($shift, "+8")),
            "smlad r5, r12, r3, r5\n",
            spread!($bits, r12, $upper, $shift),
            "smlad r6, r12, r3, r6\n",
            spread!($bits, r12, $upper, concat!($shift, "+8")),
            "smlad r7, r12, r3, r7\n",
            "stm r1!, {{r4-r7}}\n",
        )
    };
}

/// A loop that adds to r0 the row at r1 · the query from r2 to r3. It spares r6 and r7.
#[rustfmt::skip]
macro_rules! dot_loop {
    (8) => { dot_loop!(8, "ldm r1!, {{r4, r5}}\n", 0) };
    (4) => { dot_loop!(4, "", 4) };
    ($bits:tt, $second_load:literal, $second_shift:literal) => {
        concat!(
            "3: ldm r1!, {{r4, r5}}\n",
            "ldm r2!, {{r8-r11}}\n",
            multiply!($bits, r0 += r4 >> 0 * (r8, r9), r12),
            multiply!($bits, r0 += r5 >> 0 * (r10, r11), r12),
            $second_load,
            "ldm r2!, {{r8-r11}}\n",
            multiply!($bits, r0 += r4 >> $second_shift * (r8, r9), r12),
            multiply!($bits, r0 += r5 >> $second_shift * (r10, r11), r12),
            "cmp r2, r3\n",
            "bne 3b\n",
        )
    };
}

/// The arguments of a `finish`, in the order in which it loads them.
#[repr(C)]
struct Finishing<'a> {
    start: i32,
    weights: *const u8,
    query: *const Group,
    end: *const Group,
    row_bytes: usize,
    sums: *mut BlockSums,
    records: &'a BlockRecords,
    bias: i32,
    threshold: i32,
}

macro_rules! dot_and_finish {
    ($dot:ident, $finish:ident, $bits:tt) => {
        /// # Safety
        /// Both start on a word, and the row has a group for each of the one or more from `query` to
        /// `end`.
        #[unsafe(naked)]
        unsafe extern "C" fn $dot(
            sum: i32,
            row: *const u8,
            query: *const Group,
            end: *const Group,
        ) -> i32 {
            naked_asm!(
                "push {{r4-r11, lr}}",
                "mov lr, #0x000F000F",
                dot_loop!($bits),
                "pop {{r4-r11, pc}}",
            )
        }

        /// r7 has the rows that are left, and the top of the stack those that have passed. Both
        /// masks are reversed, so that `clz` gives a row.
        ///
        /// # Safety
        /// All start on a word. At least one row is chosen, and each has a group for each of the
        /// query's one or more.
        #[unsafe(naked)]
        unsafe extern "C" fn $finish(chosen: u32, job: &Finishing<'_>) -> u32 {
            naked_asm!(
                "movs r2, #0",
                "push {{r2, r4-r11, lr}}",
                "rbit r7, r0",
                "mov r6, r1",
                "mov lr, #0x000F000F",
                "2: clz r12, r7",
                "ldm r6, {{r0-r5}}",
                "mla r1, r12, r4, r1",
                "ldr r4, [r5, r12, lsl #2]",
                "add r0, r4",
                dot_loop!($bits),
                "clz r12, r7",
                "ldm r6, {{r1-r5, r8-r11}}",
                "ldr r1, [r9, r12, lsl #2]",
                "ubfx r2, r1, #16, #8",
                "muls r0, r2",
                "smlabb r0, r1, r10, r0",
                "str r0, [r8, r12, lsl #2]",
                "mov r2, #0x80000000",
                "lsr r2, r12",
                "cmp r0, r11",
                "ble 4f",
                "ldr r1, [sp]",
                "orrs r1, r2",
                "str r1, [sp]",
                "4: bics r7, r2",
                "bne 2b",
                "pop {{r0, r4-r11, lr}}",
                "rbit r0, r0",
                "bx lr",
            )
        }
    };
}

dot_and_finish!(dot_8, finish_8, 8);
dot_and_finish!(dot_4, finish_4, 4);

/// [`Kernel::bits_needed`]. A value differs from its double in the bit above its highest.
///
/// # Safety
/// These are the ends of a slice.
#[unsafe(naked)]
unsafe extern "C" fn bits_needed(values: *const Sums, end: *const Sums) -> u32 {
    naked_asm!(
        "push {{r4-r6, lr}}",
        "movs r2, #1",
        "b 3f",
        "2: ldm r0!, {{r3-r6}}",
        ".irp value, r3, r4, r5, r6",
        r"eor \value, \value, \value, lsl #1",
        r"orrs r2, \value",
        ".endr",
        "3: cmp r0, r1",
        "bne 2b",
        "clz r0, r2",
        "rsb r0, r0, #31",
        "pop {{r4-r6, pc}}",
    )
}

/// [`Kernel::narrow`]. `stm` would need the query to start on a word.
///
/// # Safety
/// There are values for each group from `query` to `end`.
#[unsafe(naked)]
unsafe extern "C" fn narrow(
    query: *mut Group,
    values: *const Sums,
    end: *mut Group,
    shift: u32,
) -> i32 {
    naked_asm!(
        "push {{r4-r7, lr}}",
        "mov r12, #0",
        "b 3f",
        "2: ldm r1!, {{r4-r7}}",
        ".irp value, r4, r6, r5, r7",
        r"asrs \value, r3",
        r"add r12, \value",
        r"strh \value, [r0], #2",
        ".endr",
        "3: cmp r0, r2",
        "bne 2b",
        "mov r0, r12",
        "pop {{r4-r7, pc}}",
    )
}

/// [`Kernel::scale_neurons`], for a shift from 0 to 31.
///
/// # Safety
/// The neurons start on a word, and there is one for each of the one or more pairs of sums.
#[unsafe(naked)]
unsafe extern "C" fn scale_neurons(
    sums: *mut i32,
    neurons: *const [u8; Neuron::BYTES],
    end: *mut i32,
    shift: i32,
) {
    naked_asm!(
        "push {{r4-r7, lr}}",
        "2: ldm r1!, {{r4-r7}}",
        "ldm r0, {{r12, lr}}",
        "smmul r4, r4, r12",
        "smmul r6, r6, lr",
        "asrs r4, r3",
        "asrs r6, r3",
        "qadd r4, r4, r5",
        "qadd r6, r6, r7",
        "stm r0!, {{r4, r6}}",
        "cmp r0, r2",
        "bne 2b",
        "pop {{r4-r7, pc}}",
    )
}

/// Eight-bit rows of any length, two at a time so that they share each load of the query. r0 and
/// r1 walk the rows, r10 the query and `lr` the sums.
///
/// # Safety
/// The rows and the query start on a word. The query has one or more groups, there are one or more
/// pairs of sums, and each sum has a row as long as the query.
#[unsafe(naked)]
unsafe extern "C" fn pairs(
    rows: *const u8,
    start: i32,
    query: *const Group,
    sums_end: *mut i32,
    query_end: *const Group,
    sums: *mut i32,
) {
    naked_asm!(
        "push {{r1-r11, lr}}",
        "ldrd r11, lr, [sp, #48]",
        "2: ldrd r2, r10, [sp]",
        "mov r3, r2",
        "sub r1, r11, r10",
        "add r1, r0, r1, lsr #1",
        "3:",
        ".rept 2",
        "ldm r10!, {{r4-r7}}",
        "ldm r0!, {{r8, r9}}",
        multiply!(8, r2 += r8 >> 0 * (r4, r5), r12),
        multiply!(8, r2 += r9 >> 0 * (r6, r7), r12),
        "ldm r1!, {{r8, r9}}",
        multiply!(8, r3 += r8 >> 0 * (r4, r5), r12),
        multiply!(8, r3 += r9 >> 0 * (r6, r7), r12),
        ".endr",
        "cmp r10, r11",
        "bne 3b",
        "stm lr!, {{r2, r3}}",
        "mov r0, r1",
        "ldr r1, [sp, #8]",
        "cmp lr, r1",
        "bne 2b",
        "pop {{r1-r11, pc}}",
    )
}

/// Rows of one group, with the query held in r4–r11 and `start` and `end` on the stack.
macro_rules! fronts {
    ($name:ident, $($row:expr),*) => {
        /// # Safety
        /// All start on a word, the query is one group, and each of one or more sums has a row.
        #[unsafe(naked)]
        unsafe extern "C" fn $name(
            rows: *const u8,
            sums: *mut i32,
            start: i32,
            end: *mut i32,
            query: *const Group,
        ) {
            naked_asm!(
                "push {{r2-r11, lr}}",
                "ldr r3, [sp, #44]",
                "ldm r3, {{r4-r11}}",
                "mov lr, #0x000F000F",
                "2:",
                $($row,)*
                "str r2, [r1], #4",
                "ldrd r2, r3, [sp]",
                "cmp r1, r3",
                "bne 2b",
                "pop {{r2-r11, pc}}",
            )
        }
    };
}

fronts!(
    fronts_8,
    "ldm r0!, {{r12, lr}}",
    multiply!(8, r2 += r12 >> 0 * (r4, r5), r3),
    multiply!(8, r2 += lr >> 0 * (r6, r7), r3),
    "ldm r0!, {{r12, lr}}",
    multiply!(8, r2 += r12 >> 0 * (r8, r9), r3),
    multiply!(8, r2 += lr >> 0 * (r10, r11), r3)
);

fronts!(
    fronts_4,
    "ldr r12, [r0], #4",
    multiply!(4, r2 += r12 >> 0 * (r4, r5), r3),
    multiply!(4, r2 += r12 >> 4 * (r8, r9), r3),
    "ldr r12, [r0], #4",
    multiply!(4, r2 += r12 >> 0 * (r6, r7), r3),
    multiply!(4, r2 += r12 >> 4 * (r10, r11), r3)
);

/// Adds two rows at once, so that one `smlad` serves a weight of each.
macro_rules! add_two {
    ($name:ident, $($line:expr),*) => {
        /// # Safety
        /// Both rows start on a word, and have a group for each of the one or more from `sums` to
        /// `end`.
        #[unsafe(naked)]
        unsafe extern "C" fn $name(
            a: *const u8,
            sums: *mut Sums,
            b: *const u8,
            factors: i32,
            end: *mut Sums,
        ) {
            naked_asm!(
                "push {{r4-r11, lr}}",
                "mov lr, #0x000F000F",
                "2:",
                $($line,)*
                "ldr r4, [sp, #36]",
                "cmp r1, r4",
                "bne 2b",
                "pop {{r4-r11, pc}}",
            )
        }
    };
}

add_two!(add_two_8, ".rept 2", interleave!(r8, r9), add_four!(8, (r8, r9) >> 0), ".endr");

add_two!(
    add_two_4,
    interleave!(r8, r9),
    interleave!(r10, r11),
    add_four!(4, (r8, r9) >> 0),
    add_four!(4, (r10, r11) >> 0),
    add_four!(4, (r8, r9) >> 4),
    add_four!(4, (r10, r11) >> 4)
);

/// Works from the triangle's last row to its first, eight cells at a time. Each x\[i\] is zeroed
/// after its row, so what runs past a row's end adds nothing. `vmla` rounds its product, as plain
/// code does.
///
/// # Safety
/// `len` is a multiple of 8 above 0, `x` is that long, and a triangle of `len` rows ends at `end`.
#[cfg(target_abi = "eabihf")]
#[unsafe(naked)]
unsafe extern "C" fn outer_product(end: *mut f32, x: *mut f32, len: usize, factor: f32) {
    naked_asm!(
        ".fpu fpv4-sp-d16",
        "push {{r4, r5, lr}}",
        "vpush {{s16, s17}}",
        "vmov.f32 s17, s0",
        "movs r5, #0",
        "add r4, r1, r2, lsl #2",
        "2: sub r0, r0, r2, lsl #2",
        "vldr s16, [r4, #-4]",
        "vmul.f32 s16, s17, s16",
        "mov r3, r0",
        "mov r12, r1",
        "3: vldm r12!, {{s0-s7}}",
        "vldm r3, {{s8-s15}}",
        "vmla.f32 s8, s16, s0",
        "vmla.f32 s9, s16, s1",
        "vmla.f32 s10, s16, s2",
        "vmla.f32 s11, s16, s3",
        "vmla.f32 s12, s16, s4",
        "vmla.f32 s13, s16, s5",
        "vmla.f32 s14, s16, s6",
        "vmla.f32 s15, s16, s7",
        "vstm r3!, {{s8-s15}}",
        "cmp r12, r4",
        "blo 3b",
        "str r5, [r4, #-4]!",
        "subs r2, #1",
        "bne 2b",
        "vpop {{s16, s17}}",
        "pop {{r4, r5, pc}}",
    )
}

/// Shifts into r4 a bit that is set when the row's ceiling is not above the threshold.
#[rustfmt::skip]
macro_rules! sift_row {
    ($record:ident, $sum:ident) => {
        concat!(
            "lsrs ", stringify!(r5, $record), ", #24\n",
            "mla ", stringify!($sum, r5, r3, $sum), "\n",
            "ubfx ", stringify!(r5, $record), ", #16, #8\n",
            "smlabb ", stringify!($record, $record, r2, lr), "\n",
            "mla ", stringify!($sum, $sum, r5, $record), "\n",
            "cmp ", stringify!(r12, $sum), "\n",
            "adcs r4, r4\n",
        )
    };
}

/// Both sides of the comparison are offset by 2^31, which puts its result in the carry. The mask
/// starts as a single bit, whose falling out ends the loop.
///
/// # Safety
/// The records start on a word.
#[unsafe(naked)]
unsafe extern "C" fn sift(
    records: &BlockRecords,
    sums: &BlockSums,
    bias: i32,
    tail: i32,
    threshold: i32,
) -> u32 {
    naked_asm!(
        "ldr r12, [sp]",
        "push {{r4-r11, lr}}",
        "mov lr, #0x80000000",
        "add r12, lr",
        "movs r4, #1",
        "2: ldm r0!, {{r8-r11}}",
        "ldm r1!, {{r6, r7}}",
        sift_row!(r8, r6),
        sift_row!(r9, r7),
        "ldm r1!, {{r6, r7}}",
        sift_row!(r10, r6),
        sift_row!(r11, r7),
        "bcc 2b",
        "mvns r0, r4",
        "rbit r0, r0",
        "pop {{r4-r11, pc}}",
    )
}
