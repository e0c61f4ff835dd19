//! An owner's saved state, and the changes that a store appends to it.
//!
//! The state is a [`Head`], the [`Summary`], its [`Mark`]s, the history's entries as in
//! [`history`](crate::history), and the record of evicted items. Numbers are little-endian.

use crate::history::{Contents, Interaction};
use crate::packed::unaligned;
use crate::{FileKind, FormatError, Head};

/// How many kinds of shelf have counts.
pub const SHELVES: usize = 6;

/// How many items a shelf has shown, and how many of those the owner then had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Counts {
    /// An item counts once for each day on which it is shown, or without a clock for each visit.
    pub shown: u32,
    /// The items that were had while they were last on this shelf, or a day or visit later.
    pub taken: u32,
}

/// The numbers at the start of a state: a `u32` each, in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// The checksum of the model whose rows the marks hold.
    pub stamp: u32,
    /// The day of the last visit, or 0.
    pub day: u32,
    /// The rounds since the last interaction. A round is a day, or without a clock a visit.
    pub idle_rounds: u32,
    /// How many marks follow.
    pub marks: u32,
    /// How many entries the history has.
    pub entries: u32,
    /// Their length.
    pub entry_bytes: u32,
    /// The length of the record of evicted items.
    pub seen_bytes: u32,
    /// For you, because, series, again, new and basket.
    pub counts: [Counts; SHELVES],
}

impl Summary {
    /// Its size in a file.
    pub const BYTES: usize = 4 * (7 + 2 * SHELVES);

    fn words(&mut self) -> impl Iterator<Item = &mut u32> {
        let Self { stamp, day, idle_rounds, marks, entries, entry_bytes, seen_bytes, counts } =
            self;
        let counts = counts.iter_mut().flat_map(|Counts { shown, taken }| [shown, taken]);
        [stamp, day, idle_rounds, marks, entries, entry_bytes, seen_bytes].into_iter().chain(counts)
    }

    /// Reads one.
    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        let mut summary = Self::default();
        for (word, bytes) in summary.words().zip(bytes.as_chunks().0) {
            *word = u32::from_le_bytes(unaligned(bytes));
        }
        summary
    }

    /// Its encoding.
    pub fn to_bytes(mut self) -> [u8; Self::BYTES] {
        let mut all = [0; Self::BYTES];
        for (word, bytes) in self.words().zip(all.as_chunks_mut().0) {
            *bytes = word.to_le_bytes();
        }
        all
    }

    /// The length of the whole state, head included.
    pub fn file_bytes(&self) -> u64 {
        let marks = u64::from(self.marks) * Mark::BYTES as u64;
        let history = u64::from(self.entry_bytes) + u64::from(self.seen_bytes);
        (Head::BYTES + Self::BYTES) as u64 + marks + history
    }
}

/// What is remembered of an item that was shown. A state's marks are in rising order of row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    /// Its row in the model that [`Summary::stamp`] names: 3 bytes.
    pub row: u32,
    /// The rounds since it was last shown: 1 byte.
    pub age: u8,
    /// A hash of its id, by which it is found in the next model: 3 bytes.
    pub key: u32,
    /// The last shelf that showed it: the lowest 3 bits of the last byte.
    pub shelf: u8,
    /// The rounds in which it was shown since it was last taken or rested: the next 3 bits.
    pub showings: u8,
    /// Whether a first page held it in the round when it was last shown: the next bit.
    pub first_page: bool,
    /// Whether a page of the latest visit holds it: the highest bit.
    pub this_visit: bool,
}

impl Mark {
    /// Its size in a file.
    pub const BYTES: usize = 8;
    /// The bits of a hash that a key keeps.
    pub const KEY_MASK: u32 = (1 << 24) - 1;

    /// Reads one from its bytes, taken as two words of this processor.
    #[inline(always)]
    pub fn from_words(&[first, second]: &[u32; 2]) -> Self {
        let (first, second) = (u32::from_le(first), u32::from_le(second));
        Self {
            row: first & Self::KEY_MASK,
            age: (first >> 24) as u8,
            key: second & Self::KEY_MASK,
            shelf: (second >> 24 & 7) as u8,
            showings: (second >> 27 & 7) as u8,
            first_page: second >> 30 & 1 != 0,
            this_visit: second >> 31 != 0,
        }
    }

    /// Its encoding.
    #[inline(always)]
    pub fn to_words(self) -> [u32; 2] {
        let pages = u8::from(self.first_page) << 6 | u8::from(self.this_visit) << 7;
        let flags = self.shelf & 7 | (self.showings & 7) << 3 | pages;
        let first = self.row | u32::from(self.age) << 24;
        [first.to_le(), (self.key | u32::from(flags) << 24).to_le()]
    }
}

