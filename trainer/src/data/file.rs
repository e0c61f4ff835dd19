//! Files that appear whole or not at all, and that replace nothing by mistake.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use pocketrec_formats::FileKind;

use crate::message::{Error, Result, bail, ensure, mentions, shown};

mentions!(FORCE);

/// How many of a file's first bytes tell its kind.
const START: usize = 256;

/// Who may read a new file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Whoever could read the file that it replaces, or else whoever the umask allows.
    Usual,
    /// Its owner alone, because it holds users.
    Private,
}

impl Access {
    /// For a file that holds this many users.
    pub(crate) fn for_users(users: usize) -> Self {
        if users > 0 { Self::Private } else { Self::Usual }
    }
}

/// The kinds of file that are written to a path of the user's choosing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum OutputKind {
    /// A model file.
    Model,
    /// A checkpoint of any version.
    Checkpoint,
    /// An HTML report.
    Report,
    /// A model as source code.
    #[strum(to_string = "source file")]
    Source,
}

impl OutputKind {
    /// Whether a file that starts with these bytes is of this kind.
    pub(crate) fn starts(self, start: &[u8]) -> bool {
        let start = &start[..start.len().min(START)];
        let holds = |mark: &str| memchr::memmem::find(start, mark.as_bytes()).is_some();
        match self {
            Self::Model => start.starts_with(FileKind::Model.magic().as_bytes()),
            Self::Checkpoint => {
                start.starts_with(FileKind::Checkpoint.magic().as_bytes())
                    || holds(r#"{"__metadata__":{"pocketrec":"#)
            }
            Self::Report => start.starts_with(b"<!DOCTYPE html>") && holds("<title>pocketrec: "),
            Self::Source => start.starts_with(b"/") && holds("Written by `pocketrec export`"),
        }
    }

    /// Refuses a path that cannot be written or, unless `force`, that holds something of another
    /// kind. Ask before doing the work whose result goes there.
    pub fn check(self, path: &Path, force: bool) -> Result<()> {
        let check = || {
            match fs::metadata(path) {
                Ok(old) if old.is_dir() => bail!(Io, "it is a folder"),
                Ok(old) if !old.is_file() => return Ok(()),
                Ok(_) => {
                    let (old, mut start) =
                        (File::options().read(true).write(true).open(path)?, Vec::new());
                    old.take(START as u64).read_to_end(&mut start)?;
                    ensure!(
                        force || start.is_empty() || self.starts(&start),
                        Io,
                        "it exists and is not a pocketrec {self}; choose another name, or pass \
                         {FORCE} to replace it"
                    );
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    let has_folder = std::path::absolute(path)?.parent().is_some_and(Path::is_dir);
                    ensure!(has_folder, Io, "its folder does not exist");
                    let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
                    ensure!(!names_folder, Io, "it names a folder");
                }
                Err(error) => return Err(error.into()),
            }
            Ok(open_staged(path, Access::Usual)?.discard()?)
        };
        check().map_err(cannot_write(path))
    }
}

fn cannot_write(path: &Path) -> impl Fn(Error) -> Error {
    move |error| error.at(format_args!("cannot write {}", shown(path)))
}

/// On Linux the file has no name until it is committed, so not even a kill can leave it behind.
fn open_staged(path: &Path, access: Access) -> io::Result<AtomicWriteFile> {
    let mut options = AtomicWriteFile::options();
    #[cfg(unix)]
    if access == Access::Private {
        use std::os::unix::fs::OpenOptionsExt as _;

        use atomic_write_file::unix::OpenOptionsExt as _;
        options.preserve_mode(false).mode(0o600);
    }
    // A symbolic link stays one: its target is what gets replaced.
    options.open(fs::canonicalize(path).or_else(|_| std::path::absolute(path))?)
}

/// A finished file that waits to be put in place. Dropping it leaves no trace.
#[derive(Debug)]
pub struct StagedFile {
    content: Content,
    path: PathBuf,
}

#[derive(Debug)]
enum Content {
    File(AtomicWriteFile),
    /// For a pipe or a device, which a rename would replace with a file.
    Bytes(Vec<u8>),
}

impl StagedFile {
    /// Lets `fill` write what will become `path`.
    pub fn write(
        path: &Path,
        access: Access,
        fill: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<Self> {
        let stage = || {
            if fs::metadata(path).is_ok_and(|old| !old.is_file() && !old.is_dir()) {
                let mut bytes = Vec::new();
                return fill(&mut bytes).map(|()| Content::Bytes(bytes));
            }
            let mut out = BufWriter::new(open_staged(path, access)?);
            fill(&mut out)?;
            let file = out.into_inner().map_err(io::IntoInnerError::into_error)?;
            // A full disk must show now, before any of a set of files is put in place.
            file.as_file().sync_all()?;
            Ok(Content::File(file))
        };
        Ok(Self { content: stage().map_err(cannot_write(path))?, path: path.into() })
    }

    /// Stages these bytes.
    pub fn of(path: &Path, access: Access, bytes: &[u8]) -> Result<Self> {
        Self::write(path, access, |out| Ok(out.write_all(bytes)?))
    }

    /// Puts the file in place in one step, and waits until that would survive a power cut.
    pub fn commit(self) -> Result<()> {
        match self.content {
            Content::File(file) => file.commit(),
            Content::Bytes(bytes) => fs::write(&self.path, bytes),
        }
        .map_err(|error| cannot_write(&self.path)(error.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(path: &Path, access: Access, bytes: &[u8]) {
        StagedFile::of(path, access, bytes).unwrap().commit().unwrap();
    }

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model");
        write(&path, Access::Usual, b"old");
        let failed = StagedFile::write(&path, Access::Usual, |out| {
            out.write_all(&[0; 100_000])?;
            #[cfg(target_os = "linux")]
            assert_eq!(fs::read_dir(folder.path())?.count(), 1, "a kill now would leave a file");
            bail!(Io, "disk full")
        });
        assert!(failed.unwrap_err().to_string().ends_with("model: disk full"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn permissions_and_links_are_those_of_a_plain_write_unless_the_file_is_private() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let [plain, ours, link] = ["plain", "ours", "link"].map(|name| folder.path().join(name));
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        fs::write(&plain, "").unwrap();
        write(&ours, Access::Usual, b"1");
        assert_eq!(mode(&ours), mode(&plain));

        fs::set_permissions(&ours, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&ours, &link).unwrap();
        write(&link, Access::Usual, b"2");
        assert_eq!((fs::read(&ours).unwrap(), mode(&ours)), (b"2".to_vec(), 0o640));
        write(&ours, Access::Private, b"3");
        assert_eq!(mode(&ours), 0o600);
    }
}
