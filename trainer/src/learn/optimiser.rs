//! The rules that turn gradients into steps.

use rayon::prelude::*;

use super::parameter::{PIECE, Parameter};
use crate::numeric::{flat_mut, vectorised};

/// A rule for stepping. Each also applies a parameter's decoupled decay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
pub enum Optimiser {
    /// AdamW, with a rate that rises and then falls to nothing
    Adam,
    /// AdaGrad, at a constant rate
    Adagrad,
    /// iRprop−, one step an epoch; the rate is each weight's first step
    Rprop,
}

const BETA_1: f32 = 0.9;
const BETA_2: f32 = 0.999;
const EPSILON: f32 = 1e-8;

impl Optimiser {
    /// The share of the learning rate to use when `done` (0 to 1) of a stage has passed.
    pub(super) fn schedule(self, done: f32) -> f32 {
        const WARM_UP: f32 = 0.1;
        match self {
            Self::Adam if done < WARM_UP => 0.04 + 0.96 * done / WARM_UP,
            Self::Adam => {
                0.5 + 0.5 * (std::f32::consts::PI * (done - WARM_UP) / (1.0 - WARM_UP)).cos()
            }
            Self::Adagrad | Self::Rprop => 1.0,
        }
    }
}

/// What an optimiser remembers of one parameter.
pub(super) struct State {
    optimiser: Optimiser,
    /// Adam's mean gradient, or RProp's last gradient.
    first: Vec<f32>,
    /// Adam's mean square, AdaGrad's sum of squares, or RProp's step.
    second: Vec<f32>,
    /// Steps taken by each row of a lazy parameter, or by all of another.
    steps: Vec<u32>,
}

/// Matching runs of weights, gradient, `first` and `second`.
type Run<'a> = [&'a mut [f32]; 4];

impl State {
    pub fn new(optimiser: Optimiser, parameter: &Parameter) -> Self {
        let zeros = || vec![0.0; parameter.values.len()];
        let counters = parameter.touched.as_ref().map_or(1, |touched| touched.flags.len());
        Self { optimiser, first: zeros(), second: zeros(), steps: vec![0; counters] }
    }

    /// Moves the weights against their gradient, and clears it.
    pub fn step(&mut self, parameter: &mut Parameter, rate: f32) {
        if parameter.rate == 0.0 || parameter.values.is_empty() {
            return parameter.clear();
        }
        let (optimiser, rate) = (self.optimiser, rate * parameter.rate);
        let keep = (1.0 - rate * parameter.decay).max(0.0);
        let width = parameter.values.ncols();
        let band = PIECE.div_ceil(width);
        let pieces = (
            flat_mut(&mut parameter.values).par_chunks_mut(band * width),
            flat_mut(&mut parameter.gradient).par_chunks_mut(band * width),
            self.first.par_chunks_mut(band * width),
            self.second.par_chunks_mut(band * width),
        );
        let pieces = pieces.into_par_iter().map(Run::from);
        match &mut parameter.touched {
            None => {
                self.steps[0] += 1;
                pieces.for_each(|run| update(optimiser, run, rate, keep, self.steps[0]));
            }
            Some(touched) => {
                touched.rows.sort_unstable();
                let rows = &touched.rows;
                let pieces = pieces.zip(self.steps.par_chunks_mut(band)).enumerate();
                pieces.for_each(|(index, (mut piece, steps))| {
                    let from = |band_index| {
                        rows.partition_point(|&row| (row as usize) < band_index * band)
                    };
                    for row in rows[from(index)..from(index + 1)]
                        .iter()
                        .map(|&row| row as usize - index * band)
                    {
                        steps[row] += 1;
                        let run = piece.each_mut().map(|all| &mut all[row * width..][..width]);
                        update(optimiser, run, rate, keep, steps[row]);
                    }
                });
            }
        }
        parameter.untouch();
    }
}

vectorised! {
    fn update(optimiser: Optimiser, run: Run, rate: f32, keep: f32, step: u32) {
        let [weights, gradient, first, second] = run;
        let all = weights.iter_mut().zip(gradient.iter()).zip(first.iter_mut().zip(second));
        match optimiser {
            Optimiser::Adam => {
                let unbias = |beta: f32| 1.0 - beta.powi(step.min(1 << 15) as i32);
                let rate = rate * unbias(BETA_2).sqrt() / unbias(BETA_1);
                for ((w, &g), (m, v)) in all {
                    *m = flush(BETA_1 * *m + (1.0 - BETA_1) * g);
                    *v = flush(BETA_2 * *v + (1.0 - BETA_2) * g * g);
                    *w = flush(keep * *w - rate * *m / (v.sqrt() + EPSILON));
                }
            }
            Optimiser::Adagrad => {
                for ((w, &g), (_, sum)) in all {
                    *sum += g * g;
                    *w = keep * *w - rate * g / (sum.sqrt() + EPSILON);
                }
            }
            Optimiser::Rprop => {
                // Longer steps throw sigmoid units into saturation, where they learn by heart.
                for ((w, &g), (last, size)) in all {
                    let agreement = g * *last;
                    let growth = if agreement > 0.0 { 1.2 } else if agreement < 0.0 { 0.5 } else { 1.0 };
                    *size = if step == 1 { rate } else { (*size * growth).max(1e-7).min(3.0 * rate) };
                    *last = if agreement < 0.0 { 0.0 } else { g };
                    *w = keep * *w - if *last == 0.0 { 0.0 } else { *size * last.signum() };
                }
            }
        }
        gradient.fill(0.0);
    }
}

/// Whatever only decays would end among the subnormal numbers, which are slow.
#[inline(always)]
fn flush(x: f32) -> f32 {
    if x.abs() < 1e-30 { 0.0 } else { x }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    /// One weight's path from 1, at rate 0.1, under the given gradients.
    fn assert_path(optimiser: Optimiser, decay: f32, gradients_and_weights: &[(f32, f32)]) {
        let mut parameter = Parameter::new("w", array![[1.0]]).penalised(0.0, decay);
        let mut state = State::new(optimiser, &parameter);
        for &(gradient, expected) in gradients_and_weights {
            parameter.gradient_row(0)[0] += gradient;
            state.step(&mut parameter, 0.1);
            let found = parameter.values[[0, 0]];
            assert!((found - expected).abs() < 1e-4, "{optimiser:?}: {found} for {expected}");
        }
    }

    #[test]
    fn steps_match_those_worked_by_hand() {
        // The second step has m = −0.13 / 0.19 and v = 0.024991 / 0.001999.
        assert_path(Optimiser::Adam, 0.5, &[(3.0, 0.85), (-4.0, 0.8075 + 0.01935)]);
        assert_path(Optimiser::Adagrad, 0.0, &[(3.0, 0.9), (-4.0, 0.98)]);
        assert_path(Optimiser::Rprop, 0.0, &[(3.0, 0.9), (1.0, 0.78), (-1.0, 0.78), (-1.0, 0.84)]);
    }

    #[test]
    fn a_lazy_step_leaves_other_rows_alone() {
        let mut parameter =
            Parameter::new("w", array![[1.0], [1.0]]).penalised(1.0, 0.5).lazy(true);
        let mut state = State::new(Optimiser::Adam, &parameter);
        for (row, epochs_owed) in [(1, 1.0), (0, 2.0)] {
            parameter.gradient_row(row)[0] = 3.0;
            assert_eq!(parameter.add_l2(1.0), 0.5 * epochs_owed);
            state.step(&mut parameter, 0.1);
        }
        assert!(parameter.values.iter().all(|w| (w - 0.85).abs() < 1e-4));
    }
}
