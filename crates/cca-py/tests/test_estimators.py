import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import threading
import time
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

import cca_rs


def test_penguins_from_either_kind_of_frame(penguins):
    _, x, y = penguins
    for frames in (x, y), [pl.DataFrame(each.to_dict("list")) for each in (x, y)]:
        model = cca_rs.CCA().fit(*frames)
        np.testing.assert_allclose(model.correlations_, [0.78763151, 0.08638695], atol=1e-8)
        assert list(model.report().tables["descriptives"]["variable"]) == [*x, *y]
        np.testing.assert_array_equal(model.transform(x.iloc[:, ::-1]), model.transform(frames[0]))


def test_arrays_of_any_layout_go_in_without_a_copy(related):
    x, y = related(200_000, 6, 6)
    expected = cca_rs.CCA().fit(x, y).correlations_
    for view in x, np.asfortranarray(x), x[:, ::-1], np.repeat(x, 2, 1)[:, ::2], x.astype("f4"):
        tracemalloc.start()
        found = cca_rs.CCA().fit(view, y).correlations_
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 100_000
        np.testing.assert_allclose(found, expected, atol=1e-7)


def test_errors_are_value_errors_and_notes_are_warnings(related, penguins):
    x, y = related(12, 8, 6)
    frame, bill, body = penguins
    refusals = [
        (lambda: cca_rs.CCA().fit(x, y), "12 rows are too few"),
        (lambda: cca_rs.CCA(-1).fit(x, y), "n_components=-1"),
        (lambda: cca_rs.RidgeCCA(ridge="best").fit(x, y), "auto or cv"),
        (lambda: cca_rs.DiscriminantCCA(ridge=1).fit(x, y), "class label"),
        (lambda: cca_rs.PLS().fit(np.ma.masked_greater(x, 2), y), "NaN"),
        (lambda: cca_rs.CCA().fit(frame[["species"]], body), "'species' holds"),
        (lambda: cca_rs.CCA().fit(bill, body[::-1]), "different orders"),
        (lambda: cca_rs.CCA().fit(bill, body).transform(body), "bill_length_mm"),
        (lambda: cca_rs.cross_validate(cca_rs.PLS(), x, y, groups=[None] * 12), "row 1"),
    ]
    for attempt, words in refusals:
        with pytest.raises(ValueError, match=words):
            attempt()
    with pytest.warns(cca_rs.CCAWarning, match="constant_column.*x9"):
        cca_rs.PLS().fit(np.c_[x, np.ones(12)], y)


def test_preparation_equals_doing_it_by_hand(penguins):
    frame, x, y = penguins
    centred = [each - each.groupby(frame.species).transform("mean") for each in (x, y)]
    expected = cca_rs.CCA().fit(*centred).correlations_
    for species in frame.species, frame.species.astype("category"), list(frame.species):
        model = cca_rs.CCA().fit(x, y, covariates=species)
        np.testing.assert_allclose(model.correlations_, expected)
        assert model.transform(x[:3], covariates=species[:3]).shape == (3, 2)
    counts = np.arange(len(x)) % 3
    repeated = cca_rs.CCA().fit(*(np.repeat(each.to_numpy(), counts, 0) for each in (x, y)))
    np.testing.assert_allclose(cca_rs.CCA().fit(x, y, counts).correlations_, repeated.correlations_)
    gaps = x.mask(x > 50).astype("Float64")
    with pytest.warns(cca_rs.CCAWarning, match="imputed"):
        imputed = cca_rs.CCA(impute="median", pca=1).fit(gaps, y)
    filled = cca_rs.CCA(pca=1).fit(gaps.fillna(gaps.median()), y)
    np.testing.assert_allclose(imputed.correlations_, filled.correlations_)


@pytest.mark.filterwarnings("ignore::cca_rs.CCAWarning")
def test_the_checks(penguins):
    frame, x, y = penguins
    assert cca_rs.permutation_test(cca_rs.CCA(), x, y, n_permutations=99).p_values[0] == 0.01
    assert 0.76 < cca_rs.split_half(cca_rs.CCA(), x, y).held_out_correlations[0] < 0.81
    interval = cca_rs.bootstrap(cca_rs.CCA(), x, y, n_resamples=50)
    assert 0.7 < interval.correlation_low[0] < 0.787 < interval.correlation_high[0] < 0.85
    by_year = cca_rs.cross_validate(cca_rs.MultisetCCA(), [x, y], cv=3, groups=frame.year)
    assert 0.7 < by_year.held_out_correlations[0] < 0.81
    analysis = cca_rs.analyse(
        cca_rs.WithinClassCCA(), x, y, classes=frame.species, color_by=frame.sex
    )
    assert analysis.confirmed_pairs == 1 and "holds up" in analysis.verdict
    assert "female" in analysis.report().figures["box-1"] and "<svg" not in analysis._repr_html_()


def test_moments_merge_after_pickling(related):
    x, y = related(500, 3, 4)
    parts = [pickle.dumps(cca_rs.Moments(x[a:b], y[a:b])) for a, b in [(0, 0), (0, 1), (1, 500)]]
    merged = pickle.loads(parts[0]).merge(map(pickle.loads, parts[1:]))
    from_matrix = cca_rs.Moments.from_covariance(np.cov(np.c_[x, y].T), 500, [3, 4])
    for moments in merged, from_matrix:
        found = cca_rs.RidgeCCA(ridge=0.1).fit_moments(moments).criterion_
        np.testing.assert_allclose(found, cca_rs.RidgeCCA(ridge=0.1).fit(x, y).criterion_)


