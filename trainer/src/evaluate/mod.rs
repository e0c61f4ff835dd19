//! How good a model is, beside the simple things that could replace it.
//!
//! Every figure for a file comes from the runtime scoring the file's own bytes.

mod baselines;
mod cases;
mod compare;
mod counts;
mod evaluation;
mod holdout;
mod judge;
mod metric;
mod overlap;
mod questions;
mod ranking;
mod reach;
mod record;
mod test_set;
mod variety;

pub use self::baselines::Baseline;
pub use self::compare::{Comparison, Gate, compare};
pub use self::counts::Counts;
pub use self::evaluation::{Band, Evaluation, Figure};
pub(crate) use self::holdout::{Fold, Holdout, Quality};
pub use self::metric::{Estimate, Metric};
pub use self::questions::Protocol;
pub(crate) use self::questions::{MOST_FOLDS, Question};
pub use self::reach::tune_index_alone;
pub use self::test_set::TestSet;
use crate::message::Result;
use crate::serve::Recommender;

/// Scores each user of the truth from their history, on all cores. `cutoffs` are the list lengths
/// to measure at.
pub fn evaluate(model: &Recommender, test: &TestSet, cutoffs: &[usize]) -> Result<Evaluation> {
    test.check_ids(model)?;
    test.judge(model, model.model().rating_scale().map(|scale| scale.like_from), cutoffs)
}
