//! The float kernels of training. Each gives the same bits on every call with the same input.

use nalgebra::{DMatrix, DVector};
use ndarray::{Array2, ArrayRef2};
use pocketrec_formats::Activation;

/// Compiles a function once for each vector width, and picks among them at run time.
macro_rules! vectorised {
    ($function:item) => {
        #[multiversion::multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2+fma"))]
        $function
    };
}
pub(crate) use vectorised;

/// How many running sums a reduction keeps, whatever the CPU's vectors hold.
pub const LANES: usize = 16;

/// Eigenvalues, the greatest first, and their vectors as columns.
pub(crate) fn falling_eigenpairs(symmetric: DMatrix<f64>) -> (DVector<f64>, DMatrix<f64>) {
    // Weights that are not finite would never converge; the exporter refuses them afterwards.
    let eigen = symmetric.map(|x| if x.is_finite() { x } else { 0.0 }).symmetric_eigen();
    let mut order: Vec<usize> = (0..eigen.eigenvalues.len()).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    (eigen.eigenvalues.select_rows(&order), eigen.eigenvectors.select_columns(&order))
}

/// In double precision, for nalgebra's decompositions.
pub(crate) fn to_matrix(array: &ArrayRef2<f32>) -> DMatrix<f64> {
    DMatrix::from_fn(array.nrows(), array.ncols(), |row, column| array[[row, column]].into())
}

/// The reverse of [`to_matrix`].
pub(crate) fn to_array(matrix: &DMatrix<f64>) -> Array2<f32> {
    Array2::from_shape_fn(matrix.shape(), |at| matrix[at] as f32)
}

/// A matrix's numbers, row after row.
pub fn flat(matrix: &ArrayRef2<f32>) -> &[f32] {
    matrix.as_slice().expect("matrices are stored by rows")
}

/// A matrix's numbers, row after row.
pub fn flat_mut(matrix: &mut ArrayRef2<f32>) -> &mut [f32] {
    matrix.as_slice_mut().expect("matrices are stored by rows")
}

/// One row of a matrix.
#[inline(always)]
pub fn row(matrix: &ArrayRef2<f32>, index: usize) -> &[f32] {
    matrix.row(index).to_slice().expect("matrices are stored by rows")
}

/// y += a x
#[inline(always)]
pub fn add_scaled(y: &mut [f32], a: f32, x: &[f32]) {
    // A plain loop: one over arrays of lanes compiles to gathers and scatters under AVX-512.
    y.iter_mut().zip(x).for_each(|(y, x)| *y += a * x);
}

/// What brings a vector whose length is `norm` to `length`: 0 for one too short to have a direction.
#[inline(always)]
pub fn scale_to(length: f32, norm: f32) -> f32 {
    if norm > 1e-15 { length / norm } else { 0.0 }
}

/// A row's index with its weight, which is 1 for an index alone.
pub trait Weighted: Copy {
    /// (index, weight)
    fn weighted(self) -> (u32, f32);
}

impl Weighted for (u32, f32) {
    fn weighted(self) -> Self {
        self
    }
}

impl Weighted for u32 {
    fn weighted(self) -> (u32, f32) {
        (self, 1.0)
    }
}

vectorised! {
    /// sum += Σ weight × rows\[index\], over the entries.
    pub fn add_rows<E: Weighted>(sum: &mut [f32], rows: &ArrayRef2<f32>, entries: &[E]) {
        let (rows, width) = (flat(rows), sum.len());
        let rest = add_tiles::<{ 4 * LANES }>(sum, rows, width, entries);
        let rest = add_tiles::<LANES>(rest, rows, width, entries);
        let rest = add_tiles::<4>(rest, rows, width, entries);
        add_tiles::<1>(rest, rows, width, entries);
    }
}

/// [`add_rows`] for a sum's last columns, N at a time so that they stay in registers. Returns the
/// columns that are left.
#[inline(always)]
fn add_tiles<'a, const N: usize>(
    sum: &'a mut [f32],
    rows: &[f32],
    width: usize,
    entries: &[impl Weighted],
) -> &'a mut [f32] {
    let first = width - sum.len();
    let (tiles, rest) = sum.as_chunks_mut::<N>();
    for (tile, column) in tiles.iter_mut().zip((first..).step_by(N)) {
        let mut total = *tile;
        for (index, weight) in entries.iter().map(|entry| entry.weighted()) {
            let row = &rows[index as usize * width + column..][..N];
            total = std::array::from_fn(|lane| total[lane] + weight * row[lane]);
        }
        *tile = total;
    }
    rest
}

vectorised! {
    /// a · b
    pub fn dot(a: &[f32], b: &[f32]) -> f32 {
        dots([a], b)[0]
    }
}

