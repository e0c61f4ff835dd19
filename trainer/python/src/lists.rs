//! Single questions to a model. They take microseconds, so they run on the caller's own thread.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::thread::LocalKey;

use clap::{ArgMatches, Args, Command, FromArgMatches};
use pocketrec::input::ReadOptions;
use pocketrec::jobs::{Choosing, Host, Interaction, Listed, Tally, list_length, quoted};
use pocketrec::{List, Lister, Owner, Recommender, Request};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};

use crate::caller::Caller;
use crate::error::{Failure, Result};
use crate::keywords::{Keywords, for_python, is_keyword, text};
use crate::objects::Model;

/// A list of tuples, and what its caller should be warned of.
type Answer<'py> = (Bound<'py, PyList>, Vec<String>);

fn parser<Options: Args>() -> Command {
    for_python(Options::augment_args(Command::new("query"))).disable_help_flag(true)
}

/// How many requests a thread remembers, and the most bytes of words for each.
const REMEMBERED: usize = 256;
const REMEMBERED_BYTES: usize = 4096;

/// To build a parser takes longer than a query, and to run it nearly as long.
struct Kept {
    parser: Command,
    requests: HashMap<Vec<OsString>, Request>,
}

thread_local! {
    static REQUEST: RefCell<Kept> = Kept::new::<Request>().into();
    static CHOOSING: RefCell<Kept> = Kept::new::<Choosing>().into();
}

impl Kept {
    fn new<Options: Args>() -> Self {
        Self { parser: parser::<Options>(), requests: HashMap::new() }
    }

    /// It lacks the options for files.
    fn takes(&self, keywords: &Bound<PyDict>) -> bool {
        let is_known = |name: &str| self.parser.get_arguments().any(|own| is_keyword(own, name));
        keywords.iter().all(|(key, _)| key.extract().is_ok_and(is_known))
    }

    fn request<Options: FromArgMatches + Into<Request>>(
        &mut self,
        keywords: &Bound<PyDict>,
    ) -> Result<Request> {
        let mut keywords = Keywords::new(&self.parser, keywords)?;
        if let Some(request) = self.requests.get(&keywords.flags) {
            return Ok(request.clone());
        }
        let words = keywords.flags.clone();
        let request: Request =
            taken::<Options>(&mut keywords.parse(&mut self.parser, None)?).into();
        if self.requests.len() == REMEMBERED {
            self.requests.clear();
        }
        if words.iter().map(|word| word.len()).sum::<usize>() <= REMEMBERED_BYTES {
            self.requests.insert(words, request.clone());
        }
        Ok(request)
    }
}

/// A whole number from 1.
fn positive(keyword: &str, value: &Bound<PyAny>) -> Result<usize> {
    if let Ok(number @ 1..) = value.extract::<u32>() {
        return Ok(number as usize);
    }
    let text = text(value)?;
    let refusal = |cause| Failure::of_keyword(keyword, &format!("is {}; {cause}", quoted(&text)));
    list_length(&text).map_err(refusal)
}

