//! The owner's history as the device keeps it: ids, so that it outlives any one model.

use core::cell::Cell;
use core::ops::Range;

use pocketrec_formats::history::{self, Contents, id_field_bytes, split_entry};
use pocketrec_formats::{MAX_HISTORY, MAX_TEXT};

use super::seen::{self, Seen};
use crate::error::{MALFORMED, too_small};
use crate::{Error, Interaction};

/// The buffer that a [`History`] needs for `entries` ids of up to `id_bytes` each.
pub const fn history_bytes(entries: usize, id_bytes: usize) -> usize {
    entries.saturating_mul(history::max_entry_bytes(id_bytes))
}

/// The most that [`History::save`] writes for such a history, without its record of evicted items.
pub const fn record_bytes(entries: usize, id_bytes: usize) -> usize {
    history_bytes(entries, id_bytes).saturating_add(history::OVERHEAD)
}

/// A bounded history in a buffer of the caller's, which may be an array or a slice. It holds each
/// item once, with any rating, how often it was had and how many steps ago.
///
/// When it is full, in entries or in bytes, the oldest entry is evicted. [`History::with_seen`] keeps
/// evicted items out of later lists.
///
/// ```
/// use pocketrec_runtime::{History, Interaction, history_bytes, record_bytes};
///
/// let mut history = History::new([0; history_bytes(2, 16)], 2);
/// history.add("mystery-01")?;
/// history.rate("poetry-07", 2.0)?;
/// history.record(Interaction::had("mystery-02").times(3).in_same_step())?;
///
/// let mut page = [0xFF; record_bytes(2, 16)];
/// history.save(&mut page)?;
/// history.erase();
/// history.restore(&page)?;
/// assert!(history.iter().map(|entry| entry.id).eq(["poetry-07", "mystery-02"]));
/// # Ok::<(), pocketrec_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct History<B> {
    /// Encoded entries, oldest first; zeros; and last the record of evicted items.
    buffer: B,
    used: usize,
    len: usize,
    capacity: usize,
    /// The end of the buffer that is set aside for evicted items.
    seen_room: usize,
    /// How much of that the record takes: less only after restoring a smaller one.
    seen_bytes: usize,
    /// A hash of every change, by which a resolved history tells whether it is up to date.
    pub(crate) revision: u32,
}

/// The size of a saved history: its entries in number and in bytes, and its record of evicted items.
#[derive(Clone, Copy)]
pub(crate) struct Lengths {
    pub count: usize,
    pub entries: usize,
    pub seen: usize,
}

/// Copies out one whole part of something that was saved, from the offset at which that part starts.
pub(crate) type ReadPart<'a> = dyn FnMut(usize, &mut [u8]) -> Result<(), Error> + 'a;

/// Where an entry lies, and what it says.
#[derive(Clone)]
pub(super) struct Found {
    bytes: Range<usize>,
    entry: Interaction<()>,
}

/// A change that is known to fit.
pub(super) struct Plan<'a> {
    /// The item's entry until now.
    pub earlier: Option<Found>,
    /// Its entry from now on.
    pub entry: Interaction<&'a str>,
    /// How many steps older every other entry becomes.
    pub steps: u8,
}

/// What a removal did to the other entries: those older than `age` became `steps` younger.
pub(super) struct Removal {
    pub age: u8,
    pub steps: u8,
}

impl<B> History<B> {
    /// An empty history of at most `capacity` entries, which is brought within 1 to 2²⁰.
    pub const fn new(buffer: B, capacity: usize) -> Self {
        let capacity = match capacity {
            0 => 1,
            MAX_HISTORY.. => MAX_HISTORY,
            _ => capacity,
        };
        Self { buffer, used: 0, len: 0, capacity, seen_room: 0, seen_bytes: 0, revision: 0 }
    }

    /// How many entries it holds.
    pub const fn len(&self) -> usize {
        self.len
    }

    /// Whether it holds none.
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The most entries that it holds.
    pub const fn capacity(&self) -> usize {
        self.capacity
    }
}

