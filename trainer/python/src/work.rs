//! Runs a job on threads of its own. The calling thread waits without the GIL, passes on what the
//! job says, and watches for Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use clap::{Arg, Args, FromArgMatches};
use pocketrec::data::StagedFile;
use pocketrec::jobs::{self, Host, Made, Threads, Verb, amended, refusal};
use pocketrec::train::{Phase, Progress};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::caller::{Caller, Event};
use crate::error::{Failure, Result};
use crate::frames::Table;
use crate::keywords::{Keywords, for_python};
use crate::objects::{Model, Trained, json};
use crate::spelling::{spell, verbs};

/// How often signals are looked for, and progress is shown.
pub const TICK: Duration = Duration::from_millis(100);

/// Set once nobody waits for a job any more.
#[derive(Clone, Default)]
pub struct Cancelled(Arc<AtomicBool>);

impl Cancelled {
    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A job's result: its record as JSON, its table, and what it made.
#[pyclass(frozen, get_all, module = "pocketrec._native")]
pub struct Outcome {
    record: String,
    table: Option<Py<Table>>,
    made: Py<PyAny>,
}

/// Runs a verb with these keywords. `listener` is a `pocketrec._listener.Listener`.
#[pyfunction]
pub fn run(name: &str, keywords: &Bound<PyDict>, listener: &Bound<PyAny>) -> Result<Outcome> {
    let mut all = verbs().mut_subcommand(name, |verb| for_python(Threads::augment_args(verb)));
    let options = all.find_subcommand(name).expect("it was just changed").clone();
    let mut keywords = Keywords::new(&options, keywords)?;
    // A list's members are apart already and may hold commas, but a default's are not.
    let whole = |option: Arg| match option.get_default_values() {
        [] => option.value_delimiter(None),
        _ => option,
    };
    all = all.mut_subcommand(name, |verb| verb.mut_args(whole));
    let parsed = keywords.parse(&mut all, Some(name))?;
    let own = parsed.subcommand_matches(name).expect("it was parsed");
    let both = Verb::from_arg_matches(&parsed)
        .and_then(|verb| Ok((verb, Threads::from_arg_matches(own)?)));
    let (verb, threads) = both.map_err(|refused| refusal(&options, &refused))?;

    let caller = Caller { lent: keywords.lent, ..Caller::default() };
    let (outcome, caller) = wait_for(verb, &threads, caller, listener)?;
    let outcome = outcome.map_err(|error| {
        let mut answers = amended(&options, &keywords.given, error.answers());
        answers.retain(|own| error.answers().iter().any(|answer| answer.0 == own.0));
        Failure::answered_by(&error, &answers)
    })?;
    finish(outcome, caller, listener)
}

/// Puts the files in place, says what is left to say, and hands the rest over.
fn finish(outcome: jobs::Outcome, mut caller: Caller, listener: &Bound<PyAny>) -> Result<Outcome> {
    let jobs::Outcome { record, table, lines, notes, failure, files, made } = outcome;
    let py = listener.py();
    py.detach(|| files.into_iter().try_for_each(StagedFile::commit))?;
    // A training's note is raised as a warning instead.
    let notes = notes.iter().filter(|_| !matches!(made, Some(Made::Run(_))));
    for message in lines.iter().chain(notes).chain(&failure) {
        tell(listener, Event::Note(spell(message)))?;
    }
    let typed = |parts| py.detach(|| Table::new(parts, &caller.id_types));
    let parts = std::mem::take(&mut caller.rows);
    let table = table.map(|last| typed(parts.into_iter().chain([last]).collect()));
    let made = match made {
        None => py.None(),
        Some(Made::Model(model)) => Model(model.into()).into_py_any(py)?,
        Some(Made::Run(run)) => Trained(run).into_py_any(py)?,
        Some(Made::Split(split)) => {
            split.parts().map(|(_, log)| typed(vec![Table::events(log)])).into_py_any(py)?
        }
    };
    let table = table.map(|table| Py::new(py, table)).transpose()?;
    Ok(Outcome { record: json(&record), table, made })
}

/// An exception from the listener or from a signal's handler is raised at once. The job then ends
/// by itself at its next batch, or when the file that it is reading ends.
fn wait_for(
    verb: Verb,
    threads: &Threads,
    mut caller: Caller,
    listener: &Bound<PyAny>,
) -> Result<(pocketrec::Result<jobs::Outcome>, Caller)> {
    // A pool for each job, since a global one would have no threads in a forked process.
    let pool = threads.pool().panic_handler(drop).build();
    let pool = pool.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
    let ((events, mut heard), (results, finished)) = (channel(), channel());
    let cancelled = caller.cancelled.clone();
    caller.events = Some(events);
    pool.spawn(move || {
        let outcome = verb.run(&mut caller as &mut dyn Host);
        // The channel's end is what wakes the caller, so the result must be there first.
        let events = caller.events.take();
        _ = results.send((outcome, caller));
        drop(events);
    });

    let py = listener.py();
    let mut listen = || loop {
        let heard = &mut heard;
        match py.detach(move || heard.recv_timeout(TICK)) {
            Ok(event) => tell(listener, event)?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return PyResult::Ok(()),
        }
        py.check_signals()?;
    };
    listen().inspect_err(|_| cancelled.0.store(true, Ordering::Relaxed))?;
    let panicked = |_| PyRuntimeError::new_err("pocketrec panicked; its message is on stderr");
    Ok(finished.try_recv().map_err(panicked)?)
}

fn tell(listener: &Bound<PyAny>, event: Event) -> PyResult<()> {
    match event {
        Event::Note(text) => listener.call_method1("note", (text,))?,
        Event::Progress(Progress { model, phase, done, epochs, validation, .. }) => {
            let phase = if phase == Phase::Trial { "validating" } else { "fitting" };
            let validation = validation.map(|(metric, value)| (metric.to_string(), value));
            listener.call_method1("progress", (model, phase, done, epochs, validation))?
        }
    };
    Ok(())
}
