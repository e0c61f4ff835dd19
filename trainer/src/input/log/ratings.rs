//! What a log's numbers mean: whether they are ratings, lengths of play, counts or none of those.

use pocketrec_formats::RatingScale;

use super::Events;
use super::assemble::is_fixed_for_each;
use crate::data::{ENOUGH_ROWS, Play, Spread};
use crate::input::names;
use crate::input::options::{Layout, Purpose};
use crate::input::questions::{answer, ask};
use crate::input::summary::Certainty::{Named, Told, Unsure};
use crate::input::summary::{Role, UsedColumn};
use crate::message::{Result, ensure, grouped};

crate::message::mentions!(COUNT_COLUMN, IGNORE_COLUMN, LIKE_FROM, RATING_COLUMN, UNRATED, ZERO);

/// No usual scale of ratings reaches further.
const WIDEST_SCALE: f32 = 100.0;

/// What a column of numbers looks like.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Ratings,
    /// Ratings out of 5 or 10, but for a very few.
    Strays,
    Counts,
    Either,
}

impl Shape {
    /// Ratings spread over their scale or lean high. Counts crowd at the foot of a long tail.
    fn of(values: &[f32], spread: &Spread) -> Self {
        let (rows, reach) = (spread.rows, spread.reach());
        let above = |bound: f32| values.iter().filter(|value| value.abs() > bound).count();
        let ones = values.iter().filter(|&&value| value == 1.0).count();
        let leans_on_one =
            rows >= ENOUGH_ROWS && spread.whole && spread.max > 2.0 && 5 * ones > 2 * rows;
        let has_strays =
            |top| reach > top && rows >= ENOUGH_ROWS && above(top) <= (rows / 200).max(1);
        let has_returns = spread.whole && spread.min < 0.0 && -spread.min < spread.max / 2.0;
        match () {
            _ if !leans_on_one && (has_strays(5.0) || has_strays(10.0)) => Self::Strays,
            _ if reach > 10.0 && 2 * above(reach / 3.0) < above(0.0) => Self::Counts,
            _ if reach > 10.0 || leans_on_one || has_returns => Self::Either,
            _ => Self::Ratings,
        }
    }
}

