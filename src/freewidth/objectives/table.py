"""Every objective, one line each. Loads without NumPy, so that `--help` can list them."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from freewidth.records import Need, Sense

if TYPE_CHECKING:
    from freewidth.search.objective import Objective


@dataclass(frozen=True)
class Entry:
    name: str
    sense: Sense
    noun: str  # what the value is, for reports
    needs: tuple[Need, ...]
    folder: str
    has_distance_unit: bool = False
    least_k: int = 2

    def load(self) -> "type[Objective]":
        """The class that the folder's `objective.py` names `OBJECTIVE`."""
        return import_module(f"freewidth.objectives.{self.folder}.objective").OBJECTIVE


ObjectiveName = Literal["maxmin", "maxsum", "score"]
# The first is the default. Where a name has two lines, what the options supply decides.
OBJECTIVES = (
    Entry("maxmin", "max", "smallest distance between two picks", ("distance",), "maxmin", True),
    Entry("maxsum", "max", "sum of distances between picks", ("distance",), "maxsum", True),
    Entry("score", "max", "mean score", ("score",), "score"),
    Entry("score", "max", "blend of score and diversity", ("score", "distance"), "blend"),
)
NAMES = tuple(dict.fromkeys(entry.name for entry in OBJECTIVES))


def entry_of(name: str, blended: bool = False) -> Entry:
    """Raises KeyError for an unknown name."""
    for entry in OBJECTIVES:
        if entry.name == name and blended == ({"score", "distance"} <= set(entry.needs)):
            return entry
    raise KeyError(name)
