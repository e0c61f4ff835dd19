//! What must hold for any bytes at all. `tests/fuzz/finds.rs` compiles these files too.

#[cfg(feature = "trainer")]
pub mod checkpoint;
#[path = "../../slots/chip.rs"]
mod chip;
#[path = "../../harness/flash.rs"]
pub mod flash;
pub mod history;
#[cfg(feature = "trainer")]
pub mod log;
pub mod model;
#[path = "../../harness/plain_history.rs"]
pub mod plain_history;
