//! One user's part of a step: corrupting, encoding, and the items that are scored one by one.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::config::{Config, Negatives};
use super::{Cdae, Noise, Objective, links};
use crate::learn::Corrupted;
use crate::numeric::{Random, activate, add_rows, add_scaled, dot, flat, row};

/// How often a user's own row is withheld, so that the model also serves strangers.
const STRANGER_SHARE: f32 = 0.5;

/// What the backward pass needs of one user.
pub(super) struct Visit {
    pub user: u32,
    /// ỹ, as (item, value) by rising item.
    pub input: Vec<(u32, f32)>,
    /// The liked items that the input shows.
    pub shown: Vec<u32>,
    /// Whether V_u took part.
    pub is_known: bool,
    /// What the links add to each of the shared negatives; empty without links.
    pub linked: Vec<f32>,
    /// (item, ∂loss/∂score) by rising item, for the items scored here.
    pub outputs: Vec<(u32, f32)>,
    /// Those items' loss, and how many of them were to be found.
    pub loss: f64,
    pub targets: usize,
}

impl Cdae<'_> {
    /// Writes z into `hidden`, and adds the scored items' share of ∂loss/∂z to `back`.
    /// `sums` has a zero for every item, before and after.
    pub(super) fn visit(
        &self,
        user: u32,
        (hidden, back): (&mut [f32], &mut [f32]),
        negatives: &[u32],
        sums: &mut [f32],
        random: &mut Random,
    ) -> Visit {
        let likes = self.likes.row(user as usize);
        let (shown, targets) = self.config.split(likes, random);
        let input = self.config.input(&shown, self.likes.columns(), random);

        // z = h(Wᵀỹ + V_u + b)
        hidden.copy_from_slice(flat(&self.hidden_bias.values));
        add_rows(hidden, self.encoder_rows(), &input);
        let own = self.users.as_ref().filter(|_| random.random::<f32>() >= STRANGER_SHARE);
        if let Some(users) = own {
            add_scaled(hidden, 1.0, row(&users.values, user as usize));
        }
        hidden.iter_mut().for_each(|z| *z = activate(self.config.activation, *z));

        // score_i = W'_i · z + b'_i + links
        self.links.iter().for_each(|own| links::add_sums(own, &shown, sums));
        let (rows, bias) = (&self.decoder.values, flat(&self.item_bias.values));
        let score = |item: u32| {
            dot(row(rows, item as usize), hidden) + bias[item as usize] + sums[item as usize]
        };
        let (mut outputs, loss) = self.judge(likes, &targets, score, random);
        outputs.iter_mut().for_each(|(_, slope)| *slope *= self.influence.of_user(user as usize));
        add_rows(back, rows, &outputs);
        let linked = self.links.as_ref().map(|own| links::take_sums(own, &shown, sums, negatives));
        let (linked, targets) = (linked.unwrap_or_default(), targets.len());
        Visit { user, input, shown, is_known: own.is_some(), linked, outputs, loss, targets }
    }

    /// The loss of the targets and of any negatives drawn for them, with its slopes.
    fn judge(
        &self,
        likes: &[u32],
        targets: &[u32],
        score: impl Fn(u32) -> f32,
        random: &mut Random,
    ) -> (Vec<(u32, f32)>, f64) {
        let criterion = self.config.criterion;
        let lacked = (self.likes.columns() - likes.len()) as u32;
        let draws = match self.config.negatives {
            Negatives::PerPositive(count) if lacked > 0 => count,
            _ => 0,
        };
        let mut outputs = Vec::with_capacity(targets.len() * (1 + draws));
        let mut total = 0.0;
        for &target in targets {
            let positive = score(target);
            let (mut loss, mut by_positive) = match criterion.objective {
                Objective::Pointwise => criterion.point(positive, true),
                Objective::Pairwise => (0.0, 0.0),
            };
            for _ in 0..draws {
                let item = nth_lacked(likes, random.random_range(0..lacked));
                let (cost, by_this_positive, by_negative) = match criterion.objective {
                    Objective::Pairwise => criterion.pair(positive, score(item)),
                    Objective::Pointwise => {
                        let (cost, by_negative) = criterion.point(score(item), false);
                        (cost, 0.0, by_negative)
                    }
                };
                loss += cost;
                by_positive += by_this_positive;
                outputs.push((item, by_negative));
            }
            outputs.push((target, by_positive * self.influence.of_event(loss)));
            total += f64::from(loss);
        }
        outputs.sort_by_key(|&(item, _)| item);
        (outputs, total)
    }
}

impl Config {
    /// The likes that the input shows, and those that the output must find.
    fn split(&self, likes: &[u32], random: &mut Random) -> (Vec<u32>, Vec<u32>) {
        let Corrupted { mut shown, hidden, is_short } = self.masking().apply(likes, random);
        if is_short {
            shown.sort_unstable();
        }
        (shown, if self.reconstructs_input { likes.to_vec() } else { hidden })
    }

    /// ỹ
    fn input(&self, shown: &[u32], items: usize, random: &mut Random) -> Vec<(u32, f32)> {
        let scale = match self.noise {
            _ if self.unit_length => 1.0 / (shown.len() as f32).sqrt(),
            Noise::Mask => 1.0 / (1.0 - self.corruption),
            Noise::Gaussian => 1.0,
        };
        if self.noise == Noise::Mask {
            return shown.iter().map(|&item| (item, scale)).collect();
        }
        let noise =
            |item| (item, scale * self.corruption * random.sample::<f32, _>(StandardNormal));
        let mut input: Vec<_> = (0..items as u32).map(noise).collect();
        shown.iter().for_each(|&item| input[item as usize].1 += scale);
        input
    }
}

/// The item that has n smaller ones missing from the rising list `likes`, and is missing itself.
fn nth_lacked(likes: &[u32], n: u32) -> u32 {
    // likes[at] − at items are missing below likes[at].
    let (mut low, mut high) = (0, likes.len());
    while low < high {
        let at = low.midpoint(high);
        (low, high) = if likes[at] - at as u32 <= n { (at + 1, high) } else { (low, at) };
    }
    n + low as u32
}

#[cfg(test)]
mod tests {
    #[test]
    fn negatives_are_exactly_the_items_that_a_user_lacks() {
        assert_eq!([0, 1, 2, 3].map(|n| super::nth_lacked(&[0, 1, 3, 6], n)), [2, 4, 5, 7]);
    }
}
