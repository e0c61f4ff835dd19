"""Training, and what it leaves besides the model."""

from __future__ import annotations

import html
import json
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from . import _jobs, _native
from ._errors import RecommenderWarning
from ._frames import Logs, Path
from ._keywords import AuditKeywords, QuantiseKeywords, TrainKeywords
from ._listener import Progress
from ._model import Model

if TYPE_CHECKING:
    from typing_extensions import Unpack

# The keywords that `settings` leaves to the next call.
_OF_ONE_RUN = {"items", "label", "output", "report", "checkpoint", "force", "threads"}


class Checkpoint:
    """A model's floats, for `quantise` and for `train(from_=...)`."""

    def __init__(self, floats: _native.Checkpoint) -> None:
        self._held = floats

    def save(self, path: Path, *, force: bool = False) -> None:
        """Writes the file. Unless `force`, it replaces only another checkpoint."""
        self._held.save(path, force)


class Report:
    """One self-contained page on a model's quality. A notebook shows it."""

    def __init__(self, trained: _native.Trained) -> None:
        self._trained = trained

    @property
    def html(self) -> str:
        return self._trained.report()

    def save(self, path: Path, *, force: bool = False) -> None:
        """Writes the page. Unless `force`, it replaces only another report."""
        self._trained.save_report(path, force)

    def _repr_html_(self) -> str:
        # In a frame of its own, so that its styles and the notebook's leave each other alone.
        size = "width: 100%; height: 45em; border: 0"
        return f'<iframe sandbox style="{size}" srcdoc="{html.escape(self.html)}"></iframe>'


class TrainedModel(Model):
    """A model that has just been trained. A notebook shows its report."""

    def __init__(self, outcome: _native.Outcome, keywords: Mapping[str, object]) -> None:
        self._trained: _native.Trained = outcome.made
        super().__init__(self._trained.model())
        self._given = {name: value for name, value in keywords.items() if name not in _OF_ONE_RUN}
        self.report = Report(self._trained)
        self.summary = _jobs.record(outcome)
        """Its size, its quality on held-out users, and what was read."""

    @property
    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self._trained.checkpoint())

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords that train the same model from the same log and `items`, with no search."""
        dropped, added = self._trained.repeat()
        kept = {name: value for name, value in self._given.items() if name not in dropped}
        return {**kept, **json.loads(added)}

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def train(
    log: Logs | None = None,
    *,
    from_: Checkpoint | Path | None = None,
    quiet: bool = False,
    progress: Callable[[Progress], object] | None = None,
    **keywords: Unpack[TrainKeywords],
) -> TrainedModel:
    """Trains the best model that fits `flash` and `ram`, or the `model` that is named.

    `log` is a pandas or polars frame, an Arrow table, a SciPy sparse matrix, a path, or a list of
    those. Its columns are found by their names. If they can be understood in more than one way, a
    `QuestionError` names the keywords that settle it.

    `items` is a catalogue, which is enough with no log, and `from_` a checkpoint to start from.
    `progress` is called in place of drawing a bar, and stops the training if it raises.
    """
    given = {**keywords} if from_ is None else {**keywords, "from_": from_}
    model = TrainedModel(_jobs.run("train", given, quiet, progress, log=log), given)
    if warning := model.summary["warning"]:
        warnings.warn(warning, RecommenderWarning, stacklevel=2)
    return model


def audit(
    log: Logs,
    *,
    quiet: bool = False,
    progress: Callable[[Progress], object] | None = None,
    **keywords: Unpack[AuditKeywords],
) -> dict[str, Any]:
    """Trains on parts of a log as `train` would, and tries to tell who was in them.

    In the result, `worst["found"]` is the share of members whom the best attack finds at 1% false
    alarms. With `control`, the models never see the supposed members, so it should be about 0.01.
    """
    return _jobs.record(_jobs.run("audit", keywords, quiet, progress, log=log))


def quantise(
    checkpoint: Checkpoint | Path, *, quiet: bool = False, **keywords: Unpack[QuantiseKeywords]
) -> Model:
    """Makes a model from a checkpoint without training, such as one with `bits=4`."""
    return Model(_jobs.run("quantise", keywords, quiet, checkpoint=checkpoint).made)
