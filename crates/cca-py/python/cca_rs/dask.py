"""Fits across a Dask cluster. Each partition becomes moments, and only those cross the network.

This serves the methods that need only moments: CCA, PLS, and ridge, multi-set, class-aware and
sparse CCA with penalties that are numbers or "cv".
"""

from collections.abc import Sequence
from itertools import accumulate, count
from typing import Any, TypeVar

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd

from . import _native
from ._base import BaseCCA
from ._data import gather
from ._validation import Analysis, Checks, checks

Fitted = TypeVar("Fitted", bound=BaseCCA)
_FRAMES = (dd.DataFrame, dd.Series)


def _row_counts(collection: Any) -> tuple[int, ...] | None:
    known = isinstance(collection, da.Array) and not np.isnan(collection.shape[0])
    return collection.chunks[0] if known else None


def _like(collection: Any, first: Any) -> Any:
    """The collection with whole rows in each partition, cut as `first` is where that is known."""
    if isinstance(collection, _FRAMES):
        comparable = (
            isinstance(first, _FRAMES) and first.known_divisions and collection.known_divisions
        )
        if comparable and collection.divisions != first.divisions:
            return collection.repartition(divisions=first.divisions, force=True)
        return collection
    if not isinstance(collection, da.Array):
        raise TypeError(f"give Dask arrays or frames, not {type(collection).__name__}")
    chunks: dict[int, Any] = {1: -1} if collection.ndim == 2 else {}
    counts, own = _row_counts(first), _row_counts(collection)
    if counts and own:
        if sum(counts) != sum(own):
            raise ValueError(f"one input has {sum(counts)} rows and another {sum(own)}")
        chunks[0] = counts
    return collection.rechunk(chunks) if chunks else collection


def _partitions(collections: Sequence[Any]) -> list[tuple[Any, ...]]:
    """For each partition, its delayed part of each collection; None stays None."""
    delayed = [
        None if each is None else _like(each, collections[0]).to_delayed() for each in collections
    ]
    lists = [list(each.flat) if isinstance(each, np.ndarray) else each for each in delayed]
    lengths = {len(each) for each in lists if each is not None}
    if len(lengths) > 1:
        raise ValueError(
            f"the inputs have different numbers of partitions, {sorted(lengths)}, and their rows "
            "cannot be matched; take them from one frame, or give them known divisions or chunks"
        )
    size = lengths.pop()
    return list(zip(*(each or [None] * size for each in lists), strict=True))


def _check_lined_up(parts: Sequence[Any]) -> None:
    present = [part for part in parts if part is not None]
    indexes = [part.index for part in present if isinstance(part, pd.DataFrame | pd.Series)]
    if len({len(part) for part in present}) > 1 or not all(indexes[0].equals(i) for i in indexes):
        raise ValueError(
            "the inputs' partitions do not line up: they differ in length or in their index; "
            "join the inputs into one frame first"
        )


def _summarize(
    parameters: dict[str, Any], wanted: Checks, first_row: int, *parts: Any
) -> _native.Buckets:
    _check_lined_up(parts)
    *sets, covariates, weights, classes = parts
    # A partition may well have no rows that count.
    data = gather(sets, covariates, classes=classes)
    weights = None if weights is None else np.asarray(weights, dtype=np.float64)
    return _native.Buckets.of(
        parameters, (data[0], data[1], weights, None, data[4]), wanted, first_row
    )


def _merge(*parts: _native.Buckets) -> _native.Buckets:
    return _native.Buckets.merge(list(parts))


def _with_shared_levels(frame: Any) -> Any:
    """Text becomes categories that all partitions agree on, which costs a pass over it."""
    if isinstance(frame, dd.Series):
        frame = frame.to_frame()
    if not isinstance(frame, dd.DataFrame):
        return frame
    unknown = [
        name
        for name, kind in frame.dtypes.items()
        if pd.api.types.is_string_dtype(kind) or kind == "category" and not frame[name].cat.known
    ]
    for name, levels in zip(
        unknown, dask.compute(*(frame[name].dropna().unique() for name in unknown)), strict=True
    ):
        frame = frame.assign(
            **{name: frame[name].astype(object).astype(pd.CategoricalDtype(sorted(levels)))}
        )
    return frame


def _reduce(
    estimator: BaseCCA,
    X: Any,
    y: Any,
    wanted: Checks,
    covariates: Any = None,
    sample_weight: Any = None,
    classes: Any = None,
) -> _native.Report:
    sets, parameters = estimator._sets(X, y), estimator._parameters()
    # Settings that moments cannot serve are refused before the cluster starts.
    widths = [each.shape[1] if each.ndim == 2 else 1 for each in sets]
    _summarize(parameters, wanted, 0, *(np.empty((0, width)) for width in widths), None, None, None)
    partitions = _partitions([*sets, _with_shared_levels(covariates), sample_weight, classes])
    counts = _row_counts(sets[0])
    first_rows = accumulate(counts, initial=0) if counts else count(0, 1 << 40)
    summarize = dask.delayed(_summarize)
    summaries = [
        summarize(parameters, wanted, int(first), *parts)
        for parts, first in zip(partitions, first_rows, strict=False)
    ]
    merge = dask.delayed(_merge)
    while len(summaries) > 1:
        summaries = [merge(*summaries[at : at + 8]) for at in range(0, len(summaries), 8)]
    return summaries[0].compute().analyse(parameters, len(sets))


def fit(estimator: Fitted, X: Any, y: Any = None, **rows: Any) -> Fitted:
    """Fit the estimator to Dask arrays or frames, and return it.

    `rows` are covariates, sample_weight and classes, as Dask collections too.
    """
    result = _reduce(estimator, X, y, checks(cv=0), **rows)
    return estimator._adopt(result.model(), result.notes(), y is not None and y.ndim == 1)


def analyse(
    estimator: BaseCCA,
    X: Any,
    y: Any = None,
    *,
    cv: int | None = None,
    split_half: int = 0,
    random_state: int | None = 0,
    **rows: Any,
) -> Analysis:
    """Fit a copy of the estimator, with cross-validation and split-half from the same pass."""
    wanted = checks(cv, split_half=split_half, random_state=random_state)
    result = _reduce(estimator, X, y, wanted, **rows)
    return Analysis(estimator, result, y is not None and y.ndim == 1)


def _scores(estimator: BaseCCA, index: int, names: list[str], part: Any, covariates: Any) -> Any:
    _check_lined_up([part, covariates])
    scores = estimator.transform_set(part, index, covariates=covariates)
    return scores if isinstance(part, np.ndarray) else pd.DataFrame(scores, part.index, names)


def transform(estimator: BaseCCA, data: Any, index: int = 0, *, covariates: Any = None) -> Any:
    """The scores of one set, counted from 0, as a lazy array or frame like `data`."""
    name = (estimator._fitted.block(index) or ("",))[0]
    names = [f"{name}_{k + 1}" for k in range(len(estimator.correlations_))]
    shipped, score = dask.delayed(estimator, traverse=False), dask.delayed(_scores)
    parts = [score(shipped, index, names, *each) for each in _partitions([data, covariates])]
    if isinstance(data, _FRAMES):
        meta = pd.DataFrame(columns=names, index=data._meta.index, dtype=float)
        return dd.from_delayed(
            parts, meta, divisions=data.divisions if data.known_divisions else None
        )
    blocks = [
        da.from_delayed(part, (rows, len(names)), float)
        for part, rows in zip(parts, data.chunks[0], strict=True)
    ]
    return da.concatenate(blocks)
