//! The fixed-stride records inside sections. All numbers are little-endian.
//!
//! A **row table** holds rows of weights in blocks of 32. A block is its [`Record`]s, then those
//! rows' first groups (their fronts), then their other groups (their tails). In version 1, the tails
//! all come after the last block instead.
//!
//! A **ragged array** holds elements of up to 255 units. First comes a list of where they lie: for
//! each 32 elements, a `u32` count of the units before them and then their 32 lengths. The units
//! follow.

use crate::{Activation, Bits};

/// Rows in a block.
pub const BLOCK: usize = 32;
/// Weights in a group.
pub const GROUP: usize = 16;
/// Rows whose links a scan adds up at once.
pub const LINK_WINDOW: usize = 4 * BLOCK;
/// The size of a ragged array's index for 32 elements.
pub const RAGGED_BLOCK_BYTES: usize = 4 + BLOCK;
/// The number 1 in the fixed-point form that vectors take between steps.
pub const ONE: i32 = 1 << 16;

/// The value, in 65,536ths, of weight 1 at scale 1 in a tower model's item row.
pub const fn tower_row_unit(bits: Bits) -> i16 {
    match bits {
        Bits::Eight => 16,
        Bits::Four => 128,
    }
}

/// How many blocks so many rows take. `div_ceil` guards against an overflow, in twice the code.
#[inline(always)]
pub const fn blocks_of(rows: u32) -> u32 {
    rows.wrapping_add(BLOCK as u32 - 1) / BLOCK as u32
}

/// The size of a block's records and fronts.
pub const fn fronts_bytes(bits: Bits) -> u32 {
    (BLOCK * (Record::BYTES + bits.group_bytes())) as u32
}

/// The size of a ragged array's index.
pub const fn ragged_index_bytes(elements: u32) -> u32 {
    blocks_of(elements) * RAGGED_BLOCK_BYTES as u32
}

/// From the index of a ragged array's block: the units before element `position`, and its length.
#[inline]
pub fn ragged_element(index: &[u8; RAGGED_BLOCK_BYTES], position: usize) -> (u32, u8) {
    let [a, b, c, d, lengths @ ..] = index;
    let position = position % BLOCK;
    let before: u32 = lengths.iter().take(position).map(|&len| u32::from(len)).sum();
    let start = u32::from_le_bytes([*a, *b, *c, *d]).saturating_add(before);
    (start, lengths.get(position).copied().unwrap_or(0))
}

