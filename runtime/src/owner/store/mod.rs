//! Owners' states in NOR flash, for several profiles.
//!
//! Each profile has one slot: its whole state, and then a frame of changes for each save. When that
//! is full, the state moves to a free slot, whose header is written last, and the old slot is erased.
//! So a power cut leaves the state before a save or the one after it, and a profile's bytes lie in
//! one slot only.
//!
//! The logic keeps nothing in RAM between calls. [`Store`] and the C API each give it their driver.

pub mod flash;
mod journal;
mod profiles;
mod slot;

use embedded_storage::nor_flash::NorFlash;

use self::flash::{Region, Sizes};
use crate::{Error, Nor, Owner};

/// Why a [`Store`] failed. Each profile keeps what was last saved of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum StoreError<E> {
    /// The driver failed.
    #[error("the flash failed: {0:?}")]
    Flash(E),
    /// The stored state is damaged, is from a later release, or does not fit the owner's memory.
    #[error(transparent)]
    State(#[from] Error),
    /// The slots do not suit the flash.
    #[error("a store needs two slots or more, each of whole erase sectors, within the flash")]
    Geometry,
    /// The owner's state could grow past a slot.
    #[error("the owner's state needs slots of {needed} bytes or more")]
    SlotTooSmall {
        /// The least that would do.
        needed: u32,
    },
    /// Every slot but the spare one has a profile.
    #[error("the store holds {profiles} profiles and is full; erase one")]
    Full {
        /// How many it holds.
        profiles: u32,
    },
    /// The driver reported success, but the flash does not hold what it should.
    #[error("the flash did not keep what was written or erased; it may be worn out")]
    NotKept,
}

/// Keeps the states of several owners in NOR flash. Wear is levelled, and a power cut loses only the
/// save that was under way.
///
/// ```
/// use embedded_storage::nor_flash::NorFlash;
/// use pocketrec_runtime::{Interaction, Model, Owner, Store, StoreError};
///
/// fn finish_book<F: NorFlash>(
///     flash: F,
///     model: &mut Model<&[u8]>,
///     owner: &mut Owner<'_>,
/// ) -> Result<(), StoreError<F::Error>> {
///     let mut store = Store::new(flash, 0x7_0000, 4096, 4)?; // 16 KB, for three profiles
///     store.load(0, owner)?;
///     owner.record(model, Interaction::had("mystery-01"))?;
///     store.save(0, owner)
/// }
/// ```
pub struct Store<F>(Region<Nor<F>>);

impl<F: NorFlash> Store<F> {
    /// `slots` slots of `slot_bytes` each from address `start`, for one profile fewer than that.
    /// Keep these numbers from one firmware to the next. This does not touch the flash.
    pub fn new(
        flash: F,
        start: u32,
        slot_bytes: u32,
        slots: u32,
    ) -> Result<Self, StoreError<F::Error>> {
        let [read, write, sector] = [F::READ_SIZE, F::WRITE_SIZE, F::ERASE_SIZE].map(|n| n as u32);
        let sizes = Sizes { read, write, sector, capacity: flash.capacity() };
        Region::new(Nor(flash), sizes, start, slot_bytes, slots).map(Self)
    }

    /// Makes `owner` the stored state of a profile, and says whether there was one. If there was
    /// none, `owner` is erased. This also finishes any erasing that a power cut interrupted.
    pub fn load(
        &mut self,
        profile: u32,
        owner: &mut Owner<'_>,
    ) -> Result<bool, StoreError<F::Error>> {
        self.0.load(profile, owner)
    }

    /// Stores `owner` as a profile. Call it after each event and each page: it writes only what
    /// has changed, and now and then the whole state.
    pub fn save(
        &mut self,
        profile: u32,
        owner: &mut Owner<'_>,
    ) -> Result<(), StoreError<F::Error>> {
        self.0.save(profile, owner)
    }

    /// Erases every sector that holds any of a profile's bytes.
    pub fn erase(&mut self, profile: u32) -> Result<(), StoreError<F::Error>> {
        self.0.erase(profile)
    }

    /// The lowest stored profile from `least` on.
    pub fn next_profile(&mut self, least: u32) -> Result<Option<u32>, StoreError<F::Error>> {
        self.0.next_profile(least)
    }

    /// The flash, for work outside the store.
    pub fn flash(&mut self) -> &mut F {
        &mut self.0.flash.0
    }
}
