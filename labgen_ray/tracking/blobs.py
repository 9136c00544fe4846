"""The separate patches of a mask."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Plane, Shape, shape_of

SPLITTING_STEPS = 5
"""Of k-means. Good seeds need few."""
MOST_JOINED = 300
"""Blobs in a frame. Joining more would take long, and they are a swarm."""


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


@dataclass(frozen=True)
class Blob:
    left: int
    top: int
    stencil: Plane
    """Its pixels within its box."""
    area: int
    centre: Array
    """Its x and y."""

    @classmethod
    def of(cls, stencil: Plane, left: int, top: int) -> Blob:
        x, y, width, height = cv2.boundingRect(stencil)
        stencil, left, top = stencil[y : y + height, x : x + width], left + x, top + y
        sums = cv2.moments(stencil, binaryImage=True)
        centre = np.array([left + sums["m10"] / sums["m00"], top + sums["m01"] / sums["m00"]])
        return cls(left, top, stencil, round(sums["m00"]), centre)

    @property
    def size(self) -> int:
        return max(self.stencil.shape)

    def is_within(self, shape: Shape) -> bool:
        """Whether it keeps off the edges of a picture of this shape."""
        bottom, right = np.add(self.stencil.shape, (self.top, self.left))
        return bool(min(self.top, self.left, shape[0] - bottom, shape[1] - right) > 0)

    def distance_to(self, place: Array) -> float:
        """From its box."""
        corner = np.array([self.left, self.top])
        return float(np.linalg.norm(place - place.clip(corner, corner + self.stencil.shape[::-1])))

    def nearly_touches(
        self, fragment: Blob, *, largest_share: float = 0.5, least_gap: int = 6, gap_share: float = 0.05
    ) -> bool:
        """
        largest_share: of its area, that a fragment has.
        least_gap: pixels that may lie between the two.
        gap_share: more, in shares of its size.
        """
        gap, (height, width) = round(least_gap + gap_share * self.size), fragment.stencil.shape
        top, left = fragment.top - self.top - gap, fragment.left - self.left - gap
        near = self.stencil[
            max(0, top) : max(0, top + height + 2 * gap), max(0, left) : max(0, left + width + 2 * gap)
        ]
        return fragment.area < largest_share * self.area and bool(near.size and near.any())

    def together_with(self, other: Blob) -> Blob:
        top, left = min(self.top, other.top), min(self.left, other.left)
        ends = np.max(
            [np.add(one.stencil.shape, (one.top - top, one.left - left)) for one in (self, other)], axis=0
        )
        both = np.zeros(ends.tolist(), np.uint8)
        for one in (self, other):
            part = Patch(one.stencil, one.top - top, one.left - left).within(both)
            part |= one.stencil
        area = self.area + other.area
        return Blob(left, top, both, area, (self.area * self.centre + other.area * other.centre) / area)

    def protrusions(self, side: int) -> list[Blob]:
        """The parts in which no square of this side fits."""
        square = np.ones((side | 1,) * 2, np.uint8)
        thin = cv2.morphologyEx(
            self.stencil, cv2.MORPH_TOPHAT, square, borderType=cv2.BORDER_CONSTANT, borderValue=0
        )
        return find_blobs(Patch(thin, self.top, self.left), side)

    def split(self, seeds: Array) -> list[Blob]:
        """By k-means from these places, for animals that touch."""
        points = np.argwhere(self.stencil)[:, ::-1]
        centres = seeds - seeds.mean(axis=0) + self.centre - [self.left, self.top]
        for _ in range(SPLITTING_STEPS):
            owners = np.square(points[:, None] - centres).sum(axis=2).argmin(axis=1)
            centres = np.array([points[owners == k].mean(axis=0) for k in np.unique(owners)])
        numbered = np.zeros(self.stencil.shape, np.int32)
        numbered[points[:, 1], points[:, 0]] = owners + 1
        return [Blob.of((numbered == k + 1).view(np.uint8), self.left, self.top) for k in np.unique(owners)]


def find_blobs(mask: Patch, least_area: float) -> list[Blob]:
    """By their outlines, which is much quicker on a nearly empty mask than numbering its pixels."""
    blobs = []
    for outline in cv2.findContours(mask.values, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        if width * height >= least_area:
            inside = np.zeros((height, width), np.uint8)
            cv2.drawContours(inside, [outline], 0, 255, cv2.FILLED, offset=(-x, -y))
            blobs.append(
                Blob.of(inside & mask.values[y : y + height, x : x + width], mask.left + x, mask.top + y)
            )
    return [blob for blob in blobs if blob.area >= least_area]


def with_fragments_joined(blobs: Sequence[Blob]) -> list[Blob]:
    """A leg or a hand that the mask has cut off goes back to the much larger blob that it nearly touches."""
    blobs = sorted(blobs, key=lambda blob: -blob.area)
    if len(blobs) > MOST_JOINED:
        return blobs
    joined: list[Blob] = []
    for blob in blobs:
        if (owner := next((k for k, other in enumerate(joined) if other.nearly_touches(blob)), None)) is None:
            joined.append(blob)
        else:
            joined[owner] = joined[owner].together_with(blob)
    return joined
