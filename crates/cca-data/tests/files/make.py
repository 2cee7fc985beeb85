"""Write one small table in each binary format, with the libraries that users write them with."""

import datetime
import decimal
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
from pyarrow import feather, parquet

here = Path(__file__).parent
a, b = [1, 2, 3, 4, 5], [2, 1, 4, 3, None]
kinds = [pa.int8(), pa.uint16(), pa.uint64(), pa.float32()]
table = pa.table(
    {f"a_{kind}": pa.array(a, kind) for kind in kinds}
    | {
        "a_half": np.array(a, np.float16),
        "a_decimal": [decimal.Decimal(f"{value}.50") for value in a],
        "b": b,
        "site": pa.array(list("nsnse")).dictionary_encode(),
        "day": [datetime.date(2026, 1, value) for value in a],
        "moment": [datetime.datetime(2026, 1, value, tzinfo=datetime.UTC) for value in a],
        "nested": [{"list": [value]} for value in a],
        "bytes": [b"\xff"] * 5,
        "nothing": [None] * 5,
    }
)
parquet.write_table(table, here / "table.parquet", row_group_size=2, write_statistics=False)
feather.write_feather(table, here / "table.arrow", chunksize=3)
(here / "parts").mkdir(exist_ok=True)
parquet.write_table(table.select(["a_int8", "b"])[:2], here / "parts/part-2.parquet")
parquet.write_table(table.select(["b", "a_int8"])[2:], here / "parts/part-10.parquet")

values = np.array([a, b], dtype=float).T
np.save(here / "rows.npy", np.ascontiguousarray(values, ">f4"))
np.save(here / "columns.npy", np.asfortranarray(values[:4], np.int16))
for kind in "f2", "f4":
    np.save(here / f"coded-{kind}.npy", np.nan_to_num(values, nan=-999.9).astype(kind))

book = openpyxl.Workbook()
sheet = book.create_sheet("Data")
sheet["B1"] = "A title"
for row in [
    [],
    ["a", "b", "day"],
    *zip(a, [*b[:4], "#N/A"], table["day"].to_pylist(), strict=True),
]:
    sheet.append([None, *row])
sheet = book.create_sheet("Faulty")
for row in ["a", "b"], [1, 2], [2, 3], [3, "#DIV/0!"]:
    sheet.append(row)
sheet = book.create_sheet("Mixed")
for row in ["a", "b"], [1.125, "0,5"], [2.375, "1.500"], [3.625, "0,25"]:
    sheet.append(row)
for name, first in ("Noted", 3.735), ("Stray", "3.735"):
    sheet = book.create_sheet(name)
    for row in ["a", "b", "note"], [first, 1, 0.5], [1.265, 2, "1,5"], [-999.9, 3, "ok"]:
        sheet.append(row)
sheet = book.create_sheet("Pasted")
for row in ["a", "b"], ["1.500", "0,5"], ["950", "1,5"], ["-999,9", "2"]:
    sheet.append(row)
book.save(here / "table.xlsx")
