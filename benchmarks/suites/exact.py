"""Whole proven curves beside CP-SAT and HiGHS."""

import statistics
from dataclasses import dataclass
from functools import partial

import freewidth as fw
from benchmarks import pools
from benchmarks.peers.exact import peer_curve
from benchmarks.peers.levels import PeerCurve
from benchmarks.pools import Case
from benchmarks.session import Disagreement, Session, Table, duration, figure
from benchmarks.timing import timed

AGREEMENT = 1e-6
LARGE_ROWS = 1_000
MEAN_TARGET = 1_000
REDUCED_TARGET = 10

# Title, source, rows, and how many times faster than the peer we aim to be at k = 10.
REAL = [
    ("Wine Quality", pools.wine_quality, 20, 1),
    ("Wine Quality", pools.wine_quality, 200, 50),
    ("Breast Cancer", pools.breast_cancer, 569, 300),
    ("Wine Quality", pools.wine_quality, 1_599, 300),
    ("Digits", pools.digits, 1_797, 300),
    ("Adult", pools.adult, 2_000, 300),
]
CASES = [
    (Case(title, source, rows, objective, 10), target)
    for title, source, rows, target in REAL
    for objective in ("maxmin", "maxsum")
] + [(Case("Plane", pools.plane, rows, "maxmin", rows // 10), 50) for rows in (500, 1_000)]


@dataclass(frozen=True)
class Race:
    ratio: float
    ours_proven: bool
    peer_proven: bool

    def __str__(self) -> str:
        if not (self.ours_proven or self.peer_proven):
            return "neither proven"
        return f"{'≤ ' if not self.ours_proven else '' if self.peer_proven else '≥ '}{figure(self.ratio)}×"

    def reaches(self, target: float) -> bool | None:
        if self.ratio >= target:
            return True if self.ours_proven else None
        return False if self.peer_proven else None


def run(session: Session) -> None:
    cap = session.peer_seconds(15, 120)
    table = Table(
        session,
        "Exact peers",
        f"Whole curves, warm and in process. Every solver is capped at {figure(cap)} s, and the gap is the "
        "widest that it left between a level's value and bound. The peer is CP-SAT threshold search on "
        "clique constraints for max-min, and tangent cuts on HiGHS for max-sum. Both start from greedy "
        "with swaps and share selections and bounds between levels. Reduced is CP-SAT after peeling and "
        "domination.",
        ["Pool", "freewidth", "Peer", "Speed-up", "Target", "Reduced", "Speed-up", "Target"],
    )
    large: list[Race] = []
    for case, target in CASES:
        if not session.quick or case.rows <= 600:
            table.add(case.name, _row, session, case, target, cap, large)
    if large:
        mean = Race(
            statistics.geometric_mean(race.ratio for race in large),
            ours_proven=True,
            peer_proven=all(race.peer_proven and race.ours_proven for race in large),
        )
        print(
            f"\nGeometric mean over the {len(large)} pools of "
            f"{LARGE_ROWS:,} rows and more, with a capped solver at its cap: {figure(mean.ratio)}× "
            f"({session.judge(f'{MEAN_TARGET:,}×', mean.reaches(MEAN_TARGET))})."
        )


def _row(session: Session, case: Case, target: int, cap: float, large: list[Race]) -> list[object]:
    loaded = points, groups = case.load(session.data)
    measure = partial(fw.measure, points, group=groups, projection=False, **case.options)
    measure(time_limit=min(cap, 1))
    curve, seconds = timed(partial(measure, time_limit=cap))
    pools.check_levels(case, loaded, curve.levels)
    floors = [pools.floors_of(level, groups.max() + 1) for level in curve.levels]
    ours = [(level.value, level.bound) for level in curve.levels]
    cells: list[object] = [duration(seconds) if curve.proven else _capped(ours)]
    for reduce in (False, True) if case.objective == "maxmin" else (False,):
        peer, peer_seconds = timed(partial(peer_curve, case, loaded, floors, cap, reduce))
        check_agreement(ours, peer)
        race = Race((peer_seconds if peer.proven else cap) / seconds, curve.proven, peer.proven)
        if case.rows >= LARGE_ROWS and not reduce:
            large.append(race)
        aim = min(target, REDUCED_TARGET) if reduce else target
        cells += [
            duration(peer_seconds)
            if peer.proven
            else _capped(list(zip(peer.values, peer.bounds, strict=True))),
            race,
            session.judge(f"{aim}×", race.reaches(aim)),
        ]
    return cells


def _capped(levels: list[tuple[float | None, float | None]]) -> str:
    if any(value is None or bound is None or bound == float("inf") for value, bound in levels):
        return "capped, no bound"
    return f"capped, gap {max(1 - value / bound for value, bound in levels):.1%}"


def check_agreement(ours: list[tuple[float | None, float | None]], peer: PeerCurve) -> None:
    """Neither side's selection may beat the other's bound, which also holds where a cap stopped one."""
    for seats, ((value, bound), peer_value, peer_bound) in enumerate(
        zip(ours, peer.values, peer.bounds, strict=True)
    ):
        for found, limit in ((value, peer_bound), (peer_value, bound)):
            if found is not None and limit is not None and found > limit * (1 + AGREEMENT):
                raise Disagreement(
                    f"level {seats}: ours [{value}, {bound}], peer [{peer_value}, {peer_bound}]"
                )
