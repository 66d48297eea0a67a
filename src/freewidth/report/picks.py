"""What the page's lists say of each row: who it is, its groups and its score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from freewidth.records import Header, Level
from freewidth.report.assumptions import weight_name
from freewidth.report.terms import score_name
from freewidth.report.words import column_text, printable


@dataclass(frozen=True)
class Column:
    name: str
    is_number: bool
    cells: dict[int, str] | None  # by position; None for the ids, which come with each level


class Picks:
    """A result without a roster has ids, and in its picture the first group column."""

    def __init__(self, record: Header) -> None:
        self._record, roster, picture = record, record.roster, record.projection
        self.columns: list[Column] = []
        self.scores = dict(zip(roster.rows, roster.scores or (), strict=False)) if roster else {}
        if id_column := record.input.get("id"):
            self.columns.append(Column(column_text(id_column), False, None))
        if roster and roster.lines:
            title = "Spreadsheet row" if record.input.get("reading") else "Line in the file"
            self._add(title, True, roster.rows, map(str, roster.lines))
        if not self.columns:
            self.columns.append(Column("Position (the first row is 0)", True, None))
        if roster:
            for column, codes in roster.groups.items():
                self._add_groups(column, roster.rows, codes)
        elif picture and picture.column:
            self._add_groups(picture.column, picture.rows, picture.groups)
        if self.scores:
            texts = (repr(score).removesuffix(".0") for score in self.scores.values())
            self._add(score_name(record) or "Score", True, list(self.scores), texts)

    def cells(self, row: int, name: str) -> list[str]:
        return [printable(name if each.cells is None else each.cells.get(row, "")) for each in self.columns]

    def ordered(self, levels: Sequence[Level]) -> dict[int, str]:
        """The id at each position that these levels hold: the best score first, or else as in the file."""
        ids = {row: name for level in levels for row, name in zip(level.rows, level.ids, strict=False)}
        sign = 1 if self._record.input["request"]["lower_is_better"] else -1
        return {row: ids[row] for row in sorted(ids, key=lambda row: (sign * self.scores.get(row, 0), row))}

    @property
    def stands_for(self) -> str:
        """The title of the column that says what each pick stands for."""
        return f"Stands for ({weight_name(self._record.input) or 'rows'})"

    def _add_groups(self, column: str, rows: Sequence[int], codes: Sequence[int]) -> None:
        labels = dict(enumerate(self._record.groups.get(column, {})))
        self._add(column_text(column), False, rows, (labels.get(code, "") for code in codes))

    def _add(self, name: str, is_number: bool, rows: Sequence[int], cells: Iterable[str]) -> None:
        self.columns.append(Column(name, is_number, dict(zip(rows, cells, strict=False))))
