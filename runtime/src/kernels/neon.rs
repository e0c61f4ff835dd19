//! AArch64. A group is two vectors of eight halfwords, and `smlal` takes four products at a time.
//!
//! Where the processor has the dot-product instructions, `udot` and `sdot` take sixteen: one for the
//! low bytes of the query's numbers, and one for their high bytes.

use core::arch::{aarch64::*, asm};

use bytemuck::{Pod, cast, cast_slice};
use pocketrec_formats::Bits;

use super::{BlockRecords, BlockSums, Group, Kernel, Sums, Terms, holds};

/// The kernel for AArch64.
#[derive(Clone, Copy, Debug)]
pub struct Native {
    /// Private, so that only [`Kernel::detect`] can set it.
    dotprod: bool,
}

/// Whether the processor has the dot-product instructions. Firmware says so by its target features.
fn has_dotprod() -> bool {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    {
        unsafe extern "C" {
            safe fn getauxval(kind: core::ffi::c_ulong) -> core::ffi::c_ulong;
        }
        const AT_HWCAP: core::ffi::c_ulong = 16;
        const HWCAP_ASIMDDP: core::ffi::c_ulong = 1 << 20;
        getauxval(AT_HWCAP) & HWCAP_ASIMDDP != 0
    }
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    cfg!(target_feature = "dotprod")
}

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

/// Adds a group's products with the query's low bytes, in v0, and with its high bytes, in v1.
#[rustfmt::skip]
macro_rules! both_halves {
    ($weights:literal, $low:literal, $high:literal) => {
        concat!(
            "udot ", $low, ".4s, ", $weights, ".16b, v0.16b\n",
            "eor ", $weights, ".16b, ", $weights, ".16b, v4.16b\n",
            "sdot ", $high, ".4s, ", $weights, ".16b, v1.16b",
        )
    };
}

impl Kernel for Native {
    fn detect() -> Self {
        Self { dotprod: has_dotprod() }
    }

    fn name(self) -> &'static str {
        if self.dotprod { "dotprod" } else { "neon" }
    }

    fn fallback(self) -> Option<Self> {
        self.dotprod.then_some(Self { dotprod: false })
    }

    #[inline(always)]
    fn dot(self, bits: Bits, row: &[u8], query: &[Group], start: i32) -> i32 {
        with_bits!(bits, dot(row, query, start))
    }

    #[inline(always)]
    fn dots(self, bits: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
        let fours = bits == Bits::Eight && sums.len().is_multiple_of(4);
        match query {
            _ if self.dotprod
                && fours
                && holds(bits, rows, sums.len().saturating_mul(query.len())) =>
            {
                // SAFETY: the processor has the instructions, and the rest was just checked.
                unsafe { dot_fours(rows.as_ptr(), query, start, sums) }
            }
            [group] if sums.len().is_multiple_of(4) => {
                with_bits!(bits, fronts(rows, group, start, sums))
            }
            _ => super::singly::dots(self, bits, rows, query, start, sums),
        }
    }

    #[inline(always)]
    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]) {
        with_bits!(bits, add_row(row, factor, sums))
    }

    #[inline(always)]
    fn sift(self, records: &BlockRecords, sums: &BlockSums, terms: Terms, threshold: i32) -> u32 {
        // SAFETY: the function needs only NEON, without which this file is not compiled.
        unsafe { sift(records, sums, terms, threshold) }
    }
}

/// [`Kernel::dots`] for 8-bit rows, four at a time. A number q of the query is 256 × high + low,
/// with a signed high byte. `sdot` needs signed weights too, so it gets w − 128, and the 128s are
/// made up once for all rows.
///
/// # Safety
/// The processor has the dot-product instructions. The query has one or more groups, there are one
/// or more fours of sums, and each has a row as long as the query.
#[inline(never)]
unsafe fn dot_fours(rows: *const u8, query: &[Group], start: i32, sums: &mut [i32]) {
    let (query, stride, sums) = (query.as_ptr_range(), query.len() * 16, sums.as_mut_ptr_range());
    // SAFETY: by the caller's word, it reads only the rows and the query, and writes only the sums.
    unsafe {
        asm!(
            ".arch_extension dotprod",
            "movi v4.16b, #128",
            "movi v5.4s, #0",
            "mov {q}, {query}",
            "2: ld2 {{v0.16b, v1.16b}}, [{q}], #32",
            "sdot v5.4s, v1.16b, v4.16b", // −128 × the high bytes
            "cmp {q}, {query_end}",
            "b.ne 2b",
            "addv s5, v5.4s",
            "dup v5.4s, v5.s[0]",
            "shl v5.4s, v5.4s, #8",
            "dup v6.4s, {start:w}",
            "sub v5.4s, v6.4s, v5.4s",
            "3: mov {q}, {query}",
            ".irp v, 16, 17, 18, 19, 20, 21, 22, 23",
            r"movi v\v\().4s, #0",
            ".endr",
            "4: ld2 {{v0.16b, v1.16b}}, [{q}], #32",
            "mov {row}, {rows}",
            "ld1 {{v2.16b}}, [{row}], {stride}",
            "ld1 {{v3.16b}}, [{row}], {stride}",
            "ld1 {{v6.16b}}, [{row}], {stride}",
            "ld1 {{v7.16b}}, [{row}]",
            both_halves!("v2", "v16", "v20"),
            both_halves!("v3", "v17", "v21"),
            both_halves!("v6", "v18", "v22"),
            both_halves!("v7", "v19", "v23"),
            "add {rows}, {rows}, #16",
            "cmp {q}, {query_end}",
            "b.ne 4b",
            "add {rows}, {row}, #16",
            "addp v16.4s, v16.4s, v17.4s",
            "addp v18.4s, v18.4s, v19.4s",
            "addp v16.4s, v16.4s, v18.4s",
            "addp v20.4s, v20.4s, v21.4s",
            "addp v22.4s, v22.4s, v23.4s",
            "addp v20.4s, v20.4s, v22.4s",
            "shl v20.4s, v20.4s, #8",
            "add v16.4s, v16.4s, v5.4s",
            "add v16.4s, v16.4s, v20.4s",
            "st1 {{v16.4s}}, [{sums}], #16",
            "cmp {sums}, {sums_end}",
            "b.ne 3b",
            rows = inout(reg) rows => _,
            sums = inout(reg) sums.start => _,
            sums_end = in(reg) sums.end,
            query = in(reg) query.start,
            query_end = in(reg) query.end,
            stride = in(reg) stride,
            start = in(reg) start,
            q = out(reg) _,
            row = out(reg) _,
            out("v0") _, out("v1") _, out("v2") _, out("v3") _,
            out("v4") _, out("v5") _, out("v6") _, out("v7") _,
            out("v16") _, out("v17") _, out("v18") _, out("v19") _,
            out("v20") _, out("v21") _, out("v22") _, out("v23") _,
            options(nostack),
        );
    }
}

