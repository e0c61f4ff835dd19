//! The things that change the slots, each as a series of writes and erases.

use core::ops::Range;

use super::geometry::PAGE;
use super::progress;
use super::state::{Found, Reader, Record, State, Update};
use super::{Slot, SlotError};
use crate::query::scratch::Scratch;
use crate::{Check, Error, SelfTest, Source, Stamp};

/// An operation on the flash.
pub enum Change<'a> {
    /// Erase this one sector.
    Erase(Range<u32>),
    /// Write these bytes at this address.
    Write(u32, &'a [u8]),
}

/// What a task wants next.
pub enum Step<'a, T> {
    /// Make this change, and ask again if it worked.
    Make(Change<'a>),
    /// Nothing: this is its result.
    Done(T),
}

/// A step, or why the task has failed.
pub type Next<'a, T, R> = Result<Step<'a, T>, SlotError<<R as Reader>::Error>>;

/// Work on the slots that leaves its writes and erases to the caller.
///
/// A task holds the update while it runs, so one that fails or is dropped ends the update.
pub trait Task {
    /// Its result.
    type Output;

    /// Goes on until the flash must change, or the work is done.
    fn next<'a, R: Reader>(
        &mut self,
        state: &'a mut State,
        flash: &mut R,
    ) -> Next<'a, Self::Output, R>;
}

/// Erases the idle slot's record.
#[derive(Default)]
pub struct Begin(Option<Update>);

impl Task for Begin {
    type Output = ();

    fn next<'a, R: Reader>(&mut self, state: &'a mut State, flash: &mut R) -> Next<'a, (), R> {
        let geometry = state.geometry;
        if let Some(update) = self.0 {
            confirm(flash, geometry.slot_of(update.address), None)?;
            state.update = Some(update);
            return Ok(Step::Done(()));
        }
        state.update = None;
        let update = self.0.insert(state.next_update(flash)?);
        Ok(Step::Make(state.erase_record(geometry.slot_of(update.address))))
    }
}

/// Goes on with the file that has this stamp, or else begins. Its result is the bytes that are there.
pub struct Resume {
    stamp: Stamp,
    begin: Begin,
}

impl Resume {
    /// For the file with this stamp.
    pub fn new(stamp: Stamp) -> Self {
        Self { stamp, begin: Begin::default() }
    }
}

impl Task for Resume {
    type Output = u32;

    fn next<'a, R: Reader>(&mut self, state: &'a mut State, flash: &mut R) -> Next<'a, u32, R> {
        let geometry = state.geometry;
        if self.begin.0.is_none() {
            // Only the link was lost, so every byte that was received is still in hand.
            if let Some(update) = state.update.filter(|update| update.received >= PAGE as u32)
                && progress::head(flash, &geometry, update.address, self.stamp).is_some()
            {
                return Ok(Step::Done(update.received));
            }
            state.update = None;
            let mut update = state.next_update(flash)?;
            update.received = progress::whole_bytes(flash, &geometry, update.address, self.stamp);
            if update.received > 0 {
                update.erased_to = update.address + update.received;
            }
            self.begin = Begin(Some(update));
            if update.received == 0 || !geometry.shares_a_sector() {
                return Ok(Step::Make(state.erase_record(geometry.slot_of(update.address))));
            }
        }
        let received = self.begin.0.map_or(0, |update| update.received);
        Ok(match self.begin.next(state, flash)? {
            Step::Make(change) => Step::Make(change),
            Step::Done(()) => Step::Done(received),
        })
    }
}

/// Takes in the file's next bytes, and writes each page that they complete.
pub struct Write<'b> {
    bytes: &'b [u8],
    update: Option<Update>,
    /// The length of the page that is waiting to be written.
    waiting: usize,
}

impl<'b> Write<'b> {
    /// For these bytes.
    pub fn new(bytes: &'b [u8]) -> Self {
        Self { bytes, update: None, waiting: 0 }
    }
}

