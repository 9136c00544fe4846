"""For every selection up to a size, the pixels of each video that all of its algorithms call foreground.

A selection's 2 ** n pattern counts follow from the rows of its subsets, by Möbius inversion.
"""

import math
from collections.abc import Sequence

import numpy as np

from labgen_ray.combination.counts import PatternCounts
from labgen_ray.core.arrays import Array
from labgen_ray.simd.compiling import kernel
from labgen_ray.simd.lanes import LANES


def count_selections(algorithms: int, max_size: int) -> int:
    """With the empty one."""
    return sum(math.comb(algorithms, size) for size in range(max_size + 1))


def cell_type(most_pixels: int) -> np.dtype[np.unsignedinteger]:
    return np.dtype(np.uint32 if most_pixels < 2**32 else np.uint64)


class AgreementTable:
    def __init__(self, algorithms: int, max_size: int, videos: int, most_pixels: int) -> None:
        self.algorithms, self.videos = algorithms, videos
        self.steps = np.array(
            [
                [math.comb(a, n + 1) + math.comb(algorithms, n) for n in range(max_size)]
                for a in range(algorithms)
            ]
        )
        """Adding algorithm a to n earlier ones moves down by [a, n] rows: by size, then in colex order."""
        # The kernel reads whole vectors, so the last row needs something after it.
        cells = count_selections(algorithms, max_size) * 2 * videos
        self.cells = np.zeros(cells + LANES, cell_type(most_pixels))
        self._rows = self.cells[:cells].reshape(-1, 2, videos)

    def fill(self, video: int, counts: PatternCounts) -> None:
        """Threads can fill different videos at once."""
        first_on_top = counts.of(range(self.algorithms - 1, -1, -1))
        lists = np.empty((self.steps.shape[1], len(first_on_top.patterns), 3), np.int64)
        lists[0] = np.column_stack([first_on_top.patterns.astype(np.int64), first_on_top.pixels])
        # Its rows are written all over, which is much faster while they lie close together.
        rows = np.zeros(self._rows.shape[:2], self.cells.dtype)
        rows[0] = first_on_top.pixels.sum(axis=0)
        _fill(rows, lists, self.steps, *np.zeros((4, len(lists)), np.int64))
        self._rows[..., video] = rows

    def pixels(self, selection: Sequence[int]) -> Array:
        """(patterns, 2, videos) counts for these distinct algorithms, in any order."""
        rows, sizes, patterns = np.zeros((3, 1), int)
        for bit in np.argsort(selection):
            rows = np.r_[rows, rows + self.steps[selection[bit], sizes]]
            sizes, patterns = np.r_[sizes, sizes + 1], np.r_[patterns, patterns | 1 << bit]
        pixels = self._rows[rows[np.argsort(patterns)]].astype(np.int64)
        for bit in range(len(selection)):
            halves = pixels.reshape(-1, 2, 1 << bit, 2, self.videos)
            halves[:, 0] -= halves[:, 1]
        return pixels


@kernel()
def _fill(
    rows: Array, lists: Array, steps: Array, start: Array, stop: Array, following: Array, row: Array
) -> None:
    """Depth first over the selections, each with a sorted list of the pixels on which it agrees.

    The top bit's algorithm is either added, which keeps the list's upper part, or passed over, which merges
    both parts. So lists shrink quickly, and nothing is ever as large as 2 ** algorithms.
    """
    algorithms, max_size = steps.shape
    size, stop[0] = 0, lists.shape[1]
    while size >= 0:
        algorithm = following[size]
        if size == max_size - 1:  # the largest selections need no lists
            for last in range(algorithm, algorithms):
                background = foreground = 0
                for entry in range(np.uintp(start[size]), np.uintp(stop[size])):
                    agrees = -(lists[size, entry, 0] >> algorithms - 1 - last & 1)
                    background += lists[size, entry, 1] & agrees
                    foreground += lists[size, entry, 2] & agrees
                rows[row[size] + steps[last, size], 0] = background
                rows[row[size] + steps[last, size], 1] = foreground
        if size == max_size - 1 or algorithm == algorithms:
            size -= 1
            continue
        following[size] += 1
        bit, split, end = 1 << (algorithms - 1 - algorithm), stop[size], stop[size]
        while split > start[size] and lists[size, split - 1, 0] >= bit:
            split -= 1
        if split == end:
            continue

        child, background, foreground = size + 1, 0, 0
        for index in range(end - split):
            lists[child, index, 0] = lists[size, split + index, 0] - bit
            lists[child, index, 1] = lists[size, split + index, 1]
            lists[child, index, 2] = lists[size, split + index, 2]
            background += lists[child, index, 1]
            foreground += lists[child, index, 2]
        row[child] = row[size] + steps[algorithm, size]
        rows[row[child], 0], rows[row[child], 1] = background, foreground

        # From the back, so that it can be done in place.
        lower, upper, merged = split - 1, end - split - 1, end
        while lower >= start[size] or upper >= 0:
            low = lists[size, lower, 0] if lower >= start[size] else -1
            high = lists[child, upper, 0] if upper >= 0 else -1
            from_lower, from_upper = low >= high, high >= low
            merged -= 1
            for column in (1, 2):
                lists[size, merged, column] = (
                    from_lower * lists[size, lower, column] + from_upper * lists[child, upper, column]
                )
            lists[size, merged, 0] = max(low, high)
            lower, upper = lower - from_lower, upper - from_upper
        start[size], start[child], stop[child], following[child] = merged, 0, end - split, algorithm + 1
        size = child
