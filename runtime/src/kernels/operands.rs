//! What the kernels take and give. Assembly reads the `repr(C)` types by their layout.

use pocketrec_formats::Bits;
use pocketrec_formats::packed::{BLOCK, Bound, GROUP, Record, fronts_bytes};

/// Sixteen numbers of a query.
pub type Group = [i16; GROUP];

/// Sixteen running sums.
pub type Sums = [i32; GROUP];

/// A sum for each row of a block.
pub type BlockSums = [i32; BLOCK];

/// A block's records as they lie in the file.
pub type BlockRecords = [u8; BLOCK * Record::BYTES];

/// What one query multiplies a record's fields by.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Terms {
    /// For the bias: 1 to 4,096.
    pub bias: i32,
    /// For the tail norm.
    pub tail: i32,
}

impl Terms {
    /// A row's score from the sum over all its weights.
    #[inline(always)]
    pub fn score(&self, record: Record, sum: i32) -> i32 {
        let bias = i32::from(record.bias).wrapping_mul(self.bias);
        sum.wrapping_mul(record.scale.into()).wrapping_add(bias)
    }

    /// The most that a row can score, from the sum over its front: by Cauchy-Schwarz, the tail
    /// adds at most its norm times the query's.
    #[inline(always)]
    pub fn ceiling(&self, record: Record, front_sum: i32) -> i32 {
        self.score(record, front_sum.wrapping_add(self.tail.wrapping_mul(record.tail_norm.into())))
    }
}

/// The record of a block's row.
#[inline(always)]
pub fn record_at(records: &BlockRecords, place: u32) -> Record {
    records.as_chunks().0.get(place as usize).map(Record::from_bytes).unwrap_or_default()
}

/// What turns the sums over a block's fronts into scores.
#[derive(Clone, Copy, Debug)]
pub struct Tails<'a> {
    /// The query, but for its first group.
    pub query: &'a [Group],
    /// What the sums over that start from, which is 0 if it is empty.
    pub start: i32,
    /// The block's tails.
    pub weights: &'a [u8],
    /// Its records.
    pub records: &'a BlockRecords,
    /// [`Terms::bias`]
    pub bias: i32,
    /// The score to beat.
    pub threshold: i32,
    /// The rows whose scores are wanted even if they do not beat it.
    pub lifted: u32,
}

/// What the tests on a block need of a query, besides its front.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Probe {
    /// For the records.
    pub terms: Terms,
    /// For a bound's least and greatest first value: the query's first number in the place that
    /// its sign favours, and 0 in the other.
    pub lead: [i16; 2],
    /// At least the norm of the query's other numbers.
    pub rest_norm: i32,
    /// What the sums over the fronts start from.
    pub start: i32,
}

impl Probe {
    /// The most that any row of a block can score.
    #[inline(always)]
    pub fn ceiling(&self, bound: Bound) -> i32 {
        let [for_least, for_greatest] = self.lead;
        (bound.rest_norm.wrapping_mul(self.rest_norm))
            .wrapping_add(bound.bias.wrapping_mul(self.terms.bias))
            .wrapping_add(i32::from(bound.lead_min) * i32::from(for_least))
            .wrapping_add(i32::from(bound.lead_max) * i32::from(for_greatest))
    }
}

/// Some neighbouring blocks of a row table.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    /// The size of a weight.
    pub bits: Bits,
    /// A bound for each block.
    pub bounds: &'a [[u8; Bound::BYTES]],
    /// The table from the first block on.
    pub blocks: &'a [u8],
    /// From one block's start to the next's.
    pub stride: usize,
}

/// Where a search of a [`Run`] stopped. Both numbers are 0 if it found nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Found {
    /// The rows of that block that passed.
    pub rows: u32,
    /// How many of the run's blocks come after it.
    pub later: u32,
}

