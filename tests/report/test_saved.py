import json
import math
from dataclasses import fields, replace
from pathlib import Path

import pytest

import freewidth as fw
from freewidth.report.contents import document
from freewidth.report.document import TextTable
from freewidth.report.saved import from_dict, to_dict, to_json
from freewidth.results import publish
from tests.report.samples import NAMES, PENGUINS, sample

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("name", NAMES)
def test_round_trip(name):
    result = sample(name)
    data = json.loads(to_json(result), parse_constant=pytest.fail)
    assert data == to_dict(result)
    assert publish(from_dict(data)) == result


def holds(written, saved):
    """Whether everything that was saved is there unchanged. Keys may have been added, at any depth."""
    if isinstance(saved, dict):
        return all(holds(written[key], value) for key, value in saved.items())
    if isinstance(saved, list):
        return all(holds(*pair) for pair in zip(written, saved, strict=True))
    return written == saved


@pytest.mark.parametrize("kind", [fw.Curve, fw.Selection, fw.Batch])
def test_files_of_format_1_still_load_and_report(kind):
    path = FIXTURES / f"{kind.__name__.lower()}.json"
    result = fw.load(path)
    assert type(result) is kind
    written = result.to_dict()
    for single in written.get("curves", {"": written}).values():
        assert (single["sense"], single["unit"]) == ("max", "") and single["noun"] and single["needs"]
    assert holds(written, json.loads(path.read_text()))
    assert "What was assumed" in str(result)


@pytest.mark.parametrize("name", ["paradox", "blend", "selection"])
def test_a_file_that_only_names_its_objective_gets_the_description(name):
    data = to_dict(sample(name))
    for key in ("sense", "noun", "unit", "needs"):
        del data[key]
    assert to_json(from_dict(data)) == to_json(sample(name))
    assert "novel" in str(publish(from_dict(data | {"objective": "novel"})))


def test_a_sense_that_does_not_fit_the_objective_fails_the_check():
    verification = fw.verify(replace(fw.load(FIXTURES / "curve.json"), sense="min"), PENGUINS)
    assert verification.failed and "is max, not min" in str(verification)


def test_the_saved_curve_is_still_true_of_its_data():
    assert not fw.verify(FIXTURES / "curve.json", PENGUINS, time_limit=0.01).failed


def test_the_contract_keys_and_whole_values():
    data = to_dict(sample("paradox"))
    assert (data["format"], data["free_seats"], data["free_through"]) == (1, 4, 2)
    assert data["levels"][3]["floors"] == {"group": {"A": 1, "B": 1, "C": 1}}
    assert [level["value"] for level in data["levels"]] == [10, 10, 10, 6, 10]
    assert to_dict(sample("selection"))["status"] == "optimal"
    assert all(curve["format"] == 1 for curve in to_dict(sample("batch"))["curves"].values())


def test_the_manual_names_every_key():
    manual = (PENGUINS.parents[1] / "docs" / "format.md").read_text()
    keys = {field.name for kind in (fw.Curve, fw.Selection, fw.Batch) for field in fields(kind)}
    keys |= {*sample("blend").input, *sample("batch").summary}
    keys |= {*sample("evidence").diagnostics, *sample("evidence").resample}
    assert {key for key in keys if f"`{key}`" not in manual} == set()


def test_numbers_that_json_lacks_become_null():
    curve = replace(sample("paradox"), diagnostics={"a": math.nan, "b": [math.inf, 1.5]})
    assert json.loads(to_json(curve))["diagnostics"] == {"a": None, "b": [None, 1.5]}


def test_the_dict_shares_nothing_with_the_result():
    curve = sample("paradox")
    data = to_dict(curve)
    data["levels"][3]["floors"]["group"].clear()
    data["input"]["features"].clear()
    assert curve.levels[3].floors["group"] and curve.input["features"]


def test_keys_from_a_later_version_are_passed_over():
    data = to_dict(sample("paradox"))
    data["novelty"] = data["levels"][0]["novelty"] = 1
    assert publish(from_dict(data)) == sample("paradox")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.pop("format"), "not a freewidth result"),
        (lambda data: data.update(format=True), "not a freewidth result"),
        (lambda data: data.update(format=2), "format 2.*Upgrade"),
        (lambda data: data.pop("levels"), "missing required field `levels`"),
        (lambda data: data.update(levels=[]), "`levels` is empty"),
        (lambda data: data.update(k="4"), r"`int`, got `str` - at `\$.k`"),
        (lambda data: data.update(groups=[]), "`object`.*groups"),
        (lambda data: data.update(free_seats_range=[4]), "length 2.*free_seats_range"),
        (lambda data: data["levels"][2].update(value=math.nan), r"finite.*levels\[2\].value"),
        (lambda data: data["levels"][2].update(value=10**400), r"finite.*levels\[2\].value"),
        (lambda data: data["levels"][2].update(verdict="cheap"), "cheap.*verdict"),
        (lambda data: data["levels"][2].update(rows=[0, 1.5]), r"`int`.*levels\[2\].rows\[1\]"),
    ],
)
def test_damage_is_named(tmp_path, damage, message):
    data = to_dict(sample("paradox"))
    damage(data)
    path = tmp_path / "result.json"
    path.write_text(json.dumps(data))
    with pytest.raises(fw.InputError, match=message):
        fw.load(path)


@pytest.mark.parametrize(
    "content", [b"", b'{"format": 1, "k"', b"\x89PNG\r\n", b"[]", b"[" * 100_000, b"a,b\n1,2"]
)
def test_other_files_are_refused(tmp_path, content):
    path = tmp_path / "other.json"
    path.write_bytes(content)
    with pytest.raises(fw.InputError, match=r"other\.json.*Give a file written by"):
        fw.load(path)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(fw.InputError, match="Cannot read"):
        fw.load(tmp_path / "absent.json")


def places_within(value):
    """Every container and key, at any depth. Of a list, the first entry stands for all."""
    keys = list(value) if isinstance(value, dict) else [0] if isinstance(value, list) and value else []
    for key in keys:
        yield value, key
        yield from places_within(value[key])


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("blend", "input"),
        ("targets", "input"),
        ("evidence", "diagnostics"),
        ("evidence", "resample"),
        ("batch", "summary"),
    ],
)
def test_damage_inside_a_part_is_refused_or_does_no_harm(name, part):
    data, refused = to_dict(sample(name)), 0
    data["projection"] = None
    for holder, key in list(places_within(data[part])):
        whole = holder.copy()
        for wrong in (..., None, "x", -1.5, [None], {"a": 0}):
            holder[key] = wrong
            if wrong is ...:
                del holder[key]
            try:
                report = document(from_dict(data))
            except fw.InputError as error:
                assert part in str(error)
                refused += 1
            else:
                blocks = [block for section in report.sections for block in section.blocks]
                assert all(isinstance(block, str | TextTable) for block in blocks)
            holder.clear()
            holder.update(whole) if isinstance(holder, dict) else holder.extend(whole)
    assert refused
