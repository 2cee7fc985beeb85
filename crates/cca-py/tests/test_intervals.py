"""The intervals cover what they are for."""

import numpy as np
import pytest

import cca_rs

pytestmark = pytest.mark.filterwarnings("ignore::cca_rs.CCAWarning")


def test_loadings_and_held_out_correlations_are_covered():
    # Half of each set's variables share one cause, so the first weights are equal on those.
    random, slopes = np.random.default_rng(0), np.repeat([0.5, 0.0], 6)
    within = np.outer(slopes, slopes) + np.eye(12)
    loadings = within @ slopes / np.sqrt(np.diag(within) * (slopes @ within @ slopes))
    covered = []
    for seed in range(100):
        cause = random.normal(size=(200, 1))
        x, y = cause * slopes + random.normal(size=(2, 200, 12))
        analysis = cca_rs.analyse(cca_rs.CCA(2), x, y, bootstrap=99, random_state=seed)
        ends = analysis.report().tables["bootstrap_variables"].query("component == 1")[:12]
        inside = ((ends.loading_low <= loadings) & (loadings <= ends.loading_high)).to_numpy()
        a, b = (weights[:, 0] for weights in analysis.estimator.weights_)
        in_new_rows = (a @ slopes) * (b @ slopes) / np.sqrt((a @ within @ a) * (b @ within @ b))
        held_out = analysis.held_out_low[0] <= in_new_rows <= analysis.held_out_high[0]
        covered.append([inside[:6].mean(), inside[6:].mean(), held_out])
    rates = np.mean(covered, axis=0)
    assert np.all((rates >= 0.89) & (rates < 1)), rates
