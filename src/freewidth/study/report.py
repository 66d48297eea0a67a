"""The study's report, as Markdown that also reads well in a terminal."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from freewidth.study.extended import MEASURES
from freewidth.study.findings import CELL_COUNTS
from freewidth.study.published import Comparison

MAX_FAULTS_SHOWN = 20


def report_text(
    findings: Mapping[str, Any],
    comparisons: Sequence[Comparison],
    not_run: Sequence[str],
    faults: Sequence[str],
    passed: bool,
) -> str:
    outcomes = Counter(comparison.outcome for comparison in comparisons)
    sections = [
        "# How much fairness is free: the published study, rerun",
        '"How Much Fairness Is Free? The Zero-Cost Region of Group Quotas in Diversity Selection"\n'
        "(argszero/silicon-science-cs, paper 128).",
        "## Published figures",
        _table(
            ("figure", "published", "ours", "outcome"),
            ((each.figure, each.published, each.ours or "", each.outcome) for each in comparisons),
        ),
        "## Cells",
        "A cell is one level of one case. The last three columns count the cells that a route confirmed.\n"
        "The identity applies to max-sum values, and the integer program runs under --full.",
        _table(
            ("part", "cases", "cells", *(name.replace("_", " ") for name in CELL_COUNTS)),
            (
                (name, part["cases"], *part["cells"].values())
                for name, part in findings.items()
                if "cells" in part
            ),
        ),
    ]
    if "extended" in findings:
        sections += _extended(findings["extended"])
    if not_run:
        sections += ["## NOT RUN", _bullets(not_run)]
    if faults:
        sections += ["## Faults", _bullets(faults[:MAX_FAULTS_SHOWN])]
    sections.append(
        f"{'PASSED' if passed else 'DID NOT PASS'}: {outcomes['match']} of {len(comparisons)} "
        f"published figures match, {outcomes['MISMATCH']} differ and {outcomes['NOT RUN']} were not run; "
        f"the checks found {len(faults)} faults."
    )
    return "\n\n".join(sections) + "\n"


def _extended(findings: Mapping[str, Any]) -> list[str]:
    return [
        "## Past 20 rows",
        "Random subsets of Wine Quality, grouped by quality. "
        f"{findings['proven']} curves were proven and "
        f"{findings['unproven']} were not;\nonly the proven count. Stopping at the first cost gives "
        f"the wrong M* in {findings['first_cost_misleads']} of them. Shares are medians.",
        _table(
            (
                "objective",
                "labels",
                "k",
                "n",
                "proven",
                "unproven",
                "free width",
                "whole cost",
                "greedy",
                "wrong M*",
            ),
            (
                (
                    *(row[key] for key in ("objective", "labels", "k", "n", "proven", "unproven")),
                    *(f"{row[name]['median']:.2%}" if row["proven"] else "" for name in MEASURES),
                    row["first_cost_misleads"],
                )
                for row in findings["settings"]
            ),
        ),
    ]


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
