//! `AsyncSlots`, on a driver whose every operation must be polled twice.

use crate::chip::Chip;
use crate::{Api, Outcome, PACKET, stamp_of};
use embedded_storage::nor_flash as blocking;
use embedded_storage_async::nor_flash::{ErrorType, NorFlash, ReadNorFlash};
use pocketrec_runtime::{AsyncSlots, External, InTask, Model, Nor, Polled};
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Wake, Waker};
use std::{future::poll_fn, mem, pin::pin};

pub struct Slow<F>(pub F);

/// The task that the tests' futures run in.
struct Task;

impl Wake for Task {
    fn wake(self: Arc<Self>) {}
}

pub static TASK: LazyLock<Waker> = LazyLock::new(|| Arc::new(Task).into());

/// Like one of Embassy's timers, this panics on any waker but a task's.
async fn pause() {
    let mut paused = false;
    poll_fn(|context| {
        assert_eq!(context.waker().data(), TASK.data(), "polled without the task's waker");
        if mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await
}

impl<F: ErrorType> ErrorType for Slow<F> {
    type Error = F::Error;
}

impl<F: blocking::ReadNorFlash> ReadNorFlash for Slow<F> {
    const READ_SIZE: usize = F::READ_SIZE;

    fn capacity(&self) -> usize {
        self.0.capacity()
    }

    async fn read(&mut self, at: u32, bytes: &mut [u8]) -> Result<(), F::Error> {
        pause().await;
        self.0.read(at, bytes)
    }
}

impl<F: blocking::NorFlash> NorFlash for Slow<F> {
    const WRITE_SIZE: usize = F::WRITE_SIZE;
    const ERASE_SIZE: usize = F::ERASE_SIZE;

    async fn erase(&mut self, from: u32, to: u32) -> Result<(), F::Error> {
        pause().await;
        self.0.erase(from, to)
    }

    async fn write(&mut self, at: u32, bytes: &[u8]) -> Result<(), F::Error> {
        pause().await;
        self.0.write(at, bytes)
    }
}

/// Runs a future, and counts the times that it let other tasks run.
pub fn finish<T>(future: impl Future<Output = T>) -> (T, usize) {
    let (mut future, mut yields) = (pin!(future), 0);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&TASK)) {
            Poll::Ready(output) => return (output, yields),
            Poll::Pending => yields += 1,
        }
    }
}

pub struct Async;

pub fn slots<const WORD: usize, const SECTOR: usize>(
    chip: &mut Chip<WORD, SECTOR>,
) -> AsyncSlots<Slow<&mut Chip<WORD, SECTOR>>> {
    AsyncSlots::new(Slow(chip), Chip::<WORD, SECTOR>::START, Chip::<WORD, SECTOR>::SLOT).unwrap()
}

impl<const WORD: usize, const SECTOR: usize> Api<Chip<WORD, SECTOR>> for Async {
    fn install(&self, chip: &mut Chip<WORD, SECTOR>, file: &[u8]) -> Outcome {
        let (before, mut slots) = (chip.operations, slots(chip));
        let (outcome, yields) = finish(async {
            slots.begin().await?;
            for packet in file.chunks(PACKET) {
                slots.write(packet).await?;
            }
            slots.commit(&mut [0; 1024], || {}).await.map(drop)
        });
        assert_eq!(yields, slots.flash().0.operations - before, "each change is awaited");
        outcome
    }

    fn resume(&self, chip: &mut Chip<WORD, SECTOR>, file: &[u8]) -> Outcome<u32> {
        let mut slots = slots(chip);
        let work = async {
            let offset = slots.resume(stamp_of(file)).await?;
            slots.write(&file[offset as usize..]).await?;
            slots.commit(&mut [0; 1024], || {}).await.map(|_| offset)
        };
        finish(work).0
    }

    fn roll_back_to_linked(&self, chip: &mut Chip<WORD, SECTOR>) -> Outcome {
        finish(slots(chip).roll_back_to_linked()).0
    }

    fn roll_back(&self, chip: &mut Chip<WORD, SECTOR>) -> Outcome {
        finish(slots(chip).roll_back(&mut [0; 1024], || {})).0.map(drop)
    }

    fn open(&self, chip: &mut Chip<WORD, SECTOR>) -> Outcome<(u32, u32)> {
        let mut slots = finish(slots(chip).in_task()).0;
        let len = slots.open()?.file_bytes();
        Ok((slots.active()?.unwrap().address, len))
    }
}

#[test]
fn a_model_is_read_through_a_driver_that_needs_its_task() {
    let ([file, ..], mut chip) = (crate::files(), crate::Small::new());
    Async.install(&mut chip, &file).unwrap();
    let (address, _) = Async.open(&mut chip).unwrap();
    let driver = finish(InTask::new(Slow(&mut chip))).0;
    assert_eq!(Model::open(External::new(Nor(Polled(driver)), address)).unwrap().items(), 50);
}
