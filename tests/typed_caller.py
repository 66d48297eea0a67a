"""Checked by mypy and never run. An ignore that is not needed fails, so each proves a rejection."""

from typing import assert_type

import numpy as np

import freewidth as fw

curve = fw.measure("pool.csv", k=10, group="species", metric="cosine", objective="maxsum")
assert_type(curve, fw.Curve)
print(curve.free_seats, fw.measure("pool.csv", 10, group=np.zeros(3), by="island").curves)
assert_type(fw.select("pool.csv", 10, group=["a", "b"], floors={"f": 3}, seats="free"), fw.Selection)

fw.measure("pool.csv", 10, metric="cosin")  # type: ignore[call-overload]
fw.measure("pool.csv", 10, seats=3)  # type: ignore[call-overload]
fw.select("pool.csv", 10, objective="maxmn")  # type: ignore[arg-type]
print(fw.measure("pool.csv", 10, by="island").free_seats)  # type: ignore[attr-defined]
