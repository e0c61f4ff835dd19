//! Watches the columns that are not used, to ask about any that holds feedback. Left alone, such a
//! column would turn every skip, return and low mark into a like.
//!
//! Feedback takes few values or lies on a short scale, and it depends on both the user and the
//! item. Where a log is too regular to show the second, its name, its words or their small
//! number give it away.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use super::words::likeliest_meaning;
use crate::input::field::{self, Numbers};
use crate::input::options::Purpose;
use crate::input::questions::{Answer, answer};
use crate::input::roles::Roles;
use crate::input::summary::{Role, with_counts};
use crate::input::table::{Row, Table};
use crate::input::{Reading, names, time};
use crate::message::{Message, quoted};

crate::message::mentions!(COUNT_COLUMN, EVENT_COLUMN, IGNORE_COLUMN, RATING_COLUMN);
crate::message::mentions!(DISLIKES, LIKE_FROM, LIKES, UNRATED, ZERO);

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
        self.first.resize(self.first.len().max(owner as usize + 1), 0);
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
    /// Empty if it has none.
    name: String,
    is_named_for_feedback: bool,
    /// Whether its first rows count 1, 2, 3 for each user.
    is_counter: bool,
    rows: usize,
    /// Each value with its number of rows, until there are too many. A missing value is empty.
    values: Option<Vec<(String, usize)>>,
    /// The lowest and the highest value, until one is not a number.
    range: Option<(f32, f32)>,
    has_fractions: bool,
    within_users: Variation,
    within_items: Variation,
}

impl Watched {
    fn push(&mut self, value: &[u8], numbers: Numbers, user: u32, item: u32) {
        let value = if field::is_missing(value) { &[] } else { value };
        match self.values.iter_mut().flatten().find(|known| known.0.as_bytes() == value) {
            Some((_, rows)) => *rows += 1,
            None => self.learn(value, numbers),
        }
        self.rows += 1;
        let stands_for = if self.rows < COMPARED_IN_FULL { 1 } else { 16 };
        if (self.rows / 128).is_multiple_of(stands_for) {
            let hash = (foldhash::fast::FixedState::default().hash_one(value) as u16).max(1);
            self.within_users.push(user, hash, stands_for);
            self.within_items.push(item, hash, stands_for);
        }
    }

    fn learn(&mut self, value: &[u8], numbers: Numbers) {
        self.values.take_if(|values| values.len() == FEW_VALUES || value.len() > LONGEST_WORD);
        if let Some(values) = &mut self.values {
            values.push((String::from_utf8_lossy(value).into(), 1));
        }
        if let Some((low, high)) = self.range.filter(|_| !value.is_empty()) {
            let number = field::rating(value, numbers).or_else(|| field::duration(value));
            self.has_fractions |= number.is_some_and(|number| number.fract() != 0.0);
            self.range = number.map(|number| (low.min(number), high.max(number)));
        }
    }

    /// Whether its numbers fit stars, a share or a percentage.
    fn is_on_a_scale(&self) -> bool {
        self.range.is_some_and(|(low, high)| low >= -10.0 && high <= 100.0)
    }

    fn is_length(&self) -> bool {
        self.range.is_some_and(|(_, high)| high > 1.0) && names::is_length(&self.name)
    }

    fn may_be_feedback(&self) -> bool {
        match self.range {
            Some(_) => self.is_on_a_scale() || self.is_named_for_feedback,
            None => self.values.is_some(),
        }
    }

    /// Its different values that are not missing, if they are few.
    fn words(&self) -> Vec<&str> {
        let values = self.values.iter().flatten().map(|(value, _)| &**value);
        values.filter(|value| !value.is_empty()).collect()
    }

    fn holds_a_rejection(&self) -> bool {
        self.words().iter().any(|word| names::is_rejection(word))
    }

    /// Whether its words are mostly things that users do.
    fn holds_verbs(&self) -> bool {
        let verbs = self.words().iter().filter(|word| names::is_verb(word)).count();
        2 * verbs >= self.words().len() && (verbs > 1 || self.holds_a_rejection())
    }

