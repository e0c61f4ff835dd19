//! Embeddings that the user made elsewhere.

use ndarray::Array2;

use crate::data::Catalogue;
use crate::input::summary::Role;
use crate::input::table::{Batch, Hints, Holds, Row, Source, Table, read_tables};
use crate::input::{MAX_COLUMNS, field, names};
use crate::message::{Message, Result, bail, counted, ensure, grouped, quoted};

/// The most numbers in all of a catalogue's vectors.
const MAX_NUMBERS: usize = 1 << 31;

impl Catalogue {
    /// Gives the items their vectors, from a table of an id and its numbers, or from a `.npy` or
    /// a table without ids that is in the catalogue's order.
    pub fn read_vectors<'a>(&mut self, source: impl Into<Source<'a>>) -> Result<()> {
        let source = source.into();
        let (name, items) = (source.name.clone(), self.descriptions.len());
        let (mut vectors, mut is_read) = (None::<Array2<f32>>, vec![false; items]);
        let (mut rows, mut extra, mut has_ids) = (0, 0, true);
        let hints = Hints { holds: Holds::Matrix, ..Hints::default() };
        read_tables(source, &hints, |mut table| {
            let (id, columns) = self.vector_columns(&table);
            if columns.is_empty() {
                bail!(Input, "{name}: found no numbers; expected an id and its vector in each row");
            }
            has_ids &= id.is_some();
            while let Some(batch) = table.next()? {
                for (row, vector) in batch.rows().zip(read_numbers(&batch, &columns, &table)) {
                    let item = match id {
                        Some(id) => self.ids.find(row.get(id)).map(|item| item as usize),
                        None => Some(rows).filter(|&row| row < items),
                    };
                    (rows, extra) = (rows + 1, extra + usize::from(item.is_none()));
                    let Some(item) = item.filter(|_| !vector.is_empty()) else { continue };
                    let is_repeat = std::mem::replace(&mut is_read[item], true);
                    if let Some(fault) = fault(&vector, vectors.as_ref(), items, is_repeat) {
                        let id = quoted(self.ids.ids.get(item));
                        bail!(Input, "{}: the vector of {id} {fault}", row.place());
                    }
                    let all = vectors.get_or_insert_with(|| Array2::zeros((items, vector.len())));
                    all.row_mut(item).assign(&ndarray::aview1(&vector));
                }
            }
            Ok(())
        })?;

        let (all_rows, all_items) = (counted(rows, "row"), counted(items, "item"));
        ensure!(
            has_ids || rows == items,
            Input,
            "{name}: it has {all_rows} and no ids; expected one for each of the catalogue's {all_items}, in its order"
        );
        let vectors = vectors.unwrap_or_default();
        let found = vectors.outer_iter().filter(|row| row.iter().any(|&own| own != 0.0)).count();
        ensure!(
            found > 0,
            Input,
            "{name}: no item of the catalogue has a vector there; the catalogue's ids look like {}",
            quoted(self.ids.ids.iter().next().unwrap_or_default())
        );
        let (length, gaps) = (vectors.ncols(), grouped(items - found));
        self.account += &format!("; {} of length {length} from {name}", counted(found, "vector"));
        if found < items {
            let note = format!("{name} has no vector for {gaps} of the catalogue's {all_items}.");
            self.notes.push(Message::new(note));
        }
        if extra > 0 {
            let rows = counted(extra, "row");
            let note = format!("{name}: left out {rows} whose id is not in the catalogue.");
            self.notes.push(Message::new(note));
        }
        self.vectors = Some(vectors);
        Ok(())
    }

    /// The column of ids, if there is one, and those of the numbers.
    fn vector_columns(&self, table: &Table) -> (Option<usize>, Vec<usize>) {
        let is_listed = |id: &[u8]| self.ids.find(id).is_some();
        let is_number =
            |value: &[u8]| field::is_numeric(value, table.numbers()) || field::is_list(value);
        // pandas numbers the rows from 0, under no name.
        let has_index =
            table.heading(0).is_some_and(|name| names::is_row_number(name) && !Role::Id.fits(name))
                && table.sample().all(|row| row.get(0) == row.at.to_string().as_bytes());
        let all = usize::from(has_index)..table.width;
        let is_first_id = |&column: &usize| {
            column == all.start
                && table.width > column + 1
                && (table.holds(column, is_listed)
                    || !table.holds(column, is_number)
                    || table.sampled(column).all(|id| id.iter().all(u8::is_ascii_digit)))
        };
        let named = all.clone().filter(|&column| {
            Role::Id.fits(table.name(column)) || names::ends_with_key(table.name(column))
        });
        let id = named
            .rev()
            .max_by_key(|&column| table.sampled(column).filter(|id| is_listed(id)).count())
            .or_else(|| all.clone().find(is_first_id));
        // Beside a column of lists, other numbers are no part of the vector.
        let lists = all.clone().find(|&column| table.holds(column, field::is_list));
        let numbers = all.filter(|&column| {
            Some(column) != id
                && !names::ends_with_key(table.name(column))
                && table.holds(column, is_number)
        });
        (id, lists.map_or_else(|| numbers.collect(), |column| vec![column]))
    }
}

