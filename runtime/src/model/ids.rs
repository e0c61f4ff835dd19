//! From an item's id to its row, and back.

use pocketrec_formats::ids::{self, HashShape, IdHash, MAX_PACKED, MAX_SYMBOL_BITS, Packing};
use pocketrec_formats::{Layout, Section};

use super::ragged;
use crate::error::{Fault, MALFORMED, in_range};
use crate::storage::Records;
use crate::{Error, Model, Source};

/// Room for an id that the file holds packed.
pub type IdBuffer = [u8; MAX_PACKED];

impl<S: Source> Model<S> {
    /// The row of the item with exactly this id, if the model has it.
    pub fn find(&mut self, id: &str) -> Result<Option<u32>, Error> {
        let Self { source, layout, id_buffer, .. } = self;
        let (items, is_hashed) = (layout.descriptor().items, layout.has(Section::IdHash));
        // A hash leaves one row to compare.
        Ok(ragged::bisect(if is_hashed { 1 } else { items }, &mut |position| {
            let row = match is_hashed {
                true => hashed_row(source, layout, IdHash::of(id.as_bytes()))?.min(items - 1),
                false => row_in_id_order(source, layout, position)?,
            };
            Ok((row, id_bytes(source, layout, row, id_buffer)?.iter().cmp(id.as_bytes())))
        })?)
    }

    /// A row's id.
    pub fn id(&mut self, row: u32) -> Result<&str, Error> {
        in_range(row, self.items())?;
        Ok(self.id_of(row)?)
    }

    /// [`Model::id`] for a row that the model is known to have.
    pub(crate) fn id_of(&mut self, row: u32) -> Result<&str, Fault> {
        ragged::as_text(id_bytes(&mut self.source, &self.layout, row, &mut self.id_buffer)?)
    }
}

pub fn check_id(source: &mut impl Source, layout: &Layout, row: u32) -> Result<(), Fault> {
    ragged::as_text(id_bytes(source, layout, row, &mut [0; MAX_PACKED])?).map(drop)
}

/// The only row that can have this id.
fn hashed_row(source: &mut impl Source, layout: &Layout, id: IdHash) -> Result<u32, Fault> {
    let shape = HashShape::new(layout.descriptor().items);
    let seeds = layout.span(Section::IdHash).start;
    let seed = u16::from_le_bytes(*source.record(seeds + 2 * shape.bucket(id))?);
    let bit = shape.slot(id, seed) * shape.row_bits;
    number_at(source, seeds + 2 * shape.buckets + bit / 8, bit % 8, shape.row_bits)
}

#[inline(never)]
pub fn row_in_id_order(
    source: &mut impl Source,
    layout: &Layout,
    position: u32,
) -> Result<u32, Fault> {
    let size = ids::row_number_bytes(layout.descriptor().items);
    number_at(source, layout.span(Section::IdOrder).start + position * size, 0, 8 * size)
}

/// The number of `width` bits that starts `skip` bits into the byte at `at`.
#[inline(never)]
fn number_at(source: &mut impl Source, at: u32, skip: u32, width: u32) -> Result<u32, Fault> {
    let bytes = source.bytes(at, (skip + width).div_ceil(8) as usize)?;
    let number = bytes.iter().rfold(0, |number, &byte| number << 8 | u32::from(byte));
    Ok(number >> skip & u32::MAX >> (32 - width))
}

fn id_bytes<'a>(
    source: &'a mut impl Source,
    layout: &Layout,
    row: u32,
    buffer: &'a mut IdBuffer,
) -> Result<&'a [u8], Fault> {
    let span = layout.span(Section::PackedIds);
    if span.len == 0 {
        return ragged::bytes(source, layout, Section::Ids, row);
    }
    let Packing { shared, symbols, symbol_bits, alphabet } =
        Packing::from_bytes(source.record(span.start)?);
    let (shared, width) = (usize::from(shared), u32::from(symbol_bits.min(MAX_SYMBOL_BITS)));
    let (start, rest) = buffer.split_at_mut_checked(shared).ok_or(MALFORMED)?;
    let rest = rest.get_mut(..symbols.into()).ok_or(MALFORMED)?;

    let (key_bytes, row_bits) = (shared + usize::from(alphabet), u32::from(symbols) * width);
    let bit = row.wrapping_mul(row_bits);
    let (at, len) =
        ((Packing::BYTES + key_bytes) as u32 + bit / 8, (bit % 8 + row_bits).div_ceil(8));
    if at + len > span.len || key_bytes > 256 {
        return Err(MALFORMED);
    }
    let fields = ids::bit_fields(source.bytes(span.start + at, len as usize)?, bit % 8, width);
    rest.iter_mut().zip(fields).for_each(|(to, symbol)| *to = symbol as u8);

    let key = source.bytes(span.start + Packing::BYTES as u32, key_bytes)?;
    start.iter_mut().zip(key).for_each(|(to, from)| *to = *from);
    let mut len = shared;
    for symbol in rest.iter_mut().take_while(|symbol| **symbol != 0) {
        *symbol = *key.get(shared + usize::from(*symbol)).ok_or(MALFORMED)?;
        len += 1;
    }
    buffer.get(..len).ok_or(MALFORMED)
}
