//! The questions that a model answers, each put to the one scan.

use crate::error::too_small;
use crate::history::entry::Totals;
use crate::kernels::activation::activate_float;
use crate::query::scan::Progress;
use crate::query::score::{Custom, Ranker, Similar, Starters};
use crate::{Allow, Answer, Entry, Error, Model, Query, Resolved, Scan, Scored, Source};

/// A list that owns its ids, each of up to `ID` bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Top<const N: usize, const ID: usize> {
    /// Ids and scores, best first.
    pub items: heapless::Vec<(heapless::String<ID>, f32), N>,
    /// As in [`Answer::popular`].
    pub popular: bool,
}

/// "Because you liked this."
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Reason {
    /// The row of a liked item in the history.
    pub row: u32,
    /// How much that item alone raises the score above an empty history's, times what remains
    /// of it in an order-aware model.
    pub lift: f32,
}

impl<S: Source> Model<S> {
    /// Fills `list` with the best items for a history, leaving out those in it.
    pub fn recommend<'list>(
        &mut self,
        history: &mut Resolved<'_>,
        query: &Query<'_>,
        scratch: &mut [u8],
        list: &'list mut [Scored],
    ) -> Result<Answer<'list>, Error> {
        self.start(history, query, scratch, list).as_mut().map_err(|error| *error)?.complete()
    }

    /// [`Model::recommend`], which skips the encoder if `encoded` is what an earlier call left there.
    /// The history and the scratch must then be as that call left them.
    #[cfg(feature = "owner")]
    pub(crate) fn recommend_kept<'list>(
        &mut self,
        history: &mut Resolved<'_>,
        query: &Query<'_>,
        scratch: &mut [u8],
        list: &'list mut [Scored],
        encoded: &mut Option<super::Encoded>,
    ) -> Result<Answer<'list>, Error> {
        let mut scan = self.start(history, query, scratch, list);
        scan.as_mut().map_err(|error| *error)?.complete_from(encoded)
    }

    /// [`Model::recommend`], to be run in slices.
    pub fn start<'a, 'list>(
        &'a mut self,
        history: &'a mut Resolved<'_>,
        query: &'a Query<'_>,
        scratch: &'a mut [u8],
        list: &'list mut [Scored],
    ) -> Result<Scan<'a, 'list, S>, Error> {
        history.belongs_to(self)?;
        let progress = Progress::recommending(history.totals, list);
        Scan::new(self, history.parts(), query, scratch, list, progress)
    }

    /// [`Model::recommend`], with the ids looked up and copied out.
    ///
    /// ```
    /// # use pocketrec_runtime::*;
    /// # let mut model = Model::open(include_bytes!("../../examples/shelf.pocketrec"))?;
    /// # let (mut scratch, mut entries) = ([0; 1024], [Entry::EMPTY; 4]);
    /// let mut history = model.resolve(["no such book"], &mut entries)?;
    /// let top: Top<5, 16> = model.top(&mut history, &Query::default(), &mut scratch)?;
    /// assert!(top.popular && top.items.len() == 5 && history.unknown() == 1);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn top<const N: usize, const ID: usize>(
        &mut self,
        history: &mut Resolved<'_>,
        query: &Query<'_>,
        scratch: &mut [u8],
    ) -> Result<Top<N, ID>, Error> {
        let mut list = [Scored::EMPTY; N];
        let answer = self.recommend(history, query, scratch, &mut list)?;
        let mut top = Top { items: heapless::Vec::new(), popular: answer.popular };
        for item in answer.items {
            let id = self.id(item.row)?;
            let id = id.try_into().map_err(|_| too_small(id.len(), ID))?;
            top.items.push((id, item.score)).map_err(|_| too_small(N + 1, N))?;
        }
        Ok(top)
    }

    /// Fills `list` with the items whose rows point most nearly the way that `row`'s does, or that it
    /// has a strong link to.
    ///
    /// ```
    /// # use pocketrec_runtime::*;
    /// # let mut model = Model::open(include_bytes!("../../examples/shelf.pocketrec"))?;
    /// # let (mut scratch, mut list) = ([0; 1024], [Scored::EMPTY; 3]);
    /// let row = model.find("poetry-01")?.expect("this model has the item");
    /// let answer = model.similar(row, &Query::default(), &mut scratch, &mut list)?;
    /// assert!(model.id(answer.items[0].row)?.starts_with("poetry"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn similar<'list>(
        &mut self,
        row: u32,
        query: &Query<'_>,
        scratch: &mut [u8],
        list: &'list mut [Scored],
    ) -> Result<Answer<'list>, Error> {
        self.start_similar(row, query, scratch, list).as_mut().map_err(|error| *error)?.complete()
    }

    /// [`Model::similar`], to be run in slices.
    pub fn start_similar<'a, 'list>(
        &'a mut self,
        row: u32,
        query: &'a Query<'_>,
        scratch: &'a mut [u8],
        list: &'list mut [Scored],
    ) -> Result<Scan<'a, 'list, S>, Error> {
        let progress = Progress::ranking(Similar::ranker(self, row, scratch)?, list);
        let custom = Custom { skip: Some(row), score: Similar::score };
        Scan::with_custom(self, (&mut [], &mut []), query, (scratch, list), progress, Some(custom))
    }

    /// Fills `list` with items to ask a new owner about: well known, and each unlike those before
    /// it. After the file's own choices come the most popular items. The scores only give the order.
    ///
    /// ```
    /// # use pocketrec_runtime::*;
    /// # let mut model = Model::open(include_bytes!("../../examples/shelf.pocketrec"))?;
    /// # let (mut scratch, mut list) = ([0; 1024], [Scored::EMPTY; 6]);
    /// let questions = model.starters(&Query::default(), &mut scratch, &mut list)?;
    /// assert_eq!(questions.len(), 6);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn starters<'list>(
        &mut self,
        query: &Query<'_>,
        scratch: &mut [u8],
        list: &'list mut [Scored],
    ) -> Result<&'list [Scored], Error> {
        let progress = Progress::ranking(Ranker::Starters(Starters::new(self)?), list);
        let custom = Some(Custom { skip: None, score: Starters::score });
        let mut scan =
            Scan::with_custom(self, (&mut [], &mut []), query, (scratch, list), progress, custom);
        Ok(scan.as_mut().map_err(|error| *error)?.complete()?.items)
    }

    /// Predicts each of `rows`, which must be in rising order, whether or not it is in the
    /// history. Returns them best first, as many as `list` holds.
    ///
    /// A prediction is a rating on the log's scale when [`Model::predicts_ratings`], and otherwise
    /// the score itself, since a sigmoid would squeeze distinct scores into ties.
    ///
    /// ```
    /// # use pocketrec_runtime::*;
    /// # let mut model = Model::open(include_bytes!("../../examples/shelf.pocketrec"))?;
    /// # let (mut scratch, mut entries, mut list) = ([0; 1024], [Entry::EMPTY; 4], [Scored::EMPTY; 2]);
    /// let mut history = model.resolve(["mystery-01"], &mut entries)?;
    /// let predictions = model.predict(&mut history, &[3, 8], &mut scratch, &mut list)?;
    /// assert!(predictions[0].score >= predictions[1].score);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn predict<'list>(
        &mut self,
        history: &mut Resolved<'_>,
        rows: &[u32],
        scratch: &mut [u8],
        list: &'list mut [Scored],
    ) -> Result<&'list [Scored], Error> {
        history.belongs_to(self)?;
        let totals = history.totals;
        let len = self.score_rows(history.parts(), totals, rows, scratch, list)?;
        let items = list.get_mut(..len).unwrap_or_default();
        items.iter_mut().for_each(|item| item.score = self.prediction(item.score));
        Ok(items)
    }

    /// The prediction that a score from [`Model::recommend`] stands for.
    pub fn prediction(&self, score: f32) -> f32 {
        let output = self.shape().output;
        let Some(scale) = self.rating_scale().filter(|_| output.is_rating) else { return score };
        match output.offset + output.gain * activate_float(output.activation, score) {
            rating if rating > scale.max => scale.max,
            rating if rating < scale.min => scale.min,
            rating => rating,
        }
    }

    /// The liked item of the history that by itself raises `row`'s score most, if any raises it.
    /// In an order-aware model an older item counts for less. This runs the encoder once for each
    /// liked item that has not faded away.
    ///
    /// ```
    /// # use pocketrec_runtime::*;
    /// # let mut model = Model::open(include_bytes!("../../examples/shelf.pocketrec"))?;
    /// # let (mut scratch, mut entries) = ([0; 1024], [Entry::EMPTY; 4]);
    /// let history = model.resolve(["mystery-01", "poetry-01"], &mut entries)?;
    /// let row = model.find("poetry-02")?.expect("this model has the item");
    /// let reason = model.because(&history, row, &mut scratch)?.expect("one of them raises it");
    /// assert_eq!(model.id(reason.row)?, "poetry-01");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn because(
        &mut self,
        history: &Resolved<'_>,
        row: u32,
        scratch: &mut [u8],
    ) -> Result<Option<Reason>, Error> {
        let [reason] = self.reasons(history, &[row], scratch)?;
        Ok(reason)
    }

    /// [`Model::because`] for each of the first `N` of `rows`, which must be in rising order. They
    /// share each run of the encoder, so a list's reasons cost little more than one item's.
    pub fn reasons<const N: usize>(
        &mut self,
        history: &Resolved<'_>,
        rows: &[u32],
        scratch: &mut [u8],
    ) -> Result<[Option<Reason>; N], Error> {
        history.belongs_to(self)?;
        let rows = rows.get(..N).unwrap_or(rows);
        let scores_given = |model: &mut Self, entries: &mut [Entry], scratch: &mut [u8]| {
            let (mut list, totals) = ([Scored::EMPTY; N], Totals::of(model, entries));
            model.score_rows((entries, &mut []), totals, rows, scratch, &mut list)?;
            let score = |row| list.iter().find(|item| item.row == row).map_or(0.0, |own| own.score);
            let mut scores = [0.0; N];
            scores.iter_mut().zip(rows).for_each(|(own, &row)| *own = score(row));
            Ok::<_, Error>(scores)
        };
        let baselines = scores_given(self, &mut [], scratch)?;
        let mut reasons = [None::<Reason>; N];
        for entry in history.entries().iter().filter(|entry| entry.is_liked()) {
            let remains = self.remains_of(entry, &history.totals)?;
            if remains == 0.0 {
                continue;
            }
            let scores = scores_given(self, &mut [*entry], scratch)?.into_iter().zip(baselines);
            for ((best, &row), (score, baseline)) in reasons.iter_mut().zip(rows).zip(scores) {
                let lift = remains * (score - baseline);
                if row != entry.row && lift > best.map_or(0.0, |reason| reason.lift) {
                    *best = Some(Reason { row: entry.row, lift });
                }
            }
        }
        Ok(reasons)
    }

    /// Ranks `rows` by the model itself, even for an empty history.
    fn score_rows(
        &mut self,
        history: (&mut [Entry], &mut [i32]),
        totals: Totals,
        rows: &[u32],
        scratch: &mut [u8],
        list: &mut [Scored],
    ) -> Result<usize, Error> {
        let (allow, made_for) = (Allow::Rows(rows), Some(self.stamp()));
        let query = Query { allow, made_for, repeats: true, ..Query::default() };
        let progress = Progress::predicting(totals, list);
        Ok(Scan::new(self, history, &query, scratch, list, progress)?.finish()?.items.len())
    }
}
