//! A history of ids, turned into one model's sorted rows and weights.

use pocketrec_formats::{Features, MAX_HISTORY, Section};

use super::entry::Totals;
use super::sort::sort_by_row;
use crate::{Entry, Error, Interaction, Model, Source, Stamp};

/// A history in one model's terms. It serves any number of queries.
///
/// [`Model::resolve`] makes one from a list. One from [`Resolved::new`] follows a stored
/// [`History`](crate::History) instead, at the cost of one event for each event.
#[derive(Debug)]
pub struct Resolved<'a> {
    /// The first `known` are in use, in rising order of row and without repeats.
    pub(super) room: &'a mut [Entry],
    pub(super) known: usize,
    pub(super) unknown: u32,
    pub(crate) totals: Totals,
    /// Room for the encoder's sums. The first `kept_words` are in use.
    pub(super) sums: &'a mut [i32],
    pub(super) kept_words: usize,
    /// The model that it was resolved against, unless it never was or a change failed half way.
    pub(super) stamp: Option<Stamp>,
    /// The state of the stored history that it follows, if it follows one.
    pub(super) revision: Option<u32>,
    /// Changes whenever [`Model::record`] evicts an item that the owner rejected.
    pub(crate) evicted_rejections: u8,
}

impl<'a> Resolved<'a> {
    /// Room for a history that [`Model::refresh`] then fills. `entries` needs as many as the stored
    /// history holds.
    ///
    /// With `sums` of [`Model::sum_words`], a query adds up only what has changed since the last.
    /// With fewer, even none, it adds up the whole history and gives the same answer.
    pub fn new(entries: &'a mut [Entry], sums: &'a mut [i32]) -> Self {
        let (room, totals) = (entries, Totals::default());
        Self {
            room,
            known: 0,
            unknown: 0,
            totals,
            sums,
            kept_words: 0,
            stamp: None,
            revision: None,
            evicted_rejections: 0,
        }
    }

    /// How many distinct items of the history the model has.
    pub fn known(&self) -> usize {
        self.known
    }

    /// How many ids were skipped because the model lacks them.
    pub fn unknown(&self) -> usize {
        self.unknown as usize
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        self.room.get(..self.known).unwrap_or_default()
    }

    /// The entries and the kept sums, which a query must bring up to date together.
    pub(crate) fn parts(&mut self) -> (&mut [Entry], &mut [i32]) {
        let entries = self.room.get_mut(..self.known).unwrap_or_default();
        (entries, self.sums.get_mut(..self.kept_words).unwrap_or_default())
    }

    pub(crate) fn belongs_to<S>(&self, model: &Model<S>) -> Result<(), Error> {
        if self.stamp == Some(model.stamp()) { Ok(()) } else { Err(Error::StaleHistory) }
    }
}

