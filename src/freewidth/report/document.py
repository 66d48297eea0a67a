"""A report as plain text in a plain structure, which the terminal and the page each lay out."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class TextTable:
    """Cells are set right, as numbers, except in the `text_columns`. A row may carry a verdict."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Sequence[int] = (0,)
    verdicts: Sequence[str] = ()

    def verdict(self, row: int) -> str:
        return self.verdicts[row] if self.verdicts else ""


Block = str | TextTable


@dataclass(frozen=True)
class Section:
    """`topic` lets the page put its pictures beside the text that they belong to."""

    topic: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    headline: str
    lead: Sequence[str]
    sections: Sequence[Section]
    task: str = ""  # stands above the headline
