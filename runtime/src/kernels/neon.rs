//! AArch64. A group is two vectors of eight halfwords, and `smlal` takes four products at a time.

use core::arch::aarch64::*;

use bytemuck::cast;
use pocketrec_formats::Bits;
use pocketrec_formats::packed::BLOCK;

use super::{BlockRecords, Group, Kernel, Sums, Terms};

/// The kernel for AArch64.
#[derive(Clone, Copy, Debug)]
pub struct Native;

/// Calls a function below, in its form for the size of a group.
macro_rules! with_bits {
    ($bits:ident, $name:ident($weights:ident, $($argument:ident),*)) => {
        // SAFETY: the functions need only NEON, without which this file is not compiled.
        unsafe {
            match $bits {
                Bits::Eight => $name::<16>($weights.as_chunks().0, $($argument),*),
                Bits::Four => $name::<8>($weights.as_chunks().0, $($argument),*),
            }
        }
    };
}

impl Kernel for Native {
    fn detect() -> Self {
        Self
    }

    fn name(self) -> &'static str {
        "neon"
    }

    #[inline(always)]
    fn dot(self, bits: Bits, row: &[u8], query: &[Group], start: i32) -> i32 {
        with_bits!(bits, dot(row, query, start))
    }

    #[inline(always)]
    fn dots(self, bits: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
        match query {
            [group] if sums.len().is_multiple_of(4) => {
                with_bits!(bits, heads(rows, group, start, sums))
            }
            _ => super::dot_each(self, bits, rows, query, start, sums),
        }
    }

    #[inline(always)]
    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]) {
        with_bits!(bits, add_row(row, factor, sums))
    }

    #[inline(always)]
    fn sift(
        self,
        records: &BlockRecords,
        sums: &[i32; BLOCK],
        terms: Terms,
        threshold: i32,
    ) -> u32 {
        // SAFETY: the function needs only NEON, without which this file is not compiled.
        unsafe { sift(records, sums, terms, threshold) }
    }
}

/// A group's weights. `BYTES` is a group's size in the file.
#[inline]
#[target_feature(enable = "neon")]
fn unpack<const BYTES: usize>(group: &[u8; BYTES]) -> [int16x8_t; 2] {
    if BYTES == 16 {
        // SAFETY: the array has sixteen bytes.
        let bytes = unsafe { vld1q_u8(group.as_ptr()) };
        return cast([vmovl_u8(vget_low_u8(bytes)), vmovl_high_u8(bytes)]);
    }
    const { assert!(BYTES >= 8) };
    // SAFETY: the array has at least eight bytes.
    let both = vmovl_u8(unsafe { vld1_u8(group.as_ptr()) });
    cast([vandq_u16(both, vdupq_n_u16(0xF)), vshrq_n_u16::<4>(both)])
}

#[inline]
#[target_feature(enable = "neon")]
fn add_products<const BYTES: usize>(
    lanes: int32x4_t,
    weights: &[u8; BYTES],
    group: &Group,
) -> int32x4_t {
    // SAFETY: the array has sixteen halfwords.
    let int16x8x2_t(low, high) = unsafe { vld1q_s16_x2(group.as_ptr()) };
    unpack(weights).into_iter().zip([low, high]).fold(lanes, |lanes, (weights, query)| {
        vmlal_high_s16(vmlal_s16(lanes, vget_low_s16(weights), vget_low_s16(query)), weights, query)
    })
}

#[inline]
#[target_feature(enable = "neon")]
fn dot<const BYTES: usize>(row: &[[u8; BYTES]], query: &[Group], start: i32) -> i32 {
    let groups = row.iter().zip(query);
    let lanes =
        groups.fold(vdupq_n_s32(0), |lanes, (weights, group)| add_products(lanes, weights, group));
    start.wrapping_add(vaddvq_s32(lanes))
}

/// Rows of one group, four at a time, which share the adding up of lanes.
#[inline]
#[target_feature(enable = "neon")]
fn heads<const BYTES: usize>(rows: &[[u8; BYTES]], &group: &Group, start: i32, sums: &mut [i32]) {
    let lanes = |head| add_products(vdupq_n_s32(0), head, &group);
    for (sums, [a, b, c, d]) in sums.as_chunks_mut::<4>().0.iter_mut().zip(rows.as_chunks().0) {
        let totals = vpaddq_s32(vpaddq_s32(lanes(a), lanes(b)), vpaddq_s32(lanes(c), lanes(d)));
        // SAFETY: the array has four words.
        unsafe { vst1q_s32(sums.as_mut_ptr(), vaddq_s32(totals, vdupq_n_s32(start))) };
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn add_row<const BYTES: usize>(row: &[[u8; BYTES]], factor: i16, sums: &mut [Sums]) {
    for (sums, weights) in sums.iter_mut().zip(row) {
        let [low, high] = unpack(weights);
        // SAFETY: the array has sixteen words.
        let int32x4x4_t(a, b, c, d) = unsafe { vld1q_s32_x4(sums.as_ptr()) };
        let added = int32x4x4_t(
            vmlal_n_s16(a, vget_low_s16(low), factor),
            vmlal_high_n_s16(b, low, factor),
            vmlal_n_s16(c, vget_low_s16(high), factor),
            vmlal_high_n_s16(d, high, factor),
        );
        // SAFETY: as for the load.
        unsafe { vst1q_s32_x4(sums.as_mut_ptr(), added) };
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn sift(records: &BlockRecords, sums: &[i32; BLOCK], terms: Terms, threshold: i32) -> u32 {
    let (mut mask, mut bits): (_, uint32x4_t) = (vdupq_n_u32(0), cast([1u32, 2, 4, 8]));
    for (records, sums) in records.as_chunks::<16>().0.iter().zip(sums.as_chunks::<4>().0) {
        // SAFETY: each array has sixteen bytes.
        let (records, sums) = unsafe { (vld1q_u8(records.as_ptr()), vld1q_s32(sums.as_ptr())) };
        let records = vreinterpretq_u32_u8(records);
        let norm = vreinterpretq_s32_u32(vshrq_n_u32::<24>(records));
        let scale = vreinterpretq_s32_u32(vandq_u32(vshrq_n_u32::<16>(records), vdupq_n_u32(0xFF)));
        let scaled = vmulq_s32(vmlaq_n_s32(sums, norm, terms.tail), scale);
        let ceiling =
            vmlal_n_s16(scaled, vreinterpret_s16_u16(vmovn_u32(records)), terms.bias as i16);
        mask = vbslq_u32(bits, vcgtq_s32(ceiling, vdupq_n_s32(threshold)), mask);
        bits = vshlq_n_u32::<4>(bits);
    }
    vaddvq_u32(mask)
}
