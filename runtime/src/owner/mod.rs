//! One owner's state: the firmware reports events to it, and asks it for shelves.

mod backwards;
mod home;
mod marks;
mod saved;
mod shelves;
mod size;
pub mod store;

pub use home::{Home, Page, Shelf, ShelfKind};
use pocketrec_formats::owner::{Change, Counts};
pub use size::OwnerSize;

use self::marks::Marks;
use self::saved::Journal;
use crate::query::filter::rows_had;
use crate::{Answer, Error, History, Interaction, Model, Query, Resolved, Scored, Source};

/// What a device knows of one owner: the history, what was shown, and what was taken.
///
/// It is keyed by id. Give each call the model in use, and it follows an update by itself.
///
/// ```
/// use pocketrec_runtime::{Home, Interaction, Model, Owner, OwnerSize};
///
/// # static FILE: &[u8] = include_bytes!("../../examples/shelf.pocketrec");
/// const SIZE: OwnerSize = OwnerSize::new(50, 16);
/// let (mut memory, mut scratch, mut rows) = ([0; SIZE.bytes()], [0; 1024], [0; 30]);
/// let mut model = Model::open(FILE)?;
/// let mut owner = Owner::new(&mut memory, SIZE)?;
///
/// owner.record(&mut model, Interaction::had("mystery-01"))?;
/// let page = owner.home(&mut model, &Home::default(), &mut scratch, &mut rows)?;
/// for shelf in page.shelves() {
///     println!("{}: {}", shelf.kind.name(), model.id(shelf.rows[0])?);
/// }
/// # Ok::<(), pocketrec_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct Owner<'a> {
    history: History<&'a mut [u8]>,
    resolved: Resolved<'a>,
    marks: Marks<'a>,
    journal: Journal<'a>,
    /// Where a scan puts a shelf's candidates. Its length is that of the longest page.
    list: &'a mut [Scored],
    /// [`OwnerSize::saved_bytes`]
    saved_bytes: u32,
}

impl<'a> Owner<'a> {
    /// Takes in what the owner did. If a shelf has just shown the item, it counts as taken.
    ///
    /// A rating outside the model's scale is refused, and nothing changes.
    pub fn record<S: Source>(
        &mut self,
        model: &mut Model<S>,
        interaction: Interaction<&str>,
    ) -> Result<(), Error> {
        let before = self.history.revision;
        let evictions = self.resolved.evicted_rejections;
        let outcome = model.record(&mut self.resolved, &mut self.history, interaction);
        // The model's storage may fail after the history has changed.
        if outcome.is_ok() || self.history.revision != before {
            self.journal.commit(&mut self.marks, Change::Recorded(interaction));
        }
        // A journal is replayed without the model, which alone knows a low rating for a rejection.
        if self.resolved.evicted_rejections != evictions {
            self.journal.abandon();
        }
        outcome
    }

    /// Forgets `id`, and says whether the history had it. The next save to a store wipes it from
    /// the flash too.
    pub fn remove(&mut self, id: &str) -> bool {
        let (was_had, was_shown) = (self.history.remove(id), self.marks.forget(id));
        if was_had || was_shown {
            self.journal.abandon();
        }
        was_had
    }

    /// Forgets the history and what was shown, and keeps the [counts](Owner::counts): for a kiosk's
    /// next customer. A store may hold the old ids for a while yet, which [`Owner::erase`] prevents.
    pub fn clear_history(&mut self) {
        self.history.erase();
        self.journal.commit(&mut self.marks, Change::Cleared);
    }

    /// Forgets everything, and wipes the ids from memory.
    pub fn erase(&mut self) {
        self.history.erase();
        self.marks.erase();
        self.journal.abandon();
    }

    /// What the owner did.
    pub fn history(&self) -> &History<&'a mut [u8]> {
        &self.history
    }

    /// How many items a kind of shelf has shown, and how many of them were taken.
    pub fn counts(&self, shelf: ShelfKind) -> Counts {
        self.marks.counts.get(shelf as usize).copied().unwrap_or_default()
    }

    /// The history in this model's terms, for [`Model::because`], [`Model::predict`] and the like.
    pub fn resolved<S: Source>(
        &mut self,
        model: &mut Model<S>,
    ) -> Result<&mut Resolved<'a>, Error> {
        model.refresh(&mut self.resolved, &self.history)?;
        Ok(&mut self.resolved)
    }

    /// [`Model::recommend`] for this owner. The list is no shelf: it does not count as shown.
    pub fn recommend<'list, S: Source>(
        &mut self,
        model: &mut Model<S>,
        query: &Query<'_>,
        scratch: &mut [u8],
        list: &'list mut [Scored],
    ) -> Result<Answer<'list>, Error> {
        self.resolved(model)?;
        let query = Query { seen: self.history.seen(), ..*query };
        model.recommend(&mut self.resolved, &query, scratch, list)
    }

    /// [`Model::similar`], without the items that this owner has had or does not want.
    pub fn similar<'list, S: Source>(
        &mut self,
        model: &mut Model<S>,
        row: u32,
        query: &Query<'_>,
        scratch: &mut [u8],
        list: &'list mut [Scored],
    ) -> Result<Answer<'list>, Error> {
        self.resolved(model)?;
        let had = |block| rows_had(self.resolved.entries(), block, query.repeats);
        let query = Query { seen: self.history.seen(), withheld: Some(&had), ..*query };
        model.similar(row, &query, scratch, list)
    }
}
