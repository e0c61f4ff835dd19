//! The questions that a model answers.

use core::ffi::c_void;

use pocketrec_runtime::{Allow, Answer, Model, Query, Scan, Scored, Seen, Stamp, Tags};

use crate::boosts::pocketrec_boosts;
use crate::caller::{Caller, Handle};
use crate::history::pocketrec_history;
use crate::open::pocketrec_model;
use crate::resolve::pocketrec_resolved;
use crate::status::*;
use crate::storage::Storage;

/// An item and its score.
#[repr(C)]
pub struct pocketrec_item {
    /// Its row in the model that scored it.
    pub row: u32,
    /// Higher is better.
    pub score: f32,
}

const _: () = assert!(size_of::<Scored>() == size_of::<pocketrec_item>());

/// A list. The caller sets `items` and `capacity`, and a query sets the rest.
#[repr(C)]
pub struct pocketrec_list {
    /// Best first, and of equal scores the lower row first.
    pub items: *mut pocketrec_item,
    /// How many items are wanted.
    pub capacity: usize,
    /// How many there are: fewer when too few are allowed, and 0 after an error.
    pub len: usize,
    /// The model had nothing to go on, so these are the popular items, scored by popularity.
    pub popular: bool,
}

/// A query's `filter`: every row.
pub const POCKETREC_ALLOW_ALL: u32 = 0;
/// A query's `filter`: row r when bit r % 32 of `array[r / 32]` is set, and none past its end.
pub const POCKETREC_ALLOW_MASK: u32 = 1;
/// A query's `filter`: the rows in `array`, which must be in rising order without repeats.
pub const POCKETREC_ALLOW_ROWS: u32 = 2;
/// A query's `filter`: the rows that `accepts` returns true for.
pub const POCKETREC_ALLOW_IF: u32 = 3;

/// Which items a list may hold. All zeros, like a null query, allows everything but the history.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pocketrec_query {
    /// An item must have all of these tags: a union of bits from pocketrec_find_tag.
    pub all_tags: u64,
    /// It must have at least one of these, unless there are none.
    pub any_tags: u64,
    /// It must have none of these.
    pub no_tags: u64,
    /// One of the POCKETREC_ALLOW constants. Fields that it does not use must be zero.
    pub filter: u32,
    /// A mask or rows. An empty one allows nothing.
    pub array: *const u32,
    /// The numbers in `array`.
    pub array_len: usize,
    /// Asked only about rows that might be listed. It may look up their ids and titles.
    pub accepts: Option<unsafe extern "C" fn(context: *mut c_void, row: u32) -> bool>,
    /// Passed to `accepts`.
    pub context: *mut c_void,
    /// Whether items in the history may be listed again, as groceries should be.
    pub repeats: bool,
    /// Scores every item, even if the model has an index.
    pub full_scan: bool,
    /// The stamp of the model whose rows and tag bits this query holds. A mask, rows, tags and
    /// boosts each need it. Keep it with them from when they are made.
    pub made_for: u32,
    /// Favours less popular items: at 1, an item that is ten times as popular as another must score
    /// a step more to come first. 0.3 to 1 is usual.
    pub novelty: f32,
    /// The most items from any one of the model's groups, such as a series; 0 for no limit.
    pub most_per_group: u32,
    /// Boosts, bans and items that were ignored, or null.
    pub boosts: *const pocketrec_boosts,
    /// A history whose evicted items are left out too, or null: see pocketrec_history_init_with_seen.
    pub seen: *const pocketrec_history,
}

/// A query, under way.
#[repr(C)]
pub struct pocketrec_scan {
    private_words: [u32; 170],
    private_pointers: [usize; 44],
}

impl Handle for pocketrec_scan {
    type Holds = (Scan<'static, 'static, Storage>, *mut pocketrec_list);
    const KIND: u8 = 6;
}

impl Caller {
    /// Empties a list, and returns its room.
    pub(crate) fn list<'a>(self, list: *mut pocketrec_list) -> Outcome<&'a mut [Scored]> {
        let list = self.one_mut(list)?;
        (list.len, list.popular) = (0, false);
        self.array_mut(list.items.cast(), list.capacity)
    }

