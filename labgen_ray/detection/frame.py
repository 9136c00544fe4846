"""What is found in one frame: by a small network, or by a plain rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.core.frames import Shot
from labgen_ray.core.pictures import scaled_box, stretch
from labgen_ray.detection.scores import EVEN, OBJECT, OBJECT_OR_SHADOW, likely, scores_in
from labgen_ray.detection.windows import Window, plan_windows
from labgen_ray.scene.difference import colour_distance
from labgen_ray.scene.light import colour_grid, relit, remoteness
from labgen_ray.scene.lighting import MUCH
from labgen_ray.scene.reference import MatchedFrame, Reference, pyramid
from labgen_ray.tracking.blobs import Blob, Patch

QUIET_SHARE = 0.001
"""If no more of a frame differs from the scene, its pose and light cannot be far off."""


class RegionOfInterest:
    def __init__(self, inside: Plane) -> None:
        self.inside = inside
        self.coarsest = cv2.threshold(pyramid(inside)[-1], 0, 255, cv2.THRESH_BINARY)[1]


@dataclass(frozen=True)
class Detection:
    """Its pictures are made on demand, since at a large size they cost more than the verdicts."""

    shot: Shot
    scene: MatchedFrame | Image
    verdicts: Sequence[tuple[Window, Sequence[Plane]]]
    """Where it was looked at, the scores of `OBJECT` and `OBJECT_OR_SHADOW`, in the scene's pose."""
    region: RegionOfInterest | None = None
    is_unfamiliar: bool = False
    """Whether next to nothing of the scene shows in it."""
    blobs: Sequence[Blob] = ()
    """If objects are wanted."""

    @property
    def scene_picture(self) -> Image:
        return self.scene.reference.levels[0] if isinstance(self.scene, MatchedFrame) else self.scene

    def empty(self, picture: Image | None = None) -> Image:
        """The scene, or another picture of it, as this frame would show it."""
        picture = self.scene_picture if picture is None else picture
        shown = self.scene.empty(picture) if isinstance(self.scene, MatchedFrame) else picture
        return stretch(shown, shape_of(self.shot.pixels))

    def behind(self, part: Patch) -> Image:
        """That part of `empty`."""
        match, shape = self.scene, shape_of(self.shot.pixels)
        if not isinstance(match, MatchedFrame):
            return part.within(match)
        if match.pose or shape_of(self.scene_picture) != shape:
            return part.within(self._empty)
        return relit(part.within(self.scene_picture), match.gain, shape, part.top, part.left)

    @cached_property
    def _empty(self) -> Image:
        return self.empty()

    def searched(self) -> list[Patch]:
        """255 wherever the network looked at a change."""
        if not isinstance(self.scene, MatchedFrame):
            return []
        shape = shape_of(self.shot.pixels)
        corners = ((one.left, one.top, *one.shape[::-1], 1 << one.level) for one, _ in self.verdicts)
        finest = shape_of(self.scene_picture)
        boxes = (scaled_box((k * x, k * y, k * w, k * h), finest, shape) for x, y, w, h, k in corners)
        inside = self.region.inside if self.region else np.broadcast_to(np.uint8(255), shape)
        return [Patch(inside[y : y + height, x : x + width], y, x) for x, y, width, height in boxes]

    def in_its_pose(self, plane: Plane) -> Plane:
        """From the scene's."""
        pose = self.scene.pose if isinstance(self.scene, MatchedFrame) else None
        return pose.undo(plane, shape_of(plane)) if pose else plane

    def scores(self, kind: int) -> Plane:
        return self._patch(kind).whole(shape_of(self.shot.pixels))

    @cached_property
    def objects(self) -> Patch:
        patch = self._patch(OBJECT)
        return replace(patch, values=likely(patch.values))

    @cached_property
    def mask(self) -> Plane:
        return self.objects.whole(shape_of(self.shot.pixels))

    @cached_property
    def trace(self) -> Plane:
        return cv2.max(self.scores(OBJECT_OR_SHADOW), self.mask)

    def _patch(self, kind: int) -> Patch:
        patches = [
            Patch(
                cv2.resize(scores[kind], None, fx=1 << one.level, fy=1 << one.level),
                one.top << one.level,
                one.left << one.level,
            )
            for one, scores in self.verdicts
            if kind != OBJECT or scores[kind].max() > EVEN
        ]
        if not patches:
            return Patch(np.zeros((1, 1), np.uint8))
        patch = patches[0]
        if isinstance(self.scene, MatchedFrame):
            patch, finest = _painted(patches, self.scene), shape_of(self.scene.levels[0])
            if finest != (shape := shape_of(self.shot.pixels)):
                patch = Patch(stretch(patch.whole(finest), shape))
        return (
            replace(patch, values=patch.values & patch.within(self.region.inside)) if self.region else patch
        )


def unjudged(shot: Shot, scene: Image, region: RegionOfInterest | None = None) -> Detection:
    """For a blank frame or another view. It has no objects, and whatever it shows is erased."""
    nothing = np.zeros(shape_of(shot.pixels), np.uint8)
    return Detection(shot, scene, [(Window(0, 0, 0, shape_of(nothing)), (nothing, ~nothing))], region)


def by_threshold(scene: Image, threshold: int, shot: Shot, region: RegionOfInterest | None) -> Detection:
    """Where most of the 5×5 pixels around differ by more than `threshold` in some channel."""
    _, differs = cv2.threshold(colour_distance(shot.pixels, scene), threshold, 255, cv2.THRESH_BINARY)
    return Detection(
        shot, scene, [(Window(0, 0, 0, shape_of(scene)), [cv2.medianBlur(differs, 5)] * 2)], region
    )


def by_network(lightings: Sequence[Reference], shot: Shot, region: RegionOfInterest | None) -> Detection:
    """Against the scene in the nearest lighting."""
    levels, scene = pyramid(shot.pixels), lightings[0]
    if lightings[1:]:
        colours = colour_grid(levels[-1])
        scene = min(lightings, key=lambda one: remoteness(colours - one.colours))
    excess, is_unfamiliar = (match := scene.as_it_is(levels)).excess, False
    if cv2.countNonZero(excess) > QUIET_SHARE * excess.size:
        excess = (match := scene.match(levels)).excess
        is_unfamiliar = cv2.countNonZero(excess) > MUCH * excess.size and not match.is_same_view()
    if region and match.pose is None:
        excess = cv2.min(excess, region.coarsest)
    windows = plan_windows(excess, list(map(shape_of, levels)))
    return Detection(
        shot, match, [(one, list(scores_in(match, one))) for one in windows], region, is_unfamiliar
    )


def _painted(patches: Sequence[Patch], match: MatchedFrame) -> Patch:
    """Together, and in the frame's pose."""
    finest = shape_of(match.levels[0])
    margin = 1 + match.pose.reach(finest) if match.pose else 0
    top = max(0, min(one.top for one in patches) - margin)
    left = max(0, min(one.left for one in patches) - margin)
    bottom = min(finest[0], margin + max(one.top + one.values.shape[0] for one in patches))
    right = min(finest[1], margin + max(one.left + one.values.shape[1] for one in patches))
    canvas: Array = np.zeros((bottom - top, right - left), np.uint8)
    for patch in patches:
        part = Patch(patch.values, patch.top - top, patch.left - left).within(canvas)
        np.maximum(part, patch.values[: part.shape[0], : part.shape[1]], out=part)
    return Patch(match.pose.undo(canvas, finest, top, left) if match.pose else canvas, top, left)
