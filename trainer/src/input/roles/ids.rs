//! Finds the columns of users and items.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::Chooser;
use crate::data::ENOUGH_ROWS;
use crate::input::options::Purpose;
use crate::input::questions::ask;
use crate::input::summary::{Certainty, Role, listed};
use crate::input::table::BATCH_ROWS;
use crate::input::{Reading, field, names, time};
use crate::message::{Result, bail, ensure, quoted};

crate::message::mentions!(EPSILON, IGNORE_COLUMN, ITEMS, MIN_USERS, SEPARATOR, USER_COLUMN);

pub fn find(chooser: &mut Chooser, reading: &Reading) -> Result<()> {
    let (table, options) = (chooser.table, &reading.options);
    let (file, is_history) =
        (&table.origin.name, matches!(reading.purpose, Purpose::Scoring { .. }));
    ensure!(
        table.width > 1 || is_history,
        Input,
        "{}: found only 1 column; expected a user and an item, parted by a comma, tab, semicolon, bar, space, :: or {SEPARATOR}",
        table.sample().next().map_or(String::new(), |row| row.place())
    );
    for role in [Role::User, Role::Item] {
        if options.column(role).is_none() && (role == Role::Item || table.width > 1) {
            take_usual(chooser, role);
        }
    }
    if chooser.get(Role::Item).is_none() && (chooser.get(Role::User).is_some() || is_history) {
        // Beside the user, a file's only other column of ids holds the items.
        let has_user = chooser.get(Role::User).is_some();
        let is_key = |name| {
            names::is_key(name)
                && !Role::User.fits(name)
                && !(has_user && names::is_row_number(name))
        };
        let mut keys = chooser.could_hold_ids();
        keys.retain(|&column| is_key(chooser.name(column)));
        if let [column] = keys[..] {
            chooser.take(column, Role::Item, Certainty::Unsure);
        }
    }
    if chooser.get(Role::User).is_none() {
        // People's ids repeat, if only far down. In a history they would also come first, or be named as ids.
        let mut people = chooser.could_hold_ids();
        people.retain(|&column| {
            let name = chooser.name(column);
            let is_likely = names::is_key(name) || column == 0 && !names::is_known(name);
            let may_be = !is_history
                && !names::suggests_attribute(name)
                && !names::suggests_circumstance(name);
            let is_long = !is_history
                && (table.first.rows().len() == BATCH_ROWS || table.sample().len() == 1);
            let repeats = is_long || table.distinct(column).len() < table.sampled(column).count();
            options.user_column.is_none() && (is_likely || may_be) && repeats
        });
        if !people.is_empty() {
            let more = format!(", or {} for one person's rows", USER_COLUMN.is("none"));
            chooser.ask_for(Role::User, people, if is_history { &more } else { "" })?;
        } else if !is_history {
            let more = format!(
                " (if a column does name people, give it with {USER_COLUMN}; a catalogue goes with {ITEMS})"
            );
            let more = if options.user_column.is_none() { &more } else { "" };
            bail!(
                Input,
                "{file}: these are one person's rows{more}; they can be a history, but cannot train a model, which learns from many people"
            );
        }
    }
    if chooser.get(Role::Item).is_none() {
        let mut things = chooser.could_hold_ids();
        things.sort_by_key(|&column| {
            (names::is_row_number(chooser.name(column)), Reverse(table.distinct(column).len()))
        });
        chooser.ask_for(Role::Item, things, "")?;
    }
    if reading.purpose == Purpose::Training {
        ask_about_person(chooser, options.private);
    }
    Ok(())
}

