"""The selection, finished by a weighted median and a mean of the samples close to it.

A sample's score is its cost: it weighs exp(-cost). Weights are integers, so any tiling gives the same bits.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Shape, shape_of
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.progress import Progress
from labgen_ray.selection.samples import Selection, SelectionRecipe
from labgen_ray.selection.strips import Strip, cut_strips
from labgen_ray.selection.tiles import TilePool
from labgen_ray.simd.compiling import inlined, kernel
from labgen_ray.simd.lanes import LANES, every_lane, load, store, where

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
    above, shares = places.astype(np.intp), (256 * (places % 1)).astype(np.uint32)
    rows = np.empty((count * strip.height, width), np.uint16)
    _between_rows(scores, above, (above + 1).clip(max=height - 1), shares, rows)
    return cv2.resize(rows, (shape[1], len(rows))).reshape(count, strip.height, shape[1])


@kernel()
def _between_rows(planes: Array, above: Array, below: Array, shares: Array, rows: Array) -> None:
    for k in range(len(planes)):
        for y in range(len(shares)):
            upper, lower, share = np.uintp(above[y]), np.uintp(below[y]), shares[y]
            for x in range(rows.shape[1]):
                mixed = planes[k, upper, x] * np.uint32(256 - share) + planes[k, lower, x] * share
                rows[np.uintp(k * len(shares) + y), x] = np.uint32(mixed) >> 8


@dataclass(frozen=True)
class BlendRecipe(SelectionRecipe):
    def build(self, strip: Strip) -> "Blend":
        return Blend(self, strip)


class Blend(Selection):
    def finish_pass(self) -> Image:
        rows, blocks, slots, _ = self._colours.shape
        result, weights = (
            np.empty((rows, blocks, 3 * LANES), np.uint8),
            np.empty(self.filled * LANES, np.uint32),
        )
        state = (part.ravel() for part in (self._sums, self._colours, self._order))
        _blend_slots(*state, slots, _WEIGHTS, weights, np.empty(2 * LANES, np.uint32), result.ravel())
        return self._to_picture(result)


@kernel()
def _blend_slots(
    costs: Array,
    colours: Array,
    order: Array,
    slots: int,
    weight_of: Array,
    weights: Array,
    sums: Array,
    result: Array,
) -> None:
    """`weights` has room for a block's filled slots, and `sums` for two."""
    zero, last = every_lane(np.uint32(0)), every_lane(np.uint32(len(weight_of) - 1))
    for block in range(len(order) // slots):
        first = block * slots * LANES
        least = load(costs, first + order[block * slots] * LANES)
        for place in range(0, len(weights), LANES):
            store(weights, place, min(load(costs, first + place) - least, last))
        for place in range(len(weights)):
            weights[place] = weight_of[weights[place]]
        for channel in range(3):
            shift, byte = every_lane(np.uint32(8 * channel)), every_lane(np.uint32(255))
            median = _weighted_median(colours, first, shift, weights)
            total = weighted = zero
            for place in range(0, len(weights), LANES):
                value = load(colours, first + place) >> shift & byte
                is_close = max(value, median) - min(value, median) <= every_lane(np.uint32(TOLERANCE))
                kept = where(is_close, load(weights, place), zero)
                total, weighted = total + kept, weighted + kept * value
            store(sums, 0, weighted + (total >> every_lane(np.uint32(1))))
            store(sums, LANES, total)
            for lane in range(LANES):
                result[3 * (block * LANES + lane) + channel] = sums[lane] / sums[LANES + lane]


@inlined
def _weighted_median(colours: Array, first: int, shift: Array, weights: Array) -> Array:
    """The largest value with at most half of the weight below it, which is always a sample's."""
    zero, channel = every_lane(np.uint32(0)), every_lane(np.uint32(255)) << shift
    median = total = zero
    for place in range(0, len(weights), LANES):
        total = total + load(weights, place)
    for bit in range(8):
        trial, below = median + (every_lane(np.uint32(128 >> bit)) << shift), zero
        for place in range(0, len(weights), LANES):
            below = below + where(load(colours, first + place) & channel < trial, load(weights, place), zero)
        median = where(below + below <= total, trial, median)
    return median >> shift
