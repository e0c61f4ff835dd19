//! A fitted model in floats, written as the few steps that a device knows.
//!
//! Every trainable model ends as a [`Network`]; the exporter quantises one without knowing which
//! model it came from. Items are numbered as in the dataset that was fitted.

mod forward;
mod renumber;
mod sequence;
mod smoothing;
mod tensors;

use ndarray::{Array1, Array2};
pub use pocketrec_formats::{Activation, Distance};

pub use self::sequence::{FadingSum, GatedBlock, Repeats, Sequence};
pub(crate) use self::tensors::{Tensor, Tensors};
pub use crate::data::Link;
use crate::numeric::Basis;

/// history → [`Encoder`] → query → [`Scorer`] → score, on which lists are ranked.
#[derive(Clone, Debug)]
pub struct Network {
    /// `[items, width]`: the rows that the scorer compares with the query.
    pub item_rows: Array2<f32>,
    /// `[items]`: added to each item's score.
    pub item_bias: Array1<f32>,
    /// Turns a history into a query of `width` numbers.
    pub encoder: Encoder,
    /// Turns the query and an item's row into a score.
    pub scorer: Scorer,
    /// `[users, _]`, for users whom the file should know. A [`Encoder::Sum`] adds the row to its
    /// bias; a [`Encoder::Ridge`] takes it as the query and solves nothing.
    pub user_rows: Option<Array2<f32>>,
    /// What `predict` reports for a score.
    pub output: Output,
    /// The coordinates in which the item rows were trained through the quantiser, if they were.
    /// The file then stores them in these, and otherwise the exporter chooses.
    pub basis: Option<Basis>,
}

impl Network {
    /// The bias of an item that people have only rejected. It has no row, and ranks under all
    /// others, even those that nobody has had.
    pub const REJECTED: f32 = -64.0;

    /// Whether people have only rejected this item, so that nothing may raise it.
    pub fn is_rejected(&self, item: usize) -> bool {
        self.item_bias[item] == Self::REJECTED
    }

    /// Whether an item can be given a row from its words: whether this makes lists by dot product.
    pub fn can_place_items(&self) -> bool {
        matches!(self.scorer, Scorer::Dot { .. }) && !self.output.is_rating
    }

    /// Each matrix that has a row for every item: the scorer's, and then any of the encoder's own.
    pub(crate) fn item_tables(&mut self) -> impl Iterator<Item = &mut Array2<f32>> {
        let own =
            if let Encoder::Sum { rows, .. } = &mut self.encoder { rows.as_mut() } else { None };
        [&mut self.item_rows].into_iter().chain(own)
    }

    /// Its repeat term, if it has one.
    pub fn repeats(&self) -> Option<&Repeats> {
        if let Encoder::Sequence(encoder) = &self.encoder { encoder.repeats.as_ref() } else { None }
    }

    /// Its links, by source and then target.
    pub fn links(&self) -> &[Link] {
        if let Scorer::Dot { links } = &self.scorer { links } else { &[] }
    }

    /// The links from one item.
    pub fn links_from(&self, source: u32) -> impl Iterator<Item = &Link> {
        let first = self.links().partition_point(|link| link.source < source);
        self.links()[first..].iter().take_while(move |link| link.source == source)
    }
}

/// History → query.
#[derive(Clone, Debug)]
pub enum Encoder {
    /// query = layers(activation(n^−p Σ x_i rows_i + bias + user's row)), over the n history
    /// entries that count under `input`.
    Sum {
        /// `[items, hidden]`, or `None` when tied to [`Network::item_rows`].
        rows: Option<Array2<f32>>,
        /// What x_i is.
        input: Input,
        /// p is ½ when set, otherwise 0.
        unit_length: bool,
        /// `[hidden]`
        bias: Array1<f32>,
        /// Applied to the sum.
        activation: Activation,
        /// Applied in order afterwards.
        layers: Vec<Dense>,
    },
    /// query = argmin_w Σ (t_i − item_bias_i − item_rows_i · w)² + Σ_k penalty_k w_k², over the
    /// rated entries, with t_i = (rating − output.offset) / output.gain.
    ///
    /// With a sigmoid output the residual is t_i − σ(·), and a fixed number of Gauss-Newton steps
    /// from w = 0 stand for the argmin.
    Ridge {
        /// `[width]`, all positive.
        penalty: Array1<f32>,
    },
    /// Sums that fade with age. It goes with [`Scorer::Dot`], and with no user rows or basis.
    Sequence(Box<Sequence>),
}

/// The weight x_i of a history entry in a sum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// 1 for a liked or unrated entry, and less than 0 for a dislike, which adds its square to n.
    Likes,
    /// gain × rating + offset. Unrated entries do not count.
    Ratings {
        /// Per point of the log's scale.
        gain: f32,
        /// The weight that a rating of 0 would have.
        offset: f32,
    },
}

/// Query × item row → score.
#[derive(Clone, Debug)]
pub enum Scorer {
    /// score_i = item_rows_i · query + item_bias_i + n^−¼ Σ weight of the links from the n liked
    /// entries to i. With [`Encoder::Sequence`], links fade and a repeat term is added.
    Dot {
        /// Sorted by source, then target; at most 255 from any one source.
        links: Vec<Link>,
    },
    /// score_i = head(metric(distance(p, q_i)) ⊕ matcher(relu(u + v_i))) + item_bias_i, where
    /// query = p ⊕ u and item_rows_i = q_i ⊕ v_i.
    Towers {
        /// The length of p and q_i. 0 leaves the metric tower out, and `width` the matcher.
        metric_width: usize,
        /// How p and q_i are compared.
        distance: Distance,
        /// The metric tower's layers.
        metric: Vec<Dense>,
        /// The matching tower's layers after its first, whose halves u and v_i are.
        matcher: Vec<Dense>,
        /// At least one layer; the last has one output and no activation.
        head: Vec<Dense>,
    },
}

/// y = activation(weights x + bias)
#[derive(Clone, Debug)]
pub struct Dense {
    /// `[outputs, inputs]`
    pub weights: Array2<f32>,
    /// `[outputs]`
    pub bias: Array1<f32>,
    /// Applied last.
    pub activation: Activation,
}

/// prediction = offset + gain × activation(score), clipped to the scale when it is a rating.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Output {
    /// Identity or sigmoid.
    pub activation: Activation,
    /// Positive, so that predictions keep the order of scores.
    pub gain: f32,
    /// Added last.
    pub offset: f32,
    /// Whether the prediction is a rating on the log's scale.
    pub is_rating: bool,
}
