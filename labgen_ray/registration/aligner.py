"""The one way to the pose of a frame against a reference."""

from collections.abc import Callable, Sequence
from functools import cached_property

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.core.frames import evenly_spaced
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.pictures import grey
from labgen_ray.registration.edges import Edges
from labgen_ray.registration.landmarks import Landmarks
from labgen_ray.registration.pose import IDENTITY, Pose
from labgen_ray.registration.tracking import Match, Tracker
from labgen_ray.selection.median import median_of_pictures

LEAST_SIDE = 64
"""A smaller picture has too few corners to tell anything by."""
SURELY_NEAR = 0.03
"""Of the long side. Corners cannot be followed much further."""


class Aligner:
    """It checks a few edges, then follows corners, and where they do not reach, starts from a rough pose."""

    def __init__(
        self, reference: Image, *, quick: bool = False, landmarks_of: Callable[[Image], Landmarks] = Landmarks
    ) -> None:
        """A `quick` one is for every frame of a video: it follows few corners, and no further than a jolt."""
        self._reference, self._is_quick, self._landmarks_of = reference, quick, landmarks_of

    def pose_of(self, frame: Image, reach: float = np.inf) -> Pose | None:
        """None if the camera rests, or if its pose cannot be told."""
        if min(shape_of(frame)) < LEAST_SIDE or self.edges.are_in_place(frame):
            return None
        match = self.match(frame, reach)
        return match.pose if match and match.moved else None

    def match(self, frame: Image, reach: float = np.inf) -> Match | None:
        """None if nothing shows a pose within `reach` pixels."""
        found, shape = self.tracker.match(frame), shape_of(frame)
        is_sure = found and (self._is_quick or found.pose.travel() < SURELY_NEAR * max(shape))
        if not is_sure and (rough := self._rough_pose(frame)) is not None:
            found = self.tracker.match(frame, rough) or Match(Pose(rough, shape), rough is not IDENTITY)
        return found if found and found.pose.travel() <= reach else None

    @cached_property
    def edges(self) -> Edges:
        return Edges(self._reference)

    @cached_property
    def tracker(self) -> Tracker:
        return Tracker(self._reference, quick=self._is_quick)

    @cached_property
    def _landmarks(self) -> Landmarks:
        return Landmarks(self._reference)

    @cached_property
    def _levels(self) -> Array:
        return grey(self._reference).astype(np.float32)

    def _rough_pose(self, frame: Image) -> Array | None:
        if not self._is_quick:
            return self._landmarks.pose_of(self._landmarks_of(frame))
        (x, y), _ = cv2.phaseCorrelate(self._levels, grey(frame).astype(np.float32))
        if np.hypot(x, y) < 1:
            return None
        shift = Pose(IDENTITY + np.array([[0, 0, x], [0, 0, y], [0, 0, 0]]), shape_of(frame))
        before, after = (
            cv2.norm(one, self._reference, cv2.NORM_L1)
            for one in (frame, shift.align_onto(frame, self._reference))
        )
        return shift.matrix if after <= 0.9 * before else None


def settle(
    probes: Sequence[Image],
    start: int,
    landmarks_of: Callable[[Image], Landmarks],
    reach: float,
    threads: int,
) -> tuple[Aligner, list[Match | None]]:
    """From one probe, which has passers-by, to the median of those that can be aligned with it."""

    def matches_by(aligner: Aligner) -> list[Match | None]:
        return list(in_parallel(lambda probe: aligner.match(probe, reach), probes, threads))

    matches = matches_by(Aligner(probes[start], landmarks_of=landmarks_of))
    for _ in range(2):
        aligned = [m.pose.align(one) if m.moved else one for one, m in zip(probes, matches, strict=True) if m]
        aligner = Aligner(typical_frame(aligned or [probes[start]]), landmarks_of=landmarks_of)
        before, matches = matches, matches_by(aligner)
        if sum(map(bool, matches)) <= sum(map(bool, before)):
            break
    return aligner, matches


def typical_frame(frames: Sequence[Image], count: int = 41) -> Image:
    """The median of `count` of the frames: good enough to measure the others against."""
    some = [frames[index] for index in evenly_spaced(len(frames), count)]
    return median_of_pictures(some)