impl<S: Source> Model<S> {
    /// Looks up a history, oldest first: ids, `(id, rating)` pairs, [`Interaction`]s or a
    /// [`History`](crate::History). Unknown ids are skipped and counted. When an id comes again,
    /// its counts add up and the rest of its last mention stands.
    ///
    /// `entries` needs room for every mention of an id that the model knows.
    pub fn resolve<'a, 'id>(
        &mut self,
        history: impl IntoIterator<Item = impl Into<Interaction<&'id str>>>,
        entries: &'a mut [Entry],
    ) -> Result<Resolved<'a>, Error> {
        let mut resolved = Resolved::new(entries, &mut []);
        self.fill(&mut resolved, history.into_iter().map(Into::into), Self::find)?;
        Ok(resolved)
    }

    /// Like [`Model::resolve`], for a caller that has already found the rows.
    pub fn resolve_rows<'a>(
        &mut self,
        history: impl IntoIterator<Item = (u32, Option<f32>)>,
        entries: &'a mut [Entry],
    ) -> Result<Resolved<'a>, Error> {
        let had = |(row, rating)| Interaction { rating, ..Interaction::had(row) };
        self.resolve_row_interactions(history.into_iter().map(had), entries)
    }

    /// Like [`Model::resolve_rows`], for a history with shared steps, counts or dislikes. A row of
    /// `None` stands for an id that the model lacks.
    pub fn resolve_row_interactions<'a>(
        &mut self,
        history: impl IntoIterator<Item = Interaction<impl Copy + Into<Option<u32>>>>,
        entries: &'a mut [Entry],
    ) -> Result<Resolved<'a>, Error> {
        let mut resolved = Resolved::new(entries, &mut []);
        self.fill(&mut resolved, history.into_iter(), |_, row| Ok(row.into()))?;
        Ok(resolved)
    }

    /// Says whose history this is, and whether the file has a row for that user. Queries then use
    /// the row; anyone else is served as a stranger.
    pub fn identify(&mut self, history: &mut Resolved<'_>, user: &str) -> Result<bool, Error> {
        history.belongs_to(self)?;
        history.totals.user = self.search(Section::UserIds, user)?;
        Ok(history.totals.user.is_some())
    }

    /// Replaces the entries of `resolved`, and leaves it keeping no sums.
    pub(super) fn fill<Id: Copy>(
        &mut self,
        resolved: &mut Resolved<'_>,
        history: impl Iterator<Item = Interaction<Id>>,
        find: impl Fn(&mut Self, Id) -> Result<Option<u32>, Error>,
    ) -> Result<(), Error> {
        (resolved.stamp, resolved.revision, resolved.kept_words) = (None, None, 0);
        let capacity = resolved.room.len().min(MAX_HISTORY);
        let (mut known, mut unknown) = (0, 0u32);
        // The steps since the last known id. Each entry holds its own until ages are worked out.
        let mut steps = 0u8;
        for had in history {
            steps = steps.saturating_add(had.steps);
            let Some(row) = find(self, had.id)? else {
                unknown = unknown.saturating_add(1);
                continue;
            };
            let entry = self.weigh(&had.with_id(row), unknown.saturating_add(known as u32))?;
            let room = resolved.room.get_mut(known).filter(|_| known < capacity);
            *room.ok_or(Error::HistoryTooLong { capacity: capacity as u32 })? =
                entry.while_resolving(known as u32, had.count, core::mem::take(&mut steps));
            known += 1;
        }
        let entries = resolved.room.get_mut(..known).unwrap_or_default();
        let in_order = self.uses(Features::SEQUENCE);
        if in_order {
            for entry in entries.iter_mut().rev() {
                (entry.age, steps) = (steps, steps.saturating_add(entry.age));
            }
        }
        sort_by_row(entries, |entry| Mention::of(entry).position);
        (resolved.known, resolved.unknown) = (keep_last_mentions(entries, in_order), unknown);
        resolved.totals = Totals::of(self, resolved.entries());
        resolved.stamp = Some(self.stamp());
        Ok(())
    }
}

/// What an entry's workspace holds while a history is resolved.
struct Mention {
    position: u32,
    count: u32,
}

impl Mention {
    #[inline(always)]
    fn of(&Entry { workspace: [position, count], .. }: &Entry) -> Self {
        Self { position, count }
    }
}

impl Entry {
    fn while_resolving(mut self, position: u32, count: u16, steps: u8) -> Self {
        (self.workspace, self.age) = ([position, count.into()], steps);
        self
    }
}

/// Moves each row's last mention to the front of the sorted entries, and says how many there are.
fn keep_last_mentions(entries: &mut [Entry], with_counts: bool) -> usize {
    let (mut kept, mut count) = (0, 0u32);
    for position in 0..entries.len() {
        let next_row = entries.get(position + 1).map(|next| next.row);
        let Some(entry) = entries.get_mut(position) else { break };
        count = count.saturating_add(Mention::of(entry).count);
        if next_row != Some(entry.row) {
            if with_counts {
                entry.set_count(core::mem::take(&mut count));
            }
            // A plain copy would link `memmove`, which takes a tenth as much flash as the runtime.
            let last_mention = entry.without_workspace();
            entries.get_mut(kept).into_iter().for_each(|slot| *slot = last_mention);
            kept += 1;
        }
    }
    kept
}
