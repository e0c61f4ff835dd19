//! Fixed-point arithmetic. `query/arithmetic.md` fixes every rounding here.

/// Whether the processor lacks a long multiplication, so that a 64-bit product would be a call.
const BY_HALVES: bool = cfg!(kernel = "armv6m");

/// The upper word of a × b: one instruction on most targets.
#[inline(always)]
pub fn high_product(a: i32, b: i32) -> i32 {
    if BY_HALVES { by_halves(a, b).0 } else { ((i64::from(a) * i64::from(b)) >> 32) as i32 }
}

/// a × b, all in 65,536ths, rounded down and wrapping.
#[inline(always)]
pub fn product(a: i32, b: i32) -> i32 {
    if BY_HALVES { by_halves(a, b).1 } else { ((i64::from(a) * i64::from(b)) >> 16) as i32 }
}

/// [`high_product`] and [`product`], from products of halfwords.
#[inline(always)]
fn by_halves(a: i32, b: i32) -> (i32, i32) {
    let (a_high, a_low, b_high, b_low) = (a >> 16, a & 0xFFFF, b >> 16, b & 0xFFFF);
    let middle = a_high * b_low + ((a_low as u32 * b_low as u32) >> 16) as i32;
    let carried = a_low * b_high + (middle & 0xFFFF);
    let high = a_high * b_high + (middle >> 16) + (carried >> 16);
    (high, a.wrapping_mul(b_high).wrapping_add(middle))
}

/// value × 2^−shift, rounded down and saturating.
#[inline(always)]
pub fn rescale(value: i32, shift: i32) -> i32 {
    if shift >= 0 { value >> shift.min(31) } else { enlarge(value, shift.unsigned_abs().min(31)) }
}

#[inline(never)]
fn enlarge(value: i32, shift: u32) -> i32 {
    let shifted = value.wrapping_shl(shift);
    if shifted.wrapping_shr(shift) == value { shifted } else { (value >> 31) ^ i32::MAX }
}

/// |value|, less one when negative, so that it cannot overflow.
#[inline(always)]
pub fn magnitude(value: i32) -> u32 {
    (value ^ (value >> 31)) as u32
}

/// One more than the position of the highest set bit, or 0.
#[inline(always)]
pub fn bit_length(value: u32) -> u32 {
    u32::BITS - value.leading_zeros()
}

/// The positions of a mask's set bits, rising.
#[inline(always)]
pub fn places(mut mask: u32) -> impl Iterator<Item = u32> {
    core::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros())?;
        mask &= mask - 1;
        Some(place)
    })
}

cfg_select! {
    all(any(kernel = "dsp", kernel = "helium"), target_abi = "eabihf") => {
        const HAS_VSQRT: bool = true;

        /// √x. `libm` does not use this processor's instruction, and both round as IEEE 754 says.
        #[allow(unsafe_code, reason = "this ABI passes x in s0, and has an FPU")]
        #[unsafe(naked)]
        pub extern "C" fn sqrt(x: f32) -> f32 {
            core::arch::naked_asm!(".fpu fpv4-sp-d16", "vsqrt.f32 s0, s0", "bx lr")
        }
    }
    _ => {
        const HAS_VSQRT: bool = false;
        pub use libm::sqrtf as sqrt;
    }
}

/// ⌈√n⌉
#[inline(never)]
pub fn ceiling_sqrt(n: u32) -> u32 {
    if HAS_VSQRT { ceiling_sqrt_by_floats(n) } else { ceiling_sqrt_by_bits(n) }
}

/// Rounding never takes a float's root past a whole number.
fn ceiling_sqrt_by_floats(n: u32) -> u32 {
    let root = (sqrt(n as f32) as u32).min(u16::MAX.into());
    root + u32::from(root * root < n)
}

fn ceiling_sqrt_by_bits(n: u32) -> u32 {
    let (mut rest, mut root) = (n, 0);
    let mut bit = 1 << 30;
    while bit != 0 {
        let trial = root + bit;
        root >>= 1;
        if rest >= trial {
            rest -= trial;
            root += bit;
        }
        bit >>= 2;
    }
    root + u32::from(rest > 0)
}

/// √x to 16 significant bits, both in 65,536ths.
pub fn root(x: u32) -> i32 {
    let spare = (x | 1).leading_zeros() / 2;
    (ceiling_sqrt(x << (2 * spare)) << 8 >> spare) as i32
}

/// The nearest integer, halves away from zero; saturating, and 0 for NaN.
#[inline(never)]
pub fn round(value: f32) -> i32 {
    (value + 0.5f32.copysign(value)) as i32
}

/// 2^exponent, for exponents from −126 to 127.
pub fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

/// A positive float as (m, s), such that x × factor = [`rescale`]`(`[`high_product`]`(x, m), s)`.
pub fn multiplier(factor: f32) -> (i32, i32) {
    let bits = factor.to_bits();
    (((bits & 0x7F_FFFF | 0x80_0000) << 7) as i32, 125 - (bits >> 23 & 0xFF) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_square_root_is_the_least_that_is_large_enough() {
        let near_squares =
            (0..=u32::from(u16::MAX)).flat_map(|n| [n * n, n * n + 1, n * n + 2 * n]);
        for n in near_squares.chain([u32::MAX]) {
            let root = u64::from(ceiling_sqrt_by_bits(n));
            assert_eq!(root, ceiling_sqrt_by_floats(n).into());
            assert!(root * root >= n.into() && (n == 0 || (root - 1).pow(2) < n.into()), "{n}");
        }
    }

    #[test]
    fn products_by_halves_are_the_long_ones() {
        let values = [i32::MIN, -0x7654_3211, -65_536, -1, 0, 1, 65_535, 0x1234_FFFF, i32::MAX];
        for (a, b) in values.into_iter().flat_map(|a| values.map(|b| (a, b))) {
            let long = i64::from(a) * i64::from(b);
            assert_eq!(by_halves(a, b), ((long >> 32) as i32, (long >> 16) as i32), "{a} {b}");
        }
    }

    #[test]
    fn rescaling_rounds_down_and_saturates() {
        assert_eq!([rescale(-5, 1), rescale(5, 1), rescale(-5, 99)], [-3, 2, -1]);
        assert_eq!([rescale(3, -4), rescale(0, -99)], [48, 0]);
        assert_eq!([rescale(1 << 20, -11), rescale(-3, -40)], [i32::MAX, i32::MIN]);
    }

    #[test]
    fn a_multiplier_stands_for_its_float() {
        for (factor, expected) in [(0.75, 786_432), (3.0, 3_145_728), (1e-3, 1048)] {
            let (m, shift) = multiplier(factor);
            assert_eq!(rescale(high_product(1 << 20, m), shift), expected);
        }
    }
}
