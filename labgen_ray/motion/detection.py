"""One frame's verdict: a small network's, or that of a plain rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Shape, shape_of
from labgen_ray.core.frames import Shot
from labgen_ray.core.pictures import colour_distance, stretch
from labgen_ray.motion.reference import MatchedFrame, Reference, pyramid
from labgen_ray.motion.scores import EVEN, OBJECT, OBJECT_OR_SHADOW, likely, scores_in
from labgen_ray.motion.windows import Window, plan_windows
from labgen_ray.scene.gain import colour_grid
from labgen_ray.scene.texture import MUCH, Texture
from labgen_ray.video.blanks import colour_of

QUIET_SHARE = 0.001
SPECK = 5
UNEVENNESS = 4
"""How much more than a gain the rest of a difference in light counts."""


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
class Detection:
    """Its pictures are made on demand, since at a large size they cost more than the verdict."""

    shot: Shot
    patch: Callable[[int], Patch]
    """The scores of `OBJECT` or `OBJECT_OR_SHADOW`."""
    empty: Callable[[], Image]
    """The scene as this frame would show it."""
    is_unfamiliar: bool = False
    """Whether next to nothing of the scene shows in it."""

    def scores(self, kind: int) -> Plane:
        return self.patch(kind).whole(shape_of(self.shot.pixels))

    @cached_property
    def objects(self) -> Patch:
        patch = self.patch(OBJECT)
        return replace(patch, values=likely(patch.values))

    @cached_property
    def mask(self) -> Plane:
        return self.objects.whole(shape_of(self.shot.pixels))

    @cached_property
    def trace(self) -> Plane:
        return cv2.max(self.scores(OBJECT_OR_SHADOW), self.mask)


class Region:
    """Where to look, in the frames' own pixels."""

    def __init__(self, inside: Plane) -> None:
        self.inside = inside
        self.coarsest = cv2.threshold(pyramid(inside)[-1], 0, 255, cv2.THRESH_BINARY)[1]


def _inside(region: Region | None, patch: Patch) -> Patch:
    return replace(patch, values=patch.values & patch.within(region.inside)) if region else patch


def by_blank(shot: Shot) -> Detection:
    """A blank frame has no objects, and whatever little it shows is erased."""
    return Detection(
        shot, partial(_unjudged, shot), lambda: np.full_like(shot.pixels, colour_of(shot.pixels))
    )


def _unjudged(shot: Shot, kind: int) -> Patch:
    return Patch(np.full(shape_of(shot.pixels), 255 * (kind == OBJECT_OR_SHADOW), np.uint8))


def by_threshold(shot: Shot, background: Image, threshold: int, region: Region | None = None) -> Detection:
    """Where most pixels nearby differ by more than `threshold` in some channel."""
    _, differs = cv2.threshold(colour_distance(shot.pixels, background), threshold, 255, cv2.THRESH_BINARY)
    patch = _inside(region, Patch(cv2.medianBlur(differs, SPECK)))
    return Detection(shot, lambda _: patch, lambda: background)


def by_network(shot: Shot, scenes: Sequence[Reference], region: Region | None = None) -> Detection:
    """Against the scene whose lighting is nearest."""
    levels, shape = pyramid(shot.pixels), shape_of(shot.pixels)
    scene = scenes[0]
    if scenes[1:]:
        colours = colour_grid(levels[-1])
        scene = min(scenes, key=lambda one: _remoteness(colours - one.colours))
    view = MatchedFrame(scene, levels, None, None, levels[-1])
    excess = view.excess()
    is_quiet = cv2.countNonZero(excess) <= QUIET_SHARE * excess.size  # so pose and light cannot be far off
    if not is_quiet:
        view = scene.view(levels)
        excess = view.excess()
    differs_much = not is_quiet and cv2.countNonZero(excess) > MUCH * excess.size
    is_unfamiliar = differs_much and _are_other_views(*view.textures())
    if region and view.pose is None:
        excess = cv2.min(excess, region.coarsest)
    windows = plan_windows(excess, list(map(shape_of, levels)))
    verdicts = [(window, scores_in(view, window)) for window in windows]

    def empty() -> Image:
        if is_unfamiliar:  # so its pose and light mean nothing
            return stretch(scene.levels[0], shape)
        return stretch((scene.view(levels) if is_quiet else view).empty(), shape)

    return Detection(
        shot, lambda kind: _inside(region, _painted(view, verdicts, shape, kind)), empty, is_unfamiliar
    )


def without_objects(detection: Detection, region: Region | None) -> Detection:
    """For another view, in which nothing can be told from the scene. So all of it is erased."""
    return replace(detection, patch=lambda kind: _inside(region, _unjudged(detection.shot, kind)))


def _remoteness(log_ratios: Array) -> float:
    """Of two lightings. What one gain takes away counts least, since a frame is relit."""
    left = log_ratios - np.median(log_ratios, axis=(0, 1))
    return float(np.median(np.abs(log_ratios)) + UNEVENNESS * np.median(np.abs(left).max(axis=2)))


def _are_other_views(frame: Texture, scene: Texture) -> bool:
    """Both ways, since a hand over a plain floor is unlike it too."""
    return frame.is_unlike(scene) and scene.is_unlike(frame)


def _painted(view: MatchedFrame, verdicts: Sequence[tuple[Window, Array]], shape: Shape, kind: int) -> Patch:
    patches = [
        Patch(
            cv2.resize(scores[kind], None, fx=1 << one.level, fy=1 << one.level),
            one.top << one.level,
            one.left << one.level,
        )
        for one, scores in verdicts
        if kind != OBJECT or scores[kind].max() > EVEN
    ]
    if not patches:
        return Patch(np.zeros((1, 1), np.uint8))
    finest = shape_of(view.levels[0])
    margin = 1 + view.pose.reach(finest) if view.pose else 0
    top, left = (
        max(0, min(one.top for one in patches) - margin),
        max(0, min(one.left for one in patches) - margin),
    )
    bottom = min(finest[0], margin + max(one.top + one.values.shape[0] for one in patches))
    right = min(finest[1], margin + max(one.left + one.values.shape[1] for one in patches))
    canvas = np.zeros((bottom - top, right - left), np.uint8)
    for patch in patches:
        part = Patch(patch.values, patch.top - top, patch.left - left).within(canvas)
        np.maximum(part, patch.values[: part.shape[0], : part.shape[1]], out=part)
    painted = Patch(view.pose.undo(canvas, finest, top, left) if view.pose else canvas, top, left)
    return painted if finest == shape else Patch(stretch(painted.whole(finest), shape))
