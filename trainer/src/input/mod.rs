//! Reads logs and catalogues as people really save them. `docs/logs.md` states the rules.
//!
//! A `source` becomes rows of fields (`records`), which hold one event each once baskets and
//! matrices are unfolded (`layout`). The `columns` get their meanings, and the rows become numbers
//! (`events`). What only the whole log can show is judged last (`assemble`): its `ids`, its
//! `ratings`, and any `unused` column that may hold feedback.

mod assemble;
mod catalogue;
mod chooser;
mod columns;
mod events;
mod field;
mod id_list;
mod ids;
mod layout;
mod names;
mod options;
mod ratings;
mod records;
mod source;
mod summary;
mod tags;
mod time;
mod unused;
mod value;
mod vectors;
mod words;

use pocketrec_formats::MAX_TEXT;

pub use self::catalogue::{read_catalogue, read_catalogue_bytes};
use self::events::Events;
pub use self::id_list::{IdList, read_id_list};
pub use self::options::{
    CatalogueOptions, Column, DateOrder, Layout, Purpose, ReadOptions, Zero, parse_encoding,
};
pub use self::records::Separator;
pub use self::source::Source;
pub use self::summary::{EventWord, Format, Role, Summary, UnusedColumn, UsedColumn};
pub use self::time::parse_time;
pub use self::value::{Fields, IntoRow, Value};
use crate::Result;
use crate::data::{Ids, Log};

/// The longest row of a text file, in bytes.
pub const MAX_ROW_BYTES: usize = 1 << 20;
/// The most columns in a file.
pub const MAX_COLUMNS: usize = 1 << 14;
/// The most rows in a log.
pub const MAX_ROWS: usize = u32::MAX as usize;
const MAX_ID_BYTES: usize = MAX_TEXT;
const MAX_ITEMS: usize = pocketrec_formats::MAX_ITEMS as usize;

/// Reads a log from a path or from any other [`Source`].
///
/// An error of the kind [`Question`](crate::ErrorKind::Question) names the options that answer it.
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
    let events = Events::read(sources.into_iter().map(Into::into).collect(), options, purpose)?;
    assemble::into_log(events)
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

/// User and item of each row, in the file's order and with repeats kept.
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
pub fn read_pairs<'a>(
    source: impl Into<Source<'a>>,
    options: &ReadOptions,
) -> Result<(Pairs, Summary)> {
    let Events { log, row_users, mut summary, .. } =
        Events::read(vec![source.into()], options, Purpose::Candidates)?;
    let rows: Vec<_> = row_users.into_iter().zip(log.event_items).collect();
    (summary.events, summary.users, summary.items) = (rows.len(), log.users.len(), log.items.len());
    Ok((Pairs { users: log.users, items: log.items, rows }, summary))
}
