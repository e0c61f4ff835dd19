//! The library's one error type.

use std::{fmt, io};

use pocketrec_formats::FormatError;

use super::{Message, Setting};

/// The result of anything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io,
    /// A log, catalogue, history or id is malformed, or is not what the job needs.
    Input,
    /// The input can be understood in more than one way. The message's settings answer it.
    Question,
    /// A setting is out of range, or does not go with the others.
    Setting,
    /// The model does not fit the flash, the RAM or the file format.
    Budget,
    /// Training diverged.
    Diverged,
    /// A model file or checkpoint is damaged, or of another kind or version.
    Format,
    /// The observer asked to stop.
    Cancelled,
}

/// A failure, with a message that names the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: Message,
    answers: Vec<(Setting, String)>,
}

impl Error {
    /// See [`Message::new`] for the text.
    pub(crate) fn new(kind: ErrorKind, text: impl Into<String>) -> Self {
        Self { kind, message: Message::new(text), answers: Vec::new() }
    }

    /// Puts a place, such as a file's name or a setting, before the message.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        Self { message: self.message.at(place), ..self }
    }

    /// Adds to the end of the message.
    pub(crate) fn and(self, more: impl AsRef<str>) -> Self {
        Self { message: self.message.and(more), ..self }
    }

    /// Adds [`answers`](Self::answers).
    pub(crate) fn answered_by(
        mut self,
        answers: impl IntoIterator<Item = (Setting, String)>,
    ) -> Self {
        self.answers.extend(answers);
        self
    }

    /// The likeliest answer to each of its questions: a setting, and its value as it would be typed,
    /// with no quotes. A switch's value is `true`.
    pub fn answers(&self) -> &[(Setting, String)] {
        &self.answers
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What went wrong, and which settings would mend it.
    pub fn message(&self) -> &Message {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.message.fmt(out)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io, error.to_string())
    }
}

impl From<FormatError> for Error {
    fn from(error: FormatError) -> Self {
        Self::new(ErrorKind::Format, error.to_string())
    }
}

impl From<pocketrec_runtime::Error> for Error {
    fn from(error: pocketrec_runtime::Error) -> Self {
        match error {
            pocketrec_runtime::Error::Format(error) => error.into(),
            other => Self::new(ErrorKind::Input, other.to_string()),
        }
    }
}

/// An [`Error`] of a kind, with a formatted message: `error!(Input, "{id} is too long")`.
macro_rules! error {
    ($kind:ident, $($text:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($text)+))
    };
}

/// Returns an [`error!`].
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::message::error!($($error)+).into()) };
}

/// Returns an [`error!`] unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        match $condition {
            true => {}
            false => $crate::message::bail!($($error)+),
        }
    };
}

pub(crate) use {bail, ensure, error};
