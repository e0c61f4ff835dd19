//! Adds a history's rows up, and keeps the sums so that a query adds only what has changed.
//!
//! An entry adds its row a whole number of times, in arithmetic that wraps. So taking a row out
//! undoes adding it exactly, and no sum depends on the order of the changes that led to it.
//!
//! Kept sums are one word of state, and then a [`Tally`] and a vector for each sum. The state is 0
//! while they cannot be trusted, and otherwise 1 more than the [`Summer::shift`] that made them.

use pocketrec_formats::sequence::{self, MAX_SUMS, Weighting};
use pocketrec_formats::{Encoder, Features, MAX_ITEMS, MAX_WIDTH, Section, buckets, packed};

use super::entry::{EncoderInput, Totals};
use crate::error::{Fault, MALFORMED};
use crate::kernels::vectors::at;
use crate::kernels::{Kernel, Pick};
use crate::model::rows::RowTable;
use crate::storage::Records;
use crate::{Entry, Model, Source, Work};

/// The most entries that one call takes in.
pub(crate) const STEP_ENTRIES: usize = 32;
/// The most entries that one call looks through for changes, which costs far less.
const STEP_SEARCH: usize = 512;
/// The most rows that go to the kernel at once. Each takes eight bytes of stack.
const PICKS: usize = 16;

/// The length of the `sums` for [`Resolved::new`](crate::Resolved::new) that serves any model with
/// at most these `features` whose encoder is at most `width` wide.
pub const fn sum_words(width: usize, features: Features) -> usize {
    let width = if width > MAX_WIDTH { MAX_WIDTH } else { width.next_multiple_of(packed::GROUP) };
    words(if features.contains(Features::SEQUENCE) { MAX_SUMS as usize + 1 } else { 1 }, width)
}

const fn words(sums: usize, width: usize) -> usize {
    1 + sums * (Tally::WORDS + width)
}

/// What a sum holds besides its vector.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally([i32; Self::WORDS]);

impl Tally {
    const WORDS: usize = 3;

    /// How many times rows were added. Stored weights have an offset, which this takes out.
    pub fn factors(&self) -> i32 {
        self.0[0]
    }

    /// Σ weight² of a fading sum.
    pub fn squares(&self) -> u64 {
        u64::from(self.0[1] as u32) | u64::from(self.0[2] as u32) << 32
    }
}

/// The words of the tally of sum number `index`, and its vector, if there is room to keep them.
fn slot(
    kept: &mut [i32],
    index: u8,
    width: usize,
) -> Option<(&mut [i32; Tally::WORDS], &mut [i32])> {
    let index = usize::from(index);
    kept.get_mut(words(index, width)..words(index + 1, width))?.split_first_chunk_mut()
}

/// A change in what one row adds to the sums. A query lists them in its first entries' workspaces.
#[derive(Clone, Copy)]
struct Change {
    row: u32,
    /// What the row was summed with and is from now on: weights, or else fading buckets.
    before: i16,
    now: i16,
    is_liked: bool,
    level: u8,
}

impl Change {
    #[inline(always)]
    fn new(entry: &Entry, before: i16, now: i16) -> Self {
        Self { row: entry.row, before, now, is_liked: entry.is_liked(), level: entry.level() }
    }

    #[inline(always)]
    fn listed_in(&Entry { workspace: [row, inputs], .. }: &Entry) -> Self {
        let (before, now) = (inputs as i16, (inputs >> 16) as i16);
        let (is_liked, level) = (row >> 24 & 1 != 0, (row >> 28) as u8);
        Self { row: row % MAX_ITEMS, before, now, is_liked, level }
    }

    #[inline(always)]
    fn list_in(self, entry: &mut Entry) {
        entry.workspace = [
            self.row | u32::from(self.is_liked) << 24 | u32::from(self.level) << 28,
            u32::from(self.before as u16) | (self.now as u32) << 16,
        ];
    }
}

/// The sums of one query, part of the way through.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summer {
    /// A sum stays under Σ |weight| × 2^15. A very long history's factors are shifted down by this
    /// much, to keep that within 2^30.
    pub shift: u8,
    /// Whether the sums start from nothing.
    fresh: bool,
    /// How many entries have been looked through, or `None` before the first step.
    searched: Option<u32>,
    /// How many changes they had, and how many of those the sum under way has taken in.
    changes: u32,
    taken: u32,
    /// That of the sum under way, unless it is kept.
    tally: Tally,
}

impl Summer {
    /// How many bits Σ |weight| has beyond 15. It is negative for most histories.
    pub fn excess<S>(model: &Model<S>, totals: &Totals) -> i32 {
        let weight =
            if model.uses(Features::SEQUENCE) { totals.counted * 128 } else { totals.weight };
        17 - weight.leading_zeros() as i32
    }

