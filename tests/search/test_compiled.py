"""The cache of compiled kernels, and the clock around compilation."""

import importlib.util
import sys
import threading
from types import SimpleNamespace

import pytest
from numba.core import caching

from freewidth.kernels.compiled import digest_of
from freewidth.kernels.workers import Workers
from freewidth.search.clock import Clock

SOURCE = "from freewidth.kernels.compiled import kernel\n\n@kernel\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Loads one kernel anew, as another process would."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "doubling.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location("doubling", tmp_path / "doubling.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "doubling", module)
        spec.loader.exec_module(module)
        return module.double

    return load


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[:200] + bytes(400) + old[600:]])
def test_a_damaged_cache_is_compiled_again_and_mended(fresh, tmp_path, suffix, damage):
    assert fresh()(2) == 4
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    for hits in (0, 1):
        double = fresh()
        assert double(3) == 6 and len(double.stats.cache_hits) == hits


def test_a_full_disk_costs_only_the_cache(fresh, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_save_data", full)
    assert fresh()(2) == 4 and not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("decorator", ["kernel", "step", "summing_step", "intrinsic", "compiled.step"])
def test_the_digest_covers_compiled_code_in_any_folder(tmp_path, decorator):
    (tmp_path / "elsewhere").mkdir()
    digests = set()
    for factor in "23":
        source = SOURCE.replace("@kernel", f"@{decorator}").replace("2", factor)
        (tmp_path / "elsewhere" / "code.py").write_text(source)
        digests.add(digest_of(tmp_path))
    assert len(digests) == 2


def test_the_clock_stops_only_for_the_search_s_own_compilations(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("freewidth.search.clock.time", SimpleNamespace(monotonic=lambda: now[0]))
    workers = Workers(2)
    clock = Clock(workers)

    def compile_for_ten_seconds(_=None):
        clock.on_start(None)
        now[0] += 10
        clock.on_end(None)

    workers.map(lambda job: job(), [int, compile_for_ten_seconds])
    compile_for_ten_seconds()
    assert clock.seconds == 0
    stranger = threading.Thread(target=compile_for_ten_seconds)
    stranger.start()
    stranger.join()
    workers.close()
    assert clock.seconds == 10
