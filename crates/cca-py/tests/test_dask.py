import os
import subprocess
import sys
import time
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import cca_rs
import cca_rs.dask


@pytest.fixture(scope="module", autouse=True)
def cluster():
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, processes=True, **settings) as cluster, Client(cluster):
        yield cluster


def assert_same(found, expected):
    np.testing.assert_allclose(found.correlations_, expected.correlations_, atol=1e-10, rtol=0)
    np.testing.assert_allclose(found.loadings_[1], expected.loadings_[1], atol=1e-10, rtol=0)


def test_a_plain_script_runs_once_without_a_cluster(tmp_path):
    script = tmp_path / "plain.py"
    script.write_text(
        "import dask.array as da, cca_rs, cca_rs.dask\n"
        "x = da.random.default_rng(0).normal(size=(1000, 3), chunks=(50, 3))\n"
        "print(round(cca_rs.dask.fit(cca_rs.CCA(), x, 2 * x[:, :1]).correlations_[0], 6))\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "1.0\n"


def test_arrays_with_empty_single_and_unlike_chunks(related):
    x, y = related(6000, 5, 4)
    x[:, 0] += 1e9
    lazy = da.from_array(x, ((0, 1, 2999, 0, 3000), (2, 3))), da.from_array(y, (700, -1))
    for estimator in cca_rs.CCA, cca_rs.PLS, lambda: cca_rs.RidgeCCA(ridge="cv"):
        assert_same(cca_rs.dask.fit(estimator(), *lazy), estimator().fit(x, y))
    assert_same(cca_rs.dask.fit(cca_rs.MultisetCCA(), lazy), cca_rs.MultisetCCA().fit([x, y]))
    found = cca_rs.dask.analyse(cca_rs.CCA(), *lazy, split_half=5)
    expected = cca_rs.analyse(cca_rs.CCA(), x, y, split_half=5)
    for name in "held_out_correlations", "weight_similarity":
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-10)
    scores = cca_rs.dask.transform(found.estimator, lazy[1], 1)
    np.testing.assert_allclose(scores.compute(), found.estimator.transform(x, y)[1], atol=1e-12)


def test_frames_with_covariates_weights_and_classes(penguins):
    frame, x, y = penguins
    lazy, other = dd.from_pandas(frame, npartitions=7), dd.from_pandas(y, npartitions=3)

    def rows(table):
        return {
            "covariates": table.island,
            "sample_weight": table.year - 2007,
            "classes": table.species,
        }

    found = cca_rs.dask.fit(cca_rs.WithinClassCCA(), lazy[list(x)], other, **rows(lazy))
    assert_same(found, cca_rs.WithinClassCCA().fit(x, y, **rows(frame)))
    scores = cca_rs.dask.transform(found, lazy, covariates=lazy).compute()
    assert list(scores) == ["x_1", "x_2"] and scores.index.equals(frame.index)
    np.testing.assert_allclose(scores, found.transform(x, covariates=frame))


def test_rows_are_never_mispaired(related):
    x, y = (dd.from_pandas(pd.DataFrame(each), npartitions=4) for each in related(100, 2, 2))
    for other in y.sample(frac=1.0), y.clear_divisions().repartition(npartitions=2), y[y[0] > 0]:
        with pytest.raises(ValueError, match="partitions"):
            cca_rs.dask.fit(cca_rs.CCA(), x, other)
    with pytest.raises(ValueError, match="needs the rows"):
        cca_rs.dask.fit(cca_rs.KernelCCA(), x, y)


def test_a_worker_dies_midway(related, tmp_path):
    x, y = related(8000, 5, 4)

    def load(block, block_id=None):
        time.sleep(0.02)
        if block_id[0] == 20 and not Path(tmp_path, "died").exists():
            Path(tmp_path, "died").touch()
            os.kill(os.getpid(), 9)
        return block

    lazy = da.from_array(x, (200, -1)).map_blocks(load, meta=x[:0])
    found = cca_rs.dask.fit(cca_rs.CCA(), lazy, da.from_array(y, (200, -1)))
    assert (tmp_path / "died").exists()
    assert_same(found, cca_rs.CCA().fit(x, y))


@pytest.mark.parametrize("shuffle", ["disk", "p2p"])
def test_sets_cut_from_one_merged_frame_keep_their_rows(shuffle, related, first):
    table = pd.DataFrame(np.hstack(related(6000, 2, 2)), columns=list("abcd"))
    scheduler = {"scheduler": "threads"} if shuffle == "disk" else {}
    with dask.config.set({"dataframe.shuffle.method": shuffle} | scheduler):
        left, right = (
            dd.from_pandas(table[list(n)].reset_index(), npartitions=6) for n in ("ab", "cd")
        )
        both = left.merge(right, on="index")
        x, y = both[["a", "b"]], both[["c", "d"]]
        model = cca_rs.dask.fit(cca_rs.CCA(), x, y, sample_weight=both.a * 0 + 1)
        assert model.correlations_[0] == pytest.approx(first(table))
        scored = both.assign(score=cca_rs.dask.transform(model, x)["x_1"]).compute()
        np.testing.assert_allclose(scored.score, model.transform(scored)[:, 0], atol=1e-12)
        keyed = dd.from_pandas(table.assign(k=table.index % 50), npartitions=3)
        apart = (keyed[[*names, "k"]].set_index("k") for names in ("ab", "cd"))
        with pytest.raises(ValueError, match="separate merges|do not line up"):
            cca_rs.dask.fit(cca_rs.CCA(), *apart)
        with pytest.raises(ValueError, match="cca_rs.dask"):
            cca_rs.CCA().fit(x.to_dask_array(True), y.to_dask_array(True))
        with pytest.raises(ValueError, match="separate merges"):
            cca_rs.dask.fit(cca_rs.CCA(), x.to_dask_array(True), y.to_dask_array(True))


def test_frames_and_series_from_the_same_files(table, first, tmp_path):
    whole = dd.from_pandas(table.assign(w=1.0), npartitions=12)
    whole.to_parquet(tmp_path / "parts")
    whole.to_csv(tmp_path / "part*.csv", index=False)
    for frame in dd.read_parquet(tmp_path / "parts"), dd.read_csv(tmp_path / "part*.csv"):
        x = frame[["a", "b"]]
        model = cca_rs.dask.fit(cca_rs.CCA(), x, frame[["c", "d"]], sample_weight=frame.w)
        assert model.correlations_[0] == pytest.approx(first(table))
        scored = frame.assign(score=cca_rs.dask.transform(model, x)["x_1"]).compute()
        np.testing.assert_allclose(scored.score, model.transform(scored)[:, 0], atol=1e-12)


def test_a_level_that_fills_a_partition_is_kept(table, first):
    site = np.repeat(["p", "q", "r"], 40)
    table += 3 * (site == "q")[:, None]
    x, y, z = (
        da.from_array(np.asarray(each), 40) for each in (table[["a", "b"]], table[["c", "d"]], site)
    )
    text = dd.from_pandas(pd.Series(site, name="site"), npartitions=3)
    for covariates in z, text, text.astype("category"):
        model = cca_rs.dask.fit(cca_rs.CCA(), x, y, covariates=covariates)
        assert model.correlations_[0] == pytest.approx(first(table, site))
