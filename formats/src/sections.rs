//! The arrays that a model file can hold, and how long each must be.

use serde::{Deserialize, Serialize};

use crate::index::Margins;
use crate::packed::{self, Bound, Probe};
use crate::shaping::Steps;
use crate::{Encoder, Features, Layout, Sum, ids, sequence};

/// Declares the sections in order of their tags.
macro_rules! sections {
    ($($(#[$doc:meta])* $section:ident: $name:literal, $need:ident;)*) => {
        /// The arrays of a model, in file order. One that a model lacks is empty.
        ///
        /// A section's position here is its tag in a file's directory, so new ones go last.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        pub enum Section { $($(#[$doc])* $section,)* }

        impl Section {
            /// How many sections this release knows.
            pub const COUNT: usize = [$($name),*].len();

            /// Every section, in file order.
            pub const ALL: [Self; Self::COUNT] = [$(Self::$section),*];

            /// What messages and reports call it.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$section => $name,)* }
            }

            /// Whether a reader that did not know it would have to refuse the file.
            pub const fn is_required(self) -> bool {
                match self { $(Self::$section => $need,)* }
            }
        }
    };
}

const REQUIRED: bool = true;
const SAFE_TO_SKIP: bool = false;

sections! {
    /// A ragged array of two texts: the model's name and its owner's label.
    Notes: "notes", REQUIRED;
    /// A ragged array of each row's id, unless there are [`Section::PackedIds`].
    Ids: "ids", REQUIRED;
    /// The rows in order of their ids' bytes, unless there is a [`Section::IdHash`].
    IdOrder: "id order", REQUIRED;
    /// A `u16` a row that rises with its popularity. 0 means that nothing was learned.
    Popularity: "popularity", REQUIRED;
    /// A row table of the items.
    ItemRows: "item rows", REQUIRED;
    /// A [`Bound`] a block.
    Bounds: "bounds", REQUIRED;
    /// A row table for an encoder that is not tied.
    EncoderRows: "encoder rows", REQUIRED;
    /// A summing encoder's `i32` biases, or a ridge encoder's `f32` penalties.
    EncoderVector: "encoder vector", REQUIRED;
    /// Dense layers, each a [`packed::LayerShape`], its [`packed::Neuron`]s and its weights.
    Layers: "layers", REQUIRED;
    /// A ragged array of each row's [`packed::Link`]s.
    Links: "links", REQUIRED;
    /// For each block and tag, a `u32` with a bit for each row that has the tag.
    Tags: "tags", REQUIRED;
    /// A ragged array of the tags' names.
    TagNames: "tag names", REQUIRED;
    /// A ragged array of each row's title.
    Titles: "titles", SAFE_TO_SKIP;
    /// A `u16` a row: its mean rating, from 0 at the scale's bottom to 65,535 at its top.
    Means: "mean ratings", REQUIRED;
    /// A ragged array of the known users' ids, in order of their bytes.
    UserIds: "user ids", REQUIRED;
    /// Each known user's row of `i16`.
    UserRows: "user rows", REQUIRED;
    /// Made-up queries and their answers, as [`Probe`]s.
    SelfTest: "self-test", SAFE_TO_SKIP;
    /// The ids in a few bits a character: see [`ids::Packing`].
    PackedIds: "packed ids", REQUIRED;
    /// A perfect hash from ids to rows: see [`ids::HashShape`].
    IdHash: "id hash", REQUIRED;
    /// A `u32` a block, with a bit for each row whose tags nobody knows.
    Undescribed: "undescribed items", REQUIRED;
    /// A ragged array of the tags' names, with each letter in lower and then upper case.
    TagCases: "tag cases", SAFE_TO_SKIP;
    /// An order-aware encoder's tables and gates: see [`sequence`].
    Sequence: "fading", REQUIRED;
    /// An order-aware model's repeat term: see [`sequence`].
    Repeats: "repeats", REQUIRED;
    /// How the log's event words and "unrated" markers were read. Only a workstation needs it.
    FeedbackRules: "feedback rules", SAFE_TO_SKIP;
    /// Rows that estimate each block's best score: see [`crate::index`].
    Index: "index", REQUIRED;
    /// An `f32`: how much of the way to a similarity of 1 a link makes up, for each unit of its root.
    LinkPull: "link pull", SAFE_TO_SKIP;
    /// The [`Steps`] that boosts and novelty are measured in.
    Steps: "steps", SAFE_TO_SKIP;
    /// A `u16` a row: the number of its group, or 0 for none.
    Groups: "groups", SAFE_TO_SKIP;
    /// A `u32` a block, with a bit for each row that no list may hold.
    Banned: "banned items", REQUIRED;
    /// The `u32` rows to ask a new owner about, in the order to ask.
    Starters: "starters", SAFE_TO_SKIP;
    /// The `f64` ε and δ of a differentially private model. Only a workstation needs it.
    Privacy: "privacy", SAFE_TO_SKIP;
    /// The `f64` limit on exposure that the model was held to. Only a workstation needs it.
    Exposure: "exposure limit", SAFE_TO_SKIP;
    /// The [`Margins`] by which a search of the index adapts to its query.
    Margins: "index margins", REQUIRED;
    /// The row of the volume that follows each row: see [`crate::shelves`].
    NextInSeries: "series order", SAFE_TO_SKIP;
    /// The rows that are new in the catalogue: see [`crate::shelves`].
    NewItems: "new items", SAFE_TO_SKIP;
}

/// A line of a file's directory. Tags rise, and each section starts where the last one ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// The position of a [`Section`] in its declaration, or a later number from a later release.
    pub tag: u8,
    /// [`Section::is_required`]
    pub required: bool,
    /// The section's length, in words of four bytes.
    pub words: u32,
}

