"""The tracks of a whole video, and how they are gathered."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Shape
from labgen_ray.tracking.blobs import Blob
from labgen_ray.tracking.bodies import MEASURES
from labgen_ray.tracking.following import Following
from labgen_ray.tracking.headings import headings_of
from labgen_ray.tracking.joining import join
from labgen_ray.tracking.paths import ROWS, paths_of
from labgen_ray.tracking.pieces import Pieces


@dataclass(frozen=True)
class Tracks:
    rows: Array
    """`ROWS` in the input's pixels, by track and then by frame."""
    numbers: Array
    times: Array
    """Of all frames."""
    count: int | None = None
    arenas: Sequence[str | int] = ()
    """Their names."""
    strays: Array = field(default_factory=lambda: np.zeros(0, ROWS))
    """The frames and arenas of moving things for which the count left no room."""
    kinds: Mapping[int, tuple[str, float]] | None = None
    """By track, with their scores."""

    @property
    def durations(self) -> Array:
        """Of each frame. One before a pause in the recording lasts as long as the others."""
        steps = np.diff(self.times)
        usual = np.median(steps) if len(steps) else 0
        return np.append(np.where(steps > 10 * usual, usual, steps), usual)

    def each(self) -> Iterator[Array]:
        """One track's rows at a time."""
        edges = np.flatnonzero(np.diff(self.rows["track"], prepend=0, append=0))
        return (self.rows[start:stop] for start, stop in pairwise(edges))

    def by_frame(self) -> Iterator[Array]:
        """The indices of each frame's rows."""
        order = self.rows["frame"].argsort(stable=True)
        edges = np.searchsorted(self.rows["frame"][order], np.arange(len(self.times) + 1))
        return (order[start:stop] for start, stop in pairwise(edges))


class Ledger:
    """All that the follower gives, about 120 bytes to a row."""

    def __init__(self, *, keeps_outlines: bool = False) -> None:
        self._bodies, self._counts, self._numbers, self._times = (
            bytearray(),
            array("q"),
            array("q"),
            array("d"),
        )
        self._corners, self._ends = (array("i") if keeps_outlines else None), array("q", [0])

    def add(self, number: int, time: float, bodies: Array, blobs: Sequence[Blob]) -> None:
        self._bodies += bodies.tobytes()
        self._counts.append(len(bodies))
        self._numbers.append(number)
        self._times.append(time)
        if self._corners is not None:  # in one block, since small ones would pin the gaps that frames leave
            for blob in blobs:
                self._corners.frombytes(_outline(blob).tobytes())
                self._ends.append(len(self._corners))

    def outline(self, source: int) -> Array:
        """Of a row's largest part, in the frames' pixels."""
        corners = self._corners[self._ends[source] : self._ends[source + 1]] if self._corners else []
        return np.array(corners, np.int32).reshape(-1, 2)

    @property
    def bodies(self) -> Array:
        return np.frombuffer(self._bodies, MEASURES)

    def tracks(self, following: Following, shape: Shape) -> Tracks:
        framing, count, arenas, build = following.framing, following.count, following.arenas, following.build
        numbers, times = np.array(self._numbers), np.array(self._times)
        if not self._bodies:
            return Tracks(np.zeros(0, ROWS), numbers, times, count, arenas)
        pieces = Pieces.of(self.bodies, np.repeat(np.arange(len(times)), self._counts), times)
        rows = paths_of(pieces, join(pieces, shape, count, build.bulk if build else None), count)
        rows["heading"] = headings_of(rows, times) if len(rows) else 0
        rows["place"], rows["box"] = framing.to_input(rows["place"]), framing.boxes_to_input(rows["box"])
        rows["length"] *= framing.zoom.mean()
        for name in ("area", "changed"):
            rows[name] *= framing.zoom.prod()
        ways = np.hypot(*(pieces.rows["place"][pieces.last] - pieces.rows["place"][pieces.first]).T)
        is_animal = (ways > 2 * pieces.sizes[pieces.first]) & (
            2 * pieces.bulks > (build.bulk if build else np.inf)
        )
        is_stray = is_animal[pieces.piece_before(np.arange(len(pieces.rows)))] & ~np.isin(
            pieces.sources, rows["source"]
        )
        strays = np.zeros(np.count_nonzero(is_stray), ROWS)
        strays["frame"], strays["arena"] = pieces.frames[is_stray], pieces.rows["arena"][is_stray]
        return Tracks(rows, numbers, times, count, arenas, strays)


def _outline(blob: Blob) -> Array:
    found = cv2.findContours(
        blob.values, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(blob.left, blob.top)
    )
    return cv2.approxPolyDP(max(found[0], key=cv2.contourArea), 0.7, closed=True)
