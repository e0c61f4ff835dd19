//! What the slots hold, found by reading the flash.

use super::geometry::{Geometry, PAGE};
use super::{Slot, SlotError};
use crate::{Check, Error, Model, Source, Stamp};

/// How often a read must fail before its bytes count as lost. A fault on a bus passes, but a word
/// that was torn in a flash with ECC fails every time.
const TRIES: usize = 3;

/// How a flash is read.
pub trait Reader {
    /// The driver's error.
    type Error;
    /// Some of the flash, as a model's bytes.
    type Source<'a>: Source
    where
        Self: 'a;

    /// The bytes that a record would have at `address`, which is the start of a sector.
    fn record(&mut self, address: u32) -> Result<RecordBytes, Self::Error>;

    /// The `len` bytes from `address`.
    fn source(&mut self, address: u32, len: u32) -> Self::Source<'_>;
}

/// A record as it lies in the flash.
pub type RecordBytes = [[u8; 4]; 4];

/// Says that the model in its slot is whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Record {
    pub sequence: u32,
    pub stamp: Stamp,
}

impl Record {
    /// Two words and their complements, which no half-written or half-erased bytes can pass for.
    pub fn to_bytes(self) -> RecordBytes {
        [self.sequence, self.stamp.0, !self.sequence, !self.stamp.0].map(u32::to_le_bytes)
    }

    /// The record of the slot at `slot`, if it has one.
    pub fn read<R: Reader>(flash: &mut R, slot: u32) -> Result<Option<Self>, R::Error> {
        let bytes =
            (1..TRIES).fold(flash.record(slot), |read, _| read.or_else(|_| flash.record(slot)))?;
        let [sequence, stamp, ..] = bytes.map(u32::from_le_bytes);
        let record = Self { sequence, stamp: Stamp(stamp) };
        Ok((record.to_bytes() == bytes).then_some(record))
    }
}

/// What a slot starts with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Found {
    Unreadable,
    Nothing,
    Record(Record),
}

impl Found {
    pub fn sequence(self) -> Option<u32> {
        if let Self::Record(record) = self { Some(record.sequence) } else { None }
    }
}

/// A file on its way into the idle slot.
#[derive(Clone, Copy)]
pub(super) struct Update {
    /// Where the file starts.
    pub address: u32,
    pub sequence: u32,
    pub received: u32,
    /// The address at which the erased sectors end.
    pub erased_to: u32,
}

/// Word-aligned, which many drivers want.
#[repr(align(4))]
pub(super) struct Page(pub [u8; PAGE]);

/// All that a pair of slots keeps in RAM.
pub struct State {
    /// Where they lie.
    pub geometry: Geometry,
    pub(super) update: Option<Update>,
    /// The model that was last checked in full, unless its sector has been erased since.
    pub(super) checked: Option<Slot>,
    /// The bytes received since the last whole page.
    pub(super) page: Page,
}

impl State {
    /// With no update under way.
    pub fn new(geometry: Geometry) -> Self {
        Self { geometry, update: None, checked: None, page: Page([0; PAGE]) }
    }

    /// Where the file of the update under way starts.
    pub fn incoming_address(&self) -> Option<u32> {
        self.update.map(|update| update.address)
    }

    /// The newest committed model that this build of the runtime can open.
    pub fn active<R: Reader>(
        &mut self,
        flash: &mut R,
    ) -> Result<Option<Slot>, SlotError<R::Error>> {
        let found = self.records(flash)?;
        Ok(self.newest_usable(flash, found))
    }

    /// Each slot's address and what is there, the newer first.
    ///
    /// An update always goes where a record is unreadable, so power cuts can leave only one such.
    /// Two mean that the driver is not working.
    pub(super) fn records<R: Reader>(
        &self,
        flash: &mut R,
    ) -> Result<[(u32, Found); 2], SlotError<R::Error>> {
        let [first, second] = self.geometry.slots;
        let found = |read: Result<Option<Record>, _>| {
            read.map_or(Found::Unreadable, |record| record.map_or(Found::Nothing, Found::Record))
        };
        let (a, b) = match (Record::read(flash, first), Record::read(flash, second)) {
            (Err(error), Err(_)) => return Err(SlotError::Flash(error)),
            (a, b) => ((first, found(a)), (second, found(b))),
        };
        Ok(if b.1.sequence() > a.1.sequence() { [b, a] } else { [a, b] })
    }

    pub(super) fn newest_usable(
        &mut self,
        flash: &mut impl Reader,
        found: [(u32, Found); 2],
    ) -> Option<Slot> {
        found.into_iter().find_map(|(slot, found)| {
            let Found::Record(record) = found else { return None };
            let model = self.locate(flash, slot, record).ok()?;
            // An erase that was cut short can spare a record and spoil the model in its sector.
            if self.geometry.shares_a_sector() && self.checked != Some(model) {
                let len = self.geometry.rest_of_slot(model.address);
                retried(|| Check::start(flash.source(model.address, len))?.finish().map(drop))
                    .ok()?;
                self.checked = Some(model);
            }
            Some(model)
        })
    }

    /// Finds the model that a record names, and makes sure that this build can reopen it.
    pub(super) fn locate(
        &self,
        flash: &mut impl Reader,
        slot: u32,
        Record { sequence, stamp }: Record,
    ) -> Result<Slot, Error> {
        let geometry = &self.geometry;
        let mut reopen = |address| {
            let len = geometry.rest_of_slot(address);
            retried(|| Model::reopen(flash.source(address, len), stamp).map(drop))?;
            Ok(Slot { address, stamp, sequence })
        };
        match reopen(geometry.model(slot)) {
            // Release 0.1.0 gave a record a whole sector, however large.
            Err(_) if geometry.shares_a_sector() && geometry.slot_bytes > geometry.sector_bytes => {
                reopen(slot + geometry.sector_bytes)
            }
            outcome => outcome,
        }
    }
}

/// Does `work` again while its reads fail, up to [`TRIES`] times in all.
fn retried(mut work: impl FnMut() -> Result<(), Error>) -> Result<(), Error> {
    let mut tries = 0;
    loop {
        tries += 1;
        match work() {
            Err(Error::Storage { .. }) if tries < TRIES => {}
            outcome => return outcome,
        }
    }
}
