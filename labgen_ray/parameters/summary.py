"""The best parameters over many videos."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labgen_ray.core.arrays import Array


@dataclass(frozen=True)
class VideoGrid:
    dataset: str
    category: str
    video: str
    variant: str
    very_short: bool
    trained_priors: bool
    cqm: Array
    """(N, S)."""


@dataclass(frozen=True)
class Optimum:
    variant: str
    videos: list[VideoGrid]
    """Without the very short ones, unless there are no others."""
    mean: Array
    cell: tuple[int, int]
    short_cqm: Array | None
    """By S, the mean over the very short videos at the best N."""


def best_cell(cqm: Array) -> tuple[int, int]:
    """Of equals, the first N and the smallest S."""
    return divmod(int(cqm.argmax()), cqm.shape[1])


def find_optima(grids: Sequence[VideoGrid]) -> list[Optimum]:
    optima = []
    for variant in dict.fromkeys(grid.variant for grid in grids):
        own = [grid for grid in grids if grid.variant == variant]
        videos = [grid for grid in own if not grid.very_short] or own
        mean = np.mean([grid.cqm for grid in videos], axis=0)
        cell = best_cell(mean)
        short = [grid.cqm[cell[0]] for grid in own if grid.very_short]
        optima.append(Optimum(variant, videos, mean, cell, np.mean(short, axis=0) if short else None))
    return optima
