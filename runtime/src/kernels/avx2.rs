//! x86-64. A group is one AVX2 vector of sixteen halfwords; older processors get the portable code,
//! and newer ones [`vnni`] for long 8-bit rows.

use core::arch::x86_64::*;

use pocketrec_formats::Bits;
use pocketrec_formats::packed::{BLOCK, Neuron};

use super::{
    BlockRecords, BlockSums, Found, Group, Kernel, Pick, Portable, Probe, Run, Sums, Terms,
    WholeTable, singly, vectors,
};
use crate::kernels::fixed::{bit_length, magnitude};

#[path = "vnni.rs"]
mod vnni;

cpufeatures::new!(cpu_has_avx2, "avx2", "popcnt");
cpufeatures::new!(
    cpu_has_vnni,
    "avx2",
    "popcnt",
    "bmi2",
    "avx512bw",
    "avx512dq",
    "avx512vl",
    "avx512vnni"
);

/// The kernel for x86-64.
#[derive(Clone, Copy, Debug)]
pub struct Native {
    /// Private, so that only [`Kernel::detect`] can set them.
    avx2: bool,
    vnni: bool,
}

/// Calls the function of this name below, or else the portable kernel's.
macro_rules! dispatch {
    ($kernel:ident.$name:ident($($argument:ident),*), by VNNI if $suits:expr) => {
        if $kernel.vnni && $suits {
            // SAFETY: the function needs only the features that `vnni` stands for.
            unsafe { vnni::$name($($argument),*) }
        } else {
            dispatch!($kernel.$name($($argument),*))
        }
    };
    ($kernel:ident.$name:ident($($argument:ident),*)) => {
        if $kernel.avx2 {
            // SAFETY: the function needs only AVX2, which the processor has.
            unsafe { $name($($argument),*) }
        } else {
            core::hint::cold_path();
            Portable.$name($($argument),*)
        }
    };
}

impl Kernel for Native {
    fn detect() -> Self {
        Self { avx2: cpu_has_avx2::get(), vnni: cpu_has_vnni::get() }
    }

    fn name(self) -> &'static str {
        match self {
            Self { vnni: true, .. } => "vnni",
            Self { avx2: true, .. } => "avx2",
            _ => Portable.name(),
        }
    }

    fn fallback(self) -> Option<Self> {
        self.vnni.then_some(Self { vnni: false, ..self })
    }

    #[inline(always)]
    fn vectorised<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,popcnt")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[target_feature(enable = "avx512bw,avx512vl,avx512dq,popcnt,bmi2")]
        fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        match self {
            // SAFETY: the function needs only the features that `vnni` stands for.
            Self { vnni: true, .. } => unsafe { with_avx512(work) },
            // SAFETY: the function needs only the features that `avx2` stands for.
            Self { avx2: true, .. } => unsafe { with_avx2(work) },
            _ => work(),
        }
    }

    #[inline(always)]
    fn bits_needed(self, values: &[Sums]) -> u32 {
        let all = values.as_flattened().iter();
        bit_length(self.vectorised(|| all.fold(0, |all, &value| all | magnitude(value))))
    }

    #[inline(always)]
    fn narrow(self, values: &[Sums], shift: u32, query: &mut [Group]) -> i32 {
        let all = query.as_flattened_mut().iter_mut().zip(values.as_flattened());
        self.vectorised(|| {
            all.fold(0, |total: i32, (to, value)| {
                *to = value.wrapping_shr(shift) as i16;
                total.wrapping_add(value.wrapping_shr(shift))
            })
        })
    }

    #[inline(always)]
    fn scale_neurons(self, neurons: &[[u8; Neuron::BYTES]], shift: i32, sums: &mut [i32]) {
        self.vectorised(|| vectors::scale_neurons(neurons, shift, sums));
    }

    #[inline(always)]
    fn dot(self, bits: Bits, row: &[u8], query: &[Group], start: i32) -> i32 {
        dispatch!(self.dot(bits, row, query, start))
    }

    #[inline(always)]
    fn dots(self, bits: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
        dispatch!(self.dots(bits, rows, query, start, sums), by VNNI if bits == Bits::Eight)
    }

    #[inline(always)]
    fn add_row(self, bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]) {
        dispatch!(self.add_row(bits, row, factor, sums))
    }

    #[inline(always)]
    fn sift(self, records: &BlockRecords, sums: &BlockSums, terms: Terms, threshold: i32) -> u32 {
        dispatch!(self.sift(records, sums, terms, threshold), by VNNI if true)
    }

    const HAS_VECTORS: bool = true;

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
        dispatch!(self.add_dots(bits, rows, query, start, chosen, sums), by VNNI if bits == Bits::Eight)
    }

    #[inline(always)]
    fn add_rows(self, table: WholeTable<'_>, picks: &[Pick], sums: &mut [Sums]) {
        dispatch!(self.add_rows(table, picks, sums), by VNNI if table.bits == Bits::Eight)
    }

    #[inline(always)]
    fn seek(
        self,
        run: Run<'_>,
        query: (&Probe, &Group),
        threshold: i32,
        sums: &mut BlockSums,
    ) -> Found {
        dispatch!(self.seek(run, query, threshold, sums))
    }
}

