//! The steps between one product and the next.

use pocketrec_formats::packed::Neuron;

use crate::kernels::vectors::neuron_output;
use crate::kernels::{Group, Sums, on_a_word};

/// [`Kernel::bits_needed`](crate::kernels::Kernel::bits_needed)
#[inline(always)]
pub fn bits_needed(values: &[Sums]) -> u32 {
    let mut sign_bits = 31u32;
    if !values.is_empty() {
        // SAFETY: reads the groups, of which there is at least one.
        unsafe {
            helium!(
                [
                    "2:",
                    four_times!("vldrw.32 q0, [r1], #16", "vcls.s32 q0, q0", "vminv.u32 r0, q0"),
                    "le lr, 2b",
                ],
                values.len(),
                inout("r0") sign_bits,
                inout("r1") values.as_ptr() => _,
            );
        }
    }
    31 - sign_bits
}

/// [`Kernel::narrow`](crate::kernels::Kernel::narrow)
#[inline(always)]
pub fn narrow(values: &[Sums], shift: u32, query: &mut [Group]) -> i32 {
    let (groups, mut total) = (values.len().min(query.len()), 0);
    if groups > 0 {
        // SAFETY: both have that many groups, and there is at least one.
        unsafe {
            helium!(
                [
                    "2:",
                    four_times!(
                        "vldrw.32 q0, [r1], #16",
                        "vshl.s32 q0, r3",
                        "vstrh.32 q0, [r2], #8",
                        "vaddva.s32 r0, q0",
                    ),
                    "le lr, 2b",
                ],
                groups,
                inout("r0") total,
                inout("r1") values.as_ptr() => _,
                inout("r2") query.as_mut_ptr() => _,
                in("r3") shift.wrapping_neg(),
            );
        }
    }
    total
}

/// [`Kernel::scale_neurons`](crate::kernels::Kernel::scale_neurons)
#[inline(always)]
pub fn scale_neurons(neurons: &[[u8; Neuron::BYTES]], shift: i32, sums: &mut [i32]) {
    let fours = if on_a_word(neurons) { neurons.len().min(sums.len()) / 4 } else { 0 };
    if fours > 0 {
        // SAFETY: both start on a word, and have four for each of one or more rounds.
        unsafe {
            helium!(
                [
                    "2: vld20.32 {{q0, q1}}, [r1]",
                    "vld21.32 {{q0, q1}}, [r1]!",
                    "vldrw.32 q2, [r0]",
                    "vmulh.s32 q2, q2, q0",
                    "vqshl.s32 q2, r2",
                    "vqadd.s32 q2, q2, q1",
                    "vstrw.32 q2, [r0], #16",
                    "le lr, 2b",
                ],
                fours,
                inout("r0") sums.as_mut_ptr() => _,
                inout("r1") neurons.as_ptr() => _,
                in("r2") -shift.clamp(-31, 31),
            );
        }
    }
    for (sum, neuron) in sums.iter_mut().zip(neurons).skip(4 * fours) {
        *sum = neuron_output(*sum, neuron, shift);
    }
}
