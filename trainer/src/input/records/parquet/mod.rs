//! Parquet as rows. Only the columns that are still wanted are decoded.

mod column;
mod pages;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};
use std::sync::Once;

use parquet::column::reader::{ColumnReader, get_column_reader};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescPtr;

use self::column::Batch;
use self::pages::{CheckedFile, CheckedPages};
use super::{Need, Reader, Row};
use crate::input::MAX_COLUMNS;
use crate::input::source::Stream;
use crate::message::{Result, ensure, error, for_terminal};

const BATCH_ROWS: usize = 1024;

pub struct Parquet {
    name: String,
    file: Box<dyn FileReader>,
    columns: Vec<Column>,
    next_group: usize,
    /// Rows of the current row group that are not yet decoded.
    rows_left: usize,
    /// The rows of the current batch that are not yet read.
    batch: std::ops::Range<usize>,
    rows_read: u64,
}

struct Column {
    description: ColumnDescPtr,
    is_wanted: bool,
    reader: Option<ColumnReader>,
    batch: Batch,
}

/// The parquet crate panics on some damaged files.
fn guarded<T>(file: &str, read: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T> {
    // Those panics become the error below, so they are not printed as well.
    thread_local!(static GUARDED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = take_hook();
        set_hook(Box::new(move |panic| {
            if !GUARDED.get() {
                usual(panic)
            }
        }));
    });
    GUARDED.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(read));
    GUARDED.set(false);
    let cause = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "it is damaged".to_owned(),
    };
    Err(error!(
        Input,
        "{file}: cannot read this Parquet file ({}); expected a whole file, uncompressed or with Snappy, gzip, LZ4 or Zstandard",
        for_terminal(&cause)
    ))
}

impl Parquet {
    pub fn open(mut stream: Stream) -> Result<Self> {
        fn open(name: &str, bytes: impl ChunkReader + 'static) -> Result<Box<dyn FileReader>> {
            Ok(Box::new(guarded(name, || SerializedFileReader::new(CheckedFile(bytes)))?))
        }
        let name = stream.name.clone();
        let file = match stream.file.take() {
            Some(seekable) => open(&name, seekable)?,
            None => open(&name, bytes::Bytes::from(stream.take(u64::MAX)?))?,
        };
        let column = |description: &ColumnDescPtr| Column {
            description: description.clone(),
            is_wanted: true,
            reader: None,
            batch: Batch::default(),
        };
        let columns: Vec<_> =
            file.metadata().file_metadata().schema_descr().columns().iter().map(column).collect();
        ensure!(
            (1..=MAX_COLUMNS).contains(&columns.len()),
            Input,
            "{name}: this Parquet file has {} columns; expected from 1 to the limit of {MAX_COLUMNS}",
            columns.len()
        );
        Ok(Self { name, file, columns, next_group: 0, rows_left: 0, batch: 0..0, rows_read: 0 })
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column::name(&column.description)).collect()
    }

    /// Decodes more rows, unless there are none.
    fn next_batch(&mut self) -> parquet::errors::Result<()> {
        while self.rows_left == 0 && self.next_group < self.file.num_row_groups() {
            let group = self.file.get_row_group(self.next_group)?;
            for (at, column) in self.columns.iter_mut().enumerate().filter(|(_, c)| c.is_wanted) {
                let holds_lists = column.description.max_rep_level() > 0;
                let pages = CheckedPages { pages: group.get_column_page_reader(at)?, holds_lists };
                column.reader =
                    Some(get_column_reader(column.description.clone(), Box::new(pages)));
            }
            self.rows_left = group.metadata().num_rows().try_into()?;
            self.next_group += 1;
        }
        let rows = self.rows_left.min(BATCH_ROWS);
        for Column { description, reader, batch, .. } in &mut self.columns {
            let Some(reader) = reader else { continue };
            let found = batch.fill(reader, description, rows)?;
            if found != rows {
                return Err(ParquetError::General(format!(
                    "a column has {found} more rows, but says {rows}"
                )));
            }
        }
        (self.rows_left, self.batch) = (self.rows_left - rows, 0..rows);
        Ok(())
    }
}

impl Reader for Parquet {
    fn next(&mut self, row: &mut Row) -> Result<bool> {
        if self.batch.is_empty() {
            guarded(&self.name.clone(), || self.next_batch())?;
        }
        let Some(at) = self.batch.next() else {
            let (read, stated) = (self.rows_read, self.file.metadata().file_metadata().num_rows());
            ensure!(
                i64::try_from(read) == Ok(stated),
                Input,
                "{}: this Parquet file is damaged: it has {read} rows, but says {stated}",
                self.name
            );
            return Ok(false);
        };
        self.rows_read += 1;
        row.line = self.rows_read;
        for column in &self.columns {
            row.push(if column.is_wanted { column.batch.get(at) } else { b"" });
        }
        Ok(true)
    }

    fn need_only(&mut self, column: usize, need: Need) {
        if let (Some(column), Need::Nothing) = (self.columns.get_mut(column), need) {
            (column.is_wanted, column.reader) = (false, None);
        }
    }
}
