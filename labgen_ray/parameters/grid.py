"""One video's CQM at every N and S."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.core.frames import FrameSource, size_text
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.core.settings import Count, Settings, WindowDivisor
from labgen_ray.errors import VideoError
from labgen_ray.parameters.prefixes import PrefixErrorsRecipe
from labgen_ray.scoring.metrics import cqm_from_errors, truths_tone
from labgen_ray.selection.motion import Motion
from labgen_ray.selection.tiles import TilePool
from labgen_ray.selection.window import window_radius

KEPT_SHARE = 0.25
"""Of the tiles' memory, for frames and scores that then need not be read again."""

PAPERS_N, PAPERS_S = (*range(1, 51), math.inf), 201
Divisors = Annotated[tuple[WindowDivisor, ...], Field(min_length=1)]
LargestS = Annotated[Count, Field(le=1000)]


class GridSettings(Settings):
    n: Divisors
    s: LargestS


Reader = Callable[[], Iterable[tuple[Image, Plane]]]


@dataclass(frozen=True)
class Grid:
    ns: tuple[float, ...]
    max_s: int


def cqm_grid(
    frames: FrameSource,
    motion: Motion,
    truths: Sequence[Image],
    grid: Grid,
    tiles: TilePool,
    progress: Progress = SILENT,
) -> Array:
    """(N, S), each against its best truth.

    It selects once per distinct window, at the largest S.
    """
    shape, length = frames.shape(), frames.estimate_length()
    for truth in truths:
        if truth.shape[:2] != shape:
            raise VideoError(
                f"the true background is {size_text(truth.shape)}, but the frames are {size_text(shape)}"
            )
    # A median of views is the view of the median, but for rounding.
    view = truths_tone(next(iter(frames)), truths).view
    truths = list(map(view, truths))
    read = _remembering(
        lambda: ((view(frame), scores) for frame, scores in motion.read()), KEPT_SHARE * tiles.memory()
    )
    by_radius = {}
    radii = sorted({window_radius(shape, n) for n in grid.ns})
    for radius in progress.track(radii, len(radii)):
        recipe = PrefixErrorsRecipe(grid.max_s, radius, motion.max_score, np.stack(truths))
        errors = tiles.run(recipe, read, shape, length).sum(axis=0) / (shape[0] * shape[1])
        by_radius[radius] = [max(cqm_from_errors(*one) for one in each) for each in errors.tolist()]
    return np.array([by_radius[window_radius(shape, n)] for n in grid.ns])


def _remembering(read: Reader, capacity: float) -> Reader:
    complete: list[tuple[Image, Plane]] = []

    def read_or_repeat() -> Iterable[tuple[Image, Plane]]:
        if complete:
            yield from complete
            return
        kept, size = [], 0
        for frame, scores in read():
            size += frame.nbytes + scores.nbytes
            kept.append((frame, scores))
            if size > capacity:
                kept.clear()
            yield frame, scores
        complete.extend(kept)

    return read_or_repeat
