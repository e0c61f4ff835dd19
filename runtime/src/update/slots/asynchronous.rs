//! Slots on an async driver.

use core::future::poll_fn;
use core::pin::pin;
use core::task::{Context, Poll, Waker};

use embedded_storage::nor_flash as blocking;
use embedded_storage_async::nor_flash::{ErrorType, NorFlash, ReadNorFlash};

use super::geometry::Geometry;
use super::tasks::{Begin, Change, Commit, GiveUpBoth, Resume, RollBack, Step, Task, Trial, Write};
use super::{Slot, SlotError, SlotModel, Slots};
use crate::Stamp;

/// An async driver whose reads are polled until they finish, since scoring does not await.
///
/// A read must finish without another task's help. One from mapped flash or by DMA does; one that
/// waits for a bus which a task on the same executor holds never would. A driver that awaits a
/// timer goes in an [`InTask`] first.
#[derive(Debug)]
pub struct Polled<F>(pub F);

impl<F: ErrorType> ErrorType for Polled<F> {
    type Error = F::Error;
}

impl<F: ReadNorFlash> blocking::ReadNorFlash for Polled<F> {
    const READ_SIZE: usize = F::READ_SIZE;

    fn capacity(&self) -> usize {
        self.0.capacity()
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), F::Error> {
        let mut read = pin!(self.0.read(address, bytes));
        loop {
            if let Poll::Ready(outcome) =
                read.as_mut().poll(&mut Context::from_waker(Waker::noop()))
            {
                return outcome;
            }
        }
    }
}

/// A driver whose reads are always polled with the waker of one task, even by [`Polled`], which has
/// none. Embassy's timers panic on any waker but a task's.
#[derive(Debug)]
pub struct InTask<F> {
    driver: F,
    waker: Waker,
}

async fn this_task() -> Waker {
    poll_fn(|context| Poll::Ready(context.waker().clone())).await
}

impl<F> InTask<F> {
    /// For the task that awaits this.
    pub async fn new(driver: F) -> Self {
        Self { driver, waker: this_task().await }
    }
}

impl<F: ErrorType> ErrorType for InTask<F> {
    type Error = F::Error;
}

impl<F: ReadNorFlash> ReadNorFlash for InTask<F> {
    const READ_SIZE: usize = F::READ_SIZE;

    fn capacity(&self) -> usize {
        self.driver.capacity()
    }

    async fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), F::Error> {
        let mut read = pin!(self.driver.read(address, bytes));
        poll_fn(|_| read.as_mut().poll(&mut Context::from_waker(&self.waker))).await
    }
}

/// [`Slots`] for a driver of `embedded-storage-async`. Writes and erases are awaited. Reads are
/// [`Polled`], with the waker of the task that last awaited a call.
///
/// Dropping a call's future drops the driver's, and leaves the slots as a power cut would. Some
/// drivers forbid that: the nRF SoftDevice's panics. With those, put any timeout on the link alone.
///
/// ```
/// use embedded_storage_async::nor_flash::NorFlash;
/// use pocketrec_runtime::{AsyncSlots, SlotError};
///
/// async fn install<F: NorFlash>(flash: F, file: &[u8]) -> Result<u32, SlotError<F::Error>> {
///     let mut slots = AsyncSlots::new(flash, 0, 64 * 1024)?.in_task().await;
///     slots.begin().await?;
///     slots.write(file).await?;
///     slots.commit(&mut [0; 1024], || {}).await?;
///     Ok(slots.open()?.items())
/// }
/// ```
pub struct AsyncSlots<F>(Slots<Polled<InTask<F>>>);

impl<F: NorFlash> AsyncSlots<F> {
    /// See [`Slots::new`].
    pub fn new(flash: F, start: u32, slot_bytes: u32) -> Result<Self, SlotError<F::Error>> {
        const { Geometry::assert_supported(F::WRITE_SIZE, F::ERASE_SIZE) };
        let flash = InTask { driver: flash, waker: Waker::noop().clone() };
        Slots::with_sizes(Polled(flash), start, slot_bytes, [F::WRITE_SIZE, F::ERASE_SIZE])
            .map(Self)
    }

    /// Takes the waker of the task that awaits this. [`AsyncSlots::active`] and [`AsyncSlots::open`]
    /// need that if they come first, and the driver's reads await one of Embassy's timers.
    pub async fn in_task(mut self) -> Self {
        self.0.flash().0.waker = this_task().await;
        self
    }

    /// See [`Slots::room`].
    pub fn room(&self) -> u32 {
        self.0.room()
    }

    /// See [`Slots::active`].
    pub fn active(&mut self) -> Result<Option<Slot>, SlotError<F::Error>> {
        self.0.active()
    }

    /// See [`Slots::open`].
    pub fn open(&mut self) -> Result<SlotModel<'_, Polled<InTask<F>>>, SlotError<F::Error>> {
        self.0.open()
    }

    /// See [`Slots::incoming_address`].
    pub fn incoming_address(&self) -> Option<u32> {
        self.0.incoming_address()
    }

    /// See [`Slots::flash`].
    pub fn flash(&mut self) -> &mut F {
        &mut self.0.flash().0.driver
    }

    /// See [`Slots::begin`].
    pub async fn begin(&mut self) -> Result<(), SlotError<F::Error>> {
        self.run(Begin::default()).await
    }

    /// See [`Slots::resume`].
    pub async fn resume(&mut self, stamp: Stamp) -> Result<u32, SlotError<F::Error>> {
        self.run(Resume::new(stamp)).await
    }

    /// See [`Slots::write`].
    pub async fn write(&mut self, bytes: &[u8]) -> Result<(), SlotError<F::Error>> {
        self.run(Write::new(bytes)).await
    }

    /// See [`Slots::commit`]. The check and the self-test do not yield to other tasks.
    pub async fn commit(
        &mut self,
        scratch: &mut [u8],
        between_steps: impl FnMut(),
    ) -> Result<Slot, SlotError<F::Error>> {
        self.run(Commit::new(Trial { scratch, between_steps })).await
    }

    /// See [`Slots::roll_back`].
    pub async fn roll_back(
        &mut self,
        scratch: &mut [u8],
        between_steps: impl FnMut(),
    ) -> Result<Slot, SlotError<F::Error>> {
        self.run(RollBack::new(Trial { scratch, between_steps })).await
    }

    /// See [`Slots::roll_back_to_linked`].
    pub async fn roll_back_to_linked(&mut self) -> Result<(), SlotError<F::Error>> {
        self.run(GiveUpBoth::default()).await
    }

    async fn run<T: Task>(&mut self, mut task: T) -> Result<T::Output, SlotError<F::Error>> {
        let Slots { flash, state } = &mut self.0;
        flash.0.0.waker = this_task().await;
        loop {
            let step = task.next(state, flash)?;
            let Polled(InTask { driver, .. }) = &mut flash.0;
            let changed = match step {
                Step::Make(Change::Erase(sector)) => driver.erase(sector.start, sector.end).await,
                Step::Make(Change::Write(address, bytes)) => driver.write(address, bytes).await,
                Step::Done(output) => return Ok(output),
            };
            changed.map_err(SlotError::Flash)?;
        }
    }
}
