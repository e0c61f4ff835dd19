//! The steps between one product and the next, in plain Rust.

use pocketrec_formats::packed::Neuron;

use super::fixed::{bit_length, high_product, magnitude, rescale};
use super::{Group, Kernel, Sums};

/// Element `k`, for a `k` that the compiler knows to be in range.
#[inline(always)]
pub fn at<T: Copy + Default>(values: &[T], k: usize) -> T {
    values.get(k).copied().unwrap_or_default()
}

/// [`Kernel::bits_needed`]
#[inline(never)]
pub fn bits_needed(values: &[Sums]) -> u32 {
    let mut all = 0;
    for eight in values.as_flattened().as_chunks::<8>().0 {
        unrolled!(|k in 8| all |= magnitude(at(eight, k)));
    }
    bit_length(all)
}

/// [`Kernel::narrow`]
#[inline(never)]
pub fn narrow<K: Kernel>(values: &[Sums], shift: u32, query: &mut [Group]) -> i32 {
    let mut total = 0i32;
    for (group, values) in query.iter_mut().zip(values) {
        unrolled!(|k in 16| if let Some(to) = group.get_mut(K::position(k)) {
            let value = at(values, k).wrapping_shr(shift);
            (*to, total) = (value as i16, total.wrapping_add(value));
        });
    }
    total
}

/// A neuron's output before its activation, from the sum over its weights.
#[inline(always)]
pub fn neuron_output(sum: i32, neuron: &[u8; Neuron::BYTES], shift: i32) -> i32 {
    let Neuron { multiplier, bias } = Neuron::from_bytes(neuron);
    rescale(high_product(sum, multiplier), shift).saturating_add(bias)
}

/// [`Kernel::scale_neurons`]
#[inline(always)]
pub fn scale_neurons(neurons: &[[u8; Neuron::BYTES]], shift: i32, sums: &mut [i32]) {
    let all = sums.iter_mut().zip(neurons);
    // The same twice, so that the usual loop has no test of the shift's sign.
    match shift {
        0..32 => all.for_each(|(sum, neuron)| *sum = neuron_output(*sum, neuron, shift & 31)),
        _ => all.for_each(|(sum, neuron)| *sum = neuron_output(*sum, neuron, shift)),
    }
}

/// to += factor × from
#[inline(always)]
pub fn add_scaled(to: &mut [f32], factor: f32, from: &[f32]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to += factor * from);
}

/// [`Kernel::add_outer_product`]
#[inline(always)]
pub fn add_outer_product(mut triangle: &mut [f32], factor: f32, x: &[f32]) {
    for (i, x_i) in x.iter().enumerate() {
        add_scaled(triangle.split_off_mut(..=i).unwrap_or_default(), factor * x_i, x);
    }
}
