"""The pools of the published study. The order of the random draws is part of their definition."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.random import RandomState

from freewidth.study.corpora import Corpus

FAMILIES = ("uniform2d", "uniform5d", "clustered2d", "unequal2d")
SETTINGS = {"A": (18, 3, 9), "B": (20, 4, 10)}  # rows, groups, k
STEPS_PER_DEVIATION = 8


@dataclass(frozen=True)
class Instance:
    """Whole-number points under squared Euclidean distance."""

    study: str
    name: str
    points: np.ndarray
    groups: np.ndarray
    k: int
    family: str | None = None
    setting: str | None = None
    corpus: str | None = None
    caps: tuple[int, ...] = ()  # the levels of its caps curve, if it has one


def all_instances(corpora: Mapping[str, Corpus]) -> list[Instance]:
    """Every instance that these corpora allow. The sweep's findings pool two corpora, so it needs both."""
    instances = list(synthetic())
    if "wine_quality" in corpora:
        instances += [*wine_quality(corpora["wine_quality"]), *partitions(corpora["wine_quality"])]
    if "wine" in corpora and "seeds" in corpora:
        instances += [*sweep(corpora["wine"]), *sweep(corpora["seeds"])]
    return instances


def synthetic() -> Iterator[Instance]:
    for (setting, (size, group_count, k)), family, seed in product(SETTINGS.items(), FAMILIES, range(1, 5)):
        points, groups = _draw_family(family, size, group_count, RandomState(seed * 1000003 + len(family)))
        yield Instance(
            "synthetic",
            f"{family} {setting}{seed}",
            points,
            groups,
            k,
            family=family,
            setting=setting,
            caps=tuple(range(k, -(-k // group_count) - 1, -1)),
        )


def wine_quality(corpus: Corpus) -> Iterator[Instance]:
    for draw in range(12):
        points, bins = _draw_wines(corpus, 20, draw)
        yield Instance("wine_quality", f"draw {draw}", points, bins, 10, corpus=corpus.name)


def partitions(corpus: Corpus) -> Iterator[Instance]:
    for draw in range(6):
        points, bins = _draw_wines(corpus, 18, draw)
        random = RandomState(1000 + draw)
        shuffles = [np.sort(bins)[random.permutation(18)] for _ in range(5)]
        for number, groups in enumerate([bins, *shuffles]):
            yield Instance(
                "partitions", f"draw {draw} partition {number}", points, groups, 9, corpus=corpus.name
            )


def sweep(corpus: Corpus) -> Iterator[Instance]:
    """Groups cut along a direction that turns from the one that best parts the classes to a random one."""
    rounded = np.round(STEPS_PER_DEVIATION * corpus.z_scores)
    classes = [np.flatnonzero(corpus.classes == label) for label in np.unique(corpus.classes)]
    parting = _parting_direction(rounded, classes)
    for sizes, draw in product(((6, 6, 6), (7, 6, 5)), range(4)):
        random = RandomState(1021 + 17 * draw)
        drawn = [random.choice(rows, size, replace=False) for rows, size in zip(classes, sizes, strict=True)]
        points = rounded[np.concatenate(drawn)]
        for turn, mix in product(range(2), (0, 0.25, 0.5, 0.75, 1)):
            other = RandomState(500 + 31 * draw + 13 * turn).normal(size=points.shape[1])
            direction = (1 - mix) * parting + mix * other / np.linalg.norm(other)
            groups = np.repeat(np.arange(3), sizes)[_ranks(points @ direction)]
            name = f"{corpus.name} {'-'.join(map(str, sizes))} draw {draw} direction {turn} mix {mix}"
            yield Instance("sweep", name, points.astype(np.int64), groups, 9, corpus=corpus.name)


def wine_points(corpus: Corpus) -> np.ndarray:
    """The paper rounds Wine Quality half up, and the other two corpora half to even."""
    return np.floor(STEPS_PER_DEVIATION * corpus.z_scores + 0.5).astype(np.int64)


def _draw_family(
    family: str, size: int, group_count: int, random: RandomState
) -> tuple[np.ndarray, np.ndarray]:
    in_turn = np.arange(size) % group_count
    if family == "uniform2d":
        return random.randint(0, 40, (size, 2)), in_turn
    if family == "uniform5d":
        return random.randint(0, 25, (size, 5)), in_turn
    if family == "clustered2d":
        centres = random.randint(5, 35, (group_count, 2))
        clusters = [centre + random.randint(-3, 4, (size // group_count, 2)) for centre in centres]
        return np.vstack(clusters), np.sort(in_turn)
    sizes = [size // 2, size // 3, size - size // 2 - size // 3]
    return random.randint(0, 40, (size, 2)), np.repeat(np.arange(3), sizes)


def _draw_wines(corpus: Corpus, size: int, draw: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows spread evenly over the range of quality, and their thirds by quality."""
    by_quality = np.argsort(corpus.classes, kind="stable")
    rows = np.sort(by_quality[7 * draw + np.arange(size) * len(by_quality) // size])
    return wine_points(corpus)[rows], 3 * _ranks(corpus.classes[rows]) // size


def _parting_direction(points: np.ndarray, classes: list[np.ndarray]) -> np.ndarray:
    """The leading eigenvector of the between-class scatter, with a negative first entry."""
    offsets = [points[rows].mean(axis=0) - points.mean(axis=0) for rows in classes]
    scatter = sum(len(rows) * np.outer(offset, offset) for rows, offset in zip(classes, offsets, strict=True))
    leading = np.linalg.eigh(scatter)[1][:, -1]
    return -leading if leading[0] > 0 else leading


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(values, kind="stable"))
