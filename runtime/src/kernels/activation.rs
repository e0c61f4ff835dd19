//! Activations on numbers in 65,536ths, from a table so that no chip needs an FPU for them.

use pocketrec_formats::Activation;
use pocketrec_formats::packed::ONE;

/// The table has 32 steps to the unit. It ends where every later entry would be 65,535.
const STEP_BITS: u32 = 11;
const STEPS: usize = 184;

/// min(round(65,536 × tanh(k/32)), 65,535)
static TANH: [u16; STEPS + 1] = {
    const GROWTH: f64 = 1.064_494_458_917_859_4; // e^(2/32)
    let (mut table, mut exponential) = ([0; STEPS + 1], 1.0);
    let mut rest = table.as_mut_slice();
    while let [entry, later @ ..] = rest {
        *entry = (65536.0 * (exponential - 1.0) / (exponential + 1.0) + 0.5) as u16;
        exponential *= GROWTH;
        rest = later;
    }
    table
};

#[inline(always)]
fn tanh(x: i32) -> i32 {
    let distance = x.unsigned_abs().min(((STEPS as u32) << STEP_BITS) - 1);
    let entry = |index: u32| TANH.get(index as usize).map_or(0, |&value| i32::from(value));
    let (step, fraction) = (distance >> STEP_BITS, (distance & ((1 << STEP_BITS) - 1)) as i32);
    let y = entry(step) + (((entry(step + 1) - entry(step)) * fraction) >> STEP_BITS);
    if x < 0 { -y } else { y }
}

/// Applies an activation in place.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline)]
pub fn activate(activation: Activation, values: &mut [i32]) {
    let is_sigmoid = activation == Activation::Sigmoid;
    match activation {
        Activation::Identity => {}
        Activation::Relu => values.iter_mut().for_each(|x| *x = (*x).max(0)),
        // σ(x) = (1 + tanh(x/2)) / 2
        Activation::Tanh | Activation::Sigmoid => {
            values.iter_mut().for_each(|x| *x = tanh(*x >> u32::from(is_sigmoid)));
            if is_sigmoid {
                values.iter_mut().for_each(|x| *x = (ONE + *x) >> 1);
            }
        }
    }
}

/// The same for one float. The identity loses nothing.
pub fn activate_float(activation: Activation, x: f32) -> f32 {
    if activation == Activation::Identity {
        return x;
    }
    let mut value = [(x * ONE as f32) as i32];
    activate(activation, &mut value);
    let [value] = value;
    value as f32 / ONE as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_the_specified_one() {
        for k in 0..=256 {
            let entry = TANH[k.min(STEPS - 1)];
            assert_eq!(entry, libm::round(65536.0 * libm::tanh(k as f64 / 32.0)) as u16, "{k}");
        }
    }

    #[test]
    fn activations_follow_their_formulas() {
        for x in (-2000..2000).map(|step| step as f32 / 97.0).chain([-1e9, 1e9]) {
            let error = |activation, exact: f32| (activate_float(activation, x) - exact).abs();
            assert!(error(Activation::Tanh, libm::tanhf(x)) < 2e-4, "{x}");
            assert!(error(Activation::Sigmoid, 1.0 / (1.0 + libm::expf(-x))) < 1e-4, "{x}");
        }
    }
}
