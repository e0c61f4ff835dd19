//! The postcard schema of a model's shapes and settings. The order of fields and variants is the
//! wire format.

use serde::{Deserialize, Serialize};

use crate::packed::{self, BLOCK, GROUP, LINK_WINDOW};
use crate::{Features, MAX_BIAS_SHIFT, MAX_TAGS, MAX_WIDTH, Section, index};

/// Everything about a model that is not an array.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Descriptor {
    /// The optional parts of the runtime that the model needs.
    pub features: Features,
    /// The scratch that a query needs.
    pub scratch_bytes: u32,
    /// Rows in the catalogue.
    pub items: u32,
    /// Known users; 0 unless they were asked for.
    pub users: u32,
    /// Distinct tags.
    pub tags: u8,
    /// The size of a weight in the item and encoder rows.
    pub bits: Bits,
    /// An item row's length in groups of 16 weights.
    pub groups: u8,
    /// The longest vector that any step holds, in groups; at least 2.
    pub widest_groups: u8,
    /// The value of an item row's weight 1 at scale 1.
    pub row_unit: f32,
    /// An item's stored bias is worth 2^`bias_shift` units of score.
    pub bias_shift: u8,
    /// A user row's stored number is worth 2^`user_shift` ÷ 65,536.
    pub user_shift: u8,
    /// The ratings that histories may hold, if the training log had any.
    pub ratings: Option<RatingScale>,
    /// Whether a rating of 0 stands for no rating.
    pub zero_is_unrated: bool,
    /// History entry → weight.
    pub input: Input,
    /// History → query.
    pub encoder: Encoder,
    /// Query × item → score.
    pub scorer: Scorer,
    /// Score → prediction.
    pub output: Output,
}

/// The size of a stored weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Bits {
    /// −128 to 127, stored plus 128.
    Eight,
    /// −8 to 7, stored plus 8. Byte j of a group holds weight j below weight j + 8.
    Four,
}

impl Bits {
    /// 8 or 4.
    pub const fn count(self) -> usize {
        match self {
            Self::Eight => 8,
            Self::Four => 4,
        }
    }

    /// The bytes that 16 weights take.
    pub const fn group_bytes(self) -> usize {
        GROUP * self.count() / 8
    }

    /// The stored form of weight 0.
    pub const fn zero(self) -> i32 {
        1 << (self.count() - 1)
    }
}

/// The ratings that a model accepts, on the log's own scale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RatingScale {
    /// The lowest rating.
    pub min: f32,
    /// The highest rating.
    pub max: f32,
    /// The lowest rating that is a like. Anything below is a dislike, or is only seen.
    pub like_from: f32,
}

/// An element-wise function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Activation {
    /// x
    Identity,
    /// max(x, 0)
    Relu,
    /// 1 / (1 + e^−x)
    Sigmoid,
    /// tanh x
    Tanh,
}

impl Activation {
    /// The Gauss-Newton passes of a ridge encoder with this output. Without a sigmoid, one is exact.
    pub const fn ridge_passes(self) -> u8 {
        if matches!(self, Self::Sigmoid) { 4 } else { 1 }
    }
}

/// How the metric tower compares a user's point p with an item's point q.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Distance {
    /// The one number ‖p − q‖₂.
    Scalar,
    /// The vector of (p_k − q_k)².
    Vector,
}

/// The integer weight of a history entry.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    /// 1 when liked or unrated. A dislike has a negative weight: see [`crate::dislike`].
    Likes,
    /// round(gain × rating + offset). An unrated entry is only seen.
    Ratings {
        /// Per point of the log's scale.
        gain: f32,
        /// The weight that a rating of 0 would have.
        offset: f32,
    },
}

/// History → query.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Encoder {
    /// Sum the history's rows, add a bias, squash, then any dense layers.
    Sum(Sum),
    /// Solve a ridge regression over the rated items' rows.
    Ridge {
        /// The regression's target for an entry of weight 1.
        target_unit: f32,
    },
    /// Sum the item rows several times over, each with its own fading: see [`crate::sequence`].
    Sequence {
        /// How many sums of the likes there are.
        sums: u8,
        /// Whether [`Section::Layers`] holds a gated block: its switch, value and output layers.
        gated: bool,
    },
}

