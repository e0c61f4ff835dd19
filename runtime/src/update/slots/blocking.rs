//! Slots on a blocking driver.

use embedded_storage::nor_flash::{NorFlash, ReadNorFlash};

use super::geometry::{Geometry, PAGE};
use super::state::{Page, Reader, RecordBytes, State};
use super::tasks::{Begin, Change, Commit, GiveUpBoth, Resume, RollBack, Step, Task, Trial, Write};
use super::{Slot, SlotError};
use crate::{Device, External, Model, Nor, Stamp};

/// The flash up to the end of one slot's model.
pub struct SlotFlash<'a, F> {
    flash: &'a mut F,
    end: u32,
}

impl<F: ReadNorFlash> Device for SlotFlash<'_, F> {
    type Error = F::Error;
    const ALIGN: usize = F::READ_SIZE;

    fn capacity(&self) -> usize {
        self.end as usize
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), F::Error> {
        self.flash.read(address, bytes)
    }
}

/// A model that is read through the driver of its [`Slots`].
pub type SlotModel<'a, F> = Model<External<SlotFlash<'a, F>>>;

impl<F: ReadNorFlash> Reader for Nor<F> {
    type Error = F::Error;
    type Source<'a>
        = External<SlotFlash<'a, F>>
    where
        F: 'a;

    fn record(&mut self, address: u32) -> Result<RecordBytes, F::Error> {
        let (mut page, len) = (Page([0; PAGE]), size_of::<RecordBytes>());
        let bytes = page.0.get_mut(..len.next_multiple_of(F::READ_SIZE)).unwrap_or_default();
        self.0.read(address, bytes)?;
        Ok(bytes.as_chunks().0.first_chunk().copied().unwrap_or_default())
    }

    fn source(&mut self, address: u32, len: u32) -> Self::Source<'_> {
        External::new(SlotFlash { flash: &mut self.0, end: address + len }, address)
    }
}

/// Two slots for a model, side by side in a NOR flash.
///
/// ```
/// use embedded_storage::nor_flash::NorFlash;
/// use pocketrec_runtime::{SlotError, Slots, slot_bytes};
///
/// fn install<F: NorFlash>(flash: F, packets: &[&[u8]]) -> Result<u32, SlotError<F::Error>> {
///     let mut slots = Slots::new(flash, 0, slot_bytes(64 * 1024, F::ERASE_SIZE as u32))?;
///     slots.begin()?;
///     for packet in packets {
///         slots.write(packet)?; // `slots.open()` still gives the old model
///     }
///     slots.commit(&mut [0; 1024], || { /* feed the watchdog */ })?;
///     Ok(slots.open()?.items())
/// }
/// ```
pub struct Slots<F> {
    pub(super) flash: Nor<F>,
    pub(super) state: State,
}

impl<F: ReadNorFlash> Slots<F> {
    pub(super) fn with_sizes(
        flash: F,
        start: u32,
        slot_bytes: u32,
        [write_bytes, sector_bytes]: [usize; 2],
    ) -> Result<Self, SlotError<F::Error>> {
        let capacity = flash.capacity();
        let geometry =
            Geometry::new(start, slot_bytes, capacity, write_bytes as u32, sector_bytes as u32);
        Ok(Self { flash: Nor(flash), state: State::new(geometry.ok_or(SlotError::Geometry)?) })
    }

    /// The longest model that a slot holds: its length less one erase sector, or less 256 bytes if
    /// sectors are over 8 KB.
    pub fn room(&self) -> u32 {
        self.state.geometry.room()
    }

    /// The newest committed model that this build of the runtime can reopen. A slot that cannot be
    /// read is passed over, but it is an error if neither record can be.
    ///
    /// With sectors over 8 KB, the first call checks the whole model.
    pub fn active(&mut self) -> Result<Option<Slot>, SlotError<F::Error>> {
        self.state.active(&mut self.flash)
    }