impl Task for Write<'_> {
    type Output = ();

    fn next<'a, R: Reader>(&mut self, state: &'a mut State, _: &mut R) -> Next<'a, (), R> {
        let update = state.lend_update(&mut self.update)?;
        let room = state.geometry.room();
        if self.bytes.len() as u64 > u64::from(room - update.received) {
            return Err(SlotError::TooLong { room });
        }
        if self.waiting == 0 {
            let free = state.page.0.iter_mut().skip(update.received as usize % PAGE);
            let taken = free.zip(self.bytes).map(|(to, from)| *to = *from).count();
            self.bytes = self.bytes.get(taken..).unwrap_or_default();
            update.received += taken as u32;
            if taken == 0 || !update.received.is_multiple_of(PAGE as u32) {
                state.update = self.update;
                return Ok(Step::Done(()));
            }
            self.waiting = PAGE;
        }
        Ok(Step::Make(state.flush(update, &mut self.waiting)))
    }
}

/// The proof that a slot's model works on this chip.
pub struct Trial<'b, W> {
    /// The scratch that queries will get.
    pub scratch: &'b mut [u8],
    /// Runs after each step of the check and the self-test.
    pub between_steps: W,
}

impl<W: FnMut()> Trial<'_, W> {
    fn run(&mut self, source: impl Source) -> Result<Stamp, Error> {
        let mut check = Check::start(source)?;
        while !check.step()? {
            (self.between_steps)();
        }
        let mut model = check.finish()?;
        Scratch::new(&model, self.scratch)?;
        let mut test = SelfTest::start(&mut model, self.scratch);
        while !test.step()? {
            (self.between_steps)();
        }
        Ok(model.stamp())
    }
}

/// Writes the last page, tries the model, and writes its record.
pub struct Commit<'b, W> {
    trial: Trial<'b, W>,
    update: Option<Update>,
    /// The length of the page that is waiting to be written.
    waiting: Option<usize>,
    written: Option<Record>,
    refusal: Option<Error>,
}

impl<'b, W> Commit<'b, W> {
    /// With this trial.
    pub fn new(trial: Trial<'b, W>) -> Self {
        Self { trial, update: None, waiting: None, written: None, refusal: None }
    }
}

impl<W: FnMut()> Task for Commit<'_, W> {
    type Output = Slot;

    fn next<'a, R: Reader>(&mut self, state: &'a mut State, flash: &mut R) -> Next<'a, Slot, R> {
        let update = state.lend_update(&mut self.update)?;
        let Update { address, sequence, received, .. } = *update;
        let waiting = self.waiting.get_or_insert(received as usize % PAGE);
        if *waiting > 0 {
            return Ok(Step::Make(state.flush(update, waiting)));
        }
        let slot = state.geometry.slot_of(address);
        if let Some(record) = self.written {
            confirm(flash, slot, Some(record))?;
            let model = Slot { address, stamp: record.stamp, sequence };
            return Ok(Step::Done(*state.checked.insert(model)));
        }
        if let Some(error) = self.refusal {
            return Err(error.into());
        }
        let stamp = match self.trial.run(flash.source(address, received)) {
            Ok(stamp) => stamp,
            // Its start is erased, or each attempt to resume would keep the same bad bytes.
            Err(error) => {
                self.refusal = Some(error);
                let first = if state.geometry.shares_a_sector() { slot } else { address };
                return Ok(Step::Make(Change::Erase(first..first + state.geometry.sector_bytes)));
            }
        };
        let record = self.written.insert(Record { sequence, stamp }).to_bytes();
        state.page.0.iter_mut().zip(record.as_flattened()).for_each(|(to, from)| *to = *from);
        Ok(Step::Make(state.write_page(slot, size_of_val(&record))))
    }
}

/// Tries the model before the active one, and erases the active one's record.
pub struct RollBack<'b, W> {
    trial: Trial<'b, W>,
    previous: Option<Slot>,
}

impl<'b, W> RollBack<'b, W> {
    /// With this trial.
    pub fn new(trial: Trial<'b, W>) -> Self {
        Self { trial, previous: None }
    }
}

impl<W: FnMut()> Task for RollBack<'_, W> {
    type Output = Slot;

    fn next<'a, R: Reader>(&mut self, state: &'a mut State, flash: &mut R) -> Next<'a, Slot, R> {
        let geometry = state.geometry;
        if let Some(previous) = self.previous {
            confirm(flash, geometry.other_slot(previous.address), None)?;
            return Ok(Step::Done(*state.checked.insert(previous)));
        }
        let found @ [_, older] = state.records(flash)?;
        let active = state.newest_usable(flash, found).ok_or(SlotError::Empty)?;
        let active = geometry.slot_of(active.address);
        let (slot, Found::Record(record)) = older else { return Err(SlotError::Empty) };
        if slot == active {
            return Err(SlotError::Empty);
        }
        let previous = state.locate(flash, slot, record)?;
        let source = flash.source(previous.address, geometry.rest_of_slot(previous.address));
        self.trial.run(source)?;
        self.previous = Some(previous);
        Ok(Step::Make(state.erase_record(active)))
    }
}

