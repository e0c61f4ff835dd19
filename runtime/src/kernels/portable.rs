//! The kernel that runs anywhere, and that defines what the others must give.

use pocketrec_formats::Bits;
use pocketrec_formats::packed::{BLOCK, GROUP, Record};

use super::{BlockRecords, Group, Kernel, Terms};

/// Plain Rust.
#[derive(Clone, Copy, Debug)]
pub struct Portable;

impl Portable {
    /// It is always available.
    pub fn detect() -> Self {
        Self
    }
}

/// Calls `visit` on each of `targets` with its group of weights, and returns the weights after.
#[inline(always)]
fn zip_groups<T>(
    bits: Bits,
    mut weights: &[u8],
    targets: impl Iterator<Item = T>,
    mut visit: impl FnMut(T, [u8; GROUP]),
) -> &[u8] {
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
    weights
}

impl Kernel for Portable {
    fn dots(self, bits: Bits, mut rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
        for sum in sums {
            *sum = start;
            rows = zip_groups(bits, rows, query.iter(), |group, weights| {
                let products =
                    weights.iter().zip(group).map(|(&w, &q)| i32::from(w) * i32::from(q));
                *sum = sum.wrapping_add(products.sum());
            });
        }
    }

    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [[i32; GROUP]]) {
        zip_groups(bits, row, sums.iter_mut(), |group, weights| {
            for (sum, weight) in group.iter_mut().zip(weights) {
                *sum = sum.wrapping_add(i32::from(weight) * i32::from(factor));
            }
        });
    }

    fn sift(
        self,
        records: &BlockRecords,
        sums: &[i32; BLOCK],
        terms: Terms,
        threshold: i32,
    ) -> u32 {
        records.as_chunks().0.iter().zip(sums).rfold(0, |mask, (record, &sum)| {
            mask << 1 | u32::from(terms.ceiling(Record::from_bytes(record), sum) > threshold)
        })
    }
}
