//! A frame as a source for the library's reader.

use std::io;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchReader};
use pocketrec::input::{Fields, Source};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::STREAM;
use super::columns::{Column, columns_of};
use crate::error::{Failure, Result};
use crate::work::Cancelled;

/// A frame whose rows are yet to be read. Any thread can read them.
pub struct Frame {
    name: String,
    columns: Vec<String>,
    batches: RecordBatchStreamReader,
}

impl Frame {
    /// From anything with `__arrow_c_stream__`. Messages call it `name`.
    pub fn new(name: String, frame: &Bound<PyAny>) -> Result<Self> {
        let capsule = frame.call_method0("__arrow_c_stream__")?;
        let capsule = capsule.cast::<PyCapsule>().map_err(PyErr::from)?;
        let stream = capsule.pointer_checked(Some(STREAM))?.cast::<FFI_ArrowArrayStream>();
        // SAFETY: a capsule of this name holds an `ArrowArrayStream`, and we keep it alive. This
        // moves the stream out and marks it as released, as the interface asks of its consumer.
        #[allow(unsafe_code)]
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(stream.as_ptr()) };

        let refusal = |cause: String| Failure::of_input(format!("{name}: {cause}"));
        let batches = RecordBatchStreamReader::try_new(stream)
            .map_err(|cause| refusal(format!("cannot read it as a table ({cause})")))?;
        let columns = columns_of(&RecordBatch::new_empty(batches.schema())).map_err(refusal)?;
        Ok(Self { columns: columns.into_iter().map(|(name, _)| name).collect(), name, batches })
    }

    #[allow(dead_code)]
    pub fn schema(&self) -> arrow_schema::SchemaRef {
        self.batches.schema()
    }

    pub fn into_source(self, cancelled: Cancelled) -> Source<'static> {
        let Self { name, columns: names, mut batches } = self;
        let (mut columns, mut rows) = (Vec::<(_, Box<dyn Column>)>::new(), 0..0);
        Source::typed(&name, names, move |fields: &mut Fields| {
            loop {
                if cancelled.is_set() {
                    return Err(io::ErrorKind::Interrupted.into());
                }
                if let Some(row) = rows.next() {
                    columns.iter().for_each(|(_, column)| column.push(row, fields));
                    return Ok(true);
                }
                let Some(batch) = batches.next() else { return Ok(false) };
                let batch = batch.map_err(io::Error::other)?;
                rows = 0..batch.num_rows();
                columns = columns_of(&batch).map_err(io::Error::other)?;
            }
        })
    }
}
