"""Dependent rows, the user's own draws, and categories under a penalty, in every front end."""

import json

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, TimeSeriesSplit

import cca_rs
import cca_rs.dask

pytestmark = pytest.mark.filterwarnings("ignore::cca_rs.CCAWarning")


@pytest.fixture
def visits():
    """Unrelated sets, with each subject's visits scattered over the rows."""
    random = np.random.default_rng(3)
    subject = random.permutation(np.repeat(np.arange(40), 5))
    values = 2 * random.normal(size=(40, 8))[subject] + random.normal(size=(200, 8))
    return pd.DataFrame(values, columns=list("abcdefgh")).assign(subject=subject)


def report(command, options):
    return json.loads(command(f"fit data.csv --x a:d --y e:h --format json {options}"))


def test_an_id_that_repeats_makes_groups(visits, command):
    visits.to_csv("data.csv", index=False)
    found, declared = report(command, ""), report(command, "--groups subject")
    assert found["tables"] == declared["tables"] and found["verdict"]["confirmed_pairs"] == 0
    assert "repeated_ids" in {note["kind"] for note in found["notes"]}
    assert report(command, "--dependence none")["verdict"]["confirmed_pairs"] > 0
    visits.assign(subject=visits.subject.mask(visits.index < 9)).to_csv("data.csv", index=False)
    assert report(command, "")["rows_used"] == 200


def test_a_group_among_the_covariates_is_a_label(visits, command):
    visits.to_csv("data.csv", index=False)
    found = report(command, "--groups subject --covariates subject")["tables"]["correlations"]
    within = visits - visits.groupby("subject").transform("mean")
    expected = cca_rs.CCA().fit(within[list("abcd")], within[list("efgh")]).correlations_
    np.testing.assert_allclose([row["correlation"] for row in found], expected, atol=1e-10)


@pytest.mark.parametrize("header", [False, True])
def test_own_permutations_agree_with_the_command(visits, command, header):
    visits.drop(columns="subject").to_csv("data.csv", index=False)
    random = np.random.default_rng(0)
    orders = np.transpose([random.permutation(200) for _ in range(39)])
    pd.DataFrame(orders + 1).add_prefix("V").to_csv("orders.csv", index=header, header=header)
    found = report(command, "--shuffles orders.csv")["tables"]["permutation"]
    x, y = visits[list("abcd")], visits[list("efgh")]
    expected = cca_rs.permutation_test(cca_rs.CCA(), x, y, permutations=orders).p_values
    np.testing.assert_allclose([row["p"] for row in found], expected)
    with pytest.raises(ValueError, match="one permutation in each column"):
        cca_rs.analyse(cca_rs.CCA(), x, y, permutations=orders[1:])


def test_splitters_give_the_folds(visits):
    x, y = visits[list("abcd")].to_numpy(), visits[list("efgh")].to_numpy()
    scores = [
        cca_rs.CCA().fit(x[training], y[training]).transform(x[held_out], y[held_out])
        for training, held_out in TimeSeriesSplit(3).split(x)
    ]
    u, v = (np.vstack(side)[:, 0] for side in zip(*scores, strict=True))
    found = cca_rs.cross_validate(cca_rs.CCA(), x, y, cv=TimeSeriesSplit(3))
    assert found.held_out_correlations[0] == pytest.approx(u @ v / np.sqrt((u @ u) * (v @ v)))
    assert found.held_out_low[0] < found.held_out_correlations[0] < found.held_out_high[0]
    grouped = cca_rs.analyse(cca_rs.CCA(), x, y, cv=GroupKFold(4), groups=visits.subject)
    assert grouped.confirmed_pairs == 0


def test_each_pair_of_sets_has_its_evidence(related):
    sets = [*related(300, 3, 3), np.random.default_rng(1).normal(size=(300, 3))]
    table = cca_rs.analyse(cca_rs.MultisetCCA(1), sets).report().tables["pair_correlations"]
    assert list(table.evidence > 2.5) == [True, False, False]
    assert table.held_out_correlation[0] > 0.5


def test_a_penalized_category_is_scored_on_all_levels(penguins):
    frame, x, _ = penguins
    kinds = sorted(set(frame.species))
    scores = set()
    for order in kinds, kinds[::-1]:
        y = pd.DataFrame({"species": pd.Categorical(frame.species, order)}, frame.index)
        analysis = cca_rs.analyse(cca_rs.RidgeCCA(ridge=1.0), x, y)
        assert "species=Adelie" in analysis.report().to_html()
        np.testing.assert_allclose(analysis.estimator.predict(x).sum(axis=1), 1)
        scores.add(round(analysis.estimator.score(x, y), 10))
    assert len(scores) == 1


def test_dask_tests_its_verdict(related):
    x, y = related(6000, 4, 3)
    lazy = da.from_array(x, (1000, -1)), da.from_array(y, (1000, -1))
    for estimator in cca_rs.CCA(), cca_rs.RidgeCCA():
        found, expected = cca_rs.dask.analyse(estimator, *lazy), cca_rs.analyse(estimator, x, y)
        assert found.confirmed_pairs == expected.confirmed_pairs == 2
        np.testing.assert_allclose(found.held_out_low, expected.held_out_low, atol=1e-9)
        np.testing.assert_allclose(found.correlations, expected.correlations, atol=1e-12)
    walks = np.random.default_rng(0).normal(size=(2, 6000, 3)).cumsum(axis=1)
    found = cca_rs.dask.analyse(cca_rs.CCA(), *(da.from_array(w, (2000, -1)) for w in walks))
    assert found.confirmed_pairs == 0 and "a series" in found.verdict


def test_dask_keeps_groups_together_across_partitions(visits):
    long = pd.concat([visits] * 15, ignore_index=True)
    lazy, x, y = dd.from_pandas(long, npartitions=7), list("abcd"), list("efgh")
    found = cca_rs.dask.analyse(cca_rs.CCA(), lazy[x], lazy[y], groups=lazy.subject)
    expected = cca_rs.analyse(cca_rs.CCA(), long[x], long[y], groups=long.subject)
    np.testing.assert_allclose(found.held_out_correlations, expected.held_out_correlations)
    assert found.confirmed_pairs == 0
