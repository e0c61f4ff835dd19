//! The second step: which column of a log holds what, as far as its first rows show.

mod chooser;
mod ids;
pub mod layout;

use hashbrown::HashSet;

pub use self::chooser::Chooser;
use super::options::Purpose;
use super::questions::ask;
use super::summary::Certainty::{Named, Told, Unsure};
use super::summary::{Role, UnusedColumn, UsedColumn};
use super::table::{BATCH_ROWS, Table};
use super::{Reading, field, names, time};
use crate::data::EventWords;
use crate::message::{Result, ensure};

crate::message::mentions!(DISLIKES, EPSILON, EVENT_COLUMN, IGNORE_COLUMN, LIKES, RATING_COLUMN);

/// What each column of one table holds.
#[derive(Clone, Default)]
pub struct Roles {
    pub used: Vec<UsedColumn>,
    pub unused: Vec<UnusedColumn>,
    /// Those of the unused that an option names.
    pub ignored: Vec<usize>,
    /// What the event words mean, if that is known.
    pub words: Option<EventWords>,
    /// The other columns that could hold users or items, as a message lists them.
    pub other_ids: String,
    /// One of them that is named for users, sessions or orders.
    pub other_user: Option<usize>,
}

impl Roles {
    pub fn get(&self, role: Role) -> Option<&UsedColumn> {
        self.used.iter().find(|used| used.role == role)
    }

    pub fn column(&self, role: Role) -> Option<usize> {
        self.get(role).map(UsedColumn::column)
    }

    /// Gives the columns their roles. Where that leaves a question, it takes the likeliest answer.
    pub fn of(table: &Table, reading: &Reading) -> Result<Self> {
        let (options, purpose) = (&reading.options, reading.purpose);
        let mut chooser = Chooser::new(table);
        for given in &options.ignore_column {
            // One command's logs need not all have the column, nor all rows of JSON.
            let must_exist = purpose == Purpose::Training && !table.origin.format.is_json();
            if must_exist || !chooser.meant_by(given).is_empty() {
                chooser.ignored.push(chooser.find(given, IGNORE_COLUMN)?);
            }
        }
        let has_feedback = purpose != Purpose::Candidates;
        for role in [Role::User, Role::Item, Role::Rating, Role::Count, Role::Time] {
            if has_feedback || role <= Role::Item {
                chooser.given(options.column(role), role)?;
            }
        }
        let words = if has_feedback { find_words(&mut chooser, reading)? } else { None };
        ids::find(&mut chooser, reading)?;
        let others = chooser.could_hold_ids();
        if has_feedback {
            find_time(&mut chooser, reading);
            find_numbers(&mut chooser, reading);
        }
        if options.private {
            confirm(&mut chooser, reading);
        }

        // A separator at the end of each line makes a column with neither a name nor a value.
        let is_unused = |&column: &usize| {
            (chooser.is_free(column) || chooser.ignored.contains(&column))
                && !(table.is_empty(column) && chooser.name(column).is_empty())
        };
        let unused = |column: usize| {
            let name = table.heading(column).map(String::from);
            UnusedColumn { position: column + 1, name, describes_item: false }
        };
        // Orders of one item each would teach nothing.
        let could_be_user = |&column: &usize| {
            let values: HashSet<_> = table.first.rows().map(|row| row.get(column)).collect();
            let rows = table.first.rows().len();
            Role::User.fits(chooser.name(column)) && (values.len() < rows || rows == BATCH_ROWS)
        };
        let mut roles = Self {
            unused: (0..table.width).filter(is_unused).map(unused).collect(),
            other_user: others.iter().copied().find(could_be_user),
            other_ids: chooser.list(others),
            words,
            used: chooser.used,
            ignored: chooser.ignored,
        };
        roles.used.sort_by_key(|used| used.position);
        Ok(roles)
    }
}

/// In a private run, only options and a header may give a column its role. JSON has no header:
/// its keys are in people's rows.
fn confirm(chooser: &mut Chooser, reading: &Reading) {
    let (file, is_json) = (&chooser.table.origin.name, chooser.table.origin.format.is_json());
    let has_words = chooser.get(Role::Event).is_some();
    for used in &mut chooser.used {
        let is_order =
            used.role == Role::User && used.name.as_deref().is_some_and(names::stands_in_for_user);
        // Unsure ratings are confirmed once it is known whether they are counts.
        let is_guess = used.certainty == Unsure && used.role != Role::Rating
            || used.certainty == Named && (is_json || is_order);
        if used.role == Role::Rating && has_words {
            // Words are placed on the scale of everyone's ratings, which one person could move.
            ask!(reading.questions, [RATING_COLUMN => "none"],
                "{file}: {EPSILON} cannot use both ratings and event words; pass {}", RATING_COLUMN.is("none"));
        } else if used.role != Role::TimeOfDay && is_guess {
            reading.confirm(file, used.role.mention(), used.position);
            used.certainty = Told;
        }
    }
}

