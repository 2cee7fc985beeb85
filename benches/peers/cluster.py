"""Time a Dask fit on one and two worker processes, and count the bytes that a partition sends."""

import pickle
import timeit

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

import cca_rs
import cca_rs.dask

PARTITIONS, ROWS, WIDTH = 40, 100_000, 50


def time_fit(workers: int, rows: int) -> float:
    cluster = LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster):
        shape, chunks = (PARTITIONS * rows, WIDTH), (rows, WIDTH)
        x, y = (da.random.default_rng(seed).normal(size=shape, chunks=chunks) for seed in (0, 1))
        both = da.hstack([x, y]).rechunk((rows, -1)).persist()
        wait(both)
        return min(
            timeit.repeat(
                lambda: cca_rs.dask.fit(cca_rs.CCA(), both[:, :WIDTH], both[:, WIDTH:]),
                number=1,
                repeat=3,
            )
        )


if __name__ == "__main__":
    print(
        f"\n| Dask, {PARTITIONS} partitions of {ROWS:,} × ({WIDTH}+{WIDTH}) | Measured |\n|---|--:|"
    )
    print(f"| one worker | {time_fit(1, ROWS):.2f} s |")
    print(f"| two workers | {time_fit(2, ROWS):.2f} s |")
    print(f"| two workers, 200 rows in each partition | {time_fit(2, 200):.2f} s |")
    part = np.random.default_rng(0).normal(size=(ROWS, 2 * WIDTH))
    sent = len(pickle.dumps(cca_rs.Moments(part[:, :WIDTH], part[:, WIDTH:])))
    print(f"| a partition's summary, of its {part.nbytes / 1e6:.0f} MB | {sent / 1e3:.0f} kB |")
