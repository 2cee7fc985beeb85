"""Arrays and frames in the form that the native module borrows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array

from . import _native

Array = NDArray[Any]
Category = tuple[str, list[str], int]
Columns = tuple[Array, tuple[list[str], list[Category], list[bool]] | None]
Labels = tuple[Array, list[str]]
Data = tuple[list[Columns], Columns | None, Array | None, Labels | None, Labels | None]

_MOST_LEVELS = 2000
_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def _is_polars(data: Any) -> bool:
    return type(data).__module__.startswith("polars.")


def _from_polars(series: Any) -> Any:
    kind = type(series.dtype).__name__
    if kind not in ("Categorical", "Enum"):
        return series.to_numpy()
    levels = series.dtype.categories.to_list() if kind == "Enum" else None
    return pd.Categorical(series.to_numpy(), levels)


def _as_frame(data: Any) -> pd.DataFrame | None:
    """Frames and series of either library as a pandas frame; None for anything else."""
    if _is_polars(data):
        series = [data] if data.__class__.__name__ == "Series" else data.get_columns()
        return pd.DataFrame({each.name: _from_polars(each) for each in series}, copy=False)
    if isinstance(data, pd.Series):
        return data.to_frame()
    return data if isinstance(data, pd.DataFrame) else None


def matrix(data: Any, *, vector_is_column: bool = True) -> Array:
    """A 2-D array of floats; the same memory if it is one already."""
    ready = type(data) is np.ndarray and data.dtype in _FLOATS and data.flags.aligned
    if ready and data.ndim == 2 and data.shape[1]:
        return data
    if np.ma.isMaskedArray(data):
        data = np.ma.filled(data.astype(float), np.nan)
    values = check_array(
        data,
        dtype=[np.float64, np.float32],
        ensure_2d=not vector_is_column,
        ensure_all_finite=False,
        ensure_min_samples=0,
    )
    if getattr(data, "dtype", None) == np.float16:
        values = values.astype(np.float32)
    return np.require(values[:, None] if values.ndim == 1 else values, requirements="A")


def _text(label: Any) -> str:
    """A label as the command would read it, so that 7 and 7.0 are one."""
    whole = isinstance(label, float | np.floating) and float(label).is_integer()
    return str(int(label) if whole else label)


def labels(values: Any, what: str | None) -> Labels:
    """Codes and distinct labels. Unless `what` is None, a missing label is an error."""
    frame = _as_frame(values)
    flat = (
        np.asarray(values if frame is None else frame).squeeze() if np.ndim(values) > 1 else values
    )
    codes, distinct = pd.factorize(pd.Series(np.atleast_1d(flat) if np.ndim(flat) == 0 else flat))
    if what and (codes < 0).any():
        row = int(np.argmax(codes < 0)) + 1
        raise ValueError(f"{what} is missing in row {row}; give each row a label, or drop it")
    return codes.astype(np.int64), [_text(label) for label in distinct]


def _write_indicators(column: pd.Series, levels: list[str], into: Array) -> None:
    codes, distinct = labels(column, None)
    places = pd.Index(levels).get_indexer(pd.Index(distinct))
    if (places < 0).any():
        raise ValueError(
            f"column {column.name!r} has the level {distinct[np.argmin(places)]!r}, "
            f"which was not in the fit; its levels are {levels[:8]}"
        )
    # The code of a missing label is -1, which finds the last place.
    level = np.append(places, -1)[codes]
    into[level > 0, level[level > 0] - 1] = 1
    into[level < 0] = np.nan


def _numbers(frame: pd.DataFrame) -> Array:
    kinds = frame.dtypes
    for kind in set(kinds):
        if not pd.api.types.is_numeric_dtype(kind) or kind.kind == "c":
            name = kinds.index[[own == kind for own in kinds]][0]
            if kind != np.dtype(object) or pd.api.types.infer_dtype(frame[name]) == "string":
                raise ValueError(
                    f"column {name!r} holds {kind} values, not numbers; "
                    "leave it out, or give it the dtype 'category'"
                )
    single = all(kind == np.float32 for kind in kinds)
    return frame.to_numpy(dtype=np.float32 if single else np.float64, na_value=np.nan)


def _levels(column: pd.Series, text_is_category: bool) -> list[str] | None:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return [_text(level) for level in column.cat.categories]
    if text_is_category and pd.api.types.infer_dtype(column) == "string":
        return sorted(labels(column, None)[1])
    return None


def _named(data: Any, covariates: bool) -> pd.DataFrame | None:
    """A frame, also of covariates that come as an array of text; None for an array of numbers."""
    frame = None if type(data) is np.ndarray else _as_frame(data)
    if frame is None and covariates and np.asarray(data).dtype.kind in "OUS":
        return pd.DataFrame(data).infer_objects().rename(columns=lambda j: f"covariate{j + 1}")
    return frame


def refuse_single_levels(data: Any, *, covariates: bool) -> None:
    """Such a column has no indicator, so parts that differ in it would pass for alike."""
    frame = _named(data, covariates)
    if frame is None:
        return
    for name, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        if len(_levels(column, covariates) or []) == 1:
            raise ValueError(
                f"column {name!r} has one level in this part; give it a 'category' dtype that "
                "lists the levels of all parts, or leave it out if all have this one"
            )


def columns(data: Any, *, covariates: bool = False, vector_is_column: bool = True) -> Columns:
    """A set's values and names. Categories, and text among covariates, become indicators."""
    frame = _named(data, covariates)
    if frame is None:
        return matrix(data, vector_is_column=vector_is_column), None
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"two columns are called {twice!r}; give each its own name")
    if "Unnamed: 0" in frame.columns:
        raise ValueError(
            "column 'Unnamed: 0' is the index that pandas wrote into the file, not a variable; "
            "read the file with index_col=0, or drop the column"
        )
    names: list[str] = []
    categories: list[Category] = []
    single: list[bool] = []
    for name, kind in frame.dtypes.items():
        levels = None if kind.kind in "fiub" else _levels(frame[name], covariates)
        if levels is not None and len(levels) > _MOST_LEVELS:
            raise ValueError(
                f"column {name!r} has {len(levels)} levels, more than {_MOST_LEVELS}; "
                "if it identifies rows, leave it out or pass it as groups"
            )
        if levels is not None and len(levels) > 1:
            categories.append((str(name), levels, len(names)))
        added = [str(name)] if levels is None else [f"{name}={level}" for level in levels[1:]]
        names += added
        single += [kind.kind == "f" and kind.itemsize < 8] * len(added)
    values = _by_name(frame, names, categories)
    has_names = categories or all(isinstance(name, str) for name in frame.columns)
    return values, (names, categories, single) if has_names else None


