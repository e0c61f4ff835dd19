//! Decodes what lies between a model's head and its body, in as little flash as serde allows.

use core::fmt;

use postcard::de_flavors::Flavor;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::{Descriptor, Section};

/// The descriptor, the body's length, and how many bytes they took. That is more than there are
/// if they were cut short.
pub fn decode(bytes: &[u8]) -> Option<(Descriptor, u32, usize)> {
    let mut from = postcard::Deserializer::from_flavor(ZeroPadded { bytes, taken: 0 });
    let (descriptor, _padding, body_len) =
        <(Descriptor, &[u8], u32)>::deserialize(&mut from).ok()?;
    Some((descriptor, body_len, from.finalize().ok()?))
}

/// Reads zeros past the end, so that no field needs code of its own for running out.
struct ZeroPadded<'a> {
    bytes: &'a [u8],
    taken: usize,
}

impl<'a> Flavor<'a> for ZeroPadded<'a> {
    type Remainder = usize;
    type Source = &'a [u8];

    #[inline(always)]
    fn pop(&mut self) -> postcard::Result<u8> {
        self.taken += 1;
        Ok(self.bytes.get(self.taken - 1).copied().unwrap_or(0))
    }

    /// Nothing here is longer than a float.
    #[inline(always)]
    fn try_take_n(&mut self, len: usize) -> postcard::Result<&'a [u8]> {
        self.word(len).get(..len).ok_or(postcard::Error::DeserializeBadEncoding)
    }

    fn finalize(self) -> postcard::Result<usize> {
        Ok(self.taken)
    }
}

impl<'a> ZeroPadded<'a> {
    /// The next four bytes, of which `len` are taken.
    #[inline(never)]
    fn word(&mut self, len: usize) -> &'a [u8; 4] {
        let word = self.bytes.get(self.taken..).and_then(<[u8]>::first_chunk);
        self.taken += len.min(4);
        word.unwrap_or(&[0; 4])
    }
}

/// serde's own code for an array is unrolled, which takes half a kilobyte more.
pub fn in_a_loop<'de, D: Deserializer<'de>>(from: D) -> Result<[u32; Section::COUNT], D::Error> {
    struct Ends;
    impl<'de> Visitor<'de> for Ends {
        type Value = [u32; Section::COUNT];

        fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            out.write_str("each section's end")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Self::Value, A::Error> {
            let mut ends = [0; Section::COUNT];
            for end in &mut ends {
                *end = from.next_element()?.unwrap_or(0);
            }
            Ok(ends)
        }
    }
    from.deserialize_tuple(Section::COUNT, Ends)
}
