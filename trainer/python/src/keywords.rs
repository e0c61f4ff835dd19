//! A call's keywords. Each value is read as the text that its flag would be given.

use std::str::FromStr;

use pocketrec::Setting;
use pocketrec::data::Ids;
use pocketrec::message::quoted;
use pocketrec::models::ModelKind;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use strum::VariantArray;

use crate::error::{Failure, Result};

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
    match value.try_iter() {
        Ok(members) if !value.is_instance_of::<PyString>() => {
            members.map(|member| text(&member?)).collect()
        }
        _ => Ok(vec![text(value)?]),
    }
}

/// The keywords that have not yet been taken. `None` is the same as leaving one out.
#[derive(FromPyObject)]
pub struct Keywords<'py>(Bound<'py, PyDict>);

impl<'py> Keywords<'py> {
    fn take(&self, keyword: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        // Most single queries have no keywords, and should not pay for looking them up.
        let value = if self.0.is_empty() { None } else { self.0.get_item(keyword)? };
        value.iter().try_for_each(|_| self.0.del_item(keyword))?;
        Ok(value.filter(|value| !value.is_none()))
    }

    pub fn text(&self, keyword: &str) -> Result<Option<String>> {
        Ok(self.take(keyword)?.as_ref().map(text).transpose()?)
    }

    /// One value, or a collection of them.
    pub fn list(&self, keyword: &str) -> Result<Option<Vec<String>>> {
        Ok(self.take(keyword)?.as_ref().map(texts).transpose()?)
    }

    pub fn ids(&self, keyword: &str) -> Result<Option<Ids>> {
        Ok(self.list(keyword)?.map(|ids| ids.iter().map(|id| id.trim()).collect()))
    }

    /// A collection, or one text with commas between its words.
    pub fn words<T: for<'a> From<&'a str>>(&self, keyword: &str) -> Result<Vec<T>> {
        let Some(value) = self.take(keyword)? else { return Ok(Vec::new()) };
        let most = if value.is_instance_of::<PyString>() { usize::MAX } else { 1 };
        let texts = texts(&value)?;
        let words = texts.iter().flat_map(|text| text.splitn(most, ','));
        Ok(words.map(|word| word.trim().into()).collect())
    }

    /// The keys and values of a dict, or of anything else with `items()`.
    pub fn mapping(&self, keyword: &str) -> Result<Vec<(String, String)>> {
        let Some(value) = self.take(keyword)? else { return Ok(Vec::new()) };
        let items = value.call_method0("items");
        let items = items.map_err(|_| Failure::of_keyword(keyword, "must be a dict"))?;
        let texts = |item: PyResult<Bound<PyAny>>| {
            let (key, value) = item?.extract()?;
            Ok((text(&key)?, text(&value)?))
        };
        items.try_iter()?.map(texts).collect()
    }

    /// `parse` fails with what it expected.
    pub fn parsed<T, E: ToString>(
        &self,
        keyword: &str,
        parse: impl FnOnce(&str) -> std::result::Result<T, E>,
    ) -> Result<Option<T>> {
        let parse = |text: String| {
            let fault = |cause: E| format!("is {}; {}", quoted(&text), cause.to_string());
            parse(&text).map_err(|cause| Failure::of_keyword(keyword, &fault(cause)))
        };
        self.text(keyword)?.map(parse).transpose()
    }

    pub fn number<T: FromStr>(&self, keyword: &str) -> Result<Option<T>> {
        self.parsed(keyword, |text| text.parse().map_err(|_| "expected a number"))
    }

    pub fn whole<T: FromStr>(&self, keyword: &str) -> Result<Option<T>> {
        self.parsed(keyword, |text| text.parse().map_err(|_| "expected a whole number"))
    }

    pub fn positive(&self, keyword: &str) -> Result<Option<usize>> {
        self.text(keyword)?.map(|text| positive(keyword, &text)).transpose()
    }

    pub fn truth(&self, keyword: &str) -> Result<Option<bool>> {
        self.parsed(keyword, |text| match text {
            "true" | "yes" | "1" => Ok(true),
            "false" | "no" | "0" => Ok(false),
            _ => Err("expected True or False"),
        })
    }

    /// Off unless it is given.
    pub fn switch(&self, keyword: &str) -> Result<bool> {
        Ok(self.truth(keyword)?.unwrap_or(false))
    }

    pub fn choice<T>(&self, keyword: &str) -> Result<Option<T>>
    where
        T: FromStr + VariantArray + Copy + Into<&'static str>,
    {
        self.parsed(keyword, |text| text.parse().map_err(|_| expected_choice::<T>()))
    }

    /// Every setting that some kind of model has. The library knows their types.
    pub fn model_settings(&self) -> Result<Vec<(Setting, String)>> {
        let mut given = Vec::new();
        for setting in self.0.keys().iter().filter_map(|key| text(&key).ok()?.parse().ok()) {
            if ModelKind::ALL.iter().any(|kind| kind.takes(setting)) {
                given.extend(self.list(setting.name())?.map(|values| (setting, values.join(","))));
            }
        }
        Ok(given)
    }

    /// Refuses any keyword that has not been taken.
    pub fn finish(self) -> Result<()> {
        let Some((keyword, _)) = self.0.iter().next() else { return Ok(()) };
        Err(PyTypeError::new_err(format!("unexpected keyword argument {}", keyword.repr()?)).into())
    }
}

pub fn expected_choice<T: VariantArray + Copy + Into<&'static str>>() -> String {
    let names: Vec<_> = T::VARIANTS.iter().map(|&variant| quoted(variant.into())).collect();
    format!("expected {}", names.join(" or "))
}

/// A whole number from 1, such as a list's length.
pub fn positive(keyword: &str, text: &str) -> Result<usize> {
    let refusal = || format!("is {}; expected a whole number from 1", quoted(text));
    let number = text.parse::<u32>().ok().filter(|&number| number > 0);
    Ok(number.ok_or_else(|| Failure::of_keyword(keyword, &refusal()))? as usize)
}
