"""Other libraries' tables as pandas frames, and the labels of their rows."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from . import _native

# Dask's steps after which the order of the rows differs from run to run.
_SHUFFLES = ("diskshuffle", "shuffle-transfer", "hash-join-transfer")
# Labels enough to tell that they are no row numbers.
_TELLING_ROWS = 1000


def shuffles(collection: Any) -> frozenset[str]:
    """The names of those steps of a Dask collection that leave the order of its rows open."""
    names = {key[0] if isinstance(key, tuple) else key for key in collection.__dask_graph__()}
    return frozenset(name for name in map(str, names) if name.startswith(_SHUFFLES))


def _library(data: Any) -> str:
    return type(data).__module__.partition(".")[0]


def _from_polars(series: Any) -> Any:
    kind = type(series.dtype).__name__
    if kind not in ("Categorical", "Enum"):
        return series.to_numpy()
    levels = series.dtype.categories.to_list() if kind == "Enum" else None
    return pd.Categorical(series.to_numpy(), levels, ordered=kind == "Enum")


def _from_arrow(data: Any) -> Any:
    if not hasattr(data, "to_pandas"):
        raise ValueError(f"read this pyarrow {type(data).__name__} into a Table first")
    frame = data.to_pandas()
    # Parquet gives a category of numbers back as plain numbers.
    described = (getattr(getattr(data, "schema", None), "pandas_metadata", None) or {}).get(
        "columns", []
    )
    categories = [each["name"] for each in described if each["pandas_type"] == "categorical"]
    plain = [name for name in categories if name in frame and frame[name].dtype != "category"]
    return frame.astype(dict.fromkeys(plain, "category")) if plain else frame


def with_only(data: Any, names: list[str]) -> Any:
    """A Polars or Arrow table with only these columns, since the others may not convert."""
    kind = type(data).__name__
    if (_library(data), kind) == ("polars", "DataFrame") and set(names) <= set(data.columns):
        return data[:, names]
    if (_library(data), kind) == ("pyarrow", "Table") and set(names) <= set(data.schema.names):
        return data.select(names)
    return data


def _as_pandas(data: Any) -> Any:
    """A frame or series of any library as pandas' own; anything else as it is."""
    library, kind = _library(data), type(data).__name__
    # Two queries that are run apart need not give their rows in the same order.
    if (library, kind) == ("polars", "LazyFrame"):
        raise ValueError(
            "this Polars frame is lazy; call collect() once, and take all sets from that"
        )
    if library in ("dask", "dask_expr") and (kind != "Array" or shuffles(data)):
        raise ValueError(
            "this is a lazy Dask table; use the functions of cca_rs.dask, or call compute() once "
            "and take all sets from that"
        )
    if (library, kind) == ("polars", "Series"):
        return pd.Series(_from_polars(data), name=data.name or None, copy=False)
    if library == "polars":
        columns = {each.name: _from_polars(each) for each in data.get_columns()}
        return pd.DataFrame(columns, copy=False)
    if library == "xarray" and kind == "DataArray":
        has_names = data.ndim == 1 or data.ndim == 2 and data.dims[1] in data.indexes
        return data.to_pandas() if has_names else data.to_numpy()
    if library == "xarray":
        return data.reset_coords(drop=True).to_pandas()
    if library == "pyarrow":
        return _from_arrow(data)
    if isinstance(data, pd.Categorical | pd.CategoricalIndex):
        return pd.Series(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return pd.DataFrame(data)
    return data


def as_frame(data: Any) -> pd.DataFrame | None:
    """A table or a column of any library as a pandas frame; None for an array or a list."""
    if type(data) is np.ndarray and not data.dtype.names:
        return None
    data = _as_pandas(data)
    if isinstance(data, pd.Series):
        return data.to_frame()
    return data if isinstance(data, pd.DataFrame) else None


def texts(labels: Any) -> list[str]:
    """An index or a list of labels as text. Floats keep the digits of their own precision."""
    index = labels if isinstance(labels, pd.Index) else pd.Index(labels, tupleize_cols=False)
    if isinstance(index, pd.CategoricalIndex):
        index = index.astype(index.categories.dtype)
    return list(map(str, np.asarray(index) if index.dtype.kind == "f" else index.tolist()))


def _row_labels(data: Any) -> pd.Index | None:
    if isinstance(data, pd.DataFrame | pd.Series):
        return data.index
    library = _library(data)
    if library == "xarray":
        return data.indexes.get(next(iter(data.dims), None))
    if library == "pyarrow" and hasattr(data, "schema"):
        index = (data.schema.pandas_metadata or {}).get("index_columns", [])
        stored = [name for name in index if name in data.schema.names]
        # A range is only described, and outlives the table's slicing.
        ranges = (
            range(each["start"], each["stop"], each["step"])
            for each in index
            if isinstance(each, dict)
        )
        is_range = any(len(each) == len(data) for each in ranges)
        return data.select(stored).to_pandas().index if stored or is_range else None
    return None


def check_aligned(parts: Sequence[Any]) -> None:
    """Refuse to pair rows by position where their labels disagree."""
    labelled = (part for part in parts if part is not None and type(part) is not np.ndarray)
    indexes = [index for index in map(_row_labels, labelled) if index is not None]
    for first, second in combinations(indexes, 2):
        if len(first) != len(second) or first.equals(second):
            continue
        kinds = {type(each) is pd.RangeIndex or each.dtype.kind for each in (first, second)}
        head = slice(_TELLING_ROWS if kinds in ({True, "M"}, {True, "O"}) else None)
        row = _native.first_disagreement(texts(first[head]), texts(second[head]))
        if row is not None:
            raise ValueError(
                f"the inputs' indexes list different rows, or list them in different orders: row "
                f"{row + 1} is {str(first[row])!r} in one and {str(second[row])!r} in another; "
                "align them with .loc or .align, or pass arrays to pair rows by position"
            )
