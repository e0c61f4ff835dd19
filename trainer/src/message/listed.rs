//! Settings by constants of their own. New code declares what it mentions with `mentions!`.

macro_rules! settings {
    ($($variant:ident $constant:ident)*) => {
        #[allow(non_upper_case_globals, missing_docs)]
        impl super::Setting {
            $(pub const $variant: Self = Self::named(stringify!($constant));)*
        }

        pub(crate) mod mention {
            $(#[allow(dead_code)] pub const $constant: crate::message::Mention = crate::Setting::$variant.mention();)*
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
