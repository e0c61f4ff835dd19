//! Lists by id: for one history, for every user of a log, or of the items most like one.

use pocketrec_runtime::{Allow, Query, Scored};
use rayon::prelude::*;

use super::filter::RowFilter;
use super::shaping::RowShaping;
use super::{Filter, Owner, Owners, Recommender, Session, Shaping};
use crate::data::Log;
use crate::message::{Message, Result, counted};

/// About how many suggestions one batch of [`Lister::batches`] holds.
const BATCH: usize = 1 << 16;

/// What kind of list is wanted.
#[derive(Clone, Debug, PartialEq, clap::Args)]
#[group(skip)]
pub struct Request {
    /// The most items in a list.
    #[arg(short, default_value = "10", value_parser = list_length)]
    pub n: usize,
    /// Let lists hold items from the history.
    #[arg(long)]
    pub repeats: bool,
    /// Name the liked item that does most for each suggestion.
    #[arg(long)]
    pub because: bool,
    /// Score every item, even if the model has an index.
    #[arg(long)]
    pub full_scan: bool,
    /// Which items it may hold.
    #[command(flatten)]
    pub filter: Filter,
    /// How it is shaped.
    #[command(flatten)]
    pub shaping: Shaping,
}

/// Reads the length of a list.
pub fn list_length(text: &str) -> Result<usize, &'static str> {
    let length = text.parse::<u32>().ok().filter(|&length| length > 0);
    length.map(|length| length as usize).ok_or("expected a whole number from 1")
}

impl Default for Request {
    fn default() -> Self {
        let (filter, shaping, full_scan, repeats, because) = Default::default();
        Self { n: 10, filter, shaping, full_scan, repeats, because }
    }
}

/// One place of a list.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suggestion<'a> {
    /// The item.
    pub id: &'a str,
    /// The model's own score, a rating for a rating model, a similarity of up to 1 among similar items, or the
    /// popularity in a [popular](List::popular) list.
    pub score: f32,
    /// The item's row in the file.
    pub row: u32,
    /// The row of the liked item that by itself raises the score most, if that was asked for.
    pub because: Option<u32>,
}

/// The answer to one question.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct List<'a> {
    /// Best first. There are fewer than were asked for only if no more are allowed.
    pub items: Vec<Suggestion<'a>>,
    /// Whether these are just the popular items, because the model could use nothing that it was
    /// given.
    pub popular: bool,
}

/// A [`Request`] made ready for one model, to be put any number of times.
#[derive(Clone, Debug)]
pub struct Lister<'a> {
    model: &'a Recommender,
    filter: RowFilter,
    shaping: RowShaping,
    full_scan: bool,
    n: usize,
    repeats: bool,
    because: bool,
}

impl Recommender {
    /// The best `n` items for someone who liked these, oldest first.
    pub fn recommend(&self, history: &[impl AsRef<str>], n: usize) -> Result<Vec<Suggestion<'_>>> {
        let owner = self.owner(history.iter().map(|id| (id, None)))?;
        Ok(self.lister(&Request { n, ..Request::default() })?.list(&owner)?.items)
    }

    /// Makes a request ready. It fails if it names a tag that the model lacks.
    pub fn lister(&self, request: &Request) -> Result<Lister<'_>> {
        let &Request { n, repeats, because, full_scan, .. } = request;
        let mut filter = RowFilter::new(&request.filter, self)?;
        let shaping = RowShaping::new(&request.shaping, self, &mut filter.unknown)?;
        Ok(Lister { model: self, filter, shaping, full_scan, n, repeats, because })
    }
}

impl<'a> Lister<'a> {
    /// A sentence for each of the request's lists of ids that has some which the model lacks.
    pub fn notes(&self) -> impl Iterator<Item = Message> {
        self.filter.unknown.iter().map(|&(option, ids)| {
            Message::new(format!("{option}: the model lacks {}.", counted(ids, "id")))
        })
    }

    /// The best items for one history.
    pub fn list(&self, owner: &Owner) -> Result<List<'a>> {
        self.ask(&mut self.model.session(), owner, None)
    }

    /// The items most like this one.
    pub fn similar(&self, id: &str) -> Result<List<'a>> {
        let mut session = self.model.session();
        let answer = session.similar(self.model.row(id)?, &self.query(), self.n)?;
        Ok(self.named(answer.items, answer.popular))
    }

    /// Items to ask a new owner about: well known, and each unlike those before it.
    pub fn starters(&self) -> Result<List<'a>> {
        let mut session = self.model.session();
        Ok(self.named(session.starters(&self.query(), self.n)?, false))
    }

    /// A list for every user of a log, in its order. Each batch is worked out on all cores when it
    /// is asked for, so memory does not grow with the users. With `candidates`, each user's list
    /// is chosen from that user's items there.
    pub fn batches<'log>(
        &self,
        histories: &'log Log,
        candidates: Option<&'log Log>,
    ) -> impl Iterator<Item = Result<Vec<(Owner<'log>, List<'a>)>>> {
        let rows = self.model.rows_of(&histories.items);
        let candidates = candidates.map(|log| Owners::new(self.model, log));
        let emptied = histories.users_without_events();
        let users = histories.users.len() + emptied.len();
        let together = BATCH.div_ceil(self.n.max(16)).max(16);
        (0..users).step_by(together).map(move |first| {
            let answer = |session: &mut Session, user: usize| {
                let owner = match user.checked_sub(histories.users.len()) {
                    None => Owner::in_log(histories, user, &rows),
                    Some(at) => Owner { id: Some(emptied[at]), ..Owner::default() },
                };
                let given = candidates.as_ref().zip(owner.id).map(|(all, id)| all.or_newcomer(id));
                let list = self.ask(session, &owner, given.as_ref())?;
                Ok((owner, list))
            };
            let batch = (first..users.min(first + together)).into_par_iter();
            batch.map_init(|| self.model.session(), answer).collect()
        })
    }

    /// The runtime's form of its filter and shaping.
    pub(crate) fn query(&self) -> Query<'_> {
        let Self { repeats, full_scan, .. } = *self;
        self.shaping.shape(Query { repeats, full_scan, ..self.filter.query() })
    }

    fn ask(
        &self,
        session: &mut Session,
        owner: &Owner,
        candidates: Option<&Owner>,
    ) -> Result<List<'a>> {
        let mut query = self.query();
        let mut rows = Vec::new();
        if let Some(candidates) = candidates {
            rows.extend(candidates.rows().filter(|row| self.filter.allows(row)));
            rows.sort_unstable();
            query.allow = Allow::Rows(&rows);
        }
        let answer = session.recommend(owner, &query, self.n)?;
        let mut list = self.named(answer.items, answer.popular);
        if !list.popular {
            list.items.iter_mut().for_each(|item| item.score = session.prediction(item.score));
        }
        if self.because {
            let rows: Vec<u32> = list.items.iter().map(|item| item.row).collect();
            for (item, reason) in list.items.iter_mut().zip(session.because(owner, &rows)?) {
                item.because = reason.map(|reason| reason.row);
            }
        }
        Ok(list)
    }

    fn named(&self, items: &[Scored], popular: bool) -> List<'a> {
        let suggestion = |&Scored { row, score }: &Scored| Suggestion {
            id: self.model.ids().get(row as usize),
            score,
            row,
            because: None,
        };
        List { items: items.iter().map(suggestion).collect(), popular }
    }
}
