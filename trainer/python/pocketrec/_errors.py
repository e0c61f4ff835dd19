"""One exception for each kind of error that the library has."""

import json
from collections.abc import Iterable
from typing import Any


class Error(Exception):
    """Anything that pocketrec refuses. `keywords` are those that the message mentions."""

    def __init__(self, message: str, keywords: Iterable[str] = (), answers: str = "{}") -> None:
        super().__init__(message)
        self.keywords = list(dict.fromkeys(keywords))
        self.answers: dict[str, Any] = json.loads(answers)
        """The keywords that give the likeliest answer to each question, if it asks any."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class InputError(Error, ValueError):
    """A log, catalogue, history or id is malformed, or is not what the job needs."""


class QuestionError(Error, ValueError):
    """The input can be understood in more than one way. One of `keywords` answers it."""


class SettingError(Error, ValueError):
    """A keyword's value is out of range, or does not go with the others."""


class BudgetError(Error, ValueError):
    """The model does not fit the flash, the RAM or the file format."""


class DivergedError(Error, ArithmeticError):
    """Training diverged."""


class FormatError(Error, ValueError):
    """A model file or checkpoint is damaged, or of another kind or version."""


class RecommenderWarning(UserWarning):
    """A result that may not be what was meant, such as a list made without an unknown id."""
