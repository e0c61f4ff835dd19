//! What each kind of shelf holds. Whatever is ranked comes from the one scan.

use pocketrec_formats::Section;
use pocketrec_formats::ids::row_number_bytes;
use pocketrec_formats::packed::BLOCK;
use pocketrec_formats::shelves::MAX_NEW_ITEMS;

use super::Owner;
use super::backwards::{Backwards, newest_first};
use super::home::{Filling, ShelfKind};
use super::marks::LONGEST_REST;
use crate::error::MALFORMED;
use crate::query::filter::{Admission, rows_had};
use crate::storage::Records;
use crate::{Allow, Boost, Entry, Error, Interaction, Query, Resolved, Scored, Source};

/// The most rows that one scan chooses among, when a shelf names its candidates.
const CANDIDATES: usize = 56;
/// "Because you had X" chooses among so many of the latest likes.
const SOURCES: usize = 4;
/// It moves on to the next after so many rounds in which nothing was taken.
const ROUNDS_PER_SOURCE: u32 = 3;
/// The least similarity to X at which an item is there because of X.
const LEAST_SIMILARITY: f32 = 0.2;
/// The latest items of a basket that decide what goes with it.
const BASKET: usize = 12;
/// The most volumes that are passed over because the owner has had them.
const LONGEST_SERIES: usize = 256;

#[inline(never)]
fn entry_of(entries: &[Entry], row: u32) -> Option<&Entry> {
    entries.get(entries.binary_search_by_key(&row, |entry| entry.row).ok()?)
}

/// Rows in rising order without repeats, as [`Allow::Rows`] wants them.
#[derive(Default)]
struct Candidates(heapless::Vec<u32, CANDIDATES>);

impl Candidates {
    /// Does nothing if it is full.
    #[inline(never)]
    fn add(&mut self, mut row: u32) {
        if self.0.is_full() || self.0.contains(&row) {
            return;
        }
        for later in self.0.iter_mut() {
            (*later, row) = (row.min(*later), row.max(*later));
        }
        self.0.push(row).ok();
    }
}

/// What a scan ranks by.
enum By<'a, 'entries> {
    /// The whole history.
    History,
    /// A part of it. The rest stays out of the list, unless repeats are allowed.
    Part(&'a mut Resolved<'entries>),
}

/// Which items a scan may list, besides what the caller's query says.
#[derive(Clone, Copy, Default)]
struct Among<'a> {
    /// Rows that have passed [`Filling::permits`], or else the whole catalogue.
    rows: Option<&'a [u32]>,
    /// Whether the history's items may be listed.
    repeats: bool,
}

impl<S: Source> Filling<'_, '_, S> {
    pub(super) fn fill(&mut self, kind: ShelfKind) -> Result<(), Error> {
        match kind {
            _ if self.wanted() == 0 => Ok(()),
            ShelfKind::ForYou => self.for_you(),
            ShelfKind::Because => self.because(),
            ShelfKind::Series => self.series(),
            ShelfKind::Again if self.model.layout.has(Section::Repeats) => self.likely_again(),
            ShelfKind::Again => self.often_had(),
            ShelfKind::New => self.new_items(),
            ShelfKind::Basket => self.basket(),
        }
    }

    /// A small catalogue or a narrow filter can leave too few items that are not resting. Those that
    /// have been away for a round then return early, and the others too rather than show nothing.
    #[inline(never)]
    fn for_you(&mut self) -> Result<(), Error> {
        let others_repeat = self.has(ShelfKind::Again) || self.has(ShelfKind::Basket);
        let among = Among { rows: None, repeats: self.home.query.repeats && !others_repeat };
        for rest in [LONGEST_REST, 1, 0] {
            self.rest = rest;
            let (last, popular) = self.fill_with_best(&mut By::History, among, &|_, _| true)?;
            self.found.popular = popular;
            self.least_good = last.filter(|_| !popular).unwrap_or(self.least_good);
            let is_enough = if rest == LONGEST_REST { self.wanted() == 0 } else { self.len() > 0 };
            if is_enough || !self.first_page || !self.owner.marks.any_resting() {
                break;
            }
        }
        self.rest = LONGEST_REST;
        Ok(())
    }

