"""A selection finished by a weighted median, and a mean of the samples close to it.

A sample's score is its cost: it weighs exp(-cost). Weights are integers, so any tiling gives the same bits.
"""

import math
from dataclasses import dataclass

import numpy as np

from labgen_ray.core.arrays import EIGHT_BITS, Array, Image, as_type
from labgen_ray.core.tone import BYTES, Tone
from labgen_ray.selection.samples import Selection, SelectionRecipe
from labgen_ray.selection.strips import Strip
from labgen_ray.simd.compiling import inlined, kernel
from labgen_ray.simd.lanes import LANES, every_lane, load, store, where

STEPS_PER_UNIT = 64
"""Of a cost, as a whole number."""
TOLERANCE = 12
"""Grey levels from the median within which samples are averaged. 3 scores lower."""
_WEIGHTS = np.round(4096 * np.exp(-np.arange(10 * STEPS_PER_UNIT) / STEPS_PER_UNIT)).astype(np.int32)


@dataclass(frozen=True)
class BlendRecipe(SelectionRecipe):
    tone: Tone = BYTES

    def build(self, strip: Strip) -> Selection:
        return Blend(self, strip) if self.pixel == EIGHT_BITS else DeepBlend(self, strip)


class Blend(Selection):
    def finish_pass(self) -> Image:
        rows, blocks, slots, _ = self._colours.shape
        result, weights = (
            np.empty((rows, blocks, 3 * LANES), np.uint8),
            np.empty(self.filled * LANES, np.uint32),
        )
        state = (part.ravel() for part in (self._sums, self._colours.view(np.uint32), self._order))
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
    zero = every_lane(np.uint32(0))
    for block in range(len(order) // slots):
        first = block * slots * LANES
        _weigh(costs, first, first + order[block * slots] * LANES, weight_of, weights)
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


class DeepBlend(Selection):
    """The samples' views say which are close to the median. Their own values are averaged."""

    def __init__(self, recipe: BlendRecipe, strip: Strip) -> None:
        super().__init__(recipe, strip)
        self._tone = recipe.tone

    def finish_pass(self) -> Image:
        pixel, (rows, blocks, slots, _) = self._recipe.pixel, self._sums.shape
        values, channels = self._colours.view(pixel.dtype), math.prod(pixel.channels)
        word = (0,) * (values.shape[3] // LANES)
        means, weights = np.empty((rows, blocks, LANES * channels)), np.empty(self.filled * LANES, np.uint32)
        state = (part.ravel() for part in (self._sums, values, self._order))
        scratch = (
            weights,
            np.empty_like(weights),
            np.empty(len(weights)),
            np.empty((2, LANES)),
            np.empty_like(weights),
        )
        tone = float(self._tone.black), self._tone.gain
        _blend_deep_slots(*state, slots, word, channels, *tone, _WEIGHTS, *scratch, means.ravel())
        return as_type(self._to_picture(means), pixel.dtype)


@kernel()
def _blend_deep_slots(
    costs: Array,
    values: Array,
    order: Array,
    slots: int,
    word: tuple[int, ...],
    channels: int,
    black: float,
    gain: float,
    weight_of: Array,
    weights: Array,
    levels: Array,
    own: Array,
    sums: Array,
    kept: Array,
    result: Array,
) -> None:
    """`word` has an item for each value in a lane, padding included."""
    zero = every_lane(np.uint32(0))
    for block in range(len(order) // slots):
        first = block * slots * LANES
        _weigh(costs, first, first + order[block * slots] * LANES, weight_of, weights)
        for channel in range(channels):
            for place in range(len(weights)):
                own[place] = value = values[np.uintp((first + place) * len(word) + channel)]
                level = (value - black) * gain + 0.5
                levels[place] = np.int32(min(level, 255.0) if level > 0 else 0.0)
            median = _weighted_median(levels, 0, zero, weights)
            for place in range(0, len(weights), LANES):
                shown = load(levels, place)
                is_close = max(shown, median) - min(shown, median) <= every_lane(np.uint32(TOLERANCE))
                store(kept, place, where(is_close, load(weights, place), zero))
            for lane in range(LANES):
                sums[0, lane] = sums[1, lane] = 0
            for slot in range(len(weights) // LANES):
                for lane in range(LANES):
                    weight, value = kept[np.uintp(slot * LANES + lane)], own[np.uintp(slot * LANES + lane)]
                    sums[0, lane] += weight * value if weight else 0.0  # a NaN that is left out does no harm
                    sums[1, lane] += weight
            for lane in range(LANES):
                result[(block * LANES + lane) * channels + channel] = sums[0, lane] / sums[1, lane]


@inlined
def _weigh(costs: Array, first: int, best: int, weight_of: Array, weights: Array) -> None:
    least, last = load(costs, best), every_lane(np.uint32(len(weight_of) - 1))
    for place in range(0, len(weights), LANES):
        store(weights, place, min(load(costs, first + place) - least, last))
    for place in range(len(weights)):
        weights[place] = weight_of[weights[place]]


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
