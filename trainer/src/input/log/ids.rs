//! Numbers ids, and finds those that name nobody or that a spreadsheet or a data frame has damaged.

use hashbrown::HashSet;

use crate::data::{Damage, ENOUGH_ROWS, Ids, Interner, Log};
use crate::input::summary::{Role, Summary};
use crate::input::table::{Batch, Row};
use crate::input::{MAX_ID_BYTES, MAX_ITEMS, MAX_ROWS, Purpose, Reading, field};
use crate::message::{Result, bail, quoted};

crate::message::mentions!(EXACT_IDS);

/// What programs write for a missing id, besides the usual words for a missing value.
const NO_ID: [&str; 6] = ["nan", "nil", "undefined", "(null)", "(not set)", "#value!"];
const NO_USER: [&str; 5] = ["guest", "anonymous", "anon", "unknown", "-"];

/// The ids of one role, in order of first appearance.
pub struct Numbering {
    pub interner: Interner,
    role: Role,
    is_exact: bool,
    keeps_gaps: bool,
}

impl Numbering {
    pub fn new(role: Role, is_exact: bool, keeps_gaps: bool) -> Self {
        Self { interner: Interner::default(), role, is_exact, keeps_gaps }
    }

    /// The numbers of those of a column's ids that have one already.
    pub fn known(&self, batch: &Batch, column: usize) -> Vec<Option<u32>> {
        self.interner.find_all(batch.rows().map(|row| row.get(column)))
    }

    /// The number of a row's id, unless it has none.
    pub fn read(&mut self, row: Row, column: usize) -> Result<Option<u32>> {
        let (id, role) = (row.text(column, self.role)?, self.role);
        let known = self.interner.find(id.as_bytes());
        if known.is_some() || id.is_empty() && !self.keeps_gaps {
            return Ok(known);
        }
        let limit = if role == Role::User { MAX_ROWS } else { MAX_ITEMS };
        // R writes 100000 as 1e+05, which still tells one from another, but is not how a device spells it.
        let is_rounded =
            !self.is_exact && Damage::is_rounded(&id) && (role == Role::Item || !id.contains("+0"));
        let expected = match () {
            _ if id.len() > MAX_ID_BYTES => {
                format!("an id within the limit of {MAX_ID_BYTES} bytes")
            }
            _ if self.interner.ids.len() == limit => {
                format!("no more than the limit of {limit} different ids")
            }
            _ if is_rounded => {
                let exact = format!(", or pass {EXACT_IDS} if the ids really are so");
                let (cause, exact) = (Damage::Rounded, if role == Role::Id { "" } else { &exact });
                format!(
                    "all of an id's digits, but this is {cause}; export the column as text or integers{exact}"
                )
            }
            _ => return Ok(Some(self.interner.add(&id))),
        };
        Err(row.bad(column, role, expected))
    }
}

/// Leaves out the rows of placeholders such as `NULL`, and of a guest account if one is looked for.
pub fn leave_out_non_ids(log: &mut Log, reading: &Reading, summary: &mut Summary) {
    let is_private = reading.options.private;
    let seeks_guest = reading.purpose == Purpose::Training && !is_private;
    let (no_users, no_items) =
        (placeholders(&log.users, &NO_USER, is_private), placeholders(&log.items, &[], is_private));
    let guest = seeks_guest.then(|| guest(log, &no_users)).flatten();
    if no_users.is_empty() && no_items.is_empty() && guest.is_none() {
        return;
    }
    let users = no_users.iter().map(|&user| log.users.get(user));
    summary.placeholders =
        users.chain(no_items.iter().map(|&item| log.items.get(item))).map(String::from).collect();
    summary.placeholders.sort();
    summary.placeholders.dedup();
    summary.users_in_file -= no_users.len();
    summary.items_in_file -= no_items.len();
    summary.guest_rows = guest.map_or(0, |guest| log.events(guest).len());
    log.retain(|user, event| {
        let has_user = Some(user) != guest && !no_users.contains(&user);
        let has_item = !no_items.contains(&(event.item as usize));
        summary.without_user += usize::from(!has_user);
        summary.without_item += usize::from(has_user && !has_item);
        has_user && has_item
    });
}

/// The ids that are words for "nothing". `NA` is an id among other codes of two letters, unless
/// other rows may not decide that.
fn placeholders(ids: &Ids, more_words: &[&str], is_private: bool) -> Vec<usize> {
    let is_code = |id: &&str| id.len() == 2 && id.bytes().all(|byte| byte.is_ascii_alphabetic());
    let are_codes = || !is_private && ids.iter().filter(is_code).count() >= (ids.len() / 2).max(2);
    let is_placeholder = |id: &str| {
        let is = |word: &&str| id.eq_ignore_ascii_case(word);
        field::is_missing(id.as_bytes()) && !(is(&"na") && are_codes())
            || NO_ID.iter().chain(more_words).any(is)
    };
    (0..ids.len()).filter(|&number| is_placeholder(ids.get(number))).collect()
}

/// A user with a twentieth of all rows and ten times as many as anyone else is many people. Three
/// times is enough for the ids that shops give their guests, 0 and −1.
fn guest(log: &Log, no_users: &[usize]) -> Option<usize> {
    let rows = |user: usize| log.events(user).len();
    let users = || (0..log.users.len()).filter(|user| !no_users.contains(user));
    let busiest = users().max_by_key(|&user| rows(user))?;
    let next = users().filter(|&user| user != busiest).map(rows).max()?;
    let times = if matches!(log.users.get(busiest).parse(), Ok(0.0 | -1.0)) { 3 } else { 10 };
    let least = (times * next).max(log.event_items.len() / 20).max(ENOUGH_ROWS);
    (log.users.len() >= 10 && rows(busiest) >= least).then_some(busiest)
}

/// Refuses ids that are spelled both as `7` and as `7.0`, and returns how many are spelled the second way.
pub fn refuse_twins(ids: &Ids, role: Role, file: &str) -> Result<usize> {
    let floats: HashSet<_> = ids.iter().filter_map(Damage::without_point).collect();
    let mut twins = ids.iter().filter(|id| !floats.is_empty() && floats.contains(id));
    // One such pair may be meant, as among version numbers.
    if let (Some(id), Some(_)) = (twins.next(), twins.next()) {
        let (whole, float, cause) = (quoted(id), quoted(format!("{id}.0")), Damage::Float);
        bail!(
            Input,
            "{file}: the {role} {whole} is also there as {float}, {cause}; export the column as text, or pass {EXACT_IDS} if the ids really are so"
        );
    }
    Ok(floats.len())
}
