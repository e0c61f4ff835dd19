//! Watches the columns that are not used, to ask about any that holds feedback. Left alone, such a
//! column would turn every skip, return and low mark into a like.
//!
//! Feedback takes few values or lies on a short scale, and it depends on both the user and the
//! item. Where a log is too regular to show the second, its name, its words or their small
//! number give it away.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use super::columns::Columns;
use super::field::{self, Numbers};
use super::options::{Purpose, ReadOptions};
use super::records::{Need, Records, Row};
use super::{names, time, words};
use crate::message::mention::{
    COUNT_COLUMN, DISLIKES, EVENT_COLUMN, IGNORE_COLUMN, LIKES, RATING_COLUMN,
};
use crate::message::{Result, bail, quoted};

/// The most different values in a column of event words or stars.
const FEW_VALUES: usize = 24;
const LONGEST_WORD: usize = 40;
/// The most columns that are watched. Those that are named for feedback come first.
const MOST_COLUMNS: usize = 32;
/// Beyond this many rows, only one run of rows in sixteen is compared by user and by item.
const COMPARED_IN_FULL: usize = 1 << 17;

/// How often a row's value differs from the first of its user, or of its item.
#[derive(Default)]
struct Variation {
    /// A hash of each one's first value, or 0.
    first: Vec<u16>,
    compared: usize,
    differing: usize,
}

impl Variation {
    fn push(&mut self, owner: u32, hash: u16, rows: usize) {
        if self.first.len() <= owner as usize {
            self.first.resize(owner as usize + 1, 0);
        }
        match &mut self.first[owner as usize] {
            first @ 0 => *first = hash,
            first => {
                self.compared += rows;
                self.differing += rows * usize::from(*first != hash);
            }
        }
    }

    /// Whether more than this share of rows differ.
    fn exceeds(&self, share: f64) -> bool {
        self.differing as f64 > share * self.compared as f64
    }
}

/// One unused column. Files of one log share it if they give it the same name.
#[derive(Default)]
struct Watched {
    /// Counted from 1, in the first file that has it.
    position: usize,
    name: Option<String>,
    is_named_for_feedback: bool,
    /// Whether its first rows count 1, 2, 3 for each user.
    is_counter: bool,
    rows: usize,
    /// Each value with its number of rows, until there are too many. A missing value is empty.
    values: Option<Vec<(Vec<u8>, usize)>>,
    /// The lowest and the highest value, until one is not a number.
    range: Option<(f32, f32)>,
    has_fractions: bool,
    within_users: Variation,
    within_items: Variation,
}

impl Watched {
    fn push(&mut self, value: &[u8], numbers: Numbers, user: u32, item: u32) {
        self.rows += 1;
        let known =
            self.values.as_mut().and_then(|all| all.iter_mut().find(|known| known.0 == value));
        match known {
            Some((_, rows)) => *rows += 1,
            None if !value.is_empty() && field::is_missing(value) => {
                self.rows -= 1;
                return self.push(b"", numbers, user, item);
            }
            None => self.learn(value, numbers),
        }
        let stands_for = if self.rows < COMPARED_IN_FULL { 1 } else { 16 };
        if (self.rows / 128).is_multiple_of(stands_for) {
            let hash = (foldhash::fast::FixedState::default().hash_one(value) as u16).max(1);
            self.within_users.push(user, hash, stands_for);
            self.within_items.push(item, hash, stands_for);
        }
    }

    fn learn(&mut self, value: &[u8], numbers: Numbers) {
        self.values.take_if(|values| values.len() == FEW_VALUES || value.len() > LONGEST_WORD);
        self.values.iter_mut().for_each(|values| values.push((value.to_vec(), 1)));
        if !value.is_empty() {
            let number = field::rating(value, numbers);
            self.has_fractions |= number.is_some_and(|number| number.fract() != 0.0);
            self.range = self
                .range
                .zip(number)
                .map(|((low, high), number)| (low.min(number), high.max(number)));
        }
    }

    /// Whether its numbers fit stars, a share or a percentage.
    fn is_on_a_scale(&self) -> bool {
        self.range.is_some_and(|(low, high)| low >= -10.0 && high <= 100.0)
    }

