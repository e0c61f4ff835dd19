//! The library's errors as exceptions.

use pocketrec::ErrorKind;
use pocketrec::jobs::{Given, for_terminal};
use pyo3::{PyErr, import_exception};

use crate::objects::json;
use crate::spelling::{as_arguments, as_keywords, mentioned, spell};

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

    /// With the options that would answer its questions.
    pub fn answered_by(error: &pocketrec::Error, answers: &Given) -> Self {
        let (mut text, answers) = (spell(error.message()), as_keywords(answers));
        if !answers.is_empty() {
            text += &format!("\nThe suggested answers: {}", for_terminal(&as_arguments(&answers)));
        }
        let arguments = (text, mentioned(error.message()), json(&answers));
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

impl From<pocketrec::Error> for Failure {
    fn from(error: pocketrec::Error) -> Self {
        Self::answered_by(&error, &Given::new())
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