    /// Reopens the [`Slots::active`] model.
    pub fn open(&mut self) -> Result<SlotModel<'_, F>, SlotError<F::Error>> {
        let Slot { address, stamp, .. } = self.active()?.ok_or(SlotError::Empty)?;
        let len = self.state.geometry.rest_of_slot(address);
        Ok(Model::reopen(self.flash.source(address, len), stamp)?)
    }

    /// The flash address of the file that is arriving. After a restart, read what
    /// [`Slots::resume`] has kept from there, to take it into a signature's hash.
    pub fn incoming_address(&self) -> Option<u32> {
        self.state.incoming_address()
    }

    /// The flash, for work outside the slots.
    pub fn flash(&mut self) -> &mut F {
        &mut self.flash.0
    }
}

impl<F: NorFlash> Slots<F> {
    /// Two slots of `slot_bytes` each, from address `start`; [`slot_bytes`](crate::slot_bytes)
    /// gives the length that a model needs. This does not touch the flash.
    pub fn new(flash: F, start: u32, slot_bytes: u32) -> Result<Self, SlotError<F::Error>> {
        const { Geometry::assert_supported(F::WRITE_SIZE, F::ERASE_SIZE) };
        Self::with_sizes(flash, start, slot_bytes, [F::WRITE_SIZE, F::ERASE_SIZE])
    }

    /// Starts an update, which gives up the model before the active one.
    pub fn begin(&mut self) -> Result<(), SlotError<F::Error>> {
        self.run(Begin::default())
    }

    /// Goes on with an update that a dropped link or a power cut left unfinished, and returns the
    /// offset in the file from which to [write](Slots::write). `stamp` names the file: it is the
    /// little-endian word at byte 12. For any other file this is [`Slots::begin`], and returns 0.
    ///
    /// A dropped link costs nothing. After a restart or an error, the last sector is taken again.
    pub fn resume(&mut self, stamp: Stamp) -> Result<u32, SlotError<F::Error>> {
        self.run(Resume::new(stamp))
    }

    /// Takes the file's next bytes, in pieces of any length. Sectors are erased as they are
    /// reached. An error ends the update.
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), SlotError<F::Error>> {
        self.run(Write::new(bytes))
    }

    /// Checks the file as the flash now holds it, runs its self-test, and only then makes it the
    /// active model. Verify any signature before this.
    ///
    /// Lend the scratch that queries will get: a model that needs more is then refused.
    /// `between_steps` runs after each step of the [`Check`](crate::Check) and the
    /// [`SelfTest`](crate::SelfTest).
    pub fn commit(
        &mut self,
        scratch: &mut [u8],
        between_steps: impl FnMut(),
    ) -> Result<Slot, SlotError<F::Error>> {
        self.run(Commit::new(Trial { scratch, between_steps }))
    }

    /// Returns to the model before the active one, if it is still there and passes as in
    /// [`Slots::commit`]. The active model is given up for good.
    pub fn roll_back(
        &mut self,
        scratch: &mut [u8],
        between_steps: impl FnMut(),
    ) -> Result<Slot, SlotError<F::Error>> {
        self.run(RollBack::new(Trial { scratch, between_steps }))
    }

    /// Gives up the models in both slots, for firmware that has one linked in. [`Slots::open`] then
    /// gives [`SlotError::Empty`], as it did before the first update.
    pub fn roll_back_to_linked(&mut self) -> Result<(), SlotError<F::Error>> {
        self.run(GiveUpBoth::default())
    }

    fn run<T: Task>(&mut self, mut task: T) -> Result<T::Output, SlotError<F::Error>> {
        loop {
            let changed = match task.next(&mut self.state, &mut self.flash)? {
                Step::Make(Change::Erase(sector)) => self.flash.0.erase(sector.start, sector.end),
                Step::Make(Change::Write(address, bytes)) => self.flash.0.write(address, bytes),
                Step::Done(output) => return Ok(output),
            };
            changed.map_err(SlotError::Flash)?;
        }
    }
}
