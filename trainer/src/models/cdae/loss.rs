//! What a score costs, and the slope of that cost.

use crate::network::Activation;
use crate::numeric::{LANES, activate, exp_of_minus_abs, sigmoid, slope, softplus, vectorised};

/// What a loss is applied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
pub enum Objective {
    /// Each item's output
    Pointwise,
    /// A positive's output less a negative's
    Pairwise,
}

/// The cost of an output ŷ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
pub enum Loss {
    /// ½ (y − ŷ)², with labels 0 and 1
    Square,
    /// ln(1 + e^−yŷ), with labels ±1
    Logistic,
    /// max(0, 1 − yŷ), with labels ±1
    Hinge,
}

/// Stands in for the score of an item that is not a negative.
pub(super) const MASKED: f32 = f32::NEG_INFINITY;

impl Loss {
    /// (ℓ, ∂ℓ/∂ŷ)
    #[inline(always)]
    fn at(self, output: f32, positive: bool) -> (f32, f32) {
        let sign = if positive { 1.0 } else { -1.0 };
        match self {
            Self::Square => {
                let error = output - f32::from(positive);
                (error * error / 2.0, error)
            }
            Self::Logistic => (softplus(-sign * output), -sign * sigmoid(-sign * output)),
            Self::Hinge if sign * output >= 1.0 => (0.0, 0.0),
            Self::Hinge => (1.0 - sign * output, -sign),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Criterion {
    pub objective: Objective,
    pub loss: Loss,
    /// f in ŷ = f(score).
    pub output: Activation,
}

impl Criterion {
    /// (ℓ, ∂ℓ/∂score) for one item.
    #[inline(always)]
    pub fn point(self, score: f32, positive: bool) -> (f32, f32) {
        // The cross-entropy of σ(score) is the logistic loss of the score itself.
        let f = if self.loss == Loss::Logistic { Activation::Identity } else { self.output };
        let output = activate(f, score);
        let (loss, by_output) = self.loss.at(output, positive);
        (loss, by_output * slope(f, output))
    }

    /// (ℓ, ∂ℓ/∂positive's score, ∂ℓ/∂negative's score) for one pair.
    pub fn pair(self, positive: f32, negative: f32) -> (f32, f32, f32) {
        let [positive, negative] = [positive, negative].map(|score| activate(self.output, score));
        let (loss, by_gap) = self.loss.at(positive - negative, true);
        (loss, by_gap * slope(self.output, positive), -by_gap * slope(self.output, negative))
    }

    /// Replaces each negative's score by weight × ∂ℓ/∂score, and returns weight × Σ ℓ.
    pub fn negatives(self, scores: &mut [f32], weight: f32) -> f64 {
        let (lanes, rest) = match self.loss {
            Loss::Logistic => scores.as_chunks_mut(),
            _ => (&mut [][..], scores),
        };
        let mut total: f64 = lanes.chunks_mut(64).map(|run| logistic_negatives(run, weight)).sum();
        for score in rest {
            let (loss, by_score) =
                if *score == MASKED { (0.0, 0.0) } else { self.point(*score, false) };
            total += f64::from(loss);
            *score = weight * by_score;
        }
        f64::from(weight) * total
    }
}

vectorised! {
    /// Σ ln(1 + e^s) = Σ max(s, 0) + ln Π (1 + e^−|s|), so a whole run needs two logarithms. No
    /// factor exceeds 2, so 64 of them fit a lane, and half of the lanes an `f64`.
    fn logistic_negatives(run: &mut [[f32; LANES]], weight: f32) -> f64 {
        let (mut sums, mut products) = ([0.0f32; LANES], [1.0f32; LANES]);
        for scores in run {
            for lane in 0..LANES {
                let score = scores[lane];
                let small = if score == MASKED { 0.0 } else { exp_of_minus_abs(score) };
                sums[lane] += if score < 0.0 { 0.0 } else { score };
                products[lane] *= 1.0 + small;
                scores[lane] = weight * (if score < 0.0 { small } else { 1.0 }) / (1.0 + small);
            }
        }
        let logarithm = |lanes: &[f32]| lanes.iter().map(|&x| f64::from(x)).product::<f64>().ln();
        f64::from(sums.iter().sum::<f32>()) + products.chunks(LANES / 2).map(logarithm).sum::<f64>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn criterion(loss: Loss, output: Activation) -> Criterion {
        Criterion { objective: Objective::Pointwise, loss, output }
    }

    #[test]
    fn losses_match_those_worked_by_hand() {
        assert_eq!(criterion(Loss::Square, Activation::Identity).point(3.0, true).0, 2.0);
        assert_eq!(criterion(Loss::Square, Activation::Sigmoid).point(0.0, false).0, 0.125);
        assert_eq!(criterion(Loss::Hinge, Activation::Identity).point(0.5, false).0, 1.5);
        assert_eq!(criterion(Loss::Hinge, Activation::Identity).pair(2.0, 1.75).0, 0.75);
        let cross_entropy = criterion(Loss::Logistic, Activation::Sigmoid).point(3f32.ln(), false);
        assert!((cross_entropy.0 - 4f32.ln()).abs() < 1e-6);
    }

    #[test]
    fn the_vector_path_agrees_with_one_score_at_a_time() {
        let criterion = criterion(Loss::Logistic, Activation::Sigmoid);
        let scores: Vec<f32> = (0..2100).map(|at| (at % 41 - 20) as f32 / 3.0).collect();
        let mut slopes = [&[MASKED], &scores[..], &[MASKED]].concat();
        let total = criterion.negatives(&mut slopes, 2.0);
        let alone: Vec<_> = scores.iter().map(|&score| criterion.point(score, false)).collect();
        assert!(
            (total / alone.iter().map(|x| 2.0 * f64::from(x.0)).sum::<f64>() - 1.0).abs() < 1e-6
        );
        assert!(slopes[1..].iter().zip(&alone).all(|(slope, alone)| *slope == 2.0 * alone.1));
        assert_eq!((slopes[0], slopes[2101]), (0.0, 0.0));
    }
}
