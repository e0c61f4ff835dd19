//! Arrow's record batches, which Parquet files and data frames both give.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, Float64Array, LargeListArray, ListArray, RecordBatch};
use arrow_array::{RecordBatchReader, StringArray, new_null_array};
use arrow_cast::cast;
use arrow_schema::{ArrowError, DataType, Field, TimeUnit};

use super::batch::{BATCH_ROWS, Batch};
use super::fields::{EXACT_IN_F32, EXACT_IN_F64, Fields};
use super::{Origin, Table};
use crate::data::format_time;
use crate::message::{Result, error, for_terminal};

/// A column of single values, or of lists of them. It is spelled only if its text is wanted.
pub struct Typed {
    array: ArrayRef,
    spelled: OnceCell<Fields>,
}

/// The array as another type, or all nulls if Arrow has no such cast.
fn as_type(array: &dyn Array, to: DataType) -> ArrayRef {
    cast(array, &to).unwrap_or_else(|_| new_null_array(&to, array.len()))
}

impl Typed {
    fn new(array: ArrayRef) -> Self {
        Self { array, spelled: OnceCell::new() }
    }

    /// Its numbers, if it has numbers.
    pub fn numbers(&self) -> Option<Float64Array> {
        let is_numeric = self.array.data_type().is_numeric();
        is_numeric.then(|| as_type(&self.array, DataType::Float64).as_primitive().clone())
    }

    /// One row's list, if it has lists.
    pub fn list(&self, row: usize) -> Option<Self> {
        let lists = self.array.as_list_opt::<i64>().filter(|lists| lists.is_valid(row))?;
        Some(Self::new(lists.value(row)))
    }

    /// Its moments or durations in milliseconds, if it has those.
    fn milliseconds(&self) -> Option<Vec<Option<i64>>> {
        let (times, per) = match self.array.data_type() {
            DataType::Date32 => (86_400_000, 1),
            DataType::Date64 => (1, 1),
            DataType::Timestamp(unit, _) | DataType::Duration(unit) => match unit {
                TimeUnit::Second => (1000, 1),
                TimeUnit::Millisecond => (1, 1),
                TimeUnit::Microsecond => (1, 1000),
                TimeUnit::Nanosecond => (1, 1_000_000),
            },
            _ => return None,
        };
        let counts = as_type(&self.array, DataType::Int64);
        let scaled = |count: Option<i64>| Some(count?.saturating_mul(times).div_euclid(per));
        Some(counts.as_primitive::<Int64Type>().iter().map(scaled).collect())
    }

    /// Its times in milliseconds since 1970 UTC, if it has dates or timestamps.
    pub fn moments(&self) -> Option<Vec<Option<i64>>> {
        self.milliseconds().filter(|_| !matches!(self.array.data_type(), DataType::Duration(_)))
    }

    #[inline]
    pub(super) fn spelled(&self) -> &Fields {
        self.spelled.get_or_init(|| self.spell())
    }

    fn spell(&self) -> Fields {
        use DataType as Of;
        let (array, milliseconds) = (&self.array, self.milliseconds().unwrap_or_default());
        match array.data_type() {
            Of::Float16 | Of::Float32 => {
                each(as_type(array, Of::Float32).as_primitive::<Float32Type>(), |fields, number| {
                    fields.push_float(number, EXACT_IN_F32)
                })
            }
            Of::Float64 => each(array.as_primitive::<Float64Type>(), |fields, number| {
                fields.push_float(number, EXACT_IN_F64)
            }),
            // Arrow's own cast to text would take twice as long.
            kind if kind.is_integer() && *kind != Of::UInt64 => {
                each(as_type(array, Of::Int64).as_primitive::<Int64Type>(), Fields::push_integer)
            }
            Of::Date32 | Of::Date64 | Of::Timestamp(..) => {
                each(milliseconds, |fields, time| fields.push_text(format_time(time)))
            }
            Of::Duration(_) => each(milliseconds, |fields, length| {
                fields.push_float(length as f64 / 1000.0, EXACT_IN_F64)
            }),
            Of::Binary | Of::LargeBinary | Of::BinaryView | Of::FixedSizeBinary(_) => {
                each(as_type(array, Of::LargeBinary).as_binary::<i64>(), Fields::push_blob)
            }
            Of::LargeList(_) => each(array.as_list::<i64>().iter(), |fields, members| {
                fields.push_list(&Self::new(members).spell())
            }),
            kind => each(as_type(array, Of::LargeUtf8).as_string::<i64>(), |fields, text| {
                // A decimal 101.00 is the id 101.
                match kind.is_numeric() && text.contains('.') {
                    true => fields.push_text(text.trim_end_matches('0').trim_end_matches('.')),
                    false => fields.push_text(text),
                }
            }),
        }
    }
}

