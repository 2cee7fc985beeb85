"""Is the result real? Each function fits a copy of the estimator, and checks it."""

from functools import cached_property
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from . import _native
from ._base import BaseCCA
from ._columns import Array
from ._data import Seed, is_vector, labels, seed
from ._frames import check_aligned
from ._own_draws import is_own, with_own_draws
from ._report import Rendered, Report, warn

Checks = tuple[int | None, int | None, int, int, int, int | None]


def checks(
    cv: int | None = None,
    n_repeats: int | None = None,
    split_half: int = 0,
    permutations: int = 0,
    bootstrap: int = 0,
    random_state: Seed = None,
) -> Checks:
    random_state = seed(random_state)
    for name, value in dict(locals()).items():
        if value is not None and not (isinstance(value, int | np.integer) and value >= 0):
            raise ValueError(f"{name} is {value!r}, but it must be a whole number, 0 or more")
    return cv, n_repeats, split_half, permutations, bootstrap, random_state


class Analysis:
    """A fit with its checks. Each array has a value for each component; NaN is undefined."""

    def __init__(self, estimator: BaseCCA, native: _native.Report, flat_target: bool) -> None:
        self._kind, self._parameters = type(estimator), estimator.get_params(deep=False)
        self._result: _native.Report | Rendered = native
        self._flat_target = flat_target
        warn(native.notes())

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_result": Rendered(self._result)}

    def __repr__(self) -> str:
        return repr(self.report())

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()

    def report(self) -> Report:
        return Report(self._result)

    @cached_property
    def estimator(self) -> BaseCCA:
        """The estimator, fitted to all rows."""
        return self._kind(**self._parameters)._adopt(self._result.model(), [], self._flat_target)

    @property
    def verdict(self) -> str:
        """The conclusion, in plain sentences."""
        return self._result.verdict()[1]

    @property
    def confirmed_pairs(self) -> int | None:
        """How many leading pairs hold up; None if no held-out rows were tested."""
        return self._result.verdict()[0]

    def _column(self, name: str, *tables: str) -> Array:
        found = self._result.tables(True)
        for table in tables:
            if table in found:
                return found[table][name]
        raise AttributeError(f"{name} needs {' or '.join(tables)}, which was not run")

    @property
    def correlations(self) -> Array:
        """The in-sample correlations."""
        return self.estimator.correlations_

    @property
    def held_out_correlations(self) -> Array:
        """From cross-validation, or else from split-half."""
        return self._column("held_out_correlation", "cross_validation", "split_half")

    @property
    def held_out_low(self) -> Array:
        """With `held_out_high`, a 95% interval of the correlation in new rows."""
        return self._column("held_out_low", "cross_validation")

    @property
    def held_out_high(self) -> Array:
        return self._column("held_out_high", "cross_validation")

    @property
    def held_out_spread(self) -> Array:
        """Over the repeats or splits; it is no standard error."""
        return self._column("held_out_correlation_spread", "cross_validation", "split_half")

    @property
    def half_correlations(self) -> Array:
        return self._column("half_correlation", "split_half")

    @property
    def weight_similarity(self) -> Array:
        return self._column("weight_similarity", "split_half")

    @property
    def loading_similarity(self) -> Array:
        return self._column("loading_similarity", "split_half")

    @property
    def p_values(self) -> Array:
        """Family-wise. Methods other than classical CCA have one for the first pair only."""
        return self._column("p", "permutation")

    @property
    def correlation_low(self) -> Array:
        return self._column("correlation_low", "bootstrap")

    @property
    def correlation_high(self) -> Array:
        return self._column("correlation_high", "bootstrap")


def _run(
    estimator: BaseCCA,
    X: Any,
    y: Any,
    rows: dict[str, Any],
    cv: Any = 0,
    permutations: Any = 0,
    color_by: Any = None,
    plots: bool = False,
    **others: Any,
) -> Analysis:
    if not isinstance(estimator, BaseCCA):
        raise TypeError(f"give one of this package's estimators, not {type(estimator).__name__}")
    wanted = checks(
        None if is_own(cv) else cv,
        permutations=0 if is_own(permutations) else permutations,
        **others,
    )
    data = with_own_draws(estimator._gather(X, y, **rows), cv, permutations)
    colours = None
    if color_by is not None:
        check_aligned([*estimator._sets(X, y), *rows.values(), color_by])
        colours = str(getattr(color_by, "name", None) or "label"), labels(color_by, None)
        if len(colours[1][0]) != len(data[0][0][0]):
            raise ValueError("color_by must have one label for each row")
    result = _native.analyse(estimator._parameters(), data, wanted, plots, colours)
    return Analysis(estimator, result, is_vector(y, data))


