//! Adds a history's rows up, and keeps the sums so that a query adds only what has changed.
//!
//! An entry adds its row a whole number of times, in arithmetic that wraps. So taking a row out
//! undoes adding it exactly, and no sum depends on the order of the changes that led to it.
//!
//! Kept sums are one word of state, and then a [`Tally`] and a vector for each sum. The state is 0
//! while they cannot be trusted, and otherwise 1 more than the [`Summer::shift`] that made them.

use pocketrec_formats::sequence::{self, MAX_SUMS, Weighting};
use pocketrec_formats::{Encoder, Features, MAX_WIDTH, Section, buckets, packed};

use super::entry::Totals;
use crate::kernels::{Kernel, Pick};
use crate::model::rows::RowTable;
use crate::storage::Records;
use crate::{Entry, Error, Model, Source};

/// The most entries that one call takes in.
pub(crate) const STEP_ENTRIES: usize = 32;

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

    /// Starts sum number `index` from what is kept of it, or from nothing.
    pub fn load(kept: &mut [i32], index: u8, vector: &mut [i32]) -> Self {
        let Some((tally, kept)) = slot(kept, index, vector.len()) else {
            vector.fill(0);
            return Self::default();
        };
        vector.iter_mut().zip(kept).for_each(|(to, from)| *to = *from);
        Self(*tally)
    }

    /// Keeps a finished sum, if there is room.
    pub fn store(self, kept: &mut [i32], index: u8, vector: &[i32]) {
        if let Some((tally, kept)) = slot(kept, index, vector.len()) {
            kept.iter_mut().zip(vector).for_each(|(to, from)| *to = *from);
            *tally = self.0;
        }
    }
}

fn slot(
    kept: &mut [i32],
    index: u8,
    width: usize,
) -> Option<(&mut [i32; Tally::WORDS], &mut [i32])> {
    let index = usize::from(index);
    kept.get_mut(words(index, width)..words(index + 1, width))?.split_first_chunk_mut()
}

/// What the sums of one query share.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summer {
    /// A sum stays under Σ |weight| × 2^15. A very long history's factors are shifted down by this
    /// much, to keep that within 2^30.
    pub shift: u8,
    /// Whether the sums start from nothing.
    pub fresh: bool,
}

impl Summer {
    /// How many bits Σ |weight| has beyond 15. It is negative for most histories.
    pub fn excess<S>(model: &Model<S>, totals: &Totals) -> i32 {
        let weight =
            if model.uses(Features::SEQUENCE) { totals.counted * 128 } else { totals.weight };
        17 - weight.leading_zeros() as i32
    }

    /// Until [`Summer::finish`] the kept sums are not trusted, so a query may be abandoned.
    pub fn start<S>(model: &Model<S>, totals: &Totals, kept: &mut [i32]) -> Self {
        let shift = Self::excess(model, totals).max(0) as u8;
        let fresh = kept.first_mut().map(core::mem::take) != Some(i32::from(shift) + 1);
        if fresh {
            kept.fill(0);
        }
        Self { shift, fresh }
    }

    pub fn finish(self, kept: &mut [i32]) {
        kept.first_mut().into_iter().for_each(|state| *state = i32::from(self.shift) + 1);
    }

    /// Brings a plain sum up to date with up to [`STEP_ENTRIES`] entries.
    pub fn plain<S: Source>(
        self,
        model: &mut Model<S>,
        entries: &mut [Entry],
        tally: &mut Tally,
        vector: &mut [i32],
    ) -> Result<(), Error> {
        let mut changes = Changes::new();
        for entry in entries {
            let was_summed = entry.is_summed() && !self.fresh;
            if was_summed != entry.counts() {
                let weights = if was_summed { [entry.weight, 0] } else { [0, entry.weight] };
                changes.push(Change { row: entry.row, weights }).ok();
            }
            // Last, since x86 stalls on a load of the weight that spans flags just written.
            entry.mark_summed();
        }
        self.add(model, &changes, tally, vector)
    }

    /// The same for fading sum number `index`, once each entry has had [`Entry::fade`].
    pub fn fading<S: Source>(
        self,
        model: &mut Model<S>,
        index: u8,
        entries: &[Entry],
        tally: &mut Tally,
        vector: &mut [i32],
    ) -> Result<(), Error> {
        let mut changes = Changes::new();
        let squares = list_fading(model.weighting(index)?, index > 0, entries, &mut changes);
        let squares = tally.squares().wrapping_add_signed(squares);
        (tally.0[1], tally.0[2]) = (squares as i32, (squares >> 32) as i32);
        self.add(model, &changes, tally, vector)
    }