    /// Does one step of sum number `index`. Once that is complete it lies in `vector`, and this
    /// returns its tally. Until [`Summer::finish`] the kept sums are not trusted, so a query may be
    /// abandoned.
    #[inline(never)]
    pub fn step<S: Source>(
        &mut self,
        model: &mut Model<S>,
        (entries, totals): (&mut [Entry], &Totals),
        (kept, index): (&mut [i32], u8),
        vector: &mut [i32],
    ) -> Result<Option<Tally>, Fault> {
        if self.searched.is_none() {
            self.shift = Self::excess(model, totals).max(0) as u8;
            self.fresh = kept.first_mut().map(core::mem::take) != Some(i32::from(self.shift) + 1);
            if self.fresh {
                kept.fill(0);
            }
        }
        let start = self.searched.unwrap_or(0) as usize;
        let end = entries.len().min(start + STEP_SEARCH);
        model.source.count(Work::Entry, end - start);
        let newest = model.uses(Features::SEQUENCE).then_some(totals.likes.newest);
        self.list_changes(entries.get_mut(..end).ok_or(MALFORMED)?, start, newest);
        if end < entries.len() {
            return Ok(None);
        }

        let (first, mut slot) = (self.taken, slot(kept, index, vector.len()));
        if first == 0 && slot.is_none() {
            vector.fill(0);
            self.tally = Tally::default();
        }
        self.taken = self.changes.min(first + STEP_ENTRIES as u32);
        let changes = entries.get(first as usize..self.taken as usize).ok_or(MALFORMED)?;
        let (tally, sum) = match &mut slot {
            Some((tally, sum)) => (&mut **tally, &mut **sum),
            None => (&mut self.tally.0, &mut *vector),
        };
        for some in changes.chunks(PICKS) {
            model.apply(some, (index, self.shift), tally, sum)?;
        }
        let tally = Tally(*tally);
        if self.taken < self.changes {
            return Ok(None);
        }
        if let Some((_, sum)) = slot {
            vector.iter_mut().zip(sum).for_each(|(to, from)| *to = *from);
        }
        self.taken = 0;
        Ok(Some(tally))
    }

    /// Marks the kept sums as up to date.
    pub fn finish(&self, kept: &mut [i32]) {
        kept.first_mut().into_iter().for_each(|state| *state = i32::from(self.shift) + 1);
    }

    /// Lists the changes to the entries from `at` on. An order-aware model's ages count from `newest`.
    #[inline(always)]
    fn list_changes(&mut self, entries: &mut [Entry], mut at: usize, newest: Option<u8>) {
        let forgotten = if self.fresh { EncoderInput::UNSUMMED } else { 0 };
        let bucket =
            |entry: &Entry, newest| buckets::of_fading_age(entry.age.saturating_sub(newest)) as u8;
        let before = |entry: &Entry| entry.input.fading_bucket() | forgotten;
        while let Some(mut rest) = entries.get_mut(at..).map(<[Entry]>::iter_mut) {
            let change = match newest {
                Some(newest) => rest
                    .find(|entry| bucket(entry, newest) != before(entry) && entry.counts())
                    .map(|entry| {
                        let (before, now) = (before(entry), bucket(entry, newest));
                        entry.input = EncoderInput::in_bucket(now);
                        Change::new(entry, before.into(), now.into())
                    }),
                None => rest.find(|entry| entry.awaits_sum(self.fresh)).map(|entry| {
                    let change = Change::new(entry, 0, entry.input.weight());
                    entry.mark_summed();
                    change
                }),
            };
            let left = rest.len();
            at = entries.len() - left;
            let (Some(change), Some(room)) = (change, entries.get_mut(self.changes as usize))
            else {
                break;
            };
            change.list_in(room);
            self.changes += 1;
        }
        self.searched = Some(entries.len() as u32);
    }
}

impl<S: Source> Model<S> {
    /// The length of the `sums` for [`Resolved::new`](crate::Resolved::new) that this model uses.
    pub fn sum_words(&self) -> usize {
        match self.shape().encoder {
            Encoder::Sum(_) => words(1, self.shape().encoder_width()),
            Encoder::Sequence { sums, .. } => words(usize::from(sums) + 1, self.shape().width()),
            Encoder::Ridge { .. } => 0,
        }
    }

