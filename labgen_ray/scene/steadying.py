"""Bring the frames of a video, or some photographs, to one view."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from threading import Lock

import cv2
import numpy as np
from cachetools import LRUCache, cached

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.core.frames import evenly_spaced
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.pictures import shrink
from labgen_ray.errors import NoViewError
from labgen_ray.registration.aligner import LEAST_SIDE, SURELY_NEAR, Aligner, settle, typical_frame
from labgen_ray.registration.landmarks import Landmarks
from labgen_ray.registration.pose import IDENTITY, Pose, travel
from labgen_ray.registration.tracking import Match, texture
from labgen_ray.scene.difference import saturated
from labgen_ray.scene.held_view import LEAST_SHARE, find_held_view
from labgen_ray.scene.view import Appearance

PROBES = 30
"""Frames that settle what kind of camera it is."""
GLANCE_PIXELS, DISTANCE_WEIGHT = 110_000, 10
"""For choosing a photograph's framing: the size, and the weight of its distance from the others."""
ONE_VIEW, NEARLY_ALL = 0.12, 0.9
"""How far a hand-held camera strays from any one frame, and the share of frames that must be within it."""
LEAST_MATCHED, MOSTLY_MATCHED = 1 / 3, 2 / 3
"""Shares of the frames with a pose: below one it is not trusted, and above the other, titles go."""
TREMBLE_PIXELS = 1.5
"""A camera that strays no further trembles, and has not been moved."""
LONG_STANDSTILL = 10
"""Frames. With such a standstill, the whole video's mean pose would be that of the standstill."""


@dataclass(frozen=True)
class Steadied:
    poses: dict[int, Pose | None]
    """By the index of each frame that shows the view. None if it stays untouched."""
    has_other_views: bool = False


def steady(
    frames: Sequence[Image],
    weights: Array,
    *,
    photographs: bool,
    whole_video: Iterable[Image] = (),
    threads: int = 1,
) -> Steadied:
    """Photographs get the framing of one of them, and a video its mean pose, with frames of these `weights`.

    If `frames` are a sample of a shaking video, the mean is that of `whole_video`, where it is given.
    """
    if min(shape_of(frames[0])) < LEAST_SIDE:
        return Steadied(dict.fromkeys(range(len(frames))))
    probes, side = [frames[t] for t in evenly_spaced(len(frames), PROBES)], max(shape_of(frames[0]))
    at_rest = Aligner(typical := typical_frame(frames))

    unmoved = Match(Pose(IDENTITY, shape_of(typical)), moved=False)

    def match_at_rest(frame: Image) -> Match | None:
        if id(frame) in known:
            return known[id(frame)]
        return unmoved if is_firm and at_rest.edges.are_in_place(frame) else at_rest.tracker.match(frame)

    def as_they_stand() -> Steadied:
        matches = dict(enumerate(in_parallel(match_at_rest, frames, threads)))
        if _share_within(list(matches.values()), np.inf) > MOSTLY_MATCHED:
            # A title or a short cut would be judged like any other frame, and might win in places.
            view = Appearance(typical)
            matches = {t: m for t, m in matches.items() if m or Appearance(frames[t]).is_same_view(view)}
        return Steadied(_to_one_pose(matches, weights, photographs))

    matches = list(in_parallel(at_rest.tracker.match, probes, threads))
    known = dict(zip(map(id, probes), matches, strict=True))
    is_firm = at_rest.edges.are_enough and all(match and not match.moved for match in matches)
    if _share_within(matches, SURELY_NEAR * side) == 1 and _rests(matches):
        return as_they_stand()

    aligner, matches, reach = _find_view(probes, photographs, threads)
    is_lost = _share_within(matches, reach) <= (0 if photographs else LEAST_MATCHED)
    if not (at_rest.edges.are_enough or (photographs and _share_within(matches, reach) > MOSTLY_MATCHED)):
        is_lost |= _share_a_backdrop(probes)  # on a bare floor, the animals have the only corners
    if reach == np.inf and (is_lost or _rests(matches)):
        return as_they_stand()
    if len(frames) > len(probes):
        matches = list(in_parallel(lambda frame: aligner.match(frame, reach), frames, threads))
    found = {t: match for t, match in enumerate(matches) if match}
    everywhere = in_parallel(aligner.match, whole_video if reach == np.inf else (), threads)
    return Steadied(_to_one_pose(found, weights, photographs, everywhere), bool(reach < np.inf))


