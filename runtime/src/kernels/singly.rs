//! The operations on many rows, in terms of those on one row or block.

use pocketrec_formats::Bits;
use pocketrec_formats::packed::Bound;

use super::fixed::places;
use super::{
    BlockRecords, BlockSums, Found, Group, Kernel, Pick, Probe, Run, Sums, Tails, Terms,
    WholeTable, record_at,
};

/// Scoring this many rows one by one costs as much as a vector kernel's sift of the whole block.
const WORTH_A_SIFT: u32 = 8;

/// [`Kernel::dots`]
#[inline(always)]
pub fn dots(
    kernel: impl Kernel,
    bits: Bits,
    mut rows: &[u8],
    query: &[Group],
    start: i32,
    sums: &mut [i32],
) {
    for sum in sums {
        let Some(row) = rows.split_off(..query.len() * bits.group_bytes()) else { return };
        *sum = kernel.dot(bits, row, query, start);
    }
}

/// [`Kernel::add_dots`]
#[inline(always)]
pub fn add_dots(
    kernel: impl Kernel,
    bits: Bits,
    rows: &[u8],
    query: &[Group],
    start: i32,
    chosen: u32,
    sums: &mut BlockSums,
) {
    for place in places(chosen) {
        let row = rows.get(place as usize * query.len() * bits.group_bytes()..);
        if let (Some(row), Some(sum)) = (row, sums.get_mut(place as usize)) {
            *sum = kernel.dot(bits, row, query, sum.wrapping_add(start));
        }
    }
}

/// [`Kernel::finish`]
#[inline(always)]
pub fn finish<K: Kernel>(
    kernel: K,
    bits: Bits,
    &Tails { query, start, weights, records, bias, threshold, lifted }: &Tails<'_>,
    mut chosen: u32,
    sums: &mut BlockSums,
) -> u32 {
    if !query.is_empty() {
        kernel.add_dots(bits, weights, query, start, chosen, sums);
    }
    if K::HAS_VECTORS && chosen.count_ones() >= WORTH_A_SIFT {
        // With nothing left to bound, a row's ceiling is its score.
        chosen &= kernel.sift(records, sums, Terms { bias, tail: 0 }, threshold) | lifted;
    }
    complete(chosen, records, sums, bias, threshold)
}

/// Turns the sums of a block's `rows` into their scores, and returns those that beat `threshold`.
#[inline]
pub fn complete(
    rows: u32,
    records: &BlockRecords,
    sums: &mut BlockSums,
    bias: i32,
    threshold: i32,
) -> u32 {
    let mut passed = 0;
    for place in places(rows) {
        let Some(sum) = sums.get_mut(place as usize) else { break };
        *sum = Terms { bias, tail: 0 }.score(record_at(records, place), *sum);
        passed |= u32::from(*sum > threshold) << place;
    }
    passed
}

/// [`Kernel::add_rows`]
#[inline(always)]
pub fn add_rows(kernel: impl Kernel, table: WholeTable<'_>, picks: &[Pick], sums: &mut [Sums]) {
    let Some((front_sums, tail_sums)) = sums.split_at_mut_checked(1) else { return };
    for &Pick { row, factor } in picks {
        let (front, tail) = table.row(row);
        kernel.add_row(table.bits, front, factor as i16, front_sums);
        kernel.add_row(table.bits, tail, factor as i16, tail_sums);
    }
}

/// [`Kernel::seek`]
#[inline(always)]
pub fn seek(
    kernel: impl Kernel,
    Run { bits, bounds, mut blocks, stride }: Run<'_>,
    (probe, front): (&Probe, &Group),
    threshold: i32,
    sums: &mut BlockSums,
) -> Found {
    let mut bounds = bounds.iter();
    while let Some(bound) = bounds.next()
        && let Some((records, fronts)) = blocks.split_first_chunk()
    {
        blocks = blocks.get(stride..).unwrap_or_default();
        if probe.ceiling(Bound::from_bytes(bound)) > threshold {
            kernel.dots(bits, fronts, core::slice::from_ref(front), probe.start, sums);
            let rows = kernel.sift(records, sums, probe.terms, threshold);
            if rows != 0 {
                return Found { rows, later: bounds.len() as u32 };
            }
        }
    }
    Found::default()
}
