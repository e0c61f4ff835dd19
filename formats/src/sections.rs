//! Where each array lies in a model file, and how long it must be.

use crate::packed::{self, BLOCK, Bound, Probe};
use crate::{Descriptor, Encoder, Features, FormatError, Head, Sum, prefix};

/// The arrays of a model, in file order. One that a model lacks is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Section {
    /// A ragged table of two texts: the model's name and its owner's label.
    Notes,
    /// A ragged table of each row's id.
    Ids,
    /// The rows in order of their ids' bytes; see [`packed::row_number_bytes`].
    IdOrder,
    /// A `u16` a row that rises with its popularity. 0 means that nothing was learned.
    Popularity,
    /// A row table of the items.
    ItemRows,
    /// A [`Bound`] a block.
    Bounds,
    /// A row table for an encoder that is not tied.
    EncoderRows,
    /// A summing encoder's `i32` biases, or a ridge encoder's `f32` penalties.
    EncoderVector,
    /// Dense layers, each a [`packed::LayerHead`], its [`packed::Neuron`]s and its weights.
    Layers,
    /// A ragged table of each row's [`packed::Link`]s.
    Links,
    /// For each block and tag, a `u32` with a bit for each row that has the tag.
    Tags,
    /// A ragged table of the tags' names.
    TagNames,
    /// A ragged table of each row's title.
    Titles,
    /// A `u16` a row: its mean rating, from 0 at the scale's bottom to 65,535 at its top.
    Means,
    /// A ragged table of the known users' ids, in order of their bytes.
    UserIds,
    /// Each known user's row of `i16`.
    UserRows,
    /// Made-up queries and their answers, as [`Probe`]s.
    SelfTest,
}

impl Section {
    /// How many sections a model has.
    pub const COUNT: usize = 17;

    /// Every section, in file order.
    pub const ALL: [Self; Self::COUNT] = [
        Self::Notes,
        Self::Ids,
        Self::IdOrder,
        Self::Popularity,
        Self::ItemRows,
        Self::Bounds,
        Self::EncoderRows,
        Self::EncoderVector,
        Self::Layers,
        Self::Links,
        Self::Tags,
        Self::TagNames,
        Self::Titles,
        Self::Means,
        Self::UserIds,
        Self::UserRows,
        Self::SelfTest,
    ];

    /// What messages and reports call it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Notes => "notes",
            Self::Ids => "ids",
            Self::IdOrder => "id order",
            Self::Popularity => "popularity",
            Self::ItemRows => "item rows",
            Self::Bounds => "bounds",
            Self::EncoderRows => "encoder rows",
            Self::EncoderVector => "encoder vector",
            Self::Layers => "layers",
            Self::Links => "links",
            Self::Tags => "tags",
            Self::TagNames => "tag names",
            Self::Titles => "titles",
            Self::Means => "mean ratings",
            Self::UserIds => "user ids",
            Self::UserRows => "user rows",
            Self::SelfTest => "self-test",
        }
    }

    /// The size of a ragged table's unit.
    pub const fn unit_bytes(self) -> u32 {
        if matches!(self, Self::Links) { packed::Link::BYTES as u32 } else { 1 }
    }
}

/// A run of a file's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// Its offset from the file's start.
    pub start: u32,
    /// Its length.
    pub len: u32,
}

/// A descriptor whose shapes are possible and whose sections all lie in the file.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    descriptor: Descriptor,
    body: u32,
}

impl Layout {
    /// The most bytes between the head and the first section.
    pub const MAX_PREFIX: usize = 256;

    /// Decodes the bytes that follow `head`, for a runtime built with the `supported` features.
    pub fn parse(head: &Head, prefix: &[u8], supported: Features) -> Result<Self, FormatError> {
        let (descriptor, body_len, taken) = prefix::decode(prefix).ok_or(FormatError::Malformed)?;
        let missing = descriptor.features.without(supported);
        if missing != Features::NONE {
            return Err(FormatError::MissingFeatures(missing));
        }
        let body = (Head::BYTES + taken) as u32;
        let whole = taken <= prefix.len()
            && body.is_multiple_of(4)
            && head.length.checked_sub(body) == Some(body_len)
            && descriptor.section_ends.last() == Some(&body_len);
        if !whole || !descriptor.is_possible() {
            return Err(FormatError::Malformed);
        }
        let layout = Self { descriptor, body };
        let mut start = 0;
        for (&section, &end) in Section::ALL.iter().zip(&layout.descriptor.section_ends) {
            let len = end.wrapping_sub(start);
            if len > body_len - start
                || !len.is_multiple_of(4)
                || !layout.can_have_length(section, len)
            {
                return Err(FormatError::Section(section));
            }
            start = end;
        }
        Ok(layout)
    }

    /// The model's shapes and settings.
    #[inline]
    pub const fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// Where a section lies.
    #[inline]
    pub fn span(&self, section: Section) -> Span {
        let end = |index| self.descriptor.section_ends.get(index).copied().unwrap_or(0);
        let start = end((section as usize).wrapping_sub(1));
        Span { start: self.body + start, len: end(section as usize) - start }
    }

    /// How many entries a ragged table has; 0 for any other section.
    #[inline]
    pub fn entries(&self, section: Section) -> u32 {
        let shape = &self.descriptor;
        match section {
            Section::Notes => 2,
            Section::Ids => shape.items,
            Section::Links if shape.features.contains(Features::LINKS) => shape.items,
            Section::TagNames => shape.tags.into(),
            Section::Titles if self.span(section).len > 0 => shape.items,
            Section::UserIds => shape.users,
            _ => 0,
        }
    }

    fn can_have_length(&self, section: Section, len: u32) -> bool {
        let shape = &self.descriptor;
        let row_table = |groups: u8| {
            let tails = (u32::from(groups) - 1) * shape.bits.group_bytes() as u32;
            let blocks = shape.blocks() * packed::block_bytes(shape.bits);
            shape.items.saturating_mul(tails).saturating_add(blocks)
        };
        let exact = match section {
            Section::IdOrder => shape.items * packed::row_number_bytes(shape.items),
            Section::Popularity => shape.items * 2,
            Section::ItemRows => row_table(shape.groups),
            Section::Bounds if shape.is_pruned() => shape.blocks() * Bound::BYTES as u32,
            Section::EncoderRows => match shape.encoder {
                Encoder::Sum(Sum { tied: false, groups, .. }) => row_table(groups),
                _ => 0,
            },
            Section::EncoderVector => shape.encoder_width() as u32 * 4,
            Section::Tags => shape.blocks() * u32::from(shape.tags) * (BLOCK / 8) as u32,
            Section::Means if shape.output.is_rating => shape.items * 2,
            Section::UserRows => shape.users.saturating_mul(shape.encoder_width() as u32 * 2),
            // The runtime walks the layers when it checks a file.
            Section::Layers => return true,
            Section::Titles if len == 0 => return true,
            Section::Bounds | Section::Means => 0,
            Section::SelfTest => return len.is_multiple_of(Probe::BYTES as u32),
            _ => match self.entries(section) {
                0 => 0,
                entries => return len >= packed::ragged_index_bytes(entries),
            },
        };
        // The rest is padding.
        exact <= len && len - exact < 4
    }
}
