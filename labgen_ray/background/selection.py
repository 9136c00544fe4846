"""Step 3 of LaBGen-P: per pixel, keep the S samples with the smallest window sums (equation 5).

The state is [row][block][slot][lane], each pixel's slots sorted by sum, then newest first. Window sums
vary slowly across the picture, so a block's pixels mostly agree on a frame: one comparison turns it away,
or one short vector insertion takes it. A whole batch goes into a block while the block is in cache.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from labgen_ray.arrays import Array, Image, Plane, read_only
from labgen_ray.background.median import median_of_slots
from labgen_ray.background.tiles import Strip
from labgen_ray.background.window import accumulate_row, slide_columns, sum_type
from labgen_ray.lanes import LANES, any_lane, load, load_pixels, store, where


@dataclass(frozen=True)
class SelectionRecipe:
    """Steps 2 to 4 on any strip of the picture."""

    s: int
    halo: int
    """The window's radius."""
    max_score: int
    passes = 1

    @property
    def bytes_per_pixel(self) -> int:
        return self.s * (4 + np.dtype(sum_type(self.halo, self.max_score)).itemsize)

    def build(self, strip: Strip) -> "Selection":
        return Selection(self, strip)


class Selection:
    """The selected samples of one strip."""

    def __init__(self, recipe: SelectionRecipe, strip: Strip) -> None:
        self._recipe, self._strip = recipe, strip
        slots = (strip.height, -(-strip.width // LANES), recipe.s, LANES)
        self._sums = _aligned_empty(slots, sum_type(recipe.halo, recipe.max_score))
        self._colours = _aligned_empty(slots, np.uint32)
        self.filled = 0

    def add(self, frames: Image, scores: Plane | None) -> None:
        """Take a batch: the strip's pixels, and unsigned integer scores of the strip and its halo."""
        recipe, strip = self._recipe, self._strip
        # The kernel checks no bounds, and an oversized score would wrap its sums.
        if frames.dtype != np.uint8 or frames.shape[1:] != (strip.height, strip.width, 3):
            raise ValueError(f"{frames.dtype} frames of shape {frames.shape} do not fit {strip}")
        if scores is None or scores.shape != (len(frames), strip.height_with_halo, strip.width):
            raise ValueError(f"the scores do not fit {strip}")
        if np.iinfo(scores.dtype).max > recipe.max_score and scores.max() > recipe.max_score:
            raise ValueError(f"a motion score is above {recipe.max_score}")
        if strip.width < LANES:
            frames = np.pad(frames, [(0, 0), (0, 0), (0, LANES - strip.width), (0, 0)])
        _select(
            self._sums,
            self._colours,
            self.filled,
            read_only(frames),
            read_only(scores),
            strip.top - strip.halo_top,
            recipe.halo,
        )
        self.filled = min(recipe.s, self.filled + len(frames))

    def emptied(self) -> "Selection":
        """A new one like it."""
        return Selection(self._recipe, self._strip)

    def median(self, s: int) -> Image:
        """The background for any S up to the recipe's: a smaller selection is a prefix of this one."""
        return self._to_picture(median_of_slots(self._colours.view(np.uint8), min(s, self.filled)))[..., :3]

    def finish_pass(self) -> Image:
        return self.median(self._recipe.s)

    def _to_picture(self, blocks: Array) -> Array:
        """[row][block][lane × channel] as [row][x][channel], undoing the last block's overlap."""
        width = self._strip.width
        pixels = blocks.reshape(len(blocks), blocks.shape[1] * LANES, -1)
        if width > LANES:
            pixels[:, width - LANES : width] = pixels[:, -LANES:]
        return pixels[:, :width]


def _aligned_empty(shape: tuple[int, ...], dtype: type[np.generic]) -> Array:
    """NumPy aligns to 16 bytes, which would split every vector over two cache lines."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


@njit(nogil=True, cache=True)
def _select(
    sums: Array, colours: Array, filled: int, frames: Image, scores: Plane, halo_above: int, radius: int
) -> None:
    count, height, width, _ = frames.shape
    blocks, s = sums.shape[1:3]
    padded = -(-(width + radius) // LANES) * LANES
    columns = np.zeros((count, padded), sums.dtype)
    totals = np.zeros((count, padded + radius + 1), sums.dtype)
    for t in range(count):
        for row in range(halo_above + radius):
            slide_columns(columns[t], scores[t], row, -1)

    for y in range(height):
        for t in range(count):
            centre = halo_above + y
            slide_columns(columns[t], scores[t], centre + radius, centre - radius - 1)
            accumulate_row(columns[t], totals[t], radius)

        for block in range(blocks):
            x = min(block * LANES, width - LANES)  # the last block overlaps the one before it
            first = (y * blocks + block) * s * LANES
            for t in range(count):
                left = t * totals.shape[1] + x
                new_sum = load(totals, left + 2 * radius + 1) - load(totals, left)
                slot = first + min(filled + t, s - 1) * LANES
                if filled + t < s:
                    store(sums, slot, new_sum)  # a free slot takes anything
                held_sum = load(sums, slot)
                displaced = new_sum <= held_sum
                if not any_lane(displaced):
                    continue

                # Walk towards the best slot, moving worse samples back, until every lane has its place.
                new_colour = load_pixels(frames, 3 * ((t * height + y) * width + x))
                held_colour = load(colours, slot)
                while True:
                    held_sum = where(displaced, new_sum, held_sum)
                    held_colour = where(displaced, new_colour, held_colour)
                    if slot == first:
                        break
                    better_sum = load(sums, slot - LANES)
                    displaced = new_sum <= better_sum
                    if not any_lane(displaced):
                        break
                    better_colour = load(colours, slot - LANES)
                    store(sums, slot, where(displaced, better_sum, held_sum))
                    store(colours, slot, where(displaced, better_colour, held_colour))
                    held_sum, held_colour = better_sum, better_colour
                    slot -= LANES
                store(sums, slot, held_sum)
                store(colours, slot, held_colour)