def _find_view(
    probes: Sequence[Image], photographs: bool, threads: int
) -> tuple[Aligner, list[Match | None], float]:
    """With the probes' matches, and the view's reach in pixels, which is infinite if there is no other."""
    landmarks_of = cached(LRUCache(2 * PROBES), key=id, lock=Lock())(lambda frame: (frame, Landmarks(frame)))

    def landmarks(frame: Image) -> Landmarks:
        return landmarks_of(frame)[1]  # the cache holds the frame, so that no other gets its id

    def is_one_view(matches: Sequence[Match | None]) -> bool:
        return not photographs and _share_within(matches, ONE_VIEW * max(shape_of(probes[0]))) >= NEARLY_ALL

    if not photographs:
        aligner, matches = settle(probes, len(probes) // 2, landmarks, np.inf, threads)
        if is_one_view(matches):
            return aligner, matches, np.inf
        if _share_a_backdrop(probes):
            return aligner, [None] * len(probes), np.inf
    view = find_held_view(probes, list(in_parallel(landmarks, probes, threads)), photographs=photographs)
    aligner, matches = settle(probes, view.centre, landmarks, view.reach or np.inf, threads)
    if photographs and any(match and match.moved for match in matches):
        # Its borders are in few others, so it had better be a clean one.
        aligner, matches = settle(
            probes, _most_typical(probes, matches), landmarks, view.reach or np.inf, threads
        )
    # People who walk together can pass for a pan in two frames, but not against the empty scene.
    if view.reach == np.inf or is_one_view(matches) or _share_a_backdrop(probes):
        return aligner, matches, np.inf
    if view.reach == 0 or _share_within(matches, view.reach) < LEAST_SHARE / 2:
        raise NoViewError(
            "the camera pans, zooms or cuts all the time, and holds no view for a tenth of it: "
            "give a part in which it stands still"
        )
    return aligner, matches, view.reach


def _share_a_backdrop(probes: Sequence[Image]) -> bool:
    """Before a plain wall only the passers-by have landmarks, but most pixels stay as they are."""
    typical = Appearance(typical_frame(probes))
    return bool(np.mean([Appearance(probe).shares_a_backdrop(typical) for probe in probes]) >= NEARLY_ALL)


def _most_typical(probes: Sequence[Image], matches: Sequence[Match | None]) -> int:
    """The one that is most like the median of all, and near the others."""
    poses = {k: match.pose for k, match in enumerate(matches) if match}
    aligned = {k: pose.align(shrink(probes[k], GLANCE_PIXELS)) for k, pose in poses.items()}
    typical, shape = texture(typical_frame(list(aligned.values()))), shape_of(probes[0])

    def oddness(k: int) -> float:
        back = np.linalg.inv(poses[k].matrix)
        apart = np.mean([travel(pose.matrix @ back, shape) for pose in poses.values()]) / max(shape)
        return float(saturated(cv2.absdiff(texture(aligned[k]), typical)).mean() + DISTANCE_WEIGHT * apart)

    return min(poses, key=oddness)


def _share_within(matches: Sequence[Match | None], reach: float) -> float:
    return sum(match.pose.travel() <= reach for match in matches if match) / len(matches)


def _rests(matches: Iterable[Match | None]) -> bool:
    moved = [match.moved for match in matches if match]
    return 2 * sum(moved) < len(moved)


def _to_one_pose(
    matches: Mapping[int, Match | None],
    weights: Array,
    photographs: bool,
    everywhere: Iterable[Match | None] = (),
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
    return np.linalg.inv(
        np.average([pose.matrix / pose.matrix[2, 2] for pose in poses], axis=0, weights=weights)
    )