    /// Makes up to [`PICKS`] listed changes to sum number `index`.
    #[inline(never)]
    fn apply(
        &mut self,
        changes: &[Entry],
        (index, shift): (u8, u8),
        tally: &mut [i32; Tally::WORDS],
        vector: &mut [i32],
    ) -> Result<(), Fault> {
        let (table, shift) = (self.summed_rows(), 8 + u32::from(shift));
        let weighting = self.uses(Features::SEQUENCE).then(|| self.weighting(index)).transpose()?;
        // Until its row's scale is known, a pick's factor holds both of its weights.
        let (mut picks, mut squares) = (heapless::Vec::<Pick, PICKS>::new(), 0);
        for Change { row, before, now, is_liked, level } in changes.iter().map(Change::listed_in) {
            let (mut before, mut now) = (i32::from(before), i32::from(now));
            if let Some(Weighting { fades, strength, .. }) = weighting {
                (before, now) = (at(fades, before as usize).into(), at(fades, now as usize).into());
                if before == now || is_liked != (index > 0) {
                    continue;
                }
                let strength = i32::from(at(strength, level.into()));
                (before, now) = ((before * strength) >> 1, (now * strength) >> 1);
                squares += i64::from((now - before) * (now + before));
            }
            picks.push(Pick { row, factor: now << 16 | before & 0xFFFF }).ok();
        }
        let squares = Tally(*tally).squares().wrapping_add_signed(squares);
        (tally[1], tally[2]) = (squares as i32, (squares >> 32) as i32);
        for Pick { row, factor } in &mut picks {
            let scale = i32::from(self.row_record(&table, *row)?.scale);
            let times = |weight: i16| (scale * i32::from(weight) + (1 << shift >> 1)) >> shift;
            *factor = times((*factor >> 16) as i16) - times(*factor as i16);
            tally[0] = tally[0].wrapping_add(*factor);
        }

        self.source.count(Work::AddedRow, picks.len());
        self.source.count(Work::Group, picks.len() * vector.len() / packed::GROUP);
        if !self.source.is_mapped() {
            return picks
                .iter()
                .try_for_each(|pick| self.add_row(&table, pick.row, pick.factor as i16, vector));
        }
        let (kernel, table) = (self.kernel, self.whole(&table)?);
        kernel.add_rows(table, &picks, vector.as_chunks_mut().0);
        Ok(())
    }

    fn summed_rows(&self) -> RowTable {
        let (section, groups) = match self.shape().encoder {
            Encoder::Sum(sum) if !sum.tied => (Section::EncoderRows, sum.groups),
            _ => (Section::ItemRows, self.shape().groups),
        };
        self.table(section, groups)
    }

    /// Where a fading sum's [`Weighting`] lies. Its gate follows.
    pub(crate) fn weighting_at(&self, index: u8) -> u32 {
        let offset = sequence::weighting_offset(index.into(), self.shape().width());
        self.layout.span(Section::Sequence).start + offset
    }

    #[inline(always)]
    pub(crate) fn weighting(&mut self, index: u8) -> Result<Weighting<'_>, Fault> {
        let at = self.weighting_at(index);
        Ok(Weighting::from_bytes(self.source.record(at)?))
    }

    /// The share of a liked entry that has not faded, as the mean over the sums.
    pub(crate) fn remains_of(&mut self, entry: &Entry, totals: &Totals) -> Result<f32, Fault> {
        let (true, Encoder::Sequence { sums, .. }) =
            (self.uses(Features::SEQUENCE), self.shape().encoder)
        else {
            return Ok(1.0);
        };
        let bucket = buckets::of_fading_age(entry.age.saturating_sub(totals.likes.newest));
        let mut total = 0.0;
        for index in 1..=sums {
            total += f32::from(self.weighting(index)?.fades.get(bucket).copied().unwrap_or(0));
        }
        Ok(total / (255.0 * f32::from(sums)))
    }

    /// Takes an entry out of the kept sums that hold it.
    pub(super) fn subtract(&mut self, mut entry: Entry, kept: &mut [i32]) -> Result<(), Fault> {
        let Some(state @ 1..) = kept.first_mut().map(core::mem::take) else { return Ok(()) };
        let (before, now) = match self.uses(Features::SEQUENCE) {
            true => (entry.input.fading_bucket().into(), EncoderInput::UNSUMMED.into()),
            false => (if entry.is_summed() { entry.input.weight() } else { 0 }, 0),
        };
        Change::new(&entry, before, now).list_in(&mut entry);
        let mut index = 0;
        while let Some((tally, vector)) = slot(kept, index, self.shape().encoder_width()) {
            self.apply(&[entry], (index, state as u8 - 1), tally, vector)?;
            index += 1;
        }
        kept.first_mut().into_iter().for_each(|trusted| *trusted = state);
        Ok(())
    }
}