impl<B: AsRef<[u8]> + AsMut<[u8]>> History<B> {
    /// Like [`History::new`], with the last `seen_bytes` of the buffer set aside for a compact
    /// record of the items that are evicted: see [`Seen`]. This needs the Cargo feature `seen`.
    pub fn with_seen(buffer: B, capacity: usize, seen_bytes: usize) -> Result<Self, Error> {
        let given = buffer.as_ref().len();
        if !cfg!(feature = "seen") {
            return Err(Error::SeenNotBuilt);
        } else if seen_bytes < seen::LEAST_BYTES {
            return Err(too_small(seen::LEAST_BYTES, seen_bytes));
        } else if given <= seen_bytes {
            return Err(too_small(seen_bytes.saturating_add(history_bytes(1, 1)), given));
        }
        let mut history = Self { seen_room: seen_bytes, ..Self::new(buffer, capacity) };
        history.erase();
        Ok(history)
    }

    /// The record of evicted items, which is empty without [`History::with_seen`]. Give it to each
    /// [`Query`](crate::Query).
    pub fn seen(&self) -> Seen<'_> {
        let buffer = self.buffer.as_ref();
        Seen::new(buffer.get(buffer.len().wrapping_sub(self.seen_bytes)..).unwrap_or_default())
    }

    /// The entries, oldest first. [`Model::resolve`](crate::Model::resolve) takes this.
    pub fn iter(&self) -> impl Iterator<Item = Interaction<&str>> {
        let mut rest = self.entries();
        core::iter::from_fn(move || Interaction::take(&mut rest))
    }

    /// The owner had `id`, in a new step. A rating that it already has stays.
    pub fn add(&mut self, id: &str) -> Result<(), Error> {
        self.record(Interaction::had(id))
    }

    /// Makes `id` the newest entry, with this rating on the training log's scale.
    pub fn rate(&mut self, id: &str, rating: f32) -> Result<(), Error> {
        self.record(Interaction::rated(id, rating))
    }

    /// Keeps `id` out of every list, and lowers the items most like it, on any model. This lasts
    /// until the owner has the item or rates it.
    pub fn not_interested(&mut self, id: &str) -> Result<(), Error> {
        self.record(Interaction::not_interested(id))
    }

    /// Makes an item the newest entry. Its count adds to any that the item has, and a rating
    /// replaces the one before. On an error the history stays as it was.
    pub fn record(&mut self, interaction: Interaction<&str>) -> Result<(), Error> {
        self.plan(interaction, true).map(|plan| self.commit(plan, &mut |_| false))
    }

    /// Forgets `id`, wiping its bytes, and says whether it was there. A step that held nothing
    /// else is forgotten too.
    pub fn remove(&mut self, id: &str) -> bool {
        self.forget(id).is_some()
    }

    /// Forgets everything and wipes the buffer. Saved records are the caller's to erase.
    pub fn erase(&mut self) {
        self.buffer.as_mut().fill(0);
        (self.used, self.len, self.seen_bytes, self.revision) = (0, 0, self.seen_room, 0);
    }

    /// Writes a checksummed record at the start of `out`, and returns that part.
    pub fn save<'a>(&self, out: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let too_small = too_small(self.used + self.seen_bytes + history::OVERHEAD, out.len());
        self.contents().seal(out).ok_or(too_small)
    }

    /// Replaces the contents with a saved record's; bytes after the record are ignored. On an
    /// error, which includes a record that does not fit whole, the history stays as it was.
    pub fn restore(&mut self, record: &[u8]) -> Result<(), Error> {
        let Contents { count, entries, seen } = Contents::open(record)?;
        let lengths = Lengths { count, entries: entries.len(), seen: seen.len() };
        self.fits(lengths)?;
        self.load(lengths, &mut |offset, out| {
            let part = if offset < entries.len() { entries } else { seen };
            out.iter_mut().zip(part).for_each(|(to, from)| *to = *from);
            Ok(())
        })
    }

    pub(crate) fn contents(&self) -> Contents<'_> {
        Contents { count: self.len, entries: self.entries(), seen: self.seen().bytes() }
    }

    /// Whether a saved history of these lengths fits whole.
    pub(crate) fn fits(&self, Lengths { count, entries, seen }: Lengths) -> Result<(), Error> {
        if count > self.capacity {
            return Err(Error::HistoryTooLong { capacity: self.capacity as u32 });
        } else if seen > self.seen_room {
            return Err(too_small(seen, self.seen_room));
        }
        self.has_room_for(entries)
    }

    /// Replaces the contents with a saved history that [fits](History::fits). `read` copies out its
    /// entries, and then the record of evicted items from the offset at which they end. After an
    /// error the history is empty. The caller checks the entries.
    pub(crate) fn load(&mut self, lengths: Lengths, read: &mut ReadPart<'_>) -> Result<(), Error> {
        self.erase();
        let buffer = self.buffer.as_mut();
        let parts = buffer.split_at_mut_checked(buffer.len().wrapping_sub(lengths.seen));
        let (entries, seen) = parts.ok_or(MALFORMED)?;
        let entries = entries.get_mut(..lengths.entries).ok_or(MALFORMED)?;
        let outcome = read(0, entries).and_then(|()| read(entries.len(), seen));
        let outcome = outcome.map(|()| seen::hash(1, entries));
        self.revision = outcome.inspect_err(|_| self.erase())?;
        (self.used, self.len) = (lengths.entries, lengths.count);
        if lengths.seen > 0 {
            self.seen_bytes = lengths.seen;
        }
        Ok(())
    }

    /// Works out what [`History::record`] would do, or why it cannot. A caller who knows that the
    /// item is not held saves the search for it.
    pub(super) fn plan<'a>(
        &self,
        mut entry: Interaction<&'a str>,
        may_be_held: bool,
    ) -> Result<Plan<'a>, Error> {
        if !(1..=MAX_TEXT).contains(&entry.id.len()) {
            return Err(Error::IdLength { bytes: entry.id.len() as u32 });
        } else if !entry.is_possible() {
            return Err(Error::Rating { position: self.len as u32 });
        }
        let earlier = if may_be_held { self.locate(entry.id) } else { None };
        let mut steps = entry.steps;
        if let Some(Found { bytes, entry: before }) = &earlier {
            // An opinion of what the owner has just had is no new step.
            if entry.count == 0 && self.age_at(bytes.end) == 0 {
                steps = 0;
            }
            let is_newest = bytes.end == self.used;
            entry.steps = steps.saturating_add(if is_newest { before.steps } else { 0 });
            entry.rating = entry.rating.or(before.rating);
            entry.count = entry.count.saturating_add(before.count);
        }
        // Whoever rates an item has had it.
        entry.count = entry.count.max((!entry.not_interested).into());
        self.has_room_for(entry.bytes())?;
        Ok(Plan { earlier, entry, steps })
    }

    /// Carries out a plan, and names each item that it evicts to a function that says whether a model
    /// takes it for rejected.
    pub(super) fn commit(&mut self, plan: Plan<'_>, evicted: &mut dyn FnMut(&str) -> bool) {
        let Plan { earlier, entry, steps } = plan;
        if let Some(earlier) = earlier {
            self.cut(earlier, 0);
        }
        let bytes = entry.bytes();
        while self.len >= self.capacity || self.has_room_for(self.used + bytes).is_err() {
            let buffer = self.buffer.as_mut();
            let seen_start = buffer.len().wrapping_sub(self.seen_bytes);
            let Some((entries, seen)) = buffer.split_at_mut_checked(seen_start) else { break };
            let mut rest = entries.get(..self.used).unwrap_or_default();
            let Some(oldest) = Interaction::take(&mut rest) else { break };
            seen::insert(seen, oldest.id, evicted(oldest.id) || oldest.not_interested);
            let oldest = Found { bytes: 0..self.used - rest.len(), entry: oldest.with_id(()) };
            self.cut(oldest, 0);
        }
        let start = self.used;
        self.write(start, entry.encoded());
        (self.used, self.len) = (start + bytes, self.len + 1);
        let written = self.entries().get(start..).unwrap_or_default();
        self.revision = seen::hash(self.revision.wrapping_add(steps.into()), written);
    }

    /// [`History::remove`], which says what became of the other entries' ages.
    pub(super) fn forget(&mut self, id: &str) -> Option<Removal> {
        let found = self.locate(id)?;
        let steps = match self.entry_at(found.bytes.end) {
            Some((_, next)) => next.steps.min(found.entry.steps).min(1),
            None => found.entry.steps,
        };
        let removal = Removal { age: self.age_at(found.bytes.end), steps };
        self.cut(found, steps);
        self.revision = seen::hash(!self.revision, id.as_bytes());
        Some(removal)
    }

    fn entries(&self) -> &[u8] {
        self.buffer.as_ref().get(..self.used).unwrap_or_default()
    }

    fn has_room_for(&self, needed: usize) -> Result<(), Error> {
        let given = self.buffer.as_ref().len().saturating_sub(self.seen_room);
        if needed <= given { Ok(()) } else { Err(too_small(needed, given)) }
    }

    fn locate(&self, id: &str) -> Option<Found> {
        let (mut rest, id) = (self.entries(), id.as_bytes());
        let last = id.last()?;
        loop {
            let (held, fields) = split_entry(&mut rest)?;
            // Ids often share their start, and seldom their end.
            if held.last() == Some(last) && held.iter().eq(id) {
                let end = self.used - rest.len();
                let bytes = end - fields.len() - id_field_bytes(id.len())..end;
                return Some(Found { bytes, entry: Interaction::from_fields(fields) });
            }
        }
    }

    /// The entry that starts at a byte, and the range of its fields after the id.
    #[inline(never)]
    fn entry_at(&self, start: usize) -> Option<(Range<usize>, Interaction<()>)> {
        let mut rest = self.entries().get(start..)?;
        let (_, fields) = split_entry(&mut rest)?;
        let end = self.used - rest.len();
        Some((end - fields.len()..end, Interaction::from_fields(fields)))
    }

    /// The age of the entry that ends at a byte.
    fn age_at(&self, mut end: usize) -> u8 {
        let mut age = 0u8;
        while let Some((fields, later)) = self.entry_at(end) {
            (end, age) = (fields.end, age.saturating_add(later.steps));
        }
        age
    }

    /// Takes an entry out, and zeroes the bytes that this frees. The next entry inherits its
    /// steps, less those `dropped`, so that older entries keep their ages.
    fn cut(&mut self, Found { bytes, entry }: Found, dropped: u8) {
        let (mut to, mut from) = (bytes.start, bytes.end);
        if let Some((fields, mut next)) = self.entry_at(from).filter(|_| to > 0) {
            next.steps = next.steps.saturating_add(entry.steps - dropped);
            // The fields grow by one byte at most, and the entry that left had three or more.
            let (encoded, len) = next.fields();
            to = self.slide(from..fields.start, to);
            self.write(to, encoded.into_iter().take(len));
            (to, from) = (to + len, fields.end);
        }
        let end = self.slide(from..self.used, to);
        self.buffer.as_mut().get_mut(end..self.used).unwrap_or_default().fill(0);
        (self.used, self.len) = (end, self.len - 1);
    }

    /// Moves bytes to an earlier place, and returns their new end. `copy_within` would link
    /// `memmove`, which takes a tenth as much flash as the runtime.
    #[inline(never)]
    fn slide(&mut self, from: Range<usize>, to: usize) -> usize {
        let cells = Cell::from_mut(self.buffer.as_mut()).as_slice_of_cells();
        let (source, target) = (cells.get(from).unwrap_or_default(), cells.get(to..));
        target.unwrap_or_default().iter().zip(source).for_each(|(to, from)| to.set(from.get()));
        to + source.len()
    }

    fn write(&mut self, at: usize, bytes: impl Iterator<Item = u8>) {
        let room = self.buffer.as_mut().get_mut(at..).unwrap_or_default();
        room.iter_mut().zip(bytes).for_each(|(to, from)| *to = from);
    }
}
