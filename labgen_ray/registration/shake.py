"""The pose of every frame of a video against its empty scene, at next to no cost while the camera rests."""

from functools import cached_property

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.core.pictures import grey
from labgen_ray.registration.edges import Edges
from labgen_ray.registration.pose import IDENTITY, Pose
from labgen_ray.registration.steadying import LEAST_SIDE
from labgen_ray.registration.tracking import Match, Tracker

LEAST_SHARE = 0.12
MUCH_BETTER = 0.9


class Shake:
    def __init__(self, scene: Image) -> None:
        self._scene, self._edges = scene, Edges(scene)

    def pose_of(self, frame: Image) -> Pose | None:
        """None if the camera rests, or if its pose cannot be told."""
        if min(shape_of(frame)) < LEAST_SIDE or self._edges.are_in_place(frame):
            return None
        match = self._tracker.match(frame) or self._after_a_jolt(frame)
        return match.pose if match and match.moved else None

    def _after_a_jolt(self, frame: Image) -> Match | None:
        """The corners' own search does not reach that far, and blur may hide them."""
        (x, y), _ = cv2.phaseCorrelate(self._levels, grey(frame).astype(np.float32))
        if np.hypot(x, y) < 1:
            return None
        shift = Pose(IDENTITY + np.array([[0, 0, x], [0, 0, y], [0, 0, 0]]), shape_of(frame))
        if self._error(shift.align_onto(frame, self._scene)) > MUCH_BETTER * self._error(frame):
            return None
        return self._tracker.match(frame, shift.matrix) or Match(shift, moved=True)

    def _error(self, frame: Image) -> float:
        return cv2.norm(frame, self._scene, cv2.NORM_L1)

    @cached_property
    def _tracker(self) -> Tracker:
        return Tracker(self._scene, LEAST_SHARE, quick=True)

    @cached_property
    def _levels(self) -> Plane:
        return grey(self._scene).astype(np.float32)