/// The shape of a summing encoder.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sum {
    /// Whether the rows summed are the item rows, rather than [`Section::EncoderRows`].
    pub tied: bool,
    /// The summed rows' length in groups.
    pub groups: u8,
    /// The value of row weight 1 at scale 1 for an entry of weight 1.
    pub unit: f32,
    /// Whether the sum is divided by the square root of the number of entries.
    pub unit_length: bool,
    /// Applied after the bias.
    pub activation: Activation,
    /// The dense layers that follow, first in [`Section::Layers`].
    pub layers: u8,
}

/// Query × item → score.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scorer {
    /// A dot product, a bias and any links.
    Dot {
        /// The unit of a record's tail norm, in sixteenths. 0 when there are no pruning tables.
        norm_step: u16,
        /// The value of a link of strength 1. 0 when there are no links.
        link_unit: f32,
    },
    /// A small network over the pair.
    Towers(Towers),
}

/// The shape of a tower scorer. Its layers follow the encoder's, in the order of these fields.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Towers {
    /// The leading numbers of a row that are a point for the metric tower.
    pub metric_width: u16,
    /// The numbers after them that feed the matching tower.
    pub matcher_width: u16,
    /// How points are compared.
    pub distance: Distance,
    /// Layers in the metric tower.
    pub metric_layers: u8,
    /// Layers in the matching tower.
    pub matcher_layers: u8,
    /// Layers over the two towers' joined outputs.
    pub head_layers: u8,
}

impl Towers {
    /// The length of the metric tower's input.
    pub const fn distance_width(&self) -> usize {
        match self.distance {
            Distance::Scalar if self.metric_width > 0 => 1,
            _ => self.metric_width as usize,
        }
    }
}

/// rating = offset + gain × activation(score), clipped to the scale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// Identity or sigmoid.
    pub activation: Activation,
    /// Positive, so that predictions keep the order of scores.
    pub gain: f32,
    /// Added last.
    pub offset: f32,
    /// Whether the model predicts ratings. Otherwise its prediction is the score itself.
    pub is_rating: bool,
}

impl Features {
    /// How many `i32`s the scratch starts with: a vector of `width`, which with an index leaves room
    /// at its end for a search. Only towers need more than a block's sums by then.
    pub const fn wide_words(self, width: usize) -> usize {
        let kept = if self.contains(Self::TOWERS) { width } else { BLOCK };
        let searching = kept + index::MAX_BLOCKS + index::MAX_NODES;
        if self.contains(Self::INDEX) && searching > width { searching } else { width }
    }

    /// More stack than a query takes on a Cortex-M4, for a model with these features, whatever the
    /// runtime is built with. The board tests hold these to the emulator.
    pub fn stack_bytes(self) -> usize {
        let needs = [
            (Self::LINKS, 1728),
            (Self::SEQUENCE, 1792),
            (Self::RIDGE, 1856),
            (Self::TOWERS, 1856),
        ];
        let used = needs.into_iter().filter(|&(feature, _)| self.contains(feature));
        used.map(|(_, bytes)| bytes).fold(1408, usize::max)
    }

    /// The scratch for a model with these features whose longest vector has `width` numbers.
    pub const fn scratch_bytes(self, width: usize) -> usize {
        let width = if width > MAX_WIDTH { MAX_WIDTH } else { width };
        let width = if width < BLOCK { BLOCK } else { width.next_multiple_of(GROUP) };
        // One vector of i32 and one of i16, then what the features add.
        let mut words = self.wide_words(width) + width / 2;
        // The order-aware encoder has finished with its room before the links need theirs.
        let links = if self.contains(Self::LINKS) { LINK_WINDOW + LINK_WINDOW / BLOCK } else { 0 };
        words += if self.contains(Self::SEQUENCE) && width / 2 > links { width / 2 } else { links };
        if self.contains(Self::RIDGE) {
            words += width * (width + 1) / 2 + 3 * width;
        }
        if self.contains(Self::TOWERS) {
            words += 2 * width;
        }
        // The spare bytes let the buffer start at any address.
        4 * words + 3
    }
}

