//! Keeps a resolved history in step with a stored one, one change at a time.

use pocketrec_formats::buckets::MAX_AGE;
use pocketrec_formats::{Features, RatingScale};

use super::entry::LikeAges;
use super::stored::Removal;
use crate::{Entry, Error, History, Interaction, Model, Resolved, Source};

impl<S: Source> Model<S> {
    /// Makes `resolved` follow `history` under this model. If it does already, this costs nothing.
    /// Otherwise, as at start-up or after a model update, it looks every id up. A stored rating
    /// outside this model's scale counts as the scale's nearer end.
    ///
    /// ```
    /// # use pocketrec_runtime::*;
    /// # let mut model = Model::open(include_bytes!("../../examples/shelf.pocketrec"))?;
    /// # let (mut scratch, mut list) = ([0; 1024], [Scored::EMPTY; 3]);
    /// let mut history = History::new([0; history_bytes(50, 16)], 50);
    /// let (mut entries, mut sums) = ([Entry::EMPTY; 50], [0; sum_words(64, Features::NONE)]);
    /// let mut resolved = Resolved::new(&mut entries, &mut sums);
    /// model.refresh(&mut resolved, &history)?;
    ///
    /// model.record(&mut resolved, &mut history, Interaction::had("poetry-01"))?;
    /// let answer = model.recommend(&mut resolved, &Query::default(), &mut scratch, &mut list)?;
    /// assert!(model.id(answer.items[0].row)?.starts_with("poetry"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn refresh<B: AsRef<[u8]> + AsMut<[u8]>>(
        &mut self,
        resolved: &mut Resolved<'_>,
        history: &History<B>,
    ) -> Result<(), Error> {
        let same_model = resolved.belongs_to(self).is_ok();
        if same_model && resolved.revision == Some(history.revision) {
            return Ok(());
        }
        let user = resolved.totals.user.filter(|_| same_model && !history.is_empty());
        let scale = self.scale();
        self.fill(resolved, history.iter().map(|had| within_scale(had, scale)), Self::find)?;
        (resolved.totals.user, resolved.revision) = (user, Some(history.revision));
        if let Some(sums) = resolved.sums.get_mut(..self.sum_words()) {
            sums.fill(0);
            resolved.kept_words = sums.len();
        }
        Ok(())
    }

    /// [`History::record`], which also changes `resolved` in place. Queries then give the same
    /// bits as after resolving afresh.
    ///
    /// A rating outside the model's scale is refused, and nothing changes. If the model's storage
    /// fails half way, the history has the interaction, and `resolved` needs [`Model::refresh`].
    pub fn record<B: AsRef<[u8]> + AsMut<[u8]>>(
        &mut self,
        resolved: &mut Resolved<'_>,
        history: &mut History<B>,
        interaction: Interaction<&str>,
    ) -> Result<(), Error> {
        if resolved.room.len() < history.capacity().min(history.len() + 1) {
            return Err(Error::HistoryTooLong { capacity: resolved.room.len() as u32 });
        }
        self.refresh(resolved, history)?;
        let row = self.find(interaction.id)?;
        let plan =
            history.plan(interaction, row.is_none_or(|row| resolved.place_of(row).is_ok()))?;
        let is_stored = interaction.rating.is_none();
        let had = if is_stored { within_scale(plan.entry, self.scale()) } else { plan.entry };
        let entry = row.map(|row| self.weigh(&had.with_id(row), history.len() as u32));
        let (entry, count, steps) = (entry.transpose()?, plan.entry.count, plan.steps);

        resolved.stamp = None;
        let mut outcome =
            if plan.earlier.is_some() { self.drop_row(resolved, row) } else { Ok(()) };
        let known = resolved.known + usize::from(plan.earlier.is_some());
        history.commit(plan, &mut |evicted| {
            let rejections = resolved.totals.rejected;
            outcome = outcome.and_then(|()| self.drop_id(resolved, evicted));
            let was_rejected = resolved.totals.rejected < rejections;
            resolved.evicted_rejections =
                resolved.evicted_rejections.wrapping_add(was_rejected.into());
            was_rejected
        });
        outcome?;
        let in_order = self.uses(Features::SEQUENCE);
        if in_order {
            resolved.parts().0.iter_mut().for_each(|old| old.age = old.age.saturating_add(steps));
        }
        // After a like in a new step, with no entry gone, the ages follow from those before.
        let ages = (resolved.known == known && steps > 0 && resolved.totals.liked > 0)
            .then(|| resolved.totals.likes.after_a_like(steps))
            .filter(|_| in_order && entry.is_some_and(|entry| entry.is_liked()));
        match entry {
            Some(mut entry) => {
                if in_order {
                    entry.set_count(count.into());
                }
                resolved.insert(entry);
            }
            None => resolved.unknown += 1,
        }
        self.settle(resolved, history.revision, ages);
        Ok(())
    }

    /// [`History::remove`], which also changes `resolved` in place.
    pub fn remove<B: AsRef<[u8]> + AsMut<[u8]>>(
        &mut self,
        resolved: &mut Resolved<'_>,
        history: &mut History<B>,
        id: &str,
    ) -> Result<bool, Error> {
        let follows =
            resolved.belongs_to(self).is_ok() && resolved.revision == Some(history.revision);
        let removal = history.forget(id);
        if let Some(Removal { age, steps }) = removal.as_ref().filter(|_| follows) {
            let steps = if self.uses(Features::SEQUENCE) { *steps } else { 0 };
            // An age that has stopped rising cannot be lowered without the stored history.
            if steps == 0 || resolved.entries().iter().all(|entry| entry.age < MAX_AGE) {
                resolved.stamp = None;
                self.drop_id(resolved, id)?;
                let older = resolved.parts().0.iter_mut().filter(|entry| entry.age > *age);
                older.for_each(|entry| entry.age = entry.age.saturating_sub(steps));
                self.settle(resolved, history.revision, None);
            }
        }
        self.refresh(resolved, history).map(|()| removal.is_some())
    }

    /// Any scale of ratings, and whether a rating of 0 stands for none.
    fn scale(&self) -> Option<(RatingScale, bool)> {
        self.rating_scale().map(|scale| (scale, self.shape().zero_is_unrated))
    }

    /// Ends a change. `ages` are those of the likes, if they are known already.
    fn settle(&self, resolved: &mut Resolved<'_>, revision: u32, ages: Option<LikeAges>) {
        let Resolved { totals, room, known, .. } = resolved;
        match ages {
            Some(ages) => totals.likes = ages,
            None => totals.find_ages(self, room.get(..*known).unwrap_or_default()),
        }
        (resolved.stamp, resolved.revision) = (Some(self.stamp()), Some(revision));
    }

    fn drop_id(&mut self, resolved: &mut Resolved<'_>, id: &str) -> Result<(), Error> {
        let row = self.find(id)?;
        self.drop_row(resolved, row)
    }

    /// Takes out a row's entry, or one of the unknown ids.
    fn drop_row(&mut self, resolved: &mut Resolved<'_>, row: Option<u32>) -> Result<(), Error> {
        let Some(row) = row else {
            resolved.unknown = resolved.unknown.saturating_sub(1);
            return Ok(());
        };
        let Ok(place) = resolved.place_of(row) else { return Ok(()) };
        let (entries, sums) = resolved.parts();
        let later = entries.get_mut(place..).unwrap_or_default();
        let entry = pass_along(Entry::EMPTY, later.iter_mut().rev());
        let subtracted = self.subtract(entry, sums);
        resolved.totals.include(&entry, -1);
        resolved.known -= 1;
        Ok(subtracted?)
    }
}

