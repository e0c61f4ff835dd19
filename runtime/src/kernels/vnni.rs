//! x86-64 with AVX-512 VNNI, for 8-bit rows. `vpdpwssd` multiplies two groups by their part of the
//! query and adds the products, in one instruction.

use core::arch::x86_64::*;

use bytemuck::{NoUninit, cast};
use pocketrec_formats::Bits;
use pocketrec_formats::packed::{BLOCK, GROUP};

use super::{dot_row, half_totals, totals};
use crate::kernels::fixed::bit_length;
use crate::kernels::{BlockRecords, BlockSums, Group, Pick, Sums, Terms, WholeTable};

type Weights = [u8; GROUP];

/// Sixty-four bytes as a vector.
#[inline(always)]
fn vector(bytes: impl NoUninit) -> __m512i {
    // SAFETY: the sizes agree, and any bits are a vector.
    unsafe { core::mem::transmute(cast::<_, Sums>(bytes)) }
}

/// A vector's lanes.
#[inline(always)]
fn words(vector: __m512i) -> Sums {
    // SAFETY: the sizes agree, and any bits are numbers.
    unsafe { core::mem::transmute(vector) }
}

/// Eight partial sums for each of the rows that start at these groups of `rows`.
///
/// # Safety
/// Each of those rows is as long as the query.
#[inline]
#[target_feature(enable = "avx512bw,avx512vl,avx512vnni")]
unsafe fn products<const N: usize>(
    rows: &[Weights],
    starts: [usize; N],
    query: &[Group],
) -> [__m256i; N] {
    let ((pairs, odd), mut wide) = (query.as_chunks::<2>(), [_mm512_setzero_si512(); N]);
    for (column, pair) in (0..).step_by(2).zip(pairs) {
        for (lanes, start) in wide.iter_mut().zip(starts) {
            // SAFETY: the row has these two groups, since the query has.
            let bytes = unsafe { _mm256_loadu_si256(rows.as_ptr().add(start + column).cast()) };
            *lanes = _mm512_dpwssd_epi32(*lanes, _mm512_cvtepu8_epi16(bytes), vector(*pair));
        }
    }
    let mut all = [_mm256_setzero_si256(); N];
    for ((lanes, wide), start) in all.iter_mut().zip(wide).zip(starts) {
        *lanes =
            _mm256_add_epi32(_mm512_castsi512_si256(wide), _mm512_extracti64x4_epi64::<1>(wide));
        if let [group] = odd {
            // SAFETY: the row has a last group, since the query has.
            let bytes = unsafe { *rows.get_unchecked(start + query.len() - 1) };
            *lanes = _mm256_dpwssd_epi32(*lanes, _mm256_cvtepu8_epi16(cast(bytes)), cast(*group));
        }
    }
    all
}

/// Sixteen rows of one group, two to a vector.
#[inline]
#[target_feature(enable = "avx512bw,avx512vl,avx512vnni")]
fn fronts(rows: &[Weights; 16], group: &Group) -> __m512i {
    let (twice, mut lanes) = (vector([*group; 2]), [_mm512_setzero_si512(); 8]);
    for (lanes, pair) in lanes.iter_mut().zip(rows.as_chunks::<2>().0) {
        *lanes = _mm512_madd_epi16(_mm512_cvtepu8_epi16(cast(*pair)), twice);
    }
    // Adding neighbouring lanes three times over leaves one for each row, in order.
    let even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    let odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
    let add = |a, b| {
        _mm512_add_epi32(
            _mm512_permutex2var_epi32(a, even, b),
            _mm512_permutex2var_epi32(a, odd, b),
        )
    };
    let [a, b, c, d, e, f, g, h] = lanes;
    add(add(add(a, b), add(c, d)), add(add(e, f), add(g, h)))
}

/// [`Kernel::dots`](crate::kernels::Kernel::dots)
#[target_feature(enable = "avx512bw,avx512vl,avx512vnni")]
pub fn dots(_: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
    let mut rows = rows.as_chunks().0;
    if let ([group], (sixteens, [])) = (query, sums.as_chunks_mut::<16>()) {
        for (sums, rows) in sixteens.iter_mut().zip(rows.as_chunks().0) {
            *sums = words(_mm512_add_epi32(fronts(rows, group), _mm512_set1_epi32(start)));
        }
        return;
    }
    let (eights, rest) = sums.as_chunks_mut::<8>();
    for sums in eights {
        let Some(eight) = rows.split_off(..8 * query.len()) else { return };
        let starts = core::array::from_fn(|row| row * query.len());
        // SAFETY: `eight` holds eight rows, each as long as the query.
        let lanes = unsafe { products(eight, starts, query) };
        *sums = cast(_mm256_add_epi32(totals(lanes), _mm256_set1_epi32(start)));
    }
    for sum in rest {
        *sum = dot_row(rows.split_off(..query.len()).unwrap_or_default(), query, start);
    }
}

