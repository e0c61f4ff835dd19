//! What was understood of a log.

use std::fmt;

use serde::Serialize;

use super::table::Separator;
use crate::data::Reaction::{self, Dislike, Like, Seen};
use crate::data::Timing;
use crate::message::{Mention, Setting, counted, grouped, quoted};

crate::message::mentions!(TAG_COLUMNS);

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// Who did it.
    User,
    /// What it was done to.
    Item,
    /// What they thought of it.
    Rating,
    /// How many plays or units.
    Count,
    /// A word such as `purchase` or `skip`.
    Event,
    /// When.
    Time,
    /// The time of day, where it stands apart from the date.
    #[serde(rename = "time of day")]
    #[strum(serialize = "time of day")]
    TimeOfDay,
    /// A catalogue's item ids.
    Id,
    /// A catalogue's titles.
    Title,
    /// A catalogue's tags.
    Tags,
    /// A catalogue's series, authors or categories, which a list can be limited by.
    Group,
    /// A catalogue's boosts and bans.
    Boost,
    /// A catalogue's sales, counts of ratings, or ranks.
    Popularity,
    /// Each item's place in its series.
    Order,
}

impl Role {
    /// The setting that gives this column.
    pub(super) fn mention(self) -> Mention {
        match self {
            Self::Tags => TAG_COLUMNS,
            role => Setting::named(&format!("{role}_column")).mention(),
        }
    }
}

/// The kind of a source. It displays and serialises in words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Format {
    #[strum(to_string = "separated by {0}")]
    Text(Separator),
    #[strum(to_string = "JSON Lines")]
    JsonLines,
    #[strum(to_string = "a JSON array")]
    JsonArray,
    Parquet,
    #[strum(to_string = "a zip")]
    Zip,
    #[strum(to_string = "a workbook")]
    Workbook,
    #[strum(to_string = "SQLite")]
    Sqlite,
    #[strum(to_string = "NumPy")]
    Npy,
    #[strum(to_string = "saved by a device")]
    Device,
    #[default]
    #[strum(to_string = "in memory")]
    Memory,
}

impl Format {
    /// Whether it may have a title, blank rows and repeats of its header.
    pub(super) fn is_freehand(self) -> bool {
        matches!(self, Self::Text(_) | Self::Workbook)
    }

    pub(super) fn is_json(self) -> bool {
        matches!(self, Self::JsonLines | Self::JsonArray)
    }
}

impl Serialize for Format {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// How sure it is that a column holds what it was taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Certainty {
    /// An option or the model says so.
    Told,
    /// Its name says so.
    Named,
    /// Its first values suggest it, and only all of them can tell.
    Unsure,
}

/// A column that was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct UsedColumn {
    /// What it holds.
    pub role: Role,
    /// Its position, counted from 1.
    pub position: usize,
    /// Its name, if the file has a header.
    pub name: Option<String>,
    #[serde(skip)]
    pub(super) certainty: Certainty,
}

impl UsedColumn {
    /// Its place, counted from 0.
    pub(super) fn column(&self) -> usize {
        self.position - 1
    }
}

impl fmt::Display for UsedColumn {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.name {
            Some(name) => write!(out, "{} = {}", self.role, quoted(name)),
            None => write!(out, "{} = column {}", self.role, self.position),
        }
    }
}

/// A column that was not read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct UnusedColumn {
    /// Its position, counted from 1.
    pub position: usize,
    /// Its name, if the file has a header.
    pub name: Option<String>,
    /// Whether it would have been used, but that it never varies within an item.
    pub describes_item: bool,
}

impl fmt::Display for UnusedColumn {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = self.name.as_ref().map_or_else(|| format!("column {}", self.position), quoted);
        let reason = if self.describes_item { " (it never varies within an item)" } else { "" };
        write!(out, "{name}{reason}")
    }
}

/// An event word, and what was made of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct EventWord {
    /// The word, in lower case.
    pub word: String,
    /// How many rows have it.
    pub rows: usize,
    /// What it means.
    pub reaction: Reaction,
}

