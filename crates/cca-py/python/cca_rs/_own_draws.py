"""The user's own folds and permutations."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ._columns import Array
from ._data import Data


def is_own(asked: Any) -> bool:
    """Whether these are the draws themselves, and not their number."""
    return not isinstance(asked, str) and (hasattr(asked, "split") or isinstance(asked, Iterable))


def _rows(values: Any, what: str) -> Array:
    rows = np.asarray(values)
    if rows.dtype.kind not in "iuf" or not np.all((rows >= 0) & (rows == np.floor(rows))):
        raise ValueError(f"{what} must hold the numbers of rows: whole numbers, 0 or more")
    return rows.astype(np.uintp)


def _folds(cv: Any, data: Data) -> list[tuple[Array, Array]]:
    sets, _, _, groups, classes, _ = data
    if hasattr(cv, "split"):
        target = sets[1][0] if classes is None else classes[0]
        cv = cv.split(sets[0][0], target, None if groups is None else groups[0])
    return [(_rows(training, "cv"), _rows(held_out, "cv")) for training, held_out in cv]


def _permutations(values: Any, rows: int) -> list[Array]:
    orders = _rows(values, "permutations")
    if orders.ndim != 2 or len(orders) != rows:
        raise ValueError(
            f"permutations has the shape {orders.shape}, but needs {rows} rows and one "
            "permutation in each column"
        )
    return list(orders.T)


def with_own_draws(data: Data, cv: Any, permutations: Any) -> Data:
    """The data with those of `cv` and `permutations` that are more than a number."""
    folds = _folds(cv, data) if is_own(cv) else None
    orders = _permutations(permutations, len(data[0][0][0])) if is_own(permutations) else None
    return (*data[:5], (data[5][0], folds, orders))
