//! Trains small recommenders for microcontrollers.

pub mod input;

pub mod log;

pub mod dataset;
pub mod fit;
pub mod maths;
pub mod metrics;
pub mod models;
pub mod network;
pub mod output;

pub mod sparse;
pub mod split;