    fn may_be_feedback(&self) -> bool {
        match self.range {
            Some(_) => self.is_on_a_scale() || self.is_named_for_feedback,
            None => self.values.is_some(),
        }
    }

    /// Its different values that are not missing, if they are few.
    fn words(&self) -> Vec<String> {
        let values = self.values.iter().flatten().filter(|(value, _)| !value.is_empty());
        values.map(|(value, _)| String::from_utf8_lossy(value).into_owned()).collect()
    }

    /// Whether its words are mostly things that users do.
    fn holds_verbs(&self) -> bool {
        let words = self.words();
        let verbs = words.iter().filter(|word| names::is_verb(word)).count();
        2 * verbs >= words.len() && (verbs > 1 || self.holds_a_rejection())
    }

    fn holds_a_rejection(&self) -> bool {
        self.words().iter().any(|word| names::is_rejection(word))
    }

    fn looks_like_feedback(&self) -> bool {
        // Two rows differ this often by chance alone.
        let shares = self.values.iter().flatten().map(|&(_, rows)| rows as f64 / self.rows as f64);
        let by_chance = 1.0 - shares.map(|share| share * share).sum::<f64>();
        // A price changes now and then too, so many values must change often.
        let least = if self.values.is_some() { 0.02 } else { 0.3 };
        let by_item = self.within_items.exceeds(least * by_chance);
        let by_user = self.within_users.exceeds(0.05 * by_chance);
        let is_circumstance =
            self.is_counter || self.name.as_deref().is_some_and(names::suggests_circumstance);
        let is_share = self.range.is_some_and(|(low, high)| low >= -1.0 && high <= 1.0);
        let is_verdict = (2..=3).contains(&self.words().len())
            && (self.range.is_none() || is_share && !self.has_fractions);
        // An order's status is often written on its first line alone.
        let is_one_action = matches!(&self.words()[..], [word] if names::is_verb(word));
        match () {
            _ if self.holds_verbs() => true,
            _ if !by_user || is_one_action => false,
            _ if self.is_named_for_feedback => {
                by_item
                    || self.range.is_none()
                    || self.is_on_a_scale() && !self.has_fractions
                    || is_share
            }
            _ if is_circumstance => false,
            // Two or three values that never vary within an item may mark one that everyone rejects.
            _ => {
                by_item
                    || is_verdict
                        && self.name.as_deref().is_some_and(|name| !names::suggests_attribute(name))
            }
        }
    }

    fn ask(&self, file: &str, has_count: bool) -> Result<()> {
        let position = self.position;
        let column = self
            .name
            .as_ref()
            .map_or(position.to_string(), |name| format!("{position} {}", quoted(name)));
        let mut values = self.values.clone().unwrap_or_default();
        values.sort_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
        let holds = match self.range.filter(|_| values.is_empty()) {
            Some((low, high)) => format!("numbers from {low} to {high}"),
            None => words::with_counts(values.iter().map(|(value, rows)| (&value[..], *rows))),
        };
        let mut answers = Vec::new();
        if self.range.is_some() {
            answers.push(format!("{} if higher is better", RATING_COLUMN.is(position)));
        }
        if self.range.is_some_and(|(_, high)| high > 1.0) && !has_count {
            answers.push(format!("{} if it counts plays or units", COUNT_COLUMN.is(position)));
        }
        if self.range.is_none() || (1..=4).contains(&values.len()) {
            let (likes, dislikes) = (LIKES.is("WORD,..."), DISLIKES.is("WORD,..."));
            answers.push(format!(
                "{} {likes} {dislikes} to say what the values mean",
                EVENT_COLUMN.is(position)
            ));
        }
        bail!(
            Question,
            "{file}: column {column} may be feedback, and a rejection must not be learned as a like; it holds {holds}; \
             pass {}, or {} if every row is a like",
            answers.join(", or "),
            IGNORE_COLUMN.is(position)
        );
    }
}

/// The unused columns of a log.
#[derive(Default)]
pub struct Watch {
    columns: Vec<Watched>,
    /// For the current file: a column of it, and the place in `columns` of what watches it.
    current: Vec<(usize, usize)>,
}

