//! Judges what only a whole log can show, and makes a [`Log`] of the rows that were read.

use pocketrec_formats::{MAX_HISTORY, RatingScale};

use super::{Events, ids};
use crate::data::{ENOUGH_ROWS, Log, Reaction, Timing, format_time};
use crate::input::options::{Layout, Purpose};
use crate::input::questions::{answer, ask};
use crate::input::summary::{Certainty, Format, Role, Summary, UnusedColumn, UsedColumn};
use crate::message::{Result, counted, ensure, grouped, quoted};

crate::message::mentions!(COUNT_COLUMN, IGNORE_COLUMN, ITEM_COLUMN, USER_COLUMN);

/// A log of fewer users is a trial, and is taken as it is.
const ENOUGH_USERS: usize = 10;

impl Events<'_> {
    pub fn into_log(mut self) -> Result<(Log, Summary)> {
        self.settle_times();
        self.settle_numbers()?;
        if let Some(used) = self.roles.get(Role::Event) {
            let (name, rule) =
                (used.name.as_deref().unwrap_or_default(), self.log.rules.words.as_ref());
            self.summary.event_words =
                self.words.finish(&self.summary.file, name, rule, &self.reading)?;
        }
        let rated = self.log.ratings.iter().flatten().filter(|rating| !rating.is_nan()).count();
        let rated = rated as f64 / self.row_users.len().max(1) as f64;
        self.rate_reactions();

        let Self { log, summary, reading, row_users, .. } = &mut self;
        let (options, is_training) = (&reading.options, reading.purpose == Purpose::Training);
        for count in log.counts.iter_mut().flatten().filter(|count| count.is_nan()) {
            *count = 1.0;
        }
        log.group_by_user(std::mem::take(row_users));
        if options.layout == Some(Layout::Sequences) && log.times.is_none() {
            let positions =
                |user| (1..=log.events(user).len() as i64).map(|position| 1000 * position);
            (log.times, log.timing) =
                (Some((0..log.users.len()).flat_map(positions).collect()), Timing::Positions);
        }
        if !options.exact_ids {
            ids::leave_out_non_ids(log, reading, summary);
            ids::refuse_twins(&log.users, Role::User, &summary.file)?;
            let floats = ids::refuse_twins(&log.items, Role::Item, &summary.file)?;
            summary.float_items = if floats == log.items.len() { floats } else { 0 };
        }
        // A row with only a user or only an item may have left an id with no event.
        if summary.without_user + summary.without_item > 0
            || log.counts.iter().flatten().any(|&count| count == 0.0)
        {
            summary.zero_counts = log.retain(|_, event| event.count != 0.0);
        }
        let returns = log.settle_returns();
        (summary.returns, summary.returned) = (returns.returns, returns.cancelled);
        summarise(log, summary)?;

        let Self { log, summary, reading, watch, .. } = &self;
        watch.ask(&summary.file, reading, rated, log.counts.is_some());
        if is_training {
            self.ask_about_users()?;
        }
        let (file, reasons) = (&summary.file, summary.left_out().join("; "));
        ensure!(!log.users.is_empty(), Input, "{file}: no row is left: {reasons}");
        Ok((self.log, self.summary))
    }

    /// Asks where so much is left out, or so little is left, that a column was probably mistaken.
    fn ask_about_users(&self) -> Result<()> {
        let Self { summary, roles, reading, .. } = self;
        let (file, options) = (&summary.file, &reading.options);
        let position = |role| summary.column(role).map_or(0, |used| used.position);
        let is_most = |rows: usize| summary.rows >= ENOUGH_ROWS && 2 * rows > summary.rows;
        let others = format!(" (the others are {})", roles.other_ids);
        let others = if roles.other_ids.is_empty() { "" } else { &others };
        let is_assumed =
            |used: &UsedColumn| used.name.is_none() && used.certainty != Certainty::Told;
        if [Role::User, Role::Item].iter().all(|&role| roles.get(role).is_some_and(is_assumed))
            && summary.items_in_file > 10 * summary.users_in_file
        {
            ask!(reading.questions, [USER_COLUMN => 2, ITEM_COLUMN => 1],
                "{file}: with no header, column 1 would be {} and column 2 would be {} items, so the two may be swapped; pass {} {} if they are, or {} {} if not",
                counted(summary.users_in_file, "user"), grouped(summary.items_in_file),
                USER_COLUMN.is(2), ITEM_COLUMN.is(1), USER_COLUMN.is(1), ITEM_COLUMN.is(2));
        }
        let lacks_users = is_most(summary.without_user) && options.user_column.is_none();
        if let Some(other) = roles.other_user.filter(|_| lacks_users) {
            let user = position(Role::User);
            let (without, rows) = (grouped(summary.without_user), counted(summary.rows, "row"));
            let (ignore, keep) = (IGNORE_COLUMN.is(user), USER_COLUMN.is(user));
            let question = format!(
                "{file}: {without} of {rows} have no user, or only a guest account; a session or an order can stand for one: \
                 pass {ignore} and {USER_COLUMN} with another column{others}, or {keep} to leave those rows out"
            );
            // One person's orders would pass for many people, so the rows that name someone come first.
            let answer = match options.private || summary.users > 0 {
                true => answer![USER_COLUMN => user],
                false => answer![USER_COLUMN => other + 1, IGNORE_COLUMN => user],
            };
            reading.questions.add(question, answer);
        }
        if is_most(summary.zero_counts + summary.returns) && options.count_column.is_none() {
            ask!(reading.questions, [COUNT_COLUMN => "none"],
                "{file}: most rows would be left out, since their count is 0 or less; pass {} if that column is no count, or {} if it is",
                COUNT_COLUMN.is("none"), COUNT_COLUMN.is(position(Role::Count)));
        }
        ensure!(
            summary.users < ENOUGH_USERS || summary.events > summary.users,
            Input,
            "{file}: each of the {} has just one item, so nothing shows which items go together. The user's column may \
             only number the rows: pass {USER_COLUMN} with a column of people, sessions or orders{others}",
            counted(summary.users, "user")
        );
        Ok(())
    }

    /// A column of dates that is not named for events is the time only if nothing speaks against
    /// it: a release date is fixed for each item, and a birthday for each user.
    fn settle_times(&mut self) {
        let Some(used) = self.roles.get(Role::Time) else { return };
        let is_unsure = used.certainty == Certainty::Unsure;
        let times = self.times.take().filter(|times| !(is_unsure && times.is_ambiguous()));
        (self.log.times, self.log.timing) =
            times.map(|times| times.finish(self.reading.questions)).unwrap_or_default();
        let times =
            || self.log.times.iter().flatten().map(|&time| (time != Log::NO_TIME).then_some(time));
        let describes_item = is_unsure && is_fixed_for_each(&self.log.event_items, times());
        if describes_item
            || is_unsure
                && (self.log.times.is_none() || is_fixed_for_each(&self.row_users, times()))
        {
            (self.log.times, self.log.timing) = (None, Timing::Absent);
            self.set_aside(Role::Time, describes_item);
        }
    }

    /// Gives each event word the rating that stands for it: the top of the scale for a like, the foot
    /// for a dislike, and the middle for the rest. A row's own rating stands unless its word is a dislike.
    fn rate_reactions(&mut self) {
        let says_nothing =
            self.summary.event_words.iter().all(|word| word.reaction == Reaction::Like);
        if self.summary.format == Format::Device && says_nothing && !self.reading.options.private {
            (self.log.reactions, self.log.rules.words) = (None, None);
        }
        let Some(mut reactions) = self.log.reactions.take() else { return };
        let scale = self.reading.purpose.scale().or_else(|| self.log.scale(None).ok()?);
        let RatingScale { min, max, like_from } = scale.unwrap_or(Reaction::SCALE);
        let middle = Some(min.midpoint(max))
            .filter(|&middle| middle < like_from)
            .unwrap_or(min.midpoint(like_from));
        let ratings = self.log.ratings.get_or_insert_with(|| vec![f32::NAN; reactions.len()]);
        for (rating, reaction) in ratings.iter_mut().zip(&mut reactions) {
            match reaction {
                Some(Reaction::Dislike) => *rating = min,
                _ if !rating.is_nan() => *reaction = None,
                Some(Reaction::Like) => *rating = max,
                _ => *rating = middle,
            }
        }
        self.log.reactions = Some(reactions);
    }

    /// Reports a column as unused after all.
    pub(super) fn set_aside(&mut self, role: Role, describes_item: bool) {
        let Summary { columns, unused_columns, file, .. } = &mut self.summary;
        self.reading.confirm(file, role.mention(), "none");
        let is_gone = |own| own == role || (own, role) == (Role::TimeOfDay, Role::Time);
        for used in columns.extract_if(.., |used| is_gone(used.role)) {
            let (position, describes_item) = (used.position, describes_item && used.role == role);
            unused_columns.push(UnusedColumn { position, name: used.name, describes_item });
        }
        unused_columns.sort_by_key(|unused| unused.position);
    }
}

