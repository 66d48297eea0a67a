"""Features that are written as text: vectors, points, molecules and bit strings."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from freewidth import limits
from freewidth.errors import InputError
from freewidth.phrases import quoted
from freewidth.pool.flaws import Flaw, missing_cells
from freewidth.read.columns import Column
from freewidth.read.numerals import is_missing

MORGAN_RADIUS, MORGAN_BITS = 2, 2048
_NUMBER = r"[-+]?\d*\.?\d+\.?(?:e[-+]?\d+)?"
_FORMS = {  # how a cell starts; one that goes wrong later is an error, and no reason to pass its column over
    "lists": re.compile(
        rf"(array|tensor)?[\[({{]+\s*(np\.float\d+\()?{_NUMBER}\)?[,;\s]+(np|[-+.\d])|(-?\d+\.\d+[,;\s]+){{2}}-?\d"
    ),
    "points": re.compile(r"(SRID=\d+;)?(MULTI)?(POINT|LINESTRING|POLYGON)[ ZM]*\(", re.IGNORECASE),
    "hex": re.compile(r"(0x)?[0-9a-f]{16,}$", re.IGNORECASE),
}
_POINT = re.compile(r"(?:SRID=4326;)?POINT[ ZM]*\(\s*(\S+)\s+([^\s)]+)[^,)]*\)", re.IGNORECASE)
_SMILES = re.compile(r"(\[[^\]]+\]|Br|Cl|[BCNOPSFIbcnops*\d=#:/\\().%-])+")
_BRANCH_OR_RING = re.compile(r"[Cc]\d?[(=]|c1c")
_PUNCTUATION = str.maketrans("[](){},;_", "        ?")  # Python would read 1_2 as twelve
_REMEDY = "Correct it, or leave the row out with --exclude."


def content_of(column: Column) -> str:
    """The column's kind, with text told apart into lists, points, molecules, hex and other text."""
    if column.kind != "text":
        return column.kind
    texts = [text for text in column.sample() if not is_missing(text)]
    for content, form in _FORMS.items():
        if 2 * sum(bool(form.match(text[:200])) for text in texts) > len(texts):
            return content
    smiles = [text for text in texts if _SMILES.fullmatch(text)]
    plainly = "smiles" in column.name.casefold() or any(map(_BRANCH_OR_RING.search, smiles))
    return "molecules" if plainly and 2 * len(smiles) > len(texts) else "text"


def read_spelled(column: Column, content: str) -> tuple[np.ndarray, list[Flaw]]:
    """A row of features for each cell. Points come as latitude and longitude."""
    parse, needed = {
        "lists": (_vector, "a whole vector of numbers"),
        "points": (_point, "a POINT (longitude latitude)"),
        "bit strings": (_bits, "a string of 0 and 1 with its leading zeros"),
    }.get(content) or (_fingerprinter(column), "valid SMILES")
    texts = column.texts(np.arange(len(column)))
    limits.check_shape(f"Column {quoted(column.name)}", len(texts), MORGAN_BITS * (content == "molecules"), 2)
    read = {}
    for row, text in enumerate(texts):
        with suppress(ValueError):
            if not is_missing(text) and len(values := parse(text)) and np.isfinite(values).all():
                read[row] = values
    width = Counter(map(len, read.values())).most_common(1)[0][0] if read else 2
    block = np.zeros((len(texts), width), float if content in ("lists", "points") else bool)
    usable = np.zeros(len(texts), dtype=bool)
    for row, values in read.items():
        if len(values) == width:
            block[row], usable[row] = values, True
    wrong = np.flatnonzero(~usable)
    missing = np.array([is_missing(texts[row]) for row in wrong], dtype=bool)

    def explain(row: int) -> str:
        fault = f"has {len(read[row])} entries, and the others {width}" if row in read else f"is not {needed}"
        return f"column {quoted(column.name)} holds {quoted(texts[row])}, which {fault}. {_REMEDY}"

    return block, [missing_cells(column, wrong[missing], needed), Flaw(wrong[~missing], explain)]


def _vector(text: str) -> np.ndarray:
    bare = (
        re.sub(r"^(array|tensor)|dtype=[\w.]+|np\.float\d+", "", text) if "a" in text or "s" in text else text
    )
    return np.array(bare.translate(_PUNCTUATION).split(), dtype=float)


def _point(text: str) -> np.ndarray:
    return np.array(found.group(2, 1) if (found := _POINT.fullmatch(text)) else (), dtype=float)


def _bits(text: str) -> np.ndarray:
    return np.frombuffer(b"" if text.strip("01") else text.encode(), np.uint8) == ord("1")


def _fingerprinter(column: Column) -> Callable[[str], Any]:
    try:
        from rdkit import Chem, rdBase
        from rdkit.Chem import rdFingerprintGenerator
    except ImportError as error:
        raise InputError(
            f"Column {quoted(column.name)} holds SMILES, and their fingerprints need RDKit. Install it with "
            "pip install rdkit, or name other columns with --features."
        ) from error
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=MORGAN_RADIUS, fpSize=MORGAN_BITS)

    def fingerprint(text: str) -> Any:
        with rdBase.BlockLogs():
            molecule = Chem.MolFromSmiles(text)
        return () if molecule is None else generator.GetFingerprintAsNumPy(molecule).astype(bool)

    return fingerprint
