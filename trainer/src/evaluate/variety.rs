//! How varied a set of lists is, whether or not they are right.

use super::Metric;
use super::metric::Outcome;

/// The items that count as the most popular.
const BEST_SELLERS: usize = 50;

/// Measures the variety of lists, from how well known each row of a catalogue is.
#[derive(Clone, Debug, Default)]
pub(super) struct Variety {
    /// `[rows]`: −log₂ of the row's share of all popularity.
    surprise: Vec<f32>,
    /// `[rows]`
    is_best_seller: Vec<bool>,
}

impl Variety {
    /// `best_first` is the rows in falling order of popularity.
    pub fn new(popularity: &[f32], best_first: &[u32]) -> Self {
        let total: f32 = popularity.iter().sum();
        // An item about which nothing was learned is as rare as the rarest about which something was.
        let least = popularity.iter().copied().filter(|&own| own > 0.0).fold(total, f32::min);
        let mut is_best_seller = vec![false; popularity.len()];
        best_first.iter().take(BEST_SELLERS).for_each(|&row| is_best_seller[row as usize] = true);
        Self {
            surprise: popularity.iter().map(|own| (total / own.max(least)).log2()).collect(),
            is_best_seller,
        }
    }

    /// One of the metrics of variety over these outcomes' lists, unless they are all empty.
    pub fn measure<'a>(
        &self,
        metric: Metric,
        n: usize,
        outcomes: impl Iterator<Item = &'a Outcome>,
    ) -> Option<f64> {
        let (mut places, mut lists) = (vec![0u32; self.surprise.len()], 0);
        for outcome in outcomes.filter(|outcome| !outcome.list.is_empty()) {
            outcome.asked_for(n).list.iter().take(n).for_each(|&row| places[row as usize] += 1);
            lists += 1;
        }
        let total = |worth: &dyn Fn(usize) -> f32| -> f64 {
            let each = places.iter().enumerate();
            each.map(|(row, &count)| f64::from(count) * f64::from(worth(row))).sum()
        };
        let figure = match metric {
            Metric::Novelty(_) => total(&|row| self.surprise[row]) / total(&|_| 1.0),
            Metric::Concentration(_) => {
                total(&|row| self.is_best_seller[row].into()) / total(&|_| 1.0)
            }
            Metric::TopItem(_) => f64::from(*places.iter().max()?) / f64::from(lists),
            _ => places.iter().filter(|&&count| count > 0).count() as f64 / places.len() as f64,
        };
        (lists > 0).then_some(figure)
    }
}

#[test]
fn worked_lists_have_the_stated_variety() {
    // Fifty best sellers have a hundredth of the popularity each, and a hundred others half that.
    let popularity: Vec<f32> = (0..150).map(|row| if row < 50 { 2.0 } else { 1.0 }).collect();
    let variety = Variety::new(&popularity, &Vec::from_iter(0..150));
    let outcomes =
        [[0, 1, 99], [0, 60, 99]].map(|list| Outcome { list: list.into(), ..Outcome::default() });
    let figure = |metric| variety.measure(metric, 2, outcomes.iter()).unwrap();
    assert_eq!(
        [Metric::Coverage(2), Metric::Concentration(2), Metric::TopItem(2)].map(figure),
        [0.02, 0.75, 1.0]
    );
    assert!((figure(Metric::Novelty(2)) - (100f64.log2() + 0.25)).abs() < 1e-6);
}
