//! What a device saved of its owner, as one user's rows.

use std::rc::Rc;

use pocketrec_formats::history::Interaction;
use pocketrec_formats::owner::Saved;

use super::open::unreadable;
use super::value::IntoRow;
use super::{Origin, Table};
use crate::message::Result;

/// The user is named after the file. The columns are those that a split writes.
pub fn open(origin: Rc<Origin>, bytes: &[u8]) -> Result<Table<'_>> {
    let mut events =
        Saved::open(bytes).map_err(|cause| unreadable(&origin, cause))?.events().zip(1..);
    let header = ["user", "item", "rating", "reaction", "count", "time"].map(String::from);
    let mut step = 0u64;
    Table::new(origin.clone(), Some(header.into()), move |batch, _| {
        batch.fill(|batch| {
            let Some((event, line)) = events.next() else { return Ok(false) };
            let Interaction { id, rating, not_interested, count, steps } = event;
            step += u64::from(steps);
            let reaction = if not_interested { "dislike" } else { "like" };
            (&origin.name, id, rating, reaction, count.max(1), step)
                .each(|value| batch.fields.push_value(value));
            batch.end_row(line).map(|()| true)
        })
    })
}