def analyse(
    estimator: BaseCCA,
    X: Any,
    y: Any = None,
    *,
    cv: Any = None,
    n_repeats: int | None = None,
    split_half: int = 0,
    permutations: Any = 0,
    bootstrap: int = 0,
    random_state: Seed = None,
    color_by: Any = None,
    **rows: Any,
) -> Analysis:
    """Everything that the command does, with plots of the scores in the report.

    By default it cross-validates in five folds where the data allow. `cv` may also be a
    scikit-learn splitter, and `permutations` an array with an order of the rows in each column.

    Here and in the functions for single checks, `rows` are `fit`'s sample_weight, covariates,
    groups, classes and dependence, and `random_state` is by default the estimator's.
    """
    others: dict[str, Any] = {
        "n_repeats": n_repeats,
        "split_half": split_half,
        "bootstrap": bootstrap,
        "random_state": random_state,
    }
    return _run(estimator, X, y, rows, cv, permutations, color_by, plots=True, **others)


def cross_validate(
    estimator: BaseCCA,
    X: Any,
    y: Any = None,
    *,
    cv: Any = 5,
    n_repeats: int | None = None,
    random_state: Seed = None,
    **rows: Any,
) -> Analysis:
    """Gives `held_out_correlations` with `held_out_low` and `held_out_high`."""
    return _run(estimator, X, y, rows, cv, n_repeats=n_repeats, random_state=random_state)


def split_half(
    estimator: BaseCCA,
    X: Any,
    y: Any = None,
    *,
    n_repeats: int = 100,
    random_state: Seed = None,
    **rows: Any,
) -> Analysis:
    """Gives `held_out_correlations`, `half_correlations`, and the two similarities."""
    return _run(estimator, X, y, rows, split_half=n_repeats, random_state=random_state)


def permutation_test(
    estimator: BaseCCA,
    X: Any,
    y: Any = None,
    *,
    n_permutations: int = 1000,
    permutations: Any = None,
    random_state: Seed = None,
    **rows: Any,
) -> Analysis:
    """Gives `p_values` for the hypothesis that the sets are unrelated.

    `permutations` are your own, with an order of the rows in each column.
    """
    draws = n_permutations if permutations is None else permutations
    return _run(estimator, X, y, rows, permutations=draws, random_state=random_state)


def bootstrap(
    estimator: BaseCCA,
    X: Any,
    y: Any = None,
    *,
    n_resamples: int = 1000,
    random_state: Seed = None,
    **rows: Any,
) -> Analysis:
    """Gives `correlation_low` and `correlation_high`, and the report's `bootstrap_variables`."""
    return _run(estimator, X, y, rows, bootstrap=n_resamples, random_state=random_state)


def correlation_score(estimator: Any, X: Any, y: Any, *, covariates: Any = None) -> float:
    """The first pair's correlation on these rows: a `scoring` for scikit-learn's searches.

    A search hands it `covariates` where scikit-learn's metadata routing is enabled.
    """
    check_aligned([X, y, covariates])
    if isinstance(estimator, Pipeline):
        X, estimator = estimator[:-1].transform(X) if len(estimator) > 1 else X, estimator[-1]
    first = estimator.transform_set(X, 0, covariates=covariates)
    second = estimator.transform_set(y, 1, covariates=covariates)
    return float(np.corrcoef(first[:, 0], second[:, 0])[0, 1])


def _request_covariates() -> MetadataRequest:
    request = MetadataRequest(owner="correlation_score")
    request.score.add_request(param="covariates", alias=True)
    return request


correlation_score.get_metadata_routing = _request_covariates  # type: ignore[attr-defined]
