"""Where a picture differs from earlier ones in like light."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

import cv2
import numpy as np

from labgen_ray.cameras.measures import DARK
from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.core.pictures import between_captions, halved_to, stretch
from labgen_ray.scene.light import GRID_CELLS, smooth_gain

PIXELS = 400 * 300
"""At which pictures are compared."""
LEAST_AREA = 0.002
"""Of the view. An object of 0.3% loses some of its rim."""
OTHER_TINT, DEEPEST_SHADOW = 0.12, 1.1
"""Logarithms of a ratio: between the channels, and of the deepest shadow."""
LEAST_FRAMES = 6
"""Fewer say nothing about unrest."""
_NEAR = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Baseline:
    """An earlier picture, in the present one's pose."""

    picture: Image
    is_valid: Plane


@dataclass(frozen=True)
class ChangedArea:
    mask: Plane
    may_be_shadow: bool
    is_steady: bool
    """The period's frames bear it out."""
    baseline: int
    """The one that is most like it."""


@dataclass(frozen=True)
class Comparison:
    differs: Plane
    is_known: Plane
    areas: list[ChangedArea]


def compare(
    picture: Image,
    baselines: Sequence[Baseline],
    frames: Sequence[Image],
    *,
    different: float = 0.2,
    faint: float = 0.1,
    like_a_thing: float = 0.4,
    most_unrest: float = 0.12,
) -> Comparison:
    """A place has changed if it is unlike all baselines, each brought to the light around that place.

    different: the logarithm of a ratio, in the core of a change.
    faint: the same, in what belongs to it.
    like_a_thing: the share of a change that light cannot explain, below which it may be a shadow.
    most_unrest: of the period's frames there, in shares of the change.
    """
    own, shape = _logarithm(picture), shape_of(picture)
    others = [_relit(_logarithm(one.picture), own) for one in baselines]
    distances = np.stack(
        [
            np.where(one.is_valid, _distance(own, other), np.inf)
            for one, other in zip(baselines, others, strict=True)
        ]
    )
    least = distances.min(axis=0)
    is_known = np.isfinite(least)
    core = cv2.morphologyEx((is_known & (least > different)).view(np.uint8), cv2.MORPH_OPEN, _NEAR)
    around = cv2.bitwise_and(
        cv2.dilate(core, _NEAR, iterations=3), (is_known & (least > faint)).view(np.uint8)
    )
    differs = cv2.morphologyEx(around, cv2.MORPH_CLOSE, _NEAR, iterations=2)
    areas, unrest = [], cache(partial(_unrest, own, frames))
    for whole in _large_parts(differs):
        best = int(distances[:, whole].clip(max=9).mean(axis=1).argmin())
        is_unlike_light = _is_unlike_light(own - others[best])
        masks = [whole]
        if is_unlike_light[whole].mean() < like_a_thing:  # a thing may stand in a shadow
            solid = cv2.morphologyEx(
                (whole & is_unlike_light).view(np.uint8), cv2.MORPH_OPEN, _NEAR, iterations=2
            )
            masks = _large_parts(solid) or masks
        for mask in masks:
            if between_captions(shape)[mask].mean() >= 0.1:
                is_steady = unrest()[mask].mean() <= most_unrest * least[mask & is_known].mean()
                may_be_shadow = is_unlike_light[mask].mean() < like_a_thing
                areas.append(ChangedArea(mask, bool(may_be_shadow), bool(is_steady), best))
    return Comparison(differs > 0, is_known, areas)


def _unrest(own: Array, frames: Sequence[Image]) -> Plane:
    """How much a period's frames usually differ from its picture, or from each other if that is more.

    It is high in leaves, water and flags, and where the method has left something that was only passing.
    """
    if len(frames) < LEAST_FRAMES:
        return np.zeros(shape_of(own), np.float32)
    relit = [_relit(_logarithm(stretch(frame, shape_of(own))), own) for frame in frames]
    pairs = [(own, one) for one in relit], pairwise(relit)
    return np.max([np.median([_distance(*pair) for pair in some], axis=0) for some in pairs], axis=0).clip(0)


def _large_parts(marked: Plane) -> list[Plane]:
    _, numbered, boxes, _ = cv2.connectedComponentsWithStats(marked)
    return [
        numbered == k + 1 for k in np.flatnonzero(boxes[1:, cv2.CC_STAT_AREA] >= LEAST_AREA * marked.size)
    ]


def _logarithm(picture: Image) -> Array:
    return np.log(cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 0.8) + DARK)


def _relit(other: Array, own: Array) -> Array:
    return other + stretch(smooth_gain(halved_to(own - other, GRID_CELLS)), shape_of(own))


def _distance(own: Array, other: Array) -> Plane:
    """An edge may be a pixel off, in either picture."""
    beyond = [
        np.maximum(a - cv2.dilate(b, _NEAR), cv2.erode(b, _NEAR) - a) for a, b in ((own, other), (other, own))
    ]
    return np.maximum(*beyond).max(axis=2)


def _is_unlike_light(ratios: Array) -> Plane:
    """Shadow and sunshine make a place darker or brighter, in about the same tint."""
    gain = ratios.mean(axis=2)
    is_tinted = np.abs(ratios - gain[..., None]).max(axis=2) > OTHER_TINT + 0.1 * np.abs(gain)
    return is_tinted | (np.abs(gain) > DEEPEST_SHADOW)