    #[inline(never)]
    fn add<S: Source>(
        self,
        model: &mut Model<S>,
        changes: &[Change],
        tally: &mut Tally,
        vector: &mut [i32],
    ) -> Result<(), Error> {
        let (table, shift) = (model.summed_rows(), 8 + u32::from(self.shift));
        let mut factor = |scale: u8, [before, now]: [i16; 2]| {
            let times =
                |weight| (i32::from(scale) * i32::from(weight) + (1 << shift >> 1)) >> shift;
            let factor = times(now) - times(before);
            tally.0[0] = tally.0[0].wrapping_add(factor);
            factor as i16
        };
        if !model.in_bulk() {
            for &Change { row, weights } in changes {
                let factor = factor(model.row_record(&table, row)?.scale, weights);
                model.add_row(&table, row, factor, vector)?;
            }
            return Ok(());
        }
        let (kernel, table) = (model.kernel, model.whole(&table)?);
        let mut picks = heapless::Vec::<Pick, STEP_ENTRIES>::new();
        for &Change { row, weights } in changes {
            let scale = table.record(row).map_or(0, |record| record.scale);
            picks.push(Pick::new(row, factor(scale, weights))).ok();
        }
        kernel.add_rows(table, &picks, vector.as_chunks_mut().0);
        Ok(())
    }
}

/// A row's weight in a sum until now and from now on, in 256ths.
struct Change {
    row: u32,
    weights: [i16; 2],
}

type Changes = heapless::Vec<Change, STEP_ENTRIES>;

/// Lists the likes, or else the dislikes, whose weights have changed, and returns the change in
/// Σ weight².
#[inline(never)]
fn list_fading(
    weighting: Weighting<'_>,
    likes: bool,
    entries: &[Entry],
    changes: &mut Changes,
) -> i64 {
    let look_up = |table: &[u8], at: u8| table.get(usize::from(at)).map_or(0, |&x| i32::from(x));
    let mut squares = 0;
    for entry in entries {
        let [before, now] = entry.fading_buckets();
        if before == now {
            continue;
        }
        let (before, now) = (look_up(weighting.fades, before), look_up(weighting.fades, now));
        if before != now && entry.is_liked() == likes {
            let strength = look_up(weighting.strength, entry.level());
            let (before, now) = ((before * strength) >> 1, (now * strength) >> 1);
            squares += i64::from(now * now - before * before);
            changes.push(Change { row: entry.row, weights: [before as i16, now as i16] }).ok();
        }
    }
    squares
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

    fn summed_rows(&self) -> RowTable {
        match self.shape().encoder {
            Encoder::Sum(sum) if !sum.tied => self.table(Section::EncoderRows, sum.groups),
            _ => self.item_table(),
        }
    }

    /// Where a fading sum's [`Weighting`] lies. Its gate follows.
    pub(crate) fn weighting_at(&self, index: u8) -> u32 {
        let offset = sequence::weighting_offset(index.into(), self.shape().width());
        self.layout.span(Section::Sequence).start + offset
    }

    #[inline(always)]
    pub(crate) fn weighting(&mut self, index: u8) -> Result<Weighting<'_>, Error> {
        let at = self.weighting_at(index);
        Ok(Weighting::from_bytes(self.source.record(at)?))
    }

    /// The share of a liked entry that has not faded, as the mean over the sums.
    pub(crate) fn remains_of(&mut self, entry: &Entry, totals: &Totals) -> Result<f32, Error> {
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
    pub(super) fn subtract(&mut self, mut entry: Entry, kept: &mut [i32]) -> Result<(), Error> {
        let Some(state @ 1..) = kept.first_mut().map(core::mem::take) else { return Ok(()) };
        let (summer, in_order) =
            (Summer { shift: state as u8 - 1, fresh: false }, self.uses(Features::SEQUENCE));
        entry.retire();
        if in_order {
            entry.fade(0, false);
        }
        let (entries, mut index) = (core::slice::from_mut(&mut entry), 0);
        while let Some((words, vector)) = slot(kept, index, self.shape().encoder_width()) {
            let mut tally = Tally(*words);
            if in_order {
                summer.fading(self, index, entries, &mut tally, vector)?;
            } else {
                summer.plain(self, entries, &mut tally, vector)?;
            }
            (*words, index) = (tally.0, index + 1);
        }
        summer.finish(kept);
        Ok(())
    }
}