impl Descriptor {
    /// An item row's length.
    pub const fn width(&self) -> usize {
        self.groups as usize * GROUP
    }

    /// The length of the longest vector that any step holds.
    pub const fn widest(&self) -> usize {
        self.widest_groups as usize * GROUP
    }

    /// The length of the encoder's first vector, and so of a user's row.
    pub const fn encoder_width(&self) -> usize {
        match self.encoder {
            Encoder::Sum(sum) => sum.groups as usize * GROUP,
            Encoder::Ridge { .. } | Encoder::Sequence { .. } => self.width(),
        }
    }

    /// How many blocks the catalogue takes.
    pub const fn blocks(&self) -> u32 {
        packed::blocks_of(self.items)
    }

    /// Whether the file has pruning tables.
    pub const fn is_pruned(&self) -> bool {
        matches!(self.scorer, Scorer::Dot { norm_step: 1.., .. })
    }

    /// The features that the other fields call for, in a file that `has` some sections.
    pub fn needed_features(&self, has: impl Fn(Section) -> bool) -> Features {
        let linked = matches!(self.scorer, Scorer::Dot { link_unit, .. } if link_unit != 0.0);
        (Features::NONE.with(Features::INDEX, has(Section::Index)))
            .with(Features::BOOSTS, has(Section::Banned))
            .with(Features::FOUR_BIT, self.bits == Bits::Four)
            .with(Features::LINKS, linked)
            .with(Features::RIDGE, matches!(self.encoder, Encoder::Ridge { .. }))
            .with(Features::SEQUENCE, matches!(self.encoder, Encoder::Sequence { .. }))
            .with(Features::TOWERS, matches!(self.scorer, Scorer::Towers(_)))
    }

    /// Whether the fields agree with each other, and with the limits that decoding leaves unchecked. The rules of a
    /// part that is not `supported` are left out of the build, since such a file is refused anyway.
    #[inline(always)]
    pub(crate) fn is_possible(&self, supported: Features, has: impl Fn(Section) -> bool) -> bool {
        let rated = matches!(self.input, Input::Ratings { .. });
        let encoder = match self.encoder {
            Encoder::Sum(sum) => sum.groups > 0 && (!sum.tied || sum.groups == self.groups),
            Encoder::Ridge { .. } => {
                supported.contains(Features::RIDGE)
                    && rated
                    && matches!(self.scorer, Scorer::Dot { link_unit: 0.0, .. })
            }
            Encoder::Sequence { sums, .. } => {
                supported.contains(Features::SEQUENCE)
                    && (1..=crate::sequence::MAX_SUMS).contains(&sums)
                    && !rated
                    && self.users == 0
                    && 2 * self.width() <= self.widest()
                    && matches!(self.scorer, Scorer::Dot { .. })
            }
        };
        let scorer = match self.scorer {
            Scorer::Dot { .. } => true,
            Scorer::Towers(towers) => {
                let used = usize::from(towers.metric_width) + usize::from(towers.matcher_width);
                supported.contains(Features::TOWERS)
                    && (1..=self.width()).contains(&used)
                    && towers.head_layers > 0
            }
        };
        let scale = match self.ratings {
            Some(scale) => scale.min <= scale.max && (scale.max - scale.min).is_finite(),
            None => !rated && !self.output.is_rating,
        };
        encoder
            && scorer
            && scale
            && self.items > 0
            && usize::from(self.tags) <= MAX_TAGS
            && self.groups > 0
            && (self.width().max(self.encoder_width()).max(BLOCK)..=MAX_WIDTH)
                .contains(&self.widest())
            && self.bias_shift <= MAX_BIAS_SHIFT
            && self.user_shift <= 16
            && self.features == self.needed_features(has)
            && self.scratch_bytes as usize
                == Features(self.features.0 & supported.0).scratch_bytes(self.widest())
    }
}
