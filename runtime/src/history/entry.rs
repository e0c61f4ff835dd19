//! One item of a resolved history, and the totals over all of them.

use pocketrec_formats::dislike::{FULL_LEVEL, WEIGHT_PER_LEVEL};
use pocketrec_formats::{Features, Input, buckets};

use crate::kernels::fixed::round;
use crate::{Error, Interaction, Model, Source};

/// A weight of 1 in a plain sum.
pub(crate) const WHOLE_WEIGHT: i16 = 256;

/// Room for one entry of a [`Resolved`](crate::Resolved) history.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Entry {
    pub(crate) row: u32,
    /// Room that each stage of the work uses through a type of its own: a `Mention` while
    /// resolving, a `Change` while adding rows up, and a `Cursor` while following links.
    pub(crate) workspace: [u32; 2],
    pub(crate) input: EncoderInput,
    /// The steps since it was last had. Only an order-aware model keeps this.
    pub(crate) age: u8,
    /// Four flags, and above them [`Entry::level`].
    flags: u8,
}

/// What the model's encoder takes of an entry. Each kind of encoder has its own view of it.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub(crate) struct EncoderInput(i16);

impl EncoderInput {
    /// The fading bucket of an entry that is in no sum.
    pub const UNSUMMED: u8 = u8::MAX;

    /// For a plain sum: the entry's weight, in 256ths.
    #[inline(always)]
    pub fn weight(self) -> i16 {
        self.0
    }

    /// For a ridge: the value to fit, in the encoder's `target_unit`s.
    #[inline(always)]
    pub fn target(self) -> f32 {
        self.0.into()
    }

    /// For an order-aware model: the fading bucket that the entry is summed in.
    #[inline(always)]
    pub fn fading_bucket(self) -> u8 {
        self.0 as u8
    }

    #[inline(always)]
    pub(super) fn in_bucket(bucket: u8) -> Self {
        Self(bucket.into())
    }
}

#[cfg(feature = "owner")]
#[allow(unsafe_code, reason = "an owner's state keeps these in the caller's bytes")]
const _: () = {
    // SAFETY: its fields are plain numbers, so all zeros is a value.
    unsafe impl bytemuck::Zeroable for Entry {}
    // SAFETY: it is `repr(C)` without padding, and any bits are a value of each field.
    unsafe impl bytemuck::Pod for Entry {}
};

impl Entry {
    /// For initialising an array.
    pub const EMPTY: Self =
        Self { row: 0, workspace: [0; 2], input: EncoderInput(0), age: 0, flags: 0 };

    const COUNTS: u8 = 1;
    const LIKED: u8 = 2;
    const REJECTED: u8 = 4;
    const SUMMED: u8 = 8;

    /// Whether the encoder takes it in. Otherwise it is only seen.
    #[inline(always)]
    pub(crate) fn counts(&self) -> bool {
        self.flags & Self::COUNTS != 0
    }

    /// Whether it counts and is a like.
    #[inline(always)]
    pub(crate) fn is_liked(&self) -> bool {
        self.flags & Self::LIKED != 0
    }

    /// Whether the owner is not interested in it or rated it low. It then stays out of lists even
    /// when repeats are allowed.
    #[inline(always)]
    pub(crate) fn is_rejected(&self) -> bool {
        self.flags & Self::REJECTED != 0
    }

    /// A like's count bucket, or a dislike's level.
    #[inline(always)]
    pub(crate) fn level(&self) -> u8 {
        self.flags >> 4
    }

    /// The level of a dislike that steers, and otherwise 0.
    #[inline(always)]
    pub(crate) fn dislike_level(&self) -> u8 {
        if self.is_liked() { 0 } else { self.level() }
    }

    pub(super) fn without_workspace(self) -> Self {
        Self { workspace: [0; 2], ..self }
    }

    pub(super) fn set_count(&mut self, count: u32) {
        if self.is_liked() {
            self.flags = self.flags & 0xF | (buckets::of_count(count) as u8) << 4;
        }
    }

    /// Whether a plain sum holds it.
    #[inline(always)]
    pub(super) fn is_summed(&self) -> bool {
        self.flags & Self::SUMMED != 0
    }

    /// Whether it counts, but no plain sum holds it yet.
    #[inline(always)]
    pub(super) fn awaits_sum(&self, fresh: bool) -> bool {
        self.flags & (Self::COUNTS | if fresh { 0 } else { Self::SUMMED }) == Self::COUNTS
    }

    #[inline(always)]
    pub(super) fn mark_summed(&mut self) {
        self.flags |= Self::SUMMED;
    }
}

/// What a query needs to know of a history before it reads the entries.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub counted: u32,
    pub liked: u32,
    /// Σ |weight| of a plain sum, each rounded up to a whole number.
    pub weight: u32,
    /// The squared length that a plain sum is divided by, in 1,024ths.
    pub squared_length: u32,
    pub rejected: u32,
    pub user: Option<u32>,
    pub likes: LikeAges,
}

