"""A montage without steps of brightness at its seams, by its parts' gradients (Pérez et al. 2003)."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.simd.compiling import kernel

REACH = 0.08
"""The share of the short side over which a step is spread."""
LIGHT = 48
"""Levels. A part that is further from the montage shows another thing, whose outline must stay."""
NEGLIGIBLE = 0.01
"""A picture with less of the weight at a place is skipped there."""


@dataclass(frozen=True)
class Montage:
    picture: Image
    parts: Sequence[Image]
    costs: Array
    """(parts, H, W): by these, they were blended."""

    def levelled(self) -> Image:
        """With the cheap parts' gradients, but near the montage: a screened Poisson equation."""
        weights = np.exp(self.costs.min(axis=0) - self.costs, dtype=np.float32)
        weights /= weights.sum(axis=0)
        height, width = shape_of(self.picture)
        # OpenCV's transform is quick only for even sides with small factors.
        rows, columns = (2 * cv2.getOptimalDFTSize(-(-side // 2)) for side in (height, width))
        steps = np.zeros((3, rows, columns), np.float32)
        for part, weight in zip(self.parts, weights, strict=True):
            _add_steps(cv2.subtract(part, self.picture, dtype=cv2.CV_16S), weight, steps)
        down, across = (2 - 2 * np.cos(np.pi * np.arange(side) / side) for side in (rows, columns))
        stiffness = (down[:, None] + across + (REACH * min(height, width)) ** -2).astype(np.float32)
        offsets = cv2.merge([cv2.idct(cv2.dct(plane) / stiffness) for plane in steps])
        return cv2.add(self.picture, offsets[:height, :width], dtype=cv2.CV_8U)


@kernel()
def _add_steps(apart: Array, weight: Array, steps: Array) -> None:
    """The divergence of the gradients by which one part differs from the montage."""
    for y in range(weight.shape[0]):
        for x in range(weight.shape[1]):
            for axis in range(2):
                v, u = y - axis, x - 1 + axis
                share = (weight[y, x] + weight[v, u]) / 2
                if min(v, u) >= 0 and share > NEGLIGIBLE:
                    for channel in range(3):
                        step = apart[y, x, channel] - apart[v, u, channel]
                        if max(abs(apart[y, x, channel]), abs(apart[v, u, channel])) <= LIGHT:
                            steps[channel, y, x] += share * step
                            steps[channel, v, u] -= share * step
