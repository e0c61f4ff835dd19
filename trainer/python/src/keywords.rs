//! A call's keywords, as the words that the options' own parser takes.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Arg, ArgAction, ArgMatches, Command};
use pocketrec::jobs::{Given, Interaction, Kind, keyword, quoted, refusal};
use pocketrec::{Checkpoint, Recommender};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};

use crate::error::{Failure, Result};
use crate::frames::Frame;
use crate::lists::interaction;
use crate::objects;

/// A value as a file or a flag would have it, so that `7`, `7.0` and `"7"` are the same id.
pub fn text(value: &Bound<PyAny>) -> PyResult<String> {
    if let Ok(text) = value.cast::<PyString>() {
        return Ok(text.to_str()?.to_owned());
    }
    Ok(match value.str()?.to_str()? {
        truth @ ("True" | "False") => truth.to_lowercase(),
        other => other.strip_suffix(".0").unwrap_or(other).to_owned(),
    })
}

/// The text of each of a collection's members, or of one value.
fn texts(value: &Bound<PyAny>) -> PyResult<Vec<String>> {
    match (!value.is_instance_of::<PyString>()).then(|| value.try_iter()) {
        Some(Ok(members)) => members.map(|member| text(&member?)).collect(),
        _ => Ok(vec![text(value)?]),
    }
}

/// What stands in for a file, or for a typed history. Each has a path of its own, which no file can have.
pub enum Lent {
    Frame(Frame),
    History(Vec<Interaction<String>>),
    Model(Arc<Recommender>),
    Checkpoint(Arc<Checkpoint>),
}

/// Suits a verb's options to Python, where results are returned and lists are lists.
pub fn for_python(options: Command) -> Command {
    options.no_binary_name(true).mut_args(|option| match option.get_id().as_str() {
        "output" => option.required(false).default_value(None),
        _ => option,
    })
}

/// Most options are ruled out by their length, which spares spelling each one.
pub fn is_keyword(option: &Arg, name: &str) -> bool {
    let may_be = option
        .get_long()
        .is_none_or(|long| long.len() == name.len() || ["as", "from"].contains(&long));
    may_be && keyword(option) == name
}

/// The keywords of one call.
#[derive(Default)]
pub struct Keywords {
    pub flags: Vec<OsString>,
    positional: Vec<(usize, OsString)>,
    /// All but the files.
    pub given: Given,
    pub lent: HashMap<PathBuf, Lent>,
}

impl Keywords {
    /// `None` is the same as leaving a keyword out.
    pub fn new(options: &Command, keywords: &Bound<PyDict>) -> Result<Self> {
        let mut all = Self::default();
        for (name, value) in keywords {
            let name = text(&name)?;
            let found = options.get_arguments().enumerate().find(|own| is_keyword(own.1, &name));
            let unexpected =
                || PyTypeError::new_err(format!("unexpected keyword argument '{name}'"));
            let (place, option) = found.ok_or_else(unexpected)?;
            let values = match Kind::of(option) {
                _ if value.is_none() => continue,
                _ if name == "history" => vec![all.history(&value)?],
                Kind::File => all.files(option, &name, &value, keywords)?,
                kind => {
                    let values = values(option, &kind, &name, &value)?;
                    all.given.extend(values.iter().map(|text| (option.into(), text.clone())));
                    values.into_iter().map(OsString::from).collect()
                }
            };
            for value in values {
                let mut word = OsString::from(match (option.get_long(), option.get_short()) {
                    (Some(long), _) => format!("--{long}"),
                    (_, Some(short)) => format!("-{short}"),
                    _ => {
                        all.positional.push((place, value));
                        continue;
                    }
                });
                if option.get_action().takes_values() {
                    word.extend(["=".as_ref(), value.as_os_str()]);
                }
                all.flags.push(word);
            }
        }
        Ok(all)
    }

    fn history(&mut self, entries: &Bound<PyAny>) -> PyResult<OsString> {
        let owned = |entry: PyResult<Bound<PyAny>>| {
            let entry = entry?;
            interaction(&entry).map(|had| had.clone().with_id(had.id.into_owned()))
        };
        let history = entries.try_iter()?.map(owned).collect::<PyResult<_>>()?;
        self.lent.insert("\0history".into(), Lent::History(history));
        Ok("\0history".into())
    }

