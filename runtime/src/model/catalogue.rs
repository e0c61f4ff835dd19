//! Titles, tags and the other things that a file says about its items.

use pocketrec_formats::Section;
use pocketrec_formats::packed::BLOCK;

use crate::error::{Fault, in_range};
use crate::model::ragged;
use crate::storage::Records;
use crate::{Error, Model, Source};

impl<S: Source> Model<S> {
    /// A row's title, if the file has one for it.
    pub fn title(&mut self, row: u32) -> Result<Option<&str>, Error> {
        in_range(row, self.items())?;
        if !self.layout.has(Section::Titles) {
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

    /// A row's tags: bit `1 << index` is set if it has the tag of [`Model::tag_name`]`(index)`.
    pub fn tags(&mut self, row: u32) -> Result<u64, Error> {
        in_range(row, self.items())?;
        let (block, place) = (row / BLOCK as u32, row % BLOCK as u32);
        let first = self.layout.span(Section::Tags).start + block * self.tag_count() * 4;
        (0..self.tag_count()).try_rfold(0, |tags, index| {
            let rows = u32::from_le_bytes(*self.source.record(first + 4 * index)?);
            Ok(tags << 1 | u64::from(rows >> place & 1))
        })
    }

    /// The bit that stands for a tag in [`Tags`](crate::Tags), if the file has the tag. Letter case
    /// does not matter.
    pub fn find_tag(&mut self, name: &str) -> Result<Option<u64>, Error> {
        // A file of version 1 may hold two spellings of one name, and then the exact one is meant.
        let (mut found, mut index) = (self.search(Section::TagNames, name)?, 0);
        while found.is_none() && index < self.tag_count() {
            found = self.spells_tag(name, index)?.then_some(index);
            index += 1;
        }
        Ok(found.and_then(|index| 1u64.checked_shl(index)))
    }

    /// The file lists the cases of any letters beyond ASCII, since Unicode's tables take kilobytes.
    fn spells_tag(&mut self, name: &str, index: u32) -> Result<bool, Error> {
        if self.tag_name(index)?.eq_ignore_ascii_case(name) {
            return Ok(true);
        }
        if !self.layout.has(Section::TagCases) || name.is_empty() {
            return Ok(false);
        }
        let mut cases = self.text(Section::TagCases, index)?.chars();
        let fits = |letter| (cases.next() == Some(letter)) | (cases.next() == Some(letter));
        Ok(name.chars().all(fits) && cases.next().is_none())
    }

    /// A number that rises with how many people had the item; 0 if nothing was learned about it.
    pub fn popularity(&mut self, row: u32) -> Result<u16, Error> {
        in_range(row, self.items())?;
        Ok(self.per_row(Section::Popularity, row)?)
    }

    /// The item's mean rating in the training log, if the model predicts ratings.
    pub fn mean_rating(&mut self, row: u32) -> Result<Option<f32>, Error> {
        let Some(scale) = self.rating_scale().filter(|_| self.predicts_ratings()) else {
            return Ok(None);
        };
        in_range(row, self.items())?;
        let fraction = f32::from(self.per_row(Section::Means, row)?) / f32::from(u16::MAX);
        Ok(Some(scale.min + fraction * (scale.max - scale.min)))
    }

    /// Whether the file puts items in groups, for [`Query::most_per_group`](crate::Query).
    pub fn has_groups(&self) -> bool {
        self.layout.has(Section::Groups)
    }

    /// The number of an item's group, or 0 if no other item shares one with it.
    #[inline(always)]
    pub(crate) fn group_number(&mut self, row: u32) -> Result<u16, Fault> {
        self.per_row(Section::Groups, row)
    }

    /// [`Model::popularity`] for a row that the model is known to have.
    #[inline(always)]
    pub(crate) fn popularity_of(&mut self, row: u32) -> Result<u16, Fault> {
        self.per_row(Section::Popularity, row)
    }

    #[inline(always)]
    fn per_row(&mut self, section: Section, row: u32) -> Result<u16, Fault> {
        Ok(u16::from_le_bytes(*self.source.record(self.layout.span(section).start + 2 * row)?))
    }

    /// The place of a text in an array that is in order.
    pub(crate) fn search(&mut self, array: Section, text: &str) -> Result<Option<u32>, Fault> {
        let Self { source, layout, .. } = self;
        ragged::bisect(layout.elements(array), &mut |index| {
            Ok((index, ragged::bytes(source, layout, array, index)?.iter().cmp(text.as_bytes())))
        })
    }

    fn text(&mut self, array: Section, index: u32) -> Result<&str, Error> {
        in_range(index, self.layout.elements(array))?;
        Ok(ragged::as_text(ragged::bytes(&mut self.source, &self.layout, array, index)?)?)
    }
}