/// For the functions below, which run only where there is AVX2.
const DETECTED: Native = Native { avx2: true, vnni: false };

/// A group's weights as sixteen bytes. `BYTES` is a group's size in the file.
#[inline]
#[target_feature(enable = "avx2")]
fn unpack<const BYTES: usize>(group: &[u8; BYTES]) -> __m128i {
    if let Some(bytes) = group.first_chunk::<16>() {
        return bytemuck::cast(*bytes);
    }
    let both = _mm_cvtsi64_si128(group.first_chunk().copied().map_or(0, i64::from_le_bytes));
    _mm_and_si128(_mm_unpacklo_epi64(both, _mm_srli_epi64::<4>(both)), _mm_set1_epi8(0xF))
}

/// Eight partial sums of a group's products.
#[inline]
#[target_feature(enable = "avx2")]
fn products<const BYTES: usize>(weights: &[u8; BYTES], group: &Group) -> __m256i {
    _mm256_madd_epi16(_mm256_cvtepu8_epi16(unpack(weights)), bytemuck::cast(*group))
}

#[inline]
#[target_feature(enable = "avx2")]
fn dot(bits: Bits, row: &[u8], query: &[Group], start: i32) -> i32 {
    match bits {
        Bits::Eight => dot_row::<16>(row.as_chunks().0, query, start),
        Bits::Four => dot_row::<8>(row.as_chunks().0, query, start),
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn dot_row<const BYTES: usize>(row: &[[u8; BYTES]], query: &[Group], start: i32) -> i32 {
    let mut lanes = _mm256_setzero_si256();
    for (weights, group) in row.iter().zip(query) {
        lanes = _mm256_add_epi32(lanes, products(weights, group));
    }
    bytemuck::cast::<_, [i32; 8]>(lanes).into_iter().fold(start, i32::wrapping_add)
}

#[inline]
#[target_feature(enable = "avx2")]
fn dots(bits: Bits, rows: &[u8], query: &[Group], start: i32, sums: &mut [i32]) {
    match bits {
        Bits::Eight => dot_rows::<16>(rows.as_chunks().0, query, start, sums),
        Bits::Four => dot_rows::<8>(rows.as_chunks().0, query, start, sums),
    }
}

/// Eight rows at a time, which share each load of the query and the adding up of lanes.
#[inline]
#[target_feature(enable = "avx2")]
fn dot_rows<const BYTES: usize>(
    mut rows: &[[u8; BYTES]],
    query: &[Group],
    start: i32,
    sums: &mut [i32],
) {
    let (eights, rest) = sums.as_chunks_mut::<8>();
    let finish = |lanes| bytemuck::cast(_mm256_add_epi32(totals(lanes), _mm256_set1_epi32(start)));
    for sums in eights {
        let mut lanes = [_mm256_setzero_si256(); 8];
        if let ([group], Some((fronts, later))) = (query, rows.split_first_chunk::<8>()) {
            for (lanes, front) in lanes.iter_mut().zip(fronts) {
                *lanes = products(front, group);
            }
            rows = later;
        } else {
            let Some(eight) = rows.split_off(..8 * query.len()) else { return };
            for (column, group) in query.iter().enumerate() {
                for (row, lanes) in lanes.iter_mut().enumerate() {
                    // SAFETY: `eight` holds eight rows, each as long as the query.
                    let weights = unsafe { eight.get_unchecked(row * query.len() + column) };
                    *lanes = _mm256_add_epi32(*lanes, products(weights, group));
                }
            }
        }
        *sums = finish(lanes);
    }
    for sum in rest {
        *sum = dot_row(rows.split_off(..query.len()).unwrap_or_default(), query, start);
    }
}

#[target_feature(enable = "avx2")]
fn add_dots(
    bits: Bits,
    rows: &[u8],
    query: &[Group],
    start: i32,
    chosen: u32,
    sums: &mut BlockSums,
) {
    match bits {
        Bits::Eight => dot_chosen::<16>(rows.as_chunks().0, query, start, chosen, sums),
        Bits::Four => dot_chosen::<8>(rows.as_chunks().0, query, start, chosen, sums),
    }
}

/// Four rows at a time. When fewer are left, the first row stands in, and its sum is left alone.
#[inline]
#[target_feature(enable = "avx2")]
fn dot_chosen<const BYTES: usize>(
    rows: &[[u8; BYTES]],
    query: &[Group],
    start: i32,
    mut chosen: u32,
    sums: &mut BlockSums,
) {
    let reach = bit_length(chosen) as usize;
    if rows.len() < reach.saturating_mul(query.len()) {
        return;
    }
    while chosen != 0 {
        let mut places = [0; 4];
        for place in &mut places {
            *place = chosen.trailing_zeros() as usize;
            chosen &= chosen.wrapping_sub(1);
        }
        let mut lanes = [_mm256_setzero_si256(); 4];
        for (column, group) in query.iter().enumerate() {
            for (lanes, place) in lanes.iter_mut().zip(&places) {
                // SAFETY: every row up to the last that is chosen is as long as the query.
                let weights = unsafe { rows.get_unchecked(place % BLOCK * query.len() + column) };
                *lanes = _mm256_add_epi32(*lanes, products(weights, group));
            }
        }
        let [low, high]: [__m128i; 2] = bytemuck::cast(half_totals(lanes));
        let dots: [i32; 4] =
            bytemuck::cast(_mm_add_epi32(_mm_add_epi32(low, high), _mm_set1_epi32(start)));
        for (&place, &dot) in places.iter().zip(&dots) {
            if let Some(sum) = sums.get_mut(place % BLOCK) {
                *sum = sum.wrapping_add(dot * i32::from(place < BLOCK));
            }
        }
    }
}

#[target_feature(enable = "avx2")]
fn add_rows(table: WholeTable<'_>, picks: &[Pick], sums: &mut [Sums]) {
    match table.bits {
        Bits::Eight => add_pairs::<16>(table, picks, sums),
        Bits::Four => add_pairs::<8>(table, picks, sums),
    }
}

/// Two rows at a time: with their weights interleaved, one `madd` gives the sum of both products.
#[inline]
#[target_feature(enable = "avx2")]
fn add_pairs<const BYTES: usize>(table: WholeTable<'_>, picks: &[Pick], sums: &mut [Sums]) {
    let Some((front_sums, tail_sums)) = sums.split_first_mut() else { return };
    let parts = |row| {
        let (front, tail) = table.row(row);
        Some((front.first_chunk::<BYTES>()?, tail.as_chunks::<BYTES>().0))
    };
    for ([first, second], factors) in Pick::in_pairs(picks) {
        let (Some(a), Some(b)) = (parts(first), parts(second)) else { return };
        let factors = _mm256_set1_epi32(factors);
        let add = |sums: &mut Sums, a, b| {
            let (a, b, [low, high]): (_, _, [__m256i; 2]) =
                (unpack(a), unpack(b), bytemuck::cast(*sums));
            let add = |sums, bytes| {
                _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_cvtepu8_epi16(bytes), factors))
            };
            *sums = bytemuck::cast([
                add(low, _mm_unpacklo_epi8(a, b)),
                add(high, _mm_unpackhi_epi8(a, b)),
            ]);
        };
        add(front_sums, a.0, b.0);
        tail_sums.iter_mut().zip(a.1.iter().zip(b.1)).for_each(|(sums, (a, b))| add(sums, a, b));
    }
}

