//! Trains small recommenders for microcontrollers.

pub mod dataset;
pub mod export;
pub mod fit;
pub mod input;
pub mod log;
pub mod maths;
pub mod metrics;
pub mod model_file;
pub mod models;
pub mod network;
pub mod output;
pub mod sparse;
pub mod split;
