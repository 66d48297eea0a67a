"""What the figures were measured on."""

import os
import platform
from importlib import metadata
from pathlib import Path

import loky

PACKAGES = ("freewidth", "numba", "numpy", "scipy", "polars", "ortools", "pyversity")
CORES = loky.cpu_count()


def describe_machine() -> str:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    installed = {package.name.lower(): package.version for package in metadata.distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in PACKAGES if name in installed)
    return (
        f"{_processor()}, {CORES} cores, {memory:.0f} GiB, {platform.system()}; load average "
        f"{os.getloadavg()[0]:.1f} at the start. Python {platform.python_version()}, {versions}."
    )


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())
