//! The scale that a log's ratings come from, and which of them are likes.

use pocketrec_formats::RatingScale;

use super::{Log, Reaction};
use crate::message::{Result, ensure};

crate::message::mentions!(LIKE_FROM, RATING_COLUMN);

/// Fewer rows than this have no shape to speak of.
pub(crate) const ENOUGH_ROWS: usize = 20;

impl Log {
    /// The scale of the log's ratings, or `None` if it has none. `like_from` is the lowest rating
    /// that is a like; by default that is the upper part of the scale, such as 4 of 5.
    pub fn scale(&self, like_from: Option<f32>) -> Result<Option<RatingScale>> {
        if let Some(play) = self.rules.play.as_ref().filter(|_| self.ratings.is_some()) {
            return Ok(Some(play.scale()));
        }
        let Some(spread) = self.ratings.as_deref().and_then(Spread::of) else {
            ensure!(
                like_from.is_none(),
                Setting,
                "{LIKE_FROM} needs ratings, and this log has none; name their column with {RATING_COLUMN}"
            );
            return Ok(None);
        };
        let has_only_words =
            self.reactions.as_ref().is_some_and(|all| all.iter().all(Option::is_some));
        let scale =
            if has_only_words && spread.reach() <= 1.0 { Reaction::SCALE } else { spread.scale() };
        let Some(like_from) = like_from else { return Ok(Some(scale)) };
        ensure!(
            like_from.is_finite() && like_from <= spread.max,
            Setting,
            "{} would leave no likes; expected a rating from {} to {}",
            LIKE_FROM.is(like_from),
            spread.min,
            spread.max
        );
        Ok(Some(RatingScale { like_from: like_from.max(scale.min), ..scale }))
    }
}

/// How some numbers are distributed.
pub(crate) struct Spread {
    pub rows: usize,
    pub min: f32,
    pub max: f32,
    pub whole: bool,
}

impl Spread {
    pub fn of(values: &[f32]) -> Option<Self> {
        let mut spread = Self { rows: 0, min: f32::INFINITY, max: f32::NEG_INFINITY, whole: true };
        for &value in values.iter().filter(|value| !value.is_nan()) {
            spread.rows += 1;
            (spread.min, spread.max) = (spread.min.min(value), spread.max.max(value));
            spread.whole &= value as i32 as f32 == value || value.abs() > 1e7;
        }
        (spread.rows > 0).then_some(spread)
    }

    pub fn reach(&self) -> f32 {
        self.max.max(-self.min)
    }

    /// The smallest usual scale that holds every rating, since a log need not use all of its scale.
    pub fn scale(&self) -> RatingScale {
        let reach = self.reach();
        let shows_its_top = self.rows >= ENOUGH_ROWS && self.min < self.max;
        let top = match reach {
            _ if !shows_its_top && self.min >= 0.0 && self.max > 1.0 && self.max < 5.0 => 5.0,
            ..=7.0 => reach.ceil().max(1.0),
            _ => [10.0, 20.0, 100.0].into_iter().find(|&top| reach <= top).unwrap_or(reach),
        };
        let min = match self.min {
            low if low <= -top / 2.0 => -top,
            low if low < 0.0 => low.floor(),
            low if low < 0.5 || top == 1.0 || top > 10.0 => 0.0,
            _ if self.whole => 1.0,
            _ => 0.5,
        };
        // The top three tenths of the scale, from a whole rating where the scale has several.
        let foot = if min == -top { min } else { 0.0 };
        let like_from = (0.3 * f64::from(foot) + 0.7 * f64::from(top)) as f32;
        let like_from = if top > 1.0 || self.whole { like_from.ceil() } else { like_from };
        RatingScale { min, max: top, like_from: like_from.min(self.max) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn likes_are_the_upper_part_of_each_usual_scale() {
        let cases: [(&[f32], [f32; 3]); 18] = [
            (&[1.0, 3.0, 5.0], [1.0, 5.0, 4.0]),
            (&[4.0, 5.0], [1.0, 5.0, 4.0]),
            (&[0.5, 3.5, 5.0], [0.5, 5.0, 4.0]),
            (&[3.5, 4.5], [0.5, 5.0, 4.0]),
            (&[0.0, 5.0], [0.0, 5.0, 4.0]),
            (&[0.5, 4.0], [0.5, 4.0, 3.0]),
            (&[0.0, 10.0], [0.0, 10.0, 7.0]),
            (&[2.0, 9.0], [1.0, 10.0, 7.0]),
            (&[-1.0, 1.0, 10.0], [-1.0, 10.0, 7.0]),
            (&[-9.95, 9.4], [-10.0, 10.0, 4.0]),
            (&[5.0, 95.0], [0.0, 100.0, 70.0]),
            (&[0.0, 1.0], [0.0, 1.0, 1.0]),
            (&[0.1, 0.9], [0.0, 1.0, 0.7]),
            (&[-1.0, 1.0], [-1.0, 1.0, 1.0]),
            (&[1.0, f32::NAN], [0.0, 1.0, 1.0]),
            (&[3.0, 3.0], [1.0, 5.0, 3.0]),
            (&[0.0], [0.0, 1.0, 0.0]),
            (&[-2.0], [-2.0, 2.0, -2.0]),
        ];
        for (ratings, expected) in cases {
            let scale = Spread::of(&ratings.repeat(ENOUGH_ROWS)).unwrap().scale();
            assert_eq!([scale.min, scale.max, scale.like_from], expected, "{ratings:?}");
        }
        let few = Spread::of(&[2.0, 3.0, 4.0]).unwrap().scale();
        assert_eq!([few.max, few.like_from], [5.0, 4.0]);
    }
}