/// [`Kernel::add_dots`](crate::kernels::Kernel::add_dots), four rows at a time. When fewer are
/// left, the first row stands in, and its sum is left alone.
#[target_feature(enable = "avx512bw,avx512vl,avx512vnni")]
pub fn add_dots(
    _: Bits,
    rows: &[u8],
    query: &[Group],
    start: i32,
    mut chosen: u32,
    sums: &mut BlockSums,
) {
    let rows = rows.as_chunks().0;
    if rows.len() < (bit_length(chosen) as usize).saturating_mul(query.len()) {
        return;
    }
    while chosen != 0 {
        let (mut places, mut starts) = ([0; 4], [0; 4]);
        for (place, start) in places.iter_mut().zip(&mut starts) {
            *place = chosen.trailing_zeros() as usize;
            (*start, chosen) = (*place % BLOCK * query.len(), chosen & chosen.wrapping_sub(1));
        }
        // SAFETY: every row up to the last that is chosen is as long as the query.
        let [low, high]: [__m128i; 2] = cast(half_totals(unsafe { products(rows, starts, query) }));
        let dots: [i32; 4] = cast(_mm_add_epi32(_mm_add_epi32(low, high), _mm_set1_epi32(start)));
        for (place, dot) in places.into_iter().zip(dots) {
            if let Some(sum) = sums.get_mut(place % BLOCK) {
                *sum = sum.wrapping_add(dot * i32::from(place < BLOCK));
            }
        }
    }
}

/// [`Kernel::add_rows`](crate::kernels::Kernel::add_rows), with two rows' weights interleaved. The
/// sums of the first eight groups stay in registers.
#[target_feature(enable = "avx512bw,avx512vl,avx512vnni")]
pub fn add_rows(table: WholeTable<'_>, picks: &[Pick], sums: &mut [Sums]) {
    let (held, others) = sums.split_at_mut(sums.len().min(8));
    let Some(held_tails) = held.len().checked_sub(1) else { return };
    let mut lanes = unrolled!(|k in 8| vector(held.get(k).copied().unwrap_or_default()));
    for ([a, b], factors) in Pick::in_pairs(picks) {
        let (a, b, factors) = (table.row(a), table.row(b), _mm512_set1_epi32(factors));
        let plus = |sums, a: &Weights, b: &Weights| {
            let (a, b) = (_mm512_cvtepu8_epi32(cast(*a)), _mm512_cvtepu8_epi32(cast(*b)));
            _mm512_dpwssd_epi32(sums, _mm512_or_si512(a, _mm512_slli_epi32::<16>(b)), factors)
        };
        let [front_lanes, tail_lanes @ ..] = &mut lanes;
        let (Some(first), Some(second)) = (a.0.first_chunk(), b.0.first_chunk()) else { return };
        *front_lanes = plus(*front_lanes, first, second);
        let split = |tail| <[u8]>::as_chunks(tail).0.split_at_checked(held_tails);
        let (Some(a), Some(b)) = (split(a.1), split(b.1)) else { return };
        unrolled!(|k in 8| {
            if let (Some(lanes), Some(a), Some(b)) = (tail_lanes.get_mut(k), a.0.get(k), b.0.get(k)) {
                *lanes = plus(*lanes, a, b);
            }
        });
        for (sums, (a, b)) in others.iter_mut().zip(a.1.iter().zip(b.1)) {
            *sums = words(plus(vector(*sums), a, b));
        }
    }
    unrolled!(|k in 8| if let (Some(sums), Some(&lanes)) = (held.get_mut(k), lanes.get(k)) {
        *sums = words(lanes);
    });
}

/// [`Kernel::sift`](crate::kernels::Kernel::sift)
#[inline]
#[target_feature(enable = "avx512bw,avx512vl,avx512vnni")]
pub fn sift(records: &BlockRecords, sums: &BlockSums, terms: Terms, threshold: i32) -> u32 {
    let halves = records.as_chunks::<64>().0.iter().zip(sums.as_chunks::<16>().0);
    halves.rfold(0, |mask, (&records, &sums)| {
        let (records, all) = (vector(records), _mm512_set1_epi32);
        let tail = _mm512_mullo_epi32(_mm512_srli_epi32::<24>(records), all(terms.tail));
        let scale = _mm512_and_si512(_mm512_srli_epi32::<16>(records), all(0xFF));
        let scaled = _mm512_mullo_epi32(_mm512_add_epi32(vector(sums), tail), scale);
        // The term's upper halfword is zero, which leaves out the rest of the record.
        let ceiling = _mm512_dpwssd_epi32(scaled, records, all(terms.bias));
        mask << 16 | u32::from(_mm512_cmpgt_epi32_mask(ceiling, all(threshold)))
    })
}
