//! The third step: rows become columns of numbers. What only the whole log can show is judged
//! last (`assemble`): its `ids`, its `ratings`, and any `unused` column that may hold feedback.

mod assemble;
pub mod ids;
mod ratings;
mod unused;
mod words;

use std::mem::take;

use pocketrec_formats::RatingScale;

use self::ids::Numbering;
use self::unused::Watch;
use self::words::Words;
use super::options::{Purpose, Zero};
use super::questions::ask;
use super::roles::{Roles, layout};
use super::summary::{Certainty, Role, Summary, UsedColumn};
use super::table::{Batch, Row, Source, Table, Typed, for_each_table};
use super::time::{self, Times};
use super::{MAX_ROWS, Reading, field, names};
use crate::data::{FeedbackRules, Log};
use crate::message::{Result, counted, ensure, quoted};

crate::message::mentions!(COUNT_COLUMN, EVENT_COLUMN, IGNORE_COLUMN, UNRATED);

/// The user of a file that holds one person's rows.
const OWNER: &str = "owner";
const FEEDBACK: [Role; 4] = [Role::Rating, Role::Count, Role::Time, Role::Event];

/// Every row that has a user and an item, in the order of the files.
pub struct Events<'r> {
    reading: Reading<'r>,
    /// The ids and the columns, which are not yet grouped by user.
    pub log: Log,
    pub row_users: Vec<u32>,
    pub summary: Summary,
    /// Those of the first file.
    roles: Roles,
    /// The rating that is farthest from 0, and the place where it first stands.
    farthest: (f32, String),
    has_durations: bool,
    times: Option<Times>,
    words: Words,
    watch: Watch,
    users: Numbering,
    items: Numbering,
}

impl<'r> Events<'r> {
    /// With `keeps_gaps`, a missing user or item is the empty id, and its row stays.
    pub fn read(sources: Vec<Source>, reading: &Reading<'r>, keeps_gaps: bool) -> Result<Self> {
        let name = match &sources[..] {
            [first, _, ..] => format!("{} and {}", first.name, counted(sources.len() - 1, "other")),
            only => only.iter().map(|source| &*source.name).collect(),
        };
        let mut events: Option<Self> = None;
        for_each_table(sources, &reading.options.hints(), reading.questions, |table| {
            let earlier_users = events.as_ref().map_or(0, |own| own.users.interner.ids.len());
            let mut reading = reading.clone();
            let table = layout::unfold(table, &mut reading, earlier_users)?;
            ensure!(table.sample().len() > 0, Input, "{}: there are no events", table.origin.name);
            let roles = Roles::of(&table, &reading)?;
            events
                .get_or_insert_with(|| Self::new(&name, &table, &roles, reading, keeps_gaps))
                .read_table(table, &roles)
        })?;
        let mut events = events.expect("some table had rows");
        let Self { log, summary, users, items, .. } = &mut events;
        (log.users, log.items) = (take(&mut users.interner).ids, take(&mut items.interner).ids);
        (summary.users_in_file, summary.items_in_file) = (log.users.len(), log.items.len());
        Ok(events)
    }

    fn new(
        name: &str,
        table: &Table,
        roles: &Roles,
        reading: Reading<'r>,
        keeps_gaps: bool,
    ) -> Self {
        let options = &reading.options;
        let markers = options.unrated.iter().filter(|value| *value != "none").cloned();
        let (zeros, unrated) = markers.partition::<Vec<_>, _>(|value| value.parse() == Ok(0.0));
        let rules = FeedbackRules {
            zero_is_unrated: options.zero == Some(Zero::Unrated) || !zeros.is_empty(),
            unrated,
            words: roles.words.clone(),
            exact_ids: options.exact_ids,
            play: options.earlier.play.clone().filter(|_| roles.get(Role::Rating).is_some()),
        };
        Self {
            summary: Summary {
                file: name.into(),
                format: table.origin.format,
                columns: roles.used.clone(),
                unused_columns: roles.unused.clone(),
                columns_in_file: table.width,
                zero_is_unrated: rules.zero_is_unrated,
                ..Summary::default()
            },
            log: Log { rules, ..Log::default() },
            row_users: Vec::new(),
            roles: roles.clone(),
            farthest: Default::default(),
            has_durations: false,
            times: roles.get(Role::Time).map(|_| Times::new(options)),
            words: Words::default(),
            watch: Watch::default(),
            users: Numbering::new(Role::User, options.exact_ids, keeps_gaps),
            items: Numbering::new(Role::Item, options.exact_ids, keeps_gaps),
            reading,
        }
    }

