"""The exact temporal median of any number of frames, in bounded memory.

A first pass counts each byte's high four bits, which finds the group of 16 values that holds the median.
A second pass counts the low four bits within that group.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from labgen_ray.addresses import addresses_of, prefetch, values_at
from labgen_ray.arrays import Array, Image, Plane
from labgen_ray.background.tiles import Strip, TilePool
from labgen_ray.frames import FrameSource, frame_shape
from labgen_ray.lanes import LANES, count_where, every_lane, load, store
from labgen_ray.progress import SILENT, Progress

DIGITS = 16
CHUNK = 512
"""Bytes handled together, so that a batch's worth of them stays in cache."""


def temporal_median(frames: FrameSource, tiles: TilePool, *, progress: Progress = SILENT) -> Image:
    """Per pixel and channel, the median of all frames; of an even count, the floor of the middle mean."""
    return tiles.run(
        MedianRecipe(),
        lambda: ((frame, None) for frame in frames),
        frame_shape(frames),
        frames.estimate_length(),
        progress,
    )


@dataclass(frozen=True)
class MedianRecipe:
    passes = 2
    halo = 0
    bytes_per_pixel = 3 * (4 * DIGITS + 24)

    def build(self, strip: Strip) -> "DigitCounts":
        return DigitCounts(strip)


class DigitCounts:
    def __init__(self, strip: Strip) -> None:
        self._shape = (strip.height, strip.width, 3)
        size = strip.height * strip.width * 3
        self._counts = np.zeros((DIGITS, size), np.uint32)
        self._frames = 0
        self._first_pass = True
        self._group_start: Array = np.zeros(size, np.uint8)
        self._below_group = np.zeros(size, np.uint32)
        # The upper of two middle values can lie past the lower one's group.
        self._next_above_group = np.full(size, 255, np.uint8)

    def add(self, frames: Sequence[Image], scores: Sequence[Plane]) -> None:
        shift = 4 if self._first_pass else 0
        with addresses_of(frames, self._shape, np.uint8) as addresses:
            for batch in np.array_split(addresses, -(-len(frames) // 255)):
                _count(batch, self._group_start, shift, self._counts, self._next_above_group)
        self._frames += len(frames) * self._first_pass

    def finish_pass(self) -> Image | None:
        lower, below = self._digit_at_rank((self._frames - 1) // 2)
        if self._first_pass:
            self._first_pass = False
            self._group_start, self._below_group = lower << 4, below
            self._counts[:] = 0
            self._next_above_group[:] = 255
            return None
        upper, _ = self._digit_at_rank(self._frames // 2)
        start = self._group_start.astype(np.uint16)
        upper_value = np.where(upper < DIGITS, start + upper, self._next_above_group)
        return ((start + lower + upper_value) >> 1).astype(np.uint8).reshape(self._shape)

    def _digit_at_rank(self, rank: int) -> tuple[Array, Array]:
        """The digit that holds this rank (16 if none does), and how many samples come before the digit."""
        digit = np.zeros_like(self._group_start)
        total, below = self._below_group.copy(), self._below_group.copy()
        for counts in self._counts:
            total += counts
            passed = total <= rank
            digit += passed
            np.copyto(below, total, where=passed)
        return digit, below


@njit(nogil=True, cache=True)
def _count(frames: Array, group_start: Array, shift: int, counts: Array, next_above: Array) -> None:
    """Count `(value - group_start) >> shift` where that is a digit, in at most 255 frames' addresses."""
    digits, hits = np.empty((len(frames), CHUNK), np.uint8), np.empty((DIGITS, CHUNK), np.uint8)
    for start in range(0, len(group_start), CHUNK):
        origin, above = group_start[start : start + CHUNK], next_above[start : start + CHUNK]
        size = len(origin)
        for t in range(len(frames)):
            prefetch(frames[t] + start + CHUNK, CHUNK)
            row = values_at(frames[t] + start, size, np.uint8)
            for i in range(size):
                digits[t, i] = np.uint8(row[i] - origin[i]) >> (shift & 7)
                above[i] = min(above[i], row[i] if row[i] > np.uint8(origin[i] | 15) else np.uint8(255))
        for i in range(0, size, LANES):
            for digit in range(0, DIGITS, 4):
                # Four counts at once share each load, and do not wait for one another.
                a = b = c = d = every_lane(np.uint8(0))
                for t in range(len(frames)):
                    rest = load(digits, t * CHUNK + i) - every_lane(np.uint8(digit))
                    a = count_where(rest == every_lane(np.uint8(0)), a)
                    b = count_where(rest == every_lane(np.uint8(1)), b)
                    c = count_where(rest == every_lane(np.uint8(2)), c)
                    d = count_where(rest == every_lane(np.uint8(3)), d)
                for offset, found in enumerate((a, b, c, d)):
                    store(hits, (digit + offset) * CHUNK + i, found)
        for digit in range(DIGITS):
            total = counts[digit, start : start + size]
            for i in range(size):
                total[i] += hits[digit, i]
