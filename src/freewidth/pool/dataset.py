"""The checked data before scaling, from which one pool or many are made."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from freewidth import limits
from freewidth.arrays import unit_rows
from freewidth.errors import InputError
from freewidth.geometry.metrics import metric_named
from freewidth.options import ReadOptions
from freewidth.phrases import quoted
from freewidth.pool.flaws import first_faults, surviving_rows
from freewidth.pool.ids import ColumnIds, IdIndex, check_distinct
from freewidth.pool.labels import MISSING, part_of
from freewidth.pool.model import Grouping, Lines, Pool
from freewidth.pool.parts import Parts, read_parts
from freewidth.pool.provenance import describe, secret_of, start_digests
from freewidth.pool.roles import Inputs, find_roles, open_inputs
from freewidth.pool.scaling import column_range, scaled
from freewidth.read.columns import Column, NumberColumn, SeriesColumn, VectorColumn
from freewidth.read.delimited import USUAL, ReadParameters
from freewidth.read.table import Table, place
from freewidth.sealing import unseal


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """Rows numbered from 0, after exclusions and drops. Never write to an array: it may be the caller's."""

    features: np.ndarray
    feature_names: tuple[str, ...]
    categories: tuple[int, ...]  # the feature columns that hold category codes
    metric: str
    scale: str
    groupings: tuple[Grouping, ...]
    by: Grouping | None
    positions: np.ndarray
    lines: np.ndarray | None  # where each row stands in its file
    id_column: Column | None
    cells: tuple[Column, ...]  # as on a Pool
    included: np.ndarray
    amounts: Mapping[str, np.ndarray]  # score, weight and candidates, where given
    faults: Mapping[int, str]  # by position: for each flawed row, the message of its `by` pool
    provenance: Mapping[str, Any]
    # For each `by` label (or None), the groups that lost every row to --drop-missing.
    lost: Mapping[str | None, dict[str, list[str]]] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.positions)

    @property
    def _ids(self) -> ColumnIds:
        return ColumnIds(NumberColumn("row", self.positions) if self.id_column is None else self.id_column)

    def take(self, rows: np.ndarray) -> "Dataset":
        """These distinct rows alone, in this order."""
        rows = np.asarray(rows, dtype=np.int64)
        positions = self.positions[rows]
        faults = self.faults and {at: self.faults[at] for at in positions.tolist() if at in self.faults}
        return replace(
            self,
            features=self.features[np.ix_(rows, rows) if metric_named(self.metric).is_matrix else rows],
            groupings=tuple(part_of(grouping, rows) for grouping in self.groupings),
            by=self.by and part_of(self.by, rows),
            positions=positions,
            lines=None if self.lines is None else self.lines[rows],
            id_column=None if self.id_column is None else self.id_column.take(rows),
            cells=tuple(column.take(rows) for column in self.cells),
            included=np.flatnonzero(np.isin(rows, self.included)) if len(self.included) else self.included,
            amounts={name: values[rows] for name, values in self.amounts.items()},
            faults=faults,
        )

    def pool(self) -> Pool:
        """Scale these rows among themselves, and make the checks that depend on the scaling."""
        if self.faults:
            raise InputError(self.faults[min(self.faults)])
        for grouping in self.groupings:
            limits.check_groups(grouping.name, len(grouping.labels))
        features = self._scaled_features()
        if metric_named(self.metric).form == "directions":
            self._check_directions(features)
            features = (
                unit_rows(features, in_place=features is not self.features) if features.size else features
            )
        elif features.dtype == np.float32:
            features = features.astype(float, order="C")
        lost = self.lost.get(self.by.labels[0] if self.by and self.by.labels else None, {})
        weights = self.amounts.get("weight")
        if weights is not None and not weights.any():
            raise InputError("Every weight is 0. Give some row a weight above 0, or leave out --weight.")
        everyone = Pool(
            features=features,
            feature_names=self.feature_names,
            metric=self.metric,
            groupings=self.groupings,
            positions=self.positions,
            ids=self._ids,
            included=self.included,
            lines=None if self.lines is None else Lines(self.positions, self.lines),
            scores=self.amounts.get("score"),
            weights=weights,
            cells=self.cells,
            provenance={**self.provenance, "rows": self.size, "lost_groups": lost},
        )
        return self._candidates(everyone) if "candidates" in self.amounts else everyone

    def _candidates(self, everyone: Pool) -> Pool:
        """Scaled among all rows, and with every group's label, even if none of its rows is a candidate."""
        allowed = self.amounts["candidates"]
        if not allowed[self.included].all():
            row = self.included[~allowed[self.included]][0]
            raise InputError(
                f"--include names {self._place(row)}, which --candidates rules out. Change one of them."
            )
        rows = np.flatnonzero(allowed)
        part = replace(self, features=everyone.features).take(rows)
        return replace(
            everyone,
            features=part.features,
            groupings=tuple(replace(grouping, codes=grouping.codes[rows]) for grouping in self.groupings),
            positions=part.positions,
            ids=part._ids,
            included=part.included,
            cells=part.cells,
            scores=part.amounts.get("score"),
            weights=part.amounts.get("weight"),
            wider=(everyone, rows),
            provenance={**everyone.provenance, "candidates": len(rows)},
        )

    def _scaled_features(self) -> np.ndarray:
        features, form = self.features, metric_named(self.metric).form
        if not features.size or form in ("bits", "codes", "places"):
            return features
        if self.scale == "none" and form != "mixed":
            self._check_magnitude()
            return features
        scale = "minmax" if form == "mixed" else self.scale
        result = scaled(features, scale, *column_range(features), centred=form == "directions")
        result[:, self.categories] = features[:, self.categories]
        return result

    def _check_magnitude(self) -> None:
        low, high = column_range(self.features)
        sizes = np.maximum(-low, high)
        remedy = "Use other units" + ", or --scale standard" * metric_named(self.metric).takes_scale
        if sizes.max() > limits.MAX_MAGNITUDE:
            column = int(sizes.argmax())
            row = int(np.abs(self.features[:, column]).argmax())
            name = quoted(self.feature_names[column]) if self.feature_names else column
            value = "a huge number" if self.by else f"{self.features[row, column]:g}"
            raise InputError(
                f"In {self._place(row)}, column {name} holds {value}. Distances could "
                f"overflow beyond {limits.MAX_MAGNITUDE:g}. {remedy}."
            )
        if 0 < (spread := (high - low).max()) < limits.MIN_MAGNITUDE:
            raise InputError(
                f"The rows differ by {spread:g} at most, which is too little to square. {remedy}."
            )

    def _check_directions(self, features: np.ndarray) -> None:
        zero = np.flatnonzero(
            np.einsum("ij,ij->i", features, features, dtype=float) < limits.MIN_MAGNITUDE**2
        )
        if len(zero):
            after = " after scaling" * (self.scale != "none")
            raise InputError(
                f"In {self._place(zero[0])}, every feature is zero{after}, and a zero vector has no cosine "
                "distance. Leave it out with --exclude, or use another --metric."
                + f" {len(zero):,} rows are affected."
                * (len(zero) > 1)
            )

    def _place(self, row: int) -> str:
        if self.by:  # the message is saved with the other pools' results
            return "a row of this pool"
        return place(int(self.positions[row]), None if self.lines is None else int(self.lines[row]))


