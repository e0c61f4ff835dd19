//! Loading, saving and erasing a profile, and choosing slots so that they wear evenly.

use pocketrec_formats::history::Contents;
use pocketrec_formats::owner::Summary;
use pocketrec_formats::{Checksum, FileKind, Head};

use super::StoreError;
use super::flash::{Flash, Outcome, Region};
use super::slot::{Header, Held};
use crate::error::MALFORMED;
use crate::owner::saved::Anchor;
use crate::{Error, Owner};

/// A profile that is seldom saved moves once a free slot has been erased so many times more than
/// its own, which then takes its share of the wear.
const WEAR_GAP: u32 = 16;

impl<F: Flash> Region<F> {
    /// See [`Store::load`](super::Store::load).
    pub fn load(&mut self, profile: u32, owner: &mut Owner<'_>) -> Outcome<bool, F> {
        self.has_room_for(owner)?;
        let held = self.newest(profile)?.filter(|(_, header)| header.state_bytes > 0);
        match held {
            Some(held) => self.read_state(held, owner)?,
            None => owner.erase(),
        }
        self.tidy().map(|()| held.is_some())
    }

    /// See [`Store::save`](super::Store::save).
    pub fn save(&mut self, profile: u32, owner: &mut Owner<'_>) -> Outcome<(), F> {
        self.has_room_for(owner)?;
        // After an error the next save starts afresh, in another slot.
        let anchor = owner.journal.anchor.take();
        let saved = self.write_changes(profile, anchor, owner);
        owner.journal.abandon();
        owner.journal.anchor = Some(saved?);
        Ok(())
    }

    /// See [`Store::erase`](super::Store::erase). A header without a state goes first, so that an
    /// erase which is cut short cannot leave part of the profile standing.
    pub fn erase(&mut self, profile: u32) -> Outcome<(), F> {
        self.tidy()?;
        if let Some((_, header)) = self.newest(profile)? {
            let (slot, sequence) = (self.free_slots()?.0.1, header.sequence.wrapping_add(1));
            self.write_header(
                slot,
                Header { sequence, state_bytes: 0, state_checksum: 0, profile },
            )?;
        }
        self.tidy()
    }

    /// See [`Store::next_profile`](super::Store::next_profile).
    pub fn next_profile(&mut self, least: u32) -> Outcome<Option<u32>, F> {
        let mut lowest = None;
        for slot in self.all_slots() {
            if let Some(Header { profile, state_bytes: 1.., .. }) = self.current(slot)?
                && profile >= least
            {
                lowest = Some(profile.min(lowest.unwrap_or(profile)));
            }
        }
        Ok(lowest)
    }

    /// Refuses at once a state that would outgrow its slot only after months.
    fn has_room_for(&self, owner: &Owner<'_>) -> Outcome<(), F> {
        let needed = self.state_at(0).saturating_add(self.padded(owner.saved_bytes));
        if needed <= self.slot_bytes { Ok(()) } else { Err(StoreError::SlotTooSmall { needed }) }
    }

    #[inline(never)]
    fn newest(&mut self, profile: u32) -> Outcome<Option<Held>, F> {
        let mut newest: Option<Held> = None;
        for slot in self.all_slots() {
            if let Some(header) = self.header(slot)?.filter(|header| header.profile == profile)
                && newest.is_none_or(|(_, other)| other.sequence < header.sequence)
            {
                newest = Some((slot, header));
            }
        }
        Ok(newest)
    }

    /// A slot's header, unless it has none or a newer slot has the same profile.
    fn current(&mut self, slot: u32) -> Outcome<Option<Header>, F> {
        let Some(header) = self.header(slot)? else { return Ok(None) };
        Ok(self.newest(header.profile)?.filter(|newest| newest.0 == slot).map(|_| header))
    }

    fn anchor(&mut self, (slot, header): Held, end: u32) -> Outcome<Anchor, F> {
        Ok(Anchor { state: header.state_checksum ^ self.wear(slot)?.unwrap_or(0), slot, end })
    }

    /// Leaves each slot free, or else with a profile's newest state. The header of a profile that
    /// is being erased goes last.
    #[inline(never)]
    fn tidy(&mut self) -> Outcome<(), F> {
        // Each header is read before anything is erased, in case one is from a later release.
        self.newest(0)?;
        for slot in self.all_slots() {
            if self.current(slot)?.is_none() && !self.is_free(slot)? {
                self.free(slot)?;
            }
        }
        for slot in self.all_slots() {
            if self.header(slot)?.is_some_and(|header| header.state_bytes == 0) {
                self.free(slot)?;
            }
        }
        Ok(())
    }

