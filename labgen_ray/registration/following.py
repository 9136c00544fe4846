"""Poses against one view, for frames that may be far from it."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from labgen_ray.core.arrays import Image, shape_of
from labgen_ray.core.frames import evenly_spaced
from labgen_ray.core.hosts import in_parallel
from labgen_ray.registration.landmarks import Landmarks
from labgen_ray.registration.pose import IDENTITY, Pose
from labgen_ray.registration.tracking import Match, Tracker
from labgen_ray.selection.median import median_of_pictures

MEDIAN_FRAMES = 41
SURELY_NEAR = 0.03
"""Of the long side. Corners cannot be followed much further."""
LEAST_SHARE_OF_A_FRAME, LEAST_SHARE_OF_A_MEDIAN = 0.08, 0.12
"""Of the corners. A crowd hides most."""


class Follower:
    """Follows corners where that reaches, and else starts from landmarks, which are slower."""

    def __init__(
        self, reference: Image, least_share: float, landmarks_of: Callable[[Image], Landmarks]
    ) -> None:
        self._reference, self._tracker = reference, Tracker(reference, least_share)
        self._landmarks_of = landmarks_of

    @cached_property
    def _landmarks(self) -> Landmarks:
        return Landmarks(self._reference)

    def match(self, frame: Image, reach: float = np.inf) -> Match | None:
        """None too if the frame is more than `reach` pixels away."""
        found, shape = self._tracker.match(frame), shape_of(frame)
        is_sure = found and found.pose.travel() < SURELY_NEAR * max(shape)
        if not is_sure and (rough := self._landmarks.pose_of(self._landmarks_of(frame))) is not None:
            found = self._tracker.match(frame, rough) or Match(Pose(rough, shape), rough is not IDENTITY)
        return found if found and found.pose.travel() <= reach else None


def settle(
    probes: Sequence[Image],
    start: int,
    landmarks_of: Callable[[Image], Landmarks],
    reach: float,
    threads: int,
) -> tuple[Follower, list[Match | None]]:
    """From one probe, which has passers-by, to the median of those that can be aligned with it."""

    def matches_by(follower: Follower) -> list[Match | None]:
        return list(in_parallel(lambda probe: follower.match(probe, reach), probes, threads))

    matches = matches_by(Follower(probes[start], LEAST_SHARE_OF_A_FRAME, landmarks_of))
    for _ in range(2):
        aligned = [m.pose.align(one) if m.moved else one for one, m in zip(probes, matches, strict=True) if m]
        follower = Follower(typical_frame(aligned or [probes[start]]), LEAST_SHARE_OF_A_MEDIAN, landmarks_of)
        before, matches = matches, matches_by(follower)
        if sum(map(bool, matches)) <= sum(map(bool, before)):
            break
    return follower, matches


def typical_frame(frames: Sequence[Image]) -> Image:
    """The median of some of the frames: good enough to measure the others against."""
    some = [frames[index] for index in evenly_spaced(len(frames), MEDIAN_FRAMES)]
    return median_of_pictures(some)
