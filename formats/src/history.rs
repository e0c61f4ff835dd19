//! A saved history: a [`Head`], a count, that many encoded [`Interaction`]s from the oldest on, and
//! then any record of evicted items. Version 1 is the case that uses only the first flag.

use serde::{Deserialize, Serialize};

use crate::packed::unaligned;
use crate::{FileKind, FormatError, Head, MAX_HISTORY, MAX_TEXT};

/// An item that the device's owner had once, in a step of its own: the simplest [`Interaction`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Event<'a> {
    /// The item's id, exactly as in the training log.
    pub id: &'a str,
    /// The owner's rating on the log's scale, if any.
    pub rating: Option<f32>,
}

impl<'a> From<&'a str> for Event<'a> {
    fn from(id: &'a str) -> Self {
        Self { id, rating: None }
    }
}

impl<'a> From<(&'a str, f32)> for Event<'a> {
    fn from((id, rating): (&'a str, f32)) -> Self {
        Self { id, rating: Some(rating) }
    }
}

/// What the owner did with one item. `Id` is the item's id, or its row in a model.
///
/// Time is counted in *steps*, so a device needs no clock. Things that happen together, such as
/// the items of one basket, share a step.
///
/// ```
/// use pocketrec_formats::history::Interaction;
///
/// let basket = [Interaction::had("milk").times(2), Interaction::had("tea").in_same_step()];
/// assert_eq!(basket.map(|item| (item.count, item.steps)), [(2, 1), (1, 0)]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Interaction<Id> {
    /// Which item.
    pub id: Id,
    /// The owner's rating on the training log's scale, if any.
    pub rating: Option<f32>,
    /// Whether the owner asked not to be offered it. This overrides a rating.
    pub not_interested: bool,
    /// How many times it was had, such as a number of plays. 0 for an opinion alone.
    pub count: u16,
    /// The steps since the interaction before: 0 for the same step, 1 for the next.
    pub steps: u8,
}

impl<Id> Interaction<Id> {
    /// The owner had the item once, in a new step.
    pub const fn had(id: Id) -> Self {
        Self { id, rating: None, not_interested: false, count: 1, steps: 1 }
    }

    /// The owner rated the item, in a new step. This does not count as having it again.
    pub const fn rated(id: Id, rating: f32) -> Self {
        Self { id, rating: Some(rating), not_interested: false, count: 0, steps: 1 }
    }

    /// The owner does not want the item, or others like it. No step passes.
    pub const fn not_interested(id: Id) -> Self {
        Self { id, rating: None, not_interested: true, count: 0, steps: 0 }
    }

    /// The same, had `count` times.
    pub fn times(self, count: u16) -> Self {
        Self { count, ..self }
    }

    /// The same, in one step with the interaction before.
    pub fn in_same_step(self) -> Self {
        Self { steps: 0, ..self }
    }

    /// The same, with the item named in another way.
    pub fn with_id<Other>(&self, id: Other) -> Interaction<Other> {
        let &Self { rating, not_interested, count, steps, .. } = self;
        Interaction { id, rating, not_interested, count, steps }
    }
}

impl<'a, T: Into<Event<'a>>> From<T> for Interaction<&'a str> {
    fn from(event: T) -> Self {
        let Event { id, rating } = event.into();
        Self { rating, ..Self::had(id) }
    }
}

/// Compares what an event has: the id and the rating.
impl PartialEq<Event<'_>> for Interaction<&str> {
    fn eq(&self, event: &Event<'_>) -> bool {
        (self.id, self.rating) == (event.id, event.rating)
    }
}

// An entry is its id, a byte of these flags, and then the fields that they announce.
const HAS_RATING: u8 = 1;
const HAS_COUNT: u8 = 2;
const HAS_STEPS: u8 = 4;
const NOT_INTERESTED: u8 = 8;

/// The most bytes that an entry with an id of `id_bytes` takes.
pub const fn max_entry_bytes(id_bytes: usize) -> usize {
    id_bytes.saturating_add(if id_bytes < 128 { 9 } else { 10 })
}

/// The bytes before an entry's flags.
pub const fn id_field_bytes(id_bytes: usize) -> usize {
    id_bytes + 1 + (id_bytes >> 7)
}

/// Splits the entry at the start of `bytes` into its id and its other fields, and moves past it.
#[inline(always)]
pub fn split_entry<'a>(bytes: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    // A length of 128 to 255 takes two bytes, of which the first is still the length.
    let len = usize::from(*bytes.first()?);
    let (id, rest) = bytes.get(1 + (len >> 7)..)?.split_at_checked(len)?;
    let flags = usize::from(*rest.first()?);
    // Each hexadecimal digit is the length for one value of the three lowest flags.
    let (fields, rest) = rest.split_at_checked(0x8462_7351 >> (flags % 8 * 4) & 0xF)?;
    *bytes = rest;
    Some((id, fields))
}

