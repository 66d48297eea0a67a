"""Imports run one way between the folders, and every package that the source imports is declared."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "src" / "freewidth"
# Each part imports only from itself and from those before it.
ORDER = [
    "__init__",
    "errors",
    "files",
    "phrases",
    "arrays",
    "sealing",
    "deadline",
    "limits",
    "records",
    "objectives.table",
    "geometry.metrics",
    "quota.amounts",
    "quota.terms",
    "option_checks",
    "options",
    "keywords",
    "read",
    "pool",
    "quota",
    "draw",
    "kernels",
    "geometry",
    "search",
    "objectives",
    "verification",
    "analysis",
    "curve",
    "report",
    "bulk",
    "results",
    "api",
    "study",
    "cli",
    "__main__",
]
SEARCH = ORDER[ORDER.index("quota") : ORDER.index("verification")]


def part_of(name):
    """The entry of ORDER that holds a dotted name from inside the package."""
    return max((part for part in ORDER if f"{name}.".startswith(f"{part}.")), key=len, default=None)


def imported_by(source, package="freewidth"):
    """The dotted name of everything that the source imports, inside functions too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".")
            base = parents[: len(parents) + 1 - node.level] if node.level else []
            yield from (".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names)


def imports():
    """Pairs of a part of the package and a name that it imports."""
    for path in sorted(PACKAGE.rglob("*.py")):
        inside = path.relative_to(PACKAGE)
        package = ".".join(["freewidth", *inside.parts[:-1]])
        for name in imported_by(path.read_text(encoding="utf-8"), package):
            yield part_of(".".join(inside.with_suffix("").parts)), name


def allowed(part, name):
    top, _, target = name.partition(".")
    # The package's own exports are lazy, and named in imports only for type checkers.
    if top != "freewidth" or target == "__version__" or part == "__init__":
        return True
    target = part_of(target) or "api"
    if part == "verification" and target.split(".")[0] in SEARCH:
        return False
    # The table names each objective's class for type checkers only.
    return ORDER.index(target) <= ORDER.index(part) or (part, target) == ("objectives.table", "search")


def test_imports_run_one_way():
    found = set(imports())
    assert {part for part, _ in found} <= set(ORDER)
    assert sorted(pair for pair in found if not allowed(*pair)) == []


@pytest.mark.parametrize(
    ("part", "source"),
    [
        ("pool", "def late():\n    from freewidth.quota.model import Quota"),
        ("pool", "from ..curve import records"),
        ("report", "import freewidth"),
        ("bulk", "from freewidth import measure"),
        ("verification", "from freewidth.geometry.space import Space"),
        ("verification", "import freewidth.quota.apportion"),
        ("verification", "from freewidth.curve import verdicts"),
    ],
)
def test_an_import_against_the_direction_is_noticed(part, source):
    assert [allowed(part, name) for name in imported_by(source, f"freewidth.{part}")] == [False]


def test_dependencies_are_exactly_what_the_source_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = project["dependencies"] + [
        name for extra in ("chem", "dask") for name in project["optional-dependencies"][extra]
    ]
    modules = {name.split(".")[0] for _, name in imports()} - {"freewidth", *sys.stdlib_module_names}
    owners = packages_distributions()
    used = {owners[module][0].lower().replace("_", "-") for module in modules}
    assert used == {re.split("[^a-z0-9-]", requirement)[0] for requirement in requirements}
