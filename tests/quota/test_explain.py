import numpy as np

from freewidth.pool.model import Grouping
from freewidth.quota.explain import explain, nearest_quota
from freewidth.quota.model import Quota
from freewidth.quota.names import GroupNames
from tests.quota.test_pick import membership_for, random_case


def missed_by(quota, counts):
    return np.maximum(quota.floors - counts, 0).sum() + np.maximum(counts - quota.caps, 0).sum()


def test_the_suggested_change_works_and_no_smaller_one_does():
    impossible = 0
    for seed in range(500):
        rng, membership, quota, k, every, _ = random_case(seed)
        if seed % 2:
            quota = Quota(
                rng.integers(0, 3, membership.set_count), rng.integers(0, k + 1, membership.set_count)
            )
        counts = [membership.counts(np.array(rows)) for rows in every]
        smallest = min(missed_by(quota, one) for one in counts)
        nearest = nearest_quota(membership, quota, k)
        assert any(nearest.admits(one) for one in counts)
        assert (
            np.abs(quota.floors - nearest.floors).sum() + np.abs(nearest.caps - quota.caps).sum() == smallest
        )
        impossible += smallest > 0
    assert impossible > 250


def test_a_collision_between_columns_names_only_the_floors_that_collide():
    sex, site = [0, 0, 1, 1, 1, 1], [0, 0, 0, 1, 1, 0]
    names = GroupNames([Grouping("sex", ("f", "m"), sex), Grouping("site", ("north", "south"), site)])
    quota = Quota(np.array([2, 1, 0, 2]), np.full(4, 3))
    reason = explain(membership_for([sex, site], 6), names, quota, 3)
    assert reason.startswith("No 3 rows hold at least 2 of 'sex:f' and at least 2 of 'site:south'. ")
    assert reason.endswith(
        ("lower the floor of 'sex:f' from 2 to 1.", "lower the floor of 'site:south' from 2 to 1.")
    )
