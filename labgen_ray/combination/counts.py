"""A video reduced to how many of its background and foreground pixels have each pattern."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Plane
from labgen_ray.core.frames import FOREGROUND, IGNORED

MAX_ALGORITHMS = 63
"""With the label, a pixel fits in 64 bits."""
PIXELS_PER_SORT = 1 << 22


@dataclass(frozen=True)
class PatternCounts:
    patterns: Array
    """uint64, ascending and distinct."""
    pixels: Array
    """(patterns, 2), int64."""

    @classmethod
    def summed(cls, patterns: Array, pixels: Array) -> PatternCounts:
        """From rows in any order, which may repeat a pattern."""
        order = np.argsort(patterns, kind="stable")
        patterns = patterns[order]
        starts = np.flatnonzero(np.r_[True, patterns[1:] != patterns[:-1]])
        return cls(patterns[starts], np.add.reduceat(pixels.take(order, axis=0), starts))

    def __add__(self, other: PatternCounts) -> PatternCounts:
        return self.summed(np.r_[self.patterns, other.patterns], np.r_[self.pixels, other.pixels])

    def of(self, selection: Sequence[int]) -> PatternCounts:
        """The counts for these algorithms alone, in this order."""
        patterns = np.zeros_like(self.patterns)
        for bit, algorithm in enumerate(selection):
            patterns |= (self.patterns >> np.uint64(algorithm) & np.uint64(1)) << np.uint64(bit)
        return self.summed(patterns, self.pixels)

    def detected(self, algorithm: int) -> Array:
        """The background and the foreground pixels that it calls foreground."""
        says = (self.patterns >> np.uint64(algorithm) & np.uint64(1)).view(np.int64)
        return np.einsum("p,pl->l", says, self.pixels)

    def dense(self, algorithms: int) -> Array:
        """(2 ** algorithms, 2), with a row for every pattern."""
        pixels = np.zeros((1 << algorithms, 2), np.int64)
        pixels[self.patterns] = self.pixels
        return pixels


def patterns_of(masks: Iterable[Plane]) -> Plane:
    """From 8-bit masks of zeros and ones, which it takes one at a time, while each is still in the cache."""
    planes: list[Plane] = []
    for bit, mask in enumerate(masks):
        if bit % 8:
            planes[-1] |= mask * np.uint8(1 << bit % 8)
        else:
            planes.append(mask.copy())
    while len(planes) not in (1, 2, 4, 8):
        planes.append(np.zeros_like(planes[0]))
    return cv2.merge(planes).view(f"<u{len(planes)}").reshape(planes[0].shape)


def count_patterns(frames: Iterable[tuple[Plane, Iterable[Plane]]]) -> PatternCounts:
    """Each frame is its motion labels and one mask per algorithm."""
    counts = PatternCounts(np.zeros(1, np.uint64), np.zeros((1, 2), np.int64))
    waiting: Array = np.empty(0)
    quiet = filled = 0
    for labels, masks in frames:
        keys = patterns_of(chain([(labels == FOREGROUND).view(np.uint8)], masks))
        counted = labels != IGNORED
        # Most pixels are background to everyone, and need no sorting.
        busy = np.flatnonzero(counted & (keys != 0))
        quiet += int(np.count_nonzero(counted)) - len(busy)
        if not len(waiting):
            waiting = np.empty(PIXELS_PER_SORT + keys.size, keys.dtype)
        keys.take(busy, out=waiting[filled : filled + len(busy)], mode="clip")
        filled += len(busy)
        if filled >= PIXELS_PER_SORT:
            counts, filled = counts + _tally(waiting[:filled]), 0
    if filled:
        counts += _tally(waiting[:filled])
    counts.pixels[0, 0] += quiet
    return counts


def _tally(keys: Array) -> PatternCounts:
    """A key is a pattern above its label's bit. Unlike `np.unique`, this sorts in place."""
    keys.sort()
    starts = np.r_[0, 1 + np.flatnonzero(keys[1:] != keys[:-1])]
    distinct, pixels = keys[starts], np.zeros((len(starts), 2), np.int64)
    pixels[np.arange(len(starts)), distinct & 1] = np.diff(starts, append=len(keys))
    return PatternCounts.summed((distinct >> 1).astype(np.uint64), pixels)