def test_moments_merge_only_with_the_same_levels(related):
    x, y = related(200, 2, 2)
    site = pd.DataFrame({"site": ["a", "c"] * 50 + ["b", "c"] * 50})

    def part(rows, covariates):
        return cca_rs.Moments(x[rows], y[rows], covariates=covariates[rows])

    first, second = slice(0, 100), slice(100, 200)
    with pytest.raises(ValueError, match="different levels"):
        part(first, site) + part(second, site)
    with pytest.raises(ValueError, match="one level"):
        part(slice(0, 100, 2), site)
    listed = site.astype("category")
    merged = cca_rs.CCA().fit_moments(part(first, listed) + part(second, listed))
    whole = cca_rs.CCA().fit(x, y, covariates=site)
    np.testing.assert_allclose(merged.correlations_, whole.correlations_)


def test_models_of_the_command_open_here_and_are_saved_whole(root, tmp_path):
    folder = root / "crates/cca-cli/tests/models/v1"
    paths, new = sorted(folder.glob("*.cca")), pd.read_csv(folder / "new.csv").head(3)
    assert len(paths) == 10
    for path in paths:
        model, expected = cca_rs.load(path), pd.read_csv(path.with_suffix(".scores.csv"))
        scores = model.transform_set(new, 0, covariates=new if path.stem == "prepared" else None)
        np.testing.assert_allclose(scores[:, 0], expected.filter(regex="_1$").iloc[:3, 0])
        model.save(tmp_path / "model")
        again = cca_rs.load(tmp_path / "model")
        assert again.report().to_json() == model.report().to_json()
        covariates = new if path.stem == "prepared" else None
        np.testing.assert_array_equal(again.transform_set(new, 0, covariates=covariates), scores)


def test_the_command_opens_a_model_from_here(root, penguins, tmp_path):
    frame, x, y = penguins
    model = cca_rs.RidgeCCA().fit(x, y, covariates=frame[["sex"]])
    model.save(tmp_path / "model")
    frame.to_csv(tmp_path / "new.csv")
    command = [os.environ["CCA_COMMAND"], "transform", "model", "new.csv", "-o", "scores.csv"]
    subprocess.run(command, cwd=tmp_path, check=True)
    found = pd.read_csv(tmp_path / "scores.csv")[["x_1", "x_2"]]
    np.testing.assert_allclose(found, model.transform(x, covariates=frame))


def test_ctrl_c_stops_a_long_run_while_other_threads_go_on(related):
    x, y = related(5000, 100, 100)
    # The timer can only fire if the GIL is free.
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        cca_rs.permutation_test(cca_rs.CCA(), x, y, n_permutations=10_000_000)
    assert time.monotonic() - start < 60, "the full run would take hours"


def first_correlation(sets):
    return cca_rs.CCA().fit(*sets).correlations_[0]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit(related):
    sets = related(20_000, 30, 30)
    expected = first_correlation(sets)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(first_correlation, [sets]).get(60) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::cca_rs.CCAWarning")
def test_the_snippets_of_the_manual_run(root, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(root / "examples")
    monkeypatch.chdir(tmp_path)
    ran = 0
    for page in [root / "README.md", root / "crates/cca-py/README.md", *root.glob("docs/*.md")]:
        names = {}
        for snippet in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
            exec(snippet, names)
            ran += 1
    assert ran >= 5


def test_polars_categories_become_indicators_in_their_own_order():
    random = np.random.default_rng(0)
    site, x, y = random.choice(["west", "east", "mid"], 60), *random.normal(size=(2, 60))
    order = ["west", "mid", "east"]
    for kind, levels in (pl.Enum(order), order), (pl.Categorical, sorted(order)):
        frame = pl.DataFrame({"site": pl.Series(site, dtype=kind), "x": x})
        model = cca_rs.CCA().fit(frame, y)
        assert list(model.feature_names_in_) == [f"site={levels[1]}", f"site={levels[2]}", "x"]
        by_hand = np.c_[site == levels[1], site == levels[2], x]
        np.testing.assert_allclose(
            model.predict(frame), cca_rs.CCA().fit(by_hand, y).predict(by_hand)
        )


def test_an_id_among_the_covariates_is_refused():
    x, ids = np.arange(3000.0)[:, None], pd.Series([f"s{row}" for row in range(3000)], name="id")
    with pytest.raises(ValueError, match="'id' has 3000 levels"):
        cca_rs.CCA().fit(x, x % 7, covariates=ids)


def test_the_estimator_of_an_analysis_predicts_a_vector_for_a_vector():
    x = np.random.default_rng(0).normal(size=(40, 3))
    y = x[:, 0] + np.arange(40) % 2
    assert cca_rs.cross_validate(cca_rs.CCA(), x, y).estimator.predict(x).shape == (40,)


def test_a_set_is_given_by_its_name_or_its_index():
    sets = list(np.random.default_rng(0).normal(size=(3, 40, 2)))
    model = cca_rs.MultisetCCA().fit(sets)
    np.testing.assert_array_equal(model.transform_set(sets[1], "set2"), model.transform(sets)[1])
    with pytest.raises(ValueError, match="has no set 3"):
        model.predict_set(sets[0], "set1", 3)


def test_an_index_that_pandas_wrote_is_refused():
    frame = pd.DataFrame({"Unnamed: 0": range(9), "a": np.arange(9) % 4})
    with pytest.raises(ValueError, match="index_col=0"):
        cca_rs.CCA().fit(frame, np.arange(9) % 5)
