//! A table of an SQLite database.

use std::path::Path;
use std::rc::Rc;

use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::open::{Opener, unreadable};
use super::value::{Value, spell_bytes};
use super::{Origin, Table};
use crate::input::MAX_ROW_BYTES;
use crate::message::Result;

/// Views and virtual tables are left out, since they would run whatever the file says, for as long as it says.
const TABLES: &str = "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0 AND name NOT GLOB 'sqlite_*'";

pub fn open(origin: Rc<Origin>, path: &Path, opener: &mut Opener) -> Result<()> {
    let fault = |cause| unreadable(&origin, cause);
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
    let header = super::open::guarded(&origin, header)?;
    let (width, mut rows, mut line) = (header.len(), query.query([]).map_err(fault)?, 0);
    opener.visit(Table::new(origin.clone(), Some(header), |batch, _| {
        batch.fill(|batch| {
            let Some(row) = rows.next().map_err(fault)? else { return Ok(false) };
            line += 1;
            for column in 0..width {
                batch.fields.push_value(&row.get_ref(column).map_err(fault)?);
                batch.checked_width(line)?;
            }
            batch.end_row(line).map(|()| true)
        })
    })?)
}

impl Value for ValueRef<'_> {
    fn spell(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Null => {}
            Self::Integer(number) => number.spell(out),
            Self::Real(number) => number.spell(out),
            Self::Text(text) => out.extend_from_slice(crate::input::field::trim(text)),
            Self::Blob(bytes) => spell_bytes(bytes, out),
        }
    }
}
