//! How users' decoder rows vary, and so how far to trust a history in each direction.
//!
//! If t = X w + noise of variance σ², and w ~ N(0, Σ), the best ridge penalty is Λ = σ² Σ⁻¹. A few
//! rounds of expectation maximisation learn it from the training users. The trained rows' own
//! covariance would not do: they are already shrunk.

use nalgebra::DMatrix;
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use crate::numeric::{falling_eigenpairs, to_array};

/// More rounds start to fit the trace that users' own ratings have left in the codes.
const ROUNDS: usize = 3;
/// The penalty that a round starts from counts as this many users.
const INERTIA: f64 = 20.0;
/// In squared spreads. It keeps a log whose ratings are all equal from dividing by 0.
const LEAST_NOISE: f64 = 0.01;

/// What one user's ratings say of their row.
pub(super) struct Evidence {
    /// [X t]ᵀ [X t]
    pub moments: DMatrix<f64>,
    /// The rows of X.
    pub ratings: usize,
}

/// The matrix B for which item rows X B need a penalty of 1 in every direction, with the
/// directions that matter most first. `None` if the weights are not finite.
pub(super) fn learn_basis(
    users: usize,
    evidence: impl Fn(usize) -> Evidence + Send + Sync,
    first_penalty: &Array1<f32>,
) -> Option<Array2<f32>> {
    let width = first_penalty.len();
    // Each user costs width³.
    let stride = users.div_ceil(((1 << 26) / width.pow(3)).clamp(64, 2048));
    let sample: Vec<Evidence> = (0..users).into_par_iter().step_by(stride).map(evidence).collect();
    let ratings: usize = sample.iter().map(|user| user.ratings).sum();

    let variances = first_penalty.iter().map(|&penalty| f64::from(penalty).recip());
    let mut prior = DMatrix::from_diagonal(&variances.collect::<Vec<_>>().into()); // Σ / σ²
    for _ in 0..ROUNDS {
        let penalty = prior.clone().cholesky()?.inverse();
        let posterior = |user: &Evidence| {
            let pull = user.moments.view((0, width), (width, 1)); // Xᵀt
            let covariance =
                (user.moments.view((0, 0), (width, width)) + &penalty).cholesky()?.inverse();
            let row = &covariance * pull;
            let unexplained = user.moments[(width, width)] - row.dot(&pull);
            Some((row, covariance, unexplained))
        };
        let posteriors: Vec<_> = sample.par_iter().map(posterior).collect::<Option<_>>()?;
        let unexplained: f64 = posteriors.iter().map(|posterior| posterior.2).sum();
        let noise = (unexplained / ratings as f64).max(LEAST_NOISE);
        prior *= INERTIA;
        for (row, covariance, _) in &posteriors {
            prior += covariance + row * row.transpose() / noise;
        }
        prior /= INERTIA + sample.len() as f64;
    }

    // That trace also makes the noise look smaller than it is, and more so in a long history.
    let caution = (1.1 + ratings as f64 / sample.len() as f64 / 150.0).min(2.0);
    let root = (prior / caution).cholesky()?.unpack();
    let mut seen = DMatrix::zeros(width, width); // XᵀX
    sample.iter().for_each(|user| seen += user.moments.view((0, 0), (width, width)));
    let (_, turn) = falling_eigenpairs(root.tr_mul(&seen) * &root);
    Some(to_array(&(root * turn)))
}
