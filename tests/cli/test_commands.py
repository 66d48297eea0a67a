import csv
import inspect
import json
from dataclasses import fields, replace
from pathlib import Path

import click
import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import freewidth as fw
from freewidth.cli import main
from freewidth.cli.progress import COMPILING
from freewidth.options import Progress, ReadOptions
from tests.report.samples import PENGUINS, sample

POOL = "id,x,g\n001,0,A\n002,10,A\n003,1,A\n004,20,B\n005,30,B\n006,21,B\n007,15,C\n"
TASK = "pool.csv -k 4 --group g --scale none"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pool.csv").write_text(POOL)


def run(line, *more, **settings):
    return CliRunner().invoke(main, [*line.split(), *more], catch_exceptions=False, **settings)


def answer(line, **settings):
    outcome = run(f"{line} --json", **settings)
    assert outcome.exit_code == 0, outcome.stderr
    return json.loads(outcome.stdout)


@pytest.fixture
def no_solve(monkeypatch):
    for name in ("measure", "select"):
        monkeypatch.setattr(fw, name, lambda *_, **__: pytest.fail("the solve began"))


def test_the_report_opens_with_the_answer():
    outcome = run(f"measure {TASK}")
    assert outcome.exit_code == 0
    assert "\nAll 4 seats are free: reserving them loses no diversity.\n" in outcome.stdout
    assert outcome.stderr.replace(COMPILING, "").strip() == ""


def test_json_stands_alone_and_equals_the_saved_file():
    assert (
        answer(f"measure {TASK} -o r.json -o r.csv -o r.html -o r.png -o r.svg")
        == fw.load("r.json").to_dict()
    )
    assert sorted(path.suffix for path in Path().glob("r.*")) == [".csv", ".html", ".json", ".png", ".svg"]


@pytest.mark.parametrize("command", ["measure", "select"])
def test_every_keyword_has_an_option(command):
    keywords = set(inspect.signature(getattr(fw, command)).parameters) - {
        "data",
        "progress",
        "executor",
        "projection",
    }
    assert {option.name for option in main.commands[command].params} - {
        "file",
        "outputs",
        "as_json",
    } == keywords
    assert {field.name for field in fields(ReadOptions)} - keywords <= {"needs_distance", "by"}


def test_the_manual_names_every_option():
    manual = (PENGUINS.parents[1] / "docs" / "command-line.md").read_text()
    options = [
        each
        for command in main.commands.values()
        for each in command.params
        if isinstance(each, click.Option)
    ]
    assert [
        flag for each in options for flag in each.opts + each.secondary_opts if f"`{flag}" not in manual
    ] == []


def test_repeated_options_add_up():
    Path("ids.txt").write_text("007\n")
    chosen = answer(f"select {TASK} --include 003 --include @ids.txt --floor B=1 --floor A=2 --cap B=1")
    assert {"003", "007"} <= set(chosen["ids"]) and chosen["counts"] == {"g": {"A": 2, "B": 1, "C": 1}}
    both = answer(f"measure {PENGUINS} -k 4 --group species --group sex --features 3 --features 4,5")
    assert list(both["groups"]) == ["species", "sex"] and len(both["input"]["features"]) == 3


def test_options_settle_an_ambiguous_file():
    Path("odd.txt").write_bytes("title\n1,500|é\n2,500|é\n9,000|b\nsum|\n".encode("cp1250"))
    reading = "--no-header --separator | --decimal comma --skip-rows 1 --skip-footer 1 --encoding cp1250"
    curve = answer(f"measure odd.txt -k 2 --group 2 --scale none {reading}")
    assert curve["levels"][0]["value"] == 7.5 and list(*curve["groups"].values()) == ["b", "é"]


def test_select_writes_the_rows_as_they_were_also_from_standard_input():
    chosen = answer("select - -k 4 --group g --seats 3 -o rows.csv -o rows.parquet -o r.json", input=POOL)
    header, *rows = Path("rows.csv").read_text().splitlines()
    assert header == "id,x,g" and rows == [POOL.splitlines()[row + 1] for row in chosen["rows"]]
    assert pl.read_parquet("rows.parquet")["id"].to_list() == chosen["ids"] == list(fw.load("r.json").ids)


