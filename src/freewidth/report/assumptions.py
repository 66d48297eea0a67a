"""What a result rests on: the rows, the distance, the quota's rules."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from freewidth.phrases import counted, listed
from freewidth.records import Header, Input, Level, SavedRequest, WrittenRule
from freewidth.report.words import EXACT, column_text, label_text, number, percent, sentence

_ROLES = (
    "group",
    "id",
    "score",
    "weight",
    "candidates",
    "by",
)  # that such a column is no feature goes without saying
_FEATURES_NAMED, _LEADING_FEATURES, _RULES_NAMED = 13, 5, 8
_SCALES = {
    "standard": "standardised to z-scores",
    "minmax": "scaled from 0 to 1",
    "rank": "replaced by their ranks",
    "none": "taken as given",
}


def assumptions(record: Header, recommended: Level | None) -> Iterator[str]:
    """`recommended` is the selection that the record's feature shares and outliers describe."""
    yield _rows(record.input)
    yield from rules(record)
    if len(record.feature_shares) > 1:
        ranked = sorted(record.feature_shares.items(), key=lambda item: -item[1])
        parts = [f"{column_text(name)} ({percent(share)})" for name, share in ranked]
        shares = listed(parts) if len(parts) <= _FEATURES_NAMED else listed(parts, _LEADING_FEATURES)
        yield f"Share of the distance in the selection: {shares}."
    if record.outliers and recommended:
        ids = dict(zip(recommended.rows, recommended.ids, strict=False))
        names = listed([label_text(ids.get(row, str(row))) for row in record.outliers])
        if all(ids.get(row, str(row)) == str(row) for row in record.outliers) and not record.input.get("id"):
            names = f"by position from 0: {names}"
        verb = "is a far outlier" if len(record.outliers) == 1 else "are far outliers"
        remedy = "--exclude leaves a row out"
        if record.input.get("scale") in ("standard", "minmax"):
            remedy = f"--scale rank tames outliers, and {remedy}"
        yield (
            f"{len(record.outliers)} of the {record.k} picks {verb} ({names}). Diverse selection seeks "
            f"extremes, so check for errors in the data; {remedy}. "
            "For picks that represent the pool, use --objective kmedoids."
        )
    yield from map(sentence, record.input["notes"])


def rules(record: Header) -> Iterator[str]:
    """The assumptions that all the pools of a batch share."""
    facts, request = record.input, record.input["request"]
    yield _objective(record, request)
    if "distance" in record.needs:
        yield _distance(facts)
        yield from _left_out(facts["left_out"])
    if (weight := weight_name(facts)) and record.sense == "min":
        yield f"Weights: {weight}. Means, and what a pick stands for, are weighted by them."
    if record.groups and (quota := _quota(record, request)):
        yield f"Quota: {quota}."
    if included := facts["options"].get("include"):
        yield f"Every selection holds the rows given to --include: {listed(list(map(label_text, included)))}."


def weight_name(facts: Input) -> str | None:
    column = facts["options"].get("weight")
    return (
        "as given" if "weight" in facts["in_memory"] else None if column is None else column_text(str(column))
    )


def lost_groups(facts: Input) -> Iterator[str]:
    for column, labels in facts.get("lost_groups", {}).items():
        yield (
            f"--drop-missing removed every row of {listed(list(map(label_text, labels)))} in "
            f"{column_text(column)}, so the quota holds no seat for them and this result does not price one."
        )


def _rows(facts: Input) -> str:
    source = f" of {facts['name']}" if facts.get("name") else ""
    excluded = f", with {facts['excluded']:,} more excluded" if facts.get("excluded") else ""
    allowed = f" Of these, {facts['candidates']:,} may be picked." if "candidates" in facts else ""
    return f"Pool: {counted(facts['rows'], 'row')}{source}{excluded}.{allowed}"


