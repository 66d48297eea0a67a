"""A quota as the user states it, before it meets a pool."""

from dataclasses import dataclass
from typing import Literal, get_args

from freewidth.quota.amounts import Amount

Rule = Literal["largest-remainder", "sainte-lague", "dhondt"]
RULES: tuple[Rule, ...] = get_args(Rule)


@dataclass(frozen=True, kw_only=True)
class Terms:
    shares: Literal["pool", "equal"] | tuple[Amount, ...] = "pool"
    apportion: Rule = "largest-remainder"
    at_least: int | None = None
    at_most: int | None = None
    floors: tuple[Amount, ...] = ()
    group_caps: tuple[Amount, ...] = ()

    @property
    def explicit(self) -> bool:
        """Whether groups are given their floors and caps by name, in place of a level."""
        return bool(self.floors or self.group_caps)

    @property
    def apportions(self) -> bool:
        """Whether seats are to be divided in any but the default way."""
        return self.shares != "pool" or self.apportion != "largest-remainder"