    fn read_table(&mut self, mut table: Table, roles: &Roles) -> Result<()> {
        let file = table.origin.name.clone();
        let differs = |&role: &Role| roles.get(role).is_some() != self.roles.get(role).is_some();
        for role in FEEDBACK.into_iter().filter(differs) {
            let (setting, has) =
                (role.mention(), if roles.get(role).is_some() { "a" } else { "no" });
            ask!(self.reading.questions, [setting => "none"],
                "{file}: it has {has} {role} column, unlike the log's first file; name one that every file has with {setting}, or pass {}", setting.is("none"));
        }
        let agrees = !FEEDBACK.iter().any(differs);
        ensure!(agrees, Input, "{file}: its columns differ from the first file's");
        table.needed = roles.used.iter().map(|used| used.position).max();
        let has_feedback = self.reading.purpose != Purpose::Candidates;
        self.watch.start(&table, roles, has_feedback && roles.get(Role::Event).is_none());
        let clock = roles.column(Role::TimeOfDay);
        while let Some(batch) = table.next()? {
            let first = self.row_users.len();
            let rows = self.add_ids(&table, &batch, roles)?;
            self.watch.add(&rows, &self.row_users[first..], &self.log.event_items[first..]);
            for used in &roles.used {
                match used.role {
                    Role::Rating => self.add_ratings(&batch, &rows, used)?,
                    Role::Count => self.add_counts(&rows, used.column())?,
                    Role::Time => self.add_times(&batch, &rows, used, clock)?,
                    Role::Event => {
                        let reactions = self.log.reactions.get_or_insert_default();
                        self.words.add(&rows, used.column(), roles.words.as_ref(), reactions)?;
                    }
                    _ => {}
                }
            }
            if table.unwanted.is_empty() {
                let unused = roles.unused.iter().map(|unused| unused.position - 1);
                table.unwanted = unused.filter(|&column| !self.watch.watches(column)).collect();
            }
        }
        self.summary.title_rows += table.skipped;
        for name in table.late_names.iter().filter(|_| has_feedback) {
            self.ask_about_late_key(&file, name);
        }
        Ok(())
    }

