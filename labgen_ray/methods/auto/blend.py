"""The selection, finished by a weighted median and a mean of the samples close to it.

A sample's score is its cost: it weighs exp(-cost). Weights are integers, so any tiling gives the same bits.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numba import njit

from labgen_ray.core.arrays import Array, Image, Plane, Shape, shape_of
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.progress import Progress
from labgen_ray.selection.samples import Selection, SelectionRecipe
from labgen_ray.selection.strips import Strip, cut_strips
from labgen_ray.selection.tiles import TilePool
from labgen_ray.simd.compiling import kernel
from labgen_ray.simd.lanes import LANES, every_lane, load, store, where, widened

MAX_SAMPLES, MIN_SAMPLES, MAX_SLOTS = 96, 24, 256_000_000
"""Pictures larger than full HD keep fewer samples, to need fewer turns. More samples gain nothing."""
BAND_BYTES = 6e6
STEPS_PER_UNIT = 64
MAX_COST = 65535
TOLERANCE = 12
"""Grey levels from the median within which samples are averaged. 3 scores lower."""
_WEIGHTS = np.round(4096 * np.exp(-np.arange(10 * STEPS_PER_UNIT) / STEPS_PER_UNIT)).astype(np.int32)


def as_scores(cost: Plane) -> Plane:
    return (cost * STEPS_PER_UNIT).clip(0, MAX_COST).astype(np.uint16)


def blend_pictures(pictures: Sequence[Image], scores: Array, threads: int) -> Image:
    """Each picture has a plane of scores, of any size. A band at a time stays in the processor's cache."""
    shape = shape_of(pictures[0])
    recipe = _recipe(shape, len(pictures))

    def band(strip: Strip) -> Image:
        state = recipe.build(strip)
        state.add([one[strip.top : strip.bottom] for one in pictures], list(_enlarged(scores, shape, strip)))
        return state.finish_pass()

    bands = min(shape[0], math.ceil(shape[0] * shape[1] * recipe.bytes_per_pixel / BAND_BYTES))
    return np.concatenate(list(in_parallel(band, cut_strips(shape, bands, 0), threads)))


def blend_stream(
    read: Callable[[], Iterable[Image]], scores: Array, shape: Shape, tiles: TilePool, progress: Progress
) -> Image:
    """The same bits, for pictures that do not fit in memory together."""
    (whole,) = cut_strips(shape, 1, 0)

    def samples() -> Iterable[tuple[Image, Plane]]:
        return ((frame, _enlarged(scores[k : k + 1], shape, whole)[0]) for k, frame in enumerate(read()))

    return tiles.run(_recipe(shape, len(scores)), samples, shape, len(scores), progress)


def _recipe(shape: Shape, count: int) -> "BlendRecipe":
    kept = min(count, MAX_SAMPLES, max(MIN_SAMPLES, MAX_SLOTS // (shape[0] * shape[1])))
    return BlendRecipe(kept, 0, MAX_COST)


def _enlarged(scores: Array, shape: Shape, strip: Strip) -> Array:
    """A strip of each plane, at the size `shape`. Rows first and then columns, so any strips fit together."""
    count, height, width = scores.shape
    if (height, width) == shape:
        return scores[:, strip.top : strip.bottom]
    places = ((np.arange(strip.top, strip.bottom) + 0.5) * height / shape[0] - 0.5).clip(0, height - 1)
    rows = _between_rows(scores, places).reshape(-1, width)
    return cv2.resize(rows, (shape[1], len(rows))).reshape(count, strip.height, shape[1])


@kernel()
def _between_rows(planes: Array, places: Array) -> Array:
    rows = np.empty((len(planes), len(places), planes.shape[2]), np.uint16)
    for k in range(len(planes)):
        for y in range(len(places)):
            above, share = int(places[y]), np.uint32(256 * (places[y] % 1))
            upper, lower, row = planes[k, above], planes[k, min(above + 1, planes.shape[1] - 1)], rows[k, y]
            for x in range(len(row)):
                row[x] = np.uint32(upper[x] * np.uint32(256 - share) + lower[x] * share) >> 8
    return rows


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
