//! Walks folders and archives, and knows each file's format by its first bytes.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use flate2::read::MultiGzDecoder;
use hashbrown::HashSet;
use pocketrec_formats::owner::Saved;
use walkdir::WalkDir;
use zip::ZipArchive;

use super::source::{Content, Source};
use super::{
    Format, Hints, Holds, Origin, Table, arrow, database, memory, npy, parquet, sheet, text,
};
use crate::input::questions::{Questions, ask};
use crate::input::summary::listed;
use crate::input::{MAX_COLUMNS, names};
use crate::message::{Error, Result, bail, counted, ensure, error, for_terminal, quoted, shown};

crate::message::mentions!(ITEMS_TABLE, TABLE);

/// A zip or a workbook may unpack to this many bytes, or to `MAX_RATIO` times its size if that is more.
const MAX_UNPACKED: u64 = 1 << 26;
const MAX_RATIO: u64 = 100;
/// The most that is copied out of a pipe or an archive, for a format that is not read from start to end.
const MAX_COPY_BYTES: u64 = 1 << 32;
/// How many archives may be inside one another.
const MAX_DEPTH: usize = 2;

/// Lends `visit` each table that has rows. It is an error if none has.
pub fn for_each_table(
    sources: Vec<Source>,
    hints: &Hints,
    questions: &Questions,
    mut visit: impl FnMut(Table) -> Result<()>,
) -> Result<()> {
    let mut opener = Opener {
        hints,
        questions,
        visit: &mut visit,
        partition: Vec::new(),
        paths: HashSet::new(),
        has_rows: false,
        emptiness: error!(Setting, "no file is given"),
    };
    sources.into_iter().try_for_each(|source| opener.source(source))?;
    if opener.has_rows || hints.holds == Holds::Ids { Ok(()) } else { Err(opener.emptiness) }
}

/// The same for one source, with its questions as an error.
pub fn read_tables(
    source: Source,
    hints: &Hints,
    visit: impl FnMut(Table) -> Result<()>,
) -> Result<()> {
    Questions::during(|questions| for_each_table(vec![source], hints, questions, visit))
}

pub struct Opener<'a> {
    pub hints: &'a Hints<'a>,
    questions: &'a Questions,
    visit: &'a mut dyn FnMut(Table) -> Result<()>,
    /// The columns that the folders above the current file give it, with their values.
    partition: Vec<(String, String)>,
    paths: HashSet<PathBuf>,
    has_rows: bool,
    /// What to say if no table has any.
    emptiness: Error,
}

