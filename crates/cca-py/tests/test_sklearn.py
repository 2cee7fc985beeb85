import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import cca_rs

pytestmark = pytest.mark.filterwarnings("ignore::cca_rs.CCAWarning")

WEIGHTS = {
    "check_sample_weight_equivalence_on_dense_data": (
        "weights are relative, and n stays the number of rows, so they do not repeat rows"
    )
}
ROWS = {"check_regressor_multioutput": "11 rows are too few for 10 + 5 variables"}


@parametrize_with_checks(
    [cca_rs.CCA(), cca_rs.RidgeCCA(), cca_rs.PLS(), cca_rs.KernelCCA(), cca_rs.SparseCCA()],
    expected_failed_checks=lambda each: WEIGHTS | (ROWS if type(each) is cca_rs.CCA else {}),
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_predict_and_score_are_those_of_least_squares(related):
    x, y = related(100, 4, 3)
    ours, theirs = cca_rs.CCA().fit(x, y), LinearRegression().fit(x, y)
    np.testing.assert_allclose(ours.predict(x), theirs.predict(x), atol=1e-10)
    assert ours.score(x, y) == pytest.approx(theirs.score(x, y))
    assert cca_rs.CCA().fit(x, y[:, 0]).predict(x).shape == (100,)


def test_fit_transform_gives_a_pair_and_still_feeds_a_pipeline(related):
    x, y = related(100, 4, 3)
    first, second = cca_rs.CCA(2).fit_transform(x, y)
    assert first.shape == second.shape == (100, 2)
    for step in cca_rs.CCA(), cca_rs.RidgeCCA(ridge=0.0):
        pipeline = make_pipeline(StandardScaler(), step, LinearRegression()).fit(x, y)
        np.testing.assert_allclose(pipeline.predict(x), LinearRegression().fit(x, y).predict(x))


def test_grid_search_finds_that_wide_data_need_a_ridge(related):
    x, y = related(60, 40, 30)
    grid = {"ridge": [1e-6, 1.0]}
    for scoring in None, cca_rs.correlation_score:
        search = GridSearchCV(cca_rs.RidgeCCA(2), grid, scoring=scoring).fit(x, y)
        assert search.best_params_ == {"ridge": 1.0}


def test_a_pickle_is_exact_and_holds_no_rows(related):
    x, y = related(20_000, 4, 3)
    model = cca_rs.CCA().fit(x, y)
    assert len(pickle.dumps(model)) < 3000
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).transform(x), model.transform(x)
    )
    assert not hasattr(clone(model), "correlations_")


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_cca_works_inside_a_column_transformer_and_before_a_search(output, table):
    x, y = table[["a", "b", "c"]], table.d
    with config_context(transform_output=output):
        steps = make_column_transformer((cca_rs.CCA(), ["a", "b"]), remainder="passthrough")
        np.testing.assert_allclose(steps.fit_transform(x, y), steps.transform(x))
        search = GridSearchCV(LinearRegression(), {"fit_intercept": [False, True]})
        pipeline = make_pipeline(cca_rs.CCA(), search).fit(x, y)
        assert pipeline.score(x, y) > 0.9 * LinearRegression().fit(x, y).score(x, y) > 0


def test_numpy_s_generators_seed_a_run(related):
    x, y = related(60, 4, 3)
    for kind in np.random.RandomState, np.random.default_rng:
        runs = [
            cca_rs.cross_validate(
                cca_rs.RidgeCCA(random_state=kind(0)), x, y, random_state=kind(seed)
            )
            for seed in (0, 0, 1)
        ]
        first, same, other = (run.held_out_correlations[0] for run in runs)
        assert first == same != other


def test_a_search_routes_covariates_to_the_score(related):
    x, y, z = related(90, 4, 3, 1)
    with config_context(enable_metadata_routing=True):
        estimator = cca_rs.RidgeCCA(1, ridge=0.1).set_fit_request(covariates=True)
        folds = [(np.arange(60), np.arange(60, 90))]
        search = GridSearchCV(estimator, {}, scoring=cca_rs.correlation_score, cv=folds)
        found = search.fit(x, y, covariates=z).best_score_
    model = clone(estimator).fit(x[:60], y[:60], covariates=z[:60])
    scores = model.transform(x[60:], y[60:], covariates=z[60:])
    assert found == pytest.approx(np.corrcoef(np.hstack(scores).T)[0, 1])