/// Declares a record of little-endian fields with no padding.
macro_rules! record {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name { $($(#[$field_doc])* pub $field: $ty,)* }

        impl $name {
            /// Its size in a file.
            pub const BYTES: usize = 0 $(+ size_of::<$ty>())*;

            /// Reads one.
            #[inline(always)]
            pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
                let mut rest = bytes.as_slice();
                Self { $($field: <$ty>::from_le_bytes($crate::packed::field(&mut rest, Self::BYTES)),)* }
            }

            /// Appends one to a section.
            #[cfg(feature = "alloc")]
            pub fn write(&self, section: &mut alloc::vec::Vec<u8>) {
                $(section.extend(self.$field.to_le_bytes());)*
            }
        }
    };
}

pub(crate) use record;

/// Copies bytes that may lie at any address, one at a time where that matters.
///
/// For a Cortex-M3 or later, the compiler turns a plain copy into one wide load. That faults if it
/// is unaligned and either the firmware traps such loads or the flash is mapped as device memory.
#[inline(always)]
pub fn unaligned<const N: usize>(bytes: &[u8; N]) -> [u8; N] {
    if cfg!(not(target_arch = "arm")) {
        return *bytes;
    }
    // SAFETY: a reference can always be read.
    #[allow(unsafe_code)]
    let byte =
        |at: usize| bytes.get(at).map_or(0, |byte| unsafe { core::ptr::read_volatile(byte) });
    // Spelled out, since a build for size does not unroll loops.
    const { assert!(N <= 4) };
    [byte(0), byte(1), byte(2), byte(3)].first_chunk().copied().unwrap_or([0; N])
}

/// The next field of a record that is one of an array with this `stride`.
#[inline(always)]
pub(crate) fn field<const N: usize>(rest: &mut &[u8], stride: usize) -> [u8; N] {
    if stride.is_multiple_of(N) {
        return take(rest);
    }
    rest.split_off(..N).and_then(<[u8]>::first_chunk).map_or([0; N], unaligned)
}

#[inline(always)]
pub(crate) fn take<const N: usize>(rest: &mut &[u8]) -> [u8; N] {
    rest.split_off(..N).and_then(|field| field.try_into().ok()).unwrap_or([0; N])
}

record! {
    /// What a row has besides its weights.
    Record {
        /// Added to the item's score.
        bias: i16,
        /// Multiplies the row's weights.
        scale: u8,
        /// At least the Euclidean norm of the tail's weights, in the scorer's `norm_step`s.
        tail_norm: u8,
    }
}

record! {
    /// What no row of a block exceeds. A value here is a weight times its row's scale.
    Bound {
        /// The largest bias.
        bias: i32,
        /// The smallest first value.
        lead_min: i16,
        /// The largest first value.
        lead_max: i16,
        /// At least the largest Euclidean norm of a row's other values.
        rest_norm: i32,
    }
}

record! {
    /// The start of a dense layer. Its weights are 8-bit, each output's padded to whole groups.
    LayerShape {
        /// The length of its input.
        inputs: u16,
        /// The length of its output.
        outputs: u16,
        /// A weight is worth its neuron's multiplier × 2^−(32 + `shift`).
        shift: i16,
        /// The position of an [`Activation`] in its declaration.
        activation: u16,
    }
}

impl LayerShape {
    /// The layer's activation, unless its number is unknown.
    #[inline]
    pub fn activation(&self) -> Option<Activation> {
        use Activation::{Identity, Relu, Sigmoid, Tanh};
        [Identity, Relu, Sigmoid, Tanh].get(usize::from(self.activation)).copied()
    }

    /// The groups in one output's weights.
    #[inline]
    pub const fn groups(&self) -> usize {
        (self.inputs as usize).div_ceil(GROUP)
    }

    /// The size of the whole layer, unless it is wider than any file allows.
    #[inline]
    pub const fn layer_bytes(&self) -> u32 {
        let each = (Neuron::BYTES + self.groups() * GROUP) as u32;
        each.wrapping_mul(self.outputs as u32).wrapping_add(Self::BYTES as u32)
    }
}

record! {
    /// What a dense layer's output has besides its weights.
    Neuron {
        /// Multiplies its weights; see [`LayerShape::shift`].
        multiplier: i32,
        /// Added before the activation, in 65,536ths.
        bias: i32,
    }
}

record! {
    /// A link from the row whose element holds it.
    Link {
        /// Its target row less the previous link's, or the row itself for the first.
        gap: u16,
        /// The signed square root of its strength. 0 only bridges a long gap.
        root: i8,
    }
}

impl Link {
    /// root × |root|, which keeps weak links apart as well as strong ones.
    #[inline]
    pub const fn strength(&self) -> i32 {
        self.root as i32 * (self.root as i32).abs()
    }
}

record! {
    /// One history entry of a made-up query, and one place of its answer.
    Probe {
        /// A row of the history.
        row: u32,
        /// Its rating, or NaN.
        rating: f32,
        /// The row at this place in the list, or `u32::MAX` past a short list's end.
        answer_row: u32,
        /// The bits of its score.
        answer_score: u32,
    }
}

impl Probe {
    /// How many make one query.
    pub const PER_QUERY: usize = 4;

    /// The history entry: a row and any rating.
    pub fn entry(&self) -> (u32, Option<f32>) {
        (self.row, Some(self.rating).filter(|rating| !rating.is_nan()))
    }
}
