//! Two slots for a model: power cuts, bad files and bad flash.

mod asynchronous;
mod c;
mod chip;
mod power_cuts;
mod resuming;

use chip::{Cell, Chip};
use embedded_storage::nor_flash::NorFlashErrorKind;
use pocketrec::network::Activation;
use pocketrec_formats::{FileKind, Head, Section};
use pocketrec_harness::generated::{Recipe, Steps};
use pocketrec_runtime::{Error, FormatError, Model, SlotError, Slots, Stamp, slot_bytes};
use std::task::Context;

type Outcome<T = ()> = Result<T, SlotError<NorFlashErrorKind>>;
type Small = Chip<4, 1024>;

const START: u32 = Small::START;
const SLOT: u32 = Small::SLOT;
/// A file arrives in pieces of this length.
const PACKET: usize = 333;

/// One way to use slots. Each call starts afresh, as after a reset.
trait Api<F> {
    /// Whether it reads through a driver, which can report a word that ECC cannot correct.
    fn survives_ecc(&self) -> bool {
        true
    }
    fn install(&self, chip: &mut F, file: &[u8]) -> Outcome;
    /// Installs the rest of a file, and returns the offset that it went on from.
    fn resume(&self, chip: &mut F, file: &[u8]) -> Outcome<u32>;
    fn roll_back(&self, chip: &mut F) -> Outcome;
    fn roll_back_to_linked(&self, chip: &mut F) -> Outcome;
    /// The active model's address and length.
    fn open(&self, chip: &mut F) -> Outcome<(u32, u32)>;
}

struct Blocking;

impl<const WORD: usize, const SECTOR: usize> Api<Chip<WORD, SECTOR>> for Blocking {
    fn install(&self, chip: &mut Chip<WORD, SECTOR>, file: &[u8]) -> Outcome {
        let mut slots = chip.slots();
        slots.begin()?;
        file.chunks(PACKET).try_for_each(|packet| slots.write(packet))?;
        slots.commit(&mut [0; 1024], || {}).map(drop)
    }

    fn resume(&self, chip: &mut Chip<WORD, SECTOR>, file: &[u8]) -> Outcome<u32> {
        let mut slots = chip.slots();
        let offset = slots.resume(stamp_of(file))?;
        file[offset as usize..].chunks(PACKET).try_for_each(|packet| slots.write(packet))?;
        slots.commit(&mut [0; 1024], || {}).map(|_| offset)
    }

    fn roll_back_to_linked(&self, chip: &mut Chip<WORD, SECTOR>) -> Outcome {
        chip.slots().roll_back_to_linked()
    }

    fn roll_back(&self, chip: &mut Chip<WORD, SECTOR>) -> Outcome {
        chip.slots().roll_back(&mut [0; 1024], || {}).map(drop)
    }

    fn open(&self, chip: &mut Chip<WORD, SECTOR>) -> Outcome<(u32, u32)> {
        let mut slots = chip.slots();
        let len = slots.open()?.file_bytes();
        Ok((slots.active()?.unwrap().address, len))
    }
}

impl<const WORD: usize, const SECTOR: usize> Chip<WORD, SECTOR> {
    fn slots(&mut self) -> Slots<&mut Self> {
        Slots::new(self, Self::START, Self::SLOT).unwrap()
    }

    /// Restarts, and returns the bytes of the model that boots.
    fn boot(&mut self, api: &impl Api<Self>) -> Option<Vec<u8>> {
        self.cut = None;
        let (address, len) = match api.open(self) {
            Err(SlotError::Empty) => return None,
            opened => opened.unwrap(),
        };
        let mut file = vec![0; len as usize];
        self.copy(address, &mut file).unwrap();
        Some(file)
    }
}

fn stamp_of(file: &[u8]) -> Stamp {
    Stamp(u32::from_le_bytes(file[12..16].try_into().unwrap()))
}

/// Files of different lengths.
fn files() -> [Vec<u8>; 4] {
    [50, 20, 70, 9].map(|items| {
        Recipe { items, width: 16, ..Recipe::new(Steps::Tied) }.generate().file.bytes().to_vec()
    })
}

