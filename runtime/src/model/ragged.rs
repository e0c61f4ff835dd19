//! Finds elements in a file's ragged arrays.

use core::cmp::Ordering;

use pocketrec_formats::packed::{self, BLOCK, RAGGED_BLOCK_BYTES};
use pocketrec_formats::{Layout, Section};

use crate::Source;
use crate::error::{Fault, MALFORMED};
use crate::storage::Records;

/// Where an element starts, and its length in the array's units.
pub fn element(
    source: &mut impl Source,
    layout: &Layout,
    array: Section,
    index: u32,
) -> Result<(u32, u8), Fault> {
    let (span, elements) = (layout.span(array), layout.elements(array));
    let block = span.start + index / BLOCK as u32 * RAGGED_BLOCK_BYTES as u32;
    let (before, len) = packed::ragged_element(source.record(block)?, index as usize);
    let unit = array.unit_bytes();
    let start = before.saturating_mul(unit).saturating_add(packed::ragged_index_bytes(elements));
    if index >= elements || start.saturating_add(u32::from(len) * unit) > span.len {
        return Err(MALFORMED);
    }
    Ok((span.start + start, len))
}

pub fn bytes<'a>(
    source: &'a mut impl Source,
    layout: &Layout,
    array: Section,
    index: u32,
) -> Result<&'a [u8], Fault> {
    let (at, len) = element(source, layout, array, index)?;
    source.bytes(at, len.into())
}

pub fn as_text(bytes: &[u8]) -> Result<&str, Fault> {
    core::str::from_utf8(bytes).or(Err(MALFORMED))
}

/// Binary search of `count` things in order. `probe` gives the name of the one at a position, and
/// how it compares with the one sought.
pub fn bisect(
    count: u32,
    probe: &mut impl FnMut(u32) -> Result<(u32, Ordering), Fault>,
) -> Result<Option<u32>, Fault> {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low + (high - low) / 2;
        match probe(middle)? {
            (_, Ordering::Less) => low = middle + 1,
            (_, Ordering::Greater) => high = middle,
            (found, Ordering::Equal) => return Ok(Some(found)),
        }
    }
    Ok(None)
}
