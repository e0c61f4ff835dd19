//! What was shown and what was taken, and which items are resting because they were not.
//!
//! Time passes in *rounds*: days, or without a clock, visits to the home screen. An item that is
//! shown in a few rounds and not taken rests until its mark expires or is needed for another item.

use pocketrec_formats::owner::{Change, Counts, Mark, SHELVES};
use pocketrec_formats::packed::BLOCK;

use crate::history::seen::hash;
use crate::{Error, Interaction, Model, Source};

/// The rounds for which a mark lasts after its item was last shown.
pub const LONGEST_REST: u8 = 14;

/// Stands for a row that is not known.
const NO_ROW: u32 = (1 << 24) - 1;

/// A mark as it is saved.
type Stored = [u32; 2];

/// The marks, and the other numbers of a [`Summary`](pocketrec_formats::owner::Summary) that
/// showing items changes.
#[derive(Debug)]
pub struct Marks<'a> {
    /// The first `len` are in use, in rising order of row.
    pub room: &'a mut [Stored],
    pub len: usize,
    pub stamp: u32,
    pub day: u32,
    pub idle_rounds: u32,
    pub counts: [Counts; SHELVES],
}

#[inline(never)]
pub fn key_of(id: &str) -> u32 {
    hash(2, id.as_bytes()) & Mark::KEY_MASK
}

/// Whether it has been shown enough: 2 to 4 times, by its key, so that a page changes by degrees.
#[inline(always)]
fn is_worn_out(mark: &Mark) -> bool {
    mark.age > 0 && u32::from(mark.showings) >= 2 + (((mark.key & 255) * 3) >> 8)
}

#[inline(always)]
fn row_of(stored: &Stored) -> u32 {
    Mark::from_words(stored).row
}

impl<'a> Marks<'a> {
    pub fn new(room: &'a mut [Stored]) -> Self {
        Self { room, len: 0, stamp: 0, day: 0, idle_rounds: 0, counts: Default::default() }
    }

    pub fn erase(&mut self) {
        self.apply(Change::Cleared);
        (self.stamp, self.day, self.counts) = Default::default();
    }

    #[inline(always)]
    pub fn all(&self) -> &[Stored] {
        self.room.get(..self.len).unwrap_or_default()
    }

    /// The place of the first mark from this row on.
    #[inline(never)]
    fn place_of(&self, row: u32) -> usize {
        self.all().partition_point(|stored| row_of(stored) < row)
    }

    pub fn get(&self, row: u32) -> Option<Mark> {
        self.all().get(self.place_of(row)).map(Mark::from_words).filter(|mark| mark.row == row)
    }

    pub fn has(&self, row: u32) -> bool {
        self.get(row).is_some()
    }

    /// Whether another item of a first page, or of a later one, can be marked.
    pub fn has_room(&self, first_page: bool) -> bool {
        let mut marks = self.all().iter().map(Mark::from_words);
        self.len < self.room.len() || marks.any(|mark| self.dispensability(&mark, first_page) > 0)
    }

    /// Which marks make way for a new one first; 0 for never. Those that keep the first page changing
    /// go last. With a clock they must outlast the day's other visits, so a later page leaves them.
    #[inline(always)]
    fn dispensability(&self, mark: &Mark, for_first_page: bool) -> u32 {
        let age = u32::from(mark.age);
        match is_worn_out(mark) {
            _ if mark.this_visit => 0,
            _ if mark.first_page && age <= 1 => (for_first_page || self.day == 0).into(),
            true => 1 + age,
            false => 1000 + age,
        }
    }

    /// The place of the first mark with the greatest value, unless that is 0.
    #[inline(always)]
    fn greatest(&self, value: impl Fn(&Mark) -> u32) -> Option<usize> {
        let (mut most, mut found) = (0, None);
        for (place, stored) in self.all().iter().enumerate() {
            let own = value(&Mark::from_words(stored));
            if own > most {
                (most, found) = (own, Some(place));
            }
        }
        found
    }

    /// Whether any item is resting.
    pub fn any_resting(&self) -> bool {
        self.all().iter().any(|stored| is_worn_out(&Mark::from_words(stored)))
    }

    /// The rows of a block that this visit has shown, or that have not yet rested for `rest` rounds.
    #[inline(never)]
    pub fn withheld(&self, block: u32, rest: u8) -> u32 {
        let (first, mut rows) = (block * BLOCK as u32, 0);
        for stored in self.all().get(self.place_of(first)..).unwrap_or_default() {
            let mark = Mark::from_words(stored);
            let Some(bit) = 1u32.checked_shl(mark.row.wrapping_sub(first)) else { break };
            if mark.this_visit || mark.age <= rest && is_worn_out(&mark) {
                rows |= bit;
            }
        }
        rows
    }

    /// Makes a change, as it happens or from a store.
    pub fn apply(&mut self, change: Change<'_>) {
        match change {
            Change::Recorded(interaction) => self.take(interaction),
            Change::Visit { day } => self.visit(day),
            Change::Shown { shelf, first_page, row, key } => self.show(row, key, shelf, first_page),
            Change::Cleared => {
                self.retain(&mut |_| false);
                self.idle_rounds = 0;
            }
        }
    }

    /// Drops the marks of a saved state that are out of order, which only a forged one has.
    pub fn drop_disorder(&mut self) {
        let mut least = 0;
        self.retain(&mut |mark| {
            let is_in_order = mark.row >= least;
            least = least.max(mark.row + 1);
            is_in_order
        });
    }

