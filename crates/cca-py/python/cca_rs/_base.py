"""What the estimators share."""

import os
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score

from . import _native
from ._columns import Array, as_fitted
from ._data import Data, gather, is_vector, seed, weights
from ._frames import check_aligned
from ._moments import Moments
from ._report import Report, warn


class BaseCCA(BaseEstimator):
    """A method of CCA. The fitted model keeps no training rows, apart from a kernel's landmarks.

    Every method has these parameters:

    n_components
        Pairs to keep; by default all for CCA, and at most 5 for the others.
    pca
        Principal components to keep first, or below 1 that share of the variance;
        one value, or one for each set.
    impute
        "mean" or "median". Without it, NaN is an error.
    standardize
        Whether penalties, kernels and PCA act on z-scores.
    rank_tol
        Directions weaker than this, relative to the strongest, count as collinear.
    """

    _method: ClassVar[str]
    _names: ClassVar[list[str]]
    _flat_target: bool
    model_: _native.Model
    n_features_in_: int
    feature_names_in_: Array

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        # Inspecting the signature costs more than a small fit, so it is done once.
        # The parameters that a user's subclass adds are its own.
        if cls.__module__.startswith(__package__):
            cls._names = cls._get_param_names()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = getattr(self, "impute", None) is not None
        return tags

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments unchanged, as scikit-learn requires."""
        self.__dict__.update((name, value) for name, value in arguments.items() if name != "self")

    def _parameters(self) -> dict[str, Any]:
        parameters = {name: getattr(self, name) for name in self._names}
        if "random_state" in parameters:
            parameters["random_state"] = seed(parameters["random_state"])
        return {"method": self._method} | parameters

    def _sets(self, X: Any, y: Any) -> Sequence[Any]:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        return X, y

    def _gather(self, X: Any, y: Any, **rows: Any) -> Data:
        data = gather(self._sets(X, y), **rows)
        if len(data[0]) > 1 and len(data[0][0][0]) == 1:
            raise ValueError("1 sample is too few; at least 3 rows are needed")
        return data

    def _adopt(
        self, model: _native.Model, notes: list[tuple[str, str]], flat_target: bool = False
    ) -> Self:
        """Take on a fitted model. With `flat_target`, y was a vector, as predictions will be."""
        self.model_, self._flat_target = model, flat_target
        _, self.n_features_in_, names = model.block(0) or ("", 0, None)
        self.__dict__.pop("feature_names_in_", None)
        if names is not None and not _native.are_positions(names):
            self.feature_names_in_ = np.array(names, dtype=object)
        warn(notes)
        return self

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        covariates: Any = None,
        groups: Any = None,
        classes: Any = None,
        dependence: str = "auto",
    ) -> Self:
        """Fit to arrays or frames with a row for each observation.

        `covariates` are partialled out of every set, `groups` keeps related rows together in
        tuning, and `classes` has the labels for the class-aware methods. Without groups, tuning
        looks whether neighbouring rows are alike, unless `dependence` is "serial" or "none".
        """
        rows = {"covariates": covariates, "groups": groups, "classes": classes}
        data = self._gather(X, y, sample_weight=sample_weight, dependence=dependence, **rows)
        model = _native.fit(self._parameters(), data)
        return self._adopt(model, model.notes(), is_vector(y, data))

    def fit_moments(self, moments: Moments) -> Self:
        """Fit to a summary of the rows. Penalties and bounds must be given as numbers."""
        model = moments._summary.fit(self._parameters())
        return self._adopt(model, model.notes())

    @property
    def _fitted(self) -> _native.Model:
        if "model_" not in self.__dict__:
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self.model_

    def _apply(self, index: int, data: Any, covariates: Any, target: int | None = None) -> Array:
        model = self._fitted
        values = as_fitted(model, index, data, vector_is_column=index > 0)
        if index == 0 and values.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {values.shape[1]} features, but {type(self).__name__} "
                f"is expecting {self.n_features_in_} features as input"
            )
        if covariates is not None:
            check_aligned([data, covariates])
            covariates = as_fitted(model, model.set_count(), covariates)
        return model.apply(index, values, covariates, target)

    def _set_index(self, which: int | str) -> int:
        model = self._fitted
        names = [block[0] for block in map(model.block, range(model.set_count())) if block]
        if which not in [*names, *range(len(names))]:
            raise ValueError(f"the model has no set {which!r}; give one of {names}, or its index")
        return names.index(which) if isinstance(which, str) else which

    def transform_set(self, data: Any, index: int | str, *, covariates: Any = None) -> Array:
        """The scores of one set alone, given by its name or counted from 0."""
        return self._apply(self._set_index(index), data, covariates)

    def predict_set(
        self, data: Any, index: int | str, target: int | str, *, covariates: Any = None
    ) -> Array:
        """The variables of set `target`, in their own units, from the scores of set `index`."""
        return self._apply(self._set_index(index), data, covariates, self._set_index(target))

    def report(self) -> Report:
        """The report of this fit. `cca_rs.analyse` gives one with held-out correlations."""
        return Report(self._fitted.report())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model in the format that `load`, the command and the Rust crates read."""
        self._fitted.save(path)

    @property
    def correlations_(self) -> Array:
        """Pearson's correlation of each component's scores; with more sets, its mean over pairs."""
        return np.array(self._fitted.correlations())

    @property
    def criterion_(self) -> Array:
        """What the method maximized, for each component."""
        return np.array(self._fitted.criterion())

    @property
    def settings_(self) -> dict[str, list[float]]:
        """Each set's ridge, sparsity or gamma: as given, derived or tuned."""
        return dict(self._fitted.parameters())

    def _matrices(self, name: str) -> list[Array]:
        if not (matrices := self._fitted.matrices(name)):
            raise AttributeError("a kernel model has no weights; read its loadings")
        return matrices

    @property
    def weights_(self) -> list[Array]:
        """For each set, what multiplies its centred raw values to give the scores."""
        return self._matrices("weights")

    @property
    def standardized_weights_(self) -> list[Array]:
        """For each set, its weights times the variables' standard deviations."""
        return self._matrices("standardized_weights")

    @property
    def loadings_(self) -> list[Array]:
        """For each set, its variables' correlations with its own scores."""
        return self._matrices("loadings")

    @property
    def cross_loadings_(self) -> list[Array]:
        """For each set, its variables' mean correlations with the other sets' scores."""
        return self._matrices("cross_loadings")


