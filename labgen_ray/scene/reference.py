"""What a frame is compared with: the empty scene in one lighting, and what is usual in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Shape, shape_of
from labgen_ray.core.pictures import halved
from labgen_ray.registration.aligner import Aligner
from labgen_ray.registration.pose import Pose
from labgen_ray.scene.difference import colour_distance
from labgen_ray.scene.light import colour_grid, gain_between, relit, without_gain
from labgen_ray.scene.sample import finest
from labgen_ray.scene.usual import Usual, flicker_of
from labgen_ray.scene.view import Appearance

COARSEST_PIXELS = 160_000
"""At most, of the size at which pose and light are found, and large things judged."""


def pyramid(frame: Array) -> list[Array]:
    """From the finest size to the coarsest, each half of the one before."""
    levels = [finest(frame)]
    while levels[-1].shape[0] * levels[-1].shape[1] > COARSEST_PIXELS:
        levels.append(halved(levels[-1]))
    return levels


class Reference:
    def __init__(
        self,
        picture: Image,
        examples: Sequence[Image] = (),
        *,
        gate: int = 8,
        per_flicker: int = 2,
        per_edge: float = 0.25,
    ) -> None:
        """
        gate: levels by which any pixel must differ for the network to look there.
        per_flicker: more, per level of its usual flicker.
        per_edge: more, per level of contrast around it.
        """
        self.levels = pyramid(picture)
        self.colours, self._aligner = colour_grid(self.levels[-1]), Aligner(self.levels[-1], quick=True)
        matches = [self.match(pyramid(one)) for one in examples] or [self.as_it_is(self.levels)]
        self.usual = [
            Usual.of(empty, [one.halved(k) for one in matches]) for k, empty in enumerate(self.levels)
        ]
        coarsest, near = self.levels[-1], np.ones((3, 3), np.uint8)
        flicker = cv2.dilate(flicker_of([one.coarsest for one in matches]), near)
        edges = colour_distance(cv2.dilate(coarsest, near), cv2.erode(coarsest, near))
        self.gate = cv2.addWeighted(flicker, per_flicker, edges, per_edge, gate)

    def as_it_is(self, levels: Sequence[Image]) -> MatchedFrame:
        return MatchedFrame(self, levels, None, None, levels[-1], is_exact=False)

    def match(self, levels: Sequence[Image]) -> MatchedFrame:
        """Of a frame's pyramid."""
        pose = self._aligner.pose_of(levels[-1])
        aligned = levels[-1] if pose is None else pose.align_onto(levels[-1], self.levels[-1])
        gain = gain_between(colour_grid(aligned), self.colours)
        return MatchedFrame(self, levels, pose, gain, without_gain(aligned, self.levels[-1], gain))


@dataclass(frozen=True)
class MatchedFrame:
    """A frame, as the camera would have shown it in the scene's pose and light."""

    reference: Reference
    levels: Sequence[Image]
    pose: Pose | None
    gain: Array | None
    coarsest: Image
    is_exact: bool = True
    """If not, its pose and light are only known to be close to the scene's."""

    @cached_property
    def excess(self) -> Plane:
        """At the coarsest size, how far each pixel is past the gate."""
        return cv2.subtract(colour_distance(self.coarsest, self.reference.levels[-1]), self.reference.gate)

    def halved(self, level: int) -> Image:
        if level == len(self.levels) - 1:
            return halved(self.coarsest)
        return self.part(level + 1, 0, 0, shape_of(self.levels[level + 1]))

    def part(self, level: int, top: int, left: int, shape: Shape) -> Image:
        box = np.s_[top : top + shape[0], left : left + shape[1]]
        if level == len(self.levels) - 1:
            return self.coarsest[box]
        frame, empty = self.levels[level], self.reference.levels[level]
        aligned = frame[box] if self.pose is None else self.pose.align_onto(frame, empty[box], top, left)
        return without_gain(aligned, empty[box], self.gain, shape_of(frame), top, left)

    def empty(self, picture: Image) -> Image:
        """A picture of the scene, of any size, in this frame's pose and light."""
        if not self.is_exact:
            return self.reference.match(self.levels).empty(picture)
        lit = relit(picture, self.gain)
        return lit if self.pose is None else self.pose.undo(lit, shape_of(lit))

    def is_same_view(self) -> bool:
        return Appearance(self.levels[-1]).is_same_view(Appearance(self.empty(self.reference.levels[-1])))