def _objective(record: Header, request: SavedRequest) -> str:
    if blend := record.input.get("blend"):
        weight = blend["diversity"]
        return (
            f"Objective: {number(1 - weight)} x mean score + {number(weight)} x mean distance. "
            f"To remove their units, a score counts from 0 at {number(blend['score_worst'], EXACT)} "
            f"to 1 at {number(blend['score_best'], EXACT)}, "
            f"and distances are divided by {number(blend['distance_scale'])}, {blend['distance_basis']}."
        )
    direction = "low" if request["lower_is_better"] else "large" if record.sense == "max" else "small"
    lottery = ""
    if "score" in record.needs:
        lottery = f" Equal scores are settled by a lottery with seed {request['seed']}, never by file order."
    return f"Objective ({record.objective}): make the {record.noun} as {direction} as possible.{lottery}"


def _distance(facts: Input) -> str:
    if facts["metric"] == "precomputed":
        return "Distance: the precomputed matrix, taken as given."
    features = facts["features"]
    scaling = _SCALES.get(facts["scale"], facts["scale"])
    if facts["metric"] == "gower":
        scaling = "numbers scaled by their range"
    if facts["metric"] == "haversine":
        return (
            f"Distance: great-circle kilometres (haversine), from {listed(list(map(column_text, features)))}."
        )
    names = listed(list(map(label_text, features)))
    if len(features) > 2 and list(features) == [str(position + 1) for position in range(len(features))]:
        names = f"columns 1 to {len(features)}"
    elif len(features) > 2 and features[-1] == f"{features[0].removesuffix('[1]')}[{len(features)}]":
        names = f"the entries of {column_text(features[0].removesuffix('[1]'))}"
    return f"Distance: {facts['metric']} on {counted(len(features), 'feature')}, {scaling}: {names}."


def _left_out(reasons: Mapping[str, str]) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for name, why in reasons.items():
        if why not in _ROLES:
            by_reason.setdefault(why, []).append(column_text(name))
    if parts := [f"{listed(names)} ({why})" for why, names in by_reason.items()]:
        yield f"Columns left out of the distance: {'; '.join(parts)}."


def _quota(record: Header, request: SavedRequest) -> str:
    parts = []
    if request["vary"] == "caps":
        parts.append(f"the same cap on every group of {listed(list(record.groups))}")
    elif columns := request.get(
        "apportioned", [] if request["floors"] or request["group_caps"] else record.groups
    ):
        parts.append(f"seats apportioned by {request['apportion']}")
        parts += [_shares(column, request["shares"]) for column in columns]
    if request["at_least"]:
        parts.append(f"at least {request['at_least']} for each group")
    if request["at_most"]:
        parts.append(f"at most {request['at_most']} from each group")
    if rules := [rule for rule in request.get("rules", []) if rule["column"] or rule["label"]]:
        parts.append(listed(list(map(_rule, rules)), _RULES_NAMED))
        if any(rule["amount"].endswith("%") for rule in rules):
            parts.append(f"percentages are of the {record.k} seats, with floors rounded up and caps down")
    elif request["floors"] or request["group_caps"]:
        parts.append("the floors and caps as given")
    return "; ".join(parts)


def _rule(rule: WrittenRule) -> str:
    whom = (
        f"each group of {column_text(rule['column'] or '')}"
        if rule["label"] is None
        else label_text(rule["label"]) + (f" ({column_text(rule['column'])})" if rule["column"] else "")
    )
    return f"at {'least' if rule['kind'] == 'floor' else 'most'} {rule['amount']} of {whom}"


def _shares(column: str, shares: str | Mapping[str, Mapping[str, str]]) -> str:
    if shares == "equal":
        return f"{column} in equal shares"
    if shares == "weight":
        return f"{column} in proportion to the groups' weights"
    if not isinstance(shares, Mapping) or column not in shares:
        return f"{column} in proportion to the pool"
    weights = {label: Fraction(weight) for label, weight in shares[column].items()}
    total = sum(weights.values()) or 1
    targets = [f"{label_text(label)} {percent(float(weight / total))}" for label, weight in weights.items()]
    return f"{column} by the targets {listed(targets)}"
