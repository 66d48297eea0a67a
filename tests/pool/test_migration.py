"""A result without a recorded reading is checked on the rows and numbers that it was made from."""

import pytest

from freewidth.verification.evidence import reread

TOTALS = "Left out the totals on line {}; --skip-footer 0 keeps them."


@pytest.mark.parametrize(
    ("body", "note"),
    [
        ("a,1\na,2\na Total,3\nb,4\nGrand Total,7\n", TOTALS.format("4, 6")),
        ("a,1\na,2\na Total,3\nb,4\nGrand Total,7\n", TOTALS.format("4, ...")),
        ("a,1\na,2\nb,4\nMean,2.333\n", TOTALS.format("5")),
        (",(5 apples)\na,1\na,2\nb,4\n", "Left out a row of units: '(5 apples)'."),
        ("a,1 m\na,2 m\nb,4 m\n", ""),
    ],
)
def test_rows_and_units_are_taken_as_stated(save, body, note):
    stated = {"rows_given": 3, "features": ["x"], "metric": "euclidean", "scale": "none", "id": None}
    stated |= {"notes": [note], "options": {"group": "g"}, "in_memory": []}
    assert reread(stated, save("g,x\n" + body), {}).features.ravel().tolist() == [1, 2, 4]
