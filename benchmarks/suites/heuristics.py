"""One selection beside the heuristics max-div and pyversity."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import freewidth as fw
from benchmarks import pools
from benchmarks.peers.max_div import RELEASE, max_div_runs
from benchmarks.pools import Case
from benchmarks.session import Disagreement, Session, Table, duration, figure
from benchmarks.timing import once, timed

TIE = 1e-9
SOONER_TARGET = 10
FIRST_LIMIT = 0.01
RERANK_SECONDS = 0.01
RERANK_K = 10
RERANK_CANDIDATES = 100

CASES = [
    Case("Wine Quality", pools.wine_quality, 1_599, "maxmin", 30),
    Case("Embeddings", pools.embeddings, 1_001, "maxsum", 20, "cosine"),
    Case("Embeddings", pools.embeddings, 10_003, "maxmin", 100, "cosine"),
]
FULL_CASES = [
    Case("Wine Quality", pools.wine_quality, 1_599, "maxsum", 100),
    Case("Adult", pools.adult, 32_561, "maxmin", 50),
]


def run(session: Session) -> None:
    budget = session.peer_seconds(10, 10)
    short, long = f"{figure(budget / 10)} s", f"{figure(budget)} s"
    table = Table(
        session,
        f"max-div {RELEASE}",
        "Its parallel solver on all cores, warm, on minimum separation or mean pairwise distance. Its "
        "budget is for search alone; the wall time in brackets adds its set-up. The quota is the whole "
        "proportional one. Values are recomputed in float64. The last time is that of our first run to "
        f"reach its {long} value, as the limit doubles.",
        [
            "Pool",
            f"Ours, {short}",
            f"max-div, {short}",
            f"Ours, {long}",
            f"max-div, {long}",
            "Target",
            "Reached in",
            "Target",
        ],
    )
    for case in CASES[:1] if session.quick else CASES + FULL_CASES if session.full else CASES:
        for quota in (False, True):
            table.add(
                f"{case.name}, {'quota' if quota else 'no quota'}", _max_div_row, session, case, quota, budget
            )

    table = Table(
        session,
        "pyversity",
        f"The {RERANK_CANDIDATES} embeddings of 384 dimensions nearest to a query, k={RERANK_K}, under "
        "cosine. Every selection is scored by our blend, which pyversity does not aim at; so it is given "
        "its best result over the strategies msd, mmr and dpp and eleven diversity settings. Its time is "
        "that of msd.",
        ["Blend", "Our time", "Target", "Its time", "Our value", "Its best value", "Target"],
    )
    for diversity in (0.25, 0.5, 0.75):
        table.add(f"Re-ranking, diversity {diversity}", _pyversity_row, session, diversity)


def _max_div_row(session: Session, case: Case, quota: bool, budget: float) -> list[str]:
    loaded = points, groups = case.load(session.data)
    select = partial(fw.select, points, group=groups if quota else None, projection=False, **case.options)
    floors = pools.floors_of(select(time_limit=budget / 10), groups.max() + 1)
    budgets = (budget / 10, budget)
    cells, never_lower = [], True
    for limit, (rows, peer_seconds) in zip(budgets, max_div_runs(case, loaded, floors, budgets), strict=True):
        ours, seconds = once(partial(select, time_limit=limit))
        pools.check_levels(case, loaded, [ours])
        valid = len(set(rows)) == case.k and pools.meets(groups, rows, floors)
        theirs = pools.value_of(points, rows, case.metric, case.objective) if valid else -np.inf
        _check_below(theirs, ours.bound)
        never_lower &= _reaches(ours, theirs)
        value = "none" if ours.value is None else f"{ours.value:.6g}"
        cells += [
            f"{value} ({duration(seconds)}{', proven' if ours.status == 'optimal' else ''})",
            f"{f'{theirs:.6g}' if valid else 'misses the quota'} ({duration(peer_seconds)})",
        ]
    reached = _seconds_to_reach(select, theirs, budget) if _reaches(ours, theirs) else None
    return [
        *cells,
        session.judge("never lower", never_lower),
        "not reached" if reached is None else duration(reached),
        session.judge(f"{SOONER_TARGET}× sooner", reached is not None and reached <= budget / SOONER_TARGET),
    ]


def _reaches(ours: Any, value: float) -> bool:
    return ours.value is not None and ours.value >= value * (1 - TIE)


def _check_below(value: float, bound: float | None) -> None:
    if bound is not None and value > bound * (1 + 10 * TIE):
        raise Disagreement(f"the peer's value {value} lies above our bound {bound}")


def _seconds_to_reach(select: Callable[..., Any], value: float, budget: float) -> float | None:
    limit = FIRST_LIMIT
    while limit < 2 * budget:
        ours, seconds = once(partial(select, time_limit=min(limit, budget)))
        if _reaches(ours, value):
            return seconds
        limit *= 2
    return None


def _pyversity_row(session: Session, diversity: float) -> list[str]:
    from pyversity import diversify

    vectors, _ = pools.embeddings(session.data, 1_001)
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    similarity = vectors[1:] @ vectors[0]
    nearest = np.argsort(-similarity)[:RERANK_CANDIDATES]
    candidates, scores = vectors[1:][nearest], similarity[nearest]
    select = partial(
        fw.select,
        candidates,
        RERANK_K,
        score=scores,
        diversity=diversity,
        metric="cosine",
        projection=False,
        time_limit=session.our_seconds(10, 60),
    )
    select()
    ours, seconds = timed(select)
    _, peer_seconds = timed(partial(diversify, candidates, scores, RERANK_K, "msd", diversity))
    picks = {
        frozenset(diversify(candidates, scores, RERANK_K, strategy, setting).indices.tolist())
        for strategy in ("msd", "mmr", "dpp")
        for setting in np.linspace(0, 1, 11)
    }
    # With all k rows included, `select` only scores them.
    theirs = max(select(include=sorted(rows)).value for rows in picks if len(rows) == RERANK_K)
    _check_below(theirs, ours.bound)
    return [
        duration(seconds),
        session.judge(duration(RERANK_SECONDS), seconds <= RERANK_SECONDS),
        duration(peer_seconds),
        f"{ours.value:.5f}{', proven' if ours.status == 'optimal' else ''}",
        f"{theirs:.5f}",
        session.judge("never lower", _reaches(ours, theirs)),
    ]
