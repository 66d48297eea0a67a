import inspect
from typing import get_args

import numpy as np
import pytest

import freewidth as fw
from freewidth.geometry.metrics import MetricName
from freewidth.keywords import MeasureKeywords, SelectKeywords, keywords_of, with_keywords
from freewidth.objectives.table import NAMES, ObjectiveName


def test_the_types_agree_with_the_declarations():
    assert {*MeasureKeywords.__annotations__, "by"} == set(keywords_of("measure"))
    assert set(SelectKeywords.__annotations__) == set(keywords_of("select"))
    assert set(get_args(ObjectiveName)) == set(NAMES)
    assert set(get_args(MetricName)) == set(keywords_of("select")["metric"][2].choices)


def test_an_unknown_keyword_gets_a_suggestion():
    with pytest.raises(TypeError, match=r"'metrik'\. Did you mean 'metric'"):
        fw.measure(np.eye(3), 2, metrik="cosine")
    with pytest.raises(TypeError, match="'by'"):
        fw.select(np.eye(3), 2, by="x")


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("Pass --drop-missing to go on.", "Pass drop_missing=True to go on."),
        ("Say --header or --no-header.", "Say header=True or header=False."),
        ("Use --scale standard, or --skip-footer 0.", 'Use scale="standard", or skip_footer=0.'),
        ("--floor and --cap state it.", "floors and caps state it."),
        ("Insist with --group age:each.", 'Insist with group="age:each".'),
        ("The row's --id is 'a --seed', the pool's --by", "The row's id is 'a --seed', the pool's by"),
        ("Cannot open a/--seed or --other.", "Cannot open a/--seed or --other."),
    ],
)
def test_flags_become_keywords(flags, keywords):
    assert with_keywords(flags) == keywords


def test_an_error_keeps_its_flags_for_the_command():
    with pytest.raises(fw.InputError, match=r"^time_limit must") as caught:
        fw.select(np.eye(3), 2, time_limit=0)
    assert caught.value.with_flags.startswith("--time-limit must")


def test_the_help_and_the_signature_give_each_keyword():
    for call in (fw.measure, fw.select):
        for keyword in keywords_of(call.__name__):
            assert f"\n        {keyword}: " in call.__doc__
        defaults = {name: each.default for name, each in inspect.signature(call).parameters.items()}
        del defaults["data"], defaults["k"]
        assert call(np.eye(4), 2, **defaults | {"group": list("aabb"), "score": [1, 2, 3, 4]}).k == 2
