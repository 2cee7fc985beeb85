"""Exact, fast canonical correlation analysis, with scikit-learn's conventions."""

from ._base import BaseCCA
from ._estimators import (
    CCA,
    PLS,
    DiscriminantCCA,
    KernelCCA,
    MultisetCCA,
    RidgeCCA,
    SparseCCA,
    TensorCCA,
    WithinClassCCA,
    load,
)
from ._moments import Moments
from ._report import CCAWarning, Report
from ._validation import (
    Analysis,
    analyse,
    bootstrap,
    correlation_score,
    cross_validate,
    permutation_test,
    split_half,
)

__all__ = [
    "CCA",
    "PLS",
    "Analysis",
    "BaseCCA",
    "CCAWarning",
    "DiscriminantCCA",
    "KernelCCA",
    "Moments",
    "MultisetCCA",
    "Report",
    "RidgeCCA",
    "SparseCCA",
    "TensorCCA",
    "WithinClassCCA",
    "analyse",
    "bootstrap",
    "correlation_score",
    "cross_validate",
    "load",
    "permutation_test",
    "split_half",
]
