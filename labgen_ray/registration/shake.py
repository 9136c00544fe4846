"""The pose of every frame of a video against its empty scene, at next to no cost while the camera rests."""

from functools import cached_property

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.core.pictures import between_captions, grey
from labgen_ray.registration.pose import IDENTITY, Pose
from labgen_ray.registration.steadying import LEAST_SIDE
from labgen_ray.registration.tracking import STILL_PIXELS, Match, Tracker

PROBES, LEAST_PROBES, LEAST_STEP = 150, 12, 16
LEAST_SHARE = 0.12
RESTING_SHARE, MUCH_BETTER = 0.5, 0.9


class Shake:
    def __init__(self, scene: Image) -> None:
        self._scene, levels = scene, grey(scene)
        self._probes = [_edges(levels, step) for step in (1, levels.shape[1])]
        self._offsets = [_offsets(levels, probes) for probes in self._probes]

    def pose_of(self, frame: Image) -> Pose | None:
        """None if the camera rests, or if its pose cannot be told."""
        if min(shape_of(frame)) < LEAST_SIDE or self._rests(levels := grey(frame)):
            return None
        match = self._tracker.match(frame)
        if match is None:  # a jolt, from which the corners' own search does not reach
            (x, y), _ = cv2.phaseCorrelate(self._levels, levels.astype(np.float32))
            shift = Pose(IDENTITY + np.array([[0, 0, x], [0, 0, y], [0, 0, 0]]), shape_of(frame))
            if np.hypot(x, y) < 1 or self._error(
                shift.align_onto(frame, self._scene)
            ) > MUCH_BETTER * self._error(frame):
                return None
            match = self._tracker.match(frame, shift.matrix) or Match(
                shift, moved=True
            )  # blur hides the corners
        return match.pose if match.moved else None

    def _error(self, frame: Image) -> float:
        return cv2.norm(frame, self._scene, cv2.NORM_L1)

    def _rests(self, levels: Plane) -> bool:
        """Whether the scene's sharpest edges, upright and level, are mostly where they were."""
        return all(
            len(before) < LEAST_PROBES
            or np.mean(np.abs(_offsets(levels, probes) - before) < STILL_PIXELS / 2) >= RESTING_SHARE
            for probes, before in zip(self._probes, self._offsets, strict=True)
        )

    @cached_property
    def _tracker(self) -> Tracker:
        return Tracker(self._scene, LEAST_SHARE, quick=True)

    @cached_property
    def _levels(self) -> Plane:
        return grey(self._scene).astype(np.float32)


def _edges(levels: Plane, step: int) -> Plane:
    """(3, probes): the flat indices of pixels on an edge, and of their neighbours `step` before and after."""
    flat, inside = levels.ravel().astype(np.int16), between_captions(shape_of(levels))
    inside[:, [0, -1]] = inside[[0, -1]] = 0
    rises = np.abs(np.roll(flat, step) - np.roll(flat, -step)) * inside.ravel()
    # The sharpest of each tile, so that they are spread over the picture.
    side = max(1, round((flat.size / PROBES) ** 0.5))
    rows, columns = np.indices(shape_of(levels)).reshape(2, -1) // side
    order = np.argsort(-rises, kind="stable")
    best = order[np.unique((rows * (columns.max() + 1) + columns)[order], return_index=True)[1]]
    return best[rises[best] >= LEAST_STEP] + np.array([[-step], [0], [step]])


def _offsets(levels: Plane, probes: Plane) -> Plane:
    """Where each edge lies between the two neighbours, which a change of light leaves alone."""
    before, at, after = levels.ravel()[probes].astype(np.float32)
    return (at - before) / (after - before + 0.01)
