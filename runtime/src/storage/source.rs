//! Where a model's bytes come from.

use crate::Error;
use crate::error::{Fault, MALFORMED};

/// The kinds of work that a query's time goes on.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Sixteen multiply-adds with weights.
    Group,
    /// A row that is multiplied by itself, not as one of a run.
    LoneRow,
    /// A row that is added to a sum, apart from its groups.
    AddedRow,
    /// An entry of the history that is looked at.
    Entry,
    /// A number that a layer takes in or gives out, or that is unpacked for one.
    Number,
    /// A block whose rows' ceilings are compared with the score to beat.
    Block,
    /// A node of the index whose best rows are kept.
    Node,
    /// A block that the walk considers by itself.
    Stop,
    /// An item whose score is finished.
    Item,
    /// An item that is offered to the list.
    Offer,
    /// A link, or as much work in finding or applying links.
    Link,
}

/// A model's bytes: any `&[u8]`, which is borrowed at no cost, or [`External`](crate::External)
/// storage, which is copied a piece at a time.
pub trait Source {
    /// The longest read that it can serve; at least 256.
    const MAX_READ: usize;

    /// The bytes that it holds, which may run past the model's end.
    fn size(&self) -> usize;

    /// Whether a read is only a borrow, whatever its length. A query then asks for many rows at
    /// once, past `MAX_READ`, and leaves most of them untouched.
    fn is_mapped(&self) -> bool {
        false
    }

    /// Exactly `len` bytes from `offset`.
    fn read(&mut self, offset: u32, len: usize) -> Result<&[u8], Error>;

    /// Says that the next reads will lie within these bytes. A source that can hold them all may
    /// fetch them at once.
    #[inline(always)]
    fn prefetch(&mut self, _offset: u32, _len: usize) -> Result<(), Error> {
        Ok(())
    }

    /// Hears of each piece of a query's work. The trainer's cost model adds them up.
    #[doc(hidden)]
    #[inline(always)]
    fn count(&mut self, _work: Work, _amount: usize) {}
}

impl<T: AsRef<[u8]> + ?Sized> Source for &T {
    const MAX_READ: usize = usize::MAX;

    fn size(&self) -> usize {
        T::as_ref(self).len()
    }

    #[inline(always)]
    fn is_mapped(&self) -> bool {
        true
    }

    #[inline(always)]
    fn read(&mut self, offset: u32, len: usize) -> Result<&[u8], Error> {
        let rest = T::as_ref(self).get(offset as usize..);
        rest.and_then(|rest| rest.get(..len)).ok_or(Error::Storage { offset })
    }
}

/// Lends a source, so that its owner still has it after a failed open.
impl<S: Source> Source for &mut S {
    const MAX_READ: usize = S::MAX_READ;

    fn size(&self) -> usize {
        S::size(self)
    }

    #[inline(always)]
    fn is_mapped(&self) -> bool {
        S::is_mapped(self)
    }

    #[inline(always)]
    fn read(&mut self, offset: u32, len: usize) -> Result<&[u8], Error> {
        S::read(self, offset, len)
    }

    #[inline(always)]
    fn prefetch(&mut self, offset: u32, len: usize) -> Result<(), Error> {
        S::prefetch(self, offset, len)
    }
}

/// The reads that the runtime makes.
pub(crate) trait Records: Source {
    /// [`Source::read`]. Mapped memory cannot fail, so there a bad read comes of a bad file.
    #[inline(always)]
    fn bytes(&mut self, offset: u32, len: usize) -> Result<&[u8], Fault> {
        let fault = if self.is_mapped() { MALFORMED } else { Fault::storage(offset) };
        self.read(offset, len).or(Err(fault))
    }

    #[inline(always)]
    fn record<const N: usize>(&mut self, offset: u32) -> Result<&[u8; N], Fault> {
        self.bytes(offset, N)?.first_chunk().ok_or(MALFORMED)
    }

    /// Calls `apply` on runs of `targets` with as many of the next records from `offset`.
    #[inline(always)]
    fn zip_runs<T, const N: usize>(
        &mut self,
        mut offset: u32,
        mut targets: &mut [T],
        mut apply: impl FnMut(&mut [T], &[[u8; N]]),
    ) -> Result<(), Fault> {
        loop {
            // In mapped flash this is all of them, and the loop compiles away.
            let most = if Self::MAX_READ == usize::MAX { usize::MAX } else { Self::MAX_READ / N };
            let run = targets.split_off_mut(..most.min(targets.len())).unwrap_or_default();
            let len = run.len() * N;
            apply(run, self.bytes(offset, len)?.as_chunks().0);
            offset = offset.wrapping_add(len as u32);
            if targets.is_empty() {
                return Ok(());
            }
        }
    }

    /// Calls `apply` on each of `targets` with the next record from `offset`.
    #[inline(always)]
    fn zip_records<T, const N: usize>(
        &mut self,
        offset: u32,
        targets: &mut [T],
        mut apply: impl FnMut(&mut T, &[u8; N]),
    ) -> Result<(), Fault> {
        self.zip_runs(offset, targets, |run, records| {
            run.iter_mut().zip(records).for_each(|(target, record)| apply(target, record));
        })
    }
}

impl<S: Source> Records for S {}
