//! Training through the quantiser, with the straight-through gradient.

use ndarray::Array2;
use pocketrec_formats::Bits;

use super::Parameter;
use crate::numeric::Basis;
use crate::numeric::round_trip;

/// Rounding costs more than a step, so one rounding serves a step for every this many rows.
const ROWS_PER_STEP: usize = 512;

/// Keeps a parameter's rows at their 4-bit values, so that the loss is the device's.
///
/// What rounding took is set aside and given back before the next rounding, so small steps still
/// add up to a change of level.
#[derive(Clone, Debug)]
pub struct Rounding {
    /// The coordinates in which the file will round the rows, if not their own.
    pub basis: Option<Basis>,
    /// What rounding took from each weight.
    pub remainder: Array2<f32>,
    steps: usize,
}

impl Rounding {
    /// Nothing is rounded until the first [`Self::step`].
    pub fn new(parameter: &Parameter, basis: Option<Basis>) -> Self {
        Self { basis, remainder: Array2::zeros(parameter.values.dim()), steps: 0 }
    }

    /// Call before each batch.
    pub fn step(&mut self, parameter: &mut Parameter) {
        if let Some(rounded) = self.round_if_due(|own| own.exact(parameter)) {
            parameter.values = rounded;
        }
    }

    /// The same for rows that are worked out from the parameters. Returns them if it rounded them.
    pub fn round_if_due(
        &mut self,
        exact: impl FnOnce(&Self) -> Array2<f32>,
    ) -> Option<Array2<f32>> {
        let is_due = self.steps.is_multiple_of(self.remainder.nrows().div_ceil(ROWS_PER_STEP));
        self.steps += 1;
        let exact = is_due.then(|| exact(self))?;
        let rounded = match &self.basis {
            Some(basis) => basis.restored(&round_trip(&basis.stored(&exact), Bits::Four)),
            None => round_trip(&exact, Bits::Four),
        };
        self.remainder = exact - &rounded;
        Some(rounded)
    }

    /// The unrounded rows. Export these: they round to the values that were trained.
    pub fn exact(&self, parameter: &Parameter) -> Array2<f32> {
        &parameter.values + &self.remainder
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn steps_too_small_to_change_a_level_add_up() {
        let mut parameter = Parameter::new("w", array![[7.0, 0.0]]);
        let mut rounding = Rounding::new(&parameter, None);
        let seen = [(); 3].map(|()| {
            parameter.values[[0, 1]] += 0.22;
            rounding.step(&mut parameter);
            parameter.values[[0, 1]]
        });
        assert!(seen[..2] == [0.0, 0.0] && seen[2] > 0.8, "{seen:?}");
        assert!((rounding.exact(&parameter)[[0, 1]] - 0.66).abs() < 1e-5);
    }
}
