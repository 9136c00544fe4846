"""What tells the objects of one video apart, learnt from that video.

Two glimpses of one piece show the same object, and glimpses of two pieces at the same time show different
ones. Linear discriminant analysis of those finds the measures that matter, and how much they do.
"""

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.tracking.bodies import axes_of
from labgen_ray.tracking.pieces import Pieces

GLIMPSE, MOST_PAIRS, LEAST_PAIRS = 4, 4000, 20
"""The rows in a glimpse, and the pairs of them that are learnt from."""
MEMORY = 60
"""The rows on either side of a join whose looks count."""
SHRINKAGE = 0.1
"""Towards measures that are independent, since a short video has few examples."""
SUREST = 6
"""Log-odds. Light and pose can change anyone's looks."""
TAILS = 4
"""The degrees of freedom of Student's distribution."""
TELLING = 1.5
"""How many times more a measure must vary between objects than in one."""


class Looks:
    def __init__(self, pieces: Pieces) -> None:
        self._pieces, self.lengths = pieces, pieces.lengths
        same, different = self._examples()
        count = same.shape[1]
        self._axes, self._ratios = np.zeros((count, 0)), np.zeros(0)
        if min(len(same), len(different)) >= LEAST_PAIRS:
            within = same.T @ same / len(same)
            within += np.diag(SHRINKAGE * np.diag(within) + 1e-4)
            whitening = np.linalg.inv(np.linalg.cholesky(within)).T
            ratios, axes = np.linalg.eigh(
                whitening.T @ (different.T @ different / len(different)) @ whitening
            )
            self._axes, self._ratios = (whitening @ axes)[:, ratios > TELLING], ratios[ratios > TELLING]
        counts = self.lengths.clip(max=MEMORY)
        self.heads = self._means(pieces.first, counts) @ self._axes
        self.ends = self._means(pieces.last + 1 - counts, counts) @ self._axes

    def along(self, order: Array, neighbours: Array, trusts: Array, own: Array) -> tuple[Array, Array]:
        """Each piece's looks and their rows, filled up from its neighbour, which comes earlier in `order`."""
        looks, counts = own.copy(), self.lengths.clip(max=MEMORY).astype(float)
        for piece in order[(neighbours[order] >= 0) & (counts[order] < MEMORY)].tolist():
            more = trusts[piece] * min(MEMORY - counts[piece], counts[other := neighbours[piece]])
            counts[piece] += more
            looks[piece] += (looks[other] - looks[piece]) * more / counts[piece]
        return looks, counts

    def costs(self, differences: Array, counts: Array) -> Array:
        """The log-odds against their being one object. `counts` are the rows of the lesser side."""
        noise = 1 + GLIMPSE / 2 / counts[:, None]
        squares, ratios = differences**2 / noise, 1 + (self._ratios - 1) / noise
        odds = (TAILS + 1) / 2 * (np.log1p(squares / TAILS) - np.log1p(squares / ratios / TAILS)) - np.log(
            ratios
        ) / 2
        return SUREST * np.tanh(odds.sum(axis=1) / SUREST)

    def _examples(self) -> tuple[Array, Array]:
        """Differences between glimpses of one object, and of two."""
        pieces, random = self._pieces, np.random.default_rng(0)
        weights = np.sqrt((self.lengths - 2 * GLIMPSE).clip(min=0))
        count = min(MOST_PAIRS, int(self.lengths[weights > 0].sum()))
        own = random.choice(len(pieces), count, p=weights / weights.sum()) if count else np.zeros(0, int)
        lags = random.integers(
            self.lengths[own].clip(max=2 * MEMORY) // 2, self.lengths[own].clip(max=2 * MEMORY) - GLIMPSE + 1
        )
        starts = pieces.first[own] + random.integers(0, self.lengths[own] - GLIMPSE - lags + 1)
        early, late = (self._means(one, np.full(count, GLIMPSE)) for one in (starts, starts + lags))
        order = np.lexsort((pieces.frames[starts], pieces.rows["arena"][starts]))
        one, other = (
            np.concatenate(some) for some in zip(*((order[k:], order[:-k]) for k in (1, 7, 29)), strict=True)
        )
        begin, end = pieces.frames[pieces.first[own]], pieces.frames[pieces.last[own]]
        is_another = (own[one] != own[other]) & (begin[one] <= end[other]) & (begin[other] <= end[one])
        return late - early, (early[one] - late[other])[is_another]

    def _means(self, starts: Array, counts: Array, *, samples: int = 12) -> Array:
        """Of the measures of so many rows from each start."""
        total = np.zeros(())
        for share in (np.arange(samples) + 0.5) / samples:
            rows = self._pieces.rows[starts + (share * counts).astype(int)]
            sizes = np.column_stack([rows["bulk"], *axes_of(rows["spread"])[:2]])
            colours = rows["colours"].reshape(len(rows), rows.dtype["colours"].itemsize) + 24.0
            total = total + np.log(np.hstack([sizes, colours]))
        return total / samples
