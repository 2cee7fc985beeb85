"""A set's columns as numbers: found by their names, with indicators in place of categories."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array

from . import _native
from ._frames import as_frame, texts, with_only

Array = NDArray[Any]
Category = tuple[str, list[str], int]
Columns = tuple[Array, tuple[list[str], list[Category], list[bool]] | None]
# The levels of each categorical column, by its position.
Levels = Mapping[int, list[str]]

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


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


def _stored_type(kind: Any) -> Any:
    return kind.subtype if isinstance(kind, pd.SparseDtype) else kind


def numbers(frame: pd.DataFrame) -> Array:
    kinds = frame.dtypes
    for kind in set(kinds):
        if not pd.api.types.is_numeric_dtype(kind) or kind.kind == "c":
            for name, column in frame.loc[:, [own == kind for own in kinds]].items():
                if kind != np.dtype(object) or pd.api.types.infer_dtype(column) == "string":
                    raise ValueError(
                        f"column {name!r} holds {kind} values, not numbers; "
                        "leave it out, or give it the dtype 'category'"
                    )
    single = all(_stored_type(kind) == np.float32 for kind in set(kinds))
    if np.dtype(object) in set(kinds):
        frame = frame.where(frame.notna(), np.nan)
    values = frame.to_numpy(dtype=np.float32 if single else np.float64, na_value=np.nan)
    return np.require(values, requirements="A")


def _column_levels(column: pd.Series, text_is_category: bool) -> list[str] | None:
    if isinstance(column.dtype, pd.CategoricalDtype):
        declared = column.cat.categories
        # Levels that pandas merely sorted get the order that they have in a file.
        if not column.cat.ordered and declared.is_monotonic_increasing:
            return _native.sorted_levels(texts(declared))
        return list(dict.fromkeys(_native.canonical(texts(declared))))
    is_dictionary = isinstance(column.dtype, pd.ArrowDtype) and "dictionary" in column.dtype.name
    if (
        is_dictionary
        or text_is_category
        and pd.api.types.infer_dtype(column) in ("string", "bytes")
    ):
        return _native.sorted_levels(texts(column.dropna().unique()))
    return None


def _table(data: Any, text_is_category: bool) -> pd.DataFrame | None:
    """A frame, also of an array of text where that is categorical; None for other arrays."""
    frame = as_frame(data)
    if frame is None and text_is_category and np.asarray(data).dtype.kind in "OUS":
        return pd.DataFrame(data).infer_objects()
    return frame


def _levels(frame: pd.DataFrame, covariates: bool) -> Levels:
    others = (at for at, kind in enumerate(frame.dtypes) if kind.kind not in "fiub")
    found = {at: _column_levels(frame.iloc[:, at], covariates) for at in others}
    return {at: levels for at, levels in found.items() if levels is not None}


def levels_of(data: Any, *, covariates: bool) -> Levels:
    """The levels of the categories, and among covariates also of text."""
    frame = _table(data, covariates)
    return {} if frame is None else _levels(frame, covariates)


def refuse_single_levels(data: Any, *, covariates: bool) -> None:
    """Such a column has no indicator, so parts that differ in it would pass for alike."""
    frame = _table(data, covariates)
    if frame is None:
        return
    for at, levels in _levels(frame, covariates).items():
        if len(levels) == 1:
            raise ValueError(
                f"column {frame.columns[at]!r} has one level in this part; give it a 'category' "
                "dtype that lists the levels of all parts, or leave it out if all have this one"
            )


def _indicators(column: pd.Series, levels: list[str]) -> Array:
    codes, distinct = pd.factorize(column)
    labels = texts(distinct)
    places = np.array(_native.find_levels(levels, labels), dtype=int)
    if (places < 0).any():
        raise ValueError(
            f"column {column.name!r} has the level {labels[np.argmin(places)]!r}, "
            f"which was not in the fit; its levels are {levels[:8]}"
        )
    # The code of a missing label is -1, which finds the last place.
    return _native.indicators(np.append(places, -1).astype(np.int64)[codes], len(levels))


def _coded(frame: pd.DataFrame, positions: Sequence[int], levels: Levels) -> Array:
    """The columns at these positions; `levels` are by the place in that list."""
    plain = [at for place, at in enumerate(positions) if place not in levels]
    values = numbers(frame if plain == list(range(frame.shape[1])) else frame.iloc[:, plain])
    if not levels:
        return values
    parts, used = [], 0
    for earlier, place in enumerate(sorted(levels)):
        indicators = _indicators(frame.iloc[:, positions[place]], levels[place])
        parts += [values[:, used : place - earlier], indicators]
        used = place - earlier
    return np.hstack([*parts, values[:, used:]])


def columns(
    data: Any,
    *,
    covariates: bool = False,
    vector_is_column: bool = True,
    levels: Levels | None = None,
) -> Columns:
    """A set's values and names. Categories, and text among covariates, become indicators.

    `levels` are those of all the data, where these rows are only a part.
    """
    frame = _table(data, covariates)
    if frame is None:
        return matrix(data, vector_is_column=vector_is_column), None
    given = texts(frame.columns)
    if len(set(given)) < len(given):
        twice = given[pd.Index(given).duplicated().argmax()]
        raise ValueError(f"two columns are called {twice!r}; give each its own name")
    if written := {"Unnamed: 0", "__index_level_0__", "__null_dask_index__"}.intersection(given):
        raise ValueError(
            f"column {written.pop()!r} is the index that pandas wrote into the file, not a "
            "variable; drop the column, or read a CSV file with index_col=0"
        )
    levels = _levels(frame, covariates) if levels is None else levels
    if not hasattr(data, "columns") and _native.are_positions(given):
        if not levels:
            return numbers(frame), None
        if covariates and not hasattr(data, "name"):
            given = [f"covariate{at + 1}" for at in range(len(given))]
    names: list[str] = []
    categories: list[Category] = []
    single: list[bool] = []
    for at, (name, kind) in enumerate(zip(given, frame.dtypes, strict=True)):
        own = levels.get(at)
        if own is not None and len(own) > _native.most_levels():
            raise ValueError(
                f"column {name!r} has {len(own)} levels, more than {_native.most_levels()}; "
                "if it identifies rows, leave it out or pass it as groups"
            )
        if own is not None and len(own) > 1:
            categories.append((name, own, len(names)))
        added = [name] if own is None else _native.indicator_names(name, own)
        names += added
        single += [kind.kind == "f" and _stored_type(kind).itemsize < 8] * len(added)
    if given and not names and not covariates:
        raise ValueError(
            f"every variable of a set ({', '.join(map(repr, given[:8]))}) is constant, since it "
            "has only one level; give the set a column that varies"
        )
    return _coded(frame, range(len(given)), levels), (names, categories, single)


def _check_indicators(values: Array, terms: list[tuple[str, list[str]]]) -> None:
    """An array holds indicators where the fit had a category; its labels would pass for them."""
    start = 0
    for name, levels in terms:
        cells = values[:, start : (start := start + max(len(levels) - 1, 1))]
        if levels and not np.isin(cells[~np.isnan(cells)], (0, 1)).all():
            raise ValueError(
                f"column {name!r} was categorical in the fit, so an array must hold its "
                "indicators, 0 or 1; pass a frame to give its labels"
            )


def as_fitted(
    model: _native.Model, index: int, data: Any, *, vector_is_column: bool = True
) -> Array:
    """New rows of a set, or of the covariates. A frame's columns are found by name."""
    is_array = type(data) is np.ndarray and data.dtype in _FLOATS
    terms = None if is_array and not model.has_categories(index) else model.terms(index)
    if terms is not None:
        data = with_only(data, [name for name, _ in terms])
    frame = _table(data, model.has_categories(index))
    if frame is None:
        values = matrix(data, vector_is_column=vector_is_column)
        _check_indicators(values, terms or [])
        return values
    if terms is None:
        return numbers(frame)
    positions = _native.find_columns([name for name, _ in terms], texts(frame.columns))
    return _coded(frame, positions, {at: own for at, (_, own) in enumerate(terms) if own})
