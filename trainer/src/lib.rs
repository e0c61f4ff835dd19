//! Trains small recommenders for microcontrollers.

pub mod auto;
pub mod budget;
pub mod checkpoint;
pub mod compare;
pub mod dataset;
pub mod demo;
pub mod embed;
pub mod evaluate;
pub mod export;
pub mod fit;
pub mod footprint;
pub mod input;
pub mod log;
pub mod maths;
pub mod metrics;
pub mod model_file;
pub mod models;
pub mod network;
pub mod output;
pub mod report;
pub mod sparse;
pub mod split;
pub mod trained;
