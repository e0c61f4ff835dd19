//! How far an update came before the power failed, found from the flash alone.
//!
//! The sector after the one being written is always erased already, so the file ends at the first
//! blank page. The page before that may be torn, so its sector is taken again. A page of the file
//! that happens to look blank only makes an update go back further, and a commit checks the whole.

use pocketrec_formats::Head;

use super::geometry::{Geometry, PAGE};
use super::state::Reader;
use crate::model::read_head;
use crate::{Source, Stamp};

/// The head of the file at `address`, if that has this stamp.
pub fn head(flash: &mut impl Reader, slots: &Geometry, address: u32, stamp: Stamp) -> Option<Head> {
    let head = read_head(&mut flash.source(address, slots.room())).ok();
    head.filter(|head| head.checksum == stamp.0)
}

/// How many bytes of the file with this stamp lie whole at `address`. They end where a sector and a
/// page do.
pub fn whole_bytes(flash: &mut impl Reader, slots: &Geometry, address: u32, stamp: Stamp) -> u32 {
    let Some(Head { length, .. }) = head(flash, slots, address, stamp) else { return 0 };
    let (mut source, mut written, mut whole) = (flash.source(address, slots.room()), 0, 0);
    while written < length {
        let page = source.read(written, PAGE.min((length - written) as usize));
        if !page.is_ok_and(|page| page.iter().any(|&byte| byte != u8::MAX)) {
            return whole;
        }
        if (address + written).is_multiple_of(slots.sector_bytes) {
            whole = written;
        }
        written += PAGE as u32;
    }
    // A commit may have begun to write the record, which only erasing its sector can undo.
    if slots.shares_a_sector() { 0 } else { whole }
}
