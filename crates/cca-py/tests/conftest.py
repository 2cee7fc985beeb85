import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[3]


@pytest.fixture
def penguins(root):
    frame = pd.read_csv(root / "examples/data/penguins.csv").dropna()
    return frame, frame.filter(like="bill"), frame[["flipper_length_mm", "body_mass_g"]]


@pytest.fixture
def related():
    def make(rows, *widths):
        random = np.random.default_rng(0)
        shared = random.normal(size=(rows, 2)) * [1.5, 0.7]
        return [shared @ random.normal(size=(2, w)) + random.normal(size=(rows, w)) for w in widths]

    return make


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command in a scratch folder, and returns its output; a refusal is a ValueError."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        done = subprocess.run([os.environ["CCA_COMMAND"], *line.split()], capture_output=True)
        assert done.returncode in (0, 1, 2), done.stderr
        if done.returncode:
            raise ValueError(done.stderr.decode())
        return done.stdout.decode()

    return run


@pytest.fixture
def fit(command):
    """The first correlation that the command finds."""

    def run(arguments):
        report = json.loads(command(f"fit {arguments} --format json"))
        return pytest.approx(report["tables"]["correlations"][0]["correlation"], abs=1e-9)

    return run


@pytest.fixture
def table(related):
    return pd.DataFrame(np.hstack(related(120, 2, 2)), columns=list("abcd"))


@pytest.fixture
def first():
    """The first correlation of a, b with c, d within groups, by NumPy."""

    def by_hand(frame, groups=0):
        values = frame[list("abcd")].astype(float)
        centred = values - values.groupby(np.broadcast_to(groups, len(frame))).transform("mean")
        x, y = (np.linalg.qr(centred[list(names)])[0] for names in ("ab", "cd"))
        return np.linalg.svd(x.T @ y)[1][0]

    return by_hand
