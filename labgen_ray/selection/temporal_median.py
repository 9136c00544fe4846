"""The exact temporal median of any number of frames, in bounded memory.

A first pass counts each byte's high four bits, which finds the group of 16 values that holds the median.
A second pass counts the low four bits within that group. Sixteen bits take four passes, so a few hundred
deep frames are held instead.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import cv2
import numpy as np

from labgen_ray.core.arrays import EIGHT_BITS, Array, Image, Pixel, Plane, aligned_zeros
from labgen_ray.core.frames import FrameSource
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.selection.digits import CHUNK, DIGITS, count_digits, digit_at_rank
from labgen_ray.selection.median import median_of_pictures
from labgen_ray.selection.strips import Recipe, Strip
from labgen_ray.selection.tiles import TilePool
from labgen_ray.simd.addresses import addresses_of

MAX_RECENT = 255
MOST_HELD = 200
"""Frames of 16 bits. More would take over twice the memory that counting does."""


def temporal_median(frames: FrameSource, tiles: TilePool, *, progress: Progress = SILENT) -> Image:
    """Per pixel and channel, the median of all frames. Of whole numbers, its floor."""
    pixel, length = frames.pixel(), frames.estimate_length()
    is_counted = pixel == EIGHT_BITS or (pixel.dtype == np.uint16 and length > MOST_HELD)
    recipe: Recipe = MedianRecipe(pixel) if is_counted else HoldingRecipe(pixel, length)
    return tiles.run(recipe, lambda: ((frame, None) for frame in frames), frames.shape(), length, progress)


@dataclass(frozen=True)
class HoldingRecipe:
    pixel: Pixel
    length: int
    passes = 1
    halo = 0

    @property
    def bytes_per_pixel(self) -> int:
        return (self.length + 1) * self.pixel.size

    def build(self, strip: Strip) -> HeldFrames:
        return HeldFrames()


class HeldFrames:
    def __init__(self) -> None:
        self._frames: list[Image] = []

    def add(self, frames: Sequence[Image], scores: Sequence[Plane]) -> None:
        self._frames += [frame.copy() for frame in frames]  # a view would keep the whole frame

    def finish_pass(self) -> Image:
        return median_of_pictures(self._frames)


@dataclass(frozen=True)
class MedianRecipe:
    pixel: Pixel = EIGHT_BITS
    halo = 0

    @property
    def passes(self) -> int:
        return 2 * self.pixel.dtype.itemsize

    @property
    def bytes_per_pixel(self) -> int:
        return math.prod(self.pixel.channels) * (5 * DIGITS + 20 * self.pixel.dtype.itemsize)

    def build(self, strip: Strip) -> DigitCounts | WordCounts:
        shape = strip.height, strip.width, *self.pixel.channels
        return DigitCounts(shape) if self.pixel == EIGHT_BITS else WordCounts(shape)


class DigitCounts:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape, self._size = shape, math.prod(shape)
        padded = (-(-self._size // CHUNK), CHUNK)
        # A batch only touches the small counts, which are moved to the large ones before they overflow.
        self._recent = aligned_zeros((padded[0], DIGITS, CHUNK), np.uint8)
        self._earlier = np.zeros(self._recent.shape, np.uint32)
        self._frames = self._recent_frames = 0
        self._first_pass = True
        self._group_start: Array = np.zeros(padded, np.uint8)
        self._below_group = np.zeros(padded, np.uint32)
        # The upper of two middle values can lie past the lower one's group.
        self._next_above_group = np.full(padded, 255, np.uint8)

    def add(self, frames: Sequence[Image], scores: Sequence[Plane]) -> None:
        for batch in batched(frames, MAX_RECENT):
            if self._recent_frames + len(batch) > MAX_RECENT:
                self._earlier += self._recent
                self._recent[:], self._recent_frames = 0, 0
            with addresses_of(batch, self._shape, np.uint8) as addresses:
                count_digits(
                    addresses,
                    self._size,
                    self._group_start,
                    self._first_pass,
                    self._recent,
                    self._next_above_group,
                    np.zeros((len(batch), CHUNK), np.uint8),
                )
            self._recent_frames += len(batch)
        self._frames += len(frames) * self._first_pass

    def finish_pass(self) -> Image | None:
        middles = self.middles()
        return None if middles is None else (np.add(*middles) >> 1).astype(np.uint8)

    def middles(self) -> tuple[Array, Array] | None:
        """Ends a pass. After the second, the lower and the upper middle values, as uint16."""
        lower, below = digit_at_rank(self._below_group, self._earlier, self._recent, (self._frames - 1) // 2)
        if self._first_pass:
            self._first_pass = False
            self._group_start, self._below_group = lower << 4, below
            if self._frames > MAX_RECENT:
                self._earlier[:] = 0
            self._recent[:], self._recent_frames = 0, 0
            self._next_above_group[:] = 255
            return None
        upper, _ = digit_at_rank(self._below_group, self._earlier, self._recent, self._frames // 2)
        start = self._group_start.astype(np.uint16)
        upper_value = np.where(upper < DIGITS, start + upper, self._next_above_group)
        lower, upper = (
            one.ravel()[: self._size].reshape(self._shape) for one in (start + lower, upper_value)
        )
        return lower, upper


class WordCounts:
    """The median's high byte, and then that of the values clipped to the 256 which share it."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._counts, self._shape = DigitCounts(shape), shape
        self._start: Array | None = None

    def add(self, frames: Sequence[Image], scores: Sequence[Plane]) -> None:
        if self._start is None:
            self._counts.add([(frame >> 8).astype(np.uint8) for frame in frames], ())
            return
        self._counts.add([cv2.subtract(frame, self._start, dtype=cv2.CV_8U) for frame in frames], ())
        for frame in frames:  # lower values wrap around, past any others
            np.minimum(self._above, frame.take(self._straddling) - self._ends, out=self._above)

    def finish_pass(self) -> Image | None:
        if (middles := self._counts.middles()) is None:
            return None
        lower, upper = middles
        if self._start is None:
            self._start, self._counts = lower << 8, DigitCounts(self._shape)
            # Where the upper middle has another high byte, it is the least value past the 256.
            self._straddling = np.flatnonzero(upper > lower)
            self._ends: Array = self._start.take(self._straddling) + np.uint16(256)
            self._above: Array = np.full_like(self._ends, 65535)
            return None
        upper.put(self._straddling, self._above + np.uint16(256))
        return self._start + lower + ((upper - lower) >> 1)
