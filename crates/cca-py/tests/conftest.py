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
