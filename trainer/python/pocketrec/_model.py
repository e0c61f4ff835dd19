"""A model file, and the questions that it answers."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, overload

from . import _frames, _jobs, _native
from ._errors import RecommenderWarning
from ._frames import Data, Path
from ._keywords import (
    EvaluateKeywords,
    HomeKeywords,
    Id,
    ListKeywords,
    OwnerKeywords,
    PredictKeywords,
    RecommendKeywords,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Interaction(NamedTuple):
    """An entry of a history that says more than an id and a rating."""

    item: Id
    rating: float | None = None
    times: int = 1
    """How many times it was had, such as a number of plays."""
    same_step: bool = False
    """Whether it came together with the entry before, as in one basket."""
    not_interested: bool = False
    """Whether the owner asked not to be offered it. The other fields then do not count."""


History: TypeAlias = (
    Iterable[Id | tuple[Id, float | None] | Interaction] | Mapping[Any, float | None]
)


class Model:
    """A model, from `train` or `load`. Every answer comes from the code that a device runs."""

    def __init__(self, file: _native.Model) -> None:
        self._held = file

    def __bytes__(self) -> bytes:
        return self._held.bytes()

    def __reduce__(self) -> tuple[object, ...]:
        return load, (bytes(self),)

    def __repr__(self) -> str:
        facts = self.inspect()
        return "<pocketrec model: {model}, {items:,} items, {file_bytes:,} bytes>".format(**facts)

    @property
    def ids(self) -> list[str]:
        """Every item's id."""
        return self._held.ids()

    def title(self, item: Id) -> str | None:
        """An item's title, if the model was trained with `titles=True`."""
        return self._held.title(item)

    def save(self, path: Path, *, force: bool = False) -> None:
        """Writes the file. Unless `force`, it replaces only another model."""
        self._held.save(path, force)

    def inspect(self) -> dict[str, Any]:
        """What the file holds, and what it needs of a device."""
        return json.loads(self._held.inspect())

    def export(
        self,
        path: Path,
        *,
        language: Literal["c", "rust"],
        name: str = "model",
        force: bool = False,
    ) -> None:
        """Writes the model as source code, with `name` as the stem of every name in it.

        A path that ends in `.c` also writes the `.h` beside it.
        """
        _jobs.run("export", {}, model=self, output=path, language=language, name=name, force=force)

    @overload
    def recommend(
        self,
        history: History,
        n: int = 10,
        *,
        because: Literal[False] = False,
        user: Id | None = None,
        **keywords: Unpack[OwnerKeywords],
    ) -> list[tuple[str, float]]: ...

    @overload
    def recommend(
        self,
        history: History,
        n: int = 10,
        *,
        because: Literal[True],
        user: Id | None = None,
        **keywords: Unpack[OwnerKeywords],
    ) -> list[tuple[str, float, str | None]]: ...

    @overload
    def recommend(
        self,
        *,
        histories: Data,
        n: int = 10,
        because: bool = False,
        quiet: bool = False,
        **keywords: Unpack[RecommendKeywords],
    ) -> Any: ...

    def recommend(
        self,
        history: History | None = None,
        n: int = 10,
        *,
        histories: Data | None = None,
        user: Id | None = None,
        **keywords: Any,
    ) -> Any:
        """The best `n` items for one history, or for each user of a log.

        `history` is oldest first: ids, `(id, rating)` pairs, `Interaction`s, or a dict of ratings.
        The answer is a list of `(id, score)`. `because=True` adds to each the liked item that does
        most for it.

        For the log `histories`, the answer is a frame of user, rank, item and score.
        """
        if histories is not None and history is None:
            keywords.update(histories=histories, n=n, user=user)
            found = _jobs.run("recommend", keywords, keywords.pop("quiet", False), model=self)
            return _jobs.frame(found.table, like=histories)
        if history is None or histories is not None:
            raise TypeError("give either one history, or a log as histories=")
        if type(history) is not list:
            history = _entries(history)
        return _warned(*_native.recommend(self._held, history, user, n, keywords))

    def home(
        self,
        history: History = (),
        n: int = 6,
        *,
        quiet: bool = False,
        **keywords: Unpack[HomeKeywords],
    ) -> list[dict[str, Any]]:
        """A device's home screen, with up to `n` items on a shelf.

        Each place is a dict of its `shelf`, `rank` and `item`, and the shelf's own item as `because`.
        """
        found = _jobs.run("home", keywords, quiet, model=self, history=_entries(history), n=n)
        return _jobs.frame(found.table, like=None).to_pylist()

    def similar(
        self, item: Id, n: int = 10, **keywords: Unpack[ListKeywords]
    ) -> list[tuple[str, float]]:
        """The `n` items most like this one, each with a similarity of up to 1."""
        return _warned(*_native.similar(self._held, item, n, keywords))

    def starters(self, n: int = 10, **keywords: Unpack[ListKeywords]) -> list[tuple[str, float]]:
        """Items to ask a new owner about: well known, and each unlike those before it."""
        return _warned(*_native.starters(self._held, n, keywords))

    def predict(
        self,
        histories: Data,
        pairs: Data,
        *,
        quiet: bool = False,
        **keywords: Unpack[PredictKeywords],
    ) -> Any:
        """A frame of user, item and score, with a row for each row of `pairs`, in its order."""
        found = _jobs.run("predict", keywords, quiet, model=self, histories=histories, pairs=pairs)
        return _jobs.frame(found.table, like=pairs)

    def evaluate(
        self,
        histories: Data,
        truth: Data,
        *,
        quiet: bool = False,
        **keywords: Unpack[EvaluateKeywords],
    ) -> dict[str, Any]:
        """Measures the model on what each user went on to have, at the list lengths `at`."""
        found = _jobs.run("evaluate", keywords, quiet, model=self, histories=histories, truth=truth)
        return _jobs.record(found)


def load(file: Path | bytes) -> Model:
    """Reads and checks a model, from its path or its bytes."""
    if isinstance(file, bytes):
        return Model(_native.Model.from_bytes(file))
    return Model(_native.Model.open(file))


def _entries(history: History) -> History:
    if _frames.is_data(history):
        raise TypeError("a history is a list of ids; give a frame or a path as histories=")
    return history.items() if isinstance(history, Mapping) else history


def _warned(answer: list[Any], notes: list[str]) -> list[Any]:
    for note in notes:
        warnings.warn(note, RecommenderWarning, stacklevel=3)
    return answer
