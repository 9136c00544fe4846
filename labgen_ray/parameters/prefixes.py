"""A selection finished as the squared errors of every S at once: each smaller S is a prefix of its slots."""

from dataclasses import dataclass

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.scoring.metrics import reversible_yuv
from labgen_ray.selection.samples import Selection, SelectionRecipe
from labgen_ray.selection.strips import Strip
from labgen_ray.simd.compiling import kernel
from labgen_ray.simd.lanes import LANES, load, store, where

SLOT = 4 * LANES
"""The bytes of one sample of a block's pixels."""


@dataclass(frozen=True)
class PrefixErrorsRecipe(SelectionRecipe):
    truths: Array
    """(truths, H, W, 3)."""

    def build(self, strip: Strip) -> PrefixErrors:
        return PrefixErrors(self, strip)


class PrefixErrors(Selection):
    def __init__(self, recipe: PrefixErrorsRecipe, strip: Strip) -> None:
        super().__init__(recipe, strip)
        self._truths = recipe.truths[:, strip.top : strip.bottom]

    def finish_pass(self) -> Array:
        """(1, S, truths, 3): the strip's squared errors in CQM's Y, U and V."""
        self._put_in_order()
        width, blocks = self._strip.width, self._colours.shape[1]
        lanes = np.arange(blocks * LANES)
        # The last block overlaps the one before it, or is padded: each column must count once.
        columns = np.where(
            lanes < (blocks - 1) * LANES, lanes, lanes - max(0, blocks * LANES - max(width, LANES))
        )
        counts = (columns < width) & ((lanes < (blocks - 1) * LANES) | (columns >= (blocks - 1) * LANES))
        truths = np.stack(reversible_yuv(self._truths[:, :, columns.clip(max=width - 1)]), axis=2)
        errors = _prefix_errors(
            self._colours, self.filled, np.ascontiguousarray(truths), counts.astype(np.int16)
        )
        return errors[None, np.arange(self._recipe.s).clip(max=self.filled - 1)]


@kernel(allocates=True)
def _prefix_errors(samples: Array, count: int, truths: Array, counts: Array) -> Array:
    rows, blocks, _, _ = samples.shape
    errors = np.zeros((count, len(truths), 3), np.int64)
    ordered = np.empty((count // 2 + 2) * SLOT, np.uint8)
    lower, upper = np.empty((count, blocks * SLOT), np.uint8), np.empty((count, blocks * SLOT), np.uint8)
    for row in range(rows):
        for block in range(blocks):
            _running_middles(samples[row, block, :count], ordered, lower, upper, block * SLOT)
        for size in range(count):
            for truth in range(len(truths)):
                _add_errors(
                    lower[size].view(np.uint32),
                    upper[size].view(np.uint32),
                    truths[truth, row],
                    counts,
                    errors[size, truth],
                )
    return errors


@kernel(allocates=True)
def _running_middles(slots: Array, ordered: Array, lower: Array, upper: Array, offset: int) -> None:
    """Insert the samples one by one into sorted order, whose upper half is never needed."""
    ordered[:SLOT], ordered[SLOT:] = 0, 255  # rank r is kept at r + 1, after a floor
    for index in range(len(slots)):
        for byte in range(0, SLOT, LANES):
            new, below = load(slots, index * SLOT + byte), load(ordered, byte)
            for rank in range(min(index, len(slots) // 2) + 1):
                place = (rank + 1) * SLOT + byte
                held, raised = load(ordered, place), where(below <= new, new, below)
                store(ordered, place, where(held <= raised, held, raised))
                below = held
            target = index * lower.shape[1] + offset + byte
            store(lower, target, load(ordered, (index // 2 + 1) * SLOT + byte))
            store(upper, target, load(ordered, ((index + 1) // 2 + 1) * SLOT + byte))


@kernel(allocates=True)
def _add_errors(lower: Array, upper: Array, truth: Array, counts: Array, errors: Array) -> None:
    luma = chroma_u = chroma_v = 0
    for x in range(len(counts)):
        # The floor of each byte's mean, in one word.
        pixel = np.int32((lower[x] & upper[x]) + ((lower[x] ^ upper[x]) >> 1 & 0x7F7F7F))
        red, green, blue = np.int32(pixel & 255), np.int32(pixel >> 8 & 255), np.int32(pixel >> 16 & 255)
        y = np.int32((np.int32(red + 2 * green + blue) >> 2) - truth[0, x]) * counts[x]
        u = np.int32(max(int(red - green), 0) - truth[1, x]) * counts[x]
        v = np.int32(max(int(blue - green), 0) - truth[2, x]) * counts[x]
        luma, chroma_u, chroma_v = (
            luma + int(np.int32(y * y)),
            chroma_u + int(np.int32(u * u)),
            chroma_v + int(np.int32(v * v)),
        )
    errors[0] += luma
    errors[1] += chroma_u
    errors[2] += chroma_v
