"""Eager swaps under a quota, after FasterPAM (Schubert and Rousseeuw, 2021), on short columns."""

from typing import NamedTuple

import numpy as np

from freewidth.kernels.bitset import at
from freewidth.kernels.compiled import kernel, step
from freewidth.kernels.workers import SLICE, Job
from freewidth.objectives.kmedoids.columns import Columns
from freewidth.search.rules import Rules, may_swap, tally

_NOISE = 1e-13  # of the total


class Service(NamedTuple):
    """How some picks serve the clients. The seat after the last stands for no pick at all."""

    picks: np.ndarray
    is_locked: np.ndarray  # for each seat
    is_picked: np.ndarray  # for each site
    counts: np.ndarray  # of picks in each set
    unlisted: np.ndarray  # what a client is taken to cost if no pick lists it
    first: np.ndarray
    second: np.ndarray
    seats: np.ndarray  # of each client's nearest pick
    losses: np.ndarray  # from emptying each seat
    changes: np.ndarray  # scratch, for each seat


def descend(
    columns: Columns,
    rules: Rules,
    picks: np.ndarray,
    included: np.ndarray,
    entrants: np.ndarray,
    unlisted: np.ndarray,
) -> Job[tuple[np.ndarray, float]]:
    """Swap until no entrant helps. `picks` meet the rules. Returns the new picks and their total cost."""
    is_picked, is_included = np.zeros((2, len(rules.sets)), np.bool_)
    is_picked[picks], is_included[included] = True, True
    counts = np.bincount(rules.sets[picks].ravel(), minlength=len(rules.floors))
    first, second = np.empty((2, len(unlisted)))
    losses, changes = np.empty((2, len(picks) + 1))
    seats = np.empty(len(unlisted), np.uint32)
    service = Service(
        picks.copy(), is_included[picks], is_picked, counts, unlisted, first, second, seats, losses, changes
    )
    place = idle = 0
    while True:
        place, idle, total, work = _swap(columns, rules, service, entrants, place, idle, SLICE)
        yield 30_000 + work
        if idle >= len(entrants):
            return service.picks, total


@step
def _serve(columns: Columns, service: Service) -> tuple[float, int]:
    """Assign every client afresh. Returns the total cost and the work."""
    first, second, seats, k = service.first, service.second, service.seats, len(service.picks)
    work = 3 * len(first)
    for client in range(len(first)):
        first[client] = second[client] = service.unlisted[client]
        seats[client] = k
    for seat in range(k):
        start, stop = columns.starts[service.picks[seat]], columns.stops[service.picks[seat]]
        service.losses[seat] = 0.0
        work += 3 * (stop - start)
        for entry in range(start, stop):
            client, cost = columns.clients[at(entry)], columns.costs[at(entry)]
            best = first[client]
            seats[client] = seat if cost < best else seats[client]
            second[client] = min(second[client], max(cost, best))
            first[client] = min(cost, best)
    total = 0.0
    for client in range(len(first)):
        service.losses[seats[client]] += second[client] - first[client]
        total += first[client]
    return total, work


@step
def _best_seat(columns: Columns, rules: Rules, service: Service, entrant: int, noise: float) -> int:
    """The seat in which this site would save most; −1 if it saves nothing in any that it may take."""
    changes, saved = service.changes, 0.0
    for seat in range(len(changes)):
        changes[seat] = service.losses[seat]
    for entry in range(columns.starts[entrant], columns.stops[entrant]):
        client, cost = columns.clients[at(entry)], columns.costs[at(entry)]
        kept, second = max(cost, service.first[client]), service.second[client]
        saved += kept - cost
        changes[service.seats[client]] += min(kept, second) - second
    best, least = -1, saved - noise
    for seat in range(len(service.picks)):
        if changes[seat] < least and not service.is_locked[seat]:  # noqa: SIM102
            if may_swap(rules, service.counts, service.picks[seat], entrant):
                best, least = seat, changes[seat]
    return best


@kernel
def _swap(
    columns: Columns, rules: Rules, service: Service, entrants: np.ndarray, place: int, idle: int, budget: int
) -> tuple[int, int, float, int]:
    """Go on round the entrants from `place`. `idle` counts those tried since the last swap."""
    total, work = _serve(columns, service)
    budget += work
    while idle < len(entrants) and work < budget:
        entrant = entrants[place]
        place, idle = (place + 1) % len(entrants), idle + 1
        if service.is_picked[entrant]:
            continue
        work += 20 + len(service.picks) + 2 * (columns.stops[entrant] - columns.starts[entrant])
        seat = _best_seat(columns, rules, service, entrant, _NOISE * total)
        for _ in range(2 if seat >= 0 else 0):  # the second time undoes a swap that only rounding favoured
            leaver, service.picks[seat] = service.picks[seat], entrant
            service.is_picked[leaver], service.is_picked[entrant] = False, True
            tally(rules, leaver, service.counts, -1)
            tally(rules, entrant, service.counts, 1)
            after, done = _serve(columns, service)
            work, entrant = work + done, leaver
            if after < total:
                total, idle = after, 0
                break
    return place, idle, total, work
