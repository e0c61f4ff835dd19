//! Training, and what it leaves: the model, its report and its checkpoint.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use pocketrec::data::{Access, OutputKind, StagedFile};
use pocketrec::input::{Purpose, ReadOptions};
use pocketrec::message::Record;
use pocketrec::models::{Bits, ModelKind};
use pocketrec::train::{Extras, Quantising, parse_size};
use pocketrec::{Budget, Catalogue, Privacy, Summary, Training};
use pyo3::prelude::*;

use crate::error::{Result, spell};
use crate::keywords::{Keywords, expected_choice};
use crate::model::{Model, json, write};
use crate::reading::{Input, Items, read_options};
use crate::work;

#[pyclass(frozen, module = "pocketrec._native")]
pub struct Checkpoint(Arc<pocketrec::Checkpoint>);

#[pymethods]
impl Checkpoint {
    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> Result<Self> {
        Ok(Self(py.detach(|| pocketrec::Checkpoint::open(path))?.into()))
    }

    fn save(&self, py: Python, path: PathBuf, force: bool) -> Result<()> {
        py.detach(|| write(&path, OutputKind::Checkpoint, force, |path| self.0.stage(path)))
    }
}

#[pyclass(frozen, module = "pocketrec._native")]
pub struct Trained {
    trained: pocketrec::Trained,
    catalogue: Option<Catalogue>,
    /// What was said while it was trained, for the report.
    said: Vec<String>,
    /// The closing summary, as JSON.
    #[pyo3(get)]
    summary: String,
}

#[pymethods]
impl Trained {
    fn model(&self) -> Model {
        Model(self.trained.model.clone().into())
    }

    fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.trained.checkpoint.clone().into())
    }

    /// The kind of model, and the name and text of each setting that was given or chosen.
    fn settings(&self) -> (String, Vec<(String, String)>) {
        let settings = &self.trained.settings;
        let given =
            settings.given().into_iter().map(|(setting, text)| (setting.name().into(), text));
        (settings.kind().to_string(), given.collect())
    }

    /// The limits on flash and RAM that it was held to.
    fn budget(&self) -> (Option<usize>, Option<usize>) {
        (self.trained.budget.flash, self.trained.budget.ram)
    }

    fn report(&self, py: Python) -> Result<String> {
        Ok(py.detach(|| pocketrec::report(&self.trained, self.catalogue.as_ref(), &self.said))?)
    }

    fn save_report(&self, py: Python, path: PathBuf, force: bool) -> Result<()> {
        let page = self.report(py)?;
        let stage = |path: &Path| StagedFile::of(path, Access::Usual, page.as_bytes());
        write(&path, OutputKind::Report, force, stage)
    }
}

fn budget(keywords: &Keywords) -> Result<Budget> {
    let size = |keyword| keywords.parsed(keyword, parse_size);
    Ok(Budget { flash: size("flash")?, ram: size("ram")?, ..Budget::default() })
}

fn extras(keywords: &Keywords, items: &Items) -> Result<Extras> {
    Ok(Extras {
        label: keywords.text("label")?.unwrap_or_default(),
        titles: keywords.switch("titles")?,
        catalogue: items.unread(),
    })
}

/// What the keywords ask for, checked before the log is read.
fn training(start: Option<&Checkpoint>, keywords: &Keywords, items: &Items) -> Result<Training> {
    let model = keywords.parsed("model", |name| match name {
        "auto" => Ok(None),
        _ => name.parse().map(Some).map_err(|_| expected_choice::<ModelKind>() + " or \"auto\""),
    })?;
    let (goal, effort) = (keywords.choice("goal")?, keywords.choice("effort")?);
    let mut training = Training::new(start.map(|start| (*start.0).clone()), model, goal, effort)?;
    for (setting, text) in keywords.model_settings()? {
        training.model.set(setting, &text)?;
    }
    training.budget = budget(keywords)?.or(training.budget);
    training.limits.min_users = keywords.whole("min_users")?.unwrap_or(training.limits.min_users);
    training.limits.max_items = keywords.whole("max_items")?.or(training.limits.max_items);
    training.like_from = keywords.number("like_from")?;
    training.privacy = Privacy::given(keywords.number("epsilon")?, keywords.number("delta")?)?;
    training.add_extras(extras(keywords, items)?);
    training.check()?;
    Ok(training)
}

#[pyfunction]
pub fn train(
    logs: Vec<Input>,
    items: Option<Input>,
    start: Option<PyRef<Checkpoint>>,
    keywords: Keywords,
    listener: &Bound<PyAny>,
) -> Result<Trained> {
    let reading = read_options(&keywords)?;
    let items = Items::new(items, &keywords, &reading)?;
    let mut training = training(start.as_deref(), &keywords, &items)?;
    work::run(listener, keywords, move |caller| {
        let started = Instant::now();
        let (log, read) = caller.read(logs, &training.reading(&reading), Purpose::Training)?;
        let mut facts = Record::default();
        facts.add("seconds", started.elapsed().as_secs_f64())?.add_fields(read)?;
        training.extras.catalogue = items.read(&log.items, caller)?;
        let trained = pocketrec::train(log, &training, caller)?;

        let said = std::mem::take(&mut caller.said);
        let Summary { lines, mut record } = Summary::of_training(&trained)?;
        caller.say(lines.join("\n"));
        record.add("warning", trained.warning().as_ref().map(spell))?.add("reading", facts)?;
        Ok(Trained { trained, catalogue: training.extras.catalogue, said, summary: json(&record) })
    })
}

/// What the audit found, as JSON.
#[pyfunction]
pub fn audit(
    logs: Vec<Input>,
    items: Option<Input>,
    control: bool,
    keywords: Keywords,
    listener: &Bound<PyAny>,
) -> Result<String> {
    let reading = read_options(&keywords)?;
    let items = Items::new(items, &keywords, &reading)?;
    let mut training = training(None, &keywords, &items)?;
    work::run(listener, keywords, move |caller| {
        let (log, _) = caller.read(logs, &training.reading(&reading), Purpose::Training)?;
        training.extras.catalogue = items.read(&log.items, caller)?;
        Ok(json(&pocketrec::audit(&log, &training, control, caller)?))
    })
}

#[pyfunction]
pub fn quantise(
    checkpoint: &Checkpoint,
    items: Option<Input>,
    keywords: Keywords,
    listener: &Bound<PyAny>,
) -> Result<Model> {
    let checkpoint = checkpoint.0.clone();
    let items = Items::new(items, &keywords, &ReadOptions::default())?;
    let bits = keywords.parsed("bits", |bits| match bits {
        "8" => Ok(Bits::Eight),
        "4" => Ok(Bits::Four),
        _ => Err("expected 8 or 4"),
    })?;
    let mut how = Quantising {
        bits,
        index: keywords.truth("index")?,
        keep_users: keywords.truth("keep_users")?,
        budget: budget(&keywords)?,
        extras: extras(&keywords, &items)?,
    };
    work::run(listener, keywords, move |caller| {
        how.extras.catalogue = items.read(&checkpoint.items(), caller)?;
        let model = Arc::unwrap_or_clone(checkpoint).quantise(&how, caller)?;
        caller.say(Summary::of_file(&model)?.lines.join("\n"));
        Ok(Model(model.into()))
    })
}
