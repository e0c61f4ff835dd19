//! One file per architecture, each with the same few functions.

#[cfg_attr(target_arch = "arm", path = "cortex_m.rs")]
#[cfg_attr(target_arch = "riscv32", path = "riscv32.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "wasm32", path = "wasm32.rs")]
mod arch;
#[cfg(target_os = "none")]
mod qemu;

pub use arch::*;
#[cfg(target_os = "none")]
pub use qemu::*;

unsafe extern "Rust" {
    /// Defined by [`crate::program!`].
    safe fn program();
}

/// Lends the board's spare RAM, zeroed. A second call panics.
pub fn take_ram() -> &'static mut [u32] {
    const WORDS: usize = 3 << 18;
    static mut RAM: [u32; WORDS] = [0; WORDS];
    static mut TAKEN: bool = false;
    // SAFETY: there is one core and no interrupt.
    assert!(!unsafe { (&raw mut TAKEN).replace(true) });
    // SAFETY: the flag lets only one caller get here.
    unsafe { core::slice::from_raw_parts_mut((&raw mut RAM).cast(), WORDS) }
}
