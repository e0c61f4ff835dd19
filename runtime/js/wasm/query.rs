//! Reading a query's filters and shaping. Ids that the model lacks are skipped.

use core::slice;

use pocketrec_runtime::{Allow, Boost, Boosts, Query, Tags};

use crate::call::Call;
use crate::memory::borrow;
use crate::reply::{OrFail, accepts};

impl Call {
    pub fn query(&mut self) -> Query<'static> {
        if !self.arguments.flag() {
            return Query::default();
        }
        Query {
            tags: Tags { all: self.tags(), any: self.tags(), none: self.tags() },
            allow: self.allow(),
            boosts: self.boosts(),
            repeats: self.arguments.flag(),
            full_scan: self.arguments.flag(),
            novelty: self.arguments.float(),
            most_per_group: self.arguments.word(),
            made_for: Some(self.model.stamp()),
            ..Query::default()
        }
    }

    #[inline(never)]
    fn tags(&mut self) -> u64 {
        (0..self.arguments.word())
            .fold(0, |tags, _| tags | 1u64.wrapping_shl(self.arguments.word()))
    }

    /// `filter`, `only` and `exclude`. As on the command line, the last two make a list of rows.
    fn allow(&mut self) -> Allow<'static> {
        let has_filter = self.arguments.flag();
        let (has_only, has_exclude) = (self.arguments.flag(), self.arguments.flag());
        match (has_only || has_exclude, has_filter) {
            (true, _) => Allow::Rows(self.rows(!has_only, has_filter)),
            (false, true) => Allow::If(&|row| accepts(row)),
            (false, false) => Allow::All,
        }
    }

    /// In rising order: all the rows or those of a list of ids, less those of a second list and any
    /// that the query's filter refuses.
    fn rows(&mut self, all: bool, filtered: bool) -> &'static [u32] {
        // Each row's flag, until the rows themselves take their place.
        let places = borrow::<u32>(self.model.items() as usize);
        places.fill(all.into());
        for flag in [1, 0] {
            for _ in 0..self.arguments.word() {
                if let Some(place) = self.row().and_then(|row| places.get_mut(row as usize)) {
                    *place = flag;
                }
            }
        }
        let mut len = 0;
        for row in 0..places.len() {
            if places[row] == 1 && (!filtered || accepts(row as u32)) {
                (places[len], len) = (row as u32, len + 1);
            }
        }
        &places[..len]
    }

    fn boosts(&mut self) -> &'static [Boost] {
        let (boosted, ignored) = (self.arguments.count(), self.arguments.count());
        let words = borrow::<[u32; 3]>(boosted + ignored);
        const { assert!(size_of::<Boost>() == size_of::<[u32; 3]>()) };
        // SAFETY: a `Boost` is three plain numbers of four bytes each.
        let room: &mut [Boost] =
            unsafe { slice::from_raw_parts_mut(words.as_mut_ptr().cast(), words.len()) };
        let mut boosts = Boosts::new(&mut *room);
        for _ in 0..boosted {
            if let (Some(row), amount) = (self.row(), self.arguments.float()) {
                boosts.set(row, amount).or_fail();
            }
        }
        for _ in 0..ignored {
            if let Some(row) = self.row() {
                boosts.ignored(row).or_fail();
            }
        }
        let len = boosts.as_slice().len();
        &room[..len]
    }
}