def _by_name(frame: pd.DataFrame, names: list[str], categories: list[Category]) -> Array:
    if list(frame.columns) != names:
        frame = frame.rename(columns=str)
    indicators = {f"{column}={level}" for column, levels, _ in categories for level in levels[1:]}
    plain = [name for name in names if name not in indicators]
    if absent := [name for name in plain + [each[0] for each in categories] if name not in frame]:
        raise ValueError(
            f"the feature names of the fit are needed, but these are absent: {absent[:8]}"
        )
    values = _numbers(frame if list(frame.columns) == plain else frame[plain])
    if not categories:
        return values
    whole = np.zeros((len(frame), len(names)))
    whole[:, [name not in indicators for name in names]] = values
    for column, levels, first in categories:
        _write_indicators(frame[column], levels, whole[:, first : first + len(levels) - 1])
    return whole


def as_fitted(
    model: _native.Model, index: int, data: Any, *, vector_is_column: bool = True
) -> Array:
    """New rows of a set, or of the covariates. A frame's columns are found by name."""
    _, _, names, categories = model.block(index) or ("", 0, None, [])
    frame = None if type(data) is np.ndarray else _as_frame(data)
    if frame is None and categories and np.asarray(data).dtype.kind in "OUS":
        frame = pd.DataFrame(data).infer_objects().rename(columns=lambda j: f"covariate{j + 1}")
    if frame is None:
        return matrix(data, vector_is_column=vector_is_column)
    if names is None or not (categories or any(isinstance(name, str) for name in frame.columns)):
        return _numbers(frame)
    return _by_name(frame, names, categories)


def check_aligned(parts: Sequence[Any]) -> None:
    """Refuse pandas objects that have the same row labels in different orders."""
    indexes = [part.index for part in parts if isinstance(part, pd.DataFrame | pd.Series)]
    for other in indexes[1:]:
        if len(other) == len(indexes[0]) and not other.equals(indexes[0]):
            shared = other.isin(indexes[0])
            if shared.all() or shared.any() and not pd.api.types.is_integer_dtype(other):
                raise ValueError(
                    "the frames' indexes list their rows in different orders; "
                    "align them with .loc or .reindex, or pass arrays to pair rows by position"
                )


def gather(
    sets: Sequence[Any],
    covariates: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    classes: Any = None,
) -> Data:
    """Everything that a fit takes."""
    check_aligned([*sets, covariates, sample_weight, groups, classes])
    weights = None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
    if weights is not None and weights.ndim != 1:
        raise ValueError("sample_weight must have one number for each row")
    if weights is not None and len(weights) and not weights.any():
        raise ValueError("every sample weight is zero; give some rows a positive weight")
    return (
        [columns(each, vector_is_column=index > 0) for index, each in enumerate(sets)],
        None if covariates is None else columns(covariates, covariates=True),
        weights,
        None if groups is None else labels(groups, "the group"),
        None if classes is None else labels(classes, "the class"),
    )


def is_vector(y: Any, data: Data) -> bool:
    """Whether the second set, gathered from y, was given as a vector."""
    return data[0][1][0].shape[1] == 1 and np.asarray(y).ndim == 1