/// Counts what was kept.
fn summarise(log: &Log, summary: &mut Summary) -> Result<()> {
    for (user, items) in log.distinct_items().enumerate() {
        ensure!(
            items <= MAX_HISTORY,
            Input,
            "{}: user {} has {items} items; expected no more than the limit of {MAX_HISTORY} in one history",
            summary.file,
            quoted(log.users.get(user)),
        );
        summary.events += items;
    }
    summary.merged = log.event_items.len() - summary.events;
    if log.ratings.iter().flatten().any(|rating| rating.is_nan()) {
        let merged = (0..log.users.len()).flat_map(|user| log.merged(user));
        summary.unrated = merged.filter(|entry| entry.rating.is_none()).count();
    }
    (summary.users, summary.items, summary.timing) = (log.users.len(), log.items.len(), log.timing);
    let times = log.times.as_deref().filter(|_| log.timing == Timing::Clock).unwrap_or_default();
    let known = times.iter().filter(|&&time| time != Log::NO_TIME).map(|&time| [time; 2]);
    let ends = known.reduce(|[first, last], [time, _]| [first.min(time), last.max(time)]);
    let day = |time| format_time(time).split('T').take(1).collect();
    summary.dates = ends.map(|ends| ends.map(day));
    summary.like_from_play = log.rules.play.as_ref().map(|play| play.like_from.to_string());
    Ok(())
}

/// Whether a column has several values, and each owner's rows, of which there are enough to tell,
/// all have the same one.
pub fn is_fixed_for_each<T: Copy + PartialEq>(
    owners: &[u32],
    values: impl Iterator<Item = Option<T>>,
) -> bool {
    let (mut first, mut repeats, mut is_several, mut any) = (Vec::new(), 0, false, None);
    for (&owner, value) in owners.iter().zip(values) {
        let Some(value) = value else { continue };
        first.resize(first.len().max(owner as usize + 1), None);
        match first[owner as usize].replace(value) {
            Some(earlier) if earlier != value => return false,
            earlier => repeats += usize::from(earlier.is_some()),
        }
        is_several |= *any.get_or_insert(value) != value;
    }
    is_several && repeats >= ENOUGH_ROWS / 2
}