/// How old the liked entries are.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LikeAges {
    pub newest: u8,
    pub oldest: u8,
    /// How many are as new as the newest.
    pub in_newest_step: u32,
}

impl LikeAges {
    /// The ages once a like has arrived `steps` later, which must be at least one.
    pub fn after_a_like(self, steps: u8) -> Self {
        Self { newest: 0, oldest: self.oldest.saturating_add(steps), in_newest_step: 1 }
    }
}

impl Totals {
    pub fn of<S>(model: &Model<S>, entries: &[Entry]) -> Self {
        let mut totals = Self::default();
        entries.iter().for_each(|entry| totals.include(entry, 1));
        totals.find_ages(model, entries);
        totals
    }

    /// Counts an entry in if `sign` is 1, and out if it is −1.
    #[inline(always)]
    pub fn include(&mut self, entry: &Entry, sign: i32) {
        let add = |total: &mut u32, part: u32| {
            *total = total.wrapping_add(part.wrapping_mul(sign as u32));
        };
        add(&mut self.rejected, entry.is_rejected().into());
        if entry.counts() {
            let steering = u32::from(entry.dislike_level() * WEIGHT_PER_LEVEL);
            add(&mut self.counted, 1);
            add(&mut self.liked, entry.is_liked().into());
            add(&mut self.weight, u32::from(entry.input.weight().unsigned_abs()).div_ceil(256));
            add(&mut self.squared_length, if steering > 0 { steering.pow(2) / 64 } else { 1024 });
        }
    }

    pub fn find_ages<S>(&mut self, model: &Model<S>, entries: &[Entry]) {
        if !model.uses(Features::SEQUENCE) {
            return;
        }
        let (mut newest, mut oldest, mut in_newest_step) = (u8::MAX, 0, 0);
        for entry in entries {
            // Most entries lie between the two.
            if entry.age <= newest && entry.is_liked() {
                in_newest_step = if entry.age < newest { 1 } else { in_newest_step + 1 };
                newest = entry.age;
            }
            if entry.age > oldest && entry.is_liked() {
                oldest = entry.age;
            }
        }
        self.likes = LikeAges { newest, oldest, in_newest_step };
    }
}

impl<S: Source> Model<S> {
    /// What an interaction means to this model, apart from its count and age. `position` names it
    /// in an error.
    pub(super) fn weigh(&mut self, had: &Interaction<u32>, position: u32) -> Result<Entry, Error> {
        let learned = self.popularity(had.id)? > 0;
        let shape = self.shape();
        let mut rating = had.rating.filter(|&rating| !(shape.zero_is_unrated && rating == 0.0));
        // The level of a dislike, or nothing for a like.
        let (mut dislike, mut is_rejected) = (None, had.not_interested);
        match (rating, shape.ratings) {
            _ if had.not_interested => {
                (rating, dislike) = (shape.ratings.map(|scale| scale.min), Some(FULL_LEVEL));
            }
            (Some(rating), Some(scale)) if (scale.min..=scale.max).contains(&rating) => {
                if rating < scale.like_from {
                    let level = scale.dislike_level(rating);
                    is_rejected = scale.is_low(rating);
                    // A version 1 file keeps its scores, in which a low rating is only seen.
                    dislike = Some(if self.format_version() > 1 { level } else { 0 });
                }
            }
            (Some(rating), None) if rating.is_finite() => {}
            (Some(_), _) => return Err(Error::Rating { position }),
            (None, _) => {}
        }
        let (weight, level) = match (shape.input, dislike) {
            (Input::Likes, None) => (Some(WHOLE_WEIGHT), 0),
            (Input::Likes, Some(level)) => {
                (Some(-i16::from(level * WEIGHT_PER_LEVEL)).filter(|_| level > 0), level)
            }
            (Input::Ratings { gain, offset }, _) => {
                // A sum multiplies the weight by an 8-bit scale, and the product must fit 16 bits.
                let is_sum = !self.uses(Features::RIDGE);
                let (limit, unit) = if is_sum { (127, WHOLE_WEIGHT) } else { (32767, 1) };
                let weight = |rating| round(gain * rating + offset).max(-limit).min(limit) as i16;
                (rating.map(|rating| weight(rating) * unit), 0)
            }
        };
        let mut flags = u8::from(is_rejected) * Entry::REJECTED;
        if learned && weight.is_some() {
            flags |= Entry::COUNTS | (u8::from(dislike.is_none()) * Entry::LIKED) | level << 4;
        }
        let input = match self.uses(Features::SEQUENCE) {
            true => EncoderInput::in_bucket(EncoderInput::UNSUMMED),
            false => EncoderInput(weight.unwrap_or(0)),
        };
        Ok(Entry { row: had.id, input, flags, ..Entry::EMPTY })
    }
}