/// Vector number `index` of an array. On bare targets, which forbid unaligned words, the load
/// intrinsics become a load for each element; `ld1` is allowed at any address.
#[inline(always)]
fn load(array: &[impl Pod], index: usize) -> int32x4_t {
    let mut vector = cast([0; 4]);
    if let Some(bytes) = cast_slice::<_, u8>(array).as_chunks::<16>().0.get(index) {
        // SAFETY: reads these sixteen bytes.
        unsafe {
            asm!("ld1 {{{:v}.16b}}, [{}]", out(vreg) vector, in(reg) bytes, options(pure, readonly, nostack));
        }
    }
    vector
}

/// The reverse of [`load`].
#[inline(always)]
fn store(array: &mut [i32], index: usize, vector: int32x4_t) {
    if let Some(words) = array.as_chunks_mut::<4>().0.get_mut(index) {
        // SAFETY: writes these four words.
        unsafe { asm!("st1 {{{:v}.4s}}, [{}]", in(vreg) vector, in(reg) words, options(nostack)) };
    }
}

/// A group's weights. `BYTES` is a group's size in the file.
#[inline]
#[target_feature(enable = "neon")]
fn unpack<const BYTES: usize>(group: &[u8; BYTES]) -> [int16x8_t; 2] {
    if BYTES == 16 {
        let bytes: uint8x16_t = cast(load(group, 0));
        return cast([vmovl_u8(vget_low_u8(bytes)), vmovl_high_u8(bytes)]);
    }
    const { assert!(BYTES >= 8) };
    let both: uint8x8_t;
    // SAFETY: the array has at least eight bytes.
    unsafe {
        asm!("ld1 {{{:v}.8b}}, [{}]", out(vreg) both, in(reg) group, options(pure, readonly, nostack));
    }
    let both = vmovl_u8(both);
    cast([vandq_u16(both, vdupq_n_u16(0xF)), vshrq_n_u16::<4>(both)])
}

#[inline]
#[target_feature(enable = "neon")]
fn add_products<const BYTES: usize>(
    lanes: int32x4_t,
    weights: &[u8; BYTES],
    group: &Group,
) -> int32x4_t {
    let [low, high]: [int16x8_t; 2] = cast([load(group, 0), load(group, 1)]);
    let [first, second] = unpack(weights);
    let lanes =
        vmlal_high_s16(vmlal_s16(lanes, vget_low_s16(first), vget_low_s16(low)), first, low);
    vmlal_high_s16(vmlal_s16(lanes, vget_low_s16(second), vget_low_s16(high)), second, high)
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
fn fronts<const BYTES: usize>(rows: &[[u8; BYTES]], group: &Group, start: i32, sums: &mut [i32]) {
    let lanes = |front| add_products(vdupq_n_s32(0), front, group);
    for (sums, [a, b, c, d]) in sums.as_chunks_mut::<4>().0.iter_mut().zip(rows.as_chunks().0) {
        let totals = vpaddq_s32(vpaddq_s32(lanes(a), lanes(b)), vpaddq_s32(lanes(c), lanes(d)));
        store(sums, 0, vaddq_s32(totals, vdupq_n_s32(start)));
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn add_row<const BYTES: usize>(row: &[[u8; BYTES]], factor: i16, sums: &mut [Sums]) {
    for (sums, weights) in sums.iter_mut().zip(row) {
        let [low, high] = unpack(weights);
        let added = vmlal_n_s16(load(sums, 0), vget_low_s16(low), factor);
        store(sums, 0, added);
        let added = vmlal_high_n_s16(load(sums, 1), low, factor);
        store(sums, 1, added);
        let added = vmlal_n_s16(load(sums, 2), vget_low_s16(high), factor);
        store(sums, 2, added);
        let added = vmlal_high_n_s16(load(sums, 3), high, factor);
        store(sums, 3, added);
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn sift(records: &BlockRecords, sums: &BlockSums, terms: Terms, threshold: i32) -> u32 {
    let (mut mask, mut bits): (_, uint32x4_t) = (vdupq_n_u32(0), cast([1u32, 2, 4, 8]));
    for (records, sums) in records.as_chunks::<16>().0.iter().zip(sums.as_chunks::<4>().0) {
        let (records, sums) = (load(records, 0), load(sums, 0));
        let records = vreinterpretq_u32_s32(records);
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
