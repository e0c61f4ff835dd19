//! A page of the home screen: what is asked for, and the rules that hold across its shelves.

use pocketrec_formats::owner::{Change, SHELVES};

use super::Owner;
use super::marks::{LONGEST_REST, key_of};
use crate::error::too_small;
use crate::query::Encoded;
use crate::{Error, Model, Query, Source};

/// What a shelf holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum ShelfKind {
    /// The best items for the whole history, or the popular ones for a new owner.
    ForYou,
    /// Items like one that the owner lately had and liked: [`Shelf::because`].
    Because,
    /// The next unread volume of each series that the owner is reading, the latest first.
    Series,
    /// Items of the history that the owner is likely to want again.
    Again,
    /// The items that are new in the catalogue and suit the owner best.
    New,
    /// What goes with the items of the history's newest step, such as a kiosk's basket.
    Basket,
}

impl ShelfKind {
    /// Every kind, in the order of their numbers.
    pub const ALL: [Self; SHELVES] =
        [Self::ForYou, Self::Because, Self::Series, Self::Again, Self::New, Self::Basket];

    /// The order in which shelves choose their items: those with no alternatives go first, and those
    /// that rank by the whole history follow each other, to share its query.
    const BY_CLAIM: [Self; SHELVES] =
        [Self::Series, Self::Basket, Self::ForYou, Self::Again, Self::New, Self::Because];

    /// What the command line and the other languages call it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::ForYou => "for-you",
            Self::Because => "because",
            Self::Series => "series",
            Self::Again => "again",
            Self::New => "new",
            Self::Basket => "basket",
        }
    }
}

/// The home screen that is wanted.
#[derive(Clone, Copy)]
pub struct Home<'a> {
    /// The shelves, in the order to show them. By default, all but [`ShelfKind::Basket`].
    pub shelves: &'a [ShelfKind],
    /// The most items on each; 6 by default.
    pub per_shelf: usize,
    /// Filters and shaping for every shelf. A limit on groups holds across the whole page.
    pub query: Query<'a>,
    /// Any number that changes once a day, or 0 without a clock. With it, all of a day's visits
    /// count as one showing, so the screen holds still until the owner does something.
    pub day: u32,
}

impl Default for Home<'_> {
    fn default() -> Self {
        use ShelfKind::*;
        let shelves = &[Series, ForYou, Because, Again, New];
        Self { shelves, per_shelf: 6, query: Query::default(), day: 0 }
    }
}

/// One shelf of a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Shelf<'a> {
    /// What it holds.
    pub kind: ShelfKind,
    /// The rows of its items, best first. There is at least one.
    pub rows: &'a [u32],
    /// For [`ShelfKind::Because`], the row of the item that the owner had.
    pub because: Option<u32>,
    /// For [`ShelfKind::ForYou`]: there was nothing to go on, so these are the popular items.
    pub popular: bool,
}

/// The shelves of one page.
#[derive(Clone, Copy, Debug)]
pub struct Page<'a> {
    /// `per_shelf` places for each shelf.
    rows: &'a [u32],
    per_shelf: usize,
    found: Found,
}

/// What a page holds besides its rows.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Found {
    /// Each shelf's kind and length, in the order to show them.
    shelves: [(Option<ShelfKind>, u16); SHELVES],
    pub because: Option<u32>,
    pub popular: bool,
}

impl<'a> Page<'a> {
    /// The shelves that have something to show, in the order that was asked for.
    pub fn shelves(&self) -> impl Iterator<Item = Shelf<'a>> + use<'a> {
        let Self { rows, per_shelf, found } = *self;
        (0..SHELVES).filter_map(move |place| {
            let (kind, rows) = found.shelf(place, rows, per_shelf)?;
            let because = found.because.filter(|_| kind == ShelfKind::Because);
            let popular = found.popular && kind == ShelfKind::ForYou;
            (!rows.is_empty()).then_some(Shelf { kind, rows, because, popular })
        })
    }
}

impl Found {
    fn shelf<'a>(
        &self,
        place: usize,
        rows: &'a [u32],
        per_shelf: usize,
    ) -> Option<(ShelfKind, &'a [u32])> {
        let (kind, len) = *self.shelves.get(place)?;
        Some((kind?, rows.get(place * per_shelf..)?.get(..len.into())?))
    }
}

/// A page that is being filled, one shelf at a time.
pub(super) struct Filling<'f, 'owner, S> {
    pub model: &'f mut Model<S>,
    pub owner: &'f mut Owner<'owner>,
    pub home: &'f Home<'f>,
    pub scratch: &'f mut [u8],
    pub found: Found,
    /// The rounds for which an item that was not taken stays away.
    pub rest: u8,
    /// The score of the last item that was good enough for [`ShelfKind::ForYou`].
    pub least_good: f32,
    pub first_page: bool,
    /// The whole history's query, while the scratch still holds it.
    pub encoded: Option<Encoded>,
    rows: &'f mut [u32],
    /// The place of the shelf under way.
    place: usize,
}

