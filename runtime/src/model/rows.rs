//! Runs the kernels over weights in storage, in pieces where the storage needs that.

use pocketrec_formats::packed::{GROUP, Record};
use pocketrec_formats::{Bits, MAX_WIDTH, Section};

use crate::error::{Fault, MALFORMED};
pub use crate::kernels::RowTable;
use crate::kernels::{Group, Kernel, WholeTable};
use crate::storage::Records;
use crate::{Model, Source, Work};

/// The `start` that makes a kernel's sum over stored weights equal the sum over true ones.
#[inline(never)]
pub fn correction(bits: Bits, query: &[Group]) -> i32 {
    // Spelled out, since a build for size does not unroll loops.
    let eight = |values: &[i16; 8]| {
        let [a, b, c, d, e, f, g, h] = *values;
        let pair = |a: i16, b: i16| i32::from(a) + i32::from(b);
        pair(a, b) + pair(c, d) + pair(e, f) + pair(g, h)
    };
    let total: i32 = query.as_flattened().as_chunks().0.iter().map(eight).sum();
    total.wrapping_mul(-bits.zero())
}

impl<S: Source> Model<S> {
    #[inline(never)]
    pub(crate) fn table(&self, section: Section, groups: u8) -> RowTable {
        let tails_after = (self.layout.version() == 1).then(|| self.shape().blocks());
        RowTable::new(self.layout.span(section).start, self.bits(), groups, tails_after)
    }

    pub(crate) fn item_table(&self) -> RowTable {
        self.table(Section::ItemRows, self.shape().groups)
    }

    #[inline(always)]
    pub(crate) fn row_record(&mut self, table: &RowTable, row: u32) -> Result<Record, Fault> {
        Ok(Record::from_bytes(self.source.record(table.record(row))?))
    }

    /// [`Source::prefetch`], which stops at the file's end.
    #[inline(always)]
    pub(crate) fn prefetch(&mut self, at: u32, len: u32) -> Result<(), Fault> {
        let len = len.min(self.file_bytes().saturating_sub(at));
        self.source.prefetch(at, len as usize).or(Err(Fault::storage(at)))
    }

    /// A table and its bytes. Only for a mapped source.
    #[inline(always)]
    pub(crate) fn whole(&mut self, table: &RowTable) -> Result<WholeTable<'_>, Fault> {
        let (bits, rows, len) = (self.bits(), self.items(), self.file_bytes());
        Ok(WholeTable { bits, table: *table, rows, file: self.source.bytes(0, len as usize)? })
    }

    /// [`Kernel::dot`] over the weights at `at`.
    #[inline(always)]
    pub(crate) fn dot(
        &mut self,
        bits: Bits,
        at: u32,
        query: &[Group],
        start: i32,
    ) -> Result<i32, Fault> {
        let len = query.len() * bits.group_bytes();
        self.source.count(Work::LoneRow, 1);
        if len <= S::MAX_READ {
            self.source.count(Work::Group, query.len());
            return Ok(self.kernel.dot(bits, self.source.bytes(at, len)?, query, start));
        }
        let mut sum = 0;
        self.dots(bits, at, query, start, core::slice::from_mut(&mut sum))?;
        Ok(sum)
    }

    /// [`Kernel::dots`] over the rows at `at`.
    #[inline(always)]
    pub(crate) fn dots(
        &mut self,
        bits: Bits,
        mut at: u32,
        query: &[Group],
        start: i32,
        sums: &mut [i32],
    ) -> Result<(), Fault> {
        let row_bytes = query.len() * bits.group_bytes();
        self.source.count(Work::Group, query.len() * sums.len());
        if row_bytes * sums.len() <= S::MAX_READ || self.source.is_mapped() {
            let rows = self.source.bytes(at, row_bytes * sums.len())?;
            self.kernel.dots(bits, rows, query, start, sums);
            return Ok(());
        }
        self.prefetch(at, (row_bytes * sums.len()) as u32)?;
        // Several whole rows a read, or else one row over several reads.
        for sums in sums.chunks_mut((S::MAX_READ / row_bytes.max(1)).max(1)) {
            let mut start = start;
            for part in query.chunks(S::MAX_READ / GROUP) {
                let len = sums.len() * part.len() * bits.group_bytes();
                self.kernel.dots(bits, self.source.bytes(at, len)?, part, start, sums);
                start = sums.first().copied().unwrap_or(0);
                at = at.wrapping_add(len as u32);
            }
        }
        Ok(())
    }

    /// [`Kernel::add_row`] over a row's front and tail, which leaves each sum
    /// `factor × bits.zero()` too high.
    #[inline(always)]
    pub(crate) fn add_row(
        &mut self,
        table: &RowTable,
        row: u32,
        factor: i16,
        sums: &mut [i32],
    ) -> Result<(), Fault> {
        let (bits, group) = (self.bits(), self.bits().group_bytes());
        let (front, tail) = sums.as_chunks_mut().0.split_at_mut_checked(1).ok_or(MALFORMED)?;
        let at = table.front(bits, row);
        self.kernel.add_row(bits, self.source.bytes(at, group)?, factor, front);
        let (mut at, mut tail) = (table.tail(row), tail);
        while !tail.is_empty() {
            // In mapped flash this is the whole tail, and the loop compiles away.
            let groups = if S::MAX_READ < MAX_WIDTH { S::MAX_READ / GROUP } else { tail.len() };
            let part = tail.split_off_mut(..groups.min(tail.len())).unwrap_or_default();
            let len = part.len() * group;
            self.kernel.add_row(bits, self.source.bytes(at, len)?, factor, part);
            at += len as u32;
        }
        Ok(())
    }

    /// Sets `values` to an item's true weights times `factor`.
    pub(crate) fn unpack_item(
        &mut self,
        row: u32,
        factor: i16,
        values: &mut [i32],
    ) -> Result<(), Fault> {
        // Four at a time, since a build for size does not unroll loops.
        values.as_chunks_mut().0.fill([-self.bits().zero() * i32::from(factor); 4]);
        self.add_row(&self.item_table(), row, factor, values)
    }
}
