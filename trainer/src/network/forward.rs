//! The float forward pass, which validation uses and the device's integers approximate.

use nalgebra::{DMatrix, DVector};
use ndarray::{Array1, Array2, ArrayRef2, ArrayView1, Axis, concatenate, s};

use super::{Activation, Dense, Distance, Encoder, Input, Network, Output, Scorer};
use crate::data::History;
use crate::numeric::{activate, add_product, slope};

impl Network {
    /// `[histories, width]`: each history's query.
    pub fn queries(&self, histories: &[History]) -> Array2<f32> {
        let own_row =
            |history: &History| Some(self.user_rows.as_ref()?.row(history.user? as usize));
        match &self.encoder {
            Encoder::Sum { rows, input, unit_length, bias, activation, layers } => {
                let rows = rows.as_ref().unwrap_or(&self.item_rows);
                let mut hidden = Array2::zeros((histories.len(), bias.len()));
                for (mut sum, history) in hidden.rows_mut().into_iter().zip(histories) {
                    let weights = input.weights(history);
                    let squared_length = match input {
                        Input::Likes => weights.iter().map(|(_, weight)| weight * weight).sum(),
                        Input::Ratings { .. } => weights.len() as f32,
                    };
                    let scale = if *unit_length { squared_length.max(1.0).powf(-0.5) } else { 1.0 };
                    sum += bias;
                    for (item, weight) in weights {
                        sum.scaled_add(scale * weight, &rows.row(item as usize));
                    }
                    if let Some(row) = own_row(history) {
                        sum += &row;
                    }
                }
                through(layers, hidden.mapv_into(|x| activate(*activation, x)))
            }
            Encoder::Ridge { penalty } => {
                let mut queries = Array2::zeros((histories.len(), penalty.len()));
                for (mut query, history) in queries.rows_mut().into_iter().zip(histories) {
                    match own_row(history) {
                        Some(row) => query.assign(&row),
                        None => query.assign(&self.solve(penalty, history)),
                    }
                }
                queries
            }
            Encoder::Sequence(sequence) => sequence.queries(&self.item_rows, histories),
        }
    }

    /// `[histories, items]`: every item's score, seen or not. Runs on the calling thread.
    pub fn scores(&self, histories: &[History]) -> Array2<f32> {
        let mut scores = self.scores_of(&self.queries(histories));
        for (mut scores, history) in scores.rows_mut().into_iter().zip(histories) {
            if let Some(repeats) = self.repeats() {
                for item in history.likes().map(|item| item as usize) {
                    let bias = self.item_bias[item];
                    scores[item] = bias + repeats.taste_share * (scores[item] - bias);
                }
            }
            for (item, term) in self.history_terms(history) {
                scores[item as usize] += term;
            }
        }
        scores
    }

    /// `[queries, items]`: the scores without links or repeats.
    pub fn scores_of(&self, queries: &ArrayRef2<f32>) -> Array2<f32> {
        let mut scores = Array2::zeros((queries.nrows(), self.item_bias.len())) + &self.item_bias;
        match &self.scorer {
            Scorer::Dot { .. } => add_product(&mut scores, queries, &self.item_rows.t()),
            Scorer::Towers { metric_width, distance, metric, matcher, head } => {
                let (q, v) = self.item_rows.view().split_at(Axis(1), *metric_width);
                for (mut scores, query) in scores.rows_mut().into_iter().zip(queries.rows()) {
                    let (p, u) = query.split_at(Axis(0), *metric_width);
                    let mut towers = Vec::new();
                    if !p.is_empty() {
                        let squares = (&q - &p).mapv_into(|gap| gap * gap);
                        let distances = match distance {
                            Distance::Vector => squares,
                            Distance::Scalar => {
                                squares.sum_axis(Axis(1)).sqrt().insert_axis(Axis(1))
                            }
                        };
                        towers.push(through(metric, distances));
                    }
                    if !u.is_empty() {
                        towers.push(through(matcher, (&v + &u).mapv_into(|x| x.max(0.0))));
                    }
                    let towers: Vec<_> = towers.iter().map(|tower| tower.view()).collect();
                    let joined = concatenate(Axis(1), &towers).expect("a row for each item");
                    scores += &through(head, joined).slice(s![.., 0]);
                }
            }
        }
        scores
    }

    /// Each entry's item, with what its links are multiplied by.
    pub(crate) fn link_sources(&self, history: &History) -> Vec<(u32, f32)> {
        match &self.encoder {
            Encoder::Sequence(sequence) => sequence.link_sources(history),
            _ => {
                let damping = (history.likes().count().max(1) as f32).powf(-0.25);
                let damped = |(item, weight)| (item, damping * weight);
                Input::Likes.weights(history).into_iter().map(damped).collect()
            }
        }
    }

    /// What links and the repeat term add to the dot products. An item may be named many times.
    fn history_terms(&self, history: &History) -> Vec<(u32, f32)> {
        let linked = self.link_sources(history).into_iter().flat_map(|(source, weight)| {
            self.links_from(source).map(move |link| (link.target, weight * link.weight))
        });
        linked
            .chain(self.repeats().into_iter().flat_map(|repeats| repeats.terms(history)))
            .collect()
    }

