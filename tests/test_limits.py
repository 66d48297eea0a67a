import tracemalloc

import numpy as np
import pytest

from freewidth.geometry.space import Space
from freewidth.limits import memory_size
from freewidth.options import ReadOptions
from freewidth.pool.dataset import read_dataset


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("0::/", "memory.max"),
        ("0::/jobs/one", "jobs/memory.max"),
        ("4:cpu,memory:/jobs/one", "memory/jobs/one/memory.limit_in_bytes"),
        ("4:memory:/docker/abc", "memory/memory.limit_in_bytes"),
    ],
)
def test_a_container_limit_is_the_memory_size(tmp_path, line, file):
    for path, text in (("proc/self/cgroup", line), (f"sys/fs/cgroup/{file}", "123456")):
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(f"{text}\n")
    assert memory_size(tmp_path) == 123456


@pytest.mark.parametrize("scale", ["none", "standard"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_float32_is_widened_once_and_reads_as_its_float64_copy_does(metric, scale):
    narrow = np.random.default_rng(0).normal(size=(4000, 1000)).astype(np.float32)
    options = ReadOptions(metric=metric, scale=scale)
    tracemalloc.start()
    pool = read_dataset(narrow, options).pool()
    space = Space.from_features(pool.features, metric)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    wide = read_dataset(narrow.astype(float), options).pool()
    assert peak < 2.5 * narrow.nbytes
    assert pool.provenance == wide.provenance and np.array_equal(space.geometry.points, wide.features)
