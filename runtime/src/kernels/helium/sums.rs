//! Adds rows to running sums.

use core::arch::naked_asm;

use pocketrec_formats::Bits;
use pocketrec_formats::packed::BLOCK;

use crate::kernels::{Pick, Sums, WholeTable, holds};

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

/// [`Kernel::add_row`](crate::kernels::Kernel::add_row)
#[inline(always)]
pub fn add_row(bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]) {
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

/// [`Kernel::add_rows`](crate::kernels::Kernel::add_rows)
#[inline(always)]
pub fn add_rows(table: WholeTable<'_>, picks: &[Pick], sums: &mut [Sums]) {
    let WholeTable { bits, table: places, rows, .. } = table;
    let (Some(last), false) = (rows.checked_sub(1), picks.is_empty()) else { return };
    let (add, group) = (if bits == Bits::Eight { picks_8 } else { picks_4 }, bits.group_bytes());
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
