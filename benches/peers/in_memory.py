"""Time the Python peers, and our bindings, on one job.

Arguments: the data file, and the job as JSON. Prints one line of JSON for each peer.
Each task's function gives its peers as calls that return the numbers to compare.
"""

import json
import sys
import warnings
from collections.abc import Callable, Iterable
from operator import methodcaller
from typing import Any

import numpy as np
from cca_zoo import linear, model_selection, nonparametric
from cca_zoo.sparse import PMDCCA
from scipy import linalg
from sklearn.cross_decomposition import PLSSVD
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from statsmodels.multivariate.cancorr import CanCorr
from timing import Array, best_of, classes_of, print_timing, read_sets

import cca_rs

Peers = dict[str, Callable[[], Iterable[float]]]


def correlations(scores: Iterable[Array]) -> list[float]:
    """Each component's mean correlation over the pairs of sets."""
    stacked = np.stack(list(scores))
    above = np.triu_indices(len(stacked), 1)
    return [np.corrcoef(stacked[:, :, k])[above].mean() for k in range(stacked.shape[2])]


class Fitted:
    """A fitted model's correlations, computed only after the clock has stopped."""

    def __init__(self, model: Any, *sets: Array) -> None:
        self.model, self.sets = model, list(sets)

    def __iter__(self) -> Any:
        if isinstance(self.model, PLSSVD):
            return iter(correlations(self.model.transform(*self.sets)))
        return iter(correlations(self.model.transform(self.sets)))


def zoo(model: Any, *sets: Array) -> Callable[[], Fitted]:
    return lambda: Fitted(model.fit(list(sets)), *sets)


def shrinkage(ridge: float) -> float:
    return ridge / (1 + ridge)


def by_hand(x: Array, y: Array) -> Array:
    x, y = x - x.mean(0), y - y.mean(0)
    lx, ly = np.linalg.cholesky(x.T @ x), np.linalg.cholesky(y.T @ y)
    half = linalg.solve_triangular(lx, x.T @ y, lower=True, check_finite=False)
    cross = linalg.solve_triangular(ly, half.T, lower=True, check_finite=False)
    v, values, ut = np.linalg.svd(cross, full_matrices=False)
    linalg.solve_triangular(lx.T, ut.T, check_finite=False)
    linalg.solve_triangular(ly.T, v, check_finite=False)
    return values


def classical(x: Array, y: Array) -> Peers:
    peers: Peers = {"cca_rs": lambda: cca_rs.CCA().fit(x, y).correlations_}
    # These refuse a collinear column, so they are timed without it.
    kept = np.ascontiguousarray(x[:, :-1]) if JOB["form"] == "collinear" else x
    peers["statsmodels"] = lambda: CanCorr(y, kept).cancorr
    peers["cca-zoo"] = zoo(linear.CCA(min(kept.shape[1], y.shape[1])), kept, y)
    if kept is x:
        peers["by hand"] = lambda: by_hand(x, y)
    return peers


def imputed(x: Array, y: Array) -> Peers:
    fill = SimpleImputer().fit_transform
    return {
        "statsmodels": lambda: CanCorr(fill(y), fill(x)).cancorr,
        "by hand": lambda: by_hand(fill(x), fill(y)),
        "cca_rs": lambda: cca_rs.CCA(impute="mean").fit(x, y).correlations_,
    }


def partial(x: Array, y: Array) -> Peers:
    weights = 1.0 + np.arange(len(x)) % 3

    def residuals() -> tuple[Array, Array]:
        roots = np.sqrt(weights)[:, None]
        basis = np.linalg.qr(np.c_[roots, roots * x[:, :5]])[0]
        a, b = (roots * s - basis @ (basis.T @ (roots * s)) for s in (x[:, 5:], y))
        # Mirrored rows have mean 0, which the peer's own centring then leaves alone.
        return np.r_[a, -a], np.r_[b, -b]

    def ours() -> Array:
        model = cca_rs.CCA().fit(x[:, 5:], y, covariates=x[:, :5], sample_weight=weights)
        return model.correlations_

    return {"statsmodels": lambda: CanCorr(*residuals()).cancorr, "cca_rs": ours}


def transform(x: Array, y: Array) -> Peers:
    def peer() -> list[float]:
        model = linear.CCA(x.shape[1]).fit([x[:1000], y[:1000]])
        scores = (x - x[:1000].mean(0)) @ model.weights_[0]
        return [abs(scores[-1, 0]) / scores[:1000, 0].std(ddof=1)]

    def ours() -> list[float]:
        return [abs(cca_rs.CCA().fit(x[:1000], y[:1000]).transform(x)[-1, 0])]

    return {"cca-zoo's weights": peer, "cca_rs": ours}


def predict(x: Array, y: Array) -> Peers:
    from sklearn.linear_model import LinearRegression

    def with_model(model: Any) -> Callable[[], list[float]]:
        return lambda: [abs(model.fit(x[:1000], y[:1000]).predict(x)[-1, 0])]

    return {"scikit-learn": with_model(LinearRegression()), "cca_rs": with_model(cca_rs.CCA())}