impl Section {
    /// How many sections every file of version 1 has.
    pub(crate) const IN_VERSION_1: u8 = Self::SelfTest as u8 + 1;

    /// How many sections every firmware that reads version 2 knows.
    pub(crate) const KNOWN_TO_ALL: usize = Self::Privacy as usize + 1;

    /// Whether a file may leave it out, whatever its descriptor says.
    const fn is_optional(self) -> bool {
        self as u8 >= Self::PackedIds as u8 && !matches!(self, Self::Sequence)
    }

    /// The size of a ragged array's unit.
    pub const fn unit_bytes(self) -> u32 {
        if matches!(self, Self::Links) { packed::Link::BYTES as u32 } else { 1 }
    }
}

impl Layout {
    /// How many elements a ragged array has; 0 for any other section.
    #[inline(never)]
    pub fn elements(&self, section: Section) -> u32 {
        let shape = self.descriptor();
        match section {
            Section::Notes => 2,
            Section::Ids if !self.has(Section::PackedIds) => shape.items,
            Section::Links if shape.features.contains(Features::LINKS) => shape.items,
            Section::TagNames => shape.tags.into(),
            Section::TagCases if self.has(section) => shape.tags.into(),
            Section::Titles if self.has(section) => shape.items,
            Section::UserIds => shape.users,
            _ => 0,
        }
    }

    /// Whether the section's length fits the descriptor.
    #[inline(never)]
    pub(crate) fn fits(&self, section: Section, supported: Features) -> bool {
        let (shape, len) = (self.descriptor(), self.span(section).len);
        let (items, blocks, width) = (shape.items, shape.blocks(), shape.encoder_width() as u32);
        // Constant in a build without it, so that its rules are dropped.
        let in_order = supported.contains(Features::SEQUENCE);
        let (count, each) = match section {
            Section::IdOrder if self.has(Section::IdHash) => (0, 0),
            Section::IdOrder | Section::NextInSeries => (items, ids::row_number_bytes(items)),
            Section::Means if !shape.output.is_rating => (0, 0),
            Section::Popularity | Section::Means | Section::Groups => (items, 2),
            Section::ItemRows | Section::EncoderRows => {
                let groups = match shape.encoder {
                    _ if section == Section::ItemRows => shape.groups,
                    Encoder::Sum(Sum { tied: false, groups, .. }) => groups,
                    _ => return len == 0,
                };
                let tail = (u32::from(groups) - 1) * shape.bits.group_bytes() as u32;
                let fronts = blocks * packed::fronts_bytes(shape.bits);
                return u64::from(items) * u64::from(tail) + u64::from(fronts) == len.into();
            }
            Section::Bounds if shape.is_pruned() => (blocks, Bound::BYTES as u32),
            Section::EncoderVector => (width, 4),
            Section::Tags => (blocks, 4 * u32::from(shape.tags)),
            Section::Undescribed | Section::Banned => (blocks, 4),
            Section::UserRows => (shape.users, 2 * width),
            Section::Sequence if in_order => match shape.encoder {
                Encoder::Sequence { sums, .. } => {
                    (1, sequence::weighting_offset(u32::from(sums) + 1, shape.width()))
                }
                _ => (0, 0),
            },
            Section::Repeats if in_order && self.has(Section::Sequence) => {
                (1, sequence::HABITS + if len > sequence::HABITS { items } else { 0 })
            }
            Section::SelfTest => return len.is_multiple_of(Probe::BYTES as u32),
            // These state their own shapes, which the runtime reads when it checks a file.
            Section::FeedbackRules | Section::Privacy | Section::NewItems => return true,
            Section::Layers | Section::PackedIds | Section::Index | Section::Starters => {
                return true;
            }
            Section::IdHash => (1, ids::HashShape::new(items).bytes()),
            Section::Exposure => (1, 8),
            Section::Margins => (1, Margins::BYTES as u32),
            Section::LinkPull => (1, 4),
            Section::Steps => (1, Steps::BYTES as u32),
            _ => match self.elements(section) {
                0 => (0, 0),
                elements => return len >= packed::ragged_index_bytes(elements),
            },
        };
        // The rest is padding.
        let padding = u64::from(len).wrapping_sub(u64::from(count) * u64::from(each));
        padding < 4 || len == 0 && section.is_optional()
    }
}
