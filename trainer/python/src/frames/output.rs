//! Answers as a table that any library of frames can take over.

use std::sync::Arc;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchIterator, TimestampMillisecondArray};
use arrow_cast::cast;
use arrow_schema::{DataType, Schema};
use pocketrec::data::{EventWords, Timing};
use pocketrec::input::{Role, Summary};
use pocketrec::{Log, jobs};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::STREAM;

/// One batch of rows or more, all with the same columns.
#[pyclass(frozen, module = "pocketrec._native")]
pub struct Table(Vec<RecordBatch>);

#[pymethods]
impl Table {
    /// The interface lets a producer ignore the schema that is asked for.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let batches =
            RecordBatchIterator::new(self.0.clone().into_iter().map(Ok), self.0[0].schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), STREAM)
    }
}

/// The types in which users' and items' ids came in, where they were numbers.
#[derive(Default)]
pub struct IdTypes {
    user: Option<DataType>,
    item: Option<DataType>,
}

impl IdTypes {
    /// From a frame that was read. A later one, such as the pairs after the histories, decides.
    pub fn learn(&mut self, schema: &Schema, summary: &Summary) {
        fn plain(own: &DataType) -> &DataType {
            match own {
                DataType::Dictionary(_, values) => values,
                DataType::List(member) | DataType::LargeList(member) => plain(member.data_type()),
                other => other,
            }
        }
        let type_of = |role| {
            let column = summary.column(role)?;
            let field = match &column.name {
                Some(name) => schema.fields().iter().find(|own| own.name().trim() == name),
                None => schema.fields().get(column.position - 1),
            };
            Some(plain(field?.data_type()).clone()).filter(DataType::is_numeric)
        };
        *self = Self { user: type_of(Role::User), item: type_of(Role::Item) };
    }
}

/// Ids as numbers of this type, if each of them is just that number's text.
fn as_numbers(ids: &ArrayRef, to: &DataType) -> Option<ArrayRef> {
    let whole = cast(ids, if to.is_integer() { to } else { &DataType::Int64 }).ok()?;
    let numbers = cast(&whole, to).ok()?;
    let text = cast(&cast(&numbers, whole.data_type()).ok()?, ids.data_type()).ok()?;
    (text == ids.clone()).then_some(numbers)
}

impl Table {
    /// From at least one part. A column of ids stays text if any would change as a number.
    pub fn new(mut parts: Vec<jobs::Table>, ids: &IdTypes) -> Self {
        for at in 0..parts[0].0.len() {
            let wanted = match parts[0].0[at].0.as_str() {
                "user" => &ids.user,
                "item" | "because" => &ids.item,
                _ => continue,
            };
            let typed = parts.iter().map(|part| as_numbers(&part.0[at].1, wanted.as_ref()?));
            let typed = typed.collect::<Option<Vec<_>>>().into_iter().flatten();
            parts.iter_mut().zip(typed).for_each(|(part, numbers)| part.0[at].1 = numbers);
        }
        let batch = |part: jobs::Table| {
            let columns = part.0.into_iter().map(|(name, values)| (name, values, true));
            RecordBatch::try_from_iter_with_nullable(columns).expect("the columns have one length")
        };
        Self(parts.into_iter().map(batch).collect())
    }

    /// A log's events, in columns that read back to the same log with no keywords.
    pub fn events(log: &Log) -> jobs::Table {
        let users = log.users.iter().enumerate();
        let users = users.flat_map(|(user, id)| log.events(user).map(move |_| Some(id)));
        let items = log.event_items.iter().map(|&item| Some(log.items.get(item as usize)));
        let events = || (0..log.event_items.len()).map(|at| log.event(at));
        let mut table = jobs::Table::default().texts("user", users).texts("item", items);
        if log.has_own_ratings() {
            table = table.singles("rating", events().map(|event| event.own_rating()));
        }
        if let Some(reactions) = &log.reactions {
            let words = reactions.iter().map(|own| own.map(<&str>::from));
            table = table.texts(&EventWords::standard().column, words);
        }
        if log.counts.is_some() {
            table = table.singles("count", events().map(|event| event.count));
        }
        let Some(times) = &log.times else { return table };
        let times = times.iter().map(|&time| (time != Log::NO_TIME).then_some(time));
        match log.timing {
            Timing::Positions => table.figures("time", times.map(|time| Some(time? as f64 / 1e3))),
            _ => table.with("time", Arc::new(times.collect::<TimestampMillisecondArray>())),
        }
    }
}