    /// Numbers the users and the items, and returns the rows that have both.
    fn add_ids<'b>(
        &mut self,
        table: &Table,
        batch: &'b Batch,
        roles: &Roles,
    ) -> Result<Vec<Row<'b>>> {
        let Self { users, items, summary, reading, .. } = self;
        let (user_column, item_column) =
            (roles.column(Role::User), roles.column(Role::Item).expect("every table has items"));
        let known_users = match user_column {
            Some(column) => users.known(batch, column),
            None => vec![Some(users.interner.number(OWNER)); batch.rows().len()],
        };
        let may_have_header =
            table.origin.format.is_freehand() && reading.options.header != Some(false);
        let mut kept = Vec::with_capacity(batch.rows().len());
        let known_items = items.known(batch, item_column);
        for ((row, mut user), mut item) in batch.rows().zip(known_users).zip(known_items) {
            // Names of columns have no digits, which rules out nearly every row at once.
            let has_digits = || row.filled().take(2).flatten().any(u8::is_ascii_digit);
            if may_have_header
                && user.or(item).is_none()
                && !has_digits()
                && table.is_header_again(row)?
            {
                summary.title_rows += 1;
                continue;
            }
            if let (None, Some(column)) = (user, user_column) {
                user = users.read(row, column)?;
            }
            if item.is_none() {
                item = items.read(row, item_column)?;
            }
            summary.rows += 1;
            summary.without_user += usize::from(user.is_none());
            summary.without_item += usize::from(user.is_some() && item.is_none());
            if let Some((user, item)) = user.zip(item) {
                self.row_users.push(user);
                self.log.event_items.push(item);
                kept.push(row);
            }
        }
        let (file, fits) = (&summary.file, summary.rows <= MAX_ROWS);
        ensure!(fits, Input, "{file}: the log is longer than the limit of {MAX_ROWS} rows");
        Ok(kept)
    }

    fn add_ratings(&mut self, batch: &Batch, rows: &[Row], used: &UsedColumn) -> Result<()> {
        let (column, rules, scale) = (used.column(), &self.log.rules, self.reading.purpose.scale());
        let typed = batch.typed(column).filter(|_| rules.unrated.is_empty());
        let typed = Vec::from_iter(typed.and_then(Typed::numbers).iter().flatten());
        let ratings = self.log.ratings.get_or_insert_default();
        for &row in rows {
            let mut rating = match typed.get(row.at).and_then(|&number| field::as_rating(number?)) {
                Some(rating) => rating,
                None if field::is_among(row.get(column), row.numbers(), &rules.unrated) => f32::NAN,
                None => rating_in_text(row, used, &mut self.has_durations)?,
            };
            if rating == 0.0 && rules.zero_is_unrated {
                rating = f32::NAN;
            }
            if let Some(RatingScale { min, max, .. }) = scale {
                // Any longer play is a like too.
                rating = rules.play.as_ref().map_or(rating, |play| play.capped(rating));
                if rating < min || rating > max {
                    let unrated = UNRATED.is(rating);
                    let expected = format!(
                        "a rating on the model's scale, from {min} to {max}, or {unrated} if it means no rating"
                    );
                    return Err(row.bad(column, Role::Rating, expected));
                }
            }
            if rating.abs() > self.farthest.0.abs() {
                self.farthest = (rating, row.place());
            }
            ratings.push(rating);
        }
        Ok(())
    }

    fn add_counts(&mut self, rows: &[Row], column: usize) -> Result<()> {
        let counts = self.log.counts.get_or_insert_default();
        let expected =
            format!("a number such as 3, or -3 for a return, or {}", COUNT_COLUMN.is("none"));
        for row in rows {
            counts.push(match field::count(row.get(column), row.numbers()) {
                Some(count) => count,
                None if field::is_missing(row.get(column)) => f32::NAN,
                None => return Err(row.bad(column, Role::Count, expected)),
            });
        }
        Ok(())
    }

    /// `clock` is the column of times of day, if there is one.
    fn add_times(
        &mut self,
        batch: &Batch,
        rows: &[Row],
        used: &UsedColumn,
        clock: Option<usize>,
    ) -> Result<()> {
        let (column, Some(times)) = (used.column(), &mut self.times) else { return Ok(()) };
        let typed = batch.typed(column).filter(|_| clock.is_none());
        let moments = typed.and_then(Typed::moments).unwrap_or_default();
        for row in rows {
            if moments
                .get(row.at)
                .is_some_and(|time| time.is_some_and(|time| times.push_moment(time)))
            {
                continue;
            }
            let clock = match clock.filter(|&at| !field::is_missing(row.get(at))) {
                Some(at) => time::time_of_day(row.get(at))
                    .ok_or_else(|| row.bad(at, Role::TimeOfDay, "a time of day such as 14:30"))?,
                None => 0,
            };
            let Err(expected) = times.push(row.get(column), clock, || row.place()) else {
                continue;
            };
            if used.certainty != Certainty::Unsure {
                return Err(row.bad(column, Role::Time, expected));
            }
            self.times = None;
            break;
        }
        Ok(())
    }

    /// A JSON key that first appears after the columns were chosen must not be lost in silence.
    fn ask_about_late_key(&self, file: &str, name: &str) {
        let options = &self.reading.options;
        let is_open = |role: Role| options.column(role).is_none() && self.roles.get(role).is_none();
        let fits = |role: Role| match role {
            Role::Event => names::suggests_feedback(name) && self.roles.get(Role::Rating).is_none(),
            role => role.fits(name),
        };
        let is_ignored = options.ignore_column.iter().any(|given| names::same(&given.0, name));
        if let Some(role) =
            FEEDBACK.into_iter().find(|&role| !is_ignored && is_open(role) && fits(role))
        {
            let (key, likeliest) =
                (quoted(name), if role == Role::Event { IGNORE_COLUMN } else { role.mention() });
            ask!(self.reading.questions, [likeliest => name],
                "{file}: the key {key} appears only far down the file; pass {} to use it, or {}", role.mention().is(&key), IGNORE_COLUMN.is(&key));
        }
    }
}

/// NaN for none. A column that an option gives may hold durations, and one with no telling name counts.
#[inline]
fn rating_in_text(row: Row, used: &UsedColumn, has_durations: &mut bool) -> Result<f32> {
    let (text, numbers) = (row.get(used.column()), row.numbers());
    let other = || match used.certainty {
        _ if field::is_missing(text) => Some(f32::NAN),
        Certainty::Unsure => field::count(text, numbers),
        Certainty::Told => field::duration(text).inspect(|_| *has_durations = true),
        Certainty::Named => None,
    };
    field::rating(text, numbers).or_else(other).ok_or_else(|| {
        let mut expected = String::from("a finite number such as 4.5");
        if text.iter().all(u8::is_ascii_alphabetic) && !field::is_numeric(text, numbers) {
            expected +=
                &format!(", or {} if the column holds words", EVENT_COLUMN.is(used.position));
        }
        row.bad(used.column(), Role::Rating, expected)
    })
}
