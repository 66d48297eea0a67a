import json
import pickle

import numpy as np
import pytest

from benchmarks import fuzz_input
from freewidth import limits
from freewidth.errors import InputError
from freewidth.options import ReadOptions
from freewidth.pool.dataset import read_dataset

TABLE = 'id,x,g\n007,0,a\n7,10,a\n"c,d",500,b\n@e,20,c\n'


def test_excluded_rows_leave_before_scaling_and_shares(read_text):
    pool = read_text(TABLE, group="g", exclude="c,d", include="@e", scale="minmax")
    assert (pool.features.ravel().tolist(), pool.groupings[0].labels) == ([0, 0.5, 1], ("a", "c"))
    assert (pool.positions.tolist(), pool.ids.of(pool.included)) == ([0, 1, 3], ("@e",))


def test_ids_match_as_written_in_lists_and_files(read_text, save):
    assert read_text(TABLE, include="007").included.tolist() == [0]
    assert read_text(TABLE, include=[7]).included.tolist() == [1]
    assert read_text(TABLE, include="7, 007").included.tolist() == [0, 1]
    listing = save('\ufeffid\r\n7\r\n\r\n"c,d"\r\n', "ids.txt")
    assert read_text(TABLE, include=f"@{listing}").included.tolist() == [1, 2]


def test_without_an_id_column_ids_are_positions_as_given(read):
    pool = read([0, np.nan, 5, 10], include="2", exclude=np.array([1]))
    assert (pool.included.tolist(), pool.ids.of(np.arange(3))) == ([1], ("0", "2", "3"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"include": "0007"}, "Did you mean '007'"),
        ({"exclude": "@nowhere.txt"}, "Cannot read"),
        ({"include": "7", "exclude": "7"}, "--exclude names it too"),
        ({"include": "a", "id": "g"}, "2 rows have that id"),
        ({"exclude": "a,b,c", "id": "g"}, "No rows are left"),
        ({"include": np.array([True, False, False, False])}, "not a mask"),
    ],
)
def test_ids_that_cannot_be_followed(read_text, options, message):
    with pytest.raises(InputError, match=message):
        read_text(TABLE, **options)


def test_each_pool_of_a_batch_has_its_own_scale_labels_and_faults():
    data = {
        "q": list("aabbccc"),
        "x": [1, 3, 10, 50, None, 1, None],
        "g": ["m", "f", "m", "m", "f", None, "f"],
    }
    dataset = read_dataset(data, ReadOptions(group="g", by="q", include=[3]))
    a, b, c = (
        pickle.loads(pickle.dumps(dataset.take(np.flatnonzero(dataset.by.codes == code))))
        for code in range(3)
    )
    assert a.pool().features.tolist() == b.pool().features.tolist() == [[0], [2]]
    assert (b.pool().groupings[0].labels, b.pool().included.tolist(), len(a.included)) == (("m",), [1], 0)
    assert b.pool().provenance["rows"] == 2
    for faulty in (c, c.take(np.array([2]))):
        with pytest.raises(InputError, match=r"^This pool has 2 rows with a missing cell in column 'x'\D*$"):
            faulty.pool()


def test_the_recorded_options_rebuild_the_pool(read, save):
    path, listing = save(TABLE), save("7\n", "ids.txt")
    pool = read(path, group=("g",), features=np.array(["x"]), include=f"@{listing}", scale="rank")
    listing.unlink()
    again = read(path, **json.loads(json.dumps(pool.provenance["options"])))
    assert np.array_equal(again.features, pool.features) and again.included.tolist() == [1]


def test_hashes_follow_everything_that_was_given_in_memory(read):
    def hashes(**changes):
        given = {"data": [1, 2, 3], "group": list("aab"), "score": [1, 1, 2], "id": list("pqr")} | changes
        facts = read(**given).provenance
        assert facts["in_memory"] == ["group", "id", "score"] and "group" not in facts["options"]
        return facts["sha256"], facts["labels_sha256"]

    changes = [{"data": [1, 2, 4]}, {"group": list("abb")}, {"score": [1, 2, 2]}, {"id": list("pqs")}]
    assert hashes() == hashes(data=np.array([1.0, 2, 3]), group=np.array(list("aab")))
    assert len({hashes(), *(hashes(**change) for change in changes)}) == 5


def test_limits(read, monkeypatch):
    limits.check_k(1000)
    with pytest.raises(InputError, match="limit is 5,000"):
        limits.check_k(5001)
    with pytest.raises(InputError, match="limit is 50,000,000"):
        read(np.broadcast_to(0.0, (limits.MAX_ROWS + 1, 1)))
    monkeypatch.setattr(limits, "memory_size", lambda: 4 * 10**9)
    limits.check_shape("The table", 10_000_000, 12, cell_bytes=16)
    with pytest.raises(InputError, match="GB of memory"):
        read(np.broadcast_to(np.float16(0), (10_000_000, 384)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "euclidian"}, "Did you mean 'euclidean'"),
        ({"metric": "jaccard", "scale": "standard"}, "no meaning"),
        ({"separator": "::"}, "--separator"),
        ({"skip_rows": -1}, "--skip-rows"),
        ({"intersect": np.ones(3)}, "True or False"),
        ({"drop_missing": "no"}, "True or False"),
        ({"encoding": {}}, "--encoding"),
    ],
)
def test_options_that_make_no_sense(read, save, options, message):
    with pytest.raises(InputError, match=message):
        read(save(TABLE), **options)


def test_a_short_fuzz_finds_no_fault(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    accepted = 0
    for seed in range(450):
        try:
            fuzz_input.run_case(seed)
        except InputError:
            continue
        accepted += 1
    assert accepted > 150
