//! Where a log or catalogue comes from: a file, a folder, bytes, a frame, or a program's own rows.

use std::path::{Path, PathBuf};

use arrow_array::RecordBatchReader;
use serde::Serialize;
use serde_json::Value;

use crate::message::for_terminal;

/// Something to read. Every kind goes through the same checks and questions.
pub struct Source<'a> {
    /// What messages call it.
    pub(crate) name: String,
    pub(super) content: Content<'a>,
}

pub(super) enum Content<'a> {
    Path(PathBuf),
    Bytes(Vec<u8>),
    Frame(Box<dyn RecordBatchReader + 'a>),
    Rows(Vec<String>, Box<dyn Iterator<Item = serde_json::Result<Value>> + 'a>),
}

impl<'a> Source<'a> {
    fn new(name: &str, content: Content<'a>) -> Self {
        Self { name: for_terminal(name).into_owned(), content }
    }

    /// A file, all the files in a folder, or standard input for `-`.
    pub fn path(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let name = if path == "-" { "standard input".into() } else { path.to_string_lossy() };
        Self::new(&name, Content::Path(path.into()))
    }

    /// A file that is already in memory, in any supported format. Messages call it `name`.
    pub fn bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(name, Content::Bytes(bytes.into()))
    }

    /// Arrow's record batches. If no column has a name, they are read as a file with no header is.
    pub fn frame(name: &str, batches: impl RecordBatchReader + 'a) -> Self {
        Self::new(name, Content::Frame(Box::new(batches)))
    }

    /// Tuples or arrays of text, numbers, truth values, or an `Option` or a `Vec` of those. The
    /// columns' names say what each holds, as a file's header does.
    ///
    /// ```
    /// use pocketrec::input::{Purpose, Source, read_log};
    ///
    /// let rows = [("ann", 7, 4.5), ("ann", 8, 2.0), ("bo", 7, 5.0)];
    /// let source = Source::rows(["user", "item", "rating"], rows);
    /// let (log, _) = read_log(source, &Default::default(), Purpose::Training)?;
    /// assert_eq!((log.items.get(0), log.rating(0)), ("7", Some(4.5)));
    /// # Ok::<(), pocketrec::Error>(())
    /// ```
    pub fn rows(
        columns: impl IntoIterator<Item: Into<String>>,
        rows: impl IntoIterator<Item: Serialize + 'a, IntoIter: 'a>,
    ) -> Self {
        let rows = rows.into_iter().fuse().map(serde_json::to_value);
        let columns = columns.into_iter().map(Into::into).collect();
        Self::new("rows", Content::Rows(columns, Box::new(rows)))
    }
}

impl<P: AsRef<Path> + ?Sized> From<&P> for Source<'_> {
    fn from(path: &P) -> Self {
        Self::path(path)
    }
}
