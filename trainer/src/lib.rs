//! Trains small recommenders for microcontrollers.

pub mod log;

pub mod network;
