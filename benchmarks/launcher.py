"""`python launcher.py REPORT COMMAND…` runs a command and writes its seconds and peak bytes to REPORT.

A child's peak memory starts at its parent's, so the benchmark process is too large to be the parent.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    status = subprocess.call(sys.argv[2:])
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with open(sys.argv[1], "w") as report:
        report.write(f"{seconds} {peak}")
    sys.exit(status)
