"""max-div, which needs a newer Python than we do and so gets an environment of its own from uv."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.hardware import CORES
from benchmarks.pools import Case, Loaded
from benchmarks.timing import run_command

RELEASE = "0.21.8"
PYTHON = "3.12"


def max_div_runs(
    case: Case, loaded: Loaded, floors: np.ndarray, budgets: Sequence[float]
) -> list[tuple[list[int], float]]:
    """The rows and the wall seconds under each budget."""
    points, groups = loaded
    with tempfile.TemporaryDirectory() as folder:
        task = Path(folder, "task.npz")
        np.savez(
            task, points=points, groups=groups, floors=floors, budgets=budgets, cores=CORES, **case.options
        )
        uv = ["uv", "run", "--no-project", "--python", _python(), "--with", f"max-div=={RELEASE}"]
        # -P keeps this folder off the path, where this very module would hide the package.
        usage = run_command([*uv, "python", "-P", Path(__file__).with_name("max_div_worker.py"), task])
    return [(run["rows"], run["seconds"]) for run in json.loads(usage.stdout.splitlines()[-1])]


def _python() -> str:
    """uv finds or fetches an interpreter by itself, but does not see pyenv's unselected ones."""
    if shutil.which("pyenv"):
        found = subprocess.run(["pyenv", "prefix", PYTHON], capture_output=True, text=True)
        if found.returncode == 0:
            return str(Path(found.stdout.strip(), "bin", "python"))
    return PYTHON
