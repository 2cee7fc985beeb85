"""Fits across a Dask cluster. Each partition becomes moments, which cross the network.

`analyse` also gathers a sample of the rows, on which its verdict is tested. This serves the
methods that need only moments: CCA, PLS, and ridge, multi-set, class-aware and sparse CCA.
"""

from collections.abc import Callable
from copy import copy
from functools import partial
from itertools import accumulate, count
from typing import Any, TypeVar

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd

from . import _native
from ._base import BaseCCA
from ._data import Data, Seed, gather
from ._partitions import (
    FRAMES,
    all_groups,
    check_lined_up,
    cut_alike,
    partitions,
    row_counts,
    shared_levels,
)
from ._validation import Analysis, Checks, checks

Fitted = TypeVar("Fitted", bound=BaseCCA)


def _on_partition(
    job: Callable[..., Any],
    gathering: dict[str, Any],
    setup: tuple[Checks, bool, list[str] | None],
    first_row: int,
    *parts: Any,
) -> Any:
    check_lined_up(parts)
    *sets, covariates, weights, groups, classes = parts
    data = gather(sets, covariates, weights, groups, classes, **gathering)
    return job(data, (*setup, first_row))


def _summarize(parameters: dict[str, Any], data: Data, part: Any) -> _native.Buckets:
    return _native.Buckets.of(parameters, data, part)


def _second_pass(
    parameters: dict[str, Any], whole: _native.Buckets, data: Data, part: Any
) -> list[float]:
    return whole.second_pass(parameters, data, part)


def _merge(*parts: _native.Buckets) -> _native.Buckets:
    return _native.Buckets.merge(list(parts))


def _reduce(
    estimator: BaseCCA,
    X: Any,
    y: Any,
    wanted: Checks,
    covariates: Any = None,
    sample_weight: Any = None,
    classes: Any = None,
    groups: Any = None,
    dependence: str = "auto",
    *,
    sampled: bool = False,
) -> _native.Report:
    sets, parameters = estimator._sets(X, y), estimator._parameters()
    # Settings that moments cannot serve are refused before the cluster starts.
    empty = [np.empty((0, each.shape[1] if each.ndim == 2 else 1)) for each in sets]
    _summarize(parameters, gather(empty, dependence=dependence), (wanted, False, None, 0))
    parts = partitions([*sets, covariates, sample_weight, groups, classes])
    levels = [shared_levels(each, covariates=False) for each in sets]
    levels.append(shared_levels(covariates, covariates=True))
    gathering = {"levels": levels, "dependence": dependence}
    setup = wanted, sampled, None if groups is None else all_groups(groups)
    counts = row_counts(sets[0])

    def on_each(job: Callable[..., Any]) -> list[Any]:
        run = dask.delayed(partial(_on_partition, job, gathering, setup))
        first_rows = accumulate(counts, initial=0) if counts else count(0, 1 << 40)
        return [run(int(first), *each) for each, first in zip(parts, first_rows, strict=False)]

    summaries, merge = on_each(partial(_summarize, parameters)), dask.delayed(_merge)
    while len(summaries) > 1:
        summaries = [merge(*summaries[at : at + 8]) for at in range(0, len(summaries), 8)]
    whole: _native.Buckets = summaries[0].compute()
    if not whole.needs_second_pass(parameters):
        return whole.analyse(parameters, [])
    sums = dask.compute(*on_each(partial(_second_pass, parameters, whole)))
    return whole.analyse(parameters, np.sum(sums, axis=0).tolist())


def fit(estimator: Fitted, X: Any, y: Any = None, **rows: Any) -> Fitted:
    """Fit the estimator to Dask arrays or frames, and return it.

    `rows` are covariates, sample_weight, groups and classes, as Dask collections too, and
    dependence.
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
    random_state: Seed = None,
    **rows: Any,
) -> Analysis:
    """Fit a copy of the estimator, with cross-validation and split-half from the same pass."""
    wanted = checks(cv, split_half=split_half, random_state=random_state)
    result = _reduce(estimator, X, y, wanted, sampled=cv != 0, **rows)
    return Analysis(estimator, result, y is not None and y.ndim == 1)


def _scores(estimator: BaseCCA, index: int, names: list[str], part: Any, covariates: Any) -> Any:
    check_lined_up([part, covariates])
    scores = estimator.transform_set(part, index, covariates=covariates)
    return scores if isinstance(part, np.ndarray) else pd.DataFrame(scores, part.index, names)


def transform(estimator: BaseCCA, data: Any, index: int = 0, *, covariates: Any = None) -> Any:
    """The scores of one set, counted from 0, as a lazy array or frame like `data`."""
    name = (estimator._fitted.block(index) or ("",))[0]
    names = [f"{name}_{k + 1}" for k in range(len(estimator.correlations_))]
    score = partial(_scores, copy(estimator), index, names)
    if isinstance(data, FRAMES):
        data, covariates = cut_alike([data, covariates])
        if isinstance(covariates, da.Array):
            covariates = dd.from_dask_array(covariates, index=data.index)
        # As a step of the frame itself, the scores stay tied to its rows.
        meta = pd.DataFrame(columns=names, index=data._meta.index, dtype=float)
        return data.map_partitions(score, covariates, meta=meta)
    blocks = [
        da.from_delayed(dask.delayed(score)(*each), (rows, len(names)), float)
        for each, rows in zip(partitions([data, covariates]), data.chunks[0], strict=True)
    ]
    return da.concatenate(blocks)
