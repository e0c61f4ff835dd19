//! Picks the kernel for the target. Stable Rust's `cfg` cannot tell the Cortex-M cores apart.

use std::env::var;

fn main() {
    let target = var("TARGET").unwrap_or_default();
    let features = var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    let has = |feature| features.split(',').any(|enabled| enabled == feature);
    let kernel = match target.split('-').next().unwrap_or_default() {
        "thumbv6m" | "thumbv8m.base" => "armv6m",
        "thumbv7em" => "dsp",
        "thumbv8m.main" if var("CARGO_FEATURE_HELIUM").is_ok() => "helium",
        "aarch64" | "arm64e" if has("neon") => "neon",
        "wasm32" | "wasm32v1" if has("simd128") => "simd128",
        // Kernels and firmware leave SSE off, since they do not save the vector registers.
        "x86_64" if has("sse2") => "avx2",
        arch if arch.starts_with("riscv32") => "rv32",
        _ => "portable",
    };
    println!("cargo::rustc-check-cfg=cfg(kernel, values(any()))");
    println!("cargo::rustc-cfg=kernel=\"{kernel}\"");
    println!("cargo::rerun-if-changed=build.rs");
}
