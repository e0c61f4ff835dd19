//! How strongly a dislike steers a model that was trained on likes alone.

use crate::RatingScale;

/// The level of "not interested".
pub const FULL_LEVEL: u8 = 8;

/// The level of the lowest rating on a scale. It is less, since whoever rates an item low still
/// chose to try it, and at the full level their lists get worse.
pub const LOWEST_RATING_LEVEL: u8 = 2;

/// What each level takes away, in 256ths of what a like adds.
pub const WEIGHT_PER_LEVEL: u8 = 16;

impl RatingScale {
    /// Whether a rating is below the middle of the scale. Unless it is a like, it rejects the item.
    pub fn is_low(&self, rating: f32) -> bool {
        rating - self.min < self.max - rating
    }

    /// The level of a rating that is not a like: 0 from the middle of the scale up, and rising
    /// evenly to [`LOWEST_RATING_LEVEL`] at its bottom.
    pub fn dislike_level(&self, rating: f32) -> u8 {
        let height = (rating - self.min) / (self.max - self.min);
        ((1.0 - 2.0 * height) * f32::from(LOWEST_RATING_LEVEL) + 0.5) as u8
    }
}