class TwoSets(TransformerMixin, RegressorMixin, MultiOutputMixin, BaseCCA):
    """A method for two sets, X and y."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags

    def transform(self, X: Any, y: Any = None, *, covariates: Any = None) -> Any:
        """The scores of X; given y, the scores of both."""
        check_aligned([X, y])
        scores = self._apply(0, X, covariates)
        return scores if y is None else (scores, self._apply(1, y, covariates))

    def fit_transform(self, X: Any, y: Any = None, **rows: Any) -> Any:
        """Fit, and return the scores of X."""
        return self.fit(X, y, **rows).transform(X, covariates=rows.get("covariates"))

    def predict(self, X: Any, *, covariates: Any = None) -> Array:
        """The least-squares prediction of y from the scores of X."""
        predicted = self._apply(0, X, covariates, target=1)
        return predicted[:, -1] if self._flat_target else predicted

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, covariates: Any = None) -> float:
        """R² of `predict`, as in scikit-learn. To tune for correlation, use `correlation_score`."""
        check_aligned([X, y, sample_weight, covariates])
        observed, predicted = as_fitted(self._fitted, 1, y), self.predict(X, covariates=covariates)
        if not self._flat_target and (completed := self._fitted.completed(1, observed)) is not None:
            observed = completed
        return float(r2_score(observed, predicted, sample_weight=weights(sample_weight)))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the scores of X."""
        return np.array([f"x_{k + 1}" for k in range(len(self.correlations_))], dtype=object)

    @property
    def x_weights_(self) -> Array:
        return self.weights_[0]

    @property
    def y_weights_(self) -> Array:
        return self.weights_[1]

    @property
    def x_loadings_(self) -> Array:
        return self.loadings_[0]

    @property
    def y_loadings_(self) -> Array:
        return self.loadings_[1]


class ManySets(BaseCCA):
    """A method for a list of two or more sets."""

    def _sets(self, X: Any, y: Any) -> Sequence[Any]:
        if not isinstance(X, list | tuple):
            return super()._sets(X, y)
        if y is not None:
            raise ValueError("give all sets in one list, and leave y out")
        return X

    def transform(self, X: Sequence[Any], *, covariates: Any = None) -> list[Array]:
        """The scores of each set."""
        if len(X) != self._fitted.set_count() or any(each is None for each in X):
            raise ValueError(
                f"give a list of the model's {self._fitted.set_count()} sets, "
                "or use transform_set for one alone"
            )
        check_aligned(X)
        return [self._apply(index, each, covariates) for index, each in enumerate(X)]

    def fit_transform(self, X: Sequence[Any], y: None = None, **rows: Any) -> list[Array]:
        """Fit, and return the scores of each set."""
        return self.fit(X, y, **rows).transform(X, covariates=rows.get("covariates"))
