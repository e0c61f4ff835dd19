//! Every kernel against the definitions of its operations, on its own instruction set.

use pocketrec_harness::{Board, firmware, kernel_check::check};
use pocketrec_runtime::kernels::{Kernel, Native, Portable};

const SEEDS: [u64; 3] = [1, 2, 3];

fn check_on(board: Board, kernel: &str) {
    let image = firmware::build(board, "kernels", &firmware::all_features()).unwrap();
    for seed in SEEDS {
        let mut messages = board.run(&image, &postcard::to_stdvec(&seed).unwrap()).unwrap();
        let (name, cases): (String, u32) = messages.take().unwrap();
        assert_eq!((name.as_str(), cases), (kernel, check(Portable, seed)));
    }
}

#[test]
fn host() {
    #[cfg(target_arch = "x86_64")]
    assert_eq!(Native::detect().name() != "portable", is_x86_feature_detected!("avx2"));
    for seed in 0..20 {
        assert_eq!(check(Native::detect(), seed), check(Portable, seed));
    }
}

#[test]
fn cortex_m0() {
    check_on(Board::CortexM0, "armv6m");
}

#[test]
fn cortex_m4() {
    check_on(Board::CortexM4, "dsp");
}

#[test]
fn cortex_m55() {
    check_on(Board::CortexM55, "helium");
}

#[test]
fn riscv32() {
    check_on(Board::Riscv32, "rv32");
}

#[test]
fn aarch64() {
    check_on(Board::Aarch64, "dotprod");
}

#[test]
fn wasm32() {
    check_on(Board::Wasm32, "simd128");
}