    /// The best items for a history of X alone, in order of their similarity to X.
    #[inline(never)]
    fn because(&mut self) -> Result<(), Error> {
        let Some(source) = self.choose_source()? else { return Ok(()) };
        self.found.because = Some(source.id);
        let (mut entries, wanted) = ([Entry::EMPTY], self.wanted());
        let mut part = self.model.resolve_row_interactions([source], &mut entries)?;
        let spare = if self.home.query.most_per_group > 0 { self.total() } else { 0 };
        let len = wanted + spare.max(wanted / 3);
        let (len, popular) = self.scan(&mut By::Part(&mut part), Among::default(), len)?;
        if popular { Ok(()) } else { self.offer_similar(source.id, len) }
    }

    #[inline(never)]
    fn offer_similar(&mut self, source: u32, len: usize) -> Result<(), Error> {
        let (model, mut start) = (self.model.stamp(), 0);
        while start < len {
            let end = len.min(start + CANDIDATES);
            let list = self.owner.list.get_mut(start..end).unwrap_or_default();
            let mut rows = Candidates::default();
            list.iter().for_each(|item| rows.add(item.row));
            let query =
                Query { allow: Allow::Rows(&rows.0), made_for: Some(model), ..Query::default() };
            let answer = self.model.similar(source, &query, self.scratch, list)?;
            let alike = answer.items.iter().take_while(|item| item.score >= LEAST_SIMILARITY);
            for place in start..start + if answer.popular { 0 } else { alike.count() } {
                self.offer(self.listed(place).row)?;
            }
            start = end;
        }
        Ok(())
    }

    /// X is one of the latest likes. It is worth more if it was rated highly or had often, and if it
    /// is not something that everyone has. The best comes first, and the others in turn.
    #[inline(never)]
    fn choose_source(&mut self) -> Result<Option<Interaction<u32>>, Error> {
        let Owner { history, resolved, marks, .. } = &*self.owner;
        let scale = self.model.rating_scale().filter(|scale| scale.max > scale.like_from);
        // A heading names X, so it must pass the tags. It need not be in stock.
        let tags = Query { tags: self.home.query.tags, ..Query::default() };
        // Worth, row and rating, in falling order of worth.
        let mut sources = heapless::Vec::<(f32, u32, Option<f32>), SOURCES>::new();
        for had in newest_first(history).filter(|had| !had.not_interested) {
            let Some(row) = self.model.find(had.id)? else { continue };
            if !entry_of(resolved.entries(), row).is_some_and(Entry::is_liked)
                || tags.rows(self.model, row / BLOCK as u32, 1 << (row % BLOCK as u32))? == 0
            {
                continue;
            }
            let liking = match (had.rating, scale) {
                (Some(rating), Some(scale)) if rating >= scale.like_from => {
                    ((rating - scale.like_from) / (scale.max - scale.like_from)).min(1.0)
                }
                _ => 0.5,
            };
            let common = f32::from(self.model.popularity(row)?) / f32::from(u16::MAX);
            let often = if had.count > 1 { 0.25 } else { 0.0 };
            let worth = liking + often - 0.4 * common - 0.15 * sources.len() as f32;
            let mut carried = (worth, row, had.rating);
            for source in sources.iter_mut().skip_while(|source| source.0 >= worth) {
                core::mem::swap(source, &mut carried);
            }
            if sources.push(carried).is_err() || sources.is_full() {
                break;
            }
        }
        let turn = (marks.idle_rounds.saturating_sub(1) / ROUNDS_PER_SOURCE) as usize;
        let source = turn.checked_rem(sources.len()).and_then(|place| sources.get(place));
        Ok(source.map(|&(_, row, rating)| Interaction { rating, ..Interaction::had(row) }))
    }

    /// The latest volume that the owner had decides for its series. A dislike ends the series.
    #[inline(never)]
    fn series(&mut self) -> Result<(), Error> {
        if !self.model.layout.has(Section::NextInSeries) || !self.model.has_groups() {
            return Ok(());
        }
        let mut decided = heapless::Vec::<u16, CANDIDATES>::new();
        let mut cursor = Backwards::new(&self.owner.history);
        while self.wanted() > 0 && !decided.is_full() {
            let Some(had) = cursor.next(&self.owner.history) else { break };
            let Some(row) = self.model.find(had.id)? else { continue };
            let group = self.model.group_number(row)?;
            if group == 0 || decided.contains(&group) {
                continue;
            }
            decided.push(group).ok();
            if entry_of(self.owner.resolved.entries(), row).is_some_and(Entry::is_rejected) {
                continue;
            }
            if let Some(next) = self.next_unread(row)? {
                // A volume that was passed over on another shelf is worth offering once it is next.
                let marks = &self.owner.marks;
                let is_due = marks.idle_rounds <= 1
                    && marks.get(next).is_some_and(|mark| mark.shelf != ShelfKind::Series as u8);
                self.rest = if is_due { 0 } else { LONGEST_REST };
                self.offer_if_listed(next)?;
                self.rest = LONGEST_REST;
            }
        }
        Ok(())
    }

