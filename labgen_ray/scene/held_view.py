"""Of a camera that pans, zooms, patrols or cuts, the view that it holds longest."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.errors import VideoError
from labgen_ray.registration.aligner import typical_frame
from labgen_ray.registration.landmarks import Landmarks
from labgen_ray.registration.pose import travel
from labgen_ray.scene.view import SAME_EDGES, Appearance

LEAST_SHARE = 0.1
"""Of the frames, for a view that is held."""


@dataclass(frozen=True)
class HeldView:
    centre: int
    """The picture in the middle of it."""
    reach: float
    """In pixels. Infinite if the camera shows no other view, and 0 if it holds none."""


def find_held_view(
    pictures: Sequence[Image],
    landmarks: Sequence[Landmarks],
    *,
    photographs: bool,
    video_holds: Sequence[float] = (0.005, 0.02, 0.08),
    photo_holds: Sequence[float] = (0.25,),
    surroundings: int = 3,
    settled: float = 0.65,
) -> HeldView:
    """`pictures` are evenly spaced in time. Frames that match nothing are no sign of a move.

    video_holds: how far a camera may stray from a view that it holds, in shares of the long side.
    photo_holds: the same for photographs.
    surroundings: of a hold, in multiples of its reach.
    settled: the share of the frames in those that a hold must have. A steady pan has a third.
    """
    side, holds = max(shape_of(pictures[0])), photo_holds if photographs else video_holds
    apart = _distances(pictures, landmarks) / side
    related = np.isfinite(apart).sum(axis=1) > 1
    if related.mean() < 1 / 3 and _are_unrelated(pictures):
        raise VideoError("the frames show different scenes, so there is no background to find")

    def middle(reach: float, among: Array) -> tuple[int, int]:
        counts = (apart <= reach).sum(axis=1) * among
        centre = int(np.lexsort([np.minimum(apart, reach).sum(axis=1), -counts])[0])
        return int(counts[centre]), centre

    _, centre = middle(holds[-1], np.ones(len(pictures), bool))
    if not (related & (apart[centre] > holds[-1])).any():
        return HeldView(centre, np.inf)
    least = 2 if photographs else max(3, LEAST_SHARE * len(pictures))
    found = []
    for reach in holds:
        within, around = ((apart <= factor * reach).sum(axis=1) for factor in (1, surroundings))
        found.append((*middle(reach, (within >= least) & (within >= settled * around)), reach))
    if longest := max(count for count, _, _ in found):
        _, held, reach = next(hold for hold in found if hold[0] >= settled * longest)
        return HeldView(held, surroundings * reach * side)
    # A few frames of a crowd or of leaves can happen to match.
    return HeldView(centre, np.inf if related.mean() < 0.5 else 0)


def _distances(pictures: Sequence[Image], landmarks: Sequence[Landmarks]) -> Array:
    """Between each two, directly or through others. Infinite if nothing links them."""
    apart = np.where(np.eye(len(pictures)), 0, np.inf)
    appearances = list(map(Appearance, pictures))
    for a, b in combinations(range(len(pictures)), 2):
        if (matrix := landmarks[a].pose_of(landmarks[b])) is not None:
            apart[a, b] = apart[b, a] = travel(matrix, shape_of(pictures[0]))
        elif appearances[a].shares_edges(
            appearances[b], 2 * SAME_EDGES
        ):  # two frames may share an object too
            apart[a, b] = apart[b, a] = 0
    linked = apart
    for through in range(len(apart)):
        linked = np.minimum(linked, linked[:, through, None] + linked[through])
    return np.where(np.isfinite(apart), apart, linked)


def _are_unrelated(pictures: Sequence[Image]) -> bool:
    """A dense crowd can hide all that two frames share, but not what two medians do."""
    halves = [Appearance(typical_frame(half)) for half in (pictures[::2], pictures[1::2]) if half]
    return not halves[0].is_same_view(halves[-1])