impl Resolved<'_> {
    /// Where a row's entry is, or else where it would go.
    #[inline(never)]
    fn place_of(&self, row: u32) -> Result<usize, usize> {
        self.entries().binary_search_by_key(&row, |entry| entry.row)
    }

    /// The caller has made sure that there is room.
    fn insert(&mut self, entry: Entry) {
        let (Ok(place) | Err(place)) = self.place_of(entry.row);
        if let Some(moved) = self.room.get_mut(place..=self.known) {
            self.totals.include(&entry, 1);
            pass_along(entry, moved.iter_mut());
            self.known += 1;
        }
    }
}

/// A stored interaction, whose rating may be from the days of a model with another scale.
fn within_scale<Id>(
    mut had: Interaction<Id>,
    scale: Option<(RatingScale, bool)>,
) -> Interaction<Id> {
    if let (Some(rating), Some((scale, zero_is_unrated))) = (&mut had.rating, scale) {
        if *rating > scale.max {
            *rating = scale.max;
        } else if *rating < scale.min && !(zero_is_unrated && *rating == 0.0) {
            *rating = scale.min;
        }
    }
    had
}

/// Puts `entry` in the first slot, that slot's entry in the next and so on, and returns the last.
#[inline(always)]
fn pass_along<'a>(entry: Entry, slots: impl Iterator<Item = &'a mut Entry>) -> Entry {
    slots.fold(entry, |carried, slot| core::mem::replace(slot, carried))
}
