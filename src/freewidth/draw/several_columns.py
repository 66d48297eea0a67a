"""The leximin mix under several quota columns.

First find the kinds that some best selection holds. Then start afresh from those alone, so that the mix owes
nothing to other rows, or to the seed. The leximin of the linear relaxation is the answer if whole selections
can be mixed to reach it, and otherwise column generation decides.
"""

from contextlib import suppress

import numpy as np

from freewidth.deadline import Deadline, OutOfTime
from freewidth.draw.cover import covering
from freewidth.draw.decomposition import MOST_KINDS_TO_FIT, MOST_SEAT_COUNTS, mixes_toward
from freewidth.draw.face import Face
from freewidth.draw.kinds import Kinds
from freewidth.draw.leximin import generated_leximin, relaxed_leximin
from freewidth.draw.mix import Found, Mix
from freewidth.draw.narrowing import holding, narrowed
from freewidth.quota.model import Quota
from freewidth.quota.program import Unresolved, best_rows

_SAME_CHANCE = 1e-9
_DIGITS_COMPARED = 8


def several_columns_mix(kinds: Kinds, quota: Quota, best: np.ndarray, deadline: Deadline) -> Found:
    """`best` holds the seats of each kind in one best selection."""
    search = _Search(kinds, quota, best, deadline)
    first_bound = search.bound
    with suppress(OutOfTime):
        try:
            if search.run():
                return Found(search.mix)
        except Unresolved:
            # Ties of equal scores need no arithmetic. Equal totals of different scores are then left out.
            face = holding(Face.of(kinds, quota, search.k), kinds.gains, best)
            search = _Search(kinds, quota, best, deadline)
            with suppress(OutOfTime, Unresolved):
                search.run_on(face.settling(~np.isin(kinds.gains, kinds.gains[best > 0]), best))
            return Found(search.mix, first_bound, is_complete=False)
    return Found(search.mix, search.bound, search.is_complete)


class _Search:
    """Holds, at every moment, the fairest mix so far and a bound on the smallest chance."""

    def __init__(self, kinds: Kinds, quota: Quota, best: np.ndarray, deadline: Deadline) -> None:
        self._all, self._quota, self._best, self._deadline = kinds, quota, best, deadline
        self.k, held = int(best.sum()), np.flatnonzero(best)
        self.mix = Mix.of(np.ones(1), best[held][None], held)
        self.bound = self.k / int(kinds.sizes[held].sum())
        self.is_complete = False
        self._numbers = np.arange(len(best))  # of the kinds that are still in question

    def run_on(self, face: Face) -> None:
        self._equalise(face, self._cover(face, self._best))

    def run(self) -> bool:
        """Whether the mix is proven leximin."""
        kinds, best, is_afresh = self._all, self._best, not np.ptp(self._all.gains)
        while True:
            face = narrowed(Face.of(kinds, self._quota, self.k), kinds.gains, best, self._deadline)
            lines = self._cover(face, best if np.ptp(kinds.gains) else None)
            if not len(face.open):
                return True
            if is_afresh and len(self.mix.members) == len(self._numbers):
                return self._equalise(face, lines)
            self._numbers = self.mix.members
            kinds, is_afresh = self._all.among(self._numbers), True
            best = self._best_among(kinds)

    def _best_among(self, kinds: Kinds) -> np.ndarray:
        if not np.ptp(kinds.gains):
            return self.mix.seats[0]  # all selections tie, so nothing depends on this one
        face, order = Face.of(kinds, self._quota, self.k), np.argsort(-kinds.gains, kind="stable")
        rows = np.repeat(order, face.most[order])
        cells, gains = kinds.cells[rows], kinds.gains[rows]
        chosen = best_rows(face.sets[rows], face.quota, self.k, cells, gains, None, self._deadline)
        assert chosen is not None, "these kinds hold a best selection"
        return np.bincount(rows[chosen], minlength=len(order))

    def _cover(self, face: Face, best: np.ndarray | None) -> np.ndarray:
        """Selections that hold, between them, every kind that any selection of the face holds."""
        lines = [] if best is None else [best[face.open]]
        try:
            for line in covering(face, lines[0] if lines else None, self._deadline):
                lines.append(line)
                if len(lines) * len(face.settled) > MOST_SEAT_COUNTS:
                    raise OutOfTime
        except OutOfTime:
            if lines and not self.is_complete:
                self._mix_evenly(face, lines)
            raise
        self._mix_evenly(face, lines)
        self.is_complete = True
        return np.array(lines)

    def _mix_evenly(self, face: Face, lines: list[np.ndarray]) -> None:
        held = face.settled > 0
        held[face.open] = np.any(lines, axis=0)
        self._adopt(face, np.ones(len(lines)), np.array(lines), self._numbers[held])
        self.bound = min(self.bound, self.k / int(self._all.sizes[self.mix.members].sum()))

    def _adopt(self, face: Face, shares: np.ndarray, lines: np.ndarray, members: np.ndarray) -> None:
        seats = face.whole(lines[shares > 0])[:, np.searchsorted(self._numbers, members)]
        self.mix = Mix.of(shares[shares > 0], seats, members)

    def _equalise(self, face: Face, cover: np.ndarray) -> bool:
        rng, members, sizes = np.random.default_rng(0), self.mix.members, self._all.sizes[self._numbers]
        fairest = self._fairness(face, np.ones(len(cover)), cover)

        def offer(shares: np.ndarray, lines: np.ndarray) -> None:
            nonlocal fairest
            if (fairness := self._fairness(face, shares, lines)) > fairest:
                fairest = fairness
                self._adopt(face, shares, lines, members)

        if not len(face.open):
            return True
        settled = np.flatnonzero(face.settled)
        self.bound = min(self.bound, (face.settled[settled] / sizes[settled]).min(initial=1.0))
        for level, (chance, means) in enumerate(relaxed_leximin(face, self._deadline)):  # noqa: B007
            self.bound = self.bound if level else min(self.bound, chance)
        lines = cover
        for shares, lines in mixes_toward(face, means, rng, self._deadline):
            if np.abs((shares @ lines / shares.sum() - means) / face.sizes).max() < _SAME_CHANCE:
                self._adopt(face, shares, lines, members)
                return True
            offer(shares, lines)
        if len(face.open) > MOST_KINDS_TO_FIT:
            return False
        start = np.unique(np.vstack([cover, lines]), axis=0)
        levels = generated_leximin(face, start, offer, rng, self._deadline)
        for level, (chance, shares, lines) in enumerate(levels):  # noqa: B007
            self.bound = self.bound if level else min(self.bound, chance)
        self._adopt(face, shares, lines, members)
        return True

    @staticmethod
    def _fairness(face: Face, shares: np.ndarray, lines: np.ndarray) -> list[float]:
        """The kinds' chances in rising order, which compare as leximin does."""
        return np.sort(shares @ lines / shares.sum() / face.sizes).round(_DIGITS_COMPARED).tolist()