fn find_time(chooser: &mut Chooser, reading: &Reading) {
    let table = chooser.table;
    if reading.options.time_column.is_none() && table.header.is_none() {
        let dated = chooser.free(|column| table.holds(column, time::is_time));
        let certainty = if reading.options.private { Unsure } else { Named };
        dated.first().map(|&column| chooser.take(column, Role::Time, certainty));
    } else if reading.options.time_column.is_none()
        && chooser.named_or_next(Role::Time).is_none()
        && let [column] = chooser.free(|column| table.holds(column, time::is_written_date))[..]
    {
        chooser.take(column, Role::Time, Unsure);
    }
    let Some(date) = chooser.get(Role::Time) else { return };
    let is_clock = |&column: &usize| match reading.options.private {
        true => {
            names::same(chooser.name(date), "date") && names::same(chooser.name(column), "time")
        }
        false => table.holds(column, time::is_clock),
    };
    // Spaces split "2024-01-31 12:00" in two.
    let beside = if table.header.is_some() {
        chooser.fitting(Role::Time)
    } else {
        chooser.free(|at| at == date + 1)
    };
    beside.into_iter().find(is_clock).map(|column| chooser.take(column, Role::TimeOfDay, Named));
}

/// Takes the counts and the ratings.
fn find_numbers(chooser: &mut Chooser, reading: &Reading) {
    let (table, options) = (chooser.table, &reading.options);
    if options.count_column.is_none() {
        chooser.only(chooser.fitting(Role::Count), Role::Count, Named);
    }
    if options.rating_column.is_some() {
        return;
    }
    // `F` beside `M` is no thumb.
    let holds_numbers = |&column: &usize| {
        table.holds(column, |value| field::is_numeric(value, table.numbers()))
            || table.sampled(column).all(|value| field::rating(value, table.numbers()).is_some())
    };
    let play = options.earlier.play.as_ref().filter(|play| !play.column.is_empty());
    let is_play = |column| play.is_some_and(|play| names::same(&play.column, table.name(column)));
    let has_no_count = chooser.get(Role::Count).is_none();
    let mut unnamed = match table.header {
        Some(_) => chooser.free(|column| has_no_count && names::is_value(chooser.name(column))),
        None => {
            let untimed = chooser.free(|column| !table.holds(column, time::is_time));
            Vec::from_iter(untimed.first().copied().filter(|_| has_no_count))
        }
    };
    unnamed.retain(holds_numbers);
    // Names such as "label" head text as often as numbers.
    let mut named = chooser.fitting(Role::Rating);
    let is_plain = named.iter().all(|&column| Role::Rating.rank(chooser.name(column)) == Some(0));
    named.retain(|column| is_plain || holds_numbers(column));
    let by_name = if options.private && !is_plain { Unsure } else { Named };
    let readings = [(chooser.free(is_play), Told), (named, by_name), (unnamed, Unsure)];
    if let Some((columns, certainty)) = readings.into_iter().find(|own| !own.0.is_empty()) {
        let model_rates = reading.purpose.scale().is_some();
        chooser.only(columns, Role::Rating, if model_rates { Told } else { certainty });
    }
}

/// Takes the column of event words, if there is one, and says what they mean, if that is known.
fn find_words(chooser: &mut Chooser, reading: &Reading) -> Result<Option<EventWords>> {
    let (table, options, standard) = (chooser.table, &reading.options, EventWords::standard());
    let is_told = !options.likes.is_empty() || !options.dislikes.is_empty();
    let (likes, dislikes) = (options.likes.clone(), options.dislikes.clone());
    let told = EventWords { column: String::new(), likes, dislikes };
    let words = if is_told { Some(told) } else { options.earlier.words.clone() };

    // A split's files have their own words, whatever was said of the log that they came from.
    let is_standard = |word: &[u8]| matches!(word, b"like" | b"dislike" | b"seen");
    let written = chooser
        .free(|at| chooser.name(at) == standard.column && table.sampled(at).all(is_standard));
    let given = options.event_column.as_ref();
    if !written.is_empty()
        && given.is_none_or(|given| !given.is_none() && chooser.meant_by(given).is_empty())
    {
        chooser.take(written[0], Role::Event, Named);
        return Ok(Some(words.filter(|words| words.column == standard.column).unwrap_or(standard)));
    }
    let mut column = chooser.given(given, Role::Event)?;
    if let Some(words) = words.as_ref().filter(|_| given.is_none()) {
        // Numbers and single letters turn up in other columns too, so only words find theirs.
        let all = words.likes.iter().chain(&words.dislikes);
        let all: Vec<_> = all
            .filter(|word| is_told || word.len() > 1 && !field::is_number(word.as_bytes()))
            .map(|word| EventWords::plain(word))
            .collect();
        let is_word = |value| all.contains(&EventWords::plain(&String::from_utf8_lossy(value)));
        let has_word = |column| {
            let may_be = match table.heading(column) {
                Some(name) => !Role::User.fits(name) && !Role::Item.fits(name),
                None => column > 1 || !chooser.used.is_empty(),
            };
            may_be && table.distinct(column).into_iter().any(is_word)
        };
        let is_same = |at| !words.column.is_empty() && names::same(table.name(at), &words.column);
        let (same, named) = (chooser.free(is_same), chooser.fitting(Role::Event));
        let (columns, certainty) = match chooser.free(has_word) {
            _ if !same.is_empty() => (same, Named),
            holding if holding.is_empty() || holding == named => (named, Named),
            holding => (holding, Unsure),
        };
        column = chooser.only(columns, Role::Event, certainty);
        ensure!(
            column.is_some() || !is_told || reading.purpose != Purpose::Training,
            Setting,
            "{}: found no column with the words that {LIKES} or {DISLIKES} gives; name it with {EVENT_COLUMN}",
            table.origin.name
        );
    }
    Ok(column
        .zip(words)
        .map(|(column, words)| EventWords { column: chooser.name(column).into(), ..words }))
}
