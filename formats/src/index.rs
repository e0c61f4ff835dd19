//! The index, by which a query chooses the blocks that are worth scoring.
//!
//! Its first level has a row for each block of items, which estimates the block's best score from
//! the query. Each further level has a row for each *node* of 32 rows in the level below, until
//! one has no more than [`MAX_TOP`] rows.
//!
//! [`crate::Section::Index`] is a [`Reach`], an [`IndexShape`] and then the levels, lowest first.
//! A node is 32 [`Record`]s and then those rows' 8-bit weights. A record's `tail_norm` holds the
//! [`log_popularity`](crate::shaping::log_popularity) of the items that the row stands for.

use serde::{Deserialize, Serialize};

use crate::packed::{BLOCK, GROUP, Record, record};

/// The most rows in the top level, all of which every query scores.
pub const MAX_TOP: u32 = 4 * BLOCK as u32;
/// The most blocks that a query can choose. One that needs more scans the whole catalogue.
pub const MAX_BLOCKS: usize = 144;
/// The most nodes of one level that a query can open.
pub const MAX_NODES: usize = 48;
/// The length of list that a [`Reach`] is stated for.
pub const USUAL_LIST: u32 = 10;

/// How far a query searches. The trainer sets it on held-out users.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    /// How many allowed items the chosen blocks must hold.
    pub items: u16,
    /// How many nodes to open in each level below the top.
    pub nodes: u8,
    /// The share of its bound that a row's tail is taken to add at most, in 255ths.
    pub tail_share: u8,
    /// An item outside the chosen blocks is scored if links and repeats add this much to it.
    pub least_lift: f32,
    /// From a section of their own. Without them, every query searches equally far.
    #[serde(default)]
    pub margins: Option<Margins>,
}

record! {
    /// [`crate::Section::Margins`]: how a search adapts to its query.
    #[derive(Serialize, Deserialize)]
    Margins {
        /// A chosen block is passed over if its estimate is this far below the list's last score,
        /// and a node if it is this far below the last estimate that is kept.
        margin: f32,
        /// What a widening of 1 adds to the margin.
        growth: f32,
        /// The widening for a history of one entry. One of n entries gets an nth of it.
        short: f32,
        /// The widening for a long history at a novelty of 1.
        novelty: f32,
    }
}

impl Margins {
    /// The widening for a history of so many entries. A little novelty changes a list little, and
    /// it changes a short history's most.
    #[inline]
    pub fn widening(&self, entries: u32, novelty: f32) -> f32 {
        let for_novelty = self.novelty * novelty * novelty;
        (self.short + 2.0 * for_novelty) / entries.max(1) as f32 + for_novelty
    }
}

impl Reach {
    /// What it takes of the index's own section.
    pub const BYTES: usize = 8;

    /// The widest that a query can hold.
    pub const WIDEST: Self = Self {
        items: (MAX_BLOCKS * BLOCK) as u16,
        nodes: MAX_NODES as u8,
        tail_share: u8::MAX,
        least_lift: 0.0,
        margins: None,
    };

    /// Reads one from the start of the index's section, which leaves out the margins.
    #[inline(always)]
    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        let [low, high, nodes, tail_share, lift @ ..] = *bytes;
        let (items, least_lift) = (u16::from_le_bytes([low, high]), f32::from_le_bytes(lift));
        Self { items, nodes, tail_share, least_lift, margins: None }
    }

    /// The reach of a file with these sections, if it has an index.
    pub fn from_sections(index: &[u8], margins: &[u8]) -> Option<Self> {
        let margins = margins.first_chunk().map(Margins::from_bytes);
        Some(Self { margins, ..Self::from_bytes(index.first_chunk()?) })
    }

    /// Appends all but the margins to a section.
    #[cfg(feature = "alloc")]
    pub fn write(&self, section: &mut alloc::vec::Vec<u8>) {
        section.extend(self.items.to_le_bytes().into_iter().chain([self.nodes, self.tail_share]));
        section.extend(self.least_lift.to_le_bytes());
    }

    /// Puts it in the sections of a file that has an index.
    #[cfg(feature = "alloc")]
    pub fn store(&self, sections: &mut crate::write::Sections) {
        let (mut start, mut margins) = Default::default();
        self.write(&mut start);
        self.margins.inspect(|own| own.write(&mut margins));
        sections[crate::Section::Index].splice(..Self::BYTES, start);
        sections[crate::Section::Margins] = margins;
    }

    /// A search 1 + `widening` times as far in every way, which tends to the exact one.
    #[inline]
    pub fn widened(self, widening: f32) -> Self {
        let times = 1.0 + widening;
        let sixteenths = ((16.0 * times) as u32).clamp(16, 1 << 16);
        let more = |count: u32, most: u32| (count * sixteenths / 16).min(most);
        Self {
            items: more(self.items.into(), u16::MAX.into()) as u16,
            nodes: more(self.nodes.into(), u8::MAX.into()) as u8,
            tail_share: !(u32::from(!self.tail_share) * 16 / sixteenths) as u8,
            least_lift: self.least_lift / times,
            margins: (self.margins)
                .map(|own| Margins { margin: own.margin + widening * own.growth, ..own }),
        }
    }
}

record! {
    /// The sizes and units of an index's rows.
    IndexShape {
        /// The value of weight 1 at scale 1.
        row_unit: f32,
        /// A row's length in groups. It meets that many of the query's first groups.
        groups: u16,
        /// As in the descriptor, whose value it has unless the model has towers.
        bias_shift: u16,
    }
}

/// How many rows a level has, in the index of so many blocks.
#[inline]
pub const fn level_rows(blocks: u32, level: u32) -> u32 {
    (blocks.saturating_sub(1).unbounded_shr(BLOCK.ilog2() * level)) + 1
}

/// The number of the top level, counted from 0.
#[inline]
pub const fn top_level(blocks: u32) -> u32 {
    let mut level = 0;
    while level_rows(blocks, level) > MAX_TOP {
        level += 1;
    }
    level
}

impl IndexShape {
    /// The size of a node.
    #[inline]
    pub const fn node_bytes(&self) -> u32 {
        (BLOCK * (Record::BYTES + self.groups as usize * GROUP)) as u32
    }

    /// Where a level starts in the section. The one past the top starts at its end.
    #[inline]
    pub fn level_start(&self, blocks: u32, level: u32) -> u32 {
        let nodes: u32 = (1..=level).map(|above| level_rows(blocks, above)).sum();
        nodes.saturating_mul(self.node_bytes()).saturating_add((Reach::BYTES + Self::BYTES) as u32)
    }
}
