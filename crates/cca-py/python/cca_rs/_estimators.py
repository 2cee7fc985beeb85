"""The methods. See BaseCCA for the parameters that all of them have."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._base import BaseCCA, ManySets, TwoSets
from ._columns import Array
from ._data import Seed

PerSet = float | Sequence[float]


class ScorePair(NamedTuple):
    """The scores of both sets. As an array it is those of X, so that a Pipeline can go on."""

    x: Array
    y: Array

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.x, name)

    def __getitem__(self, key: Any) -> Any:
        return tuple.__getitem__(self, key) if isinstance(key, int | slice) else self.x[key]

    def __mul__(self, factor: Any) -> Any:
        return self.x * factor

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.x, dtype=dtype) if copy else np.asarray(self.x, dtype=dtype)


class CCA(TwoSets):
    """Classical canonical correlation analysis. `solver` is "svd" or "eigen"."""

    _method = "classical"
    _default = _native.defaults(_method)

    def __init__(
        self,
        n_components: int | None = None,
        *,
        solver: str = _default["solver"],
        pca: PerSet | None = None,
        impute: str | None = None,
        standardize: bool = _default["standardize"],
        rank_tol: float | None = None,
    ) -> None:
        self._keep(locals())

    def fit_transform(self, X: Any, y: Any = None, **rows: Any) -> ScorePair:
        """Fit, and return the scores of both sets, as scikit-learn's CCA does."""
        model = self.fit(X, y, **rows)
        return ScorePair(*model.transform(X, y, covariates=rows.get("covariates")))


class RidgeCCA(TwoSets):
    """Ridge CCA, for many or collinear variables: S + ridge·I whitens each set.

    `ridge` is one value or one for each set, "auto" (analytic), or "cv" (tuned, among the values of
    `ridge_grid` if that is given).
    """

    _method = "ridge"
    _default = _native.defaults(_method)

    def __init__(
        self,
        n_components: int | None = None,
        *,
        ridge: PerSet | str = _default["ridge"],
        ridge_grid: Sequence[float] | None = None,
        solver: str = _default["solver"],
        pca: PerSet | None = None,
        impute: str | None = None,
        standardize: bool = _default["standardize"],
        rank_tol: float | None = None,
        random_state: Seed = _default["random_state"],
    ) -> None:
        self._keep(locals())


class PLS(TwoSets):
    """Partial least squares: the directions of greatest covariance."""

    _method = "pls"
    _default = _native.defaults(_method)

    def __init__(
        self,
        n_components: int | None = None,
        *,
        solver: str = _default["solver"],
        pca: PerSet | None = None,
        impute: str | None = None,
        standardize: bool = _default["standardize"],
        rank_tol: float | None = None,
    ) -> None:
        self._keep(locals())


class KernelCCA(TwoSets):
    """Kernel CCA, for curved relations. It is exact on up to 3000 rows, and then uses landmarks.

    `kernel` is "rbf", "polynomial" or "linear". It, `gamma`, `degree`, `landmarks` and a numeric
    `ridge` are one value or one for each set.
    """

    _method = "kernel"
    _default = _native.defaults(_method)

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str | Sequence[str] = _default["kernel"],
        gamma: PerSet | None = None,
        degree: int | Sequence[int] | None = None,
        landmarks: int | Sequence[int] | None = None,
        ridge: PerSet | str = _default["ridge"],
        ridge_grid: Sequence[float] | None = None,
        pca: PerSet | None = None,
        impute: str | None = None,
        standardize: bool = _default["standardize"],
        rank_tol: float | None = None,
        random_state: Seed = _default["random_state"],
    ) -> None:
        self._keep(locals())


class SparseCCA(TwoSets):
    """Sparse CCA, which selects variables.

    `sparsity` is "cv", or a bound from 1/√variables to 1: one value or one for each set.
    """

    _method = "sparse"
    _default = _native.defaults(_method)

    def __init__(
        self,
        n_components: int | None = None,
        *,
        sparsity: PerSet | str = _default["sparsity"],
        impute: str | None = None,
        standardize: bool = _default["standardize"],
        rank_tol: float | None = None,
        random_state: Seed = _default["random_state"],
    ) -> None:
        self._keep(locals())


class WithinClassCCA(TwoSets):
    """CCA in the within-class metric. Give the labels as `fit(X, y, classes=...)`."""

    _method = "within-class"
    _default = _native.defaults(_method)

    def __init__(
        self,
        n_components: int | None = None,
        *,
        ridge: PerSet | str = _default["ridge"],
        ridge_grid: Sequence[float] | None = None,
        solver: str = _default["solver"],
        pca: PerSet | None = None,
        impute: str | None = None,
        standardize: bool = _default["standardize"],
        rank_tol: float | None = None,
        random_state: Seed = _default["random_state"],
    ) -> None:
        self._keep(locals())


class DiscriminantCCA(TwoSets):
    """CCA of all same-class pairs of rows. Give the labels as `fit(X, y, classes=...)`."""

    _method = "discriminant"
    _default = _native.defaults(_method)

    def __init__(
        self,
        n_components: int | None = None,
        *,
        ridge: PerSet | str = _default["ridge"],
        ridge_grid: Sequence[float] | None = None,
        solver: str = _default["solver"],
        pca: PerSet | None = None,
        impute: str | None = None,
        standardize: bool = _default["standardize"],
        rank_tol: float | None = None,
        random_state: Seed = _default["random_state"],
    ) -> None:
        self._keep(locals())


class MultisetCCA(ManySets):
    """CCA of a list of sets. `criterion` is "sumcor" or "maxvar"."""

    _method = "multiset"
    _default = _native.defaults(_method)

    def __init__(
        self,
        n_components: int | None = None,
        *,
        criterion: str = _default["criterion"],
        ridge: PerSet | str = _default["ridge"],
        ridge_grid: Sequence[float] | None = None,
        pca: PerSet | None = None,
        impute: str | None = None,
        standardize: bool = _default["standardize"],
        rank_tol: float | None = None,
        random_state: Seed = _default["random_state"],
    ) -> None:
        self._keep(locals())


class TensorCCA(ManySets):
    """Tensor CCA of a list of sets, which looks for what all of them share at once."""

    _method = "tensor"
    _default = _native.defaults(_method)

    def __init__(
        self,
        n_components: int | None = None,
        *,
        ridge: PerSet | str = _default["ridge"],
        pca: PerSet | None = None,
        impute: str | None = None,
        standardize: bool = _default["standardize"],
        rank_tol: float | None = None,
    ) -> None:
        self._keep(locals())


def load(path: str | os.PathLike[str]) -> BaseCCA:
    """Read a model saved from Python, Rust or the command, as a fitted estimator.

    It transforms and predicts as it did, and has the parameters that it was fitted with. A file of
    format version 1 holds only the number of components and the fitted ridge, sparsity and gamma.
    """
    model = _native.Model(Path(path).read_bytes())
    kinds = {
        kind._method: kind
        for kind in TwoSets.__subclasses__() + ManySets.__subclasses__()
        if kind.__module__ == __name__
    }
    if model.method() not in kinds:
        raise ValueError(f"{path} holds a model of an unknown method, {model.method()!r}")
    kind = kinds[model.method()]
    fitted = {name: values for name, values in model.parameters() if np.isfinite(values).all()}
    settings = model.settings() or {"n_components": len(model.correlations()), **fitted}
    return kind(**{name: settings[name] for name in kind._names if name in settings})._adopt(
        model, []
    )