#[target_feature(enable = "avx2")]
fn seek(run: Run<'_>, query: (&Probe, &Group), threshold: i32, sums: &mut BlockSums) -> Found {
    singly::seek(DETECTED, run, query, threshold, sums)
}

/// In each half, lane r is the total of that half of vector r.
#[inline]
#[target_feature(enable = "avx2")]
fn half_totals([a, b, c, d]: [__m256i; 4]) -> __m256i {
    // `hadd` would be shorter, but takes several micro-operations on most processors.
    let pairs = |x, y| _mm256_add_epi32(_mm256_unpacklo_epi32(x, y), _mm256_unpackhi_epi32(x, y));
    let (x, y) = (pairs(a, b), pairs(c, d));
    _mm256_add_epi32(_mm256_unpacklo_epi64(x, y), _mm256_unpackhi_epi64(x, y))
}

/// Lane r is the total of vector r.
#[inline]
#[target_feature(enable = "avx2")]
fn totals([a, b, c, d, e, f, g, h]: [__m256i; 8]) -> __m256i {
    let (low, high) = (half_totals([a, b, c, d]), half_totals([e, f, g, h]));
    let crossed = _mm256_permute2x128_si256::<0x21>(low, high);
    _mm256_add_epi32(_mm256_blend_epi32::<0xF0>(low, high), crossed)
}

