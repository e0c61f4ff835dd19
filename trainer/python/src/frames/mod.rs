//! Frames, in and out, by Arrow's C stream interface. Every library of frames speaks it, and no
//! value is copied or passes through Python.

mod input;
mod output;

use std::ffi::CStr;

pub use self::input::Frame;
pub use self::output::*;

/// The name that the Arrow PyCapsule interface gives to a stream's capsule.
const STREAM: &CStr = c"arrow_array_stream";
