"""The selection's kernel. `docs/architecture.md` says why it has this form."""

import numpy as np
from numba import njit

from labgen_ray.core.arrays import Array
from labgen_ray.selection.window import accumulate_row, slide_columns
from labgen_ray.simd.addresses import prefetch, values_at
from labgen_ray.simd.compiling import kernel
from labgen_ray.simd.lanes import LANES, any_lane, load, load_pixels, store, where

BLOCK_BYTES = 3 * LANES
"""Of a frame."""


@kernel()
def insert_batch(
    sums: Array,
    colours: Array,
    filled: int,
    frames: Array,
    scores: Array,
    blank: Array,
    halo_above: int,
    score_rows: int,
    radius: int,
) -> None:
    """`frames` and `scores` hold addresses, and `blank` is a row of zero scores."""
    height, blocks, s, _ = sums.shape
    count, width = len(frames), max(len(blank), LANES)
    columns = np.zeros((count, -(-(width + radius) // LANES) * LANES), sums.dtype)
    totals = np.zeros(columns.shape[1] + radius + 1, sums.dtype)
    # Per block of a row, the frames that may enter it, and their sums. An empty block follows the last.
    lengths, times = np.zeros(blocks + 1, np.intp), np.empty((blocks + 1, count), np.intp)
    new_sums, worst = np.empty((blocks, count, LANES), sums.dtype), np.empty((blocks, LANES), sums.dtype)
    for t in range(count):
        for row in range(halo_above + radius):
            slide_columns(columns[t], scores[t], score_rows, row, -1, blank)

    for y in range(height):
        lengths[:] = 0
        for block in range(blocks):
            store(worst, block * LANES, load(sums, ((y * blocks + block + 1) * s - 1) * LANES))
        for t in range(count):
            centre = halo_above + y
            slide_columns(columns[t], scores[t], score_rows, centre + radius, centre - radius - 1, blank)
            accumulate_row(columns[t], totals, radius)
            for block in range(blocks):
                x, length = _left_edge(block, width), lengths[block]
                new_sum = load(totals, x + 2 * radius + 1) - load(totals, x)
                store(new_sums, (block * count + length) * LANES, new_sum)
                times[block, length] = t
                lengths[block] = length + (any_lane(new_sum <= load(worst, block * LANES)) | (filled < s))

        for block in range(blocks):
            first = (y * blocks + block) * s * LANES
            here, ahead = (
                3 * (y * width + _left_edge(block, width)),
                3 * (y * width + _left_edge(block + 1, width)),
            )
            for entry in range(lengths[block + 1]):
                prefetch(frames[times[block + 1, entry]] + ahead, BLOCK_BYTES)
            # The next block's slots come in a few at a time, while this block is worked on.
            share = -(-s // max(1, lengths[block])) * LANES if lengths[block + 1] else 0
            for entry in range(lengths[block]):
                _prefetch_items(sums, first + s * LANES + entry * share, share)
                _prefetch_items(colours, first + s * LANES + entry * share, share)
                t, new_sum = times[block, entry], load(new_sums, (block * count + entry) * LANES)
                last = first + min(filled + t, s - 1) * LANES
                if filled + t < s:
                    store(sums, last, new_sum)  # a free slot takes anything
                if any_lane(new_sum <= load(sums, last)):
                    new_colour = load_pixels(values_at(frames[t] + here, BLOCK_BYTES, np.uint8), 0)
                    _insert(sums, colours, first, last, new_sum, new_colour)


@njit(inline="always")
def _left_edge(block: int, width: int) -> int:
    """The last block overlaps the one before it."""
    return min(block * LANES, width - LANES)


@njit(inline="always")
def _prefetch_items(array: Array, start: int, count: int) -> None:
    prefetch(np.intp(array.ctypes.data) + start * array.itemsize, count * array.itemsize)


@njit(inline="always")
def _insert(sums: Array, colours: Array, first: int, slot: int, new_sum: Array, new_colour: Array) -> None:
    """Walk from `slot` towards the best one, moving worse samples back, until every lane has its place."""
    held_sum = load(sums, slot)
    held_colour = where(new_sum <= held_sum, new_colour, load(colours, slot))
    held_sum = min(new_sum, held_sum)
    while slot > first:
        better_sum = load(sums, slot - LANES)
        displaced = new_sum <= better_sum
        if not any_lane(displaced):
            break
        better_colour = load(colours, slot - LANES)
        store(sums, slot, max(better_sum, held_sum))
        store(colours, slot, where(displaced, better_colour, held_colour))
        held_sum, held_colour = min(new_sum, better_sum), where(displaced, new_colour, better_colour)
        slot -= LANES
    store(sums, slot, held_sum)
    store(colours, slot, held_colour)
