"""Runs the compiled part's jobs, and turns their tables into the caller's kind of frame."""

import json
import sys
from collections.abc import Callable, Mapping
from typing import Any

from . import _native
from ._listener import Listener, Progress


def run(
    verb: str,
    keywords: Mapping[str, object],
    quiet: bool = False,
    progress: Callable[[Progress], object] | None = None,
    **named: object,
) -> _native.Outcome:
    """Does what `pocketrec VERB` does. A model or a checkpoint stands in for its file."""
    given = {name: getattr(value, "_held", value) for name, value in {**keywords, **named}.items()}
    with Listener(quiet, progress) as listener:
        return _native.run(verb, given, listener)


def record(outcome: _native.Outcome) -> dict[str, Any]:
    """What the command prints as JSON."""
    return json.loads(outcome.record)


def frame(table: object, like: object) -> Any:
    """A pandas or polars frame if that is what was given, and otherwise an Arrow table."""
    given = like[0] if isinstance(like, list | tuple) else like
    libraries = {kind.__module__.partition(".")[0] for kind in type(given).__mro__}
    if "polars" in libraries:
        return sys.modules["polars"].DataFrame(table)
    import pyarrow

    arrow = pyarrow.table(table)
    if "pandas" not in libraries:
        return arrow
    result = arrow.to_pandas()
    # pandas would turn whole numbers with gaps into floats, which cannot hold every id.
    for name, column in zip(arrow.column_names, arrow.columns, strict=True):
        if column.null_count and pyarrow.types.is_integer(column.type):
            dtype = str(column.type).replace("uint", "UInt").replace("int", "Int")
            result[name] = sys.modules["pandas"].array(column.to_pylist(), dtype=dtype)
    return result