impl Interaction<()> {
    /// Decodes the fields that [`split_entry`] gave.
    #[inline]
    pub fn from_fields(mut fields: &[u8]) -> Self {
        let flags = fields.split_off_first().copied().unwrap_or(0);
        let mut field = |flag: u8, len: usize| {
            if flags & flag == 0 { &[] } else { fields.split_off(..len).unwrap_or_default() }
        };
        Self {
            id: (),
            rating: field(HAS_RATING, 4).first_chunk().map(unaligned).map(f32::from_le_bytes),
            not_interested: flags & NOT_INTERESTED != 0,
            count: field(HAS_COUNT, 2).first_chunk().map(unaligned).map_or(1, u16::from_le_bytes),
            steps: field(HAS_STEPS, 1).first().copied().unwrap_or(1),
        }
    }
}

impl<Id> Interaction<Id> {
    /// The encoded fields that follow the id: the first so many of these bytes.
    pub fn fields(&self) -> ([u8; 8], usize) {
        let (mut bytes, mut len) = (u64::from(self.not_interested) * u64::from(NOT_INTERESTED), 1);
        let mut append = |flag: u8, value: u32, size: usize| {
            bytes |= u64::from(flag) | u64::from(value) << (8 * len);
            len += size;
        };
        if let Some(rating) = self.rating {
            append(HAS_RATING, rating.to_bits(), 4);
        }
        if self.count != 1 {
            append(HAS_COUNT, self.count.into(), 2);
        }
        if self.steps != 1 {
            append(HAS_STEPS, self.steps.into(), 1);
        }
        (bytes.to_le_bytes(), len)
    }
}

impl<'a> Interaction<&'a str> {
    /// The bytes that it takes in a history.
    pub fn bytes(&self) -> usize {
        id_field_bytes(self.id.len()) + self.fields().1
    }

    /// Whether the format allows its id and rating.
    pub fn is_possible(&self) -> bool {
        (1..=MAX_TEXT).contains(&self.id.len()) && self.rating.is_none_or(f32::is_finite)
    }

    /// Decodes the entry at the start of `bytes`, and moves past it.
    #[inline]
    pub fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let (id, fields) = split_entry(bytes)?;
        Some(Interaction::from_fields(fields).with_id(core::str::from_utf8(id).ok()?))
    }

    /// Its encoding, if it is possible.
    pub fn encoded(&self) -> impl Iterator<Item = u8> {
        let (fields, len) = self.fields();
        varint(self.id.len()).chain(self.id.bytes()).chain(fields.into_iter().take(len))
    }
}

/// A length as postcard writes it: seven bits a byte, lowest first. Its own encoder links a panic
/// when optimised for size.
fn varint(length: usize) -> impl Iterator<Item = u8> {
    let rests = core::iter::successors(Some(length), |&rest| (rest > 0x7F).then_some(rest >> 7));
    rests.map(|rest| rest as u8 & 0x7F | u8::from(rest > 0x7F) << 7)
}

/// The most bytes that a record adds to its contents.
pub const OVERHEAD: usize = Head::BYTES + 3;

/// What a saved history holds.
#[derive(Clone, Copy, Debug)]
pub struct Contents<'a> {
    /// How many entries there are.
    pub count: usize,
    /// The encoded entries.
    pub entries: &'a [u8],
    /// The record of evicted items, or nothing.
    pub seen: &'a [u8],
}

impl<'a> Contents<'a> {
    /// Checks a saved history.
    pub fn open(record: &'a [u8]) -> Result<Self, FormatError> {
        let list = Head::open(FileKind::History, record)?;
        let (count, body) =
            postcard::take_from_bytes::<u32>(list).map_err(|_| FormatError::Malformed)?;
        Self::split(count, body)
    }

    /// Checks `count` entries at the start of `body`. The rest is the record of evicted items.
    pub fn split(count: u32, body: &'a [u8]) -> Result<Self, FormatError> {
        let mut seen = body;
        let sound = count as usize <= MAX_HISTORY
            && (0..count).all(|_| {
                let mut stored = seen.iter();
                // Each entry has one encoding, so an unknown flag or a padded length is refused.
                Interaction::take(&mut seen).is_some_and(|entry| {
                    entry.is_possible() && entry.encoded().all(|byte| stored.next() == Some(&byte))
                })
            });
        let entries = body.get(..body.len() - seen.len()).filter(|_| sound);
        Ok(Self { count: count as usize, entries: entries.ok_or(FormatError::Malformed)?, seen })
    }

    /// Writes a saved history at the start of `out`, unless that is too short.
    pub fn seal<'out>(&self, out: &'out mut [u8]) -> Option<&'out [u8]> {
        let Self { count, entries, seen } = *self;
        let len = Head::BYTES + varint(count).count() + entries.len() + seen.len();
        let record = out.get_mut(..len)?;
        let body = varint(count).chain(entries.iter().chain(seen).copied());
        record.iter_mut().skip(Head::BYTES).zip(body).for_each(|(to, from)| *to = from);
        Head::seal(FileKind::History, record).ok()?;
        Some(record)
    }
}
