"""The two networks that ship with the project. OpenCV runs them, since it starts far sooner than torch."""

import threading
from importlib.resources import files

import cv2
import numpy as np

from labgen_ray.core.arrays import Array

COARSEST_CELL = 32
"""The sides of their input are multiples of this."""


def rounded_up(side: int) -> int:
    return side + -side % COARSEST_CELL


class SmallNetwork(threading.local):
    def __init__(self, package: str, name: str) -> None:
        self._file = files(package) / name

    def __call__(self, planes: Array) -> Array:
        """(channels, H, W), in and out."""
        if not hasattr(self, "_network"):
            self._network = cv2.dnn.readNetFromONNX(np.frombuffer(self._file.read_bytes(), np.uint8))
        self._network.setInput(planes[None].astype(np.float32, order="C"))
        return self._network.forward()[0]