/// Takes the column that a name or custom points to, unless it plainly holds something else.
fn take_usual(chooser: &mut Chooser, role: Role) {
    let table = chooser.table;
    let Some(column) = chooser.named_or_next(role) else { return };
    let values: Vec<_> = table.sampled(column).collect();
    let kinds = table.distinct(column).len();
    let mut others = chooser.could_hold_ids();
    let what = if table.header.is_none()
        && !values.is_empty()
        && values.iter().all(|value| time::is_written_date(value))
    {
        "dates".to_owned()
    } else {
        // A few words that take turns, beside a column of many more values.
        let is_verb = |value: &[u8]| names::is_verb(&String::from_utf8_lossy(value));
        let verbs = values.iter().filter(|value| is_verb(value)).count();
        let several = table.distinct(column).into_iter().filter(|value| is_verb(value)).count() > 1;
        let turns = values.windows(2).filter(|pair| pair[0] != pair[1]).count();
        // Where nothing names the column, a few verbs are enough to doubt it.
        let thirds = if table.header.is_none() && several { 1 } else { 2 };
        let are_verbs = kinds <= 12 && 3 * verbs >= thirds * values.len();
        let are_codes = kinds <= 3 && table.header.is_none() && turns >= ENOUGH_ROWS / 2;
        others.retain(|&other| {
            are_verbs
                || table.distinct(other).len() >= 5 * kinds && !table.holds(other, time::is_time)
        });
        if role != Role::Item || values.len() < ENOUGH_ROWS || !(are_verbs || are_codes) {
            return;
        }
        let words: BTreeSet<_> = values.iter().map(quoted).collect();
        format!("only {}, which look like kinds of event", listed(words))
    };
    let Some(&likeliest) = others.first() else { return };
    let (file, setting, others) = (&table.origin.name, role.mention(), chooser.list(others));
    ask!(table.origin.questions, [setting => likeliest + 1],
        "{file}: column {} would be the {role}, but it holds {what}; pass {setting} with one of columns {others}", column + 1);
    chooser.used.pop();
    chooser.take(likeliest, role, Certainty::Told);
}

/// Where an order or a session stands for the user, asks about a column that may name the person.
/// One person's many orders would otherwise pass for many people.
fn ask_about_person(chooser: &mut Chooser, is_private: bool) {
    let table = chooser.table;
    let Some(order) =
        chooser.get(Role::User).filter(|&column| names::stands_in_for_user(chooser.name(column)))
    else {
        return;
    };
    let may_name_person = |&column: &usize| {
        let (name, mut owners) = (chooser.name(column), HashMap::new());
        let rows: Vec<_> =
            table.first.rows().filter(|row| !field::is_missing(row.get(column))).collect();
        let is_fixed = rows
            .iter()
            .all(|row| *owners.entry(row.get(order)).or_insert(row.get(column)) == row.get(column));
        let people = owners.values().collect::<HashSet<_>>().len();
        let is_unknown =
            !names::is_known(name) && !names::suggests_attribute(name) && !names::is_setting(name);
        let is_shared =
            is_unknown && owners.len() < rows.len() && (10..owners.len()).contains(&people);
        // Where most rows have no person, the order is all that there is to count.
        let is_filled = is_private || 2 * rows.len() >= table.first.rows().len();
        is_filled
            && (names::suggests_person(name)
                || is_fixed
                    && is_shared
                    && !table
                        .holds(column, |value| value.contains(&b'.') && field::is_number(value)))
    };
    let people: Vec<_> = chooser.could_hold_ids().into_iter().filter(may_name_person).collect();
    let Some(&person) = people.first() else { return };
    let (file, positions) =
        (&table.origin.name, listed(people.iter().map(|column| column + 1)).replace(' ', ""));
    ask!(table.origin.questions, [USER_COLUMN => person + 1],
        "{file}: column {} holds orders or sessions, and {} may name the person, whom {MIN_USERS} and {EPSILON} are to protect; \
         pass {}, or {} to count each order or session as a person",
        chooser.list([order]), chooser.list(people), USER_COLUMN.is(person + 1), IGNORE_COLUMN.is(positions));
    chooser.used.retain(|used| used.role != Role::User);
    chooser.take(person, Role::User, Certainty::Told);
}
