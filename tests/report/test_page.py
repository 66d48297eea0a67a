import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

import freewidth as fw
from freewidth.records import Projection
from freewidth.report.contents import document
from freewidth.report.page import page
from tests.report.samples import HOSTILE, NAMES, applicants, sample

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


def ids_in(tab, selector):
    return set(tab.inner_text(selector).split(", ")) - {"none"}


def ringed(tab, kind="chosen"):
    return set(tab.locator(f"#pool .{kind} title").all_text_contents())


def test_the_page_says_what_the_terminal_says(opened):
    report = document(sample("evidence"))
    tab = opened(sample("evidence"))
    text = tab.inner_text("body")
    assert tab.inner_text("h1") == report.headline
    paragraphs = [block for section in report.sections for block in section.blocks if isinstance(block, str)]
    assert [line for line in (*report.lead, *paragraphs) if line not in text] == []


def test_stepping_shows_who_enters_and_leaves(opened):
    curve = sample("paradox")
    tab = opened(curve)
    assert tab.inner_text("#step-title") == "Level 4 is free."
    assert ringed(tab) == set(curve.levels[4].ids)
    assert tab.is_disabled("#forward")
    tab.click("#back")
    before, now = set(curve.levels[2].ids), set(curve.levels[3].ids)
    assert tab.inner_text("#step-title") == "Level 3 costs 40% (6 against 10)."
    assert ids_in(tab, "#enter") == ringed(tab, "entered") == now - before != set()
    assert ids_in(tab, "#leave") == ringed(tab, "left") == before - now
    assert ids_in(tab, "#selected") == ringed(tab) == now
    tab.press("#step", "Home")
    assert ringed(tab) == set(curve.levels[0].ids) and ids_in(tab, "#enter") == set()


def test_an_infeasible_level_selects_nothing(opened):
    tab = opened(sample("infeasible"))
    tab.press("#step", "End")
    assert tab.inner_text("#step-title") == "Level 6 cannot be met."
    assert ringed(tab) == ids_in(tab, "#selected") == set()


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
    assert 2 <= len(re.findall(rb"/Type /Page\b", tab.pdf(format="A4"))) <= 4


def test_without_scripts_it_shows_the_free_selection(opened):
    tab = opened(sample("penguins"), java_script_enabled=False)
    assert tab.locator("#pool .chosen").count() == 10
    assert not tab.is_visible(".controls")


def test_users_text_stays_text(opened):
    tab = opened(sample("hostile"))
    text = tab.inner_text("body")
    assert all(label in text for label in HOSTILE[:4]) and "<b>x</b>" in text
    assert "\x1b" not in tab.content() and "\u202e" not in tab.content()
    assert tab.locator("script").count() == 2
    assert any(name.startswith("<script>") for name in ids_in(tab, "#selected"))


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
    text = page(replace(small, k=k, levels=tuple(levels), projection=picture))
    assert len(text.encode()) < 2_000_000
    assert ("skips some levels" in text) == (k == 1000)
    assert f"Level {k // 2} is free." in text and f"Level {k} costs" in text
