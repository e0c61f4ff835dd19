//! Matrix products.
//!
//! Training multiplies thin matrices, about 64 by a few hundred. matrixmultiply copies both before
//! it starts, which at that size takes longer than the arithmetic. So with AVX-512, whose 32
//! registers hold a tile of 6 × 64, the left one is read where it lies.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayRef2, Axis};
use rayon::prelude::*;

/// c += a b, on this thread. Any strides will do, so `.t()` too.
pub fn add_product(c: &mut ArrayRef2<f32>, a: &ArrayRef2<f32>, b: &ArrayRef2<f32>) {
    #[cfg(target_arch = "x86_64")]
    if avx512::add_product(c, a, b, false).is_some() {
        return;
    }
    general_mat_mul(1.0, a, b, 1.0, c);
}

/// The same for a gradient step, which needs few digits. A large product's factors are rounded to
/// bfloat16 where that is quicker.
pub fn add_rough_product(c: &mut ArrayRef2<f32>, a: &ArrayRef2<f32>, b: &ArrayRef2<f32>) {
    #[cfg(target_arch = "x86_64")]
    if avx512::add_product(c, a, b, c.len() * b.nrows() >= 1 << 18).is_some() {
        return;
    }
    general_mat_mul(1.0, a, b, 1.0, c);
}