    /// In a tidy store: the wear and address of the least and the most worn free slots, and how many
    /// are free.
    #[allow(clippy::type_complexity, reason = "two pairs and a count")]
    fn free_slots(&mut self) -> Outcome<((u32, u32), (u32, u32), u32), F> {
        let (mut least, mut most, mut count) = ((u32::MAX, u32::MAX), (0, 0), 0);
        for slot in self.all_slots() {
            if let (None, Some(wear)) = (self.header(slot)?, self.wear(slot)?) {
                (least, most, count) = (least.min((wear, slot)), most.max((wear, slot)), count + 1);
            }
        }
        if count > 0 { Ok((least, most, count)) } else { Err(StoreError::Geometry) }
    }

    fn read_state(&mut self, held @ (slot, header): Held, owner: &mut Owner<'_>) -> Outcome<(), F> {
        let (start, mut head, mut summary) = (self.state_at(slot), [0; Head::BYTES], [0; _]);
        let (body, end) = (start + Head::BYTES as u32, start + header.state_bytes);
        let unreadable = Error::Storage { offset: 0 };
        let computed = self.checksum(body..end)?.ok_or(unreadable)?;
        if !(self.read(start, &mut head)? && self.read(body, &mut summary)?) {
            return Err(unreadable.into());
        }
        let head = Head::parse(FileKind::Owner, &head, header.state_bytes as usize);
        head.and_then(|head| head.verify(computed)).map_err(Error::from)?;
        let summary = Summary::from_bytes(&summary);
        if summary.file_bytes() != header.state_bytes.into() {
            return Err(Error::from(MALFORMED).into());
        }
        owner.load(summary, &mut |offset, out| {
            let read = self.read(body + (Summary::BYTES + offset) as u32, out);
            if matches!(read, Ok(true)) { Ok(()) } else { Err(unreadable) }
        })?;
        let checked = Contents::split(summary.entries, owner.history.contents().entries);
        if !checked.is_ok_and(|contents| contents.seen.is_empty()) {
            owner.erase();
            return Err(Error::from(MALFORMED).into());
        }
        let end = self.replay(held, Some(owner))?;
        owner.journal.anchor = Some(self.anchor(held, end)?);
        Ok(())
    }

    fn write_changes(
        &mut self,
        profile: u32,
        anchor: Option<Anchor>,
        owner: &Owner<'_>,
    ) -> Outcome<Anchor, F> {
        if let (Some(anchor), Some(held)) = (anchor, self.newest(profile)?)
            && self.anchor(held, anchor.end)? == anchor
        {
            let changes = owner.journal.changes();
            if changes.is_empty() {
                return Ok(anchor);
            } else if let Some(end) = self.append(anchor.slot, anchor.end, changes)? {
                return Ok(Anchor { end, ..anchor });
            }
        }
        self.write_state(profile, owner)
    }

    #[inline(never)]
    fn write_state(&mut self, profile: u32, owner: &Owner<'_>) -> Outcome<Anchor, F> {
        self.tidy()?;
        self.level_wear(profile)?;
        let (((_, slot), _, free), earlier) = (self.free_slots()?, self.newest(profile)?);
        if earlier.is_none() && free < 2 {
            return Err(StoreError::Full { profiles: self.slots - free });
        }
        let (summary, mut checksum) = (owner.summary(), Checksum::default());
        let encoded = summary.to_bytes();
        let parts @ [numbers, marks, entries, seen] = owner.parts(&encoded);
        parts.iter().for_each(|part| checksum.update(part));
        let header = Header {
            profile,
            sequence: earlier.map_or(0, |(_, header)| header.sequence.wrapping_add(1)),
            state_bytes: summary.file_bytes() as u32,
            state_checksum: checksum.value(),
        };
        let kind = FileKind::Owner;
        let head = [kind.newest_version(), header.state_bytes, header.state_checksum];
        let (magic, head) = (kind.magic().as_bytes(), head.map(u32::to_le_bytes));
        self.write(
            self.state_at(slot),
            &[magic, head.as_flattened(), numbers, marks, entries, seen],
        )?;
        self.write_header(slot, header)?;
        self.tidy()?;
        self.anchor((slot, header), self.first_frame((slot, header)))
    }

    /// Moves one other profile out of a slot that is much less worn than a free one.
    fn level_wear(&mut self, profile: u32) -> Outcome<(), F> {
        let (_, (worst, target), _) = self.free_slots()?;
        for slot in self.all_slots() {
            let is_fresh = self.wear(slot)?.unwrap_or(worst).saturating_add(WEAR_GAP) < worst;
            let Some(header) = self.header(slot)?.filter(|own| is_fresh && own.profile != profile)
            else {
                continue;
            };
            let (start, end) = (self.state_at(slot), self.replay((slot, header), None)?);
            // A state that has become unreadable stays where it is, and troubles no other profile.
            if self.checksum(start..end)?.is_some() {
                self.copy(start..end, self.state_at(target))?;
                let sequence = header.sequence.wrapping_add(1);
                self.write_header(target, Header { sequence, ..header })?;
                return self.tidy();
            }
        }
        Ok(())
    }
}
