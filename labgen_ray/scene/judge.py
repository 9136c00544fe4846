"""A small network that looks at two pictures of one scene, and says which has an object where.

Time cannot tell a parked car from the road under it. But where two pictures differ, the outline of the
difference is an edge in the one with the object. `training/` teaches it that and more.
"""

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.core.pictures import local_mean
from labgen_ray.core.small_networks import COARSEST_CELL, SmallNetwork
from labgen_ray.scene.difference import DIFFERENT, colour_distance

_network = SmallNetwork(__package__, "shipped/judge.onnx")
CONTRASTS, CONFUSED = (1, 0.4, 0.15), 0.04
"""Strong, blurred patterns make it see objects where both pictures are the same. While its mean verdict in
such places is above `CONFUSED`, it is asked again with less contrast."""


def judge(first: Image, second: Image) -> Array:
    """(2, H, W): for either picture, the log-odds that a pixel shows an object or its shadow."""
    is_same = (
        local_mean(cv2.threshold(colour_distance(first, second), DIFFERENT, 1, cv2.THRESH_BINARY)[1], 1 / 8)
        == 0
    )
    for contrast in CONTRASTS:
        logits = _ask(
            *(cv2.addWeighted(one, contrast, one, 0, 128 * (1 - contrast)) for one in (first, second))
        )
        if (as_chances(logits[:, ::4, ::4]) * is_same[::4, ::4]).mean() <= CONFUSED:
            break
    return logits


def as_chances(logits: Array) -> Array:
    return (1 + np.tanh(logits / 2)) / 2


def _ask(first: Image, second: Image) -> Array:
    height, width = shape_of(first)
    extra = -height % COARSEST_CELL, -width % COARSEST_CELL
    top, left = extra[0] // 2, extra[1] // 2
    pair = np.concatenate([first.transpose(2, 0, 1), second.transpose(2, 0, 1)])
    pair = np.pad(pair, [(0, 0), (top, extra[0] - top), (left, extra[1] - left)], "edge")
    planes = [cv2.resize(plane, None, fx=2, fy=2) for plane in _network(pair)]
    return np.stack(planes)[:, top : top + height, left : left + width]
