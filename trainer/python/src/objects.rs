//! What Python holds on to: a model, a checkpoint, and a finished training.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pocketrec::Recommender;
use pocketrec::data::{OutputKind, StagedFile};
use pocketrec::jobs::Run;
use pyo3::prelude::*;
use serde::Serialize;

use crate::error::Result;
use crate::keywords::text;
use crate::spelling::as_keywords;

/// Results cross as the JSON that the command prints, so that both have the same keys and figures.
pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is text")
}

/// Writes a file that replaces only one of its own kind, unless `force`.
fn write(
    path: &Path,
    kind: OutputKind,
    force: bool,
    stage: impl FnOnce(&Path) -> pocketrec::Result<StagedFile>,
) -> Result<()> {
    kind.check(path, force)?;
    Ok(stage(path)?.commit()?)
}

/// Jobs share it, since one that is cancelled may outlive its caller.
#[pyclass(frozen, module = "pocketrec._native")]
pub struct Model(pub Arc<Recommender>);

#[pymethods]
impl Model {
    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> Result<Self> {
        Ok(Self(py.detach(|| Recommender::open(path))?.into()))
    }

    #[staticmethod]
    fn from_bytes(py: Python, bytes: &[u8]) -> Result<Self> {
        Ok(Self(py.detach(|| Recommender::from_bytes(bytes.into()))?.into()))
    }

    fn bytes(&self) -> &[u8] {
        self.0.bytes()
    }

    fn ids(&self) -> Vec<&str> {
        self.0.ids().iter().collect()
    }

    fn title(&self, id: &Bound<PyAny>) -> Result<Option<&str>> {
        Ok(self.0.title(self.0.row(text(id)?.trim())?, None))
    }

    fn save(&self, py: Python, path: PathBuf, force: bool) -> Result<()> {
        py.detach(|| write(&path, OutputKind::Model, force, |path| self.0.stage(path)))
    }

    fn inspect(&self) -> Result<String> {
        Ok(json(&self.0.info()?))
    }
}

#[pyclass(frozen, module = "pocketrec._native")]
pub struct Checkpoint(pub Arc<pocketrec::Checkpoint>);

#[pymethods]
impl Checkpoint {
    fn save(&self, py: Python, path: PathBuf, force: bool) -> Result<()> {
        py.detach(|| write(&path, OutputKind::Checkpoint, force, |path| self.0.stage(path)))
    }
}

#[pyclass(frozen, module = "pocketrec._native")]
pub struct Trained(pub Box<Run>);

#[pymethods]
impl Trained {
    fn model(&self) -> Model {
        Model(self.0.trained.model.clone().into())
    }

    fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.0.trained.checkpoint.clone().into())
    }

    /// The keywords to drop and, as JSON, those to add, for the same model without a search.
    fn repeat(&self) -> ([&str; 2], String) {
        (Run::SEARCH_OPTIONS, json(&as_keywords(&self.0.repeat)))
    }

    fn report(&self, py: Python) -> Result<String> {
        Ok(py.detach(|| self.0.report())?)
    }

    fn save_report(&self, py: Python, path: PathBuf, force: bool) -> Result<()> {
        py.detach(|| write(&path, OutputKind::Report, force, |path| self.0.stage_report(path)))
    }
}
