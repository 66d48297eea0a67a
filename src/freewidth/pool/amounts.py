"""The columns that say one thing of each row: its score, its weight, or whether it may be picked."""

import numpy as np

from freewidth import limits
from freewidth.errors import InputError
from freewidth.phrases import quoted
from freewidth.pool.flaws import Flaw, missing_cells, number_flaws
from freewidth.read.columns import Column
from freewidth.read.numerals import is_missing

_YES, _NO = ("yes", "y", "true", "t", "1", "1.0"), ("no", "n", "false", "f", "0", "0.0")


def read_amounts(column: Column, option: str) -> tuple[np.ndarray, list[Flaw]]:
    """Scores or weights."""
    if column.kind == "text":
        raise InputError(
            f"Column {quoted(column.name)} holds text such as {quoted(max(column.sample()))}. "
            f"--{option} needs numbers."
        )
    amounts = np.require(column.numbers(), float, ["C", "W", "A", "E"])

    def too_large(row: int) -> str:
        return f"the {option} {amounts[row]:g} is so large that sums could overflow. Use other units."

    huge = np.flatnonzero((np.abs(amounts) > limits.MAX_MAGNITUDE) & np.isfinite(amounts))
    flaws = [*number_flaws(column), Flaw(huge, too_large)]
    if option == "weight":
        negative = np.flatnonzero(amounts < 0)
        flaws.append(Flaw(negative, lambda row: f"the weight {amounts[row]:g} is negative. Give 0 or more."))
    return amounts, flaws


def read_candidates(column: Column) -> tuple[np.ndarray, list[Flaw]]:
    texts, codes = column.distinct()
    words = [text.strip().casefold() for text in texts]
    missing = np.array([is_missing(word) for word in words])[codes]
    unclear = np.array([word not in _YES + _NO for word in words])[codes] & ~missing

    def explain(row: int) -> str:
        return (
            f"column {quoted(column.name)} holds {quoted(column.text(row))}. "
            "--candidates needs yes or no, true or false, or 1 or 0."
        )

    flaws = [
        missing_cells(column, np.flatnonzero(missing), "yes or no"),
        Flaw(np.flatnonzero(unclear), explain),
    ]
    return np.array([word in _YES for word in words])[codes], flaws
