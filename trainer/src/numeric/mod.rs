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
