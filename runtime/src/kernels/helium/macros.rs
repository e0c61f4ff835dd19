//! Pieces of assembly that the loops share.

/// Assembly that uses q0–q3 and the loop counter `lr`, inlined since the loops are so short. It
/// must not predicate: see `blocks::sift_aligned`.
macro_rules! helium {
    ([$($line:expr),* $(,)?], $count:expr, $($operands:tt)*) => {
        core::arch::asm!(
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
