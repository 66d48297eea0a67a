"""Why each row was chosen or not, in words."""

from collections.abc import Callable
from functools import partial

import numpy as np

from freewidth.phrases import listed
from freewidth.quota.model import Quota
from freewidth.quota.scheme import Scheme

_RULES_NAMED = 4


class Reasons:
    """A reason for each row, as an index into `texts`. A later one replaces an earlier one."""

    def __init__(self, size: int, default: str) -> None:
        self.codes, self.texts = np.zeros(size, np.uint32), {default: 0}

    def give(self, rows: np.ndarray, text: str) -> None:
        self.codes[rows] = self._code(text)

    def give_by_cell(self, rows: np.ndarray, cell_of: np.ndarray, text: Callable[[int], str]) -> None:
        cells, places = np.unique(cell_of[rows], return_inverse=True)
        self.codes[rows] = np.array([self._code(text(cell)) for cell in cells.tolist()], np.uint32)[places]

    def _code(self, text: str) -> int:
        return self.texts.setdefault(text, len(self.texts))


class BindingRules:
    """The floors and caps at whose limit a selection stands, which alone can stop an exchange of two rows.

    Where the selection without a quota breaks some of those that bear on a row, only they are named.
    """

    def __init__(self, scheme: Scheme, quota: Quota, rows: np.ndarray, baseline: np.ndarray) -> None:
        membership = scheme.membership
        self._scheme, self._cell_sets = scheme, membership.cell_sets
        counts, before = membership.counts(rows), membership.counts(baseline)
        self._floors = set(np.flatnonzero((counts == quota.floors) & (counts > 0)).tolist())
        can_bind = quota.caps < np.minimum(scheme.k, membership.set_sizes)
        self._caps = set(np.flatnonzero((counts == quota.caps) & can_bind).tolist())
        self._broken_floors = self._floors & set(np.flatnonzero(before < quota.floors).tolist())
        self._broken_caps = self._caps & set(np.flatnonzero(before > quota.caps).tolist())

    def blame(self, reasons: Reasons, brought_in: np.ndarray, pushed_out: np.ndarray) -> None:
        cell_of = self._scheme.membership.cell_of
        reasons.give_by_cell(np.flatnonzero(brought_in), cell_of, partial(self._text, True))
        reasons.give_by_cell(np.flatnonzero(pushed_out), cell_of, partial(self._text, False))

    def _text(self, is_in: bool, cell: int) -> str:
        """A row gains by its own groups' floors and by others' caps, and loses by the reverse."""
        own = set(self._cell_sets[cell].tolist())
        for floors, caps in ((self._broken_floors, self._broken_caps), (self._floors, self._caps)):
            floors, caps = (floors & own, caps - own) if is_in else (floors - own, caps & own)
            if floors or caps:
                break
        pairs = self._scheme.names.pairs
        rules = [f"the floor of {':'.join(pairs[at])}" for at in sorted(floors)]
        rules += [f"the cap on {':'.join(pairs[at])}" for at in sorted(caps)]
        return f"{'brought in' if is_in else 'pushed out'} by {listed(rules, _RULES_NAMED) or 'the quota'}"
