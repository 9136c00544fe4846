"""A small network that looks at two pictures of one scene, and says which has an object where.

Time cannot tell a parked car from the road under it. But where two pictures differ, the outline of the
difference is an edge in the one with the object. `python -m training` teaches it that and more.
"""

import threading
from importlib.resources import files

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of

COARSEST_CELL = 32
_per_thread = threading.local()


def judge(first: Image, second: Image) -> Array:
    """(2, H, W): for either picture, the log-odds that a pixel shows an object or its shadow."""
    if not hasattr(_per_thread, "network"):
        weights = (files(__package__) / "shipped/judge.onnx").read_bytes()
        _per_thread.network = cv2.dnn.readNetFromONNX(np.frombuffer(weights, np.uint8))
    height, width = shape_of(first)
    extra = -height % COARSEST_CELL, -width % COARSEST_CELL
    top, left = extra[0] // 2, extra[1] // 2
    pair = np.concatenate([first.transpose(2, 0, 1), second.transpose(2, 0, 1)])
    pair = np.pad(pair, [(0, 0), (top, extra[0] - top), (left, extra[1] - left)], "edge")
    _per_thread.network.setInput(pair[None].astype(np.float32, order="C"))
    planes = [cv2.resize(plane, None, fx=2, fy=2) for plane in _per_thread.network.forward()[0]]
    return np.stack(planes)[:, top : top + height, left : left + width]
