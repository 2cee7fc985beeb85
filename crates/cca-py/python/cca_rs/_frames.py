"""Other libraries' tables as pandas frames, and the labels of their rows."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from . import _native


def _library(data: Any) -> str:
    return type(data).__module__.partition(".")[0]


def _from_polars(series: Any) -> Any:
    kind = type(series.dtype).__name__
    if kind not in ("Categorical", "Enum"):
        return series.to_numpy()
    levels = series.dtype.categories.to_list() if kind == "Enum" else None
    return pd.Categorical(series.to_numpy(), levels, ordered=kind == "Enum")


def _as_pandas(data: Any) -> Any:
    """A frame or series of any library as pandas' own; anything else as it is."""
    library, kind = _library(data), type(data).__name__
    # Two queries that are run apart need not give their rows in the same order.
    if (library, kind) == ("polars", "LazyFrame"):
        raise ValueError(
            "this Polars frame is lazy; call collect() once, and take all sets from that"
        )
    if library in ("dask", "dask_expr") and kind in ("DataFrame", "Series"):
        raise ValueError(
            "this is a Dask frame; use the functions of cca_rs.dask, or call compute() once and "
            "take all sets from that"
        )
    if (library, kind) == ("polars", "Series"):
        return pd.Series(_from_polars(data), name=data.name or None, copy=False)
    if library == "polars":
        columns = {each.name: _from_polars(each) for each in data.get_columns()}
        return pd.DataFrame(columns, copy=False)
    if library == "xarray" and kind == "DataArray":
        has_names = data.ndim == 1 or data.ndim == 2 and data.dims[1] in data.indexes
        return data.to_pandas() if has_names else data.to_numpy()
    if library in ("pyarrow", "xarray"):
        return data.to_pandas()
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


def texts(labels: Iterable[Any]) -> list[str]:
    return [
        label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label)
        for label in labels
    ]


def _row_labels(data: Any) -> pd.Index | None:
    if isinstance(data, pd.DataFrame | pd.Series):
        return data.index
    library = _library(data)
    if library == "xarray":
        return data.indexes.get(next(iter(data.dims), None))
    if library == "pyarrow" and hasattr(data, "schema"):
        index = (data.schema.pandas_metadata or {}).get("index_columns", [])
        stored = [name for name in index if name in data.schema.names]
        is_range = any(isinstance(each, dict) for each in index)
        return data.select(stored).to_pandas().index if stored or is_range else None
    return None


def check_aligned(parts: Sequence[Any]) -> None:
    """Refuse to pair rows by position where their labels disagree."""
    labelled = (part for part in parts if part is not None and type(part) is not np.ndarray)
    indexes = [index for index in map(_row_labels, labelled) if index is not None]
    for first, second in combinations(indexes, 2):
        if len(first) != len(second) or first.equals(second):
            continue
        row = _native.first_disagreement(texts(first.tolist()), texts(second.tolist()))
        if row is not None:
            raise ValueError(
                f"the inputs' indexes list different rows, or list them in different orders: row "
                f"{row + 1} is {str(first[row])!r} in one and {str(second[row])!r} in another; "
                "align them with .loc or .align, or pass arrays to pair rows by position"
            )
