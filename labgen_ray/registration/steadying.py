"""Bring the frames of a video, or some photographs, to one view."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.core.frames import ArrayFrames, evenly_spaced
from labgen_ray.errors import VideoError
from labgen_ray.registration.held_view import SAME_EDGES, edges, find_held_view
from labgen_ray.registration.landmarks import Landmarks
from labgen_ray.registration.pose import IDENTITY, Pose
from labgen_ray.registration.tracking import Match, Tracker
from labgen_ray.selection.temporal_median import temporal_median
from labgen_ray.selection.tiles import TilePool

SCOUTS = 30
MEDIAN_FRAMES = 41
SURELY_NEAR = 0.03
"""Of the long side. Corners cannot be followed much further."""
ONE_VIEW, NEARLY_ALL = 0.12, 0.9
"""How far a hand-held camera strays from any one frame, and the share of frames that must be within it."""
LEAST_MATCHED, MOSTLY_MATCHED = 1 / 3, 2 / 3
LEAST_SHARE_OF_A_FRAME, LEAST_SHARE_OF_A_MEDIAN = 0.08, 0.12
"""Of the corners. A crowd hides most."""
TREMBLE_PIXELS = 1.5
LONG_STANDSTILL = 10


@dataclass(frozen=True)
class Steadied:
    poses: dict[int, Pose | None]
    """By the index of each frame that shows the view. None if it stays untouched."""
    has_other_views: bool = False


def steady(
    frames: Sequence[Image], weights: Array, *, photographs: bool, whole_video: Iterable[Image] = ()
) -> Steadied:
    """Photographs get the framing of one of them, and a video its mean pose, with frames of these `weights`.

    If `frames` are a sample of a shaking video, the mean is that of `whole_video`, where it is given.
    """
    scouts, side = [frames[t] for t in evenly_spaced(len(frames), SCOUTS)], max(shape_of(frames[0]))
    at_rest = Tracker(typical := typical_frame(frames))

    def as_they_stand() -> Steadied:
        matches = dict(enumerate(map(at_rest.match, frames)))
        if _share_within(list(matches.values()), np.inf) > MOSTLY_MATCHED:
            # A title or a short cut would be judged like any other frame, and might win in places.
            matches = {t: m for t, m in matches.items() if m or edges(frames[t]) @ edges(typical) > SAME_EDGES / 2}
        return Steadied(_to_one_pose(matches, weights, photographs))

    matches = list(map(at_rest.match, scouts))
    if _share_within(matches, SURELY_NEAR * side) == 1 and _rests(matches):
        return as_they_stand()

    def is_one_view(matches: Sequence[Match | None]) -> bool:
        return _share_within(matches, ONE_VIEW * side) >= NEARLY_ALL

    reach = np.inf
    if not photographs:
        follower, matches = _settle(scouts, scouts[len(scouts) // 2])
    if photographs or not is_one_view(matches):
        view = find_held_view(scouts, photographs=photographs)
        follower, matches = _settle(scouts, scouts[view.centre], view.reach or np.inf)
        # People who walk together can pass for a pan in two frames, but not against the empty scene.
        if photographs or not is_one_view(matches):
            reach = view.reach
    if reach == 0:
        raise VideoError(
            "the camera pans, zooms or cuts all the time, and holds no view for a tenth of it: "
            "give a part in which it stands still"
        )
    if reach == np.inf and (_share_within(matches, reach) <= LEAST_MATCHED or _rests(matches)) and not photographs:
        return as_they_stand()
    found = {t: match for t, frame in enumerate(frames) if (match := follower.match(frame, reach))}
    if not found or (reach == np.inf and not any(match.moved for match in found.values())):
        return as_they_stand()
    everywhere = (follower.match(frame) for frame in whole_video if reach == np.inf)
    return Steadied(_to_one_pose(found, weights, photographs, everywhere), reach < np.inf)


class _Follower:
    """Follows corners where that reaches, and else starts from landmarks, which are slower."""

    def __init__(self, reference: Image, least_share: float) -> None:
        self._reference, self._tracker = reference, Tracker(reference, least_share)

    @cached_property
    def _landmarks(self) -> Landmarks:
        return Landmarks(self._reference)

    def match(self, frame: Image, reach: float = np.inf) -> Match | None:
        found, shape = self._tracker.match(frame), shape_of(frame)
        is_sure = found and found.pose.travel() < SURELY_NEAR * max(shape)
        if not is_sure and (rough := self._landmarks.pose_of(Landmarks(frame))) is not None:
            found = self._tracker.match(frame, rough) or Match(Pose(rough, shape), rough is not IDENTITY)
        return found if found and found.pose.travel() <= reach else None


def _settle(scouts: Sequence[Image], reference: Image, reach: float = np.inf) -> tuple[_Follower, list[Match | None]]:
    """From one frame, which has passers-by, to the median of those that can be aligned with it."""
    follower = _Follower(reference, LEAST_SHARE_OF_A_FRAME)
    matches = [follower.match(scout, reach) for scout in scouts]
    for _ in range(2):
        aligned = [m.pose.align(one) if m.moved else one for one, m in zip(scouts, matches, strict=True) if m]
        follower = _Follower(typical_frame(aligned or [reference]), LEAST_SHARE_OF_A_MEDIAN)
        before, matches = matches, [follower.match(scout, reach) for scout in scouts]
        if all(before):
            break
    return follower, matches


def typical_frame(frames: Sequence[Image]) -> Image:
    """The median of some of the frames: good enough to measure the others against."""
    some = [frames[index] for index in evenly_spaced(len(frames), MEDIAN_FRAMES)]
    return temporal_median(ArrayFrames(some), TilePool(tiles=1))


def _share_within(matches: Sequence[Match | None], reach: float) -> float:
    return sum(match.pose.travel() <= reach for match in matches if match) / len(matches)


def _rests(matches: Iterable[Match | None]) -> bool:
    moved = [match.moved for match in matches if match]
    return 2 * sum(moved) < len(moved)


def _to_one_pose(
    matches: Mapping[int, Match | None], weights: Array, photographs: bool, everywhere: Iterable[Match | None] = ()
) -> dict[int, Pose | None]:
    as_found = {t: match.pose if match and match.moved else None for t, match in matches.items()}
    if photographs or not any(as_found.values()):
        return as_found
    poses = {t: match.pose for t, match in matches.items() if match}
    if _rests(matches.values()):
        # A camera that trembles has no pose of its own, even if a standstill holds one for most of the video.
        near = [t for t, pose in poses.items() if pose.travel() < TREMBLE_PIXELS]
        if weights[[t for t in near if as_found[t]]].sum() <= weights[near].sum() / 3:
            return as_found
        mean = _mean_way_back([poses[t] for t in near], weights[near])
    elif weights.min() > 1 / LONG_STANDSTILL and (others := [match.pose for match in everywhere if match]):
        mean = _mean_way_back(others)
    else:
        mean = _mean_way_back(list(poses.values()), weights[list(poses)])
    return {t: replace(poses[t], matrix=poses[t].matrix @ mean) if t in poses else None for t in matches}


def _mean_way_back(poses: Sequence[Pose], weights: Array | None = None) -> Array:
    return np.linalg.inv(np.average([pose.matrix / pose.matrix[2, 2] for pose in poses], axis=0, weights=weights))
