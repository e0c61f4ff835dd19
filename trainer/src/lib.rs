//! Trains small recommenders for microcontrollers.
//!
//! The `pocketrec` command is a thin layer over these stages:
//!
//! | Stage | Modules |
//! | --- | --- |
//! | Read | [`input`] → [`log`] → [`split`] or [`dataset`] |
//! | Fit | [`fit`] runs one of the [`models`], or [`auto`] chooses one; the result is a [`network`] |
//! | Export | [`export`] writes the file within a [`budget`]; [`trained`] adds the evidence, and [`checkpoint`] keeps the floats |
//! | Use | [`model_file`] runs the device's runtime, for [`evaluate`], [`compare`], [`report`] and [`embed`] |
//!
//! [`trained::Trained::new`] has an example from log to file.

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
