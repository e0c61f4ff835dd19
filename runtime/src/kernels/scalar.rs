//! What the kernels for cores with one multiplication an instruction share.

use pocketrec_formats::Bits;
use pocketrec_formats::packed::GROUP;

/// The factors for a group's bytes 0 to 7, each paired with the factor for its partner: the byte 8
/// later, or its own upper half.
///
/// A 4-bit pair then needs no mask, since low × a + high × b = byte × a + high × (b − 16a).
pub type Pairs = [[i32; 2]; GROUP / 2];

/// One of the [`Pairs`], from the query's numbers k and k + 8.
#[inline(always)]
pub fn pair(bits: Bits, low: i16, high: i16) -> [i32; 2] {
    let (low, high) = (i32::from(low), i32::from(high));
    [low, if bits == Bits::Four { high - 16 * low } else { high }]
}