    fn looks_like_feedback(&self) -> bool {
        // Two rows differ this often by chance alone.
        let shares = self.values.iter().flatten().map(|&(_, rows)| rows as f64 / self.rows as f64);
        let by_chance = 1.0 - shares.map(|share| share * share).sum::<f64>();
        // A price changes now and then too, so many values must change often.
        let by_item =
            self.within_items.exceeds(if self.values.is_some() { 0.02 } else { 0.3 } * by_chance);
        let by_user = self.within_users.exceeds(0.05 * by_chance);
        let is_share = self.range.is_some_and(|(low, high)| low >= -1.0 && high <= 1.0);
        let is_verdict = (2..=3).contains(&self.words().len())
            && (self.range.is_none() || is_share && !self.has_fractions);
        let (name, has_name) = (&self.name, !self.name.is_empty());
        let is_verdict_scale =
            self.range.is_none() || is_share || self.is_on_a_scale() && !self.has_fractions;
        match self.words()[..] {
            _ if self.holds_verbs() => true,
            _ if !by_user => false,
            // An order's status is often written on its first line alone.
            [word] if names::is_verb(word) => false,
            _ if self.is_named_for_feedback => by_item || is_verdict_scale && !self.is_length(),
            _ if self.is_counter || has_name && names::suggests_circumstance(name) => false,
            // Two or three values that never vary within an item may mark one that everyone rejects.
            _ => by_item || is_verdict && has_name && !names::suggests_attribute(name),
        }
    }

    /// The question about it, and the answer that would make feedback of it.
    fn question(&self, has_count: bool, is_training: bool) -> (String, Answer) {
        let (at, mut values) = (self.position, self.values.clone().unwrap_or_default());
        values.sort_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
        let (low, high) = self.range.unwrap_or_default();
        let own_words = format!("if so, or your own {LIKES} and {DISLIKES}");

        let mut offers: Vec<(Answer, &str)> = Vec::new();
        if self.is_length() && is_training {
            let answer = answer![RATING_COLUMN => at, LIKE_FROM => usual_like(&self.name, high)];
            offers.push((answer, "if a play of that length or more is a like"));
        }
        let are_codes = (1..=4).contains(&values.len()) && !self.has_fractions && high <= 1.0;
        if self.range.is_none() || are_codes {
            let meaning = likeliest_meaning(&self.name, values.iter().map(|own| &*own.0));
            offers.push(([answer![EVENT_COLUMN => at], meaning].concat(), &own_words));
        }
        if self.range.is_some() && !names::is_rejection(&self.name) {
            let mut answer = answer![RATING_COLUMN => at];
            answer.extend((low <= 0.0).then(|| (ZERO.into(), "rating".into())));
            answer.extend((low < 0.0 || high > 10.0).then(|| (UNRATED.into(), "none".into())));
            offers.push((answer, "if higher is better"));
        }
        if high > 1.0 && !has_count {
            offers.push((answer![COUNT_COLUMN => at], "if it counts plays or units"));
        }
        offers.push((answer![IGNORE_COLUMN => at], "if every row is a like"));

        let spelled =
            |(answer, when): &(Answer, _)| format!("{} {when}", Message::options_text(answer));
        let all = offers.iter().map(spelled).collect::<Vec<_>>().join(", or ");
        let name =
            if self.name.is_empty() { String::new() } else { format!(" {}", quoted(&self.name)) };
        let holds = match values[..] {
            [] => format!("numbers from {low} to {high}"),
            _ => with_counts(values.iter().map(|(value, rows)| (value, *rows))),
        };
        let question = format!(
            "column {at}{name} may be feedback, and a rejection must not be learned as a like; it holds {holds}; pass {all}"
        );
        (question, offers.remove(0).0)
    }
}