    fn next_unread(&mut self, mut row: u32) -> Result<Option<u32>, Error> {
        let (start, items) =
            (self.model.layout.span(Section::NextInSeries).start, self.model.items());
        let (size, seen) = (row_number_bytes(items), self.owner.history.seen());
        for _ in 0..LONGEST_SERIES {
            let bytes = self.model.source.read(start + row * size, size as usize)?;
            let next = bytes.iter().rfold(0, |next, &byte| next << 8 | u32::from(byte));
            if next == row || next >= items {
                break;
            }
            match entry_of(self.owner.resolved.entries(), next) {
                Some(entry) if entry.is_rejected() => break,
                None if seen.is_empty() || !seen.contains(self.model.id(next)?) => {
                    return Ok(Some(next));
                }
                _ => row = next,
            }
        }
        Ok(None)
    }

    /// For a model that has learned what people repeat: the likes that this owner has repeated, or
    /// that score as well as something that is new to them.
    #[inline(never)]
    fn likely_again(&mut self) -> Result<(), Error> {
        let (mut rows, has_basket) = (Candidates::default(), self.has(ShelfKind::Basket));
        for place in 0..self.owner.resolved.known() {
            let Some(&entry) = self.owner.resolved.entries().get(place) else { break };
            if !entry.is_liked() || has_basket && entry.age == 0 || !self.permits(entry.row)? {
                continue;
            }
            if rows.0.is_full() {
                // The better half goes on to meet the rest.
                let among = Among { rows: Some(&rows.0), repeats: true };
                let (len, _) = self.scan(&mut By::History, among, CANDIDATES / 2)?;
                rows.0.clear();
                (0..len).for_each(|place| rows.add(self.listed(place).row));
            }
            rows.add(entry.row);
        }
        let least = self.least_good;
        let is_good = |entries: &[Entry], item: Scored| {
            item.score >= least || entry_of(entries, item.row).is_some_and(|own| own.level() > 0)
        };
        let among = Among { rows: Some(&rows.0), repeats: true };
        self.fill_with_best(&mut By::History, among, &is_good).map(drop)
    }

    /// For any other model: the likes that this owner has repeated, often and lately first.
    #[inline(never)]
    fn often_had(&mut self) -> Result<(), Error> {
        for counts in [4..=u16::MAX, 2..=3] {
            let (mut cursor, mut in_basket) =
                (Backwards::new(&self.owner.history), self.has(ShelfKind::Basket));
            while self.wanted() > 0 {
                let Some(had) = cursor.next(&self.owner.history) else { break };
                let is_candidate = !in_basket && counts.contains(&had.count);
                in_basket &= had.steps == 0;
                if is_candidate && let Some(row) = self.model.find(had.id)? {
                    self.offer_if_listed(row)?;
                }
            }
        }
        Ok(())
    }

    /// Ranks the newest of the new items that may be shown. As those come to rest, others follow.
    #[inline(never)]
    fn new_items(&mut self) -> Result<(), Error> {
        let (span, mut rows) = (self.model.layout.span(Section::NewItems), Candidates::default());
        for place in 0..(span.len / 4).min(MAX_NEW_ITEMS as u32) {
            let row = u32::from_le_bytes(*self.model.source.record(span.start + 4 * place)?);
            if rows.0.len() >= (4 * self.home.per_shelf).min(CANDIDATES) {
                break;
            } else if row < self.model.items()
                && entry_of(self.owner.resolved.entries(), row).is_none()
                && self.permits(row)?
            {
                rows.add(row);
            }
        }
        let among = Among { rows: Some(&rows.0), repeats: false };
        self.fill_with_best(&mut By::History, among, &|_, _| true).map(drop)
    }

    #[inline(never)]
    fn basket(&mut self) -> Result<(), Error> {
        let history = &self.owner.history;
        let items = newest_first(history).position(|had| had.steps > 0);
        let items = items.map_or(history.len(), |last| last + 1);
        let latest = history.iter().skip(history.len() - items.min(BASKET));
        let mut entries = [Entry::EMPTY; BASKET];
        let mut part = self.model.resolve(latest, &mut entries)?;
        if !part.entries().iter().any(Entry::is_liked) {
            return Ok(());
        }
        // The basket's earlier items stay out of the list only if the whole history does.
        let among = Among { rows: None, repeats: self.home.query.repeats && items <= BASKET };
        self.fill_with_best(&mut By::Part(&mut part), among, &|_, _| true).map(drop)
    }
}

