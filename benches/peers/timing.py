"""What the scripts that time one job share."""

import json
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Outcome = TypeVar("Outcome")


def read_sets(path: str, job: dict[str, Any]) -> list[Array]:
    with open(path, "rb") as source:
        order: Any = "F" if job["form"] == "column_major" else "C"
        rows, dtype = job["rows"], np.float32 if job["form"] == "single" else np.float64
        flat = [np.fromfile(source, count=rows * width) for width in job["widths"]]
    return [values.reshape(rows, -1, order=order).astype(dtype, copy=False) for values in flat]


def classes_of(x: Array) -> Array:
    return np.clip(np.floor(x[:, 0] * 2), -3, 2).astype(int) + 3


def best_of(run: Callable[[], Outcome], budget: float) -> tuple[float, Outcome]:
    """The best of three or more runs in `budget` seconds, or of fewer that take ten."""
    times: list[float] = []
    while sum(times) < 10 and (len(times) < 3 or sum(times) < budget):
        start = time.perf_counter()
        outcome = run()
        times.append(time.perf_counter() - start)
    return min(times), outcome


def print_timing(peer: str, seconds: float, answer: Iterable[float]) -> None:
    print(json.dumps({"peer": peer, "seconds": seconds, "answer": list(map(float, answer))}))
