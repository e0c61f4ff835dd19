//! RV32IM. There is nothing to multiply in parallel, but there are registers enough to hold a
//! group of the query while many rows pass, which leaves a load, a product and a sum a weight.

use pocketrec_formats::Bits;
use pocketrec_formats::packed::{GROUP, Record};

use super::scalar::{Pairs, pair};
use super::vectors::at;
use super::{BlockRecords, BlockSums, Group, Kernel, Sums, Terms};

/// The kernel for 32-bit RISC-V.
#[derive(Clone, Copy, Debug)]
pub struct Native;

#[inline(always)]
fn pairs(bits: Bits, group: &Group) -> Pairs {
    unrolled!(|k in 8| pair(bits, at(group, k), at(group, k + 8)))
}

/// Byte k of a group, and its partner. `BYTES` is a group's size.
#[inline(always)]
fn partners<const BYTES: usize>(weights: &[u8; BYTES], k: usize) -> (i32, i32) {
    let byte = at(weights, k);
    (byte.into(), weights.get(k + 8).copied().unwrap_or(byte >> 4).into())
}

/// Adds one group's products to `sum`.
#[inline(always)]
fn add_group<const BYTES: usize>(mut sum: i32, weights: &[u8; BYTES], pairs: &Pairs) -> i32 {
    unrolled!(|k in 8| {
        let ((byte, partner), [first, second]) = (partners(weights, k), at(pairs, k));
        sum = sum.wrapping_add(byte * first + partner * second);
    });
    sum
}

#[inline(never)]
fn add_row<const BYTES: usize>(row: &[u8], factor: i32, sums: &mut [Sums]) {
    for (sums, weights) in sums.iter_mut().zip(row.as_chunks::<BYTES>().0) {
        unrolled!(|k in 8| {
            let (byte, partner) = partners(weights, k);
            if let Some([low, .., high]) = sums.get_mut(k..=k + 8) {
                *low = low.wrapping_add(if BYTES == GROUP { byte } else { byte & 0xF } * factor);
                *high = high.wrapping_add(partner * factor);
            }
        });
    }
}

#[inline(always)]
fn dot<const BYTES: usize>(bits: Bits, row: &[u8], query: &[Group], start: i32) -> i32 {
    let groups = row.as_chunks::<BYTES>().0.iter().zip(query);
    let mut sum = start;
    for (weights, group) in groups {
        sum = add_group(sum, weights, &pairs(bits, group));
    }
    sum
}

/// One group of the query at a time, against that group of every row.
#[inline(never)]
fn dots<const BYTES: usize>(rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
    let bits = if BYTES == GROUP { Bits::Eight } else { Bits::Four };
    let rows = rows.as_chunks::<BYTES>().0;
    if let [group] = query {
        let pairs = pairs(bits, group);
        for (sum, front) in sums.iter_mut().zip(rows) {
            *sum = add_group(start, front, &pairs);
        }
        return;
    }
    sums.fill(start);
    for (column, group) in query.iter().enumerate() {
        let (pairs, mut place) = (pairs(bits, group), column);
        for sum in &mut *sums {
            let Some(weights) = rows.get(place) else { return };
            *sum = add_group(*sum, weights, &pairs);
            place += query.len();
        }
    }
}

impl Kernel for Native {
    fn detect() -> Self {
        Self
    }

    fn name(self) -> &'static str {
        "rv32"
    }

    #[inline(always)]
    fn dot(self, bits: Bits, row: &[u8], query: &[Group], start: i32) -> i32 {
        match bits {
            Bits::Eight => dot::<16>(bits, row, query, start),
            Bits::Four => dot::<8>(bits, row, query, start),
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
    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]) {
        match bits {
            Bits::Eight => add_row::<16>(row, factor.into(), sums),
            Bits::Four => add_row::<8>(row, factor.into(), sums),
        }
    }

    #[inline(never)]
    fn sift(self, records: &BlockRecords, sums: &BlockSums, terms: Terms, threshold: i32) -> u32 {
        let eights = records.as_chunks::<32>().0.iter().zip(sums.as_chunks::<8>().0);
        let mut mask = 0;
        for (records, sums) in eights {
            mask >>= 8;
            unrolled!(|k in 8| {
                let record = Record::from_bytes(&at(records.as_chunks().0, k));
                // One branch, seldom taken, costs less than computing the bit.
                if terms.ceiling(record, at(sums, k)) > threshold {
                    mask = core::hint::black_box(mask | 1 << (24 + k));
                }
            });
        }
        mask
    }
}
