//! WebAssembly built with `-Ctarget-feature=+simd128`. A group is two vectors of eight halfwords.

use core::arch::wasm32::*;

use bytemuck::cast;
use pocketrec_formats::Bits;

use super::{BlockRecords, BlockSums, Group, Kernel, Pick, Sums, Terms, WholeTable};

/// The kernel for WebAssembly.
#[derive(Clone, Copy, Debug)]
pub struct Native;

/// A group's weights, from its 16 bytes or, at four bits, its 8.
#[inline(always)]
fn widen<const BYTES: usize>(group: &[u8; BYTES]) -> [v128; 2] {
    let eight = |bytes: Option<&[u8; 8]>| {
        u16x8_extend_low_u8x16(u64x2_splat(bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes))))
    };
    let first = eight(group.first_chunk());
    match BYTES {
        16 => [first, eight(group.last_chunk())],
        _ => [v128_and(first, u16x8_splat(0xF)), u16x8_shr(first, 4)],
    }
}

/// Adds a group's products to four partial sums.
#[inline(always)]
fn add_products<const BYTES: usize>(sums: &mut v128, weights: &[u8; BYTES], group: &Group) {
    let ([low, high], [first, second]): (_, [v128; 2]) = (widen(weights), cast(*group));
    *sums = i32x4_add(*sums, i32x4_add(i32x4_dot_i16x8(low, first), i32x4_dot_i16x8(high, second)));
}

/// The sums of neighbouring lanes of `a`, and then of `b`.
#[inline(always)]
fn add_pairs(a: v128, b: v128) -> v128 {
    i32x4_add(i32x4_shuffle::<0, 2, 4, 6>(a, b), i32x4_shuffle::<1, 3, 5, 7>(a, b))
}

#[inline(always)]
fn dot<const BYTES: usize>(row: &[u8], query: &[Group], start: i32) -> i32 {
    let mut sums = i32x4(start, 0, 0, 0);
    for (weights, group) in row.as_chunks::<BYTES>().0.iter().zip(query) {
        add_products(&mut sums, weights, group);
    }
    let halves = add_pairs(sums, sums);
    i32x4_extract_lane::<0>(add_pairs(halves, halves))
}

/// Four rows at a time share the query's loads and the adding of lanes.
#[inline(never)]
fn dots<const BYTES: usize>(rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
    let (mut rows, len) = (rows.as_chunks::<BYTES>().0, query.len());
    let (fours, rest) = sums.as_chunks_mut::<4>();
    for sums in fours {
        let mut next = || rows.split_off(..len);
        let (Some(a), Some(b), Some(c), Some(d)) = (next(), next(), next(), next()) else { return };
        let [mut w, mut x, mut y, mut z] = [i32x4_splat(0); 4];
        for at in 0..len {
            if let (Some(group), Some(a), Some(b), Some(c), Some(d)) =
                (query.get(at), a.get(at), b.get(at), c.get(at), d.get(at))
            {
                add_products(&mut w, a, group);
                add_products(&mut x, b, group);
                add_products(&mut y, c, group);
                add_products(&mut z, d, group);
            }
        }
        *sums = cast(i32x4_add(add_pairs(add_pairs(w, x), add_pairs(y, z)), i32x4_splat(start)));
    }
    for sum in rest {
        let Some(row) = rows.split_off(..len) else { return };
        *sum = dot::<BYTES>(row.as_flattened(), query, start);
    }
}

/// With two rows' weights interleaved, one instruction multiplies both and adds them.
#[inline(always)]
fn add_two_rows(bits: Bits, rows: [&[u8]; 2], [first, second]: [i16; 2], sums: &mut [Sums]) {
    #[inline(always)]
    fn add<const BYTES: usize>([a, b]: [&[u8]; 2], factors: v128, sums: &mut [Sums]) {
        let (a, b) = (a.as_chunks::<BYTES>().0, b.as_chunks::<BYTES>().0);
        for at in 0..sums.len().min(a.len()).min(b.len()) {
            let (Some(sums), Some(a), Some(b)) = (sums.get_mut(at), a.get(at), b.get(at)) else {
                return;
            };
            let ([a_low, a_high], [b_low, b_high]) = (widen(a), widen(b));
            let [w, x, y, z]: [v128; 4] = cast(*sums);
            let plus = |sum, pairs| i32x4_add(sum, i32x4_dot_i16x8(pairs, factors));
            *sums = cast([
                plus(w, i16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(a_low, b_low)),
                plus(x, i16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(a_low, b_low)),
                plus(y, i16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(a_high, b_high)),
                plus(z, i16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(a_high, b_high)),
            ]);
        }
    }
    let factors = i32x4_splat(cast([first, second]));
    match bits {
        Bits::Eight => add::<16>(rows, factors, sums),
        Bits::Four => add::<8>(rows, factors, sums),
    }
}

impl Kernel for Native {
    fn detect() -> Self {
        Self
    }

    fn name(self) -> &'static str {
        "simd128"
    }

    fn dot(self, bits: Bits, row: &[u8], query: &[Group], start: i32) -> i32 {
        match bits {
            Bits::Eight => dot::<16>(row, query, start),
            Bits::Four => dot::<8>(row, query, start),
        }
    }

    #[inline(always)]
    fn dots(self, bits: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
        match bits {
            Bits::Eight => dots::<16>(rows, query, start, sums),
            Bits::Four => dots::<8>(rows, query, start, sums),
        }
    }

    #[inline(never)]
    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]) {
        add_two_rows(bits, [row; 2], [factor, 0], sums);
    }

    fn add_rows(self, table: WholeTable<'_>, picks: &[Pick], sums: &mut [Sums]) {
        let Some((front_sums, tail_sums)) = sums.split_at_mut_checked(1) else { return };
        for two in picks.chunks(2) {
            let (a, b) = match *two {
                [a, b] => (a, b),
                [a] => (a, Pick { factor: 0, ..a }),
                _ => return,
            };
            let ((a_front, a_tail), (b_front, b_tail)) = (table.row(a.row), table.row(b.row));
            let factors = [a.factor as i16, b.factor as i16];
            add_two_rows(table.bits, [a_front, b_front], factors, front_sums);
            add_two_rows(table.bits, [a_tail, b_tail], factors, tail_sums);
        }
    }

    const HAS_VECTORS: bool = true;

    #[inline]
    fn sift(self, records: &BlockRecords, sums: &BlockSums, terms: Terms, threshold: i32) -> u32 {
        let fours = records.as_chunks::<16>().0.iter().zip(sums.as_chunks::<4>().0);
        fours.rfold(0, |mask, (&records, &sums)| {
            let (records, sums): (v128, v128) = (cast(records), cast(sums));
            let tail = i32x4_mul(u32x4_shr(records, 24), i32x4_splat(terms.tail));
            let scale = v128_and(u32x4_shr(records, 16), u32x4_splat(0xFF));
            // The term's upper halfword is zero, which leaves out the rest of the record.
            let bias = i32x4_dot_i16x8(records, i32x4_splat(terms.bias));
            let ceiling = i32x4_add(i32x4_mul(i32x4_add(sums, tail), scale), bias);
            mask << 4 | u32::from(i32x4_bitmask(i32x4_gt(ceiling, i32x4_splat(threshold))))
        })
    }
}
