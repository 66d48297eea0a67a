import subprocess
import sys
from pathlib import Path

import pytest

PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
COMPILED = ("maxmin", "maxsum", "kmedoids", "kcenter")
WARM_UP = """
import sys, numpy, freewidth
for size in (60, 6000):  # with a matrix of distances and without
    points = numpy.random.default_rng(0).normal(size=(size, 3))
    freewidth.measure(points, 6, group=points[:, 0] > 1, objective=sys.argv[1], time_limit=1)
"""


def pytest_sessionstart(session):
    """Fill Numba's cache before parallel workers start, so that they do not each compile the engines."""
    if session.config.getoption("numprocesses", None):
        compiling = [subprocess.Popen([sys.executable, "-c", WARM_UP, name]) for name in COMPILED]
        for process in compiling:
            process.wait()


@pytest.fixture(scope="session")
def public_data():
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return PUBLIC_DATA