/// A field for each value, which is empty for a null.
fn each<T>(values: impl IntoIterator<Item = Option<T>>, push: impl Fn(&mut Fields, T)) -> Fields {
    let mut fields = Fields::default();
    for value in values {
        match value {
            Some(value) => push(&mut fields, value),
            None => fields.push_text(""),
        }
    }
    fields
}

/// Columns of single values or lists, with their names.
type Leaves = Result<Vec<(String, ArrayRef)>, ArrowError>;

/// A struct gives a column for each of its fields, called `outer.inner`.
pub fn leaves(name: &str, array: &ArrayRef) -> Leaves {
    match array.data_type() {
        DataType::Struct(_) => {
            let (fields, columns) = array.as_struct().flatten();
            let inner = fields.iter().zip(&columns);
            let inner =
                inner.map(|(field, column)| leaves(&format!("{name}.{}", field.name()), column));
            Ok(inner.collect::<Result<Vec<_>, _>>()?.concat())
        }
        DataType::Dictionary(_, values) => leaves(name, &cast(array, values)?),
        DataType::Map(..) => {
            leaves(name, &(Arc::new(ListArray::from(array.as_map().clone())) as _))
        }
        DataType::List(member) | DataType::FixedSizeList(member, _) => {
            leaves(name, &cast(array, &DataType::LargeList(member.clone()))?)
        }
        DataType::LargeList(_) => {
            let (_, offsets, members, nulls) = array.as_list::<i64>().clone().into_parts();
            let lists = |(name, leaf): (String, ArrayRef)| {
                let member = Arc::new(Field::new_list_field(leaf.data_type().clone(), true));
                let lists = LargeListArray::try_new(member, offsets.clone(), leaf, nulls.clone())?;
                Ok((name, Arc::new(lists) as ArrayRef))
            };
            leaves(name, &members)?.into_iter().map(lists).collect()
        }
        _ => Ok(vec![(name.into(), array.clone())]),
    }
}

pub fn columns(rows: &RecordBatch) -> Leaves {
    let named = rows.schema_ref().fields().iter().zip(rows.columns());
    let all = named.map(|(field, array)| leaves(field.name(), array));
    Ok(all.collect::<Result<Vec<_>, _>>()?.concat())
}

/// If no column has a name, the table has no header.
pub fn open<'a>(origin: Rc<Origin>, frame: impl RecordBatchReader + 'a) -> Result<Table<'a>> {
    let columns = columns(&RecordBatch::new_empty(frame.schema()));
    let columns = columns.map_err(|cause| origin.unreadable(cause))?;
    let header: Vec<_> = columns.into_iter().map(|(name, _)| name).collect();
    let header = header.iter().any(|name| !name.is_empty()).then_some(header);
    let (mut batches, mut rows_read) = (in_batches(frame).fuse(), 0);
    Table::new(origin.clone(), header, move |batch, _| {
        let rows = batches.next().transpose().map_err(|cause| {
            error!(Io, "{}: {}", origin.place(rows_read + 1), for_terminal(&cause.to_string()))
        })?;
        let Some(rows) = rows else { return Ok(()) };
        batch.set_typed(&rows, 0.., &mut rows_read).map_err(|cause| origin.unreadable(cause))
    })
}

/// A frame's rows in batches of the usual size, however it holds them.
pub fn in_batches(
    frame: impl RecordBatchReader,
) -> impl Iterator<Item = Result<RecordBatch, ArrowError>> {
    frame.flat_map(|rows| match rows {
        Ok(rows) => {
            let part = |start| Ok(rows.slice(start, BATCH_ROWS.min(rows.num_rows() - start)));
            (0..rows.num_rows()).step_by(BATCH_ROWS).map(part).collect()
        }
        Err(cause) => vec![Err(cause)],
    })
}

impl Batch {
    /// Takes typed rows, whose columns are those at `places`, and counts them in `rows_read`.
    pub(super) fn set_typed(
        &mut self,
        rows: &RecordBatch,
        places: impl IntoIterator<Item = usize>,
        rows_read: &mut u64,
    ) -> Result<(), ArrowError> {
        places
            .into_iter()
            .zip(columns(rows)?)
            .for_each(|(at, (_, array))| self.set_column(at, array));
        self.rows = (*rows_read + 1..).take(rows.num_rows()).map(|line| (0..0, line)).collect();
        self.least_width = self.typed.len();
        *rows_read += rows.num_rows() as u64;
        Ok(())
    }

    pub(super) fn set_constant(&mut self, column: usize, value: &str) {
        self.set_column(column, Arc::new(StringArray::from(vec![value; self.rows.len()])));
    }

    fn set_column(&mut self, column: usize, array: ArrayRef) {
        self.typed.resize_with(self.typed.len().max(column + 1), || None);
        self.typed[column] = Some(Typed::new(array));
    }
}