    /// The path of a file, or of each of a list of them.
    fn files(
        &mut self,
        option: &Arg,
        name: &str,
        value: &Bound<PyAny>,
        keywords: &Bound<PyDict>,
    ) -> Result<Vec<OsString>> {
        let is_log = option.get_value_names().is_some_and(|names| names[0] == "LOG");
        let layout = keywords.get_item("layout")?.filter(|_| is_log);
        let is_list = value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>();
        if !(is_list && matches!(option.get_action(), ArgAction::Append)) {
            return Ok(vec![self.file(name.into(), value, &layout)?]);
        }
        let parts = value.try_iter()?.enumerate();
        parts.map(|(at, part)| self.file(format!("{name}[{at}]"), &part?, &layout)).collect()
    }

    /// Lends anything that is not a path. Messages call it `name`.
    fn file(
        &mut self,
        name: String,
        value: &Bound<PyAny>,
        layout: &Option<Bound<PyAny>>,
    ) -> Result<OsString> {
        let path = format!("\0{name}");
        let lent = if let Ok(path) = value.extract::<PathBuf>() {
            return Ok(path.into());
        } else if let Ok(model) = value.cast::<objects::Model>() {
            Lent::Model(model.get().0.clone())
        } else if let Ok(checkpoint) = value.cast::<objects::Checkpoint>() {
            Lent::Checkpoint(checkpoint.get().0.clone())
        } else {
            let frames = value.py().import("pocketrec._frames")?;
            let stream = frames.call_method1("stream", (&name, value, layout))?;
            Lent::Frame(Frame::new(name, &stream)?)
        };
        self.lent.insert(path.as_str().into(), lent);
        Ok(path.into())
    }

    /// Hands the words to the parser of `options`, or of its subcommand `verb`.
    pub fn parse(&mut self, options: &mut Command, verb: Option<&str>) -> Result<ArgMatches> {
        self.positional.sort_by_key(|&(place, _)| place);
        let positional = self.positional.drain(..).map(|(_, value)| value);
        let words = verb.map(OsString::from).into_iter().chain(self.flags.drain(..));
        let parsed = options.try_get_matches_from_mut(words.chain(["--".into()]).chain(positional));
        let own = verb.and_then(|verb| options.find_subcommand(verb)).unwrap_or(options);
        Ok(parsed.map_err(|refused| refusal(own, &refused))?)
    }
}

/// An option's value as text, once for each time that the option is to be given.
fn values(option: &Arg, kind: &Kind, name: &str, value: &Bound<PyAny>) -> Result<Vec<String>> {
    // The library's sign that a list's words are already apart.
    let apart = |words: Vec<String>| vec![format!("\0{}", words.join("\0"))];
    Ok(match kind {
        Kind::Switch | Kind::Truth => match (text(value)?.as_str(), kind) {
            ("true" | "yes" | "1", _) => vec!["true".into()],
            ("false" | "no" | "0", Kind::Switch) => Vec::new(),
            ("false" | "no" | "0", _) => vec!["false".into()],
            (other, _) => {
                let fault = format!("is {}; expected True or False", quoted(other));
                return Err(Failure::of_keyword(name, &fault));
            }
        },
        Kind::Ids => apart(texts(value)?),
        Kind::Boosts => {
            let items = value.call_method0("items");
            let items = items.map_err(|_| Failure::of_keyword(name, "must be a dict"))?;
            let word = |item: PyResult<Bound<PyAny>>| {
                let (id, steps) = item?.extract()?;
                PyResult::Ok(format!("{}={}", text(&id)?, text(&steps)?))
            };
            apart(items.try_iter()?.map(word).collect::<PyResult<_>>()?)
        }
        Kind::Numbers => vec![texts(value)?.join(",")],
        _ if !matches!(option.get_action(), ArgAction::Append) => vec![text(value)?],
        // One text may have commas between its words, but a list's members are whole.
        _ => match option.get_value_delimiter().filter(|_| value.is_instance_of::<PyString>()) {
            Some(comma) => text(value)?.split(comma).map(|word| word.trim().into()).collect(),
            None => texts(value)?,
        },
    })
}
