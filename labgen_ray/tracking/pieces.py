"""The follower's tracks, cut into pieces that are surely one object each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.tracking.bodies import size_of
from labgen_ray.tracking.pairing import near_pairs

GAP_SIZES = 5
"""How far an object is taken to get unseen, in its own length."""
LASTING = 50
"""The frames alone after which a track is surely of something."""
BLINK, BLINK_SECONDS = 2, 0.35
"""The frames for which a faint object may go missing within a piece, and the time that may pass."""
SPEED_FRAMES = 5
"""Over which a speed is measured."""


@dataclass(frozen=True)
class Pieces:
    """A piece is a run of frames in which an object is alone. All its members are indices of rows."""

    rows: Array
    """`MEASURES`, by track and then by frame."""
    frames: Array
    """Each row's, counted from 0."""
    sources: Array
    """Each row's index, as they were given."""
    times: Array
    """Of all frames."""
    first: Array
    last: Array
    earliest: Array
    latest: Array
    """How far its track goes before and after it, touching others, until there is another piece."""

    @classmethod
    def of(cls, rows: Array, frames: Array, times: Array) -> Pieces:
        order = np.lexsort((frames, rows["track"]))
        rows, frames = rows[order], frames[order]
        is_born = np.diff(rows["track"], prepend=-1) != 0
        births, deaths = np.flatnonzero(is_born), np.flatnonzero(np.roll(is_born, -1))
        is_alone = ~rows["is_touching"]
        is_alone[births] |= ~np.logical_or.reduceat(is_alone, births)  # so that every track has a piece
        steps = np.diff(frames, prepend=0)
        is_gap = (steps > 1 + BLINK) | ((steps > 1) & (np.diff(times[frames], prepend=0) > BLINK_SECONDS))
        is_cut = is_born | is_gap | (is_alone != np.roll(is_alone, 1))
        # Who turns up or vanishes beside another may have been that one, or part of its blob.
        for least, sizes in ((0, 1), (LASTING, GAP_SIZES)):
            is_long = deaths - births >= least
            is_cut[near_rows(rows, frames, births[is_long], sizes)[1]] = True
            is_cut[(near_rows(rows, frames, deaths[is_long], sizes)[1] + 1) % len(rows)] = True
        first, last = np.flatnonzero(is_cut & is_alone), np.flatnonzero(np.roll(is_cut, -1) & is_alone)
        own = np.searchsorted(deaths, first)
        earliest = np.maximum(births[own], np.append(0, last[:-1] + 1))
        latest = np.minimum(deaths[own], np.append(first[1:], len(rows)) - 1)
        return cls(rows, frames, order, times, first, last, earliest, latest)

    def __len__(self) -> int:
        return len(self.first)

    @cached_property
    def lengths(self) -> Array:
        return self.last - self.first + 1

    @cached_property
    def bulks(self) -> Array:
        sums = np.cumulative_sum(self.rows["bulk"], dtype=float, include_initial=True)
        return (sums[self.last + 1] - sums[self.first]) / self.lengths

    @cached_property
    def interval(self) -> float:
        """The usual seconds between frames."""
        return float(np.median(steps[steps > 0])) if (steps := np.diff(self.times)).any() else 1

    @cached_property
    def do_move(self) -> Array:
        """Whether each one's track ever gets further than its length."""
        places = self.rows["place"]
        travels = np.hypot(*(self.over_tracks(np.maximum, places) - self.over_tracks(np.minimum, places)).T)
        return travels > self.sizes[self.first]

    def over_tracks(self, reduction: np.ufunc, values: Array) -> Array:
        """For each piece, of the values of all its track's rows."""
        return reduction.reduceat(values, self.births)[np.searchsorted(self.births, self.first, "right") - 1]

    @cached_property
    def births(self) -> Array:
        """Each track's first row."""
        return np.flatnonzero(np.diff(self.rows["track"], prepend=-1))

    @cached_property
    def sizes(self) -> Array:
        """Of each row."""
        return size_of(self.rows)

    def piece_before(self, rows: Array) -> Array:
        """Or the one that each is in."""
        return np.searchsorted(self.first, rows, "right").clip(min=1) - 1

    def velocities(self, rows: Array, way: int) -> Array:
        """Per frame, in the few frames before these rows if `way` is -1, or after them."""
        tracks = self.rows["track"]
        others = (rows + way * SPEED_FRAMES).clip(*self._extents[:, tracks[rows]])
        steps = self.frames[others] - self.frames[rows]
        return (self.rows["place"][others] - self.rows["place"][rows]) / np.where(steps, steps, 1)[:, None]

    @cached_property
    def _extents(self) -> Array:
        tracks = np.ascontiguousarray(self.rows["track"])
        numbers = np.arange(tracks[-1] + 1)
        return np.array([np.searchsorted(tracks, numbers), np.searchsorted(tracks, numbers, "right") - 1])


def near_rows(
    rows: Array, moments: Array, some: Array, sizes: float, others: Array | None = None, later: int = 0
) -> tuple[Array, Array]:
    """Pairs of `some` rows and `others`, in one arena, within so many sizes, and so many moments `later`."""
    others = np.flatnonzero(np.isin(moments, moments[some] + later)) if others is None else others
    if not (len(some) and len(others)):
        return some[:0], others[:0]
    reaches = sizes * size_of(rows[some]).astype(float)
    stride = np.array([0, np.ptp(rows["place"]) + 2 * reaches.max()])  # moments lie one below the other
    mine, theirs = near_pairs(
        rows["place"][some] + np.outer(moments[some] + later, stride),
        reaches,
        rows["place"][others] + np.outer(moments[others], stride),
    )
    mine, theirs = some[mine], others[theirs]
    is_kept = (rows["arena"][mine] == rows["arena"][theirs]) & (mine != theirs)
    return mine[is_kept], theirs[is_kept]
