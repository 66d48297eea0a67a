import csv
import math
import re
import shlex
import shutil
from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import freewidth as fw
from freewidth.cli.commands import main
from freewidth.records import Projection, Roster
from freewidth.report.contents import document
from freewidth.report.page import page
from tests.report.samples import HOSTILE, NAMES, applicants, sample

CENTRES = "all => all.map(one => [one.cx.baseVal.value, one.cy.baseVal.value])"
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a result's page, and fails the test on any error, dialog or request for another file."""
    faults, tabs = [], []

    def open_page(result, width=1000, **settings):
        path = tmp_path / "report.html"
        result.save(path)
        tab = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **settings)
        tabs.append(tab)
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda message: faults.append(message.text))
        tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        tab.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        tab.goto(path.as_uri())
        return tab

    yield open_page
    for tab in tabs:
        tab.close()
    assert faults == []


def table_of(tab, name):
    cells = "lines => lines.map(line => [...line.cells].map(cell => cell.textContent))"
    return tab.locator(f"#{name} tr").evaluate_all(cells)


def ids_in(tab, name):
    return {line[0] for line in table_of(tab, name)[1:]}


def ringed(tab, kind="chosen"):
    return set(tab.locator(f"#pool .{kind}").evaluate_all("all => all.map(one => rows[one.dataset.row][0])"))


def downloaded(tab, name):
    with tab.expect_download() as download:
        tab.click(f"#{name} .download")
    return list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))


def run(tab, name):
    """The ids that the page's command writes."""
    program, *arguments = shlex.split(tab.text_content(f"#{name} pre"))
    outcome = CliRunner().invoke(main, arguments)
    assert (program, outcome.exit_code) == ("freewidth", 0), outcome.output
    return set(pl.read_csv("picks.csv", infer_schema=False)["id"])


