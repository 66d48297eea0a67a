"""The frame of decisions. Every objective has the same columns, empty where they do not apply."""

import numpy as np
import polars as pl

from freewidth.curve.decisions.ranks import serving_order, spreading_order
from freewidth.curve.decisions.reasons import BindingRules, Reasons
from freewidth.curve.select import Choice
from freewidth.geometry.nearest import nearest_of
from freewidth.geometry.space import Space
from freewidth.pool.ids import ColumnIds
from freewidth.pool.model import Pool
from freewidth.read.columns import NumberColumn, SeriesColumn
from freewidth.read.table import column_names

_KINDS: dict[str, type[pl.DataType]] = {
    "score": pl.Float64,
    "chosen": pl.Boolean,
    "rank": pl.Int64,
    "reason": pl.String,
    "chance": pl.Float64,
    "ticket": pl.Int64,
    "reserve": pl.Int64,
    "nearest": pl.String,
    "distance": pl.Float64,
    "sheet_row": pl.Int64,
}


def decisions_of(choice: Choice) -> pl.DataFrame | None:
    """A line for every row, candidate or not, in the order given. None without a selection."""
    if (rows := choice.rows) is None:
        return None
    pool = choice.instance.pool
    everyone = pool.everyone
    ids = _ids(everyone)
    nearest = _nearest(choice, rows) if choice.instance.request.needs_distance else None
    own = _of_candidates(choice, rows, nearest)
    if everyone is not pool:
        source = pl.repeat(None, everyone.size, dtype=pl.Int64, eager=True)
        source.scatter(pool.places, np.arange(pool.size))
        own = own.select(pl.all().gather(source)).with_columns(
            pl.col("chosen").fill_null(False), pl.col("reason").fill_null("not a candidate")
        )
        own = own.with_columns(pl.col("chance").fill_null(0.0)) if choice.draw else own
    columns = own.to_dict()
    if everyone.scores is not None:
        columns["score"] = pl.Series(everyone.scores)
    if nearest is not None:
        columns |= {"nearest": ids.gather(pool.places[rows][nearest[0]]), "distance": pl.Series(nearest[1])}
    if pool.lines is not None:
        columns["sheet_row"] = pl.Series(pool.lines.at(everyone.positions))
    empty = pl.repeat(None, everyone.size, eager=True)
    # A group column gives way where it shares its name with one of ours.
    names = column_names(["row", "id", *_KINDS, *(each.name for each in everyone.groupings)], 0)
    groups = {
        name: pl.Series(each.labels, dtype=pl.String).gather(each.codes)
        for name, each in zip(names[2 + len(_KINDS) :], everyone.groupings, strict=True)
    }
    ours = {name: columns.get(name, empty).cast(kind) for name, kind in _KINDS.items()}
    return pl.DataFrame({"row": everyone.positions, "id": ids, **groups, **ours}).sort("row")


def _ids(pool: Pool) -> pl.Series:
    """The usual kinds of id go without a million Python strings."""
    column = pool.ids.column if isinstance(pool.ids, ColumnIds) else None
    if isinstance(column, SeriesColumn):
        return column.values.str.strip_chars()
    if isinstance(column, NumberColumn) and column.values.dtype.kind in "iu":
        return pl.Series(column.values).cast(pl.String)
    return pl.Series(pool.ids.of(np.arange(pool.size)), dtype=pl.String)


def _nearest(choice: Choice, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every row of the whole pool, the seat of its nearest pick and the distance."""
    pool, objective = choice.instance.pool, choice.instance.objective
    if (assignment := objective.assignment(rows)) is not None:
        return assignment
    space = (
        objective.space if pool.wider is None else Space.from_features(pool.everyone.features, pool.metric)
    )
    return nearest_of(space, pool.places[rows])


def _of_candidates(
    choice: Choice, rows: np.ndarray, nearest: tuple[np.ndarray, np.ndarray] | None
) -> pl.DataFrame:
    instance, pool = choice.instance, choice.instance.pool
    chosen = _mask(rows, pool.size)
    reasons = _reasons(choice, rows)
    frame = pl.DataFrame(
        {
            "chosen": chosen,
            "reason": pl.Series(list(reasons.texts)).gather(reasons.codes),
            "cell": instance.scheme.membership.cell_of,
        }
    )
    if choice.draw:
        frame = frame.with_columns(chance=choice.draw.chances)
    if pool.tickets is not None:
        frame = frame.with_columns(ticket=pl.Series(pool.tickets).rank("ordinal"))
    queue = _queue(choice, rows, nearest)
    ordered = frame.select("chosen", "cell")[queue]
    places = ordered.select(
        rank=pl.when("chosen").then(pl.col("chosen").cum_sum()),
        reserve=pl.when(~pl.col("chosen")).then((~pl.col("chosen")).cum_sum().over("cell")),
    )
    place_of = np.empty_like(queue)
    place_of[queue] = np.arange(len(queue))
    return frame.hstack(places[place_of])


def _queue(choice: Choice, rows: np.ndarray, nearest: tuple[np.ndarray, np.ndarray] | None) -> np.ndarray:
    """All candidates in an order that ranks the picks among themselves, and the others too."""
    instance, pool = choice.instance, choice.instance.pool
    if pool.tickets is not None:
        worth = np.zeros(pool.size) if pool.scores is None else pool.scores
        keys = pl.DataFrame({"worth": worth, "ticket": pool.tickets})
        best_first = pl.arg_sort_by(
            "worth", "ticket", descending=[not instance.request.lower_is_better, False]
        )
        return keys.select(best_first).to_series().to_numpy().astype(np.int64)
    assert nearest is not None, "what has no tickets is chosen by distance"
    (seats, lengths), space, entry = nearest, instance.objective.space, instance.request.entry
    if entry.takes_weights:
        order = serving_order(space, rows, np.bincount(seats, pool.everyone.weights, len(rows)).astype(float))
    else:
        order = spreading_order(space, rows, from_centre=entry.sense == "min")
    # A pick that stands for its neighbours is best replaced from near by, and a diverse one from afar.
    others = np.delete(np.arange(pool.size), rows)
    away = lengths[pool.places[others]]
    return np.concatenate(
        [rows[order], others[np.argsort(away if entry.sense == "min" else -away, kind="stable")]]
    )


def _reasons(choice: Choice, rows: np.ndarray) -> Reasons:
    """Each row's chance with the quota, against its chance without. With no draw, those are 0 or 1."""
    instance, size = choice.instance, choice.instance.pool.size
    chosen, needs = _mask(rows, size), instance.request.entry.needs
    chances = choice.draw.chances if choice.draw else chosen
    before = choice.baseline_draw.chances if choice.baseline_draw else _mask(choice.baseline_rows, size)
    has_cut = needs == ("score",)
    reasons = Reasons(size, "below the cut" if has_cut else "not chosen")
    reasons.give(rows, "above the cut" if has_cut else "chosen")
    rules = BindingRules(instance.scheme, choice.quota, rows, choice.baseline_rows)
    rules.blame(reasons, (chances == 1) & (before < 1), (chances == 0) & (before > 0))
    if choice.draw and not choice.draw.smallest:
        reasons.give(chances == 0, "not entered in the draw; time ran out before it was proven out")
    entered = (chances > 0) & (chances < 1)
    reasons.give(entered & chosen, "won the draw")
    reasons.give(entered & ~chosen, "lost the draw")
    reasons.give(instance.pool.included, "included by name")
    return reasons


def _mask(rows: np.ndarray, size: int) -> np.ndarray:
    mask = np.zeros(size, bool)
    mask[rows] = True
    return mask