    pub(crate) fn give_answer(self, list: *mut pocketrec_list, answer: Answer<'_>) -> Outcome {
        let list = self.one_mut(list)?;
        (list.len, list.popular) = (answer.items.len(), answer.popular);
        Ok(())
    }

    /// A query's callback as a closure, which needs a home before a [`Query`] can borrow it.
    pub(crate) fn predicate(self, query: *const pocketrec_query) -> impl Fn(u32) -> bool + 'static {
        let callback =
            self.copy(query).ok().and_then(|query| Some((query.accepts?, query.context)));
        // SAFETY: this is the caller's function and context.
        move |row| callback.is_some_and(|(accepts, context)| unsafe { accepts(context, row) })
    }

    pub(crate) fn query<'a>(
        self,
        query: *const pocketrec_query,
        model: Stamp,
        predicate: &'a dyn Fn(u32) -> bool,
    ) -> Outcome<Query<'a>> {
        if query.is_null() {
            return Ok(Query::default());
        }
        let query = self.copy(query)?;
        let array = self.array(query.array, query.array_len)?;
        let allow = match (query.filter, query.array.is_null(), query.accepts) {
            (POCKETREC_ALLOW_ALL, true, None) => Allow::All,
            (POCKETREC_ALLOW_MASK, _, None) => Allow::Mask(array),
            (POCKETREC_ALLOW_ROWS, _, None) => Allow::Rows(array),
            (POCKETREC_ALLOW_IF, true, Some(_)) => Allow::If(predicate),
            _ => return Err(POCKETREC_CONFLICT),
        };
        let tags = Tags { all: query.all_tags, any: query.any_tags, none: query.no_tags };
        // Zero stands for no stamp, unless it is this model's.
        let made_for = Some(Stamp(query.made_for)).filter(|&stamp| stamp.0 != 0 || stamp == model);
        let pocketrec_query { repeats, full_scan, novelty, most_per_group, .. } = query;
        let boosts = self.boosts(query.boosts)?;
        let seen =
            if query.seen.is_null() { Seen::default() } else { self.get(query.seen)?.seen() };
        #[allow(clippy::needless_update, reason = "the fields depend on a feature")]
        Ok(Query {
            allow,
            tags,
            repeats,
            full_scan,
            made_for,
            novelty,
            most_per_group,
            boosts,
            seen,
            ..Query::default()
        })
    }

    /// Moves the model and the query into `scan`, where they stay put while `start`'s result runs.
    fn start(
        self,
        scan: *mut pocketrec_scan,
        model: *const pocketrec_model,
        query: *const pocketrec_query,
        list: *mut pocketrec_list,
        start: impl FnOnce(
            &'static mut Model<Storage>,
            &'static Query<'static>,
            &'static mut [Scored],
        ) -> Outcome<Scan<'static, 'static, Storage>>,
    ) -> Outcome {
        let room = self.list(list);
        self.clear(scan)?;
        let (model, predicate, filters) =
            self.lend(scan, (self.model(model)?, self.predicate(query), Query::default()))?;
        *filters = self.query(query, model.stamp(), predicate)?;
        self.hold(scan, (start(model, filters, room?)?, list))
    }

    /// Takes the arguments that every question has, and gives `list` the answer that `ask` finds.
    pub(crate) fn answer(
        self,
        (model, query): (*const pocketrec_model, *const pocketrec_query),
        (scratch, scratch_bytes): (*mut u8, usize),
        list: *mut pocketrec_list,
        ask: impl FnOnce(
            &mut Model<Storage>,
            &Query<'_>,
            &mut [u8],
            &'static mut [Scored],
        ) -> Outcome<Answer<'static>>,
    ) -> Outcome {
        let (room, predicate, mut model) =
            (self.list(list)?, self.predicate(query), self.model(model)?);
        let query = self.query(query, model.stamp(), &predicate)?;
        let scratch = self.array_mut(scratch, scratch_bytes)?;
        self.give_answer(list, ask(&mut model, &query, scratch, room)?)
    }
}

/// Fills `list` with the best items for a history. `query` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_recommend(
    model: *const pocketrec_model,
    resolved: *mut pocketrec_resolved,
    query: *const pocketrec_query,
    scratch: *mut u8,
    scratch_bytes: usize,
    list: *mut pocketrec_list,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.answer((model, query), (scratch, scratch_bytes), list, |model, query, scratch, room| {
            Ok(model.recommend(c.get_mut(resolved)?, query, scratch, room)?)
        })
    })
}