@pytest.fixture
def applications(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "this year's pool.csv"
    frame = applicants().with_columns(id="p'" + pl.col("id"), sex=pl.Series(list("ffmmmmfmmmfm")))
    path.write_text("Applications\n\n" + frame.rename({"mark": "exam mark"}).write_csv())
    return path


def test_the_page_says_what_the_terminal_says(opened):
    report = document(sample("evidence"))
    tab = opened(sample("evidence"))
    text = tab.inner_text("body")
    assert tab.inner_text("h1") == report.headline
    blocks = [block for section in report.sections if section.topic != "rows" for block in section.blocks]
    assert [
        line for line in (report.task, *report.lead, *blocks) if isinstance(line, str) and line not in text
    ] == []


def test_the_heading_lists_and_picture_follow_the_level(opened):
    curve = sample("paradox")
    ids = [set(level.ids) for level in curve.levels]
    tab = opened(curve)
    assert tab.inner_text("#heading").endswith("level 4") and ringed(tab) == ids[4]
    assert tab.is_disabled("#forward")
    ticks = tab.locator("#strip i").evaluate_all("all => all.map(one => one.classList.contains('changed'))")
    assert ticks == [False] + [before != now for before, now in pairwise(ids)]
    tab.select_option("#against", "previous")
    assert ids_in(tab, "enter") == ids[4] - ids[3] != set()
    tab.select_option("#against", "first")
    assert ids_in(tab, "enter") == ids[4] - ids[0]
    tab.click("#back")
    assert tab.inner_text("#heading").endswith("level 3") and "40%" in tab.inner_text("#step-title")
    assert ids_in(tab, "enter") == ringed(tab, "entered") == ids[3] - ids[0] != set()
    assert ids_in(tab, "leave") == ringed(tab, "left") == ids[0] - ids[3]
    assert ids_in(tab, "selected") == ringed(tab) == ids[3]
    tab.press("#step", "Home")
    assert ringed(tab) == ids[0] and not tab.is_visible("#changes")


def test_an_infeasible_level_selects_nothing(opened):
    tab = opened(sample("infeasible"))
    tab.press("#step", "End")
    assert ringed(tab) == ids_in(tab, "selected") == set() and not tab.is_visible("#commands")


def test_the_list_gives_each_picks_line_groups_and_score(opened, applications):
    chosen = fw.select(applications, 4, group=["school", "sex"], score="exam mark", exclude="p'001")
    tab = opened(chosen, permissions=["clipboard-read", "clipboard-write"])
    header, *picks = table = table_of(tab, "selected")
    assert header == ["id", "Spreadsheet row", "school", "sex", "exam mark"]
    lines = applications.read_text().splitlines()
    for name, line, school, sex, mark in picks:
        assert re.fullmatch(rf"{name},{mark},\d+,{school},{sex}", lines[int(line) - 1])
    assert [pick[4] for pick in picks] == ["90", "86", "70", "70"]
    assert downloaded(tab, "selected") == table
    assert {line[0] for line in downloaded(tab, "leave")[1:]} == set(chosen.pushed_out) != set()
    tab.click("#selected .copy")
    assert [line.split("\t") for line in tab.evaluate("navigator.clipboard.readText()").splitlines()] == table


@pytest.mark.parametrize(
    ("call", "options"),
    [
        (fw.measure, {"group": "school", "shares": "A=1/4", "at_least": 1, "include": "p'011"}),
        (fw.measure, {"group": "school", "vary": "caps", "score": "years", "lower_is_better": True}),
        (fw.select, {"group": ["school", "sex"], "score": "exam mark", "floors": "school:B=50%", "seed": 7}),
        (fw.select, {"group": "sex", "seats": "free", "objective": "maxsum", "exclude": "p'000"}),
        (fw.select, {"group": "school", "score": "exam mark", "weight": "years", "shares": "weight"}),
        (fw.select, {"objective": "lottery", "at_most": {"sex": 2}, "seed": 3}),
    ],
)
def test_the_command_gives_the_rows_in_view(opened, applications, call, options):
    tab = opened(call(applications, 4, **options))
    Path("excluded.txt").write_text("p'000")
    assert str(applications.parent) not in tab.content()
    assert "exclude" not in options or "p'000" not in tab.inner_text("body")
    for key in ("End", "Home") if tab.is_visible("#step") else ("",):
        if key:
            tab.press("#step", key)
        listed, is_sure = ids_in(tab, "selected"), not tab.text_content("#doubt")
        assert run(tab, "search") == listed or not is_sure
        assert is_sure or run(tab, "pinned") == listed


def test_a_command_that_may_give_other_rows_says_so(opened, applications):
    tab = opened(fw.measure(applications, 4, group="school", score="exam mark"))
    tab.press("#step", "End")
    assert "draw" in tab.inner_text("#doubt") and not tab.is_visible("#pinned")
    assert "short of a proof" in opened(sample("bounded selection")).inner_text("#doubt")
    assert not opened(sample("paradox")).locator("pre").count()


def test_a_labels_file_goes_by_its_name_alone(applications):
    np.save("vectors.npy", np.arange(12.0)[:, None] ** 2)
    text = page(fw.select(applications.with_name("vectors.npy"), 3, labels=applications, group="sex"))
    assert "--labels" in text and str(applications.parent) not in text


def test_a_long_list_unfolds_and_prints_whole(opened):
    tab = opened(fw.select(np.arange(30.0)[:, None], 20))
    assert tab.locator("#selected tbody tr:visible").count() == 10
    tab.emulate_media(media="print")
    assert tab.locator("#selected tbody tr:visible").count() == 20
    tab.emulate_media(media="screen")
    tab.click("#selected .more")
    assert tab.locator("#selected tbody tr:visible").count() == 20


def test_no_pick_hides_another_and_a_tap_names_it(opened):
    points = np.array([[0.0, 0], [0, 0], [0, 0], [9, 9]])
    tab = opened(fw.select(points, 4, group=list("baaa"), id=list("wxyz")), width=390, has_touch=True)
    centres = tab.locator("#pool .chosen").evaluate_all(CENTRES)
    assert min(math.dist(*pair) for pair in combinations(centres, 2)) > 9
    tab.locator("#pool circle").last.tap()
    assert tab.inner_text("#tip").startswith("w, b")


def test_places_lie_as_on_a_map_and_are_sized_by_what_they_stand_for(opened):
    places = pl.DataFrame({"latitude": [59.0, 59, 61], "longitude": [179.0, -177, 179], "id": list("abc")})
    chosen = replace(fw.select(places, 3), stands_for=(1, 4, 16))
    tab = opened(chosen)
    assert table_of(tab, "selected")[1:] == [["c", "16"], ["b", "4"], ["a", "1"]]
    marks = tab.locator("#pool .chosen")
    north, east, corner = marks.evaluate_all(CENTRES)
    # At 60 degrees north, four degrees east are as far as two degrees north.
    assert east[0] - corner[0] == pytest.approx(corner[1] - north[1], abs=1) and north[1] < corner[1]
    assert marks.evaluate_all("all => all.map(one => one.r.baseVal.value)") == [7, 3.5, 1.75]


def test_a_batch_draws_each_pool_the_narrowest_first(opened):
    batch = sample("batch")
    tab = opened(batch)
    names = tab.locator(".curves b").all_inner_texts()
    assert names == sorted(batch.curves, key=lambda name: batch.curves[name].free_seats)
    assert [path.get_attribute("d").count("L") for path in tab.locator(".curves path").all()] == [5] * 4


def test_many_long_names_stay_whole_and_beside_their_numbers(opened):
    labels = [f"balance_not_updated_after_a_transfer_{number}" for number in range(77)]
    curve = fw.measure(np.arange(77.0)[:, None], 4, group=labels)
    tab = opened(curve, width=390)
    assert sorted(tab.locator(".shares dt").all_inner_texts()) == sorted(labels)
    assert tab.locator(".shares dd b").count() == 73
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    tab.evaluate("document.querySelector('#groups .table').scrollLeft = 999")
    assert tab.locator("#groups td").first.bounding_box()["x"] >= 0


@pytest.mark.parametrize("name", ["curve", "selection", "batch"])
def test_results_without_a_roster_have_a_working_page(opened, name):
    result = fw.load(Path(__file__).parent / "fixtures" / f"{name}.json")
    tab = opened(result)
    if name == "batch":
        assert tab.locator(".curves path").count() == len(result.curves)
    else:
        tab.press("#step", "Home")
        assert {line[0] for line in downloaded(tab, "selected")[1:]} == set(result.baseline.ids)


def test_a_small_group_can_be_highlighted(opened):
    curve = sample("thirty groups")
    tab = opened(curve)
    group, picture = curve.projection.groups[0], curve.projection
    tab.select_option("#highlight", label=list(curve.groups["team"])[group])
    assert tab.locator("#pool circle:not(.faded)").count() == picture.groups.count(group) < len(picture.rows)
    assert tab.locator(".shares dt").count() == 30


@pytest.mark.parametrize("name", ["two groups", "thirty groups", "bounded", "hostile", "selection", "batch"])
def test_it_fits_a_phone(opened, name):
    tab = opened(sample(name), width=360)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert not tab.is_visible(".chart .wide")


def test_it_prints_without_controls_or_clipping(opened):
    tab = opened(sample("two columns"), width=680)
    tab.emulate_media(media="print")
    assert not tab.is_visible(".controls") and tab.is_visible(".chart .wide") and tab.is_visible("#pool")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 680
    assert 2 <= len(re.findall(rb"/Type /Page\b", tab.pdf(format="A4"))) <= 5


def test_without_scripts_it_shows_the_free_selection(opened):
    tab = opened(sample("penguins"), java_script_enabled=False)
    assert tab.locator("#pool .chosen").count() == tab.locator("#selected tbody tr:visible").count() == 10
    assert "--seats 9" in tab.inner_text("#search pre")
    assert not tab.is_visible(".controls")


def test_users_text_stays_text(opened):
    tab = opened(sample("hostile"))
    text = tab.inner_text("body")
    assert all(label in text for label in HOSTILE[:4]) and "<b>x</b>" in text
    assert "\x1b" not in tab.content() and "\u202e" not in tab.content()
    assert tab.locator("script").count() == 2
    assert any(name.startswith("<script>") for name in ids_in(tab, "selected"))


def test_a_downloaded_list_holds_no_formula(opened):
    frame = pl.DataFrame({"id": ["=1+1", '@a,"b"', "-5"], "+mark": [3, 2, -1], "g": ["é", "=x", "a;=b"]})
    tab = opened(fw.select(frame, 3, group="g", score="+mark"))
    assert downloaded(tab, "selected") == [
        ["id", "g", "'+mark"],
        ["'=1+1", "é", "3"],
        ['\'@a,"b"', "'=x", "2"],
        ["-5", "a;=b", "-1"],
    ]


@pytest.mark.parametrize(
    "name", [name for name in NAMES if "found" in name or "selection" in name or "caps" in name]
)
def test_other_kinds_open_without_errors(opened, name):
    assert opened(sample(name)).inner_text("h1") == document(sample(name)).headline


def test_it_holds_only_what_it_shows():
    frame = applicants().with_columns(
        id=np.array([f"person-{row}" for row in range(12)]), remark=np.array(["private"] * 12)
    )
    curve = fw.measure(frame, 4, group="school", score="mark", diversity=0.1)
    text = page(curve)
    assert set(re.findall(r"person-\d+", text)) == {name for level in curve.levels for name in level.ids}
    assert "private" not in text


@pytest.mark.parametrize(
    ("k", "prefix"), [(20, ""), (1000, "<é>" * 20), (1000, "")], ids=["20", "escapes", "1000"]
)
def test_it_stays_under_2_mb_at_a_million_rows(k, prefix):
    """The worst case: no two levels share a row."""
    small, generator = sample("thirty groups"), np.random.default_rng(0)
    rows = generator.permutation(1_001_000 + 2000).tolist()
    levels = []
    for seats in range(k + 1):
        chosen = tuple(sorted(rows[seats * k : (seats + 1) * k]))
        like = small.levels[1 if seats <= k // 2 else -1]
        ids = tuple(f"{prefix}{row}" for row in chosen)
        levels.append(replace(like, seats=seats, rows=chosen, ids=ids, value=like.value - seats))
    drawn = tuple(rows[: (k + 1) * k + 2000])
    x, y = generator.normal(size=(2, len(drawn))).tolist()
    picture = Projection(
        method="chance", rows=drawn, x=tuple(x), y=tuple(y), column="team", groups=(0,) * len(drawn)
    )
    listed = drawn[:20_000]  # more than the budget has room for
    roster = Roster(rows=listed, lines=listed, groups={"team": (0,) * len(listed)}, scores=None)
    facts = {**small.input, "name": "pool.csv", "id": "id"}
    text = page(replace(small, k=k, levels=tuple(levels), projection=picture, roster=roster, input=facts))
    assert len(text.encode()) < 2_000_000
    assert ("skips some levels" in text) == (k == 1000)
    assert f'"Level {k // 2}"' in text and f'"Level {k}"' in text
