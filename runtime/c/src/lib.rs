//! The pocketrec runtime for C. `include/pocketrec.h` is generated from this crate.
//!
//! Each function turns its pointers into references through [`caller::Caller`], and is safe Rust
//! from there on. What C must promise is stated once, at the top of the header.
#![cfg_attr(target_os = "none", no_std)]
#![allow(non_camel_case_types, reason = "these are the header's names")]
#![allow(clippy::missing_safety_doc, reason = "the header states the rules for all")]

mod ask;
mod boosts;
mod caller;
mod catalogue;
mod history;
#[cfg(feature = "owner")]
mod home;
/// cbindgen:ignore
#[cfg(target_arch = "arm")]
mod memory;
mod open;
#[cfg(feature = "owner")]
mod owner;
mod resolve;
mod slots;
mod status;
mod storage;
#[cfg(feature = "owner")]
mod store;

/// Rust requires one. A test shows that a release build never reaches it.
#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
