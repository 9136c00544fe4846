"""The exact pose of a frame against a reference, from corners that are followed between the two."""

from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Shape, shape_of
from labgen_ray.core.pictures import between_captions, grey, places_of
from labgen_ray.registration.pose import IDENTITY, Pose, moved

PIXELS_PER_CORNER, LEAST_CORNERS, QUICK_CORNERS = 400, 200, 100
"""How many corners are followed."""
MIN_POINTS, LEAST_SHARE = 12, 0.12
"""The number and the share of the corners that must agree on a pose. A crowd hides most."""
AGREEMENT_PIXELS = 0.7
"""Within which a corner agrees with a pose."""
STILL_PIXELS = 0.3
"""Less is noise, and not worth resampling a frame for."""
MIN_SPREAD = 0.12
"""Corners that move together but lie closer than this share of the picture are an object, not the camera."""
WORTH_A_FREER_MODEL = 0.75
"""Of the error that the simpler one leaves."""
LOOKS_ALIKE = 14
"""Mean levels of texture between a corner and where it was followed to."""


@dataclass(frozen=True)
class Match:
    pose: Pose
    moved: bool


class Tracker:
    def __init__(self, reference: Image, *, quick: bool = False) -> None:
        """A `quick` one follows few corners, and finds no bend."""
        self._is_quick = quick
        self._reference, self._shape = texture(reference), shape_of(reference)
        count = QUICK_CORNERS if quick else max(LEAST_CORNERS, self._reference.size // PIXELS_PER_CORNER)
        spacing = max(3, int((self._reference.size / count / 3) ** 0.5))
        # A time stamp stays put when the camera turns.
        corners = cv2.goodFeaturesToTrack(
            self._reference, count, 0.02, spacing, mask=between_captions(self._shape)
        )
        self._corners = np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)

    def match(self, frame: Image, rough: Array = IDENTITY) -> Match | None:
        """None if too little of the reference is in the frame, near where the `rough` pose has it."""
        start, end, is_alike = self._follow(frame, rough)
        if len(start) < MIN_POINTS:
            return None
        matrix = _fitted(start, end)
        agreeing = start[_misses(start, end, matrix) < AGREEMENT_PIXELS]
        unmoved = (
            start[np.linalg.norm(end - start, axis=1) < STILL_PIXELS] if rough is IDENTITY else start[:0]
        )
        at_rest = Match(Pose(IDENTITY, self._shape), moved=False)
        least = len(self._corners) * LEAST_SHARE if rough is IDENTITY else 0
        if len(agreeing) < max(MIN_POINTS, least) or not self._is_spread(agreeing):
            return at_rest if len(unmoved) >= MIN_POINTS and self._is_spread(unmoved, 1 / 2) else None
        if np.median(_misses(agreeing, agreeing, matrix)) < STILL_PIXELS:
            return Match(Pose(matrix, self._shape), moved=False)
        if len(unmoved) >= max(MIN_POINTS, len(agreeing) / 3):
            return at_rest
        bend = None if self._is_quick else _bend(start[is_alike], end[is_alike], matrix, self._shape)
        return Match(Pose(matrix, self._shape, bend), moved=True)

    def _follow(self, frame: Image, rough: Array) -> tuple[Array, Array, Array]:
        if len(self._corners) < MIN_POINTS:
            return self._corners, self._corners, self._corners
        seen = texture(frame if rough is IDENTITY else Pose(rough, self._shape).align(frame))
        ends, found, unlike = cv2.calcOpticalFlowPyrLK(
            self._reference, seen, self._corners, self._corners.copy(), winSize=(15, 15), maxLevel=3
        )
        ends = moved(ends.reshape(-1, 2), rough)
        found = (found.ravel() == 1) & ((ends >= 0) & (ends < self._shape[::-1])).all(axis=1)
        return self._corners[found], ends[found], unlike.ravel()[found] < LOOKS_ALIKE

    def _is_spread(self, points: Array, leniency: float = 1) -> bool:
        return bool((points.std(axis=0) / self._shape[::-1]).min() >= leniency * MIN_SPREAD)


def _misses(start: Array, end: Array, matrix: Array) -> Array:
    return np.linalg.norm(moved(start, matrix) - end, axis=1)


def _fitted(start: Array, end: Array) -> Array:
    """A shift, turn and zoom, which noise disturbs least, unless perspective fits clearly better."""
    rigid, _ = cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=AGREEMENT_PIXELS)
    rigid = IDENTITY if rigid is None else np.vstack([rigid, IDENTITY[2]])
    if np.median(rigid_misses := _misses(start, end, rigid)) < STILL_PIXELS / 3:
        return rigid
    free, _ = cv2.findHomography(start, end, cv2.USAC_MAGSAC, AGREEMENT_PIXELS)
    if free is None:
        return rigid
    misses = np.stack([rigid_misses, _misses(start, end, free)]).clip(max=2 * AGREEMENT_PIXELS)
    before, after = misses[:, misses.min(axis=0) < AGREEMENT_PIXELS].sum(axis=1)
    return free if after < WORTH_A_FREER_MODEL * before else rigid


def _bend(
    start: Array,
    end: Array,
    matrix: Array,
    shape: Shape,
    *,
    max_parallax: float = 0.025,
    reach: float = 0.035,
    side_cells: int = 40,
) -> Array | None:
    """What the matrix leaves, where neighbouring corners agree on it. None if that is next to nothing.

    max_parallax: the longest shift that is believed, in shares of the long side.
    reach: over which corners vouch for each other, likewise.
    side_cells: of the result, along the long side.
    """
    if len(start) < 4 * MIN_POINTS:
        return None
    rest, side = moved(end, np.linalg.inv(matrix)) - start, max(shape)
    lengths = np.linalg.norm(rest, axis=1)
    if np.quantile(lengths, 0.8) < AGREEMENT_PIXELS:
        return None

    def closeness(a: Array, b: Array) -> Array:
        squares = np.square(a[:, :1] - b[:, 0]) + np.square(a[:, 1:] - b[:, 1])
        return np.reciprocal(np.square(1 + squares / np.float32((reach * side) ** 2))) ** 2

    def smoothed(near: Array, trust: Array) -> Array:
        return (near @ (trust[:, None] * rest)) / (near @ trust + 1e-3)[:, None]

    # Each corner is predicted from the others, so one on a passer-by cannot vouch for itself.
    near = closeness(start, start) * ~np.eye(len(start), dtype=bool)
    trust = possible = (lengths < max_parallax * side).astype(np.float32)
    for leeway in (4, 2, 1, 1):
        misses = np.linalg.norm(smoothed(near, trust) - rest, axis=1)
        trust = possible / np.square(1 + np.square(misses / leeway))
    if misses.clip(max=2).sum() > WORTH_A_FREER_MODEL * lengths.clip(max=2).sum():
        return None
    rows, columns = (max(2, round(side_cells * length / side)) for length in shape)
    cells = rows, columns
    centres = (places_of(cells) + 0.5) * np.divide(shape, cells)[::-1] - 0.5
    return smoothed(closeness(centres.reshape(-1, 2).astype(np.float32), start), trust).reshape(*cells, 2)


def texture(frame: Image) -> Plane:
    """Local contrast, which a change of lighting leaves alone."""
    level = cv2.LUT(grey(frame), _LOGARITHMS)
    return (128 + level - cv2.blur(level, (31, 31))).clip(0, 255).astype(np.uint8)


_LOGARITHMS = 200 * np.log(np.arange(256, dtype=np.float32) + 16)