/// The steps that shelves share.
impl<S: Source> Filling<'_, '_, S> {
    fn listed(&self, place: usize) -> Scored {
        self.owner.list.get(place).copied().unwrap_or_default()
    }

    /// Whether a row may be a candidate: the caller allows it, and it is not shown or resting.
    #[inline(never)]
    fn permits(&mut self, row: u32) -> Result<bool, Error> {
        let (query, block, bit) = (&self.home.query, row / BLOCK as u32, 1 << (row % BLOCK as u32));
        Ok(self.owner.marks.withheld(block, self.rest) & bit == 0
            && query.rows(self.model, block, bit)? != 0
            && !matches!(query.allow, Allow::If(accepts) if !accepts(row)))
    }

    /// Offers a row that needs no score, if a list could hold it.
    #[inline(never)]
    fn offer_if_listed(&mut self, row: u32) -> Result<(), Error> {
        let query = &Query { repeats: true, ..self.home.query };
        let (block, bit) = (row / BLOCK as u32, 1 << (row % BLOCK as u32));
        let (admission, entries) =
            (Admission { rejections: true, bans: true }, self.owner.resolved.entries());
        if !query.boosts.iter().any(|boost| boost.row == row && boost.amount == Boost::BAN)
            && admission.rows(self.model, block, bit, entries, query)? != 0
            && self.permits(row)?
        {
            self.offer(row)?;
        }
        Ok(())
    }

    /// Offers a scan's best items that are good. Returns the last one's score, and whether the
    /// scores are popularities.
    #[inline(always)]
    fn fill_with_best(
        &mut self,
        by: &mut By<'_, '_>,
        among: Among<'_>,
        is_good: &dyn Fn(&[Entry], Scored) -> bool,
    ) -> Result<(Option<f32>, bool), Error> {
        let (mut last, wanted) = (None, self.wanted());
        // A scan keeps to the limit on groups by itself, so each item that is on the page already
        // can displace one more at most. Few do, and a longer list takes longer.
        let spare = if self.home.query.most_per_group > 0 { self.total() } else { 0 };
        let mut asked = match among.rows {
            Some([]) => return Ok((None, false)),
            Some(rows) => rows.len().min(2 * wanted + spare),
            None => wanted + spare.min(wanted / 2),
        };
        loop {
            let (len, popular) = self.scan(by, among, asked)?;
            for place in 0..len {
                let item = self.listed(place);
                if is_good(self.owner.resolved.entries(), item) && self.offer(item.row)? {
                    last = Some(item.score);
                }
            }
            if self.wanted() == 0 || len < asked || asked >= wanted + spare {
                return Ok((last, popular));
            }
            asked = wanted + spare;
        }
    }

    /// Puts up to `len` items in the owner's list. Returns how many, and whether they are only
    /// popular.
    #[inline(never)]
    fn scan(
        &mut self,
        by: &mut By<'_, '_>,
        Among { rows, repeats }: Among<'_>,
        len: usize,
    ) -> Result<(usize, bool), Error> {
        let Owner { history, resolved, marks, list, .. } = self.owner;
        let is_part = matches!(by, By::Part(_));
        let (whole, others) =
            if is_part { (None, resolved.entries()) } else { (Some(resolved), &[][..]) };
        let rest = self.rest;
        let withheld = |block| {
            let had = if others.is_empty() { 0 } else { rows_had(others, block, repeats) };
            marks.withheld(block, rest) | had
        };
        let query = &Query {
            allow: rows.map_or(self.home.query.allow, Allow::Rows),
            made_for: Some(self.model.stamp()),
            repeats: repeats && !is_part,
            seen: if repeats { history.seen().rejections() } else { history.seen() },
            withheld: Some(&withheld),
            ..self.home.query
        };
        let list = list.chunks_mut(len.max(1)).next().unwrap_or_default();
        let answer = match (by, whole) {
            (By::Part(part), _) => {
                // Its query takes the place of the whole history's in the scratch.
                self.encoded = None;
                self.model.recommend_kept(part, query, self.scratch, list, &mut None)?
            }
            (_, whole) => {
                let whole = whole.ok_or(MALFORMED)?;
                self.model.recommend_kept(whole, query, self.scratch, list, &mut self.encoded)?
            }
        };
        Ok((answer.items.len(), answer.popular))
    }
}
