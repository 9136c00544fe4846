"""Step 3 of LaBGen-P: per pixel, keep the S samples with the smallest window sums (equation 5)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from labgen_ray.core.arrays import EIGHT_BITS, Array, Image, Pixel, Plane, aligned_zeros
from labgen_ray.selection.insertion import insert_batch
from labgen_ray.selection.median import median_of_slots
from labgen_ray.selection.strips import Strip
from labgen_ray.selection.window import sum_type
from labgen_ray.simd.addresses import addresses_of
from labgen_ray.simd.lanes import LANES, word_size

SURE_SLOTS = 128
"""Up to this S, the memory does not depend on a header's word."""


@dataclass(frozen=True)
class SelectionRecipe:
    """Steps 2 to 4 on any strip of the picture."""

    s: int
    halo: int
    """The window's radius."""
    max_score: int
    expected_frames: int | None = field(default=None, kw_only=True)
    pixel: Pixel = field(default=EIGHT_BITS, kw_only=True)
    passes = 1

    @property
    def slots(self) -> int:
        """To start with. More are added if more frames come."""
        return self.s if self.expected_frames is None else min(self.s, max(SURE_SLOTS, self.expected_frames))

    @property
    def bytes_per_slot(self) -> int:
        return word_size(self.pixel.size) + np.dtype(sum_type(self.halo, self.max_score)).itemsize

    @property
    def bytes_per_pixel(self) -> int:
        return (self.slots + 1) * self.bytes_per_slot

    def build(self, strip: Strip) -> Selection:
        return Selection(self, strip)


class Selection:
    """The selected samples of one strip, as [row][block][slot][lane]. A colour's lane is a word of bytes.

    Each block has an order of its slots, in which every lane's samples go by sum, and then newest first.
    """

    def __init__(self, recipe: SelectionRecipe, strip: Strip) -> None:
        self._recipe, self._strip = recipe, strip
        slots = (strip.height, -(-strip.width // LANES), recipe.slots, LANES)
        self._sums = aligned_zeros(slots, sum_type(recipe.halo, recipe.max_score))
        self._colours = aligned_zeros((*slots[:3], LANES * word_size(recipe.pixel.size)), np.uint8)
        self._order = _in_order(slots[:3])
        self._worst = np.full((*slots[:2], LANES), np.iinfo(self._sums.dtype).max, self._sums.dtype)
        self.filled = 0

    def add(self, frames: Sequence[Image], scores: Sequence[Plane]) -> None:
        """Take a batch: the strip's pixels, and uint8 or uint16 scores of the strip and its halo."""
        recipe, strip = self._recipe, self._strip
        # The kernel checks no bounds, and an oversized score would wrap its sums.
        if len(scores) != len(frames):
            raise ValueError(f"{len(scores)} planes of scores for {len(frames)} frames")
        blank = np.zeros(max(LANES, strip.width), scores[0].dtype)
        if np.iinfo(blank.dtype).max > recipe.max_score and max(map(np.max, scores)) > recipe.max_score:
            raise ValueError(f"a motion score is above {recipe.max_score}")
        if (needed := min(recipe.s, self.filled + len(frames))) > self._sums.shape[2]:
            slots = min(recipe.s, 2 * needed)
            self._put_in_order()
            self._sums, self._colours = _grown(self._sums, slots), _grown(self._colours, slots)
            self._order = _in_order(self._sums.shape[:3])
        if (padding := max(0, LANES - strip.width)) > 0:
            frames = [np.pad(frame, [(0, 0), (0, padding), (0, 0)][: frame.ndim]) for frame in frames]
            scores = [np.pad(plane, [(0, 0), (0, padding)]) for plane in scores]
        with (
            addresses_of(
                frames, (strip.height, len(blank), *recipe.pixel.channels), recipe.pixel.dtype
            ) as pixels,
            addresses_of(scores, (strip.height_with_halo, len(blank)), blank.dtype) as planes,
        ):
            state = (part.ravel() for part in (self._sums, self._colours, self._order, self._worst))
            rows = strip.top - strip.halo_top, strip.height_with_halo, recipe.halo
            batch = pixels, (0,) * recipe.pixel.size, planes, blank
            insert_batch(*state, self._sums.shape[2], self.filled, *batch, *rows, *self._scratch(len(frames)))
        self.filled = min(recipe.s, self.filled + len(frames))

    def emptied(self) -> Selection:
        """A new one like it."""
        return Selection(self._recipe, self._strip)

    def median(self, s: int) -> Image:
        """The background for any S up to the recipe's: a smaller selection is a prefix of this one."""
        if s < self.filled:
            self._put_in_order()
        return self._to_picture(
            median_of_slots(self._colours.view(self._recipe.pixel.dtype), min(s, self.filled))
        )

    def finish_pass(self) -> Image:
        return self.median(self._recipe.s)

    def _scratch(self, frames: int) -> tuple[Array, Array, Array]:
        blocks, margins = self._sums.shape[1], 2 * (self._recipe.halo // LANES + 1)
        totals = aligned_zeros((frames * (blocks + margins) * LANES,), self._sums.dtype.type)
        return totals, np.zeros(blocks + 1, np.intp), np.zeros((blocks + 1) * frames, np.intp)

    def _put_in_order(self) -> None:
        """Move the slots to their ranks, a row at a time to need no more memory."""
        blocks = np.arange(self._order.shape[1])[:, None]
        for state in self._sums, self._colours:
            for row, order in zip(state, self._order, strict=True):
                row[:] = row[blocks, order]
        self._order = _in_order(self._order.shape)

    def _to_picture(self, blocks: Array) -> Array:
        """[row][block][lane × channel] as an image, without the padding and the last block's overlap."""
        width = self._strip.width
        pixels = blocks.reshape(len(blocks), blocks.shape[1] * LANES, -1)
        if width > LANES:
            pixels[:, width - LANES : width] = pixels[:, -LANES:]
        return pixels[:, :width, :3] if self._recipe.pixel.channels else pixels[:, :width, 0]


def _grown(state: Array, slots: int) -> Array:
    larger = aligned_zeros((*state.shape[:2], slots, state.shape[3]), state.dtype.type)
    larger[:, :, : state.shape[2]] = state
    return larger


def _in_order(shape: tuple[int, ...]) -> Array:
    return np.tile(np.arange(shape[2], dtype=np.uint16), (*shape[:2], 1))