/// One change to a state. Its first byte says which.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change<'a> {
    /// 0, and an entry as in a history.
    Recorded(Interaction<&'a str>),
    /// A visit to the home screen begins: 1 without a clock, or else 2 and the day as a `u32`.
    Visit {
        /// 0 without a clock.
        day: u32,
    },
    /// 128 + the shelf + 8 on a first page + 16 with a key. Then the row and any key, in 3 bytes each.
    Shown {
        /// As in [`Mark`].
        shelf: u8,
        /// As in [`Mark`].
        first_page: bool,
        /// As in [`Mark`].
        row: u32,
        /// Only if the item has no mark yet.
        key: Option<u32>,
    },
    /// 3: the history and the marks are cleared, and the counts stay.
    Cleared,
}

impl<'a> Change<'a> {
    /// Decodes the change at the start of `bytes`, and moves past it.
    pub fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let tag = *bytes.split_off_first()?;
        let mut number = |len| {
            let number = bytes.split_off(..len)?;
            Some(number.iter().rfold(0, |number, &byte| number << 8 | u32::from(byte)))
        };
        Some(match tag {
            0 => Self::Recorded(Interaction::take(bytes)?),
            1 => Self::Visit { day: 0 },
            2 => Self::Visit { day: number(4)? },
            3 => Self::Cleared,
            128..160 => Self::Shown {
                shelf: tag & 7,
                first_page: tag & 8 != 0,
                row: number(3)?,
                key: if tag & 16 != 0 { Some(number(3)?) } else { None },
            },
            _ => return None,
        })
    }

    /// Writes it at the start of `out` and returns its length, unless `out` is too short.
    pub fn write(&self, out: &mut [u8]) -> Option<usize> {
        let (tag, mut numbers, len) = match *self {
            Self::Recorded(entry) => (0, 0, entry.bytes()),
            Self::Visit { day: 0 } => (1, 0, 0),
            Self::Visit { day } => (2, day.into(), 4),
            Self::Cleared => (3, 0, 0),
            Self::Shown { shelf, first_page, row, key } => (
                128 | shelf & 7 | u8::from(first_page) << 3 | u8::from(key.is_some()) << 4,
                u64::from(row) | u64::from(key.unwrap_or(0)) << 24,
                if key.is_some() { 6 } else { 3 },
            ),
        };
        let (first, rest) = out.get_mut(..=len)?.split_first_mut()?;
        *first = tag;
        if let Self::Recorded(entry) = self {
            rest.iter_mut().zip(entry.encoded()).for_each(|(to, from)| *to = from);
        } else {
            rest.iter_mut().for_each(|to| (*to, numbers) = (numbers as u8, numbers >> 8));
        }
        Some(1 + len)
    }
}

/// What a saved state holds.
#[derive(Clone, Copy, Debug)]
pub struct Saved<'a> {
    /// Its numbers.
    pub summary: Summary,
    /// Its encoded marks.
    pub marks: &'a [u8],
    /// Its history.
    pub history: Contents<'a>,
}

impl<'a> Saved<'a> {
    /// Whether the bytes start as a saved state or a saved history does.
    pub fn is_recognised(bytes: &[u8]) -> bool {
        [FileKind::Owner, FileKind::History].iter().any(|kind| starts_as(*kind, bytes))
    }

    /// Checks a saved state. A saved history of any version is a state in which nothing was shown.
    pub fn open(bytes: &'a [u8]) -> Result<Self, FormatError> {
        if starts_as(FileKind::History, bytes) {
            let history = Contents::open(bytes)?;
            let summary = Summary {
                entries: history.count as u32,
                entry_bytes: history.entries.len() as u32,
                seen_bytes: history.seen.len() as u32,
                ..Summary::default()
            };
            return Ok(Self { summary, marks: &[], history });
        }
        let body = Head::open(FileKind::Owner, bytes)?;
        let (summary, rest) = body.split_first_chunk().ok_or(FormatError::Malformed)?;
        let summary = Summary::from_bytes(summary);
        if summary.file_bytes() != (Head::BYTES + body.len()) as u64 {
            return Err(FormatError::Malformed);
        }
        let marks = rest.split_at_checked(summary.marks as usize * Mark::BYTES);
        let (marks, rest) = marks.ok_or(FormatError::Malformed)?;
        let history = Contents::split(summary.entries, rest)?;
        if history.entries.len() != summary.entry_bytes as usize {
            return Err(FormatError::Malformed);
        }
        Ok(Self { summary, marks, history })
    }

    /// What the owner did, oldest first, with each item once.
    pub fn events(&self) -> impl Iterator<Item = Interaction<&'a str>> + use<'a> {
        let mut rest = self.history.entries;
        core::iter::from_fn(move || Interaction::take(&mut rest))
    }
}

fn starts_as(kind: FileKind, bytes: &[u8]) -> bool {
    bytes.iter().take(4).eq(kind.magic().as_bytes())
}
