"""Seeded random numbers inside kernels, with state that no two threads share."""

import numpy as np

from freewidth.kernels.compiled import step


def new_random_state(rng: np.random.Generator) -> np.ndarray:
    return np.array([int(rng.random() * 2**53)], np.int64)


@step
def random_below(random_state: np.ndarray, sides: int) -> int:
    """A number below `sides`, from the high bits of Knuth's 64-bit linear congruential generator."""
    random_state[0] = random_state[0] * 6364136223846793005 + 1442695040888963407
    return (((random_state[0] >> 33) & 0x7FFFFFFF) * sides) >> 31