/// Asks for one list, without the GIL. `Options` are those of the `kept` parser.
fn answer<'py, 'a, Options: Args + FromArgMatches + Into<Request>>(
    model: &'a Recommender,
    kept: &'static LocalKey<RefCell<Kept>>,
    (n, keywords): (&Bound<'py, PyAny>, &Bound<PyDict>),
    ask: impl FnOnce(&Lister<'a>, &mut dyn Host) -> pocketrec::Result<List<'a>> + Send,
) -> Result<Answer<'py>> {
    let (py, mut caller) = (n.py(), Caller::default());
    // The kept parser is busy if a keyword's own code is asking.
    let quickly = |kept: &RefCell<Kept>| {
        let mut kept = kept.try_borrow_mut().ok().filter(|kept| kept.takes(keywords))?;
        Some(kept.request::<Options>(keywords))
    };
    let (request, (listed, read)): (_, (Listed, ReadOptions)) = match kept.with(quickly) {
        Some(request) => (request?, Default::default()),
        None => {
            let mut whole = ReadOptions::augment_args(Listed::augment_args(parser::<Options>()));
            let mut keywords = Keywords::new(&whole, keywords)?;
            let parsed = &mut keywords.parse(&mut whole, None)?;
            caller.lent = keywords.lent;
            (taken::<Options>(parsed).into(), (taken(parsed), taken(parsed)))
        }
    };
    let request = Request { n: positive("n", n)?, ..request };
    let because = request.because;
    let list =
        py.detach(|| ask(&listed.lister(model, request, &read, &mut caller)?, &mut caller))?;
    let (items, id) = (list.items.iter(), |row: u32| model.ids().get(row as usize));
    let list = if because {
        PyList::new(py, items.map(|item| (item.id, item.score, item.because.map(id))))
    } else {
        PyList::new(py, items.map(|item| (item.id, item.score)))
    };
    Ok((list?, caller.said))
}

fn taken<Options: FromArgMatches>(parsed: &mut ArgMatches) -> Options {
    Options::from_arg_matches_mut(parsed).expect("options match their own declarations")
}

/// An id, an id and its rating, or a `pocketrec.Interaction`.
pub fn interaction<'a>(given: &'a Bound<PyAny>) -> PyResult<Interaction<Cow<'a, str>>> {
    if let Ok(id) = given.cast_exact::<PyString>() {
        return Ok(Interaction::had(id.to_str()?.trim().into()));
    }
    let had =
        |id: &Bound<PyAny>| PyResult::Ok(Interaction::had(Cow::Owned(text(id)?.trim().to_owned())));
    if !given.is_instance_of::<PyTuple>() && !given.is_instance_of::<PyList>() {
        return had(given);
    }
    let parts: Vec<Bound<PyAny>> = given.extract()?;
    // NaN is how a frame says that there is no rating.
    let stars = |rating: &Bound<PyAny>| {
        PyResult::Ok(rating.extract::<Option<f32>>()?.filter(|rating| !rating.is_nan()))
    };
    Ok(match &parts[..] {
        [id, rating] => Interaction { rating: stars(rating)?, ..had(id)? },
        [id, _, _, _, not_interested] if not_interested.is_truthy()? => {
            Interaction::not_interested(had(id)?.id)
        }
        [id, rating, times, same_step, _] => Interaction {
            rating: stars(rating)?,
            count: positive("times", times)?.try_into().unwrap_or(u16::MAX),
            steps: u8::from(!same_step.is_truthy()?),
            ..had(id)?
        },
        _ => {
            let expected = "expected an id, (id, rating) or an Interaction";
            return Err(PyTypeError::new_err(format!("the history has {given:?}; {expected}")));
        }
    })
}

#[pyfunction]
pub fn recommend<'py>(
    model: &Model,
    history: &Bound<PyAny>,
    user: Option<&Bound<PyAny>>,
    n: &Bound<'py, PyAny>,
    keywords: &Bound<PyDict>,
) -> Result<Answer<'py>> {
    let given = history.try_iter()?.collect::<PyResult<Vec<_>>>()?;
    let history = given.iter().map(interaction).collect::<PyResult<Vec<_>>>()?;
    let (model, user) = (&*model.0, user.map(text).transpose()?);
    answer::<Request>(model, &REQUEST, (n, keywords), |lister, host| {
        let is_empty = history.is_empty();
        let owner = Owner { id: user.as_deref(), ..model.owner_of_interactions(history)? };
        host.say_all(model.note_on_user(&owner)?);
        let (list, mut tally) = (lister.list(&owner)?, Tally::default());
        // The caller can see that a list is short, and knows what an empty history gets.
        if !is_empty {
            tally.add(&owner, &list, 0);
        }
        host.say_all(tally.notes(model));
        Ok(list)
    })
}

#[pyfunction]
pub fn similar<'py>(
    model: &Model,
    id: &Bound<PyAny>,
    n: &Bound<'py, PyAny>,
    keywords: &Bound<PyDict>,
) -> Result<Answer<'py>> {
    let id = text(id)?;
    answer::<Choosing>(&model.0, &CHOOSING, (n, keywords), |lister, host| {
        let list = lister.similar(id.trim())?;
        host.say_all(list.note_on_similar(&id));
        Ok(list)
    })
}

#[pyfunction]
pub fn starters<'py>(
    model: &Model,
    n: &Bound<'py, PyAny>,
    keywords: &Bound<PyDict>,
) -> Result<Answer<'py>> {
    answer::<Choosing>(&model.0, &CHOOSING, (n, keywords), |lister, _| lister.starters())
}
