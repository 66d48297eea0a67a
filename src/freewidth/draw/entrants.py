"""Which kinds of rows a draw can seat and can leave out, without working out their chances."""

import numpy as np

from freewidth.deadline import Deadline
from freewidth.draw.face import Face


def entering(face: Face, seats: np.ndarray, deadline: Deadline) -> np.ndarray:
    """The open kinds that are neither full in every selection nor empty in every one. `seats` is one."""
    doubtful = (seats == 0) * 1.0 - (seats == face.sizes)
    while doubtful.any():
        moved = (face.richest(doubtful, deadline) != seats) & (doubtful != 0)
        if not moved.any():
            break
        doubtful[moved] = 0
    return face.open[doubtful == 0]
