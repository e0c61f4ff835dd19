//! An update goes on from where a dropped link or a power cut left it.

use crate::asynchronous::Async;
use crate::c::C;
use crate::chip::{Chip, Tear};
use crate::{Api, Blocking, Small, files, stamp_of};
use pocketrec_runtime::{Error, FormatError, SlotError};

/// Cuts the power at every write and erase of an update, and then at every one of its resumption.
fn resumes_after_every_cut<const WORD: usize, const SECTOR: usize>(
    api: &impl Api<Chip<WORD, SECTOR>>,
    new: &[u8],
) {
    let ([before, old, ..], mut chip, ecc) = (files(), Chip::new(), api.survives_ecc());
    // The idle slot holds an earlier model, which must not pass for progress.
    api.install(&mut chip, &before).unwrap();
    api.install(&mut chip, &old).unwrap();
    let (start, mut furthest) = (SECTOR + if SECTOR > 8192 { 256 } else { SECTOR }, 0);
    let finishes = |chip: &mut Chip<WORD, SECTOR>| {
        let (cut, booted) = (chip.cut, chip.boot(api).unwrap());
        assert!(booted == old || booted == new, "{cut:?}");
        let offset = (booted == old).then(|| api.resume(chip, new).expect("it resumes") as usize);
        assert!(chip.boot(api).unwrap() == new, "{cut:?}");
        offset
    };
    for (number, mut once) in chip.cuts(ecc, |chip| api.resume(chip, new).map(drop)).enumerate() {
        let arrived = once.bytes[start..].iter().zip(new).take_while(|(a, b)| a == b).count();
        let (cut, mut finished) = (once.cut.take(), once.clone());
        let Some(offset) = finishes(&mut finished) else { continue };
        let is_recorded_beside = SECTOR > 8192 && arrived + 256 >= new.len();
        assert!(arrived <= offset + SECTOR + 512 || is_recorded_beside, "{cut:?}");
        furthest = furthest.max(offset);
        if number % 97 == 50 {
            let again = once.cuts(ecc, |chip| api.resume(chip, new).map(drop));
            let tears = [Tear::Untouched, Tear::FirstHalf, Tear::Noise, Tear::Unreadable];
            let again = again.filter(|chip| chip.cut.is_some_and(|cut| tears.contains(&cut.1)));
            again.for_each(|mut twice| _ = finishes(&mut twice));
        }
    }
    assert!(furthest > 0);
}

#[test]
fn through_each_api() {
    let [.., new, _] = files();
    resumes_after_every_cut::<4, 1024>(&Blocking, &new);
    resumes_after_every_cut::<32, 128>(&Blocking, &new);
    resumes_after_every_cut::<8, 2048>(&Async, &new);
    resumes_after_every_cut::<8, 1024>(&C { mapped: true }, &new);
    resumes_after_every_cut::<256, 1024>(&C { mapped: false }, &new);
}

#[test]
fn where_the_record_shares_a_sector() {
    let file = include_bytes!("../stored/v1/deep.pocketrec");
    resumes_after_every_cut::<32, { 8192 + 256 }>(&Blocking, file);
}

#[test]
fn a_dropped_link_costs_nothing_and_another_file_starts_afresh() {
    let ([other, _, new, _], mut chip) = (files(), Small::new());
    let mut slots = chip.slots();
    assert_eq!(slots.resume(stamp_of(&other)), Ok(0));
    slots.write(&other[..2500]).unwrap();
    assert_eq!(slots.resume(stamp_of(&new)), Ok(0));
    slots.write(&new[..2501]).unwrap();
    assert_eq!(slots.resume(stamp_of(&new)), Ok(2501));
    let address = slots.incoming_address().unwrap() as usize;
    assert!(slots.flash().bytes[address..].starts_with(&new[..2304]));
    slots.write(&new[2501..]).unwrap();
    slots.commit(&mut [0; 1024], || {}).unwrap();
    assert!(chip.boot(&Blocking) == Some(new));
}

#[test]
fn a_file_that_was_spoilt_on_the_way_is_not_resumed() {
    let ([.., new, _], mut chip) = (files(), Small::new());
    let mut spoilt = new.clone();
    spoilt[300] ^= 1;
    let refusal = Blocking.resume(&mut chip, &spoilt).unwrap_err();
    assert!(matches!(refusal, SlotError::Model(Error::Format(FormatError::Checksum { .. }))));
    assert_eq!(Blocking.resume(&mut chip, &new), Ok(0));
}
