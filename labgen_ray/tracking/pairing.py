"""Which things may belong together, and the cheapest choice among those. Both take about linear time."""

import lap
import numpy as np

from labgen_ray.core.arrays import Array

STEPS = 4096
"""Per unit of cost. The solver gets whole numbers, since rounding errors can keep it from ending."""
SOLVERS_LARGEST = 2**19
"""It takes a million for infinity."""


def spans(starts: Array, stops: Array) -> tuple[Array, Array]:
    """All members of these ranges, each after the index of its range."""
    lengths = np.maximum(stops - starts, 0)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) + (starts - lengths.cumsum() + lengths)[owners]


def near_pairs(places: Array, reaches: Array, others: Array) -> tuple[Array, Array]:
    """Indices of each of the (n, 2) `places`, and of the `others` that are within its reach in x and in y."""
    if len(places) * len(others) < 1000:
        mine, theirs = np.nonzero(np.abs(places[:, None] - others).max(axis=2) <= reaches[:, None])
        return mine, theirs
    band, corner = max(1, float(np.median(reaches))), others.min(axis=0)
    places, others = places - corner, others - corner
    width, last = others[:, 0].max() + 1, others[:, 1].max() // band
    order = np.argsort(keys := others[:, 1] // band * width + others[:, 0])
    lowest, highest = (((places[:, 1] + way * reaches) // band).clip(0, last).astype(int) for way in (-1, 1))
    owners, bands = spans(lowest, highest + 1)
    left, right = (
        (places[:, 0] + way * reaches).clip(0, width - 1)[owners] + bands * width for way in (-1, 1)
    )
    which, found = spans(
        np.searchsorted(keys[order], left - 0.25), np.searchsorted(keys[order], right + 0.25)
    )
    mine, theirs = owners[which], order[found]
    is_near = np.abs(places[mine] - others[theirs]).max(axis=1) <= reaches[mine]
    return mine[is_near], theirs[is_near]


def cheapest_permutation(rows: Array, columns: Array, costs: Array, size: int) -> Array:
    """Each row's column. The pairs are distinct, and must allow some permutation."""
    order = np.lexsort((columns, rows))
    costs = np.round(STEPS * (costs - costs.min()))
    # The scale is a power of two, so the sums stay exact.
    costs /= 2.0 ** max(0, np.ceil(np.log2((costs.max() + 1) * size / SOLVERS_LARGEST)))
    starts = np.searchsorted(rows[order], np.arange(size + 1))
    return lap.lapmod(size, costs[order], starts, columns[order], return_cost=False)[0]


def cheapest_pairs(rows: Array, columns: Array, costs: Array) -> Array:
    """Indices of the pairs to take, with no row or column twice. Each gains what it costs less than 1."""
    kept = np.flatnonzero(costs < 1)
    rows, columns = rows[kept], columns[kept]
    is_rivalled = (np.bincount(rows)[rows] > 1) | (np.bincount(columns)[columns] > 1)
    if not is_rivalled.any():
        return kept
    height, width = rows.max() + 1, columns.max() + 1
    down, across = np.arange(height), np.arange(width)
    chosen = cheapest_permutation(
        np.concatenate([rows, down, height + across, height + columns]),
        np.concatenate([columns, width + down, across, width + rows]),
        np.concatenate([costs[kept], np.full(height + width, 0.5), np.zeros(len(kept))]),
        height + width,
    )
    return kept[chosen[rows] == columns]
