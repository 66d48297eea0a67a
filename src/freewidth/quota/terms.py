"""The rules of apportionment, by name. Loads without NumPy."""

from typing import Literal, get_args

Rule = Literal["largest-remainder", "sainte-lague", "dhondt"]
RULES: tuple[Rule, ...] = get_args(Rule)
