//! A query under way: encode the history, search any index, and walk over the items.

use pocketrec_formats::{Features, Scorer};

use super::encode::Encoding;
use super::filter::Admission;
use super::index::{Demand, Search, Searched};
use super::route::Route;
use super::score::{Custom, Dot, Narrowed, Pass, Ranker, RowByRow, Towers};
use super::scratch::Scratch;
use super::shaping::Shaping;
use super::walk::{Context, Walk};
use crate::error::{Fault, MALFORMED};
use crate::history::entry::Totals;
use crate::{Allow, Answer, Entry, Error, Model, Query, SUPPORTED, Scored, Source};

#[derive(Clone, Copy, Debug)]
#[repr(u32)]
enum Stage {
    Encoding(Encoding),
    /// It is known what to rank by.
    Ready,
    Searching(Search),
    Ranking,
    Done,
    Failed(Fault),
}

/// How far a scan has come. With the scratch and the list, this is all its state.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Progress {
    stage: Stage,
    /// Of no use until the stage is [`Stage::Ready`].
    ranker: Ranker,
    totals: Totals,
    walk: Walk,
}

impl Progress {
    fn new(stage: Stage, totals: Totals, list: &[Scored]) -> Self {
        let admission = Admission { rejections: totals.rejected > 0, bans: true };
        let walk = Walk::new(admission, Shaping::default(), list);
        Self { stage, ranker: Ranker::Popularity, totals, walk }
    }

    /// The start of a scan that needs no history.
    pub fn ranking(ranker: Ranker, list: &[Scored]) -> Self {
        Self { ranker, ..Self::new(Stage::Ready, Totals::default(), list) }
    }

    /// The start of a recommendation, which falls back on popularity with nothing to go on.
    pub fn recommending(totals: Totals, list: &[Scored]) -> Self {
        let stage = match totals {
            Totals { counted: 0, user: None, .. } => Stage::Ready,
            _ => Stage::Encoding(Encoding::default()),
        };
        Self::new(stage, totals, list)
    }

    /// The start of one of a file's own test queries. Their stored answers may repeat an item
    /// that the query rates low.
    pub fn self_testing(totals: Totals, list: &[Scored]) -> Self {
        Self::recommending(Totals { rejected: 0, ..totals }, list)
    }

    /// The start of a scan in which every row gets its score, even one that no list would hold.
    pub fn predicting(totals: Totals, list: &[Scored]) -> Self {
        let mut progress = Self::new(Stage::Encoding(Encoding::default()), totals, list);
        progress.walk.admission = Admission { rejections: false, bans: false };
        progress
    }
}

/// A query in slices. A step takes in up to 32 history entries, and after the last turns them
/// into a query vector; or it scores 32 rows of the index or of the items.
///
/// ```
/// # use pocketrec_runtime::*;
/// # let mut model = Model::open(include_bytes!("../../examples/shelf.pocketrec"))?;
/// # let (mut scratch, mut entries, mut list) = ([0; 1024], [Entry::EMPTY; 4], [Scored::EMPTY; 3]);
/// # let mut history = model.resolve(["mystery-01"], &mut entries)?;
/// # fn feed_watchdog() {}
/// let query = Query::default();
/// let mut scan = model.start(&mut history, &query, &mut scratch, &mut list)?;
/// while !scan.run(4)? {
///     feed_watchdog();
/// }
/// assert_eq!(scan.finish()?.items.len(), 3);
/// # Ok::<(), Error>(())
/// ```
pub struct Scan<'a, 'list, S> {
    model: &'a mut Model<S>,
    entries: &'a mut [Entry],
    /// The encoder's sums from the last query, if the history keeps them.
    kept: &'a mut [i32],
    query: &'a Query<'a>,
    scratch: Scratch<'a>,
    list: &'list mut [Scored],
    pub(crate) progress: Progress,
    custom: Option<Custom<S>>,
}