#[inline]
#[target_feature(enable = "avx2")]
fn add_row(bits: Bits, row: &[u8], factor: i16, sums: &mut [Sums]) {
    match bits {
        Bits::Eight => add_groups::<16>(row.as_chunks().0, factor, sums),
        Bits::Four => add_groups::<8>(row.as_chunks().0, factor, sums),
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn add_groups<const BYTES: usize>(row: &[[u8; BYTES]], factor: i16, sums: &mut [Sums]) {
    // A widened weight's upper halfword is zero, so `madd` gives the one product.
    let factor = _mm256_set1_epi16(factor);
    let add = |sums, bytes| {
        _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_cvtepu8_epi32(bytes), factor))
    };
    for (sums, weights) in sums.iter_mut().zip(row) {
        let ([low, high], bytes): ([__m256i; 2], _) = (bytemuck::cast(*sums), unpack(weights));
        *sums = bytemuck::cast([add(low, bytes), add(high, _mm_srli_si128::<8>(bytes))]);
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn sift(records: &BlockRecords, sums: &BlockSums, terms: Terms, threshold: i32) -> u32 {
    let mut mask = 0;
    let eights = records.as_chunks::<32>().0.iter().zip(sums.as_chunks::<8>().0);
    for (eight, (&records, &sums)) in eights.enumerate() {
        let (records, sums): (__m256i, __m256i) = (bytemuck::cast(records), bytemuck::cast(sums));
        let tail =
            _mm256_mullo_epi32(_mm256_srli_epi32::<24>(records), _mm256_set1_epi32(terms.tail));
        let scale = _mm256_and_si256(_mm256_srli_epi32::<16>(records), _mm256_set1_epi32(0xFF));
        // The term's upper halfword is zero, which leaves out the rest of the record.
        let bias = _mm256_madd_epi16(records, _mm256_set1_epi32(terms.bias));
        let ceiling =
            _mm256_add_epi32(_mm256_mullo_epi32(_mm256_add_epi32(sums, tail), scale), bias);
        let above = _mm256_cmpgt_epi32(ceiling, _mm256_set1_epi32(threshold));
        mask |= (_mm256_movemask_ps(_mm256_castsi256_ps(above)) as u32) << (8 * eight);
    }
    mask
}
