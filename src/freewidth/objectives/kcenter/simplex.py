"""The fractional cover, by the dual simplex method with steepest edges (Forrest and Goldfarb, 1992).

Minimise Σx over x ≥ 0, with each rule of the quota summing to at least 0 and each row covered at least once.
This only proposes multipliers. `relaxation.py` checks what they prove, so no error here can reach a bound.
"""

from typing import NamedTuple

import numpy as np

from freewidth.kernels.bitset import at, has, lowest_bit
from freewidth.kernels.compiled import kernel, step

OPTIMAL, CUT_OFF, UNFINISHED = range(3)
_FEASIBLE = 1e-7
_LEAST_PIVOT = 1e-6
_PERTURBATION = 1e-6  # equal costs would tie every ratio test
_ALONG_A_RAY = 1e7


class Program(NamedTuple):
    """Constraints are the rules, then the rows. The last row is empty until a branch is tried in it."""

    shares: np.ndarray  # [rule, kind]
    by_row: np.ndarray  # bits
    kinds: np.ndarray  # of columns
    multipliers: np.ndarray  # scratch, by constraint
    by_kind: np.ndarray  # scratch
    across: np.ndarray  # scratch, by variable: the pivot's row
    down: np.ndarray  # scratch, by position: the pivot's column


class Basis(NamedTuple):
    """Variables are the columns, then the surpluses. A tight constraint's surplus is not basic."""

    inverse: np.ndarray  # [constraint, position]. Only those of tight constraints are kept
    variables: np.ndarray  # by position
    positions: np.ndarray  # by variable; −1 if it is not basic
    values: np.ndarray  # by position
    norms: np.ndarray  # by position: the squared length of that row of the inverse
    reduced: np.ndarray  # by variable. That of a surplus is its constraint's multiplier
    allowed: np.ndarray  # by variable: whether it may be positive

    @classmethod
    def of_surpluses(cls, program: Program, allowed: np.ndarray) -> "Basis":
        rules, columns, size = len(program.shares), len(program.kinds), len(program.down)
        values = np.zeros(size)
        values[rules:-1] = -1.0
        return cls(
            np.empty((size, size)),
            np.arange(columns, columns + size),
            np.maximum(np.arange(-columns, size), -1),
            values,
            np.ones(size),
            np.zeros(columns + size),
            np.append(allowed, np.ones(size, np.bool_)),
        )


@kernel
def combine(program: Program, multipliers: np.ndarray, out: np.ndarray) -> None:
    """Each column's sum over the constraints, under these multipliers."""
    rules = len(program.shares)
    for kind in range(len(program.by_kind)):
        program.by_kind[kind] = 0.0
    for rule in range(rules):
        if multipliers[rule] != 0.0:
            for kind in range(len(program.by_kind)):
                program.by_kind[kind] += multipliers[rule] * program.shares[rule, kind]
    for column in range(len(program.kinds)):
        out[column] = program.by_kind[at(program.kinds[column])]
    for row in range(len(program.by_row)):
        multiplier = multipliers[at(rules + row)]
        if multiplier != 0.0:
            for place in range(program.by_row.shape[1]):
                word = program.by_row[row, place]
                while word:
                    out[at(place * 64 + lowest_bit(word))] += multiplier
                    word &= word - 1


@kernel
def bring_in(program: Program, basis: Basis, entrants: np.ndarray, tight: np.ndarray) -> None:
    """Make these columns basic in place of the surpluses of `tight` constraints, as far as that is stable."""
    columns = len(program.kinds)
    for entrant in entrants:
        _fill_down(program, basis, entrant)
        best, size = -1, _LEAST_PIVOT
        for position in range(len(tight)):
            if (
                tight[position]
                and basis.variables[position] >= columns
                and abs(program.down[position]) > size
            ):
                best, size = position, abs(program.down[position])
        if best >= 0:
            _exchange(program, basis, best, entrant)


@kernel
def price(program: Program, basis: Basis) -> None:
    """Work out the reduced costs of a new basis. Costs are shifted so that none is negative."""
    columns, size = len(program.kinds), len(program.down)
    for constraint in range(size):
        total = 0.0
        if basis.positions[columns + constraint] < 0:
            for position in range(size):
                total -= basis.inverse[constraint, position] if basis.variables[position] < columns else 0.0
        basis.reduced[columns + constraint] = max(total, 0.0)
    combine(program, basis.reduced[columns:], program.across)
    for column in range(columns):
        cost = max(1.0 - program.across[column], 0.0) + _PERTURBATION * (1 + column * 7919 % 1009 / 1009)
        basis.reduced[column] = cost if basis.positions[column] < 0 else 0.0


