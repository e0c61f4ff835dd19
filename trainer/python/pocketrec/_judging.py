"""Splitting a log, and judging one model against another."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from . import _jobs
from ._frames import Data, Logs
from ._keywords import CompareKeywords, SplitKeywords
from ._model import Model

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Split(NamedTuple):
    """Three frames that need no keywords to be read."""

    train: Any
    """What a model learns from."""
    history: Any
    """What it is told about the users of `truth`."""
    truth: Any
    """What it should then find."""


def split(log: Logs, *, quiet: bool = False, **keywords: Unpack[SplitKeywords]) -> Split:
    """Holds out a part of a log: by default, a fifth of its users."""
    parts = _jobs.run("split", keywords, quiet, log=log).made
    return Split(*(_jobs.frame(part, like=log) for part in parts))


def compare(
    old: Model,
    new: Model,
    histories: Data,
    truth: Data,
    *,
    quiet: bool = False,
    **keywords: Unpack[CompareKeywords],
) -> dict[str, Any]:
    """Judges a new model against the one in the field.

    In the result, `regression` says whether the new one should be refused, and `reason` why.
    """
    found = _jobs.run(
        "compare", keywords, quiet, old=old, new=new, histories=histories, truth=truth
    )
    return _jobs.record(found)
