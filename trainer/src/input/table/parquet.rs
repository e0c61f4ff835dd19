//! Parquet, through Arrow. After the first batch, only the columns that are wanted are decoded.

use std::fs::File;
use std::io::Read;
use std::rc::Rc;

use arrow_array::RecordBatch;
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use super::batch::BATCH_ROWS;
use super::open::guarded;
use super::{Origin, Table, arrow};
use crate::message::{Result, ensure};

/// The largest page, once it is decompressed. Writers aim for about a megabyte.
const MAX_PAGE_BYTES: u32 = 1 << 28;
/// The most values in a page of lists, where one row may hold them all.
const MAX_LIST_VALUES: u32 = 1 << 24;

pub fn open(origin: Rc<Origin>, file: File) -> Result<Table<'static>> {
    let metadata = guarded(&origin, || ArrowReaderMetadata::load(&file, Default::default()))?;
    let columns =
        guarded(&origin, || arrow::columns(&RecordBatch::new_empty(metadata.schema().clone())))?;
    let (width, stated) = (columns.len(), metadata.metadata().file_metadata().num_rows());
    let groups = metadata.metadata().row_groups().iter().map(|group| i128::from(group.num_rows()));
    let is_consistent = groups.sum::<i128>() == stated.into();
    let schema = metadata.metadata().file_metadata().schema_descr_ptr();
    let holds_lists = schema.columns().iter().any(|column| column.max_rep_level() > 0);
    // A map's keys and values can be decoded only together.
    let has_maps =
        schema.columns().iter().any(|column| column.path().string().contains("key_value"));
    let (mut batches, mut wanted, mut rows_read) = (None, Vec::new(), 0);
    let header = columns.into_iter().map(|(name, _)| name).collect();
    Table::new(origin.clone(), Some(header), move |batch, unwanted| {
        guarded(&origin, || {
            if batches.is_none() || !has_maps && wanted.len() + unwanted.len() != width {
                wanted = (0..width).filter(|at| !unwanted.contains(at)).collect();
                let file = CheckedFile { file: file.try_clone()?, holds_lists };
                let reader =
                    ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata.clone())
                        .with_projection(ProjectionMask::leaves(&schema, wanted.clone()))
                        .with_batch_size(BATCH_ROWS);
                batches = Some(reader.build()?.skip((rows_read as usize).div_ceil(BATCH_ROWS)));
            }
            if let Some(rows) = batches.iter_mut().flatten().next() {
                batch.set_typed(&rows?, wanted.iter().copied(), &mut rows_read)?;
            }
            Ok::<_, ParquetError>(())
        })?;
        ensure!(
            batch.rows().len() > 0 || is_consistent && i64::try_from(rows_read) == Ok(stated),
            Input,
            "{}: this Parquet file is damaged: it has {rows_read} rows, but says otherwise",
            origin.name
        );
        Ok(())
    })
}

/// A file that looks at each page's header before handing it over. The parquet crate sets aside
/// what a page says that it needs, so a few damaged bytes could otherwise end the program.
struct CheckedFile {
    file: File,
    holds_lists: bool,
}

impl CheckedFile {
    /// In Thrift's compact protocol each 32-bit field is `0x15` and a zigzag varint. A header has
    /// the page's kind, two sizes and perhaps a checksum, then a struct that opens with its values.
    fn check(&self, mut header: &[u8]) -> Option<Result<(), String>> {
        let number = |bytes: &mut &[u8]| {
            let (zigzag, rest) =
                postcard::take_from_bytes::<u32>(bytes.strip_prefix(&[0x15])?).ok()?;
            *bytes = rest;
            Some(zigzag.div_ceil(2))
        };
        let (kind, size) = (number(&mut header)?, number(&mut header)?);
        if size > MAX_PAGE_BYTES {
            return Some(Err(format!(
                "a page claims {size} bytes, over the limit of {MAX_PAGE_BYTES}"
            )));
        }
        while number(&mut header).is_some() {}
        let values = number(&mut header.get(1..)?)?;
        // No value in a dictionary, which is kind 2, is shorter than a byte.
        let is_absurd = kind == 2 && values > size || self.holds_lists && values > MAX_LIST_VALUES;
        Some(if is_absurd { Err(format!("a page claims {values} values")) } else { Ok(()) })
    }
}

impl Length for CheckedFile {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for CheckedFile {
    type T = <File as ChunkReader>::T;

    /// Only page headers are read through this.
    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        let mut header = Vec::new();
        self.file.get_read(start)?.take(40).read_to_end(&mut header)?;
        let verdict = self.check(&header).unwrap_or(Err("a page's header is damaged".into()));
        verdict.map_err(ParquetError::General)?;
        self.file.get_read(start)
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        if start.saturating_add(length as u64) > self.len() {
            return Err(ParquetError::General("it is cut short".into()));
        }
        self.file.get_bytes(start, length)
    }
}
