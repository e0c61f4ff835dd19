//! The device's runtime, with buffers that grow as needed.

use pocketrec_runtime::{Answer, Entry, Error, Model, Query, Reason, Resolved, Scored, Stamp};

use super::{Owner, Recommender};

impl Recommender {
    /// Buffers for one thread's queries, for a caller who works in rows rather than ids.
    pub fn session(&self) -> Session<'_> {
        let model = self.model();
        let scratch = vec![0; model.scratch_bytes()];
        Session { file: self, model, scratch, entries: Vec::new(), list: Vec::new() }
    }
}

/// Asks a [`Recommender`] questions. No history is ever cut short.
#[derive(Clone, Debug)]
pub struct Session<'a> {
    file: &'a Recommender,
    model: Model<&'a [u8]>,
    scratch: Vec<u8>,
    entries: Vec<Entry>,
    list: Vec<Scored>,
}

fn resolve<'e>(
    model: &mut Model<&[u8]>,
    entries: &'e mut Vec<Entry>,
    owner: &Owner,
) -> Result<Resolved<'e>, Error> {
    entries.resize(owner.history.len(), Entry::EMPTY);
    let understood = owner.told_to(model.rating_scale().is_some());
    let mut history = model.resolve_row_interactions(understood, entries)?;
    if let Some(id) = owner.id {
        model.identify(&mut history, id)?;
    }
    Ok(history)
}

impl Session<'_> {
    fn size_list(&mut self, n: usize) {
        self.list.resize(n.min(self.model.items() as usize), Scored::EMPTY);
    }

    /// The best `n` items.
    pub fn recommend(
        &mut self,
        owner: &Owner,
        query: &Query,
        n: usize,
    ) -> Result<Answer<'_>, Error> {
        self.size_list(n);
        let mut history = resolve(&mut self.model, &mut self.entries, owner)?;
        self.model.recommend(&mut history, query, &mut self.scratch, &mut self.list)
    }

    /// The `n` items most like this one.
    pub fn similar(&mut self, row: u32, query: &Query, n: usize) -> Result<Answer<'_>, Error> {
        self.size_list(n);
        self.model.similar(row, query, &mut self.scratch, &mut self.list)
    }

    /// `n` items to ask a new owner about.
    pub fn starters(&mut self, query: &Query, n: usize) -> Result<&[Scored], Error> {
        self.size_list(n);
        self.model.starters(query, &mut self.scratch, &mut self.list)
    }

    /// For [`Query::made_for`].
    pub fn stamp(&self) -> Stamp {
        self.model.stamp()
    }

    /// The prediction for each of `rows`, which may come in any order and repeat.
    ///
    /// `None` stands for an item that the model lacks. A rating model predicts the owner's usual
    /// rating for it, and a list model has no score for it.
    pub fn predict(
        &mut self,
        owner: &Owner,
        rows: &[Option<u32>],
    ) -> Result<Vec<Option<f32>>, Error> {
        let mut distinct: Vec<u32> = rows.iter().copied().flatten().collect();
        distinct.sort_unstable();
        distinct.dedup();
        self.size_list(distinct.len());
        let mut history = resolve(&mut self.model, &mut self.entries, owner)?;
        self.model.predict(&mut history, &distinct, &mut self.scratch, &mut self.list)?;
        self.list.sort_unstable_by_key(|item| item.row);
        let usual = self.file.usual_rating(owner);
        let known = |row| Some(self.list[distinct.partition_point(|&earlier| earlier < row)].score);
        Ok(rows.iter().map(|row| row.map_or(usual, known)).collect())
    }

    /// The prediction that a score in a list stands for.
    pub fn prediction(&self, score: f32) -> f32 {
        self.model.prediction(score)
    }

    /// For each of `rows`, the liked item that does most for it.
    pub fn because(&mut self, owner: &Owner, rows: &[u32]) -> Result<Vec<Option<Reason>>, Error> {
        let history = resolve(&mut self.model, &mut self.entries, owner)?;
        const AT_ONCE: usize = 16;
        let (mut rising, mut found) = (rows.to_vec(), Vec::new());
        rising.sort_unstable();
        rising.dedup();
        for some in rising.chunks(AT_ONCE) {
            found.extend(self.model.reasons::<AT_ONCE>(&history, some, &mut self.scratch)?);
        }
        Ok(rows.iter().map(|row| found[rising.partition_point(|own| own < row)]).collect())
    }
}