impl<'a, 'list, S: Source> Scan<'a, 'list, S> {
    pub(crate) fn new(
        model: &'a mut Model<S>,
        history: (&'a mut [Entry], &'a mut [i32]),
        query: &'a Query<'a>,
        scratch: &'a mut [u8],
        list: &'list mut [Scored],
        progress: Progress,
    ) -> Result<Self, Error> {
        Self::with_custom(model, history, query, (scratch, list), progress, None)
    }

    #[inline(always)]
    pub(super) fn with_custom(
        model: &'a mut Model<S>,
        (entries, kept): (&'a mut [Entry], &'a mut [i32]),
        query: &'a Query<'a>,
        (scratch, list): (&'a mut [u8], &'list mut [Scored]),
        progress: Progress,
        custom: Option<Custom<S>>,
    ) -> Result<Self, Error> {
        query.validate(model)?;
        Ok(Self {
            scratch: Scratch::new(model, scratch)?,
            model,
            entries,
            kept,
            query,
            list,
            progress,
            custom,
        })
    }

    /// Does up to `steps` steps, and says whether the list is ready. An error is final.
    pub fn run(&mut self, steps: u32) -> Result<bool, Error> {
        Ok(self.advance(steps).inspect_err(|&fault| self.progress.stage = Stage::Failed(fault))?)
    }

