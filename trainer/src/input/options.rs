//! What the user and the caller can say about a log.

use std::convert::Infallible;
use std::str::FromStr;

use clap::ValueEnum;
use clap::builder::BoolishValueParser;
use encoding_rs::Encoding;
use pocketrec_formats::RatingScale;

use super::summary::Role;
use super::table::{Hints, Holds, Separator};
use crate::data::FeedbackRules;
use crate::message::Mention;

/// A column as an option gives it: a name, a position counted from 1, or `none`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column(pub String);

impl Column {
    /// Whether this says that there is no such column.
    pub(super) fn is_none(&self) -> bool {
        self.0.eq_ignore_ascii_case("none")
    }

    /// Whether an option gives a column.
    pub(crate) fn is_given(option: &Option<Self>) -> bool {
        option.as_ref().is_some_and(|column| !column.is_none())
    }

    /// The name, unless this is a position or `none`.
    pub(super) fn name(&self) -> Option<&str> {
        (!self.is_none() && self.0.parse::<usize>().is_err()).then_some(&self.0)
    }
}

impl From<&str> for Column {
    fn from(text: &str) -> Self {
        Self(text.trim().to_owned())
    }
}

impl FromStr for Column {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(text.into())
    }
}

/// Which number comes first in a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum DateOrder {
    /// 01/02/2024 is 1 February.
    DayFirst,
    /// 01/02/2024 is 2 January.
    MonthFirst,
}

/// What a rating of 0 means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Zero {
    /// A rating like any other.
    Rating,
    /// The user had the item but gave no rating.
    Unrated,
}

/// How a file's events are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Layout {
    /// A user and an item in each row.
    Events,
    /// Several items in each row, in no order.
    Baskets,
    /// Several items in each row, oldest first.
    Sequences,
    /// A row for each user and a column for each item.
    Matrix,
}

/// How to read a log, where the file does not make it plain.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Reading logs")]
pub struct ReadOptions {
    /// What a row holds (default: events).
    #[arg(long, value_name = "LAYOUT")]
    pub layout: Option<Layout>,
    /// The users' column: a name, a position from 1, or "none".
    #[arg(long, value_name = "COLUMN")]
    pub user_column: Option<Column>,
    /// The items' column.
    #[arg(long, value_name = "COLUMN")]
    pub item_column: Option<Column>,
    /// Ratings or lengths of play.
    #[arg(long, value_name = "COLUMN")]
    pub rating_column: Option<Column>,
    /// Counts, negative for returns.
    #[arg(long, value_name = "COLUMN")]
    pub count_column: Option<Column>,
    /// Dates or times.
    #[arg(long, value_name = "COLUMN")]
    pub time_column: Option<Column>,
    /// Words such as "purchase" and "skip".
    #[arg(long, value_name = "COLUMN")]
    pub event_column: Option<Column>,
    /// The event words that are likes.
    #[arg(long, value_name = "WORD,...", value_delimiter = ',', allow_negative_numbers = true, value_parser = trimmed)]
    pub likes: Vec<String>,
    /// The event words that are dislikes.
    #[arg(long, value_name = "WORD,...", value_delimiter = ',', allow_negative_numbers = true, value_parser = trimmed)]
    pub dislikes: Vec<String>,
    /// Columns that are neither used nor asked about.
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    pub ignore_column: Vec<Column>,
    /// Values that mean "no rating", such as -1 or 99, or "none".
    #[arg(long, value_name = "VALUE,...", value_delimiter = ',', allow_hyphen_values = true, value_parser = trimmed)]
    pub unrated: Vec<String>,
    /// Take each id as written, even "NULL".
    #[arg(long)]
    pub exact_ids: bool,
    /// What a rating of 0 means.
    #[arg(long, value_name = "MEANING")]
    pub zero: Option<Zero>,
    /// How to read dates such as 01/02/2024.
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,
    /// The times' strptime format, such as "%d.%m.%Y".
    #[arg(long, value_name = "FORMAT")]
    pub time_format: Option<String>,
    /// Whether the first row names the columns.
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub header: Option<bool>,
    /// What parts fields: a character, "tab", "space" or "::".
    #[arg(long, value_name = "MARK")]
    pub separator: Option<Separator>,
    /// How many lines stand above the table.
    #[arg(long, value_name = "N")]
    pub skip_rows: Option<u64>,
    /// Which sheet, SQLite table, or file in a zip.
    #[arg(long, value_name = "NAME")]
    pub table: Option<String>,
    /// Such as latin1 (default: UTF-8).
    #[arg(long, value_name = "NAME", value_parser = parse_encoding)]
    pub encoding: Option<&'static Encoding>,

    /// The lowest rating that is a like, if training will be told. Then few likes raise no question.
    #[arg(skip)]
    pub like_from: Option<f32>,
    /// Whether training will be differentially private. Then no row decides how another is read.
    #[arg(skip)]
    pub private: bool,
    /// The rules of an earlier log. Its event words and lengths of play apply if this one has such columns too.
    #[arg(skip)]
    pub earlier: FeedbackRules,
}