/// Fills `list` with the items most like `row`, scored up to 1. `query` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_similar(
    model: *const pocketrec_model,
    row: u32,
    query: *const pocketrec_query,
    scratch: *mut u8,
    scratch_bytes: usize,
    list: *mut pocketrec_list,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.answer((model, query), (scratch, scratch_bytes), list, |model, query, scratch, room| {
            Ok(model.similar(row, query, scratch, room)?)
        })
    })
}

/// Fills `list` with items to ask a new owner about: well known, and each unlike those before it.
/// The scores only give the order. `query` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_starters(
    model: *const pocketrec_model,
    query: *const pocketrec_query,
    scratch: *mut u8,
    scratch_bytes: usize,
    list: *mut pocketrec_list,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.answer((model, query), (scratch, scratch_bytes), list, |model, query, scratch, room| {
            Ok(Answer { items: model.starters(query, scratch, room)?, popular: true })
        })
    })
}

/// Starts pocketrec_recommend in slices. Until the scan ends or is abandoned, leave alone
/// `resolved`, the scratch, the list, and what the query points to. The model stays free for other calls.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_recommend_start(
    scan: *mut pocketrec_scan,
    model: *const pocketrec_model,
    resolved: *mut pocketrec_resolved,
    query: *const pocketrec_query,
    scratch: *mut u8,
    scratch_bytes: usize,
    list: *mut pocketrec_list,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.start(scan, model, query, list, |model, query, room| {
            Ok(model.start(
                c.get_mut(resolved)?,
                query,
                c.array_mut(scratch, scratch_bytes)?,
                room,
            )?)
        })
    })
}

/// Starts pocketrec_similar in slices, on the same terms.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_similar_start(
    scan: *mut pocketrec_scan,
    model: *const pocketrec_model,
    row: u32,
    query: *const pocketrec_query,
    scratch: *mut u8,
    scratch_bytes: usize,
    list: *mut pocketrec_list,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.start(scan, model, query, list, |model, query, room| {
            Ok(model.start_similar(row, query, c.array_mut(scratch, scratch_bytes)?, room)?)
        })
    })
}

/// Does up to `steps` steps, and returns POCKETREC_AGAIN until the list is ready.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_scan_run(
    scan: *mut pocketrec_scan,
    steps: u32,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        done_or_again(c.get_mut(scan)?.0.run(steps)?)?;
        let (scan, list) = c.take(scan)?;
        c.give_answer(list, scan.finish()?)
    })
}

/// Predicts each of `rows`, which must be in rising order, and lists them best first. A prediction
/// is a rating if the model `predicts_ratings`, and otherwise the score.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_predict(
    model: *const pocketrec_model,
    resolved: *mut pocketrec_resolved,
    rows: *const u32,
    row_count: usize,
    scratch: *mut u8,
    scratch_bytes: usize,
    list: *mut pocketrec_list,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let room = c.list(list)?;
        let (rows, scratch) = (c.array(rows, row_count)?, c.array_mut(scratch, scratch_bytes)?);
        let items = c.model(model)?.predict(c.get_mut(resolved)?, rows, scratch, room)?;
        c.give_answer(list, Answer { items, popular: false })
    })
}

/// The prediction that a score from pocketrec_recommend stands for, unless the list is `popular`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_prediction(
    model: *const pocketrec_model,
    score: f32,
    prediction: *mut f32,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| c.give(prediction, c.get(model)?.prediction(score)))
}

/// "Because you liked this": the liked item that by itself raises `row`'s score most, with that
/// rise as its score. POCKETREC_NOT_FOUND if none raises it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_because(
    model: *const pocketrec_model,
    resolved: *const pocketrec_resolved,
    row: u32,
    scratch: *mut u8,
    scratch_bytes: usize,
    reason: *mut pocketrec_item,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let scratch = c.array_mut(scratch, scratch_bytes)?;
        let found = c.model(model)?.because(c.get(resolved)?, row, scratch)?;
        let found = found.ok_or(POCKETREC_NOT_FOUND)?;
        c.give(reason, pocketrec_item { row: found.row, score: found.lift })
    })
}
