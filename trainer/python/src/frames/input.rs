//! A frame as a source for the library's reader.

use std::io;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatchIterator, RecordBatchReader};
use arrow_schema::SchemaRef;
use pocketrec::input::{Source, in_batches};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::STREAM;
use crate::error::{Failure, Result};
use crate::work::Cancelled;

/// A frame whose rows are yet to be read. Any thread can read them.
pub struct Frame {
    name: String,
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

        let batches = RecordBatchStreamReader::try_new(stream).map_err(|cause| {
            Failure::of_input(format!("{name}: cannot read it as a table ({cause})"))
        })?;
        Ok(Self { name, batches })
    }

    pub fn schema(&self) -> SchemaRef {
        self.batches.schema()
    }

    pub fn into_source(self, cancelled: Cancelled) -> Source<'static> {
        let schema = self.schema();
        let stop = || Err(io::Error::from(io::ErrorKind::Interrupted).into());
        let parts = in_batches(self.batches)
            .map(move |part| if cancelled.is_set() { stop() } else { part });
        Source::frame(&self.name, RecordBatchIterator::new(parts, schema))
    }
}
