//! The slow way for kernels whose loads need whole words: a group at a time, through a copy.

use pocketrec_formats::Bits;
use pocketrec_formats::packed::GROUP;

use super::{Group, Kernel};

/// A copy that starts on a word.
#[repr(align(4))]
pub struct Aligned<T>(pub T);

/// Copies the first group of `weights`, and moves past it.
#[inline(never)]
pub fn copy_group(bits: Bits, weights: &mut &[u8], copy: &mut [u8; GROUP]) {
    let group = weights.split_off(..bits.group_bytes()).unwrap_or_default();
    copy.iter_mut().zip(group).for_each(|(to, from)| *to = *from);
}

/// Whether both start on a word.
#[inline(always)]
pub fn on_words<A, B>(a: &[A], b: &[B]) -> bool {
    (a.as_ptr().addr() | b.as_ptr().addr()).is_multiple_of(4)
}

/// [`Kernel::dot`], for a kernel that found its arguments misaligned.
#[cold]
#[inline(never)]
pub fn dot(kernel: impl Kernel, bits: Bits, mut row: &[u8], query: &[Group], start: i32) -> i32 {
    query.iter().fold(start, |sum, &group| {
        let (mut weights, group) = (Aligned([0; GROUP]), Aligned([group]));
        copy_group(bits, &mut row, &mut weights.0);
        kernel.dot(bits, &weights.0, &group.0, sum)
    })
}