/// The length of play to offer as a like. Music services count a play from half a minute.
fn usual_like(name: &str, longest: f32) -> f32 {
    match longest {
        45_000.0.. if names::has_word(name, "ms milli millisecond") => 30_000.0,
        45.0.. => 30.0,
        _ => (longest / 2.0).ceil(),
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
    /// Chooses which columns of a new file to watch, if any are to be.
    pub fn start(&mut self, table: &Table, roles: &Roles, is_needed: bool) {
        let is_named = |column| {
            let name = table.name(column);
            names::suggests_feedback(name)
                || names::is_length(name) && !names::has_word(name, "hour")
        };
        let is_time = |value: &[u8]| time::is_time(value) || time::is_clock(value);
        let is_other = |value: &[u8]| is_time(value) || value.starts_with(&[field::LIST_MARK]);
        let is_duration = |value: &[u8]| field::duration(value).is_some();
        let mut unused: Vec<_> = roles.unused.iter().map(|unused| unused.position - 1).collect();
        unused.retain(|&column| is_needed && !roles.ignored.contains(&column));
        unused.sort_by_cached_key(|&column| !is_named(column));
        self.current.clear();
        for column in unused.into_iter().take(MOST_COLUMNS) {
            let name = table.name(column);
            let is_length = names::is_length(name) && table.holds(column, is_duration);
            if table.holds(column, is_other) && !is_length {
                continue;
            }
            let is_same = |known: &Watched| match name {
                "" => known.position == column + 1,
                _ => names::same(&known.name, name),
            };
            let place = self.columns.iter().position(is_same).unwrap_or(self.columns.len());
            self.columns.extend((place == self.columns.len()).then(|| Watched {
                position: column + 1,
                name: name.into(),
                is_named_for_feedback: is_named(column),
                is_counter: counts_up(table, roles.column(Role::User), column),
                values: Some(Vec::new()),
                range: Some((f32::INFINITY, f32::NEG_INFINITY)),
                ..Watched::default()
            }));
            self.current.push((column, place));
        }
    }

    pub fn watches(&self, column: usize) -> bool {
        self.current.iter().any(|watched| watched.0 == column)
    }

    /// Looks at some rows, and stops watching the columns that can no longer be feedback.
    pub fn add(&mut self, rows: &[Row], users: &[u32], items: &[u32]) {
        self.current.retain(|&(column, place)| {
            let watched = &mut self.columns[place];
            for ((row, &user), &item) in rows.iter().zip(users).zip(items) {
                watched.push(row.get(column), row.numbers(), user, item);
            }
            watched.may_be_feedback()
        });
    }

    /// Asks about each column that holds feedback. `rated` is the share of rows that have a rating.
    pub fn ask(&self, file: &str, reading: &Reading, rated: f64, has_count: bool) {
        // `none` for ratings or events says that there is no feedback of that kind.
        let [no_ratings, no_words] = [Role::Rating, Role::Event]
            .map(|role| reading.options.column(role).is_some_and(|given| given.is_none()));
        let is_open = |column: &Watched| match (column.range, reading.purpose) {
            (Some(_), _) if rated > 0.0 || no_ratings => false,
            (None, _) if rated >= 0.5 || no_words => false,
            // The model has been told about its log. A history is asked only what it plainly adds.
            (Some(_), Purpose::Scoring { scale, rules }) if rules.play.is_some() => {
                scale.is_some() && column.is_length()
            }
            (Some(_), Purpose::Scoring { scale, rules }) => {
                scale.is_some() && rules.words.is_none() && column.is_on_a_scale()
            }
            (None, Purpose::Scoring { .. }) => column.holds_a_rejection(),
            _ => true,
        };
        let mut asked: Vec<_> = self.columns.iter().filter(|column| is_open(column)).collect();
        asked.retain(|column| column.may_be_feedback() && column.looks_like_feedback());
        asked.sort_by_key(|column| column.position);
        // One column can be the feedback: that which speaks of it most plainly, if any does.
        let evidence = |column: &Watched| {
            let rejects = column.holds_a_rejection() || names::is_rejection(&column.name);
            let is_scale = column.range.is_some_and(|(_, high)| high > 1.0) || column.has_fractions;
            [rejects, column.is_named_for_feedback || column.holds_verbs(), is_scale]
        };
        let mut plainest =
            asked.iter().map(|column| evidence(column)).max().filter(|own| own.contains(&true));
        for column in asked {
            let (question, answer) =
                column.question(has_count, reading.purpose == Purpose::Training);
            let answer = match plainest.take_if(|own| *own == evidence(column)) {
                Some(_) => answer,
                None => answer![IGNORE_COLUMN => column.position],
            };
            reading.questions.add(format!("{file}: {question}"), answer);
        }
    }
}

/// Whether a column rises by one from each row of a user to the next.
fn counts_up(table: &Table, user: Option<usize>, column: usize) -> bool {
    let number = |row: Row| field::number(row.get(column), table.numbers());
    let pairs = table.sample().zip(table.sample().skip(1));
    let mut steps =
        pairs.filter(|(a, b)| user.is_none_or(|user| a.get(user) == b.get(user))).peekable();
    steps.peek().is_some()
        && steps.all(|(a, b)| number(a).zip(number(b)).is_some_and(|(a, b)| a + 1.0 == b))
}
