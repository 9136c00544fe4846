"""Between the input's pixels, in which users get places, and those of the cropped and scaled frames."""

from dataclasses import dataclass

import numpy as np

from labgen_ray.core.arrays import Array


@dataclass(frozen=True)
class Framing:
    corner: Array
    zoom: Array
    """Both have an x and a y. The zoom is the input's pixels per pixel of a frame."""

    def to_input(self, places: Array) -> Array:
        return self.corner + self.zoom * (places + 0.5) - 0.5

    def to_frame(self, places: Array) -> Array:
        return (places + 0.5 - self.corner) / self.zoom - 0.5

    def boxes_to_input(self, boxes: Array) -> Array:
        return (
            np.hstack([self.corner + self.zoom * boxes[:, :2], self.zoom * boxes[:, 2:]]).round().astype(int)
        )
