"""Rows, columns and levels are matched by one rule at every entry point."""

import os
import pickle
import stat
import subprocess
import sys
import threading
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from pyarrow import parquet

import cca_rs


@pytest.fixture
def sets(table):
    return table[["a", "b"]], table[["c", "d"]]


def test_rows_whose_labels_disagree_are_refused_everywhere(sets):
    x, y = sets
    model, many, other = cca_rs.CCA().fit(x, y), cca_rs.MultisetCCA().fit(sets), y[::-1]
    for attempt in [
        lambda: cca_rs.CCA().fit(x[1:], y[:-1]),
        lambda: cca_rs.CCA().fit(x.rename(index="p{}".format), y.rename(index="q{}".format)),
        lambda: cca_rs.CCA().fit(x, y, sample_weight=other.c.abs()),
        lambda: cca_rs.CCA().fit(xr.DataArray(x), xr.DataArray(other)),
        lambda: cca_rs.CCA().fit(pa.Table.from_pandas(x), pa.Table.from_pandas(other)),
        lambda: cca_rs.Moments(x, other),
        lambda: model.score(x, other),
        lambda: model.transform(x, other),
        lambda: many.transform([x, other]),
        lambda: cca_rs.correlation_score(model, x, other),
        lambda: cca_rs.analyse(cca_rs.CCA(), x, y, color_by=other.c > 0),
    ]:
        with pytest.raises(ValueError, match="indexes list different rows"):
            attempt()
    counted = cca_rs.CCA().fit(x.rename(index="p{}".format), y)
    np.testing.assert_array_equal(counted.correlations_, model.correlations_)


def test_columns_with_any_names_are_found_by_them(sets):
    x, y = sets
    for names in [450, 550], [0, 1], [1, 0], [0.5, 1.5], [("p", 1), ("p", 2)]:
        frame = x.set_axis(pd.Index(names), axis=1)
        model = cca_rs.CCA().fit(frame, y)
        np.testing.assert_allclose(model.transform(frame.iloc[:, ::-1]), model.transform(x.values))
    model, turned = cca_rs.CCA().fit(x, y), x[["b", "a"]]
    records = turned.to_records(index=False)
    for new in pa.Table.from_pandas(turned), xr.DataArray(turned), records, pd.DataFrame(x.values):
        np.testing.assert_allclose(model.transform(new), model.transform(x))


def test_weights_are_read_as_they_are_meant(sets):
    records = np.zeros(120, [("weight", "f8"), ("id", "i4")])
    records["weight"] = np.arange(120) % 5
    packed, copied = (
        cca_rs.CCA().fit(*sets, each) for each in (records["weight"], np.arange(120) % 5)
    )
    np.testing.assert_array_equal(packed.correlations_, copied.correlations_)
    with pytest.raises(ValueError, match="weight of row 1 is NaN"):
        cca_rs.CCA().fit(*sets, np.ma.masked_equal(records["weight"], 0))


def test_sparse_frames_are_read_and_lazy_ones_refused(sets, table, first):
    x, y = sets
    found = cca_rs.CCA().fit(x.astype(pd.SparseDtype(float, 0)), y).correlations_[0]
    assert found == pytest.approx(first(table))
    lazy = {
        "collect": pl.LazyFrame(x.to_dict("list")),
        "cca_rs.dask": dd.from_pandas(x, npartitions=2),
    }
    for remedy, frame in lazy.items():
        with pytest.raises(ValueError, match=remedy):
            cca_rs.CCA().fit(frame, y)


def test_a_fit_to_a_matrix_never_pretends_to_have_means(table, tmp_path):
    moments = cca_rs.Moments.from_covariance(table.cov(), 120, [2, 2])
    model = pickle.loads(pickle.dumps(cca_rs.CCA().fit_moments(moments)))
    for attempt in (
        lambda: model.predict(table[["a", "b"]]),
        lambda: model.save(tmp_path / "m"),
        lambda: moments + moments,
    ):
        with pytest.raises(ValueError, match="has no means"):
            attempt()


def test_a_pickled_summary_of_version_1_merges_class_by_class(penguins):
    frame, x, y = penguins
    stored = pickle.loads((Path(__file__).parent / "pickles/v1/moments.pickle").read_bytes())
    rest = cca_rs.Moments(x[1::2], y[1::2], classes=frame.species[1::2])
    np.testing.assert_allclose(
        cca_rs.WithinClassCCA().fit_moments(stored + rest).criterion_,
        cca_rs.WithinClassCCA().fit(x, y, classes=frame.species).criterion_,
    )


