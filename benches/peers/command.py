"""Time the command on one job, and what a peer's script spends before its own work begins.

Arguments: the data file, the job as JSON, and the cca binary. Each set goes into a .npy file.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from timing import Array, best_of, classes_of, print_timing, read_sets

JOB: dict[str, Any] = json.loads(sys.argv[2])
CCA = sys.argv[3]

OPTIONS = {
    "classical": "",
    "imputed": "--impute mean",
    "partial": "--covariates extra.v1:extra.v5 --weights extra.v6",
    "pca": "--pca 20",
    "cross_validation": "--cv 5 --repeats 1",
    "split_half": "--split-half 100",
    "permutation": "--permutations 1000",
    "bootstrap": "--bootstrap 1000",
    "ridge": "--ridge 1",
    "analytic_ridge": "--ridge auto",
    "tuning": "--ridge cv --components 1",
    "pls": "--method pls",
    "kernel": "--method kernel --kernel-gamma 0.05 --ridge 0.01 --components 3",
    "tuned_kernel": "--method kernel --kernel-gamma 0.05 --components 1",
    "low_rank_kernel": "--method kernel --kernel-gamma 0.05 --ridge 0.01 --landmarks 500",
    "maxvar": "--criterion maxvar",
    "sumcor": "",
    "sparse": "--method sparse --sparsity 0.3 --components 3",
    "tuned_sparse": "--method sparse --components 1",
    "tensor": "--method tensor --components 1",
    "within_class": "--method within-class --components 1 --class extra.v1",
    "discriminant": "--method discriminant --components 1 --class extra.v1",
    "text": "--ridge 1",
    "markdown": "--ridge 1 --format markdown",
    "json": "--ridge 1 --format json",
    "html": "--ridge 1 --format html",
}

# These give no in-sample correlations, or tune on another grid than the other interfaces.
OTHER_ANSWERS = {
    *("cross_validation", "split_half", "permutation", "bootstrap", "transform", "predict"),
    *("tuning", "tuned_kernel", "text", "markdown", "json", "html"),
}

SCRIPT = "import sys, numpy, cca_zoo.linear; [numpy.load(path) for path in sys.argv[1:]]"


def run(*command: Any) -> str:
    return subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, check=True
    ).stdout.decode()


def saved(folder: Path, sets: dict[str, Array]) -> list[Path]:
    for name, values in sets.items():
        np.save(folder / name, values)
    return [folder / f"{name}.npy" for name in sets]


def arguments(folder: Path, sets: list[Array]) -> tuple[list[Path], list[Any]]:
    """The files that the job reads, and the command."""
    task, named = JOB["task"], {f"s{index}": values for index, values in enumerate(sets)}
    if task in ("transform", "predict"):
        head = saved(folder, {name: values[:1000] for name, values in named.items()})
        run(CCA, "fit", *head, "--save", folder / "model")
        files = saved(folder, {"s0": sets[0]})
        source = ["--from", "s0"] if task == "predict" else []
        return files, [CCA, task, folder / "model", *files, *source, "-o", "/dev/null"]
    if task == "partial":
        weights = 1.0 + np.arange(JOB["rows"]) % 3
        named = {"extra": np.c_[sets[0][:, :5], weights]} | named | {"s0": sets[0][:, 5:]}
    elif "--class" in OPTIONS[task]:
        named["extra"] = classes_of(sets[0])
    files, options = saved(folder, named), OPTIONS[task].split()
    return files, [CCA, "fit", *files, *options, *([] if "--cv" in options else ["--cv", "0"])]


def answer(command: list[Any]) -> list[float]:
    """The in-sample correlations, for the jobs whose answer they are."""
    if JOB["task"] in OTHER_ANSWERS:
        return []
    rows = json.loads(run(*command, "--format", "json"))["tables"]["correlations"]
    return [row["correlation"] for row in rows]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=Path(sys.argv[1]).parent) as folder:
        files, command = arguments(Path(folder), read_sets(sys.argv[1], JOB))
        print_timing("cca", best_of(lambda: run(*command), JOB["budget"] / 4)[0], answer(command))
        if JOB["peers"]:
            script = [sys.executable, "-c", SCRIPT, *files]
            print_timing("script", best_of(lambda: run(*script), 0)[0], [])
