//! Trains small recommenders for microcontrollers.

pub mod input;

pub mod log;

pub mod network;
pub mod output;

pub mod split;
