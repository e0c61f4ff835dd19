//! Hands out a table's columns by option or by name, each at most once.

use crate::input::options::Column;
use crate::input::questions::ask;
use crate::input::summary::{Certainty, Role, UsedColumn, listed};
use crate::input::table::Table;
use crate::input::{names, time};
use crate::message::{Mention, Result, bail, quoted};

pub struct Chooser<'t, 'a> {
    pub table: &'t Table<'a>,
    pub used: Vec<UsedColumn>,
    pub ignored: Vec<usize>,
}

impl<'t, 'a> Chooser<'t, 'a> {
    pub fn new(table: &'t Table<'a>) -> Self {
        Self { table, used: Vec::new(), ignored: Vec::new() }
    }

    /// A column's name, which is empty if it has none.
    pub fn name(&self, column: usize) -> &'t str {
        self.table.name(column)
    }

    /// Columns by position and name, or by first value where they have no names.
    pub fn list(&self, columns: impl IntoIterator<Item = usize>) -> String {
        let first = |column| self.table.sampled(column).next().unwrap_or_default();
        let text = |column| self.table.heading(column).map_or_else(|| first(column), str::as_bytes);
        listed(columns.into_iter().map(|column| format!("{} {}", column + 1, quoted(text(column)))))
    }

    fn list_all(&self) -> String {
        self.list(0..self.table.width)
    }

    pub fn is_free(&self, column: usize) -> bool {
        column < self.table.width
            && !self.ignored.contains(&column)
            && self.used.iter().all(|used| used.column() != column)
    }

    /// The free columns that pass.
    pub fn free(&self, passes: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.table.width).filter(|&column| self.is_free(column) && passes(column)).collect()
    }

    /// The column that was taken for a role.
    pub fn get(&self, role: Role) -> Option<usize> {
        self.used.iter().find(|used| used.role == role).map(UsedColumn::column)
    }

    /// The free columns that could hold ids: they have several values, which are not dates, and no name
    /// that says otherwise.
    pub fn could_hold_ids(&self) -> Vec<usize> {
        let is_time = |value: &[u8]| time::is_written_date(value) || time::is_clock(value);
        let others = [Role::Rating, Role::Count, Role::Time];
        self.free(|column| {
            self.table.distinct(column).len() >= self.table.sample().len().min(2)
                && !self.table.holds(column, is_time)
                && !others.iter().any(|role| role.fits(self.name(column)))
        })
    }

    pub fn take(&mut self, column: usize, role: Role, certainty: Certainty) -> usize {
        let name = self.table.heading(column).map(str::to_owned);
        self.used.push(UsedColumn { role, position: column + 1, name, certainty });
        column
    }

    /// The columns that a position or a name could mean.
    pub fn meant_by(&self, Column(given): &Column) -> Vec<usize> {
        let all = |is_meant: &dyn Fn(usize) -> bool| {
            (0..self.table.width).filter(|&at| is_meant(at)).collect()
        };
        let readings: [Vec<_>; 3] = [
            all(&|column| given.parse() == Ok(column + 1)),
            all(&|column| self.table.heading(column) == Some(given)),
            all(&|column| self.table.heading(column).is_some_and(|name| names::same(name, given))),
        ];
        readings.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The one free column that a setting gives.
    pub fn find(&self, given: &Column, setting: Mention) -> Result<usize> {
        let (file, asked) = (&self.table.origin.name, setting.is(quoted(&given.0)));
        let fault = match &self.meant_by(given)[..] {
            &[column] if self.is_free(column) => return Ok(column),
            [_] => "gives a column that another option has taken".into(),
            [] => format!("is no column; give a name or position among {}", self.list_all()),
            several => format!("fits columns {}; give the position", self.list(several.to_vec())),
        };
        bail!(Setting, "{file}: {asked} {fault}")
    }

    /// Takes the column that an option gives, unless it says `none`.
    pub fn given(&mut self, given: Option<&Column>, role: Role) -> Result<Option<usize>> {
        let Some(given) = given.filter(|given| !given.is_none()) else { return Ok(None) };
        Ok(Some(self.take(self.find(given, role.mention())?, role, Certainty::Told)))
    }

    /// The free columns whose names fit this role best. Among equals, an empty one loses; and a
    /// column of sessions or orders does not stand for users if it is empty or holds lists.
    pub fn fitting(&self, role: Role) -> Vec<usize> {
        let fit = |column| {
            let (rank, is_empty) = (role.rank(self.name(column))?, self.table.is_empty(column));
            let is_unfit = role == Role::User
                && names::stands_in_for_user(self.name(column))
                && (is_empty || super::layout::holds_lists(self.table, column));
            (!is_unfit).then_some((rank, is_empty))
        };
        let best = self.free(|_| true).into_iter().filter_map(fit).min();
        self.free(|column| best.is_some() && fit(column) == best)
    }

    /// Takes the one of these columns. Of several it asks, and takes the one with the most values.
    pub fn only(&mut self, columns: Vec<usize>, role: Role, certainty: Certainty) -> Option<usize> {
        let likeliest =
            *columns.iter().rev().max_by_key(|&&column| self.table.distinct(column).len())?;
        if columns.len() == 1 {
            return Some(self.take(likeliest, role, certainty));
        }
        let (file, columns, setting) =
            (&self.table.origin.name, self.list(columns), role.mention());
        ask!(self.table.origin.questions, [setting => likeliest + 1], "{file}: the {role} could be any of columns {columns}; choose one with {setting}");
        Some(self.take(likeliest, role, Certainty::Told))
    }

    /// Takes a column by its name, or the next free one where there is no header.
    pub fn named_or_next(&mut self, role: Role) -> Option<usize> {
        let next = || self.free(|_| true).into_iter().take(1).collect();
        let columns = if self.table.header.is_some() { self.fitting(role) } else { next() };
        self.only(columns, role, Certainty::Named)
    }

    /// Asks for a column that must exist and was not found, and takes the first of `candidates`.
    pub fn ask_for(&mut self, role: Role, candidates: Vec<usize>, more: &str) -> Result<usize> {
        let (table, setting) = (self.table, role.mention());
        let place =
            table.header_line.map_or(table.origin.name.clone(), |line| table.origin.place(line));
        let likeliest = candidates.first().copied();
        let columns = if candidates.is_empty() { self.list_all() } else { self.list(candidates) };
        let question = format!(
            "{place}: found no {role} among columns {columns}; pass {setting} with a name or position{more}"
        );
        let Some(likeliest) = likeliest else { bail!(Question, "{question}") };
        ask!(table.origin.questions, [setting => likeliest + 1], "{question}");
        Ok(self.take(likeliest, role, Certainty::Told))
    }
}
