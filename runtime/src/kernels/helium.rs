//! Cortex-M55 and M85. `vmladava` adds eight 16-bit products to a scalar, and loads widen bytes
//! for free, from any address. The coprocessor must be on, as it must be for any float.

use core::arch::{asm, naked_asm};

use pocketrec_formats::Bits;
use pocketrec_formats::packed::{BLOCK, Bound, Neuron, fronts_bytes};

use super::{
    BlockRecords, BlockSums, Found, Group, Kernel, Pick, Portable, Probe, Run, Sums, Terms,
    WholeTable, holds, on_a_word, singly,
};
use crate::kernels::fixed::bit_length;
use crate::kernels::vectors::neuron_output;

/// The kernel for Armv8.1-M with MVE.
#[derive(Clone, Copy, Debug)]
pub struct Native;

/// Assembly that uses q0–q3 and the loop counter `lr`, inlined since the loops are so short. It
/// must not predicate: see [`sift`].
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

/// `$sum` += the next group at `$row` · the query's group in two registers, or else in q2 and q3.
#[rustfmt::skip]
macro_rules! multiply {
    ($bits:tt, $sum:literal, $row:literal) => { multiply!($bits, $sum, $row, "q2", "q3") };
    (8, $sum:literal, $row:literal, $low:literal, $high:literal) => {
        concat!(
            "vldrb.u16 q0, [", $row, "], #8\n",
            "vmladava.s16 ", $sum, ", q0, ", $low, "\n",
            "vldrb.u16 q0, [", $row, "], #8\n",
            "vmladava.s16 ", $sum, ", q0, ", $high, "\n",
        )
    };
    (4, $sum:literal, $row:literal, $low:literal, $high:literal) => {
        concat!(
            "vldrb.u16 q0, [", $row, "], #8\n",
            "vshr.u16 q1, q0, #4\n",
            "vbic.i16 q0, #0xF0\n",
            "vmladava.s16 ", $sum, ", q0, ", $low, "\n",
            "vmladava.s16 ", $sum, ", q1, ", $high, "\n",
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

impl Kernel for Native {
    fn detect() -> Self {
        Self
    }

    fn name(self) -> &'static str {
        "helium"
    }

    #[inline(always)]
    fn bits_needed(self, values: &[Sums]) -> u32 {
        let mut sign_bits = 31u32;
        if !values.is_empty() {
            // SAFETY: reads the groups, of which there is at least one.
            unsafe {
                helium!(
                    [
                        "2:",
                        four_times!("vldrw.32 q0, [r1], #16", "vcls.s32 q0, q0", "vminv.u32 r0, q0"),
                        "le lr, 2b",
                    ],
                    values.len(),
                    inout("r0") sign_bits,
                    inout("r1") values.as_ptr() => _,
                );
            }
        }
        31 - sign_bits
    }

    #[inline(always)]
    fn narrow(self, values: &[Sums], shift: u32, query: &mut [Group]) -> i32 {
        let (groups, mut total) = (values.len().min(query.len()), 0);
        if groups > 0 {
            // SAFETY: both have that many groups, and there is at least one.
            unsafe {
                helium!(
                    [
                        "2:",
                        four_times!(
                            "vldrw.32 q0, [r1], #16",
                            "vshl.s32 q0, r3",
                            "vstrh.32 q0, [r2], #8",
                            "vaddva.s32 r0, q0",
                        ),
                        "le lr, 2b",
                    ],
                    groups,
                    inout("r0") total,
                    inout("r1") values.as_ptr() => _,
                    inout("r2") query.as_mut_ptr() => _,
                    in("r3") shift.wrapping_neg(),
                );
            }
        }
        total
    }

    #[inline(always)]
    fn scale_neurons(self, neurons: &[[u8; Neuron::BYTES]], shift: i32, sums: &mut [i32]) {
        let fours = if on_a_word(neurons) { neurons.len().min(sums.len()) / 4 } else { 0 };
        if fours > 0 {
            // SAFETY: both start on a word, and have four for each of one or more rounds.
            unsafe {
                helium!(
                    [
                        "2: vld20.32 {{q0, q1}}, [r1]",
                        "vld21.32 {{q0, q1}}, [r1]!",
                        "vldrw.32 q2, [r0]",
                        "vmulh.s32 q2, q2, q0",
                        "vqshl.s32 q2, r2",
                        "vqadd.s32 q2, q2, q1",
                        "vstrw.32 q2, [r0], #16",
                        "le lr, 2b",
                    ],
                    fours,
                    inout("r0") sums.as_mut_ptr() => _,
                    inout("r1") neurons.as_ptr() => _,
                    in("r2") -shift.clamp(-31, 31),
                );
            }
        }
        for (sum, neuron) in sums.iter_mut().zip(neurons).skip(4 * fours) {
            *sum = neuron_output(*sum, neuron, shift);
        }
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
            _ => singly::dots(self, bits, rows, query, start, sums),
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
    fn sift(self, records: &BlockRecords, sums: &BlockSums, terms: Terms, threshold: i32) -> u32 {
        if !on_a_word(records) {
            return Portable.sift(records, sums, terms, threshold);
        }
        // SAFETY: the records start on a word.
        unsafe { sift(terms.bias, records, &ROW_BITS, sums, terms.tail, threshold) }
    }

    const HAS_VECTORS: bool = true;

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
        let reach = bit_length(chosen) as usize;
        let tails = match (bits, query.len()) {
            (Bits::Eight, 1) => tails_8::<1>,
            (Bits::Eight, 2) => tails_8::<2>,
            (Bits::Eight, 3) => tails_8::<3>,
            (Bits::Four, 1) => tails_4::<1>,
            (Bits::Four, 2) => tails_4::<2>,
            (Bits::Four, 3) => tails_4::<3>,
            _ => return singly::add_dots(self, bits, rows, query, start, chosen, sums),
        };
        if holds(bits, rows, reach * query.len()) {
            // SAFETY: at least one row is chosen, each is whole, and the query has that many groups.
            unsafe { tails(chosen, rows.as_ptr(), query.as_ptr(), sums, start) }
        }
    }

    #[inline(always)]
    fn add_rows(self, table: WholeTable<'_>, picks: &[Pick], sums: &mut [Sums]) {
        let WholeTable { bits, table: places, rows, .. } = table;
        let (Some(last), false) = (rows.checked_sub(1), picks.is_empty()) else { return };
        let (add, group) =
            (if bits == Bits::Eight { picks_8 } else { picks_4 }, bits.group_bytes());
        let (mut first, tails) = table.row(0);
        let front_gap = places.stride.wrapping_sub((BLOCK * group) as u32);
        let (mut row_bytes, mut gap) = (group as u32, front_gap);
        for (column, sums) in sums.iter_mut().enumerate() {
            let reach = u64::from(last) * u64::from(row_bytes)
                + u64::from(last / BLOCK as u32) * u64::from(gap);
            if reach.saturating_add(group as u64) > first.len() as u64 {
                return;
            }
            // SAFETY: there are picks, `first` reaches the last row's group, and the loop stops at
            // a pick beyond that row.
            unsafe { add(first.as_ptr(), sums, picks.as_ptr(), picks.len(), row_bytes, gap, rows) }
            first = tails.get(column * group..).unwrap_or_default();
            (row_bytes, gap) = (places.tail_bytes, places.tail_gap);
        }
    }

    #[inline(always)]
    fn seek(
        self,
        run: Run<'_>,
        query: (&Probe, &Group),
        threshold: i32,
        sums: &mut BlockSums,
    ) -> Found {
        let (Run { bits, bounds, blocks, stride }, (probe, front)) = (run, query);
        let last =
            bounds.len().checked_sub(1).and_then(|last| blocks.get(last.checked_mul(stride)?..));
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
unsafe extern "C" fn sift(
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

/// Stores at r3 the sums over the block of fronts at r1, eight at a time. They must be in even
/// registers, of which `lr` is the eighth; one `ldm` from the top of the stack starts them all.
#[rustfmt::skip]
macro_rules! all_fronts {
    ($bits:tt, $low:literal, $high:literal) => {
        concat!(
            ".rept 4\n",
            "ldm sp, {{r0, r2, r4, r6, r8, r10, r12, lr}}\n",
            ".irp sum, r0, r2, r4, r6, r8, r10, r12, lr\n",
            multiply!($bits, r"\sum", "r1", $low, $high),
            ".endr\n",
            "stm r3!, {{r0, r2, r4, r6, r8, r10, r12, lr}}\n",
            ".endr\n",
        )
    };
}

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

/// The chosen rows, when the query is short enough to stay in q2–q7.
macro_rules! tails {
    ($name:ident, $bits:tt) => {
        /// # Safety
        /// At least one row is chosen. The query, and each row up to the last that is chosen, have
        /// `GROUPS` groups.
        #[unsafe(naked)]
        unsafe extern "C" fn $name<const GROUPS: usize>(
            chosen: u32,
            rows: *const u8,
            query: *const Group,
            sums: &mut BlockSums,
            start: i32,
        ) {
            naked_asm!(
                ".cpu cortex-m55",
                "push {{r4-r6, lr}}",
                "ldr lr, [sp, #16]",
                "vpush {{d8-d15}}",
                ".irp q, 2, 3, 4, 5, 6, 7",
                r".if \q < 2 + 2 * {groups}",
                r"vldrh.16 q\q, [r2], #16",
                ".endif",
                ".endr",
                "rbit r0, r0",
                "mov r5, #0x80000000",
                "movs r6, #2 * {groups} * {bits}",
                "2: clz r12, r0",
                "ldr r4, [r3, r12, lsl #2]",
                "add r4, lr",
                "mla r2, r12, r6, r1",
                multiply!($bits, "r4", "r2"),
                ".if {groups} > 1",
                multiply!($bits, "r4", "r2", "q4", "q5"),
                ".endif",
                ".if {groups} > 2",
                multiply!($bits, "r4", "r2", "q6", "q7"),
                ".endif",
                "str r4, [r3, r12, lsl #2]",
                "lsr r2, r5, r12",
                "bics r0, r2",
                "bne 2b",
                "vpop {{d8-d15}}",
                "pop {{r4-r6, pc}}",
                groups = const GROUPS,
                bits = const $bits,
            )
        }
    };
}

tails!(tails_8, 8);
tails!(tails_4, 4);

/// One group of every pick, while its sums stay in q0–q3. That group of row r lies
/// r × `row_bytes` + r / 32 × `gap` after `first`. `$line`s add r5 × the group at r4. It gives up at
/// a pick of `rows` or more.
macro_rules! picks {
    ($name:ident, $($line:expr),*) => {
        /// # Safety
        /// There are `count` picks, at least one, and `first` reaches the group of row `rows` − 1.
        #[unsafe(naked)]
        unsafe extern "C" fn $name(
            first: *const u8,
            sums: &mut Sums,
            picks: *const Pick,
            count: usize,
            row_bytes: u32,
            gap: u32,
            rows: u32,
        ) {
            naked_asm!(
                ".cpu cortex-m55",
                "mov r12, sp",
                "push {{r4-r7, lr}}",
                "vpush {{d8-d11}}",
                "mov lr, r3",
                "ldm r12, {{r3, r6, r12}}",
                ".irp q, 0, 1, 2, 3",
                r"vldrw.32 q\q, [r1, #16 * \q]",
                ".endr",
                "2: ldrd r4, r5, [r2], #8",
                "cmp r4, r12",
                "bhs 3f",
                "lsrs r7, r4, #5",
                "mla r7, r7, r6, r0",
                "mla r4, r4, r3, r7",
                $($line,)*
                "le lr, 2b",
                "3:",
                ".irp q, 0, 1, 2, 3",
                r"vstrw.32 q\q, [r1], #16",
                ".endr",
                "vpop {{d8-d11}}",
                "pop {{r4-r7, pc}}",
            )
        }
    };
}

picks!(picks_8, ".irp q, 0, 1, 2, 3", "vldrb.u32 q4, [r4], #4", r"vmla.s32 q\q, q4, r5", ".endr");

picks!(
    picks_4,
    "vldrb.u32 q4, [r4], #4",
    "vshr.u32 q5, q4, #4",
    "vbic.i32 q4, #0xF0",
    "vmla.s32 q0, q4, r5",
    "vmla.s32 q2, q5, r5",
    "vldrb.u32 q4, [r4]",
    "vshr.u32 q5, q4, #4",
    "vbic.i32 q4, #0xF0",
    "vmla.s32 q1, q4, r5",
    "vmla.s32 q3, q5, r5"
);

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
