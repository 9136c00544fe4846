"""What a frame is compared with: the empty scene in one lighting, and what is usual in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Shape, shape_of
from labgen_ray.core.pictures import colour_distance, halved, halved_to
from labgen_ray.motion.evidence import Usual, flicker_of
from labgen_ray.registration.pose import Pose
from labgen_ray.registration.shake import Shake
from labgen_ray.scene.gain import colour_grid, log_gain, relit, without_gain
from labgen_ray.scene.texture import Texture

SAMPLES = 48
FINEST_PIXELS, COARSEST_PIXELS = 2_400_000, 160_000
GATE, GATE_PER_FLICKER, GATE_PER_EDGE = 8, 2, 0.25
"""Levels by which a pixel must differ for the network to look there."""


def finest(frame: Array) -> Array:
    """The size that the detector starts from."""
    return halved_to(frame, FINEST_PIXELS)


def pyramid(frame: Array) -> list[Array]:
    """From the finest size to the coarsest, each half of the one before."""
    levels = [finest(frame)]
    while levels[-1].shape[0] * levels[-1].shape[1] > COARSEST_PIXELS:
        levels.append(halved(levels[-1]))
    return levels


class Reference:
    def __init__(self, picture: Image, samples: Sequence[Image]) -> None:
        self.levels = pyramid(picture)
        self.colours, self._shake = colour_grid(self.levels[-1]), Shake(self.levels[-1])
        views = [self.view(pyramid(sample)) for sample in samples]
        self.usual = [
            Usual.of(empty, [view.halved(k) for view in views]) for k, empty in enumerate(self.levels)
        ]
        coarsest, near = self.levels[-1], np.ones((3, 3), np.uint8)
        flicker = cv2.dilate(flicker_of([view.coarsest for view in views]), near)
        edges = colour_distance(cv2.dilate(coarsest, near), cv2.erode(coarsest, near))
        self.gate = cv2.addWeighted(flicker, GATE_PER_FLICKER, edges, GATE_PER_EDGE, GATE)

    def view(self, levels: Sequence[Image]) -> MatchedFrame:
        """Of a frame's pyramid."""
        pose = self._shake.pose_of(levels[-1])
        aligned = levels[-1] if pose is None else pose.align_onto(levels[-1], self.levels[-1])
        gain = log_gain(colour_grid(aligned), self.colours)
        return MatchedFrame(self, levels, pose, gain, without_gain(aligned, self.levels[-1], gain))


@dataclass(frozen=True)
class MatchedFrame:
    """A frame, as the camera would have shown it in the scene's pose and light."""

    scene: Reference
    levels: Sequence[Image]
    pose: Pose | None
    gain: Array | None
    coarsest: Image

    def excess(self) -> Plane:
        """At the coarsest size, how far each pixel is past the gate."""
        return cv2.subtract(colour_distance(self.coarsest, self.scene.levels[-1]), self.scene.gate)

    def halved(self, level: int) -> Image:
        if level == len(self.levels) - 1:
            return halved(self.coarsest)
        return self.part(level + 1, 0, 0, shape_of(self.levels[level + 1]))

    def part(self, level: int, top: int, left: int, shape: Shape) -> Image:
        box = np.s_[top : top + shape[0], left : left + shape[1]]
        if level == len(self.levels) - 1:
            return self.coarsest[box]
        frame, empty = self.levels[level], self.scene.levels[level]
        aligned = frame[box] if self.pose is None else self.pose.align_onto(frame, empty[box], top, left)
        return without_gain(aligned, empty[box], self.gain, shape_of(frame), top, left)

    def empty(self, level: int = 0) -> Image:
        """The scene in this frame's pose and light."""
        lit = relit(self.scene.levels[level], self.gain)
        return lit if self.pose is None else self.pose.undo(lit, shape_of(lit))

    def textures(self) -> tuple[Texture, Texture]:
        """The frame's, and the scene's as this frame would show it."""
        return Texture(self.levels[-1]), Texture(self.empty(-1))
