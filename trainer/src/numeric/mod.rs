//! Arithmetic that knows nothing of logs or models: float kernels, sparse matrices, random
//! numbers, changes of basis and the quantiser.

mod basis;
mod blur;
mod kernels;
mod product;
mod quantise;
mod random;
mod ridge;
mod sparse;

use std::cmp::Ordering;

pub(crate) use self::basis::*;
pub(crate) use self::blur::*;
pub(crate) use self::kernels::*;
pub(crate) use self::product::*;
pub(crate) use self::quantise::*;
pub use self::random::Random;
pub(crate) use self::random::{Stream, random};
pub(crate) use self::ridge::*;
pub(crate) use self::sparse::*;

/// Three significant digits, which keeps a printed command short.
pub(crate) fn tidy(value: f32) -> f32 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

/// Keeps the `count` values that come first in this order, without sorting them.
pub(crate) fn keep_top<T>(values: &mut Vec<T>, count: usize, order: impl Fn(&T, &T) -> Ordering) {
    if values.len() > count {
        values.select_nth_unstable_by(count, order);
        values.truncate(count);
    }
}
