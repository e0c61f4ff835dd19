//! The name of everything that a user can set.

use std::fmt;

use strum::{EnumString, IntoStaticStr, VariantArray};

/// In formatted text, these control characters surround a mention and come before its value.
pub(super) const MENTION_EDGE: char = '\u{1e}';
pub(super) const MENTION_VALUE: char = '\u{1f}';

macro_rules! settings {
    ($($variant:ident $constant:ident)*) => {
        /// Something that a user can set. It parses from its [name](Setting::name).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
        #[strum(serialize_all = "snake_case")]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum Setting {
            $($variant),*
        }

        /// The settings, for use in messages: `format!("try a lower {MIN_USERS}")`.
        pub(crate) mod mention {
            use super::{Mention, Setting};
            $(#[allow(dead_code)] pub const $constant: Mention = Setting::$variant.mention();)*
        }
    };
}

settings! {
    // Training
    Model MODEL
    Goal GOAL
    Effort EFFORT
    Flash FLASH
    Ram RAM
    MinUsers MIN_USERS
    MaxExposure MAX_EXPOSURE
    MaxInstructions MAX_INSTRUCTIONS
    Epsilon EPSILON
    Delta DELTA
    MaxItems MAX_ITEMS
    LikeFrom LIKE_FROM
    Label LABEL
    Titles TITLES
    Items ITEMS
    From FROM
    Index INDEX
    Force FORCE
    // Models
    Preset PRESET
    Hidden HIDDEN
    Bits BITS
    Epochs EPOCHS
    Seed SEED
    KeepUsers KEEP_USERS
    Optimiser OPTIMISER
    LearningRate LEARNING_RATE
    Batch BATCH
    Decay DECAY
    L2 L2
    Depth DEPTH
    Components COMPONENTS
    HiddenActivation HIDDEN_ACTIVATION
    OutputActivation OUTPUT_ACTIVATION
    Negatives NEGATIVES
    Pool POOL
    Objective OBJECTIVE
    Loss LOSS
    Tied TIED
    Noise NOISE
    Corruption CORRUPTION
    UnitLength UNIT_LENGTH
    Links LINKS
    LinkGain LINK_GAIN
    SmoothBelow SMOOTH_BELOW
    Fading FADING
    GatedUnits GATED_UNITS
    QueryLength QUERY_LENGTH
    Dropout DROPOUT
    Words WORDS
    Alpha ALPHA
    Distance DISTANCE
    MetricLayers METRIC_LAYERS
    MatcherWidth MATCHER_WIDTH
    MatcherLayers MATCHER_LAYERS
    HeadLayers HEAD_LAYERS
    Pretrain PRETRAIN
    // Reading logs
    Layout LAYOUT
    UserColumn USER_COLUMN
    ItemColumn ITEM_COLUMN
    RatingColumn RATING_COLUMN
    CountColumn COUNT_COLUMN
    TimeColumn TIME_COLUMN
    EventColumn EVENT_COLUMN
    IgnoreColumn IGNORE_COLUMN
    Likes LIKES
    Dislikes DISLIKES
    Unrated UNRATED
    ExactIds EXACT_IDS
    Zero ZERO
    DateOrder DATE_ORDER
    Header HEADER
    Encoding ENCODING
    Separator SEPARATOR
    SkipRows SKIP_ROWS
    TimeFormat TIME_FORMAT
    Table TABLE
    // Reading a catalogue
    IdColumn ID_COLUMN
    TitleColumn TITLE_COLUMN
    TagColumns TAG_COLUMNS
    FilterTags FILTER_TAGS
    GroupColumn GROUP_COLUMN
    BoostColumn BOOST_COLUMN
    PopularityColumn POPULARITY_COLUMN
    OrderColumn ORDER_COLUMN
    ItemVectors ITEM_VECTORS
    ItemsHeader ITEMS_HEADER
    ItemsEncoding ITEMS_ENCODING
    // Splitting
    By BY
    Holdout HOLDOUT
    Date DATE
    // Asking, judging and exporting
    History HISTORY
    Repeats REPEATS
    Replay REPLAY
    Only ONLY
    OnlyIn ONLY_IN
    Exclude EXCLUDE
    Novelty NOVELTY
    MostPerGroup MOST_PER_GROUP
    Boost BOOST
    Ignored IGNORED
    Tolerance TOLERANCE
    MaxLost MAX_LOST
    Name NAME
}

impl Setting {
    /// Its name in snake case, such as `min_users`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub(crate) const fn mention(self) -> Mention {
        Mention(self)
    }
}

/// A setting, on its way into the text of a [`Message`](super::Message).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mention(Setting);

impl From<Mention> for Setting {
    fn from(mention: Mention) -> Self {
        mention.0
    }
}

impl Mention {
    /// The setting together with a value, as a user would give it.
    pub fn is(self, value: impl fmt::Display) -> String {
        format!("{MENTION_EDGE}{}{MENTION_VALUE}{value}{MENTION_EDGE}", self.0.name())
    }
}

impl fmt::Display for Mention {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{MENTION_EDGE}{}{MENTION_EDGE}", self.0.name())
    }
}