/// a b, on all threads, in bands of rows that do not depend on how many there are.
pub fn product(a: &ArrayRef2<f32>, b: &ArrayRef2<f32>) -> Array2<f32> {
    const BAND: usize = 128;
    let mut c = Array2::zeros((a.nrows(), b.ncols()));
    (c.axis_chunks_iter_mut(Axis(0), BAND).into_par_iter())
        .zip(a.axis_chunks_iter(Axis(0), BAND))
        .for_each(|(mut c, a)| add_product(&mut c, &a, b));
    c
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx512 {
    use std::arch::x86_64::{__m512, __m512bh, _mm512_dpbf16_ps, _mm512_fmadd_ps};
    use std::mem::transmute;
    use std::ops::Range;

    use ndarray::ArrayRef2;

    /// The rows of a tile, and the most terms that are summed before it is written.
    const ROWS: usize = 6;
    const DEPTH: usize = 512;

    /// A matrix with no gaps, stored by rows or by columns.
    #[derive(Clone, Copy)]
    struct Matrix<'a> {
        values: &'a [f32],
        /// From one row to the next, and from one column to the next.
        down: usize,
        across: usize,
    }

    impl<'a> Matrix<'a> {
        fn new(matrix: &'a ArrayRef2<f32>) -> Option<Self> {
            let (rows, columns) = matrix.dim();
            let by_rows = matrix.as_slice().map(|values| Self { values, down: columns, across: 1 });
            by_rows.or_else(|| Some(Self { values: matrix.t().to_slice()?, down: 1, across: rows }))
        }
    }

    /// One row of a panel of b.
    #[derive(Clone, Copy)]
    #[repr(C, align(64))]
    struct Line<const VECTORS: usize>([[f32; 16]; VECTORS]);

    /// Does nothing without AVX-512, or for a matrix with gaps.
    pub fn add_product(
        c: &mut ArrayRef2<f32>,
        a: &ArrayRef2<f32>,
        b: &ArrayRef2<f32>,
        may_round: bool,
    ) -> Option<()> {
        let (inner, width) = b.dim();
        assert_eq!((c.dim(), a.ncols()), ((a.nrows(), width), inner));
        is_x86_feature_detected!("avx512f").then_some(())?;
        let (c, a, b) = (c.as_slice_mut()?, Matrix::new(a)?, Matrix::new(b)?);
        // Only AMD's processors, which alone have SSE4a, multiply pairs as fast as single floats.
        let rounds = is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("sse4a");
        // SAFETY: each of these needs only the features that were just detected.
        unsafe {
            match may_round && rounds {
                true => add_in_pairs(c, (width, inner), a, b),
                false => add_in_floats(c, (width, inner), a, b),
            }
        }
        Some(())
    }

    #[target_feature(enable = "avx512f")]
    fn add_in_floats(c: &mut [f32], sizes: (usize, usize), a: Matrix, b: Matrix) {
        add_panels(c, sizes, a, b, |sum, a, b| _mm512_fmadd_ps(a, b, sum));
    }

    /// Each two terms share a float's bits, and one instruction multiplies both.
    #[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
    fn add_in_pairs(c: &mut [f32], (width, inner): (usize, usize), a: Matrix, b: Matrix) {
        let (rows, half) = (c.len() / width, inner.div_ceil(2));
        // Whether a row's terms lie side by side, and a column's.
        let (along_a, along_b) =
            (a.down == inner && a.across == 1, b.down == 1 && b.across == inner);
        let (left, right) = (paired(a.values, inner, along_a), paired(b.values, inner, along_b));
        let (down, across) = if along_a { (half, 1) } else { (1, rows) };
        let a = Matrix { values: &left, down, across };
        let (down, across) = if along_b { (1, half) } else { (width, 1) };
        add_panels(c, (width, half), a, Matrix { values: &right, down, across }, |sum, a, b| {
            // SAFETY: both types are any 512 bits.
            let [a, b] = unsafe { transmute::<[__m512; 2], [__m512bh; 2]>([a, b]) };
            _mm512_dpbf16_ps(sum, a, b)
        });
    }

    /// A matrix with each of its first terms joined to the one that is half of them further on.
    #[inline(always)]
    fn paired(values: &[f32], terms: usize, side_by_side: bool) -> Vec<f32> {
        let rounded = |x: &f32| x.to_bits().wrapping_add(0x8000) >> 16;
        let run = if side_by_side { terms } else { values.len() };
        let half = run / terms * terms.div_ceil(2);
        let mut pairs = Vec::with_capacity(values.len() / run * half);
        for (first, second) in values.chunks_exact(run).map(|run| run.split_at(half)) {
            let both = first.iter().zip(second).map(|(a, b)| rounded(a) | rounded(b) << 16);
            pairs.extend(both.map(f32::from_bits));
            pairs.extend(first[second.len()..].iter().map(rounded).map(f32::from_bits));
        }
        pairs
    }

    #[inline(always)]
    fn add_panels(
        c: &mut [f32],
        (width, inner): (usize, usize),
        a: Matrix,
        b: Matrix,
        add: impl Fn(__m512, __m512, __m512) -> __m512 + Copy,
    ) {
        for columns in (0..width).step_by(64).map(|first| first..width.min(first + 64)) {
            for terms in (0..inner).step_by(DEPTH).map(|first| first..inner.min(first + DEPTH)) {
                match columns.len().div_ceil(16) {
                    1 => add_panel::<1>(c, width, a, b, terms, columns.clone(), add),
                    2 => add_panel::<2>(c, width, a, b, terms, columns.clone(), add),
                    3 => add_panel::<3>(c, width, a, b, terms, columns.clone(), add),
                    _ => add_panel::<4>(c, width, a, b, terms, columns.clone(), add),
                }
            }
        }
    }

    /// c[.., columns] += a[.., terms] b[terms, columns]
    #[inline(always)]
    fn add_panel<const VECTORS: usize>(
        c: &mut [f32],
        width: usize,
        a: Matrix,
        b: Matrix,
        terms: Range<usize>,
        columns: Range<usize>,
        add: impl Fn(__m512, __m512, __m512) -> __m512 + Copy,
    ) {
        let mut panel = vec![Line([[0.0; 16]; VECTORS]); terms.len()];
        for (line, term) in panel.iter_mut().zip(terms.clone()) {
            let from = &b.values[term * b.down + columns.start * b.across..];
            let to = &mut line.0.as_flattened_mut()[..columns.len()];
            match b.across {
                1 => to.iter_mut().zip(from).for_each(|(to, from)| *to = *from),
                step => to.iter_mut().enumerate().for_each(|(at, to)| *to = from[at * step]),
            }
        }
        let (rows, span) = (c.len() / width, (terms.len() - 1) * a.across + 1);
        for (tile, c) in c.chunks_mut(ROWS * width).enumerate() {
            // The last tile repeats its last row.
            let mut left = [a.values; ROWS];
            for (at, left) in left.iter_mut().enumerate() {
                let row = (tile * ROWS + at).min(rows - 1);
                *left = &a.values[row * a.down + terms.start * a.across..][..span];
            }
            let sums = multiply(left, a.across, &panel, add);
            for (c, sums) in c.chunks_mut(width).zip(&sums) {
                // SAFETY: a vector is sixteen floats, and is aligned more strictly than they are.
                let sums = unsafe { &*(&raw const *sums).cast::<[[f32; 16]; VECTORS]>() };
                let (whole, tail) = c[columns.clone()].as_chunks_mut::<16>();
                for (c, sums) in whole.iter_mut().zip(sums) {
                    *c = std::array::from_fn(|lane| c[lane] + sums[lane]);
                }
                tail.iter_mut().zip(&sums[VECTORS - 1]).for_each(|(c, sum)| *c += sum);
            }
        }
    }

    /// One tile. Each row on the left has its terms `step` apart.
    #[inline(always)]
    fn multiply<const VECTORS: usize>(
        left: [&[f32]; ROWS],
        step: usize,
        panel: &[Line<VECTORS>],
        add: impl Fn(__m512, __m512, __m512) -> __m512,
    ) -> [[__m512; VECTORS]; ROWS] {
        // SAFETY: a vector is any sixteen floats.
        let all = |x: f32| unsafe { transmute::<[f32; 16], __m512>([x; 16]) };
        let mut sums = [[all(0.0); VECTORS]; ROWS];
        for (term, line) in panel.iter().enumerate() {
            // SAFETY: a line has the size and alignment of these vectors, and any bits are valid.
            let line = unsafe { &*(&raw const *line).cast::<[__m512; VECTORS]>() };
            for row in 0..ROWS {
                let factor = all(left[row][term * step]);
                for at in 0..VECTORS {
                    sums[row][at] = add(sums[row][at], factor, line[at]);
                }
            }
        }
        sums
    }
}

#[test]
fn every_shape_and_layout_gives_the_plain_product() {
    let matrix = |shape: (usize, usize), by_columns: bool| {
        let value = |(row, column): (usize, usize)| ((row * 7 + column * 3) % 11) as f32 - 5.0;
        Array2::from_shape_fn(ndarray::ShapeBuilder::set_f(shape, by_columns), value)
    };
    let shapes =
        [(0, 3, 2), (2, 0, 2), (1, 1, 1), (27, 1101, 17), (12, 5, 64), (50, 64, 97), (6, 2, 48)];
    for ((rows, inner, columns), layout) in
        shapes.into_iter().flat_map(|s| (0..4).map(move |l| (s, l)))
    {
        let (a, b) = (matrix((rows, inner), layout & 1 > 0), matrix((inner, columns), layout > 1));
        // Small whole numbers lose nothing by rounding.
        for add in [add_product, add_rough_product] {
            let mut c = matrix((rows, columns), false);
            let expected = &c + a.dot(&b);
            add(&mut c, &a, &b);
            assert_eq!(c, expected, "{rows} × {inner} × {columns}, layout {layout}");
        }
    }
}
