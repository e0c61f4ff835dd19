//! The library's errors as exceptions, and its settings as keywords.

use pocketrec::{ErrorKind, Message, Setting};
use pyo3::{PyErr, import_exception};

import_exception!(pocketrec._errors, BudgetError);
import_exception!(pocketrec._errors, DivergedError);
import_exception!(pocketrec._errors, Error);
import_exception!(pocketrec._errors, FileError);
import_exception!(pocketrec._errors, FormatError);
import_exception!(pocketrec._errors, InputError);
import_exception!(pocketrec._errors, QuestionError);
import_exception!(pocketrec._errors, SettingError);

pub type Result<T> = std::result::Result<T, Failure>;

/// An exception that is yet to be raised. Any thread can make one.
pub struct Failure(PyErr);

impl Failure {
    /// For a keyword whose value is wrong.
    pub fn of_keyword(keyword: &str, fault: &str) -> Self {
        Self(SettingError::new_err((format!("{keyword}= {fault}"), vec![keyword.to_owned()])))
    }

    /// For a frame that cannot be read.
    pub fn of_input(message: String) -> Self {
        Self(InputError::new_err(message))
    }
}

impl From<pocketrec::Error> for Failure {
    fn from(error: pocketrec::Error) -> Self {
        let keywords: Vec<_> = error.message().settings().map(|(own, _)| keyword(own)).collect();
        let arguments = (spell(error.message()), keywords);
        Self(match error.kind() {
            ErrorKind::Io => FileError::new_err(arguments),
            ErrorKind::Input => InputError::new_err(arguments),
            ErrorKind::Question => QuestionError::new_err(arguments),
            ErrorKind::Setting => SettingError::new_err(arguments),
            ErrorKind::Budget => BudgetError::new_err(arguments),
            ErrorKind::Diverged => DivergedError::new_err(arguments),
            ErrorKind::Format => FormatError::new_err(arguments),
            _ => Error::new_err(arguments),
        })
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

/// A setting's keyword. Python keeps the word `from` for itself.
fn keyword(setting: Setting) -> String {
    if setting == Setting::From { "from_" } else { setting.name() }.into()
}

/// A setting as it would stand in a call.
pub fn spell_setting(setting: Setting, value: Option<&str>) -> String {
    let is_switch = matches!(
        setting.name(),
        "exact_ids" | "force" | "index" | "keep_users" | "repeats" | "titles"
    );
    let is_number = |text: &str| {
        let digits = text.strip_prefix('-').unwrap_or(text);
        let is_padded = matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]);
        !is_padded && text.parse::<f64>().is_ok_and(f64::is_finite)
    };
    let is_truth = is_switch || matches!(setting, Setting::Header | Setting::ItemsHeader);
    let value = match value {
        None if is_switch => "True".into(),
        None => String::new(),
        Some("true" | "yes") if is_truth => "True".into(),
        Some("false" | "no") if is_truth => "False".into(),
        Some(text) if is_number(text) || text.starts_with(['"', '\'']) => text.into(),
        Some(text) => format!("\"{text}\""),
    };
    format!("{}={value}", keyword(setting))
}

/// A message with its settings as keywords.
pub fn spell(message: &Message) -> String {
    message.spell(spell_setting)
}