/// ‖x‖
pub fn norm(x: &[f32]) -> f32 {
    dot(x, x).sqrt()
}

/// Each of `rows` · b. Taken together, their waits for memory overlap.
#[inline(always)]
pub fn dots<const N: usize>(rows: [&[f32]; N], b: &[f32]) -> [f32; N] {
    let (b_lanes, b_tail) = b.as_chunks::<LANES>();
    let rows = rows.map(|row| row[..b.len()].as_chunks::<LANES>());
    let mut sums = [[0.0; LANES]; N];
    for (at, b) in b_lanes.iter().enumerate() {
        for (sums, (lanes, _)) in sums.iter_mut().zip(&rows) {
            let a = &lanes[at];
            *sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
        }
    }
    std::array::from_fn(|row| {
        let tail = rows[row].1.iter().zip(b_tail).map(|(a, b)| a * b).sum::<f32>();
        fold_lanes(sums[row], |a, b| a + b) + tail
    })
}

/// Joins the lanes in halves, so that few of the steps wait for another.
#[inline(always)]
pub fn fold_lanes(lanes: [f32; LANES], join: impl Fn(f32, f32) -> f32) -> f32 {
    // A compiler that sees this fold shapes the loop before it to suit, two lanes at a time.
    let lanes = std::hint::black_box(lanes);
    let eight: [f32; 8] = std::array::from_fn(|at| join(lanes[at], lanes[at + 8]));
    let four: [f32; 4] = std::array::from_fn(|at| join(eight[at], eight[at + 4]));
    join(join(four[0], four[2]), join(four[1], four[3]))
}

/// e^−|x| to about six digits, without a branch or a call, so that loops over it vectorise.
#[inline(always)]
pub fn exp_of_minus_abs(x: f32) -> f32 {
    // Adding 1.5 × 2²³ leaves the nearest integer in the low bits of a float.
    const ROUNDER: f32 = 12_582_912.0;
    // The cap keeps squared gradients clear of subnormal numbers, which are slow.
    let power = -(if x.abs() > 30.0 { 30.0 } else { x.abs() }) * std::f32::consts::LOG2_E;
    let rounded = power + ROUNDER;
    let r = (power - (rounded - ROUNDER)) * std::f32::consts::LN_2; // |r| ≤ ln 2 / 2
    let high = 1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0)));
    let series = 1.0 + r * (1.0 + r * (0.5 + r * high));
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

/// σ(x) = 1 / (1 + e^−x)
#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    let small = exp_of_minus_abs(x);
    (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
}

/// ln(1 + e^x): the cross-entropy of a logit x whose label is 0. Its slope is σ(x).
#[inline(always)]
pub fn softplus(x: f32) -> f32 {
    // ln(1 + e) = 2 artanh u, with u = e / (2 + e) ≤ ⅓.
    let small = exp_of_minus_abs(x);
    let u = small / (2.0 + small);
    let series =
        [11.0, 9.0, 7.0, 5.0, 3.0, 1.0].iter().fold(0.0, |sum, odd| sum * (u * u) + 1.0 / odd);
    x.max(0.0) + 2.0 * u * series
}

/// The activation's value at x.
#[inline(always)]
pub fn activate(activation: Activation, x: f32) -> f32 {
    match activation {
        Activation::Identity => x,
        Activation::Relu => x.max(0.0),
        Activation::Sigmoid => sigmoid(x),
        Activation::Tanh => 2.0 * sigmoid(2.0 * x) - 1.0,
    }
}

/// The activation's slope where its value is y.
#[inline(always)]
pub fn slope(activation: Activation, y: f32) -> f32 {
    match activation {
        Activation::Identity => 1.0,
        Activation::Relu => f32::from(y > 0.0),
        Activation::Sigmoid => y * (1.0 - y),
        Activation::Tanh => 1.0 - y * y,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_functions_agree_with_the_standard_library() {
        for x in (-2900..2900).map(|step| step as f32 / 100.0) {
            let exact = 1.0 / (1.0 + f64::from(-x).exp());
            assert!((f64::from(sigmoid(x)) / exact - 1.0).abs() < 4e-6, "σ({x})");
            assert!(
                (f64::from(softplus(x)) / f64::from(x).exp().ln_1p() - 1.0).abs() < 4e-6,
                "{x}"
            );
            assert!((activate(Activation::Tanh, x) - x.tanh()).abs() < 1e-6, "tanh {x}");
        }
        assert_eq!(sigmoid(f32::INFINITY), 1.0);
        assert!(sigmoid(f32::NAN).is_nan(), "divergence must stay visible");
    }
}