    /// Drops any mark of this item, and says whether there was one.
    pub fn forget(&mut self, id: &str) -> bool {
        let (key, before) = (key_of(id), self.len);
        self.retain(&mut |mark| mark.key != key);
        self.len < before
    }

    /// Finds each mark's row in a model other than the last. This reads every id of the model.
    pub fn follow<S: Source>(&mut self, model: &mut Model<S>) -> Result<(), Error> {
        let mut sought = [0u32; 8];
        let bit = |key: u32| ((key >> 5) as usize % 8, 1 << (key % 32));
        self.stamp = 0;
        self.retain(&mut |mark| {
            let (word, bit) = bit(mark.key);
            sought.get_mut(word).into_iter().for_each(|word| *word |= bit);
            mark.row = NO_ROW;
            true
        });
        // Rows are found in rising order, and each mark moves up to join those found before it.
        let mut found = 0;
        for row in 0..model.items() {
            let Some([next, others @ ..]) = self.room.get_mut(found..self.len) else { break };
            let key = key_of(model.id(row)?);
            let (word, bit) = bit(key);
            if sought.get(word).is_some_and(|word| word & bit != 0) {
                if let Some(other) = others.iter_mut().find(|own| Mark::from_words(own).key == key)
                {
                    core::mem::swap(next, other);
                }
                if Mark::from_words(next).key == key {
                    (*next, found) = (Mark { row, ..Mark::from_words(next) }.to_words(), found + 1);
                }
            }
        }
        self.retain(&mut |mark| mark.row != NO_ROW);
        self.stamp = model.stamp().0;
        Ok(())
    }

    fn take(&mut self, interaction: Interaction<&str>) {
        self.idle_rounds = 0;
        let key = key_of(interaction.id);
        let mut all = self.room.iter_mut().take(self.len);
        let Some(stored) = all.find(|own| Mark::from_words(own).key == key) else { return };
        let mark = Mark::from_words(stored);
        if let Some(counts) = self.counts.get_mut(usize::from(mark.shelf)) {
            let is_taken = mark.showings > 0 && mark.age <= 1 && !interaction.not_interested;
            counts.taken = counts.taken.saturating_add(is_taken.into());
        }
        *stored = Mark { showings: 0, ..mark }.to_words();
    }

    fn visit(&mut self, day: u32) {
        let rounds = u8::from(day == 0 || day != self.day);
        (self.day, self.idle_rounds) = (day, self.idle_rounds.wrapping_add(rounds.into()));
        let mut worn_out = 0;
        self.retain(&mut |mark| {
            (mark.age, mark.this_visit) = (mark.age.saturating_add(rounds), false);
            worn_out += usize::from(mark.age == 1 && is_worn_out(mark));
            mark.age <= LONGEST_REST
        });
        // Room for their successors is made now. A rest that ended while the page was being filled
        // would change the screen at the day's next visit.
        while day != 0 && rounds > 0 && self.len + worn_out > self.room.len() {
            let Some(place) = self.greatest(|mark| mark.age.saturating_sub(1).into()) else {
                break;
            };
            let later = self.room.get_mut(place..self.len).unwrap_or_default();
            later.iter_mut().rev().fold([0; 2], |carried, own| core::mem::replace(own, carried));
            self.len -= 1;
        }
    }

    fn show(&mut self, row: u32, key: Option<u32>, shelf: u8, first_page: bool) {
        let place = match key {
            Some(key) if !self.has(row) => {
                self.insert(Mark { row, key, first_page, ..Mark::default() })
            }
            _ => self.place_of(row),
        };
        let stored = self.room.get_mut(..self.len).and_then(|all| all.get_mut(place));
        let Some(stored) = stored.filter(|stored| row_of(stored) == row) else { return };
        let mut mark = Mark::from_words(stored);
        if mark.age > 0 || mark.showings == 0 {
            mark.showings = if is_worn_out(&mark) { 1 } else { (mark.showings + 1).min(7) };
            if let Some(counts) = self.counts.get_mut(usize::from(shelf)) {
                counts.shown = counts.shown.saturating_add(1);
            }
        }
        let first_page = first_page || mark.first_page && mark.age == 0;
        *stored = Mark { age: 0, shelf, first_page, this_visit: true, ..mark }.to_words();
    }

    /// Adds a mark and returns its place. In a full table another makes way.
    fn insert(&mut self, mark: Mark) -> usize {
        let free = if self.len < self.room.len() {
            Some(self.len)
        } else {
            self.greatest(|own| self.dispensability(own, mark.first_page))
        };
        let Some(free) = free else { return self.len };
        let place = self.place_of(mark.row);
        let mut carried = mark.to_words();
        let mut pass = |stored: &mut Stored| carried = core::mem::replace(stored, carried);
        self.len = self.len.max(free + 1);
        if free < place {
            self.room.get_mut(free..place).unwrap_or_default().iter_mut().rev().for_each(pass);
            place - 1
        } else {
            self.room.get_mut(place..=free).unwrap_or_default().iter_mut().for_each(&mut pass);
            place
        }
    }

    /// Changes each mark, and wipes those that are not to be kept.
    #[inline(always)]
    fn retain(&mut self, keep: &mut impl FnMut(&mut Mark) -> bool) {
        let mut kept = 0;
        for place in 0..self.len {
            let Some(stored) = self.room.get_mut(place) else { break };
            let mut mark = Mark::from_words(&core::mem::take(stored));
            if let (true, Some(stored)) = (keep(&mut mark), self.room.get_mut(kept)) {
                (*stored, kept) = (mark.to_words(), kept + 1);
            }
        }
        self.len = kept;
    }
}
