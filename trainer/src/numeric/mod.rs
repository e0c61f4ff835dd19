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

pub use self::basis::*;
pub use self::blur::*;
pub use self::kernels::*;
pub use self::product::*;
pub use self::quantise::*;
pub use self::random::*;
pub use self::ridge::*;
pub use self::sparse::*;

/// Three significant digits, which keeps a printed command short.
pub fn tidy(value: f32) -> f32 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

/// Keeps the `count` values that come first in this order, without sorting them.
pub(crate) fn keep_top<T>(values: &mut Vec<T>, count: usize, order: impl Fn(&T, &T) -> Ordering) {
    if values.len() > count {
        values.select_nth_unstable_by(count, order);
        values.truncate(count);
    }
}