impl Watch {
    /// Chooses which columns of a new file to watch.
    pub fn start(&mut self, records: &Records, columns: &Columns) {
        let mut unused: Vec<_> = columns
            .unused
            .iter()
            .filter(|unused| !columns.ignored.contains(&(unused.position - 1)))
            .collect();
        unused.sort_by_cached_key(|unused| {
            !unused.name.as_deref().is_some_and(names::suggests_feedback)
        });
        self.current.clear();
        for unused in unused.into_iter().take(MOST_COLUMNS) {
            let column = unused.position - 1;
            if records.holds(column, |value| {
                time::is_time(value)
                    || time::is_clock(value)
                    || value.starts_with(&[field::LIST_MARK])
            }) {
                continue;
            }
            let is_same = |known: &Watched| match (&known.name, &unused.name) {
                (Some(one), Some(other)) => names::same(one, other),
                _ => known.position == unused.position,
            };
            let place = self.columns.iter().position(is_same).unwrap_or(self.columns.len());
            self.columns.extend((place == self.columns.len()).then(|| Watched {
                position: unused.position,
                name: unused.name.clone(),
                is_named_for_feedback: unused.name.as_deref().is_some_and(names::suggests_feedback),
                is_counter: counts_up(records, columns.user, column),
                values: Some(Vec::new()),
                range: Some((f32::INFINITY, f32::NEG_INFINITY)),
                ..Watched::default()
            }));
            self.current.push((column, place));
        }
    }

    /// Stops watching the columns that can no longer be feedback, and lets the reader skip them.
    pub fn narrow(&mut self, records: &mut Records) {
        let is_ruled_out =
            |&mut (_, place): &mut (usize, usize)| !self.columns[place].may_be_feedback();
        self.current
            .extract_if(.., is_ruled_out)
            .for_each(|(column, _)| records.need_only(column, Need::Nothing));
    }

    pub fn watches(&self, column: usize) -> bool {
        self.current.iter().any(|watched| watched.0 == column)
    }

    #[inline]
    pub fn push(&mut self, row: &Row, numbers: Numbers, user: u32, item: u32) {
        for &(column, place) in &self.current {
            self.columns[place].push(row.get(column), numbers, user, item);
        }
    }

    /// Asks about the first column that holds feedback. `rated` is the share of rows that have a rating.
    pub fn ask(
        &self,
        file: &str,
        options: &ReadOptions,
        purpose: Purpose,
        rated: f64,
        has_count: bool,
    ) -> Result<()> {
        // `none` for ratings or events says that there is no feedback of that kind.
        let [no_ratings, no_words] = [&options.rating_column, &options.event_column]
            .map(|given| given.as_ref().is_some_and(|given| given.is_none()));
        for column in self.columns.iter().filter(|column| column.may_be_feedback()) {
            let is_open = match (column.range, purpose) {
                (Some(_), _) if rated > 0.0 || no_ratings => false,
                (None, _) if rated >= 0.5 || no_words => false,
                // The model has been told about its log. A history is asked only what it plainly adds.
                (Some(_), Purpose::Scoring { scale, rules }) => {
                    scale.is_some() && rules.words.is_none() && column.is_on_a_scale()
                }
                (None, Purpose::Scoring { .. }) => column.holds_a_rejection(),
                _ => true,
            };
            if is_open && column.looks_like_feedback() {
                column.ask(file, has_count)?;
            }
        }
        Ok(())
    }
}

/// Whether a column rises by one from each row of a user to the next.
fn counts_up(records: &Records, user: Option<usize>, column: usize) -> bool {
    let number = |row: &Row| field::number(row.get(column), records.numbers());
    let pairs = records.sample.iter().zip(records.sample.iter().skip(1));
    let mut steps = pairs
        .filter(|(a, b)| user.is_none_or(|user| a.get(user) == b.get(user)))
        .map(|(a, b)| {
            number(a).map(|number| number + 1.0).is_some_and(|next| Some(next) == number(b))
        })
        .peekable();
    steps.peek().is_some() && steps.all(|rises| rises)
}
