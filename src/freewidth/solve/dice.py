"""Seeded random numbers inside kernels, with state that no two threads share."""

import numpy as np

from freewidth.solve.compiled import step


def new_dice(rng: np.random.Generator) -> np.ndarray:
    return np.array([int(rng.random() * 2**53)], np.int64)


@step
def roll(dice: np.ndarray, sides: int) -> int:
    """A number below `sides`, from the high bits of Knuth's 64-bit linear congruential generator."""
    dice[0] = dice[0] * 6364136223846793005 + 1442695040888963407
    return (((dice[0] >> 33) & 0x7FFFFFFF) * sides) >> 31