/// What was read, merged and left out. Every row is accounted for:
/// `rows = events + merged + without_user + without_item + returns + returned + zero_counts`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// The file's name, safe for a terminal.
    pub file: String,
    /// The kind of file. Of several files, this and the columns are the first one's.
    pub format: Format,
    /// The columns that were read.
    pub columns: Vec<UsedColumn>,
    /// How many columns the file has.
    pub columns_in_file: usize,
    /// Rows of data.
    pub rows: usize,
    /// Different users, before anything was left out.
    pub users_in_file: usize,
    /// Different items, before anything was left out.
    pub items_in_file: usize,
    /// Titles and repeated headers, which are not among `rows`.
    pub title_rows: usize,
    /// Rows left out for having no user, or a placeholder or guest account for one.
    pub without_user: usize,
    /// Rows left out for having a user but no item.
    pub without_item: usize,
    /// Rows left out for a negative count.
    pub returns: usize,
    /// Purchases left out because returns cancelled them.
    pub returned: usize,
    /// Rows left out for a count of 0.
    pub zero_counts: usize,
    /// Rows that repeat a user and item. The log keeps them, and its merged view has one entry.
    pub merged: usize,
    /// Different pairs of user and item that were kept.
    pub events: usize,
    /// Users who were kept.
    pub users: usize,
    /// Items that were kept.
    pub items: usize,
    /// Those pairs that have no rating, in a log that has ratings.
    pub unrated: usize,
    /// Whether a rating of 0 was read as no rating.
    pub zero_is_unrated: bool,
    /// The columns that were not read.
    pub unused_columns: Vec<UnusedColumn>,
    /// The event words, commonest first.
    pub event_words: Vec<EventWord>,
    /// What the times are.
    pub timing: Timing,
    /// The first and the last date, in ISO 8601, if the times are dates.
    pub dates: Option<[String; 2]>,
    /// The length of play that makes a like, if the ratings are lengths of play.
    pub like_from_play: Option<String>,
    /// Words such as `NULL` that were taken for a missing user or item.
    pub placeholders: Vec<String>,
    /// Those of the rows without a user that were a guest account's.
    pub guest_rows: usize,
    /// Items whose ids end in `.0`, as a data frame writes whole numbers beside a gap.
    pub float_items: usize,
}

impl Summary {
    /// The column that was read for a role.
    pub fn column(&self, role: Role) -> Option<&UsedColumn> {
        self.columns.iter().find(|column| column.role == role)
    }

    /// Each reason for leaving rows out, with how many.
    pub(super) fn left_out(&self) -> Vec<String> {
        let reasons = [
            (self.without_user - self.guest_rows, "with no user"),
            (self.guest_rows, "of a guest account: one user with far more than any other"),
            (self.without_item, "with no item"),
            (self.returns, "with a negative count (returns)"),
            (self.returned, "cancelled by returns"),
            (self.zero_counts, "with a count of 0"),
            (self.title_rows, "of title or repeated header"),
        ];
        reasons
            .iter()
            .filter(|(rows, _)| *rows > 0)
            .map(|(rows, why)| format!("{} {why}", counted(*rows, "row")))
            .collect()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let sizes = |rows, noun, users, items| {
            [counted(rows, noun), counted(users, "user"), counted(items, "item")].join(", ")
        };
        let mut lines: Vec<(&str, String)> = Vec::new();
        lines.push(("columns", listed(&self.columns)));
        lines.push(("not used", listed(&self.unused_columns)));
        if self.column(Role::Count).is_some() {
            lines.push(("counts", "are not ratings: any positive count is one event".into()));
        }
        for (label, reaction) in [("likes", Like), ("dislikes", Dislike), ("only seen", Seen)] {
            let words = self.event_words.iter().filter(|word| word.reaction == reaction);
            lines.push((label, with_counts(words.map(|own| (&own.word, own.rows)))));
        }
        if let Some(length) = &self.like_from_play {
            lines.push(("likes", format!("are plays of {length} or more")));
        }
        if let Some([first, last]) = &self.dates {
            lines.push(("dates", format!("{first} to {last}")));
        }
        if self.timing == Timing::Positions {
            lines.push(("times", "are positions in each user's own sequence, not dates".into()));
        }
        if self.float_items > 0 {
            let items = counted(self.float_items, "item");
            let note = "end in \".0\", as pandas writes them; a device must spell them so too";
            lines.push(("ids", format!("of {items} {note}")));
        }
        lines.push(("not ids", listed(self.placeholders.iter().map(quoted))));
        lines.extend(self.left_out().into_iter().map(|reason| ("left out", reason)));
        if self.merged > 0 {
            let rule = match (self.column(Role::Rating), self.column(Role::Time)) {
                (Some(_), Some(_)) => "; the latest rating stands",
                (Some(_), None) => "; the last rating in the file stands",
                (None, _) => "",
            };
            let rows = counted(self.merged, "row");
            lines.push(("merged", format!("{rows} repeating a user and item{rule}")));
        }
        let mut kept = sizes(self.events, "event", self.users, self.items);
        if self.unrated > 0 {
            let why = if self.zero_is_unrated { " (0 or blank)" } else { "" };
            kept += &format!("; {} unrated{why}", counted(self.unrated, "event"));
        }
        lines.push(("kept", kept));

        let found = sizes(self.rows, "row", self.users_in_file, self.items_in_file);
        write!(out, "{} ({}): {found}", self.file, self.format)?;
        lines.retain(|(_, text)| !text.is_empty());
        lines.iter().try_for_each(|(label, text)| write!(out, "\n  {label:<9} {text}"))
    }
}

/// Values with their numbers of rows.
pub(super) fn with_counts<'a>(values: impl Iterator<Item = (&'a String, usize)>) -> String {
    listed(values.map(|(value, rows)| format!("{} ({})", quoted(value), grouped(rows))))
}

/// Things with commas between them, cut short if they would fill a screen.
pub(super) fn listed(things: impl IntoIterator<Item: ToString>) -> String {
    const MOST: usize = 60;
    let mut list: Vec<_> =
        things.into_iter().take(MOST + 1).map(|thing| thing.to_string()).collect();
    list.iter_mut().skip(MOST).for_each(|last| *last = "…".into());
    list.join(", ")
}