/// Where a row table's parts lie in a file.
#[derive(Clone, Copy, Debug)]
pub struct RowTable {
    blocks: u32,
    /// From one block's start to the next's.
    pub stride: u32,
    tails: u32,
    /// The size of one row's tail.
    pub tail_bytes: u32,
    /// What lies between one block's tails and the next's.
    pub(super) tail_gap: u32,
}

impl RowTable {
    /// A table of rows of so many `groups`. Each block holds its own tails, unless they all come
    /// after a number of blocks.
    #[inline]
    pub fn new(start: u32, bits: Bits, groups: u8, tails_after: Option<u32>) -> Self {
        let (fronts, tail_bytes) =
            (fronts_bytes(bits), (u32::from(groups) - 1) * bits.group_bytes() as u32);
        let (stride, tail_gap) = match tails_after {
            Some(_) => (fronts, 0),
            None => (fronts + BLOCK as u32 * tail_bytes, fronts),
        };
        let tails = start + tails_after.unwrap_or(1) * fronts;
        Self { blocks: start, stride, tails, tail_bytes, tail_gap }
    }

    /// A block's start.
    #[inline(always)]
    pub fn records(&self, block: u32) -> u32 {
        self.blocks.wrapping_add(block.wrapping_mul(self.stride))
    }

    /// A block's first front.
    #[inline(always)]
    pub fn fronts(&self, block: u32) -> u32 {
        self.records(block).wrapping_add((BLOCK * Record::BYTES) as u32)
    }

    /// A row's record.
    #[inline(always)]
    pub fn record(&self, row: u32) -> u32 {
        self.records(row / BLOCK as u32).wrapping_add(row % BLOCK as u32 * Record::BYTES as u32)
    }

    /// A row's first group.
    #[inline(always)]
    pub fn front(&self, bits: Bits, row: u32) -> u32 {
        self.fronts(row / BLOCK as u32).wrapping_add(row % BLOCK as u32 * bits.group_bytes() as u32)
    }

    /// A row's other groups.
    #[inline(always)]
    pub fn tail(&self, row: u32) -> u32 {
        let gaps = (row / BLOCK as u32).wrapping_mul(self.tail_gap);
        self.tails.wrapping_add(row.wrapping_mul(self.tail_bytes)).wrapping_add(gaps)
    }
}

/// A row table in mapped memory.
#[derive(Clone, Copy, Debug)]
pub struct WholeTable<'a> {
    /// The size of a weight.
    pub bits: Bits,
    /// Where its parts lie.
    pub table: RowTable,
    /// How many rows it has.
    pub rows: u32,
    /// The file that it is in.
    pub file: &'a [u8],
}

impl<'a> WholeTable<'a> {
    /// The file from a row's front on, and from its tail on.
    #[inline(always)]
    pub(super) fn row(&self, row: u32) -> (&'a [u8], &'a [u8]) {
        (self.from(self.table.front(self.bits, row)), self.from(self.table.tail(row)))
    }

    #[inline(always)]
    fn from(&self, offset: u32) -> &'a [u8] {
        self.file.get(offset as usize..).unwrap_or_default()
    }
}

/// A row, and what to multiply its weights by.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Pick {
    pub(crate) row: u32,
    /// Within an `i16`, but a word so that one load fetches both fields.
    pub(crate) factor: i32,
}

impl Pick {
    /// Picks `row`.
    pub fn new(row: u32, factor: i16) -> Self {
        Self { row, factor: factor.into() }
    }

    /// Two rows at a time, with their factors in the halves of a word. An odd one out is paired
    /// with itself at a factor of 0.
    #[allow(dead_code, reason = "only kernels that multiply pairs of halfwords need it")]
    #[inline(always)]
    pub(super) fn in_pairs(mut picks: &[Self]) -> impl Iterator<Item = ([u32; 2], i32)> {
        core::iter::from_fn(move || {
            let first = *picks.split_off_first()?;
            let second = picks.split_off_first().copied().unwrap_or(Self { factor: 0, ..first });
            Some(([first.row, second.row], first.factor & 0xFFFF | second.factor << 16))
        })
    }
}
