"""What a verification found."""

import textwrap
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

NOT_COVERED = (
    "Never checked: notes, the reasons given for infeasible levels and failed pools, a curve's counts of "
    "ties, that a draw's chances are the most equal, feature shares, outliers, the 2-D picture, diagnostics, "
    "resampling, and that greedy's rows are greedy's."
)


class Check(NamedTuple):
    name: str
    outcome: Literal["passed", "failed", "not run"]
    detail: str


@dataclass(frozen=True, repr=False)
class Verification:
    checks: tuple[Check, ...]
    proven: bool  # whether the result claims that every level is optimal or infeasible

    @property
    def failed(self) -> bool:
        return any(check.outcome == "failed" for check in self.checks)

    @property
    def complete(self) -> bool:
        """Whether every check was run and passed."""
        return all(check.outcome == "passed" for check in self.checks)

    @property
    def summary(self) -> str:
        counts = Counter(check.outcome for check in self.checks)
        if self.failed:
            rest = f", {counts['not run']} not run" if counts["not run"] else ""
            return f"FAILED: {self._named('failed')}. {counts['passed']} other checks passed{rest}."
        if not self.complete:
            return (
                f"Partly verified: {counts['passed']} checks passed and none failed. "
                f"Not run, and so not confirmed: {self._named('not run')}."
            )
        caveat = "" if self.proven else " The result itself leaves some levels unproven."
        return f"Verified: all {len(self.checks)} checks passed.{caveat}"

    def to_dict(self) -> dict[str, Any]:
        return {
            "failed": self.failed,
            "complete": self.complete,
            "summary": self.summary,
            "checks": [check._asdict() for check in self.checks],
            "not_covered": NOT_COVERED,
        }

    def __repr__(self) -> str:
        width = max(len(check.name) for check in self.checks)
        lines = [f"{check.outcome:<7}  {check.name:<{width}}  {check.detail}" for check in self.checks]
        return "\n".join([*lines, "", textwrap.fill(NOT_COVERED, 100), "", self.summary])

    def _named(self, outcome: str) -> str:
        return ", ".join(check.name for check in self.checks if check.outcome == outcome)
