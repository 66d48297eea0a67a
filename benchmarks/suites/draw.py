"""Panels by lot beside sortition-algorithms, and the draw among a million scored rows."""

import csv
import io
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import freewidth as fw
from benchmarks.session import Disagreement, Session, Table, duration, figure
from benchmarks.timing import once, timed

SPEEDUP_TARGET, GAP_TARGET, PANEL_SECONDS, MILLION_SECONDS = 20, 0.01, 10, 5
PEER_PRECISION = 1e-3  # its column generation stops within 0.0005 of the optimum
GROUPS = {"a": 2, "b": 5, "c": 10}


def run(session: Session) -> None:
    table = Table(
        session,
        "Panels",
        "From the files to the draw, warm. The peer is the maximin of sortition-algorithms, which has no "
        "time limit and so runs on the smallest panel alone.",
        ["Pool", "Smallest chance", "Bound", "Leximin", "Time", "Peer", "Target"],
    )
    for k in (22, 110, 200):
        table.add(f"panel-{k}", _panel, session, k)
    table = Table(
        session,
        "A draw among scored rows",
        "A million rows in a frame, k = 1,000, equal seats in columns of 2, 5 and 10 groups, with "
        "decisions, warm. Scores are normal, and higher in some groups.",
        ["Scores", "Entrants", "Leximin", "Time", "Target"],
    )
    for name, decimals in (("distinct", 15), ("two decimals", 2), ("one decimal", 1), ("whole numbers", 0)):
        table.add(name, _scored, session, decimals)


def _panel(session: Session, k: int) -> list[str]:
    pool, quota = (session.data / "panels" / f"panel-{k}{end}.csv" for end in ("", "-quotas"))
    limit = session.our_seconds(PANEL_SECONDS, PANEL_SECONDS)
    select = partial(fw.select, pool, k, objective="lottery", quota=quota, time_limit=limit)
    select()
    panel, seconds = timed(select)
    drawn = panel.draw
    cells = [
        f"{drawn.smallest:.6f}",
        f"{drawn.bound:.6f}",
        "yes" if drawn.leximin else "no",
        duration(seconds),
    ]
    if k != 22 or session.quick:
        met = drawn.smallest >= (1 - GAP_TARGET) * drawn.bound and seconds <= PANEL_SECONDS
        return [*cells, "", session.judge(f"within {GAP_TARGET:.0%} in {PANEL_SECONDS} s", met)]
    with redirect_stdout(io.StringIO()):
        smallest, peer_seconds = _maximin(pool, quota, k)
    if abs(smallest - drawn.smallest) > PEER_PRECISION:
        raise Disagreement(f"the peer's smallest chance is {smallest}, and ours {drawn.smallest}")
    ratio = peer_seconds / seconds
    verdict = session.judge(f"{SPEEDUP_TARGET}×", ratio >= SPEEDUP_TARGET)
    return [*cells, f"{duration(peer_seconds)} ({figure(ratio)}×)", verdict]


def _maximin(pool: Path, quota: Path, k: int) -> tuple[float, float]:
    """The peer's smallest chance, and its seconds without the reading of the files."""
    from sortition_algorithms.committee_generation.maximin import find_distribution_maximin
    from sortition_algorithms.features import read_in_features
    from sortition_algorithms.people import read_in_people
    from sortition_algorithms.settings import Settings

    rules, rows = (list(csv.DictReader(path.read_text("utf-8").splitlines())) for path in (quota, pool))
    features, head = read_in_features(list(rules[0]), rules, k)[0], list(rows[0])
    people, _ = read_in_people(head, rows, features, Settings(id_column=head[0], columns_to_keep=[]))
    (panels, shares, _), seconds = once(partial(find_distribution_maximin, features, people, k, []))
    holds = np.array([[row[head[0]] in panel for panel in panels] for row in rows])
    return float((holds @ shares).min()), seconds


def _scored(session: Session, decimals: int) -> list[str]:
    size, random = 20_000 if session.quick else 1_000_000, np.random.default_rng(0)
    codes = {name: random.integers(0, width, size) for name, width in GROUPS.items()}
    scores = random.normal(size=size) + sum(codes[name] / width / 2 for name, width in GROUPS.items())
    frame = pl.DataFrame({"id": np.arange(size), "score": scores.round(decimals), **codes})
    options = {"id": "id", "score": "score", "group": list(GROUPS), "shares": "equal", "decisions": True}
    fw.select(frame[:5000], 100, **options)
    chosen, seconds = once(partial(fw.select, frame, 1000, time_limit=session.our_seconds(20, 60), **options))
    entrants, leximin = (chosen.draw.entrants, chosen.draw.leximin) if chosen.draw else (0, True)
    met = chosen.status == "optimal" and leximin and seconds <= MILLION_SECONDS
    return [
        f"{entrants:,}",
        "yes" if leximin else "no",
        duration(seconds),
        session.judge(f"{MILLION_SECONDS} s", met),
    ]
