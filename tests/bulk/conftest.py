import numpy as np
import polars as pl
import pytest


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
def eager_workers(monkeypatch):
    """Start the worker processes however little work there is."""
    monkeypatch.setattr("freewidth.bulk.dispatch.WORTH_STARTING_SECONDS", -np.inf)
    monkeypatch.setattr("freewidth.bulk.dispatch.POLL_SECONDS", 0.001)
