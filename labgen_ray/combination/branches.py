"""Cut a search into batches of a few seconds each, the same on any cluster."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

BATCH_PATTERNS = 1 << 24


@dataclass(frozen=True)
class Branch:
    """A selection, and those of up to `max_size` that add later algorithms to it."""

    prefix: tuple[int, ...]
    max_size: int

    def patterns(self, algorithms: int) -> int:
        """The work in it."""
        later, size = algorithms - 1 - self.prefix[-1], len(self.prefix)
        return sum(math.comb(later, more) << (size + more) for more in range(self.max_size - size + 1))

    def split(self, algorithms: int, limit: int) -> Iterator[Branch]:
        if self.patterns(algorithms) <= limit or len(self.prefix) == self.max_size:
            yield self
            return
        yield Branch(self.prefix, len(self.prefix))
        for algorithm in range(self.prefix[-1] + 1, algorithms):
            yield from Branch((*self.prefix, algorithm), self.max_size).split(algorithms, limit)


def in_batches(roots: Iterable[Branch], algorithms: int) -> list[list[Branch]]:
    batches: list[list[Branch]] = []
    load = BATCH_PATTERNS
    for root in roots:
        for branch in root.split(algorithms, BATCH_PATTERNS):
            if load + branch.patterns(algorithms) > BATCH_PATTERNS:
                batches.append([])
                load = 0
            batches[-1].append(branch)
            load += branch.patterns(algorithms)
    return batches
