"""Where the result may not be the scene, and where something seems to be left in it."""

from collections.abc import Sequence

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Box, Image, Plane, Shape
from labgen_ray.core.pictures import between_captions, grey, scaled_box, stretch
from labgen_ray.scene.difference import colour_distance
from labgen_ray.scene.figures import painted
from labgen_ray.scene.swaying import RESTLESS
from labgen_ray.scene.verdicts import Verdicts

FLAGGED = 0.25
"""The candidates' mean verdict on the draft from which a place is in doubt."""
DOUBTFUL = 0.3
"""The least confidence of all but leftovers, which have none."""
LEAST_AREA = 0.002
"""Of the picture, for a leftover."""


def confidence_of(
    draft: Image,
    pictures: Sequence[Image],
    verdicts: Verdicts,
    changes: Plane,
    people: Sequence[Box],
    shape: Shape,
) -> tuple[Plane, list[Box], list[Box]]:
    """An 8-bit map of this `shape`, and in it the boxes of the leftovers, by size, and of the `people`.

    A place is trusted if the judge finds nothing in it, and the clean `pictures` have one colour there.
    """
    foreground = np.average(verdicts.drafts, axis=0, weights=verdicts.weight + np.float32(1e-9))
    distances = np.stack([colour_distance(one, draft) for one in pictures]).clip(max=40)
    squares = np.square(distances, dtype=np.float32)
    spread = np.sqrt(np.average(squares, axis=0, weights=verdicts.agreement() + np.float32(1e-9)))
    trust = np.minimum(np.interp(foreground, (0.1, FLAGGED), (1, 0)), np.interp(spread, (8, 20), (1, 0)))
    trust = trust.clip(min=DOUBTFUL)

    # Thin things, such as a tape that flutters, and a camera's clock are not worth a warning.
    square = np.ones((1 + min(foreground.shape) // 40,) * 2, np.uint8)
    flagged = (foreground > FLAGGED).view(np.uint8) * between_captions(foreground.shape)
    trust[is_someone := painted(people, foreground.shape)] = 0
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(flagged, cv2.MORPH_OPEN, square))
    leftovers = []
    for k in 1 + np.argsort(-boxes[1:, cv2.CC_STAT_AREA]):
        if boxes[k, cv2.CC_STAT_AREA] < LEAST_AREA * patches.size:
            break
        patch = patches == k
        near = cv2.dilate(patch.view(np.uint8), square, iterations=4) > 0
        # Leaves are restless all around, and someone who fidgets only within.
        if (
            not is_someone[patch].any()
            and changes[near].mean() < RESTLESS
            and _is_a_thing(patch, draft, pictures, verdicts)
        ):
            trust[near & (foreground > FLAGGED / 2)] = 0
            leftovers.append(scaled_box(tuple(boxes[k, :4]), foreground.shape, shape))
    return (
        stretch(np.round(255 * trust).astype(np.uint8), shape),
        leftovers,
        [scaled_box(one, foreground.shape, shape) for one in people],
    )


def _is_a_thing(
    patch: Plane,
    draft: Image,
    pictures: Sequence[Image],
    verdicts: Verdicts,
    *,
    least_verdict: float = 0.6,
    least_outline: float = 15,
    least_detail: float = 0.33,
) -> bool:
    """Each test rules out something else that the judge flags.

    least_verdict: on the draft, in shares of that on the others. Clean ground among traffic has less.
    least_outline: levels by which its strongest tenth stands out. Clouds have less.
    least_detail: the share of its difference from the others that is fine detail. Light has less.
    """
    in_draft, in_others, weight = (one[:, patch] for one in (verdicts.drafts, verdicts.own, verdicts.weight))
    levels, telling = grey(draft).astype(np.float32), weight * in_draft * (1 - in_others)
    differences = [grey(one) - levels for one in pictures]
    fine = (telling * np.abs([_detail(one)[patch] for one in differences])).sum()
    whole = (telling * np.abs([one[patch] for one in differences])).sum()
    return bool(
        (weight * in_draft).sum() >= least_verdict * (weight * in_others).sum()
        and np.quantile(np.abs(_detail(levels)[patch]), 0.9) >= least_outline
        and fine >= least_detail * whole
    )


def _detail(levels: Plane) -> Array:
    return levels - cv2.blur(levels, (7, 7))
