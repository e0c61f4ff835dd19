//! What must hold for any bytes at all. `tests/tests/fuzz_finds.rs` compiles these files too.

#[path = "../../src/flash.rs"]
pub mod flash;
pub mod history;
pub mod model;