/// How to read a catalogue, where the file does not make it plain.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Reading the catalogue")]
pub struct CatalogueOptions {
    /// Item ids.
    #[arg(long, value_name = "COLUMN")]
    pub id_column: Option<Column>,
    /// Titles, or "none".
    #[arg(long, value_name = "COLUMN")]
    pub title_column: Option<Column>,
    /// Tags, or "none".
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    pub tag_columns: Vec<Column>,
    /// The tags to filter on (default: the commonest).
    #[arg(long, value_name = "TAG,...", value_delimiter = ',')]
    pub filter_tags: Vec<String>,
    /// Series, authors or categories.
    #[arg(long, value_name = "COLUMN")]
    pub group_column: Option<Column>,
    /// Each item's place in its group.
    #[arg(long, value_name = "COLUMN")]
    pub order_column: Option<Column>,
    /// Steps up or down, or "ban".
    #[arg(long, value_name = "COLUMN")]
    pub boost_column: Option<Column>,
    /// Sales, counts of ratings, or ranks.
    #[arg(long, value_name = "COLUMN")]
    pub popularity_column: Option<Column>,
    /// Whether its first row names its columns.
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub items_header: Option<bool>,
    /// What parts its fields.
    #[arg(long, value_name = "MARK")]
    pub items_separator: Option<Separator>,
    /// How many lines stand above its table.
    #[arg(long, value_name = "N")]
    pub items_skip_rows: Option<u64>,
    /// Its sheet, table, or file in a zip.
    #[arg(long, value_name = "NAME")]
    pub items_table: Option<String>,
    /// Its encoding (default: the logs').
    #[arg(long, value_name = "NAME", value_parser = parse_encoding)]
    pub items_encoding: Option<&'static Encoding>,
}

fn trimmed(word: &str) -> Result<String, Infallible> {
    Ok(word.trim().to_owned())
}

impl ReadOptions {
    /// The column that is given for a role.
    pub(super) fn column(&self, role: Role) -> Option<&Column> {
        match role {
            Role::User => self.user_column.as_ref(),
            Role::Item => self.item_column.as_ref(),
            Role::Rating => self.rating_column.as_ref(),
            Role::Count => self.count_column.as_ref(),
            Role::Time => self.time_column.as_ref(),
            _ => self.event_column.as_ref(),
        }
    }

    pub(super) fn hints(&self) -> Hints<'_> {
        let Self { encoding, separator, skip_rows, header, .. } = *self;
        let roles = [Role::User, Role::Item, Role::Rating, Role::Count, Role::Time, Role::Event];
        let names = roles.iter().filter_map(|&role| self.column(role)?.name()).collect();
        let holds = match self.layout {
            Some(Layout::Baskets | Layout::Sequences) => Holds::Baskets,
            Some(Layout::Matrix) => Holds::Matrix,
            _ => Holds::Events,
        };
        Hints { encoding, separator, skip_rows, header, table: self.table.as_deref(), names, holds }
    }

    /// Those that apply to a file of users and items alone, such as pairs or candidates.
    pub(crate) fn for_pairs(&self) -> Self {
        let (rating_column, count_column, time_column, event_column) = Default::default();
        Self { rating_column, count_column, time_column, event_column, ..self.clone() }
    }

    /// These options, with an earlier log's rules wherever they say nothing.
    pub(crate) fn following(&self, rules: &FeedbackRules) -> Self {
        Self {
            zero: self.zero.or(rules.zero_is_unrated.then_some(Zero::Unrated)),
            exact_ids: self.exact_ids || rules.exact_ids,
            unrated: if self.unrated.is_empty() { &rules.unrated } else { &self.unrated }.clone(),
            earlier: rules.clone(),
            ..self.clone()
        }
    }
}

impl CatalogueOptions {
    /// The columns that are given, each with its role.
    pub(super) fn columns(&self) -> impl Iterator<Item = (Role, &Column)> {
        let single = [
            (Role::Id, &self.id_column),
            (Role::Title, &self.title_column),
            (Role::Boost, &self.boost_column),
            (Role::Popularity, &self.popularity_column),
            (Role::Order, &self.order_column),
            (Role::Group, &self.group_column),
        ];
        let single = single.into_iter().filter_map(|(role, column)| Some((role, column.as_ref()?)));
        single.chain(self.tag_columns.iter().map(|column| (Role::Tags, column)))
    }

    /// The first option given whose column acts only by being written into a model.
    pub(crate) fn stored_column(&self) -> Option<Mention> {
        let is_stored = |role| ![Role::Id, Role::Title, Role::Tags].contains(&role);
        self.columns().find(|own| is_stored(own.0) && !own.1.is_none()).map(|own| own.0.mention())
    }

    pub(super) fn hints(&self) -> Hints<'_> {
        Hints {
            encoding: self.items_encoding,
            separator: self.items_separator,
            skip_rows: self.items_skip_rows,
            header: self.items_header,
            table: self.items_table.as_deref(),
            names: self.columns().filter_map(|(_, column)| column.name()).collect(),
            holds: Holds::Catalogue,
        }
    }
}

/// Takes the labels of the WHATWG Encoding Standard, with or without their hyphens.
fn parse_encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    [label.to_owned(), label.replace(['-', '_'], "")]
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or("expected an encoding such as utf-8, latin1, windows-1251, shift_jis or utf-16le")
}

/// What a log is read for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose<'a> {
    /// To train on or to split. The log speaks for a whole population, so an odd shape (swapped
    /// columns, mostly zero ratings) is worth a question.
    Training,
    /// Histories or truth for a model, which has settled those questions. Any shape is fine.
    Scoring {
        /// The model's ratings, if it has any. A rating off this scale is an error.
        scale: Option<RatingScale>,
        /// How the model's own log was read. Options that are given take their place.
        rules: &'a FeedbackRules,
    },
    /// Only users and items matter. The other columns are not read.
    Candidates,
}

impl Purpose<'_> {
    /// The scale of the model that the log is read for, if it has one.
    pub(super) fn scale(self) -> Option<RatingScale> {
        if let Self::Scoring { scale, .. } = self { scale } else { None }
    }
}
