"""Of a camera that pans, zooms, patrols or cuts, the view that it holds longest."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.core.pictures import grey, shrink
from labgen_ray.errors import VideoError
from labgen_ray.registration.landmarks import CAPTION_ROWS, Landmarks
from labgen_ray.registration.pose import travel

HOLDS, HOLDS_OF_PHOTOGRAPHS = (0.005, 0.02, 0.08), (0.25,)
"""How far a camera may stray from a view that it holds, in shares of the long side."""
SETTLED, SURROUNDINGS = 0.65, 3
"""A hold has this share of the frames within so many times its reach. A steady pan has a third."""
LEAST_SHARE = 0.1
EDGE_PIXELS, SAME_EDGES = 128 * 96, 0.25
LAYOUT, LAYOUT_CONTRAST, LAYOUT_LIKENESS = (12, 9), 15, 0.4


@dataclass(frozen=True)
class HeldView:
    centre: int
    """The picture in the middle of it."""
    reach: float
    """In pixels. Infinite if the camera shows no other view, and 0 if it holds none."""


def find_held_view(pictures: Sequence[Image], *, photographs: bool) -> HeldView:
    """`pictures` are evenly spaced in time. It takes evidence to say that the camera moved, not a lack of it."""
    side, holds = max(shape_of(pictures[0])), HOLDS_OF_PHOTOGRAPHS if photographs else HOLDS
    apart = _distances(pictures) / side
    related = np.isfinite(apart).sum(axis=1) > 1
    if not related.any() and _are_unrelated(pictures):
        raise VideoError("no two frames show the same scene, so there is no background to find")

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
        within, around = ((apart <= factor * reach).sum(axis=1) for factor in (1, SURROUNDINGS))
        found.append((*middle(reach, (within >= least) & (within >= SETTLED * around)), reach))
    count, held, reach = max(found, key=lambda hold: hold[0])
    if count:
        return HeldView(held, SURROUNDINGS * reach * side)
    # A few frames of a crowd or of leaves can happen to match.
    return HeldView(centre, np.inf if related.mean() < 0.5 else 0)


def _distances(pictures: Sequence[Image]) -> Array:
    """Between each two, directly or through others. Infinite if nothing links them."""
    apart = np.where(np.eye(len(pictures)), 0, np.inf)
    landmarks, outlines = list(map(Landmarks, pictures)), list(map(edges, pictures))
    for a, b in combinations(range(len(pictures)), 2):
        if (matrix := landmarks[a].pose_of(landmarks[b])) is not None:
            apart[a, b] = apart[b, a] = travel(matrix, shape_of(pictures[0]))
        elif outlines[a] @ outlines[b] > SAME_EDGES:
            apart[a, b] = apart[b, a] = 0
    linked = apart
    for through in range(len(apart)):
        linked = np.minimum(linked, linked[:, through, None] + linked[through])
    return np.where(np.isfinite(apart), apart, linked)


def edges(picture: Image) -> Array:
    """A unit vector. Other lamps change how things look, but leave their outlines in place."""
    levels = np.log(grey(shrink(picture, EDGE_PIXELS)).astype(np.float32) + 4)
    strength = np.sqrt(np.hypot(cv2.Sobel(levels, -1, 1, 0), cv2.Sobel(levels, -1, 0, 1)))
    caption = round(CAPTION_ROWS * len(strength))
    fine = (strength - cv2.blur(strength, (7, 7)))[caption : len(strength) - caption].ravel()
    return fine / (np.linalg.norm(fine) + 1e-6)


def _are_unrelated(pictures: Sequence[Image]) -> bool:
    """Not even in their coarse layout, as frames of water or of a dense crowd would be."""
    layouts = np.array([cv2.resize(grey(one), LAYOUT, interpolation=cv2.INTER_AREA).ravel() for one in pictures])
    if len(pictures) < 2 or layouts.std(axis=1).min() < LAYOUT_CONTRAST:
        return False
    return bool(np.quantile(np.corrcoef(layouts)[np.triu_indices(len(pictures), 1)], 0.9) < LAYOUT_LIKENESS)
