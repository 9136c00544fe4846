"""The selection, finished by a weighted median and a mean of the samples close to it.

A sample's score is its cost: it weighs exp(-cost). Weights are integers, so any tiling gives the same bits.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from labgen_ray.core.arrays import Array, Image, Plane, Shape, shape_of
from labgen_ray.core.pictures import stretch
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.selection.samples import Selection, SelectionRecipe
from labgen_ray.selection.strips import Strip
from labgen_ray.selection.tiles import TilePool
from labgen_ray.simd.compiling import kernel
from labgen_ray.simd.lanes import LANES, every_lane, load, store, where, widened

MAX_SAMPLES, MIN_SAMPLES, MAX_SLOTS = 96, 24, 256_000_000
"""Pictures larger than full HD keep fewer samples, to need fewer turns. More samples gain nothing."""
STEPS_PER_UNIT = 64
MAX_COST = 65535
TOLERANCE = 12
"""Grey levels from the median within which samples are averaged. 3 scores lower."""
_WEIGHTS = np.round(4096 * np.exp(-np.arange(10 * STEPS_PER_UNIT) / STEPS_PER_UNIT)).astype(np.int32)


def blend(
    read: Callable[[], Iterable[tuple[Image, Plane]]],
    shape: Shape,
    count: int,
    tiles: TilePool,
    progress: Progress = SILENT,
) -> Image:
    """Blend the `count` frames that `read` yields, each with its costs at any resolution."""

    def samples() -> Iterable[tuple[Image, Plane]]:
        for frame, cost in read():
            yield frame, stretch((cost * STEPS_PER_UNIT).clip(0, MAX_COST).astype(np.uint16), shape)

    kept = min(count, MAX_SAMPLES, max(MIN_SAMPLES, MAX_SLOTS // (shape[0] * shape[1])))
    return tiles.run(BlendRecipe(kept, 0, MAX_COST), samples, shape, count, progress)


def blend_pictures(pictures: Sequence[Image], costs: Sequence[Plane], tiles: TilePool) -> Image:
    return blend(lambda: zip(pictures, costs, strict=True), shape_of(pictures[0]), len(pictures), tiles)


@dataclass(frozen=True)
class BlendRecipe(SelectionRecipe):
    def build(self, strip: Strip) -> "Blend":
        return Blend(self, strip)


class Blend(Selection):
    def finish_pass(self) -> Image:
        blocks = _blend_slots(self._sums, self._colours.view(np.uint8), self.filled, _WEIGHTS, TOLERANCE)
        return self._to_picture(blocks)[..., :3]


@kernel()
def _blend_slots(costs: Array, samples: Array, count: int, weight_of: Array, tolerance: int) -> Array:
    rows, blocks, _, size = samples.shape
    result = np.empty((rows, blocks, size), np.uint8)
    weights, sums = np.empty((count, size), np.uint32), np.empty((2, LANES), np.uint32)
    for row in range(rows):
        for block in range(blocks):
            cost, values = costs[row, block], samples[row, block]
            for slot in range(count):
                for lane in range(LANES):
                    excess: Any = np.int64(cost[slot, lane] - cost[0, lane])
                    weight = weight_of[min(excess, len(weight_of) - 1)]
                    for byte in range(4):
                        weights[slot, 4 * lane + byte] = weight
            for start in range(0, size, LANES):
                places = range(start, count * size, size)
                median = _weighted_median(values, weights, places)
                total = weighted = every_lane(np.uint32(0))
                for place in places:
                    value = load(values, place)
                    is_close = max(value, median) - min(value, median) <= every_lane(np.uint8(tolerance))
                    kept = where(is_close, load(weights, place), every_lane(np.uint32(0)))
                    total, weighted = total + kept, weighted + kept * widened(value)
                store(sums, 0, weighted)
                store(sums, LANES, total)
                for i in range(LANES):
                    result[row, block, start + i] = (sums[0, i] + sums[1, i] // 2) // sums[1, i]
    return result


@njit(inline="always")
def _weighted_median(values: Array, weights: Array, places: range) -> Array:
    """The largest value with at most half of the weight below it, which is always a sample's."""
    median, total = every_lane(np.uint8(0)), every_lane(np.uint32(0))
    for place in places:
        total = total + load(weights, place)
    for bit in range(7, -1, -1):
        trial, below = median + every_lane(np.uint8(1 << bit)), every_lane(np.uint32(0))
        for place in places:
            below = where(load(values, place) < trial, below + load(weights, place), below)
        median = where(below + below <= total, trial, median)
    return median
