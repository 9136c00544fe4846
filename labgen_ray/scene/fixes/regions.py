"""The part of a picture that a fix is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Box, Plane, Shape, Window, shape_of
from labgen_ray.core.frames import size_text
from labgen_ray.errors import SettingsError

CONTEXT, LEAST_CONTEXT = 0.5, 24
"""Around a region, in shares of its long side and in pixels."""
MOST_STROKES = 100
"""Each costs a fix of its own."""


@dataclass(frozen=True)
class Region:
    box: Box
    shape: Shape
    """Of the whole picture."""
    stencil: Plane | None = None
    """Within the box, if it was painted."""

    @classmethod
    def boxed(cls, box: Sequence[int], shape: Shape) -> Region:
        """A box may reach past the picture's edge."""
        if len(box) != 4 or not all(isinstance(value, Integral) for value in box):
            raise SettingsError(f"a box is four whole numbers, its left, top, width and height, not {box}")
        left, top, width, height = map(int, box)
        right, bottom, left, top = (
            min(shape[1], left + width),
            min(shape[0], top + height),
            max(0, left),
            max(0, top),
        )
        if right <= left or bottom <= top:
            raise SettingsError(f"the box {tuple(box)} holds no pixel of the {size_text(shape)} picture")
        return cls((left, top, right - left, bottom - top), shape)

    @classmethod
    def painted(cls, mask: Plane, most: float = MOST_STROKES) -> list[Region]:
        """One for each group of strokes."""
        near = cv2.dilate(mask.view(np.uint8), np.ones((LEAST_CONTEXT // 2,) * 2, np.uint8))
        count, groups = cv2.connectedComponents(near)
        if count - 1 > most:
            raise SettingsError(
                f"the mask has {count - 1} separate white patches, past the limit of {MOST_STROKES}"
            )
        regions = []
        for group in range(1, count):
            left, top, width, height = cv2.boundingRect((own := mask & (groups == group)).view(np.uint8))
            stencil = own[top : top + height, left : left + width].copy()
            regions.append(cls((left, top, width, height), shape_of(mask), stencil))
        return regions

    @property
    def window(self) -> Window:
        """With its surroundings."""
        left, top, width, height = self.box
        margin = max(LEAST_CONTEXT, round(CONTEXT * max(width, height)))
        return (
            slice(max(0, top - margin), min(self.shape[0], top + height + margin)),
            slice(max(0, left - margin), min(self.shape[1], left + width + margin)),
        )

    @property
    def inside(self) -> Plane:
        """A mask of the window."""
        (rows, columns), (left, top, width, height) = self.window, self.box
        inside = np.zeros((rows.stop - rows.start, columns.stop - columns.start), bool)
        inside[top - rows.start :, left - columns.start :][:height, :width] = (
            True if self.stencil is None else self.stencil
        )
        return inside

    def off_the_rim(self) -> Plane:
        """The window but for a strip wherever the picture goes on beyond it, in which a fix can fade out."""
        (rows, columns), within = self.window, np.zeros_like(self.inside)
        strip = max(LEAST_CONTEXT // 3, max(within.shape) // 25)
        top, left = (strip * (side.start > 0) for side in self.window)
        bottom, right = strip * (rows.stop < self.shape[0]), strip * (columns.stop < self.shape[1])
        within[top : len(within) - bottom, left : within.shape[1] - right] = True
        return within

    def within(self, shape: Shape) -> Region:
        """Its box, in a smaller copy of the picture."""
        left, top, width, height = (
            (np.tile(np.divide(shape, self.shape)[::-1], 2) * self.box).astype(int).tolist()
        )
        return Region.boxed((left, top, max(1, width), max(1, height)), shape)

    def cut_from(self, small: Array) -> Array:
        """The window, in a smaller copy of the picture."""
        scales = np.divide(shape_of(small), self.shape)
        rows, columns = (
            slice(int(side.start * scale), int(np.ceil(side.stop * scale)))
            for side, scale in zip(self.window, scales, strict=True)
        )
        return small[rows, columns]


def grown(mask: Plane, pixels: float) -> Plane:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5) <= pixels


def opened(mask: Plane, pixels: float) -> Plane:
    """Without what is thinner than twice that."""
    return grown(~grown(~mask, pixels), pixels)


def closed(mask: Plane, pixels: float) -> Plane:
    """Without gaps that are narrower than twice that."""
    return ~opened(~mask, pixels)
