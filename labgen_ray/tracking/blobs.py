"""The separate patches of a mask."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from labgen_ray.core.arrays import Box, Plane, Shape, shape_of
from labgen_ray.tracking.pairing import near_pairs

BODY, LIMB = 255, 1
"""The values in a stencil. A tail or a cable belongs to an object, but has no say in where that is."""
THIN = 0.3
"""Such a thing has less than this share of its body's thickness."""


@dataclass(frozen=True)
class Patch:
    """The part of a plane outside of which it is 0."""

    values: Plane
    top: int = 0
    left: int = 0

    def within(self, plane: Plane) -> Plane:
        return plane[self.top :, self.left :][: self.values.shape[0], : self.values.shape[1]]

    def whole(self, shape: Shape) -> Plane:
        if shape_of(self.values) == shape:
            return self.values
        plane = np.zeros(shape, np.uint8)
        self.within(plane)[:] = self.values
        return plane


def overlaid(patches: Sequence[Patch]) -> Patch:
    """Their maximum."""
    top, left = min(one.top for one in patches), min(one.left for one in patches)
    bottom = max(one.top + one.values.shape[0] for one in patches)
    right = max(one.left + one.values.shape[1] for one in patches)
    canvas = np.zeros((bottom - top, right - left), np.uint8)
    for one in patches:
        part = Patch(one.values, one.top - top, one.left - left).within(canvas)
        np.maximum(part, one.values, out=part)
    return Patch(canvas, top, left)


@dataclass(frozen=True)
class Blob(Patch):
    """Its `values` are its stencil, and fill its box."""

    area: int = 0
    contrast: float = 0
    """With the scene, as the logarithm of a ratio. It is below 0 if the blob is the darker."""
    thickness: float = 0
    """Pixels across its widest place."""
    arena: int = 0

    @property
    def box(self) -> Box:
        return self.left, self.top, self.values.shape[1], self.values.shape[0]

    @property
    def size(self) -> int:
        return max(self.values.shape)

    def with_stencil(self, stencil: Patch) -> Blob:
        x, y, width, height = cv2.boundingRect(stencil.values)
        values = stencil.values[y : y + height, x : x + width].copy()
        return replace(
            self, values=values, top=stencil.top + y, left=stencil.left + x, area=cv2.countNonZero(values)
        )

    def is_within(self, shape: Shape) -> bool:
        """Whether it keeps off the edges of a picture of this shape."""
        left, top, width, height = self.box
        return min(top, left, shape[0] - top - height, shape[1] - left - width) > 0

    def gap(self, *, least: int = 6, share: float = 0.05) -> int:
        """The pixels that may lie between it and a fragment: the `least`, and a `share` of its size."""
        return round(least + share * self.size)

    def nearly_touches(self, other: Blob) -> bool:
        gap, (height, width) = self.gap(), other.values.shape
        top, left = other.top - self.top - gap, other.left - self.left - gap
        near = self.values[
            max(0, top) : max(0, top + height + 2 * gap), max(0, left) : max(0, left + width + 2 * gap)
        ]
        return self.arena == other.arena and bool(near.size and near.any())

    def together_with(self, other: Blob) -> Blob:
        if other.thickness < THIN * self.thickness:
            other = replace(other, values=np.minimum(other.values, LIMB))
        return self.with_stencil(overlaid([self, other]))


def find_blobs(mask: Patch, least_area: float) -> list[Blob]:
    """By their outlines, which is much quicker on a nearly empty mask than numbering its pixels."""
    blobs = []
    for outline in cv2.findContours(mask.values, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        if width * height >= least_area:
            inside = np.zeros((height, width), np.uint8)
            cv2.drawContours(inside, [outline], 0, 255, cv2.FILLED, offset=(-x, -y))
            inside &= mask.values[y : y + height, x : x + width]
            blobs.append(Blob(inside, mask.top + y, mask.left + x, cv2.countNonZero(inside)))
    return [blob for blob in blobs if blob.area >= least_area]


def with_fragments_joined(blobs: Sequence[Blob], *, largest_share: float = 0.5) -> list[Blob]:
    """A leg or a hand that the mask has cut off goes back to the much larger blob that it nearly touches.

    largest_share: of that one's area, that a fragment has.
    """
    blobs = sorted(blobs, key=lambda blob: -blob.area)
    if not blobs[1:]:
        return blobs
    boxes, areas = np.array([one.box for one in blobs]), np.array([one.area for one in blobs])
    centres, owners = boxes[:, :2] + boxes[:, 2:] / 2, list(range(len(blobs)))
    large, small = near_pairs(centres, np.array([one.size + one.gap() for one in blobs]), centres)
    is_fragment, joined = areas[small] < largest_share * areas[large], dict(enumerate(blobs))
    for fragment, near in sorted(zip(small[is_fragment].tolist(), large[is_fragment].tolist(), strict=True)):
        if fragment in joined and blobs[near].nearly_touches(blobs[fragment]):
            owner = owners[fragment] = owners[near]
            joined[owner] = joined[owner].together_with(joined.pop(fragment))
    return list(joined.values())
