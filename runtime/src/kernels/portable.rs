//! The kernel that runs anywhere, and that defines what the others must give.

use pocketrec_formats::Bits;
use pocketrec_formats::packed::{GROUP, Record};

use super::{BlockRecords, BlockSums, Group, Kernel, Sums, Terms};

/// Plain Rust.
#[derive(Clone, Copy, Debug)]
pub struct Portable;

/// Calls `visit` on each of `targets` with its group of weights.
#[inline(always)]
fn zip_groups<T>(
    bits: Bits,
    mut weights: &[u8],
    targets: impl Iterator<Item = T>,
    mut visit: impl FnMut(T, [u8; GROUP]),
) {
    for target in targets {
        let Some(bytes) = weights.split_off(..bits.group_bytes()) else { break };
        let byte = |k: usize| bytes.get(k).copied().unwrap_or(0);
        visit(
            target,
            match bits {
                Bits::Eight => core::array::from_fn(byte),
                Bits::Four => core::array::from_fn(|k| byte(k % 8) >> (k / 8 * 4) & 0xF),
            },
        );
    }
}

impl Kernel for Portable {
    fn detect() -> Self {
        Self
    }

    fn name(self) -> &'static str {
        "portable"
    }

    #[inline]
    fn dot(self, bits: Bits, row: &[u8], query: &[Group], start: i32) -> i32 {
        let mut sum = start;
        zip_groups(bits, row, query.iter(), |group, weights| {
            let products = weights.iter().zip(group).map(|(&w, &q)| i32::from(w) * i32::from(q));
            sum = sum.wrapping_add(products.sum());
        });
        sum
    }

    #[inline]
    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]) {
        zip_groups(bits, row, sums.iter_mut(), |group, weights| {
            for (sum, weight) in group.iter_mut().zip(weights) {
                *sum = sum.wrapping_add(i32::from(weight) * i32::from(factor));
            }
        });
    }

    fn sift(self, records: &BlockRecords, sums: &BlockSums, terms: Terms, threshold: i32) -> u32 {
        records.as_chunks().0.iter().zip(sums).rfold(0, |mask, (record, &sum)| {
            mask << 1 | u32::from(terms.ceiling(Record::from_bytes(record), sum) > threshold)
        })
    }
}
