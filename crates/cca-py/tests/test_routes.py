"""One table gives the same fit, and the same scores on the same rows, by every route."""

import io
import json
import os

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather

import cca_rs
import cca_rs.dask

pytestmark = pytest.mark.filterwarnings("ignore::cca_rs.CCAWarning")

X, Y, COVARIATES = ["a", "b", "dose"], ["c", "d"], ["site", "smoker"]
CATEGORIES = {"dose": [5, 10, 20], "smoker": [False, True]}


def make_table(random):
    rows = int(random.integers(90, 200))
    table = pd.DataFrame(
        random.normal(size=(rows, 1)) + random.normal(size=(rows, 4)), columns=list("abcd")
    )
    for name, levels in (CATEGORIES | {"site": ["east", "north", "west"]}).items():
        codes = random.integers(len(levels), size=rows)
        table[list("abcd")] += random.normal(size=(len(levels), 4))[codes]
        table[name] = pd.Categorical.from_codes(codes, levels)
    table = table.mask(random.random(table.shape) < 0.02)
    table["site"] = table.site.astype(object)
    table.index = pd.Index([f"s{row}" for row in random.permutation(rows)], name="subject")
    # Sorted, each part lacks some levels.
    return table.sort_values("site")[random.permutation(table.columns)]


def write_parts(table, folder, random):
    os.mkdir(folder)
    for number, rows in enumerate(np.array_split(np.arange(len(table)), 12)):
        table.iloc[rows][random.permutation(table.columns)].to_parquet(f"{folder}/p{number}.pq")


def files(table, random):
    """The command's arguments for each way to save the table."""
    # pyarrow writes no dictionary of truth values to Parquet.
    stored = table.assign(smoker=table.smoker.astype("boolean"))
    for name in "t.csv", "t.csv.gz", "t.zip":
        table.to_csv(name)
    table.to_csv("commas.csv", sep=";", decimal=",", float_format="%.17g")
    table.astype(object).to_excel("t.xlsx")
    stored.to_parquet("t.parquet")
    stored.to_parquet("keyed", partition_cols=["site"])
    write_parts(stored, "parts", random)
    arrow = pa.Table.from_pandas(stored)
    feather.write_feather(arrow, "t.arrow", chunksize=50)
    with pa.ipc.new_stream("t.stream", arrow.schema) as writer:
        writer.write_table(arrow)
    table[X].T.to_csv("turned.csv")
    stored.drop(columns=X).sample(frac=1, random_state=0).to_parquet("rest.parquet")
    for name in "t.parquet", "parts", "t.arrow", "t.stream":
        yield name, "--categorical smoker"
    texts = ["t.csv", "t.csv.gz", "t.zip", "commas.csv", "t.xlsx", "keyed"]
    for name in *texts, "turned.csv rest.parquet --transpose=turned.csv --id subject":
        yield name, "--categorical smoker,dose"


def frames(table):
    """A way to choose columns from each library's form of the table."""
    yield lambda names: table[names]
    arrow = pa.Table.from_pandas(table)
    yield arrow.select
    as_text = {name: table[name].astype(str) for name in CATEGORIES}
    polars = pl.DataFrame(table.assign(**as_text).to_dict("list"))
    yield polars.cast(dict.fromkeys(CATEGORIES, pl.Categorical)).select


@pytest.mark.parametrize("seed", range(4))
def test_every_route_gives_the_same_fit_and_scores(seed, command):
    random = np.random.default_rng(seed)
    table = make_table(random)
    complete = table.dropna()
    # A ridge makes the fit depend on the levels' reference, too.
    ridge = [0.0, 0.5][seed % 2]
    model = cca_rs.RidgeCCA(2, ridge=ridge)
    model.fit(complete[X], complete[Y], covariates=complete[COVARIATES]).save("python.cca")
    scores = model.transform(complete, covariates=complete)
    if not ridge:
        design = pd.get_dummies(complete[COVARIATES]).to_numpy(float)
        sets = (
            pd.get_dummies(complete[names], drop_first=True).to_numpy(float) for names in (X, Y)
        )
        x, y = (np.linalg.qr(each - design @ np.linalg.pinv(design) @ each)[0] for each in sets)
        np.testing.assert_allclose(model.correlations_, np.linalg.svd(x.T @ y)[1], atol=1e-12)

    def assert_same(correlations, names, found, route):
        assert list(names) == list(model.feature_names_in_), route
        np.testing.assert_allclose(correlations, model.correlations_, atol=1e-11, err_msg=route)
        np.testing.assert_allclose(found, scores, atol=1e-10, err_msg=route)

    def by_subject(text):
        found = pd.read_csv(io.StringIO(text), index_col=0)
        assert len(found) == len(table)
        return found.loc[complete.index, ["x_1", "x_2"]]

    roles = f"--x {','.join(X)} --y {','.join(Y)} --covariates {','.join(COVARIATES)}"
    for file, declared in files(table, random):
        outputs = "--scores - --save command.cca -o report.json"
        found = command(f"fit {file} {roles} {declared} --ridge {ridge} --components 2 {outputs}")
        with open("report.json") as report:
            assert json.load(report)["rows_used"] == len(complete), file
        saved = cca_rs.load("command.cca")
        assert_same(saved.correlations_, saved.feature_names_in_, by_subject(found), file)
        again = by_subject(command(f"transform python.cca {file}"))
        np.testing.assert_allclose(again, scores, atol=1e-10, err_msg=file)

    everything = list(table)
    for number, choose in enumerate(frames(complete)):
        own = cca_rs.RidgeCCA(2, ridge=ridge).fit(
            choose(X), choose(Y), covariates=choose(COVARIATES)
        )
        for each in own, saved:
            found = each.transform(choose(everything), covariates=choose(everything))
            assert_same(each.correlations_, each.feature_names_in_, found, f"frame {number}")

    for lazy in (
        dd.from_pandas(complete, npartitions=5, sort=False),
        dd.read_parquet("parts").dropna(),
    ):
        lazy = lazy.astype(dict.fromkeys(CATEGORIES, "category"))
        own = cca_rs.RidgeCCA(2, ridge=ridge)
        cca_rs.dask.fit(own, lazy[X], lazy[Y], covariates=lazy[COVARIATES])
        found = cca_rs.dask.transform(own, lazy, covariates=lazy).compute().loc[complete.index]
        assert_same(own.correlations_, own.feature_names_in_, found, "Dask")

    # An array has no names, labels or categories.
    np.save("t.npy", table[list("abcd")].to_numpy())
    bare = [
        command(f"fit {line} --scores - -o /dev/null")
        for line in ("t.npy --x v1,v2 --y v3,v4", "t.csv --x a,b --y c,d")
    ]
    np.testing.assert_allclose(*(pd.read_csv(io.StringIO(text)).x_1 for text in bare), atol=1e-10)
