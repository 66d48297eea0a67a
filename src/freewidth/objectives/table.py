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
    aliases: tuple[str, ...] = ()
    takes_weights: bool = False

    def load(self) -> "type[Objective]":
        """The class that the folder's `objective.py` names `OBJECTIVE`."""
        return import_module(f"freewidth.objectives.{self.folder}.objective").OBJECTIVE


ObjectiveName = Literal["maxmin", "maxsum", "score", "kmedoids", "kmedian", "kcenter", "kcentre", "lottery"]
# The first is the default. Where a name has two lines, what the options supply decides.
OBJECTIVES = (
    Entry("maxmin", "max", "smallest distance between two picks", ("distance",), "maxmin", True),
    Entry("maxsum", "max", "sum of distances between picks", ("distance",), "maxsum", True),
    Entry("score", "max", "mean score", ("score",), "score", least_k=1),
    Entry("score", "max", "blend of score and diversity", ("score", "distance"), "blend"),
    Entry(
        "kmedoids",
        "min",
        "mean distance to the nearest pick",
        ("distance",),
        "kmedoids",
        True,
        1,
        ("kmedian",),
        True,
    ),
    Entry(
        "kcenter",
        "min",
        "largest distance to the nearest pick",
        ("distance",),
        "kcenter",
        True,
        1,
        ("kcentre",),
    ),
    Entry("lottery", "max", "smallest chance of being drawn", (), "lottery", least_k=1),
)
NAMES = tuple(dict.fromkeys(name for entry in OBJECTIVES for name in (entry.name, *entry.aliases)))


def entry_of(name: str, blended: bool = False) -> Entry:
    """Raises KeyError for an unknown name."""
    for entry in OBJECTIVES:
        if name in (entry.name, *entry.aliases) and blended == ({"score", "distance"} <= set(entry.needs)):
            return entry
    raise KeyError(name)
