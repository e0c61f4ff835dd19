//! The likelihood-ratio attack (Carlini and others, 2022), over all of a person's items.
//!
//! The attacker has several reference models and knows who is in each. They show what score each of
//! a person's items gets from a model that lacks the person, by how much being in the log raises
//! it, and how much it varies by chance. Both are pooled over items that are about as popular.

use std::collections::HashMap;

use super::attack::{Score, Scores};

/// One person's scores under every model, and which of the models learned from them.
pub(super) struct Person {
    pub scores: Vec<Scores>,
    pub is_in: Vec<bool>,
}

/// Whether an item was scored from the steps before it, and its people's logarithm.
type Class = (bool, u32);

/// The sums behind one class's lift and variance.
#[derive(Clone, Copy, Default)]
struct Moments {
    lifts: (f64, f64),
    squares: (f64, f64),
}

pub(super) struct LikelihoodRatio<'a> {
    target: usize,
    people: &'a [u32],
    /// Each model's mean score, which says nothing of anyone.
    levels: Vec<f64>,
    /// Each class's lift and variance.
    classes: HashMap<Class, (f64, f64)>,
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |sum, value| (sum.0 + value, sum.1 + 1.0));
    (count > 0.0).then(|| sum / count)
}

impl<'a> LikelihoodRatio<'a> {
    /// An attack on one of the models, with the others as references.
    pub fn new(target: usize, everyone: &[&Person], people: &'a [u32]) -> Self {
        let level = |model: usize| {
            let all = everyone.iter().flat_map(|own| &own.scores[model].by_parts);
            mean(all.map(|own| own.value.into())).unwrap_or(0.0)
        };
        let levels = (0..everyone[0].scores.len()).map(level).collect();
        let mut attack = Self { target, people, levels, classes: HashMap::new() };
        let mut sums = HashMap::<Class, Moments>::new();
        for person in everyone {
            attack.each_item(person, |class, _, references| {
                let those =
                    |is_in| references.iter().filter(move |own| own.1 == is_in).map(|own| own.0);
                let Some(out) = mean(those(false)) else { return };
                let Moments { lifts, squares } = sums.entry(class).or_default();
                mean(those(true))
                    .inspect(|within| *lifts = (lifts.0 + within - out, lifts.1 + 1.0));
                squares.0 += those(false).map(|own| (own - out).powi(2)).sum::<f64>();
                squares.1 += those(false).count() as f64 - 1.0;
            });
        }
        let fitted = |(class, Moments { lifts, squares })| {
            (
                class,
                (
                    f64::max(lifts.0 / (lifts.1 + 1.0), 0.0),
                    (squares.0 / squares.1.max(1.0)).max(1e-9),
                ),
            )
        };
        attack.classes = sums.into_iter().map(fitted).collect();
        attack
    }

    /// Visits each scored item's class, the target's score, and each reference's with whether it
    /// learned from the person.
    fn each_item(&self, person: &Person, mut visit: impl FnMut(Class, f64, &[(f64, bool)])) {
        for by_steps in [false, true] {
            let of = |model: usize| -> &[Score] {
                let own = &person.scores[model];
                if by_steps { &own.by_steps } else { &own.by_parts }
            };
            for (at, score) in of(self.target).iter().enumerate() {
                let value = |model: usize| f64::from(of(model)[at].value) - self.levels[model];
                let others = (0..person.scores.len()).filter(|&model| model != self.target);
                let references =
                    Vec::from_iter(others.map(|model| (value(model), person.is_in[model])));
                let class = (by_steps, self.people[score.item as usize].max(1).ilog2());
                visit(class, value(self.target), &references);
            }
        }
    }

    /// The logarithm of the ratio, as standard deviations from an outsider's usual one.
    pub fn statistic(&self, person: &Person) -> f64 {
        let (mut sum, mut variance) = (0.0, 1e-12);
        self.each_item(person, |class, score, references| {
            let Some(&(lift, spread)) = self.classes.get(&class) else { return };
            let without = references.iter().map(|&(own, is_in)| own - lift * f64::from(is_in));
            sum += lift / spread * (score - mean(without).unwrap_or(score));
            variance += lift * lift / spread;
        });
        sum / variance.sqrt()
    }
}