impl<'owner> Owner<'owner> {
    /// Begins a visit to the home screen, and gives its first page. `rows` needs a place for each
    /// item that is asked for.
    ///
    /// The items count as shown. Those that are not taken give way after two to four visits or
    /// [days](Home::day), and can return later. So keep the page to draw it again.
    pub fn home<'rows, S: Source>(
        &mut self,
        model: &mut Model<S>,
        home: &Home<'_>,
        scratch: &mut [u8],
        rows: &'rows mut [u32],
    ) -> Result<Page<'rows>, Error> {
        self.page(model, home, scratch, rows, true)
    }

    /// The visit's next page, which repeats nothing from those before it. It has no shelves once
    /// nothing is left, or there is no room to [remember](crate::OwnerSize::shown) more.
    pub fn next_page<'rows, S: Source>(
        &mut self,
        model: &mut Model<S>,
        home: &Home<'_>,
        scratch: &mut [u8],
        rows: &'rows mut [u32],
    ) -> Result<Page<'rows>, Error> {
        self.page(model, home, scratch, rows, false)
    }

    fn page<'rows, S: Source>(
        &mut self,
        model: &mut Model<S>,
        home: &Home<'_>,
        scratch: &mut [u8],
        rows: &'rows mut [u32],
        first_page: bool,
    ) -> Result<Page<'rows>, Error> {
        let found = self.prepare(model, home, scratch.len(), rows.len())?;
        if first_page {
            self.journal.commit(&mut self.marks, Change::Visit { day: home.day });
        }
        let mut page = Filling {
            model,
            owner: self,
            home,
            scratch,
            found,
            rest: LONGEST_REST,
            least_good: f32::NEG_INFINITY,
            first_page,
            encoded: None,
            rows,
            place: 0,
        };
        for kind in &ShelfKind::BY_CLAIM {
            if let Some(place) = home.shelves.iter().position(|own| own == kind) {
                page.place = place;
                page.fill(*kind)?;
            }
        }
        let found = page.found;
        Ok(Page { rows, per_shelf: home.per_shelf, found })
    }

    /// Refuses what is wrong before anything counts as shown, and catches up with the model.
    #[inline(never)]
    fn prepare<S: Source>(
        &mut self,
        model: &mut Model<S>,
        home: &Home<'_>,
        scratch: usize,
        rows: usize,
    ) -> Result<Found, Error> {
        let mut found = Found::default();
        for (place, &kind) in home.shelves.iter().enumerate() {
            let is_first = found.shelves.iter().all(|&(own, _)| own != Some(kind));
            let shelf = found.shelves.get_mut(place).filter(|_| is_first);
            shelf.ok_or(Error::RepeatedShelf)?.0 = Some(kind);
        }
        let items = home.per_shelf.saturating_mul(home.shelves.len());
        let most = self.list.len().min(u16::MAX.into());
        if items > most {
            return Err(Error::PageTooLong { items: items as u32, most: most as u32 });
        } else if items > rows {
            return Err(too_small(items * size_of::<u32>(), rows * size_of::<u32>()));
        } else if scratch < model.scratch_bytes() {
            let needed = model.scratch_bytes() as u32;
            return Err(Error::ScratchTooSmall { needed, given: scratch as u32 });
        }
        home.query.validate(model)?;
        self.resolved(model)?;
        if self.marks.stamp != model.stamp().0 {
            self.journal.abandon();
            self.marks.follow(model)?;
        }
        Ok(found)
    }
}

impl<S: Source> Filling<'_, '_, S> {
    /// Whether the page has a shelf of this kind.
    pub fn has(&self, kind: ShelfKind) -> bool {
        self.home.shelves.contains(&kind)
    }

    /// How many items the shelf under way has.
    pub fn len(&self) -> usize {
        self.found.shelves.get(self.place).map_or(0, |&(_, len)| len.into())
    }

    /// How many more it takes.
    #[inline(never)]
    pub fn wanted(&self) -> usize {
        if self.owner.marks.has_room(self.first_page) {
            self.home.per_shelf - self.len()
        } else {
            0
        }
    }

    /// How many items all the shelves have.
    pub fn total(&self) -> usize {
        self.found.shelves.iter().map(|&(_, len)| usize::from(len)).sum()
    }

    /// Puts an item that has passed the filters on the shelf, unless that or its group is full.
    /// Says whether it did.
    #[inline(never)]
    pub fn offer(&mut self, row: u32) -> Result<bool, Error> {
        if self.wanted() == 0 || self.group_is_full(row)? {
            return Ok(false);
        }
        let Owner { marks, journal, .. } = self.owner;
        let key = if marks.has(row) { None } else { Some(key_of(self.model.id(row)?)) };
        let Some((Some(kind), len)) = self.found.shelves.get_mut(self.place) else {
            return Ok(false);
        };
        let slot = self.rows.get_mut(self.place * self.home.per_shelf + usize::from(*len));
        slot.into_iter().for_each(|slot| *slot = row);
        *len += 1;
        let change = Change::Shown { shelf: *kind as u8, first_page: self.first_page, row, key };
        journal.commit(marks, change);
        Ok(true)
    }

    fn group_is_full(&mut self, row: u32) -> Result<bool, Error> {
        let most = self.home.query.most_per_group;
        let group = if most > 0 { self.model.group_number(row)? } else { 0 };
        let mut members = 0;
        for place in 0..if group == 0 { 0 } else { SHELVES } {
            let shelf = self.found.shelf(place, self.rows, self.home.per_shelf);
            for &other in shelf.map_or(&[][..], |(_, rows)| rows) {
                members += u32::from(self.model.group_number(other)? == group);
            }
        }
        Ok(group != 0 && members >= most)
    }
}
