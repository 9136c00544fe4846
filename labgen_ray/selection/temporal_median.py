"""The exact temporal median of any number of frames, in bounded memory.

A first pass counts each byte's high four bits, which finds the group of 16 values that holds the median.
A second pass counts the low four bits within that group.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, aligned_zeros
from labgen_ray.core.frames import FrameSource, chunks
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.selection.digits import CHUNK, DIGITS, count_digits, digit_at_rank
from labgen_ray.selection.strips import Strip
from labgen_ray.selection.tiles import TilePool
from labgen_ray.simd.addresses import addresses_of

MAX_RECENT = 255


def temporal_median(frames: FrameSource, tiles: TilePool, *, progress: Progress = SILENT) -> Image:
    """Per pixel and channel, the median of all frames; of an even count, the floor of the middle mean."""
    return tiles.run(
        MedianRecipe(),
        lambda: ((frame, None) for frame in frames),
        frames.shape(),
        frames.estimate_length(),
        progress,
    )


@dataclass(frozen=True)
class MedianRecipe:
    passes = 2
    halo = 0
    bytes_per_pixel = 3 * (5 * DIGITS + 20)

    def build(self, strip: Strip) -> "DigitCounts":
        return DigitCounts(strip)


class DigitCounts:
    def __init__(self, strip: Strip) -> None:
        self._shape = (strip.height, strip.width, 3)
        self._size = strip.height * strip.width * 3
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
        for batch in chunks(frames, MAX_RECENT):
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
        return (
            ((start + lower + upper_value) >> 1).astype(np.uint8).ravel()[: self._size].reshape(self._shape)
        )