/// What is wrong with one item's vector, if anything is. `earlier` are those read so far.
fn fault(
    vector: &[f32],
    earlier: Option<&Array2<f32>>,
    items: usize,
    is_repeat: bool,
) -> Option<String> {
    let (length, usual) = (vector.len(), earlier.map_or(vector.len(), Array2::ncols));
    Some(match vector.iter().position(|number| !number.is_finite()) {
        _ if length > MAX_COLUMNS || length * items > MAX_NUMBERS => {
            format!("is past the limit of {MAX_COLUMNS} numbers, or {MAX_NUMBERS} for all items")
        }
        _ if length != usual => {
            format!("has {}; expected {usual}, as the first has", counted(length, "number"))
        }
        Some(at) => format!("has NaN, a gap or no finite number in place {}", at + 1),
        None => is_repeat.then(|| "is given twice".into())?,
    })
}

/// Each row's numbers, with NaN for what is none. They are empty if the row has none at all.
fn read_numbers(batch: &Batch, columns: &[usize], table: &Table) -> Vec<Vec<f32>> {
    let parse = |text: &[u8]| field::number(text, table.numbers());
    let typed: Vec<_> = columns.iter().map(|&column| batch.typed(column)?.numbers()).collect();
    let read = |row: Row| -> Vec<Option<f64>> {
        if let Some(list) = batch.typed(columns[0]).and_then(|typed| typed.list(row.at)?.numbers())
        {
            return list.iter().collect();
        } else if let [b'[', list @ .., b']'] | [field::LIST_MARK, list @ ..] = row.get(columns[0])
        {
            let members = list.split(|&byte| {
                byte == b',' || byte == field::LIST_MARK || byte.is_ascii_whitespace()
            });
            return members.filter(|member| !member.is_empty()).map(parse).collect();
        }
        let number = |(&column, typed): (&usize, &Option<arrow_array::Float64Array>)| match typed {
            Some(numbers) => {
                arrow_array::Array::is_valid(numbers, row.at).then(|| numbers.value(row.at))
            }
            None => parse(row.get(column)),
        };
        let beyond = row.fields().skip(table.width).filter(|field| !field.is_empty()).map(parse);
        let own = columns.iter().zip(&typed).filter(|(column, _)| **column < row.width());
        let is_empty =
            typed[0].is_none() && columns.iter().all(|&column| field::is_missing(row.get(column)));
        if is_empty { Vec::new() } else { own.map(number).chain(beyond).collect() }
    };
    batch
        .rows()
        .map(|row| read(row).into_iter().map(|number| number.unwrap_or(f64::NAN) as f32).collect())
        .collect()
}
