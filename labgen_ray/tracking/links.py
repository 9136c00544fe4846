"""The ways in which one piece may go on as another, and how unlikely the motion makes each."""

from dataclasses import dataclass, fields

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.tracking.pairing import spans
from labgen_ray.tracking.pieces import GAP_SIZES, SPEED_FRAMES, Pieces, near_rows

LONGEST_GAP = 4.0
"""The seconds for which an object that is not counted may be hidden."""
GAP_COST, SWAP_SHARE = 2.0, 0.65
"""Of the follower's having lost one, and the weight of its steps while objects touch, which are estimates."""
FREEDOM = 6
"""The degrees of freedom of the distribution of misses."""
PER_SECOND, PER_GROWTH = 1.0, 1.0
"""Of not being seen, and per logarithm of a change in size."""


@dataclass(frozen=True)
class Links:
    """Costs are negative logarithms of likelihoods."""

    before: Array
    after: Array
    """Pieces."""
    leaves: Array
    arrives: Array
    """The last row that it takes from the first one's track, and the first that it takes from the other's."""
    costs: Array

    def __getitem__(self, which: Array) -> Links:
        return Links(*(getattr(self, one.name)[which] for one in fields(self)))


class Gait:
    """How well the objects of this video keep their speed, by the number of frames ahead."""

    def __init__(self, pieces: Pieces, *, samples: int = 5000, least_miss: float = 0.06) -> None:
        """
        samples: rows that are learnt from.
        least_miss: in an object's size.
        """
        self._pieces, rows = pieces, pieces.rows
        some = np.flatnonzero(~rows["is_touching"])
        some = some[:: len(some) // samples + 1]
        self._lags = 2 ** np.arange(10)
        self._carries, self._misses = np.ones(len(self._lags)), np.sqrt(self._lags) / 2
        for k, lag in enumerate(self._lags):
            own = some[some + lag < len(rows)]
            own = own[rows["track"][own] == rows["track"][own + lag]]
            if len(own) < 4 * SPEED_FRAMES:
                self._carries[k:], self._misses[k:] = (
                    self._carries[k - 1],
                    self._misses[max(0, k - 1)] * np.sqrt(2 * self._lags[k:] / lag),
                )
                break
            ways = (rows["place"][own + lag] - rows["place"][own]) / pieces.sizes[own, None]
            speeds = pieces.velocities(own, -1) / pieces.sizes[own, None]
            speeds /= (scale := np.hypot(*speeds.T)[:, None] + 0.01)  # so that a few jumps do not decide
            self._carries[k] = np.clip((ways / scale * speeds).sum() / ((speeds**2).sum() + 1e-9), 0, lag)
            self._misses[k] = least_miss + np.quantile(
                np.hypot(*(ways - self._carries[k] * speeds * scale).T), 0.5
            )
        self._misses = np.maximum.accumulate(self._misses)

    def costs(self, leaves: Array, arrives: Array) -> Array:
        """Of getting from these rows to those, seen from both sides. By Student's distribution."""
        pieces = self._pieces
        frames = pieces.frames[arrives] - pieces.frames[leaves]
        ways = pieces.rows["place"][arrives] - pieces.rows["place"][leaves]
        carry, miss = (np.interp(frames, self._lags, one) for one in (self._carries, self._misses))
        unit = miss * np.maximum(pieces.sizes[leaves], pieces.sizes[arrives])
        squares = (
            np.square(ways - carry[:, None] * pieces.velocities(rows, way)).sum(axis=1) / unit**2
            for rows, way in ((leaves, -1), (arrives, 1))
        )
        return 2 * np.log(miss / self._misses[0]) + sum(
            (FREEDOM + 2) / 4 * np.log1p(one / FREEDOM) for one in squares
        )


def possible_links(pieces: Pieces, count: int | None) -> Links:
    """For each two pieces, the cheapest way."""
    gait, times = Gait(pieces), pieces.times
    ways = [_as_followed(pieces), _swaps(pieces, gait), _gaps(pieces)]
    ways += [_jumps(pieces, count)] if count else []
    leaves, arrives, costs = map(np.concatenate, zip(*ways, strict=True))
    before, after = (
        pieces.piece_before(leaves),
        np.searchsorted(pieces.last, arrives).clip(max=len(pieces) - 1),
    )
    end, start = pieces.last[before], pieces.first[after]
    is_possible = (
        (pieces.earliest[after] <= arrives)
        & (arrives <= start)
        & (pieces.frames[leaves] < pieces.frames[arrives])
    )
    is_possible &= (end <= leaves) & (leaves <= pieces.latest[before])
    links = Links(before, after, leaves, arrives, costs)[is_possible]
    end, start, leaves, arrives = end[is_possible], start[is_possible], links.leaves, links.arrives
    unseen = times[pieces.frames[arrives] - 1] - times[pieces.frames[leaves]]
    direct, across = gait.costs(end, start), gait.costs(leaves, arrives)
    is_gap = np.isnan(links.costs) | (unseen > 0)
    growth = np.abs(np.log(pieces.rows["bulk"][end] / pieces.rows["bulk"][start]))
    links.costs[:] = PER_GROWTH * growth + np.where(
        is_gap,
        GAP_COST * np.isnan(links.costs)
        + PER_SECOND * unseen.clip(max=LONGEST_GAP)
        + np.maximum(across, direct),
        links.costs + direct,
    )
    links = links[np.lexsort((links.costs, links.after, links.before))]
    return links[np.diff(links.before * len(pieces) + links.after, prepend=-1) != 0]


type _Ways = tuple[Array, Array, Array]
"""The rows left, those arrived at, and the costs, which are NaN for a gap."""


def _as_followed(pieces: Pieces) -> _Ways:
    arrives = pieces.first[1:][np.diff(pieces.rows["track"][pieces.first]) == 0]
    return arrives - 1, arrives, np.zeros(len(arrives))


def _swaps(pieces: Pieces, gait: Gait) -> _Ways:
    """It costs more, the less the step to the other track fits the motion, than the follower's own step."""
    rows = pieces.rows
    touching = np.flatnonzero(rows["is_touching"] & (np.diff(rows["track"], prepend=-1) == 0))
    one, other = near_rows(rows, pieces.frames, touching, 1.5, touching)
    return one - 1, other, SWAP_SHARE * (gait.costs(one - 1, other) - gait.costs(one - 1, one)).clip(min=0)


def _gaps(pieces: Pieces) -> _Ways:
    times = pieces.times
    # The rows between two pieces are not for both: only a track's own ends are left or joined while touching.
    births = pieces.births
    leaves, arrives = (
        np.union1d(pieces.last, (births - 1) % len(pieces.rows)),
        np.union1d(pieces.first, births),
    )
    longest = max(LONGEST_GAP, 4 * pieces.interval)
    moments = (times[pieces.frames] // longest).astype(int)
    near = (near_rows(pieces.rows, moments, leaves, GAP_SIZES, arrives, later) for later in (0, 1))
    leaves, arrives = map(np.concatenate, zip(*near, strict=True))
    is_soon = times[pieces.frames[arrives]] - times[pieces.frames[leaves]] <= longest
    return leaves[is_soon], arrives[is_soon], np.full(is_soon.sum(), np.nan)


def _jumps(pieces: Pieces, count: int, *, most: int = 16) -> _Ways:
    """A counted animal can turn up anywhere in its arena: as one of the next few pieces of any length.

    most: pieces of each length.
    """
    clock = pieces.rows["arena"] * (pieces.frames.max() + 1) + pieces.frames
    leaves, arrives = [], []
    for length in (0, 10, 100, 1000):
        starts = pieces.first[pieces.last - pieces.first >= length]
        starts = starts[clock[starts].argsort()]
        soonest = np.searchsorted(clock[starts], clock[pieces.last], "right")
        own, later = spans(soonest, (soonest + min(most, 4 + 2 * count)).clip(max=len(starts)))
        leaves.append(pieces.last[own])
        arrives.append(starts[later])
    one, other = np.concatenate(leaves), np.concatenate(arrives)
    is_within = pieces.rows["arena"][one] == pieces.rows["arena"][other]
    return one[is_within], other[is_within], np.full(is_within.sum(), np.nan)
