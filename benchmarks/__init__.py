"""Timings of freewidth, alone and beside its peers. Run `python -m benchmarks --help`."""
