//! One batch, forward and backward. Users and items are embedded once, and then meet in pairs.

use ndarray::{Array2, Axis, s};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::branch::{Pairs, meet, part};
use super::projection::Embedded;
use super::sample::UserSample;
use super::tower::Gradients;
use super::{Ddfl, side_by_side};
use crate::numeric::{Random, flat, flat_mut, row};

/// The most shares that a batch is cut into, whatever the number of threads.
const SHARES: usize = 4;

/// One branch's vectors for a batch.
struct Vectors {
    users: Embedded,
    items: Embedded,
}

/// The gradients from some of a batch's users, which one thread adds up.
struct Share {
    branches: Vec<BranchShare>,
    head: Gradients,
    item_bias: Array2<f32>,
    loss: f64,
}

struct BranchShare {
    /// `[batch, width]`
    users: Array2<f32>,
    /// `[items, width]`
    items: Array2<f32>,
    tower: Gradients,
}

impl Ddfl<'_> {
    pub(super) fn step(&mut self, batch: &[u32], random: &mut Random) -> f64 {
        let seed: u64 = random.random();
        let sample = |&user: &u32| {
            let mut random = Random::seed_from_u64(seed ^ u64::from(user));
            (UserSample::new(self.likes.row(user as usize), &self.config, &mut random), random)
        };
        let samples: Vec<(UserSample, Random)> = batch.par_iter().map(sample).collect();
        let inputs: Vec<_> = samples.iter().map(|(sample, _)| sample.input()).collect();
        let columns = self.fans.columns();
        let mut vectors = Vec::new();
        for branch in self.active() {
            let mut users = branch.users.forward(&inputs);
            users.embeddings += &branch.offset.values;
            vectors.push(Vectors { users, items: branch.items.forward(&columns) });
        }

        let work = |first: usize| {
            let mut share = self.empty_share(&vectors);
            for place in (first..batch.len()).step_by(SHARES) {
                let (sample, mut random) = (&samples[place].0, samples[place].1.clone());
                let likes = self.likes.row(batch[place] as usize);
                let negatives = self.config.negatives;
                let weight = sample.weight;
                for positives in sample.positives.chunks(negatives.group()) {
                    let items = negatives.after(positives, likes, columns.len(), &mut random);
                    let judge = |scores: &mut [f32]| {
                        let (good, bad) = scores.split_at_mut(positives.len());
                        negatives.judge(good, bad, weight)
                    };
                    self.learn_from(place, &items, &vectors, judge, &mut share);
                }
            }
            share
        };
        let shares: Vec<Share> = (0..SHARES).into_par_iter().map(work).collect();
        let total = shares.into_iter().reduce(Share::plus).expect("there are shares");

        let phase = &mut self.phases[self.phase];
        phase.head.add_gradients(&total.head);
        phase.item_bias.iter_mut().for_each(|bias| bias.gradient += &total.item_bias);
        let branches = self.branches[phase.branches.clone()].iter_mut();
        for ((branch, vectors), back) in branches.zip(&vectors).zip(total.branches) {
            branch.tower.add_gradients(&back.tower);
            branch.offset.gradient += &back.users.sum_axis(Axis(0));
            branch.users.backward(&inputs, &vectors.users, back.users);
            branch.items.backward_from_all(self.likes, &columns, &vectors.items, back.items);
        }
        total.loss
    }

    /// Scores the user at `place` in the batch against `items`, has `judge` turn the scores into
    /// slopes and a loss, and takes the slopes back as far as the embeddings.
    fn learn_from(
        &self,
        place: usize,
        items: &[u32],
        vectors: &[Vectors],
        judge: impl FnOnce(&mut [f32]) -> f64,
        share: &mut Share,
    ) {
        let phase = &self.phases[self.phase];
        let mut towers = Vec::new();
        for (branch, Vectors { users, items: rows }) in self.active().iter().zip(vectors) {
            let inputs =
                meet(branch.meeting, row(&users.embeddings, place), &rows.embeddings, items);
            towers.push(branch.tower.forward(inputs));
        }
        let joined = side_by_side(towers.iter().map(|values| &values[values.len() - 1]));
        let head = phase.head.forward(joined);
        let mut scores = head[head.len() - 1].clone();
        if let Some(bias) = &phase.item_bias {
            let pairs = flat_mut(&mut scores).iter_mut().zip(items);
            pairs.for_each(|(score, &item)| *score += bias.values[[item as usize, 0]]);
        }

        share.loss += judge(flat_mut(&mut scores));

        for (slope, &item) in flat(&scores).iter().zip(items) {
            share.item_bias[[item as usize, 0]] += slope;
        }
        let by_joined = phase.head.backward(&head, scores, &mut share.head);
        let mut first = 0;
        for (index, branch) in self.active().iter().enumerate() {
            let (own, values) = (&mut share.branches[index], &towers[index]);
            let by_output = columns_of(&by_joined, first, branch.tower.outputs());
            first += branch.tower.outputs();
            let back = branch.tower.backward(values, by_output, &mut own.tower);
            let user = row(&vectors[index].users.embeddings, place);
            let by_user = own.users.row_mut(place).into_slice().expect("stored by rows");
            let pairs = Pairs { user, items, inputs: &values[0], back: &back };
            part(branch.meeting, pairs, &vectors[index].items.embeddings, by_user, &mut own.items);
        }
    }

    fn empty_share(&self, vectors: &[Vectors]) -> Share {
        let branches = self.active().iter().zip(vectors).map(|(branch, vectors)| BranchShare {
            users: Array2::zeros(vectors.users.embeddings.dim()),
            items: Array2::zeros(vectors.items.embeddings.dim()),
            tower: branch.tower.zero_gradients(),
        });
        Share {
            branches: branches.collect(),
            head: self.phases[self.phase].head.zero_gradients(),
            item_bias: Array2::zeros((self.likes.columns(), 1)),
            loss: 0.0,
        }
    }
}

impl Share {
    fn plus(mut self, other: Self) -> Self {
        let add = |sums: &mut Gradients, terms: &Gradients| {
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        };
        for (sum, term) in self.branches.iter_mut().zip(&other.branches) {
            sum.users += &term.users;
            sum.items += &term.items;
            add(&mut sum.tower, &term.tower);
        }
        add(&mut self.head, &other.head);
        self.item_bias += &other.item_bias;
        self.loss += other.loss;
        self
    }
}

fn columns_of(matrix: &Array2<f32>, first: usize, count: usize) -> Array2<f32> {
    let mut columns = Array2::zeros((matrix.nrows(), count));
    columns.assign(&matrix.slice(s![.., first..first + count]));
    columns
}
