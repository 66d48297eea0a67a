import pickle
import subprocess
import sys

import numpy as np
import pytest

from freewidth import InputError
from freewidth.options import make_request


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 1}, "2 or more"),
        ({"k": True}, "whole number"),
        ({"k": 2.5}, "whole number"),
        ({"k": 10**9}, "limit"),
        ({"objective": "maxmn"}, "Did you mean 'maxmin'"),
        ({"objective": "score"}, "--score"),
        ({"objective": "maxsum", "has_score": True}, "--diversity"),
        ({"diversity": 0.5}, "--score"),
        ({"lower_is_better": True}, "--score"),
        ({"lower_is_better": "no", "has_score": True}, "True or False"),
        ({"diversity": float("nan"), "has_score": True}, "from 0 to 1"),
        ({"shares": "equl"}, "pool, equal, or targets"),
        ({"shares": "f=150%,m=-50%"}, "between 0 and 1"),
        ({"shares": {}}, "names no group"),
        ({"apportion": "dhont"}, "Did you mean 'dhondt'"),
        ({"at_least": 3, "at_most": 2}, "above --at-most"),
        ({"at_least": -1}, "from 0 to 5"),
        ({"at_most": 0}, "1 or more"),
        ({"max_cost": 5}, "0.01 is 1%"),
        ({"seats": 6}, "from 0 to 5"),
        ({"seats": "all"}, "free"),
        ({"at_most": "home:x"}, "cannot read"),
        ({"at_most": "10%"}, "less than one row"),
        ({"at_least": ["g:1", "g:2"]}, "given twice"),
        ({"caps": "3,x"}, "Each level in --caps"),
        ({"caps": {"a": 1}}, "for select"),
        ({"caps": []}, "lists no level"),
        ({"caps": [3], "vary": "floors"}, "--vary caps"),
        ({"vary": "caps", "shares": "equal"}, "apportions no seats"),
    ],
)
def test_unusable_options_say_what_to_change(options, message):
    with pytest.raises(InputError, match=message):
        make_request(**{"k": 5} | options)


def test_values_are_taken_as_people_and_numpy_write_them():
    request = make_request(np.int64(5), objective="Max-Min", caps="2, 4,4", has_score=False)
    assert (request.k, request.objective, request.vary, request.caps) == (5, "maxmin", "caps", (4, 2))
    assert type(request.k) is int
    assert make_request(5, seats="3").seats == 3
    assert make_request(5, has_score=True, lower_is_better=np.True_).lower_is_better is True
    assert not make_request(5, has_score=True, diversity=0).needs_distance


def test_a_request_pickles():
    request = make_request(5, shares="f=0.5,m=0.5")
    assert pickle.loads(pickle.dumps(request)) == request


def test_the_package_and_its_requests_load_without_numpy():
    code = "import sys, freewidth, freewidth.options; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
