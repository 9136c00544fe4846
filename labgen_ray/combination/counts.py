"""A video reduced to how many of its background and foreground pixels have each pattern."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.arrays import Array, Plane
from labgen_ray.frames import FOREGROUND, IGNORED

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
    def summed(cls, patterns: Array, pixels: Array) -> "PatternCounts":
        """From rows in any order, which may repeat a pattern."""
        order = np.argsort(patterns, kind="stable")
        patterns = patterns[order]
        starts = np.flatnonzero(np.r_[True, patterns[1:] != patterns[:-1]])
        return cls(patterns[starts], np.add.reduceat(pixels[order], starts))

    def __add__(self, other: "PatternCounts") -> "PatternCounts":
        return self.summed(np.r_[self.patterns, other.patterns], np.r_[self.pixels, other.pixels])

    def of(self, selection: Sequence[int]) -> "PatternCounts":
        """The counts for these algorithms alone, in this order."""
        patterns = np.zeros_like(self.patterns)
        for bit, algorithm in enumerate(selection):
            patterns |= (self.patterns >> np.uint64(algorithm) & np.uint64(1)) << np.uint64(bit)
        return self.summed(patterns, self.pixels)

    def dense(self, algorithms: int) -> Array:
        """(2 ** algorithms, 2), with a row for every pattern."""
        pixels = np.zeros((1 << algorithms, 2), np.int64)
        pixels[self.patterns] = self.pixels
        return pixels


def patterns_of(masks: Sequence[Plane]) -> Plane:
    """From 8-bit masks of zeros and ones, in the smallest unsigned type that holds them."""
    width = np.min_scalar_type((1 << len(masks)) - 1).itemsize
    planes = np.zeros((width, *masks[0].shape), np.uint8)
    for bit, mask in enumerate(masks):
        planes[bit // 8] |= mask * np.uint8(1 << bit % 8)
    return cv2.merge(list(planes)).view(f"<u{width}").reshape(masks[0].shape)


def count_patterns(frames: Iterable[tuple[Plane, Sequence[Plane]]]) -> PatternCounts:
    """Each frame is its motion labels and one mask per algorithm."""
    counts = PatternCounts(np.zeros(1, np.uint64), np.zeros((1, 2), np.int64))
    waiting: list[Array] = []
    quiet = unsorted = 0
    for labels, masks in frames:
        keys = patterns_of([(labels == FOREGROUND).view(np.uint8), *masks])
        counted = labels != IGNORED
        # Most pixels are background to everyone, and need no sorting.
        waiting.append(keys[counted & (keys != 0)])
        quiet += int(np.count_nonzero(counted)) - len(waiting[-1])
        unsorted += len(waiting[-1])
        if unsorted >= PIXELS_PER_SORT:
            counts, waiting, unsorted = _with_keys(counts, waiting), [], 0
    if unsorted:
        counts = _with_keys(counts, waiting)
    counts.pixels[0, 0] += quiet
    return counts


def _with_keys(counts: PatternCounts, keys: list[Array]) -> PatternCounts:
    distinct, repeats = np.unique(np.concatenate(keys), return_counts=True)
    pixels = np.zeros((len(distinct), 2), np.int64)
    pixels[np.arange(len(distinct)), distinct & 1] = repeats
    return counts + PatternCounts((distinct >> 1).astype(np.uint64), pixels)
