//! Updates and rollbacks with the power cut at every write and erase, through each API.

use crate::asynchronous::Async;
use crate::c::C;
use crate::chip::{Chip, Tear};
use crate::{Api, Blocking, Outcome, files};
use embedded_storage::nor_flash::NorFlashErrorKind;
use pocketrec_runtime::SlotError;

impl<const WORD: usize, const SECTOR: usize> Chip<WORD, SECTOR> {
    /// The chip after `work` has been cut short in each possible way.
    pub fn cuts(
        &self,
        ecc: bool,
        work: impl Fn(&mut Self) -> Outcome,
    ) -> impl Iterator<Item = Self> {
        let mut whole = self.clone();
        work(&mut whole).unwrap();
        let cuts =
            (self.operations..whole.operations).flat_map(|at| Tear::ALL.map(|tear| (at, tear)));
        cuts.filter(move |(_, tear)| ecc || !tear.needs_ecc()).map(move |cut| {
            let mut chip = Self { cut: Some(cut), ..self.clone() };
            assert_eq!(work(&mut chip), Err(SlotError::Flash(NorFlashErrorKind::Other)));
            chip
        })
    }
}

fn survives_every_cut<const WORD: usize, const SECTOR: usize>(api: &impl Api<Chip<WORD, SECTOR>>) {
    let (files, mut chip, ecc) = (files(), Chip::new(), api.survives_ecc());
    let [.., spare] = &files;
    let mut old = None;
    // Into an empty flash, into the empty second slot, over an old model, and after a rollback.
    for (round, new) in [0, 1, 2, 0].map(|file| &files[file]).into_iter().enumerate() {
        let mut cuts = 0;
        for mut chip in chip.cuts(ecc, |chip| api.install(chip, new)) {
            let cut = chip.cut;
            let booted = chip.boot(api);
            assert!(booted == old || booted.as_ref() == Some(new), "{cut:?}");
            // A rollback never reaches the file that was cut short, and a new update works.
            let mut rolled = chip.clone();
            if api.roll_back(&mut rolled).is_ok() {
                let reached = rolled.boot(api).unwrap();
                assert!(reached != *new && files.contains(&reached), "{cut:?}");
            }
            api.install(&mut chip, spare).unwrap();
            assert!(chip.boot(api).as_ref() == Some(spare), "{cut:?}");
            cuts += 1;
        }
        assert!(cuts > 7 * new.len() / 256);
        api.install(&mut chip, new).unwrap();
        assert!(chip.boot(api).as_ref() == Some(new));
        if round != 2 {
            old = Some(new.clone());
            continue;
        }
        for mut chip in chip.cuts(ecc, |chip| api.roll_back(chip)) {
            let cut = chip.cut;
            if chip.boot(api).as_ref() == Some(new) {
                api.roll_back(&mut chip).unwrap();
            }
            assert!(chip.boot(api) == old, "{cut:?}");
            api.install(&mut chip, spare).unwrap();
            assert!(chip.boot(api).as_ref() == Some(spare), "{cut:?}");
        }
        api.roll_back(&mut chip).unwrap();
        assert_eq!(api.roll_back(&mut chip), Err(SlotError::Empty));
        assert!(chip.boot(api) == old);
    }
    // With a model in each slot, the older must not boot on the way back to the linked one.
    for mut chip in chip.cuts(ecc, |chip| api.roll_back_to_linked(chip)) {
        let cut = chip.cut;
        assert!([&old, &None].contains(&&chip.boot(api)), "{cut:?}");
        api.roll_back_to_linked(&mut chip).unwrap();
        assert!(chip.boot(api).is_none(), "{cut:?}");
        api.install(&mut chip, spare).unwrap();
        assert!(chip.boot(api).as_ref() == Some(spare), "{cut:?}");
    }
}

#[test]
fn with_a_blocking_driver() {
    survives_every_cut::<1, 4096>(&Blocking);
    survives_every_cut::<32, 128>(&Blocking);
}

#[test]
fn with_slots_of_one_128_kb_sector() {
    survives_every_cut::<32, { 128 * 1024 }>(&Blocking);
}

#[test]
fn with_an_async_driver() {
    survives_every_cut::<4, 4096>(&Async);
    survives_every_cut::<8, { 16 * 1024 }>(&Async);
}

#[test]
fn in_c() {
    for mapped in [false, true] {
        survives_every_cut::<256, 4096>(&C { mapped });
        survives_every_cut::<32, { 16 * 1024 }>(&C { mapped });
    }
}

/// The next update must go where the unreadable record is, or a second cut could leave two.
#[test]
fn two_cuts_in_a_row_on_a_flash_with_ecc() {
    let ([.., small], mut chip) = (files(), Chip::<16, 4096>::new());
    let install = |chip: &mut Chip<16, 4096>| Blocking.install(chip, &small);
    let is_torn =
        |chip: &Chip<16, 4096>| chip.cut.is_some_and(|(_, tear)| tear == Tear::Unreadable);
    for old in [None, Some(small.clone())] {
        for mut once in chip.cuts(true, install).filter(is_torn) {
            once.cut = None;
            for mut twice in once.cuts(true, install).filter(is_torn) {
                assert!(twice.boot(&Blocking) == old);
            }
        }
        install(&mut chip).unwrap();
    }
}
