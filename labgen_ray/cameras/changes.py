"""Where a picture differs from earlier ones in like light."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from labgen_ray.cameras.measures import DARK
from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.core.pictures import between_captions, shrink, stretch

PIXELS = 400 * 300
LEAST_AREA = 0.002
"""Of the view. An object of 0.3% loses some of its rim."""
DIFFERENT, FAINT = 0.2, 0.1
"""Logarithms of a ratio: of a change's core, and of what belongs to it."""
GAIN_PIXELS, GAIN_WINDOW = 40 * 30, 17
OTHER_TINT, DEEPEST_SHADOW = 0.12, 1.1
SAME_TEXTURE, SOME_TEXTURE = 0.65, 0.01
LEAST_STEPS, MOST_UNREST = 5, 0.25
"""The second is a share of how much a change differs."""
_NEAR = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Witness:
    """An earlier picture, in the present one's pose."""

    picture: Image
    is_valid: Plane


@dataclass(frozen=True)
class Blob:
    mask: Plane
    may_be_shadow: bool
    witness: int
    """The one that is most like it."""


@dataclass(frozen=True)
class Comparison:
    differs: Plane
    is_known: Plane
    blobs: list[Blob]


def unrest_of(frames: Iterable[Image]) -> Plane:
    """How much each place usually differs from one frame to the next: leaves, water, flags, a crowd.

    Something that comes or goes does so in one step, which the median passes over.
    """
    pictures = (_logarithm(shrink(frame, PIXELS)) for frame in frames)
    steps = [_distance(own, _relit(other, own)).clip(0) for other, own in pairwise(pictures)]
    return np.median(steps, axis=0) if len(steps) >= LEAST_STEPS else np.zeros((1, 1), np.float32)


def compare(picture: Image, witnesses: Sequence[Witness], unrest: Plane) -> Comparison:
    """A place has changed if it is unlike all witnesses, each brought to the light around that place."""
    own, shape = _logarithm(picture), shape_of(picture)
    others = [_relit(_logarithm(one.picture), own) for one in witnesses]
    distances = np.stack(
        [
            np.where(one.is_valid, _distance(own, other), np.inf)
            for one, other in zip(witnesses, others, strict=True)
        ]
    )
    least = distances.min(axis=0)
    is_known = np.isfinite(least)
    core = cv2.morphologyEx((is_known & (least > DIFFERENT)).view(np.uint8), cv2.MORPH_OPEN, _NEAR)
    around = cv2.bitwise_and(
        cv2.dilate(core, _NEAR, iterations=3), (is_known & (least > FAINT)).view(np.uint8)
    )
    differs = cv2.morphologyEx(around, cv2.MORPH_CLOSE, _NEAR, iterations=2)
    _, numbered, boxes, _ = cv2.connectedComponentsWithStats(differs)
    blobs = []
    for number in 1 + np.flatnonzero(boxes[1:, cv2.CC_STAT_AREA] >= LEAST_AREA * differs.size):
        mask = numbered == number
        best = int(distances[:, mask].clip(max=9).mean(axis=1).argmin())
        is_restless = stretch(unrest, shape)[mask].mean() > MOST_UNREST * least[mask & is_known].mean()
        if not (is_restless or _is_a_caption(mask, shape) or _is_only_light(own, others[best], mask)):
            blobs.append(Blob(mask, _may_be_shadow(own[mask] - others[best][mask]), best))
    return Comparison(differs > 0, is_known, blobs)


def _logarithm(picture: Image) -> Array:
    return np.log(cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 0.8) + DARK)


def _relit(other: Array, own: Array) -> Array:
    ratios = np.round(128 + 48 * shrink(own - other, GAIN_PIXELS)).clip(0, 255).astype(np.uint8)
    margin = GAIN_WINDOW // 2
    usual = cv2.medianBlur(np.pad(ratios, [(margin,) * 2] * 2 + [(0, 0)], "symmetric"), GAIN_WINDOW)
    return other + stretch((usual[margin:-margin, margin:-margin] - np.float32(128)) / 48, shape_of(own))


def _distance(own: Array, other: Array) -> Plane:
    """An edge may be a pixel off, in either picture."""
    beyond = [
        np.maximum(a - cv2.dilate(b, _NEAR), cv2.erode(b, _NEAR) - a) for a, b in ((own, other), (other, own))
    ]
    return np.maximum(*beyond).max(axis=2)


def _is_a_caption(mask: Plane, shape: tuple[int, int]) -> bool:
    return bool(between_captions(shape)[mask].mean() < 0.1)


def _is_only_light(own: Array, other: Array, mask: Plane) -> bool:
    """The same texture shows through."""
    inner = cv2.erode(mask.view(np.uint8), _NEAR, iterations=3) > 0
    if inner.sum() < mask.sum() / 10:
        return False
    ours, theirs = ((one - cv2.blur(one, (5, 5))).mean(axis=2)[inner] for one in (own, other))
    return bool(
        min(ours.std(), theirs.std()) > SOME_TEXTURE and np.corrcoef(ours, theirs)[0, 1] > SAME_TEXTURE
    )


def _may_be_shadow(ratios: Array) -> bool:
    """Or sunshine: brighter or darker, in about the same tint."""
    gain = ratios.mean(axis=1, keepdims=True)
    is_tinted = np.abs(ratios - gain).max(axis=1) > OTHER_TINT + 0.1 * np.abs(gain[:, 0])
    return bool(np.mean(is_tinted | (np.abs(gain[:, 0]) > DEEPEST_SHADOW)) < 0.4)
