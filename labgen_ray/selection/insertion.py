"""The selection's kernel. `docs/architecture.md` says why it has this form."""

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.selection.window import slide_totals, window_sum
from labgen_ray.simd.addresses import prefetch, prefetch_items, values_at
from labgen_ray.simd.compiling import inlined, kernel
from labgen_ray.simd.lanes import (
    LANES,
    any_above,
    any_at_most,
    load,
    load_pixels,
    load_words,
    store,
    store_words,
    where,
)

LEAP = 8
"""Ranks that are passed with one comparison."""


@kernel()
def insert_batch(
    sums: Array,
    colours: Array,
    order: Array,
    worst: Array,
    s: int,
    filled: int,
    frames: Array,
    pixel: tuple[int, ...],
    scores: Array,
    blank: Array,
    halo_above: int,
    score_rows: int,
    radius: int,
    totals: Array,
    lengths: Array,
    times: Array,
) -> None:
    """`frames` and `scores` hold addresses, `pixel` has an item per byte, and `blank` is a row of zeros.

    The last three start as zeros. Each frame has its `totals` of a row, with equal margins. Each block of the
    row, and an empty one after them, has a list of the frames that may enter it. The others are flat.
    """
    count, width, blocks = len(frames), len(blank), len(lengths) - 1
    stride, word = len(totals) // count, len(colours) // len(sums)
    margin = (stride - blocks * LANES) // 2
    for y in range(-halo_above - radius, len(worst) // (blocks * LANES)):
        shown = blocks * (y >= 0)
        for t in range(count):
            added = values_at(_row(scores[t], halo_above + y + radius, score_rows, blank), blank)
            removed = values_at(_row(scores[t], halo_above + y - radius - 1, score_rows, blank), blank)
            slide_totals(totals, t * stride + margin, added, removed, radius)
            for block in range(shown):
                new_sum = window_sum(totals, t * stride + margin + _left_edge(block, width), radius)
                length = lengths[block]
                times[np.uintp(block * count + length)] = t
                lengths[block] = length + any_at_most(new_sum, load(worst, (y * blocks + block) * LANES))

        for block in range(shown):
            x, first, length = _left_edge(block, width), (y * blocks + block) * s, lengths[block]
            lengths[block], ahead = 0, len(pixel) * (y * width + _left_edge(block + 1, width))
            prefetch_items(order, first + 2 * s, s)
            prefetch_items(worst, ((y + 1) * blocks + block) * LANES, LANES)
            for entry in range(lengths[block + 1]):
                prefetch(frames[times[(block + 1) * count + entry]] + ahead, len(pixel) * LANES)
            # The next block's slots come in a few at a time, while this block is worked on.
            share = (s + length - 1) // (length + (length == 0)) * LANES * (lengths[block + 1] > 0)
            for entry in range(length):
                prefetch_items(sums, (first + s) * LANES + entry * share, share)
                prefetch_items(colours, ((first + s) * LANES + entry * share) * word, share * word)
                t = times[block * count + entry]
                new_sum, rank = window_sum(totals, t * stride + margin + x, radius), s - 1
                if filled + t < s:  # a free slot takes anything
                    rank = filled + t
                    store(sums, _slot(order, first, rank), new_sum)
                if any_at_most(new_sum, load(sums, _slot(order, first, rank))):
                    new_colour = load_pixels(frames[t] + len(pixel) * (y * width + x), pixel)
                    _insert(sums, colours, order, first, rank, new_sum, new_colour, pixel)
            # Until there are more frames than slots, slots may still be added.
            if length and filled + count > s:
                store(worst, (y * blocks + block) * LANES, load(sums, _slot(order, first, s - 1)))


@inlined
def _row(scores: int, row: int, rows: int, blank: Array) -> int:
    """Its address. The next is prefetched."""
    size = len(blank) * blank.itemsize
    prefetch(scores + (row + 1) * size, size)
    return scores + row * size if 0 <= row < rows else np.intp(blank.ctypes.data)  # type: ignore[return-value]


@inlined
def _left_edge(block: int, width: int) -> int:
    """The last block overlaps the one before it."""
    return block * LANES if (block + 1) * LANES < width else width - LANES


@inlined
def _slot(order: Array, first: int, rank: int) -> int:
    """Where a block's sample of this rank starts."""
    return (first + order[np.uintp(first + rank)]) * LANES


@inlined
def _insert(
    sums: Array,
    colours: Array,
    order: Array,
    first: int,
    rank: int,
    new_sum: Array,
    new_colour: Array,
    pixel: tuple[int, ...],
) -> None:
    """The slot at `rank` changes places with those that all lanes beat. From there on, samples move."""
    own, slot = order[np.uintp(first + rank)], _slot(order, first, rank)
    while rank >= LEAP and not any_above(new_sum, load(sums, _slot(order, first, rank - LEAP))):
        for step in range(LEAP):
            order[np.uintp(first + rank - step)] = order[np.uintp(first + rank - step - 1)]
        rank -= LEAP
    order[np.uintp(first + rank)] = own
    while True:
        held_colour = where(new_sum <= load(sums, slot), new_colour, load_words(colours, slot, pixel))
        held_sum = min(new_sum, load(sums, slot))
        rank -= 1
        if rank < 0:
            break
        better = _slot(order, first, rank)
        if not any_at_most(new_sum, load(sums, better)):
            break
        moved = where(new_sum <= load(sums, better), load_words(colours, better, pixel), held_colour)
        store_words(colours, slot, moved)
        store(sums, slot, max(load(sums, better), held_sum))
        slot = better
    store_words(colours, slot, held_colour)
    store(sums, slot, held_sum)
