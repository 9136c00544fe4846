"""What one machine holds during a sweep. Its threads share it, and no call depends on an earlier one."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from labgen_ray.combination.branches import Branch
from labgen_ray.combination.counts import PatternCounts
from labgen_ray.combination.roc import zonotope_edge
from labgen_ray.combination.scoring import CountedVideo, Scoring
from labgen_ray.combination.search import Findings, lanes_for, search
from labgen_ray.combination.table import AgreementTable, cell_type, count_selections
from labgen_ray.core.arrays import Array
from labgen_ray.errors import SettingsError

OTHER_BYTES = 500e6
"""For the interpreter, the counts that are being read and the hulls."""


@dataclass(frozen=True)
class Evidence:
    """The counts that a sweep searches."""

    algorithms: tuple[str, ...]
    videos: tuple[CountedVideo, ...]
    load: Callable[[int], PatternCounts]
    """A video's counts, with a bit for each of `algorithms`."""
    digest: str
    """Changes whenever the counts do."""

    @property
    def most_pixels(self) -> int:
        return max(sum(video.totals) for video in self.videos)


def check_memory(
    available: float, *, algorithms: int, max_size: int, videos: int, threads: int, most_pixels: int = 0
) -> None:
    def needed(size: int) -> float:
        cells = 2 * (videos + threads) * count_selections(algorithms, size) + threads * lanes_for(videos) * (
            4 << size
        )
        return cells * cell_type(most_pixels).itemsize + OTHER_BYTES

    if needed(max_size) > available:
        fitting = [size for size in range(1, max_size) if needed(size) <= available]
        raise SettingsError(
            f"{count_selections(algorithms, max_size) - 1:,} selections of up to {max_size} of {algorithms} "
            f"algorithms on {videos} videos need {needed(max_size) / 1e9:,.1f} GB on one machine, but "
            f"{available / 1e9:,.1f} GB is available. "
            + (f"Lower max_size to {fitting[-1]}, or name" if fitting else "Free some memory, or name")
            + " fewer algorithms=[...] or dataset.include=[...]"
        )


class Searcher:
    def __init__(self, evidence: Evidence, max_size: int, threads: int = 1) -> None:
        self._evidence = evidence
        self._table = AgreementTable(
            len(evidence.algorithms), max_size, len(evidence.videos), evidence.most_pixels
        )
        with ThreadPoolExecutor(threads) as pool:
            list(
                pool.map(
                    lambda video: self._table.fill(video, evidence.load(video)), range(len(evidence.videos))
                )
            )

    def search(self, scoring: Scoring, branches: Sequence[Branch], top: int) -> Findings:
        return search(self._table, scoring, branches, top)

    def pixels(self, selection: Sequence[int]) -> Array:
        return self._table.pixels(selection)

    def zonotope(self, scoring: Scoring) -> Array:
        """The upper edge for all the algorithms together."""
        counts = map(self._evidence.load, range(len(self._evidence.videos)))
        vectors = (
            PatternCounts(video.patterns, video.pixels * step)
            for video, step in zip(counts, np.transpose(scoring.roc_steps()), strict=True)
        )
        return zonotope_edge(reduce(add, vectors).pixels)
