"""Results saved by the first release, whose defaults differed. Never regenerate them."""

from pathlib import Path

import pytest

import freewidth as fw

FOLDER = Path(__file__).with_name("first_results")


@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.glob("*.json")))
def test_it_loads_prints_and_verifies(name, monkeypatch):
    monkeypatch.chdir(FOLDER)
    result = fw.load(name)
    assert result.input["name"] in str(result)
    verification = fw.verify(result, result.input["name"])
    assert {check.outcome for check in verification.checks} == {"passed"}, str(verification)