impl Opener<'_> {
    pub fn visit(&mut self, mut table: Table) -> Result<()> {
        if table.first.rows.is_empty() {
            let place = table.origin.place(table.header_line.unwrap_or(1));
            self.emptiness = match table.header_line {
                Some(_) => error!(Input, "{place}: there are no rows below this header"),
                None => {
                    error!(Input, "{place}: the file has no rows; expected rows such as user,item")
                }
            };
            return Ok(());
        }
        ensure!(
            table.width <= MAX_COLUMNS,
            Input,
            "{}: it is past the limit of {MAX_COLUMNS} columns",
            table.origin.name
        );
        self.partition.iter().for_each(|(name, value)| table.add_constant(name, value));
        self.has_rows = true;
        (self.visit)(table)
    }

    /// Which of a file's sheets, tables or files to read.
    pub fn choose(&self, file: &str, names: &[String], noun: &str) -> Result<usize> {
        let is_catalogue = self.hints.holds == Holds::Catalogue;
        let (setting, all) =
            (if is_catalogue { ITEMS_TABLE } else { TABLE }, listed(names.iter().map(quoted)));
        ensure!(!names.is_empty(), Input, "{file}: it has no {noun} with rows");
        if let Some(given) = self.hints.table {
            let is_meant = |name: &String| {
                name.rsplit('/').chain([&**name]).any(|name| name.eq_ignore_ascii_case(given))
            };
            let found = names.iter().position(|name| name == given);
            let found = found.or_else(|| names.iter().position(is_meant));
            return found.ok_or_else(|| {
                error!(Setting, "{file}: {} is no {noun}; it has {all}", setting.is(quoted(given)))
            });
        }
        let fit = |&at: &usize| names::rank_of_table(&names[at], is_catalogue);
        let likeliest = (0..names.len()).min_by_key(fit).unwrap_or(0);
        if names.len() > 1 {
            let several = counted(names.len(), noun);
            ask!(self.questions, [setting => names[likeliest]], "{file}: it has {several}, {all}; choose one with {setting}");
        }
        Ok(likeliest)
    }

    fn origin(&self, name: String, format: Format) -> Origin {
        Origin { name, format, needs_encoding: false, questions: self.questions.clone() }
    }

    fn source(&mut self, Source { name, content }: Source) -> Result<()> {
        match content {
            Content::Path(path) if path == Path::new("-") => {
                static TAKEN: AtomicBool = AtomicBool::new(false);
                ensure!(
                    !TAKEN.swap(true, Ordering::Relaxed),
                    Setting,
                    "\"-\" is given twice, but standard input can be read only once; save it to a file"
                );
                self.stream(name, &mut io::stdin(), None, 0)
            }
            Content::Path(path) if path.is_dir() => self.folder(&name, &path),
            Content::Path(path) => self.file(&path),
            Content::Bytes(bytes) => self.stream(name, &mut bytes.as_slice(), None, 0),
            Content::Frame(frame) => {
                self.visit(arrow::open(self.origin(name, Format::Memory).into(), frame)?)
            }
            Content::Rows(header, rows) => {
                self.visit(memory::rows(self.origin(name, Format::Memory).into(), header, rows)?)
            }
        }
    }

    /// Reads the files below a folder in the order of their names.
    fn folder(&mut self, name: &str, folder: &Path) -> Result<()> {
        self.emptiness = error!(Input, "{name}: the folder has no files");
        let walk = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name();
        for found in walk.into_iter().filter_entry(|found| is_data(found.file_name())) {
            let found = found.map_err(|cause| {
                error!(Io, "cannot read {name}: {}", for_terminal(&cause.to_string()))
            })?;
            if found.file_type().is_file() {
                let above = found.path().ancestors().skip(1).take(found.depth() - 1);
                self.partition = above.filter_map(partition_column).collect();
                self.file(found.path())?;
            }
        }
        self.partition.clear();
        Ok(())
    }

    fn file(&mut self, path: &Path) -> Result<()> {
        let name = shown(path);
        let mut file =
            File::open(path).map_err(|cause| error!(Io, "cannot open {name}: {cause}"))?;
        let is_new = path.canonicalize().ok().is_none_or(|path| self.paths.insert(path));
        ensure!(is_new, Setting, "{name} is given twice, which would double its events");
        self.stream(name, &mut file, path.is_file().then_some(path), 0)
    }

    /// `path` has the same bytes, if they are a file's. `depth` counts the archives around them.
    fn stream(
        &mut self,
        name: String,
        bytes: &mut dyn Read,
        path: Option<&Path>,
        depth: usize,
    ) -> Result<()> {
        ensure!(depth <= MAX_DEPTH, Input, "{name}: its archives are nested too deeply; unpack it");
        let fault = |cause| error!(Io, "{name}: the file is damaged or unreadable: {cause}");
        let mut start = Vec::new();
        bytes.take(16).read_to_end(&mut start).map_err(fault)?;
        let bytes = Cursor::new(&start).chain(bytes);
        let format = match &start[..] {
            [0x1f, 0x8b, ..] => {
                return self.stream(name, &mut MultiGzDecoder::new(bytes), None, depth + 1);
            }
            [b'P', b'A', b'R', b'1', 0 | 0x15, ..] => Format::Parquet,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Format::Zip,
            b"SQLite format 3\0" => Format::Sqlite,
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Format::Npy,
            _ if start.contains(&0) && Saved::is_recognised(&start) => Format::Device,
            _ => {
                return self.visit(text::open(
                    self.origin(name, Format::default()),
                    bytes,
                    self.hints,
                )?);
            }
        };
        // These formats are not read from start to end, so they need a file.
        let Some(path) = path else {
            let mut copy = tempfile::NamedTempFile::new()?;
            let size = io::copy(&mut bytes.take(MAX_COPY_BYTES + 1), &mut copy).map_err(fault)?;
            ensure!(
                size <= MAX_COPY_BYTES,
                Input,
                "{name}: it is past the limit of {MAX_COPY_BYTES} bytes; save it as a file"
            );
            return self.stream(name, &mut copy.reopen()?, Some(copy.path()), depth);
        };
        let origin = Rc::new(self.origin(name, format));
        match format {
            Format::Parquet => self.visit(parquet::open(origin, File::open(path)?)?),
            Format::Sqlite => database::open(origin, path, self),
            Format::Npy => self.visit(npy::open(origin, File::open(path)?)?),
            Format::Device => self.visit(memory::saved(origin, &std::fs::read(path)?)?),
            _ => self.zip(origin, path, depth),
        }
    }

    /// A workbook is a zip too.
    fn zip(&mut self, origin: Rc<Origin>, path: &Path, depth: usize) -> Result<()> {
        let (name, fault) = (&origin.name, |cause| origin.unreadable(cause));
        let mut zip = ZipArchive::new(BufReader::new(File::open(path)?)).map_err(fault)?;
        let mut files: Vec<_> = zip.file_names().flatten().map(String::from).collect();
        let is_workbook = files.iter().any(|file| file.ends_with("workbook.xml"));
        ensure!(
            !files.iter().any(|file| file == "mimetype"),
            Input,
            "{name}: cannot read this kind of workbook; save it as .xlsx or CSV"
        );
        files.retain(|file| !file.ends_with('/') && (is_workbook || file.split('/').all(is_data)));
        files.sort();
        let is_all = is_workbook || files.len() == 1 || self.hints.table == Some("*");
        if !is_all {
            files = vec![files.swap_remove(self.choose(name, &files, "file")?)];
        }
        // The sizes that a zip states may be false.
        let limit = MAX_UNPACKED.max(MAX_RATIO * path.metadata()?.len());
        let mut unpacked = 0;
        for file in &files {
            let mut entry = zip.by_name(file).map_err(fault)?.take(limit + 1 - unpacked);
            unpacked +=
                io::copy(&mut entry, &mut io::sink()).map_err(|cause| fault(cause.into()))?;
            if unpacked > limit {
                bail!(
                    Input,
                    "{name}: it unpacks to more than the limit of {limit} bytes for a file of its size; unpack it, or save it as CSV"
                );
            }
        }
        if is_workbook {
            return sheet::open(
                self.origin(name.clone(), Format::Workbook).into(),
                File::open(path)?,
                self,
            );
        }
        files.iter().try_for_each(|file| {
            let mut entry = zip.by_name(file).map_err(fault)?;
            self.stream(format!("{name}/{}", for_terminal(file)), &mut entry, None, depth + 1)
        })
    }
}

/// Names that start with `.` or `_` are a writer's own bookkeeping, such as Spark's `_SUCCESS`.
pub fn is_data(name: impl AsRef<OsStr>) -> bool {
    !name.as_ref().to_string_lossy().starts_with(['.', '_'])
}

/// The column and value that a folder such as `event=add%20to%20cart` stands for.
fn partition_column(folder: &Path) -> Option<(String, String)> {
    let (name, value) = folder.file_name()?.to_str()?.split_once('=')?;
    let value = if value == "__HIVE_DEFAULT_PARTITION__" { "" } else { value };
    let decoded =
        |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decoded(name), decoded(value)))
}

/// Calls a library that panics on some damaged files. Those panics become errors, and are not printed.
pub fn guarded<T, E: Display>(origin: &Origin, read: impl FnOnce() -> Result<T, E>) -> Result<T> {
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
    outcome
        .map_err(|_| origin.unreadable("it is damaged"))?
        .map_err(|cause| origin.unreadable(cause))
}
