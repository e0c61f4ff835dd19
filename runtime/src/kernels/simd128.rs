//! WebAssembly built with `-Ctarget-feature=+simd128`. A group is two vectors of eight halfwords.
//!
//! A web page's module must be small, so nothing here counts on the compiler to unroll or vectorise
//! a loop.

use core::arch::wasm32::*;

use bytemuck::cast;
use pocketrec_formats::Bits;
use pocketrec_formats::packed::{BLOCK, Neuron};

use super::fixed::bit_length;
use super::{BlockRecords, BlockSums, Group, Kernel, Pick, Sums, Terms, WholeTable, vectors};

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

/// Four partial sums of a group's products.
#[inline(always)]
fn products<const BYTES: usize>(weights: &[u8; BYTES], group: &Group) -> v128 {
    let ([low, high], [first, second]): (_, [v128; 2]) = (widen(weights), cast(*group));
    i32x4_add(i32x4_dot_i16x8(low, first), i32x4_dot_i16x8(high, second))
}

/// Lane r is the total of vector r.
#[inline(always)]
fn totals([a, b, c, d]: [v128; 4]) -> v128 {
    let pairs =
        |x, y| i32x4_add(i32x4_shuffle::<0, 4, 1, 5>(x, y), i32x4_shuffle::<2, 6, 3, 7>(x, y));
    let (x, y) = (pairs(a, b), pairs(c, d));
    i32x4_add(i64x2_shuffle::<0, 2>(x, y), i64x2_shuffle::<1, 3>(x, y))
}

#[inline(always)]
fn total(lanes: v128) -> i32 {
    i32x4_extract_lane::<0>(totals([lanes; 4]))
}

/// A sum has wrapped where it moved against the sign of `b`.
#[inline(always)]
fn saturating_add(a: v128, b: v128) -> v128 {
    let (sum, is_negative) = (i32x4_add(a, b), i32x4_shr(b, 31));
    let limit = v128_xor(is_negative, i32x4_splat(i32::MAX));
    v128_bitselect(limit, sum, v128_xor(i32x4_lt(sum, a), is_negative))
}

#[inline(always)]
fn dot<const BYTES: usize>(row: &[[u8; BYTES]], query: &[Group], start: i32) -> i32 {
    let all = row.iter().zip(query);
    total(
        all.fold(i32x4(start, 0, 0, 0), |sums, (own, group)| i32x4_add(sums, products(own, group))),
    )
}

/// The dot products of four of the `rows`, which share the query's loads and the adding of lanes.
///
/// # Safety
/// The rows at these `places` are all there, each as long as the query.
#[inline(always)]
unsafe fn four_dots<const BYTES: usize>(
    rows: &[[u8; BYTES]],
    places: [usize; 4],
    query: &[Group],
    start: i32,
) -> [i32; 4] {
    let ([a, b, c, d], [mut w, mut x, mut y, mut z]) = (places, [i32x4_splat(0); 4]);
    for (column, group) in query.iter().enumerate() {
        // SAFETY: the caller vouches for the row, and so it has this column.
        let of = |place: usize| unsafe { rows.get_unchecked(place * query.len() + column) };
        w = i32x4_add(w, products(of(a), group));
        x = i32x4_add(x, products(of(b), group));
        y = i32x4_add(y, products(of(c), group));
        z = i32x4_add(z, products(of(d), group));
    }
    cast(i32x4_add(totals([w, x, y, z]), i32x4_splat(start)))
}

#[inline(never)]
fn dots<const BYTES: usize>(rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
    let (mut rows, (fours, rest)) = (rows.as_chunks::<BYTES>().0, sums.as_chunks_mut::<4>());
    if let ([group], []) = (query, &*rest) {
        for (sums, [a, b, c, d]) in fours.iter_mut().zip(rows.as_chunks().0) {
            let lanes =
                [products(a, group), products(b, group), products(c, group), products(d, group)];
            *sums = cast(i32x4_add(totals(lanes), i32x4_splat(start)));
        }
        return;
    }
    for sums in fours {
        let Some((four, later)) = rows.split_at_checked(4 * query.len()) else { return };
        // SAFETY: `four` holds four rows, each as long as the query.
        (*sums, rows) = (unsafe { four_dots(four, [0, 1, 2, 3], query, start) }, later);
    }
    for sum in rest {
        *sum = dot(rows, query, start);
        rows = rows.get(query.len()..).unwrap_or_default();
    }
}

/// When fewer than four rows are left, the first row stands in, and its sum is left alone.
#[inline(never)]
fn add_dots<const BYTES: usize>(
    rows: &[u8],
    query: &[Group],
    start: i32,
    mut chosen: u32,
    sums: &mut BlockSums,
) {
    let rows = rows.as_chunks::<BYTES>().0;
    if rows.len() < (bit_length(chosen) as usize).saturating_mul(query.len()) {
        return;
    }
    while chosen != 0 {
        let mut next = || {
            let place = chosen.trailing_zeros() as usize;
            chosen &= chosen.wrapping_sub(1);
            place
        };
        let [a, b, c, d] = [next(), next(), next(), next()];
        let places = [a % BLOCK, b % BLOCK, c % BLOCK, d % BLOCK];
        // SAFETY: every row up to the last that is chosen is as long as the query.
        let [w, x, y, z] = unsafe { four_dots(rows, places, query, start) };
        let mut add = |place: usize, dot| {
            sums.get_mut(place).into_iter().for_each(|sum| *sum = sum.wrapping_add(dot));
        };
        add(a, w);
        add(b, x);
        add(c, y);
        add(d, z);
    }
}

