"""Summaries of rows that can be pickled and merged."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from . import _native
from ._columns import matrix, refuse_single_levels
from ._data import gather


class Moments:
    """The count, means and cross-products of some rows: all that the linear methods need.

    Summarize each part where it lies, add the parts, and call an estimator's `fit_moments`.
    A categorical column must list the same levels in each part, also those that the part lacks.
    A summary of very few rows, or of fewer rows than columns, gives those rows away.
    """

    def __init__(
        self, *sets: Any, covariates: Any = None, sample_weight: Any = None, classes: Any = None
    ) -> None:
        for each in sets:
            refuse_single_levels(each, covariates=False)
        if covariates is not None:
            refuse_single_levels(covariates, covariates=True)
        self._summary = _native.Moments.of(gather(sets, covariates, sample_weight, classes=classes))

    @classmethod
    def _wrapping(cls, native: Any) -> Self:
        moments = cls.__new__(cls)
        moments._summary = native
        return moments

    @classmethod
    def from_covariance(cls, covariance: Any, n_rows: int, widths: Sequence[int]) -> Self:
        """From a covariance or correlation matrix whose sets, of these widths, stand in order.

        It has no means, so it cannot be merged, and its fit cannot score rows or be saved.
        """
        return cls._wrapping(
            _native.Moments.from_covariance(matrix(covariance), n_rows, list(widths))
        )

    def merge(self, *others: "Moments | Iterable[Moments]") -> Self:
        """The summary of these rows and those of the others."""
        parts: list[Moments] = [
            part for each in others for part in ([each] if isinstance(each, Moments) else each)
        ]
        return self._wrapping(
            _native.Moments.merge([self._summary, *(part._summary for part in parts)])
        )

    def __add__(self, other: "Moments") -> Self:
        return self.merge(other)

    @property
    def n_rows(self) -> int:
        return self._summary.rows()
