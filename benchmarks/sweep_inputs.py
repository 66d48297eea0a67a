"""One made-up table, in every form that the sweep reads."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist

from benchmarks.pools import uneven_groups

FEATURES = [f"x{column}" for column in range(6)]
FINGERPRINT_BITS = 128
SITES = 4


class Inputs:
    """Each file is written when it is first asked for."""

    def __init__(self, rows: int, folder: Path) -> None:
        self.rows, self.folder = rows, folder
        folder.mkdir()

    @cached_property
    def table(self) -> pl.DataFrame:
        """Three clusters with heavy tails, and a column for each option that needs one."""
        random, rows = np.random.default_rng(1), self.rows
        centres = 3 * random.standard_normal((3, len(FEATURES)))
        points = centres[random.integers(3, size=rows)] + random.standard_t(5, (rows, len(FEATURES)))
        return pl.DataFrame(
            {
                "id": np.arange(rows),
                **dict(zip(FEATURES, points.T.round(4), strict=True)),
                "lat": random.uniform(35, 60, rows).round(5),
                "lon": random.uniform(-10, 30, rows).round(5),
                "merit": random.normal(60, 10, rows).round(2),
                "age": random.integers(18, 80, rows),
                "team": np.array(list("abcde"))[uneven_groups(random, rows)],
                "sex": random.choice(["f", "m"], rows),
                "colour": random.choice(["red", "green", "blue"], rows),
                "site": np.arange(rows) % SITES,
            }
        )

    def get(self, name: str) -> Any:
        """A frame by its library's name, or else the path of a file."""
        frames = {
            "polars": lambda: self.table,
            "pandas": self.table.to_pandas,
            "pyarrow": self.table.to_arrow,
        }
        if name in frames:
            return frames[name]()
        path = self.folder / name
        if not path.exists():
            self._write(path)
        return path

    def _write(self, path: Path) -> None:
        table = self.table
        points = table[FEATURES].to_numpy()
        random = np.random.default_rng(2)
        writers = {
            "table.csv": table.write_csv,
            "table.tsv": lambda path: table.write_csv(path, separator="\t"),
            "spaces.txt": lambda path: table.write_csv(path, separator=" "),
            "decimal-comma.csv": lambda path: table.write_csv(path, separator=";", decimal_comma=True),
            "table.xlsx": table.write_excel,
            "table.parquet": table.write_parquet,
            "table.jsonl": table.write_ndjson,
            "labels.csv": table.select("team").write_csv,
            "points.npy": lambda path: np.save(path, points),
            "bits.npy": lambda path: np.save(
                path, random.integers(5, size=(self.rows, FINGERPRINT_BITS), dtype=np.int8) == 0
            ),
            "matrix.npy": lambda path: np.save(path, cdist(points, points)),
        }
        writers[path.name](path)