    /// Does any steps that are left, and returns the list.
    pub fn finish(mut self) -> Result<Answer<'list>, Error> {
        self.complete()
    }

    /// [`Scan::finish`] for a scan that stays where it is, which spares the stack a copy of it.
    pub(crate) fn complete(&mut self) -> Result<Answer<'list>, Error> {
        self.run(u32::MAX)?;
        let popular = matches!(self.progress.ranker, Ranker::Popularity | Ranker::Starters(_));
        Ok(Answer {
            items: core::mem::take(&mut self.list)
                .get(..self.progress.walk.best.len)
                .unwrap_or_default(),
            popular,
        })
    }

    /// [`Scan::complete`] from the query in the scratch, if it is `encoded` already. Keeps it there.
    #[cfg(feature = "owner")]
    pub(super) fn complete_from(
        &mut self,
        encoded: &mut Option<Dot>,
    ) -> Result<Answer<'list>, Error> {
        if let Some(dot) = encoded {
            dot.reuse(self.model, &self.progress.totals, self.query);
            (self.progress.stage, self.progress.ranker) = (Stage::Ready, Ranker::Dot(*dot));
        }
        let answer = self.complete()?;
        if let Ranker::Dot(dot) = self.progress.ranker {
            *encoded = Some(dot);
        }
        Ok(answer)
    }

    fn advance(&mut self, mut steps: u32) -> Result<bool, Fault> {
        loop {
            match &self.progress.stage {
                Stage::Done => return Ok(true),
                Stage::Failed(error) => return Err(*error),
                Stage::Ready => self.plan()?,
                _ if steps == 0 => return Ok(false),
                Stage::Encoding(_) => {
                    steps -= 1;
                    self.encode()?;
                }
                Stage::Searching(..) if SUPPORTED.contains(Features::INDEX) => {
                    self.search(&mut steps)?
                }
                _ => self.rank(&mut steps)?,
            }
        }
    }

    /// Does a step of the encoder, and after its last makes the ranker.
    #[inline(never)]
    fn encode(&mut self) -> Result<(), Fault> {
        let Self { model, entries, kept, query, scratch, progress, .. } = self;
        let Progress { stage, ranker, totals, .. } = progress;
        let Stage::Encoding(encoding) = stage else { return Ok(()) };
        let Some(layers) = encoding.step(model, entries, kept, totals, scratch)? else {
            return Ok(());
        };
        *stage = Stage::Ready;
        match model.shape().scorer {
            Scorer::Dot { norm_step, link_unit } => {
                let narrowed = Narrowed::new(model, model.shape().bias_shift.into(), scratch)?;
                let front = scratch.narrow.first().ok_or(MALFORMED)?;
                let dot = Dot::new(model, (norm_step, link_unit), totals, query, narrowed, front);
                *ranker = Ranker::Dot(dot);
            }
            Scorer::Towers(shape) if model.uses(Features::TOWERS) => {
                *ranker = Ranker::Towers(Towers::new(shape, layers, scratch));
            }
            Scorer::Towers(_) => return Err(MALFORMED),
        }
        Ok(())
    }

    /// Works out the shaping, and whether to use the index.
    #[inline(never)]
    fn plan(&mut self) -> Result<(), Fault> {
        let Self { model, query, scratch, list, progress, .. } = self;
        let penalty;
        (progress.walk.shaping, penalty) = Shaping::new(model, query, &progress.ranker)?;
        progress.stage = Stage::Ranking;
        if model.uses(Features::INDEX) && !query.full_scan && !matches!(query.allow, Allow::Rows(_))
        {
            let narrowed = match &progress.ranker {
                Ranker::Dot(dot) => Some(dot.narrowed),
                Ranker::Towers(_) if SUPPORTED.contains(Features::TOWERS) => None,
                _ => return Ok(()),
            };
            // Evicted items are found out only as they are listed, and may be most of the best.
            let hides_seen = !query.seen.is_empty() && !query.repeats;
            let len = list.len().saturating_mul(if hides_seen { 3 } else { 1 });
            let (entries, novelty) = (progress.totals.counted, query.novelty);
            let demand = Demand { len, entries, novelty, penalty };
            let search = Search::new(model, narrowed, demand, scratch)?;
            progress.stage = Stage::Searching(search);
        }
        Ok(())
    }

    /// Does up to `steps` steps of the search of the index.
    #[inline(never)]
    fn search(&mut self, steps: &mut u32) -> Result<(), Fault> {
        let Self {
            model,
            entries,
            query,
            scratch,
            progress: Progress { stage, ranker, walk, .. },
            ..
        } = self;
        let Stage::Searching(search) = stage else { return Ok(()) };
        let (mut scratch, keys) = scratch.split_keys()?;
        let is_filtered = query.masks_rows();
        let allowed = |model: &mut Model<S>, block| {
            let mut rows = !walk.shaping.boosted(query, block).banned;
            if is_filtered {
                rows = query.rows(model, block, rows)?;
            }
            walk.admission.rows(model, block, rows, entries, query)
        };
        match search.run(steps, model, (&mut scratch, keys), allowed)? {
            Searched::Unfinished => return Ok(()),
            Searched::Nothing => {}
            Searched::Chose(blocks) => {
                walk.route = Some(Route::new(model, search, keys, blocks, ranker.unit()));
                if let Ranker::Dot(dot) = ranker {
                    dot.approximate(search.tail_share);
                }
            }
        }
        *stage = Stage::Ranking;
        Ok(())
    }

    /// Ranks up to `steps` blocks.
    #[inline(never)]
    fn rank(&mut self, steps: &mut u32) -> Result<(), Fault> {
        let Self { model, entries, query, scratch, list, progress, custom, .. } = self;
        let Progress { stage, ranker, walk, .. } = progress;
        let (mut scratch, keys) = match walk.has_route() {
            true => scratch.split_keys().map(|(rest, keys)| (rest, keys.as_slice()))?,
            false => (scratch.lend(), [].as_slice()),
        };
        let on = &mut Context { model, entries, query, list, keys };
        let pass = match ranker {
            Ranker::Dot(dot) => Pass::Dot(dot.pass(on.model, &mut scratch)?),
            _ => {
                Pass::RowByRow(RowByRow { ranker, scratch: &mut scratch, custom: custom.as_ref() })
            }
        };
        let finished = walk.run(steps, pass, on)?;
        if finished && walk.has_route() && walk.best.len < list.len() {
            // A limit on groups, or evicted items, left the list short, and other blocks may fill it.
            *walk = Walk::new(walk.admission, walk.shaping, list);
            if let Ranker::Dot(dot) = ranker {
                dot.restart_exactly();
            }
        } else if finished {
            walk.best.close(list, ranker.unit());
            *stage = Stage::Done;
        }
        Ok(())
    }
}
