//! Reads logs and catalogues as people really save them. `docs/logs.md` states the rules.
//!
//! There are three steps. A source becomes a `table`. The table's first rows give its columns their
//! `roles`. Its rows then become a `log` or a `catalogue`. What any step cannot tell joins the
//! `questions`, which come in one message at the end.

mod catalogue;
mod field;
mod log;
mod names;
mod options;
mod questions;
mod roles;
mod summary;
mod table;
mod time;

use pocketrec_formats::MAX_TEXT;

pub use self::catalogue::read_catalogue;
use self::log::Events;
pub(crate) use self::options::Column;
pub use self::options::{CatalogueOptions, DateOrder, Purpose, ReadOptions};
use self::questions::{Questions, ask};
use self::summary::Format;
pub use self::summary::Summary;
pub use self::table::Source;
pub(crate) use self::table::{is_data, split_words};
use crate::data::{Ids, Log};
use crate::message::{Mention, Result};

// For the Python package and the tests.
#[doc(hidden)]
pub use self::{
    catalogue::{read_catalogue_bytes, read_id_list},
    options::Layout,
    summary::Role,
    table::in_batches,
    time::parse_time,
};

crate::message::mentions!(EPSILON);

/// The longest row, in bytes.
const MAX_ROW_BYTES: usize = 1 << 20;
const MAX_COLUMNS: usize = 1 << 14;
const MAX_ROWS: usize = u32::MAX as usize;
const MAX_ID_BYTES: usize = MAX_TEXT;
const MAX_ITEMS: usize = pocketrec_formats::MAX_ITEMS as usize;

/// How a log is being read.
#[derive(Clone)]
struct Reading<'a> {
    options: ReadOptions,
    purpose: Purpose<'a>,
    questions: &'a Questions,
}

impl Reading<'_> {
    /// Comes with whatever is taken from the rows' values. In a private run that is a question, so
    /// that one person's rows can at most stop the run, and cannot change how others' are read.
    fn confirm(&self, file: &str, setting: Mention, value: impl std::fmt::Display) {
        if self.options.private {
            ask!(self.questions, [setting => value],
                "{file}: with {EPSILON}, the rows may not decide how the log is read; pass {} if that is right", setting.is(&value));
        }
    }
}

/// Reads a log from a path or from any other [`Source`].
///
/// An error of the kind [`Question`](crate::ErrorKind::Question) has all of the log's questions, and
/// the likeliest [answers](crate::Error::answers).
pub fn read_log<'a>(
    source: impl Into<Source<'a>>,
    options: &ReadOptions,
    purpose: Purpose,
) -> Result<(Log, Summary)> {
    read_logs([source], options, purpose)
}

/// Reads several files as one log. Each has its own format and its own header.
pub fn read_logs<'a>(
    sources: impl IntoIterator<Item: Into<Source<'a>>>,
    options: &ReadOptions,
    purpose: Purpose,
) -> Result<(Log, Summary)> {
    let options = match purpose {
        Purpose::Scoring { rules, .. } => options.following(rules),
        _ => options.clone(),
    };
    let sources = sources.into_iter().map(Into::into).collect();
    Questions::during(|questions| {
        Events::read(sources, &Reading { options, purpose, questions }, false)?.into_log()
    })
}

/// Reads a log that is already in memory, in any supported format. Messages call it `name`.
///
/// ```
/// use pocketrec::input::{Purpose, ReadOptions, read_log_bytes};
///
/// let file = "Customer ID;SKU;Stars\nann;007;2\nann;007;4,5\n;tea;5\n";
/// let (log, summary) = read_log_bytes("shop.csv", file, &ReadOptions::default(), Purpose::Training)?;
/// assert_eq!((log.items.get(0), log.merged(0)[0].rating), ("007", Some(4.5)));
/// assert_eq!((summary.rows, summary.merged, summary.without_user), (3, 1, 1));
/// # Ok::<(), pocketrec::Error>(())
/// ```
pub fn read_log_bytes(
    name: &str,
    bytes: impl Into<Vec<u8>>,
    options: &ReadOptions,
    purpose: Purpose,
) -> Result<(Log, Summary)> {
    read_log(Source::bytes(name, bytes), options, purpose)
}

/// User and item of each row, in the file's order and with repeats kept. A missing one is the empty id.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pairs {
    /// Users in order of first appearance.
    pub users: Ids,
    /// Items in order of first appearance.
    pub items: Ids,
    /// `[rows]`: positions in `users` and `items`.
    pub rows: Vec<(u32, u32)>,
}

/// Reads the user and item of each row of a log, and ignores its other columns.
#[doc(hidden)]
pub fn read_pairs<'a>(
    source: impl Into<Source<'a>>,
    options: &ReadOptions,
) -> Result<(Pairs, Summary)> {
    Questions::during(|questions| {
        let reading = Reading { options: options.clone(), purpose: Purpose::Candidates, questions };
        let Events { log, row_users, mut summary, .. } =
            Events::read(vec![source.into()], &reading, true)?;
        let rows: Vec<_> = row_users.into_iter().zip(log.event_items).collect();
        (summary.events, summary.users, summary.items) =
            (rows.len(), summary.users_in_file, summary.items_in_file);
        Ok((Pairs { users: log.users, items: log.items, rows }, summary))
    })
}