/// Erases both records, the active model's last, so that no other model can boot in between.
#[derive(Default)]
pub struct GiveUpBoth {
    /// The slot whose record was just erased.
    erased: Option<u32>,
}

impl Task for GiveUpBoth {
    type Output = ();

    fn next<'a, R: Reader>(&mut self, state: &'a mut State, flash: &mut R) -> Next<'a, (), R> {
        state.update = None;
        self.erased.map_or(Ok(()), |slot| confirm(flash, slot, None))?;
        let found @ [newer, older] = state.records(flash)?;
        let active = state.newest_usable(flash, found);
        let is_older = active.is_some_and(|model| state.geometry.slot_of(model.address) == older.0);
        let order = if is_older || newer.1 == Found::Unreadable { found } else { [older, newer] };
        self.erased = order.iter().find(|(_, found)| *found != Found::Nothing).map(|found| found.0);
        Ok(self.erased.map_or(Step::Done(()), |slot| Step::Make(state.erase_record(slot))))
    }
}

/// Makes sure that the flash kept a change to a record.
fn confirm<R: Reader>(
    flash: &mut R,
    slot: u32,
    expected: Option<Record>,
) -> Result<(), SlotError<R::Error>> {
    let record = Record::read(flash, slot).map_err(SlotError::Flash)?;
    if record == expected { Ok(()) } else { Err(SlotError::NotKept) }
}

impl State {
    /// An update into the idle slot, for when that slot's record has been erased.
    fn next_update<R: Reader>(&mut self, flash: &mut R) -> Result<Update, SlotError<R::Error>> {
        let geometry = self.geometry;
        let found @ [newer, older] = self.records(flash)?;
        let idle = match self.newest_usable(flash, found) {
            Some(active) => geometry.other_slot(active.address),
            // The lesser loss is a record that is unreadable, absent or older, in that order.
            None if newer.1 == Found::Unreadable || newer.1 == older.1 => newer.0,
            None => older.0,
        };
        // The other slot counts even if this build cannot open it, since a later one may.
        let other = if idle == newer.0 { older.1 } else { newer.1 };
        Ok(Update {
            address: geometry.model(idle),
            sequence: other.sequence().map_or(0, |sequence| sequence.wrapping_add(1)),
            received: 0,
            erased_to: idle + geometry.sector_bytes,
        })
    }

    /// Moves the update to a task, unless the task has it already.
    fn lend_update<'t, E>(
        &mut self,
        held: &'t mut Option<Update>,
    ) -> Result<&'t mut Update, SlotError<E>> {
        *held = held.or(self.update.take());
        held.as_mut().ok_or(SlotError::NoUpdate)
    }

    fn erase_record(&mut self, slot: u32) -> Change<'_> {
        self.checked.take_if(|model| self.geometry.slot_of(model.address) == slot);
        Change::Erase(slot..slot + self.geometry.sector_bytes)
    }

    /// The next step in writing the last `waiting` bytes received, which start the page: an erase,
    /// or else the write itself, which leaves none waiting. Erasing keeps a sector ahead of writing,
    /// so that a blank page shows [how far an update came](progress).
    fn flush(&self, update: &mut Update, waiting: &mut usize) -> Change<'_> {
        let (end, sector) = (update.address + update.received, update.erased_to);
        let ahead = self.geometry.sector_bytes.max(PAGE as u32);
        let slot_end = update.address + self.geometry.room();
        if sector < end.saturating_add(ahead).min(slot_end) {
            update.erased_to += self.geometry.sector_bytes;
            return Change::Erase(sector..update.erased_to);
        }
        let len = core::mem::take(waiting);
        self.write_page(end - len as u32, len)
    }

    /// Writes the page's first `len` bytes, and what follows them up to a whole write.
    fn write_page(&self, address: u32, len: usize) -> Change<'_> {
        let len = len.checked_next_multiple_of(self.geometry.write_bytes as usize);
        Change::Write(address, len.and_then(|len| self.page.0.get(..len)).unwrap_or_default())
    }
}