#[test]
fn a_bad_file_never_replaces_a_good_one() {
    let ([old, new, ..], mut chip) = (files(), Small::new());
    // The idle slot already holds the rest of the file that will be cut short.
    Blocking.install(&mut chip, &new).unwrap();
    Blocking.install(&mut chip, &old).unwrap();

    let mut damaged = new.clone();
    let probes = Model::open(&new).unwrap().layout().span(Section::SelfTest);
    damaged[(probes.start + probes.len) as usize - 4] ^= 1;
    let mut wrong_answer = damaged.clone();
    Head::seal(FileKind::Model, &mut wrong_answer).unwrap();
    let wide = Recipe { items: 9, width: 32, ..Recipe::new(Steps::Ridge(Activation::Identity)) }
        .generate()
        .file;

    let mut refusal = |file: &[u8]| {
        let error = Blocking.install(&mut chip, file).unwrap_err();
        assert!(chip.boot(&Blocking).as_ref() == Some(&old), "{error}");
        assert_eq!(Blocking.roll_back(&mut chip), Err(SlotError::Empty));
        error
    };
    use {Error::*, FormatError::Checksum, FormatError::Truncated, SlotError::Model as Refused};
    assert!(matches!(refusal(&[]), Refused(Format(Truncated { given: 0, .. }))));
    assert!(matches!(refusal(&new[..1024]), Refused(Format(Truncated { given: 1024, .. }))));
    assert!(matches!(refusal(&damaged), Refused(Format(Checksum { .. }))));
    assert!(matches!(refusal(&wrong_answer), Refused(SelfTest { .. })));
    assert!(matches!(refusal(wide.bytes()), Refused(ScratchTooSmall { given: 1024, .. })));
    assert_eq!(refusal(&[0; SLOT as usize]), SlotError::TooLong { room: SLOT - 1024 });
}

#[test]
fn the_old_model_answers_while_the_new_one_arrives() {
    let ([old, new, ..], mut chip) = (files(), Small::new());
    assert_eq!(chip.slots().open().err(), Some(SlotError::Empty));
    Blocking.install(&mut chip, &old).unwrap();
    let (mut slots, mut steps) = (chip.slots(), 0);
    assert_eq!(slots.write(&new), Err(SlotError::NoUpdate));
    slots.begin().unwrap();
    for packet in new.chunks(100) {
        slots.write(packet).unwrap();
        assert_eq!(slots.open().unwrap().items(), 50);
    }
    let slot = slots.commit(&mut [0; 1024], || steps += 1).unwrap();
    assert!(steps > 0 && slot.stamp == Model::open(&new).unwrap().stamp());
    assert_eq!(slots.open().unwrap().items(), 20);
}

#[test]
fn damage_and_wear_are_noticed() {
    let ([old, new, ..], mut chip) = (files(), Small::new());
    Blocking.install(&mut chip, &old).unwrap();
    Blocking.install(&mut chip, &new).unwrap();
    let (first, second) = ((START + 1024) as usize, (START + SLOT + 1024) as usize);

    let mut worn = Chip { worn: true, ..chip.clone() };
    assert_eq!(
        [Blocking.roll_back(&mut worn), Blocking.install(&mut worn, &old)],
        [Err(SlotError::NotKept); 2]
    );

    let mut rotten = chip.clone();
    rotten.bytes[first + 500] ^= 1;
    assert!(matches!(Blocking.roll_back(&mut rotten), Err(SlotError::Model(Error::Format(_)))));
    assert!(rotten.boot(&Blocking).as_ref() == Some(&new));

    chip.bytes[second] ^= 1;
    assert!(chip.boot(&Blocking).as_ref() == Some(&old));
    Blocking.install(&mut chip, &new).unwrap();
    assert!(chip.boot(&Blocking) == Some(new) && chip.bytes[first..].starts_with(&old));
}

