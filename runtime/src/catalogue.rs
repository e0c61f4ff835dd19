//! Ids, titles, tags and the other things that a file says about its items.

use core::cmp::Ordering;

use pocketrec_formats::packed::{self, BLOCK, RAGGED_BLOCK_BYTES};
use pocketrec_formats::{FormatError, Section};

use crate::source::Records;
use crate::{Error, Model, Source};

pub(crate) fn in_range(index: u32, count: u32) -> Result<(), Error> {
    if index < count { Ok(()) } else { Err(Error::OutOfRange { index, count }) }
}

impl<S: Source> Model<S> {
    /// The row of the item with exactly this id, if the model has it.
    pub fn find(&mut self, id: &str) -> Result<Option<u32>, Error> {
        self.search(Section::Ids, id)
    }

    /// A row's id.
    pub fn id(&mut self, row: u32) -> Result<&str, Error> {
        self.text(Section::Ids, row)
    }

    /// A row's title, if the file has one for it.
    pub fn title(&mut self, row: u32) -> Result<Option<&str>, Error> {
        in_range(row, self.items())?;
        if self.layout.entries(Section::Titles) == 0 {
            return Ok(None);
        }
        Ok(Some(self.text(Section::Titles, row)?).filter(|title| !title.is_empty()))
    }

    /// The kind of model, such as `cdae`.
    pub fn name(&mut self) -> Result<&str, Error> {
        self.text(Section::Notes, 0)
    }

    /// The version label given to `pocketrec train --label`.
    pub fn label(&mut self) -> Result<&str, Error> {
        self.text(Section::Notes, 1)
    }

    /// How many tags the file has.
    pub fn tag_count(&self) -> u32 {
        self.shape().tags.into()
    }

    /// The name of the tag whose bit in [`Tags`](crate::Tags) is `1 << index`.
    pub fn tag_name(&mut self, index: u32) -> Result<&str, Error> {
        self.text(Section::TagNames, index)
    }

    /// The bit that stands for a tag in [`Tags`](crate::Tags), if the file has the tag.
    pub fn find_tag(&mut self, name: &str) -> Result<Option<u64>, Error> {
        Ok(self.search(Section::TagNames, name)?.and_then(|index| 1u64.checked_shl(index)))
    }

    /// A number that rises with how many people had the item; 0 if nothing was learned about it.
    pub fn popularity(&mut self, row: u32) -> Result<u16, Error> {
        self.per_row(Section::Popularity, row)
    }

    /// The item's mean rating in the training log, if the model predicts ratings.
    pub fn mean_rating(&mut self, row: u32) -> Result<Option<f32>, Error> {
        let Some(scale) = self.rating_scale().filter(|_| self.predicts_ratings()) else {
            return Ok(None);
        };
        let fraction = f32::from(self.per_row(Section::Means, row)?) / f32::from(u16::MAX);
        Ok(Some(scale.min + fraction * (scale.max - scale.min)))
    }

    fn per_row(&mut self, section: Section, row: u32) -> Result<u16, Error> {
        in_range(row, self.items())?;
        Ok(u16::from_le_bytes(*self.source.record(self.layout.span(section).start + 2 * row)?))
    }

    /// Binary search of a table of texts. All but the items' ids are stored in order.
    pub(crate) fn search(&mut self, table: Section, text: &str) -> Result<Option<u32>, Error> {
        let (mut low, mut high) = (0, self.layout.entries(table));
        while low < high {
            let middle = low + (high - low) / 2;
            let index = if table == Section::Ids { self.row_in_id_order(middle)? } else { middle };
            let (at, len) = self.entry(table, index)?;
            match self.source.read(at, len.into())?.iter().cmp(text.as_bytes()) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return Ok(Some(index)),
            }
        }
        Ok(None)
    }

    pub(crate) fn row_in_id_order(&mut self, position: u32) -> Result<u32, Error> {
        let size = packed::row_number_bytes(self.items());
        let at = self.layout.span(Section::IdOrder).start + position * size;
        let bytes = self.source.read(at, size as usize)?;
        Ok(bytes.iter().rfold(0, |row, &byte| row << 8 | u32::from(byte)))
    }

    pub(crate) fn text(&mut self, table: Section, index: u32) -> Result<&str, Error> {
        let (at, len) = self.entry(table, index)?;
        let bytes = self.source.read(at, len.into())?;
        Ok(core::str::from_utf8(bytes).map_err(|_| FormatError::Section(table))?)
    }

    /// Where an entry of a ragged table starts, and its length in the table's units.
    pub(crate) fn entry(&mut self, table: Section, index: u32) -> Result<(u32, u8), Error> {
        let (span, entries) = (self.layout.span(table), self.layout.entries(table));
        in_range(index, entries)?;
        let block = span.start + index / BLOCK as u32 * RAGGED_BLOCK_BYTES as u32;
        let (before, len) = packed::ragged_entry(self.source.record(block)?, index as usize);
        let unit = table.unit_bytes();
        let start = before.saturating_mul(unit).saturating_add(packed::ragged_index_bytes(entries));
        if start.saturating_add(u32::from(len) * unit) > span.len {
            return Err(FormatError::Section(table).into());
        }
        Ok((span.start + start, len))
    }
}
