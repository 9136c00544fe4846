"""The different looks that a region has among the sampled frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.core.pictures import shrink, stretch
from labgen_ray.scene.difference import colour_distance
from labgen_ray.scene.fixes.regions import Region
from labgen_ray.scene.judge import as_chances, judge
from labgen_ray.scene.survey import AlignedFrame, Survey

HIDDEN_LEVELS, HIDDEN_SHARE = 20, 0.4
"""A frame is hidden by something if this share of the surroundings differs by these levels."""
JUDGED_SIDES = (224, 352)
"""The long sides at which the judge sees a window. Its verdicts are averaged."""


@dataclass(frozen=True)
class State:
    frames: list[AlignedFrame]
    """The most typical first."""


def find_states(
    survey: Survey,
    region: Region,
    most: int,
    *,
    most_unseen: float = 0.5,
    pixels: int = 40 * 40,
    noise: int = 8,
    same_look: float = 1.0,
) -> list[State]:
    """The most frequent first. Each new one is the frame that is least like those before.

    most_unseen: the share of the window that may be outside a frame.
    pixels: at which looks are compared.
    noise: levels that are no difference.
    same_look: the root mean square of what is left, up to which two frames have one look.
    """
    frames = [v for v in survey.frames if not v.pose or region.cut_from(v.pose.unseen()).mean() < most_unseen]
    if not frames:
        return []
    crops = np.stack([shrink(region.cut_from(frame.picture), pixels) for frame in frames])
    inside = (
        cv2.resize(region.inside.astype(np.float32), crops.shape[2:0:-1], interpolation=cv2.INTER_AREA) > 0
    )
    looks = crops[:, inside].reshape(len(frames), -1).astype(np.float32)

    def distances_from(look: Array) -> Array:
        return np.sqrt(np.square((np.abs(looks - look) - noise).clip(0)).mean(axis=1))

    distances = [distances_from(looks[distances_from(np.median(looks, axis=0)).argmin()])]
    while len(distances) < most and (nearest := np.min(distances, axis=0)).max() > same_look:
        distances.append(distances_from(looks[nearest.argmax()]))
    states, groups = [], np.argmin(distances, axis=0)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        oddness = np.abs(looks[members] - np.median(looks[members], axis=0)).mean(axis=1)
        states.append(State([frames[k] for k in members[np.argsort(oddness, kind="stable")]]))
    return sorted(states, key=lambda state: -len(state.frames))


def objects_in(
    own: Image, other: Image, inside: Plane, sides: Sequence[int] = JUDGED_SIDES
) -> tuple[Plane, Plane]:
    """For either of two 8-bit windows, the probability of an object."""
    shape = shape_of(own)
    # The judge sees no outline of something that hides much of the surroundings too.
    if ((colour_distance(own, other) > HIDDEN_LEVELS) & ~inside).sum() > HIDDEN_SHARE * (~inside).sum():
        return np.zeros(shape, np.float32), np.ones(shape, np.float32)
    logits = np.zeros((2, *shape), np.float32)
    for side in sides:
        scale = side / max(shape_of(own))
        size = [max(1, round(scale * length)) for length in own.shape[1::-1]]
        pair = (
            cv2.resize(one, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
            for one in (own, other)
        )
        logits += [stretch(np.ascontiguousarray(plane), shape) for plane in judge(*pair)]
    in_own, in_other = as_chances(logits / len(sides))
    return in_own, in_other
