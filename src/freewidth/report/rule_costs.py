"""The table of what each floor and cap costs."""

from collections.abc import Iterator

from freewidth.records import RuleCost, SelectionRecord
from freewidth.report.document import Block, TextTable
from freewidth.report.prices import unit
from freewidth.report.words import bound_text, label_text, number


def rule_table(chosen: SelectionRecord, limit: int) -> Iterator[Block]:
    if chosen.rule_costs is None or not chosen.rows:
        return
    if not chosen.rule_costs:
        yield "No floor or cap binds: dropping any one of them gains nothing."
        return
    dearest = sorted(chosen.rule_costs, key=lambda rule: -rule.gain)[:limit]
    rows = [
        [
            label_text(rule.column),
            label_text(rule.label),
            f"at {'least' if rule.kind == 'floor' else 'most'} {rule.limit}",
            _amount(chosen, rule.gain) + (unit(chosen) if rule.gain else ""),
            _proven(chosen, rule),
        ]
        for rule in dearest
    ]
    yield TextTable(["Column", "Group", "Rule", "Gain", "Proven"], rows, (0, 1, 2, 4))
    measure = "by how many points" if chosen.needs == ("score",) else "how much"
    measure = measure if chosen.needs else "by how many percentage points"
    yield f"Gain is {measure} the {chosen.noun} improves if that rule alone is dropped. Gains do not add up."
    if len(dearest) < len(chosen.rule_costs):
        yield f"These are {len(dearest)} of {len(chosen.rule_costs):,} rules; --json has them all."


def _amount(chosen: SelectionRecord, gain: float, is_upper: bool | None = None) -> str:
    """A chance is given in percentage points. A bound is rounded outward."""
    gain = gain if chosen.needs else 100 * gain
    return number(gain) if is_upper is None else bound_text(gain, is_upper=is_upper)


def _proven(chosen: SelectionRecord, rule: RuleCost) -> str:
    low, high = rule.gain_range
    least = _amount(chosen, low, is_upper=False)
    if high is None:
        return f"{least} or more"
    return "exactly" if low == high else f"{least} to {_amount(chosen, high, is_upper=True)}"