def held_out(x: Array, y: Array, train: Array, test: Array) -> float:
    model = CanCorr(y[train], x[train])
    scores = x[test] @ model.x_cancoef, y[test] @ model.y_cancoef
    return float(np.corrcoef(scores[0][:, 0], scores[1][:, 0])[0, 1])


def split_half(x: Array, y: Array) -> Peers:
    def loop() -> list[float]:
        random = np.random.default_rng(0)
        splits = (np.array_split(random.permutation(len(x)), 2) for _ in range(100))
        return [sum(held_out(x, y, a, b) + held_out(x, y, b, a) for a, b in splits) / 200]

    def ours() -> Array:
        return cca_rs.split_half(cca_rs.CCA(), x, y, n_repeats=100).held_out_correlations

    return {"statsmodels loop": loop, "cca_rs": ours}


def cross_validation(x: Array, y: Array) -> Peers:
    def loop() -> list[float]:
        CanCorr(y, x)
        folds = np.arange(len(x)) % 5
        return [sum(held_out(x, y, folds != k, folds == k) for k in range(5)) / 5]

    def ours() -> Array:
        return cca_rs.cross_validate(cca_rs.CCA(), x, y, n_repeats=1).held_out_correlations

    return {"statsmodels loop": loop, "cca_rs": ours}


def bootstrap(x: Array, y: Array) -> Peers:
    def loop() -> list[float]:
        draws = np.random.default_rng(0).integers(len(x), size=(1000, len(x)))
        firsts = [CanCorr(y[rows], x[rows]).cancorr[0] for rows in draws]
        return list(np.diff(np.quantile(firsts, [0.025, 0.975])))

    def ours() -> Array:
        result = cca_rs.bootstrap(cca_rs.CCA(), x, y, n_resamples=1000)
        return result.correlation_high - result.correlation_low

    return {"statsmodels loop": loop, "cca_rs": ours}


def permutation(x: Array, y: Array) -> Peers:
    model = linear.CCA(min(x.shape[1], y.shape[1]))
    test = model_selection.permutation_test_significance
    return {
        "cca-zoo": lambda: test(model, [x, y], 1000, 0, n_jobs=-1).p_values,
        "cca-zoo, one job": lambda: test(model, [x, y], 1000, 0).p_values,
        "cca_rs": lambda: cca_rs.permutation_test(cca_rs.CCA(), x, y, n_permutations=1000).p_values,
    }


def ridge(x: Array, y: Array) -> Peers:
    count = min(5, x.shape[1], y.shape[1])
    return {
        "cca-zoo": zoo(linear.RidgeCCA(count, shrinkage=shrinkage(1.0)), x, y),
        "cca_rs": lambda: cca_rs.RidgeCCA(count, ridge=1.0).fit(x, y).correlations_,
    }


def pls(x: Array, y: Array) -> Peers:
    peers: Peers = {"cca-zoo": zoo(linear.PLS(5), x, y)}
    if x.shape[1] < len(x):
        peers["scikit-learn"] = lambda: Fitted(PLSSVD(5).fit(x, y), x, y)
    return peers | {"cca_rs": lambda: cca_rs.PLS().fit(x, y).correlations_}


def kernel(x: Array, y: Array) -> Peers:
    peer = nonparametric.KCCA(3, shrinkage=shrinkage(0.01), kernel="rbf", gamma=0.05)
    ours = cca_rs.KernelCCA(3, gamma=0.05, ridge=0.01)
    return {"cca-zoo": zoo(peer, x, y), "cca_rs": lambda: ours.fit(x, y).correlations_}


def multiset(criterion: str, sets: tuple[Array, ...]) -> Peers:
    ours = cca_rs.MultisetCCA(criterion=criterion)
    return {
        "cca-zoo MCCA": zoo(linear.MCCA(5), *sets),
        "cca_rs": lambda: ours.fit(sets).correlations_,
    }


def maxvar(*sets: Array) -> Peers:
    return multiset("maxvar", sets)


def sumcor(*sets: Array) -> Peers:
    return multiset("sumcor", sets)


def sparse(x: Array, y: Array) -> Peers:
    # cca-zoo starts at random and deflates the rows, so its pairs are other local optima.
    peer = zoo(PMDCCA(3, l1_bound=0.3, random_state=0), x, y)
    ours = cca_rs.SparseCCA(3, sparsity=0.3)
    return {
        "cca-zoo": lambda: (r for r, _ in zip(peer(), [0], strict=False)),
        "cca_rs": lambda: ours.fit(x, y).correlations_,
    }


def tensor(*sets: Array) -> Peers:
    def peer() -> Iterable[float]:
        scores = linear.TCCA(1).fit(list(sets)).transform(list(sets))
        return correlations(s * np.sign(s[:, 0] @ scores[0][:, 0]) for s in scores)

    return {"cca-zoo": peer, "cca_rs": lambda: cca_rs.TensorCCA(1).fit(sets).correlations_}


