"""Reading a large CSV file."""

from benchmarks import reading
from benchmarks.session import Session

TITLE = "Reading a CSV file"


def run(session: Session) -> None:
    if session.only.casefold() in TITLE.casefold():
        rows = 10_000 if session.quick else 1_000_000
        print(f"\n## {TITLE}\n\n{rows:,} rows by 12 columns. Targets at a million: ratio 2, and 1 GB.\n")
        reading.run(rows)