/// With two rows' weights interleaved, one instruction multiplies both and adds them.
#[inline(always)]
fn add_two_rows<const BYTES: usize>([a, b]: [&[u8]; 2], factors: v128, sums: &mut [Sums]) {
    let both = a.as_chunks::<BYTES>().0.iter().zip(b.as_chunks::<BYTES>().0);
    for (sums, (a, b)) in sums.iter_mut().zip(both) {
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

#[inline(never)]
fn add_rows<const BYTES: usize>(table: WholeTable<'_>, picks: &[Pick], sums: &mut [Sums]) {
    let Some((front_sums, tail_sums)) = sums.split_at_mut_checked(1) else { return };
    for ([a, b], factors) in Pick::in_pairs(picks) {
        let (a, b, factors) = (table.row(a), table.row(b), i32x4_splat(factors));
        add_two_rows::<BYTES>([a.0, b.0], factors, front_sums);
        add_two_rows::<BYTES>([a.1, b.1], factors, tail_sums);
    }
}

impl Kernel for Native {
    fn detect() -> Self {
        Self
    }

    fn name(self) -> &'static str {
        "simd128"
    }

    #[inline(never)]
    fn bits_needed(self, values: &[Sums]) -> u32 {
        let fours = values.as_flattened().as_chunks::<4>().0.iter().map(|&four| cast(four));
        let magnitudes = fours.map(|four| v128_xor(four, i32x4_shr(four, 31)));
        let [a, b, c, d]: [u32; 4] = cast(magnitudes.fold(i32x4_splat(0), |a, b| v128_or(a, b)));
        bit_length(a | b | c | d)
    }

    #[inline(never)]
    fn narrow(self, values: &[Sums], shift: u32, query: &mut [Group]) -> i32 {
        let (mut sums, to) = (i32x4_splat(0), query.as_flattened_mut().as_chunks_mut::<8>().0);
        for (to, &eight) in to.iter_mut().zip(values.as_flattened().as_chunks::<8>().0) {
            let [low, high]: [v128; 2] = cast(eight);
            let (low, high) = (i32x4_shr(low, shift), i32x4_shr(high, shift));
            *to = cast(i16x8_narrow_i32x4(low, high));
            sums = i32x4_add(sums, i32x4_add(low, high));
        }
        total(sums)
    }

    #[inline(never)]
    fn scale_neurons(self, neurons: &[[u8; Neuron::BYTES]], shift: i32, sums: &mut [i32]) {
        let mut done = 0;
        let fours = sums.as_chunks_mut::<4>().0.iter_mut().zip(neurons.as_chunks::<4>().0);
        for (sums, &neurons) in fours.filter(|_| (0..32).contains(&shift)) {
            let ([first, second], x): ([v128; 2], v128) = (cast(neurons), cast(*sums));
            let by = i32x4_shuffle::<0, 2, 4, 6>(first, second);
            let bias = i32x4_shuffle::<1, 3, 5, 7>(first, second);
            let (low, high) = (i64x2_extmul_low_i32x4(x, by), i64x2_extmul_high_i32x4(x, by));
            let y = i32x4_shr(i32x4_shuffle::<1, 3, 5, 7>(low, high), shift as u32);
            (*sums, done) = (cast(saturating_add(y, bias)), done + 4);
        }
        for (sum, neuron) in sums.iter_mut().zip(neurons).skip(done) {
            *sum = vectors::neuron_output(*sum, neuron, shift);
        }
    }

    #[inline(never)]
    fn dot(self, bits: Bits, row: &[u8], query: &[Group], start: i32) -> i32 {
        match bits {
            Bits::Eight => dot::<16>(row.as_chunks().0, query, start),
            Bits::Four => dot::<8>(row.as_chunks().0, query, start),
        }
    }

    #[inline(always)]
    fn dots(self, bits: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
        match bits {
            Bits::Eight => dots::<16>(rows, query, start, sums),
            Bits::Four => dots::<8>(rows, query, start, sums),
        }
    }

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
        match bits {
            Bits::Eight => add_dots::<16>(rows, query, start, chosen, sums),
            Bits::Four => add_dots::<8>(rows, query, start, chosen, sums),
        }
    }

    #[inline(never)]
    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]) {
        let factors = i32x4_splat(cast([factor, 0]));
        match bits {
            Bits::Eight => add_two_rows::<16>([row; 2], factors, sums),
            Bits::Four => add_two_rows::<8>([row; 2], factors, sums),
        }
    }

    #[inline(always)]
    fn add_rows(self, table: WholeTable<'_>, picks: &[Pick], sums: &mut [Sums]) {
        match table.bits {
            Bits::Eight => add_rows::<16>(table, picks, sums),
            Bits::Four => add_rows::<8>(table, picks, sums),
        }
    }

    const HAS_VECTORS: bool = true;

    #[inline(never)]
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
