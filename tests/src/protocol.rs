//! The postcard messages between the harness and the firmware, which compiles this file too.

use serde::{Deserialize, Serialize};

/// What a piece of work took on a board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    /// `None` on a board without a counter.
    pub instructions: Option<u64>,
    /// The deepest that the stack went.
    pub stack_bytes: u32,
}

/// Input of the `calibrate` program, which answers each with a [`Cost`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum KnownWork {
    /// A loop of two instructions.
    Spin {
        /// At least 1.
        rounds: u32,
    },
    /// An array of 1,024 bytes on the stack.
    FillKilobyteOfStack,
}
