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
    if avx512::add_product(c, a, b).is_some() {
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
    use std::arch::x86_64::{__m512, _mm512_fmadd_ps, _mm512_set1_ps, _mm512_setzero_ps};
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
    ) -> Option<()> {
        let (inner, width) = b.dim();
        assert_eq!((c.dim(), a.ncols()), ((a.nrows(), width), inner));
        is_x86_feature_detected!("avx512f").then_some(())?;
        let (c, a, b) = (c.as_slice_mut()?, Matrix::new(a)?, Matrix::new(b)?);
        for first in (0..width).step_by(64) {
            let columns = first..width.min(first + 64);
            let kernels = [add_panel::<1>, add_panel::<2>, add_panel::<3>, add_panel::<4>];
            let kernel = kernels[(columns.len() - 1) / 16];
            for terms in (0..inner).step_by(DEPTH).map(|first| first..inner.min(first + DEPTH)) {
                // SAFETY: the kernel needs only AVX-512F, which was detected above.
                unsafe { kernel(c, width, a, b, terms, columns.clone()) };
            }
        }
        Some(())
    }

    /// c[.., columns] += a[.., terms] b[terms, columns]
    #[target_feature(enable = "avx512f")]
    fn add_panel<const VECTORS: usize>(
        c: &mut [f32],
        width: usize,
        a: Matrix,
        b: Matrix,
        terms: Range<usize>,
        columns: Range<usize>,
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
            let sums = multiply(left, a.across, &panel);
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
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn multiply<const VECTORS: usize>(
        left: [&[f32]; ROWS],
        step: usize,
        panel: &[Line<VECTORS>],
    ) -> [[__m512; VECTORS]; ROWS] {
        let mut sums = [[_mm512_setzero_ps(); VECTORS]; ROWS];
        for (term, line) in panel.iter().enumerate() {
            // SAFETY: a line has the size and alignment of these vectors, and any bits are valid.
            let line = unsafe { &*(&raw const *line).cast::<[__m512; VECTORS]>() };
            for row in 0..ROWS {
                let factor = _mm512_set1_ps(left[row][term * step]);
                for at in 0..VECTORS {
                    sums[row][at] = _mm512_fmadd_ps(factor, line[at], sums[row][at]);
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
        [(0, 3, 2), (2, 0, 2), (1, 1, 1), (7, 600, 17), (12, 5, 64), (5, 9, 97), (6, 2, 48)];
    for ((rows, inner, columns), layout) in
        shapes.into_iter().flat_map(|s| (0..4).map(move |l| (s, l)))
    {
        let (a, b) = (matrix((rows, inner), layout & 1 > 0), matrix((inner, columns), layout > 1));
        let mut c = matrix((rows, columns), false);
        let expected = &c + a.dot(&b);
        add_product(&mut c, &a, &b);
        assert_eq!(c, expected, "{rows} × {inner} × {columns}, layout {layout}");
    }
}
