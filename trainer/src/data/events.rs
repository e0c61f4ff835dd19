//! Who had what, in a form that the parts of one dataset can share.

use std::sync::Arc;

use crate::numeric::Sparse;

/// `[users, items]`: the start of each row of a matrix, which may be all of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Events {
    whole: Arc<Sparse>,
    /// `[users]`
    lengths: Vec<u32>,
    /// Their sum.
    len: usize,
}

impl From<Sparse> for Events {
    fn from(whole: Sparse) -> Self {
        let lengths = (0..whole.rows()).map(|user| whole.span(user).len() as u32).collect();
        Self { lengths, len: whole.len(), whole: whole.into() }
    }
}

impl Events {
    /// Only the first `kept(user)` of each user's events, which are not copied.
    pub(super) fn shortened(&self, kept: impl Fn(usize) -> usize) -> Self {
        let length = |user| self.row(user).len().min(kept(user)) as u32;
        let lengths: Vec<_> = (0..self.rows()).map(length).collect();
        let len = lengths.iter().map(|&length| length as usize).sum();
        Self { whole: self.whole.clone(), lengths, len }
    }

    /// How many users there are.
    pub fn rows(&self) -> usize {
        self.lengths.len()
    }

    /// How many events there are.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// One user's items, rising.
    pub fn row(&self, user: usize) -> &[u32] {
        &self.whole.row(user)[..self.lengths[user] as usize]
    }

    /// The same, each with its rating.
    pub fn entries(&self, user: usize) -> impl ExactSizeIterator<Item = (u32, f32)> + Clone {
        self.whole.entries(user).take(self.lengths[user] as usize)
    }

    /// `[items]`: how many of each one's events have a rating that passes the test.
    pub fn count_by_column(&self, counts: impl Fn(f32) -> bool) -> Vec<u32> {
        let mut totals = vec![0; self.whole.columns()];
        for (item, rating) in (0..self.rows()).flat_map(|user| self.entries(user)) {
            totals[item as usize] += u32::from(counts(rating));
        }
        totals
    }
}
