"""The command believes what the files of pandas, pyarrow and spreadsheets say of themselves."""

import datetime
import decimal
import io
import os
import uuid
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from openpyxl.chart import BarChart
from pyarrow import feather, parquet

XY = "--x a,b --y c,d"
WRITERS = pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather])


@WRITERS
def test_an_index_labels_the_rows(write, table, fit, first):
    def pair(x, y, more=""):
        write(pa.Table.from_pandas(x[["a", "b"]]), "x")
        write(pa.Table.from_pandas(y[["c", "d"]]), "y")
        return fit(f"x y {more}")

    timed = table.set_index(pd.Index(np.arange(120) / 8, name="time"))
    nested = table.set_index([np.arange(120) // 2, np.arange(120) % 2])
    for frame in table, timed, nested, table.rename_axis("step"):
        assert pair(frame, frame) == first(table)
        for x, y in (frame, frame.sort_values("c")), (frame.iloc[1:], frame.iloc[:-1]):
            with pytest.raises(ValueError, match="not in the same order"):
                pair(x, y)
    assert pair(table, table.sort_values("c"), "--id row") == first(table)
    assert pair(timed, timed.sort_values("c"), "--id time") == first(table)
    write(pa.Table.from_pandas(table[["a", "b"]]), "x")
    for label in None, "id":
        table[["c", "d"]].set_index(np.arange(1, 121)).to_csv("y.csv", index_label=label)
        assert fit("x y.csv") == first(table)


def test_an_index_of_several_columns_or_of_fractions_is_checked_in_text(table, fit, first):
    rows = np.arange(120)
    for index in {"firm": rows // 3, "year": rows % 3}, {"time": rows / 8}:
        frame = table.assign(**index).set_index(list(index))
        frame[["a", "b"]].to_csv("x.csv")
        frame[["c", "d"]].to_csv("y.csv")
        assert fit("x.csv y.csv") == first(table)
        frame[["c", "d"]].iloc[rows ^ 1].to_csv("y.csv")
        with pytest.raises(ValueError, match="not in the same order"):
            fit(f"x.csv y.csv {XY}")


@WRITERS
def test_a_category_of_numbers_is_no_slope(write, table, fit, first):
    site = np.arange(120) % 3
    table = (table + 3 * (site == 1)[:, None]).assign(site=pd.Categorical(site))
    write(pa.Table.from_pandas(table), "t")
    assert fit(f"t {XY} --covariates site") == first(table, site)


@WRITERS
def test_an_unused_column_never_stops_a_run(write, table, command, fit, first):
    ids = [uuid.UUID(int=row << 100, version=4) for row in range(120)]
    months = pd.period_range("2020-01", periods=3, freq="M")[np.arange(120) % 3]
    bins = pd.arrays.IntervalArray.from_arrays(np.arange(120) % 3, np.arange(120) % 3 + 1)
    whole = pa.Table.from_pandas(table.assign(month=months, bin=bins))
    more = {
        "big": pa.array([decimal.Decimal(1)] * 120, pa.decimal256(50, 2)),
        "took": pa.array(range(120), pa.duration("s")),
        "map": pa.array([[("k", 1)]] * 120, pa.map_(pa.string(), pa.int8())),
        "uuid": pa.array([each.bytes for each in ids], pa.binary(16)),
    }
    # The oldest pyarrow that is tested cannot write the newer types.
    if hasattr(pa, "uuid"):
        more["uuid"] = more["uuid"].cast(pa.uuid())
        more["short"] = pa.array(["x"] * 120, pa.string_view())
        more["views"] = pa.array([[1]] * 120, pa.list_view(pa.int8()))
    if write is feather.write_feather:
        more["runs"] = pa.RunEndEncodedArray.from_arrays([60, 120], ["p", "q"])
        more["span"] = pa.array([(1, 2, 3)] * 120, pa.month_day_nano_interval())
    for name, column in more.items():
        whole = whole.add_column(0, name, column)
    write(whole, "t")
    assert fit(f"t {XY} --drop-na any") == first(table)
    for name in "month", "bin":
        assert fit(f"t {XY} --covariates {name}") == first(table, np.arange(120) % 3)
    scores = pd.read_csv(io.StringIO(command(f"fit t {XY} --scores - -o /dev/null")))
    assert list(scores.uuid) == list(map(str, ids))
    with pytest.raises(ValueError, match="neither numbers nor labels"):
        fit(f"t {XY} --groups map")


def test_a_folder_is_read_whole_and_in_natural_order(table, fit, first):
    os.mkdir("x")
    for part, name in enumerate(["1-january.parquet", "2-may.parquet.gzip", "10_0"]):
        rows = table[["a", "b"]][40 * part : 40 * part + 40]
        rows.assign(note=[None, "text", "text"][part]).to_parquet(f"x/{name}", index=False)
    for name in "_SUCCESS", ".hidden.crc", "README.md":
        Path("x", name).write_text("no data")
    table[["c", "d"]].to_csv("y.csv", index=False)
    assert fit(f"x y.csv {XY} --scores s.csv") == first(table)
    for name in "3.parquet", "4_0", "more.csv":
        Path("x", name).write_text("a,b\n1,2\n")
        with pytest.raises(ValueError, match=f"{name} is no Parquet file"):
            fit(f"x y.csv {XY}")
        Path("x", name).unlink()
    table[["a"]].to_parquet("x/11.parquet")
    with pytest.raises(ValueError, match='11.parquet lacks column "b"'):
        fit("x --x a --y b")


def test_the_keys_of_folders_are_columns(table, fit, first):
    site = np.array(["a/b", "north", None])[np.arange(120) % 3]
    table.assign(site=site, year=2020).to_parquet("t", partition_cols=["year", "site"])
    known = table[pd.notna(site)]
    assert fit(f"t {XY} --covariates site") == first(known, site[known.index])
    table[["c", "d"]].to_csv("y.csv", index=False)
    with pytest.raises(ValueError, match='partitioned by "site"'):
        fit("t y.csv --x a,b --y y.c,y.d")
    os.mkdir("t/_delta_log")
    for folder in "t", "t/year=2020":
        with pytest.raises(ValueError, match="Delta Lake"):
            fit(f"{folder} {XY}")


def test_a_workbook_s_totals_and_charts_are_no_data(table, fit, first):
    with xlsxwriter.Workbook("t.xlsx") as book:
        columns = [{"header": name, "total_function": "max", "total_value": 9} for name in table]
        options = {"data": table.to_numpy(), "total_row": True, "columns": columns}
        book.add_worksheet().add_table(2, 1, 123, 4, options)
    assert fit(f"t.xlsx {XY}") == first(table)
    book = openpyxl.load_workbook("t.xlsx")
    book.create_chartsheet("Chart", 0).add_chart(BarChart())
    book.save("t.xlsx")
    assert fit(f"t.xlsx {XY}") == first(table)


def test_merged_cells_hold_their_value_but_a_title_stays_one(table, fit, first):
    site = np.arange(120) // 40
    table.set_index([pd.Index(site, name="site"), table.index]).to_excel("t.xlsx", startrow=1)
    book = openpyxl.load_workbook("t.xlsx")
    book.active["A1"] = "A title"
    book.active.merge_cells("A1:F1")
    book.active["A123"] = 2026
    book.active.merge_cells("A123:F123")
    book.save("t.xlsx")
    assert fit(f"t.xlsx {XY} --covariates site --categorical site") == first(table, site)


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_formulas_without_values_are_refused_where_they_are_used(engine, table, fit, first):
    table.assign(e="=1+1").to_excel("t.xlsx", index=False, engine=engine)
    assert fit(f"t.xlsx {XY}") == first(table)
    for roles in "--x a,e --y c", f"{XY} --groups e":
        with pytest.raises(ValueError, match='row 2, column "e": this formula has no stored value'):
            fit(f"t.xlsx {roles}")


def test_times_keep_their_milliseconds_and_join_across_formats(table, fit, first):
    start = datetime.datetime(2026, 1, 1)
    table["time"] = [start + datetime.timedelta(milliseconds=20 * row) for row in range(120)]
    table[["time", "a", "b"]].to_excel("x.xlsx", index=False)
    table[["time", "c", "d"]][::-1].to_parquet("y.parquet", index=False)
    assert fit("x.xlsx y.parquet --id time") == first(table)


def test_a_small_workbook_of_endless_text_is_refused(fit):
    with xlsxwriter.Workbook("t.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["x" * 32_000] * 9000)
    with pytest.raises(ValueError, match="bytes of text in a workbook"):
        fit(f"t.xlsx {XY}")
