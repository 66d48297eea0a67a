"""Work on M* alone. Once OPT(0) is proven, a level's verdict asks only whether any selection reaches it.

That is an easier question than the level's own optimum, and one "no" answers it for every stricter level.
"""

import numpy as np

from freewidth.kernels.workers import Job
from freewidth.search.baseline import Baseline
from freewidth.search.engine import Engine, Mender
from freewidth.search.level_bounds import LevelBounds, LevelView
from freewidth.search.level_search import refute

_PROOF_PER_WALK = 5
_FIRST_WALK = 200  # times the work of valuing one selection


class VerdictSearch:
    def __init__(self, known: LevelBounds, engine: Engine, kept_proofs: int) -> None:
        self._known, self._engine, self._kept_proofs = known, engine, kept_proofs
        self._proofs: dict[int, Job[None]] = {}
        self._ended: set[int] = set()  # the levels whose proof ended without a verdict, as when given up

    def advance(self, budget: int) -> Job[bool]:
        """Work for up to about `budget`; returns whether there is more to do."""
        while levels := self._deciding_levels():
            if budget <= 0:
                return True
            self._proofs = {level: self._proofs.get(level) or self._decide(level) for level in levels}
            for level in levels:
                budget -= yield from self._work_on(level, max(1, budget // len(levels)))
        self._proofs = {}
        return False

    def _work_on(self, level: int, budget: int) -> Job[int]:
        spent = 0
        while spent < budget and self._verdict(level) == "unknown":
            work = next(self._proofs[level], None)
            if work is None:
                self._ended.add(level)
                break
            spent += work
            yield work
        return spent

    def _deciding_levels(self) -> list[int]:
        """The loosest levels without a verdict. Those beyond the last free level come first: they set M*."""
        known = self._known
        if not known.is_closed(0) or known.rows(0) is None:
            return []
        verdicts = np.array([self._verdict(level) for level in range(len(known.quotas))])
        waiting, deciding = verdicts == "unknown", []
        waiting[list(self._ended)] = False
        last_free = int(np.flatnonzero(verdicts == "free").max(initial=0))
        if waiting[last_free:].any():
            waiting[:last_free] = False
        for level in np.flatnonzero(waiting).tolist():
            if waiting[level] and not known.is_closed(level):
                deciding.append(level)
                waiting &= ~known.stricter(level)
        return deciding[: self._kept_proofs]

    def _verdict(self, level: int) -> str:
        best = self._known.outcome(0)
        return Baseline(best.value, best.bound, best.tolerance).verdict(self._known.outcome(level))

    def _decide(self, index: int) -> Job[None]:
        """Refute "reaches OPT(0)", with local search in between that may reach it sooner."""
        level, proof_work, walked = LevelView(self._known, index), 0, 0
        first_walk = _FIRST_WALK * self._known.objective.valuing_work
        yield from self._walk(level, first_walk)
        proof = refute(self._engine, level, self._cutoff(index))
        for work in proof:
            yield work
            proof_work += work
            if proof_work > 3 * walked // 2 + first_walk:
                yield from self._walk(level, (proof_work - walked) // _PROOF_PER_WALK)
                walked = proof_work

    def _walk(self, level: LevelView, work: int) -> Job[None]:
        """Mend the selection of the nearest free level, or else improve the level's own."""
        free = next(
            index for index in range(level.index, -1, -1) if not index or self._verdict(index) == "free"
        )
        start = self._known.rows(free) if isinstance(self._engine, Mender) else level.rows
        assert start is not None
        walk = self._engine.mend if isinstance(self._engine, Mender) else self._engine.improve
        return walk(level, start, work)

    def _cutoff(self, index: int) -> float:
        """A bound this low shows that the level costs, and so do the stricter ones that share it."""
        known, best = self._known, self._known.outcome(0)
        if known.objective.is_exact(best.value):
            return best.value - 1
        stricter = np.flatnonzero(known.stricter(index)).tolist()
        tolerance = max(known.outcome(level).tolerance for level in stricter)
        return float(np.nextafter(best.value - 2 * (best.tolerance + tolerance), -np.inf))