#[test]
fn an_update_outranks_a_model_that_only_later_firmware_can_open() {
    let ([first, second, third, _], mut chip) = (files(), Small::new());
    Blocking.install(&mut chip, &first).unwrap();
    Blocking.install(&mut chip, &second).unwrap();
    let versions = [START, START + SLOT].map(|slot| slot as usize + 1024 + 4);
    versions.iter().for_each(|&at| chip.bytes[at] += 1);
    assert_eq!(chip.boot(&Blocking), None);
    Blocking.install(&mut chip, &third).unwrap();
    chip.bytes[versions[1]] -= 1;
    assert!(chip.boot(&Blocking) == Some(third));
}

#[test]
fn slots_must_be_whole_sectors_within_the_flash() {
    for (start, len) in [(4, 2048), (0, 2052), (0, 1024), (0, 1 << 20), (u32::MAX - 1023, 2048)] {
        let slots = Slots::new(Small::new(), start, len);
        assert_eq!(slots.err(), Some(SlotError::Geometry), "{start}, {len}");
    }
}

/// Fills a slot to its last byte, since bytes after a model's end are ignored.
fn holds_just_its_room<const SECTOR: usize>(model_bytes: u32, room: u32) {
    let ([mut file, ..], mut chip) = (files(), Chip::<8, SECTOR>::new());
    assert_eq!(slot_bytes(model_bytes, SECTOR as u32), Chip::<8, SECTOR>::SLOT);
    assert!(slot_bytes(room + 1, SECTOR as u32) > slot_bytes(room, SECTOR as u32));
    assert_eq!(chip.slots().room(), room);
    file.resize(room as usize, 0);
    Blocking.install(&mut chip, &file).unwrap();
    file.push(0);
    assert_eq!(Blocking.install(&mut chip, &file), Err(SlotError::TooLong { room }));
}

#[test]
fn a_record_takes_a_small_sector_or_256_bytes_of_a_large_one() {
    holds_just_its_room::<4096>(8192, 8192);
    holds_just_its_room::<{ 128 * 1024 }>(100_000, 128 * 1024 - 256);
}

#[test]
fn a_passing_fault_is_retried_and_a_dead_driver_erases_nothing() {
    let ([old, new, ..], mut chip) = (files(), Small::new());
    Blocking.install(&mut chip, &old).unwrap();
    chip.failing_reads = 2;
    assert!(chip.boot(&Blocking).as_ref() == Some(&old));

    let (operations, failed) = (chip.operations, Err(SlotError::Flash(NorFlashErrorKind::Other)));
    chip.failing_reads = usize::MAX;
    assert_eq!(Blocking.open(&mut chip).map(drop), failed);
    assert_eq!(Blocking.install(&mut chip, &new), failed);
    assert_eq!(chip.operations, operations);
}

#[test]
fn a_model_that_cannot_be_read_gives_way_to_the_one_before() {
    let ([old, new, ..], mut chip) = (files(), Small::new());
    Blocking.install(&mut chip, &old).unwrap();
    Blocking.install(&mut chip, &new).unwrap();
    chip.cells[(START + SLOT + 1024) as usize] = Cell::Unreadable;
    assert!(chip.boot(&Blocking) == Some(old));
    Blocking.install(&mut chip, &new).unwrap();
    assert!(chip.boot(&Blocking) == Some(new));
}

#[test]
fn dropping_a_future_ends_the_update() {
    let ([old, new, ..], mut chip) = (files(), Small::new());
    Blocking.install(&mut chip, &old).unwrap();
    let mut slots = asynchronous::slots(&mut chip);
    asynchronous::finish(slots.begin()).0.unwrap();
    let mut write = Box::pin(slots.write(&new));
    assert!(write.as_mut().poll(&mut Context::from_waker(&asynchronous::TASK)).is_pending());
    drop(write);
    assert_eq!(asynchronous::finish(slots.write(&new)).0, Err(SlotError::NoUpdate));
    assert_eq!(slots.room(), SLOT - 1024);
    assert!(chip.boot(&Blocking) == Some(old));
}
