"""All that goes into a fit, in the form that the native module borrows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ._columns import Array, Columns, Levels, columns
from ._frames import as_frame, check_aligned, texts

Seed = int | np.random.RandomState | np.random.Generator | None
Labels = tuple[Array, list[str]]
# How the rows depend on each other, and the user's own folds and permutations.
Scheme = tuple[str, list[tuple[Array, Array]] | None, list[Array] | None]
Data = tuple[list[Columns], Columns | None, Array | None, Labels | None, Labels | None, Scheme]


def labels(values: Any, what: str | None) -> Labels:
    """Codes and distinct labels. Unless `what` is None, a missing label is an error."""
    frame = as_frame(values)
    if frame is None:
        frame = pd.DataFrame(np.atleast_1d(values) if np.ndim(values) == 0 else values)
    if frame.shape[1] > 1:
        raise ValueError(f"{what or 'color_by'} must be one column, with a label for each row")
    codes, distinct = pd.factorize(frame.iloc[:, 0] if frame.size else np.empty(0))
    if what and (codes < 0).any():
        row = int(np.argmax(codes < 0)) + 1
        raise ValueError(f"{what} is missing in row {row}; give each row a label, or drop it")
    return codes.astype(np.int64), texts(distinct)


def weights(values: Any) -> Array | None:
    """One number for each row; NaN where that is missing or masked."""
    if values is None:
        return None
    frame = as_frame(values)
    if frame is not None and frame.shape[1] == 1:
        values = frame.iloc[:, 0].astype("Float64").to_numpy(np.float64, na_value=np.nan)
    values = np.ma.filled(np.ma.asarray(values, dtype=np.float64), np.nan)
    if values.ndim != 1:
        raise ValueError("sample_weight must have one number for each row")
    return np.require(values, requirements=["A", "C"])


def gather(
    sets: Sequence[Any],
    covariates: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    classes: Any = None,
    levels: Sequence[Levels] | None = None,
    dependence: str = "auto",
) -> Data:
    """Everything that a fit takes.

    For a part of the data, `levels` are those of the whole, in each set and then the covariates.
    """
    check_aligned([*sets, covariates, sample_weight, groups, classes])
    weighed = weights(sample_weight)
    # A part may well have no rows that count.
    if levels is None and weighed is not None and len(weighed) and not weighed.any():
        raise ValueError("every sample weight is zero; give some rows a positive weight")
    known: Sequence[Levels | None] = levels or [None] * (len(sets) + 1)
    return (
        [columns(each, vector_is_column=at > 0, levels=known[at]) for at, each in enumerate(sets)],
        None if covariates is None else columns(covariates, covariates=True, levels=known[-1]),
        weighed,
        None if groups is None else labels(groups, "the group"),
        None if classes is None else labels(classes, "the class"),
        (str(dependence), None, None),
    )


def is_vector(y: Any, data: Data) -> bool:
    """Whether the second set, gathered from y, was given as a vector."""
    return data[0][1][0].shape[1] == 1 and np.asarray(y).ndim == 1


def seed(random_state: Any) -> Any:
    """A seed drawn from one of NumPy's generators; anything else as it is."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(7))
    return random_state
