//! A flash that 0.1.0's `Slots` wrote still boots, rolls back and takes updates.

use crate::Release;
use crate::chip::Chip;
use pocketrec_runtime::{Model, Slots};

#[test]
fn stored_slots_boot_roll_back_and_take_updates() {
    let (release, scratch) = (Release::unpack(), &mut [0; 4096]);
    let slots = || Slots::new(Chip::holding(release.read("slots.flash")), 0, 12 * 1024).unwrap();
    let assert_boots = |slots: &mut Slots<Chip<4, 4096>>, name: &str| {
        let (file, slot) = (release.read(name), slots.active().unwrap().unwrap());
        assert!(slots.flash().bytes[slot.address as usize..].starts_with(&file), "{name}");
        assert_eq!(slots.open().unwrap().stamp(), Model::open(&file).unwrap().stamp());
    };

    let mut rolled_back = slots();
    assert_boots(&mut rolled_back, "autorec-item.pocketrec");
    rolled_back.roll_back(scratch, || {}).unwrap();
    assert_boots(&mut rolled_back, "cdae-rated.pocketrec");

    let mut updated = slots();
    updated.begin().unwrap();
    updated.write(&release.read("mafl.pocketrec")).unwrap();
    assert_boots(&mut updated, "autorec-item.pocketrec");
    updated.commit(scratch, || {}).unwrap();
    assert_boots(&mut updated, "mafl.pocketrec");
    updated.roll_back(scratch, || {}).unwrap();
    assert_boots(&mut updated, "autorec-item.pocketrec");
}
