"""Of a camera that pans, zooms, patrols or cuts, the view that it holds longest."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.core.pictures import between_captions, grey, shrink
from labgen_ray.errors import VideoError
from labgen_ray.registration.landmarks import Landmarks
from labgen_ray.registration.pose import travel

HOLDS, HOLDS_OF_PHOTOGRAPHS = (0.005, 0.02, 0.08), (0.25,)
"""How far a camera may stray from a view that it holds, in shares of the long side."""
SETTLED, SURROUNDINGS = 0.65, 3
"""A hold has this share of the frames within so many times its reach. A steady pan has a third."""
LEAST_SHARE = 0.1
EDGE_PIXELS, SAME_EDGES = 128 * 96, 0.2
LAYOUT, LAYOUT_CONTRAST, LAYOUT_LIKENESS = (12, 9), 15, 0.4


@dataclass(frozen=True)
class HeldView:
    centre: int
    """The picture in the middle of it."""
    reach: float
    """In pixels. Infinite if the camera shows no other view, and 0 if it holds none."""
    pans: bool = False
    """Whether many frames show one scene from other poses. If not, the other views are cuts."""


def find_held_view(
    pictures: Sequence[Image], landmarks: Sequence[Landmarks], *, photographs: bool
) -> HeldView:
    """`pictures` are evenly spaced in time. Frames that match nothing are no sign of a move."""
    side, holds = max(shape_of(pictures[0])), HOLDS_OF_PHOTOGRAPHS if photographs else HOLDS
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
    pans = bool((np.isfinite(apart) & (apart > holds[-1])).any(axis=1).mean() > 1 / 2)
    found = []
    for reach in holds:
        within, around = ((apart <= factor * reach).sum(axis=1) for factor in (1, SURROUNDINGS))
        found.append((*middle(reach, (within >= least) & (within >= SETTLED * around)), reach))
    if longest := max(count for count, _, _ in found):
        _, held, reach = next(hold for hold in found if hold[0] >= SETTLED * longest)
        return HeldView(held, SURROUNDINGS * reach * side, pans)
    # A few frames of a crowd or of leaves can happen to match.
    return HeldView(centre, np.inf if related.mean() < 0.5 else 0, pans)


def _distances(pictures: Sequence[Image], landmarks: Sequence[Landmarks]) -> Array:
    """Between each two, directly or through others. Infinite if nothing links them."""
    apart = np.where(np.eye(len(pictures)), 0, np.inf)
    outlines = list(map(Outlines, pictures))
    for a, b in combinations(range(len(pictures)), 2):
        if (matrix := landmarks[a].pose_of(landmarks[b])) is not None:
            apart[a, b] = apart[b, a] = travel(matrix, shape_of(pictures[0]))
        elif outlines[a].likeness(outlines[b]) > SAME_EDGES:
            apart[a, b] = apart[b, a] = 0
    linked = apart
    for through in range(len(apart)):
        linked = np.minimum(linked, linked[:, through, None] + linked[through])
    return np.where(np.isfinite(apart), apart, linked)


class Outlines:
    """Other lamps change how things look, but leave their edges in place."""

    def __init__(self, picture: Image) -> None:
        levels = np.log(grey(shrink(picture, EDGE_PIXELS)).astype(np.float32) + 4)
        strengths = (np.sqrt(np.abs(cv2.Sobel(levels, -1, x, 1 - x))) for x in (0, 1))
        fine = np.stack(
            [(one - cv2.blur(one, (7, 7)))[between_captions(levels.shape) > 0] for one in strengths]
        )
        self._directions = fine / (np.linalg.norm(fine, axis=1, keepdims=True) + 1e-6)

    def likeness(self, other: Outlines) -> float:
        """Up to 1, in the worse direction: a pan leaves a horizon in place."""
        return float((self._directions * other._directions).sum(axis=1).min())


def _are_unrelated(pictures: Sequence[Image]) -> bool:
    """Not even in their coarse layout, as frames of water or of a dense crowd would be."""
    layouts = np.array(
        [cv2.resize(grey(one), LAYOUT, interpolation=cv2.INTER_AREA).ravel() for one in pictures]
    )
    if len(pictures) < 2 or np.median(layouts.std(axis=1)) < LAYOUT_CONTRAST:
        return False
    centred = layouts - layouts.mean(axis=1, keepdims=True)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6
    return bool(np.quantile((centred @ centred.T)[np.triu_indices(len(pictures), 1)], 0.8) < LAYOUT_LIKENESS)
