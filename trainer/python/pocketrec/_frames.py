"""Frames and matrices on their way to Arrow.

No library is imported until one of its frames has been given.
"""

import os
import sys
from typing import Any, Protocol, TypeAlias

Path: TypeAlias = str | os.PathLike[str]


class ArrowStream(Protocol):
    """A pandas or polars frame, an Arrow table, or anything else that exports Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class SparseMatrix(Protocol):
    """A SciPy sparse matrix or array, with a row for each user and a column for each item."""

    def tocsr(self, copy: bool = False) -> Any: ...


Data: TypeAlias = Path | ArrowStream | SparseMatrix
Logs: TypeAlias = Data | list[Data] | tuple[Data, ...]


def _is_a(value: object, library: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), name, ()))


def is_data(value: object) -> bool:
    """Whether this is a path or a whole table, as opposed to one column of ids."""
    is_table = hasattr(value, "columns") or hasattr(value, "tocsr")
    return is_table or isinstance(value, str | os.PathLike)


def stream(name: str, data: Any, layout: str | None = None) -> ArrowStream:
    """What the compiled part reads. Messages call it `name`."""
    if _is_a(data, "pandas", "Series") or _is_a(data, "polars", "Series"):
        data = data.to_frame()
    if _is_a(data, "pandas", "DataFrame"):
        return _from_pandas(data, labels_are_items=layout == "matrix")
    if _is_a(data, "polars", "DataFrame") or _is_a(data, "polars", "LazyFrame"):
        return _from_polars(data)
    if name == "item_vectors" and _is_a(data, "numpy", "ndarray"):
        return _from_vectors(data)
    if hasattr(data, "tocsr"):
        return _from_sparse(data)
    if hasattr(data, "__arrow_c_stream__"):
        return data
    raise TypeError(
        f"{name} is a {type(data).__name__}; expected a path, a pandas or polars frame, "
        "an Arrow table or a SciPy sparse matrix"
    )


def _from_pandas(frame: Any, labels_are_items: bool) -> ArrowStream:
    import pyarrow

    # An index holds data, as after `groupby` or `pivot`, unless it only numbers the rows.
    levels = [frame.index.get_level_values(at) for at in range(frame.index.nlevels)]
    columns = [
        ("" if level.name is None else str(level.name), level)
        for level in levels
        if level.name not in frame.columns and (level.name is not None or level.dtype.kind != "i")
    ]
    # Columns that are only numbered came from a file with no header, and are read like one.
    is_headless = not labels_are_items and list(frame.columns) == list(range(frame.shape[1]))
    columns += [("" if is_headless else str(label), values) for label, values in frame.items()]
    arrays = [_from_pandas_column(values) for _, values in columns]
    return pyarrow.Table.from_arrays(arrays, names=[name for name, _ in columns])


def _from_pandas_column(values: Any) -> Any:
    import pandas
    import pyarrow

    if isinstance(values.dtype, pandas.PeriodDtype):
        values = values.array.to_timestamp()
    try:
        return pyarrow.array(values, from_pandas=True)
    except (pyarrow.ArrowException, TypeError, OverflowError):
        # Such as a spreadsheet's mixture of numbers and text, which has no one type in Arrow.
        return pyarrow.array(values.astype(object).astype("string"), from_pandas=True)


def _from_polars(frame: Any) -> ArrowStream:
    import polars

    def exportable(kind: Any) -> Any:
        """polars exports some types in ways of its own, which are not Arrow's."""
        if isinstance(kind, polars.Struct):
            return polars.Struct({field.name: exportable(field.dtype) for field in kind.fields})
        if isinstance(kind, polars.List):
            return polars.List(exportable(kind.inner))
        if isinstance(kind, polars.Array):
            return polars.Array(exportable(kind.inner), kind.size)
        return polars.String if str(kind) in ["Null", "Int128", "UInt128"] else kind

    frame = frame.lazy()
    kinds = frame.collect_schema().items()
    casts = {name: exportable(kind) for name, kind in kinds if exportable(kind) != kind}
    objects = polars.col(polars.Object).map_elements(str, return_dtype=polars.String)
    return frame.cast(casts).with_columns(objects).collect()


def _from_vectors(vectors: Any) -> ArrowStream:
    import pyarrow

    if vectors.ndim != 2 or vectors.size == 0:
        raise ValueError(
            f"item_vectors has the shape {vectors.shape}; expected a row for each item"
        )
    numbers = pyarrow.array(vectors.astype("float32").ravel())
    return pyarrow.table(
        {"vector": pyarrow.FixedSizeListArray.from_arrays(numbers, vectors.shape[1])}
    )


def _from_sparse(matrix: Any) -> ArrowStream:
    import pyarrow

    # SciPy takes repeated entries as their sum, and a stored 0 as no entry.
    cells = matrix.tocsr(copy=True)
    cells.sum_duplicates()
    cells.eliminate_zeros()
    cells = cells.tocoo(copy=False)
    values = {} if (cells.data == 1).all() else {"value": cells.data}
    return pyarrow.table({"user": cells.row, "item": cells.col, **values})
