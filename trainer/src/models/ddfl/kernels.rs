//! The two loops that take most of a step. Both keep their sums in registers.

use ndarray::ArrayRef2;

use crate::maths::{flat, flat_mut, vectorised};

vectorised! {
    /// sum = Σ rows[index]
    pub(super) fn sum_rows(sum: &mut [f32], rows: &ArrayRef2<f32>, indices: &[u32]) {
        let done = sum_columns::<64>(sum, flat(rows), indices, 0);
        let done = sum_columns::<32>(sum, flat(rows), indices, done);
        let done = sum_columns::<8>(sum, flat(rows), indices, done);
        sum_columns::<1>(sum, flat(rows), indices, done);
    }
}

/// Sums `L` columns at a time from `first`, and returns the first column that is left.
#[inline(always)]
fn sum_columns<const L: usize>(
    sum: &mut [f32],
    rows: &[f32],
    indices: &[u32],
    mut first: usize,
) -> usize {
    let width = sum.len();
    while first + L <= width {
        let mut lanes = [0.0; L];
        for &index in indices {
            let row = &rows[index as usize * width + first..][..L];
            for lane in 0..L {
                lanes[lane] += row[lane];
            }
        }
        sum[first..][..L].copy_from_slice(&lanes);
        first += L;
    }
    first
}

vectorised! {
    /// c += a b, for matrices stored by rows. A tower's layers are so thin that a general product
    /// would spend most of its time packing them.
    pub(super) fn add_thin_product(c: &mut ArrayRef2<f32>, a: &ArrayRef2<f32>, b: &ArrayRef2<f32>) {
        let shape = b.dim();
        let (c, a, b) = (flat_mut(c), flat(a), flat(b));
        let done = add_columns::<32>(c, a, b, shape, 0);
        let done = add_columns::<16>(c, a, b, shape, done);
        let done = add_columns::<8>(c, a, b, shape, done);
        add_columns::<1>(c, a, b, shape, done);
    }
}

/// Fills `L` columns at a time from `first`, and returns the first column that is left.
#[inline(always)]
fn add_columns<const L: usize>(
    c: &mut [f32],
    a: &[f32],
    b: &[f32],
    (depth, width): (usize, usize),
    mut first: usize,
) -> usize {
    let rows = c.len() / width;
    while first + L <= width {
        for top in (0..rows).step_by(4) {
            // Four rows at a time. Past the end, the last row is worked again and thrown away.
            let row = |offset: usize| &a[(top + offset).min(rows - 1) * depth..][..depth];
            let (a0, a1, a2, a3) = (row(0), row(1), row(2), row(3));
            let [mut s0, mut s1, mut s2, mut s3] = [[0.0; L]; 4];
            for k in 0..depth {
                let b = b[k * width + first..].first_chunk().expect("inside the row");
                s0 = plus(s0, a0[k], b);
                s1 = plus(s1, a1[k], b);
                s2 = plus(s2, a2[k], b);
                s3 = plus(s3, a3[k], b);
            }
            for (row, sums) in (top..rows).zip(&[s0, s1, s2, s3]) {
                let c = c[row * width + first..].first_chunk_mut().expect("inside the row");
                *c = plus(*c, 1.0, sums);
            }
        }
        first += L;
    }
    first
}

/// y + a x
#[inline(always)]
fn plus<const L: usize>(mut y: [f32; L], a: f32, x: &[f32; L]) -> [f32; L] {
    for lane in 0..L {
        y[lane] += a * x[lane];
    }
    y
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Axis};

    use super::*;

    /// Small whole numbers, whose sums are exact in any order.
    fn matrix(rows: usize, columns: usize) -> Array2<f32> {
        Array2::from_shape_fn((rows, columns), |(row, column)| ((row * 7 + column * 3) % 11) as f32)
    }

    #[test]
    fn every_width_agrees_with_ndarray() {
        for width in 1..=110 {
            let (a, b, mut c) = (matrix(9, 5), matrix(5, width), matrix(9, width));
            let expected = &c + &a.dot(&b);
            add_thin_product(&mut c, &a, &b);
            assert_eq!(c, expected);

            let mut sum = vec![1.0; width];
            sum_rows(&mut sum, &b, &[4, 0, 3]);
            assert_eq!(sum, b.select(Axis(0), &[4, 0, 3]).sum_axis(Axis(0)).to_vec());
        }
    }
}
