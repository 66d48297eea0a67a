from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from freewidth import InputError
from freewidth.pool.model import Grouping
from freewidth.quota.amounts import parse_counts, parse_shares
from freewidth.quota.names import GroupNames

COLUMNS = {"sex": ("f", "m"), "pay": ("<=50K", ">50K", "a,b", "x:y"), "vet": ("0", "1.5", "m")}
NAMES = GroupNames([Grouping(name, labels, np.zeros(1, np.int32)) for name, labels in COLUMNS.items()])


def resolved(given):
    return {
        NAMES.pairs[at]: n.amount
        for at, n in NAMES.resolve(parse_counts(given, "--floor"), "--floor").items()
    }


@pytest.mark.parametrize(
    "given",
    ["a=0.1", "a = 10%", "a=1/10", "a=1e-1", {"a": 0.1}, {"a": Decimal("0.1")}, {"a": np.float32(0.1)}],
)
def test_a_tenth_is_exactly_a_tenth(given):
    assert parse_shares(given)[0].amount == Fraction(1, 10)


def test_a_computed_third_is_a_third():
    assert parse_shares({"a": 1 / 3})[0].amount == Fraction(1, 3)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("sex:f=1,m=2", {("sex", "f"): 1, ("sex", "m"): 2}),
        (["SEX:F=1", "vet:m=2"], {("sex", "f"): 1, ("vet", "m"): 2}),
        ("<=50K=3, a,b=1,x:y=2", {("pay", "<=50K"): 3, ("pay", "a,b"): 1, ("pay", "x:y"): 2}),
        ("pay:x:y=2,f=1", {("pay", "x:y"): 2, ("sex", "f"): 1}),
        (
            {"vet": {0.0: 1, "1.50": np.int64(2)}, "sex:m": 3},
            {("vet", "0"): 1, ("vet", "1.5"): 2, ("sex", "m"): 3},
        ),
    ],
)
def test_groups_are_found_however_they_are_written(given, meant):
    assert resolved(given) == meant


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("m=1", "could mean 'sex:m', 'vet:m'"),
        ("pay:>50=1", "Did you mean '>50K'"),
        ({"sez": {"f": 1}}, "not a group column. Did you mean 'sex'"),
        ("f=1,F=2", "names 'sex:f' twice"),
        ("f", "cannot read 'f'"),
        ("f=1,m=x", "cannot read 'm=x'"),
        ("f=x,vet:m=1", "no group"),
        ("f=0.5", "whole number"),
        ("f=-1", "whole number"),
        ("f=1/0", "not a number"),
        ({"f": True}, "not a number"),
        ({"f": float("nan")}, "not a number"),
        (3, "Give a dict"),
    ],
)
def test_unusable_entries_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        resolved(given)