def read_dataset(data: Any, options: ReadOptions, parameters: ReadParameters = USUAL) -> Dataset:
    """Read and check a path, `-`, a frame or an array."""
    inputs = open_inputs(data, options, parameters)
    roles = find_roles(inputs, options)
    parts = read_parts(inputs, roles, options)
    digests = start_digests(inputs, parts)

    index = IdIndex(parts.id_column, inputs.size)
    include, exclude = index.named("include", options.include), index.named("exclude", options.exclude)
    included = index.rows("include", include, may_repeat=parts.by is not None)
    excluded = index.rows("exclude", exclude, may_repeat=True)
    if sealed := options.stated.get("excluded_rows"):
        # With other data or a changed seal no row leaves, and the checks of the hash and the pool fail.
        opened = unseal(sealed, secret_of(parts))
        excluded = excluded if opened is None else opened[opened < inputs.size]
    kept = surviving_rows(inputs.size, excluded, parts.flaws if options.drop_missing else [])
    if kept is not None and not kept[included].all():
        row = included[~kept[included]][0]
        text = str(row) if parts.id_column is None else parts.id_column.text(row)
        why = (
            "--exclude names it too"
            if row in excluded
            else "it has a missing cell, so --drop-missing drops it"
        )
        raise InputError(f"--include names {quoted(text)}, but {why}. Choose one or the other.")
    remaining = inputs.size if kept is None else int(kept.sum())
    if not remaining:
        raise InputError(
            "No rows are left after --exclude and --drop-missing. Leave emptier columns out with --ignore."
        )
    faults = first_faults(parts.flaws, kept, parts.by)

    dropped = inputs.size - len(excluded) - remaining
    settled = replace(options, include=include or None, exclude=None)
    id_column = parts.id_column
    if parts.by is not None and isinstance(id_column, SeriesColumn):
        id_column = id_column.in_python()  # one call to polars, and not one for each pool
    dataset = Dataset(
        features=parts.features.matrix,
        feature_names=parts.features.names,
        categories=parts.features.categories,
        metric=parts.metric if options.needs_distance else "euclidean",
        scale=parts.scale,
        groupings=parts.groupings,
        by=parts.by,
        positions=np.arange(inputs.size),
        lines=None if inputs.table is None else inputs.table.lines,
        id_column=id_column,
        cells=_cells(inputs)
        if id_column is None and ("score" in parts.amounts or not options.needs_distance)
        else (),
        included=included,
        amounts=parts.amounts,
        faults=faults,
        provenance=describe(inputs, parts, settled, digests, dropped=dropped, excluded=excluded),
        lost=_lost_groups(parts, excluded, kept) if dropped and kept is not None else {},
    )
    dataset = dataset if kept is None else dataset.take(np.flatnonzero(kept))
    if options.id is not None and dataset.id_column is not None and not options.first_rules:
        check_distinct(dataset.id_column, None if dataset.by is None else dataset.by.codes)
    return dataset


def _cells(inputs: Inputs) -> tuple[Column, ...]:
    content = inputs.data.content
    own = (
        content.columns
        if isinstance(content, Table)
        else (VectorColumn("", content.reshape(len(content), -1)),)
    )
    return (*own, *(inputs.label_table.columns if inputs.label_table else ()))


def _lost_groups(
    parts: Parts, excluded: np.ndarray, kept: np.ndarray
) -> dict[str | None, dict[str, list[str]]]:
    lost: dict[str | None, dict[str, list[str]]] = {}
    pools = np.zeros(len(kept), np.int64) if parts.by is None else parts.by.codes.astype(np.int64)
    for grouping in parts.groupings:
        pairs = pools * len(grouping.labels) + grouping.codes
        dropped = ~kept & (grouping.codes != MISSING) & (pools != MISSING)
        dropped[excluded] = False
        for pair in np.setdiff1d(pairs[dropped], pairs[kept]).tolist():
            pool, code = divmod(pair, len(grouping.labels))
            groups = lost.setdefault(parts.by.labels[pool] if parts.by else None, {})
            groups.setdefault(grouping.name, []).append(grouping.labels[code])
    return lost