    /// Each step solves (JᵀJ + Λ) δ = Jᵀ residual − Λ w; with an identity output one is exact.
    fn solve(&self, penalty: &Array1<f32>, history: &History) -> Array1<f32> {
        let Output { activation, gain, offset, .. } = self.output;
        let (items, ratings): (Vec<_>, Vec<_>) =
            history.ratings().map(|(item, rating)| (item as usize, rating)).unzip();
        let width = penalty.len();
        let mut w = Array1::zeros(width);
        for _ in 0..activation.ridge_passes() {
            let mut jacobian = self.item_rows.select(Axis(0), &items);
            let mut downhill = -(penalty * &w);
            for (at, mut row) in jacobian.rows_mut().into_iter().enumerate() {
                let predicted = activate(activation, row.dot(&w) + self.item_bias[items[at]]);
                row *= slope(activation, predicted);
                downhill.scaled_add((ratings[at] - offset) / gain - predicted, &row);
            }
            let mut normal = Array2::from_diag(penalty);
            add_product(&mut normal, &jacobian.t(), &jacobian);
            let Some(factors) = DMatrix::from_iterator(width, width, normal).cholesky() else {
                return Array1::from_elem(width, f32::NAN);
            };
            w += &ArrayView1::from(
                factors.solve(&DVector::from_iterator(width, downhill)).as_slice(),
            );
        }
        w
    }
}

impl Input {
    fn weights(self, history: &History) -> Vec<(u32, f32)> {
        match self {
            Self::Likes => {
                history.likes().map(|item| (item, 1.0)).chain(history.dislikes()).collect()
            }
            Self::Ratings { gain, offset } => {
                history.ratings().map(|(item, rating)| (item, gain * rating + offset)).collect()
            }
        }
    }
}

impl Dense {
    /// `[rows, inputs]` → `[rows, outputs]`
    pub fn apply(&self, inputs: &Array2<f32>) -> Array2<f32> {
        let mut outputs = Array2::zeros((inputs.nrows(), self.bias.len())) + &self.bias;
        add_product(&mut outputs, inputs, &self.weights.t());
        outputs.mapv_into(|x| activate(self.activation, x))
    }
}

impl Output {
    /// The activation of the score as it is, for a model of lists.
    pub(crate) fn for_lists(activation: Activation) -> Self {
        Self { activation, gain: 1.0, offset: 0.0, is_rating: false }
    }

    /// The prediction for a score, before a rating is clipped to its scale.
    pub fn predict(self, score: f32) -> f32 {
        self.offset + self.gain * activate(self.activation, score)
    }
}

fn through(layers: &[Dense], inputs: Array2<f32>) -> Array2<f32> {
    layers.iter().fold(inputs, |inputs, layer| layer.apply(&inputs))
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::network::{Activation, Link};

    fn network(item_rows: Array2<f32>, encoder: Encoder, scorer: Scorer) -> Network {
        let output =
            Output { activation: Activation::Identity, gain: 2.0, offset: 1.0, is_rating: true };
        let item_bias = Array1::from_elem(item_rows.nrows(), 0.5);
        Network { item_rows, item_bias, encoder, scorer, user_rows: None, output, basis: None }
    }

    fn sum(bias: Array1<f32>) -> Encoder {
        let (input, activation) = (Input::Likes, Activation::Identity);
        Encoder::Sum { rows: None, input, unit_length: true, bias, activation, layers: Vec::new() }
    }

    #[test]
    fn a_sum_with_links_counts_only_likes() {
        let links = [0, 16].map(|source| Link { source, target: 1, weight: 3.0 }).to_vec();
        let network = network(Array2::ones((17, 1)), sum(array![1.0]), Scorer::Dot { links });
        let mut history = History::of_likes(0..17);
        history.entries[16].liked = false;
        // The query is 16 / √16 + 1, and the link adds 3 / 16^¼.
        let scores = network.scores(&[history, History::default()]);
        assert_eq!(scores.slice(s![.., ..2]), array![[5.5, 7.0], [1.5, 1.5]]);
    }

    #[test]
    fn a_ridge_solves_for_the_rated_items() {
        let encoder = Encoder::Ridge { penalty: array![4.0] };
        let network = network(array![[2.0], [1.0]], encoder, Scorer::Dot { links: Vec::new() });
        let mut history = History::of_likes([0, 1]);
        history.entries[0].rating = Some(6.0);
        // t − bias = (6 − 1) / 2 − 0.5 = 2, so w = 2 × 2 / (2² + 4).
        assert!((network.queries(&[history])[[0, 0]] - 0.5).abs() < 1e-6);
    }

    #[test]
    fn towers_join_a_distance_and_a_match() {
        let head = Dense {
            weights: array![[1.0, 10.0]],
            bias: array![0.0],
            activation: Activation::Identity,
        };
        let scorer = Scorer::Towers {
            metric_width: 2,
            distance: Distance::Scalar,
            metric: Vec::new(),
            matcher: Vec::new(),
            head: vec![head],
        };
        let rows = array![[4.0, 5.0, 1.0], [1.0, 1.0, -9.0]];
        let network = network(rows, sum(array![1.0, 1.0, 1.0]), scorer);
        assert_eq!(network.scores(&[History::default()]), array![[25.5, 0.5]]);
    }
}