@kernel
def copy_for_branch(program: Program, basis: Basis, copy: Basis, is_required: bool) -> None:
    """Copy a basis. Then require the columns of the last row to sum to 1 or more, or forbid them all."""
    columns, size, region = len(program.kinds), len(program.down), program.by_row[-1]
    for variable in range(columns + size):
        copy.positions[variable], copy.reduced[variable] = basis.positions[variable], basis.reduced[variable]
        copy.allowed[variable] = basis.allowed[variable]
    inside, last = 0, size - 1
    for position in range(size):
        copy.variables[position], copy.norms[position] = basis.variables[position], basis.norms[position]
        copy.values[position] = basis.values[position]
        if basis.variables[position] < columns and has(region, basis.variables[position]):
            program.down[inside] = position
            inside += 1
    copy.values[last] = -1.0 if is_required else 0.0
    for place in range(inside):
        copy.values[last] += basis.values[int(program.down[place])]
    for constraint in range(size):
        if basis.positions[columns + constraint] < 0:
            source, target, total = basis.inverse[constraint], copy.inverse[constraint], 0.0
            for position in range(size):
                target[position] = source[position]
            for place in range(inside):
                total += source[int(program.down[place])]
            target[last] = total
            copy.norms[last] += total * total
    if not is_required:
        for column in range(columns):
            copy.allowed[column] &= not has(region, column)


@kernel
def pivot(program: Program, basis: Basis, most: int, cutoff: float) -> tuple[int, int, float]:
    """Pivot until the bound passes `cutoff`. Returns why it ended, the pivots made, and the bound."""
    columns, size, across = len(program.kinds), len(program.down), program.across
    done = 0
    while True:
        bound = 0.0
        for constraint in range(len(program.shares), size):
            bound += basis.reduced[at(columns + constraint)]
        if not bound <= cutoff:
            return CUT_OFF, done, bound
        position = _most_infeasible(basis)
        if position < 0 or done == most:
            return OPTIMAL if position < 0 else UNFINISHED, done, bound
        # With this sign, `across` is the rate at which each reduced cost falls.
        leaver, sign = basis.variables[position], 1.0 if basis.values[position] < 0 else -1.0
        for constraint in range(size):
            is_tight = basis.positions[at(columns + constraint)] < 0
            entry = basis.inverse[constraint, at(position)] if is_tight else 0.0
            program.multipliers[constraint] = sign * entry if abs(entry) > 1e-11 else 0.0
        if leaver >= columns:
            program.multipliers[leaver - columns] = sign
        combine(program, program.multipliers, across)
        for constraint in range(size):
            across[at(columns + constraint)] = -program.multipliers[constraint]
        entrant = _ratio_test(basis, across)
        length = max(basis.reduced[entrant], 0.0) / across[entrant] if entrant >= 0 else _ALONG_A_RAY
        for variable in range(columns + size):
            basis.reduced[variable] -= length * across[variable]
        done += 1
        if entrant < 0:
            return CUT_OFF, done, np.inf
        basis.reduced[entrant] = 0.0
        _fill_down(program, basis, entrant)
        _exchange(program, basis, position, entrant)


@step
def _most_infeasible(basis: Basis) -> int:
    best, best_score = -1, 0.0
    for position in range(len(basis.values)):
        value = basis.values[position]
        if value < -_FEASIBLE or (value > _FEASIBLE and not basis.allowed[at(basis.variables[position])]):
            score = value * value / max(basis.norms[position], 1e-6)
            if score > best_score:
                best, best_score = position, score
    return best


@step
def _ratio_test(basis: Basis, across: np.ndarray) -> int:
    """The variable whose reduced cost reaches 0 first. The small allowance favours large pivots."""
    best, shortest = -1, np.inf
    for variable in range(len(across)):
        rate, room = across[variable], max(basis.reduced[variable], 0.0) + 1e-9
        if (room < shortest * rate) & (rate > _LEAST_PIVOT) & basis.allowed[variable]:  # noqa: SIM102
            if basis.positions[variable] < 0:
                best, shortest = variable, room / rate
    return best


@step
def _fill_down(program: Program, basis: Basis, entrant: int) -> None:
    """The entrant's column in terms of the basis."""
    columns, size, rules, down = len(program.kinds), len(program.down), len(program.shares), program.down
    for position in range(size):
        down[position] = basis.inverse[at(entrant - columns), position] if entrant >= columns else 0.0
    for constraint in range(size if entrant < columns else 0):
        if constraint < rules:
            entry = program.shares[constraint, program.kinds[entrant]]
        elif has(program.by_row[at(constraint - rules)], entrant):
            entry = 1.0
        else:
            continue
        if basis.positions[columns + constraint] >= 0:
            down[basis.positions[columns + constraint]] -= entry
        else:
            source = basis.inverse[constraint]
            for position in range(size):
                down[position] -= entry * source[position]


@step
def _exchange(program: Program, basis: Basis, position: int, entrant: int) -> None:
    columns, size, down, norms = len(program.kinds), len(program.down), program.down, basis.norms
    leaver, scale = basis.variables[position], 1.0 / down[position]
    basis.positions[leaver] = -1
    if leaver >= columns:
        for other in range(size):
            basis.inverse[at(leaver - columns), other] = 0.0
        basis.inverse[leaver - columns, position] = 1.0
    down[position] -= 1.0  # so that one formula also divides the pivot's own row
    for constraint in range(size):
        if basis.positions[at(columns + constraint)] < 0:
            entries = basis.inverse[constraint]
            factor = entries[at(position)] * scale
            if abs(factor) > 1e-11:
                for other in range(size):
                    change = factor * down[other]
                    entry = entries[other]
                    entries[other] = entry - change
                    norms[other] += change * (change - entry - entry)
    amount = basis.values[position] * scale
    for other in range(size):
        basis.values[other] -= amount * down[other]
    basis.variables[position], basis.positions[entrant] = entrant, position
