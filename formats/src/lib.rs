//! The bytes of pocketrec's model and history files.
#![no_std]

use serde::{Deserialize, Serialize};

/// The ratings that a model accepts, on the log's own scale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RatingScale {
    /// The lowest rating.
    pub min: f32,
    /// The highest rating.
    pub max: f32,
    /// The lowest rating that is a like. Anything below counts only as seen.
    pub like_from: f32,
}

/// An element-wise function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Activation {
    /// x
    Identity,
    /// max(x, 0)
    Relu,
    /// 1 / (1 + e^−x)
    Sigmoid,
    /// tanh x
    Tanh,
}

/// How the metric tower compares a user's point p with an item's point q.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Distance {
    /// The one number ‖p − q‖₂.
    Scalar,
    /// The vector of (p_k − q_k)².
    Vector,
}
