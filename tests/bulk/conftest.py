from functools import partial

import numpy as np
import polars as pl
import pytest

from freewidth.bulk.dispatch import run_all
from freewidth.bulk.pacing import Pacing


@pytest.fixture(scope="session")
def table():
    """40 pools of uneven size, with their rows shuffled together."""
    random = np.random.default_rng(0)
    sites = random.permutation(np.repeat(np.arange(40), random.integers(12, 30, 40)))
    return pl.DataFrame(
        {
            "site": [f"s{site:02}" for site in sites],
            "x": random.normal(size=len(sites)),
            "y": random.normal(size=len(sites)),
            "team": random.choice(list("abc"), len(sites), p=[0.5, 0.3, 0.2]),
        }
    )


@pytest.fixture
def paced(monkeypatch):
    """Has `fw.measure` pass a pacing of the test's own."""

    def pace(**waits):
        for module in ("batch", "resample"):
            monkeypatch.setattr(f"freewidth.bulk.{module}.run_all", partial(run_all, pacing=Pacing(**waits)))

    return pace