def test_an_analysis_and_its_report_survive_pickling(sets):
    analysis = cca_rs.analyse(cca_rs.CCA(), *sets, permutations=19)
    again = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(analysis))))
    assert (again.verdict, repr(again)) == (analysis.verdict, repr(analysis))
    np.testing.assert_array_equal(again.p_values, analysis.p_values)
    np.testing.assert_array_equal(
        again.estimator.predict(sets[0]), analysis.estimator.predict(sets[0])
    )
    report = pickle.loads(pickle.dumps(analysis.report()))
    assert report.to_html() == analysis.report().to_html()
    pd.testing.assert_frame_equal(report.tables["variables"], analysis.report().tables["variables"])


def test_save_keeps_a_mode_and_a_pipe(sets, tmp_path):
    model, private, pipe = cca_rs.CCA().fit(*sets), tmp_path / "private", tmp_path / "pipe"
    private.touch(0o600)
    model.save(private)
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    os.mkfifo(pipe)
    writer = threading.Thread(target=model.save, args=[pipe])
    writer.start()
    assert pipe.read_bytes() == private.read_bytes() and pipe.is_fifo()
    writer.join()
    with pytest.raises(FileNotFoundError):
        model.save(tmp_path / "nowhere/model")


def test_a_warning_spells_out_escape_characters(sets):
    with pytest.warns(cca_rs.CCAWarning) as caught:
        cca_rs.CCA().fit(sets[0].assign(**{"\x1b[2J": 1.0}), sets[1])
    assert "\x1b" not in str(caught[0].message) and "[2J" in str(caught[0].message)


CAPPED = """
import resource, numpy as np, cca_rs, psutil
random = np.random.default_rng(0)
x, y = random.normal(size=(2, 3000, 1400))
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (300 << 20), -1))
for estimator, width in (cca_rs.RidgeCCA(ridge="cv"), 1400), (cca_rs.KernelCCA(), 10):
    try:
        cca_rs.analyse(estimator, x[:, :width], y[:, :width])
    except ValueError as error:
        print(error)
"""


def test_a_cap_on_memory_is_an_error_and_no_abort():
    output = subprocess.check_output([sys.executable, "-c", CAPPED], text=True)
    assert output.count("GB of memory") == 2


def test_a_category_is_one_in_whatever_form_it_comes(table, first, tmp_path):
    site = np.arange(120) % 3
    table += 3 * (site == 1)[:, None]
    x, y = table[["a", "b"]], table[["c", "d"]]
    pd.DataFrame({"site": pd.Categorical(site)}).to_parquet(tmp_path / "site")
    times = pd.Series(pd.date_range("2026-01-01", periods=3, tz="Europe/Paris")[site])
    for form in [
        pd.Categorical(site),
        pd.Series(np.float32([0.1, 0.2, 0.3])[site], dtype="category"),
        parquet.read_table(tmp_path / "site"),
        np.array([b"p", b"q", b"r"])[site],
        times.astype("category"),
    ]:
        model = cca_rs.CCA().fit(x, y, covariates=form)
        assert model.correlations_[0] == pytest.approx(first(table, site))
    in_utc = model.transform(x, covariates=times.dt.tz_convert("UTC"))
    np.testing.assert_array_equal(in_utc, model.transform(x, covariates=times))


def test_what_only_looks_like_the_columns_of_the_fit_is_refused(sets):
    x, y = sets
    counted = cca_rs.CCA().fit(pd.DataFrame(x.values), y)
    coded = x.assign(sex=pd.Categorical(np.arange(120) % 2 + 1))
    for attempt, words in [
        (lambda: counted.transform(pd.DataFrame(np.c_[y, x])), "2 columns without names"),
        (lambda: cca_rs.CCA().fit(coded, y).transform(coded.to_numpy(float)), "its indicators"),
        (lambda: cca_rs.CCA().fit(x.assign(__index_level_0__=range(120)), y), "is the index"),
        (lambda: cca_rs.Moments(x.values, y) + cca_rs.Moments(x, y), "different variables"),
    ]:
        with pytest.raises(ValueError, match=words):
            attempt()


def test_an_unused_column_never_stops_a_transform(sets):
    model = cca_rs.CCA().fit(*sets)
    frame = pl.DataFrame(sets[0].to_dict("list")).with_columns(record=pl.struct("a", "b"))
    np.testing.assert_allclose(model.transform(frame), model.transform(sets[0]))


@pytest.mark.parametrize("split", [3, 60])
def test_summaries_match_their_columns_by_name(split, sets):
    x, y = sets[0].assign(dose=pd.Categorical(np.arange(120) % 3)), sets[1]
    classes = np.arange(120) % 2
    here = cca_rs.Moments(x[split:], y[split:], classes=classes[split:])
    there = cca_rs.Moments(x.iloc[:split, ::-1], y.iloc[:split, ::-1], classes=classes[:split])
    np.testing.assert_allclose(
        cca_rs.WithinClassCCA().fit_moments(here + there).x_weights_,
        cca_rs.WithinClassCCA().fit(x, y, classes=classes).x_weights_,
    )
