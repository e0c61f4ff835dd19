//! The guard on the files that a job writes.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::data::OutputKind;
use crate::input::is_data;
use crate::message::{Result, bail, ensure, error, mentions, shown};

mentions!(FORCE);

/// The option that lets an output replace a file of another kind.
#[derive(clap::Args)]
pub struct Force {
    /// Replace a file of another kind.
    #[arg(long)]
    force: bool,
}

impl Force {
    /// Refuses, before any work is done, outputs that could not or should not be written.
    pub fn guard<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
        outputs: &[(Option<&'a PathBuf>, OutputKind)],
    ) -> Result<()> {
        let outputs = || outputs.iter().filter_map(|&(path, kind)| Some((path?, kind)));
        guard_distinct(inputs, outputs().map(|(path, _)| path))?;
        outputs().try_for_each(|(path, kind)| kind.check(path, self.force))
    }
}

/// A path with no links in it, as far as it exists.
fn real(path: &Path) -> Option<PathBuf> {
    // Standard input may be a file too.
    let path = std::path::absolute(if path == "-" { "/dev/stdin".as_ref() } else { path }).ok()?;
    path.ancestors().find_map(|start| {
        let rest = path.strip_prefix(start).ok()?;
        Some(start.canonicalize().ok()?.components().chain(rest.components()).collect())
    })
}

/// Refuses outputs that would replace an input or each other, or become part of an input.
pub fn guard_distinct<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    // A folder's links may lead out of it.
    let (mut taken, mut folders) = (Vec::new(), Vec::new());
    for input in inputs {
        taken.extend(real(input));
        let found = WalkDir::new(input).follow_links(true).into_iter();
        for entry in
            found.filter_entry(|own| own.depth() == 0 || is_data(own.file_name())).flatten()
        {
            let places = if entry.file_type().is_dir() { &mut folders } else { &mut taken };
            places.extend(real(entry.path()));
        }
    }
    for output in outputs {
        ensure!(output != "-", Io, "\"-\" is not a file to write; give a name, or /dev/stdout");
        let (Some(path), name) = (real(output), shown(output)) else { continue };
        let holds_it = |folder: &&PathBuf| {
            path.strip_prefix(folder).is_ok_and(|rest| rest.iter().all(is_data))
        };
        if let Some(folder) = folders.iter().find(holds_it) {
            let folder = shown(folder);
            bail!(
                Io,
                "{name} is inside {folder}, all of which is read as input; write it elsewhere"
            );
        }
        ensure!(
            !taken.contains(&path),
            Io,
            "{name} is given twice, and writing it would lose the other file; choose another name"
        );
        taken.push(path);
    }
    Ok(())
}
/// Makes a folder for some files. None may be there already, unless the verb has a `force` that is set.
pub fn make_room(folder: &Path, paths: &[PathBuf], force: Option<bool>) -> Result<()> {
    if let Some(taken) =
        paths.iter().find(|path| force != Some(true) && path.symlink_metadata().is_ok())
    {
        let or_force = force.map_or(String::new(), |_| format!(", or pass {FORCE} to replace it"));
        bail!(Io, "{} already exists; choose another folder{or_force}", shown(taken));
    }
    std::fs::create_dir_all(folder)
        .map_err(|cause| error!(Io, "cannot make the folder {}: {cause}", shown(folder)))
}