def by_class(x: Array, y: Array, ours: Any, within: bool) -> Peers:
    classes = classes_of(x)

    def hand() -> list[float]:
        a, b = x - x.mean(0), y - y.mean(0)
        member = np.eye(6)[classes]
        sums = member.T @ a, member.T @ b
        metrics = [
            s.T @ s - within * (t.T / member.sum(0)) @ t for s, t in zip((a, b), sums, strict=True)
        ]
        wx, wy = (np.linalg.inv(np.linalg.cholesky(metric)) for metric in metrics)
        u, _, vt = np.linalg.svd(wx @ (a.T @ b if within else sums[0].T @ sums[1]) @ wy.T)
        return correlations([a @ (wx.T @ u[:, :1]), b @ (wy.T @ vt[:1].T)])

    return {"by hand": hand, "cca_rs": lambda: ours.fit(x, y, classes=classes).correlations_}


def within_class(x: Array, y: Array) -> Peers:
    return by_class(x, y, cca_rs.WithinClassCCA(1), within=True)


def discriminant(x: Array, y: Array) -> Peers:
    return by_class(x, y, cca_rs.DiscriminantCCA(1), within=False)


def pca(x: Array, y: Array) -> Peers:
    reduce = PCA(20, svd_solver="covariance_eigh" if len(x) > x.shape[1] else "full").fit_transform
    return {
        "scikit-learn, statsmodels": lambda: CanCorr(reduce(y), reduce(x)).cancorr,
        "cca_rs": lambda: cca_rs.CCA(pca=20).fit(x, y).correlations_,
    }


def analytic_ridge(x: Array, y: Array) -> Peers:
    # The peer has no such rule, so it is given our ridges for nothing.
    ridges = cca_rs.RidgeCCA().fit(x, y).settings_["ridge"]
    return {
        "cca-zoo": zoo(linear.RidgeCCA(5, shrinkage=list(map(shrinkage, ridges))), x, y),
        "cca_rs": lambda: cca_rs.RidgeCCA().fit(x, y).correlations_,
    }


def searched(model: Any, name: str, axes: list[list[float]], x: Array, y: Array) -> Peers:
    grid = {name: [[a, b] for a in axes[0] for b in axes[1]]}
    return {
        peer: zoo(model_selection.GridSearchCV(model, grid, cv=5, n_jobs=jobs), x, y)
        for peer, jobs in (("cca-zoo", -1), ("cca-zoo, one job", None))
    }


def tuning(x: Array, y: Array) -> Peers:
    ridges = [0.001, 0.01, 0.1, 1.0, 10.0]
    ours = cca_rs.RidgeCCA(1, ridge="cv", ridge_grid=ridges)
    peers = searched(linear.RidgeCCA(), "shrinkage", [list(map(shrinkage, ridges))] * 2, x, y)
    return peers | {"cca_rs": lambda: ours.fit(x, y).correlations_}


def tuned_kernel(x: Array, y: Array) -> Peers:
    ridges = [0.001, 0.01, 0.1, 1.0]
    ours = cca_rs.KernelCCA(1, gamma=0.05, ridge_grid=ridges)
    model = nonparametric.KCCA(1, kernel="rbf", gamma=0.05)
    peers = searched(model, "shrinkage", [list(map(shrinkage, ridges))] * 2, x, y)
    return peers | {"cca_rs": lambda: ours.fit(x, y).correlations_}


def tuned_sparse(x: Array, y: Array) -> Peers:
    axes = [[each.shape[1] ** (-step / 8) for step in range(5)] for each in (x, y)]
    peers = searched(PMDCCA(1, random_state=0), "l1_bound", axes, x, y)
    return peers | {"cca_rs": lambda: cca_rs.SparseCCA(1).fit(x, y).correlations_}


def low_rank_kernel(x: Array, y: Array) -> Peers:
    def peer() -> Fitted:
        features = Nystroem(gamma=0.05, n_components=500, random_state=0).fit_transform
        return zoo(linear.RidgeCCA(1, shrinkage=shrinkage(0.01)), features(x), features(y))()

    ours = cca_rs.KernelCCA(1, gamma=0.05, ridge=0.01, landmarks=500)
    return {"scikit-learn, cca-zoo": peer, "cca_rs": lambda: ours.fit(x, y).correlations_}


def rendering(x: Array, y: Array) -> Peers:
    report = cca_rs.RidgeCCA(ridge=1.0).fit(x, y).report()
    ours = getattr(report, "__repr__" if JOB["task"] == "text" else f"to_{JOB['task']}")
    peers: Peers = {"cca_rs": lambda: [] if ours() else [np.nan]}
    if JOB["task"] == "json":
        tables = report.tables.values()
        write = methodcaller("to_json", orient="records", double_precision=15)
        peers["pandas"] = lambda: [] if all(list(map(write, tables))) else [np.nan]
    return peers


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    JOB: dict[str, Any] = json.loads(sys.argv[2])
    task = "rendering" if JOB["task"] in ("text", "markdown", "json", "html") else JOB["task"]
    peers = globals()[task](*read_sets(sys.argv[1], JOB))
    # Ours goes first, since OpenBLAS's threads spin on after their work.
    for name in ["cca_rs", *(name for name in peers if name != "cca_rs" and JOB["peers"])]:
        print_timing(name, *best_of(peers[name], JOB["budget"]))
