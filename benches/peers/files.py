"""Time whole processes on files, and measure their peak memory.

Arguments: the cca binary, and a folder with 7 GB of room.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

PEER = """
import json, sys, time
import numpy as np, polars as pl
from statsmodels.multivariate.cancorr import CanCorr
path, start = sys.argv[1], time.perf_counter()
if path.endswith("npy"):
    x, y = np.hsplit(np.load(path), 2)
    reading = time.perf_counter() - start
else:
    comma = {"separator": ";", "decimal_comma": True} if "comma" in path else {}
    readers = {"parquet": pl.read_parquet, "arrow": pl.read_ipc, "xlsx": pl.read_excel}
    frame = readers.get(path.rpartition(".")[2], pl.read_csv)(path, **comma)
    reading = time.perf_counter() - start
    x, y = (frame.select(f"^{name}.*$").to_numpy() for name in "xy")
model = CanCorr(y, x)
model.corr_test()
print(json.dumps([reading, *model.cancorr]))
"""

# A child inherits its parent's peak memory, so a small process in between does the measuring.
WATCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


class Run(NamedTuple):
    seconds: float
    mebibytes: float
    output: str


def measure(*command: Any, runs: int = 3) -> Run:
    """The best time and the highest peak."""
    unpinned = ["env", "-u", "OPENBLAS_CORETYPE", "-u", "OPENBLAS_L2_SIZE"]
    watched = [*unpinned, sys.executable, "-S", "-c", WATCHER, *map(str, command)]
    done = [
        subprocess.run(watched, capture_output=True, text=True, check=True) for _ in range(runs)
    ]
    figures = np.array([each.stderr.split()[-2:] for each in done], dtype=float)
    return Run(figures[:, 0].min(), figures[:, 1].max() / 1024, done[0].stdout)


def table(rows: int, width: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    shared = random.normal(size=(rows, 2)) @ random.normal(size=(2, 2 * width))
    values = (0.3 * shared + random.normal(size=shared.shape)).round(5)
    return pl.DataFrame(values, [f"{name}{j}" for name in "xy" for j in range(width)], orient="row")


def row(job: str, ours: Run, remark: str = "|") -> None:
    print(f"| {job} | {ours.seconds:.3f} s | {ours.mebibytes:.0f} MiB | {remark} |", flush=True)


def beside_peer(cca: list[Any], job: str, path: Path, target: int) -> None:
    ours, peer = measure(*cca, path), measure(sys.executable, "-c", PEER, path)
    report = json.loads(measure(*cca, path, "--format", "json", runs=1).output)
    found = [each["correlation"] for each in report["tables"]["correlations"]]
    reading, *expected = json.loads(peer.output)
    np.testing.assert_allclose(found, expected, atol=1e-9)
    ratio = peer.seconds / ours.seconds
    missed = ", **missed**" if ratio < target or ours.mebibytes > 250 else ""
    times = f"{peer.seconds:.2f} s ({reading:.2f} s), {peer.mebibytes:.0f} MiB"
    row(job, ours, f"{times} | {ratio:.1f}× ({target}×{missed})")


def long_files(cca: list[Any], folder: Path) -> None:
    frame = table(1_000_000, 20)
    frame.write_csv(csv := folder / "long.csv")
    beside_peer(cca, f"CSV, 1,000,000 × (20+20), {csv.stat().st_size / 1e6:.0f} MB", csv, 5)
    row("the same, with the HTML page", measure(*cca, csv, "--html", folder / "page.html"))
    row("the same, with scores as CSV", measure(*cca, csv, "--scores", folder / "scores.csv"))
    row("the same, with the analytic ridge", measure(*cca, csv, "--ridge", "auto"))
    with open(longer := folder / "longer.csv", "wb") as file:
        for part in range(10):
            frame.write_csv(file, include_header=part == 0)
    row("CSV, ten times the rows", measure(*cca, longer, runs=2))
    paged = measure(*cca, longer, "--html", folder / "page.html", runs=1)
    row("the same, with the HTML page", paged)
    longer.unlink()
    frame.write_parquet(parquet := folder / "long.parquet")
    beside_peer(cca, "Parquet, 1,000,000 × (20+20)", parquet, 8)
    pl.concat([frame.lazy()] * 10).sink_parquet(longer := folder / "longer.parquet")
    row("Parquet, ten times the rows", measure(*cca, longer, runs=2))
    longer.unlink()


def other_readers(cca: list[Any], folder: Path) -> None:
    frame = table(100_000, 20)
    frame.write_ipc(folder / "t.arrow")
    frame.write_csv(folder / "t.csv.gz", compression="gzip")
    frame.write_csv(folder / "comma.csv", separator=";", decimal_comma=True)
    frame.write_csv(folder / "quoted.csv", quote_style="always")
    frame.write_excel(folder / "t.xlsx")
    for name in "t.arrow", "t.csv.gz", "comma.csv", "quoted.csv", "t.xlsx":
        beside_peer(cca, f"{name}, 100,000 × (20+20)", folder / name, 2)
    for order in "C", "F":
        np.save(path := folder / "t.npy", np.asarray(frame, order=order))
        by_number = [*cca[:2], "--x", "v1:v20", "--y", "v21:v40"]
        beside_peer(by_number, f"t.npy in {order} order, 100,000 × (20+20)", path, 2)
    frame.head(333).select("x0", "x1", "y0", "y1").write_csv(folder / "tiny.csv")
    beside_peer(cca, "CSV, 333 × (2+2)", folder / "tiny.csv", 2)


def growth(cca: list[Any], folder: Path) -> None:
    for width in 25_000, 250_000:
        table(200, width).write_csv(wide := folder / "wide.csv")
        row(
            f"CSV, 200 × {2 * width:,}, ridge",
            measure(*cca, wide, "--ridge", "1", "--cv", "0", runs=2),
        )
    for rows in 50_000, 200_000:
        table(rows, 10).write_parquet(path := folder / "kernel.parquet")
        options = "--method", "kernel", "--ridge", "0.01", "--landmarks", "500", "--cv", "0"
        row(
            f"low-rank kernel, {rows:,} × (10+10), 500 landmarks",
            measure(*cca, path, *options, runs=2),
        )
    table(100_000, 10).write_parquet(path)
    tuned = measure(*cca, path, "--method", "kernel", runs=1)
    row("kernel, tuned and cross-validated, 100,000 × (10+10)", tuned)


if __name__ == "__main__":
    scratch = Path(tempfile.mkdtemp(dir=sys.argv[2]))
    print("\n| Whole process | Time | Peak memory | Peer (its reading) | Ratio (target) |")
    print("|---|--:|--:|--:|--:|")
    try:
        for part in long_files, other_readers, growth:
            part([sys.argv[1], "fit", "--x", "x*", "--y", "y*"], scratch)
    finally:
        shutil.rmtree(scratch)
