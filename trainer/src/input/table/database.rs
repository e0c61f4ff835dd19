//! A table of an SQLite database.

use std::path::Path;
use std::rc::Rc;

use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::fields::EXACT_IN_F64;
use super::open::{Opener, guarded};
use super::{Origin, Table};
use crate::input::MAX_ROW_BYTES;
use crate::message::Result;

/// Views and virtual tables are left out, since they would run whatever the file says, for as long as it says.
const TABLES: &str = "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0 AND name NOT GLOB 'sqlite_*'";

pub fn open(origin: Rc<Origin>, path: &Path, opener: &mut Opener) -> Result<()> {
    let fault = |cause| origin.unreadable(cause);
    let database =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(fault)?;
    database.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES as i32).map_err(fault)?;
    let names = || database.prepare(TABLES)?.query_map([], |row| row.get(0))?.collect();
    let names: Vec<String> = Result::map_err(names(), fault)?;
    let name = names[opener.choose(&origin.name, &names, "table")?].replace('"', "\"\"");
    let mut query =
        database.prepare(&format!("SELECT * FROM \"{name}\" NOT INDEXED")).map_err(fault)?;
    // rusqlite panics on a name that is not UTF-8.
    let header = || Ok::<Vec<_>, &str>(query.column_names().map(String::from).collect());
    let header = guarded(&origin, header)?;
    let (width, mut rows, mut line) = (header.len(), query.query([]).map_err(fault)?, 0);
    opener.visit(Table::of_rows(origin.clone(), Some(header), |batch| {
        let Some(row) = rows.next().map_err(fault)? else { return Ok(false) };
        line += 1;
        for column in 0..width {
            match row.get_ref(column).map_err(fault)? {
                ValueRef::Null => batch.fields.push_text(""),
                ValueRef::Integer(number) => batch.fields.push_integer(number),
                ValueRef::Real(number) => batch.fields.push_float(number, EXACT_IN_F64),
                ValueRef::Text(text) => batch.fields.push_text(text),
                ValueRef::Blob(bytes) => batch.fields.push_blob(bytes),
            }
            batch.checked_width(line)?;
        }
        batch.end_row(line).map(|()| true)
    })?)
}