def test_select_by_score_needs_no_features():
    assert answer("select pool.csv -k 2 --score x --lower-is-better -o rows.csv")["ids"] == ["001", "003"]
    with Path("rows.csv").open() as stream:
        assert [row["x"] for row in csv.DictReader(stream)] == ["0", "1"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"measure {TASK} -o r.pdf", "The extensions are .json"),
        (f"measure {TASK} -o r.xlsx", "The extensions are .json"),
        (f"select {TASK} -o rows", ".parquet"),
        (f"measure {TASK} -o absent/r.json", "folder does not exist"),
        (f"measure {TASK} -o folder.json", "is a folder"),
        (f"measure {TASK} -o ./pool.csv", "also an input"),
        (f"select {TASK} -o link.csv", "also an input"),
        (f"select {TASK} --labels other.csv -o other.csv", "also an input"),
        (f"select {TASK} --exclude 001 --exclude @other.csv -o other.csv", "also an input"),
    ],
)
def test_outputs_are_checked_before_the_solve(no_solve, line, message):
    Path("folder.json").mkdir()
    Path("link.csv").symlink_to("pool.csv")
    Path("other.csv").write_text("002\n")
    outcome = run(line)
    assert outcome.exit_code == 2 and message in outcome.stderr
    assert Path("pool.csv").read_text() == POOL


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("measure absent.csv -k 2 --group g", "absent.csv"),
        ("measure pool.csv -k 2", "--group"),
        ("measure pool.csv -k 99 --group g", "7 rows"),
        (f"measure {TASK} --metric euclid", "euclidean"),
        (f"measure {TASK} --time-limit nan", "--time-limit"),
        (f"select {TASK} --floor A=2 --floor B=2 --floor C=1", "cannot be met"),
        ("verify pool.csv pool.csv", "JSON"),
    ],
)
def test_bad_input_gets_one_message(line, message):
    outcome = run(line)
    assert (outcome.exit_code, outcome.stdout, outcome.stderr.count("\n")) == (2, "", 1)
    assert outcome.stderr.startswith("Error: ") and message in outcome.stderr


@pytest.mark.parametrize("extra", [["-o", "[red]\x1b[2J.pdf"], ["[red]\x1b[2J"]])
def test_messages_keep_users_text_inert(extra):
    message = run(f"measure {TASK}", *extra, color=True).stderr
    assert r"[red]\x1b[2J" in message and "\x1b" not in message


def test_after_ctrl_c_what_is_known_is_printed_and_saved(monkeypatch):
    known = replace(sample("bounded"), interrupted=True)

    def interrupted(*_, **__):
        raise fw.Interrupted(known)

    monkeypatch.setattr(fw, "measure", interrupted)
    outcome = run(f"measure {TASK} -o r.json")
    assert outcome.exit_code == 130 and "what was known" in outcome.stdout
    assert fw.load("r.json") == known


def test_one_output_that_fails_does_not_cost_the_others(monkeypatch):
    nothing = sample("no selection")
    monkeypatch.setattr(fw, "select", lambda *_, **__: nothing)
    outcome = run(f"select {TASK} -o rows.csv -o r.json")
    assert outcome.exit_code == 2 and "rows.csv was not written" in outcome.stderr
    assert Path("r.json").exists() and not Path("rows.csv").exists()


def test_compiling_is_announced_once(monkeypatch):
    curve = sample("paradox")

    def compiling(*_, progress, **__):
        for busy in (False, True, False, True):
            progress(Progress(closed=0, total=5, seconds=0.0, compiling=busy))
        return curve

    monkeypatch.setattr(fw, "measure", compiling)
    assert run(f"measure {TASK} --json").stderr == COMPILING + "\n"


def test_verify_passes_a_true_result_and_fails_a_false_one():
    data = answer(f"measure {TASK} -o r.json")
    assert answer("verify r.json pool.csv")["complete"]
    Path("r.json").write_text(json.dumps(data | {"free_through": 4}))
    outcome = run("verify r.json pool.csv")
    assert outcome.exit_code == 1 and "FAILED" in outcome.stdout


def test_verify_finds_a_labels_table_that_has_moved():
    np.save("x.npy", np.array([[0.0], [10], [1], [20], [30], [21], [15]]))
    answer("measure x.npy --labels pool.csv -k 4 --group g -o r.json")
    Path("pool.csv").rename("moved.csv")
    assert run("verify r.json x.npy").exit_code == 2
    assert run("verify r.json x.npy --labels moved.csv").exit_code == 0


def test_reproduce_without_the_corpora_runs_the_rest_and_does_not_pass():
    Path("empty").mkdir()
    outcome = run("reproduce --out out --corpora empty --workers 1")
    assert outcome.exit_code == 1
    assert "NOT RUN" in outcome.stdout and "files to out" in outcome.stderr
    results = json.loads(Path("out/results.json").read_text())
    assert results["cases"] and results["not_run"] and not results["faults"]


def test_reproduce_matches_the_published_study(public_data):
    Path("uci").symlink_to(public_data / "uci")
    outcome = run("reproduce --out out --corpora uci")
    assert outcome.exit_code == 0, outcome.output
    assert outcome.stdout.strip() == Path("out/report.md").read_text(encoding="utf-8").strip()
    assert len(json.loads(Path("out/results.json").read_text())["cases"]) == 480