impl Events<'_> {
    /// Decides what the columns that were read as ratings and counts really hold, and asks about what
    /// their values leave open.
    pub(super) fn settle_numbers(&mut self) -> Result<()> {
        let counts = self.roles.get(Role::Count).zip(self.log.counts.as_ref());
        if counts.is_some_and(|(used, counts)| self.describes_items(used, counts)) {
            self.log.counts = None;
            self.set_aside(Role::Count, true);
        }
        let (Some(mut used), Some(mut values)) =
            (self.roles.get(Role::Rating).cloned(), self.log.ratings.take())
        else {
            return Ok(());
        };
        let (file, is_training) =
            (self.summary.file.clone(), self.reading.purpose == Purpose::Training);
        let (column, name) = (used.position, used.name.clone().unwrap_or_default());
        let Some(mut spread) = Spread::of(&values) else {
            ensure!(
                !is_training || used.certainty != Told || self.log.reactions.is_some(),
                Setting,
                "{file}: no row has a rating in the column that {RATING_COLUMN} gives"
            );
            self.reading.confirm(&file, RATING_COLUMN, "none");
            return Ok(());
        };
        if let Some(like_from) = self.like_from_play(&used, &spread).filter(|_| is_training) {
            let (asked, longest) = (LIKE_FROM.is(like_from), spread.max);
            ensure!(
                like_from <= longest,
                Setting,
                "{asked} would leave no likes; the longest play is {longest}"
            );
            let play = Play { column: name, like_from };
            values.iter_mut().for_each(|length| *length = play.capped(*length));
            (self.log.ratings, self.log.rules.play) = (Some(values), Some(play));
            return Ok(());
        }

        // Whole or half stars may be an item that everyone rejects, rather than its mean.
        let mut describes_item = self.describes_items(&used, &values);
        let are_stars = describes_item
            && Role::Rating.is_named_outright(&name)
            && values.iter().all(|value| (2.0 * value).fract().abs() <= 0.0 || value.is_nan());
        if describes_item && (are_stars || is_training && spread.whole && spread.reach() <= 1.0) {
            ask!(self.reading.questions, [RATING_COLUMN => column],
                "{file}: column {column} never varies within an item, so it may be the item's mean or class, or what all its users say of it; \
                 pass {} if it is each user's own verdict, or {} if every row is a like", RATING_COLUMN.is(column), IGNORE_COLUMN.is(column));
            (describes_item, used.certainty) = (false, Told);
        }
        // A filler of zeros, or the ones that mark a matrix's events.
        let is_filler = match self.reading.options.layout {
            Some(Layout::Matrix) => [spread.min, spread.max] == [1.0; 2],
            _ => [spread.min, spread.max] == [0.0; 2] && spread.rows >= ENOUGH_ROWS,
        };
        if describes_item || is_filler && used.certainty == Unsure {
            self.set_aside(Role::Rating, describes_item);
            return Ok(());
        }

        if is_training && let Some(marker) = self.ask_about_marker(&values, &spread, column) {
            values.iter_mut().filter(|value| **value == marker).for_each(|value| *value = f32::NAN);
            spread = Spread::of(&values).unwrap_or(spread);
        }
        let shape =
            if used.certainty == Told { Shape::Ratings } else { Shape::of(&values, &spread) };
        let are_counts = used.certainty == Unsure && matches!(shape, Shape::Counts | Shape::Either);
        if is_training && self.ask_about_shape(&used, shape, &values, &spread) && !are_counts {
            self.ask_about_zero(&values, &spread, column);
        }
        if used.certainty == Unsure {
            let setting = if are_counts { COUNT_COLUMN } else { RATING_COLUMN };
            self.reading.confirm(&file, setting, column);
        }
        if !are_counts {
            self.log.ratings = Some(values);
        } else if self.reading.options.count_column.is_some() {
            self.set_aside(Role::Rating, false);
        } else {
            self.log.counts = Some(values);
            for own in self.summary.columns.iter_mut().filter(|own| own.position == column) {
                own.role = Role::Count;
            }
        }
        Ok(())
    }

    /// The shortest play that is a like, if these ratings are lengths of play.
    fn like_from_play(&self, used: &UsedColumn, spread: &Spread) -> Option<f32> {
        let (options, earlier) = (&self.reading.options, self.log.rules.play.as_ref());
        let like_from = options.like_from.or(earlier.map(|play| play.like_from));
        let like_from = like_from.filter(|&length| length > 0.0)?;
        let is_said = earlier.is_some()
            || like_from > WIDEST_SCALE
            || used.name.as_deref().is_some_and(names::is_length);
        let is_shown = !options.private
            && used.certainty == Told
            && (self.has_durations || spread.max > WIDEST_SCALE && spread.min >= 0.0);
        (is_said && used.certainty != Unsure || is_shown).then_some(like_from)
    }

    /// Whether a column never varies within an item, as a price or a mean does not. Whole numbers
    /// under a name that leaves no doubt are believed all the same.
    fn describes_items(&self, used: &UsedColumn, values: &[f32]) -> bool {
        let is_outright =
            used.name.as_deref().is_some_and(|name| used.role.is_named_outright(name));
        let known = values.iter().map(|&value| (!value.is_nan()).then_some(value));
        used.certainty != Told
            && self.reading.options.layout != Some(Layout::Matrix)
            && is_fixed_for_each(&self.log.event_items, known)
            && !(is_outright && Spread::of(values).is_some_and(|spread| spread.whole))
    }

    /// A value that many rows have, and that stands apart from a scale, may mark "unrated": the only
    /// negative one, or one far beyond the rest.
    fn ask_about_marker(&self, values: &[f32], spread: &Spread, column: usize) -> Option<f32> {
        let may_be = |marker: &f32| {
            !(0.0..=10.0).contains(marker) && self.reading.options.unrated.is_empty()
        };
        [spread.max, spread.min].into_iter().filter(may_be).find(|&marker| {
            let others = || values.iter().copied().filter(|&value| value != marker && !value.is_nan());
            let (low, high) = (others().fold(f32::INFINITY, f32::min), others().fold(f32::NEG_INFINITY, f32::max));
            let rows = spread.rows - others().count();
            let is_scale = others().any(|value| low < value && value < high) && high.max(-low) <= WIDEST_SCALE;
            let stands_apart = marker < 0.0 && low >= 0.0 && (high > -marker || marker < -1.0)
                || marker.abs() >= 3.0 * high.max(-low) && (high <= 10.0 || marker % 100.0 == 99.0);
            let is_marker = is_scale && stands_apart && rows > (spread.rows / 200).max(1);
            if is_marker {
                ask!(self.reading.questions, [UNRATED => marker],
                    "{}: column {column} is {marker} in {} of {} rows, while its other values run from {low} to {high}, so it may mean \"unrated\"; \
                     pass {} if it does, or {} if it is a real value",
                    self.summary.file, grouped(rows), grouped(spread.rows), UNRATED.is(marker), UNRATED.is("none"));
            }
            is_marker
        })
    }

    /// Asks if the numbers are not plainly ratings, and says whether they are ratings by the likeliest answer.
    fn ask_about_shape(
        &self,
        used: &UsedColumn,
        shape: Shape,
        values: &[f32],
        spread: &Spread,
    ) -> bool {
        let (file, questions, column) = (&self.summary.file, self.reading.questions, used.position);
        let (as_ratings, as_counts, scale) =
            (RATING_COLUMN.is(column), COUNT_COLUMN.is(column), spread.scale());
        let likes = values.iter().filter(|&&rating| rating >= scale.like_from).count();
        // A guess, either that these are ratings or how far their scale reaches, must not leave most of the log out.
        let is_guess = used.certainty == Named && scale.max > 5.0
            || used.certainty == Unsure && scale.max > 1.0;
        let has_few_likes = is_guess
            && self.reading.options.like_from.is_none()
            && spread.rows >= ENOUGH_ROWS
            && 4 * likes < spread.rows;
        let are_counts = used.certainty == Unsure && spread.whole && shape != Shape::Strays;
        let likeliest = if are_counts { COUNT_COLUMN } else { RATING_COLUMN };
        let RatingScale { min, max, like_from } = scale;
        let (farthest, place) = &self.farthest;
        let question = match (shape, used.certainty) {
            (Shape::Strays, _) => format!(
                "{place}: column {column} (rating) is {farthest}, far from nearly all the others; mend it if it is a slip, \
                 or pass {} if it means no rating, or {as_ratings} if the scale does reach so far",
                UNRATED.is(farthest)
            ),
            (Shape::Counts, Named) | (Shape::Either, Unsure) => format!(
                "{file}: column {column} runs from {} to {}, and could hold counts as well as ratings; pass {as_ratings} or {as_counts}",
                spread.min, spread.max
            ),
            (Shape::Ratings, _) | (Shape::Either, Named) if has_few_likes => format!(
                "{file}: as ratings from {min} to {max}, column {column} makes only {} of {} rows a like ({like_from} or more), and the rest would teach nothing; \
                 pass {as_counts} if it counts plays or units, {LIKE_FROM} to move the line, {} if the highest is a slip or means no rating, or {as_ratings} if this is right",
                grouped(likes),
                grouped(spread.rows),
                UNRATED.is(spread.max)
            ),
            _ => return true,
        };
        let mut answer = answer![likeliest => column];
        if shape == Shape::Strays || !are_counts && has_few_likes && 20 * likes < spread.rows {
            answer.push((UNRATED.into(), farthest.to_string()));
        }
        questions.add(question, answer);
        !are_counts
    }

    fn ask_about_zero(&self, ratings: &[f32], spread: &Spread, column: usize) {
        if spread.min > 0.0 {
            return;
        }
        let zeros = ratings.iter().filter(|&&rating| rating == 0.0).count();
        let mut rows_by_rating = hashbrown::HashMap::<u32, usize>::new();
        let draws_level = |rating: &f32| {
            let rows = rows_by_rating.entry(rating.to_bits()).or_default();
            *rows += 1;
            *rows >= zeros
        };
        if self.reading.options.zero.is_none()
            && zeros > 0
            && !ratings.iter().filter(|rating| rating.abs() > 0.0).any(draws_level)
        {
            ask!(self.reading.questions, [ZERO => if spread.max > 1.0 { "unrated" } else { "rating" }],
                "{}: 0 is the commonest rating in column {column} ({} of {}), so it may mean \"unrated\"; pass {} if it does, or {} if it is a real rating",
                self.summary.file, grouped(zeros), grouped(spread.rows), ZERO.is("unrated"), ZERO.is("rating"));
        }
    }
}
